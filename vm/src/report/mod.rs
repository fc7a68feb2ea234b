//! What a run found: a typed value, which serialises as JSON and displays as a short text.
#![warn(missing_docs)]

mod exact;
mod json;
pub(crate) mod remains;
mod requirement;
mod section;
#[doc(hidden)]
pub mod sheet;
pub(crate) mod statistics;
mod text;
pub(crate) mod value;

pub use exact::Exact;
pub use requirement::{Requirement, Verdict};
pub use section::{Rows, Section};
#[doc(hidden)]
pub use statistics::Figures;
pub use statistics::{Average, Observation, Place, Transition};
#[doc(hidden)]
pub use text::{Table, rounded};
pub use value::Value;

use crate::formula::Property;
use crate::program::{FaultKind, ProcessKind, Storage, Variable, samples};
use crate::{Diagnostic, Span};
use remains::Remains;
use std::fmt;
use std::sync::Arc;

/// What a report needs to know of a model, beyond its program.
pub trait ModelText: Send + Sync {
    /// The text at a span.
    fn snippet(&self, span: Span) -> &str;
    /// Where a span starts.
    fn location(&self, span: Span) -> Location<'_>;
}

/// A line of a model. It shows as `file:line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The line, from 1.
    pub line: usize,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    /// Nothing could happen any more.
    Quiescent,
    /// It reached the time that it was given.
    Horizon,
    /// It took the steps that it was given.
    Steps,
    /// The model executed `halt`.
    Halt,
    /// An invariant was false, or a monitor found a property to be.
    Violation,
    /// The model did something that has no meaning.
    Fault(FaultKind),
    /// Its caller stopped it.
    Interrupted,
}

/// The outcome of one run.
///
/// Its sections are read from the run's last state when they are asked for, so a large model costs only what is looked
/// at. `Display` gives a short text for people, and `Serialize` gives everything.
pub struct Report {
    pub(crate) end: End,
    pub(crate) time: Exact,
    pub(crate) steps: u64,
    /// First that of the fault or the violation which ended the run.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// For each instance of each property.
    pub(crate) properties: Vec<Requirement>,
    /// The position of the violated invariant, and its instance.
    pub(crate) violated: Option<(usize, usize)>,
    /// `None` if the run failed before it had an initial state.
    pub(crate) remains: Option<Remains>,
    pub(crate) model: Arc<dyn ModelText>,
}

impl Report {
    /// Why the run ended.
    pub fn end(&self) -> End {
        self.end
    }

    /// The horizon if the run reached it, else the time of its last step.
    pub fn time(&self) -> &Exact {
        &self.time
    }

    /// How many writes, completed firings and agents' observations there were.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The explanation of the fault or the violation, if there was one.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        self.diagnostics.first()
    }

    /// That, and the explanations of any other properties that are violated or cannot be decided.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any requirement is violated. A property can be without having ended the run.
    pub fn is_violated(&self) -> bool {
        self.violated.is_some() || self.properties.iter().any(|property| property.verdict == Verdict::Violated)
    }

    /// The last values of the variables. Sparse locations that hold their initial value are left out.
    pub fn state(&self) -> Section<'_, Value> {
        self.section(|remains| {
            let reported = remains.program.variables.iter().filter(|variable| variable.reported);
            reported.map(|variable| locations(remains, variable))
        })
    }

    /// The statistics of `observe` statements. Those with indices are there only if they have samples.
    pub fn observations(&self) -> Section<'_, Observation> {
        self.section(|remains| {
            remains.program.observations.iter().filter_map(move |observation| {
                let wanted =
                    |record: &[i64]| observation.family.indices.is_empty() || record[samples::COUNT as usize] > 0;
                let quantiles = observation.quantiles.then_some(move |sketch| remains.quantiles(sketch));
                let read = move |record: &[i64]| remains.reckoner().observation(record, quantiles);
                Some(remains.some_rows(&observation.family, observation.storage?, wanted, read))
            })
        })
    }

    /// The statistics of `average` declarations.
    pub fn averages(&self) -> Section<'_, Average> {
        self.section(|remains| {
            let averages = remains.program.averages.iter();
            averages.map(|average| {
                remains.rows(&average.family, average.record, |record| remains.reckoner().average(record))
            })
        })
    }

    /// The statistics of places and queues.
    pub fn places(&self) -> Section<'_, Place> {
        self.measured_places(true)
    }

    /// The statistics of transitions.
    pub fn transitions(&self) -> Section<'_, Transition> {
        self.measured_transitions(true)
    }

    /// Those that the model reports, or those that are measured only for a page.
    #[doc(hidden)]
    pub fn measured_places(&self, reported: bool) -> Section<'_, Place> {
        self.section(|remains| {
            remains.program.places.iter().filter_map(move |place| {
                let gauge = place.gauge.filter(|gauge| remains.program.unreported.contains(gauge) != reported)?;
                Some(remains.rows(&place.family, gauge, |record| remains.reckoner().place(record)))
            })
        })
    }

    #[doc(hidden)]
    pub fn measured_transitions(&self, reported: bool) -> Section<'_, Transition> {
        self.section(|remains| {
            let all = remains.program.transitions.iter();
            let wanted = all.filter(move |one| remains.program.unreported.contains(&one.gauge) != reported);
            wanted.map(|one| remains.rows(&one.family, one.gauge, |record| remains.reckoner().transition(record)))
        })
    }

    /// The verdicts on invariants, and then on properties.
    pub fn requirements(&self) -> Section<'_, Requirement> {
        self.section(|remains| {
            let invariants = remains.program.invariants.iter().enumerate().map(move |(invariant, family)| {
                Rows::new(family.name(), value::instances(family), move |instance| {
                    (remains.decoder().instance_name(family, instance), self.verdict(invariant, instance))
                })
            });
            let mut rest = &self.properties[..];
            invariants.chain(remains.program.properties.iter().map(move |Property { family, .. }| {
                let own = rest.split_off(..value::instances(family)).unwrap_or_default();
                Rows::new(family.name(), own.len(), move |instance| {
                    (remains.decoder().instance_name(family, instance), own[instance].clone())
                })
            }))
        })
    }

    /// The agents that were left waiting for something other than a delay, and where.
    pub fn waiting(&self) -> Section<'_, Location<'_>> {
        self.section(|remains| {
            let agents = remains.program.processes.iter().filter(|process| process.kind == ProcessKind::Agent);
            agents.map(|agent| {
                let waits_at = |record: &[i64]| agent.points.get(record[0] as usize).copied().flatten();
                let read = move |record: &[i64]| self.model.location(waits_at(record).unwrap_or(agent.span));
                remains.some_rows(&agent.family, Storage::Dense(agent.point), |record| waits_at(record).is_some(), read)
            })
        })
    }

    fn section<'a, T, I>(&'a self, families: impl FnOnce(&'a Remains) -> I) -> Section<'a, T>
    where
        I: Iterator<Item = Rows<'a, T>>,
    {
        self.remains.as_ref().map(families).into_iter().flatten().collect()
    }

    fn verdict(&self, invariant: usize, instance: usize) -> Requirement {
        match sheet::verdict(self.end, self.violated, (invariant, instance)) {
            Verdict::Violated => Requirement {
                witness: vec![("t".to_owned(), Value::Exact(self.time.clone()))],
                ..Verdict::Violated.into()
            },
            verdict => verdict.into(),
        }
    }
}

/// For what decides the properties, once the run is over.
#[doc(hidden)]
impl Report {
    pub fn violated_invariant(&self) -> Option<usize> {
        self.violated.map(|(invariant, _)| invariant)
    }

    pub fn set_properties(&mut self, properties: Vec<Requirement>) {
        self.properties = properties;
    }

    pub fn amend_diagnostic(&mut self, amend: impl FnOnce(Diagnostic) -> Diagnostic) {
        self.diagnostics.first_mut().into_iter().zip([amend]).for_each(|(first, amend)| *first = amend(first.clone()));
    }

    /// The first fault is how the run ends.
    pub fn add_diagnostic(&mut self, diagnostic: Diagnostic, fault: Option<FaultKind>) {
        match fault.filter(|_| !matches!(self.end, End::Fault(_) | End::Interrupted) && self.violated.is_none()) {
            Some(kind) => {
                self.end = End::Fault(kind);
                self.diagnostics.insert(0, diagnostic);
            }
            None => self.diagnostics.push(diagnostic),
        }
    }
}

fn locations<'a>(remains: &'a Remains, variable: &'a Variable) -> Rows<'a, Value> {
    let decoder = remains.decoder();
    let read = move |mut record: &[i64]| decoder.take_value(variable.ty, &mut record);
    match variable.storage {
        Storage::Dense(field) => remains.rows(&variable.family, field, read),
        Storage::Sparse(table) => {
            let width = decoder.width(variable.ty);
            let blank = &remains.words(remains.program.tables[table as usize].blank as usize)[..width];
            let changed =
                |record: &[i64]| if variable.flagged { record[width] != 0 } else { record[..width] != *blank };
            remains.some_rows(&variable.family, variable.storage, changed, read)
        }
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut report = f.debug_struct("Report");
        report.field("end", &self.end).field("time", &self.time).field("steps", &self.steps).finish_non_exhaustive()
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl End {
    /// Its word in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quiescent => "quiescent",
            Self::Horizon => "horizon",
            Self::Steps => "steps",
            Self::Halt => "halt",
            Self::Violation => "violation",
            Self::Fault(_) => "fault",
            Self::Interrupted => "interrupted",
        }
    }
}

impl FaultKind {
    /// Its word in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Conflict => "conflict",
            Self::Zeno => "zeno",
            Self::Overflow => "overflow",
            Self::Inexact => "inexact",
            Self::Undef => "undef",
            Self::Range => "range",
            Self::Division => "division",
            Self::Assert => "assert",
            Self::Limit => "limit",
            Self::Property => "property",
        }
    }
}
