//! Exact numbers as counts of ticks. Where the scale cannot hold a result, the code asks for a better one.

use super::{Class, Val};
use crate::lower::Lowering;
use crate::lower::code::{Checked, Words};
use crate::lower::faults::{Fault, USE_FLOAT};
use crate::model::{Expr, ExprKind, Value};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::scale::Remedy;
use horolog_vm::service::Service;
use horolog_vm::{Diagnostic, Span};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

impl<'m> Lowering<'m> {
    /// The integer that holds a constant. It is right from the pass after the first to need its denominator.
    pub fn held(&mut self, number: &BigRational, span: Span) -> Option<i128> {
        match self.learnt.scale.holding(number) {
            Some(scale) => self.learnt.scale = scale,
            None => self.reject(Diagnostic::error("this number is too fine to hold exactly").at(span).help(USE_FLOAT)),
        }
        let held = number * BigRational::from_integer(self.known.scale.unit().into());
        self.fitting(&held.to_integer(), span)
    }

    fn fitting(&mut self, integer: &BigInt, span: Span) -> Option<i128> {
        self.learnt.scale.wide |= integer.bits() > 62;
        let fitting = integer.to_i128().filter(|_| integer.bits() < 127);
        if fitting.is_none() {
            self.reject(Diagnostic::error("this number is too large to hold exactly").at(span).help(USE_FLOAT));
        }
        fitting
    }

    /// A constant integer as wide as an exact number.
    pub fn exact_integer(&mut self, integer: impl Into<BigInt>, span: Span) -> Words {
        let integer = self.fitting(&integer.into(), span).unwrap_or(1);
        self.code.number(integer, self.known.scale.wide)
    }

    fn unit(&mut self) -> Words {
        self.code.number(self.known.scale.unit(), self.known.scale.wide)
    }

    pub fn operate_exactly(&mut self, operation: Checked, a: Words, b: Words, span: Span) -> Words {
        let overflow = (a.is_wide() || self.code.may_overflow(operation, a.low, b.low)).then(|| self.too_large(span));
        self.code.operate_words(operation, a, b, overflow)
    }

    /// The signed count of parts of ε in a held number.
    fn epsilon_in(&mut self, held: Words) -> Reg {
        let spare = 64 - i64::from(self.known.scale.epsilon_bits);
        let top = self.code.shift_left(held.low, spare);
        self.code.shift_right(top, spare)
    }

    fn check_epsilon_count(&mut self, count: Words, span: Span) {
        let fault = Fault::quoting(FaultKind::Overflow, span).text(" has too large a multiple of ε");
        let overflow = self.failure(fault.remedy(Remedy::MoreEpsilon, &[]));
        let most = 1i64 << (self.known.scale.epsilon_bits - 2);
        let count = self.code.one_word(count, overflow);
        let shifted = self.code.add(count, most - 1);
        self.code.branch(2 * most - 1, Condition::BelowEq, shifted, overflow);
    }

    /// Makes sure that the next sum cannot carry from ε into the ticks.
    pub fn check_epsilon(&mut self, held: Words, span: Span) -> Words {
        // A zone search keeps count of ε itself.
        if self.known.scale.epsilon_bits > 0 && !self.is_symbolic() {
            let count = self.epsilon_in(held);
            self.check_epsilon_count(count.into(), span);
        }
        held
    }

    pub fn plus_epsilon(&mut self, held: Words, span: Span) -> Words {
        if self.learnt.scale.epsilon_bits == 0 {
            match self.learnt.scale.refined(Remedy::MoreEpsilon, [0; 2]) {
                Some(scale) => self.learnt.scale = scale,
                None => self.reject(Diagnostic::error("the model's numbers are too fine to leave room for ε").at(span)),
            }
        }
        let epsilon = self.exact_integer(self.known.scale.epsilon_parts, span);
        self.operate_exactly(Checked::Add, held, epsilon, span)
    }

    pub fn without_epsilon(&mut self, held: Words) -> Words {
        if self.known.scale.epsilon_bits == 0 {
            return held;
        }
        let count = self.epsilon_in(held);
        let count = self.code.extend(count, held.is_wide());
        self.code.operate_words(Checked::Sub, held, count, None)
    }

    /// A held number times an integer.
    fn times(&mut self, held: Words, factor: Words, span: Span) -> Words {
        if self.code.known_number(factor) == Some(1) {
            return held;
        }
        if self.known.scale.epsilon_bits > 0 {
            let count = self.epsilon_in(held);
            let count = self.code.extend(count, held.is_wide());
            let count = self.operate_exactly(Checked::Mul, count, factor, span);
            self.check_epsilon_count(count, span);
        }
        self.operate_exactly(Checked::Mul, held, factor, span)
    }

    /// A held number over a positive integer.
    pub fn divide_exactly(&mut self, held: Words, divisor: Words, span: Span) -> Words {
        if self.code.known_number(divisor) == Some(1) {
            return held;
        }
        let bits = self.known.scale.epsilon_bits;
        if bits == 0 {
            self.check_divides(held, divisor, Remedy::FinerTicks, span);
        } else {
            let (count, tick) = (self.epsilon_in(held), self.code.number(1 << bits, held.is_wide()));
            let (count, whole) = (self.code.extend(count, held.is_wide()), self.without_epsilon(held));
            let ticks = self.code.div_words(whole, tick);
            self.check_divides(ticks, divisor, Remedy::FinerTicks, span);
            self.check_divides(count, divisor, Remedy::FinerEpsilon, span);
        }
        self.code.div_words(held, divisor)
    }

    fn check_divides(&mut self, count: Words, divisor: Words, remedy: Remedy, span: Span) {
        let inexact = self.cold(|this| {
            let common = this.code.wide_service(Service::WideGcd, count, divisor);
            let factor = this.code.div_words(divisor, common);
            let factor = this.code.pair(factor);
            let fault =
                Fault::quoting(FaultKind::Inexact, span).text(" needs finer fractions than exact numbers can hold");
            this.raise(fault.help(USE_FLOAT).remedy(remedy, &factor));
        });
        let rest = self.code.modulo_words(count, divisor);
        let rest = self.code.nonzero(rest);
        self.code.branch(rest, Condition::Ne, 0, inexact);
    }

    /// The held number, with any division done.
    pub fn in_ticks(&mut self, value: Val, span: Span) -> Words {
        value.divisor.map_or(value.words, |divisor| self.divide_exactly(value.words, divisor, span))
    }

    pub fn integer_to_exact(&mut self, value: Val, span: Span) -> Val {
        let unit = Val::exact(self.unit());
        self.integer_times_exact(value, unit, span)
    }

    /// At most one of the two may have a slope.
    pub fn integer_times_exact(&mut self, integer: Val, exact: Val, span: Span) -> Val {
        let wide = self.known.scale.wide;
        let factor = self.code.extend(integer.low(), wide);
        let mut product = self.multiplied(exact, factor, span);
        if let Some(slope) = integer.slope {
            let slope = self.code.extend(slope.low, wide);
            product.slope = Some(self.operate_exactly(Checked::Mul, exact.words, slope, span));
        }
        product
    }

    fn multiplied(&mut self, value: Val, factor: Words, span: Span) -> Val {
        let words = self.times(value.words, factor, span);
        Val { words, slope: value.slope.map(|slope| self.operate_exactly(Checked::Mul, slope, factor, span)), ..value }
    }

    /// The value times `numerator / denominator`, whose denominator is not 0.
    pub fn scaled(&mut self, value: Val, (numerator, denominator): (Words, Words), span: Span) -> Val {
        let (negative, overflow) = (self.code.is_negative(denominator), self.too_large(span));
        let numerator = self.code.negate_words_if(negative, numerator, overflow);
        let denominator = self.code.negate_words_if(negative, denominator, overflow);
        let divisor =
            value.divisor.map_or(denominator, |divisor| self.operate_exactly(Checked::Mul, divisor, denominator, span));
        Val {
            divisor: Some(divisor).filter(|_| self.code.known_number(divisor) != Some(1)),
            ..self.multiplied(value, numerator, span)
        }
    }

    /// An integer or a static exact number, as a numerator and a positive denominator.
    pub fn fraction(&mut self, expr: &'m Expr) -> (Words, Words) {
        if let ExprKind::Const(Value::Exact(number)) = &expr.kind {
            let [numerator, denominator] =
                [number.numer(), number.denom()].map(|part| self.exact_integer(part.clone(), expr.span));
            return (numerator, denominator);
        }
        let value = self.operand(expr);
        let value = self.steady(value, expr.span);
        if value.class != Class::Exact {
            return (self.code.extend(value.low(), self.known.scale.wide), self.exact_integer(1, expr.span));
        }
        let denominator = self.denominator(value, expr.span);
        let common = self.code.wide_service(Service::WideGcd, value.words, denominator);
        (self.code.div_words(value.words, common), self.code.div_words(denominator, common))
    }

    /// What the value's words are divided by to give the number itself.
    pub fn denominator(&mut self, value: Val, span: Span) -> Words {
        let unit = self.unit();
        value.divisor.map_or(unit, |divisor| self.operate_exactly(Checked::Mul, unit, divisor, span))
    }

    /// The two values over one divisor.
    pub fn commensurate(&mut self, a: Val, b: Val, span: Span) -> (Val, Val) {
        if a.divisor == b.divisor {
            return (a, b);
        }
        let one = self.exact_integer(1, span);
        let (mut for_a, mut for_b) = (b.divisor.unwrap_or(one), a.divisor.unwrap_or(one));
        if let (Some(x), Some(y)) = (self.code.known_number(for_a), self.code.known_number(for_b)) {
            let common = num_integer::gcd(x, y).max(1);
            (for_a, for_b) = (self.exact_integer(x / common, span), self.exact_integer(y / common, span));
        }
        let divisor = Some(self.operate_exactly(Checked::Mul, a.divisor.unwrap_or(one), for_a, span));
        (Val { divisor, ..self.multiplied(a, for_a, span) }, Val { divisor, ..self.multiplied(b, for_b, span) })
    }

    /// A sum or a difference.
    pub fn exact_sum(&mut self, operation: Checked, a: Val, b: Val, span: Span) -> Val {
        let (a, b) = self.commensurate(a, b, span);
        let words = self.operate_exactly(operation, a.words, b.words, span);
        let slope = self.slope_of_sum(a, b, |this, a, b| this.operate_exactly(operation, a, b, span));
        Val { words: self.check_epsilon(words, span), slope, ..a }
    }

    /// What is left of `a` after a whole number of `b`, which is not 0.
    pub fn exact_modulo(&mut self, a: Val, b: Val, span: Span) -> Val {
        let a = self.pinned(a);
        let (a, b) = self.commensurate(a, b, span);
        let count = self.code.div_words(a.words, b.words);
        let whole = self.multiplied(b, count, span);
        self.exact_sum(Checked::Sub, a, whole, span)
    }
}
