//! Neither a reduction, nor the method, nor the number of jobs changes an answer.

use super::witnesses;
use crate::case::Case;
use crate::check::{FASTEST, Failure};
use horolog::explore::{Bound, Bounds, End, Search};
use horolog::{Engine, Exploration, ExploreOptions, Model};
use std::ops::ControlFlow;

const MEMORY: usize = 4 << 20;
/// A search is given up after so many edges, those of its earlier attempts included.
const MOST_EDGES: u64 = 30_000;
/// For a grid whose states would otherwise have no end.
const GRID_HORIZON: u64 = 7;

pub fn usual_options(case: &Case) -> ExploreOptions {
    let until = case.options.until.clone();
    ExploreOptions { until, jobs: Some(1), max_memory: Some(MEMORY), engine: Engine::Vm, ..ExploreOptions::default() }
}

/// Also replays any counterexample, and gives its file.
pub fn explore(model: &Model, options: &ExploreOptions) -> Result<(Exploration, Option<Vec<u8>>), Failure> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let (path, flags) = (folder.path().join("counterexample"), flags(options));
    let (mut earlier, mut edges) = (0, 0);
    let found =
        model.explore_with(&ExploreOptions { counterexample: Some(path.clone()), ..options.clone() }, |so_far| {
            earlier += if so_far.edges < edges { edges } else { 0 };
            edges = so_far.edges;
            if earlier + edges < MOST_EDGES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    let found = found.map_err(|error| Failure::new("a search ends in an error", format!("{flags}: {error}")))?;
    witnesses::counterexample_replays(model, &found, &path)
        .map_err(|Failure { kind, details }| Failure::new(kind, format!("{flags}: {details}\n{found}")))?;
    Ok((found, std::fs::read(path).ok()))
}

/// Gives the answer of the usual search.
pub fn agree(model: &Model, case: &Case) -> Result<Exploration, Failure> {
    let usual = usual_options(case);
    let (found, file) = explore(model, &usual)?;
    if is_too_large(&found) {
        return Ok(found);
    }
    let (shared, shared_file) = explore(model, &ExploreOptions { jobs: Some(3), engine: FASTEST, ..usual.clone() })?;
    if !is_too_large(&shared) && (shared.to_string() != found.to_string() || shared_file != file) {
        return Err(Failure::new("jobs or the engine change the answer", format!("{found}\n{shared}")));
    }
    let against = |kind, expected: &Exploration, options: ExploreOptions| {
        let (other, _) = explore(model, &options)?;
        match difference(expected, &other) {
            Some(what) => Err(Failure::new(kind, format!("{what} with {}:\n{other}not:\n{expected}", flags(&options)))),
            None => Ok(other),
        }
    };
    against("symmetry changes the answer", &found, ExploreOptions { symmetry: false, ..usual.clone() })?;
    let plain = against("a reduction changes the answer", &found, ExploreOptions { reduce: false, ..usual.clone() })?;
    if found.end() == End::Uncovered && plain.is_complete() {
        return Err(Failure::new("a reduction loses the answer", format!("{found}not:\n{plain}")));
    }

    let kind = "the method changes the answer";
    let by = |method, options: &ExploreOptions| ExploreOptions { method: Some(method), ..options.clone() };
    if found.method() == Search::Grid {
        against(kind, &found, by(Search::Zones, &usual))?;
    } else if against(kind, &found, by(Search::Grid, &usual))?.method() == Search::Zones {
        let bounded = ExploreOptions { until: Some(GRID_HORIZON.into()), ..usual };
        against(kind, &explore(model, &bounded)?.0, by(Search::Grid, &bounded))?;
    }
    Ok(found)
}

fn is_too_large(found: &Exploration) -> bool {
    matches!(found.end(), End::Memory | End::Interrupted)
}

fn flags(ExploreOptions { method, until, jobs, reduce, symmetry, .. }: &ExploreOptions) -> String {
    let flags = [
        method.map(|method| format!("--method {}", method.name())),
        until.as_ref().map(|until| format!("--until {until}")),
        jobs.map(|jobs| format!("--jobs {jobs}")),
        (!reduce).then(|| "--no-reduce".to_owned()),
        (!symmetry).then(|| "--no-symmetry".to_owned()),
    ];
    flags.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Of two violations, either may be found first. A search that is not complete claims only what it found.
fn difference(a: &Exploration, b: &Exploration) -> Option<&'static str> {
    [(a, b), (b, a)].into_iter().filter(|(whole, _)| whole.is_complete()).find_map(|(whole, other)| {
        let is_within = |(name, inner): (String, Bounds)| {
            let outer = whole.bounds().get(&name);
            outer.is_some_and(|outer| admits(&outer.min, &inner.min, true) && admits(&outer.max, &inner.max, false))
        };
        if matches!(other.end(), End::Violation | End::Fault(_)) {
            Some("another end")
        } else if other.deadlock().is_some_and(|deadlock| Some(deadlock) != whole.deadlock()) {
            Some("another answer on deadlock")
        } else if other.is_complete() && !whole.requirements().iter().eq(other.requirements().iter()) {
            Some("another verdict")
        } else {
            (!other.bounds().iter().all(is_within)).then_some("other bounds")
        }
    })
}

/// Whether a bound can be as far out as another.
fn admits(outer: &Bound, inner: &Bound, is_least: bool) -> bool {
    match (outer, inner) {
        (Bound::Infinite | Bound::Beyond(_), _) => true,
        (Bound::Exact(outer), Bound::Exact(inner)) => outer == inner || (outer < inner) == is_least,
        (Bound::Exact(outer), Bound::Beyond(inner)) => outer != inner && (outer < inner) == is_least,
        (Bound::Float(outer), Bound::Float(inner)) => outer == inner || (outer < inner) == is_least,
        _ => false,
    }
}
