//! The report of a run. Nothing is converted until it is asked for.

use crate::columns::{self, Outgoing};
use crate::errors::{self, detached};
use crate::interrupt::Watch;
use crate::settings::Settings;
use crate::values;
use horolog::explore::Counterexample;
use horolog::report::{End, Figures, Section, Value};
use horolog::trace::{Column, Layout, Trace};
use horolog::{Exploration, Hooks, RunOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::sync::Arc;

#[pyclass(frozen, module = "horolog._native")]
pub struct Report {
    model: Arc<horolog::Model>,
    owner: Owner,
    trace: Option<Trace>,
}

enum Owner {
    Run(Box<(horolog::Report, RunOptions)>),
    /// One that has a counterexample.
    Exploration(Arc<Exploration>),
}

/// Its name, verdict, witness and constraint.
type Requirement<'py> = (String, &'static str, Bound<'py, PyDict>, Option<String>);

impl Report {
    pub fn of_run(
        model: Arc<horolog::Model>,
        report: horolog::Report,
        options: RunOptions,
        trace: Option<Trace>,
    ) -> Self {
        Self { model, owner: Owner::Run((report, options).into()), trace }
    }

    pub fn of_counterexample(model: Arc<horolog::Model>, exploration: Arc<Exploration>) -> Option<Self> {
        exploration.counterexample()?;
        Some(Self { model, owner: Owner::Exploration(exploration), trace: None })
    }

    fn report(&self) -> &horolog::Report {
        match &self.owner {
            Owner::Run(run) => &run.0,
            Owner::Exploration(exploration) => &counterexample(exploration).report,
        }
    }

    /// The options that make the same run again, and write no file.
    fn repetition(&self) -> RunOptions {
        let mut options = match &self.owner {
            Owner::Run(run) => RunOptions { traces: Vec::new(), record: None, checkpoint: None, ..run.1.clone() },
            Owner::Exploration(exploration) => counterexample(exploration).replay.options(),
        };
        if options.until.is_none() && options.steps.is_none() && options.replay.is_none() {
            // A page would cut short a run that has no bound, and this one has been seen to end.
            options.steps = Some(self.report().steps().saturating_add(1));
        }
        options
    }
}

fn counterexample(exploration: &Exploration) -> &Counterexample {
    exploration.counterexample().expect("a report is made only of an exploration that has one")
}

#[pymethods]
impl Report {
    fn text(&self) -> String {
        self.report().to_string()
    }

    fn end(&self) -> &'static str {
        self.report().end().name()
    }

    fn fault(&self) -> Option<&'static str> {
        if let End::Fault(kind) = self.report().end() { Some(kind.name()) } else { None }
    }

    fn time<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        values::exact(py, self.report().time())
    }

    fn steps(&self) -> u64 {
        self.report().steps()
    }

    fn violated(&self) -> bool {
        self.report().is_violated()
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        values::dict(py, self.report().state().iter())
    }

    /// The names of a section's rows, and its columns.
    fn statistics<'py>(&self, py: Python<'py>, section: &str) -> PyResult<(Vec<String>, Vec<Outgoing<'py>>)> {
        let (names, columns) = py.detach(|| match section {
            "observations" => figures(&self.report().observations()),
            "averages" => figures(&self.report().averages()),
            "places" => figures(&self.report().places()),
            _ => figures(&self.report().transitions()),
        });
        Ok((names, columns.into_iter().map(|column| columns::outgoing(py, column)).collect::<PyResult<_>>()?))
    }

    fn requirements<'py>(&self, py: Python<'py>) -> PyResult<Vec<Requirement<'py>>> {
        let section = self.report().requirements();
        let rows = section.iter();
        rows.map(|(name, row)| Ok((name, row.verdict.name(), values::dict(py, row.witness)?, row.constraint))).collect()
    }

    fn waiting(&self) -> Vec<(String, String)> {
        self.report().waiting().iter().map(|(name, location)| (name, location.to_string())).collect()
    }

    fn diagnostics<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        errors::diagnostics(py, self.report().diagnostics().iter().map(|one| self.model.message(one.clone())))
    }

    fn html(&self, py: Python<'_>, settings: Settings<'_>) -> PyResult<String> {
        let view = settings.view()?;
        Watch::over(py, |watch| {
            let hooks = Hooks { progress: Some(&mut |_| watch.poll()), ..Hooks::default() };
            Ok(self.model.view_with(&self.repetition(), &view, hooks)?.html())
        })
    }

    fn trace<'py>(
        &self,
        py: Python<'py>,
        names: Vec<String>,
        exact: bool,
        long: bool,
    ) -> PyResult<Option<Vec<Outgoing<'py>>>> {
        let Some(trace) = &self.trace else { return Ok(None) };
        let mut table = detached(py, || trace.table(&Layout { names, exact, long }))?;
        let columns = std::iter::from_fn(|| py.detach(|| table.next()));
        columns.map(|column| py.check_signals().and_then(|()| columns::outgoing(py, column)).map(Some)).collect()
    }
}

/// It has a column for each figure that some row has. `report` may leave out the quantiles.
fn figures<T: Figures>(section: &Section<'_, T>) -> (Vec<String>, Vec<(String, Column)>) {
    let count = section.len();
    let blank = |&(heading, is_count): &(&str, bool)| {
        let column = if is_count { Column::Int(vec![None; count]) } else { Column::Float(vec![f64::NAN; count]) };
        (heading.to_owned(), column)
    };
    let mut columns: Vec<_> = T::HEADINGS.iter().map(blank).collect();
    let (mut names, mut width) = (Vec::new(), if count == 0 { columns.len() } else { 0 });
    for (row, (name, figures)) in section.iter().enumerate() {
        names.push(name);
        for (position, (_, figure)) in figures.values().enumerate() {
            width = width.max(position + 1);
            match (&mut columns[position].1, figure) {
                (Column::Int(cells), Value::Int(integer)) => cells[row] = Some(integer),
                (Column::Float(cells), Value::Float(float)) => cells[row] = float,
                _ => {}
            }
        }
    }
    columns.truncate(width);
    (names, columns)
}
