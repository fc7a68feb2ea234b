//! What replays and checkpoints share, and the choice between them for one run.

mod definition;
mod digest;

pub(crate) use definition::Definition;
pub(crate) use digest::{Digesting, digest};

use crate::checkpoint::Keeping;
use crate::course::{Course, Plain};
use crate::replay::Recording;
use crate::whole_file::WholeFile;
use crate::{Error, Hooks, Model, Report, RunOptions, view};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;

/// Runs a model, with the replays and checkpoints that the options name.
pub(crate) fn run(model: &Model, options: &RunOptions, mut hooks: Hooks<'_>) -> Result<Report, Error> {
    if options.traces.iter().any(|path| view::is_html(path)) {
        return view::trace(model, options, hooks);
    }
    let mut course = course(model, options, &mut hooks, false)?;
    follow(model, &mut *course, options, hooks)
}

/// `is_viewed` is for a run that a page is made of.
pub(crate) fn course<'a, 'h: 'a>(
    model: &'a Model,
    options: &'a RunOptions,
    hooks: &mut Hooks<'h>,
    is_viewed: bool,
) -> Result<Box<dyn Course + 'a>, Error> {
    let keeps = options.checkpoint.is_some() || options.resume.is_some();
    if hooks.chooser.is_some() && (keeps || options.replay.is_some()) {
        return Err(Error::Options("a run with a chooser cannot be replayed, saved or resumed".to_owned()));
    }
    Ok(match &options.replay {
        Some(_) if keeps || options.record.is_some() => {
            let problem = "`--replay` cannot be combined with `--record`, `--checkpoint` or `--resume`";
            return Err(Error::Options(problem.to_owned()));
        }
        Some(replay) => replay.course(model, options)?,
        None if keeps => Box::new(Keeping::new(model, options, hooks, is_viewed)?),
        None => Box::new(Plain),
    })
}

/// Follows a course, and records the run if the options ask for that.
pub(crate) fn follow(
    model: &Model,
    course: &mut dyn Course,
    options: &RunOptions,
    hooks: Hooks<'_>,
) -> Result<Report, Error> {
    let Some(path) = &options.record else { return model.follow(course, options, hooks) };
    let file = WholeFile::create(path)?;
    let (report, replay) = Recording::make(model, course, options, hooks)?;
    replay.write_to(file).map(|()| report)
}

/// Refuses a file for what it holds.
pub(crate) fn refusal(path: &Path, problem: impl Into<String>) -> Error {
    Error::Read { path: path.to_owned(), cause: io::Error::new(ErrorKind::InvalidData, problem.into()) }
}

/// Reads and gives the first line of a binary file, which names its kind and its version.
pub(crate) fn read_heading(file: &mut impl BufRead, path: &Path, kind: &str, newest: u64) -> Result<Vec<u8>, Error> {
    const LONGEST: u64 = 64;
    let (mut heading, start) = (Vec::new(), format!("horolog {kind} "));
    file.take(LONGEST).read_until(b'\n', &mut heading).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    let version = str::from_utf8(&heading).ok().and_then(|line| line.strip_prefix(&start)?.trim().parse().ok());
    let version = version.ok_or_else(|| refusal(path, format!("it is not a Horolog {kind}")))?;
    check_version(kind, version, newest).map(|()| heading).map_err(|problem| refusal(path, problem))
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

/// What every version of a format in JSON begins with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heading {
    format: String,
    version: u64,
}

impl Heading {
    pub fn new(kind: &str, version: u64) -> Self {
        Self { format: format!("horolog {kind}"), version }
    }
}

/// Reads the JSON of a file of this kind.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, kind: &str, newest: u64) -> Result<T, String> {
    let (text, own) = (text.trim_start_matches('\u{feff}'), Heading::new(kind, newest).format);
    let damaged = |error| format!("this {kind} is damaged: {error}");
    match serde_json::from_str::<Heading>(text) {
        Ok(Heading { format, version }) if format == own => check_version(kind, version, newest)?,
        Err(error) if text.starts_with('{') && text.contains(&own) => return Err(damaged(error)),
        _ => return Err(format!("it is not a Horolog {kind}")),
    }
    serde_json::from_str(text).map_err(damaged)
}
