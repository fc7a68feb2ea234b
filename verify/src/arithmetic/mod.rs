//! Exact linear arithmetic over the rationals, ε and the integers.

mod elimination;
mod linear;
mod ratio;
mod rows;

pub use elimination::{Bounds, Constraint, Cube, Sorts, Undecidable};
pub use linear::{Amount, Linear};
pub use ratio::Ratio;
