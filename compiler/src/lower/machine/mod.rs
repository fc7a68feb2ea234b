//! Statements, and the agents and inputs that run them.

mod busy;
mod choose;
mod cost;
mod delay;
mod footprint;
mod input;
mod invariant;
mod loops;
mod parallel;
mod recorded;
mod shelf;
mod staging;
mod statement;
mod suspend;
mod waits;

pub use delay::{Duration, Interval, delay_span};
pub use footprint::Keeping;
pub use invariant::leading_forall;
pub use parallel::Branch;
pub use shelf::SHELVED_VALUE;
pub use suspend::Deadline;
