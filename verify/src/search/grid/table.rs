//! A hash table of the numbers of states, with linear probing.
//!
//! An entry is 0, or a number plus 1 under as many bits of the state's hash as are left. Those only spare most
//! comparisons: states are always compared whole.

use horolog_vm::pages;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub const ENTRY_BYTES: usize = size_of::<u32>();
pub const MOST_ENTRIES: usize = (u32::MAX as usize).saturating_add(1);

#[inline(always)]
pub fn hash(row: &[u64]) -> u64 {
    hash_on(0, row.iter().copied())
}

#[inline(always)]
pub fn hash_on(seed: u64, words: impl Iterator<Item = u64>) -> u64 {
    const ODD: u64 = 0xd6e8_feb8_6659_fd93;
    let fold = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    words.fold((seed + 1).wrapping_mul(ODD), fold).wrapping_mul(ODD)
}

pub struct Table {
    entries: Vec<AtomicU32>,
    /// The number of entries, which is a power of two, less 1. All numbers are below it.
    mask: u32,
}

impl Default for Table {
    fn default() -> Self {
        Self { entries: vec![AtomicU32::default()], mask: 0 }
    }
}

/// Where a probe ended.
pub enum Probe {
    Found { at: usize, number: usize },
    Vacant { at: usize },
}

impl Table {
    pub fn new(size: usize) -> Option<Self> {
        let mut entries = Vec::new();
        entries.try_reserve_exact(size).ok()?;
        pages::prefer_large(&entries);
        entries.resize_with(size, AtomicU32::default);
        Some(Self { entries, mask: (size - 1) as u32 })
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((hash >> 32) as u32 & self.mask) as usize
    }

    #[inline(always)]
    fn entry(&self, hash: u64, number: usize) -> u32 {
        hash as u32 & !self.mask | (number as u32 + 1)
    }

    #[inline(always)]
    fn number(&self, entry: u32) -> usize {
        ((entry & self.mask) as usize).wrapping_sub(1)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        pages::prefetch(self.entries.as_ptr().wrapping_add(self.home(hash)));
    }

    /// The number that a probe is likely to ask about, if it asks.
    #[inline(always)]
    pub fn guess(&self, hash: u64) -> usize {
        let [first, second] =
            [0, 1].map(|step| self.entries[(self.home(hash) + step) & self.mask as usize].load(Relaxed));
        let matching = |entry: u32| if (entry ^ hash as u32) & !self.mask == 0 { entry } else { 0 };
        self.number(matching(first).max(matching(second)))
    }

    #[inline(always)]
    pub fn probe(&self, hash: u64, is_it: impl Fn(usize) -> bool) -> Probe {
        let mut at = self.home(hash);
        loop {
            let entry = self.entries[at].load(Relaxed);
            if entry == 0 {
                return Probe::Vacant { at };
            }
            if (entry ^ hash as u32) & !self.mask == 0 && is_it(self.number(entry)) {
                return Probe::Found { at, number: self.number(entry) };
            }
            at = (at + 1) & self.mask as usize;
        }
    }

    /// For when no other thread writes.
    #[inline(always)]
    pub fn set(&self, at: usize, hash: u64, number: usize) {
        self.entries[at].store(self.entry(hash, number), Relaxed);
    }

    /// Tells whether the entry still had the number `old`, or with `None` was still vacant.
    #[inline(always)]
    pub fn replace(&self, at: usize, hash: u64, old: Option<usize>, number: usize) -> bool {
        let old = old.map_or(0, |old| self.entry(hash, old));
        self.entries[at].compare_exchange(old, self.entry(hash, number), Relaxed, Relaxed).is_ok()
    }
}
