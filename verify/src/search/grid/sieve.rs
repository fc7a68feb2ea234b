//! Drops the successors that a thread has lately passed on already. They are most of all, and the store, which is too
//! large for the processor's caches, is spared them.

use super::rows::{Rows, width, with_width};
use super::table::hash;

/// It fits a core's own cache.
const WORDS_KEPT: usize = 1 << 15;
/// While the store has fewer rows, it is as quick.
const LEAST_STORED: usize = 1 << 14;

/// Every row in it is in the store, or in a batch that is on its way there.
#[derive(Default)]
pub struct Sieve {
    rows: Vec<u64>,
}

impl Sieve {
    pub fn clear(&mut self) {
        self.rows.clear();
    }

    /// Leaves the words before `start` as they are.
    pub fn sift(&mut self, successors: &mut Vec<u64>, start: usize, stored: &Rows) {
        if stored.len() < LEAST_STORED {
            return;
        }
        if self.rows.is_empty() {
            self.rows = stored.get(0).repeat((WORDS_KEPT / stored.words).next_power_of_two());
        }
        let kept = with_width!(stored.words, WORDS => self.sift_rows::<WORDS>(&mut successors[start..], stored.words));
        successors.truncate(start + kept);
    }

    /// Gives the words that are kept. No branch depends on a row, since none could be predicted.
    fn sift_rows<const WORDS: usize>(&mut self, batch: &mut [u64], words: usize) -> usize {
        let words = width::<WORDS>(words);
        let (mask, mut end) = (self.rows.len() / words - 1, 0);
        let rows = &mut self.rows[..];
        for start in (0..batch.len() / words).map(|position| position * words) {
            let at = (hash(&batch[start..][..words]) >> 32) as usize & mask;
            let mut differing = 0;
            for (word, kept) in rows[at * words..][..words].iter_mut().enumerate() {
                let value = batch[start + word];
                differing |= std::mem::replace(kept, value) ^ value;
                batch[end + word] = value;
            }
            end += words * usize::from(differing != 0);
        }
        end
    }
}
