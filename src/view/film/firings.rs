//! Follows each firing from its start to its end, by the address that stands for it.

use super::frames::Frame;
use super::or_none;
use crate::Program;
use crate::view::cast::Node;
use crate::view::column::{column, deltas, instant};
use horolog_vm::remark::{Remark, Topic};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

pub struct Firings {
    under_way: FxHashMap<i64, Firing>,
    /// For each node, how many are under way, and why the last that had to wait for its outputs did.
    counts: Vec<u64>,
    blocked: Vec<Option<u32>>,
    /// Of the coming firing.
    pub due: i128,
    /// The rows that began or ripened in this turn, which belong to its step if one follows.
    just_begun: Vec<usize>,
    just_ripe: Vec<usize>,
    rows: Vec<Row>,
}

struct Firing {
    transition: Node,
    since: i128,
    due: i128,
    is_ripe: bool,
    row: Option<usize>,
}

#[derive(Clone, Copy)]
enum Outcome {
    UnderWay,
    Fired,
    Interrupted,
    Forgotten,
}

struct Row {
    frame: Frame,
    transition: Node,
    ripe: Option<Frame>,
    ended: Option<Frame>,
    outcome: Outcome,
    since: f64,
    due: f64,
    blocked: Option<u32>,
}

impl Row {
    fn new(frame: Frame, transition: Node, since: f64, due: f64) -> Self {
        Self { frame, transition, ripe: None, ended: None, outcome: Outcome::UnderWay, since, due, blocked: None }
    }
}

impl Firings {
    pub fn new(nodes: usize) -> Self {
        let (under_way, just_begun, just_ripe, rows) = Default::default();
        Self { under_way, counts: vec![0; nodes], blocked: vec![None; nodes], due: 0, just_begun, just_ripe, rows }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn is_under_way(&self, transition: Node) -> bool {
        self.counts[transition as usize] > 0
    }

    pub fn block(&mut self, transition: Node, status: u32) {
        self.blocked[transition as usize] = Some(status);
    }

    pub fn open(&mut self, program: &Program) {
        let mut firings: Vec<_> = self.under_way.iter_mut().collect();
        firings.sort_unstable_by_key(|(address, firing)| (firing.since, **address));
        for (_, firing) in firings {
            let row = Row::new(0, firing.transition, instant(program, firing.since), instant(program, firing.due));
            firing.row = Some(self.rows.len());
            self.rows.push(Row { ripe: firing.is_ripe.then_some(0), ..row });
        }
    }

    pub fn end_turn(&mut self) {
        self.just_begun.clear();
        self.just_ripe.clear();
    }

    pub fn join_step(&mut self, frame: Option<Frame>) {
        self.just_begun.drain(..).for_each(|row| self.rows[row].frame = frame.unwrap_or(0));
        self.just_ripe.drain(..).for_each(|row| self.rows[row].ripe = frame);
    }

    pub fn hear(&mut self, frame: Option<Frame>, transition: Node, remark: &Remark<'_>, program: &Program) {
        let [address, interrupted] = remark.numbers;
        match remark.topic {
            Topic::Begin => {
                let row =
                    self.add(frame.map(|frame| Row::new(frame, transition, f64::NAN, instant(program, self.due))));
                self.just_begun.extend(row);
                self.counts[transition as usize] += 1;
                self.under_way
                    .insert(address, Firing { transition, since: remark.time, due: self.due, is_ripe: false, row });
            }
            Topic::Ripe => {
                let Some(firing) = self.under_way.get_mut(&address) else { return };
                firing.is_ripe = true;
                let Some(row) = firing.row else { return };
                self.just_ripe.push(row);
                self.rows[row].ripe = frame;
                if firing.due == remark.time {
                    self.rows[row].due = f64::NAN;
                }
            }
            Topic::Forget => self.end(frame, transition, address, Outcome::Forgotten),
            _ => self.end(
                frame,
                transition,
                address,
                if interrupted != 0 { Outcome::Interrupted } else { Outcome::Fired },
            ),
        }
    }

    fn add(&mut self, row: Option<Row>) -> Option<usize> {
        self.rows.push(row?);
        Some(self.rows.len() - 1)
    }

    fn end(&mut self, frame: Option<Frame>, transition: Node, address: i64, outcome: Outcome) {
        let row = match self.under_way.remove(&address) {
            Some(firing) => {
                self.counts[transition as usize] -= 1;
                firing.row
            }
            None => self.add(frame.map(|at| Row { ripe: frame, ..Row::new(at, transition, f64::NAN, f64::NAN) })),
        };
        if let Some(row) = row.map(|row| &mut self.rows[row]) {
            (row.ended, row.outcome) = (frame, outcome);
            row.blocked = self.blocked[transition as usize].filter(|_| row.ripe != frame);
        }
    }

    pub fn json(&self) -> Json {
        let rows = || self.rows.iter();
        let blocked = |row: &Row| match (row.ripe, row.ended) {
            (Some(_), None) => self.blocked[row.transition as usize],
            _ => row.blocked,
        };
        json!({
            "length": self.rows.len(),
            "frame": deltas(rows().map(|row| row.frame.into())),
            "transition": column(rows().map(|row| row.transition.into())),
            "ripe": deltas(rows().map(|row| or_none(row.ripe))),
            "ended": deltas(rows().map(|row| or_none(row.ended))),
            "outcome": column(rows().map(|row| (row.outcome as u8).into())),
            "since": column(rows().map(|row| row.since)),
            "due": column(rows().map(|row| row.due)),
            "blocked": column(rows().map(|row| or_none(blocked(row)))),
        })
    }
}
