//! Operators and built-in functions on numbers of every class.

use super::{Class, Val};
use crate::lower::Lowering;
use crate::lower::code::{Checked, Words};
use crate::lower::faults::Fault;
use crate::model::{Arithmetic, Builtin, Comparison, Expr};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::service::Service;
use horolog_vm::{Span, Type};

impl<'m> Lowering<'m> {
    pub fn operation(&mut self, operator: Arithmetic, a: &'m Expr, b: &'m Expr, expr: &'m Expr) -> Val {
        let by_fraction = expr.ty.is_exact()
            && (operator == Arithmetic::Quotient || operator == Arithmetic::Mul && a.ty.is_exact() && b.ty.is_exact());
        if !by_fraction {
            let (x, y) = (self.operand(a), self.operand(b));
            return self.arithmetic(operator, x, y, expr.span, b.span);
        }
        let (value, (mut numerator, mut denominator)) = (self.operand(a), self.fraction(b));
        if operator == Arithmetic::Quotient {
            self.check_divisor(Val::exact(numerator), expr.span, b.span);
            std::mem::swap(&mut numerator, &mut denominator);
        }
        match value.class {
            Class::Exact => self.scaled(value, (numerator, denominator), expr.span),
            Class::Word => {
                let value = self.integer_to_exact(value, expr.span);
                self.scaled(value, (numerator, denominator), expr.span)
            }
            Class::Float => {
                let [numerator, denominator] = [numerator, denominator].map(|part| self.code.words_to_float(part));
                let factor = Val::float(self.code.float_div(numerator, denominator));
                self.arithmetic(Arithmetic::Mul, value, factor, expr.span, b.span)
            }
        }
    }

    /// Of two values that are not `undef`. An exact quotient, or product of two exact numbers, does not come here.
    pub fn arithmetic(&mut self, operator: Arithmetic, a: Val, b: Val, span: Span, second: Span) -> Val {
        let sum = match operator {
            Arithmetic::Add => Some(Checked::Add),
            Arithmetic::Sub => Some(Checked::Sub),
            _ => None,
        };
        let (a, b) = match operator {
            Arithmetic::Mul if a.slope.is_some() => (a, self.steady(b, span)),
            Arithmetic::Quotient => (a, self.steady(b, span)),
            Arithmetic::Div | Arithmetic::Mod => (self.steady(a, span), self.steady(b, span)),
            _ => (a, b),
        };
        if matches!(operator, Arithmetic::Quotient | Arithmetic::Div | Arithmetic::Mod) {
            self.check_divisor(b, span, second);
        }
        match (a.class, b.class, sum) {
            (Class::Float, ..) | (_, Class::Float, _) => {
                let (a, b) = (self.in_float(a), self.in_float(b));
                self.float_arithmetic(operator, a, b)
            }
            (Class::Word, Class::Word, _) => self.integer_arithmetic(operator, a, b, span),
            (.., Some(sum)) => self.exact_sum(sum, a, b, span),
            (Class::Word, ..) => self.integer_times_exact(a, b, span),
            (_, Class::Word, _) => self.integer_times_exact(b, a, span),
            _ => self.exact_modulo(a, b, span),
        }
    }

    fn check_divisor(&mut self, divisor: Val, span: Span, at: Span) {
        let fault = Fault::quoting(FaultKind::Division, span).text(" divides by zero: ").source(at).text(" is 0");
        let word = self.code.nonzero(divisor.words);
        self.fail_if(word, if divisor.class == Class::Float { Condition::FloatEq } else { Condition::Eq }, 0, fault);
    }

    pub fn slope_of_sum(
        &mut self,
        a: Val,
        b: Val,
        sum: impl FnOnce(&mut Self, Words, Words) -> Words,
    ) -> Option<Words> {
        a.slope.or(b.slope).map(|_| {
            let flat = self.code.number(0, a.words.is_wide());
            sum(self, a.slope.unwrap_or(flat), b.slope.unwrap_or(flat))
        })
    }

    /// Applies an operator that is linear in whichever operand has a slope.
    fn linear(&mut self, operator: Arithmetic, a: Val, b: Val, apply: impl Fn(&mut Self, Reg, Reg) -> Reg) -> Val {
        let word = apply(self, a.low(), b.low());
        let slope = match (operator, a.slope, b.slope) {
            (Arithmetic::Add | Arithmetic::Sub, ..) => {
                self.slope_of_sum(a, b, |this, a, b| apply(this, a.low, b.low).into())
            }
            (_, Some(slope), _) => Some(apply(self, slope.low, b.low()).into()),
            (.., slope) => slope.map(|slope| apply(self, a.low(), slope.low).into()),
        };
        Val { slope, ..Val::new(a.class, word.into()) }
    }

    fn float_arithmetic(&mut self, operator: Arithmetic, a: Val, b: Val) -> Val {
        self.linear(operator, a, b, |this, a, b| match operator {
            Arithmetic::Add => this.code.float_add(a, b),
            Arithmetic::Sub => this.code.float_sub(a, b),
            Arithmetic::Mul => this.code.float_mul(a, b),
            Arithmetic::Quotient => this.code.float_div(a, b),
            Arithmetic::Div | Arithmetic::Mod => {
                let count = this.code.float_div(a, b);
                let count = this.code.float_floor(count);
                let whole = this.code.float_mul(count, b);
                if operator == Arithmetic::Div { count } else { this.code.float_sub(a, whole) }
            }
        })
    }

    fn integer_arithmetic(&mut self, operator: Arithmetic, a: Val, b: Val, span: Span) -> Val {
        let overflow = |sign: &str| {
            let fault = Fault::quoting(FaultKind::Overflow, span).text(" overflows 64 bits: ");
            fault.value(Type::Int, a.words).text(format!(" {sign} ")).value(Type::Int, b.words)
        };
        let (operation, sign) = match operator {
            Arithmetic::Add => (Checked::Add, "+"),
            Arithmetic::Sub => (Checked::Sub, "-"),
            Arithmetic::Mul => (Checked::Mul, "*"),
            Arithmetic::Mod => return Val::word(self.code.modulo(a.low(), b.low())),
            Arithmetic::Div | Arithmetic::Quotient => {
                self.unless(b.low(), Condition::Ne, -1, |this| {
                    this.fail_if(a.low(), Condition::Eq, i64::MIN, overflow("div"))
                });
                return Val::word(self.code.div(a.low(), b.low()));
            }
        };
        self.linear(operator, a, b, |this, a, b| {
            let overflow = this.code.may_overflow(operation, a, b).then(|| this.failure(overflow(sign)));
            this.code.operate(operation, a, b, overflow)
        })
    }

    pub fn negate(&mut self, value: Val, span: Span) -> Val {
        let zero = Val { words: self.code.number(0, value.words.is_wide()), slope: None, ..value };
        self.arithmetic(Arithmetic::Sub, zero, value, span, span)
    }

    /// `a` if it compares so with `b`, and else what `otherwise` gives.
    pub fn pick_by(
        &mut self,
        a: Val,
        comparison: Comparison,
        b: Val,
        span: Span,
        otherwise: impl FnOnce(&mut Self) -> Val,
    ) -> Val {
        let first = |this: &mut Self, other| {
            this.branch_on_values(a, comparison, b, false, other, span);
            a
        };
        self.either(span, first, otherwise)
    }

    pub fn builtin(&mut self, builtin: Builtin, args: &'m [Expr], span: Span) -> Val {
        let values: Vec<_> = args.iter().map(|arg| self.operand(arg)).collect();
        let (Some(&a), Some(&b)) = (values.first(), values.last()) else { return self.zero(Type::Int) };
        let plain_integers = values.iter().all(|value| value.class == Class::Word && value.slope.is_none());
        match builtin {
            Builtin::Float => self.in_float(a),
            Builtin::Min if plain_integers => Val::word(self.code.min(a.low(), b.low())),
            Builtin::Max if plain_integers => Val::word(self.code.max(a.low(), b.low())),
            Builtin::Min => self.pick_by(a, Comparison::Le, b, span, |_| b),
            Builtin::Max => self.pick_by(a, Comparison::Ge, b, span, |_| b),
            Builtin::Abs => {
                let zero = Val::new(a.class, self.code.number(0, a.words.is_wide()));
                self.pick_by(a, Comparison::Ge, zero, span, |this| this.negate(a, span))
            }
            Builtin::Floor | Builtin::Ceil | Builtin::Round if a.class == Class::Word => a,
            Builtin::Floor | Builtin::Ceil | Builtin::Round => {
                let a = self.steady(a, span);
                if a.class == Class::Float {
                    self.float_to_integer(builtin, a.low(), span)
                } else {
                    self.exact_to_integer(builtin, a, span)
                }
            }
            Builtin::Sqrt | Builtin::Exp | Builtin::Ln | Builtin::Pow => {
                let (x, y) = (self.steady(a, span).low(), self.steady(b, span).low());
                self.transcendental(builtin, x, y, span)
            }
        }
    }

    fn transcendental(&mut self, builtin: Builtin, x: Reg, y: Reg, span: Span) -> Val {
        let result = match builtin {
            Builtin::Sqrt => self.code.float_sqrt(x),
            Builtin::Exp => self.code.service(Service::Exp, &[x]),
            Builtin::Ln => self.code.service(Service::Ln, &[x]),
            _ => self.code.service(Service::Pow, &[x, y]),
        };
        let fault = Fault::quoting(FaultKind::Range, span).text(" has no value at ").value(Type::Float, x);
        match builtin {
            Builtin::Ln => self.fail_if(x, Condition::FloatLe, 0.0, fault),
            Builtin::Pow => self.fail_if(result, Condition::FloatNe, result, fault.text(" and ").value(Type::Float, y)),
            _ => self.fail_if(result, Condition::FloatNe, result, fault),
        }
        self.check_finite(result, span);
        Val::float(result)
    }

    fn float_to_integer(&mut self, builtin: Builtin, x: Reg, span: Span) -> Val {
        let down = self.code.float_floor(x);
        let (rest, up) = (self.code.float_sub(x, down), self.code.float_add(down, 1.0));
        let goes_up = match builtin {
            Builtin::Floor => self.code.constant(0),
            Builtin::Ceil => self.code.compare(0.0, Condition::FloatLt, rest),
            _ => {
                let (from_half, past_half) = (
                    self.code.compare(0.5, Condition::FloatLe, rest),
                    self.code.compare(0.5, Condition::FloatLt, rest),
                );
                let negative = self.code.compare(x, Condition::FloatLt, 0.0);
                self.code.select(negative, past_half, from_half)
            }
        };
        let whole = self.code.select(goes_up, up, down);
        let overflow = self.no_integer(span);
        Val::word(self.code.float_to_words(whole, false, overflow).low)
    }

    fn exact_to_integer(&mut self, builtin: Builtin, value: Val, span: Span) -> Val {
        let value = self.pinned(value);
        let (denominator, wide) = (self.denominator(value, span), value.words.is_wide());
        let down = self.code.div_words(value.words, denominator);
        let rest = self.code.modulo_words(value.words, denominator);
        let goes_up = match builtin {
            Builtin::Floor => self.code.constant(0),
            Builtin::Ceil => {
                let rest = self.code.nonzero(rest);
                self.code.compare(rest, Condition::Ne, 0)
            }
            _ => {
                let lacking = self.code.operate_words(Checked::Sub, denominator, rest, None);
                let [from_half, past_half] =
                    [Condition::Le, Condition::Lt].map(|condition| self.code.compare_words(lacking, condition, rest));
                let negative = self.code.is_negative(value.words);
                self.code.select(negative, past_half, from_half)
            }
        };
        let goes_up = self.code.extend(goes_up, wide);
        let whole = self.code.operate_words(Checked::Add, down, goes_up, None);
        self.integer_of(whole, span)
    }
}
