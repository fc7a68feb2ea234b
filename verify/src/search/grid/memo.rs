//! Remembers what turns did. One that starts with the same values in its footprint does the same again, so its
//! successors differ from its state in the same bits.

use super::cast::Cast;
use super::image::Subject;
use super::packing::{Packing, Slot};
use super::stepper::Outcome;
use super::table::hash_on;
use horolog_vm::conduct::{Conduct, Footprint};

/// With longer rows, looking a turn up costs as much as taking it.
const MOST_ROW_WORDS: usize = 8;
const ENTRY_BITS: u32 = 14;
const MOST_REMEMBERED_WORDS: usize = 1 << 17;
const MOST_WORDS_OF_A_TURN: usize = 1 << 10;

/// The bits of a row that each turn can depend on or change.
pub struct Masks {
    /// By the number of a process: its point, and the position of the mask for each value of that.
    processes: Vec<Option<(Slot, std::ops::Range<usize>)>>,
    masks: Vec<u64>,
}

impl Masks {
    pub fn new(subject: Subject<'_>, cast: &Cast, packing: &Packing) -> Self {
        let (words, mut masks) = (packing.row_words(), Vec::new());
        let conducts = subject.exploring.conducts.iter().zip(&cast.roles).filter(|_| words <= MOST_ROW_WORDS);
        let processes = conducts.map(|(conduct, role)| {
            let Conduct::Touches(footprints) = conduct else { return None };
            let first = masks.len() / words;
            for Footprint { reads, writes } in footprints {
                let start = masks.len();
                masks.resize(start + words, 0);
                for slot in reads.iter().chain(writes).map(|&address| packing.slots[subject.word_at(address) as usize])
                {
                    masks[start + slot.word as usize] |= slot.mask << slot.shift;
                }
            }
            let point = if footprints.len() > 1 { packing.slots[role.point as usize] } else { Slot::default() };
            Some((point, first..first + footprints.len()))
        });
        Self { processes: processes.collect(), masks }
    }

    /// `None` if the turn is not one to remember.
    #[inline(always)]
    pub fn key<'a>(&'a self, process: u32, row: &'a [u64]) -> Option<Key<'a>> {
        let (point, positions) = self.processes.get(process as usize)?.as_ref()?;
        let position = positions.clone().nth(point.read(row) as usize)?;
        let mask = &self.masks[position * row.len()..][..row.len()];
        let hash = hash_on(position as u64, row.iter().zip(mask).map(|(word, mask)| word & mask));
        Some(Key { position: position as u32, row, mask, entry: (hash >> (u64::BITS - ENTRY_BITS)) as usize })
    }
}

pub struct Key<'a> {
    /// Of the mask, which stands for a process at one point.
    position: u32,
    row: &'a [u64],
    mask: &'a [u64],
    entry: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    position: u32,
    /// Among the words: the row that the turn started from, and then each successor's difference from it.
    start: u32,
    end: u32,
    outcome: Outcome,
}

#[derive(Default)]
pub struct Memo {
    entries: Vec<Option<Entry>>,
    words: Vec<u64>,
}

impl Memo {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.words.clear();
    }

    /// Adds the successors, if the turn is remembered.
    #[inline(always)]
    pub fn recall(&self, key: &Key<'_>, successors: &mut Vec<u64>) -> Option<Outcome> {
        let entry = self.entries.get(key.entry)?.as_ref().filter(|entry| entry.position == key.position)?;
        let (earlier, differences) = self.words[entry.start as usize..entry.end as usize].split_at(key.row.len());
        let differing = earlier.iter().zip(key.row).zip(key.mask).fold(0, |all, ((a, b), mask)| all | (a ^ b) & mask);
        if differing != 0 {
            return None;
        }
        for difference in differences.chunks_exact(key.row.len()) {
            successors.extend(difference.iter().zip(key.row).map(|(difference, word)| difference ^ word));
        }
        Some(entry.outcome)
    }

    pub fn remember(&mut self, key: &Key<'_>, successors: &[u64], outcome: Outcome) {
        if successors.len() > MOST_WORDS_OF_A_TURN {
            return;
        }
        if self.words.len() > MOST_REMEMBERED_WORDS {
            self.clear();
        }
        let start = self.words.len() as u32;
        self.words.extend(key.row);
        self.words.extend(successors.iter().zip(key.row.iter().cycle()).map(|(successor, word)| successor ^ word));
        self.entries.resize(1 << ENTRY_BITS, None);
        self.entries[key.entry] = Some(Entry { position: key.position, start, end: self.words.len() as u32, outcome });
    }
}
