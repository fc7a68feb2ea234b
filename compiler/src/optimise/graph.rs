//! The flow of control between the blocks of a body.

use super::does_nothing;
use crate::ir::{Block, Body};
use horolog_vm::op::{Label, Op};
use smallvec::SmallVec;
use std::mem::take;

/// The moment before an operation. An edge leaves from the point before the operation that jumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub block: usize,
    pub position: usize,
}

/// Where the edges into a block come from.
pub type Sources = SmallVec<[Point; 2]>;

/// The nodes that the roots reach, each after its successors, cycles apart.
pub fn postorder(
    nodes: usize,
    roots: impl IntoIterator<Item = usize>,
    mut successors: impl FnMut(usize, &mut Vec<usize>),
) -> Vec<usize> {
    let mut seen = vec![false; nodes];
    let mut order = Vec::new();
    let mut pending: Vec<usize> = roots.into_iter().collect();
    // Each open node, with the height of `pending` below its successors.
    let mut open: Vec<(usize, usize)> = Vec::new();
    loop {
        while let Some((node, _)) = open.pop_if(|(_, height)| *height == pending.len()) {
            order.push(node);
        }
        let Some(node) = pending.pop() else { return order };
        if !std::mem::replace(&mut seen[node], true) {
            let height = pending.len();
            open.push((node, height));
            successors(node, &mut pending);
            pending[height..].reverse();
        }
    }
}

fn add_successors(block: &Block, found: &mut Vec<usize>) {
    for op in &block.ops {
        op.for_each_target(|target| found.push(target.0 as usize));
    }
}

/// The blocks that control can reach. The target of a block's last operation comes next where it can.
fn reverse_postorder(body: &Body) -> Vec<usize> {
    let mut order = postorder(body.blocks.len(), [0], |block, found| add_successors(&body.blocks[block], found));
    order.reverse();
    order
}

/// Empties the blocks that control cannot reach, and keeps all labels as they are.
pub fn drop_unreachable(body: &mut Body) {
    let mut blocks = vec![Block::default(); body.blocks.len()];
    for block in reverse_postorder(body) {
        blocks[block] = take(&mut body.blocks[block]);
    }
    body.blocks = blocks;
}

/// Removes what cannot run or does nothing, and numbers the blocks in reverse postorder.
pub fn normalise(body: &mut Body) {
    for block in &mut body.blocks {
        let mut ended = false;
        block.ops.retain(|op| {
            let kept = !ended && !does_nothing(op);
            ended |= op.ends_block();
            kept
        });
    }
    let order = reverse_postorder(body);
    reorder(body, &order);
}

/// Keeps the blocks in `order`, which has all that they jump to.
pub fn reorder(body: &mut Body, order: &[usize]) {
    let mut labels = vec![Label(0); body.blocks.len()];
    for (label, &block) in (0..).zip(order) {
        labels[block] = Label(label);
    }
    body.blocks = order.iter().map(|&block| take(&mut body.blocks[block])).collect();
    retarget(body, |label| labels[label.0 as usize]);
}

pub fn retarget(body: &mut Body, map: impl Fn(Label) -> Label) {
    for op in body.blocks.iter_mut().flat_map(|block| &mut block.ops) {
        op.map_targets(&map);
    }
}

pub fn add_block(body: &mut Body, block: Block) -> Label {
    body.blocks.push(block);
    Label(body.blocks.len() as u32 - 1)
}

/// Makes sure that nothing jumps to block 0, so that every other way into a block is an edge.
pub fn isolate_entry(body: &mut Body) {
    let entry = take(&mut body.blocks[0]);
    let target = add_block(body, entry);
    retarget(body, |label| if label.0 == 0 { target } else { label });
    body.blocks[0].ops.push(Op::Jump { target });
}

/// Marks as cold the blocks that can only stop the run, and those that only cold blocks lead to.
pub fn spread_cold(body: &mut Body) {
    for block in &mut body.blocks {
        block.cold |= matches!(block.ops.last(), Some(Op::Stop { .. })) && !block.ops.iter().any(has_targets);
    }
    let mut reached = vec![false; body.blocks.len()];
    let through_hot = |block: usize, found: &mut Vec<usize>| {
        if !body.blocks[block].cold {
            add_successors(&body.blocks[block], found);
        }
    };
    for block in postorder(body.blocks.len(), [0], through_hot) {
        reached[block] = true;
    }
    for (block, reached) in body.blocks.iter_mut().zip(reached) {
        block.cold |= !reached;
    }
}

pub fn has_targets(op: &Op) -> bool {
    let mut found = false;
    op.for_each_target(|_| found = true);
    found
}

/// For each block, in order of source.
pub fn sources(body: &Body) -> Vec<Sources> {
    let mut sources = vec![Sources::new(); body.blocks.len()];
    for (block, Block { ops, .. }) in body.blocks.iter().enumerate() {
        for (position, op) in ops.iter().enumerate() {
            op.for_each_target(|target| sources[target.0 as usize].push(Point { block, position }));
        }
    }
    sources
}

/// For each block of a normalised body but the first, the last point that every path to it passes.
///
/// This is the iteration of Cooper, Harvey and Kennedy, on points.
pub fn dominators(sources: &[Sources]) -> Vec<Point> {
    let mut dominators = vec![Point { block: 0, position: 0 }; sources.len()];
    let mut first_pass = true;
    loop {
        let mut changed = first_pass;
        for block in 1..sources.len() {
            // Taken last first, the sources along a chain climb it once in all.
            let known = sources[block].iter().rev().copied().filter(|source| !first_pass || source.block < block);
            let common = known.reduce(|mut a, mut b| {
                while a.block != b.block {
                    let later = if a.block > b.block { &mut a } else { &mut b };
                    *later = dominators[later.block];
                }
                Point { block: a.block, position: a.position.min(b.position) }
            });
            let common = common.expect("in reverse postorder, a block follows one of its sources");
            changed |= std::mem::replace(&mut dominators[block], common) != common;
        }
        if !changed {
            return dominators;
        }
        first_pass = false;
    }
}
