//! The set of ready ranks: the least one, and a tree of bit sets for the rest.

use std::iter::successors;

/// The least rank of an empty set.
pub const NONE: i64 = i64::MAX;
const BITS: usize = u64::BITS as usize;

pub struct ReadySet {
    /// Kept out of the bit sets, which a run that wakes one rank at a time then never touches.
    least: i64,
    others: usize,
    leaves: Vec<u64>,
    /// Each has a bit for every word of the one before that is not 0. The last, or else `leaves`, is one word.
    summaries: Vec<Vec<u64>>,
    /// A Fenwick tree of the number of ranks in each leaf, for `nth`. Empty if that is not wanted.
    counts: Vec<u32>,
}

fn lowest(word: u64) -> usize {
    word.trailing_zeros() as usize
}

fn bit(position: usize) -> u64 {
    1 << (position % BITS)
}

impl ReadySet {
    /// `ranks` is a power of two.
    pub fn new(ranks: usize, counted: bool) -> Self {
        let leaves = ranks.div_ceil(BITS);
        let sizes = successors(Some(leaves), |&size| (size > 1).then(|| size.div_ceil(BITS)));
        Self {
            least: NONE,
            others: 0,
            leaves: vec![0; leaves],
            summaries: sizes.skip(1).map(|size| vec![0; size]).collect(),
            counts: vec![0; if counted { leaves } else { 0 }],
        }
    }

    #[inline(always)]
    pub fn least(&self) -> i64 {
        self.least
    }

    pub fn len(&self) -> usize {
        self.others + usize::from(self.least != NONE)
    }

    #[inline(always)]
    pub fn insert(&mut self, rank: i64) {
        if self.least == NONE {
            self.least = rank;
        } else {
            self.insert_another(rank);
        }
    }

    #[inline(never)]
    fn insert_another(&mut self, rank: i64) {
        if rank == self.least {
            return;
        }
        let mut position = self.least.max(rank) as usize;
        self.least = self.least.min(rank);
        let leaf = self.leaves[position / BITS];
        if leaf & bit(position) != 0 {
            return;
        }
        self.leaves[position / BITS] = leaf | bit(position);
        self.count(position, 1);
        if leaf == 0 {
            for summary in &mut self.summaries {
                position /= BITS;
                summary[position / BITS] |= bit(position);
            }
        }
    }

    /// Empties the set, unless it holds several ranks.
    #[inline(always)]
    pub fn take_only(&mut self) -> Option<i64> {
        (self.others == 0).then(|| std::mem::replace(&mut self.least, NONE))
    }

    #[inline(always)]
    pub fn remove(&mut self, rank: i64) {
        if rank != self.least {
            self.clear(rank as usize);
        } else if self.take_only().is_none() {
            let second = self.second();
            self.clear(second);
            self.least = second as i64;
        }
    }

    #[inline(always)]
    fn second(&self) -> usize {
        let mut word = self.least as usize / BITS;
        if self.leaves[word] == 0 {
            word = self.summaries.iter().rev().fold(0, |word, summary| word * BITS + lowest(summary[word]));
        }
        word * BITS + lowest(self.leaves[word])
    }

    #[inline(always)]
    fn clear(&mut self, mut position: usize) {
        let mut word = self.leaves[position / BITS];
        if word & bit(position) == 0 {
            return;
        }
        word ^= bit(position);
        self.leaves[position / BITS] = word;
        self.count(position, -1);
        for summary in &mut self.summaries {
            if word != 0 {
                break;
            }
            position /= BITS;
            word = summary[position / BITS] ^ bit(position);
            summary[position / BITS] = word;
        }
    }

    #[inline(always)]
    fn count(&mut self, position: usize, change: i32) {
        self.others = self.others.wrapping_add_signed(change as isize);
        let mut node = position / BITS + 1;
        while let Some(count) = self.counts.get_mut(node) {
            *count = count.wrapping_add_signed(change);
            node += node & node.wrapping_neg();
        }
    }

    /// The rank that has `n` lesser ones, in a set that is counted.
    pub fn nth(&self, n: usize) -> i64 {
        let Some(mut rest) = (n as u32).checked_sub(1) else { return self.least };
        let (mut leaf, mut step) = (0, self.counts.len() / 2);
        while step > 0 {
            let count = self.counts[leaf + step];
            (leaf, rest) = if count <= rest { (leaf + step, rest - count) } else { (leaf, rest) };
            step /= 2;
        }
        let word = (0..rest).fold(self.leaves[leaf], |word, _| word & (word - 1));
        (leaf * BITS + lowest(word)) as i64
    }

    /// In ascending order.
    pub fn ranks(&self) -> Vec<i64> {
        let mut positions = vec![0];
        for level in self.summaries.iter().rev().chain([&self.leaves]) {
            let set_bits = |word: usize| {
                let remainders = successors(Some(level[word]), |&bits| Some(bits & bits.wrapping_sub(1)));
                remainders.take_while(|&bits| bits != 0).map(move |bits| word * BITS + lowest(bits))
            };
            positions = positions.into_iter().flat_map(set_bits).collect();
        }
        let least = (self.least != NONE).then_some(self.least);
        least.into_iter().chain(positions.into_iter().map(|position| position as i64)).collect()
    }
}
