//! Conversions between types.

use super::sample::constant_float;
use super::{Class, Val};
use crate::lower::Lowering;
use crate::lower::code::{NOT_NEGATIVE, Words};
use crate::lower::faults::Fault;
use crate::model::{Arithmetic, Expr, ExprKind, Fold, Operator};
use crate::walk;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::{Span, Type};

impl<'m> Lowering<'m> {
    pub fn conversion(&mut self, from: &'m Expr, to: Type, span: Span) -> Val {
        if to == Type::Float {
            return self.as_float(from);
        }
        let value = self.value(from);
        if Class::from(to) == value.class && !self.is_restricted(value, to) {
            return value;
        }
        self.map_defined(value, to.into(), span, |this, value| this.convert(value, from, to))
    }

    /// Whether a value of the type's class may still be outside the type.
    fn is_restricted(&self, value: Val, to: Type) -> bool {
        let (lo, hi) = value.undef.unwrap_or(self.code.bounds(value.words.top()));
        match to {
            Type::Nat | Type::DiscreteTime | Type::Time => lo < 0,
            Type::Range { lo: least, hi: most } => lo < least || hi > most,
            _ => false,
        }
    }

    pub fn convert(&mut self, value: Val, from: &'m Expr, to: Type) -> Val {
        let span = from.span;
        let value = match (value.class, to.into()) {
            (Class::Word, Class::Exact) => self.integer_to_exact(value, span),
            (Class::Float, Class::Exact) if value.slope.is_some() => return value,
            (Class::Float, Class::Exact) => Val::exact(self.round(value.low(), from)),
            (Class::Exact | Class::Float, Class::Word) => self.whole(value, span),
            _ => value,
        };
        match to {
            Type::Time | Type::DiscreteTime => self.not_negative(value, span, "a `Time`"),
            Type::Nat => self.not_negative(value, span, "a `Nat`"),
            Type::Range { .. } => Val { words: self.within(value.low(), to, span).into(), ..value },
            _ => value,
        }
    }

    pub fn not_negative(&mut self, value: Val, span: Span, what: &str) -> Val {
        if self.code.bounds(value.words.top()).0 >= 0 {
            return value;
        }
        let negative = self.cold(|this| {
            let shown = if value.divisor.is_some() { this.in_float(value) } else { value };
            let fault = Fault::quoting(FaultKind::Range, span)
                .text(" is ")
                .value(Self::shown_as(shown, Type::Int), shown.words);
            this.raise(fault.text(format!(", but {what} cannot be negative")));
        });
        if value.class == Class::Float {
            self.code.branch(value.low(), Condition::FloatLt, 0.0, negative);
            return value;
        }
        self.code.branch(value.words.top(), Condition::Lt, 0, negative);
        self.assume_defined(Val { undef: Some(NOT_NEGATIVE), ..value })
    }

    /// The word, checked to be of a finite type.
    pub fn within(&mut self, word: Reg, ty: Type, span: Span) -> Reg {
        let Some((lo, hi)) = ty.bounds() else { return word };
        let known = self.code.bounds(word);
        if known.0 < lo || known.1 > hi {
            let fault = Fault::quoting(FaultKind::Range, span).text(" is ").value(Type::Int, word);
            let outside = self.failure(fault.text(format!(", which is outside {lo}..{hi}")));
            let position = self.code.sub(word, lo);
            self.code.branch(ty.size().unwrap_or(0) as i64, Condition::BelowEq, position, outside);
        }
        self.code.narrowed(word, (lo, hi))
    }

    /// An exact number as a discrete time.
    fn whole(&mut self, value: Val, span: Span) -> Val {
        if value.slope.is_some() || value.class == Class::Float {
            self.not_linear(span);
            return self.zero(Type::Int);
        }
        let fractional = self.cold(|this| {
            let shown = this.in_float(value);
            let fault = Fault::quoting(FaultKind::Range, span).text(" is ").value(Type::Float, shown.words);
            this.raise(fault.text(", but discrete time is whole").help("use `round`, `floor` or `ceil`"));
        });
        let denominator = self.denominator(value, span);
        let rest = self.code.modulo_words(value.words, denominator);
        let rest = self.code.nonzero(rest);
        self.code.branch(rest, Condition::Ne, 0, fractional);
        let whole = self.code.div_words(value.words, denominator);
        self.integer_of(whole, span)
    }

    pub fn integer_of(&mut self, words: Words, span: Span) -> Val {
        let overflow = self.no_integer(span);
        Val::word(self.code.one_word(words, overflow))
    }

    /// Where to go when a whole number is too large.
    pub fn no_integer(&mut self, span: Span) -> Label {
        self.failure(Fault::quoting(FaultKind::Overflow, span).text(" does not fit in an `Int`"))
    }

    /// A number that is not `undef`, as a `Float`.
    pub fn in_float(&mut self, value: Val) -> Val {
        let (words, denominator) = match value.class {
            Class::Float => return value,
            Class::Word => (value.words, None),
            Class::Exact => {
                let divisor = value.divisor.map(|divisor| self.code.words_to_float(divisor));
                let unit = self.known.scale.unit() as f64;
                let denominator = divisor
                    .map_or(self.code.constant(unit.to_bits() as i64), |divisor| self.code.float_mul(divisor, unit));
                (self.without_epsilon(value.words), Some(denominator).filter(|_| divisor.is_some() || unit != 1.0))
            }
        };
        let mut convert = |words| {
            let float = self.code.words_to_float(words);
            denominator.map_or(float, |denominator| self.code.float_div(float, denominator))
        };
        let (float, slope) = (convert(words), value.slope.map(|slope| convert(slope).into()));
        Val { slope, ..Val::float(float) }
    }

    /// Lowers a number that is wanted as a `Float`. Products, quotients and sums over a domain are then done in
    /// `Float`s, so that they cannot outgrow the exact numbers. Most differences stay exact, so that they do not cancel.
    pub fn as_float(&mut self, expr: &'m Expr) -> Val {
        match &expr.kind {
            ExprKind::Arithmetic(operator, a, b) if expr.ty.is_exact() && may_outgrow(*operator, a, b) => {
                let [x, y] = [a, b].map(|operand| self.float_operand(operand));
                self.charge_operator(Operator::Arithmetic(*operator));
                self.arithmetic(*operator, x, y, expr.span, b.span)
            }
            ExprKind::If(test, a, b) => self.conditional(test, a, b, expr.span, Self::as_float),
            ExprKind::Let(name, bound, body) => {
                let bound = self.value(bound);
                self.with_locals(vec![(*name, bound)], |this| this.as_float(body))
            }
            ExprKind::Fold(Fold::Sum, binder, body) if expr.ty.is_exact() && divides(body) => {
                self.accumulate(Fold::Sum, binder, Type::Float, expr.span, |this| this.float_operand(body))
            }
            _ => {
                let value = self.value(expr);
                if value.class == Class::Float {
                    value
                } else {
                    self.map_defined(value, Class::Float, expr.span, Self::in_float)
                }
            }
        }
    }

    fn float_operand(&mut self, expr: &'m Expr) -> Val {
        let is_knob = |part: &Expr| matches!(part.kind, ExprKind::Knob(..));
        if let Some(constant) = constant_float(expr).filter(|_| !walk::expressions(expr).any(is_knob)) {
            return Val::float(self.code.constant(constant.to_bits() as i64));
        }
        let value = self.as_float(expr);
        self.defined(value, expr.span)
    }
}

/// Whether an exact result can be much larger or finer than its operands, as a sum of unlike fractions is.
fn may_outgrow(operator: Arithmetic, a: &Expr, b: &Expr) -> bool {
    let is_fraction = |part: &Expr| matches!(&part.kind, ExprKind::Arithmetic(Arithmetic::Quotient, _, divisor) if !matches!(divisor.kind, ExprKind::Const(_)));
    match operator {
        Arithmetic::Mul | Arithmetic::Quotient => true,
        Arithmetic::Add | Arithmetic::Sub => [b, a].into_iter().all(|side| walk::expressions(side).any(is_fraction)),
        Arithmetic::Div | Arithmetic::Mod => false,
    }
}

/// Whether a quotient, or a call that may hide one, is part of the expression.
fn divides(expr: &Expr) -> bool {
    walk::expressions(expr)
        .any(|part| matches!(part.kind, ExprKind::Arithmetic(Arithmetic::Quotient, ..) | ExprKind::Call(..)))
}
