//! Rationals that are quick while they are small.

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};
use std::cmp::Ordering;
use std::num::NonZeroI64;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Ratio {
    /// Over a positive denominator. It is reduced only when it would not fit otherwise, so the times of a run keep one.
    Small(i64, NonZeroI64),
    Big(Rc<BigRational>),
}

impl Ratio {
    pub const ZERO: Self = Self::integer(0);
    pub const ONE: Self = Self::integer(1);

    pub const fn integer(value: i64) -> Self {
        Self::Small(value, NonZeroI64::new(1).expect("1 is not 0"))
    }

    /// The denominator is positive.
    #[inline]
    pub fn fraction(numerator: i128, denominator: i128) -> Self {
        Self::fitting(numerator, denominator).unwrap_or_else(|| Self::reduced(numerator, denominator))
    }

    #[inline]
    fn fitting(numerator: i128, denominator: i128) -> Option<Self> {
        Some(Self::Small(numerator.try_into().ok()?, NonZeroI64::new(denominator.try_into().ok()?)?))
    }

    #[inline(never)]
    fn reduced(numerator: i128, denominator: i128) -> Self {
        if let (Ok(above), Ok(below)) = (i64::try_from(numerator), i64::try_from(denominator)) {
            let common = (above.unsigned_abs() % below as u64).gcd(&(below as u64)) as i64;
            return Self::fraction((above / common).into(), (below / common).into());
        }
        let common = numerator.unsigned_abs().gcd(&denominator.unsigned_abs()) as i128;
        let (numerator, denominator) = (numerator / common, denominator / common);
        Self::fitting(numerator, denominator)
            .unwrap_or_else(|| Self::Big(Rc::new(BigRational::new_raw(numerator.into(), denominator.into()))))
    }

    #[inline]
    fn parts(&self) -> Option<(i128, i128)> {
        self.words().map(|(numerator, denominator)| (numerator.into(), denominator.into()))
    }

    /// The numerator and the denominator, if it is small.
    #[inline]
    pub(super) fn words(&self) -> Option<(i64, i64)> {
        if let Self::Small(numerator, denominator) = *self { Some((numerator, denominator.get())) } else { None }
    }

    pub fn big(&self) -> BigRational {
        match self {
            Self::Small(numerator, denominator) => BigRational::new((*numerator).into(), denominator.get().into()),
            Self::Big(number) => (**number).clone(),
        }
    }

    #[inline]
    pub fn sign(&self) -> Ordering {
        match self {
            Self::Small(numerator, _) => numerator.cmp(&0),
            Self::Big(number) => number.numer().cmp(&BigInt::ZERO),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.sign().is_eq()
    }

    /// Whether it is 1 or -1.
    #[inline]
    pub fn is_unit(&self) -> bool {
        self.parts().is_some_and(|(numerator, denominator)| numerator.abs() == denominator)
    }

    pub fn abs(&self) -> Self {
        if self.sign().is_lt() { -self } else { self.clone() }
    }

    pub fn floor(&self) -> Self {
        match self {
            Self::Small(numerator, denominator) => Self::integer(numerator.div_euclid(denominator.get())),
            Self::Big(number) => (&number.floor()).into(),
        }
    }

    /// The greatest number of which both are whole multiples.
    pub fn gcd(&self, other: &Self) -> Self {
        let (a, b) = (self.big(), other.big());
        (&BigRational::new(a.numer().gcd(b.numer()), a.denom().lcm(b.denom()))).into()
    }

    /// Its product with a positive integer, rounded down and saturated, and whether that is exact.
    #[inline]
    pub fn count(&self, unit: i128) -> (i128, bool) {
        if let Some((numerator, _)) = self.parts().filter(|&(numerator, below)| below == unit || numerator == 0) {
            return (numerator, true);
        }
        match self.parts().and_then(|(numerator, denominator)| Some((numerator.checked_mul(unit)?, denominator))) {
            Some((product, denominator)) => (product.div_euclid(denominator), product % denominator == 0),
            None => {
                let product = self.big() * BigInt::from(unit);
                let beyond = (if product.is_negative() { i128::MIN } else { i128::MAX }, false);
                product.floor().to_integer().to_i128().map_or(beyond, |count| (count, product.is_integer()))
            }
        }
    }

    pub fn to_i64(&self) -> Option<i64> {
        let (count, exact) = self.count(1);
        count.try_into().ok().filter(|_| exact)
    }

    pub fn to_f64(&self) -> f64 {
        self.big().to_f64().unwrap_or(f64::NAN)
    }

    pub fn from_f64(float: f64) -> Option<Self> {
        BigRational::from_float(float).as_ref().map(Self::from)
    }

    #[cold]
    fn slowly(&self, other: &Self, operate: fn(BigRational, BigRational) -> BigRational) -> Self {
        (&operate(self.big(), other.big())).into()
    }
}

impl From<&BigRational> for Ratio {
    fn from(number: &BigRational) -> Self {
        let small = number.numer().to_i64().zip(number.denom().to_i64().and_then(NonZeroI64::new));
        small.map_or_else(|| Self::Big(Rc::new(number.clone())), |(above, below)| Self::Small(above, below))
    }
}

impl Add for &Ratio {
    type Output = Ratio;

    #[inline]
    fn add(self, other: Self) -> Ratio {
        match (self.parts(), other.parts()) {
            (_, Some((0, _))) => self.clone(),
            (Some((0, _)), _) => other.clone(),
            (Some((a, b)), Some((c, d))) if b == d => Ratio::fraction(a + c, b),
            (Some((a, b)), Some((c, d))) if (b as u64).is_multiple_of(d as u64) => {
                Ratio::fraction(a + c * i128::from(b as u64 / d as u64), b)
            }
            (Some((a, b)), Some((c, d))) if (d as u64).is_multiple_of(b as u64) => {
                Ratio::fraction(c + a * i128::from(d as u64 / b as u64), d)
            }
            (Some((a, b)), Some((c, d))) => Ratio::fraction(a * d + c * b, b * d),
            _ => self.slowly(other, Add::add),
        }
    }
}

impl Sub for &Ratio {
    type Output = Ratio;

    #[inline]
    fn sub(self, other: Self) -> Ratio {
        self + &-other
    }
}

impl Neg for &Ratio {
    type Output = Ratio;

    #[inline]
    fn neg(self) -> Ratio {
        self.parts().map_or_else(|| Ratio::ZERO.slowly(self, Sub::sub), |(a, b)| Ratio::fraction(-a, b))
    }
}

impl Mul for &Ratio {
    type Output = Ratio;

    #[inline]
    fn mul(self, other: Self) -> Ratio {
        match (self.parts(), other.parts()) {
            (Some((a, b)), Some((c, d))) => Ratio::fraction(a * c, b * d),
            _ => self.slowly(other, Mul::mul),
        }
    }
}

/// The divisor is not 0.
impl Div for &Ratio {
    type Output = Ratio;

    fn div(self, other: Self) -> Ratio {
        match (self.parts(), other.parts()) {
            (Some((0, _)), _) => Ratio::ZERO,
            (Some((a, b)), Some((c, d))) => Ratio::reduced(a * d * c.signum(), b * c.abs()),
            _ => self.slowly(other, Div::div),
        }
    }
}

impl Ord for Ratio {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.parts(), other.parts()) {
            (Some((a, b)), Some((c, d))) => (a * d).cmp(&(c * b)),
            _ => self.slowly(other, Sub::sub).sign(),
        }
    }
}

impl PartialOrd for Ratio {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ratio {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ratio {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_big_rationals_at_the_edges_of_its_words() {
        let edges = [0, 1, 2, 3, 10, 1 << 31, i64::MAX.into(), 1 << 63, (1 << 63) + 1, i128::MAX];
        let signed = edges.iter().flat_map(|&edge| [edge, -edge]);
        let all: Vec<_> =
            signed.flat_map(|above| edges[1..].iter().map(move |&below| Ratio::fraction(above, below))).collect();
        for (a, b) in all.iter().flat_map(|a| all.iter().step_by(7).map(move |b| (a, b))) {
            assert_eq!(
                [a + b, a - b, a * b].map(|ratio| ratio.big()),
                [a.big() + b.big(), a.big() - b.big(), a.big() * b.big()]
            );
            assert_eq!((a.cmp(b), a.floor().big()), (a.big().cmp(&b.big()), a.big().floor()));
            assert!(b.is_zero() || (a / b).big() == a.big() / b.big());
        }
    }
}
