//! Runs generated models in every way that Horolog can run them, and demands the same run. Explores others in every
//! way, and demands answers that agree with each other and with runs.
//!
//! `HOROLOG_SEEDS=from..to cargo test --test generated -- --nocapture` tries other seeds, and prints a summary.
//! A range of one seed prints its model too. `HOROLOG_ENGINES_ONLY=1` leaves out the hooks and the laws, for long sweeps.

mod batched;
mod case;
mod check;
mod counted;
mod dice;
mod explored;
mod generate;
#[path = "../binary/page.rs"]
mod page;
mod run;
mod shrink;
mod summary;
mod sweep;

use case::Case;
use summary::Summary;
use sweep::{Sweep, chosen_seeds};

#[test]
fn generated_models_run_alike() {
    let sweep = Sweep { usual_seeds: 0..300, generate: generate::case, check: check::check, show: Case::to_string };
    let mut summary = Summary::default();
    sweep.run().iter().for_each(|(seed, outcome)| summary.add(*seed, outcome));
    println!("{summary}");
    assert!(summary.failures.is_empty(), "some models failed");
    if chosen_seeds().is_none() {
        assert!(summary.valid * 10 > summary.cases * 9, "too few models are valid");
        assert!(summary.long_enough * 2 > summary.cases, "too few runs last");
    }
}
