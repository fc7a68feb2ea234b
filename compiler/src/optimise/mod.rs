//! From the bodies that lowering makes to the functions of a program.
//!
//! Every pass takes time close to linear in the size of a body: where precision would cost more, it has a budget.

mod coroutine;
mod graph;
mod inline;
mod layout;
mod liveness;
mod number;
mod sweep;
mod tidy;

use crate::ir::{Body, Frames};
use horolog_vm::op::{Op, Reg};
use horolog_vm::program::Function;
use inline::Inliner;

const MOST_ROUNDS: usize = 4;

/// `Call::function` and `entries` are positions in `bodies`. Only what the entries reach is kept, and they are
/// renumbered to match. `allocate` gives the address of a coroutine's frames, and is asked the same whether or
/// not the code is optimised.
pub fn finish(
    mut bodies: Vec<Body>,
    entries: &mut [u32],
    optimise: bool,
    allocate: &mut dyn FnMut(Frames) -> u32,
) -> Vec<Function> {
    for body in &mut bodies {
        graph::drop_unreachable(body);
    }
    let order = callees_first(&bodies, entries);
    for &function in &order {
        let body = &mut bodies[function];
        coroutine::keep_registers(body, allocate);
        graph::isolate_entry(body);
    }
    if optimise {
        let mut inliner = Inliner::new(&bodies, &order);
        for &function in &order {
            let mut body = std::mem::take(&mut bodies[function]);
            inliner.inline_calls(&mut body, &bodies);
            improve(&mut body);
            inliner.offer(function, &body);
            bodies[function] = body;
        }
    }

    let mut kept = callees_first(&bodies, entries);
    kept.sort_unstable();
    let renumber = |function: &mut u32| *function = kept.partition_point(|&other| other < *function as usize) as u32;
    entries.iter_mut().for_each(renumber);
    let functions = kept.iter().map(|&position| {
        let mut function = layout::lay_out(std::mem::take(&mut bodies[position]));
        for op in &mut function.code {
            if let Op::Call { function, .. } = op {
                renumber(function);
            }
        }
        function
    });
    functions.collect()
}

fn improve(body: &mut Body) {
    let clean = |body: &mut Body| {
        tidy::tidy(body);
        sweep::sweep(body);
        size(body)
    };
    let mut before = clean(body);
    for _ in 0..MOST_ROUNDS {
        number::number_values(body);
        let after = clean(body);
        // A round that gains little leaves less still for the next.
        if after + after / 32 >= before {
            break;
        }
        before = after;
    }
    tidy::tidy(body);
    layout::compact_registers(body);
}

/// The functions that the entries reach, each after those that it calls, recursion apart.
fn callees_first(bodies: &[Body], entries: &[u32]) -> Vec<usize> {
    let roots = entries.iter().map(|&entry| entry as usize);
    graph::postorder(bodies.len(), roots, |function, found| found.extend(callees(&bodies[function])))
}

/// Once for each call.
fn callees(body: &Body) -> impl Iterator<Item = usize> {
    ops(body).filter_map(|op| match *op {
        Op::Call { function, .. } => Some(function as usize),
        _ => None,
    })
}

fn ops(body: &Body) -> impl Iterator<Item = &Op> {
    body.blocks.iter().flat_map(|block| &block.ops)
}

fn size(body: &Body) -> usize {
    body.blocks.iter().map(|block| block.ops.len()).sum()
}

fn new_register(body: &mut Body) -> Reg {
    body.registers += 1;
    Reg(body.registers - 1)
}

/// Layout merges the registers of equal constants.
fn new_constant(body: &mut Body, value: i64) -> Reg {
    let register = new_register(body);
    body.constants.insert(register, value);
    register
}

/// Takes the place of an operation that is removed while positions must not change.
const NOTHING: Op = Op::Move { dst: Reg(0), src: Reg(0) };

fn does_nothing(op: &Op) -> bool {
    matches!(op, Op::Move { dst, src } if dst == src)
}

/// Whether it does more than write its register and perhaps jump.
fn may_write_memory(op: &Op) -> bool {
    match op {
        Op::Service { service, .. } => service.effect() != horolog_vm::service::Effect::Pure,
        _ => matches!(op, Op::Store { .. } | Op::Call { .. }),
    }
}
