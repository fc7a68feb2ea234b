//! Searches the states of a flat program with concrete time, breadth first.

use super::{Brief, Survey};
use horolog_vm::{Diagnostic, Engine, Program};
use std::sync::Arc;

/// Each thread of the search asks `engines` for one of its own.
pub fn grid(
    _program: &Arc<Program>,
    _engines: &(dyn Fn() -> Box<dyn Engine + Send> + Sync),
    _brief: Brief<'_>,
) -> Survey {
    Survey { uncovered: Some(Diagnostic::error("this build has no grid search")), ..Survey::default() }
}
