//! Partial-order reduction: of the steps in a state, only those of a *stubborn set* of processes are kept.
//!
//! With each process that can step, the set has its rivals; with each that stutters, the helpers for one reason why. So
//! whatever the others do, the steps of the set stay just as they are, and may as well come first. One of them holds
//! time back, so no instant can end without it. That keeps every deadlock and every end of an instant. It also keeps
//! every step with all that it reads, and so faults, samples and invariants, provided that none is put off for ever.

use super::dependence::{Dependence, Hindrance, Member, Processes};
use super::packing::Packing;
use super::rows::width;
use super::stepper::Urgency;
use super::store::Store;
use horolog_vm::conduct::at_point;

/// In choosing a reason for a stutter, a helper that can step counts as this many that cannot.
const WEIGHT_OF_A_STEP: u32 = 64;

/// The successors by one process, which end at this word of the batch.
#[derive(Clone, Copy)]
pub struct Steps {
    pub process: u32,
    pub urgency: Urgency,
    pub end: usize,
}

/// Its sets have a bit for each process.
#[derive(Default)]
pub struct Reducer {
    /// Of the state in hand, in order.
    pub steps: Vec<Steps>,
    stepping: Vec<u64>,
    /// Those from which a set has been grown. One that comes to hold any is unlikely to be smaller.
    tried: Vec<u64>,
    set: Vec<u64>,
    best: Vec<u64>,
    pending: Vec<u32>,
}

fn has(set: &[u64], process: u32) -> bool {
    set[process as usize / 64] >> (process % 64) & 1 == 1
}

fn insert(set: &mut [u64], process: u32) {
    set[process as usize / 64] |= 1 << (process % 64);
}

impl Reducer {
    /// Drops successors of the state in `row`, whose first is at `start`. `level_end` is the number of states that are no
    /// deeper than this one.
    pub fn reduce<const WORDS: usize>(
        &mut self,
        (dependence, level_end): (&Dependence, usize),
        store: &Store,
        row: &[u64],
        successors: &mut Vec<u64>,
        start: usize,
    ) {
        if self.steps.len() < 2 || !self.choose(dependence, &store.packing, row) {
            return;
        }
        let starts = std::iter::once(start).chain(self.steps.iter().map(|steps| steps.end));
        let kept = starts.zip(&self.steps).filter(|(_, steps)| has(&self.best, steps.process));
        let kept = kept.map(|(start, steps)| start..steps.end);
        // A way that only leads deeper must come to a state in which nothing is put off.
        let mut rows = kept.clone().flat_map(|range| successors[range].chunks_exact(width::<WORDS>(row.len())));
        if dependence.shows && !rows.any(|row| store.find(row).is_none_or(|number| number >= level_end)) {
            return;
        }
        let mut end = start;
        for word in kept.flatten() {
            successors[end] = successors[word];
            end += 1;
        }
        successors.truncate(end);
    }

    /// Tells whether it has found a set that leaves out some step.
    fn choose(&mut self, dependence: &Dependence, packing: &Packing, row: &[u64]) -> bool {
        for set in [&mut self.stepping, &mut self.tried, &mut self.set, &mut self.best] {
            set.clear();
            set.resize(dependence.members.len().div_ceil(64), 0);
        }
        self.steps.iter().for_each(|steps| insert(&mut self.stepping, steps.process));
        let mut fewest = self.steps.len() as u32;
        for at in 0..self.steps.len() {
            let Steps { process, urgency: Urgency::Steps, .. } = self.steps[at] else { continue };
            if let Some(count) = self.grow(process, fewest, dependence, |word| packing.slots[word as usize].read(row)) {
                std::mem::swap(&mut self.set, &mut self.best);
                fewest = count;
                if count == 1 {
                    break;
                }
            }
            insert(&mut self.tried, process);
        }
        (fewest as usize) < self.steps.len()
    }

    /// Gives how many in the set can step, if that is less than `limit`.
    fn grow(&mut self, seed: u32, limit: u32, dependence: &Dependence, value: impl Fn(u32) -> i64) -> Option<u32> {
        self.set.fill(0);
        insert(&mut self.set, seed);
        self.pending.clear();
        self.pending.push(seed);
        let (mut count, mut done) = (1, 0);
        while let Some(&process) = self.pending.get(done) {
            done += 1;
            let Member { relations, point } = &dependence.members[process as usize];
            let relations = at_point(relations, || value(*point))?;
            let needed = if has(&self.stepping, process) {
                &relations.rivals
            } else {
                self.helpers(&relations.hindrances, &value)?
            };
            for &(block, bits) in &needed.0 {
                let mut new = bits & !self.set[block as usize];
                count += (new & self.stepping[block as usize]).count_ones();
                if count >= limit || new & self.tried[block as usize] != 0 {
                    return None;
                }
                self.set[block as usize] |= new;
                while new != 0 {
                    self.pending.push(64 * block + new.trailing_zeros());
                    new &= new - 1;
                }
            }
        }
        Some(count)
    }

    /// For the reason that adds the least to the set.
    #[inline]
    fn helpers<'d>(&self, hindrances: &'d [Hindrance], value: impl Fn(u32) -> i64) -> Option<&'d Processes> {
        let cost = |helpers: &&Processes| -> u32 {
            let new = helpers.0.iter().map(|&(block, bits)| (block as usize, bits & !self.set[block as usize]));
            new.map(|(block, new)| new.count_ones() + WEIGHT_OF_A_STEP * (new & self.stepping[block]).count_ones())
                .sum()
        };
        let applies = |hindrance: &&Hindrance| {
            hindrance.when.as_ref().is_none_or(|(word, values)| values.contains(&value(*word)))
        };
        match hindrances {
            [only] => Some(&only.helpers),
            _ => hindrances.iter().filter(applies).map(|hindrance| &hindrance.helpers).min_by_key(cost),
        }
    }
}
