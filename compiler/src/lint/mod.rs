//! Finds mistakes that show only in a whole model.

mod blind;
mod effects;
mod endless;
mod restrictions;
mod starved;
mod timeless;

pub use endless::endless;

use crate::model::{DefId, Model};
use effects::Effects;
use horolog_vm::{Diagnostic, Span};

/// The errors and warnings of a well-typed model, given where a `def` is written without parentheses.
pub(crate) fn run(model: &Model, bare_defs: &[(DefId, Span)]) -> Vec<Diagnostic> {
    let effects = Effects::new(model);
    let mut found = restrictions::check(model, &effects, bare_defs);
    found.extend(blind::awaits(model, &effects));
    found.extend(starved::transitions(model));
    found.extend(timeless::warning(model, &effects));
    found.extend(model.properties.iter().map(|(name, span)| {
        Diagnostic::warning(format!("the property `{name}` is parsed, but not checked by this version")).at(*span)
    }));
    found
}
