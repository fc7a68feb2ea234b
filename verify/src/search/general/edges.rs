//! The edges from a state: each way in which each move can go.

use super::executor::Executor;
use super::extremes::Sighting;
use super::label::{Label, Move};
use super::packed::{Candidate, Packed};
use super::precision::Precision;
use super::script::{Choices, Script};
use super::services::{MOST_WAYS, TOO_MANY_WAYS};
use super::setting::{Actor, Setting};
use super::snapshot::Snapshot;
use super::store::Store;
use super::stutters::Stutters;
use super::symmetric::Symmetric;
use super::times::{Cut, Form, Times};
use super::zone::Zone;
use crate::search::MOST_CHOICES;
use horolog_vm::exploring::{Sample, turn};
use horolog_vm::{Machine, Span, header};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A step with more outcomes than this is not worth trying twice.
const MOST_UNSEEN_WAYS: usize = 64;

/// Something that came of expanding a state.
pub enum Outcome {
    State(Arc<[u8]>, Packed),
    Cut { cut: Cut, detail: [i64; 2], span: Span },
    Deadlock,
    Sighting(Box<Sighting>),
}

/// Why some edges of a state were not tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unfinished {
    /// The last outcome ends the search.
    Abandoned,
    /// Only a forced move was asked for, and the state has others.
    Open,
}

pub type Expanded = Result<(), Unfinished>;

/// What to expand.
#[derive(Clone, Copy)]
pub struct Task<'t> {
    /// `None` asks for the ways to start.
    pub from: Option<(&'t [u8], &'t Packed)>,
    /// The successors that this covers are left out.
    pub known: &'t Store,
    /// Whether to give up unless one move stands for all: one that comes first, an unseen step, or a wait.
    pub only_forced: bool,
}

/// An actor that stutters throughout the calm state.
#[derive(Clone, Copy)]
pub struct Idle {
    pub alarm: Option<Form>,
}

pub struct Stepper<'a> {
    pub setting: &'a Setting<'a>,
    pub executor: Executor<'a>,
    pub snapshot: Snapshot,
    pub symmetric: Option<Symmetric<'a>>,
    /// What has come of the edges, until it is taken.
    pub found: Vec<(Label, Outcome)>,
    pub edges: u64,
    pub settles: bool,
    pub(super) alarms: Vec<Form>,
    /// Whether the last edge found that nothing can happen any more.
    pub(super) is_deadlock: bool,
    pub(super) stutters: Stutters,
    candidate: Candidate,
    state: Zone,
    /// The part of the state in which nothing comes first.
    pub(super) calm: Zone,
    /// By the number of a process.
    pub(super) idle: Vec<Option<Idle>>,
}

impl Task<'_> {
    fn key(&self) -> &[u8] {
        self.from.map_or(&[], |(key, _)| key)
    }
}

impl<'a> Stepper<'a> {
    pub fn new(setting: &'a Setting<'a>, precision: &'a Precision) -> Self {
        let Setting { program, exploring, memory, .. } = *setting;
        let times = Times::new(precision, program.discrete);
        Self {
            setting,
            executor: Executor::new(program, Machine::new(program, 0, 0, memory), times, exploring.symbolic),
            snapshot: Snapshot::default(),
            symmetric: setting.canoniser.clone().map(Symmetric::new),
            found: Vec::new(),
            edges: 0,
            settles: false,
            alarms: Vec::new(),
            is_deadlock: false,
            stutters: Stutters::default(),
            candidate: Candidate::default(),
            state: Zone::start(),
            calm: Zone::start(),
            idle: vec![None; setting.actors.last().map_or(0, |last| last.process as usize + 1)],
        }
    }

    /// Adds what comes of each edge to `found`.
    pub fn expand(&mut self, task: Task<'_>) -> Expanded {
        self.executor.times.script.advance(0);
        let Some((key, zone)) = task.from else { return self.each_way(task, Move::Start, &Choices::new()) };
        zone.unpack(&mut self.state);
        self.executor.heap_moved = true;
        let mut preamble = Script::default();
        for _ in 0..MOST_WAYS {
            std::mem::swap(&mut self.executor.times.script, &mut preamble);
            self.alarms.clear();
            let flow = self.reset(key, false).and_then(|()| self.first_to_step());
            if flow != Ok(false) {
                self.conclude(flow.map(drop), task, Move::First, &Choices::new())?;
            }
            std::mem::swap(&mut self.executor.times.script, &mut preamble);
            if flow == Ok(false) {
                self.calm.clone_from(&self.executor.times.zone);
                self.idle.fill(None);
                self.expand_calm(task, zone, &preamble.choices().collect())?;
            }
            if !preamble.advance(usize::MAX) {
                return Ok(());
            }
        }
        self.conclude(Err(TOO_MANY_WAYS), task, Move::First, &Choices::new())
    }

    fn expand_calm(&mut self, task: Task<'_>, zone: &Packed, preamble: &Choices) -> Expanded {
        let actors = &self.setting.actors;
        if self.setting.partial_order
            && let Some(actor) = actors.iter().find(|&&actor| self.steps_unseen(actor, task.key()))
        {
            return self.each_way(task, Move::Step(actor.process), preamble);
        }
        let earlier = self.found.len();
        self.each_way(task, Move::Wait, preamble)?;
        let keeps_key = |outcome: &Outcome, test: &dyn Fn(&Packed) -> bool| matches!(outcome, Outcome::State(key, next) if **key == *task.key() && test(next));
        self.found
            .extract_if(earlier.., |(_, outcome)| keeps_key(outcome, &|next| next.is_within(zone)))
            .for_each(drop);
        // A zone that waiting only enlarges leaves its steps to the larger one.
        if self.found[earlier..].iter().any(|(_, outcome)| keeps_key(outcome, &|next| zone.is_within(next))) {
            return Ok(());
        }
        if task.only_forced {
            return Err(Unfinished::Open);
        }
        for &Actor { process, .. } in actors {
            if self.idle[process as usize].is_none() {
                self.each_way(task, Move::Step(process), preamble)?;
            }
        }
        Ok(())
    }

    /// An agent that must step now, and only comes to a delay or a guard on grounds that no one can change, may as well
    /// go first. It then waits there, so such steps cannot keep the others out for ever.
    fn steps_unseen(&mut self, actor: Actor, key: &[u8]) -> bool {
        if !actor.is_agent || self.reset_memory(key).is_err() || self.end_of_delay(actor).is_some() {
            return false;
        }
        let (exposed, alarms) = ((self.setting.exploring.turn + turn::EXPOSED) as usize, self.alarms.len());
        let mut is_unseen = true;
        for way in 1.. {
            is_unseen = way < MOST_UNSEEN_WAYS
                && self.reset(key, true).and_then(|()| self.offer_turn(actor.process)) == Ok(true)
                && self.executor.machine.memory[exposed] == 0;
            if !self.executor.times.script.advance(if is_unseen { usize::MAX } else { 0 }) {
                break;
            }
        }
        self.alarms.truncate(alarms);
        is_unseen
    }

    fn each_way(&mut self, task: Task<'_>, how: Move, preamble: &Choices) -> Expanded {
        let alarms = self.alarms.len();
        for _ in 0..MOST_WAYS {
            let flow = if how == Move::Start { Ok(()) } else { self.reset(task.key(), true) };
            let flow = flow.and_then(|()| self.make(how));
            self.alarms.truncate(alarms);
            self.conclude(flow, task, how, preamble)?;
            let script = &mut self.executor.times.script;
            if !script.advance(script.len()) {
                return Ok(());
            }
        }
        self.conclude(Err(TOO_MANY_WAYS), task, how, preamble)?;
        self.executor.times.script.advance(0);
        Ok(())
    }

    /// Takes an edge again.
    pub fn retake(&mut self, from: Option<(&[u8], &Zone)>, label: &Label) -> Result<(), Cut> {
        let (preamble, choices) = label.choices.split_at(label.preamble as usize);
        self.alarms.clear();
        self.idle.fill(None);
        if let Some((key, zone)) = from {
            self.state.clone_from(zone);
            self.executor.heap_moved = true;
            self.reset(key, false)?;
            self.executor.times.script = Script::following(if label.how == Move::First { choices } else { preamble });
            self.first_to_step()?;
        }
        if label.how != Move::First {
            self.executor.times.script = Script::following(choices);
            self.make(label.how)?;
        }
        Ok(())
    }

    pub fn take_snapshot(&mut self) -> Result<(), Cut> {
        self.snapshot.take(&mut self.executor, &self.setting.chart, self.symmetric.as_mut())?;
        self.snapshot.widen(&self.executor)
    }

    fn reset_memory(&mut self, key: &[u8]) -> Result<(), Cut> {
        let executor = &mut self.executor;
        if executor.heap_moved {
            executor.restore(key, &self.setting.chart)?;
        }
        while let Some((address, word)) = executor.undo.pop() {
            executor.machine.memory[address] = word;
        }
        Ok(())
    }

    /// Goes back to the state that is being expanded, or to the part of it in which nothing comes first.
    fn reset(&mut self, key: &[u8], calm: bool) -> Result<(), Cut> {
        self.reset_memory(key)?;
        let executor = &mut self.executor;
        executor.times.zone.clone_from(if calm { &self.calm } else { &self.state });
        executor.times.points.truncate(self.state.size());
        executor.machine.samples.clear();
        Ok(())
    }

    fn conclude(&mut self, flow: Result<(), Cut>, task: Task<'_>, how: Move, preamble: &Choices) -> Expanded {
        let is_deadlock = std::mem::take(&mut self.is_deadlock);
        let is_overlong = self.executor.times.script.len() > MOST_CHOICES && !flow.is_err_and(Cut::ends_search);
        let flow = if is_overlong { Err(Cut::TooManyChoices) } else { flow };
        if flow == Err(Cut::Dead) && !is_deadlock {
            return Ok(());
        }
        let sightings = self.sightings();
        let outcome = match flow.and_then(|()| self.successor(task.known)) {
            Ok(state) => {
                let is_counted = matches!(how, Move::Step(_)) || how == Move::Wait && self.setting.exploring.timed;
                self.edges += u64::from(is_counted);
                state
            }
            Err(Cut::Dead) => None,
            Err(cut) => Some(self.cut_short(cut)),
        };
        let is_last = matches!(outcome, Some(Outcome::Cut { cut, .. }) if cut.ends_search());
        let mut tell = |outcome| {
            let mut choices = preamble.clone();
            self.executor.times.script.choices().for_each(|choice| choices.push(choice));
            self.found.push((Label { how, preamble: preamble.len() as u32, choices }, outcome));
        };
        sightings.into_iter().for_each(&mut tell);
        is_deadlock.then(|| tell(Outcome::Deadlock));
        outcome.into_iter().for_each(tell);
        if is_last { Err(Unfinished::Abandoned) } else { Ok(()) }
    }

    fn sightings(&mut self) -> Vec<Outcome> {
        let (Executor { machine, times, .. }, setting) = (&mut self.executor, self.setting);
        let sighting = |(position, mut sample): (usize, Sample)| {
            setting
                .canoniser
                .iter()
                .for_each(|canoniser| canoniser.canonise_keys(sample.observation, &mut sample.keys));
            Outcome::Sighting(Box::new(Sighting::new(sample, position, times, &setting.exploring.samples)))
        };
        // A loop may observe the same again and again, and each sighting has a label as long as all its choices.
        let mut seen = BTreeSet::new();
        let is_new =
            |(_, sample): &(usize, Sample)| seen.insert((sample.observation, sample.keys.clone(), sample.value));
        machine.samples.drain(..).enumerate().filter(is_new).map(sighting).collect()
    }

    /// The state that an edge has come to, unless it is known. Most are, and that shows before the zone is widened.
    fn successor(&mut self, known: &Store) -> Result<Option<Outcome>, Cut> {
        let Self { snapshot, executor, .. } = self;
        snapshot.take(executor, &self.setting.chart, self.symmetric.as_mut())?;
        if self.candidate.is_within_any(&snapshot.zone, known.zones(&snapshot.key)) {
            return Ok(None);
        }
        snapshot.widen(executor)?;
        Ok(Some(Outcome::State(snapshot.key[..].into(), Packed::of(&snapshot.zone))))
    }

    fn cut_short(&mut self, cut: Cut) -> Outcome {
        let (memory, program) = (&self.executor.machine.memory, self.setting.program);
        let line = (memory[(self.setting.exploring.turn + turn::LINE) as usize] as usize).checked_sub(1);
        let process = program.process_of(memory[header::CURRENT as usize]).map(|(process, _)| process.span);
        let span = line.map(|line| program.choices[line]).or(process).unwrap_or_default();
        let detail = [0, 1].map(|at| memory[header::DETAILS as usize + at]);
        self.forget_calls();
        Outcome::Cut { cut, detail, span }
    }

    /// A turn that was cut short may have left anything in the scratch words.
    pub(super) fn forget_calls(&mut self) {
        let Setting { program, memory, .. } = *self.setting;
        self.executor.machine = Machine::new(program, 0, 0, memory);
        self.executor.heap_moved = true;
    }
}
