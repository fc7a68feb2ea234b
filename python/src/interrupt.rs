//! Lets Python's signal handlers run, and so Ctrl-C work, while the interpreter's lock is released.

use crate::errors;
use horolog::{Error, Message};
use pyo3::prelude::*;
use std::cell::{Cell, OnceCell};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Taking the lock from a busy thread costs 5 ms.
const INTERVAL: Duration = Duration::from_millis(100);

/// Keeps the first exception that Python raises during some work.
pub struct Watch {
    looked: Cell<Instant>,
    raised: OnceCell<PyErr>,
}

impl Watch {
    /// Does some work without the lock. An exception that was kept takes the place of its result.
    pub fn over<T: Send>(py: Python<'_>, work: impl FnOnce(&Self) -> Result<T, Error> + Send) -> PyResult<T> {
        let (outcome, raised) = py.detach(|| {
            let watch = Self { looked: Cell::new(Instant::now()), raised: OnceCell::new() };
            (work(&watch), watch.raised.into_inner())
        });
        raised.map_or_else(|| outcome.map_err(|error| errors::exception(py, error)), Err)
    }

    /// Tells the work whether to go on.
    pub fn poll(&self) -> ControlFlow<()> {
        if self.looked.get().elapsed() >= INTERVAL {
            self.call(|py| py.check_signals());
            self.looked.set(Instant::now());
        }
        if self.raised.get().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Warns at once, since the work may go on for hours.
    pub fn notice(&self, message: Message) {
        self.call(|py| errors::warn(py, message));
    }

    /// Gives `None` if this call or an earlier one raised an exception, or the interpreter is shutting down.
    pub fn call<T>(&self, call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        if self.raised.get().is_some() {
            return None;
        }
        Python::try_attach(call)?.map_err(|exception| self.raised.set(exception)).ok()
    }
}
