//! Turns the text of a Horolog model into a [`horolog_vm::Program`].

pub mod ir;
pub mod model;
pub mod optimise;
pub mod pnml;

mod lower;
pub use lower::{Exploration, Options, lower};

mod census;
mod check;
mod conduct;
mod graph;
mod knobs;
pub mod lint;
mod logic;
mod source;
pub mod spelling;
mod symmetry;
mod syntax;
mod uses;
mod walk;
pub use check::{Checked, Columns, check, check_with_columns};
pub use knobs::Foundry;
pub use source::{SET_BY_HAND, Sources};
pub use syntax::tokens;
