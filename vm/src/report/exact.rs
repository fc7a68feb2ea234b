//! Exact numbers, as reports show them.

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};
use std::fmt;

/// A rational number plus a multiple of ε, which is positive and less than any positive rational.
///
/// It shows as an integer (`5`), else as a decimal where that ends (`0.3`), else as a fraction (`1/3`), and then any ε:
/// `5+eps`, `5-2eps`, `5+1/3eps`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Exact {
    /// The part without ε.
    pub rational: BigRational,
    /// How many ε are added to it.
    pub epsilon: BigRational,
}

impl Exact {
    /// The float nearest to the rational part.
    pub fn to_f64(&self) -> f64 {
        self.rational.to_f64().unwrap_or(f64::NAN)
    }
}

impl From<BigRational> for Exact {
    fn from(rational: BigRational) -> Self {
        Self { rational, epsilon: BigRational::zero() }
    }
}

impl From<i128> for Exact {
    fn from(integer: i128) -> Self {
        BigRational::from_integer(integer.into()).into()
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_rational(f, &self.rational)?;
        if self.epsilon.is_zero() {
            return Ok(());
        }
        f.write_str(if self.epsilon.is_negative() { "-" } else { "+" })?;
        let multiple = self.epsilon.abs();
        if !multiple.is_one() {
            write_rational(f, &multiple)?;
        }
        f.write_str("eps")
    }
}

fn write_rational(f: &mut fmt::Formatter<'_>, number: &BigRational) -> fmt::Result {
    match decimal_places(number.denom()) {
        None | Some(0) => write!(f, "{number}"),
        Some(places) => {
            let digits = number.numer().abs() * (BigInt::from(10).pow(places) / number.denom());
            let digits = format!("{digits:0>width$}", width = places as usize + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places as usize);
            write!(f, "{}{whole}.{fraction}", if number.is_negative() { "-" } else { "" })
        }
    }
}

/// The number of places after which a decimal with this denominator ends, if it does.
fn decimal_places(denominator: &BigInt) -> Option<u32> {
    let twos = denominator.trailing_zeros()? as u32;
    let (five, mut fives, mut rest) = (BigInt::from(5), 0, denominator >> twos);
    while rest.is_multiple_of(&five) {
        rest /= &five;
        fives += 1;
    }
    rest.is_one().then_some(twos.max(fives))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_shortest_exact_form() {
        for (rational, epsilon, shown) in [
            ("5", "0", "5"),
            ("3/10", "0", "0.3"),
            ("-1/400", "0", "-0.0025"),
            ("51/4", "0", "12.75"),
            ("-7/3", "0", "-7/3"),
            ("5", "1", "5+eps"),
            ("0", "-1", "0-eps"),
            ("8", "2", "8+2eps"),
            ("1/2", "1/3", "0.5+1/3eps"),
        ] {
            let number = Exact { rational: rational.parse().unwrap(), epsilon: epsilon.parse().unwrap() };
            assert_eq!(number.to_string(), shown);
        }
    }
}
