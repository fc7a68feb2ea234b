//! The part of running a model that a replay, a recording or a checkpoint takes over.

use crate::{Error, Model, Report};
use horolog_compiler::Options;
use horolog_vm::run::{Abandoned, Run};

/// How an attempt at a run came out.
pub(crate) type Attempt = Result<Result<Report, Abandoned>, Error>;

pub(crate) trait Course {
    /// May change how the model is lowered for the first attempt.
    fn prepare(&mut self, _model: &Model, _lowering: &mut Options) -> Result<(), Error> {
        Ok(())
    }

    /// Takes one attempt to its end. After [`Abandoned::Unfit`] it is given another, lowered in the same way. It may
    /// get another after a report too, to stop at a violation and explain it.
    fn complete(&mut self, run: Run<'_>, _lowering: &Options) -> Attempt {
        Ok(run.complete())
    }

    /// Judges the last attempt's report, before any trace is kept. `false` has the run made anew.
    fn accept(&mut self, _report: &Report) -> Result<bool, Error> {
        Ok(true)
    }
}

/// From the start, as the model and the hooks have it.
pub(crate) struct Plain;

impl Course for Plain {}
