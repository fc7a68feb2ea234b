//! Turns the text of a Horolog model into a [`horolog_vm::Program`].

pub mod ir;
pub mod model;

mod lower;
pub use lower::{Options, lower};
