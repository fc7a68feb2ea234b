//! Packed states in the order in which they were found, with no gap of a whole byte.

use super::packing::Packing;
use horolog_vm::pages;

/// Runs `$body` with `$words` as a constant: the words in a row if they are few, and else 0. See [`width`].
macro_rules! with_width {
    ($count:expr, $words:ident => $body:expr) => {
        with_width!($count, $words => $body; 1, 2, 3, 4)
    };
    ($count:expr, $words:ident => $body:expr; $($few:literal),*) => {
        match $count {
            $($few => {
                const $words: usize = $few;
                $body
            })*
            _ => {
                const $words: usize = 0;
                $body
            }
        }
    };
}
pub(super) use with_width;

/// Lets loops over a short row be unrolled.
#[inline(always)]
pub fn width<const WORDS: usize>(words: usize) -> usize {
    if WORDS == 0 { words } else { WORDS }
}

/// The last word of the last row is read and written whole.
const PADDING: usize = 8;

pub struct Rows {
    bytes: Vec<u8>,
    len: usize,
    stride: usize,
    pub words: usize,
    /// The bits of a row's last word that are its own.
    last_mask: u64,
}

impl Rows {
    pub fn new(packing: &Packing) -> Self {
        let (stride, words) = (packing.row_bytes(), packing.row_words());
        Self { bytes: Vec::new(), len: 0, stride, words, last_mask: u64::MAX >> (8 * (8 * words - stride)) }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes_for(&self, rows: usize) -> usize {
        rows.saturating_mul(self.stride)
    }

    /// Makes room to push this many. Tells whether there is any.
    pub fn reserve(&mut self, more: usize) -> bool {
        let (size, capacity) = ((self.len + more) * self.stride + PADDING, self.bytes.capacity());
        let missing = size.saturating_sub(self.bytes.len());
        if self.bytes.try_reserve(missing).or_else(|_| self.bytes.try_reserve_exact(missing)).is_err() {
            return false;
        }
        if self.bytes.capacity() != capacity {
            pages::prefer_large(&self.bytes);
        }
        self.bytes.resize(self.bytes.len() + missing, 0);
        true
    }

    #[inline(always)]
    pub fn push(&mut self, row: &[u64]) {
        let bytes = &mut self.bytes[self.len * self.stride..][..8 * row.len()];
        bytes.as_chunks_mut().0.iter_mut().zip(row).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        self.len += 1;
    }

    #[inline(always)]
    fn words_of(&self, index: usize, words: usize) -> impl Iterator<Item = u64> {
        let bytes = self.bytes[index * self.stride..][..8 * words].as_chunks().0;
        let own = move |at: usize| if at + 1 == words { self.last_mask } else { u64::MAX };
        (0..words).map(move |at| u64::from_le_bytes(bytes[at]) & own(at))
    }

    #[inline(always)]
    pub fn read(&self, index: usize, row: &mut [u64]) {
        self.words_of(index, row.len()).zip(row).for_each(|(word, into)| *into = word);
    }

    pub fn get(&self, index: usize) -> Vec<u64> {
        self.words_of(index, self.words).collect()
    }

    #[inline(always)]
    pub fn holds(&self, index: usize, row: &[u64]) -> bool {
        self.words_of(index, row.len()).zip(row).fold(0, |differing, (a, b)| differing | a ^ b) == 0
    }

    /// The index need not be that of a row.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        pages::prefetch(self.bytes.as_ptr().wrapping_add(index.wrapping_mul(self.stride)));
    }
}
