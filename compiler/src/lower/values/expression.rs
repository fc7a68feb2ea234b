//! Sends each kind of expression to the code that lowers it.

use super::{Class, Location, Val};
use crate::lower::Lowering;
use crate::lower::code::{NOT_NEGATIVE, Words};
use crate::lower::faults::Fault;
use crate::model::{Arithmetic, Expr, ExprKind, Fold, Operator, VarId};
use horolog_vm::op::Reg;
use horolog_vm::program::FaultKind;
use horolog_vm::{Span, Type};

impl<'m> Lowering<'m> {
    pub fn value(&mut self, expr: &'m Expr) -> Val {
        let value = self.evaluate(expr);
        self.note_member(expr, value.low());
        value
    }

    fn evaluate(&mut self, expr: &'m Expr) -> Val {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Const(value) => self.constant(value, expr.ty.into(), span),
            ExprKind::Knob(position, value) => self.knob(*position, value, expr),
            ExprKind::Local(name) => self.scope.locals.get(name).copied().unwrap_or_else(|| self.undef(expr.ty)),
            ExprKind::Now => {
                self.mark_timed();
                self.mark_irregular();
                let clock = self.clock();
                let slope = self.scope.solving.map(|_| self.code.number(1, clock.is_wide()));
                Val { slope, ..self.time(clock) }
            }
            ExprKind::At(value, _) => self.value(value),
            ExprKind::Var(var, args) => self.variable(*var, args).1,
            ExprKind::Table(table, args) => self.look_up(*table, args),
            ExprKind::Call(def, args) => self.call(*def, args, span),
            ExprKind::Convert(from) => self.conversion(from, expr.ty, span),
            ExprKind::Not(_)
            | ExprKind::Logic(..)
            | ExprKind::Compare(..)
            | ExprKind::Fold(Fold::Forall | Fold::Exists, ..) => {
                Val::word(self.truth(|this, fails| this.require(expr, fails)))
            }
            ExprKind::Negate(inner) => {
                let value = self.operand(inner);
                self.charge_operator(Operator::Arithmetic(Arithmetic::Sub));
                self.negate(value, span)
            }
            ExprKind::Arithmetic(operator, a, b) => {
                self.charge_operator(Operator::Arithmetic(*operator));
                self.operation(*operator, a, b, expr)
            }
            ExprKind::Builtin(builtin, args) => {
                self.charge_operator(Operator::Builtin(*builtin));
                self.builtin(*builtin, args, span)
            }
            ExprKind::Sample(distribution, args) => {
                self.charge_operator(Operator::Sample(*distribution));
                self.sample(*distribution, args, span)
            }
            ExprKind::Pick(options) => {
                self.charge_operator(Operator::Pick);
                let mut arms = super::Arms::default();
                self.pick(options, span, |this, option| {
                    let value = this.value(option);
                    this.end_arm(&mut arms, value);
                });
                self.merge(arms, span)
            }
            ExprKind::If(test, a, b) => self.conditional(test, a, b, span, Self::value),
            ExprKind::Let(name, bound, body) => {
                let bound = self.value(bound);
                self.with_locals(vec![(*name, bound)], |this| this.value(body))
            }
            ExprKind::Fold(fold, binder, body) => {
                self.accumulate(*fold, binder, expr.ty, span, |this| this.operand(body))
            }
            ExprKind::Counted(census, counted, afresh) => self.counted(*census, counted, afresh),
            ExprKind::Query(query, place) => {
                self.charge_operator(Operator::Query(*query));
                Val::word(self.query(*query, place))
            }
            ExprKind::Attribute(token, name) => self.attribute(token, name, expr.ty, span),
            ExprKind::Took(arc) => Val::word(self.took(arc)),
            ExprKind::Gave(arc) => Val::word(self.gave(arc)),
            ExprKind::Interrupted => Val::word(self.interruption().0),
            ExprKind::Remaining => {
                let (interrupted, remaining) = self.interruption();
                self.refuse_endless_remainder(interrupted, span);
                Val { undef: Some(NOT_NEGATIVE), ..self.time(remaining) }
            }
        }
    }

    /// A reading of the clock, or a length of time.
    pub fn time(&self, words: Words) -> Val {
        Val::new(Class::from(self.model.clock()), words)
    }

    /// A value that must not be `undef`.
    pub fn operand(&mut self, expr: &'m Expr) -> Val {
        let ExprKind::Var(var, args) = &expr.kind else {
            let value = self.value(expr);
            return self.defined(value, expr.span);
        };
        let ((location, value), family) = (self.variable(*var, args), &self.model.vars[*var].head.family);
        self.note_member(expr, value.low());
        let indices = location.spot.args.unwrap_or_default();
        self.defined_or(value, || {
            Fault::new(FaultKind::Undef, expr.span).text("`").instance(family, &indices).text("`")
        })
    }

    fn variable(&mut self, var: VarId, args: &'m [Expr]) -> (Location, Val) {
        let location = self.locate(var, args);
        self.charge(self.model.vars[var].read_cost.as_ref());
        let value = self.read(&location);
        (location, value)
    }

    /// An integer or a `Float` that must not be `undef` or move with `CT`.
    pub fn scalar(&mut self, expr: &'m Expr) -> Reg {
        let value = self.operand(expr);
        self.steady(value, expr.span).low()
    }

    /// A value in the form that memory holds.
    pub fn value_to_store(&mut self, expr: &'m Expr) -> Val {
        let value = self.value(expr);
        let value = self.fixed_now(value, expr.ty, expr.span);
        let value = self.storable(value, expr.span);
        self.note_member(expr, value.low());
        value
    }

    /// A value that must not move with `CT`, and so is of its type's class.
    pub fn fixed_now(&mut self, value: Val, ty: Type, span: Span) -> Val {
        let value = self.steady(value, span);
        if value.class == ty.into() { value } else { self.zero(ty) }
    }

    pub fn conditional(
        &mut self,
        test: &'m Expr,
        a: &'m Expr,
        b: &'m Expr,
        span: Span,
        lower: fn(&mut Self, &'m Expr) -> Val,
    ) -> Val {
        let first = |this: &mut Self, otherwise| {
            this.require(test, otherwise);
            lower(this, a)
        };
        self.either(span, first, |this| lower(this, b))
    }
}
