//! The queue of a model with a handful of processes: a slot for each timer, all of which are compared at each event.

use super::clock::Queue;
use super::ready::ReadySet;
use super::tournament::{ARMED, Node, TIED, rank_of, winner};
use crate::Memory;

pub const SLOTS: usize = 4;
const EMPTY: Node<u64> = (0, 0);

pub struct Slots {
    slots: [Node<u64>; SLOTS],
    process_mask: usize,
}

impl Slots {
    pub fn new(process_bits: u32) -> Self {
        Self { slots: [EMPTY; SLOTS], process_mask: (1 << process_bits) - 1 }
    }

    #[inline(always)]
    fn slot(&mut self, rank: i64) -> &mut Node<u64> {
        &mut self.slots[(rank as usize & self.process_mask) % SLOTS]
    }

    #[inline(always)]
    fn first(&self) -> Node<u64> {
        let [a, b, c, d] = self.slots;
        winner(winner(a, b), winner(c, d))
    }
}

impl Queue for Slots {
    type Time = u64;

    #[inline(always)]
    fn schedule(&mut self, rank: i64, time: u64, _now: u64) {
        *self.slot(rank) = (!time, rank as u64);
    }

    #[inline(always)]
    fn arm(&mut self, rank: i64, time: u64) {
        *self.slot(rank) = (!time, rank as u64 | ARMED);
    }

    #[inline(always)]
    fn disarm(&mut self, rank: i64) {
        let slot = self.slot(rank);
        if slot.1 & ARMED != 0 {
            *slot = EMPTY;
        }
    }

    fn clear(&mut self) {
        self.slots = [EMPTY; SLOTS];
    }

    fn earliest(&mut self) -> u64 {
        !self.first().0
    }

    fn release(&mut self, time: u64, ready: &mut ReadySet) {
        for slot in self.slots.iter_mut().filter(|slot| slot.0 == !time) {
            ready.insert(rank_of(std::mem::replace(slot, EMPTY)));
        }
    }

    #[inline(always)]
    fn take_only(&mut self, latest: u64, _memory: &Memory) -> Option<(u64, i64)> {
        let first = self.first();
        if !first.0 > latest || first.1 == TIED {
            return None;
        }
        *self.slot(rank_of(first)) = EMPTY;
        Some((!first.0, rank_of(first)))
    }

    fn visit(&self, visitor: &mut impl FnMut(u64, i64, bool)) {
        self.slots
            .iter()
            .filter(|slot| **slot != EMPTY)
            .for_each(|slot| visitor(!slot.0, rank_of(*slot), slot.1 & ARMED != 0));
    }
}
