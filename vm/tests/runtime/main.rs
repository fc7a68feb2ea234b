//! Tests the services of a `Machine`, mostly against naive models on seeded random operations.

mod heaps;
mod hooks;
mod memory;
mod numbers;
mod samplers;
mod scheduler;
mod sparse;
mod support;
mod updates;
mod watchers;
