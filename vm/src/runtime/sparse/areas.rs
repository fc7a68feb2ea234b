//! Recycles the areas of sparse tables, whose sizes are rounded up to powers of two so that they fit again.

use crate::Memory;
use crate::runtime::pool::Pool;

pub struct Areas([Pool; usize::BITS as usize]);

impl Areas {
    pub fn new() -> Self {
        Self([Pool::default(); _])
    }

    /// An area that holds whatever it held before.
    pub fn take(&mut self, memory: &mut Memory, words: usize) -> Option<usize> {
        self.pool(words).take(memory, words.next_power_of_two())
    }

    /// Takes back an area, unless it is null.
    pub fn give(&mut self, memory: &mut Memory, area: usize, words: usize) {
        if area != 0 {
            self.pool(words).give(memory, area);
        }
    }

    fn pool(&mut self, words: usize) -> &mut Pool {
        &mut self.0[words.next_power_of_two().ilog2() as usize]
    }
}
