//! Replaces calls by the bodies that they call.

use super::graph::{self, add_block};
use super::{callees, size};
use crate::ir::{Block, Body};
use horolog_vm::op::{Label, Op, Reg};
use std::mem::take;

/// A body of this many operations is hardly more than a call, and is always inlined.
const TINY: usize = 8;
/// A body of this many, and at most as many again that are cold, is worth a copy for each hot call.
const SMALL: usize = 64;
/// No caller grows past this by more than tiny bodies, since the JIT's time grows faster than a function's size.
const LARGEST_CALLER: usize = 3000;
/// The operations that may be copied in all are this many for each in the program, and `LARGEST_CALLER` more.
const COPIES_PER_OP: usize = 16;

pub struct Inliner {
    /// For each function, the calls of it that are left.
    calls: Vec<usize>,
    /// For each function that can be inlined.
    sizes: Vec<Option<usize>>,
    budget: usize,
}

impl Inliner {
    pub fn new(bodies: &[Body], reached: &[usize]) -> Self {
        let mut calls = vec![0; bodies.len()];
        let mut budget = LARGEST_CALLER;
        for &function in reached {
            callees(&bodies[function]).for_each(|callee| calls[callee] += 1);
            budget += COPIES_PER_OP * size(&bodies[function]);
        }
        Self { calls, sizes: vec![None; bodies.len()], budget }
    }

    /// Notes that a function has its final form.
    pub fn offer(&mut self, function: usize, body: &Body) {
        self.sizes[function] = (!body.recursive).then(|| size(body));
    }

    pub fn inline_calls(&mut self, body: &mut Body, bodies: &[Body]) {
        graph::normalise(body);
        graph::spread_cold(body);
        let mut room = LARGEST_CALLER.saturating_sub(size(body));
        for block in 0..body.blocks.len() {
            let cold = body.blocks[block].cold;
            let mut current = block;
            for op in take(&mut body.blocks[block].ops) {
                match op {
                    Op::Call { dst, function, args } if self.accept(function as usize, bodies, cold, &mut room) => {
                        current = splice(body, current, &bodies[function as usize], &args, dst);
                    }
                    _ => body.blocks[current].ops.push(op),
                }
            }
        }
    }

    /// Decides on a call, and accounts for it if it is to be inlined.
    fn accept(&mut self, function: usize, bodies: &[Body], cold: bool, room: &mut usize) -> bool {
        let Some(size) = self.sizes[function] else { return false };
        let pays = !cold && (is_small(&bodies[function], size) || self.calls[function] == 1);
        if size > TINY && !(pays && size <= self.budget.min(*room)) {
            return false;
        }
        *room = room.saturating_sub(size);
        self.budget = self.budget.saturating_sub(size);
        self.calls[function] = self.calls[function].saturating_sub(1);
        if self.calls[function] > 0 {
            callees(&bodies[function]).for_each(|callee| self.calls[callee] += 1);
        }
        true
    }
}

fn is_small(body: &Body, size: usize) -> bool {
    let cold = || body.blocks.iter().filter(|block| block.cold).map(|block| block.ops.len()).sum::<usize>();
    size <= 2 * SMALL && size <= SMALL + cold()
}

/// Ends the block `current` by going to a copy of `callee`, and gives the new block to which that returns.
fn splice(body: &mut Body, current: usize, callee: &Body, args: &[Reg], dst: Reg) -> usize {
    let cold = body.blocks[current].cold;
    let after = add_block(body, Block { ops: Vec::new(), cold });
    let first_register = body.registers;
    let rename = |register: Reg| Reg(first_register + register.0);
    let relabel = |label: Label| Label(after.0 + 1 + label.0);
    body.registers += callee.registers;
    body.constants.extend(callee.constants.iter().map(|(&register, &value)| (rename(register), value)));

    let ops = &mut body.blocks[current].ops;
    ops.extend((0..).zip(args).map(|(param, &src)| Op::Move { dst: rename(Reg(param)), src }));
    ops.push(Op::Jump { target: relabel(Label(0)) });
    for block in &callee.blocks {
        let mut ops = block.ops.clone();
        for op in &mut ops {
            op.map_registers(rename);
            op.map_targets(relabel);
        }
        if let Some(Op::Return { value }) = ops.pop_if(|op| matches!(op, Op::Return { .. })) {
            ops.extend([Op::Move { dst, src: value }, Op::Jump { target: after }]);
        }
        add_block(body, Block { ops, cold: cold || block.cold });
    }
    after.0 as usize
}
