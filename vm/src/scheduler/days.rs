//! A ring of unsorted bags of timers, made of chunks from one pool so that memory follows the number of timers.

use super::clock::Time;
use std::iter::successors;

pub const DAYS: usize = 2048;
const CHUNK: usize = 32;
const BITS: usize = u64::BITS as usize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub struct Timer<T: Time> {
    pub time: T,
    pub rank: u32,
}

impl<T: Time> Timer<T> {
    pub const NEVER: Self = Self { time: T::NEVER, rank: 0 };
}

/// A chain of chunks, of which only the newest may be partly filled. It is named by where its timers end in the pool,
/// or by 0 if it is empty.
#[derive(Clone, Copy, Default)]
pub struct Bag(u32);

impl Bag {
    fn newest_chunk(self) -> Option<usize> {
        Some((self.0 as usize).checked_sub(1)? / CHUNK)
    }
}

pub struct Days<T: Time> {
    bags: Box<[Bag; DAYS]>,
    occupied: [u64; DAYS / BITS],
    pool: Vec<Timer<T>>,
    /// For each chunk, the rest of its bag.
    older: Vec<Bag>,
    free: Vec<u32>,
}

impl<T: Time> Days<T> {
    pub fn new() -> Self {
        let bags = Box::new([Bag::default(); DAYS]);
        Self { bags, occupied: [0; DAYS / BITS], pool: Vec::new(), older: Vec::new(), free: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.bags.fill(Bag::default());
        self.occupied.fill(0);
        self.pool.clear();
        self.older.clear();
        self.free.clear();
    }

    /// Days count modulo `DAYS`.
    #[inline(always)]
    pub fn push(&mut self, day: usize, timer: Timer<T>) {
        let end = self.bags[day % DAYS].0 as usize;
        if end.is_multiple_of(CHUNK) {
            return self.push_to_new_chunk(day % DAYS, timer);
        }
        self.pool[end] = timer;
        self.bags[day % DAYS].0 += 1;
    }

    #[inline(never)]
    fn push_to_new_chunk(&mut self, day: usize, timer: Timer<T>) {
        let chunk = self.free.pop().map_or(self.older.len(), |chunk| chunk as usize);
        if chunk == self.older.len() {
            self.older.push(Bag::default());
            self.pool.extend([Timer::NEVER; CHUNK]);
        }
        self.pool[chunk * CHUNK] = timer;
        self.older[chunk] = std::mem::replace(&mut self.bags[day], Bag((chunk * CHUNK + 1) as u32));
        self.occupied[day / BITS] |= 1 << (day % BITS);
    }

    /// How many empty days there are from `day` on, if any day has a timer.
    pub fn gap(&self, day: usize) -> Option<usize> {
        let mut gap = 0;
        while gap < DAYS {
            let at = day.wrapping_add(gap) % DAYS;
            let bits = self.occupied[at / BITS] >> (at % BITS);
            if bits != 0 {
                return Some(gap + bits.trailing_zeros() as usize);
            }
            gap += BITS - at % BITS;
        }
        None
    }

    /// The days that have timers.
    pub fn occupied(&self) -> impl Iterator<Item = usize> {
        let from = |day: usize| Some(day + self.gap(day)?).filter(|&day| day < DAYS);
        successors(from(0), move |day| from(day + 1))
    }

    /// Empties a day. Its chunks stay in use until they are recycled.
    pub fn take(&mut self, day: usize) -> Bag {
        self.occupied[day % DAYS / BITS] &= !(1 << (day % BITS));
        std::mem::take(&mut self.bags[day % DAYS])
    }

    /// Frees a bag's newest chunk, after copying its timers, and gives the rest of the bag.
    pub fn recycle(&mut self, bag: Bag, timers: &mut Vec<Timer<T>>) -> Option<Bag> {
        let chunk = bag.newest_chunk()?;
        timers.extend_from_slice(&self.pool[chunk * CHUNK..bag.0 as usize]);
        self.free.push(chunk as u32);
        Some(self.older[chunk])
    }

    pub fn timers(&self) -> impl Iterator<Item = &Timer<T>> {
        let rests = |day: usize| successors(Some(self.bags[day]), |bag| Some(self.older[bag.newest_chunk()?]));
        let newest = |bag: Bag| Some(&self.pool[bag.newest_chunk()? * CHUNK..bag.0 as usize]);
        self.occupied().flat_map(rests).filter_map(newest).flatten()
    }
}
