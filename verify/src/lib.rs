//! Decides a program's properties over the history of its run.
//!
//! A property is split at its outermost `and`s into parts. Each part is decided by the cheapest [`Method`] that its
//! form allows, and all give the same verdict.

mod alarm;
mod arithmetic;
mod extremes;
mod finding;
mod general;
mod judge;
mod monitor;
mod part;
mod quantifiers;
pub mod search;
mod term;
mod timeline;

pub use finding::{Finding, Reading, Trouble};
pub use judge::Judge;
pub use part::Method;
