//! Runs generated models in every way that Horolog can run them, and demands the same run.
//!
//! `HOROLOG_SEEDS=from..to cargo test --test generated -- --nocapture` tries other seeds, and prints a summary.
//! A range of one seed prints its model too. `HOROLOG_ENGINES_ONLY=1` leaves out the hooks and the laws, for long sweeps.

mod case;
mod check;
mod dice;
mod generate;
mod run;
mod shrink;
mod summary;

use check::Failure;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;
use summary::Summary;

const USUAL_SEEDS: Range<u64> = 0..300;
/// Shrinking is slow, so only the first few failures of a kind are shown.
const SHOWN_OF_A_KIND: usize = 2;

#[test]
fn generated_models_run_alike() {
    let chosen = std::env::var("HOROLOG_SEEDS").ok().map(|text| parse_seeds(&text).expect("HOROLOG_SEEDS=from..to"));
    let (seeds, summary) = (Mutex::new(chosen.clone().unwrap_or(USUAL_SEEDS)), Mutex::default());
    if let Some(only) = chosen.as_ref().filter(|seeds| seeds.end == seeds.start + 1) {
        println!("{}\n", generate::case(only.start));
    }
    let next_seed = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(next_seed).for_each(|seed| try_seed(seed, &summary)));
        }
    });
    let summary: Summary = summary.into_inner().unwrap();
    println!("{summary}");
    assert!(summary.failures.is_empty(), "some models failed");
    if chosen.is_none() {
        assert!(summary.valid * 10 > summary.cases * 9, "too few models are valid");
        assert!(summary.long_enough * 2 > summary.cases, "too few runs last");
    }
}

fn parse_seeds(text: &str) -> Option<Range<u64>> {
    let (from, to) = text.split_once("..")?;
    Some(from.parse().ok()?..to.parse().ok()?)
}

fn try_seed(seed: u64, summary: &Mutex<Summary>) {
    let case = generate::case(seed);
    let outcome = check::check(&case);
    let mut summary = summary.lock().unwrap();
    summary.add(seed, &outcome);
    if let Err(failure) = outcome
        && summary.failures[failure.kind].len() <= SHOWN_OF_A_KIND
    {
        drop(summary);
        let (case, Failure { kind, details }) = shrink::shrink(case, failure);
        println!("seed {seed}: {kind}\n{details}\n{case}\n");
    }
}
