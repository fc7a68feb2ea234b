//! Sparse tables: a dense window over the keys that lie close together, and a hash table for the rest.
//!
//! A key is passed as the address of its words.

mod areas;
mod hash;
mod window;

use crate::{Memory, Program};
pub use areas::Areas;
pub use hash::hash_words;

/// The words at a table's root. First the window, which bytecode knows: its least key, length and area.
const LEAST: usize = 0;
const LENGTH: usize = 1;
const WINDOW: usize = 2;
/// The hash table's area, its number of slots, and how many are taken.
const SLOTS: usize = 3;
const CAPACITY: usize = 4;
const TAKEN: usize = 5;
/// Counts down as the hash table is written to. Below 0, that has paid for choosing the window afresh.
const PATIENCE: usize = 6;

/// What a new key takes from `PATIENCE`, where a known one takes 1.
const NEW_KEY_COST: i64 = 16;

pub struct Tables {
    tables: Vec<Table>,
    pub areas: Areas,
}

#[derive(Clone, Copy)]
struct Table {
    root: usize,
    key_words: usize,
    record_words: usize,
    blank: usize,
}

impl Tables {
    pub fn new(program: &Program) -> Self {
        let tables = program.tables.iter().map(|table| Table {
            root: table.root as usize,
            key_words: table.key_words as usize,
            record_words: table.record_words as usize,
            blank: table.blank as usize,
        });
        Self { tables: tables.collect(), areas: Areas::default() }
    }

    /// The key's record, or else the blank one.
    #[inline]
    pub fn find(&self, memory: &Memory, table: usize, key: usize) -> usize {
        let table = &self.tables[table];
        table.in_window(memory, key).or_else(|| table.in_hash(memory, key)).unwrap_or(table.blank)
    }

    /// The key's record, made blank if new. `None` if memory has run out.
    #[inline]
    pub fn entry(&mut self, memory: &mut Memory, table: usize, key: usize) -> Option<usize> {
        let table = &self.tables[table];
        table.in_window(memory, key).or_else(|| table.entry_outside_window(memory, &mut self.areas, key))
    }

    /// The keys and addresses of the records that are not blank, in order.
    pub fn entries(&self, memory: &Memory, table: usize) -> Vec<(Vec<i64>, u32)> {
        let table = &self.tables[table];
        let in_window = table.live_in_window(memory).map(|(key, record)| (vec![key], record as u32));
        let in_hash = table.live_in_hash(memory);
        let in_hash = in_hash.map(|(key, record)| (memory.slice(key, table.key_words).to_vec(), record as u32));
        let mut entries: Vec<_> = in_window.chain(in_hash).collect();
        entries.sort_unstable();
        entries
    }
}

impl Table {
    #[inline(always)]
    fn is_blank(&self, memory: &Memory, record: usize) -> bool {
        memory.equal(record, self.blank, self.record_words)
    }

    fn entry_outside_window(&self, memory: &mut Memory, areas: &mut Areas, key: usize) -> Option<usize> {
        let mut known = self.in_hash(memory, key);
        if self.key_words == 1 {
            memory[self.root + PATIENCE] -= if known.is_some() { 1 } else { NEW_KEY_COST };
            if memory[self.root + PATIENCE] < 0 {
                self.move_window(memory, areas, memory[key])?;
                known = self.in_window(memory, key).or_else(|| self.in_hash(memory, key));
            }
        }
        known.or_else(|| self.add_to_hash(memory, areas, key))
    }
}
