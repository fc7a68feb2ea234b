//! Keeps the caller's thread free for its listener and the time limit, so that both are heard whatever a search is doing.

use super::{Coverage, Listener};
use crate::Error;
use crate::stack::on_big_stack;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

/// The longest time between two calls of the listener.
const PULSE: Duration = Duration::from_millis(100);

pub(super) struct Attendant<'a> {
    listener: Listener<'a>,
    deadline: Option<Instant>,
    /// Once it is set, it stops later searches too.
    stop: AtomicBool,
    /// Whether it was the time limit that set it.
    pub is_late: bool,
}

impl<'a> Attendant<'a> {
    pub fn new(listener: Listener<'a>, time_limit: Option<Duration>) -> Self {
        let deadline = time_limit.and_then(|limit| Instant::now().checked_add(limit));
        Self { listener, deadline, stop: AtomicBool::new(false), is_late: false }
    }

    /// Runs a search on a thread of its own, and gives it a way to report and the flag that stops it.
    pub fn attend<T: Send>(
        &mut self,
        search: impl FnOnce(&dyn Fn(Coverage), &AtomicBool) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let ((sender, reports), stop) = (channel(), &self.stop);
        thread::scope(|scope| {
            let work = move || on_big_stack(|| search(&|coverage| _ = sender.send(coverage), stop));
            let searcher = thread::Builder::new().spawn_scoped(scope, work);
            let searcher = searcher.map_err(|why| Error::Internal(format!("cannot start a thread: {why}")))?;
            let mut coverage = Coverage::default();
            while !stop.load(Relaxed) {
                match reports.recv_timeout(PULSE) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    report => coverage = reports.try_iter().last().or(report.ok()).unwrap_or(coverage),
                }
                self.is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
                // A listener that panics must not leave the search running.
                let verdict = catch_unwind(AssertUnwindSafe(|| self.is_late || (self.listener)(coverage).is_break()));
                stop.store(!matches!(verdict, Ok(false)), Relaxed);
                verdict.unwrap_or_else(|panic| resume_unwind(panic));
            }
            searcher.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}
