//! Keeps the registers of a suspended agent in memory.

use super::graph::{self, add_block};
use super::liveness::liveness;
use super::{new_constant, new_register};
use crate::ir::{Block, Body, Coroutine, Frames};
use horolog_vm::op::{Condition, Label, Op, Reg};
use rustc_hash::FxHashSet;

/// Makes a coroutine an ordinary function, which saves what is live when it suspends and loads it when it resumes.
/// Unreachable blocks must be empty.
pub fn keep_registers(body: &mut Body, allocate: &mut dyn FnMut(Frames) -> u32) {
    let Some(Coroutine { instance, instances, owner, tidy, mut suspensions }) = body.coroutine.take() else { return };
    let points = suspensions.clone();
    suspensions.retain(|(suspend, _)| !body.blocks[suspend.0 as usize].ops.is_empty());
    let live = live_across(body, &suspensions);
    let words = suspensions.iter().map(|(_, resume)| live[resume.0 as usize].len()).max().unwrap_or(0);
    if words == 0 {
        return;
    }
    // Block 0 will not do, since its switch also leads to points at which the agent never suspends.
    let start = if let Some(Op::Switch { targets, .. }) = body.blocks[0].ops.last() { targets.first() } else { None };
    let unwritten = live[start.map_or(0, |start| start.0 as usize)].clone();
    let saved = (1..).zip(points).map(|(point, (_, resume))| (point, live[resume.0 as usize].clone())).collect();
    let frames = allocate(Frames { owner, instances, words: words as u32, saved, unwritten });
    let stride = new_constant(body, words as i64);
    let zero = new_constant(body, 0);
    let instance = if instances == 1 { zero } else { instance };

    let mut resumed = FxHashSet::default();
    for (suspend, resume) in suspensions {
        let saved = &live[resume.0 as usize];
        if saved.is_empty() && !tidy {
            continue;
        }
        // If the frames do not fit in memory, `allocate` has refused the model, and the offsets do not matter.
        let slots = || (0..).map(|slot| frames.wrapping_add(slot)).zip(saved.iter().copied());
        let base = new_register(body);
        let locate = || std::iter::once(Op::Mul { dst: base, a: instance, b: stride });
        let unused = (saved.len()..words).filter(|_| tidy).map(|slot| (frames.wrapping_add(slot as u32), zero));
        let ops = &mut body.blocks[suspend.0 as usize].ops;
        let end = ops.len() - 1;
        ops.splice(
            end..end,
            locate().chain(slots().chain(unused).map(|(offset, src)| Op::Store { src, base, offset })),
        );
        if resumed.insert(resume) {
            let loads = slots().map(|(offset, dst)| Op::Load { dst, base, offset });
            body.blocks[resume.0 as usize].ops.splice(0..0, locate().chain(loads));
        }
    }
    // A register may be saved before it is first written, and the state must not depend on what it happens to hold.
    body.blocks[0].ops.splice(0..0, live[0].iter().map(|&dst| Op::Move { dst, src: zero }));
}

/// The registers, of those that need saving, that would be live into each block if suspending were only a jump.
fn live_across(body: &Body, suspensions: &[(Label, Label)]) -> Vec<Vec<Reg>> {
    let mut flow = body.clone();
    let nowhere = add_block(&mut flow, Block { ops: vec![Op::Stop { site: 0 }], cold: true });
    let resumes: FxHashSet<Label> = suspensions.iter().map(|&(_, resume)| resume).collect();
    graph::retarget(&mut flow, |label| if resumes.contains(&label) { nowhere } else { label });
    for &(suspend, target) in suspensions {
        let ops = &mut flow.blocks[suspend.0 as usize].ops;
        let Some(&Op::Return { value }) = ops.last() else { panic!("{} suspends without returning", body.name) };
        ops.insert(ops.len() - 1, Op::Branch { condition: Condition::Eq, a: value, b: value, target });
    }
    graph::drop_unreachable(&mut flow);

    let recomputed: FxHashSet<Reg> = body.blocks[0].ops.iter().filter_map(Op::written).collect();
    let mut live = liveness(&flow, usize::MAX).live_in;
    for registers in &mut live {
        registers.retain(|register| register.0 >= body.params && !recomputed.contains(register));
    }
    live
}
