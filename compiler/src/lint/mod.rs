//! Finds mistakes that show only in a whole model.

mod blind;
mod endless;
mod oversize;
mod restrictions;
mod starved;
mod timeless;

pub use endless::endless;
pub use timeless::NO_DELAYS;

use crate::model::{DefId, Model};
use crate::uses::Usage;
use horolog_vm::{Diagnostic, Span};

/// The errors and warnings of a well-typed model, given where a `def` is written without parentheses.
pub(crate) fn run(model: &Model, bare_defs: &[(DefId, Span)]) -> Vec<Diagnostic> {
    let usage = Usage::of(model);
    let mut found = restrictions::check(model, &usage, bare_defs);
    found.extend(usage.oversized());
    found.extend(blind::awaits(model, &usage));
    found.extend(starved::transitions(model));
    found.extend(oversize::weights(model));
    found.extend(timeless::warning(model, &usage));
    found
}
