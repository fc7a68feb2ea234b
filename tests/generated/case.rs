//! A generated model, how it is run, and what is known about it without running it.

use horolog::RunOptions;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Default)]
pub struct Case {
    pub declarations: Vec<String>,
    pub options: RunOptions,
    /// Of the bounded places, by name.
    pub capacities: BTreeMap<String, u64>,
    /// The transitions with no fixed number of servers, whose utilisation is a mean number of firings and no share.
    pub unlimited: BTreeSet<String>,
}

impl Case {
    pub fn text(&self) -> String {
        self.declarations.join("\n")
    }

    pub fn with(&self, declaration: &str) -> Self {
        let mut case = self.clone();
        case.declarations.push(declaration.to_owned());
        case
    }
}

/// As a file of `tests/cases`, with the command that runs it.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RunOptions { until, steps, warmup, seed, run, ndr, .. } = &self.options;
        write!(f, "// $ run --seed {seed} --run {run}")?;
        let flags = [
            until.as_ref().map(|until| format!("until {until}")),
            steps.map(|steps| format!("steps {steps}")),
            warmup.as_ref().map(|warmup| format!("warmup {warmup}")),
            ndr.map(|ndr| format!("ndr {ndr:?}").to_lowercase()),
        ];
        flags.iter().flatten().try_for_each(|flag| write!(f, " --{flag}"))?;
        write!(f, "\n{}", self.text())
    }
}
