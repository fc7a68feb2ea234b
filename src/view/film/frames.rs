//! Cuts a run into frames, and keeps those of a window.

use super::or_none;
use crate::Program;
use crate::report::Exact;
use crate::view::cast::Node;
use crate::view::column::{Values, column, deltas};
use horolog_vm::Decoder;
use serde_json::{Value as Json, json};
use std::sync::Arc;

const MOST_STEPS: u64 = 1_000_000;
const MOST_FRAMES: u64 = 2 * MOST_STEPS;

/// A position among the frames of the window.
pub type Frame = u32;

/// The part of a run to keep, as far as a page can hold it.
#[derive(Clone, Default)]
pub struct Window {
    pub from: Option<Exact>,
    /// How many steps come before it.
    pub skipped_steps: u64,
    pub to: Option<Exact>,
    /// How many frames it may have, the initial one aside.
    pub most_frames: Option<u64>,
}

/// What an event means for the frames.
#[derive(Clone, Copy)]
pub enum Cue {
    /// It is part of the step with this count, which this node takes.
    Step(u64, Node),
    Input,
    Aside,
}

/// What the present frame holds so far.
#[derive(Clone, Copy, PartialEq)]
enum Holding {
    Initial,
    /// Only what one rank has done, which may be the beginning of its step.
    Prelude(i64),
    Asides,
    Inputs,
    Step,
}

pub struct Frames {
    program: Arc<Program>,
    /// The least and the greatest reading of the clock in the window.
    from: i128,
    to: i128,
    skipped_steps: u64,
    most_frames: u64,

    pub time: i128,
    pub steps: u64,
    /// The frames of the whole run so far, the initial one aside.
    pub passed: u64,
    holding: Holding,
    is_closed: bool,
    has_end: bool,
    /// Whether it closed because a page can hold no more.
    pub is_full: bool,
    /// Whether frames came before the window.
    pub starts_late: bool,

    times: Values,
    rows: Vec<Row>,
}

struct Row {
    time: i128,
    steps: u64,
    node: Option<Node>,
}

impl Frames {
    pub fn new(program: &Arc<Program>, window: &Window) -> Self {
        let held = |time: &Exact| Decoder(program).held(Decoder(program).clock(), time);
        Self {
            program: program.clone(),
            from: window.from.as_ref().map(held).map_or(0, |(held, is_exact)| held.saturating_add((!is_exact).into())),
            to: window.to.as_ref().map_or(i128::MAX, |to| held(to).0),
            skipped_steps: window.skipped_steps,
            most_frames: window.most_frames.unwrap_or(u64::MAX),
            is_full: false,
            time: 0,
            steps: 0,
            passed: 0,
            holding: Holding::Initial,
            is_closed: false,
            has_end: false,
            starts_late: false,
            times: Values::new(program),
            rows: Vec::new(),
        }
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Tells whether the window was not open yet.
    pub(super) fn open(&mut self) -> bool {
        let opens = self.rows.is_empty();
        if opens {
            self.starts_late = self.passed > 0;
            self.push();
        }
        opens
    }

    pub(super) fn is_due(&self, time: i128) -> bool {
        time >= self.from && self.steps >= self.skipped_steps
    }

    pub(super) fn needs_another(&self, time: i128, rank: i64, cue: Cue) -> bool {
        time != self.time
            || match (cue, self.holding) {
                (_, Holding::Initial) => true,
                (Cue::Aside, _) => false,
                (Cue::Input, holding) => holding != Holding::Inputs,
                (Cue::Step(steps, _), holding) => steps != self.steps && holding != Holding::Prelude(rank),
            }
    }

    pub(super) fn add(&mut self, time: i128, rank: i64, is_full: bool) {
        let is_long = self.rows.first().is_some_and(|first| self.steps - first.steps >= MOST_STEPS);
        self.is_full = is_full || is_long || self.rows.len() as u64 > MOST_FRAMES;
        if self.is_full || self.rows.len() as u64 > self.most_frames || time > self.to {
            return self.close();
        }
        (self.time, self.holding, self.passed) = (time, Holding::Prelude(rank), self.passed + 1);
        if !self.rows.is_empty() {
            self.push();
        }
    }

    fn push(&mut self) {
        self.times.push(Decoder(&self.program).clock(), Some(self.time));
        self.rows.push(Row { time: self.time, steps: self.steps, node: None });
    }

    pub(super) fn enter(&mut self, rank: i64, cue: Cue) -> Option<Option<Frame>> {
        if self.is_closed {
            return None;
        }
        match (cue, self.holding) {
            (Cue::Step(steps, node), _) => {
                (self.steps, self.holding) = (steps, Holding::Step);
                self.rows.last_mut().into_iter().for_each(|row| (row.steps, row.node) = (steps, Some(node)));
            }
            (Cue::Input, _) => self.holding = Holding::Inputs,
            (Cue::Aside, Holding::Prelude(other)) if other != rank => self.holding = Holding::Asides,
            (Cue::Aside, _) => {}
        }
        Some(self.rows.len().checked_sub(1).map(|last| last as Frame))
    }

    /// Adds a last frame, if time has passed since the one before, unless that is done.
    pub fn end_at(&mut self, end: &Exact) {
        let decoder = Decoder(&self.program);
        if *end > decoder.time(self.time) && !std::mem::replace(&mut self.has_end, true) {
            self.times.push_exact(end);
            self.rows.push(Row { time: decoder.held(decoder.clock(), end).0, steps: self.steps, node: None });
        }
    }

    pub fn end(&self) -> f64 {
        self.times.last().unwrap_or(0.0)
    }

    /// The time and the count of steps at which the window starts.
    pub fn start(&self) -> (Exact, u64) {
        self.rows.first().map(|first| (Decoder(&self.program).time(first.time), first.steps)).unwrap_or_default()
    }

    /// How many frames come before the instant, the initial one aside.
    pub fn before(&self, time: &Exact) -> u64 {
        let frames = self.rows.partition_point(|row| Decoder(&self.program).time(row.time) < *time);
        self.passed.min(frames.saturating_sub(1) as u64)
    }

    /// The last frame that is not after the instant, if the window covers that.
    pub fn at(&self, time: &Exact) -> Option<usize> {
        let decoder = Decoder(&self.program);
        let frames = self.rows.partition_point(|row| decoder.time(row.time) <= *time);
        frames.checked_sub(1).filter(|_| frames < self.rows.len() || !self.is_closed)
    }

    pub fn json(&self) -> Json {
        json!({
            "length": self.rows.len(),
            "time": self.times.json(),
            "steps": deltas(self.rows.iter().map(|row| row.steps as f64)),
            "node": column(self.rows.iter().map(|row| or_none(row.node))),
        })
    }
}
