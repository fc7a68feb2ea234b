//! The threads of a search. The one that called it is among them.

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::OnceLock;

/// More threads than this would only wait for each other.
const MOST_THREADS: usize = 256;

pub struct Crew {
    size: usize,
    /// Started when there is first work to share. If that fails, the caller does all of it.
    helpers: OnceLock<Option<ThreadPool>>,
}

impl Crew {
    pub fn new(jobs: usize) -> Self {
        Self { size: jobs.clamp(1, MOST_THREADS), helpers: OnceLock::new() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Does the work for each share at once, and waits for all.
    pub fn each<T: Send>(&self, shares: &mut [T], work: impl Fn(&mut T) + Sync) {
        let start = || ThreadPoolBuilder::new().num_threads(self.size - 1).build().ok();
        let helpers = if shares.len().min(self.size) > 1 { self.helpers.get_or_init(start).as_ref() } else { None };
        match (helpers, shares) {
            (Some(helpers), [own, others @ ..]) => helpers.in_place_scope(|scope| {
                others.iter_mut().for_each(|share| scope.spawn(|_| work(share)));
                work(own);
            }),
            (_, shares) => shares.iter_mut().for_each(work),
        }
    }
}
