//! What some runs of one point have come to.

use super::moments::Blocks;
use super::plan::Bounds;
use crate::report::{End, Verdict};
use crate::{Diagnostic, Model, Program};
use horolog_vm::program::Storage;
use horolog_vm::report::sheet::{self, Kind, Sheet};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const MOST_NAMED_FAULTS: usize = 20;

/// The names of a point's figures and requirements.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub rows: Vec<Row>,
    pub requirements: Vec<String>,
    /// The observations whose rows show only as the model runs.
    pub keyed: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub kind: Kind,
    pub name: String,
    pub figures: u8,
    /// Whether it is left out if it has no samples.
    pub is_optional: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Many points have the same one, so it is stored apart.
    #[serde(skip)]
    pub layout: Arc<Layout>,
    pub bounds: Bounds,
    pub blocks: Blocks,
    /// For each requirement.
    pub verdicts: Vec<Verdicts>,
    /// The runs that a violation ended.
    pub stopped: u64,
    pub faults: Option<Faults>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Verdicts {
    pub violated: u64,
    pub pending: u64,
    pub first_run: Option<u64>,
}

/// The runs of a point that ended in a fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Faults {
    /// How many there were.
    pub count: u64,
    /// The numbers of the first twenty.
    pub runs: Vec<u64>,
    /// The kind of the first one's fault, as the JSON of a run names it.
    pub kind: String,
    /// What that fault was.
    pub message: String,
    /// Its file and line.
    pub place: Option<String>,
}

impl Layout {
    pub fn of(program: &Program) -> Self {
        let row =
            |sheet::Row { kind, name, figures, is_optional }| Row { kind, name, figures: figures as u8, is_optional };
        let keyed = program.observations.iter().filter(|one| matches!(one.storage, Some(Storage::Sparse(_))));
        Self {
            rows: sheet::rows(program).into_iter().map(row).collect(),
            requirements: sheet::requirements(program),
            keyed: keyed.map(|observation| observation.family.name()).collect(),
        }
    }

    pub fn figures(&self) -> usize {
        self.rows.iter().map(|row| usize::from(row.figures)).sum()
    }

    /// Each row, with its part of a list of figures.
    pub fn split<'a, T>(&'a self, mut figures: &'a [T]) -> impl Iterator<Item = (&'a Row, &'a [T])> {
        self.rows.iter().map_while(move |row| Some((row, figures.split_off(..row.figures.into())?)))
    }
}

impl Tally {
    pub fn new(layout: Arc<Layout>, bounds: Bounds) -> Self {
        Self { verdicts: vec![Verdicts::default(); layout.requirements.len()], layout, bounds, ..Self::default() }
    }

    /// The run comes after all that are here.
    #[inline]
    pub fn push(&mut self, run: u64, sheet: &Sheet, end: End, diagnostic: Option<&Diagnostic>, model: &Model) {
        self.blocks.push(run, sheet);
        for (verdicts, verdict) in self.verdicts.iter_mut().zip(&sheet.verdicts) {
            verdicts.pending += u64::from(*verdict == Verdict::Pending);
            verdicts.violated += u64::from(*verdict == Verdict::Violated);
            verdicts.first_run = verdicts.first_run.or((*verdict == Verdict::Violated).then_some(run));
        }
        self.stopped += u64::from(end == End::Violation);
        if let End::Fault(kind) = end {
            let faults = self.faults.get_or_insert_with(|| Faults {
                count: 0,
                runs: Vec::new(),
                kind: kind.name().to_owned(),
                message: diagnostic.map(|diagnostic| diagnostic.title.clone()).unwrap_or_default(),
                place: diagnostic.and_then(|fault| Some(model.location(fault.labels.first()?.0).to_string())),
            });
            faults.count += 1;
            faults.runs.extend((faults.runs.len() < MOST_NAMED_FAULTS).then_some(run));
        }
    }

    /// They have no run in common.
    pub fn absorb(&mut self, other: Self) {
        if self.blocks.runs() == 0 {
            *self = Self { blocks: Blocks::default(), ..other };
            return self.blocks.absorb(other.blocks);
        }
        self.blocks.absorb(other.blocks);
        for (ours, theirs) in self.verdicts.iter_mut().zip(other.verdicts) {
            ours.violated += theirs.violated;
            ours.pending += theirs.pending;
            ours.first_run = ours.first_run.into_iter().chain(theirs.first_run).min();
        }
        self.stopped += other.stopped;
        self.faults = self.faults.take().into_iter().chain(other.faults).reduce(Faults::joined);
    }

    /// Whether one from a file agrees with its layout and with itself.
    pub fn is_sound(&self, runs: std::ops::Range<u64>) -> bool {
        if !self.blocks.is_sound(runs, self.layout.figures()) {
            return false;
        }
        let runs = self.blocks.runs();
        self.verdicts.len() == self.layout.requirements.len()
            && self.verdicts.iter().all(|verdicts| verdicts.violated.saturating_add(verdicts.pending) <= runs)
            && self.stopped <= runs
            && self.faults.as_ref().is_none_or(|faults| faults.count <= runs && !faults.runs.is_empty())
            && self.layout.rows.iter().all(|row| (1..=row.kind.headings().len()).contains(&row.figures.into()))
    }
}

impl Faults {
    fn joined(self, other: Self) -> Self {
        let (mut first, second) = if self.runs < other.runs { (self, other) } else { (other, self) };
        first.count += second.count;
        first.runs.extend(second.runs);
        first.runs.sort_unstable();
        first.runs.truncate(MOST_NAMED_FAULTS);
        first
    }
}
