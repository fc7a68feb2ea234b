//! Where a run can be steered and watched from outside.

use crate::service::Event;

/// Decides the points that a model leaves open. Each method is told what the model's own policy proposes, and an
/// answer out of bounds counts as the nearest one within them.
pub trait Chooser: Send {
    /// Which of `count` candidates to take, from 0.
    fn candidate(&mut self, _count: u64, proposed: u64) -> u64 {
        proposed
    }

    /// How long a bounded delay takes, in the clock's units. `None` is for ever.
    fn delay(&mut self, _least: i128, _greatest: Option<i128>, proposed: Option<i128>) -> Option<i128> {
        proposed
    }

    /// Which of several ranks runs next, as a position in `ready`, which ascends.
    fn order(&mut self, _ready: &[i64], proposed: usize) -> usize {
        proposed
    }
}

/// Hears of every observable event, in order.
pub trait Recorder: Send {
    fn record(&mut self, record: Record<'_>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub time: i128,
    pub event: Event,
    /// A position in the [`crate::Program`]'s list for this kind of event.
    pub subject: u32,
    pub instance: Instance<'a>,
    /// As many words as the event has: see [`Event`].
    pub value: &'a [i64],
}

/// One member of a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instance<'a> {
    /// Its number.
    Dense(u64),
    /// The words of its indices.
    Sparse(&'a [i64]),
}
