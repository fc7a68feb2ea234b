//! `await`, `put` and `get`, each of which may give up after a time.

use super::{Deadline, delay_span};
use crate::lower::Lowering;
use crate::lower::values::{Arms, Val};
use crate::lower::waiting::Guard;
use crate::model::{CAME, Expr, LocalId, PlaceRef, Within};
use horolog_vm::Span;
use horolog_vm::op::{Condition, Reg};

impl<'m> Lowering<'m> {
    fn deadline(&mut self, within: Option<&'m Within>) -> Option<Deadline> {
        within.map(|Within { delay, .. }| {
            let duration = self.paying(delay_span(delay), |this| this.duration(delay));
            Deadline { time: self.end_of(duration, delay_span(delay)), passed: self.code.label() }
        })
    }

    /// Lowers what follows a wait that succeeds, and then what follows one that is given up.
    fn after_wait(&mut self, deadline: Option<Deadline>, within: Option<&'m Within>, success: impl FnOnce(&mut Self)) {
        match deadline.zip(within) {
            Some((deadline, within)) => self.alternatives(success, deadline.passed, &within.otherwise),
            None => success(self),
        }
    }

    pub(super) fn wait_for(&mut self, condition: &'m Expr, within: Option<&'m Within>) {
        let deadline = self.deadline(within);
        let guard = Guard { span: condition.span, timed: self.usage.expr(condition).clock, lenient: false };
        self.wait_until(guard, deadline, |this, fails| this.require(condition, fails));
        self.after_wait(deadline, within, |this| {
            if this.is_charged() {
                let paid = this.code.label();
                this.branch_paying(condition, this.model.costs.guard.as_ref(), true, paid);
                this.code.place(paid);
            }
        });
    }

    pub(super) fn put(
        &mut self,
        place: &'m PlaceRef,
        attributes: &'m [(String, Expr)],
        within: Option<&'m Within>,
        span: Span,
    ) {
        let (port, values) = self.paying(span, |this| {
            let port = this.port(place);
            (
                port,
                attributes.iter().map(|(name, value)| (name.as_str(), this.value_to_store(value))).collect::<Vec<_>>(),
            )
        });
        let deadline = self.deadline(within);
        if self.model.places[port.place].capacity.is_some() {
            let guard = Guard { span, timed: false, lenient: false };
            self.wait_until(guard, deadline, |this, full| this.require_room(&port, port.weight, false, full));
        }
        self.after_wait(deadline, within, |this| {
            this.with(|scope| &mut scope.mover, Some(span), |this| this.put_token(&port, &values));
            this.end_step();
        });
    }

    pub(super) fn get(&mut self, place: &'m PlaceRef, name: Option<LocalId>, within: Option<&'m Within>, span: Span) {
        let port = self.paying(span, |this| this.port(place));
        let deadline = self.deadline(within);
        let guard = Guard { span, timed: false, lenient: false };
        self.wait_until(guard, deadline, |this, empty| this.require_tokens(&port, port.weight, false, empty));
        let mut attributes = self.with(|scope| &mut scope.mover, Some(span), |this| this.get_token(&port));
        self.end_step();

        let mut came = self.code.constant(1);
        if let Some(deadline) = deadline {
            // Each attribute is merged with `undef` in turn, by whether a token came.
            let merging = self.code.label();
            came = self.code.variable_from(1);
            self.code.jump(merging);
            self.code.place(deadline.passed);
            attributes
                .iter()
                .flat_map(|(_, value)| value.words.registers())
                .chain([came])
                .for_each(|word| self.code.assign(word, 0));
            self.code.place(merging);
            for (_, value) in &mut attributes {
                *value = self.or_undef(came, *value, span);
            }
        }
        if name.is_some() {
            attributes.push((CAME, Val::word(came)));
            self.scope.tokens.insert(name, attributes);
        }
        if let Some(within) = within {
            self.unless(came, Condition::Ne, 0, |this| this.statement(&within.otherwise));
        }
    }

    /// The value if `present` is not 0, and else `undef`.
    fn or_undef(&mut self, present: Reg, value: Val, span: Span) -> Val {
        let mut arms = Arms::default();
        self.when(present, |this| this.end_arm(&mut arms, value));
        if self.code.known(present).is_none_or(|present| present == 0) {
            let undef = self.undef(value.class);
            self.end_arm(&mut arms, undef);
        }
        self.merge(arms, span)
    }
}
