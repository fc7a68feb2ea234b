//! Decides how many runs a point needs for the precision that is asked.
//!
//! It looks only at whole prefixes of the runs, whose lengths follow from the runs before, so the answer does not
//! depend on who made them.

use super::Precision;
use super::estimate::{self, Estimate, Probability, Statistics, main_figure};
use super::plan::Plan;
use super::tally::{Layout, Tally};
use crate::Error;
use horolog_vm::report::sheet::Kind;

/// A figure that has been the same in every run may yet have rare other values, until there have been this many.
const RUNS_TO_TRUST_A_CONSTANT: u64 = 1000;
/// Each look aims this far beyond the runs that seem needed, so that there are few looks to be lucky at.
const MARGIN: f64 = 1.1;
const MOST_GROWTH: f64 = 4.0;

/// What a precision asks about, among the rows and requirements of a layout.
struct Target<'a> {
    precision: &'a Precision,
    /// `None` for all.
    name: Option<&'a str>,
    /// `None` for the main one.
    figure: Option<&'a str>,
    kinds: Vec<Kind>,
    has_requirements: bool,
}

/// What a look at a point's runs finds.
pub struct Judgement {
    pub is_precise: bool,
    /// The number of runs to come to before the next look, if more can help.
    pub next_goal: Option<u64>,
}

pub fn judge(plan: &Plan, tally: &Tally) -> Result<Judgement, Error> {
    let (runs, rows) = (tally.blocks.runs(), estimate::statistics(tally));
    let (mut growth, mut is_within_reach) = (0f64, true);
    for precision in &plan.precision {
        let target = Target::new(precision, &tally.layout)?;
        let mut estimates = target.estimates(&rows).peekable();
        if estimates.peek().is_none() && !target.has_requirements {
            growth = growth.max(MOST_GROWTH);
        }
        growth = estimates.map(|estimate| target.growth_for(estimate, runs)).fold(growth, f64::max);
        let requirements = tally.layout.requirements.iter().zip(&tally.verdicts);
        for (_, &verdicts) in requirements.filter(|(name, _)| target.has_requirements && target.names(name)) {
            let Probability { probability, interval: [least, most], .. } = estimate::probability(verdicts, runs);
            // More runs do nothing about the part of the interval that the pending ones make.
            let (allowed, pending) = (target.allowed(probability), verdicts.pending as f64 / runs as f64 / 2.0);
            let has_room = pending == 0.0 || pending * MARGIN < allowed;
            is_within_reach &= has_room || (most - least) / 2.0 <= allowed;
            let room = if has_room { allowed - pending } else { allowed };
            growth = growth.max((((most - least) / 2.0 - pending) / room).powi(2));
        }
    }
    let next_goal = (growth > 1.0).then(|| (runs as f64 * (growth * MARGIN).min(MOST_GROWTH)).ceil() as u64);
    Ok(Judgement { is_precise: is_within_reach && next_goal.is_none(), next_goal })
}

/// Fails if a precision names nothing that the layout has.
pub fn check(plan: &Plan, layout: &Layout) -> Result<(), Error> {
    plan.precision.iter().try_for_each(|precision| Target::new(precision, layout).map(drop))
}

/// A name without its indices.
pub fn family(name: &str) -> String {
    name.split(['(', ')']).step_by(2).collect()
}

impl<'a> Target<'a> {
    fn new(precision: &'a Precision, layout: &Layout) -> Result<Self, Error> {
        let target = |name, figure, kinds: &[Kind], has_requirements| {
            Self { precision, name, figure, kinds: kinds.to_vec(), has_requirements }.narrowed(layout)
        };
        let Some(subject) = precision.subject.as_deref() else {
            return (target(None, None, &[Kind::Observation, Kind::Average], false))
                .or_else(|| target(None, None, &[], true))
                .or_else(|| target(None, None, &Kind::ALL, false))
                .ok_or_else(|| {
                    Error::Options("`--precision` needs a statistic or a requirement, and the model has none".into())
                });
        };
        let with_figure =
            || subject.rsplit_once('.').and_then(|(name, figure)| target(Some(name), Some(figure), &Kind::ALL, false));
        target(Some(subject), None, &Kind::ALL, true).or_else(with_figure).ok_or_else(|| {
            let stem = subject.rsplit_once('.').map(|(stem, _)| family(stem));
            if let Some(row) = layout.rows.iter().find(|row| Some(family(&row.name)) == stem) {
                let figures: Vec<_> =
                    row.kind.headings().iter().take(row.figures.into()).map(|(name, _)| *name).collect();
                let (name, figures) = (&row.name, figures.join("`, `"));
                let is_abridged = usize::from(row.figures) < row.kind.headings().len();
                let hint = if is_abridged { "; for more, `report` it `with quantiles`" } else { "" };
                return Error::Options(format!(
                    "`--precision` names `{subject}`, but `{name}` has only `{figures}`{hint}"
                ));
            }
            let rows = layout.rows.iter().map(|row| &row.name);
            let mut names: Vec<_> =
                rows.chain(&layout.keyed).chain(&layout.requirements).map(|name| family(name)).collect();
            names.dedup();
            names.truncate(12);
            let others = if names.is_empty() { String::new() } else { format!("; there are `{}`", names.join("`, `")) };
            Error::Options(format!("`--precision` names `{subject}`, which is no statistic or requirement{others}"))
        })
    }

    /// Keeps only the kinds that have such a row, if anything does.
    fn narrowed(mut self, layout: &Layout) -> Option<Self> {
        let has_figure = |kind: Kind, figures: usize| {
            kind.headings().iter().take(figures).any(|(name, _)| self.figure.is_none_or(|figure| figure == *name))
        };
        let is_keyed = layout.keyed.iter().any(|keyed| self.name.is_none_or(|name| family(name) == *keyed));
        let has_row = |&kind: &Kind| {
            kind == Kind::Observation && is_keyed && has_figure(kind, usize::MAX)
                || (layout.rows.iter())
                    .any(|row| row.kind == kind && self.names(&row.name) && has_figure(kind, row.figures.into()))
        };
        self.kinds = self.kinds.iter().copied().filter(has_row).collect();
        self.has_requirements &= layout.requirements.iter().any(|name| self.names(name));
        (self.has_requirements || !self.kinds.is_empty()).then_some(self)
    }

    fn names(&self, row: &str) -> bool {
        self.name.is_none_or(|name| name == row || name == family(row))
    }

    fn estimates(&self, rows: &[(Kind, String, Statistics)]) -> impl Iterator<Item = Option<Estimate>> {
        let named = rows.iter().filter(|(kind, name, _)| self.kinds.contains(kind) && self.names(name));
        named.map(|(kind, _, statistics)| statistics.get(self.figure.unwrap_or(main_figure(*kind))))
    }

    /// How many times as many runs it seems to need.
    fn growth_for(&self, estimate: Option<Estimate>, runs: u64) -> f64 {
        let until_trusted = RUNS_TO_TRUST_A_CONSTANT as f64 / runs as f64;
        match estimate {
            None if self.name.is_none() => until_trusted,
            Some(Estimate { mean, .. }) if self.allowed(mean) == 0.0 => MOST_GROWTH,
            Some(Estimate { interval: Some([least, most]), .. }) if least == most => until_trusted,
            Some(Estimate { mean, interval: Some([least, most]), runs: sampled }) => {
                let until_enough = super::plan::LEAST_RUNS_TO_JUDGE as f64 / sampled as f64;
                ((most - least) / 2.0 / self.allowed(mean)).powi(2).max(until_enough)
            }
            _ => MOST_GROWTH,
        }
    }

    /// The greatest half-width.
    fn allowed(&self, estimate: f64) -> f64 {
        self.precision.half_width.to_f64() * if self.precision.is_relative { estimate.abs() } else { 1.0 }
    }
}
