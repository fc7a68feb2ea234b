//! Makes one move on the executor: the start, a step of one process, or the passing of time.

use super::edges::{Idle, Stepper};
use super::label::Move;
use super::setting::Actor;
use super::times::{Cut, Form, Point, is_time};
use super::zone::{self, NOW, ZERO, Zone, at_most};
use horolog_vm::exploring::{NEVER, TURN_BUDGET, turn};
use horolog_vm::header;
use horolog_vm::program::ProcessKind;

/// A process that watches a property comes to rest within so many turns.
const MOST_SETTLING_TURNS: usize = 64;

impl Stepper<'_> {
    pub(super) fn make(&mut self, how: Move) -> Result<(), Cut> {
        match how {
            Move::Start => self.start(),
            Move::Step(process) => self.step(process),
            Move::First => Err(Cut::Dead),
            Move::Wait => self.wait(),
        }
    }

    /// A process in a delay would only stutter where that has not ended.
    fn step(&mut self, process: u32) -> Result<(), Cut> {
        if let Some(end) = self.setting.actor(process).and_then(|actor| self.end_of_delay(actor)) {
            let times = &mut self.executor.times;
            let left = times.sum(times.form(end)?, Form::at(NOW).negated())?;
            times.require(left.plus, left.minus, at_most(-left.offset))?;
        }
        if self.offer_turn(process)? { Ok(()) } else { Err(Cut::Dead) }
    }

    /// Gives an actor a turn in the calm state or a part of it, unless it is known to be idle there.
    pub(super) fn offer_turn(&mut self, process: u32) -> Result<bool, Cut> {
        if let Some(Idle { alarm }) = self.idle[process as usize] {
            self.alarms.extend(alarm);
            return Ok(false);
        }
        let alarms = self.alarms.len();
        let (has_stepped, times) = (self.turn(process)?, &self.executor.times);
        if !has_stepped && times.script.len() == 0 && times.zone.bounds() == self.calm.bounds() {
            self.idle[process as usize] = Some(Idle { alarm: self.alarms.get(alarms).copied() });
        }
        Ok(has_stepped)
    }

    /// If it is in one, and that is an unknown of the zone.
    pub(super) fn end_of_delay(&self, actor: Actor) -> Option<i64> {
        actor.delay.map(|[until, _]| self.executor.machine.memory[until]).filter(|&end| is_time(end))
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
    pub(super) fn first_to_step(&mut self) -> Result<bool, Cut> {
        for &process in &self.setting.first {
            if self.turn(process)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tells whether the process took a step.
    pub(super) fn turn(&mut self, process: u32) -> Result<bool, Cut> {
        self.executor.heed_stop()?;
        let (executor, words) = (&mut self.executor, self.setting.exploring.turn as usize);
        let memory = &mut executor.machine.memory;
        memory.words_mut()[words..][..turn::WORDS as usize].fill(0);
        memory[words + turn::ALARM as usize] = NEVER;
        memory[header::CURRENT as usize] = process.into();
        memory[header::BUDGET as usize] = TURN_BUDGET;
        if self.stutters.recall(process, memory.words()) {
            return Ok(false);
        }
        executor.touches.clear();
        executor.is_plain = self.stutters.has_room(process);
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
        } else if !has_stepped && executor.is_plain {
            self.stutters.remember(process, &executor.touches);
        }
        Ok(has_stepped)
    }

    fn wait(&mut self) -> Result<(), Cut> {
        let (setting, mut lingers) = (self.setting, false);
        for &Actor { process, delay, .. } in &setting.actors {
            let memory = &self.executor.machine.memory;
            let [end, may_linger] = delay.map_or([0; 2], |words| words.map(|address| memory[address]));
            // Without properties to watch, it does no harm to let no time pass while a delay is due.
            if is_time(end) && setting.settled.is_empty() {
                self.alarms.push(self.executor.times.form(end)?);
            } else if may_linger != 0 && end <= memory[header::NOW as usize] {
                lingers = true;
            } else if self.offer_turn(process)? {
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
