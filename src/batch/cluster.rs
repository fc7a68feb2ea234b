//! How a batch hands its work to other machines.

use std::time::Duration;

/// Carries tasks to [`Worker`](super::Worker)s elsewhere, and their results back, in any order. An error is in words.
pub trait Cluster {
    /// Is called once, with what each worker is made from.
    fn begin(&mut self, definition: Vec<u8>) -> Result<(), String>;

    /// How many tasks can be at work at once. It may change.
    fn width(&mut self) -> usize;

    /// Has a task performed. It may be performed more than once, as when a machine is lost.
    fn submit(&mut self, task: Vec<u8>) -> Result<(), String>;

    /// The result of any one task, if there is one within this time.
    fn collect(&mut self, patience: Duration) -> Result<Option<Vec<u8>>, String>;
}

/// Finds the cluster whose scheduler has this address.
pub type Connector<'a> = &'a dyn Fn(&str) -> Result<Box<dyn Cluster>, String>;
