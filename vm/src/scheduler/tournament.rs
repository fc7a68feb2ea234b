//! A queue with a slot for each process's timer: a tournament tree, whose matches are played without branches.

use super::clock::{Queue, Time};
use super::ready::ReadySet;
use crate::{Memory, pages};
use std::hint::select_unpredictable;
use std::ops::Range;

/// The complement of a time, so that untouched zero pages are empty slots, and the rank that is due then.
pub type Node<T> = (T, u64);

/// In place of a rank: several are due.
pub const TIED: u64 = u64::MAX;
/// Beside a rank: its timer can be cancelled.
pub const ARMED: u64 = 1 << 32;
const ROOT: usize = 1;

pub struct Tournament<T> {
    /// Node `n` is the winner of nodes `2n` and `2n + 1`, which make pair `n`. The second half are the slots.
    pairs: Vec<[Node<T>; 2]>,
    /// Node 1, kept at hand.
    root: Node<T>,
    process_mask: usize,
    /// What takes the number of a process to its slot, wrapping.
    offset: usize,
    /// The slot of a timer that has run but is still in the tree, or 0. Its process mostly sets another at once, and
    /// then one replay serves for both.
    spent: usize,
}

#[inline(always)]
pub fn winner<T: Time>(a: Node<T>, b: Node<T>) -> Node<T> {
    let other = select_unpredictable(a.0 == b.0, TIED, b.1);
    (select_unpredictable(a.0 > b.0, a.0, b.0), select_unpredictable(a.0 > b.0, a.1, other))
}

pub fn rank_of<T>(node: Node<T>) -> i64 {
    i64::from(node.1 as u32)
}

impl<T: Time> Tournament<T> {
    pub fn new(processes: Range<u32>, process_bits: u32) -> Self {
        let slots = processes.len().next_power_of_two().max(2);
        let pairs = vec![[Self::empty(); 2]; slots];
        pages::prefer_large(&pairs);
        Self {
            pairs,
            root: Self::empty(),
            process_mask: (1 << process_bits) - 1,
            offset: slots.wrapping_sub(processes.start as usize),
            spent: 0,
        }
    }

    fn empty() -> Node<T> {
        (T::zero(), 0)
    }

    #[inline(always)]
    fn slot(&self, rank: i64) -> usize {
        (rank as usize & self.process_mask).wrapping_add(self.offset)
    }

    /// Fills a slot, and replays its matches.
    #[inline(always)]
    fn set(&mut self, slot: usize, mut node: Node<T>) {
        self.spent = select_unpredictable(self.spent == slot, 0, self.spent);
        let mut at = slot;
        loop {
            let pair = &mut self.pairs[at / 2];
            pair[at % 2] = node;
            node = winner(node, pair[(at % 2) ^ 1]);
            at /= 2;
            if at <= ROOT {
                break;
            }
        }
        self.root = node;
    }

    /// Releases the timers below a node that are due when it is, and gives what takes its place.
    fn release_below(&mut self, at: usize, node: Node<T>, ready: &mut ReadySet) -> Node<T> {
        let Some(&(mut pair)) = self.pairs.get(at) else {
            ready.insert(rank_of(node));
            return Self::empty();
        };
        for (side, child) in pair.iter_mut().enumerate().filter(|(_, child)| child.0 == node.0) {
            *child = self.release_below(2 * at + side, *child, ready);
        }
        self.pairs[at] = pair;
        winner(pair[0], pair[1])
    }

    fn visit_below(&self, at: usize, node: Node<T>, visitor: &mut impl FnMut(T, i64, bool)) {
        match self.pairs.get(at) {
            _ if node.0.is_zero() || at == self.spent => {}
            Some(pair) => (0..2).for_each(|side| self.visit_below(2 * at + side, pair[side], visitor)),
            None => visitor(!node.0, rank_of(node), node.1 & ARMED != 0),
        }
    }
}

impl<T: Time> Queue for Tournament<T> {
    type Time = T;

    #[inline(always)]
    fn schedule(&mut self, rank: i64, time: T, _now: T) {
        self.set(self.slot(rank), (!time, rank as u64));
    }

    #[inline(always)]
    fn arm(&mut self, rank: i64, time: T) {
        self.set(self.slot(rank), (!time, rank as u64 | ARMED));
    }

    #[inline(always)]
    fn disarm(&mut self, rank: i64) {
        let slot = self.slot(rank);
        let is_slot = (self.pairs.len()..2 * self.pairs.len()).contains(&slot);
        if is_slot && slot != self.spent && self.pairs[slot / 2][slot % 2].1 & ARMED != 0 {
            self.set(slot, Self::empty());
        }
    }

    fn clear(&mut self) {
        self.pairs.fill([Self::empty(); 2]);
        (self.root, self.spent) = (Self::empty(), 0);
    }

    #[inline(always)]
    fn earliest(&mut self) -> T {
        if self.spent != 0 {
            self.set(self.spent, Self::empty());
        }
        !self.root.0
    }

    fn release(&mut self, _time: T, ready: &mut ReadySet) {
        self.root = self.release_below(ROOT, self.root, ready);
    }

    #[inline(always)]
    fn take_only(&mut self, latest: T, _memory: &Memory) -> Option<(T, i64)> {
        let time = self.earliest();
        if time > latest || self.root.1 == TIED {
            return None;
        }
        self.spent = self.slot(rank_of(self.root));
        Some((time, rank_of(self.root)))
    }

    fn visit(&self, visitor: &mut impl FnMut(T, i64, bool)) {
        self.visit_below(ROOT, self.root, visitor);
    }
}
