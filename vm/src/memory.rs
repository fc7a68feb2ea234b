//! The flat memory of a run, which grows at its end up to a limit.

use crate::header;
use std::ops::{Index, IndexMut};

/// Addresses fit in 32 bits.
const MOST_WORDS: usize = u32::MAX as usize;
const WORD_BYTES: usize = size_of::<i64>();

#[derive(Clone, Debug)]
pub struct Memory {
    words: Vec<i64>,
    limit: usize,
    exhausted: bool,
}

impl Memory {
    /// Zeros. If that many cannot be had, it holds only the header, and is exhausted.
    pub(crate) fn new(words: usize, limit_bytes: usize) -> Self {
        let limit = (limit_bytes / WORD_BYTES).min(MOST_WORDS);
        let words = words.max(header::WORDS as usize);
        // Only `vec!` leaves its zero pages untouched, but it aborts on failure, so the room is tried first.
        let exhausted = words > limit || Vec::<i64>::new().try_reserve_exact(words).is_err();
        Self { words: vec![0; if exhausted { header::WORDS as usize } else { words }], limit, exhausted }
    }

    /// The part in use.
    #[inline]
    pub fn words(&self) -> &[i64] {
        &self.words
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [i64] {
        &mut self.words
    }

    /// Valid until the next service that `Grows`.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut i64 {
        self.words.as_mut_ptr()
    }

    /// Whether a request for more was refused, which ends the run.
    #[inline]
    pub fn exhausted(&self) -> bool {
        self.exhausted
    }

    /// The address of `count` new zeros. Spare room stays untouched, and the allocator moves a large block by
    /// remapping it, so growing does not add to the resident size.
    #[inline]
    pub(crate) fn allocate(&mut self, count: usize) -> Option<usize> {
        let address = self.words.len();
        let allowed = count <= self.limit.saturating_sub(address);
        if !allowed || self.words.try_reserve(count).or_else(|_| self.words.try_reserve_exact(count)).is_err() {
            self.exhausted = true;
            return None;
        }
        self.words.resize(address + count, 0);
        Some(address)
    }
}

impl Index<usize> for Memory {
    type Output = i64;

    #[inline(always)]
    fn index(&self, address: usize) -> &i64 {
        &self.words[address]
    }
}

impl IndexMut<usize> for Memory {
    #[inline(always)]
    fn index_mut(&mut self, address: usize) -> &mut i64 {
        &mut self.words[address]
    }
}
