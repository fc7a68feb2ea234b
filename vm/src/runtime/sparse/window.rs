//! The dense part of a sparse table, which follows the best cluster of keys as it grows, shrinks or drifts.

use super::{Areas, LEAST, LENGTH, NEW_KEY_COST, PATIENCE, Table, WINDOW};
use crate::Memory;

/// The least room beyond a cluster, so that a small one can drift for a while before the window must follow.
const LEAST_MARGIN_WORDS: usize = 48;

#[derive(Clone, Copy)]
struct Window {
    least: i64,
    length: usize,
    area: usize,
}

impl Window {
    #[inline(always)]
    fn position(self, key: i64) -> Option<usize> {
        let position = key.wrapping_sub(self.least) as u64;
        (position < self.length as u64).then_some(position as usize)
    }
}

/// The run of keys that gains most, if each is worth some number of records and each record costs 1.
#[derive(Clone, Copy)]
struct Cluster {
    first: i64,
    last: i64,
    gain: u64,
}

/// Of keys that ascend, by Kadane's algorithm.
fn best_cluster(keys: impl Iterator<Item = i64>, worth: u64) -> Option<Cluster> {
    let runs = keys.scan(Cluster { first: 0, last: 0, gain: 0 }, |run, key| {
        let carried = run.gain.saturating_sub(key.abs_diff(run.last));
        *run = Cluster { first: if carried == 0 { key } else { run.first }, last: key, gain: carried + worth };
        Some(*run)
    });
    runs.max_by_key(|run| run.gain)
}

impl Table {
    #[inline(always)]
    fn window(&self, memory: &Memory) -> Window {
        let root = memory.slice(self.root, WINDOW + 1);
        Window { least: root[LEAST], length: root[LENGTH] as usize, area: root[WINDOW] as usize }
    }

    #[inline(always)]
    fn record(&self, window: Window, key: i64) -> Option<usize> {
        Some(window.area + window.position(key)? * self.record_words)
    }

    /// Each key with the address of its record.
    fn records(&self, window: Window) -> impl Iterator<Item = (i64, usize)> {
        let words = self.record_words;
        (0..window.length).map(move |position| (window.least + position as i64, window.area + position * words))
    }

    /// A table whose keys are longer has an empty window.
    #[inline(always)]
    pub(super) fn in_window(&self, memory: &Memory, key: usize) -> Option<usize> {
        self.record(self.window(memory), memory[key])
    }

    pub(super) fn live_in_window(&self, memory: &Memory) -> impl Iterator<Item = (i64, usize)> {
        self.records(self.window(memory)).filter(|&(_, record)| !self.is_blank(memory, record))
    }

    /// The keys whose records are not blank, and `wanted`, which is outside the window. Ascending.
    fn live_keys(&self, memory: &Memory, wanted: i64) -> impl Iterator<Item = i64> {
        let hashed = self.live_in_hash(memory).map(|(key, _)| memory[key]).filter(|&key| key != wanted);
        let mut below: Vec<i64> = hashed.chain([wanted]).collect();
        below.sort_unstable();
        let least = self.window(memory).least;
        let above = below.split_off(below.partition_point(|&key| key < least));
        below.into_iter().chain(self.live_in_window(memory).map(|(key, _)| key)).chain(above)
    }

    /// Covers a cluster, with room to grow by half at least. The side away from `wanted` only keeps what it had.
    fn window_around(&self, cluster: Cluster, old: Window, wanted: i64) -> Window {
        let span = cluster.last.abs_diff(cluster.first) as usize + 1;
        let record_words = self.record_words.max(1);
        let margin = (span / 2).max(LEAST_MARGIN_WORDS.div_ceil(record_words));
        let rising = wanted >= old.least;
        let had = if rising {
            old.position(cluster.first)
        } else {
            old.position(cluster.last).map(|position| old.length - 1 - position)
        };
        let behind = had.unwrap_or(margin / 4).min(span / 4 + 2);
        let length = ((behind + span + margin) * record_words).next_power_of_two() / record_words;
        let below = if rising { behind } else { length - span - behind };
        let least = cluster.first.saturating_sub(below as i64).min(i64::MAX - (length as i64 - 1));
        Window { least, length, area: 0 }
    }

    /// Chooses the window afresh, as if `wanted` had a record, and forgets the blank records of the hash table.
    #[cold]
    pub(super) fn move_window(&self, memory: &mut Memory, areas: &mut Areas, wanted: i64) -> Option<()> {
        // About what a key takes in the hash table, in records.
        let worth = 3 + 6 / self.record_words.max(1) as u64;
        let old = self.window(memory);
        let cluster = best_cluster(self.live_keys(memory, wanted), worth)?;
        let mut new = self.window_around(cluster, old, wanted);
        let hashed = self.live_in_hash(memory).map(|(key, _)| memory[key]);
        let keys = hashed.chain(self.live_in_window(memory).map(|(key, _)| key));
        let outside = keys.filter(|&key| new.position(key).is_none()).count();

        new.area = areas.take(memory, new.length * self.record_words)?;
        let slots = self.new_slots(memory, areas, outside)?;
        self.records(new).for_each(|(_, record)| memory.copy(self.blank, record, self.record_words));
        memory[self.root + LEAST] = new.least;
        memory[self.root + LENGTH] = new.length as i64;
        memory.set_link(self.root + WINDOW, new.area);
        self.rehash(memory, areas, slots);
        for (key, record) in self.records(old) {
            if !self.is_blank(memory, record) {
                match self.record(new, key) {
                    Some(target) => memory.copy(record, target, self.record_words),
                    None => self.move_to_hash(memory, key, record),
                }
            }
        }
        areas.give(memory, old.area, old.length * self.record_words);

        // A cluster that grows pays for the next move by crossing its margin. Otherwise the hash table must.
        let grows = (cluster.first..=cluster.last).contains(&wanted) && cluster.first != cluster.last;
        let keys_to_wait = 2 * outside + if grows { 0 } else { new.length / 8 };
        memory[self.root + PATIENCE] = NEW_KEY_COST * keys_to_wait as i64;
        Some(())
    }
}
