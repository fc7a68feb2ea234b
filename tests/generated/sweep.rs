//! Puts the cases of a range of seeds through a check, on all cores, and shows the smallest form of what fails.

use crate::case::Case;
use crate::check::Failure;
use crate::shrink::shrink;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

/// Shrinking is slow, so only the first few failures of a kind are shown.
const SHOWN_OF_A_KIND: usize = 2;
const SURELY_HUNG: Duration = Duration::from_secs(60);

pub struct Sweep<T> {
    pub usual_seeds: Range<u64>,
    pub generate: fn(u64) -> Case,
    pub check: fn(&Case) -> Result<T, Failure>,
    /// As a file of `tests/cases`, with its command.
    pub show: fn(&Case) -> String,
}

pub fn chosen_seeds() -> Option<Range<u64>> {
    let parse = |text: String| {
        let (from, to) = text.split_once("..")?;
        Some(from.parse().ok()?..to.parse().ok()?)
    };
    std::env::var("HOROLOG_SEEDS").ok().map(|text| parse(text).expect("HOROLOG_SEEDS=from..to"))
}

impl<T: Send + 'static> Sweep<T> {
    /// Gives the outcome of each seed.
    pub fn run(&self) -> BTreeMap<u64, Result<T, Failure>> {
        let seeds = chosen_seeds().unwrap_or(self.usual_seeds.clone());
        if seeds.end == seeds.start + 1 {
            println!("{}\n", (self.show)(&(self.generate)(seeds.start)));
        }
        let (seeds, outcomes) = (Mutex::new(seeds), Mutex::default());
        let next_seed = || seeds.lock().unwrap().next();
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(|| std::iter::from_fn(next_seed).for_each(|seed| self.try_seed(seed, &outcomes)));
            }
        });
        outcomes.into_inner().unwrap()
    }

    fn try_seed(&self, seed: u64, outcomes: &Mutex<BTreeMap<u64, Result<T, Failure>>>) {
        let case = (self.generate)(seed);
        let outcome = self.guarded(&case);
        let (failure, mut outcomes) = (outcome.as_ref().err().cloned(), outcomes.lock().unwrap());
        outcomes.insert(seed, outcome);
        let Some(failure) = failure else { return };
        let alike = outcomes.values().filter(|other| other.as_ref().is_err_and(|other| other.kind == failure.kind));
        if alike.count() <= SHOWN_OF_A_KIND {
            drop(outcomes);
            let (case, Failure { kind, details }) = shrink(case, failure, |case| self.guarded(case).err());
            println!("seed {seed}: {kind}\n{details}\n{}\n", (self.show)(&case));
        }
    }

    /// Works on a thread of its own, which takes a panic with it, and is left behind if it hangs.
    fn guarded(&self, case: &Case) -> Result<T, Failure> {
        let ((sender, receiver), case, check) = (channel(), case.clone(), self.check);
        let worker = thread::spawn(move || sender.send(check(&case)).is_ok());
        receiver.recv_timeout(SURELY_HUNG).unwrap_or_else(|silence| {
            if silence == RecvTimeoutError::Timeout {
                return Err(Failure::new("it hangs", format!("for {SURELY_HUNG:?}")));
            }
            let panic = worker.join().expect_err("only a panic sends nothing");
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Failure::new("a panic", text.unwrap_or_default()))
        })
    }
}
