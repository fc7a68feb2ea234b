//! Gives a turn each sequence of answers to its questions, in the order of an odometer.

use crate::search::MOST_CHOICES;
use horolog_vm::hooks::{Chooser, Occasion};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// No turn is tried in more ways than this.
pub const MOST_SEQUENCES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Given {
    Candidate(u64),
    Delay(i64),
    Lingering,
}

#[derive(Clone, Copy)]
struct Wheel {
    position: u64,
    count: u64,
    /// A position in `Program::choices`.
    site: Option<usize>,
}

#[derive(Default)]
struct Odometer {
    wheels: Vec<Wheel>,
    given: Vec<Given>,
    site: Option<usize>,
    sequences: u64,
}

#[derive(Default)]
struct Shared {
    /// Spares the lock for the many turns that ask nothing.
    asked: AtomicBool,
    odometer: Mutex<Odometer>,
}

/// One clone is the machine's chooser, and the search keeps another.
#[derive(Clone)]
pub struct Answers {
    shared: Arc<Shared>,
    /// The difference between one length of a delay and the next.
    quantum: i64,
}

pub enum Next {
    Another,
    Done,
    /// With the site of the question that has the most answers, if it has one.
    TooMany(Option<usize>),
    /// There were too many questions. With the site of the last.
    Endless(Option<usize>),
}

impl Answers {
    pub fn new(quantum: i64) -> Self {
        Self { shared: Arc::default(), quantum }
    }

    fn odometer(&self) -> MutexGuard<'_, Odometer> {
        self.shared.odometer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of the sequence in hand, so far.
    pub fn given(&self) -> Vec<Given> {
        self.odometer().given.clone()
    }

    /// Unless there is another sequence, it is then ready for another turn.
    #[inline]
    pub fn advance(&self) -> Next {
        if !self.shared.asked.load(Relaxed) {
            return Next::Done;
        }
        let next = self.odometer().advance();
        if !matches!(next, Next::Another) {
            self.reset();
        }
        next
    }

    pub fn reset(&self) {
        let mut odometer = self.odometer();
        odometer.wheels.clear();
        odometer.given.clear();
        odometer.sequences = 0;
        self.shared.asked.store(false, Relaxed);
    }

    /// Gives the position of the answer.
    fn ask(&self, count: u64, meaning: impl FnOnce(u64) -> Given) -> u64 {
        self.shared.asked.store(true, Relaxed);
        let mut odometer = self.odometer();
        let (asked, site) = (odometer.given.len(), odometer.site.take());
        if asked == odometer.wheels.len() {
            odometer.wheels.push(Wheel { position: 0, count, site });
        }
        let position = odometer.wheels[asked].position;
        odometer.given.push(meaning(position));
        position
    }
}

impl Odometer {
    fn advance(&mut self) -> Next {
        self.sequences += 1;
        self.given.clear();
        if let Some(last) = self.wheels.iter().filter(|wheel| wheel.count > 1).nth(MOST_CHOICES) {
            return Next::Endless(last.site);
        }
        let widest = self.wheels.iter().max_by_key(|wheel| wheel.count).copied();
        while self.wheels.pop_if(|wheel| wheel.position + 1 >= wheel.count).is_some() {}
        match (self.wheels.last_mut(), widest) {
            (Some(_), Some(widest)) if widest.count > MOST_SEQUENCES || self.sequences >= MOST_SEQUENCES => {
                Next::TooMany(widest.site)
            }
            (Some(wheel), _) => {
                wheel.position += 1;
                Next::Another
            }
            (None, _) => Next::Done,
        }
    }
}

impl Chooser for Answers {
    fn locate(&mut self, occasion: Occasion) {
        self.odometer().site = occasion.site;
    }

    fn candidate(&mut self, count: u64, _: u64) -> u64 {
        // A count that has wrapped to 0 stands for all 2^64.
        self.ask(if count == 0 { u64::MAX } else { count }, Given::Candidate)
    }

    fn delay(&mut self, least: i128, greatest: Option<i128>, _: Option<i128>) -> Option<i128> {
        let Some(greatest) = greatest else {
            self.ask(1, |_| Given::Lingering);
            return Some(least);
        };
        let length = |position: u64| greatest.min(least + i128::from(position) * i128::from(self.quantum));
        let count = ((greatest - least).max(0) as u64).div_ceil(self.quantum as u64).saturating_add(1);
        Some(length(self.ask(count, |position| Given::Delay(length(position) as i64))))
    }
}
