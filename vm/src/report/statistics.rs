//! Turns the sums that a run kept into means, shares and extremes.
//!
//! A figure is `None` where it has no meaning: a mean of no samples, or a share of no time.

use super::value::{Decoder, Value};
use crate::Program;
use crate::program::{gauge, integral, samples};
use crate::types::float;
use std::ops::Range;

/// The samples of one `observe`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    /// How many there were.
    pub count: u64,
    /// Their mean.
    pub mean: Option<f64>,
    /// Their sample standard deviation, which needs two of them.
    pub sd: Option<f64>,
    /// The least.
    pub min: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// The 50th, 90th and 99th percentiles, within 1%, unless `report` leaves them out.
    pub quantiles: Option<[Option<f64>; 3]>,
}

/// One `average`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Average {
    /// The mean over time.
    pub mean: Option<f64>,
    /// The least value.
    pub min: Option<f64>,
    /// The greatest value.
    pub max: Option<f64>,
}

/// The statistics of a place or a queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// The tokens in it at the end.
    pub tokens: u64,
    /// The tokens that came, those it started with included.
    pub arrivals: u64,
    /// The mean number of tokens over time.
    pub mean_length: Option<f64>,
    /// The greatest number of tokens.
    pub max_length: u64,
    /// The share of time for which it held a token.
    pub marked: Option<f64>,
    /// The mean stay of the tokens that left.
    pub mean_stay: Option<f64>,
}

/// The statistics of a transition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    /// The firings that were completed.
    pub firings: u64,
    /// The share of time for which a server was active. With `servers inf`, the mean number of active ones.
    pub utilisation: Option<f64>,
    /// The mean length of an active phase.
    pub mean_active: Option<f64>,
    /// The firings that were interruptions.
    pub interruptions: u64,
}

/// The name of a figure, and whether it is a count.
pub type Heading = (&'static str, bool);

/// A row of figures. The JSON, the text and batches all take their names from here.
pub trait Figures {
    /// In the order of the figures.
    const HEADINGS: &[Heading];

    /// Fewer than there are headings, if `report` leaves the last out.
    fn figures(&self) -> impl Iterator<Item = Option<f64>>;

    /// Those that are counts, without rounding.
    fn counts(&self) -> impl Iterator<Item = u64>;

    /// Each with its name.
    fn values(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let mut counts = self.counts();
        Self::HEADINGS.iter().zip(self.figures()).map(move |(&(name, is_count), figure)| {
            let count = is_count.then(|| counts.next()).flatten().map(|count| Value::Int(count as i64));
            (name, count.or(figure.map(Value::Float)).unwrap_or(Value::Undef))
        })
    }
}

impl Observation {
    /// How many figures it has without its quantiles.
    pub(crate) const PLAIN_FIGURES: usize = 5;
}

impl Figures for Observation {
    const HEADINGS: &[Heading] = &[
        ("count", true),
        ("mean", false),
        ("sd", false),
        ("min", false),
        ("max", false),
        ("p50", false),
        ("p90", false),
        ("p99", false),
    ];

    #[inline]
    fn figures(&self) -> impl Iterator<Item = Option<f64>> {
        let [p50, p90, p99] = self.quantiles.unwrap_or_default();
        let all = [count(self.count), self.mean, self.sd, self.min, self.max, p50, p90, p99];
        all.into_iter().take(if self.quantiles.is_some() { all.len() } else { Self::PLAIN_FIGURES })
    }

    fn counts(&self) -> impl Iterator<Item = u64> {
        [self.count].into_iter()
    }
}

impl Figures for Average {
    const HEADINGS: &[Heading] = &[("mean", false), ("min", false), ("max", false)];

    #[inline]
    fn figures(&self) -> impl Iterator<Item = Option<f64>> {
        [self.mean, self.min, self.max].into_iter()
    }

    fn counts(&self) -> impl Iterator<Item = u64> {
        std::iter::empty()
    }
}

impl Figures for Place {
    const HEADINGS: &[Heading] = &[
        ("tokens", true),
        ("arrivals", true),
        ("mean_length", false),
        ("max_length", true),
        ("marked", false),
        ("mean_stay", false),
    ];

    #[inline]
    fn figures(&self) -> impl Iterator<Item = Option<f64>> {
        let Self { tokens, arrivals, mean_length, max_length, marked, mean_stay } = *self;
        [count(tokens), count(arrivals), mean_length, count(max_length), marked, mean_stay].into_iter()
    }

    fn counts(&self) -> impl Iterator<Item = u64> {
        [self.tokens, self.arrivals, self.max_length].into_iter()
    }
}

impl Figures for Transition {
    const HEADINGS: &[Heading] =
        &[("firings", true), ("utilisation", false), ("mean_active", false), ("interruptions", true)];

    #[inline]
    fn figures(&self) -> impl Iterator<Item = Option<f64>> {
        [count(self.firings), self.utilisation, self.mean_active, count(self.interruptions)].into_iter()
    }

    fn counts(&self) -> impl Iterator<Item = u64> {
        [self.firings, self.interruptions].into_iter()
    }
}

#[inline]
fn count(count: u64) -> Option<f64> {
    Some(count as i64 as f64)
}

/// A conversion from two words is a call, and most readings of the clock fit in one.
#[inline]
fn to_float(held: i128) -> f64 {
    #[cold]
    #[inline(never)]
    fn of_wide(held: i128) -> f64 {
        held as f64
    }
    i64::try_from(held).map_or_else(|_| of_wide(held), |held| held as f64)
}

/// Reads the records of one run.
#[derive(Clone)]
pub(crate) struct Reckoner<'a> {
    pub program: &'a Program,
    /// The clock's values between which the statistics were gathered.
    pub covered: Range<i128>,
}

/// Adding 0 turns a negative zero into a plain one.
fn finite(figure: f64) -> Option<f64> {
    figure.is_finite().then_some(figure + 0.0)
}

impl Reckoner<'_> {
    /// `quantiles` gives those of a sketch, if they are reported.
    #[inline]
    pub fn observation(&self, record: &[i64], quantiles: Option<impl FnOnce(i64) -> Option<[f64; 3]>>) -> Observation {
        let count = record[samples::COUNT as usize] as u64;
        let [pivot, sum, squares, min, max] =
            [samples::PIVOT, samples::SUM, samples::SQUARES, samples::MIN, samples::MAX]
                .map(|word| float(record[word as usize]));
        let sampled = |figure: f64| finite(figure).filter(|_| count > 0);
        let within_extremes = |figure: f64| sampled(finite(figure)?.max(min).min(max));
        let offset = sum / count as f64;
        let variance = sampled((squares - sum * offset) / (count as f64 - 1.0));
        let quantiles = quantiles.map(|of| of(record[samples::SKETCH as usize]));
        Observation {
            count,
            mean: within_extremes(pivot + offset),
            sd: variance.map(|variance| variance.max(0.0).sqrt()),
            min: sampled(min),
            max: sampled(max),
            quantiles: quantiles
                .map(|quantiles| quantiles.map_or([None; 3], |quantiles| quantiles.map(within_extremes))),
        }
    }

    #[inline]
    pub fn average(&self, record: &[i64]) -> Average {
        let seen = |word: u32| finite(float(record[word as usize])).filter(|_| record[integral::SEEN as usize] != 0);
        // The record's own clock lags behind the run's only if a fault kept it from being settled.
        let span = self.in_units(self.clock_at(record, integral::SINCE) - self.covered.start);
        let mean = seen(integral::AREA).and_then(|area| finite(area / span.max(0.0)));
        Average { mean, min: seen(integral::MIN), max: seen(integral::MAX) }
    }

    #[inline]
    pub fn place(&self, record: &[i64]) -> Place {
        let tokens = record[gauge::LEVEL as usize];
        Place {
            tokens: tokens as u64,
            arrivals: record[gauge::EVENTS as usize] as u64,
            mean_length: self.mean_over_time(record, gauge::AREA, tokens),
            max_length: record[gauge::MOST as usize] as u64,
            marked: self.mean_over_time(record, gauge::MARKED, tokens.min(1)),
            mean_stay: self.mean_duration(record),
        }
    }

    #[inline]
    pub fn transition(&self, record: &[i64]) -> Transition {
        let active = self.mean_over_time(record, gauge::AREA, record[gauge::LEVEL as usize]);
        Transition {
            firings: record[gauge::COMPLETED as usize] as u64,
            utilisation: active.map(|active| active / record[gauge::MOST as usize].max(1) as f64),
            mean_active: self.mean_duration(record),
            interruptions: record[gauge::EVENTS as usize] as u64,
        }
    }

    /// The mean of what a gauge integrates in the word `integral`, which has been at `level` since its last change.
    fn mean_over_time(&self, record: &[i64], integral: u32, level: i64) -> Option<f64> {
        let unchanged = self.lasting(self.covered.end - self.clock_at(record, gauge::SINCE));
        let area = float(record[integral as usize]) + level as f64 * unchanged;
        finite(area / self.lasting(self.covered.end - self.covered.start))
    }

    /// A length on the clock without its ε, which lasts no time.
    fn lasting(&self, length: i128) -> f64 {
        let bits = if self.program.discrete { 0 } else { self.program.scale.epsilon_bits };
        to_float(if bits == 0 { length } else { length.saturating_add(1 << (bits - 1)) >> bits << bits })
    }

    /// A length on the clock in the model's units, correctly rounded.
    pub fn in_units(&self, length: i128) -> f64 {
        let (decoder, lasting) = (Decoder(self.program), self.lasting(length));
        let unit = to_float(decoder.clock_unit());
        let are_exact = lasting.abs().max(unit) < (1u64 << f64::MANTISSA_DIGITS) as f64;
        if are_exact { lasting / unit } else { decoder.time(length).to_f64() }
    }

    fn mean_duration(&self, record: &[i64]) -> Option<f64> {
        let total = float(record[gauge::DURATIONS as usize]) / to_float(Decoder(self.program).clock_unit());
        finite(total / record[gauge::COMPLETED as usize] as f64)
    }

    fn clock_at(&self, record: &[i64], word: u32) -> i128 {
        let decoder = Decoder(self.program);
        decoder.take_held(decoder.clock(), &mut &record[word as usize..]).unwrap_or(0)
    }
}
