//! The edges from a state: a step of one process, or the passing of time.

use super::executor::{Executor, MOST_WAYS, TOO_MANY_WAYS};
use super::extremes::Sighting;
use super::precision::Precision;
use super::script::{Choices, Script};
use super::snapshot::{Chart, Snapshot};
use super::symmetric::Symmetric;
use super::times::{Cut, Form, Point, Times, is_time};
use super::zone::{self, NOW, Packed, ZERO, Zone, at_most};
use crate::search::symmetry::Canoniser;
use horolog_vm::exploring::{Content, Exploring, NEVER, Standing, TURN_BUDGET, turn};
use horolog_vm::program::ProcessKind;
use horolog_vm::{Machine, Program, Span, header};

/// A process that watches a property comes to rest within so many turns.
const MOST_SETTLING_TURNS: usize = 64;

/// A step with more outcomes than this is not worth trying twice.
const MOST_UNSEEN_WAYS: usize = 64;

/// What a search knows before it starts.
pub struct Setting<'a> {
    pub program: &'a Program,
    pub exploring: &'a Exploring,
    pub chart: Chart,
    pub horizon: Option<i64>,
    pub memory: usize,
    pub partial_order: bool,
    /// If states that differ by a renaming count as one.
    pub canoniser: Option<Canoniser<'a>>,
    first: Vec<u32>,
    /// With the addresses of the end of its delay and of whether that lingers, if it has one.
    steppers: Vec<(u32, Option<[usize; 2]>)>,
    settled: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Start,
    /// The first of those that come before all others to have something to do.
    First,
    Step(u32),
    Wait,
}

/// Enough to take an edge again.
#[derive(Clone, Debug)]
pub struct Label {
    pub how: Move,
    /// So many of the choices were made in finding that nothing comes first.
    preamble: u32,
    choices: Choices,
}

/// Something that came of expanding a state.
pub enum Outcome {
    State(Box<[u8]>, Packed),
    Cut { cut: Cut, detail: [i64; 2], span: Span },
    Deadlock,
    Sighting(Box<Sighting>),
}

pub struct Stepper<'a> {
    pub setting: &'a Setting<'a>,
    pub executor: Executor<'a>,
    pub snapshot: Snapshot,
    pub symmetric: Option<Symmetric<'a>>,
    pub edges: u64,
    pub settles: bool,
    alarms: Vec<Form>,
    /// Whether the last edge found that nothing can happen any more.
    is_deadlock: bool,
    state: Zone,
    calm: Zone,
}

impl<'a> Setting<'a> {
    pub fn new(program: &'a Program, exploring: &'a Exploring, horizon: Option<i64>, memory: usize) -> Self {
        let (mut first, mut steppers, mut settled) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (process, standing)) in program.processes.iter().zip(&exploring.standings).enumerate() {
            let numbers = process.first..process.first + process.count;
            let [until, lingers] = [Content::Until(position), Content::Lingers(position)]
                .map(|content| exploring.parts.iter().find(|part| part.content == content));
            let address = |number: u32| {
                Some(
                    [until?, lingers?]
                        .map(|part| (part.field.base + (number - process.first) * part.field.stride) as usize),
                )
            };
            match standing {
                Standing::First => first.extend(numbers),
                Standing::Cycle | Standing::Step => steppers.extend(numbers.map(|number| (number, address(number)))),
                Standing::Settled => settled.extend(numbers),
            }
        }
        Self {
            program,
            partial_order: false,
            exploring,
            chart: Chart::new(program, exploring),
            horizon,
            memory,
            canoniser: None,
            first,
            steppers,
            settled,
        }
    }

    /// The addresses that hold the ends of delays.
    pub fn untils(&self) -> impl Iterator<Item = usize> {
        self.steppers.iter().filter_map(|(_, words)| words.map(|[until, _]| until))
    }
}

impl<'a> Stepper<'a> {
    pub fn new(setting: &'a Setting<'a>, precision: &'a Precision) -> Self {
        let Setting { program, exploring, memory, .. } = *setting;
        let times = Times::new(precision, program.discrete);
        let executor = Executor::new(program, Machine::new(program, 0, 0, memory), times, exploring.symbolic);
        let (snapshot, alarms, [state, calm]) = (Snapshot::default(), Vec::new(), [(); 2].map(|()| Zone::start()));
        let symmetric = setting.canoniser.clone().map(Symmetric::new);
        Self {
            setting,
            executor,
            snapshot,
            symmetric,
            edges: 0,
            settles: false,
            alarms,
            is_deadlock: false,
            state,
            calm,
        }
    }

    /// Tells `found` what comes of each edge from a state, or with none of each way to start.
    pub fn expand(&mut self, from: Option<(&[u8], &Packed)>, found: &mut impl FnMut(Label, Outcome)) {
        let Some((key, zone)) = from else { return self.each_way(&[], Move::Start, &Choices::new(), found) };
        zone.unpack(&mut self.state);
        self.executor.heap_moved = true;
        let mut preamble = Script::default();
        loop {
            std::mem::swap(&mut self.executor.times.script, &mut preamble);
            self.alarms.clear();
            let flow = self.reset(key, false).and_then(|()| self.first_to_step());
            if flow != Ok(false) {
                self.conclude(flow.map(drop), Move::First, &Choices::new(), found);
            }
            std::mem::swap(&mut self.executor.times.script, &mut preamble);
            if flow == Ok(false) {
                self.calm.clone_from(&self.executor.times.zone);
                self.expand_calm(key, zone, &preamble.choices(), found);
            }
            if !preamble.advance(usize::MAX) {
                return;
            }
        }
    }

    fn expand_calm(&mut self, key: &[u8], zone: &Packed, preamble: &Choices, found: &mut impl FnMut(Label, Outcome)) {
        if self.setting.partial_order && self.take_unseen_step(key, preamble, found) {
            return;
        }
        // A zone that waiting only enlarges leaves its steps to the larger one.
        let mut is_enlarged = false;
        self.each_way(key, Move::Wait, preamble, &mut |label, outcome| {
            if let Outcome::State(next_key, next) = &outcome
                && **next_key == *key
            {
                if next.is_within(zone) {
                    return;
                }
                is_enlarged |= zone.is_within(next);
            }
            found(label, outcome);
        });
        for &(process, _) in self.setting.steppers.iter().filter(|_| !is_enlarged) {
            self.each_way(key, Move::Step(process), preamble, found);
        }
    }

    /// An agent that must step now, and only starts a delay on grounds that no one can change, may as well go first. It
    /// is then in that delay, so such steps cannot keep the others out for ever.
    fn take_unseen_step(&mut self, key: &[u8], preamble: &Choices, found: &mut impl FnMut(Label, Outcome)) -> bool {
        let (setting, alarms) = (self.setting, self.alarms.len());
        let exposed = (setting.exploring.turn + turn::EXPOSED) as usize;
        for &(process, words) in &setting.steppers {
            let Some([until, _]) = words else { continue };
            if self.reset_memory(key).is_err() || is_time(self.executor.machine.memory[until]) {
                continue;
            }
            let mut is_unseen =
                setting.program.process_of(process.into()).is_some_and(|(one, _)| one.kind == ProcessKind::Agent);
            for way in 1.. {
                is_unseen = is_unseen
                    && way < MOST_UNSEEN_WAYS
                    && self.reset(key, true).and_then(|()| self.turn(process)) == Ok(true);
                let memory = &self.executor.machine.memory;
                is_unseen &= memory[exposed] == 0 && is_time(memory[until]);
                if !self.executor.times.script.advance(if is_unseen { usize::MAX } else { 0 }) {
                    break;
                }
            }
            self.alarms.truncate(alarms);
            if is_unseen {
                self.each_way(key, Move::Step(process), preamble, found);
                return true;
            }
        }
        false
    }

    fn each_way(&mut self, key: &[u8], how: Move, preamble: &Choices, found: &mut impl FnMut(Label, Outcome)) {
        let alarms = self.alarms.len();
        for _ in 0..MOST_WAYS {
            let flow = if how == Move::Start { Ok(()) } else { self.reset(key, true) }.and_then(|()| self.make(how));
            self.alarms.truncate(alarms);
            self.conclude(flow, how, preamble, found);
            let script = &mut self.executor.times.script;
            if !script.advance(if matches!(flow, Err(Cut::Endless(_))) { 0 } else { script.len() }) {
                return;
            }
        }
        self.conclude(Err(TOO_MANY_WAYS), how, preamble, found);
        self.executor.times.script.advance(0);
    }

    /// Takes an edge again.
    pub fn retake(&mut self, from: Option<(&[u8], &Zone)>, label: &Label) -> Result<(), Cut> {
        let (preamble, choices) = label.choices.split_at(label.preamble as usize);
        self.alarms.clear();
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
        self.snapshot.take(&mut self.executor, &self.setting.chart, self.symmetric.as_mut())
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

    fn conclude(
        &mut self,
        flow: Result<(), Cut>,
        how: Move,
        preamble: &Choices,
        found: &mut impl FnMut(Label, Outcome),
    ) {
        let mut samples = std::mem::take(&mut self.executor.machine.samples);
        if let Some(canoniser) = &self.setting.canoniser {
            samples.iter_mut().for_each(|sample| canoniser.canonise_keys(sample.observation, &mut sample.keys));
        }
        let is_deadlock = std::mem::take(&mut self.is_deadlock);
        if flow == Err(Cut::Dead) && !is_deadlock {
            return;
        }
        let sightings: Vec<_> = (0..)
            .zip(samples)
            .map(|(at, sample)| Sighting::new(sample, at, &self.executor.times, &self.setting.exploring.samples))
            .collect();
        let flow = flow.and_then(|()| self.take_snapshot());
        let choices = preamble.iter().copied().chain(self.executor.times.script.choices()).collect();
        let label = Label { how, preamble: preamble.len() as u32, choices };
        sightings.into_iter().for_each(|sighting| found(label.clone(), Outcome::Sighting(Box::new(sighting))));
        if is_deadlock {
            found(label.clone(), Outcome::Deadlock);
        }
        match flow {
            Ok(()) => {
                self.edges +=
                    u64::from(matches!(how, Move::Step(_)) || how == Move::Wait && self.setting.exploring.timed);
                found(label, Outcome::State(self.snapshot.key[..].into(), self.snapshot.zone.packed()));
            }
            Err(Cut::Dead) => {}
            Err(cut) => {
                let (memory, program) = (&self.executor.machine.memory, self.setting.program);
                let line = (memory[(self.setting.exploring.turn + turn::LINE) as usize] as usize).checked_sub(1);
                let process = program.process_of(memory[header::CURRENT as usize]).map(|(process, _)| process.span);
                let span = line.map(|line| program.choices[line]).or(process).unwrap_or_default();
                found(
                    label,
                    Outcome::Cut { cut, detail: [0, 1].map(|at| memory[header::DETAILS as usize + at]), span },
                );
                self.forget_calls();
            }
        }
    }

    /// A turn that was cut short may have left anything in the scratch words.
    fn forget_calls(&mut self) {
        let Setting { program, memory, .. } = *self.setting;
        self.executor.machine = Machine::new(program, 0, 0, memory);
        self.executor.heap_moved = true;
    }

    fn make(&mut self, how: Move) -> Result<(), Cut> {
        match how {
            Move::Start => self.start(),
            Move::Step(process) if self.turn(process)? => Ok(()),
            Move::Step(_) | Move::First => Err(Cut::Dead),
            Move::Wait => self.wait(),
        }
    }

    fn start(&mut self) -> Result<(), Cut> {
        let program = self.setting.program;
        self.forget_calls();
        if self.executor.machine.exhausted() {
            return Err(Cut::OutOfMemory);
        }
        self.executor.records.clear();
        self.executor.times.zone = Zone::start();
        self.executor.start_points();
        self.executor.times.points[ZERO] = Point::FRESH;
        self.executor.run(program.initialise)?;
        let inputs = program.processes.iter().filter(|process| process.kind == ProcessKind::Input);
        inputs.flat_map(|input| input.first..input.first + input.count).try_for_each(|input| self.turn(input).map(drop))
    }

    /// Tells whether one has.
    fn first_to_step(&mut self) -> Result<bool, Cut> {
        for &process in &self.setting.first {
            if self.turn(process)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tells whether the process took a step.
    fn turn(&mut self, process: u32) -> Result<bool, Cut> {
        let (executor, words) = (&mut self.executor, self.setting.exploring.turn as usize);
        let memory = &mut executor.machine.memory;
        memory.words_mut()[words..][..turn::WORDS as usize].fill(0);
        memory[words + turn::ALARM as usize] = NEVER;
        memory[header::CURRENT as usize] = process.into();
        memory[header::BUDGET as usize] = TURN_BUDGET;
        let (now, stores) = (memory[header::NOW as usize], executor.undo.len());
        let now = executor.times.form(now)?;
        executor.times.trail.iter_mut().for_each(|trail| trail.begin_step(process, now));
        let outcome = executor.run(self.setting.program.run).map_err(|cut| match cut {
            Cut::Stop(site) if executor.machine.memory[header::BUDGET as usize] <= 0 => {
                executor.machine.samples.clear();
                Cut::Endless(site)
            }
            cut => cut,
        });

        let memory = &executor.machine.memory;
        let stored = &executor.undo[stores..];
        let is_first = |at: usize, address: usize| stored[..at].iter().all(|earlier| earlier.0 != address);
        let has_stepped = outcome.is_err()
            || memory[header::BUDGET as usize] != TURN_BUDGET
            || stored.iter().enumerate().any(|(at, &(address, old))| memory[address] != old && is_first(at, address));
        let [alarm, merged] = [turn::ALARM, turn::MERGED].map(|word| memory[words + word as usize]);
        let is_told = has_stepped && !self.setting.settled.contains(&process);
        executor.times.trail.iter_mut().for_each(|trail| trail.end_step(is_told.then_some(1 + merged as u32)));
        if outcome.is_err() {
            executor.heap_moved = true;
        }
        outcome?;
        if !has_stepped && alarm != NEVER {
            self.alarms.push(executor.times.form(alarm)?);
        }
        Ok(has_stepped)
    }

    fn wait(&mut self) -> Result<(), Cut> {
        let (setting, mut lingers) = (self.setting, false);
        for &(process, words) in &setting.steppers {
            let memory = &self.executor.machine.memory;
            let [end, may_linger] = words.map_or([0; 2], |words| words.map(|address| memory[address]));
            // Without properties to watch, it does no harm to let no time pass while a delay is due.
            if is_time(end) && setting.settled.is_empty() {
                self.alarms.push(self.executor.times.form(end)?);
            } else if may_linger != 0 && end <= memory[header::NOW as usize] {
                lingers = true;
            } else if self.turn(process)? {
                return Err(Cut::Dead);
            }
        }
        let (is_deadlock, others) = (self.alarms.is_empty() && !lingers, self.alarms.len());
        self.settles = true;
        for &process in &setting.settled {
            for _ in 0..MOST_SETTLING_TURNS {
                if !self.turn(process)? {
                    break;
                }
            }
        }
        self.is_deadlock = is_deadlock && others == self.alarms.len();
        // A last state lasts for ever, and a run judges its properties past any horizon.
        let horizon = setting.horizon.filter(|_| !is_deadlock || self.is_deadlock);
        if self.executor.symbolic { self.elapse(horizon) } else { self.tick(lingers, horizon) }
    }

    fn tick(&mut self, lingers: bool, horizon: Option<i64>) -> Result<(), Cut> {
        let now = self.executor.machine.memory[header::NOW as usize];
        let next = self.alarms.iter().map(|alarm| alarm.offset).chain(lingers.then_some(now + 1)).min();
        let next = next.filter(|&next| horizon.is_none_or(|horizon| next <= horizon)).ok_or(Cut::Dead)?;
        self.executor.machine.memory[header::NOW as usize] = next;
        self.executor.undo.push((header::NOW as usize, now));
        Ok(())
    }

    fn elapse(&mut self, horizon: Option<i64>) -> Result<(), Cut> {
        let (times, scale) = (&mut self.executor.times, &self.setting.program.scale);
        let bits = if times.whole { 0 } else { scale.epsilon_bits };
        // Whatever was made of the present instant must stay behind.
        let present = times.zone.add(NOW, 0, Some(0));
        times.points.push(Point::FRESH);
        times.trail.iter_mut().for_each(|trail| trail.add_point(NOW, 0, Some(0)));
        let behind = |form: Form| {
            let [plus, minus] = [form.plus, form.minus].map(|point| if point == NOW { present } else { point });
            Form { plus, minus, ..form }
        };
        for position in 0..self.executor.undo.len() {
            let word = &mut self.executor.machine.memory[self.executor.undo[position].0];
            if is_time(*word) {
                *word = times.word(behind(times.form(*word)?));
            }
        }
        times.zone.elapse();
        times.trail.iter_mut().for_each(|trail| trail.elapse());
        horizon.into_iter().try_for_each(|horizon| times.require(NOW, ZERO, at_most(horizon)))?;
        for alarm in self.alarms.iter().map(|&alarm| behind(alarm)) {
            let wait = times.sum(alarm, Form { plus: ZERO, minus: NOW, offset: 0 })?;
            times.require(wait.minus, wait.plus, at_most(wait.offset))?;
            // No instant lies between a strict bound and the one, ε later, at which it is met.
            let parts = if bits == 0 { 0 } else { wait.offset << (64 - bits) >> (64 - bits) };
            if parts > 0
                && !times.decide(wait.minus, wait.plus, at_most(wait.offset - parts.min(scale.epsilon_parts)))?
            {
                times.require(wait.plus, wait.minus, zone::opposite(zone::below(wait.offset, false), false))?;
            }
        }
        Ok(())
    }
}
