//! No run does what a complete search says that none can.

use crate::case::Case;
use crate::check::Failure;
use crate::dice::Dice;
use crate::run::{self, Wilful};
use horolog::explore::{Bound, Verdict};
use horolog::report::{self, End};
use horolog::{Engine, Exploration, Hooks, Model, Policy, Report, RunOptions};
use horolog_vm::program::FaultKind;

const RUNS: u64 = 16;
const STEPS: u64 = 150;
/// For a search that has none.
const HORIZON: u64 = 40;
/// Statistics are `Float`s.
const ROUNDING: f64 = 1e-9;

pub fn stay_within(model: &Model, case: &Case, found: &Exploration) -> Result<(), Failure> {
    let until = case.options.until.clone().or(Some(HORIZON.into()));
    (0..RUNS).try_for_each(|seed| {
        let policy = [Policy::First, Policy::Last].get(seed as usize).copied().unwrap_or(Policy::Random);
        let (until, steps, ndr) = (until.clone(), Some(STEPS), Some(policy));
        let options = RunOptions { until, steps, seed, ndr, engine: Engine::Vm, ..RunOptions::default() };
        // Random delays hardly ever end at a bound, where steps meet.
        let is_wilful = seed >= RUNS / 3;
        let chooser = &mut |_: &_| Box::new(Wilful(Dice::new(seed))) as _;
        let hooks = Hooks { chooser: is_wilful.then_some(chooser), ..Hooks::default() };
        let report = run::run(model, &options, hooks)?.report;
        let may_wait_for_ever = (is_wilful || policy == Policy::Last) && case.text().contains("inf]");
        surprise(found, &report, may_wait_for_ever).map_or(Ok(()), |kind| {
            Err(Failure::new(kind, format!("seed {seed}, {policy:?}, wilful: {is_wilful}\n{report}\n{found}")))
        })
    })
}

fn surprise(found: &Exploration, report: &Report, may_wait_for_ever: bool) -> Option<&'static str> {
    let is_refuted = |(name, requirement): (String, report::Requirement)| {
        requirement.verdict == report::Verdict::Violated && found.requirements().get(&name) == Some(Verdict::Holds)
    };
    let escapes = |(name, seen): (String, report::Observation)| {
        let Some((least, most)) = seen.min.zip(seen.max) else { return false };
        found.bounds().get(&name).is_none_or(|bounds| {
            limit(&bounds.min).is_some_and(|min| least < min - ROUNDING)
                || limit(&bounds.max).is_some_and(|max| most > max + ROUNDING)
        })
    };
    match report.end() {
        End::Fault(kind) if kind != FaultKind::Zeno && found.all_hold() => Some("a run faults"),
        _ if report.requirements().iter().any(is_refuted) => Some("a run violates what holds"),
        _ if report.observations().iter().any(escapes) => Some("a run leaves the bounds"),
        End::Quiescent if !may_wait_for_ever && found.deadlock() == Some(false) => Some("a run comes to a deadlock"),
        _ => None,
    }
}

fn limit(bound: &Bound) -> Option<f64> {
    match bound {
        Bound::Exact(exact) => Some(exact.to_f64()),
        Bound::Float(float) => Some(*float),
        Bound::Infinite | Bound::Beyond(_) => None,
    }
}
