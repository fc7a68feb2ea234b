//! Lines of ranks that all wait for the same thing, such as a token, where one that finds none speaks for the rest.
//!
//! Waking them all would give the same run, but most would only go back to sleep. So only the least is summoned, and
//! as each starts to run it summons the next, until one joins the line again.

use super::heap;
use super::pool::Pool;
use crate::Memory;
use crate::service::{HEAP_NODE_WORDS, HEAP_WORDS};
use serde::{Deserialize, Serialize};

/// A line is a priority queue, and then a word that is 1 if the last to look found nothing.
const LACKING: usize = HEAP_WORDS as usize;

/// A ticket is a node whose key is the rank, and then these words.
const LINE: usize = HEAP_NODE_WORDS as usize;
const SUMMONED: usize = LINE + 1;
const NEXT_OF_OWNER: usize = LINE + 2;
const WORDS: usize = LINE + 3;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lines {
    tickets: Pool,
}

impl Lines {
    pub fn join(&mut self, memory: &mut Memory, line: usize, owner: usize, rank: i64) {
        let Some(ticket) = self.tickets.take(memory, WORDS) else { return };
        let earlier = std::mem::replace(&mut memory[owner], ticket as i64);
        memory.words_mut()[ticket..][..2].copy_from_slice(&[rank, 0]);
        memory.words_mut()[ticket + LINE..][..3].copy_from_slice(&[line as i64, 0, earlier]);
        heap::push_unordered(memory, line, ticket);
        memory[line + LACKING] = 1;
    }

    /// Gives up the tickets chained to the word at `owner`, handing to `wake` whoever is next after each summons.
    pub fn leave(&mut self, memory: &mut Memory, owner: usize, mut wake: impl FnMut(&mut Memory, i64)) {
        let first = std::mem::take(&mut memory[owner]) as usize;
        // All must be out of their lines first, or the owner could summon itself.
        let mut ticket = first;
        while ticket != 0 {
            if memory[ticket + SUMMONED] == 0 {
                heap::remove(memory, memory.link(ticket + LINE), ticket);
            }
            ticket = memory.link(ticket + NEXT_OF_OWNER);
        }
        ticket = first;
        while ticket != 0 {
            let line = memory.link(ticket + LINE);
            if memory[ticket + SUMMONED] != 0 && memory[line + LACKING] == 0 {
                summon(memory, line, &mut wake);
            }
            self.tickets.give(memory, ticket);
            ticket = memory.link(ticket + NEXT_OF_OWNER);
        }
    }
}

/// Takes the least rank out of a line, if it has any, and hands it to `wake`.
pub fn summon(memory: &mut Memory, line: usize, wake: impl FnOnce(&mut Memory, i64)) {
    memory[line + LACKING] = 0;
    let ticket = memory.link(line);
    if ticket != 0 {
        heap::remove(memory, line, ticket);
        memory[ticket + SUMMONED] = 1;
        let rank = memory[ticket];
        wake(memory, rank);
    }
}
