//! Resolves names and types, and so turns a model's text into a [`Model`].

use crate::Sources;
use crate::model::Model;
use horolog_vm::Diagnostic;

/// The outcome of [`check`]. There is a model unless a diagnostic is an error.
#[derive(Clone, Debug)]
pub struct Checked {
    pub model: Option<Model>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses and checks a model. Each override gives a `param` the value of an expression, as `--set P=v` does.
pub fn check(_sources: &Sources, _overrides: &[(String, String)]) -> Checked {
    Checked { model: None, diagnostics: vec![Diagnostic::error("checking is not written yet")] }
}
