//! Where a run ends and where its statistics begin, in the model's units and in the clock's.

use crate::Program;
use crate::history::Known;
use crate::report::Exact;
use crate::report::value::Decoder;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;

/// The bounds of one run. In continuous time, the program's scale must hold both times.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The run ends after the steps at this time.
    pub until: Option<BigRational>,
    /// Statistics start with the steps at this time.
    pub warmup: Option<BigRational>,
    pub steps: Option<u64>,
    /// The run ends as a violation, once it has come this far.
    pub stop: Option<Known<Exact>>,
    /// The limit that the machine was made with, in bytes.
    pub memory: usize,
}

/// The times of [`Limits`] as the clock counts them. One that is beyond its range is its last instant.
#[derive(Clone, Copy)]
pub(super) struct Deadlines {
    pub horizon: Option<i128>,
    pub horizon_is_clamped: bool,
    /// `None` if there is nothing to leave out.
    pub warmup: Option<i128>,
    pub stop: Option<Known>,
    pub last_instant: i128,
    /// The greatest reading of the clock.
    pub never: i128,
}

impl Deadlines {
    pub fn new(limits: &Limits, program: &Program) -> Self {
        let decoder = Decoder(program);
        let most = if decoder.width(decoder.clock()) == 2 { i128::MAX } else { i64::MAX.into() };
        let epsilon_bits = if program.discrete { 0 } else { program.scale.epsilon_bits };
        let last_instant = most >> epsilon_bits << epsilon_bits;
        let unit = BigInt::from(decoder.clock_unit());
        let held = |count: BigRational| count.to_integer().to_i128().filter(|&count| count <= last_instant);
        let horizon = limits.until.as_ref().map(|until| held((until * &unit).floor()));
        let warmup = limits.warmup.as_ref().map(|warmup| held((warmup * &unit).ceil()).unwrap_or(last_instant));
        let stop = limits.stop.as_ref().and_then(|stop| {
            let (time, is_exact) = decoder.held(decoder.clock(), stop.time()?);
            Some(if is_exact { stop.as_ref().map(|_| time) } else { Known::Through(time.min(last_instant)) })
        });
        Self {
            stop,
            horizon: horizon.map(|horizon| horizon.unwrap_or(last_instant)),
            horizon_is_clamped: horizon == Some(None),
            warmup: warmup.filter(|&warmup| warmup > 0),
            last_instant,
            never: most,
        }
    }
}
