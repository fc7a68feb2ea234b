//! What a run says about an invariant or a property.

use super::Value;
use std::fmt;

/// Whether a requirement is met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// It is true of the run.
    Holds,
    /// It is false, however the run might go on.
    Violated,
    /// The run does not decide it.
    Pending,
}

/// A verdict, with its grounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    /// Whether it is met.
    pub verdict: Verdict,
    /// For a violation, the earliest values of the leading `forall`s, or the time `t` of an invariant's. For a
    /// property that holds and starts with `exists` over one number, its least value.
    pub witness: Vec<(String, Value)>,
    /// For a property that starts with `exists` over numbers, what they must meet. If it is pending, that is so far.
    pub constraint: Option<String>,
}

impl Verdict {
    /// Its word in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Pending => "pending",
        }
    }
}

impl Requirement {
    /// The witness, as in `t = 10, p = 2`.
    pub fn witness_text(&self) -> String {
        self.witness.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
    }
}

impl From<Verdict> for Requirement {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, witness: Vec::new(), constraint: None }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.verdict.name())?;
        match (&self.constraint, self.verdict) {
            (Some(constraint), Verdict::Pending) => write!(f, "; so far it needs {constraint}"),
            (Some(constraint), _) => write!(f, " for {constraint}"),
            (None, _) if self.witness.is_empty() => Ok(()),
            (None, _) => write!(f, " at {}", self.witness_text()),
        }
    }
}
