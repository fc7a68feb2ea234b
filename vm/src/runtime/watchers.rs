//! Lists of the ranks that wait for a location to change.
//!
//! An entry points back at the word that points to it, so a list must not move while it has entries.

use super::pool::Pool;
use crate::Memory;
use serde::{Deserialize, Serialize};

/// The words of an entry. Since `NEXT` is the first, the start of a list can stand for an entry before all others.
const NEXT: usize = 0;
/// 0 once the list has been notified. The entry then only waits for its owner to free it.
const PREVIOUS: usize = 1;
const RANK: usize = 2;
const NEXT_OF_OWNER: usize = 3;
const WORDS: usize = 4;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watchers {
    entries: Pool,
}

impl Watchers {
    #[inline]
    pub fn subscribe(&mut self, memory: &mut Memory, list: usize, owner: usize, rank: i64) {
        let first = memory.link(list);
        if first != 0 && memory[first + RANK] == rank {
            return;
        }
        let Some(entry) = self.entries.take(memory, WORDS) else { return };
        memory.set_link(entry + NEXT, first);
        memory.set_link(entry + PREVIOUS, list);
        memory[entry + RANK] = rank;
        memory[entry + NEXT_OF_OWNER] = memory[owner];
        if first != 0 {
            memory.set_link(first + PREVIOUS, entry);
        }
        memory.set_link(list, entry);
        memory.set_link(owner, entry);
    }

    #[inline]
    pub fn unsubscribe(&mut self, memory: &mut Memory, owner: usize) {
        let mut entry = std::mem::take(&mut memory[owner]) as usize;
        while entry != 0 {
            let (previous, next) = (memory.link(entry + PREVIOUS), memory.link(entry + NEXT));
            if previous != 0 {
                memory.set_link(previous + NEXT, next);
                if next != 0 {
                    memory.set_link(next + PREVIOUS, previous);
                }
            }
            self.entries.give(memory, entry);
            entry = memory.link(entry + NEXT_OF_OWNER);
        }
    }
}

/// Empties a list, handing each of its ranks to `wake`.
#[inline]
pub fn notify(memory: &mut Memory, list: usize, mut wake: impl FnMut(&mut Memory, i64)) {
    let mut entry = std::mem::take(&mut memory[list]) as usize;
    while entry != 0 {
        memory[entry + PREVIOUS] = 0;
        let rank = memory[entry + RANK];
        wake(memory, rank);
        entry = memory.link(entry + NEXT);
    }
}
