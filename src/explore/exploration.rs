//! What an exploration found.

use super::{Counterexample, Coverage, Search};
use crate::report::{Exact, Rows, Section};
use crate::{Diagnostic, Number, Program};
use horolog_verify::search::{Extreme, Extremes};
use horolog_vm::Decoder;
use horolog_vm::program::FaultKind;
use horolog_vm::types::Family;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::Arc;

/// The outcome of a search of all runs. `Display` gives a short text for people, and `Serialize` gives everything.
pub struct Exploration {
    pub(super) end: End,
    pub(super) method: Search,
    pub(super) until: Option<Number>,
    pub(super) coverage: Coverage,
    pub(super) symmetric: Vec<String>,
    pub(super) deadlock: Option<bool>,
    /// For each invariant and then each property, the verdict on its instances.
    pub(super) verdicts: Vec<Verdict>,
    /// The names of the exceptions to those.
    pub(super) violated: HashSet<String>,
    pub(super) extremes: BTreeMap<(usize, Vec<i64>), Extremes>,
    pub(super) counterexample: Option<Counterexample>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) program: Arc<Program>,
}

/// Why an exploration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    /// It covered every run.
    Complete,
    /// Some run violates a requirement.
    Violation,
    /// Some run does something that has no meaning.
    Fault(FaultKind),
    /// It came to its end, but there are runs that it could not follow.
    Uncovered,
    /// It took the memory that it was given.
    Memory,
    /// It took the time that it was given.
    Time,
    /// Its caller stopped it.
    Interrupted,
}

/// Whether a requirement is met by all runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// It is true of every run, up to any horizon.
    Holds,
    /// It is false of some run.
    Violated,
    /// The exploration does not decide it.
    Unknown,
}

/// The least and greatest sample of an observation.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// The least.
    pub min: Bound,
    /// The greatest.
    pub max: Bound,
}

/// One end of the samples of an observation.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    /// One that is only approached is an ε short of its limit.
    Exact(Exact),
    /// Of samples that are `Float`s.
    Float(f64),
    /// There is none.
    Infinite,
    /// It is further out than this, and may be infinite.
    Beyond(Exact),
}

impl Exploration {
    /// Why it ended.
    pub fn end(&self) -> End {
        self.end
    }

    /// Whether it covered every run.
    pub fn is_complete(&self) -> bool {
        self.end == End::Complete
    }

    /// Whether it is complete, and every requirement holds.
    pub fn all_hold(&self) -> bool {
        self.is_complete() && self.verdicts.iter().all(|&verdict| verdict == Verdict::Holds)
    }

    /// How it searched.
    pub fn method(&self) -> Search {
        self.method
    }

    /// How many states and edges it saw.
    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    /// The sorts whose members it found interchangeable. States that differ only by a renaming of them count as one.
    pub fn symmetric_sorts(&self) -> &[String] {
        &self.symmetric
    }

    /// Whether some run comes to a state in which nothing can happen any more, if that is known.
    pub fn deadlock(&self) -> Option<bool> {
        self.deadlock
    }

    /// The run that shows the violation or the fault, or else the deadlock.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        self.counterexample.as_ref()
    }

    /// The explanation of any violation or fault, and then a warning for each thing that is left unknown.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The verdicts on invariants, and then on properties.
    pub fn requirements(&self) -> Section<'_, Verdict> {
        let families = requirements(&self.program).zip(&self.verdicts);
        let rows = families.map(|(family, &usual)| {
            Rows::new(family.name(), family.size().unwrap_or(0) as usize, move |instance| {
                let name = Decoder(&self.program).instance_name(family, instance);
                let verdict = if self.violated.contains(&name) { Verdict::Violated } else { usual };
                (name, verdict)
            })
        });
        rows.collect()
    }

    /// The bounds of each observation that has samples. Unless the exploration is complete, they are those so far.
    pub fn bounds(&self) -> Section<'_, Bounds> {
        let rows = self.program.observations.iter().enumerate().map(|(position, observation)| {
            let own: Vec<_> = self.extremes.range((position, Vec::new())..(position + 1, Vec::new())).collect();
            Rows::new(observation.family.name(), own.len(), move |row| {
                let ((_, keys), Extremes { least, greatest }) = own[row];
                let name = Decoder(&self.program).take_name(&observation.family, &mut &keys[..]);
                (name, Bounds { min: bound(least), max: bound(greatest) })
            })
        });
        rows.collect()
    }

    /// Whether that is what any counterexample is of.
    pub(super) fn shows_deadlock(&self) -> bool {
        !matches!(self.end, End::Violation | End::Fault(_))
    }
}

/// The invariants, and then the properties.
pub(super) fn requirements(program: &Program) -> impl Iterator<Item = &Family> {
    program.invariants.iter().chain(program.properties.iter().map(|property| &property.family))
}

fn bound(extreme: &Extreme) -> Bound {
    match extreme.clone() {
        Extreme::Exact(exact) => Bound::Exact(exact),
        Extreme::Float(float) => Bound::Float(float),
        Extreme::Infinite => Bound::Infinite,
        Extreme::Beyond(exact) => Bound::Beyond(exact),
    }
}

impl Bounds {
    /// The least and the greatest, as they are shown.
    pub(super) fn words(&self) -> [String; 2] {
        [(&self.min, "-inf", "<"), (&self.max, "inf", ">")].map(|(bound, infinite, beyond)| match bound {
            Bound::Exact(exact) => exact.to_string(),
            Bound::Float(float) => format!("{float:?}"),
            Bound::Infinite => infinite.to_owned(),
            Bound::Beyond(exact) => format!("{beyond}{exact}"),
        })
    }
}

impl End {
    /// Its word in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Violation => "violation",
            Self::Fault(_) => "fault",
            Self::Uncovered => "uncovered",
            Self::Memory => "memory",
            Self::Time => "time",
            Self::Interrupted => "interrupted",
        }
    }
}

impl Verdict {
    /// Its word in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Unknown => "unknown",
        }
    }
}

impl fmt::Debug for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exploration").field("end", &self.end).field("coverage", &self.coverage).finish_non_exhaustive()
    }
}
