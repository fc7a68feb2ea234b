//! Removes operations whose results are never used, and moves that the operation before can do.

use super::graph::has_targets;
use super::liveness::{Liveness, liveness};
use super::{NOTHING, does_nothing, may_write_memory, ops, size};
use crate::ir::Body;
use horolog_vm::op::{Op, Reg};
use smallvec::SmallVec;

/// The edges that liveness may follow for each operation.
const EDGES_PER_OP: usize = 64;

pub fn sweep(body: &mut Body) {
    remove_unneeded(body);
    let Liveness { live_in, unknown } = liveness(body, EDGES_PER_OP * size(body));
    // A register is live if its entry is the number of the block in hand.
    let mut live_at = vec![None; body.registers as usize];
    for (number, block) in body.blocks.iter_mut().enumerate() {
        let here = Some(number);
        for position in (0..block.ops.len()).rev() {
            let is_live = |register: Reg| live_at[register.0 as usize] == here || unknown[register.0 as usize];
            if removable_result(&block.ops[position]).is_some_and(|dst| !is_live(dst)) {
                block.ops[position] = NOTHING;
                continue;
            }
            if let [.., ref mut before, Op::Move { dst, src }] = block.ops[..=position]
                && before.written() == Some(src)
                && !is_live(src)
            {
                before.map_written(|_| dst);
                block.ops[position] = NOTHING;
                continue;
            }
            let op = &block.ops[position];
            if let Some(dst) = op.written() {
                live_at[dst.0 as usize] = None;
            }
            let mut revive = |register: Reg| live_at[register.0 as usize] = here;
            op.for_each_read(&mut revive);
            op.for_each_target(|target| live_in[target.0 as usize].iter().copied().for_each(&mut revive));
        }
        block.ops.retain(|op| !does_nothing(op));
    }
}

/// The register that an operation writes, if that is all it does.
fn removable_result(op: &Op) -> Option<Reg> {
    op.written().filter(|_| !may_write_memory(op) && !has_targets(op))
}

/// Removes the writes of registers that nothing with an effect depends on. Liveness alone would keep a counter that
/// only counts, and would take a pass for each block of a dead chain.
fn remove_unneeded(body: &mut Body) {
    let mut inputs = vec![SmallVec::<[Reg; 4]>::new(); body.registers as usize];
    let mut pending = Vec::new();
    for op in ops(body) {
        match removable_result(op) {
            Some(dst) => op.for_each_read(|register| inputs[dst.0 as usize].push(register)),
            None => op.for_each_read(|register| pending.push(register)),
        }
    }
    let mut needed = vec![false; body.registers as usize];
    while let Some(Reg(register)) = pending.pop() {
        if !std::mem::replace(&mut needed[register as usize], true) {
            pending.extend_from_slice(&inputs[register as usize]);
        }
    }
    for block in &mut body.blocks {
        block.ops.retain(|op| removable_result(op).is_none_or(|dst| needed[dst.0 as usize]));
    }
}
