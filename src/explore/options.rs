//! What a caller can choose about an exploration.

use crate::{Engine, Number};
use std::path::PathBuf;
use std::time::Duration;

/// The settings of one exploration. By default it covers all time, with every reduction and on all cores.
#[derive(Clone, Debug, PartialEq)]
pub struct ExploreOptions {
    /// How to search. `None` leaves that to the model.
    pub method: Option<Search>,
    /// The horizon: each run ends after the steps at this time.
    pub until: Option<Number>,
    /// How many threads may search. By default, one for each core. No verdict or count depends on it.
    pub jobs: Option<usize>,
    /// The most bytes that the search may take. By default, three quarters of what is free in the machine or container.
    pub max_memory: Option<usize>,
    /// How long the search may take.
    pub time_limit: Option<Duration>,
    /// Whether runs that cannot change a verdict are left out. They are by default.
    pub reduce: bool,
    /// Whether those include runs that differ only by a renaming of indices. They do by default.
    pub symmetry: bool,
    /// What executes the model.
    pub engine: Engine,
    /// A file to write the counterexample to, as a [`crate::Replay`]. If there is none, the file is left as it is.
    pub counterexample: Option<PathBuf>,
}

/// A way to search all the runs of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Search {
    /// State by state, with time in whole ticks.
    Grid,
    /// By sets of states that differ only in their times.
    Zones,
}

impl Default for ExploreOptions {
    fn default() -> Self {
        Self {
            method: None,
            until: None,
            jobs: None,
            max_memory: None,
            time_limit: None,
            reduce: true,
            symmetry: true,
            engine: Engine::Auto,
            counterexample: None,
        }
    }
}

impl Search {
    /// Its word in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grid => "grid",
            Self::Zones => "zones",
        }
    }
}
