//! What is true of every report. The engines share one lowering, so their agreement cannot show its mistakes.

use super::Failure;
use crate::case::Case;
use crate::run::Heard;
use horolog::Report;
use horolog::report::Place;
use std::fmt::Debug;

const ROUNDING: f64 = 1e-9;

pub fn hold(case: &Case, report: &Report, heard: &Heard) -> Result<(), Failure> {
    for rows in report.places().families() {
        for (instance, row) in (0..).zip(rows.iter()) {
            let departures = heard.departures.get(&(rows.family().to_owned(), instance)).copied().unwrap_or(0);
            place(case, case.capacities.get(own_name(rows.family())).copied(), departures, &row)?;
        }
    }
    for rows in report.transitions().families() {
        let most = if case.unlimited.contains(own_name(rows.family())) { None } else { Some(1.0) };
        for row @ (_, transition) in &rows.iter().collect::<Vec<_>>() {
            demand("a utilisation is no share", ascend([Some(0.0), transition.utilisation, most]), row)?;
            demand("an active phase is negative", ascend([Some(0.0), transition.mean_active]), row)?;
            demand("an interruption is no firing", transition.interruptions <= transition.firings, row)?;
        }
    }
    for row @ (_, samples) in &report.observations().iter().collect::<Vec<_>>() {
        let [p50, p90, p99] = samples.quantiles.unwrap_or_default();
        let ordered =
            ascend([samples.min, samples.mean, samples.max]) && ascend([samples.min, p50, p90, p99, samples.max]);
        demand("an observation's figures are out of order", ordered, row)?;
    }
    for row @ (_, average) in &report.averages().iter().collect::<Vec<_>>() {
        demand("an average is outside its extremes", ascend([average.min, average.mean, average.max]), row)?;
    }
    Ok(())
}

fn place(
    case: &Case,
    capacity: Option<u64>,
    departures: u64,
    row @ (_, place): &(String, Place),
) -> Result<(), Failure> {
    demand("a place is over its capacity", capacity.is_none_or(|capacity| place.max_length <= capacity), row)?;
    demand("a place holds more than its greatest length", place.tokens <= place.max_length, row)?;
    let lengths = [Some(0.0), place.marked, place.mean_length, Some(place.max_length as f64)];
    demand("a place's lengths are out of order", ascend(lengths) && ascend([place.marked, Some(1.0)]), row)?;
    demand("a stay is negative", ascend([Some(0.0), place.mean_stay]), row)?;
    // The arrivals that a report counts start at the warm-up, and the recorded departures at 0.
    let conserved = match case.options.warmup {
        Some(_) => place.arrivals <= place.tokens + departures,
        None => place.arrivals == place.tokens + departures,
    };
    demand("tokens are not conserved", conserved, &(row, "departures", departures))
}

/// Without the names of the segments around it.
fn own_name(family: &str) -> &str {
    family.rsplit('.').next().unwrap_or(family)
}

/// Those figures that are there.
fn ascend<const N: usize>(figures: [Option<f64>; N]) -> bool {
    figures.into_iter().flatten().is_sorted_by(|a, b| *a <= b + ROUNDING * b.abs().max(1.0))
}

fn demand(law: &'static str, holds: bool, row: &impl Debug) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::new(law, format!("{row:?}"))) }
}
