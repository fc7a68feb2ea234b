//! Finds the canonical form of the executor's state, in which times and records count for what they stand for.

use super::executor::Executor;
use super::precision::Cell;
use super::snapshot::Snapshot;
use super::times::{self, is_record, is_time};
use super::zone::Zone;
use crate::search::symmetry::{Canoniser, Placeholder, Renaming, mix};

/// So many records that a word leads to have a part in its digest.
const MOST_DIGESTED: usize = 8;
const NO_CLOCK: u32 = u32::MAX;

pub struct Symmetric<'a> {
    canoniser: Canoniser<'a>,
    /// The words of the last state, renamed.
    image: Vec<i64>,
    /// What made them so, unless they were left as they were.
    pub renaming: Option<Renaming>,
    /// For each point of the snapshot's zone.
    lateness: Vec<i128>,
    ranks: Vec<u32>,
}

impl<'a> Symmetric<'a> {
    pub fn new(canoniser: Canoniser<'a>) -> Self {
        Self { canoniser, image: Vec::new(), renaming: None, lateness: Vec::new(), ranks: Vec::new() }
    }

    /// The canonical form of the words of a state whose key has just been taken, unless they are in it.
    pub fn canonise(&mut self, executor: &Executor<'_>, snapshot: &mut Snapshot) -> Option<&[i64]> {
        self.renaming = None;
        if snapshot.has_records() && self.canoniser.must_keep_records() {
            return None;
        }
        if executor.symbolic {
            // What the zone is about to forget must not decide the order.
            self.rank(snapshot.rough_zone(&executor.times));
        }
        executor.state_words().clone_into(&mut self.image);
        let meanings = Meanings { executor, snapshot, ranks: &self.ranks };
        self.renaming = self.canoniser.canonise(&mut self.image, |at, word| meanings.of(at, word)).cloned();
        self.renaming.is_some().then_some(&self.image)
    }

    /// A point that is surely no later than another gets no greater rank.
    fn rank(&mut self, zone: &Zone) {
        let points = 0..zone.size();
        let most = |a, b| i128::from(zone.most(a, b));
        self.lateness.clear();
        self.lateness.extend(points.clone().map(|a| points.clone().map(|b| most(a, b) - most(b, a)).sum::<i128>()));
        self.ranks.clear();
        let earlier = |own: &i128| self.lateness.iter().filter(|other| *other < own).count() as u32;
        self.ranks.extend(self.lateness.iter().map(earlier));
    }
}

struct Meanings<'m, 'a> {
    executor: &'m Executor<'a>,
    snapshot: &'m Snapshot,
    ranks: &'m [u32],
}

impl Meanings<'_, '_> {
    /// Of the word at a position in the state.
    #[inline]
    fn of(&self, at: usize, word: i64) -> Option<Placeholder> {
        if is_time(word) {
            let point = self.snapshot.point_of(2 * (self.executor.program.state.start + at as Cell));
            return Some(Placeholder { digest: self.digest(word), rank: self.rank(point) });
        }
        is_record(word).then(|| self.of_records(word))
    }

    fn rank(&self, point: Option<usize>) -> u32 {
        point.and_then(|point| self.ranks.get(point).copied()).unwrap_or(NO_CLOCK)
    }

    fn digest(&self, word: i64) -> u64 {
        match word {
            _ if is_time(word) => {
                mix(1, self.executor.times.form(word).map_or(0, |form| self.executor.kind(form).into()))
            }
            _ if is_record(word) => mix(2, 0),
            _ => word as u64,
        }
    }

    fn of_records(&self, first: i64) -> Placeholder {
        let Executor { machine, times, records, .. } = self.executor;
        let record = |word| self.executor.record_at(times::address(word) as usize).filter(|_| is_record(word));
        let (mut reached, mut done) = (Vec::from_iter(record(first)), 0);
        let mut all = Placeholder { digest: self.digest(first), rank: NO_CLOCK };
        while let Some(&(address, length)) = reached.get(done).filter(|_| done < MOST_DIGESTED).map(|&at| &records[at])
        {
            for &word in machine.memory.slice(address, length) {
                all.digest = mix(all.digest, self.digest(word));
                reached.extend(record(word).filter(|next| !reached.contains(next)));
                if let Some(form) = times.form(word).ok().filter(|_| is_time(word) && all.rank == NO_CLOCK) {
                    all.rank = self.rank(self.snapshot.origins.iter().rposition(|&at| at == (form.plus, form.offset)));
                }
            }
            done += 1;
        }
        all
    }
}
