//! Moves `NOW` from timer to timer, whatever the width of a time and the queue that holds them.

use super::ready::ReadySet;
use crate::Memory;
use crate::header::NOW;
use crate::runtime::wide;
use num_traits::{AsPrimitive, PrimInt, WrappingSub};
use serde::{Deserialize, Serialize};

/// A time is never negative, so an unsigned integer holds it with room for `NEVER`.
pub trait Time: PrimInt + WrappingSub + From<u16> + AsPrimitive<usize> + AsPrimitive<i128> {
    const NEVER: Self;
    const BITS: usize = 8 * size_of::<Self>();

    fn from_words(low: i64, high: i64) -> Self;

    /// The nearest time that there is.
    fn nearest(time: i128) -> Self;

    fn set_now(self, memory: &mut Memory);

    #[inline(always)]
    fn now(memory: &Memory) -> Self {
        Self::from_words(memory.header()[NOW as usize], memory.header()[NOW as usize + 1])
    }
}

impl Time for u64 {
    const NEVER: Self = Self::MAX;

    #[inline(always)]
    fn from_words(low: i64, _high: i64) -> Self {
        low as Self
    }

    fn nearest(time: i128) -> Self {
        time.clamp(0, i64::MAX.into()) as Self
    }

    #[inline(always)]
    fn set_now(self, memory: &mut Memory) {
        memory.header_mut()[NOW as usize] = self as i64;
    }
}

impl Time for u128 {
    const NEVER: Self = Self::MAX;

    fn from_words(low: i64, high: i64) -> Self {
        wide::join(low, high) as Self
    }

    fn nearest(time: i128) -> Self {
        time.max(0) as Self
    }

    fn set_now(self, memory: &mut Memory) {
        memory.header_mut()[NOW as usize..][..2].copy_from_slice(&wide::split(self as i128));
    }
}

/// Timers of one instant become ready together, so a queue orders them by time alone.
pub trait Queue {
    type Time: Time;

    fn schedule(&mut self, rank: i64, time: Self::Time, now: Self::Time);

    fn arm(&mut self, rank: i64, time: Self::Time);

    fn disarm(&mut self, rank: i64);

    fn clear(&mut self);

    /// `NEVER` if there are no timers.
    fn earliest(&mut self) -> Self::Time;

    /// Makes ready all that are due at `time`, which `earliest` has just given.
    fn release(&mut self, time: Self::Time, ready: &mut ReadySet);

    /// The short way for the usual case: takes the earliest timer if it is alone at its instant, and due by `latest`.
    /// It may decline even then.
    fn take_only(&mut self, latest: Self::Time, memory: &Memory) -> Option<(Self::Time, i64)>;

    /// Visits each timer's time and rank, and whether it can be cancelled, in any order.
    fn visit(&self, visitor: &mut impl FnMut(Self::Time, i64, bool));
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timer {
    pub time: i128,
    pub rank: i64,
    /// Whether it can be cancelled.
    pub armed: bool,
}

pub struct Clock<Q: Queue> {
    queue: Q,
    horizon: Q::Time,
}

impl<Q: Queue> Clock<Q> {
    pub fn new(queue: Q) -> Self {
        Self { queue, horizon: Time::nearest(i128::MAX) }
    }

    pub fn clear(&mut self) {
        self.queue.clear();
        self.horizon = Time::nearest(i128::MAX);
    }

    /// Goes to the earliest timer and gives its rank, if the queue can take it the short way.
    #[inline(always)]
    pub fn advance_to_only(&mut self, memory: &mut Memory) -> Option<i64> {
        let (time, rank) = self.queue.take_only(self.horizon, memory)?;
        time.set_now(memory);
        Some(rank)
    }

    /// Goes to the earliest timers and makes them ready, unless there are none up to the horizon.
    pub fn advance(&mut self, memory: &mut Memory, ready: &mut ReadySet) -> bool {
        let time = self.queue.earliest();
        if time > self.horizon {
            return false;
        }
        time.set_now(memory);
        self.queue.release(time, ready);
        true
    }

    /// Sets a timer, unless its time has come.
    #[inline(always)]
    pub fn schedule(&mut self, memory: &Memory, rank: i64, low: i64, high: i64) -> bool {
        let (time, now) = (Time::from_words(low, high), Time::now(memory));
        if time > now {
            self.queue.schedule(rank, time, now);
        }
        time > now
    }

    /// Replaces a timer, or only cancels it if the new time has come.
    #[inline(always)]
    pub fn arm(&mut self, memory: &Memory, rank: i64, low: i64, high: i64) -> bool {
        let time = Q::Time::from_words(low, high);
        let later = time > Time::now(memory);
        if later {
            self.queue.arm(rank, time)
        } else {
            self.queue.disarm(rank)
        }
        later
    }

    #[inline(always)]
    pub fn disarm(&mut self, rank: i64) {
        self.queue.disarm(rank);
    }

    pub fn now(&self, memory: &Memory) -> i128 {
        Q::Time::now(memory).as_()
    }

    pub fn set_now(&mut self, memory: &mut Memory, ready: &mut ReadySet, time: i128) {
        let time = Time::nearest(time);
        let horizon = std::mem::replace(&mut self.horizon, time);
        while self.advance(memory, ready) {}
        self.horizon = horizon;
        time.set_now(memory);
    }

    pub fn set_horizon(&mut self, time: i128) {
        self.horizon = Time::nearest(time);
    }

    pub fn next_timer(&mut self) -> Option<i128> {
        let time = self.queue.earliest();
        (time != Time::NEVER).then(|| time.as_())
    }

    /// In ascending order.
    pub fn timers(&self) -> Vec<Timer> {
        let mut timers = Vec::new();
        self.queue.visit(&mut |time, rank, armed| timers.push(Timer { time: time.as_(), rank, armed }));
        timers.sort_unstable();
        timers
    }

    /// Sets a timer, unless its time has come or is beyond the clock.
    pub fn restore(&mut self, memory: &Memory, Timer { time, rank, armed }: Timer) -> Option<()> {
        let ([low, high], set) = (wide::split(time), if armed { Self::arm } else { Self::schedule });
        (AsPrimitive::<i128>::as_(Q::Time::nearest(time)) == time && set(self, memory, rank, low, high)).then_some(())
    }
}
