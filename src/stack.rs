//! Room for the recursion of the compiler, and of a model's own functions.

/// Only the pages that are touched cost anything.
const BYTES: usize = 256 << 20;

pub fn on_big_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(BYTES / 2, BYTES, work)
}
