//! A model's values as Python's.

use horolog::report::{Exact, Value};
use num_rational::BigRational;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyType};

pub fn value<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Undef => py.None().into_bound_py_any(py),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Int(integer) => integer.into_bound_py_any(py),
        Value::Float(float) => float.into_bound_py_any(py),
        Value::Exact(number) => exact(py, number),
        Value::Member(name) => name.into_bound_py_any(py),
    }
}

pub fn exact<'py>(py: Python<'py>, number: &Exact) -> PyResult<Bound<'py, PyAny>> {
    static WITH_EPSILON: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    if number.epsilon == BigRational::ZERO {
        return (&number.rational).into_bound_py_any(py);
    }
    WITH_EPSILON.import(py, "horolog._exact", "WithEpsilon")?.call1((&number.rational, &number.epsilon))
}

pub fn dict(py: Python<'_>, entries: impl IntoIterator<Item = (String, Value)>) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    entries.into_iter().try_for_each(|(name, entry)| dict.set_item(name, value(py, &entry)?))?;
    Ok(dict)
}
