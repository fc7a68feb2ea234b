//! Sends each kind of statement to the code that lowers it, and lowers the simple ones.

use super::staging::Effect;
use crate::lower::Lowering;
use crate::lower::faults::Fault;
use crate::model::{Delay, Expr, RuleId, Stmt, StmtKind, Target};
use horolog_vm::Span;
use horolog_vm::op::Label;
use horolog_vm::program::{FaultKind, Group};

impl<'m> Lowering<'m> {
    pub fn statement(&mut self, stmt: &'m Stmt) {
        let span = stmt.span;
        self.note_line(span);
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
            StmtKind::Choose { binder, body, ifnone, census } => self.choose(binder, *census, body, ifnone, span),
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
        self.note_writer(&location, value.words);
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
            self.with(
                |scope| &mut scope.rule,
                Some(rule.name.as_str()),
                |this| this.with_locals(bound, |this| this.statement(&rule.body)),
            );
        }
    }
}
