//! What an exploration found.

use crate::report::Report;
use crate::{errors, values};
use horolog::explore::{Bound as Extreme, End, Step};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use std::sync::Arc;

type Object<'py> = Bound<'py, PyAny>;
/// When, who, where and what.
type Told<'py> = (Object<'py>, Option<String>, String, Vec<String>);

#[pyclass(frozen, module = "horolog._native")]
pub struct Exploration {
    model: Arc<horolog::Model>,
    found: Arc<horolog::Exploration>,
}

impl Exploration {
    pub fn new(model: Arc<horolog::Model>, found: horolog::Exploration) -> Self {
        Self { model, found: found.into() }
    }
}

#[pymethods]
impl Exploration {
    fn text(&self) -> String {
        self.found.to_string()
    }

    fn end(&self) -> &'static str {
        self.found.end().name()
    }

    fn fault(&self) -> Option<&'static str> {
        if let End::Fault(kind) = self.found.end() { Some(kind.name()) } else { None }
    }

    fn all_hold(&self) -> bool {
        self.found.all_hold()
    }

    fn method(&self) -> &'static str {
        self.found.method().name()
    }

    fn states(&self) -> u64 {
        self.found.coverage().states
    }

    fn edges(&self) -> u64 {
        self.found.coverage().edges
    }

    fn symmetry(&self) -> &[String] {
        self.found.symmetric_sorts()
    }

    fn deadlock(&self) -> Option<bool> {
        self.found.deadlock()
    }

    fn verdicts(&self) -> Vec<(String, &'static str)> {
        self.found.requirements().iter().map(|(name, verdict)| (name, verdict.name())).collect()
    }

    fn bounds<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Object<'py>, Object<'py>)>> {
        let end = |extreme, infinite: f64, beyond| match extreme {
            Extreme::Exact(number) => values::exact(py, &number),
            Extreme::Float(float) => float.into_bound_py_any(py),
            Extreme::Infinite => infinite.into_bound_py_any(py),
            Extreme::Beyond(number) => format!("{beyond}{number}").into_bound_py_any(py),
        };
        let section = self.found.bounds();
        let rows = section.iter();
        rows.map(|(name, row)| Ok((name, end(row.min, -f64::INFINITY, '<')?, end(row.max, f64::INFINITY, '>')?)))
            .collect()
    }

    fn diagnostics<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        errors::diagnostics(py, self.found.diagnostics().iter().map(|one| self.model.message(one.clone())))
    }

    /// Those of the counterexample.
    fn steps<'py>(&self, py: Python<'py>) -> PyResult<Vec<Told<'py>>> {
        let steps = self.found.counterexample().into_iter().flat_map(|found| found.steps.clone());
        steps
            .map(|Step { time, actor, location, actions }| Ok((values::exact(py, &time)?, actor, location, actions)))
            .collect()
    }

    /// That of the counterexample.
    fn report(&self) -> Option<Report> {
        Report::of_counterexample(self.model.clone(), self.found.clone())
    }
}
