//! A search's path, in the numbers of the program that is to run it.

use crate::report::Exact;
use crate::{Program, input};
use horolog_verify::search::{Answer, Path};
use horolog_vm::exploring::Standing;
use horolog_vm::{Decoder, Scale};
use std::collections::{HashMap, HashSet, VecDeque};

pub(super) struct Plan {
    /// To the questions of the initial state.
    pub start: VecDeque<Reply>,
    pub steps: VecDeque<Planned>,
}

pub(super) struct Planned {
    pub time: i128,
    pub process: u32,
    /// Whether a run takes it before any step that it could choose.
    pub is_forced: bool,
    pub turns: u32,
    /// Whether the run has taken some of those.
    pub has_begun: bool,
    pub replies: VecDeque<Reply>,
}

#[derive(Clone, Copy)]
pub(super) enum Reply {
    Candidate(u64),
    /// `None` is for ever.
    Delay(Option<i128>),
}

impl Plan {
    /// `searched` is the program that the path is of.
    pub fn new(path: &Path, searched: &Program, program: &Program) -> Self {
        let held = |time: &Exact| Decoder(program).held(Decoder(program).clock(), time).0;
        let replies = |answers: &[Answer], lingers_for: Option<i128>| {
            let reply = |answer: &Answer| match answer {
                Answer::Candidate(position) => Reply::Candidate(*position),
                Answer::Delay(length) => Reply::Delay(Some(held(length))),
                Answer::Lingering => Reply::Delay(lingers_for),
            };
            answers.iter().map(reply).collect()
        };
        let counterparts = counterparts(searched, program);
        let (mut steps, mut next_times) = (VecDeque::new(), HashMap::new());
        for step in path.steps.iter().rev() {
            let Some(&(process, standing)) = counterparts.get(step.process as usize).and_then(Option::as_ref) else {
                continue;
            };
            let time = held(&step.time);
            let replies = replies(&step.answers, next_times.insert(process, time).map(|next| next - time));
            steps.push_front(Planned {
                time,
                process,
                is_forced: standing != Standing::Step,
                turns: step.turns,
                has_begun: false,
                replies,
            });
        }
        let mut started = HashSet::new();
        let cycles: HashSet<_> =
            counterparts.iter().flatten().filter(|one| one.1 == Standing::Cycle).map(|one| one.0).collect();
        for step in steps.iter_mut().filter(|step| cycles.contains(&step.process)) {
            step.is_forced = started.insert(step.process);
        }
        Self { start: replies(&path.start, None), steps }
    }
}

/// For each process of a search, its number in a run and its standing. Those that watch properties have none.
fn counterparts(searched: &Program, program: &Program) -> Vec<Option<(u32, Standing)>> {
    let standings = searched.exploring.iter().flat_map(|exploring| &exploring.standings);
    let mut numbers = program.processes.iter().flat_map(|process| process.first..process.first + process.count);
    let each = searched.processes.iter().zip(standings);
    let each = each.flat_map(|(process, &standing)| std::iter::repeat_n(standing, process.count as usize));
    each.map(|standing| if standing == Standing::Settled { None } else { Some((numbers.next()?, standing)) }).collect()
}

/// The search's scale, refined until it holds all the times of the path.
pub(super) fn scale_for(path: &Path, searched: &Program) -> Scale {
    let answers = path.start.iter().chain(path.steps.iter().flat_map(|step| &step.answers));
    let delays = answers.filter_map(|answer| if let Answer::Delay(length) = answer { Some(length) } else { None });
    let times = path.steps.iter().map(|step| &step.time).chain(delays).filter(|_| !searched.discrete);
    times.fold(searched.scale.clone(), |scale, time| input::hold(time, &scale).err().flatten().unwrap_or(scale))
}
