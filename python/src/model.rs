//! A loaded model, with what loads it again.

use crate::batch::Batch;
use crate::cluster::Cluster;
use crate::columns::{self, Incoming};
use crate::errors::{self, detached};
use crate::exploration::Exploration;
use crate::interrupt::Watch;
use crate::report::Report;
use crate::settings::Settings;
use horolog::batch::{Advance, BatchHooks};
use horolog::{Checkpoint, Diagnostic, Error, Frame, Hooks, Loader, Replay, RunOptions};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

#[pyclass(frozen, module = "horolog._native")]
pub struct Model {
    loader: Loader,
    model: Arc<horolog::Model>,
}

#[derive(FromPyObject)]
enum Input {
    File(PathBuf),
    Frame(String, Vec<Incoming>),
}

#[pymethods]
impl Model {
    #[new]
    fn new(
        py: Python<'_>,
        files: Vec<PathBuf>,
        text: Option<String>,
        params: Vec<(String, String)>,
        inputs: Vec<Input>,
    ) -> PyResult<Self> {
        let loader = files.into_iter().fold(Loader::new(), Loader::file);
        Self::load(py, text.into_iter().fold(loader, |loader, text| loader.text("<text>", text)), params, inputs)
    }

    /// The same model with further parameters, and perhaps with other inputs.
    fn altered(&self, py: Python<'_>, params: Vec<(String, String)>, inputs: Option<Vec<Input>>) -> PyResult<Self> {
        match inputs {
            Some(inputs) => Self::load(py, self.loader.clone().without_inputs(), params, inputs),
            None => Self::load(py, self.loader.clone(), params, Vec::new()),
        }
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let unreadable = |_| Error::Input(Diagnostic::error("a file of the model's inputs can no longer be read"));
        detached(py, || postcard::to_stdvec(&self.loader).map_err(unreadable))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, stored: &[u8]) -> PyResult<Self> {
        let damaged = |_| errors::exception(py, Error::Options("the pickled model is damaged".to_owned()));
        Self::load(py, postcard::from_bytes(stored).map_err(damaged)?, Vec::new(), Vec::new())
    }

    /// Those that matter to an exploration, or else all.
    fn warnings<'py>(&self, py: Python<'py>, exploring: bool) -> PyResult<Vec<Bound<'py, PyAny>>> {
        if exploring {
            errors::diagnostics(py, self.model.warnings_for_exploring().cloned())
        } else {
            errors::diagnostics(py, self.model.warnings().to_vec())
        }
    }

    /// A warning, if a run without bounds surely never ends.
    fn endless<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let warning = |span| {
            let warning = Diagnostic::warning("this run may never end").label(span, "this goes on for ever");
            self.model.message(warning.help("bound it with `until` or `steps`"))
        };
        errors::diagnostics(py, self.model.endless().filter(|_| !self.model.is_passive()).map(warning))
    }

    /// Gives a warning for each external function that has no source.
    fn check<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        detached(py, || self.model.check())?;
        errors::diagnostics(py, self.model.missing_sources())
    }

    fn run(&self, py: Python<'_>, settings: Settings<'_>) -> PyResult<Report> {
        run(py, self.model.clone(), &settings, RunOptions::default())
    }

    fn replay(&self, py: Python<'_>, path: PathBuf, settings: Settings<'_>) -> PyResult<Report> {
        let replay = detached(py, || Replay::read(path))?;
        let model = detached(py, || replay.configure(self.loader.clone()).load())?;
        run(py, model.into(), &settings, replay.options())
    }

    fn resume(&self, py: Python<'_>, path: PathBuf, settings: Settings<'_>) -> PyResult<Report> {
        let saved = detached(py, || Checkpoint::read(path))?;
        let model = detached(py, || saved.configure(self.loader.clone()).load())?;
        run(py, model.into(), &settings, saved.options())
    }

    /// `progress` is called with the runs that are done, and those that are needed.
    fn batch(
        &self,
        py: Python<'_>,
        settings: Settings<'_>,
        cluster: Option<Py<PyAny>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Batch> {
        let (options, mut cluster) = (settings.batch()?, cluster.map(Cluster::new));
        let batch = Watch::over(py, |watch| {
            let tell =
                |done, needed| progress.as_ref().and_then(|tell| watch.call(|py| tell.call1(py, (done, needed))));
            let hooks = BatchHooks {
                progress: Some(&mut |Advance { done, needed, .. }| {
                    tell(done, needed);
                    watch.poll()
                }),
                cluster: cluster.as_mut().map(|cluster| cluster as _),
                notice: Some(&mut |message| watch.notice(message)),
            };
            self.model.batch_with(&options, hooks).inspect(|batch| drop(tell(batch.runs(), batch.runs())))
        });
        cluster.and_then(|cluster| cluster.raised).map_or(batch, Err).map(Batch::new)
    }

    fn explore(&self, py: Python<'_>, settings: Settings<'_>) -> PyResult<Exploration> {
        let options = settings.explore()?;
        let exploration = Watch::over(py, |watch| self.model.explore_with(&options, |_| watch.poll()))?;
        Ok(Exploration::new(self.model.clone(), exploration))
    }
}

impl Model {
    pub fn loader(&self) -> Loader {
        self.loader.clone()
    }

    fn load(py: Python<'_>, loader: Loader, params: Vec<(String, String)>, inputs: Vec<Input>) -> PyResult<Self> {
        let mut loader = params.into_iter().fold(loader, |loader, (param, value)| loader.set(param, value));
        for input in inputs {
            loader = match input {
                Input::File(path) => loader.input(path),
                Input::Frame(name, columns) => {
                    let columns = columns.into_iter().map(columns::incoming).collect::<PyResult<_>>()?;
                    py.detach(|| loader.input_frame(&Frame { name, columns }))
                }
            };
        }
        detached(py, || {
            let loader = loader.pinned()?;
            Ok(Self { model: loader.clone().load()?.into(), loader })
        })
    }
}

pub fn run(py: Python<'_>, model: Arc<horolog::Model>, settings: &Settings<'_>, usual: RunOptions) -> PyResult<Report> {
    let (options, keeps_trace) = (settings.run(usual)?, settings.flag("trace")?.unwrap_or(false));
    let mut trace = None;
    let report = Watch::over(py, |watch| {
        let keep = &mut |kept| trace = Some(kept);
        let hooks = Hooks {
            progress: Some(&mut |_| watch.poll()),
            notice: Some(&mut |message| watch.notice(message)),
            trace: if keeps_trace { Some(keep) } else { None },
            ..Hooks::default()
        };
        model.run_with(&options, hooks)
    })?;
    Ok(Report::of_run(model, report, options, trace))
}
