//! Sends each kind of statement to the code that lowers it, and lowers the simple ones.

use super::staging::Effect;
use super::{Deadline, delay_span};
use crate::lower::Lowering;
use crate::lower::faults::Fault;
use crate::lower::values::{Arms, Val};
use crate::lower::waiting::Guard;
use crate::model::{CAME, Delay, Expr, LocalId, PlaceRef, RuleId, Stmt, StmtKind, Target, Within};
use horolog_vm::Span;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{FaultKind, Group};

impl<'m> Lowering<'m> {
    pub fn statement(&mut self, stmt: &'m Stmt) {
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Skip => {}
            StmtKind::Halt => self.deliver(Effect::Halt, span),
            StmtKind::Update(target, value) => self.update(target, value, None, span),
            StmtKind::Sequence(parts) => parts.iter().for_each(|part| self.statement(part)),
            StmtKind::Parallel(_) | StmtKind::Forall(..) => self.parallel(stmt, None),
            StmtKind::After(inner, delay) => self.with(
                |scope| &mut scope.free,
                true,
                |this| match &inner.kind {
                    StmtKind::Update(target, value) => this.update(target, value, Some(delay), inner.span),
                    _ => this.parallel(inner, Some(delay)),
                },
            ),
            StmtKind::If(condition, then, otherwise) => {
                let fails = self.code.label();
                self.branch_paying(condition, self.model.costs.guard.as_ref(), false, fails);
                self.alternatives(|this| this.statement(then), fails, otherwise);
            }
            StmtKind::For(binder, body) => self.for_each(binder, body),
            StmtKind::Choose { binder, body, ifnone } => self.choose(binder, body, ifnone, span),
            StmtKind::Let(name, value, body) => {
                let value = self.paying(value.span, |this| this.value(value));
                self.with_locals(vec![(*name, value)], |this| this.statement(body));
            }
            StmtKind::Call(rule, args) => self.call_rule(*rule, args, span),
            StmtKind::While(condition, body) => self.repetition(Some(condition), body, None, span),
            StmtKind::Repeat(body, condition) => self.repetition(None, body, Some(condition), span),
            StmtKind::Loop(body) => self.repetition(None, body, None, span),
            StmtKind::Await(condition, within) => self.wait_for(condition, within.as_ref()),
            StmtKind::Wait(delay) => {
                let duration = self.paying(span, |this| this.duration(delay));
                self.pause(duration, Group::Ready, span);
            }
            StmtKind::Observe(id, args, value) => {
                let (spot, sample) = self.read_sample(*id, args, value);
                self.deliver(Effect::Observe(*id, spot, sample), span);
                if self.is_stepping() {
                    let left = self.spend();
                    self.pause_if_spent(left);
                }
            }
            StmtKind::Put(place, attributes, within) => self.put(place, attributes, within.as_ref(), span),
            StmtKind::Get(place, name, within) => self.get(place, *name, within.as_ref(), span),
            StmtKind::Assert(condition) => {
                let fails = self.failure(
                    Fault::new(FaultKind::Assert, condition.span)
                        .text("the assertion ")
                        .source(condition.span)
                        .text(" is false"),
                );
                self.branch_paying(condition, None, false, fails);
            }
        }
    }

    /// Whether statements run in the open: neither in a parallel block nor in a firing.
    pub fn is_stepping(&self) -> bool {
        self.scope.branch.is_none() && self.scope.action_end.is_none()
    }

    /// Lowers `first` here, and `second` at its label.
    pub fn alternatives(&mut self, first: impl FnOnce(&mut Self), label: Label, second: &'m Stmt) {
        let done = self.code.label();
        self.conditionally(|this| {
            first(this);
            this.code.jump(done);
            this.code.place(label);
            this.statement(second);
        });
        self.code.place(done);
    }

    fn update(&mut self, target: &'m Target, expr: &'m Expr, after: Option<&'m Delay>, span: Span) {
        let (var, args) = match target {
            Target::Var(var, args) => (*var, args),
            Target::Out(arc, name) => {
                let value = self.value_to_store(expr);
                return self.each_new_attribute(arc.as_ref(), name, |this, location| {
                    this.learn_value(location.variable, value);
                    this.deliver(Effect::Write(location, value.words), span);
                });
            }
        };
        let ((location, value), cost) = self.costing(span, |this| {
            this.charge(this.model.vars[var].write_cost.as_ref());
            (this.locate(var, args), this.value_to_store(expr))
        });
        self.learn_value(var, value);
        if let Some(duration) = after.map(|delay| self.duration(delay)).or(cost) {
            self.pause(duration, Group::Write, span);
        }
        self.deliver(Effect::Write(location, value.words), span);
        if self.is_stepping() {
            self.end_step();
        }
    }

    fn call_rule(&mut self, id: RuleId, args: &'m [Expr], span: Span) {
        let rule = &self.model.rules[id];
        let bound = self.paying(span, |this| {
            this.charge(rule.cost.as_ref());
            this.arguments(&rule.params, args)
        });
        if self.may_expand(span) {
            self.with_locals(bound, |this| this.statement(&rule.body));
        }
    }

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

    fn wait_for(&mut self, condition: &'m Expr, within: Option<&'m Within>) {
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

    fn put(&mut self, place: &'m PlaceRef, attributes: &'m [(String, Expr)], within: Option<&'m Within>, span: Span) {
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
            this.put_token(&port, &values);
            this.end_step();
        });
    }

    fn get(&mut self, place: &'m PlaceRef, name: Option<LocalId>, within: Option<&'m Within>, span: Span) {
        let port = self.paying(span, |this| this.port(place));
        let deadline = self.deadline(within);
        let guard = Guard { span, timed: false, lenient: false };
        self.wait_until(guard, deadline, |this, empty| this.require_tokens(&port, port.weight, false, empty));
        let mut attributes = self.get_token(&port);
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
