//! What the probes of a run have seen, for properties and traces to read and then forget.
//!
//! A probe is an expression that is compiled with the model. It sees only the state that is left once all steps at an
//! instant are done. Each of its instances has a *signal*: the list of its changes.

use crate::Program;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The time of a signal's first change, to the value that it has before the run.
pub const BEFORE: i128 = -1;

/// How much of a run the history tells, in the clock's units or in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Known<T = i128> {
    /// The steps at this time may not be done.
    Before(T),
    Through(T),
    /// Nothing changes any more.
    ForEver,
}

impl<T> Known<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Known<U> {
        match self {
            Self::Before(time) => Known::Before(convert(time)),
            Self::Through(time) => Known::Through(convert(time)),
            Self::ForEver => Known::ForEver,
        }
    }

    pub fn as_ref(&self) -> Known<&T> {
        match self {
            Self::Before(time) => Known::Before(time),
            Self::Through(time) => Known::Through(time),
            Self::ForEver => Known::ForEver,
        }
    }

    pub fn time(&self) -> Option<&T> {
        match self {
            Self::Before(time) | Self::Through(time) => Some(time),
            Self::ForEver => None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// Those of a probe start at its [`crate::program::Probe::first`].
    pub signals: Vec<Signal>,
    /// For each probe of a sparse variable, a signal for the words of each location's indices.
    pub keyed: BTreeMap<u32, BTreeMap<Vec<i64>, Signal>>,
    /// For the parts of properties that are monitored, the time before which they are known to hold.
    pub cleared: Vec<i128>,
    /// How many changes are kept.
    pub kept: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signal {
    /// In order of time. The first stands for all earlier times too.
    pub changes: Vec<Change>,
    /// Side by side with `changes`, unless all are [`Line::FLAT`].
    lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub time: i128,
    /// The integer that holds the value, or one of the three below.
    pub value: i128,
}

impl Change {
    pub const UNDEF: i128 = i128::MIN;
    /// Evaluating the probe would be a fault.
    pub const FAULT: i128 = i128::MIN + 1;
    /// A sparse location has its initial value.
    pub const INITIAL: i128 = i128::MIN + 2;
}

/// At a later reading of the clock, the value is `(value + slope * (clock - time)) / divisor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub slope: i128,
    pub divisor: i128,
    /// Whether the value and the slope are the bits of `Float`s, whatever the probe's type.
    pub float: bool,
}

impl Line {
    pub const FLAT: Self = Self { slope: 0, divisor: 1, float: false };
}

impl History {
    pub(crate) fn new(program: &Program) -> Self {
        let signals = program.probes.last().map_or(0, |last| last.signals().end);
        Self { signals: vec![Signal::default(); signals], ..Self::default() }
    }

    pub(crate) fn reset(&mut self) {
        for signal in &mut self.signals {
            signal.changes.clear();
            signal.lines.clear();
        }
        if !self.keyed.is_empty() {
            self.keyed.clear();
        }
        self.cleared.clear();
        self.kept = 0;
    }

    #[inline]
    pub(crate) fn note(&mut self, signal: usize, change: Change, line: Line) {
        self.kept += usize::from(self.signals[signal].extend(change, line));
    }

    /// For a signal that never has a slope, and values that each differ from the one before.
    #[inline]
    pub(crate) fn note_distinct(&mut self, signal: usize, changes: impl ExactSizeIterator<Item = Change>) {
        self.kept += changes.len();
        self.signals[signal].changes.extend(changes);
    }

    pub(crate) fn note_keyed(&mut self, probe: u32, keys: &[i64], change: Change) {
        let signal = self.keyed.entry(probe).or_default().entry(keys.to_vec()).or_default();
        self.kept -= signal.changes.len();
        signal.changes.pop_if(|last| last.time == change.time);
        if signal.changes.is_empty() && change.time != BEFORE {
            signal.changes.push(Change { time: BEFORE, value: Change::INITIAL });
        }
        signal.extend(change, Line::FLAT);
        self.kept += signal.changes.len();
    }

    /// Keeps only what is needed to know a signal from this time on.
    pub fn forget(&mut self, signal: usize, before: i128) {
        self.kept -= self.signals[signal].forget(before);
    }

    /// The same, for all the signals of a probe.
    pub fn forget_probe(&mut self, program: &Program, probe: usize, before: i128) {
        program.probes[probe].signals().for_each(|signal| self.forget(signal, before));
        self.keyed.get_mut(&(probe as u32)).into_iter().for_each(|signals| {
            signals.retain(|_, signal| {
                self.kept -= signal.forget(before);
                let idle = matches!(signal.changes[..], [Change { value: Change::INITIAL, .. }]);
                self.kept -= usize::from(idle);
                !idle
            })
        });
    }

    pub(crate) fn bytes(&self) -> usize {
        self.kept * size_of::<Change>()
    }
}

impl Signal {
    pub fn constant(value: i128) -> Self {
        Self { changes: vec![Change { time: BEFORE, value }], lines: Vec::new() }
    }

    pub fn line(&self, position: usize) -> Line {
        self.lines.get(position).copied().unwrap_or(Line::FLAT)
    }

    pub fn is_flat(&self) -> bool {
        self.lines.is_empty()
    }

    /// Tells whether this is a change at all.
    #[inline]
    fn extend(&mut self, change: Change, line: Line) -> bool {
        if line == Line::FLAT && self.is_flat() {
            if self.changes.last().is_some_and(|last| last.value == change.value) {
                return false;
            }
        } else {
            if self.goes_on(change, line) {
                return false;
            }
            self.lines.resize(self.changes.len(), Line::FLAT);
            self.lines.push(line);
        }
        self.changes.push(change);
        true
    }

    fn goes_on(&self, change: Change, line: Line) -> bool {
        let Some(last) = self.changes.last() else { return false };
        let rise =
            line.slope.checked_mul(change.time.saturating_sub(last.time)).filter(|&rise| rise == 0 || !line.float);
        self.line(self.changes.len() - 1) == line
            && rise.and_then(|rise| last.value.checked_add(rise)) == Some(change.value)
    }

    /// Tells how many changes that drops.
    fn forget(&mut self, before: i128) -> usize {
        let over = self.changes.partition_point(|change| change.time <= before).saturating_sub(1);
        self.changes.drain(..over);
        self.lines.drain(..over.min(self.lines.len()));
        over
    }
}
