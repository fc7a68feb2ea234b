//! The flat memory of a run, which grows at its end up to a limit.

use crate::{header, pages};
use std::ops::{Index, IndexMut};

/// Addresses fit in 32 bits.
const MOST_WORDS: usize = u32::MAX as usize;
const WORD_BYTES: usize = size_of::<i64>();

pub(crate) type Header = [i64; header::WORDS as usize];

#[derive(Clone, Debug)]
pub struct Memory {
    words: Vec<i64>,
    /// The address of the last word, where machine code can read it.
    pub(crate) last: usize,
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
        let words = vec![0; if exhausted { header::WORDS as usize } else { words }];
        pages::prefer_large(&words);
        Self { last: words.len() - 1, words, limit, exhausted }
    }

    /// Replaces all words, by no fewer and by no more than the limit.
    pub(crate) fn restore(&mut self, words: Vec<i64>) -> Option<()> {
        (!self.exhausted && (self.words.len()..=self.limit).contains(&words.len())).then(|| {
            pages::prefer_large(&words);
            (self.last, self.words) = (words.len() - 1, words);
        })
    }

    pub(crate) fn truncate(&mut self, words: usize) {
        self.words.truncate(words.max(header::WORDS as usize));
        self.last = self.words.len() - 1;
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

    #[inline(always)]
    pub(crate) fn header(&self) -> &Header {
        self.words.first_chunk().expect("memory holds the header")
    }

    #[inline(always)]
    pub(crate) fn header_mut(&mut self) -> &mut Header {
        self.words.first_chunk_mut().expect("memory holds the header")
    }

    #[inline(always)]
    pub fn slice(&self, address: usize, count: usize) -> &[i64] {
        &self.words[address..address + count]
    }

    /// The address that the word at `address` holds.
    #[inline(always)]
    pub(crate) fn link(&self, address: usize) -> usize {
        self.words[address] as usize
    }

    #[inline(always)]
    pub(crate) fn set_link(&mut self, address: usize, target: usize) {
        self.words[address] = target as i64;
    }

    /// For runs of a few words, which a call to `memcmp` would only slow down.
    #[inline(always)]
    pub(crate) fn equal(&self, a: usize, b: usize, count: usize) -> bool {
        (0..count).all(|word| self.words[a + word] == self.words[b + word])
    }

    /// For runs of a few words that do not overlap.
    #[inline(always)]
    pub(crate) fn copy(&mut self, from: usize, to: usize, count: usize) {
        for word in 0..count {
            self.words[to + word] = self.words[from + word];
        }
    }

    /// The address of `count` new zeros. Spare room stays untouched, and the allocator moves a large block by
    /// remapping it, so growing does not add to the resident size.
    #[inline]
    pub(crate) fn allocate(&mut self, count: usize) -> Option<usize> {
        let (address, room) = (self.words.len(), self.words.capacity());
        let allowed = count <= self.limit.saturating_sub(address);
        if !allowed || self.words.try_reserve(count).or_else(|_| self.words.try_reserve_exact(count)).is_err() {
            self.exhausted = true;
            return None;
        }
        if self.words.capacity() != room {
            pages::prefer_large(&self.words);
        }
        self.words.resize(address + count, 0);
        self.last = self.words.len() - 1;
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
