//! The options for replays and checkpoints.

use super::arguments::seconds;
use crate::{Checkpoint, Error, Loader, Number, Replay, RunOptions};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Stored {
    /// Write a small file that repeats this run
    #[arg(long, value_name = "F")]
    record: Option<PathBuf>,
    /// Repeat a recorded run, or say where the model now parts from it
    #[arg(long, value_name = "F", conflicts_with_all = ["record", "checkpoint", "resume"])]
    replay: Option<PathBuf>,
    /// Save the run when it ends, on Ctrl-C, and now and then
    #[arg(long, value_name = "F")]
    checkpoint: Option<PathBuf>,
    /// How long to run between two checkpoints [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "checkpoint")]
    checkpoint_every: Option<Number>,
    /// Go on from a checkpoint, perhaps with a later --until or more --steps
    #[arg(long, value_name = "F")]
    resume: Option<PathBuf>,
}

impl Stored {
    /// Adds what the files say to a loader, and gives the options that they call for.
    pub fn setup(&self, loader: Loader) -> Result<(Loader, RunOptions), Error> {
        let (loader, options) = match (&self.replay, &self.resume) {
            (Some(path), _) => Replay::read(path).map(|replay| (replay.configure(loader), replay.options()))?,
            (_, Some(path)) => Checkpoint::read(path).map(|saved| (saved.configure(loader), saved.options()))?,
            _ => (loader, RunOptions::default()),
        };
        let checkpoint_every = self.checkpoint_every.as_ref().map_or(options.checkpoint_every, seconds);
        let (record, checkpoint) = (self.record.clone(), self.checkpoint.clone());
        Ok((loader, RunOptions { record, checkpoint, checkpoint_every, ..options }))
    }
}
