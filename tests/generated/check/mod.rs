//! Puts one case through every check.

mod compare;
mod engines;
mod laws;
mod pages;
mod stored;
mod traces;
mod variants;

pub use engines::FASTEST;

use crate::case::Case;
use crate::run;
use horolog::report::End;
use horolog::{Engine, Error, Model, RunOptions};
use std::fmt::Display;

pub enum Outcome {
    /// With the title of the first error.
    Refused(String),
    Ran {
        end: End,
        steps: u64,
    },
}

#[derive(Clone)]
pub struct Failure {
    /// What went wrong, in words that stay the same while the case shrinks.
    pub kind: &'static str,
    pub details: String,
}

impl Failure {
    pub fn new(kind: &'static str, details: impl Display) -> Self {
        Self { kind, details: details.to_string() }
    }
}

/// The model, or else the title of its first error.
pub fn load(case: &Case) -> Result<Result<Model, String>, Failure> {
    match Model::from_text(case.text()).and_then(|model| model.check().map(|()| model)) {
        Ok(model) => Ok(Ok(model)),
        Err(Error::Model(messages)) => {
            let mut diagnostics = messages.iter().map(|message| message.diagnostic());
            let error = diagnostics.find(|diagnostic| diagnostic.severity == horolog::Severity::Error);
            Ok(Err(error.expect("a refusal has an error").title.clone()))
        }
        Err(error) => Err(Failure::new("the model does not compile", error)),
    }
}

pub fn check(case: &Case) -> Result<Outcome, Failure> {
    let model = match load(case)? {
        Ok(model) => model,
        Err(title) => return Ok(Outcome::Refused(title)),
    };
    let reference = run::plain(&model, &RunOptions { engine: Engine::Vm, optimise: false, ..case.options.clone() })?;
    engines::agree(&model, case, &reference)?;
    if std::env::var_os("HOROLOG_ENGINES_ONLY").is_none() {
        let heard = engines::agree_with_hooks(&model, case, &reference)?;
        laws::hold(case, &reference.report, &heard)?;
        traces::agree(&model, case, &reference)?;
        pages::agree(&model, case, &reference)?;
        stored::replays_repeat(&model, case, &reference)?;
        stored::resuming_is_invisible(&model, case, &reference)?;
        variants::scale_is_invisible(case, &reference)?;
        variants::report_only_omits(case, &reference)?;
    }
    Ok(Outcome::Ran { end: reference.report.end(), steps: reference.report.steps() })
}
