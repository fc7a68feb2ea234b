//! What a caller can choose about a batch.

use super::Cluster;
use crate::{Message, Number, RunOptions};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::str::FromStr;

/// The settings of a batch. What is left unsaid comes from the experiment, if one is named.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BatchOptions {
    /// What the runs share: `until`, `steps`, `warmup`, `ndr`, `engine`, `optimise`, `monitors` and `max_memory`.
    pub run: RunOptions,
    /// Run `K` of each point is that of [`RunOptions::run`] `= K` with this seed. By default, 0.
    pub seed: Option<u64>,
    /// The runs at each point; 100 by default. With a `precision`, the least number of them.
    pub runs: Option<u64>,
    /// Each `param` with its values, as expressions: see [`super::values`]. Each combination is a point, and the last
    /// `param` changes fastest.
    pub vary: Vec<(String, Vec<String>)>,
    /// The name of an `experiment` of the model.
    pub experiment: Option<String>,
    /// A point gets more runs until it meets all of these.
    pub precision: Vec<Precision>,
    /// With a `precision`, the most runs at a point; a million by default.
    pub max_runs: Option<u64>,
    /// The number of threads; by default, one for each core.
    pub jobs: Option<usize>,
    /// Makes only one share of the runs, for [`super::Batch::merge`].
    pub shard: Option<Shard>,
    /// Whether the figures of each run are kept, in a temporary file.
    pub each_run: bool,
    /// A file to write the whole result to: a `.csv` table, a `.json` report, an `.html` page, or else a shard.
    pub out: Option<PathBuf>,
    /// A folder in which to keep the work so far, and from which the same batch goes on. It is removed at the end. By
    /// default it is the name of `out` with `.progress` added, and there is none without `out`.
    pub checkpoint: Option<PathBuf>,
}

/// Ways to watch a batch and to spread it, for [`crate::Model::batch_with`]. All are called on the caller's thread.
#[derive(Default)]
pub struct BatchHooks<'a> {
    /// Is called about ten times a second. `Break` ends the batch with the runs that are done.
    pub progress: Option<&'a mut dyn FnMut(Advance) -> ControlFlow<()>>,
    /// Makes the runs, in place of this machine's cores.
    pub cluster: Option<&'a mut dyn Cluster>,
    /// Is told of what does not change the result, such as that the batch is resumed.
    pub notice: Option<&'a mut dyn FnMut(Message)>,
}

/// How far a batch has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Advance {
    /// The runs that are done.
    pub done: u64,
    /// Those of them that were done before this call resumed the batch.
    pub resumed: u64,
    /// The runs that are known to be needed. With a precision, it grows.
    pub needed: u64,
}

/// How tight an interval must be. It parses from `0.05`, `2%`, `sojourn=2%` or `sojourn.p99=0.5`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precision {
    /// A row of the report or a requirement, perhaps with the name of a figure. `None` is the model's main figures.
    pub subject: Option<String>,
    /// The most that half the width of the interval may be.
    pub half_width: Number,
    /// Whether that is a share of the estimate.
    pub is_relative: bool,
}

/// One of the equal shares of a batch. It parses from `3/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub number: u32,
    /// How many shares there are.
    pub count: u32,
}

impl Shard {
    pub(super) const WHOLE: Self = Self { number: 1, count: 1 };

    pub(super) fn is_sound(self) -> bool {
        (1..=self.count).contains(&self.number)
    }
}

impl FromStr for Precision {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (subject, width) = text.rsplit_once('=').map_or((None, text), |(subject, width)| (Some(subject), width));
        let (digits, is_relative) = width.trim().strip_suffix('%').map_or((width, false), |digits| (digits, true));
        let number = digits.parse::<Number>().ok().filter(|number| *number > 0.into());
        let Number(width) = number.ok_or("expected a half-width above 0, such as 0.05, 2% or sojourn=2%")?;
        let half_width = Number(if is_relative { width / Number::from(100).0 } else { width });
        Ok(Self { subject: subject.map(|subject| subject.split_whitespace().collect()), half_width, is_relative })
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(number, count)| number.trim().parse().ok().zip(count.trim().parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count }).filter(|shard| shard.is_sound());
        shard.ok_or("expected I/N with I from 1 to N, such as 1/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
