//! The values of numeric literals.

use num_bigint::BigInt;
use num_rational::BigRational;

/// Enough to write any `Float`, and little enough to compute with at once.
const MAX_DIGITS: u32 = 400;

pub enum Number {
    Integer(i64),
    Decimal(BigRational),
}

impl Number {
    /// The value of a literal that the lexer recognised, unless it is out of range.
    pub fn parse(literal: &str) -> Option<Self> {
        let literal = literal.replace('_', "").replace('\u{2212}', "-");
        if !literal.contains(['.', 'e', 'E']) {
            return literal.parse().ok().map(Self::Integer);
        }
        let (mantissa, exponent) = literal.split_once(['e', 'E']).unwrap_or((&literal, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent: i32 = exponent.parse().ok()?;
        if exponent.unsigned_abs() > MAX_DIGITS || mantissa.len() > MAX_DIGITS as usize {
            return None;
        }
        let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
        let ten = BigRational::from_integer(10.into());
        Some(Self::Decimal(ten.pow(exponent - fraction.len() as i32) * digits))
    }
}
