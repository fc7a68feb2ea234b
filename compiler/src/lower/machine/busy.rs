//! Whether a loop's body has anything to do.

use crate::lower::Lowering;
use crate::model::{Arithmetic, Comparison, Expr, ExprKind, Stmt, StmtKind, Target, Value};
use horolog_vm::op::{Condition, Label};
use num_traits::Zero;

impl<'m> Lowering<'m> {
    /// Goes to `busy` if the statement is, reading all of it in the present state.
    pub fn busy(&mut self, stmt: &'m Stmt, busy: Label) {
        if self.is_always_busy(stmt) {
            return self.code.jump(busy);
        }
        match &stmt.kind {
            StmtKind::Update(Target::Var(var, args), value) => {
                let location = self.locate(*var, args);
                let (new, old) = (self.value(value), self.read(&location));
                self.branch_on_values(old, Comparison::Ne, new, true, busy, value.span);
            }
            StmtKind::Sequence(parts) | StmtKind::Parallel(parts) => {
                parts.iter().for_each(|part| self.busy(part, busy))
            }
            StmtKind::Forall(binder, body) | StmtKind::For(binder, body) => {
                self.quantify(binder, |this| this.busy(body, busy))
            }
            StmtKind::Choose { binder, body, ifnone, .. } => {
                let found = self.code.variable_from(0);
                self.quantify(binder, |this| {
                    this.code.assign(found, 1);
                    this.busy(body, busy);
                });
                self.unless(found, Condition::Ne, 0, |this| this.busy(ifnone, busy));
            }
            StmtKind::If(condition, then, otherwise) => {
                let (fails, done) = (self.code.label(), self.code.label());
                self.require(condition, fails);
                self.busy(then, busy);
                self.code.jump(done);
                self.code.place(fails);
                self.busy(otherwise, busy);
                self.code.place(done);
            }
            StmtKind::Let(name, value, body) => {
                let value = self.value(value);
                self.with_locals(vec![(*name, value)], |this| this.busy(body, busy));
            }
            StmtKind::Call(rule, args) if self.may_expand(stmt.span) => {
                let rule = &self.model.rules[*rule];
                let bound = self.arguments(&rule.params, args);
                self.with_locals(bound, |this| this.busy(&rule.body, busy));
            }
            StmtKind::Await(condition, _) | StmtKind::Assert(condition) => self.require(condition, busy),
            StmtKind::While(condition, _) => self.branch_on(condition, true, busy),
            StmtKind::Repeat(body, condition) => {
                self.busy(body, busy);
                self.require(condition, busy);
            }
            _ => {}
        }
    }

    pub fn is_always_busy(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Wait(_)
            | StmtKind::Observe(..)
            | StmtKind::Put(..)
            | StmtKind::Get(..)
            | StmtKind::Halt
            | StmtKind::After(..)
            | StmtKind::Await(_, Some(_))
            | StmtKind::Loop(_) => true,
            StmtKind::Update(Target::Var(var, args), value) => {
                counts(*var, args, value) || self.usage.stmt(stmt).samples
            }
            StmtKind::Sequence(parts) | StmtKind::Parallel(parts) => parts.iter().any(|part| self.is_always_busy(part)),
            StmtKind::If(_, a, b) | StmtKind::Choose { body: a, ifnone: b, .. } => {
                self.is_always_busy(a) && self.is_always_busy(b)
            }
            StmtKind::Let(.., body) | StmtKind::Repeat(body, _) => self.is_always_busy(body),
            StmtKind::Call(rule, _) => self.is_always_busy(&self.model.rules[*rule].body),
            _ => false,
        }
    }
}

/// Whether `f(args) := value` adds a constant other than 0 to the location.
fn counts(var: usize, args: &[Expr], value: &Expr) -> bool {
    let same =
        |(a, b): (&Expr, &Expr)| matches!((&a.kind, &b.kind), (ExprKind::Local(a), ExprKind::Local(b)) if a == b);
    match &value.kind {
        ExprKind::Convert(inner) => counts(var, args, inner),
        ExprKind::Arithmetic(Arithmetic::Add | Arithmetic::Sub, old, step) => {
            let moves = match &step.kind {
                ExprKind::Const(Value::Int(step)) => *step != 0,
                ExprKind::Const(Value::Exact(step)) => !step.is_zero(),
                kind => matches!(kind, ExprKind::Knob(..)),
            };
            moves && matches!(&old.kind, ExprKind::Var(read, at) if *read == var && at.iter().zip(args).all(same))
        }
        _ => false,
    }
}
