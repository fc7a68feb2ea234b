//! The hashed part of a sparse table, with linear probing. Keys leave it only when it is rebuilt.
//!
//! A slot is a tag, the key and the record. The tag is the key's hash made odd, or 0 if the slot is free.

use super::{Areas, CAPACITY, SLOTS, TAKEN, Table};
use crate::Memory;

const LEAST_CAPACITY: usize = 8;

/// Its high bits are the best.
#[inline(always)]
pub fn hash_words(seed: u64, words: &[i64]) -> u64 {
    let fold = |hash: u64, word: &i64| {
        let product = u128::from(hash ^ *word as u64) * 0xd6e8_feb8_6659_fd93;
        (product >> 64) as u64 ^ product as u64
    };
    words.iter().fold(seed, fold).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The slots of a hash table.
#[derive(Clone, Copy)]
pub struct Slots {
    area: usize,
    capacity: usize,
    slot_words: usize,
}

impl Slots {
    fn words(self) -> usize {
        self.capacity * self.slot_words
    }

    fn addresses(self) -> impl Iterator<Item = usize> {
        (self.area..self.area + self.words()).step_by(self.slot_words)
    }

    /// The first slot, from where the tag belongs, that is free or `wanted`.
    #[inline(always)]
    fn probe(self, memory: &Memory, tag: i64, wanted: impl Fn(usize) -> bool) -> usize {
        let position = ((u128::from(tag as u64) * self.capacity as u128) >> 64) as usize;
        let mut slot = self.area + position * self.slot_words;
        while memory[slot] != 0 && !wanted(slot) {
            slot += self.slot_words;
            if slot == self.area + self.words() {
                slot = self.area;
            }
        }
        slot
    }
}

impl Table {
    #[inline(always)]
    pub(super) fn slots(&self, memory: &Memory) -> Slots {
        let (area, capacity) = (memory.link(self.root + SLOTS), memory[self.root + CAPACITY] as usize);
        Slots { area, capacity, slot_words: 1 + self.key_words + self.record_words }
    }

    #[inline(always)]
    fn tag(&self, key: &[i64]) -> i64 {
        hash_words(0x243f_6a88_85a3_08d3, key) as i64 | 1
    }

    /// The addresses of a slot's key and record.
    #[inline(always)]
    fn parts(&self, slot: usize) -> (usize, usize) {
        (slot + 1, slot + 1 + self.key_words)
    }

    fn is_live(&self, memory: &Memory, slot: usize) -> bool {
        memory[slot] != 0 && !self.is_blank(memory, self.parts(slot).1)
    }

    pub(super) fn in_hash(&self, memory: &Memory, key: usize) -> Option<usize> {
        let slots = self.slots(memory);
        if slots.capacity == 0 {
            return None;
        }
        let tag = self.tag(memory.slice(key, self.key_words));
        let holds_key = |slot| memory[slot] == tag && memory.equal(self.parts(slot).0, key, self.key_words);
        let slot = slots.probe(memory, tag, holds_key);
        (memory[slot] != 0).then(|| self.parts(slot).1)
    }

    /// The addresses of the key and the record, for each that is not blank.
    pub(super) fn live_in_hash(&self, memory: &Memory) -> impl Iterator<Item = (usize, usize)> {
        self.slots(memory).addresses().filter(|&slot| self.is_live(memory, slot)).map(|slot| self.parts(slot))
    }

    /// Gives a key that is not there a blank record.
    pub(super) fn add_to_hash(&self, memory: &mut Memory, areas: &mut Areas, key: usize) -> Option<usize> {
        if 4 * (memory[self.root + TAKEN] + 1) > 3 * memory[self.root + CAPACITY] {
            let live = self.live_in_hash(memory).count();
            // Where keys come and go, more room makes rebuilding rarer.
            let gone = memory[self.root + TAKEN] as usize - live;
            let slots = self.new_slots(memory, areas, live + 1 + gone.min(live + LEAST_CAPACITY))?;
            self.rehash(memory, areas, slots);
        }
        let slot = self.claim(memory, self.tag(memory.slice(key, self.key_words)));
        let (slot_key, record) = self.parts(slot);
        memory.copy(key, slot_key, self.key_words);
        memory.copy(self.blank, record, self.record_words);
        Some(record)
    }

    /// Copies in a record whose key is one word, in a table that has room for it.
    pub(super) fn move_to_hash(&self, memory: &mut Memory, key: i64, record: usize) {
        let (slot_key, slot_record) = self.parts(self.claim(memory, self.tag(&[key])));
        memory[slot_key] = key;
        memory.copy(record, slot_record, self.record_words);
    }

    fn claim(&self, memory: &mut Memory, tag: i64) -> usize {
        let slot = self.slots(memory).probe(memory, tag, |_| false);
        memory[slot] = tag;
        memory[self.root + TAKEN] += 1;
        slot
    }

    /// Free slots, of which `keys` would take at most half.
    pub(super) fn new_slots(&self, memory: &mut Memory, areas: &mut Areas, keys: usize) -> Option<Slots> {
        let slot_words = self.slots(memory).slot_words;
        if keys == 0 {
            return Some(Slots { area: 0, capacity: 0, slot_words });
        }
        let words = ((2 * keys).max(LEAST_CAPACITY) * slot_words).next_power_of_two();
        let slots = Slots { area: areas.take(memory, words)?, capacity: words / slot_words, slot_words };
        slots.addresses().for_each(|slot| memory[slot] = 0);
        Some(slots)
    }

    /// Moves the records that are not blank to new slots, or to the window if it covers them.
    pub(super) fn rehash(&self, memory: &mut Memory, areas: &mut Areas, slots: Slots) {
        let old = self.slots(memory);
        memory.set_link(self.root + SLOTS, slots.area);
        memory[self.root + CAPACITY] = slots.capacity as i64;
        memory[self.root + TAKEN] = 0;
        for slot in old.addresses() {
            if !self.is_live(memory, slot) {
                continue;
            }
            let (key, record) = self.parts(slot);
            if let Some(target) = self.in_window(memory, key) {
                memory.copy(record, target, self.record_words);
            } else {
                let target = self.claim(memory, memory[slot]);
                memory.copy(slot, target, old.slot_words);
            }
        }
        areas.give(memory, old.area, old.words());
    }
}
