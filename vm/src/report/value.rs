//! A model's values and names, read from the words that hold them.

use super::Exact;
use crate::program::{Field, Process, ProcessKind};
use crate::types::{Family, UNDEF, float};
use crate::{Program, Scale, Type, wide};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use std::fmt;

/// What a location holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `undef`.
    Undef,
    /// A `Bool`.
    Bool(bool),
    /// An `Int`, a `Nat`, or a member of a range.
    Int(i64),
    /// A `Float`.
    Float(f64),
    /// A `Real` or a `Time`.
    Exact(Exact),
    /// A member of an enumeration.
    Member(String),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undef => f.write_str("undef"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Int(integer) => write!(f, "{integer}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Exact(exact) => write!(f, "{exact}"),
            Self::Member(name) => f.write_str(name),
        }
    }
}

pub(crate) fn address(field: Field, instance: usize) -> usize {
    field.base as usize + instance * field.stride as usize
}

/// The number of instances of a finite family.
pub(crate) fn instances(family: &Family) -> usize {
    family.size().unwrap_or(0) as usize
}

/// Reads words in the way that one program lays them out.
#[derive(Clone, Copy)]
pub struct Decoder<'a>(pub &'a Program);

impl<'a> Decoder<'a> {
    /// The type of `CT`.
    pub fn clock(self) -> Type {
        if self.0.discrete { Type::DiscreteTime } else { Type::Time }
    }

    /// The clock's count for one unit of the model's time.
    pub fn clock_unit(self) -> i128 {
        if self.0.discrete { 1 } else { self.0.scale.unit() }
    }

    /// How many words a value takes.
    pub fn width(self, ty: Type) -> usize {
        if ty.is_exact() && self.0.scale.wide { 2 } else { 1 }
    }

    /// Takes the integer that holds a value from the front of `words`. `None` is `undef`.
    pub fn take_held(self, ty: Type, words: &mut &[i64]) -> Option<i128> {
        match *words.split_off(..self.width(ty))? {
            [.., UNDEF] => None,
            [low, high] => Some(wide::join(low, high)),
            ref single => single.first().map(|&word| word.into()),
        }
    }

    /// Takes a value from the front of `words`.
    pub fn take_value(self, ty: Type, words: &mut &[i64]) -> Value {
        self.take_held(ty, words).map_or(Value::Undef, |held| self.value(ty, held))
    }

    /// The time that a reading of the clock stands for.
    pub fn time(self, held: i128) -> Exact {
        self.exact(self.clock(), held)
    }

    /// The greatest integer that holds no more than a number in a type, and whether it holds just that.
    pub fn held(self, ty: Type, number: &Exact) -> (i128, bool) {
        let scale = if ty.is_exact() { self.0.scale.clone() } else { Scale::default() };
        let ticks = &number.rational * BigInt::from(scale.ticks);
        let parts = &number.epsilon * BigInt::from(scale.epsilon_parts);
        let kept = match scale.epsilon_bits {
            _ if !ticks.is_integer() => BigInt::ZERO,
            0 => parts.floor().to_integer().clamp((-1).into(), BigInt::ZERO),
            _ => parts.floor().to_integer(),
        };
        let is_exact = ticks.is_integer() && parts == kept.clone().into();
        let held = (ticks.floor().to_integer() << scale.epsilon_bits) + kept;
        held.to_i128().map_or((if held.is_negative() { i128::MIN } else { i128::MAX }, false), |held| (held, is_exact))
    }

    /// The name of a finite family's instance, such as `f(1,2)`.
    pub fn instance_name(self, family: &Family, instance: usize) -> String {
        name(family, family.indices_of(instance).map(|(ty, held)| self.value(ty, held)))
    }

    /// How a message calls an instance of a process, such as "agent `P(1)`".
    pub fn process_name(self, process: &Process, instance: usize) -> String {
        let kind = match process.kind {
            ProcessKind::Agent => "agent",
            ProcessKind::Transition => "transition",
            ProcessKind::Timeout => "the timeout of",
            ProcessKind::Input => "input",
            ProcessKind::Invariant => "invariant",
        };
        format!("{kind} `{}`", self.instance_name(&process.family, instance))
    }

    /// The name of the instance whose indices are at the front of `words`.
    pub fn take_name(self, family: &Family, words: &mut &[i64]) -> String {
        name(family, family.indices.iter().map(|&ty| self.take_value(ty, words)))
    }

    /// The indices of an instance, as numbers that sort as they do.
    pub fn sort_key(self, family: &'a Family, mut words: &'a [i64]) -> impl Iterator<Item = Option<i128>> {
        family.indices.iter().map(move |&ty| self.take_held(ty, &mut words))
    }

    fn exact(self, ty: Type, held: i128) -> Exact {
        if ty == Type::DiscreteTime {
            return held.into();
        }
        let (rational, epsilon) = self.0.scale.decode(held);
        Exact { rational, epsilon }
    }

    fn value(self, ty: Type, held: i128) -> Value {
        let word = held as i64;
        match ty {
            Type::Bool => Value::Bool(word != 0),
            Type::Int | Type::Nat | Type::Range { .. } => Value::Int(word),
            Type::Enum { sort, .. } => {
                let member = self.0.enumerations.get(sort as usize).and_then(|sort| sort.members.get(word as usize));
                member.map_or(Value::Int(word), |member| Value::Member(member.clone()))
            }
            Type::DiscreteTime | Type::Real | Type::Time => Value::Exact(self.exact(ty, held)),
            Type::Float => Value::Float(float(word)),
        }
    }
}

fn name(family: &Family, indices: impl Iterator<Item = Value>) -> String {
    let mut name = String::new();
    family.spell(&mut name, indices, |name, index| name.push_str(&index.to_string()));
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_instances_with_the_last_index_running_fastest() {
        let family = Family {
            parts: vec![("s".into(), 1), ("serve".into(), 2)],
            indices: vec![Type::Range { lo: -1, hi: 1 }, Type::Bool, Type::Range { lo: 5, hi: 7 }],
        };
        let program = Program::default();
        assert_eq!(Decoder(&program).instance_name(&family, 0), "s(-1).serve(false,5)");
        assert_eq!(Decoder(&program).instance_name(&family, 16), "s(1).serve(true,6)");
    }

    #[test]
    fn reads_wide_numbers_and_undef() {
        let program = Program { scale: Scale { ticks: 4, wide: true, ..Scale::default() }, ..Program::default() };
        let mut words = &[-2, -1, 0, UNDEF, 7][..];
        let values = [Type::Real, Type::Time, Type::Int].map(|ty| Decoder(&program).take_value(ty, &mut words));
        assert_eq!(values.map(|value| value.to_string()), ["-0.5", "undef", "7"]);
    }
}
