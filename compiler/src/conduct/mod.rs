//! Works out the [`Conduct`] of each process from its bytecode, before that is optimised. Each computed address is then
//! still a field's first address plus a multiple of its stride.

mod counting;
mod footprint;

use crate::ir::Body;
use footprint::Surveyor;
use horolog_vm::Program;
use horolog_vm::conduct::Conduct;
use horolog_vm::exploring::{Content, Exploring, Part};
use horolog_vm::program::ProcessKind;
use std::collections::HashSet;
use std::ops::Range;

/// With more processes than this, the tables that a search makes of their conduct would cost more than they save.
const MOST_PROCESSES: u32 = 1 << 14;
/// The operations that may be examined and the words that may be listed, for one process and for all.
const WORK_FOR_ONE: usize = 1 << 18;
const WORK_FOR_ALL: usize = 1 << 24;
const DEEPEST_CALLS: usize = 32;

/// The work that is left. When it runs out, the answer is `None`, as for anything else that is not understood.
struct Allowance(usize);

impl Allowance {
    fn spend(&mut self, work: usize) -> Option<()> {
        self.0 = self.0.saturating_sub(work);
        (self.0 > 0).then_some(())
    }
}

/// By the number of a process, or else empty. `functions` has the position in `bodies` of each family's.
/// `state` is without the frames.
pub fn of_all(
    program: &Program,
    exploring: &Exploring,
    bodies: &[Body],
    functions: &[Option<u32>],
    state: Range<u32>,
) -> Vec<Conduct> {
    let processes = program.processes.last().map_or(0, |last| last.first + last.count);
    if processes > MOST_PROCESSES || state.len() > WORK_FOR_ALL {
        return Vec::new();
    }
    let places = exploring.parts.iter().filter(|part| matches!(part.content, Content::Place(_)) && part.words == 1);
    let counters: HashSet<u32> = places.flat_map(|part| part.addresses(0)).collect();
    let (mut surveyor, mut left) = (Surveyor::new(bodies, &exploring.parts, state), WORK_FOR_ALL);
    let mut conducts = Vec::new();
    for (process, &function) in program.processes.iter().zip(functions) {
        for instance in 0..process.count {
            let point = process.point.base + instance * process.point.stride;
            let mut allow = |analysis: &mut dyn FnMut(u32, &mut Allowance) -> Option<Conduct>| {
                let granted = left.min(WORK_FOR_ONE);
                let mut allowance = Allowance(granted);
                let conduct = analysis(function?, &mut allowance);
                left -= granted - allowance.0;
                conduct
            };
            let counts = (process.kind == ProcessKind::Transition).then(|| {
                let turn = |function| counting::Turn { bodies, counters: &counters, function, instance, point };
                allow(&mut |function, allowance| turn(function).counters(allowance).map(Conduct::Counts))
            });
            let conduct = counts.flatten().or_else(|| {
                allow(&mut |function, allowance| {
                    surveyor.footprints(function, instance, allowance).map(Conduct::Touches)
                })
            });
            conducts.push(conduct.unwrap_or(Conduct::Unknown));
        }
    }
    conducts
}

/// The frames of coroutines are laid out later, and each is its owner's alone.
pub fn add_frames(program: &Program, parts: &[Part], conducts: &mut [Conduct]) {
    for part in parts {
        let Content::Frame(owner) = part.content else { continue };
        let own = conducts.iter_mut().skip(program.processes[owner].first as usize);
        for (frame, conduct) in part.addresses(0).zip(own) {
            if let Conduct::Touches(footprints) = conduct {
                for footprint in footprints {
                    footprint.reads.extend(frame..frame + part.words);
                    footprint.writes.extend(frame..frame + part.words);
                }
            }
        }
    }
}
