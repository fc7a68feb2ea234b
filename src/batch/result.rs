//! The result of a batch, as a caller reads it.

use super::estimate::{self, Probability, Statistics};
use super::ledger::{Account, Ledger};
use super::plan::Bounds;
use super::stopping::family;
use super::{Faults, Shard};
use crate::RunOptions;
use crate::report::{Rows, Section};
use horolog_vm::report::sheet::Kind;
use std::fmt;

/// What the runs of a batch say together. It displays as the command's text, and serialises as its JSON.
pub struct Batch {
    pub(super) ledger: Ledger,
    is_complete: bool,
}

/// The runs with one value of each varied `param`.
pub struct Point<'a> {
    ledger: &'a Ledger,
    position: usize,
    pub(super) rows: Vec<(Kind, String, Statistics)>,
}

impl Batch {
    pub(super) fn new(mut ledger: Ledger) -> Self {
        ledger.spool.sort();
        let is_complete = ledger.missing().next().is_none();
        Self { ledger, is_complete }
    }

    /// The points that have runs, with the last `param` changing fastest.
    pub fn points(&self) -> impl Iterator<Item = Point<'_>> {
        self.accounts().map(|(position, _)| self.point(position))
    }

    /// The names of the varied `param`s.
    pub fn params(&self) -> impl Iterator<Item = &str> {
        self.ledger.plan.axes.iter().map(|(name, _)| name.as_str())
    }

    /// The runs at all points.
    pub fn runs(&self) -> u64 {
        self.ledger.runs()
    }

    /// Whether all the runs were made. If it was interrupted, the figures are of those that were.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Which share of a batch this is, unless it is the whole.
    pub fn shard(&self) -> Option<Shard> {
        Some(self.ledger.shard).filter(|shard| *shard != Shard::WHOLE)
    }

    /// Whether any run violated a requirement.
    pub fn is_violated(&self) -> bool {
        self.accounts().flat_map(|(_, account)| &account.tally.verdicts).any(|verdicts| verdicts.violated > 0)
    }

    /// Whether any run ended in a fault.
    pub fn has_faults(&self) -> bool {
        self.accounts().any(|(_, account)| account.tally.faults.is_some())
    }

    /// How many points are not as precise as was asked: they came to `max_runs`, or have too many pending runs.
    pub fn imprecise_points(&self) -> usize {
        self.accounts().filter(|(_, account)| account.is_precise == Some(false)).count()
    }

    pub(super) fn point(&self, position: usize) -> Point<'_> {
        Point { ledger: &self.ledger, position, rows: estimate::statistics(&self.ledger.accounts[position].tally) }
    }

    pub(super) fn accounts(&self) -> impl Iterator<Item = (usize, &Account)> {
        self.ledger.accounts.iter().enumerate().filter(|(_, account)| account.tally.blocks.runs() > 0)
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("runs", &self.runs())
            .field("is_complete", &self.is_complete)
            .finish_non_exhaustive()
    }
}

impl<'a> Point<'a> {
    /// Each varied `param`, and its value here.
    pub fn params(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.ledger.plan.params(self.position)
    }

    /// Those, as in `lambda=0.9, N=2`.
    pub fn label(&self) -> String {
        self.ledger.plan.label(self.position)
    }

    /// How many runs were made, those with a fault included.
    pub fn runs(&self) -> u64 {
        self.account().tally.blocks.runs()
    }

    /// Whether it is as precise as was asked, if anything was and it has all its runs.
    pub fn is_precise(&self) -> Option<bool> {
        self.account().is_precise
    }

    /// How many runs a violation ended. Their figures cover the time up to it.
    pub fn stopped(&self) -> u64 {
        self.account().tally.stopped
    }

    /// The runs that ended in a fault, if any did. Their figures cover the time up to it.
    pub fn faults(&self) -> Option<&'a Faults> {
        self.account().tally.faults.as_ref()
    }

    /// The statistics of `observe` statements.
    pub fn observations(&self) -> Section<'_, Statistics> {
        self.section(Kind::Observation)
    }

    /// The statistics of `average` declarations.
    pub fn averages(&self) -> Section<'_, Statistics> {
        self.section(Kind::Average)
    }

    /// The statistics of places and queues.
    pub fn places(&self) -> Section<'_, Statistics> {
        self.section(Kind::Place)
    }

    /// The statistics of transitions.
    pub fn transitions(&self) -> Section<'_, Statistics> {
        self.section(Kind::Transition)
    }

    /// How often each invariant, and then each property, is violated.
    pub fn requirements(&self) -> Section<'a, Probability> {
        let (tally, runs) = (&self.account().tally, self.runs());
        let names = &tally.layout.requirements;
        by_family(names, |name| name, move |position| estimate::probability(tally.verdicts[position], runs))
    }

    /// The `param`s that are set or varied, and the options, with which [`crate::Model::run`] repeats a run.
    pub fn repetition(&self, run: u64) -> (Vec<(&'a str, &'a str)>, RunOptions) {
        let (definition, Bounds { until, warmup, steps }) =
            (&self.ledger.plan.run, self.account().tally.bounds.clone());
        let set = definition.set.iter().map(|(param, value)| (param.as_str(), value.as_str()));
        (set.chain(self.params()).collect(), RunOptions { run, until, warmup, steps, ..definition.options() })
    }

    pub(super) fn section(&self, kind: Kind) -> Section<'_, Statistics> {
        let rows =
            &self.rows[self.rows.partition_point(|row| row.0 < kind)..self.rows.partition_point(|row| row.0 <= kind)];
        by_family(rows, |row| &row.1, move |position| rows[position].2.clone())
    }

    pub(super) fn requirement_names(&self) -> &'a [String] {
        &self.account().tally.layout.requirements
    }

    pub(super) fn account(&self) -> &'a Account {
        &self.ledger.accounts[self.position]
    }
}

fn by_family<'a, R, T>(
    rows: &'a [R],
    name: fn(&R) -> &String,
    read: impl Fn(usize) -> T + Copy + 'a,
) -> Section<'a, T> {
    let mut end = 0;
    let families = rows.chunk_by(|a, b| family(name(a)) == family(name(b))).map(|members| {
        let start = end;
        end += members.len();
        Rows::new(family(name(&members[0])), members.len(), move |row| (name(&members[row]).clone(), read(start + row)))
    });
    families.collect()
}
