//! What a run found: a typed value, which serialises as JSON and displays as a short text.
#![warn(missing_docs)]

mod exact;
mod json;
pub(crate) mod remains;
mod section;
mod statistics;
mod text;
pub(crate) mod value;

pub use exact::Exact;
pub use section::{Rows, Section};
pub use statistics::{Average, Observation, Place, Transition};
pub use value::Value;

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
    /// The names of the `property` declarations.
    fn properties(&self) -> Vec<&str>;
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
    /// An invariant was false.
    Violation,
    /// The model did something that has no meaning.
    Fault(FaultKind),
    /// Its caller stopped it.
    Interrupted,
}

/// What a run says about an invariant or a property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It was true throughout a run that came to a regular end.
    Holds,
    /// It was false.
    Violated {
        /// The first time at which it was.
        time: Exact,
    },
    /// The run does not decide it.
    Pending,
}

/// The outcome of one run.
///
/// Its sections are read from the run's last state when they are asked for, so a large model costs only what is looked
/// at. `Display` gives a short text for people, and `Serialize` gives everything.
pub struct Report {
    pub(crate) end: End,
    pub(crate) time: Exact,
    pub(crate) steps: u64,
    pub(crate) diagnostic: Option<Diagnostic>,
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

    /// The explanation of the fault or the violation, if one ended the run.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        self.diagnostic.as_ref()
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
            remains.program.observations.iter().filter_map(|observation| {
                let wanted =
                    |record: &[i64]| observation.family.indices.is_empty() || record[samples::COUNT as usize] > 0;
                let read = |record: &[i64]| remains.observation(record, observation.quantiles);
                Some(remains.some_rows(&observation.family, observation.storage?, wanted, read))
            })
        })
    }

    /// The statistics of `average` declarations.
    pub fn averages(&self) -> Section<'_, Average> {
        self.section(|remains| {
            let averages = remains.program.averages.iter();
            averages.map(|average| remains.rows(&average.family, average.record, |record| remains.average(record)))
        })
    }

    /// The statistics of places and queues.
    pub fn places(&self) -> Section<'_, Place> {
        self.section(|remains| {
            let places = remains.program.places.iter();
            places.filter_map(|place| Some(remains.rows(&place.family, place.gauge?, |record| remains.place(record))))
        })
    }

    /// The statistics of transitions.
    pub fn transitions(&self) -> Section<'_, Transition> {
        self.section(|remains| {
            let transitions = remains.program.transitions.iter();
            transitions.map(|one| remains.rows(&one.family, one.gauge, |record| remains.transition(record)))
        })
    }

    /// The verdicts on invariants, and then on properties.
    pub fn requirements(&self) -> Section<'_, Verdict> {
        self.section(|remains| {
            let invariants = remains.program.invariants.iter().enumerate().map(move |(invariant, family)| {
                Rows::new(family.name(), value::instances(family), move |instance| {
                    (remains.decoder().instance_name(family, instance), self.verdict(invariant, instance))
                })
            });
            let properties = self.model.properties().into_iter();
            invariants.chain(properties.map(|name| Rows::new(name.into(), 1, |_| (name.into(), Verdict::Pending))))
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

    fn verdict(&self, invariant: usize, instance: usize) -> Verdict {
        match self.end {
            End::Quiescent | End::Horizon | End::Steps | End::Halt => Verdict::Holds,
            _ if self.violated == Some((invariant, instance)) => Verdict::Violated { time: self.time.clone() },
            _ => Verdict::Pending,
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
        }
    }
}

impl Verdict {
    /// Its word in the JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated { .. } => "violated",
            Self::Pending => "pending",
        }
    }
}
