//! The typed columns of a trace's table.

use super::catalogue::{Catalogue, Cell};
use horolog_vm::Type;
use horolog_vm::report::Value;
use std::iter::repeat_n;

/// The values in one column of a [`super::Table`]. `None` and NaN stand for no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// `Bool`s.
    Bool(Vec<Option<bool>>),
    /// Integers, and discrete times.
    Int(Vec<Option<i64>>),
    /// `Float`s, and the nearest floats to exact numbers, without any ε.
    Float(Vec<f64>),
    /// Members of a sort, or names of locations.
    Named {
        /// All that it could hold.
        names: Vec<String>,
        /// For each row, the position of its name.
        codes: Vec<Option<u32>>,
    },
    /// Exact numbers, or values of several types.
    Values(Vec<Value>),
}

/// Which [`Column`] holds a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bool,
    Int,
    Float,
    Members(Type),
    Values,
}

/// A value, and for how many rows it stands.
pub type Stretch = (Type, Cell, usize);

impl Kind {
    pub fn of(ty: Type, exact: bool) -> Self {
        match ty {
            Type::Real | Type::Time | Type::DiscreteTime if exact => Self::Values,
            Type::Real | Type::Time | Type::Float => Self::Float,
            Type::Bool => Self::Bool,
            Type::Enum { .. } => Self::Members(ty),
            _ => Self::Int,
        }
    }

    /// Integers stay as they are, since floats do not hold them all.
    pub fn join(self, other: Self) -> Self {
        if self == other { self } else { Self::Values }
    }

    /// About what a row takes.
    pub fn bytes(self) -> usize {
        if self == Self::Values { 2 * size_of::<Value>() } else { size_of::<f64>() }
    }

    pub fn column(self, catalogue: &Catalogue, exact: bool, stretches: impl Iterator<Item = Stretch>) -> Column {
        let word = |cell: Cell| if let Cell::Held(held) = cell { Some(held as i64) } else { None };
        match self {
            Self::Bool => Column::Bool(spread(stretches, |_, cell| Some(word(cell)? != 0))),
            Self::Int => Column::Int(spread(stretches, |_, cell| word(cell))),
            Self::Float => Column::Float(spread(stretches, |ty, cell| float(catalogue, ty, cell))),
            Self::Members(ty) => Column::Named {
                names: catalogue.members(ty).to_vec(),
                codes: spread(stretches, |_, cell| Some(word(cell)? as u32)),
            },
            Self::Values => Column::Values(spread(stretches, |ty, cell| value(catalogue, exact, ty, cell))),
        }
    }
}

fn spread<T: Clone>(stretches: impl Iterator<Item = Stretch>, read: impl Fn(Type, Cell) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(stretches.size_hint().0);
    // A `for` would step through the chained iterators one state at a time.
    stretches.for_each(|(ty, cell, rows)| values.extend(repeat_n(read(ty, cell), rows)));
    values
}

fn value(catalogue: &Catalogue, exact: bool, ty: Type, cell: Cell) -> Value {
    match (Kind::of(ty, exact), cell) {
        (_, Cell::Undef) => Value::Undef,
        (Kind::Float, cell) => Value::Float(float(catalogue, ty, cell)),
        (_, Cell::Exact(number)) => Value::Exact(*number),
        (Kind::Bool, Cell::Held(held)) => Value::Bool(held != 0),
        (Kind::Int, Cell::Held(held)) => Value::Int(held as i64),
        (Kind::Members(_), Cell::Held(held)) => {
            catalogue.members(ty).get(held as usize).cloned().map_or(Value::Undef, Value::Member)
        }
        (Kind::Values, Cell::Held(held)) if ty == Type::DiscreteTime => Value::Exact(held.into()),
        (Kind::Values, Cell::Held(held)) => Value::Exact(catalogue.exact(held)),
    }
}

#[inline]
fn float(catalogue: &Catalogue, ty: Type, cell: Cell) -> f64 {
    let scale = &catalogue.program.scale;
    match cell {
        Cell::Undef => f64::NAN,
        Cell::Exact(number) => number.to_f64(),
        Cell::Held(bits) if ty == Type::Float => f64::from_bits(bits as u64),
        Cell::Held(held) => {
            quotient(scale.split(held).0, scale.ticks).unwrap_or_else(|| catalogue.exact(held).to_f64())
        }
    }
}

/// The nearest float, unless the denominator is too large for machine integers to find it.
#[inline]
fn quotient(numerator: i128, denominator: i128) -> Option<f64> {
    let (above, below) = (numerator.unsigned_abs(), u64::try_from(denominator).ok()?);
    if (above | u128::from(below)) >> f64::MANTISSA_DIGITS == 0 || above == 0 {
        return Some(numerator as i64 as f64 / below as f64);
    }
    // The whole part has at least 64 bits, so its last can stand for the remainder when it is rounded.
    let (shift, below) = (above.leading_zeros(), u128::from(below));
    let whole = ((above << shift) / below) | u128::from((above << shift) % below != 0);
    Some(whole as f64 / (1u128 << shift) as f64 * numerator.signum() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use num_rational::BigRational;
    use num_traits::ToPrimitive;

    #[test]
    fn quotients_are_the_nearest_floats() {
        let scrambled = |seed: u128| seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835) as i128;
        let random = (0..20_000).map(|n| (scrambled(n) >> (n % 128), (scrambled(!n) >> (64 + n % 63)).abs().max(1)));
        let halfway = [(3 << 53) + 2, (3 << 53) + 3, (3 << 53) + 4].map(|numerator| (numerator, 3));
        for (numerator, denominator) in random.chain(halfway) {
            let nearest = BigRational::new(numerator.into(), denominator.into()).to_f64();
            assert_eq!(quotient(numerator, denominator), nearest, "{numerator}/{denominator}");
        }
    }
}
