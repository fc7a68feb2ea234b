//! The native part of the Python package. `horolog/_native.pyi` has its types, and the package is its only user.

mod batch;
mod cluster;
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
    use super::{batch::Batch, cluster::Worker, exploration::Exploration, model::Model, report::Report};
    use crate::cluster::{Cluster, words};
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// `connect` gives the cluster at an address.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>, connect: Py<PyAny>) -> u8 {
        let connect = |address: &str| {
            Python::attach(|py| match connect.call1(py, (address,)) {
                Ok(object) => Ok(Box::new(Cluster::new(object)) as _),
                Err(exception) => Err(format!("cannot reach the scheduler `{address}`: {}", words(py, &exception))),
            })
        };
        py.detach(|| horolog::cli::main(arguments, Some(&connect)))
    }
}
