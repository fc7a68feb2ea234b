//! What a search says can happen does happen in a run.

use super::generate::NOTE;
use super::searches::{explore, usual_options};
use crate::case::Case;
use crate::check::{Failure, load};
use crate::run;
use horolog::explore::{Bound, End, Verdict};
use horolog::{Engine, Exploration, Model, Replay, RunOptions, report};
use std::path::Path;

/// Further than any constant of a model reaches.
const FAR: i64 = 25;

pub fn counterexample_replays(model: &Model, found: &Exploration, path: &Path) -> Result<(), Failure> {
    if let Some(unproved) = found.diagnostics().iter().find(|warning| warning.title.starts_with("internal error")) {
        return Err(Failure::new("no run shows what a search found", &unproved.title));
    }
    if !matches!(found.end(), End::Violation | End::Fault(_)) && found.deadlock() != Some(true) {
        return Ok(());
    }
    let options = Replay::read(path).map_err(|error| Failure::new("there is no counterexample", error))?.options();
    let report = run::plain(model, &RunOptions { engine: Engine::Vm, ..options })?.report;
    let is_violated = |name: &str| {
        report.requirements().get(name).is_some_and(|requirement| requirement.verdict == report::Verdict::Violated)
    };
    let repeats = match found.end() {
        End::Violation => {
            found.requirements().iter().any(|(name, verdict)| verdict == Verdict::Violated && is_violated(&name))
        }
        End::Fault(kind) => report.end() == report::End::Fault(kind),
        _ => report.end() == report::End::Quiescent,
    };
    if repeats { Ok(()) } else { Err(Failure::new("a counterexample replays to another end", report)) }
}

/// An assertion that the samples keep clear of a bound must fail.
pub fn bounds_are_reached(case: &Case, found: &Exploration) -> Result<(), Failure> {
    let Some(bounds) = found.bounds().get("noted") else { return Ok(()) };
    for (bound, inside, outwards) in [(bounds.min, ">", -1), (bounds.max, "<", 1)] {
        let limit = match bound {
            Bound::Exact(exact) if exact.epsilon != Default::default() => {
                format!("{} - ({outwards}) / 8", exact.rational)
            }
            Bound::Exact(exact) | Bound::Beyond(exact) => exact.rational.to_string(),
            Bound::Infinite => (outwards * FAR).to_string(),
            Bound::Float(_) => continue,
        };
        let (mut strict, checked) = (case.clone(), format!("{{ {NOTE}; assert sample {inside} {limit} }}"));
        strict.declarations.iter_mut().for_each(|text| *text = text.replace(NOTE, &checked));
        let model = load(&strict)?.map_err(|title| Failure::new("a variant is refused", title))?;
        if explore(&model, &usual_options(case))?.0.is_complete() {
            return Err(Failure::new("a bound is not reached", format!("all samples are {inside} {limit}\n{found}")));
        }
    }
    Ok(())
}
