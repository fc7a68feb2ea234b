//! Recycles the areas of sparse tables, whose sizes are rounded up to powers of two so that they fit again.

use crate::Memory;
use crate::runtime::pool::Pool;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Areas([[Pool; 8]; usize::BITS as usize / 8]);

impl Areas {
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
        &mut self.0.as_flattened_mut()[words.next_power_of_two().ilog2() as usize]
    }
}
