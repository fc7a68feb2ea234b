//! How a run came out, as far as every later release must agree.

use crate::Report;
use crate::report::{End, Value};
use crate::stored::digest;
use horolog_vm::program::FaultKind;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Outcome {
    /// This and the kind of fault are the words of the report's JSON.
    end: String,
    fault: Option<String>,
    pub time: Option<String>,
    pub steps: Option<u64>,
    /// A digest of the last state.
    state: Option<String>,
}

impl Outcome {
    pub fn of(report: &Report) -> Self {
        let mut state: Vec<_> = report.state().iter().map(line).collect();
        state.sort_unstable();
        let (end, steps) = (report.end(), Some(report.steps()));
        let fault = if let End::Fault(kind) = end { Some(kind.name().to_owned()) } else { None };
        let bare = Self { end: end.name().to_owned(), fault, time: None, steps: None, state: None };
        match end {
            // When it is noticed is no part of the model's meaning.
            End::Fault(FaultKind::Zeno) => bare,
            // It is repeated up to its last step, after which it may have waited.
            End::Interrupted => Self { end: End::Steps.name().to_owned(), steps, ..bare },
            _ => Self { time: Some(report.time().to_string()), steps, state: Some(digest(state)), ..bare },
        }
    }

    pub fn is(&self, end: End) -> bool {
        self.end == end.name()
            && if let End::Fault(kind) = end { self.fault.as_deref() == Some(kind.name()) } else { true }
    }

    /// Whether a run of the same model came out so.
    pub fn admits(&self, found: &Self) -> bool {
        self.admits_changed(found)
            && self.end == found.end
            && (self.time.is_none() || (&self.time, &self.state) == (&found.time, &found.state))
    }

    /// Whether a run of another model did. That may have more state, and properties that keep the clock going.
    pub fn admits_changed(&self, found: &Self) -> bool {
        let is_regular = |this: &Self| [End::Quiescent, End::Horizon, End::Steps].into_iter().any(|end| this.is(end));
        let alike = (&self.end, &self.fault, &self.time) == (&found.end, &found.fault, &found.time);
        self.steps == found.steps && (alike || is_regular(self) && is_regular(found))
    }
}

/// The last bits of a `Float` may depend on the size of the ticks that it was worked out from.
fn line((name, value): (String, Value)) -> String {
    if let Value::Float(float) = value { format!("{name}={float:.5e}\n") } else { format!("{name}={value}\n") }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the run ends as `{}`", self.end)?;
        self.fault.iter().try_for_each(|kind| write!(f, " ({kind})"))?;
        self.time.iter().try_for_each(|time| write!(f, " at time {time}"))?;
        self.steps.iter().try_for_each(|steps| write!(f, ", after step {steps}"))
    }
}
