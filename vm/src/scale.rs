//! How exact numbers are held in one run, and how that is refined when it proves too coarse.

use crate::wide;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use serde::{Deserialize, Serialize};

/// An exact number is one integer: its count of ticks, shifted left by `epsilon_bits`, plus its signed count of parts
/// of ε. Adding and comparing such integers adds and compares the numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scale {
    /// Ticks in the number 1.
    pub ticks: i128,
    /// What a `Float` is rounded to, if the model rounds any. It is a whole number of ticks.
    pub resolution: Option<BigRational>,
    /// 0 in a model that cannot make an ε. Counts of parts stay below a quarter of what these bits hold.
    pub epsilon_bits: u32,
    /// Parts in one ε.
    pub epsilon_parts: i64,
    /// Whether the integer takes two words, the low one first. A discrete clock is a plain integer of one word.
    pub wide: bool,
}

/// What would let a run get past a `Stop`. The run then starts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Remedy {
    Widen,
    /// Ticks must be finer by the wide factor in `DETAILS`.
    FinerTicks,
    /// Parts of ε must be finer by the wide factor in `DETAILS`.
    FinerEpsilon,
    MoreEpsilon,
    /// The `Float` in `DETAILS` is typical of delays too small for the resolution.
    FinerResolution,
}

/// The bits that the number 1 may take, in one word and in two. The rest is the least room left for whole numbers.
const NARROW_UNIT_BITS: u32 = 56;
const WIDE_UNIT_BITS: u32 = 120;
const MOST_EPSILON_BITS: u32 = 56;

impl Default for Scale {
    fn default() -> Self {
        Self { ticks: 1, resolution: None, epsilon_bits: 0, epsilon_parts: 1, wide: false }
    }
}

impl Scale {
    /// The integer that holds the number 1.
    pub fn unit(&self) -> i128 {
        self.ticks << self.epsilon_bits
    }

    /// The ticks in a held number, and its parts of ε.
    #[inline]
    pub fn split(&self, held: i128) -> (i128, i128) {
        let spare = 128 - self.epsilon_bits;
        let parts = if self.epsilon_bits == 0 { 0 } else { held << spare >> spare };
        ((held >> self.epsilon_bits) + i128::from(parts < 0), parts)
    }

    /// The rational part of a held number, and its multiple of ε.
    pub fn decode(&self, held: i128) -> (BigRational, BigRational) {
        let (ticks, parts) = self.split(held);
        (BigRational::new(ticks.into(), self.ticks.into()), BigRational::new(parts.into(), self.epsilon_parts.into()))
    }

    /// This scale with ticks fine enough to hold `number`, or `None` if they would be too fine.
    pub fn holding(&self, number: &BigRational) -> Option<Self> {
        let ticks = BigInt::from(self.ticks).lcm(number.denom()).try_into().ok()?;
        Self { ticks, ..self.clone() }.fitted()
    }

    /// The power of ten of a delay, which is all that [`Self::resolving`] goes by.
    pub fn decade(delay: f64) -> f64 {
        libm::floor(libm::log10(delay))
    }

    /// This scale with a resolution of which a `delay` is more than a million.
    pub fn resolving(&self, delay: f64) -> Option<Self> {
        let exponent = (Self::decade(delay) - 7.0).clamp(-40.0, 0.0) as i32;
        let resolution = BigRational::from_integer(10.into()).pow(exponent);
        if self.resolution.as_ref().is_some_and(|known| *known <= resolution) {
            return Some(self.clone());
        }
        self.rounding_to(&resolution)
    }

    /// This scale with a resolution, or `None` if no scale can have it.
    pub fn rounding_to(&self, resolution: &BigRational) -> Option<Self> {
        let holding = self.holding(resolution).filter(|_| resolution.is_positive())?;
        Some(Self { resolution: Some(resolution.clone()), ..holding })
    }

    /// Whether refining could have led to this scale, which is to be asked of one from a file.
    pub fn is_sound(&self) -> bool {
        let fitted = || match &self.resolution {
            Some(resolution) => self.rounding_to(resolution),
            None => self.clone().fitted(),
        };
        self.ticks > 0
            && self.epsilon_parts > 0
            && self.epsilon_bits <= MOST_EPSILON_BITS
            && fitted().as_ref() == Some(self)
    }

    /// The scale to try after a `Stop` that left these `details`, or `None` if there is no better one.
    pub fn refined(&self, remedy: Remedy, details: [i64; 2]) -> Option<Self> {
        let factor = wide::join(details[0], details[1]);
        let same = self.clone();
        let refined = match remedy {
            Remedy::Widen => Self { wide: true, ..same },
            Remedy::FinerTicks => Self { ticks: self.ticks.checked_mul(factor)?, ..same },
            Remedy::FinerEpsilon => {
                Self { epsilon_parts: self.epsilon_parts.checked_mul(factor.try_into().ok()?)?, ..same }
            }
            Remedy::MoreEpsilon => {
                Self { epsilon_bits: self.epsilon_bits.max(8) + 16 * u32::from(!self.epsilon_bits.is_zero()), ..same }
            }
            Remedy::FinerResolution => self.resolving(f64::from_bits(details[0] as u64))?,
        };
        refined.fitted().filter(|refined| refined != self)
    }

    fn fitted(mut self) -> Option<Self> {
        while self.epsilon_bits > 0 && self.epsilon_parts.ilog2() + 4 > self.epsilon_bits {
            self.epsilon_bits += 16;
        }
        let unit_bits = self.ticks.checked_ilog2()? + 1 + self.epsilon_bits;
        self.wide |= unit_bits > NARROW_UNIT_BITS;
        (unit_bits <= WIDE_UNIT_BITS && self.epsilon_bits <= MOST_EPSILON_BITS).then_some(self)
    }
}
