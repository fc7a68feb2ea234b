//! Both ends of a cluster. `horolog/_dask.py` lies between them.

use crate::errors::detached;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::time::Duration;

/// A Python object that has the methods of the trait.
pub struct Cluster {
    object: Py<PyAny>,
    /// The first exception, after which every call fails.
    pub raised: Option<PyErr>,
}

#[pyclass(frozen, module = "horolog._native")]
pub struct Worker(horolog::batch::Worker);

impl Cluster {
    pub fn new(object: Py<PyAny>) -> Self {
        Self { object, raised: None }
    }

    fn call<T>(
        &mut self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
        read: impl FnOnce(Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T, String> {
        let call = |py: Python<'_>| {
            let outcome = match self.raised.take() {
                Some(exception) => Err(exception),
                None => self.object.bind(py).call_method1(method, arguments).and_then(read),
            };
            outcome.map_err(|exception| words(py, self.raised.insert(exception)))
        };
        Python::try_attach(call).unwrap_or_else(|| Err("Python is shutting down".to_owned()))
    }
}

pub fn words(py: Python<'_>, exception: &PyErr) -> String {
    Some(exception.value(py).to_string()).filter(|words| !words.is_empty()).unwrap_or_else(|| exception.to_string())
}

impl horolog::batch::Cluster for Cluster {
    fn begin(&mut self, definition: Vec<u8>) -> Result<(), String> {
        self.call("begin", (definition,), |_| Ok(()))
    }

    fn width(&mut self) -> usize {
        self.call("width", (), |width| width.extract()).unwrap_or(1)
    }

    fn submit(&mut self, task: Vec<u8>) -> Result<(), String> {
        self.call("submit", (task,), |_| Ok(()))
    }

    fn collect(&mut self, patience: Duration) -> Result<Option<Vec<u8>>, String> {
        let read =
            |result: Bound<'_, PyAny>| Ok(result.extract::<Option<PyBackedBytes>>()?.map(|bytes| bytes.to_vec()));
        self.call("collect", (patience.as_secs_f64(),), read)
    }
}

#[pymethods]
impl Worker {
    #[new]
    fn new(py: Python<'_>, definition: &[u8]) -> PyResult<Self> {
        detached(py, || horolog::batch::Worker::new(definition)).map(Self)
    }

    fn perform(&self, py: Python<'_>, task: &[u8]) -> PyResult<Vec<u8>> {
        detached(py, || self.0.perform(task))
    }

    fn stop(&self) {
        self.0.stop();
    }
}
