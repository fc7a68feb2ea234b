//! Searches all the runs of a program that was lowered for exploring: see [`horolog_vm::exploring`].

mod crew;
mod general;
mod grid;
pub mod symmetry;
mod tally;

pub use general::general;
pub use grid::grid;

use horolog_vm::report::Exact;
use horolog_vm::{Diagnostic, Scale};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

/// A turn that makes more choices than this is taken for a loop that may go on choosing for ever. Like one that spends its
/// budget, it ends the search.
const MOST_CHOICES: usize = 1 << 10;
const TOO_MANY_CHOICES: [&str; 2] = [
    "one step makes more than 1024 choices",
    "a search cannot pause a loop that neither writes nor waits: make it do either",
];

/// What a search is asked to do.
#[derive(Clone, Copy)]
pub struct Brief<'a> {
    /// The last reading of the clock at which steps are taken.
    pub horizon: Option<i64>,
    pub jobs: usize,
    /// In bytes.
    pub memory: usize,
    /// Whether steps that commute may be tried in one order alone.
    pub partial_order: bool,
    /// Whether states that differ only by a renaming of symmetric indices count as one.
    pub symmetry: bool,
    /// Is told now and then how far the search has come.
    pub progress: &'a dyn Fn(Coverage),
    /// Once it is set, the search ends before its next turn.
    pub stop: &'a AtomicBool,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Those that are stored.
    pub states: u64,
    pub edges: u64,
    /// The states that are still to be expanded.
    pub waiting: u64,
    /// All runs of up to this many edges have been seen.
    pub depth: u64,
    pub bytes: usize,
}

/// What a search found. Unless a limit ended it, nothing in it but its bytes depends on the number of jobs.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub end: End,
    pub coverage: Coverage,
    /// A shortest way to a state in which nothing can happen any more.
    pub deadlock: Option<Path>,
    /// By observation and the words of its indices.
    pub bounds: BTreeMap<(usize, Vec<i64>), Extremes>,
    /// The names of the sorts whose members it has treated as interchangeable.
    pub symmetric: Vec<String>,
    /// The first thing that it could not follow. It has then seen only some of the runs.
    pub uncovered: Option<Diagnostic>,
    /// Whether all steps at some instant were ever done. If not, no property has been put to any test.
    pub settles: bool,
    /// The [bits](horolog_vm::exploring::property_bit) of the properties that wait for an answer when some run halts.
    pub unanswered: i64,
}

#[derive(Clone, Debug, Default)]
pub enum End {
    #[default]
    Complete,
    /// A violation or a fault, at this position in `Program::sites`, with the first word of `DETAILS`.
    Stopped { site: u32, detail: i64, path: Path },
    /// The program must be lowered again with this scale.
    Refine(Scale),
    /// With a warning about what seems to grow without end, if something does.
    OutOfMemory(Option<Diagnostic>),
    /// By the caller, and likewise.
    Interrupted(Option<Diagnostic>),
}

/// The least and greatest sample of an observation.
#[derive(Clone, Debug, PartialEq)]
pub struct Extremes {
    pub least: Extreme,
    pub greatest: Extreme,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Extreme {
    /// One that is only approached is an ε short of its limit.
    Exact(Exact),
    Float(f64),
    Infinite,
    /// It is further out than this, and may be infinite.
    Beyond(Exact),
}

/// One run, as the steps in it. Stutters are left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// What `initialise` was told.
    pub start: Vec<Answer>,
    pub steps: Vec<Step>,
    /// The time at which it ends. A last turn that stops, as that of a violated invariant does, is among the steps.
    pub end: Exact,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub time: Exact,
    /// The number of the process, under `ndr order = first`.
    pub process: u32,
    /// How many turns of a run it stands for: 1, and those merged into it.
    pub turns: u32,
    /// To each `ChooseCandidate` and `Stretch`, in order.
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Candidate(u64),
    Delay(Exact),
    /// A delay with no upper bound, which lasts until the next step of its process, or else past the end of the path.
    Lingering,
}
