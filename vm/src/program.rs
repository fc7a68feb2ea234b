//! A compiled model: its bytecode, and where in memory the things that a user asks about are.
//!
//! Memory is flat, and zero at first. The [`crate::header`] comes first, then constants, scratch words, statistics
//! and state, and then the heap, which grows.

use crate::exploring::Exploring;
use crate::formula::Property;
use crate::op::{Op, Reg};
use crate::remark::Topic;
use crate::scale::{Remedy, Scale};
use crate::service::Event;
use crate::types::{Enumeration, Family};
use crate::{Span, Type};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// Gives the state its initial value, and wakes the processes. Like the next three, it has no parameters.
    pub initialise: u32,
    /// The stepping loop: runs what `Next` gives, until that is `NO_STEP`. No register lives from one call to the next.
    pub run: u32,
    /// Brings every [`Average`] up to `NOW`, and counts its value at `NOW` among its extremes.
    pub settle: u32,
    /// Brings every [`Probe`] up to the wide time in `DETAILS`, which it leaves out. A second such time, after
    /// that one, is for the probes of traces.
    pub survey: u32,
    /// The greatest depth of calls that recursion may reach, or 0 if no function recurses.
    pub recursion: u32,

    /// Words to place in memory before `initialise`: each an address and what follows it.
    pub data: Vec<(u32, Vec<i64>)>,
    /// With the heap and the scheduler, these words decide the future of a run. The heap starts at their end.
    pub state: Range<u32>,

    pub scale: Scale,
    pub discrete: bool,
    /// Whether the bytecode asks the chooser.
    pub choosing: bool,
    /// Whether machine code must keep every address within memory, since it will run on an image from a file.
    pub guarded: bool,
    /// Whether `Next` draws among all ready ranks of the `Write` and `Ready` groups, from a stream of its own.
    pub random_order: bool,
    /// A rank is a [`Group`] shifted left by this, plus the number of a process. The least ready rank runs first.
    pub process_bits: u32,
    /// In order of their numbers, which have no gaps.
    pub processes: Vec<Process>,
    pub leads: Vec<Lead>,

    /// The innermost rule that an agent is in, by its position in `processes` and its point.
    pub rules: HashMap<(usize, i64), String>,
    pub sites: Vec<Site>,
    pub writes: Vec<Write>,
    pub recorded: Vec<Recorded>,
    pub remarks: Vec<(Topic, Span)>,
    /// What asks the chooser for a candidate or a delay.
    pub choices: Vec<Span>,
    pub tables: Vec<SparseTable>,
    pub enumerations: Vec<Enumeration>,
    pub variables: Vec<Variable>,
    /// How many of those are the model's own, which come first. The rest are the attributes of new tokens.
    pub declared_variables: usize,
    pub observations: Vec<Observation>,
    pub averages: Vec<Average>,
    pub places: Vec<Place>,
    pub transitions: Vec<Transition>,
    /// The gauges that only a page shows. The stays of their tokens are not measured.
    pub unreported: HashSet<Field>,
    pub invariants: Vec<Family>,
    pub probes: Vec<Probe>,
    pub properties: Vec<Property>,
    /// Only for a program that was lowered for a search.
    pub exploring: Option<Exploring>,
    /// The declared ones, if the program is to write them.
    pub traces: Vec<Trace>,
}

impl Program {
    /// The functions that an engine is asked to run. No bytecode calls them.
    pub fn entries(&self) -> [u32; 4] {
        [self.initialise, self.run, self.settle, self.survey]
    }

    /// Whether an engine that was made for one runs the other too.
    pub fn has_code_of(&self, other: &Self) -> bool {
        let traits = |this: &Self| (this.entries(), this.recursion, this.guarded, this.sites.len());
        traits(self) == traits(other) && self.functions == other.functions
    }

    /// The family and the instance of the process that has a rank, or a number.
    pub fn process_of(&self, rank: i64) -> Option<(&Process, usize)> {
        let (processes, number) = (&self.processes, (rank & ((1 << self.process_bits) - 1)) as u32);
        let process = processes.get(processes.partition_point(|process| process.first + process.count <= number))?;
        let position = number.checked_sub(process.first)?;
        Some((process, if process.reversed { process.count - 1 - position } else { position } as usize))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: String,
    /// The first registers take the arguments.
    pub params: u32,
    pub registers: u32,
    pub constants: Vec<(Reg, i64)>,
    pub code: Vec<Op>,
    /// The code from here on runs rarely.
    pub cold: u32,
    /// Whether it can be called while it is running.
    pub recursive: bool,
}

/// What is due at one instant runs group by group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Group {
    Input,
    /// What must see every state: invariants, and the clocks of `race` transitions.
    Watch,
    /// Delayed writes.
    Write,
    Ready,
}

/// A word for each instance of a family, at `base + instance * stride`. A value of several words continues after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field {
    pub base: u32,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Dense(Field),
    /// A position in [`Program::tables`].
    Sparse(u32),
}

/// A map from keys to records, on the heap. A record that equals the blank one may be forgotten.
#[derive(Clone, Debug)]
pub struct SparseTable {
    /// The address of [`SparseTable::WORDS`] words. With a key of one word, the first three are a window that bytecode
    /// may use directly: its least key, its number of records, and the address of the first of them.
    pub root: u32,
    pub key_words: u32,
    pub record_words: u32,
    /// The address of the blank record, among the constants.
    pub blank: u32,
}

impl SparseTable {
    pub const WORDS: u32 = 12;
}

/// A family of things that the scheduler runs.
#[derive(Clone, Debug)]
pub struct Process {
    pub family: Family,
    pub kind: ProcessKind,
    /// What tells it from others of the same name, such as `finish` for one part of a transition.
    pub duty: Option<&'static str>,
    pub span: Span,
    /// Its numbers are `first..first + count`: in order of instance, or against it if `reversed`.
    pub first: u32,
    pub count: u32,
    pub reversed: bool,
    /// Whether it uses `Arm`.
    pub cancels: bool,
    /// Where it will resume, as a position in `points`. Its neighbours in memory are the rest of the instance's state.
    pub point: Field,
    /// For an agent, what each point waits for, if it is in an `await`, a `put`, a `get`, an idle loop or a wait for ever.
    pub points: Vec<Option<Span>>,
}

/// A hint of what a process touches when its timer is due. It need not be right.
#[derive(Clone, Copy, Debug)]
pub struct Lead {
    /// A position in [`Program::processes`].
    pub process: u32,
    /// The process's field that holds the instance of `to`, or `None` if that is the process's own.
    pub via: Option<Field>,
    pub to: Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessKind {
    Agent,
    Transition,
    /// The timeouts of a queue.
    Timeout,
    Input,
    Invariant,
}

/// Why a `Stop` ends the run.
#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    pub reason: Reason,
}

#[derive(Clone, Debug)]
pub enum Reason {
    Halt,
    /// The recorded inputs met an [`crate::feed::Obstacle`].
    Feed,
    /// A search cannot follow the model past this.
    Uncovered {
        title: String,
        help: String,
    },
    /// Of the invariant at this position, whose instance is in `DETAILS`.
    Violation(u32),
    /// In a search, of the property at this position, whose instance is in `DETAILS`.
    Refutation(u32),
    /// `DETAILS` holds two positions in [`Program::writes`], the instance (or `KEYS` the location), and then the two
    /// values, in two words each.
    Conflict,
    /// It is a fault only if there is no remedy, or [`Scale::refined`] finds none.
    Fault {
        kind: FaultKind,
        message: Vec<Piece>,
        help: Option<String>,
        remedy: Option<Remedy>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    Conflict,
    Zeno,
    Overflow,
    Inexact,
    Undef,
    Range,
    Division,
    Assert,
    /// Memory or recursion went past a stated limit.
    Limit,
    /// A property has no value, for another reason than `undef`.
    Property,
}

/// Part of a fault's message. Values are taken from `DETAILS` in turn, each in as many words as its type has.
#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Value(Type),
    /// The model's text at a span, on one line and between backticks.
    Source(Span),
    /// An instance's name, such as `f(1,2)`, from a value for each index.
    Instance(Family),
}

/// A statement that can be part of a parallel block's update set.
#[derive(Clone, Debug)]
pub struct Write {
    pub span: Span,
    /// A position in [`Program::variables`], or `None` for what never conflicts and is never merged, as an `observe`.
    pub variable: Option<u32>,
    pub key_words: u32,
}

/// What one call of `Record` tells of: see [`crate::hooks::Record`].
#[derive(Clone, Copy, Debug)]
pub struct Recorded {
    pub event: Event,
    pub subject: u32,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub family: Family,
    pub ty: Type,
    pub storage: Storage,
    /// A sparse function whose initial value depends on its indices has a word after the value: 1 if the record holds
    /// a value, and 0 if the location has its initial one.
    pub flagged: bool,
    pub reported: bool,
}

/// An expression whose changes go to the [`crate::history`].
#[derive(Clone, Debug)]
pub struct Probe {
    pub indices: Vec<Type>,
    pub ty: Type,
    /// The signal of its first instance, or `None` if it follows the locations of a sparse variable.
    pub first: Option<u32>,
    /// The signal after its last, or after those of the probes before it.
    pub end: u32,
}

impl Probe {
    pub fn signals(&self) -> Range<usize> {
        self.first.unwrap_or(self.end) as usize..self.end as usize
    }
}

/// A `trace` declaration. Its times are readings of the clock.
#[derive(Clone, Debug)]
pub struct Trace {
    pub family: Family,
    /// The name of each column.
    pub labels: Vec<String>,
    /// Positions in [`Program::probes`]: one for each column, and then one for any `when`.
    pub probes: Range<usize>,
    pub from: i128,
    pub to: Option<i128>,
    pub every: Option<i128>,
}

impl Trace {
    /// The name and the probe of each.
    pub fn columns(&self) -> impl Iterator<Item = (&str, usize)> {
        self.labels.iter().map(String::as_str).zip(self.probes.clone())
    }
}

/// Each record is the words of [`samples`].
#[derive(Clone, Debug)]
pub struct Observation {
    pub family: Family,
    /// `None` if it is not reported.
    pub storage: Option<Storage>,
    pub quantiles: bool,
}

/// The words of an observation's record, which is all zeros when it has no samples. All but two are `Float`s.
pub mod samples {
    /// An integer.
    pub const COUNT: u32 = 0;
    /// The first sample. The sums are of differences from it, so that the deviation does not cancel away.
    pub const PIVOT: u32 = 1;
    pub const SUM: u32 = 2;
    pub const SQUARES: u32 = 3;
    pub const MIN: u32 = 4;
    pub const MAX: u32 = 5;
    /// The handle that the `Sketch` service keeps.
    pub const SKETCH: u32 = 6;
    pub const WORDS: u32 = 7;
}

/// Only those that are reported. Each record is the words of [`integral`].
#[derive(Clone, Debug)]
pub struct Average {
    pub family: Family,
    pub record: Field,
}

pub mod integral {
    /// The clock, in two words, up to which the rest is reckoned.
    pub const SINCE: u32 = 0;
    /// A `Float`: the integral over time, in the model's units.
    pub const AREA: u32 = 2;
    /// 1 once the two `Float`s that follow have a value.
    pub const SEEN: u32 = 3;
    pub const MIN: u32 = 4;
    pub const MAX: u32 = 5;
    pub const WORDS: u32 = 6;
}

/// The words of the statistics of a place or a transition. Its level is the number of tokens, or of active phases.
/// Times are `Float` counts of the clock's own integer units, not of the model's.
pub mod gauge {
    /// The clock, in two words, when the level last changed.
    pub const SINCE: u32 = 0;
    pub const LEVEL: u32 = 2;
    /// The integral of the level up to `SINCE`.
    pub const AREA: u32 = 3;
    /// Tokens that left, or firings.
    pub const COMPLETED: u32 = 4;
    /// The sum of their stays, or of their active phases.
    pub const DURATIONS: u32 = 5;
    /// Tokens that came, or interruptions.
    pub const EVENTS: u32 = 6;
    /// The greatest level of a place. For a transition, the number of its servers, or 0 if they are unlimited.
    pub const MOST: u32 = 7;
    /// The time up to `SINCE` for which a place was marked.
    pub const MARKED: u32 = 8;
    pub const WORDS: u32 = 9;
}

#[derive(Clone, Debug)]
pub struct Place {
    pub family: Family,
    /// The words of [`gauge`], or `None` if it is not reported.
    pub gauge: Option<Field>,
}

/// Only those that are reported.
#[derive(Clone, Debug)]
pub struct Transition {
    pub family: Family,
    pub gauge: Field,
}
