//! Finds mistakes that show only in a whole model.

use crate::model::Model;
use horolog_vm::Span;

/// A declaration that surely keeps a run going for ever.
pub fn endless(_model: &Model) -> Option<Span> {
    None
}
