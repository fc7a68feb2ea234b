//! The update sets of parallel blocks.
//!
//! All open blocks share one log, the innermost last. An update shows in memory while its branch is open, and the log
//! keeps what it replaced. Its record, in the form that `BlockEnd` hands out, is in memory and counts towards the limit.

use super::pool::Pool;
use super::sparse::{Tables, hash_words};
use super::wide;
use crate::header::{self, DETAILS};
use crate::program::Storage;
use crate::service::update;
use crate::{Memory, Program};

const NEXT: usize = update::NEXT as usize;
const WRITE: usize = update::WRITE as usize;
const INDEX: usize = update::INDEX as usize;
const VALUE: usize = update::VALUE as usize;
const KEYS: usize = update::KEYS as usize;

/// Up to this many updates are compared each with each, rather than hashed.
const MOST_TO_SCAN: usize = 12;
/// A branch is merged each time it doubles, from this length on, so that a long loop in it takes bounded memory.
const LEAST_TO_MERGE: usize = 1024;
/// In place of the record of an update that has been merged away.
const DROPPED: u32 = 0;

pub struct Updates {
    targets: Vec<Target>,
    record_words: usize,
    pub records: Pool,
    log: Vec<Staged>,
    blocks: Vec<Block>,
    /// A hash table of positions in the log, plus 1.
    seen: Vec<u32>,
}

/// What a [`crate::program::Write`] writes to.
#[derive(Clone, Copy)]
struct Target {
    storage: Option<Storage>,
    key_words: usize,
    value_words: usize,
    flagged: bool,
}

#[derive(Clone, Copy)]
struct Staged {
    write: u32,
    record: u32,
    /// Where its branch starts in the log.
    branch: usize,
    /// Equal for updates of one location. For a dense one it is the address.
    fingerprint: u64,
    /// The value and the flag.
    replaced: [i64; 3],
}

/// Positions in the log.
#[derive(Clone, Copy)]
struct Block {
    start: usize,
    branch: usize,
    merge_at: usize,
}

impl Block {
    fn open_branch(&mut self, at: usize) {
        (self.branch, self.merge_at) = (at, at + LEAST_TO_MERGE);
    }
}

impl Target {
    /// The address of the update's location, if it has one and memory lasts.
    #[inline(always)]
    fn locate(&self, memory: &mut Memory, tables: &mut Tables, staged: &Staged) -> Option<usize> {
        match self.storage? {
            Storage::Dense(_) => Some(staged.fingerprint as usize),
            Storage::Sparse(table) => tables.entry(memory, table as usize, staged.record as usize + KEYS),
        }
    }

    #[inline(always)]
    fn apply(&self, memory: &mut Memory, tables: &mut Tables, staged: &mut Staged) {
        let Some(location) = self.locate(memory, tables, staged) else { return };
        let value = staged.record as usize + VALUE;
        let mut replace = |word: usize, new: i64, memory: &mut Memory| {
            staged.replaced[word] = std::mem::replace(&mut memory[location + word], new);
        };
        replace(0, memory[value], memory);
        if self.value_words == 2 {
            replace(1, memory[value + 1], memory);
        }
        if self.flagged {
            replace(self.value_words, 1, memory);
        }
    }

    #[inline(always)]
    fn undo(&self, memory: &mut Memory, tables: &mut Tables, staged: &Staged) {
        let Some(location) = self.locate(memory, tables, staged) else { return };
        for word in 0..self.value_words + usize::from(self.flagged) {
            memory[location + word] = staged.replaced[word];
        }
    }
}

impl Updates {
    pub fn new(program: &Program) -> Self {
        let targets = program.writes.iter().map(|write| {
            let variable = write.variable.map(|variable| &program.variables[variable as usize]);
            Target {
                storage: variable.map(|variable| variable.storage),
                key_words: write.key_words as usize,
                value_words: variable.map_or(0, |variable| wide::width(variable.ty, &program.scale)),
                flagged: variable.is_some_and(|variable| variable.flagged),
            }
        });
        let targets: Vec<Target> = targets.collect();
        let record_words = KEYS + targets.iter().map(|target| target.key_words).max().unwrap_or(0);
        Self { targets, record_words, records: Pool::default(), log: Vec::new(), blocks: Vec::new(), seen: Vec::new() }
    }

    #[inline]
    pub fn begin_block(&mut self) {
        let mut block = Block { start: self.log.len(), branch: 0, merge_at: 0 };
        block.open_branch(block.start);
        self.blocks.push(block);
    }

    #[inline]
    pub fn stage(&mut self, memory: &mut Memory, tables: &mut Tables, write: u32, index: i64, value: [i64; 2]) {
        let Some(&Block { branch, .. }) = self.blocks.last() else { return };
        let Some(record) = self.records.take(memory, self.record_words) else { return };
        let target = &self.targets[write as usize];
        memory.words_mut()[record + WRITE..record + KEYS].copy_from_slice(&[write.into(), index, value[0], value[1]]);
        memory.copy(header::KEYS as usize, record + KEYS, target.key_words);
        let fingerprint = match target.storage {
            Some(Storage::Dense(field)) => u64::from(field.base) + index as u64 * u64::from(field.stride),
            Some(Storage::Sparse(table)) => hash_words(table.into(), memory.slice(record + KEYS, target.key_words)),
            None => record as u64,
        };
        let mut staged = Staged { write, record: record as u32, branch, fingerprint, replaced: [0; 3] };
        target.apply(memory, tables, &mut staged);
        self.log.push(staged);
        self.merge_long_branch(memory);
    }

    #[inline(always)]
    fn merge_long_branch(&mut self, memory: &mut Memory) {
        let innermost = self.blocks.len() - 1;
        let Block { branch, merge_at, .. } = self.blocks[innermost];
        if self.log.len() >= merge_at {
            self.merge(memory, branch);
            self.blocks[innermost].merge_at = self.log.len() + (self.log.len() - branch).max(LEAST_TO_MERGE);
        }
    }

    #[inline]
    pub fn end_branch(&mut self, memory: &mut Memory, tables: &mut Tables) {
        let Some(block) = self.blocks.last_mut() else { return };
        for staged in self.log[block.branch..].iter().rev() {
            self.targets[staged.write as usize].undo(memory, tables, staged);
        }
        block.open_branch(self.log.len());
    }

    /// As the service `BlockEnd`.
    pub fn end_block(&mut self, memory: &mut Memory, tables: &mut Tables) -> i64 {
        let Some(Block { start, .. }) = self.blocks.pop() else { return 0 };
        if !self.merge(memory, start) {
            self.discard(memory, start);
            return -1;
        }
        if let Some(outer) = self.blocks.last() {
            for staged in &mut self.log[start..] {
                staged.branch = outer.branch;
                self.targets[staged.write as usize].apply(memory, tables, staged);
            }
            self.merge_long_branch(memory);
            return 0;
        }
        let mut list = 0;
        while let Some(staged) = self.log.pop() {
            memory[staged.record as usize + NEXT] = list;
            list = staged.record.into();
        }
        list
    }

    #[inline]
    pub fn next_update(&mut self, memory: &mut Memory, record: usize) -> i64 {
        let rest = memory[record + NEXT];
        self.records.give(memory, record);
        rest
    }

    pub fn roll_back(&mut self, memory: &mut Memory, tables: &mut Tables) {
        while let Some(&Block { start, .. }) = self.blocks.last() {
            self.end_branch(memory, tables);
            self.discard(memory, start);
            self.blocks.pop();
        }
    }

    fn discard(&mut self, memory: &mut Memory, start: usize) {
        self.log.drain(start..).for_each(|staged| self.records.give(memory, staged.record as usize));
    }

    /// Leaves one update of each location in the log from `start` on: the last of the first branch that has any. Gives
    /// whether the branches agree, and if not, describes the earliest update that a later branch contradicts.
    fn merge(&mut self, memory: &mut Memory, start: usize) -> bool {
        let count = self.log.len() - start;
        self.seen.clear();
        if count > MOST_TO_SCAN {
            self.seen.resize((2 * count).next_power_of_two(), 0);
        }
        let (mut agreed, mut dropped) = (true, false);
        for position in (start..self.log.len()).rev() {
            let Some(twin) = self.later_twin(memory, position) else { continue };
            let (earlier, later) = (self.log[position], self.log[twin]);
            let loser = if earlier.branch == later.branch {
                self.log[twin].replaced = earlier.replaced;
                position
            } else {
                agreed &= self.agree(memory, &earlier, &later);
                twin
            };
            self.records.give(memory, std::mem::replace(&mut self.log[loser].record, DROPPED) as usize);
            dropped = true;
        }
        if dropped {
            self.log.extract_if(start.., |staged| staged.record == DROPPED).for_each(drop);
        }
        agreed
    }

    /// The later update of the same location that has not been dropped, if there is one.
    #[inline(always)]
    fn later_twin(&mut self, memory: &Memory, position: usize) -> Option<usize> {
        let staged = &self.log[position];
        let is_twin = |other: &Staged| {
            other.fingerprint == staged.fingerprint && other.record != DROPPED && {
                let (target, other_target) =
                    (&self.targets[staged.write as usize], &self.targets[other.write as usize]);
                target.storage == other_target.storage
                    && memory.equal(staged.record as usize + KEYS, other.record as usize + KEYS, target.key_words)
            }
        };
        if self.seen.is_empty() {
            return self.log[position + 1..].iter().position(is_twin).map(|distance| position + 1 + distance);
        }
        let mask = self.seen.len() - 1;
        let mut slot = (hash_words(0, &[staged.fingerprint as i64]) >> mask.leading_zeros()) as usize;
        while self.seen[slot] != 0 && !is_twin(&self.log[self.seen[slot] as usize - 1]) {
            slot = (slot + 1) & mask;
        }
        let twin = (self.seen[slot] as usize).checked_sub(1);
        if twin.is_none_or(|twin| self.log[twin].branch != staged.branch) {
            self.seen[slot] = position as u32 + 1;
        }
        twin
    }

    /// Whether two updates of one location have one value. If not, it leaves what `Reason::Conflict` wants.
    fn agree(&self, memory: &mut Memory, earlier: &Staged, later: &Staged) -> bool {
        let target = &self.targets[earlier.write as usize];
        let (a, b) = (earlier.record as usize, later.record as usize);
        if memory.equal(a + VALUE, b + VALUE, target.value_words) {
            return true;
        }
        let details = [a + WRITE, b + WRITE, a + INDEX, a + VALUE, a + VALUE + 1, b + VALUE, b + VALUE + 1];
        for (detail, word) in details.into_iter().enumerate() {
            memory[DETAILS as usize + detail] = memory[word];
        }
        memory.copy(a + KEYS, header::KEYS as usize, target.key_words);
        false
    }
}
