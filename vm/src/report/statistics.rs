//! Turns the sums that a run kept into means, shares and extremes.
//!
//! A figure is `None` where it has no meaning: a mean of no samples, or a share of no time.

use super::remains::Remains;
use super::value::Value;
use crate::program::{gauge, integral, samples};
use crate::types::float;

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

/// A row of figures. Both the JSON and the text take their names from here.
pub(super) trait Figures {
    fn figures(&self) -> Vec<(&'static str, Value)>;
}

impl Figures for Observation {
    fn figures(&self) -> Vec<(&'static str, Value)> {
        let moments = [("mean", self.mean), ("sd", self.sd), ("min", self.min), ("max", self.max)];
        let quantiles = ["p50", "p90", "p99"].into_iter().zip(self.quantiles.into_iter().flatten());
        let measures = moments.into_iter().chain(quantiles).map(|(name, figure)| (name, measure(figure)));
        [("count", count(self.count))].into_iter().chain(measures).collect()
    }
}

impl Figures for Average {
    fn figures(&self) -> Vec<(&'static str, Value)> {
        vec![("mean", measure(self.mean)), ("min", measure(self.min)), ("max", measure(self.max))]
    }
}

impl Figures for Place {
    fn figures(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("tokens", count(self.tokens)),
            ("arrivals", count(self.arrivals)),
            ("mean_length", measure(self.mean_length)),
            ("max_length", count(self.max_length)),
            ("marked", measure(self.marked)),
            ("mean_stay", measure(self.mean_stay)),
        ]
    }
}

impl Figures for Transition {
    fn figures(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("firings", count(self.firings)),
            ("utilisation", measure(self.utilisation)),
            ("mean_active", measure(self.mean_active)),
            ("interruptions", count(self.interruptions)),
        ]
    }
}

fn count(count: u64) -> Value {
    Value::Int(count as i64)
}

fn measure(figure: Option<f64>) -> Value {
    figure.map_or(Value::Undef, Value::Float)
}

/// Adding 0 turns a negative zero into a plain one.
fn finite(figure: f64) -> Option<f64> {
    figure.is_finite().then_some(figure + 0.0)
}

impl Remains {
    pub(super) fn observation(&self, record: &[i64], quantiles: bool) -> Observation {
        let count = record[samples::COUNT as usize] as u64;
        let [pivot, sum, squares, min, max] =
            [samples::PIVOT, samples::SUM, samples::SQUARES, samples::MIN, samples::MAX]
                .map(|word| float(record[word as usize]));
        let sampled = |figure: f64| finite(figure).filter(|_| count > 0);
        let within_extremes = |figure: f64| sampled(finite(figure)?.max(min).min(max));
        let offset = sum / count as f64;
        let variance = sampled((squares - sum * offset) / (count as f64 - 1.0));
        let quantiles = quantiles.then(|| self.quantiles(record[samples::SKETCH as usize]));
        Observation {
            count,
            mean: within_extremes(pivot + offset),
            sd: variance.map(|variance| variance.max(0.0).sqrt()),
            min: sampled(min),
            max: sampled(max),
            quantiles: quantiles.map(|quantiles| quantiles.map(|quantile| within_extremes(quantile?))),
        }
    }

    pub(super) fn average(&self, record: &[i64]) -> Average {
        let seen = |word: u32| finite(float(record[word as usize])).filter(|_| record[integral::SEEN as usize] != 0);
        // The record's own clock lags behind the run's only if a fault kept it from being settled.
        let span = self.decoder().time(self.clock_at(record, integral::SINCE) - self.covered.start).to_f64();
        let mean = seen(integral::AREA).and_then(|area| finite(area / span.max(0.0)));
        Average { mean, min: seen(integral::MIN), max: seen(integral::MAX) }
    }

    pub(super) fn place(&self, record: &[i64]) -> Place {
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

    pub(super) fn transition(&self, record: &[i64]) -> Transition {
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
        (length.saturating_add((1 << bits) / 2) >> bits << bits) as f64
    }

    fn mean_duration(&self, record: &[i64]) -> Option<f64> {
        let total = float(record[gauge::DURATIONS as usize]) / self.decoder().clock_unit() as f64;
        finite(total / record[gauge::COMPLETED as usize] as f64)
    }

    fn clock_at(&self, record: &[i64], word: u32) -> i128 {
        let decoder = self.decoder();
        decoder.take_held(decoder.clock(), &mut &record[word as usize..]).unwrap_or(0)
    }
}
