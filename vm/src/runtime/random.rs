//! Random streams and their samplers. They use only `libm`, so a seed gives the same run on every platform.

use super::ziggurat::{Curve, Ziggurat};
use libm::{exp, floor, lgamma, log, log1p};
use std::f64::consts::TAU;
use std::sync::LazyLock;

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
const SIGN_OF_NORMAL: u64 = 1 << 8;
/// From this mean on, rejection is valid and quicker than a search.
const LEAST_REJECTION_MEAN: f64 = 10.0;

#[inline(always)]
fn scramble(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// For one seed, different words give different results, and the other way round.
#[inline]
pub fn mix(seed: i64, word: i64) -> i64 {
    let seed = scramble(seed as u64 ^ 0x6a09_e667_f3bc_c908);
    scramble(seed.wrapping_add((word as u64).wrapping_mul(GOLDEN_GAMMA))) as i64
}

/// SplitMix64 (Steele, Lea and Flood, 2014), on a word of state that lives elsewhere.
pub struct Stream<'a>(pub &'a mut i64);

impl Stream<'_> {
    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        *self.0 = self.0.wrapping_add(GOLDEN_GAMMA as i64);
        scramble(*self.0 as u64)
    }

    /// In [0, 1).
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// The logarithm of a uniform sample that is never 0.
    fn log_uniform(&mut self) -> f64 {
        log(1.0 - self.uniform())
    }

    /// By Lemire's method, which seldom divides.
    #[inline]
    pub fn up_to(&mut self, most: u64) -> u64 {
        if most == 0 {
            return 0;
        }
        let Some(count) = most.checked_add(1) else { return self.bits() };
        loop {
            let product = u128::from(self.bits()) * u128::from(count);
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }

    pub fn poisson(&mut self, mean: f64) -> i64 {
        if mean >= LEAST_REJECTION_MEAN {
            return self.poisson_by_rejection(mean);
        }
        let (mut rest, mut count, mut mass) = (self.uniform(), 0, exp(-mean));
        // Rounding may leave a rest that no mass is left to cover.
        while rest >= mass && mass > f64::EPSILON * f64::EPSILON {
            rest -= mass;
            count += 1;
            mass *= mean / count as f64;
        }
        count
    }

    /// Transformed rejection with squeeze (Hörmann, 1993), whose names these are.
    fn poisson_by_rejection(&mut self, mean: f64) -> i64 {
        let b = 0.931 + 2.53 * mean.sqrt();
        let a = -0.059 + 0.02483 * b;
        let whole = floor(mean);
        loop {
            let (u, v) = (self.uniform() - 0.5, self.uniform());
            let us = 0.5 - u.abs();
            let k = whole + floor((2.0 * a / us + b) * u + (mean - whole) + 0.43);
            if us >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0) {
                return k as i64;
            }
            let hopeless = k < 0.0 || (us < 0.013 && v > us);
            let inverse_alpha = 1.1239 + 1.1328 / (b - 3.4);
            if !hopeless && log(v * inverse_alpha / (a / (us * us) + b)) <= log_poisson_mass(k, mean) {
                return k as i64;
            }
        }
    }
}

/// For large counts it uses Stirling's series, arranged so that the huge terms cancel exactly.
fn log_poisson_mass(k: f64, mean: f64) -> f64 {
    if k < 64.0 {
        return k * log(mean) - mean - lgamma(k + 1.0);
    }
    let excess = k - mean;
    excess - k * log1p(excess / mean) - 0.5 * log(TAU * k) - (1.0 / 12.0 - 1.0 / (360.0 * k * k)) / k
}

static EXPONENTIAL: LazyLock<Ziggurat> = LazyLock::new(|| {
    Ziggurat::new(Curve {
        density: |x| exp(-x),
        inverse: |y| -log(y),
        edge: 7.697_117_470_131_05,
        area: 0.003_949_659_822_581_557,
        tail: |stream, edge| edge - stream.log_uniform(),
    })
});

static HALF_NORMAL: LazyLock<Ziggurat> = LazyLock::new(|| {
    Ziggurat::new(Curve {
        density: |x| exp(-0.5 * x * x),
        inverse: |y| (-2.0 * log(y)).sqrt(),
        edge: 3.654_152_885_361_009,
        area: 0.004_928_673_233_974_658,
        tail: |stream, edge| loop {
            let beyond = -stream.log_uniform() / edge;
            if -2.0 * stream.log_uniform() > beyond * beyond {
                return edge + beyond;
            }
        },
    })
});

/// The samplers that need tables, which are then known to be built.
pub struct Samplers {
    exponential: &'static Ziggurat,
    half_normal: &'static Ziggurat,
}

impl Samplers {
    pub fn new() -> Self {
        Self { exponential: &EXPONENTIAL, half_normal: &HALF_NORMAL }
    }

    #[inline(always)]
    pub fn exponential(&self, stream: &mut Stream) -> f64 {
        let bits = stream.bits();
        self.exponential.sample(stream, bits)
    }

    #[inline(always)]
    pub fn normal(&self, stream: &mut Stream) -> f64 {
        let bits = stream.bits();
        let sign = (bits & SIGN_OF_NORMAL) << SIGN_OF_NORMAL.leading_zeros();
        f64::from_bits(self.half_normal.sample(stream, bits).to_bits() | sign)
    }

    /// By the method of Marsaglia and Tsang (2000), whose names these are.
    pub fn gamma(&self, stream: &mut Stream, shape: f64) -> f64 {
        let d = if shape < 1.0 { shape + 1.0 } else { shape } - 1.0 / 3.0;
        let c = 1.0 / (3.0 * d.sqrt());
        loop {
            let x = self.normal(stream);
            let t = c * x;
            if t <= -1.0 {
                continue;
            }
            let u = stream.uniform();
            // This is 1 - v + ln v for v = (1 + t)³, in a form that keeps its digits when the shape is large.
            let shortfall = || 3.0 * (log1p(t) - t) - t * t * (3.0 + t);
            if u < 1.0 - 0.0331 * (x * x) * (x * x) || log(u) < 0.5 * x * x + d * shortfall() {
                let sample = d * (1.0 + t) * (1.0 + t) * (1.0 + t);
                return if shape < 1.0 { sample * exp(-self.exponential(stream) / shape) } else { sample };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{EXPONENTIAL, HALF_NORMAL};

    #[test]
    fn the_layers_end_at_the_top_of_each_curve() {
        assert!(EXPONENTIAL.misfit() < 1e-9 && HALF_NORMAL.misfit() < 1e-9);
    }
}
