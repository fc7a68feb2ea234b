//! Turns the text of a Horolog model into a [`horolog_vm::Program`].

pub mod ir;
pub mod model;
pub mod optimise;

mod lower;
pub use lower::{Options, lower};

mod check;
pub mod lint;
mod source;
pub use check::{Checked, check};
pub use source::Sources;
