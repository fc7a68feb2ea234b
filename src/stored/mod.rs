//! What replays and checkpoints share, and the choice between them for one run.

mod definition;
mod digest;

pub(crate) use definition::Definition;
pub(crate) use digest::{Digesting, digest};

use crate::checkpoint::Keeping;
use crate::course::{Course, Plain};
use crate::replay::Recording;
use crate::whole_file::WholeFile;
use crate::{Error, Hooks, Model, Report, RunOptions};
use std::io::{self, ErrorKind};
use std::path::Path;

/// Runs a model, with the replays and checkpoints that the options name.
pub(crate) fn run(model: &Model, options: &RunOptions, mut hooks: Hooks<'_>) -> Result<Report, Error> {
    let keeps = options.checkpoint.is_some() || options.resume.is_some();
    if hooks.chooser.is_some() && (keeps || options.replay.is_some()) {
        return Err(Error::Options("a run with a chooser cannot be replayed, saved or resumed".to_owned()));
    }
    let mut course: Box<dyn Course> = match &options.replay {
        Some(_) if keeps || options.record.is_some() => {
            let problem = "`--replay` cannot be combined with `--record`, `--checkpoint` or `--resume`";
            return Err(Error::Options(problem.to_owned()));
        }
        Some(replay) => replay.course(model, options)?,
        None if keeps => Box::new(Keeping::new(model, options, &mut hooks)?),
        None => Box::new(Plain),
    };
    let Some(path) = &options.record else { return model.follow(&mut *course, options, hooks) };
    let file = WholeFile::create(path)?;
    let (report, replay) = Recording::make(model, &mut *course, options, hooks)?;
    replay.write_to(file).map(|()| report)
}

/// Refuses a file for what it holds.
pub(crate) fn refusal(path: &Path, problem: impl Into<String>) -> Error {
    Error::Read { path: path.to_owned(), cause: io::Error::new(ErrorKind::InvalidData, problem.into()) }
}

/// `kind` is what the file is, and `newest` the last version of its format that this release knows.
pub(crate) fn check_version(kind: &str, version: u64, newest: u64) -> Result<(), String> {
    match version {
        0 => Err(format!("this {kind} is damaged: there is no version 0")),
        _ if version > newest => Err(format!(
            "this {kind} is of version {version}, from a newer Horolog; this one reads up to version {newest}"
        )),
        _ => Ok(()),
    }
}
