//! Replays: files that repeat a run. `docs/replays.md` has the format.
//!
//! A seed fixes every choice that a policy makes, so a replay holds only what defines its run, a `script` of the
//! choices that were made otherwise, and the `outcome`. That takes in the model's text. If the model has changed since,
//! the old one runs as a `twin` beside it, and the `follower` compares the two, `happening` by happening.

mod choice;
mod follower;
mod following;
mod happening;
mod outcome;
mod parting;
mod recording;
mod repeating;
mod script;
mod twin;

pub use choice::Choice;
pub(crate) use choice::{Answer, Asking, Decider, Question};
pub(crate) use happening::{Effect, turn_name};
pub(crate) use parting::Trouble;
pub(crate) use recording::Recording;

use crate::course::Course;
use crate::report::End;
use crate::stored::{self, Definition, Heading};
use crate::whole_file::WholeFile;
use crate::{Error, Hooks, Loader, Model, Number, Program, RunOptions, loader};
use horolog_compiler::Options;
use horolog_vm::Scale;
use horolog_vm::program::FaultKind;
use outcome::Outcome;
use parting::Parting;
use repeating::Repeating;
use script::Scripted;
use serde::{Deserialize, Serialize};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const KIND: &str = "replay";
const VERSION: u64 = 1;
const NO_REPLAY: &str = "it is not a Horolog replay";

/// A run that can be repeated. [`RunOptions::record`] writes one, and [`Self::scripted`] makes one from its choices.
#[derive(Clone, Debug, PartialEq)]
pub struct Replay {
    contents: Arc<Contents>,
    /// Where it was read from.
    pub(crate) path: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Contents {
    #[serde(flatten)]
    heading: Heading,
    outcome: Outcome,
    #[serde(flatten)]
    definition: Definition,
    /// What the run rounded its samples of time to.
    resolution: Option<Number>,
    /// Whether the run took the turns that a search does, as a counterexample's run has to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    stepwise: bool,
    /// Without one, the policies decide.
    script: Option<Vec<Choice>>,
}

impl Replay {
    /// Reads a replay file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let contents = match loader::read(path) {
            Err(cause) if cause.kind() == ErrorKind::InvalidData => Err(NO_REPLAY.to_owned()),
            text => parse(&text.map_err(|cause| Error::Read { path: path.into(), cause })?),
        };
        let contents = contents.map_err(|problem| stored::refusal(path, problem))?;
        Ok(Self { contents: Arc::new(contents), path: Some(path.to_owned()) })
    }

    /// The run that makes these choices, in this order, and ends at the bounds in `options`.
    ///
    /// It is run once, and a choice that cannot be made, or is left over, is an error. After the last, the model's
    /// policies decide.
    pub fn scripted(model: &Model, options: &RunOptions, choices: Vec<Choice>) -> Result<Self, Error> {
        let mut course = Scripted::new(model, &choices);
        let (report, replay) = Recording::make(model, &mut course, options, Hooks::default())?;
        match course.left_over {
            Some(choice) => Err(Parting::ending(&report, choice).error(model)),
            None => Ok(replay.with_script(choices)),
        }
    }

    /// Writes a replay file.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.write_to(WholeFile::create(path.as_ref())?)
    }

    /// Gives a loader the run's parameters and inputs.
    pub fn configure(&self, loader: Loader) -> Loader {
        self.contents.definition.complete(loader)
    }

    /// The options that repeat the run. Those that do not define it, such as the engine and traces, may be changed.
    pub fn options(&self) -> RunOptions {
        RunOptions { replay: Some(self.clone()), ..self.contents.definition.options() }
    }

    fn new(contents: Contents) -> Self {
        Self { contents: Arc::new(contents), path: None }
    }

    fn with_script(self, script: Vec<Choice>) -> Self {
        Self::new(Contents { script: Some(script), ..Arc::unwrap_or_clone(self.contents) })
    }

    pub(crate) fn text(&self) -> String {
        serde_json::to_string_pretty(&*self.contents).expect("all its keys are strings") + "\n"
    }

    pub(crate) fn write_to(&self, mut file: WholeFile) -> Result<(), Error> {
        let write = |mut out: BufWriter<_>| {
            serde_json::to_writer_pretty(&mut out, &*self.contents)?;
            writeln!(out)?;
            out.flush()
        };
        write(BufWriter::new(&mut file)).map_err(|cause| file.error(cause))?;
        file.finish()
    }

    pub(crate) fn course<'a>(&'a self, model: &'a Model, options: &RunOptions) -> Result<Box<dyn Course + 'a>, Error> {
        let (recorded, call) = (&self.contents.definition, Definition::of(model, options)?);
        let name =
            self.path.as_ref().map_or("the replay".to_owned(), |path| format!("the replay `{}`", path.display()));
        recorded.admit(&call, &name)?;
        let changed = !recorded.has_model_of(&call);
        // A release that cannot load the old model can still tell whether the new one ends as that did.
        match changed.then(|| recorded.original(model).ok()).flatten() {
            Some(original) => Ok(Box::new(following::Following::new(model, original, &self.contents, options))),
            None => Ok(Box::new(Repeating::new(model, &self.contents))),
        }
    }
}

fn parse(text: &str) -> Result<Contents, String> {
    let damaged = |problem: &dyn std::fmt::Display| format!("this replay is damaged: {problem}");
    let contents: Contents = stored::parse(text, KIND, VERSION)?;
    contents.definition.check().map_err(|problem| damaged(&problem))?;
    match &contents.resolution {
        Some(resolution) if Scale::default().rounding_to(&resolution.0).is_none() => {
            Err(damaged(&"no clock has its resolution"))
        }
        _ => Ok(contents),
    }
}

impl Contents {
    /// Has turns taken and samples rounded as they were, whichever resolution this model and this release would choose.
    fn prepare(&self, lowering: &mut Options) {
        // That fault may be the want of a finer one, which a fixed one would not meet.
        let is_settled = !self.outcome.is(End::Fault(FaultKind::Inexact));
        lowering.resolution = self.resolution.clone().filter(|_| is_settled).map(|resolution| resolution.0);
        lowering.stepwise = self.stepwise;
    }

    fn prepare_to_compare(&self, lowering: &mut Options) {
        self.prepare(lowering);
        (lowering.choosing, lowering.recording) = (true, true);
    }

    /// Whether the order of steps was a choice, in the recorded model's program.
    fn orders(&self, program: &Program) -> bool {
        program.random_order || self.script.is_some()
    }
}
