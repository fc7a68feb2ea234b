//! Notices a run that goes on without letting time pass.

use crate::{Machine, Program, SchedulerState};
use serde::{Deserialize, Serialize};

/// How far ε may grow while the rest of the clock stands.
const MOST_EPSILONS: i128 = 100_000;
/// The budget that a run with a horizon may spend at one instant.
const MOST_AT_ONE_INSTANT: u64 = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Zeno {
    Cycle,
    Epsilons,
    Endless,
}

impl Zeno {
    pub fn description(self) -> &'static str {
        match self {
            Self::Cycle => "the same steps repeat for ever without time passing",
            Self::Epsilons => "time goes on only an ε at a time",
            Self::Endless => "the run has taken 100,000,000 steps without time passing",
        }
    }
}

/// Looks at the machine between slices.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Watch {
    pub has_horizon: bool,
    /// The clock when its rational part was last seen to move.
    moved_at: i128,
    /// The clock at the last look, and the budget spent since it was first seen there.
    now: i128,
    spent: u64,
    saved: Option<Saved>,
}

/// The state that Brent's method compares later ones with.
#[derive(Clone, Serialize, Deserialize)]
struct Saved {
    state: Vec<i64>,
    heap: Vec<i64>,
    scheduler: SchedulerState,
    spent: u64,
    /// Where the last comparison found a difference, and the next one most likely will.
    difference: usize,
}

impl Watch {
    pub fn new(has_horizon: bool, now: i128) -> Self {
        Self { has_horizon, moved_at: now, now, spent: 0, saved: None }
    }

    /// Forgets all that it has seen.
    pub fn restart(&mut self, now: i128) {
        *self = Self::new(self.has_horizon, now);
    }

    /// Whether no more than ε has passed since the last look.
    pub fn is_stalled(&self, program: &Program, now: i128) -> bool {
        now == self.now || epsilon_parts(program, now - self.moved_at).is_some()
    }

    pub fn look(&mut self, program: &Program, machine: &Machine, spent: u64) -> Option<Zeno> {
        let now = machine.now();
        if now != self.now {
            let moved_at = self.moved_at;
            self.restart(now);
            let parts = epsilon_parts(program, now - moved_at)?;
            self.moved_at = moved_at;
            return (parts > MOST_EPSILONS * i128::from(program.scale.epsilon_parts)).then_some(Zeno::Epsilons);
        }
        self.spent += spent;
        if self.repeats(program, machine) {
            return Some(Zeno::Cycle);
        }
        (self.has_horizon && self.spent >= MOST_AT_ONE_INSTANT).then_some(Zeno::Endless)
    }

    fn repeats(&mut self, program: &Program, machine: &Machine) -> bool {
        let words = machine.memory.words();
        let state = &words[program.state.start as usize..program.state.end as usize];
        let heap = &words[program.state.end as usize..];
        if self
            .saved
            .as_mut()
            .is_some_and(|saved| saved.equals(state, heap) && saved.scheduler == machine.scheduler_state())
        {
            return true;
        }
        // A copy waits until the steps have cost about as much, so that a large model's busy instant makes none.
        let due = self.saved.as_ref().map_or((state.len() + heap.len()) as u64, |saved| 2 * saved.spent);
        if self.spent >= due {
            self.saved = None;
            let (state, heap, scheduler) = (state.to_vec(), heap.to_vec(), machine.scheduler_state());
            self.saved = Some(Saved { state, heap, scheduler, spent: self.spent, difference: 0 });
        }
        false
    }
}

impl Saved {
    fn equals(&mut self, state: &[i64], heap: &[i64]) -> bool {
        if heap.len() != self.heap.len() {
            return false;
        }
        let differs = |&at: &usize| match at.checked_sub(state.len()) {
            None => state[at] != self.state[at],
            Some(at) => heap[at] != self.heap[at],
        };
        let difference = (self.difference..state.len() + heap.len()).chain(0..self.difference).find(differs);
        self.difference = difference.unwrap_or(0);
        difference.is_none()
    }
}

/// The parts of ε in a span of the clock, if there is nothing else in it.
fn epsilon_parts(program: &Program, span: i128) -> Option<i128> {
    let bits = program.scale.epsilon_bits;
    (!program.discrete && bits > 0 && span < 1 << (bits - 1)).then_some(span)
}
