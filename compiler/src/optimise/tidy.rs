//! Simplifies the flow of control by its shape alone, and leaves it as value numbering likes it.

use super::graph::{self, add_block};
use super::new_constant;
use crate::ir::{Block, Body};
use horolog_vm::op::{Condition, Label, Op};
use std::mem::take;

/// The body is left normalised.
pub fn tidy(body: &mut Body) {
    graph::normalise(body);
    graph::spread_cold(body);
    skip_jumps(body);
    for block in 0..body.blocks.len() {
        shorten_end(body, block);
    }
    graph::normalise(body);
    let entries = count_entries(body);
    merge(body, &entries);
    for (block, entries) in entries.into_iter().enumerate() {
        if entries > 1 {
            isolate_first_branch(body, block);
        }
        branch_on_true_floats(body, block);
    }
    graph::normalise(body);
}

/// Sends edges past the blocks that only jump.
fn skip_jumps(body: &mut Body) {
    let mut destinations: Vec<Label> = (0..body.blocks.len() as u32).map(Label).collect();
    for (block, contents) in body.blocks.iter().enumerate().rev() {
        if let [Op::Jump { target }] = contents.ops[..] {
            destinations[block] = destinations[target.0 as usize];
        }
    }
    graph::retarget(body, |label| destinations[label.0 as usize]);
}

fn shorten_end(body: &mut Body, block: usize) {
    let mut ops = take(&mut body.blocks[block].ops);
    if let Some(Op::Switch { index, targets }) = ops.last_mut() {
        let otherwise = targets[targets.len() - 1];
        let cases = targets.iter().rposition(|&target| target != otherwise).map_or(0, |last| last + 1);
        if cases <= 1 {
            let (a, b) = (*index, new_constant(body, 0));
            let branch = Op::Branch { condition: Condition::Eq, a, b, target: targets[0] };
            ops.splice(ops.len() - 1.., [branch, Op::Jump { target: otherwise }]);
        }
    }
    while let [.., Op::Branch { target: taken, .. }, Op::Jump { target }] = ops[..]
        && taken == target
    {
        ops.remove(ops.len() - 2);
    }
    if let [ref before @ .., Op::Jump { target }] = ops[..] {
        let next = &body.blocks[target.0 as usize].ops;
        let worth_copying = match (before, &next[..]) {
            ([.., last], [Op::Return { value }]) => last.written() == Some(*value),
            // The copy of the branch can then fuse with the comparison.
            ([.., Op::Compare { dst, .. }], [Op::Branch { a, .. }, Op::Jump { .. }]) => dst == a,
            _ => false,
        };
        if worth_copying {
            ops.splice(ops.len() - 1.., next.iter().cloned());
        }
    }
    body.blocks[block].ops = ops;
}

fn count_entries(body: &Body) -> Vec<usize> {
    let mut entries = vec![0; body.blocks.len()];
    super::ops(body).for_each(|op| op.for_each_target(|target| entries[target.0 as usize] += 1));
    entries
}

/// Appends to each block those that only its last jump leads to, which become empty.
fn merge(body: &mut Body, entries: &[usize]) {
    for block in 0..body.blocks.len() {
        while let Some(&Op::Jump { target }) = body.blocks[block].ops.last() {
            let next = target.0 as usize;
            if entries[next] > 1 || (body.blocks[next].cold && !body.blocks[block].cold) {
                break;
            }
            let appended = take(&mut body.blocks[next].ops);
            body.blocks[block].ops.pop();
            body.blocks[block].ops.extend(appended);
        }
    }
}

/// Moves the operations from `position` on to a new block. The old one is left without an end.
fn split(body: &mut Body, block: usize, position: usize) -> Label {
    let Block { ops, cold } = &mut body.blocks[block];
    let rest = Block { ops: ops.split_off(position), cold: *cold };
    add_block(body, rest)
}

/// Gives a label to both outcomes of a branch that starts a block, so that edges can be threaded through it.
fn isolate_first_branch(body: &mut Body, block: usize) {
    if let [Op::Branch { .. }, ref second, ..] = body.blocks[block].ops[..]
        && !matches!(second, Op::Jump { .. })
    {
        let target = split(body, block, 1);
        body.blocks[block].ops.push(Op::Jump { target });
        branch_on_true_floats(body, target.0 as usize);
    }
}

/// An ordering of floats has no opposite, so it fuses only with a branch that is taken when it holds.
fn branch_on_true_floats(body: &mut Body, block: usize) {
    for position in (1..body.blocks[block].ops.len()).rev() {
        if let [Op::Compare { dst, condition, .. }, Op::Branch { condition: Condition::Eq, a, b, target }, ..] =
            body.blocks[block].ops[position - 1..]
            && opposite(condition, (), ()).is_none()
            && dst == a
            && body.constants.get(&b) == Some(&0)
        {
            let rest = split(body, block, position + 1);
            let branch = Op::Branch { condition: Condition::Ne, a, b, target: rest };
            body.blocks[block].ops.splice(position.., [branch, Op::Jump { target }]);
        }
    }
}

/// The test that holds exactly when the given one does not.
pub fn opposite<T>(condition: Condition, a: T, b: T) -> Option<(Condition, T, T)> {
    Some(match condition {
        Condition::Eq => (Condition::Ne, a, b),
        Condition::Ne => (Condition::Eq, a, b),
        Condition::Lt => (Condition::Le, b, a),
        Condition::Le => (Condition::Lt, b, a),
        Condition::Below => (Condition::BelowEq, b, a),
        Condition::BelowEq => (Condition::Below, b, a),
        Condition::FloatEq => (Condition::FloatNe, a, b),
        Condition::FloatNe => (Condition::FloatEq, a, b),
        Condition::FloatLt | Condition::FloatLe => return None,
    })
}
