//! Lowers a checked model to bytecode.

use crate::model::{Model, Policy};
use horolog_vm::{Diagnostic, Program, Scale};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The least scale. Lowering refines it as far as the model's constants need.
    pub scale: Scale,
    /// Overrides all three of the model's `ndr` policies.
    pub ndr: Option<Policy>,
    pub unoptimised: bool,
    /// Whether the bytecode asks the chooser and tells the recorder.
    pub hooks: bool,
}

pub fn lower(_model: &Model, _options: &Options) -> Result<Program, Vec<Diagnostic>> {
    Err(vec![Diagnostic::error("lowering is not written yet")])
}
