//! The exact numbers in cells, and the integers that hold them at a scale. Nothing here allocates for a right cell.

use super::notation::{self, Mark};
use super::problem::{Problem, Reading};
use horolog_vm::Scale;
use horolog_vm::report;
use horolog_vm::scale::Remedy;
use horolog_vm::wide;
use num_rational::BigRational;

/// So many digits fit in a word.
pub const WORD_DIGITS: usize = 18;
pub const POWERS_OF_TEN: [i64; WORD_DIGITS + 1] = {
    let (mut powers, mut at) = ([1; WORD_DIGITS + 1], 1);
    while at <= WORD_DIGITS {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// It need not be in lowest terms. The denominator is positive.
#[derive(Clone, Copy, Debug)]
pub struct Fraction {
    pub numerator: i128,
    pub denominator: i128,
}

/// A rational number plus a multiple of ε.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub rational: Fraction,
    pub epsilon: Fraction,
}

/// A number in the usual form, such as `-12` or `3.25`, which fits in a word.
#[derive(Clone, Copy)]
pub struct Decimal {
    pub digits: i64,
    pub places: usize,
}

impl Decimal {
    /// `usual` gives the file's decimal mark.
    #[inline(always)]
    pub fn read(cell: &[u8], usual: impl FnOnce() -> Option<Mark>) -> Option<Self> {
        let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
        if !(1..=WORD_DIGITS).contains(&unsigned.len()) {
            return None;
        }
        let (whole, rest) = leading_digits(0, unsigned);
        let (digits, places) = match rest {
            [] => (whole, 0),
            [mark @ (b'.' | b','), fraction @ ..] => {
                let (digits, rest) = leading_digits(whole, fraction);
                let doubtful = fraction.len() == 3 && notation::is_ambiguous(unsigned) && usual() != Mark::of(*mark);
                if fraction.is_empty() || !rest.is_empty() || doubtful {
                    return None;
                }
                (digits, fraction.len())
            }
            _ => return None,
        };
        Some(Self { digits: if unsigned.len() < cell.len() { -digits } else { digits }, places })
    }

    #[inline(always)]
    pub fn fraction(self) -> Fraction {
        Fraction { numerator: self.digits.into(), denominator: POWERS_OF_TEN[self.places].into() }
    }
}

/// Appends the digits that a text starts with to a number, and gives the rest. Too many of them wrap.
#[inline(always)]
pub fn leading_digits(mut number: i64, mut text: &[u8]) -> (i64, &[u8]) {
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (number, text) = (number.wrapping_mul(10).wrapping_add((digit - b'0').into()), rest);
    }
    (number, text)
}

impl Fraction {
    const ZERO: Self = Self { numerator: 0, denominator: 1 };
    const ONE: Self = Self { numerator: 1, denominator: 1 };

    /// Reads a decimal with any exponent, or a quotient of two.
    pub fn read(text: &[u8], usual: impl Fn() -> Option<Mark> + Copy) -> Reading<Self> {
        let part = |text: &[u8]| match Decimal::read(text, usual) {
            Some(decimal) => Ok(decimal.fraction()),
            None => Self::scientific(&notation::normalised(text.trim_ascii(), usual)?.ok_or_else(no_number)?),
        };
        let Some(stroke) = text.iter().position(|&byte| byte == b'/') else { return part(text) };
        let (above, below) = (part(&text[..stroke])?, part(&text[stroke + 1..])?);
        if below.numerator <= 0 {
            return Err(no_number());
        }
        let (numerator, denominator) = wide::mul(above.numerator, below.denominator)
            .zip(wide::mul(above.denominator, below.numerator))
            .ok_or_else(beyond_exactness)?;
        Ok(Self { numerator, denominator })
    }

    fn scientific(plain: &[u8]) -> Reading<Self> {
        let text = str::from_utf8(plain).map_err(|_| no_number())?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix('-').unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let exponent: i32 = exponent.parse().map_err(|_| no_number())?;
        if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
        {
            return Err(no_number());
        }
        let fraction = fraction.trim_end_matches('0');
        let append = |number: i128, digit: u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
        let digits = whole.bytes().chain(fraction.bytes()).try_fold(0, append).ok_or_else(beyond_exactness)?;
        let digits = if unsigned.len() < mantissa.len() { -digits } else { digits };
        let exponent = if digits == 0 { 0 } else { i64::from(exponent) - fraction.len() as i64 };
        let power = u32::try_from(exponent.abs()).ok().and_then(|exponent| 10i128.checked_pow(exponent));
        let number = match power {
            Some(denominator) if exponent < 0 => Some(Self { numerator: digits, denominator }),
            _ => power.and_then(|power| wide::mul(digits, power)).map(|numerator| Self { numerator, denominator: 1 }),
        };
        number.ok_or_else(beyond_exactness)
    }

    /// The product, if it is whole and fits.
    #[inline(always)]
    pub fn times(self, factor: i128) -> Option<i128> {
        let word = |number: i128| i64::try_from(number).ok();
        let product = word(self.numerator).zip(word(factor)).and_then(|(a, b)| a.checked_mul(b));
        match product.zip(word(self.denominator)) {
            Some((product, 1)) => Some(product.into()),
            Some((product, denominator)) => (product % denominator == 0).then(|| (product / denominator).into()),
            None => self.times_widely(factor),
        }
    }

    fn times_widely(self, factor: i128) -> Option<i128> {
        let common =
            if factor % self.denominator == 0 { self.denominator } else { wide::gcd(factor, self.denominator) };
        let rest = self.denominator / common;
        (self.numerator % rest == 0).then(|| wide::mul(self.numerator / rest, factor / common))?
    }

    /// The least factor by which a count of parts must grow before it can count this number.
    fn lacking(self, parts: i128) -> i128 {
        let denominator = self.denominator / wide::gcd(self.numerator, self.denominator);
        denominator / wide::gcd(denominator, parts)
    }

    pub fn rational(self) -> BigRational {
        BigRational::new(self.numerator.into(), self.denominator.into())
    }
}

/// Reads a number as a report shows it.
pub fn read_exact(text: &str) -> Option<report::Exact> {
    let Exact { rational, epsilon } = Exact::read(text.as_bytes(), || Some(Mark::Point)).ok()?;
    Some(report::Exact { rational: rational.rational(), epsilon: epsilon.rational() })
}

/// The integer that holds a number; or else a scale that can, if there is one.
pub fn hold(number: &report::Exact, scale: &Scale) -> Result<i128, Option<Scale>> {
    let [rational, epsilon] = [&number.rational, &number.epsilon].map(|part| {
        Some(Fraction { numerator: part.numer().try_into().ok()?, denominator: part.denom().try_into().ok()? })
    });
    Exact { rational: rational.ok_or(None)?, epsilon: epsilon.ok_or(None)? }
        .held(scale)
        .map_err(|problem| problem.remedy)
}

impl From<Fraction> for Exact {
    #[inline(always)]
    fn from(rational: Fraction) -> Self {
        Self { rational, epsilon: Fraction::ZERO }
    }
}

impl Exact {
    /// Reads any form that a report shows, such as `5+eps` and `0.5-1/3eps`.
    pub fn read(text: &[u8], usual: impl Fn() -> Option<Mark> + Copy) -> Reading<Self> {
        let Some(text) = text.strip_suffix(b"eps").or_else(|| text.strip_suffix("ε".as_bytes())) else {
            return Fraction::read(text, usual).map(Self::from);
        };
        let sign = text.iter().rposition(|byte| b"+-".contains(byte)).ok_or_else(no_number)?;
        let multiple = text[sign + 1..].trim_ascii();
        let mut epsilon = if multiple.is_empty() { Fraction::ONE } else { Fraction::read(multiple, usual)? };
        if text[sign] == b'-' {
            epsilon.numerator = -epsilon.numerator;
        }
        Ok(Self { rational: Fraction::read(text[..sign].trim_ascii(), usual)?, epsilon })
    }

    pub fn is_negative(&self) -> bool {
        (self.rational.numerator, self.epsilon.numerator) < (0, 0)
    }

    /// The number, if it is an integer.
    #[inline(always)]
    pub fn whole(&self) -> Option<i128> {
        self.rational.times(1).filter(|_| self.epsilon.numerator == 0)
    }

    /// The integer that holds the number.
    #[inline(always)]
    pub fn held(&self, scale: &Scale) -> Reading<i128> {
        self.fitted(scale).ok_or_else(|| self.unfit(scale))
    }

    #[inline(always)]
    pub fn fitted(&self, scale: &Scale) -> Option<i128> {
        let ticks = self.rational.times(scale.ticks)?;
        // As for the model's constants, a bit is left to spare.
        let bits = if scale.wide { 126 } else { 62 } - scale.epsilon_bits;
        let parts = if self.epsilon.numerator == 0 { 0 } else { self.epsilon_parts(scale)? };
        (ticks.unsigned_abs() >> bits == 0).then(|| (ticks << scale.epsilon_bits) + parts)
    }

    fn epsilon_parts(&self, scale: &Scale) -> Option<i128> {
        let parts = self.epsilon.times(scale.epsilon_parts.into())?;
        (parts.unsigned_abs() >> scale.epsilon_bits.checked_sub(2)? == 0).then_some(parts)
    }

    #[cold]
    fn unfit(self, scale: &Scale) -> Box<Problem> {
        let mut finer = std::iter::successors(Some(scale.clone()), |scale| self.refine(scale));
        let mut problem = beyond_exactness();
        problem.remedy = finer.find(|scale| self.fitted(scale).is_some());
        problem
    }

    /// Mends one thing that keeps a scale from holding the number.
    fn refine(&self, scale: &Scale) -> Option<Scale> {
        let (remedy, factor) =
            match (self.rational.lacking(scale.ticks), self.epsilon.lacking(scale.epsilon_parts.into())) {
                (1, 1) if self.epsilon.numerator == 0 || self.epsilon_parts(scale).is_some() => (Remedy::Widen, 0),
                (1, 1) => (Remedy::MoreEpsilon, 0),
                (1, factor) => (Remedy::FinerEpsilon, factor),
                (factor, _) => (Remedy::FinerTicks, factor),
            };
        scale.refined(remedy, wide::split(factor))
    }
}

#[cold]
pub fn no_number() -> Box<Problem> {
    Problem::new("is not a number").help(
        "write one such as `12`, `0.5`, `1e-3` or `1/3`; for a value, an empty cell keeps it and `undef` clears it",
    )
}

#[cold]
fn beyond_exactness() -> Box<Problem> {
    Problem::new("is too fine or too large to hold exactly, beside the run's other numbers")
        .help("write fewer digits; or if it is a value that need not be exact, make its function a `Float`")
}
