//! Checkpoints: files from which a run goes on. `docs/replays.md` has the format.

mod file;
mod fit;
mod keeping;

pub(crate) use keeping::Keeping;

use crate::{Error, Loader, RunOptions};
use file::Contents;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A run that can be resumed. [`RunOptions::checkpoint`] writes one.
#[derive(Clone, PartialEq)]
pub struct Checkpoint {
    contents: Arc<Contents>,
    pub(crate) path: PathBuf,
}

impl Checkpoint {
    /// Reads a checkpoint file, and checks that it is whole.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self { contents: Arc::new(file::read(path.as_ref())?), path: path.as_ref().to_owned() })
    }

    /// Gives a loader the run's parameters and inputs.
    pub fn configure(&self, loader: Loader) -> Loader {
        self.contents.definition.complete(loader)
    }

    /// The options that resume the run. `until`, `steps` and those that do not define the run may be changed.
    pub fn options(&self) -> RunOptions {
        RunOptions { resume: Some(self.clone()), ..self.contents.definition.options() }
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("path", &self.path).finish_non_exhaustive()
    }
}
