//! Expressions, and the values in registers that they give.

mod arithmetic;
mod binder;
mod calls;
mod compare;
mod convert;
mod exact;
mod expression;
mod knob;
mod location;
mod merge;
mod rounding;
mod sample;

pub use binder::Listed;
pub use calls::Callee;
pub use knob::constant_width;
pub use location::{Location, MOST_DENSE_LOCATIONS};
pub use merge::Arms;
pub use sample::{constant_float, typical_size};

use super::Lowering;
use super::code::{ANY, Address, Bounds, Words};
use super::faults::Fault;
use crate::model::Value;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::types::UNDEF;
use horolog_vm::{Span, Type, wide};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An integer, a `Bool` or a member.
    Word,
    Exact,
    Float,
}

impl From<Type> for Class {
    fn from(ty: Type) -> Self {
        match ty {
            Type::Real | Type::Time => Self::Exact,
            Type::Float => Self::Float,
            _ => Self::Word,
        }
    }
}

/// While a guard is solved, a `Float` that moves with `CT` is not rounded, so it may stand where an exact type is due.
#[derive(Clone, Copy, Debug)]
pub struct Val {
    pub class: Class,
    pub words: Words,
    /// While a guard is solved: how much `words` grows as the clock's integer grows by 1.
    pub slope: Option<Words>,
    /// A positive integer that an exact `words` and its slope are still to be divided by. Putting that off means that a
    /// quotient which is only compared, floored or observed needs no finer tick.
    pub divisor: Option<Words>,
    /// If it may be `undef`, the bounds that it is otherwise within. It is then in the form that memory holds.
    pub undef: Option<Bounds>,
}

impl Val {
    pub fn new(class: Class, words: Words) -> Self {
        Self { class, words, slope: None, divisor: None, undef: None }
    }

    pub fn word(word: Reg) -> Self {
        Self::new(Class::Word, word.into())
    }

    pub fn float(word: Reg) -> Self {
        Self::new(Class::Float, word.into())
    }

    pub fn exact(words: Words) -> Self {
        Self::new(Class::Exact, words)
    }

    pub fn low(self) -> Reg {
        self.words.low
    }
}

/// The bounds of the top word of a stored value that is not `undef`.
fn stored_bounds(ty: Type) -> Bounds {
    match ty {
        Type::Nat | Type::DiscreteTime | Type::Time => (0, i64::MAX),
        _ => ty.bounds().unwrap_or((UNDEF + 1, i64::MAX)),
    }
}

impl Lowering<'_> {
    pub fn is_wide(&self, class: impl Into<Class>) -> bool {
        class.into() == Class::Exact && self.known.scale.wide
    }

    pub fn width(&self, ty: Type) -> u32 {
        wide::width(ty, &self.known.scale) as u32
    }

    /// The words that hold a constant, the high one second.
    pub fn encode(&mut self, value: &Value, class: Class, span: Span) -> Option<i128> {
        match value {
            Value::Undef if self.is_wide(class) => Some(i128::MIN),
            Value::Undef => Some(UNDEF.into()),
            Value::Int(int) => Some((*int).into()),
            Value::Float(float) => Some(((float + 0.0).to_bits() as i64).into()),
            Value::Exact(number) => self.held(number, span),
        }
    }

    pub fn constant(&mut self, value: &Value, class: Class, span: Span) -> Val {
        let encoded = self.encode(value, class, span).unwrap_or(0);
        let words = self.code.number(encoded, self.is_wide(class));
        // These bounds add nothing to those of whatever it is merged with.
        Val { undef: (*value == Value::Undef).then_some((i64::MAX, i64::MIN)), ..Val::new(class, words) }
    }

    pub fn undef(&mut self, class: impl Into<Class>) -> Val {
        self.constant(&Value::Undef, class.into(), Span::default())
    }

    /// Zero, false or a sort's first value.
    pub fn zero(&mut self, ty: Type) -> Val {
        let words = self.code.number(ty.bounds().map_or(0, |(lo, _)| lo).into(), self.is_wide(ty));
        Val::new(ty.into(), words)
    }

    /// A value as it comes from memory, in registers that are written nowhere else.
    pub fn stored(&mut self, words: Words, ty: Type, may_be_undef: bool) -> Val {
        if !may_be_undef {
            self.code.bound(words.top(), stored_bounds(ty));
        }
        Val { undef: may_be_undef.then(|| stored_bounds(ty)), ..Val::new(ty.into(), words) }
    }

    pub fn load_value(&mut self, from: Address, ty: Type, may_be_undef: bool) -> Val {
        let words = self.code.load_words(from, self.is_wide(ty));
        self.stored(words, ty, may_be_undef)
    }

    /// The value, which on this path is not `undef`.
    pub fn assume_defined(&mut self, value: Val) -> Val {
        let top = self.code.narrowed(value.words.top(), value.undef.unwrap_or(ANY));
        let words = if value.words.is_wide() { Words { high: Some(top), ..value.words } } else { top.into() };
        Val { words, undef: None, ..value }
    }

    pub fn defined(&mut self, value: Val, span: Span) -> Val {
        self.defined_or(value, || Fault::quoting(FaultKind::Undef, span))
    }

    /// `subject` starts the message with what is `undef`.
    pub fn defined_or(&mut self, value: Val, subject: impl FnOnce() -> Fault) -> Val {
        if value.undef.is_some() {
            let fault = subject().text(" is undef").help("give it a value first, or test it with `= undef`");
            self.fail_if(value.words.top(), Condition::Eq, UNDEF, fault);
        }
        self.assume_defined(value)
    }

    /// The value in the form that memory holds, which has one pattern for each value and another for `undef`.
    pub fn storable(&mut self, value: Val, span: Span) -> Val {
        if value.undef.is_some() {
            return value;
        }
        let words = match value.class {
            Class::Float => {
                self.check_finite(value.low(), span);
                self.code.float_add(value.low(), 0.0).into()
            }
            Class::Exact => {
                let words = self.in_ticks(value, span);
                if self.code.bounds(words.top()).0 == UNDEF {
                    let overflow = self.too_large(span);
                    self.code.branch(words.top(), Condition::Eq, UNDEF, overflow);
                }
                words
            }
            Class::Word => {
                let fault = Fault::quoting(FaultKind::Overflow, span).text(" overflows: an `Int` is above -2^63");
                self.fail_if(value.low(), Condition::Eq, UNDEF, fault);
                self.code.narrowed(value.low(), stored_bounds(Type::Int)).into()
            }
        };
        Val { words, divisor: None, ..value }
    }

    pub fn check_finite(&mut self, float: Reg, span: Span) {
        let size = self.code.float_abs(float);
        let fault = Fault::quoting(FaultKind::Overflow, span).text(" is too large for a `Float`");
        self.fail_if(f64::INFINITY, Condition::Le, size, fault);
    }

    /// The type that shows a value which was computed as one of type `ty`.
    pub fn shown_as(value: Val, ty: Type) -> Type {
        match value.class {
            Class::Word if ty.is_integer() => Type::Int,
            Class::Word => ty,
            Class::Exact => Type::Real,
            Class::Float => Type::Float,
        }
    }
}
