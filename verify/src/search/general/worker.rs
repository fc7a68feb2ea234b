//! Expands stored states, and follows each new successor through the moves that are forced on it.
//!
//! Most steps lead to a state in which an agent has still to start its next delay, or time has still to pass. Such a state
//! has only one successor, so that is stored in its place.

use super::edges::{Outcome, Stepper, Task, Unfinished};
use super::label::{Label, Leg, Move};
use super::precision::Need;
use super::store::Store;
use std::mem::take;

/// A state is stored after so many forced moves, in case they go round.
const MOST_FORCED_MOVES: usize = 16;

/// All that came of one state.
pub struct Expansion {
    /// `None` for the ways to start.
    pub from: Option<u32>,
    pub found: Vec<(Leg, Outcome)>,
    /// Whether it met something that will end the search, and may be as slow to meet again.
    pub is_ominous: bool,
    pub edges: u64,
    pub needs: Vec<Need>,
    pub longest: i64,
    pub settles: bool,
}

pub struct Worker<'a> {
    pub stepper: Stepper<'a>,
    pub done: Vec<Expansion>,
    successors: Vec<(Label, Outcome)>,
    is_ominous: bool,
}

impl<'a> Worker<'a> {
    pub fn new(stepper: Stepper<'a>) -> Self {
        Self { stepper, done: Vec::new(), successors: Vec::new(), is_ominous: false }
    }

    pub fn expand(&mut self, from: Option<u32>, known: &Store) -> Expansion {
        let node = from.map(|from| &known.nodes[from as usize]);
        let state = node.and_then(|node| Some((&*node.key, node.zone.as_ref()?)));
        self.is_ominous = self.stepper.expand(Task { from: state, known, only_forced: false }).is_err();
        let mut successors = std::mem::replace(&mut self.stepper.found, take(&mut self.successors));
        let found = successors.drain(..).filter_map(|(label, outcome)| self.follow(label, outcome, known)).collect();
        self.successors = successors;
        let Stepper { edges, settles, executor, .. } = &mut self.stepper;
        let (needs, longest) = (take(&mut executor.times.needs), take(&mut executor.times.longest));
        Expansion {
            from,
            found,
            is_ominous: self.is_ominous,
            edges: take(edges),
            needs,
            longest,
            settles: take(settles),
        }
    }

    /// Gives nothing if the forced moves lead to what is known.
    fn follow(&mut self, mut label: Label, mut outcome: Outcome, known: &Store) -> Option<(Leg, Outcome)> {
        let (stepper, mut leg) = (&mut self.stepper, label.after(Leg::new()));
        for _ in 0..if stepper.setting.partial_order { MOST_FORCED_MOVES } else { 0 } {
            let (Outcome::State(key, zone), false) = (&outcome, label.how == Move::Wait || self.is_ominous) else {
                break;
            };
            let edges = stepper.edges;
            let expanded = stepper.expand(Task { from: Some((key, zone)), known, only_forced: true });
            self.is_ominous = expanded == Err(Unfinished::Abandoned);
            if expanded.is_err() || !matches!(stepper.found[..], [] | [(_, Outcome::State(..))]) {
                stepper.found.clear();
                stepper.edges = edges;
                break;
            }
            (label, outcome) = stepper.found.pop()?;
            leg = label.after(leg);
        }
        Some((leg, outcome))
    }
}
