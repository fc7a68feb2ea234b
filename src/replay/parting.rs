//! Says where a run parts from its replay.

use super::outcome::Outcome;
use crate::course::Attempt;
use crate::report::Exact;
use crate::{Diagnostic, Error, Model, Report, Span};
use horolog_vm::Scale;
use horolog_vm::run::Abandoned;

pub(crate) struct Parting {
    /// The first time at which the runs are known to differ.
    pub time: Exact,
    /// What the model does there, or could do.
    pub now: String,
    /// The main place first.
    pub labels: Vec<(Span, String)>,
    pub recorded: String,
}

/// An effect in the replay that the run has not had.
pub(crate) struct Outstanding {
    pub time: Exact,
    /// Where the model now declares the process that had it.
    pub process: Option<Span>,
    pub description: String,
}

/// Why an attempt cannot follow its replay any further.
pub(crate) enum Trouble {
    Parted(Parting),
    /// The clock cannot hold the delay that was recorded. This scale can.
    Unheld(Parting, Scale),
}

impl Parting {
    pub fn new(time: Exact, now: String, span: Option<Span>, recorded: String) -> Self {
        Self { time, now, labels: span.into_iter().map(|span| (span, String::new())).collect(), recorded }
    }

    /// At the end of a run.
    pub fn ending(report: &Report, recorded: String) -> Self {
        let diagnostic = report.diagnostic();
        let cause = diagnostic.map_or(String::new(), |diagnostic| format!(": {}", diagnostic.title));
        let labels = diagnostic.map(|diagnostic| diagnostic.labels.clone()).unwrap_or_default();
        Self { time: report.time().clone(), now: format!("{}{cause}", Outcome::of(report)), labels, recorded }
    }

    /// Where the replay has an effect next. If that is overdue, its process is where to look first.
    pub fn missing(mut self, Outstanding { time, process, description }: Outstanding) -> Self {
        if time < self.time {
            self.labels.splice(..0, process.map(|span| (span, format!("this was to act at time {time}"))));
            self.time = time;
        }
        Self { recorded: description, ..self }
    }

    pub fn error(self, model: &Model) -> Error {
        let Self { time, now, labels, recorded } = self;
        let diagnostic = Diagnostic::error(format!("the run parts from its replay at time {time}: now {now}"));
        let diagnostic = Diagnostic { labels, ..diagnostic };
        Error::Parted(model.message(diagnostic.help(format!("in the replay, {recorded}"))))
    }
}

impl Trouble {
    pub fn resolve(self, model: &Model, may_refine: bool) -> Attempt {
        match self {
            Self::Unheld(_, scale) if may_refine => Ok(Err(Abandoned::Refine(scale))),
            Self::Parted(parting) | Self::Unheld(parting, _) => Err(parting.error(model)),
        }
    }
}
