//! A queue with a slot for each process's timer: a tournament tree, whose matches are played without branches.

use super::clock::{Queue, Time};
use super::ready::ReadySet;
use crate::Memory;
use std::hint::select_unpredictable;
use std::ops::Range;

/// The complement of a time, so that untouched zero pages are empty slots, and the rank that is due then.
type Node<T> = (T, u64);

/// In place of a rank: several are due.
const TIED: u64 = u64::MAX;
/// Beside a rank: its timer can be cancelled.
const ARMED: u64 = 1 << 32;
const ROOT: usize = 1;

pub struct Tournament<T> {
    /// Node `n` is the winner of nodes `2n` and `2n + 1`. The second half are the slots.
    nodes: Vec<Node<T>>,
    process_mask: usize,
    /// What takes the number of a process to its slot, wrapping.
    offset: usize,
    /// The slot of a timer that has run but is still in the tree, or 0. Its process mostly sets another at once, and
    /// then one replay serves for both.
    spent: usize,
}

#[inline(always)]
fn winner<T: Time>(a: Node<T>, b: Node<T>) -> Node<T> {
    let other = select_unpredictable(a.0 == b.0, TIED, b.1);
    (select_unpredictable(a.0 > b.0, a.0, b.0), select_unpredictable(a.0 > b.0, a.1, other))
}

fn rank_of<T>(node: Node<T>) -> i64 {
    i64::from(node.1 as u32)
}

impl<T: Time> Tournament<T> {
    pub fn new(processes: Range<u32>, process_bits: u32) -> Self {
        let slots = processes.len().next_power_of_two();
        Self {
            nodes: vec![Self::empty(); 2 * slots],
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
        let nodes = &mut self.nodes[..];
        let mut at = slot;
        while at > ROOT {
            nodes[at] = node;
            node = winner(node, nodes[at ^ 1]);
            at /= 2;
        }
        nodes[ROOT] = node;
    }

    /// Visits only the subtrees that hold a timer with the same time as the one at `at`.
    #[inline(never)]
    fn release_all(&mut self, at: usize, ready: &mut ReadySet) {
        let node = self.nodes[at];
        if 2 * at >= self.nodes.len() {
            self.nodes[at] = Self::empty();
            return ready.insert(rank_of(node));
        }
        for child in [2 * at, 2 * at + 1] {
            if self.nodes[child].0 == node.0 {
                self.release_all(child, ready);
            }
        }
        self.nodes[at] = winner(self.nodes[2 * at], self.nodes[2 * at + 1]);
    }

    fn visit_below(&self, at: usize, visitor: &mut impl FnMut(T, i64)) {
        let node = self.nodes[at];
        if node.0.is_zero() || at == self.spent {
            return;
        }
        if 2 * at >= self.nodes.len() {
            return visitor(!node.0, rank_of(node));
        }
        self.visit_below(2 * at, visitor);
        self.visit_below(2 * at + 1, visitor);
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
        let is_slot = (self.nodes.len() / 2..self.nodes.len()).contains(&slot);
        if is_slot && slot != self.spent && self.nodes[slot].1 & ARMED != 0 {
            self.set(slot, Self::empty());
        }
    }

    #[inline(always)]
    fn earliest(&mut self) -> T {
        if self.spent != 0 {
            self.set(self.spent, Self::empty());
        }
        !self.nodes[ROOT].0
    }

    #[inline(always)]
    fn release(&mut self, _time: T, ready: &mut ReadySet, _memory: &Memory) {
        let root = self.nodes[ROOT];
        if root.1 == TIED {
            return self.release_all(ROOT, ready);
        }
        self.spent = self.slot(rank_of(root));
        ready.insert(rank_of(root));
    }

    fn visit(&self, visitor: &mut impl FnMut(T, i64)) {
        self.visit_below(ROOT, visitor);
    }
}
