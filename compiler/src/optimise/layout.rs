//! Puts the blocks of a body in a line, and numbers its registers densely.

use super::graph;
use super::tidy::opposite;
use crate::ir::Body;
use horolog_vm::op::{Label, Op, Reg};
use horolog_vm::program::Function;
use rustc_hash::FxHashMap;

pub fn lay_out(mut body: Body) -> Function {
    graph::normalise(&mut body);
    graph::spread_cold(&mut body);
    let mut order: Vec<usize> = (0..body.blocks.len()).collect();
    order.sort_by_key(|&block| body.blocks[block].cold);
    graph::reorder(&mut body, &order);
    compact_registers(&mut body);

    let mut code = Vec::new();
    let mut starts = Vec::new();
    let mut cold = 0;
    for (next, mut block) in (1..).map(Label).zip(body.blocks) {
        assert!(block.ops.last().is_some_and(Op::ends_block), "a block of {} has no end", body.name);
        fall_through(&mut block.ops, next);
        starts.push(Label(code.len() as u32));
        code.append(&mut block.ops);
        if !block.cold {
            cold = code.len() as u32;
        }
    }
    for op in &mut code {
        op.map_targets(|label| starts[label.0 as usize]);
    }
    let Body { name, params, registers, constants, recursive, .. } = body;
    Function { name, params, registers, constants: constants.into_iter().collect(), code, cold, recursive }
}

/// Removes a block's last jump, if running on into `next` can do its work.
fn fall_through(ops: &mut Vec<Op>, next: Label) {
    match ops[..] {
        [.., Op::Jump { target }] if target == next => _ = ops.pop(),
        [.., Op::Branch { condition, a, b, target: taken }, Op::Jump { target }] if taken == next => {
            if let Some((condition, a, b)) = opposite(condition, a, b) {
                ops.splice(ops.len() - 2.., [Op::Branch { condition, a, b, target }]);
            }
        }
        _ => {}
    }
}

/// Numbers the registers after the parameters in order of appearance, with one for each distinct constant.
pub fn compact_registers(body: &mut Body) {
    let mut names: Vec<Option<Reg>> = (0..body.registers).map(|old| (old < body.params).then_some(Reg(old))).collect();
    let mut constants = FxHashMap::default();
    let mut count = body.params;
    let mut fresh = || {
        count += 1;
        Reg(count - 1)
    };
    for op in body.blocks.iter_mut().flat_map(|block| &mut block.ops) {
        op.map_registers(|old| {
            *names[old.0 as usize].get_or_insert_with(|| match body.constants.get(&old) {
                Some(&value) => *constants.entry(value).or_insert_with(&mut fresh),
                None => fresh(),
            })
        });
    }
    body.registers = count;
    body.constants = constants.into_iter().map(|(value, register)| (register, value)).collect();
}
