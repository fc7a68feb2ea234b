//! The native part of the Python package. `horolog/_native.pyi` has its types, and the package is its only user.

mod columns;
mod errors;
mod exploration;
mod interrupt;
mod model;
mod report;
mod settings;
mod values;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{exploration::Exploration, model::Model, report::Report};
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| horolog::cli::main(arguments, None))
    }
}
