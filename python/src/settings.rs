//! Reads the keyword arguments of a call as options.

use crate::errors;
use horolog::batch::{self, Precision};
use horolog::explore::Search;
use horolog::{BatchOptions, Engine, Error, ExploreOptions, Number, Policy, RunOptions, ViewOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;
use std::time::Duration;

const ENGINES: &[(&str, Engine)] = &[("auto", Engine::Auto), ("vm", Engine::Vm), ("jit", Engine::Jit)];
const METHODS: &[(&str, Option<Search>)] =
    &[("auto", None), ("grid", Some(Search::Grid)), ("zones", Some(Search::Zones))];
const POLICIES: &[(&str, Policy)] = &[
    ("first", Policy::First),
    ("last", Policy::Last),
    ("min", Policy::Min),
    ("max", Policy::Max),
    ("random", Policy::Random),
];

/// A setting that is missing or `None` has its default.
#[derive(FromPyObject)]
pub struct Settings<'py>(Bound<'py, PyDict>);

impl<'py> Settings<'py> {
    /// `usual` has the defaults, which for a replay or a resumed run come from its file.
    pub fn run(&self, usual: RunOptions) -> PyResult<RunOptions> {
        // The bounds are replaced together, or the one that ended a saved run would do so again.
        let (until, steps) = match (self.number("until")?, self.whole("steps")?) {
            (None, None) => (usual.until.clone(), usual.steps),
            bounds => bounds,
        };
        Ok(RunOptions {
            until,
            steps,
            warmup: self.number("warmup")?.or(usual.warmup.clone()),
            seed: self.whole("seed")?.unwrap_or(usual.seed),
            run: self.whole("run")?.unwrap_or(usual.run),
            ndr: self.ndr()?.or(usual.ndr),
            engine: self.engine()?,
            monitors: self.flag("monitors")?.unwrap_or(usual.monitors),
            max_memory: self.size("max_memory")?,
            traces: self.read("traces", "a path or several", |value| value.extract().ok())?.unwrap_or_default(),
            record: self.path("record")?,
            checkpoint: self.path("checkpoint")?,
            checkpoint_every: self.seconds("checkpoint_every")?.unwrap_or(usual.checkpoint_every),
            ..usual
        })
    }

    pub fn batch(&self) -> PyResult<BatchOptions> {
        let widths = |value: &Bound<'_, PyAny>| {
            value.extract::<Vec<String>>().ok()?.iter().map(|width| width.parse::<Precision>().ok()).collect()
        };
        let shard = |value: &Bound<'_, PyAny>| value.extract::<&str>().ok()?.parse().ok();
        Ok(BatchOptions {
            // The seed is the batch's own, and its checkpoint is a folder.
            run: RunOptions { seed: 0, checkpoint: None, ..self.run(RunOptions::default())? },
            seed: self.whole("seed")?,
            runs: self.whole("runs")?,
            vary: self.vary()?,
            experiment: self.read("experiment", "a name", |value| value.extract().ok())?,
            precision: self.read("precision", "half-widths above 0, such as 0.05 or '2%'", widths)?.unwrap_or_default(),
            max_runs: self.whole("max_runs")?,
            jobs: self.jobs()?,
            shard: self.read("shard", "'I/N' with I from 1 to N", shard)?,
            each_run: self.flag("each_run")?.unwrap_or(false),
            out: self.path("out")?,
            checkpoint: self.path("checkpoint")?,
        })
    }

    pub fn view(&self) -> PyResult<ViewOptions> {
        Ok(ViewOptions { from: self.number("start")?, to: self.number("end")?, ..ViewOptions::default() })
    }

    pub fn explore(&self) -> PyResult<ExploreOptions> {
        Ok(ExploreOptions {
            method: self.word("method", METHODS)?.flatten(),
            until: self.number("until")?,
            jobs: self.jobs()?,
            max_memory: self.size("max_memory")?,
            time_limit: self.seconds("time_limit")?,
            reduce: self.flag("reduce")?.unwrap_or(true),
            symmetry: self.flag("symmetry")?.unwrap_or(true),
            engine: self.engine()?,
            counterexample: self.path("counterexample")?,
        })
    }

    pub fn flag(&self, name: &str) -> PyResult<Option<bool>> {
        self.read(name, "True or False", |value| value.extract().ok())
    }

    fn path(&self, name: &str) -> PyResult<Option<PathBuf>> {
        self.read(name, "a path", |value| value.extract().ok())
    }

    /// The values of each `param` are a list of expressions, or one text as `--vary` takes it.
    fn vary(&self) -> PyResult<Vec<(String, Vec<String>)>> {
        let axes: Vec<(String, Bound<'_, PyAny>)> = self.0.as_any().get_item("vary")?.extract()?;
        let listed = |values: Bound<'_, PyAny>| match values.extract() {
            Ok(text) => batch::values(text).map_err(|error| errors::exception(values.py(), error)),
            Err(_) => values.extract(),
        };
        axes.into_iter().map(|(param, values)| Ok((param, listed(values)?))).collect()
    }

    fn ndr(&self) -> PyResult<Option<Policy>> {
        self.word("ndr", POLICIES)
    }

    fn engine(&self) -> PyResult<Engine> {
        Ok(self.word("engine", ENGINES)?.unwrap_or_default())
    }

    fn jobs(&self) -> PyResult<Option<usize>> {
        self.read("jobs", "a whole number from 1", |value| whole(value)?.try_into().ok().filter(|&jobs| jobs > 0))
    }

    fn number(&self, name: &str) -> PyResult<Option<Number>> {
        self.read(name, "a number that is not negative", number)
    }

    fn whole(&self, name: &str) -> PyResult<Option<u64>> {
        self.read(name, "a whole number from 0 to 2**64 - 1", whole)
    }

    fn size(&self, name: &str) -> PyResult<Option<usize>> {
        self.read(name, "a whole number of bytes", |value| whole(value)?.try_into().ok())
    }

    fn seconds(&self, name: &str) -> PyResult<Option<Duration>> {
        Ok(self.number(name)?.map(|number| Duration::try_from_secs_f64(number.to_f64()).unwrap_or(Duration::MAX)))
    }

    fn word<T: Copy>(&self, name: &str, words: &[(&str, T)]) -> PyResult<Option<T>> {
        let quoted = || words.iter().map(|(word, _)| format!("'{word}'")).collect::<Vec<_>>().join(", ");
        self.read(name, std::fmt::from_fn(|f| write!(f, "one of {}", quoted())), |value| {
            let given: &str = value.extract().ok()?;
            words.iter().find_map(|&(word, meaning)| (word == given).then_some(meaning))
        })
    }

    fn read<T>(
        &self,
        name: &str,
        expected: impl std::fmt::Display,
        read: impl FnOnce(&Bound<'py, PyAny>) -> Option<T>,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else { return Ok(None) };
        let wrong = || Error::Options(format!("`{name}` must be {expected}, not {value:?}"));
        read(&value).map(Some).ok_or_else(|| errors::exception(value.py(), wrong()))
    }
}

/// Each kind of number in Python and NumPy prints in a form that a `Number` reads, and a float as its shortest decimal.
fn number(value: &Bound<'_, PyAny>) -> Option<Number> {
    match value.cast_exact::<pyo3::types::PyInt>().ok().and_then(|integer| integer.extract::<u64>().ok()) {
        Some(integer) => Some(integer.into()),
        None => value.str().ok()?.to_str().ok()?.parse().ok(),
    }
}

fn whole(value: &Bound<'_, PyAny>) -> Option<u64> {
    number(value)?.to_u64()
}
