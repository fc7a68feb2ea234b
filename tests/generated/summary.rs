//! Counts how the cases came out.

use crate::check::{Failure, Outcome};
use horolog::report::End;
use std::collections::BTreeMap;
use std::fmt;

/// A run with fewer steps shows little.
const LONG_ENOUGH: u64 = 20;

#[derive(Default)]
pub struct Summary {
    pub cases: u64,
    pub valid: u64,
    pub long_enough: u64,
    steps: u64,
    ends: BTreeMap<&'static str, u64>,
    faults: BTreeMap<&'static str, u64>,
    /// The seeds, by the title of the error without the names in it.
    refusals: BTreeMap<String, Vec<u64>>,
    /// The seeds, by the kind of failure.
    pub failures: BTreeMap<&'static str, Vec<u64>>,
}

pub fn without_names(title: &str) -> String {
    title.split('`').step_by(2).collect::<Vec<_>>().join("…")
}

impl Summary {
    pub fn add(&mut self, seed: u64, outcome: &Result<Outcome, Failure>) {
        self.cases += 1;
        match outcome {
            Ok(Outcome::Ran { end, steps }) => {
                self.valid += 1;
                self.steps += steps;
                self.long_enough += u64::from(*steps >= LONG_ENOUGH);
                *self.ends.entry(end.name()).or_default() += 1;
                if let End::Fault(kind) = end {
                    *self.faults.entry(kind.name()).or_default() += 1;
                }
            }
            Ok(Outcome::Refused(title)) => {
                self.refusals.entry(without_names(title)).or_default().push(seed);
            }
            Err(failure) => self.failures.entry(failure.kind).or_default().push(seed),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, valid, long_enough, steps, ends, faults, .. } = self;
        writeln!(
            f,
            "{cases} models, {valid} valid, {long_enough} with {LONG_ENOUGH} steps or more, {steps} steps in all"
        )?;
        writeln!(f, "ends: {ends:?}\nfaults: {faults:?}")?;
        let refusals = self.refusals.iter().map(|(title, seeds)| ("refused", title.as_str(), seeds));
        let failures = self.failures.iter().map(|(kind, seeds)| ("FAILED", *kind, seeds));
        refusals.chain(failures).try_for_each(|(verdict, why, seeds)| {
            writeln!(f, "{verdict} {}: {why}; seeds such as {:?}", seeds.len(), &seeds[..seeds.len().min(8)])
        })
    }
}
