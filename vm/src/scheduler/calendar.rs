//! A queue for many timers that are never cancelled: a calendar that picks the length of its days.
//!
//! A timer goes unsorted into its day, which is sorted when it begins. One for today, or beyond the last day, goes to
//! a heap instead, which bounds the cost on any load. When many do, the days are cut afresh.

use super::clock::Time;
use super::days::{Bag, DAYS, Days, Timer};
use num_traits::AsPrimitive;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Between now and the median timer there is a day for this many timers, but no more days than the next number.
const TIMERS_A_DAY: usize = 64;
const MOST_DAYS_TO_MEDIAN: usize = 64;
const LEAST_MISSES: usize = 256;
const SAMPLES: usize = 128;
/// Days with more timers than this, or with more in one slot, are sorted by comparison and in place.
const MOST_TO_SPREAD: usize = 1 << 16;
const MOST_IN_SLOT: u32 = 31;

pub struct Calendar<T: Time> {
    /// A day lasts 2 to this power.
    shift: usize,
    today: T,
    len: usize,
    /// What is left of today, the earliest last.
    agenda: Vec<Timer<T>>,
    days: Days<T>,
    misfits: BinaryHeap<Reverse<Timer<T>>>,
    earliest_misfit: T,
    /// Since the last tuning: the timers that went to the heap, and how many there were in all at that time.
    misses: usize,
    tuned_len: usize,
    unsorted: Vec<Timer<T>>,
    slots: Vec<u32>,
}

impl<T: Time> Calendar<T> {
    /// At first all time is one day.
    pub fn new() -> Self {
        Self {
            shift: T::BITS - 1,
            today: T::zero(),
            len: 0,
            agenda: Vec::new(),
            days: Days::new(),
            misfits: BinaryHeap::new(),
            earliest_misfit: T::NEVER,
            misses: 0,
            tuned_len: 0,
            unsorted: Vec::new(),
            slots: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        (self.shift, self.today, self.earliest_misfit) = (T::BITS - 1, T::zero(), T::NEVER);
        (self.len, self.misses, self.tuned_len) = (0, 0, 0);
        self.agenda.clear();
        self.days.clear();
        self.misfits.clear();
    }

    #[inline(always)]
    pub fn insert(&mut self, rank: i64, time: T, now: T) {
        self.len += 1;
        let timer = Timer { time, rank: rank as u32 };
        match self.coming_day(time) {
            Some(day) => self.days.push(day, timer),
            None => self.miss(timer, now),
        }
    }

    #[inline(always)]
    fn coming_day(&self, time: T) -> Option<usize> {
        let day = time >> self.shift;
        let after_tomorrow = day.wrapping_sub(&self.today).wrapping_sub(&T::one());
        (after_tomorrow < (DAYS as u16 - 1).into()).then(|| day.as_())
    }

    #[inline(never)]
    fn miss(&mut self, timer: Timer<T>, now: T) {
        self.push_misfit(timer);
        self.misses += 1;
        // Tuning takes time in proportion to the timers, which either condition has paid for.
        if self.misses > LEAST_MISSES && (self.misses > self.len / 2 || self.len > 4 * self.tuned_len) {
            self.tune(now);
        }
    }

    fn push_misfit(&mut self, timer: Timer<T>) {
        self.earliest_misfit = self.earliest_misfit.min(timer.time);
        self.misfits.push(Reverse(timer));
    }

    #[inline(always)]
    pub fn earliest(&mut self) -> T {
        if self.agenda.is_empty() && self.len != 0 && self.earliest_misfit >> self.shift > self.today {
            self.begin_next_day();
        }
        self.agenda.last().map_or(T::NEVER, |timer| timer.time).min(self.earliest_misfit)
    }

    /// Removes the earliest timer, if it is on the agenda and alone at its instant.
    #[inline(always)]
    pub fn take_only(&mut self) -> Option<(T, i64)> {
        let second = self.agenda.get(self.agenda.len().wrapping_sub(2)).map_or(T::NEVER, |timer| timer.time);
        let timer = self.agenda.pop_if(|timer| { timer.time } < second.min(self.earliest_misfit))?;
        self.len -= 1;
        Some((timer.time, timer.rank.into()))
    }

    /// Removes a timer that is due at `time`, which is no later than what `earliest` last gave.
    #[inline(always)]
    pub fn take_due(&mut self, time: T) -> Option<i64> {
        let timer = match self.agenda.pop_if(|timer| { timer.time } == time) {
            Some(timer) => timer,
            None if self.earliest_misfit == time => self.pop_misfit()?,
            None => return None,
        };
        self.len -= 1;
        Some(timer.rank.into())
    }

    fn pop_misfit(&mut self) -> Option<Timer<T>> {
        let Reverse(timer) = self.misfits.pop()?;
        self.earliest_misfit = self.misfits.peek().map_or(T::NEVER, |next| next.0.time);
        Some(timer)
    }

    /// A rank that is to run so many steps from now.
    #[inline(always)]
    pub fn due_in(&self, steps: usize) -> Option<i64> {
        Some(self.agenda.get(self.agenda.len().wrapping_sub(steps))?.rank.into())
    }

    fn timers(&self) -> impl Iterator<Item = &Timer<T>> {
        self.agenda.iter().chain(self.days.timers()).chain(self.misfits.iter().map(|timer| &timer.0))
    }

    pub fn visit(&self, visitor: &mut impl FnMut(T, i64)) {
        self.timers().for_each(|timer| visitor(timer.time, timer.rank.into()));
    }

    /// Goes on to the first day that has a timer, in the ring or in the heap.
    #[inline(never)]
    fn begin_next_day(&mut self) {
        let tomorrow = self.today + T::one();
        let in_ring = self.days.gap(tomorrow.as_()).map_or(T::NEVER, |gap| tomorrow + (gap as u16).into());
        self.today = in_ring.min(self.earliest_misfit >> self.shift);
        let mut bag = self.days.take(self.today.as_());
        while let Some(rest) = self.days.recycle(bag, &mut self.agenda) {
            bag = rest;
        }
        if self.agenda.len() <= MOST_TO_SPREAD && self.spread_agenda() {
            insertion_sort(&mut self.agenda);
        } else {
            self.agenda.sort_unstable_by_key(|timer| Reverse(timer.time));
        }
    }

    /// Sorts the agenda into equal slots of the day by counting, unless one of them would be crowded. The
    /// counts are joined by `|`, which is quicker than their maximum, so `MOST_IN_SLOT` is all ones.
    fn spread_agenda(&mut self) -> bool {
        if self.agenda.len() <= 4 {
            return true;
        }
        let slot_bits = (self.agenda.len().ilog2() as usize + 2).min(self.shift);
        let (shift, last_slot) = (self.shift - slot_bits, (1 << slot_bits) - 1);
        let slot = |timer: &Timer<T>| !AsPrimitive::<usize>::as_(timer.time >> shift) & last_slot;
        self.slots.clear();
        self.slots.resize(last_slot + 1, 0);
        let slots = &mut self.slots[..=last_slot];
        for timer in &self.agenda {
            slots[slot(timer)] += 1;
        }
        let (mut start, mut all_counts) = (0, 0);
        for slot in slots.iter_mut() {
            all_counts |= *slot;
            start += std::mem::replace(slot, start);
        }
        if all_counts > MOST_IN_SLOT {
            return false;
        }
        self.unsorted.clone_from(&self.agenda);
        let agenda = &mut self.agenda[..];
        for timer in &self.unsorted {
            let position = &mut slots[slot(timer)];
            agenda[*position as usize] = *timer;
            *position += 1;
        }
        true
    }

    #[cold]
    fn tune(&mut self, now: T) {
        (self.misses, self.tuned_len) = (0, self.len);
        let samples = self.timers().step_by(self.len.div_ceil(SAMPLES));
        let mut delays: Vec<T> = samples.map(|timer| { timer.time }.saturating_sub(now)).collect();
        let middle = delays.len() / 2;
        let days_to_median = (self.len / TIMERS_A_DAY).clamp(1, MOST_DAYS_TO_MEDIAN) as u16;
        let day = *delays.select_nth_unstable(middle).1 / days_to_median.into();
        let shift = T::BITS - 1 - (day | T::one()).leading_zeros() as usize;
        if (shift, now >> shift) != (self.shift, self.today) {
            (self.shift, self.today) = (shift, now >> shift);
            self.refile();
        }
    }

    /// Moves every timer to where it now belongs, a chunk at a time so that no second copy of them is needed.
    fn refile(&mut self) {
        let occupied: Vec<usize> = self.days.occupied().collect();
        let bags: Vec<Bag> = occupied.into_iter().map(|day| self.days.take(day)).collect();
        self.earliest_misfit = T::NEVER;
        let misfits = std::mem::take(&mut self.misfits).into_iter().map(|timer| timer.0);
        misfits.chain(std::mem::take(&mut self.agenda)).for_each(|timer| self.file(timer));
        let mut chunk = Vec::new();
        for mut bag in bags {
            while let Some(rest) = self.days.recycle(bag, &mut chunk) {
                chunk.drain(..).for_each(|timer| self.file(timer));
                bag = rest;
            }
        }
    }

    fn file(&mut self, timer: Timer<T>) {
        match self.coming_day(timer.time) {
            Some(day) => self.days.push(day, timer),
            None => self.push_misfit(timer),
        }
    }
}

/// The latest first. Quick when few are out of place.
fn insertion_sort<T: Time>(timers: &mut [Timer<T>]) {
    for next in 1..timers.len() {
        let (timer, mut at) = (timers[next], next);
        while at > 0 && { timers[at - 1].time } < { timer.time } {
            timers[at] = timers[at - 1];
            at -= 1;
        }
        timers[at] = timer;
    }
}
