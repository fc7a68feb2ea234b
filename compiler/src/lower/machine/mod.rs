//! Statements, and the agents and inputs that run them.

mod busy;
mod choose;
mod delay;
mod footprint;
mod input;
mod loops;
mod parallel;
mod staging;
mod statement;
mod suspend;

pub use delay::{Duration, Interval, delay_span};
pub use parallel::Branch;
pub use suspend::Deadline;
