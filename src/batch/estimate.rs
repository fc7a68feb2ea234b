//! From the moments and counts of a point's runs to estimates with 95% confidence intervals.

use super::moments::Moments;
use super::tally::{Tally, Verdicts};
use horolog_vm::report::sheet::Kind;
use statrs::distribution::{Beta, ContinuousCDF, Gamma, StudentsT};
use std::collections::HashMap;

/// The share of the distribution beyond each end of an interval.
const TAIL: f64 = 0.025;
const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;
/// From here on the library's quantiles drift, while expansions about the normal one are good to seven digits.
const MANY: f64 = 2000.0;
/// With so many runs to an event, those between events are as good as exponential.
const RARITY: f64 = 1000.0;

/// The mean over runs of one figure of their reports.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Student's 95% interval for it, which needs two runs.
    pub interval: Option<[f64; 2]>,
    /// The runs in which the figure had a meaning.
    pub runs: u64,
}

/// The estimates for a row of the report, such as an observation or a place.
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    /// Each by the name that it has in the JSON. One is `None` if it had a meaning in no run.
    pub figures: Vec<(&'static str, Option<Estimate>)>,
}

/// How often a requirement is violated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probability {
    /// The runs that violated it.
    pub violated: u64,
    /// The runs that did not decide it.
    pub pending: u64,
    /// The share of runs that violated it.
    pub probability: f64,
    /// The exact 95% interval of Clopper and Pearson. Its upper end counts pending runs as violated.
    pub interval: [f64; 2],
    /// The first run that violated it.
    pub first_run: Option<u64>,
}

impl Statistics {
    /// The figure with this name, such as `mean` or `utilisation`.
    pub fn get(&self, figure: &str) -> Option<Estimate> {
        self.figures.iter().find(|(name, _)| *name == figure)?.1
    }

    pub(super) fn has_samples(&self) -> bool {
        self.get("count").is_none_or(|count| count.mean > 0.0)
    }
}

/// The figure that stands for its row.
pub fn main_figure(kind: Kind) -> &'static str {
    match kind {
        Kind::Observation | Kind::Average => "mean",
        Kind::Place => "mean_length",
        Kind::Transition => "utilisation",
    }
}

/// The rows of a point, in the order of a report.
pub fn statistics(tally: &Tally) -> Vec<(Kind, String, Statistics)> {
    let (total, mut quantiles) = (tally.blocks.total(), HashMap::new());
    let mut row = |kind: Kind, name: &str, moments: &[Moments]| {
        let names = kind.headings().iter().map(|(name, _)| *name);
        let estimates = moments.iter().map(|moments| estimate(moments, &mut quantiles));
        (kind, name.to_owned(), Statistics { figures: names.zip(estimates).collect() })
    };
    let mut rows = Vec::new();
    for (own, moments) in tally.layout.split(&total.figures) {
        rows.extend(Some(row(own.kind, &own.name, moments)).filter(|row| !own.is_optional || row.2.has_samples()));
    }
    let mut keyed: Vec<_> = total.keyed.into_iter().collect();
    keyed.sort_by_cached_key(|(name, _)| in_order_of_indices(name));
    for (name, mut moments) in keyed {
        // A run that lacks the row had no samples for it.
        if let Some(count) = moments.first_mut() {
            count.join(&Moments { count: total.runs as f64 - count.count, ..Moments::default() });
        }
        rows.push(row(Kind::Observation, &name, &moments));
    }
    rows.sort_by_key(|(kind, ..)| *kind);
    rows
}

fn in_order_of_indices(name: &str) -> Vec<impl Ord + use<>> {
    name.split(['(', ',', ')']).map(|part| super::axis::number(part).ok_or_else(|| part.to_owned())).collect()
}

fn estimate(&Moments { count, mean, squares }: &Moments, quantiles: &mut HashMap<u64, f64>) -> Option<Estimate> {
    let runs = count as u64;
    let interval = (runs > 1).then(|| {
        let quantile = *quantiles.entry(runs).or_insert_with(|| student(count - 1.0));
        let half = quantile * (squares / (count - 1.0) / count).sqrt();
        [mean - half, mean + half]
    });
    let interval = interval.filter(|ends| ends.iter().all(|end| end.is_finite()));
    (runs > 0 && mean.is_finite()).then_some(Estimate { mean, interval, runs })
}

fn student(freedom: f64) -> f64 {
    let z = NORMAL_QUANTILE;
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(student) if freedom < MANY => student.inverse_cdf(1.0 - TAIL),
        _ => {
            z + (z.powi(3) + z) / (4.0 * freedom)
                + (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * freedom * freedom)
        }
    }
}

pub fn probability(Verdicts { violated, pending, first_run }: Verdicts, runs: u64) -> Probability {
    let interval = [least_chance(violated, runs), most_chance(violated + pending, runs)];
    Probability { violated, pending, probability: violated as f64 / runs as f64, interval, first_run }
}

pub fn least_chance(events: u64, runs: u64) -> f64 {
    if events == 0 { 0.0 } else { beta_quantile(events as f64, (runs - events) as f64 + 1.0, TAIL) }
}

pub fn most_chance(events: u64, runs: u64) -> f64 {
    if events == runs { 1.0 } else { beta_quantile(events as f64 + 1.0, (runs - events) as f64, 1.0 - TAIL) }
}

/// `share` is one of the two tails.
fn beta_quantile(a: f64, b: f64, share: f64) -> f64 {
    if a > b {
        return 1.0 - beta_quantile(b, a, 1.0 - share);
    }
    if a >= MANY {
        // The expansion of Cornish and Fisher.
        let (z, sum) = (NORMAL_QUANTILE.copysign(share - 0.5), a + b);
        let deviation = (a * b / (sum + 1.0)).sqrt() / sum;
        let skew = 2.0 * (b - a) * (sum + 1.0).sqrt() / ((sum + 2.0) * (a * b).sqrt());
        let excess = 6.0 * ((b - a).powi(2) * (sum + 1.0) / (a * b * (sum + 2.0)) - 1.0) / (sum + 3.0);
        let terms = (z * z - 1.0) * skew / 6.0 + (z.powi(3) - 3.0 * z) * excess / 24.0
            - (2.0 * z.powi(3) - 5.0 * z) * skew * skew / 36.0;
        return a / sum + deviation * (z + terms);
    }
    if b >= RARITY * a {
        let gamma = Gamma::new(a, 1.0).map_or(f64::NAN, |gamma| gamma.inverse_cdf(share));
        return -(-gamma / (b + (a - 1.0) / 2.0)).exp_m1();
    }
    Beta::new(a, b).map_or(f64::NAN, |beta| beta.inverse_cdf(share))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: f64, expected: f64) {
        assert!((found - expected).abs() <= 1e-6 * expected, "{found} is not {expected}");
    }

    /// The expected values are SciPy's.
    #[test]
    fn quantiles_are_right_for_any_number_of_runs() {
        for (freedom, expected) in [
            (1.0, 12.7062047),
            (9.0, 2.26215716),
            (99.0, 1.98421695),
            (1999.0, 1.96115142),
            (2000.0, 1.96115083),
            (10000000.0, 1.95996422),
        ] {
            assert_close(student(freedom), expected);
        }
        for (events, runs, least, most) in [
            (0, 10, 0.0, 0.308497108),
            (3, 100, 0.00622997154, 0.085176053),
            (100, 100, 0.963783307, 1.0),
            (1, 1_000_000, 2.53178077e-08, 5.57163066e-06),
            (1_999, 10_000, 0.192099869, 0.207875287),
            (2_001, 10_000, 0.192296872, 0.208078168),
            (500_000, 1_000_000, 0.499019519, 0.500980481),
            (1_200, 1_000_000_000, 1.13305695e-06, 1.26986552e-06),
            (3, 1_000_000_000_000, 6.18672123e-13, 8.76727307e-12),
            (1_000_000_000, 1_000_000_000_000, 0.000999938052, 0.00100006195),
        ] {
            assert_close(least_chance(events, runs), least);
            assert_close(most_chance(events, runs), most);
        }
    }
}
