//! The queue of a large model: a tournament for the timers that can be cancelled, and a calendar for the rest.

use super::calendar::Calendar;
use super::clock::{Queue, Time};
use super::prefetch::Prefetcher;
use super::ready::ReadySet;
use super::tournament::Tournament;
use crate::{Memory, Program};

/// Enough steps for memory to answer.
const LOOK_AHEAD: usize = 8;

pub struct Mixed<T: Time> {
    armed: Tournament<T>,
    scheduled: Calendar<T>,
    prefetcher: Option<Prefetcher>,
}

impl<T: Time> Mixed<T> {
    pub fn new(program: &Program) -> Self {
        let cancelling = program.processes.iter().filter(|process| process.cancels);
        let numbers = cancelling.map(|process| process.first..process.first + process.count);
        let span = numbers.reduce(|first, last| first.start..last.end).unwrap_or_default();
        Self {
            armed: Tournament::new(span, program.process_bits),
            scheduled: Calendar::new(),
            prefetcher: Prefetcher::new(program),
        }
    }
}

impl<T: Time> Queue for Mixed<T> {
    type Time = T;

    #[inline(always)]
    fn schedule(&mut self, rank: i64, time: T, now: T) {
        self.scheduled.insert(rank, time, now);
    }

    #[inline(always)]
    fn arm(&mut self, rank: i64, time: T) {
        self.armed.arm(rank, time);
    }

    #[inline(always)]
    fn disarm(&mut self, rank: i64) {
        self.armed.disarm(rank);
    }

    fn clear(&mut self) {
        self.armed.clear();
        self.scheduled.clear();
    }

    #[inline(always)]
    fn earliest(&mut self) -> T {
        self.armed.earliest().min(self.scheduled.earliest())
    }

    fn release(&mut self, time: T, ready: &mut ReadySet) {
        if self.armed.earliest() == time {
            self.armed.release(time, ready);
        }
        while let Some(rank) = self.scheduled.take_due(time) {
            ready.insert(rank);
        }
    }

    #[inline(always)]
    fn take_only(&mut self, latest: T, memory: &Memory) -> Option<(T, i64)> {
        let (armed, scheduled) = (self.armed.earliest(), self.scheduled.earliest());
        if armed < scheduled {
            return self.armed.take_only(latest, memory);
        }
        if armed == scheduled || scheduled > latest {
            return None;
        }
        if let Some(prefetcher) = &self.prefetcher {
            self.scheduled.due_in(2 * LOOK_AHEAD).into_iter().for_each(|rank| prefetcher.fetch_cell(memory, rank));
            self.scheduled.due_in(LOOK_AHEAD).into_iter().for_each(|rank| prefetcher.follow_leads(memory, rank));
        }
        self.scheduled.take_only()
    }

    fn visit(&self, visitor: &mut impl FnMut(T, i64, bool)) {
        self.armed.visit(visitor);
        self.scheduled.visit(&mut |time, rank| visitor(time, rank, false));
    }
}
