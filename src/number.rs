//! The exact numbers that a run is configured with.

use horolog_vm::report::Exact;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::str::FromStr;

/// Far beyond any clock, and small enough to compute with at once.
const MOST_EXPONENT: u32 = 1000;

/// A rational number that is not negative, such as a horizon.
///
/// It converts from an integer, and parses from `100`, `1_000`, `2.5`, `1e6`, `5e-3` or `1/3`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Number(pub(crate) BigRational);

/// A text that is no [`Number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberError;

impl Number {
    /// The number, if it is whole and fits.
    pub fn to_u64(&self) -> Option<u64> {
        self.0.is_integer().then(|| self.0.to_u64())?
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        self.0.to_f64().unwrap_or(f64::INFINITY)
    }
}

impl From<u64> for Number {
    fn from(integer: u64) -> Self {
        Self(BigRational::from_integer(integer.into()))
    }
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        let (numerator, denominator) = text.split_once('/').unwrap_or((text, "1"));
        let denominator = decimal(denominator).filter(|denominator| !denominator.is_zero());
        decimal(numerator).zip(denominator).map(|(above, below)| Self(above / below)).ok_or(NumberError)
    }
}

fn decimal(text: &str) -> Option<BigRational> {
    let text = text.trim().replace('_', "");
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    if !digits.bytes().all(|digit| digit.is_ascii_digit()) || exponent.unsigned_abs() > MOST_EXPONENT {
        return None;
    }
    Some(BigRational::from_integer(10.into()).pow(exponent) * digits.parse::<BigInt>().ok()?)
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Exact::from(self.0.clone()).fmt(f)
    }
}

/// As its text.
impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl fmt::Display for NumberError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expected a number that is not negative, such as 100, 2.5, 1e6 or 1/3")
    }
}

impl std::error::Error for NumberError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form() {
        for (text, shown) in [("1_000", "1000"), ("2.50", "2.5"), ("1e6", "1000000"), ("5E-3", "0.005"), ("2/6", "1/3")]
        {
            assert_eq!(text.parse::<Number>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn refuses_the_rest() {
        for text in ["", ".", "-1", "1/0", "1/2/3", "e5", "1e", "1e999999999", "1.-5", "inf", "ten"] {
            assert_eq!(text.parse::<Number>(), Err(NumberError), "{text}");
        }
    }
}
