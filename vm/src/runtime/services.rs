//! One method for each row of the table in [`crate::service`], which says what they do.

use super::random::{self, Stream};
use super::{heap, watchers, wide};
use crate::Machine;
use crate::exploring::Sample;
use crate::header::{DETAILS, HIGH, KEYS, OVERFLOW};
use crate::history::{BEFORE, Change, Line};
use crate::hooks::{Chooser, Occasion};
use crate::service::Noted;
use crate::types::{UNDEF, float, word};

/// Scheduling.
impl Machine {
    #[inline]
    #[allow(clippy::should_implement_trait)]
    pub fn next(&mut self) -> i64 {
        self.scheduler.next(&mut self.memory, &mut self.chooser)
    }

    #[inline]
    pub fn wake(&mut self, rank: i64) -> i64 {
        self.scheduler.wake(&mut self.memory, rank);
        0
    }

    #[inline]
    pub fn schedule(&mut self, rank: i64, low: i64, high: i64) -> i64 {
        self.scheduler.schedule(&mut self.memory, rank, low, high);
        0
    }

    #[inline]
    pub fn arm(&mut self, rank: i64, low: i64, high: i64) -> i64 {
        self.scheduler.arm(&mut self.memory, rank, low, high);
        0
    }

    #[inline]
    pub fn disarm(&mut self, rank: i64) -> i64 {
        self.scheduler.disarm(rank);
        0
    }

    #[inline]
    pub fn subscribe(&mut self, list: i64, owner: i64, rank: i64) -> i64 {
        self.watchers.subscribe(&mut self.memory, list as usize, owner as usize, rank);
        0
    }

    #[inline]
    pub fn unsubscribe(&mut self, owner: i64) -> i64 {
        self.watchers.unsubscribe(&mut self.memory, owner as usize);
        0
    }

    #[inline]
    pub fn notify(&mut self, list: i64) -> i64 {
        watchers::notify(&mut self.memory, list as usize, |memory, rank| self.scheduler.wake(memory, rank));
        0
    }

    #[inline]
    pub fn join_line(&mut self, line: i64, owner: i64, rank: i64) -> i64 {
        self.lines.join(&mut self.memory, line as usize, owner as usize, rank);
        0
    }

    #[inline]
    pub fn leave_lines(&mut self, owner: i64) -> i64 {
        self.lines.leave(&mut self.memory, owner as usize, |memory, rank| self.scheduler.wake(memory, rank));
        0
    }

    #[inline]
    pub fn summon(&mut self, line: i64) -> i64 {
        super::lines::summon(&mut self.memory, line as usize, |memory, rank| self.scheduler.wake(memory, rank));
        0
    }
}

/// Structures in memory. When that runs out, an address is given as 0.
impl Machine {
    #[inline]
    pub fn allocate(&mut self, words: i64) -> i64 {
        self.memory.allocate(usize::try_from(words).unwrap_or(usize::MAX)).unwrap_or(0) as i64
    }

    #[inline]
    pub fn heap_push(&mut self, queue: i64, node: i64, newest_first: i64) -> i64 {
        heap::push(&mut self.memory, queue as usize, node as usize, newest_first != 0);
        0
    }

    #[inline]
    pub fn heap_remove(&mut self, queue: i64, node: i64) -> i64 {
        heap::remove(&mut self.memory, queue as usize, node as usize);
        0
    }

    pub fn heap_at(&mut self, queue: i64, position: i64) -> i64 {
        heap::at(&mut self.memory, queue as usize, position) as i64
    }

    #[inline]
    pub fn sparse_find(&mut self, table: i64) -> i64 {
        self.tables.find(&self.memory, table as usize, KEYS as usize) as i64
    }

    #[inline]
    pub fn sparse_entry(&mut self, table: i64) -> i64 {
        self.tables.entry(&mut self.memory, table as usize, KEYS as usize).unwrap_or(0) as i64
    }

    #[inline]
    pub fn block_begin(&mut self) -> i64 {
        self.updates.begin_block();
        0
    }

    #[inline]
    pub fn stage(&mut self, write: i64, index: i64, low: i64, high: i64) -> i64 {
        self.updates.stage(&mut self.memory, &mut self.tables, write as u32, index, [low, high]);
        0
    }

    #[inline]
    pub fn branch_end(&mut self) -> i64 {
        self.updates.end_branch(&mut self.memory, &mut self.tables);
        0
    }

    #[inline]
    pub fn block_end(&mut self) -> i64 {
        self.updates.end_block(&mut self.memory, &mut self.tables)
    }

    #[inline]
    pub fn next_update(&mut self, record: i64) -> i64 {
        self.updates.next_update(&mut self.memory, record as usize)
    }

    #[inline]
    pub fn sketch(&mut self, handle: i64, sample: i64) -> i64 {
        self.sketches.add(&mut self.memory[handle as usize], float(sample));
        0
    }
}

/// Samplers and functions of floats.
impl Machine {
    #[inline]
    pub fn mix(&mut self, seed: i64, word: i64) -> i64 {
        random::mix(seed, word)
    }

    #[inline]
    pub fn uniform(&mut self, stream: i64) -> i64 {
        word(Stream(&mut self.memory[stream as usize]).uniform())
    }

    #[inline]
    pub fn exponential(&mut self, stream: i64) -> i64 {
        word(self.samplers.exponential(&mut Stream(&mut self.memory[stream as usize])))
    }

    #[inline]
    pub fn normal(&mut self, stream: i64) -> i64 {
        word(self.samplers.normal(&mut Stream(&mut self.memory[stream as usize])))
    }

    #[inline]
    pub fn gamma(&mut self, stream: i64, shape: i64) -> i64 {
        word(self.samplers.gamma(&mut Stream(&mut self.memory[stream as usize]), float(shape)))
    }

    #[inline]
    pub fn poisson(&mut self, stream: i64, mean: i64) -> i64 {
        Stream(&mut self.memory[stream as usize]).poisson(float(mean))
    }

    #[inline]
    pub fn up_to(&mut self, stream: i64, most: i64) -> i64 {
        Stream(&mut self.memory[stream as usize]).up_to(most as u64) as i64
    }

    #[inline]
    pub fn exp(&mut self, x: i64) -> i64 {
        word(libm::exp(float(x)))
    }

    #[inline]
    pub fn ln(&mut self, x: i64) -> i64 {
        word(libm::log(float(x)))
    }

    #[inline]
    pub fn pow(&mut self, x: i64, y: i64) -> i64 {
        word(libm::pow(float(x), float(y)))
    }
}

/// Wide numbers.
impl Machine {
    #[inline]
    pub fn wide_mul(&mut self, a_low: i64, a_high: i64, b_low: i64, b_high: i64) -> i64 {
        self.checked_wide_result(wide::mul(wide::join(a_low, a_high), wide::join(b_low, b_high)))
    }

    #[inline]
    pub fn wide_div(&mut self, a_low: i64, a_high: i64, b_low: i64, b_high: i64) -> i64 {
        self.wide_result(wide::div_floor(wide::join(a_low, a_high), wide::join(b_low, b_high)))
    }

    #[inline]
    pub fn wide_mod(&mut self, a_low: i64, a_high: i64, b_low: i64, b_high: i64) -> i64 {
        self.wide_result(wide::mod_floor(wide::join(a_low, a_high), wide::join(b_low, b_high)))
    }

    #[inline]
    pub fn wide_gcd(&mut self, a_low: i64, a_high: i64, b_low: i64, b_high: i64) -> i64 {
        self.wide_result(wide::gcd(wide::join(a_low, a_high), wide::join(b_low, b_high)))
    }

    #[inline]
    pub fn wide_to_float(&mut self, low: i64, high: i64) -> i64 {
        word(wide::join(low, high) as f64)
    }

    #[inline]
    pub fn float_to_wide(&mut self, x: i64) -> i64 {
        self.checked_wide_result(wide::from_float(float(x)))
    }

    #[inline]
    fn wide_result(&mut self, number: i128) -> i64 {
        let [low, high] = wide::split(number);
        self.memory[HIGH as usize] = high;
        low
    }

    #[inline]
    fn checked_wide_result(&mut self, number: Option<i128>) -> i64 {
        self.memory[OVERFLOW as usize] = number.is_none().into();
        self.wide_result(number.unwrap_or(0))
    }
}

/// Probes.
impl Machine {
    pub fn note(&mut self, signal: i64, batch: i64, words: i64, is_truth: i64) -> i64 {
        let (signal, pairs) = (signal as usize, self.memory.slice(batch as usize, words as usize).as_chunks().0.iter());
        if is_truth != 0 {
            const _: () = assert!((UNDEF as i128) << 64 == Change::UNDEF);
            // This keeps 0 and 1, and widens `undef`, with no test.
            let widened = |value: i64| wide::join(value & !UNDEF, value & UNDEF);
            self.history
                .note_distinct(signal, pairs.map(|&[time, value]| Change { time: time.into(), value: widened(value) }));
        } else {
            for &[time, value] in pairs {
                let value = if value == UNDEF { Change::UNDEF } else { value.into() };
                self.history.note(signal, Change { time: time.into(), value }, Line::FLAT);
            }
        }
        0
    }

    pub fn note_line(&mut self, signal: i64, low: i64, high: i64, form: i64) -> i64 {
        let (time, details) = (wide::join(low, high), self.memory.slice(DETAILS as usize, 6));
        let [value, slope, divisor] = [0, 2, 4].map(|at| wide::join(details[at], details[at + 1]));
        let line = Line { slope: if time == BEFORE { 0 } else { slope }, divisor, float: form == Noted::Float as i64 };
        self.history.note(signal as usize, Change { time, value }, line);
        0
    }

    pub fn note_keyed(&mut self, probe: i64, key_words: i64, input: i64) -> i64 {
        let time = if input != 0 && self.now() == 0 { BEFORE } else { self.now() };
        let value = wide::join(self.memory[DETAILS as usize], self.memory[DETAILS as usize + 1]);
        let (change, keys) = (Change { time, value }, self.memory.slice(KEYS as usize, key_words as usize));
        self.history.note_keyed(probe as u32, keys, change);
        0
    }
}

/// Searches.
impl Machine {
    pub fn stretch(&mut self, least: i64, most: i64, _from: i64) -> i64 {
        let (least, most) = (i128::from(least), (most >= 0).then_some(most.into()));
        let chosen = self.chooser.as_mut().and_then(|chooser| chooser.delay(least, most, Some(least)));
        chosen.unwrap_or(least) as i64
    }

    pub fn pin(&mut self, word: i64) -> i64 {
        word
    }

    pub fn sample(&mut self, observation: i64, key_words: i64, value: i64) -> i64 {
        let keys = self.memory.slice(KEYS as usize, key_words as usize).to_vec();
        self.samples.push(Sample { observation: observation as usize, keys, value });
        0
    }
}

/// Hooks.
impl Machine {
    /// The chooser, ready for a question.
    fn chooser_at(&mut self, site: Option<usize>) -> Option<&mut Box<dyn Chooser>> {
        let occasion = Occasion { time: self.now(), rank: self.recording.rank(&self.memory), site };
        let chooser = self.chooser.as_mut()?;
        chooser.locate(occasion);
        Some(chooser)
    }

    pub fn begin_turn(&mut self) -> i64 {
        self.chooser_at(None).into_iter().for_each(|chooser| chooser.begin_turn());
        0
    }

    #[inline]
    pub fn choose_candidate(&mut self, site: i64, count: i64, proposed: i64) -> i64 {
        let Some(chooser) = self.chooser_at(Some(site as usize)) else { return proposed };
        chooser.candidate(count as u64, proposed as u64).min((count as u64).saturating_sub(1)) as i64
    }

    #[inline]
    pub fn choose_delay(&mut self, site: i64) -> i64 {
        const FOR_EVER: i128 = -1;
        let details = self.memory.slice(DETAILS as usize, 6);
        let [least, greatest, proposed] = [0, 2, 4].map(|at| wide::join(details[at], details[at + 1]));
        let Some(chooser) = self.chooser_at(Some(site as usize)) else { return self.wide_result(proposed) };
        let finite = |delay: i128| (delay != FOR_EVER).then_some(delay);
        let delay = match chooser.delay(least, finite(greatest), finite(proposed)) {
            Some(delay) => delay.min(finite(greatest).unwrap_or(i128::MAX)).max(least),
            None => greatest,
        };
        self.wide_result(delay)
    }

    #[inline]
    pub fn record(&mut self, site: i64, index: i64, changed: i64) -> i64 {
        let time = self.now();
        self.recording.record(&self.memory, time, site as usize, index as u64, changed != 0);
        0
    }

    pub fn remark(&mut self, site: i64, first: i64, second: i64) -> i64 {
        let time = self.now();
        self.recording.remark(&self.memory, time, site as usize, [first, second]);
        0
    }
}
