//! The processes that drive external functions from schedules and cycles.

use super::delay_span;
use crate::lower::Lowering;
use crate::lower::faults::Fault;
use crate::lower::values::Location;
use crate::model::{Delay, Expr, Input, Source};
use horolog_vm::Span;
use horolog_vm::op::Condition;
use horolog_vm::program::{FaultKind, Group};

/// A cycle that goes round this often without time passing never lets it pass.
const MOST_INSTANT_ROUNDS: i64 = 100_000;

impl<'m> Lowering<'m> {
    pub fn drive_input(&mut self, input: &'m Input) {
        let done = self.code.label();
        input.filter.iter().for_each(|filter| self.require(filter, done));
        let location = self.locate(input.var, &input.args);
        match &input.source {
            Source::Schedule(changes) => self.follow_schedule(&location, changes),
            Source::Cycle(phases) => self.follow_cycle(&location, phases, input.head.span),
        }
        self.code.place(done);
    }

    fn change_input(&mut self, location: &Location, value: &'m Expr) {
        let (span, value) = (value.span, self.value_to_store(value));
        self.learn_value(location.variable, value);
        self.write(location, value.words, span);
        self.spend_idly();
    }

    fn follow_schedule(&mut self, location: &Location, changes: &'m [(Expr, Expr)]) {
        self.mark_timed();
        self.mark_irregular();
        for (at, (time, value)) in changes.iter().enumerate() {
            let (instant, now) = (self.value_to_store(time), self.now());
            let instant = self.defined(instant, time.span).words;
            let ahead = self.code.compare_words(now, Condition::Lt, instant);
            if at > 0 {
                let fault = Fault::quoting(FaultKind::Range, time.span).text(" is ").value(self.model.clock(), instant);
                self.fail_if(ahead, Condition::Eq, 0, fault.text(", but a schedule's times must increase"));
            }
            self.when(ahead, |this| this.pause_until(instant, Group::Input));
            self.change_input(location, value);
        }
    }

    fn follow_cycle(&mut self, location: &Location, phases: &'m [(Expr, Delay)], span: Span) {
        let (rounds, top) = (self.code.variable_from(0), self.code.label());
        self.code.place(top);
        for (value, delay) in phases {
            self.change_input(location, value);
            let duration = self.duration(delay);
            // Inputs change before any step, so a phase that lasts no time is seen by nothing.
            let (takes_time, group) = if self.is_exploring() || self.options.stepwise {
                (duration.takes_time, Group::Write)
            } else {
                let lasts = self.code.nonzero(duration.length);
                (self.code.or(lasts, duration.endless), Group::Input)
            };
            self.when(takes_time, |this| {
                this.pause(duration, group, delay_span(delay));
                this.code.assign(rounds, 0);
            });
        }
        self.code.advance(rounds, 1);
        let fault = Fault::new(FaultKind::Zeno, span).text("this cycle goes round for ever without time passing");
        self.fail_if(rounds, Condition::Eq, MOST_INSTANT_ROUNDS, fault);
        self.code.jump(top);
    }
}
