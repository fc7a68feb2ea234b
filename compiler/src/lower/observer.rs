//! A part of a property, as a process that a search gives turns once an instant has settled.
//!
//! Of the triggers that still wait for an answer, the first has the earliest deadline, and an answer to it is one to
//! them all. So one deadline is enough.
//!
//! As in a run, a fault counts only if the verdict rests on it. It is taken to help a violation, which is then in *doubt*.

use super::Lowering;
use super::code::{Address, Words};
use super::faults::{Escape, Fault};
use super::layout::{ProcessPart, instances};
use super::process::Role;
use super::scope::Routine;
use super::waiting::Guard;
use crate::model::{Expr, ExprKind, Fold, Logic, Observer, Observers, Response};
use horolog_vm::exploring::property_bit;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{FaultKind, Reason};
use horolog_vm::{Diagnostic, Span};

/// The points of an observer, in the order of their numbers.
#[derive(Clone, Copy)]
enum Phase {
    Idle,
    /// Its window is open.
    Pending,
    /// Its window opens at the next tick.
    Starting,
    /// The trigger and the answer have held at every tick since, so that only the last trigger is unanswered.
    Sliding,
}

impl<'m> Lowering<'m> {
    pub fn observe_property(&mut self, observer: &'m Observer) {
        if let Some(response) = &observer.response {
            return self.observe_response(observer, response);
        }
        let (trigger, faulted) = (&observer.trigger, self.code.variable_from(0));
        self.await_settled(&[trigger], None, |this, fails| this.require_or_fault(trigger, faulted, fails));
        // Evaluated plainly, it meets the fault itself.
        self.when(faulted, |this| _ = this.value(trigger));
        self.refute(observer);
    }

    /// See [`horolog_vm::exploring::Exploring::uncovered`].
    pub fn uncovered_properties(&self) -> Vec<(usize, Diagnostic)> {
        let Observers { all, uncovered } = &self.model.observers;
        let mut uncovered = uncovered.clone();
        for Observer { property, head, response, .. } in all.iter().filter(|_| self.known.scale.epsilon_bits > 0) {
            let is_listed = uncovered.iter().any(|(listed, _)| listed == property);
            if !is_listed && response.as_ref().is_some_and(|response| response.must_last) {
                let title = "exploration does not cover `t < u` in a model where something can last only an instant";
                let help = "write `t <= u`, or compare `CT` with `>=` and `<` alone";
                uncovered.push((*property, Diagnostic::warning(title).at(head.span).help(help)));
            }
        }
        uncovered
    }

    fn observe_response(&mut self, observer: &'m Observer, response: &'m Response) {
        let (trigger, answer, span) = (&observer.trigger, &response.answer, observer.head.span);
        let [idle, pending, starting, sliding] = self.resume_phase();
        let [opening, missed] = [(); 2].map(|()| self.code.label());

        self.code.place(idle);
        let faulted = self.code.variable_from(0);
        self.await_settled(&[trigger, answer], None, |this, fails| {
            this.require_or_fault(trigger, faulted, fails);
            if !response.late {
                let unanswered = this.code.label();
                this.require(&response.possible, unanswered);
                this.require_surely(answer, unanswered);
                this.code.jump(fails);
                this.code.place(unanswered);
            }
        });
        let doubt = self.own_word(ProcessPart::Doubt);
        self.code.store(doubt, faulted);
        self.require(&response.possible, missed);
        if response.late {
            let (now, tick) = (self.now(), self.code.number(1, false));
            let next = self.later_by(now, tick, span);
            self.enter_phase(Phase::Starting, next);
        } else {
            self.code.jump(opening);
        }

        self.code.place(starting);
        if response.late {
            self.await_until();
            self.set_point(self.own_process(), Phase::Sliding as i64);
        }
        self.code.place(sliding);
        if response.late {
            self.await_change(trigger, answer);
        }

        self.code.place(opening);
        let (now, length) = (self.now(), self.length(&response.length));
        let deadline = self.later_by(now, length, span);
        self.enter_phase(Phase::Pending, deadline);

        self.code.place(pending);
        self.await_answer(response, pending, missed);
        let no_deadline = self.code.number(0, false);
        self.enter_phase(Phase::Idle, no_deadline);
        self.code.jump(idle);

        self.code.place(missed);
        let doubt = self.load_own(ProcessPart::Doubt);
        let fault =
            Fault::new(FaultKind::Undef, span).text("the verdict of this property rests on a value that faults");
        self.fail_if(doubt, Condition::Ne, 0, fault);
        self.refute(observer);
    }

    /// Goes on when the answer is not sure, or the trigger is not as it was.
    fn await_change(&mut self, trigger: &'m Expr, answer: &'m Expr) {
        let (doubt, faulted) = (self.load_own(ProcessPart::Doubt), self.code.variable_from(0));
        self.await_settled(&[trigger, answer], None, |this, same| {
            let changed = this.code.label();
            this.require_or_fault(trigger, faulted, changed);
            this.code.branch(faulted, Condition::Ne, doubt, changed);
            this.require_surely(answer, changed);
            this.code.jump(same);
            this.code.place(changed);
        });
    }

    /// Goes on when the answer is sure. Its first fault puts the verdict in doubt, and control goes `again`.
    fn await_answer(&mut self, response: &'m Response, again: Label, missed: Label) {
        let (deadline, doubt) = (self.load_own(ProcessPart::Until), self.load_own(ProcessPart::Doubt));
        if !response.closed {
            let now = self.now();
            self.code.branch(deadline, Condition::Le, now.low, missed);
        }
        let faulted = self.code.variable_from(0);
        self.await_settled(&[&response.answer], Some((deadline, missed)), |this, fails| {
            this.require_or_fault(&response.answer, faulted, fails);
            this.when(faulted, |this| this.code.branch(doubt, Condition::Ne, 0, fails));
        });
        let doubt = self.own_word(ProcessPart::Doubt);
        self.code.store(doubt, faulted);
        self.code.branch(faulted, Condition::Ne, 0, again);
    }

    /// Goes on if a test of the `conditions` passes now. If not, ends the turn, unless a deadline has come.
    fn await_settled(
        &mut self,
        conditions: &[&Expr],
        deadline: Option<(Reg, Label)>,
        test: impl FnOnce(&mut Self, Label),
    ) {
        let timed = self.usage.exprs(conditions.iter().copied()).clock;
        let attempt = self.attempt(Guard { span: Span::default(), timed, lenient: false }, test);
        let back = self.code.divert(Some(attempt.blocked));
        if let Some((deadline, passed)) = deadline {
            let now = self.now();
            self.code.branch(deadline, Condition::Le, now.low, passed);
        }
        let tried = attempt.solving.map(|solving| solving.tried.low.into());
        let alarms = tried.into_iter().chain(deadline.map(|(deadline, _)| deadline.into()));
        if let Some(alarm) = alarms.reduce(|a, b| self.code.min_words(a, b)) {
            self.set_alarm(alarm);
        }
        self.code.leave(0);
        self.code.divert(back);
    }

    /// Goes to `fails` if the condition is false, when each part of it that faults is taken to `help` it or not.
    fn require_leaning(&mut self, condition: &'m Expr, help: bool, fails: Label) {
        let done = self.code.label();
        let or_else = |this: &mut Self, part, help, target| {
            let next = this.code.label();
            this.require_leaning(part, help, next);
            this.code.jump(target);
            this.code.place(next);
        };
        match &condition.kind {
            ExprKind::Logic(Logic::And, a, b) => {
                [a, b].into_iter().for_each(|part| self.require_leaning(part, help, fails))
            }
            ExprKind::Logic(Logic::Or, a, b) => {
                or_else(self, a, help, done);
                self.require_leaning(b, help, fails);
            }
            ExprKind::Not(inner) => or_else(self, inner, !help, fails),
            ExprKind::Fold(Fold::Exists, binder, body) => {
                self.quantify(binder, |this| or_else(this, body, help, done));
                self.code.jump(fails);
            }
            _ => {
                let escape = Some(Escape::Always(if help { done } else { fails }));
                self.with(|scope| &mut scope.escape, escape, |this| this.require(condition, fails));
            }
        }
        self.code.place(done);
    }

    fn require_surely(&mut self, condition: &'m Expr, fails: Label) {
        self.require_leaning(condition, false, fails);
    }

    /// Goes to `fails` if the condition is false. If not, the variable tells whether that rests on what `faulted`.
    fn require_or_fault(&mut self, condition: &'m Expr, faulted: Reg, fails: Label) {
        let done = self.code.label();
        self.require_leaning(condition, true, fails);
        self.code.assign(faulted, 1);
        self.require_surely(condition, done);
        self.code.assign(faulted, 0);
        self.code.place(done);
    }

    fn own_word(&mut self, part: ProcessPart) -> Address {
        let instance = self.own_instance();
        self.process_word(self.own_process(), part, instance)
    }

    fn load_own(&mut self, part: ProcessPart) -> Reg {
        let word = self.own_word(part);
        self.code.load(word)
    }

    /// Goes to the label of the phase that the observer is in.
    fn resume_phase(&mut self) -> [Label; 4] {
        let (phase, labels) = (self.load_own(ProcessPart::Point), [(); 4].map(|()| self.code.label()));
        self.code.switch(phase, labels.to_vec());
        labels
    }

    fn enter_phase(&mut self, phase: Phase, until: Words) {
        let lingers = self.code.constant(0);
        self.set_until(until, lingers);
        self.set_point(self.own_process(), phase as i64);
    }

    fn refute(&mut self, Observer { property, head, .. }: &Observer) {
        let own = &head.family.indices[self.model.properties[*property].family.indices.len()..];
        let instance = self.own_instance();
        let instance = self.code.div(instance, instances(own).max(1) as i64);
        self.stop(head.span, Reason::Refutation(*property as u32), &[instance]);
    }

    /// Ends the run. That settles its last instant, so the observers have a last look.
    pub fn halt(&mut self, span: Span) {
        let unanswered = self.code.variable_from(0);
        for (position, observer) in self.model.observers.all.iter().enumerate() {
            let process = self.plan.of(Role::Observer(position));
            self.count(0, i64::from(self.program.processes[process].count) - 1, |this, instance| {
                this.call_routine(Routine::Process(process), &[instance]);
                let Some(response) = &observer.response else { return };
                let [waits, answered] = [(); 2].map(|()| this.code.label());
                let phase = this.process_word(process, ProcessPart::Point, instance);
                let phase = this.code.load(phase);
                this.code.branch(phase, Condition::Ne, Phase::Idle as i64, waits);
                if response.must_last {
                    // The observer counts on an answer to last past this instant, and now nothing does.
                    this.with_indices(&observer.head, instance, |this| {
                        this.uncharged(|this| this.require_leaning(&observer.trigger, true, answered))
                    });
                } else {
                    this.code.jump(answered);
                }
                this.code.place(waits);
                let bit = this.code.constant(property_bit(observer.property));
                let more = this.code.or(unanswered, bit);
                this.code.assign(unanswered, more);
                this.code.place(answered);
            });
        }
        self.stop(span, Reason::Halt, &[unanswered]);
    }
}
