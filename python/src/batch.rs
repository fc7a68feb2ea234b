//! The result of a batch.

use crate::columns::{self, Outgoing};
use crate::errors::{self, detached};
use crate::model::{self, Model};
use crate::report::Report;
use crate::settings::Settings;
use horolog::batch::Cells;
use horolog::trace::Column;
use horolog::{Diagnostic, Error, Message};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "horolog._native")]
pub struct Batch {
    batch: horolog::Batch,
}

impl Batch {
    pub fn new(batch: horolog::Batch) -> Self {
        Self { batch }
    }
}

#[pymethods]
impl Batch {
    #[staticmethod]
    fn merge(py: Python<'_>, shards: Vec<PathBuf>) -> PyResult<Self> {
        py.detach(|| horolog::Batch::merge(&shards))
            .map(Self::new)
            .map_err(|error| errors::of_class(py, "FileError", &error))
    }

    fn text(&self, py: Python<'_>) -> String {
        py.detach(|| self.batch.to_string())
    }

    fn json(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || serde_json::to_string(&self.batch).map_err(|error| Error::Internal(error.to_string())))
    }

    fn html(&self, py: Python<'_>) -> String {
        py.detach(|| horolog::view::batch_page(&self.batch))
    }

    fn violated(&self) -> bool {
        self.batch.is_violated()
    }

    fn table<'py>(&self, py: Python<'py>) -> PyResult<Vec<Outgoing<'py>>> {
        outgoing(py, py.detach(|| self.batch.table()))
    }

    /// `None` if the runs were not kept.
    fn table_of_runs<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Outgoing<'py>>>> {
        match py.detach(|| self.batch.table_of_runs()) {
            Ok(table) => outgoing(py, table).map(Some),
            Err(Error::Options(_)) => Ok(None),
            Err(error) => Err(errors::exception(py, error)),
        }
    }

    /// What could pass unseen in a table: faults, and a precision that was not reached.
    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let faults = self.batch.has_faults().then(|| py.detach(|| self.faults())).flatten();
        let imprecise = Some(self.batch.imprecise_points()).filter(|&count| count > 0).map(|count| {
            Diagnostic::warning(format!(
                "`max_runs` came before the precision that was asked, at {count} of the points"
            ))
            .help("the intervals hold, but are wider")
        });
        errors::diagnostics(py, faults.into_iter().chain(imprecise).map(Message::from))
    }

    /// `model` is the one that made the batch.
    fn repeat(&self, py: Python<'_>, model: &Model, point: usize, settings: Settings<'_>) -> PyResult<Report> {
        let (model, options) = detached(py, || {
            let unknown = || Error::Options(format!("the batch has no point {point}"));
            let (params, options) = self.batch.points().nth(point).ok_or_else(unknown)?.repetition(0);
            let loader = params.into_iter().fold(model.loader(), |loader, (param, value)| loader.set(param, value));
            Ok((loader.load()?, options))
        })?;
        model::run(py, model.into(), &settings, options)
    }
}

impl Batch {
    fn faults(&self) -> Option<Diagnostic> {
        let mut faulted = self.batch.points().enumerate().filter_map(|(at, point)| Some((at, point.faults()?, point)));
        let (position, faults, point) = faulted.next()?;
        let count = faults.count + faulted.map(|(_, faults, _)| faults.count).sum::<u64>();
        let label = Some(point.label()).filter(|label| !label.is_empty()).map(|label| format!(" at `{label}`"));
        let place = faults.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        let (runs, run, label) = (self.batch.runs(), faults.runs.first()?, label.unwrap_or_default());
        let title = format!("{count} of {runs} runs ended in a fault; run {run}{label} did{place}: {}", faults.message);
        Some(Diagnostic::warning(title).help(format!("to see it: batch.repeat({run}, point={position})")))
    }
}

fn outgoing(py: Python<'_>, table: Vec<horolog::batch::Column>) -> PyResult<Vec<Outgoing<'_>>> {
    let column = |cells| match cells {
        Cells::Int(cells) => Column::Int(cells.into_iter().map(Some).collect()),
        Cells::Float(cells) => Column::Float(cells),
        Cells::Words { codes, words } => {
            Column::Named { names: words, codes: codes.into_iter().map(|code| code.try_into().ok()).collect() }
        }
    };
    table.into_iter().map(|one| columns::outgoing(py, (one.name, column(one.cells)))).collect()
}
