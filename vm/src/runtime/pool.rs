//! Recycles areas of memory that all have one size.

use crate::Memory;
use serde::{Deserialize, Serialize};

/// Free areas are chained through their first words.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pool {
    first: usize,
}

impl Pool {
    /// An area of `words`, which holds whatever it held before.
    #[inline(always)]
    pub fn take(&mut self, memory: &mut Memory, words: usize) -> Option<usize> {
        if self.first == 0 {
            return memory.allocate(words);
        }
        let area = self.first;
        self.first = memory.link(area);
        Some(area)
    }

    #[inline(always)]
    pub fn give(&mut self, memory: &mut Memory, area: usize) {
        memory.set_link(area, self.first);
        self.first = area;
    }
}
