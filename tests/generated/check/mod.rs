//! Puts one case through every check.

mod compare;
mod engines;
mod laws;
mod stored;
mod traces;
mod variants;

use crate::case::Case;
use crate::run;
use horolog::report::End;
use horolog::{Engine, Error, Model, RunOptions};
use std::fmt::Display;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

const SURELY_HUNG: Duration = Duration::from_secs(30);

pub enum Outcome {
    /// With the title of the first error.
    Refused(String),
    Ran {
        end: End,
        steps: u64,
    },
}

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

/// Works on a thread of its own, which takes a panic with it, and is left behind if it hangs.
pub fn check(case: &Case) -> Result<Outcome, Failure> {
    let ((sender, receiver), case) = (channel(), case.clone());
    let worker = thread::spawn(move || sender.send(unguarded(&case)).is_ok());
    receiver.recv_timeout(SURELY_HUNG).unwrap_or_else(|silence| {
        if silence == RecvTimeoutError::Timeout {
            return Err(Failure::new("a run hangs", format!("for {SURELY_HUNG:?}")));
        }
        let panic = worker.join().expect_err("only a panic sends nothing");
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::new("a panic", text.unwrap_or_default()))
    })
}

fn unguarded(case: &Case) -> Result<Outcome, Failure> {
    let model = match Model::from_text(case.text()).and_then(|model| model.check().map(|()| model)) {
        Ok(model) => model,
        Err(Error::Model(messages)) => {
            let mut diagnostics = messages.iter().map(|message| message.diagnostic());
            let error = diagnostics.find(|diagnostic| diagnostic.severity == horolog::Severity::Error);
            return Ok(Outcome::Refused(error.expect("a refusal has an error").title.clone()));
        }
        Err(error) => return Err(Failure::new("the model does not compile", error)),
    };
    let reference = run::plain(&model, &RunOptions { engine: Engine::Vm, optimise: false, ..case.options.clone() })?;
    engines::agree(&model, case, &reference)?;
    if std::env::var_os("HOROLOG_ENGINES_ONLY").is_none() {
        let heard = engines::agree_with_hooks(&model, case, &reference)?;
        laws::hold(case, &reference.report, &heard)?;
        traces::agree(&model, case, &reference)?;
        stored::replays_repeat(&model, case, &reference)?;
        stored::resuming_is_invisible(&model, case, &reference)?;
        variants::scale_is_invisible(case, &reference)?;
        variants::report_only_omits(case, &reference)?;
    }
    Ok(Outcome::Ran { end: reference.report.end(), steps: reference.report.steps() })
}
