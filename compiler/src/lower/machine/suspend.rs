//! The ways in which an agent gives up control: at the end of a step, for a delay, and until a guard holds.
//!
//! Inside a parallel block nothing is given up. The branch's own clock moves instead.

use super::Duration;
use crate::ir::{Body, Coroutine};
use crate::lower::Lowering;
use crate::lower::code::Words;
use crate::lower::exploring::Seam;
use crate::lower::layout::{Key, ProcessPart, Region};
use crate::lower::waiting::Guard;
use crate::lower::watch::Reader;
use horolog_vm::Span;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{Group, ProcessKind};
use horolog_vm::remark::Topic;

/// A place where an agent can be suspended.
#[derive(Clone, Copy)]
struct Point {
    number: i64,
    suspend: Label,
    resume: Label,
}

/// When a wait is given up, and where control then goes.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub time: Words,
    pub passed: Label,
}

impl Lowering<'_> {
    /// The function of a process that resumes where it left off.
    pub fn coroutine(&mut self, process: usize, body: impl FnOnce(&mut Self)) -> Body {
        let mut coroutine = None;
        let function = self.process_function(process, "", |this| {
            let instance = this.own_instance();
            this.note_own_instance(process, instance);
            let point = this.process_word(process, ProcessPart::Point, instance);
            let (point, start) = (this.code.load(point), this.code.label());
            let entry = this.code.divert(Some(start));
            body(this);
            if this.is_exploring() {
                // It will be asked again, and must know that it has ended.
                this.suspend();
            }
            this.code.leave(0);
            this.close_seams();
            this.code.divert(entry);
            let suspensions = std::mem::take(&mut this.scope.suspensions);
            this.code.switch(point, [start].into_iter().chain(suspensions.iter().map(|(_, resume)| *resume)).collect());
            let (instances, tidy) = (this.program.processes[process].count, this.is_exploring());
            coroutine = Some(Coroutine { instance, instances, owner: process, tidy, suspensions });
        });
        self.note_coroutine(process, &function);
        Body { coroutine, ..function }
    }

    /// `awaits` is what the report says that an agent left there is waiting for.
    fn new_point(&mut self, awaits: Option<Span>) -> Point {
        let (suspend, resume, process) = (self.code.label(), self.code.label(), self.own_process());
        self.scope.suspensions.push((suspend, resume));
        self.program.processes[process].points.push(awaits);
        let number = self.scope.suspensions.len() as i64;
        self.program.rules.extend(self.scope.rule.map(|rule| ((process, number), rule.to_owned())));
        Point { number, suspend, resume }
    }

    /// Returns to the scheduler, and goes on from here when next run.
    fn suspend_at(&mut self, point: Point) {
        self.code.place(point.suspend);
        self.set_point(self.own_process(), point.number);
        self.code.leave(0);
        self.code.place(point.resume);
    }

    pub fn suspend(&mut self) {
        let point = self.new_point(None);
        self.suspend_at(point);
    }

    /// Goes after an agent's write.
    pub fn end_step(&mut self) {
        if self.scope.action_end.is_none() {
            let (point, go_on) = (self.new_point(None), self.code.label());
            self.expose();
            if self.merges_steps() {
                let decision = self.code.label();
                self.count_step(decision);
                self.scope.seams.push(Seam { decision, suspend: point.suspend, go_on });
            } else {
                self.count_step(point.suspend);
                self.code.jump(go_on);
            }
            self.suspend_at(point);
            self.code.place(go_on);
        }
    }

    /// Lets the run pause if nothing is `left` of the budget. The step then goes on before any other.
    pub fn pause_if_spent(&mut self, left: Reg) {
        let go_on = self.code.label();
        let spent = self.cold(|this| {
            if this.is_exploring() {
                let span = this.program.processes[this.own_process()].span;
                let help = "a search cannot pause a loop that neither writes nor waits: make it do either";
                return this.stop_uncovered(span, "one step of this agent does not seem to end", help);
            }
            let (paused, rank) = (this.global(Key::Paused, Region::State, 1), this.own_rank(Group::Ready));
            let mark = this.code.add(rank, 1);
            this.code.store(paused, mark);
            this.suspend();
            this.code.jump(go_on);
        });
        self.code.branch(left, Condition::Le, 0, spent);
        self.code.place(go_on);
    }

    pub fn wait_for_ever(&mut self, span: Span) {
        if let Some(branch) = &self.scope.branch {
            let (endless, abandon) = (branch.endless, branch.abandon);
            self.code.assign(endless, 1);
            return self.code.jump(abandon);
        }
        self.remark_as(ProcessKind::Agent, Topic::Sleeps, span, None);
        let point = self.new_point(Some(span));
        self.suspend_at(point);
        self.code.leave(0);
    }

    /// Lets a delay pass. What follows it is in this group.
    pub fn pause(&mut self, duration: Duration, group: Group, span: Span) {
        self.when(duration.takes_time, |this| {
            if !this.is_exploring() {
                this.when(duration.endless, |this| this.wait_for_ever(span));
            } else if this.scope.branch.is_some() {
                this.refuse_lingering(duration.endless, span);
            }
            let clock = this.clock();
            let end = this.later_by(clock, duration.length, span);
            this.tell_of_delay(end, span);
            this.sit_out(end, duration.endless, group);
        });
    }

    pub fn tell_of_delay(&mut self, end: Words, span: Span) {
        if self.scope.branch.is_none() {
            self.remark_as(ProcessKind::Agent, Topic::Delay, span, Some(end));
        }
    }

    pub fn pause_until(&mut self, end: Words, group: Group) {
        let lingers = self.code.constant(0);
        self.sit_out(end, lingers, group);
    }

    fn sit_out(&mut self, end: Words, lingers: Reg, group: Group) {
        if let Some((branch, clock)) = self.scope.branch.as_ref().zip(self.scope.clock) {
            self.code.assign(branch.takes_time, 1);
            return self.code.assign_words(clock, end);
        }
        if self.is_exploring() {
            self.set_until(end, lingers);
            self.suspend();
            return self.await_until();
        }
        let rank = self.own_rank(group);
        self.schedule(rank, end);
        self.suspend();
    }

    /// Goes on at the first instant at which the guard holds. `test` lowers it, given the label for false.
    pub fn wait_until(&mut self, guard: Guard, deadline: Option<Deadline>, test: impl FnOnce(&mut Self, Label)) {
        if self.scope.branch.is_some() {
            return self.wait_in_branch(guard, deadline, test);
        }
        let (process, point) = (self.own_process(), self.new_point(Some(guard.span)));
        let (group, timed) = (self.plan.processes[process].group, guard.timed || deadline.is_some());
        let (slept, retry, holds) = (self.code.variable_from(0), self.code.label(), self.code.label());
        let stop_waiting = |this: &mut Self| {
            this.unsubscribe(process);
            if timed && !this.is_exploring() {
                this.when(slept, |this| {
                    let rank = this.own_rank(group);
                    this.disarm(process, rank);
                });
            }
        };
        self.code.place(retry);
        self.remark_as(ProcessKind::Agent, Topic::Clear, guard.span, None);
        let reader = Some(Reader::Process { process, point: point.number });
        let exposure = self.exposure();
        let attempt = self.with(|scope| &mut scope.reader, reader, |this| this.attempt(guard, test));
        self.code.jump(holds);

        self.code.place(attempt.blocked);
        if let Some(deadline) = deadline {
            let now = self.now();
            let passed = self.code.compare_words(deadline.time, Condition::Le, now);
            self.when(passed, |this| {
                stop_waiting(this);
                this.code.jump(deadline.passed);
            });
        }
        let times =
            attempt.solving.map(|solving| solving.tried).into_iter().chain(deadline.map(|deadline| deadline.time));
        if let Some(time) = times.reduce(|a, b| self.code.min_words(a, b)) {
            let rank = self.own_rank(group);
            self.arm(process, rank, time);
        }
        // To stop here commutes with any step, since the guard will be tried again after it.
        exposure.into_iter().for_each(|(flag, before)| self.code.store(flag, before));
        if self.options.narrating {
            let topic = if guard.lenient { Topic::Idles } else { Topic::Awaits };
            let limit = deadline.map(|deadline| deadline.time).unwrap_or_else(|| self.never());
            self.remark_as(ProcessKind::Agent, topic, guard.span, Some(limit));
        }
        self.suspend_at(point);
        self.set_point(process, 0);
        self.unsubscribe(process);
        self.code.assign(slept, 1);
        self.code.jump(retry);

        self.code.place(holds);
        stop_waiting(self);
    }

    fn wait_in_branch(&mut self, guard: Guard, deadline: Option<Deadline>, test: impl FnOnce(&mut Self, Label)) {
        let (retry, holds) = (self.code.label(), self.code.label());
        self.code.place(retry);
        let attempt = self.attempt(guard, test);
        self.code.jump(holds);

        self.code.place(attempt.blocked);
        let never = self.never();
        let mut time = attempt.solving.map_or(never, |solving| solving.tried);
        if let Some(deadline) = deadline {
            let clock = self.clock();
            self.code.branch_words(deadline.time, Condition::Le, clock, deadline.passed);
            time = self.code.min_words(time, deadline.time);
        }
        let endless = self.code.compare_words(time, Condition::Eq, never);
        self.when(endless, |this| this.wait_for_ever(guard.span));
        self.pause_until(time, Group::Ready);
        self.code.jump(retry);
        self.code.place(holds);
    }
}
