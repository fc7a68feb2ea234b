//! All that decides the result of a batch: its points, and the runs at each.

use super::axis::{self, MOST_POINTS};
use super::{BatchOptions, Precision, Shard};
use crate::stored::Definition;
use crate::{Diagnostic, Error, Model, Number, RunOptions};
use horolog_compiler::model::Experiment;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const USUAL_RUNS: u64 = 100;
const USUAL_CAP: u64 = 1_000_000;
/// With fewer, a variance that happens to be small ends a point too often for the intervals to hold.
pub const LEAST_RUNS_TO_JUDGE: u64 = 50;
/// A count of runs is exact as a float, and that of a whole batch fits in a word.
const MOST_RUNS: u64 = 1_000_000_000_000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub axes: Vec<(String, Vec<String>)>,
    /// At each point, to begin with.
    pub runs: u64,
    pub precision: Vec<Precision>,
    pub max_runs: u64,
    /// It gives the bounds that `run` lacks, which may differ from point to point.
    pub experiment: Option<String>,
    pub each_run: bool,
    pub run: Definition,
}

/// Where the runs of one point end.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bounds {
    pub until: Option<Number>,
    pub warmup: Option<Number>,
    pub steps: Option<u64>,
}

impl Plan {
    pub fn new(model: &Model, options: &BatchOptions) -> Result<Self, Error> {
        let refuse = |problem: String| Err(Error::Options(problem));
        let RunOptions { traces, record, replay, checkpoint, resume, seed, run, .. } = &options.run;
        if !traces.is_empty() || record.is_some() || replay.is_some() || checkpoint.is_some() || resume.is_some() {
            return refuse("traces, replays and a run's checkpoints are for one run, not for a batch".to_owned());
        }
        if (*seed, *run) != (0, 0) {
            return refuse("a batch numbers its own runs, and takes its seed from `BatchOptions::seed`".to_owned());
        }
        let unnamed = Experiment::default();
        let experiment = options.experiment.as_deref().map_or(Ok(&unnamed), |name| experiment(model, name))?;
        let runs = options.runs.or(experiment.runs);
        let (runs, max_runs) = match (options.precision.is_empty(), options.max_runs) {
            (true, Some(_)) => return refuse("`--max-runs` goes with `--precision`; use `--runs`".to_owned()),
            (true, None) => (runs.unwrap_or(USUAL_RUNS), runs.unwrap_or(USUAL_RUNS)),
            (false, Some(cap)) if options.runs > Some(cap) => {
                return refuse("`--runs` must be no more than `--max-runs`".to_owned());
            }
            (false, cap) => {
                let least = runs.unwrap_or(0).max(LEAST_RUNS_TO_JUDGE);
                let cap = cap.unwrap_or(USUAL_CAP.max(least));
                (least.min(cap), cap)
            }
        };
        let seed = options.seed.or(experiment.seed).unwrap_or(0);
        let plan = Self {
            axes: axes(model, options, experiment)?,
            runs,
            precision: options.precision.clone(),
            max_runs,
            experiment: options.experiment.clone(),
            each_run: options.each_run,
            run: Definition::of(model, &RunOptions { seed, ..options.run.clone() })?,
        };
        plan.check().map(|()| plan)
    }

    pub fn check(&self) -> Result<(), Error> {
        let points = self.axes.iter().try_fold(1, |points: usize, (_, values)| points.checked_mul(values.len()));
        match points {
            _ if self.runs == 0 || self.runs > self.max_runs || self.max_runs > MOST_RUNS => {
                Err(Error::Options("a batch needs from 1 to 10^12 runs at each point".to_owned()))
            }
            Some(0) => Err(Error::Options("a `param` that is varied needs at least one value".to_owned())),
            Some(..=MOST_POINTS) => Ok(()),
            _ => Err(axis::too_many_points()),
        }
    }

    pub fn points(&self) -> usize {
        self.axes.iter().map(|(_, values)| values.len()).product()
    }

    /// Each varied `param`, and its value.
    pub fn params(&self, point: usize) -> impl Iterator<Item = (&str, &str)> {
        let mut stride = self.points();
        self.axes.iter().map(move |(name, values)| {
            stride /= values.len();
            (name.as_str(), values[point / stride % values.len()].as_str())
        })
    }

    /// As in `lambda=0.9, N=2`.
    pub fn label(&self, point: usize) -> String {
        self.params(point).map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", ")
    }

    /// The model is that of the point.
    pub fn bounds(&self, model: &Model) -> Result<Bounds, Error> {
        let experiment = self.experiment.as_deref().map(|name| experiment(model, name)).transpose()?;
        let Experiment { until, warmup, steps, fault, .. } = experiment.unwrap_or(&Experiment::default()).clone();
        if let Some(fault) = fault {
            return Err(Error::Model(vec![model.message(fault)]));
        }
        let bounds = Bounds {
            until: self.run.until.clone().or(until.map(Number)),
            warmup: self.run.warmup.clone().or(warmup.map(Number)),
            steps: self.run.steps.or(steps),
        };
        match (bounds.until.is_none() && bounds.steps.is_none()).then(|| model.endless()).flatten() {
            None => Ok(bounds),
            Some(span) => {
                let error =
                    Diagnostic::error("the runs of this batch would never end").label(span, "this goes on for ever");
                Err(Error::Model(vec![model.message(error.help("bound them with `--until T` or `--steps N`"))]))
            }
        }
    }

    /// A shard's part of a point's first `runs`. The parts rotate, so that points with few runs are spread too. Only
    /// one who has all of a point's runs can tell whether it is precise, so then whole points are dealt out.
    pub fn share(&self, Shard { number, count }: Shard, point: usize, runs: u64) -> Range<u64> {
        let (count, part) = (u128::from(count), (u128::from(number) - 1 + point as u128) % u128::from(count));
        let edge = |part: u128| (part * u128::from(runs)).div_ceil(count) as u64;
        match part {
            _ if self.precision.is_empty() => edge(part)..edge(part + 1),
            0 => 0..runs,
            _ => 0..0,
        }
    }

    /// How another batch differs, as the end of a sentence about it.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let differences = [
            (!self.run.has_model_of(&other.run), "is of another model"),
            (self.axes != other.axes, "has other points"),
            (self.experiment != other.experiment, "is of another experiment"),
            (self.precision != other.precision, "has another `--precision`"),
            ((self.runs, self.max_runs) != (other.runs, other.max_runs), "has another number of runs"),
            (self.each_run != other.each_run, "differs in `--each-run`"),
        ];
        let first = differences.into_iter().find_map(|(differs, how)| differs.then(|| how.to_owned()));
        first.or_else(|| Some(format!("has other settings: {}", self.run.difference(&other.run)?)))
    }
}

fn experiment<'m>(model: &'m Model, name: &str) -> Result<&'m Experiment, Error> {
    let all = &model.checked().experiments;
    all.iter().find(|experiment| experiment.name == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|experiment| experiment.name.as_str()).collect();
        let others = if names.is_empty() { "none".to_owned() } else { format!("`{}`", names.join("`, `")) };
        Error::Options(format!("the model has no experiment named `{name}`; it has {others}"))
    })
}

/// The experiment's come first. The call overrules it on a `param` that it varies or sets.
fn axes(model: &Model, options: &BatchOptions, experiment: &Experiment) -> Result<Vec<(String, Vec<String>)>, Error> {
    let is_set = |name: &str| model.overrides.iter().any(|(param, _)| param == name);
    let (mut axes, mut declared) = (Vec::new(), Vec::new());
    for (name, sweep) in experiment.axes.iter().filter(|(name, _)| !is_set(name)) {
        let refuse =
            |problem| Error::Options(format!("`vary {name}` in the experiment `{}` {problem}", experiment.name));
        if options.vary.iter().all(|(param, _)| param != name) {
            axes.push((name.clone(), axis::listed(sweep).map_err(refuse)?));
            declared.push((name, sweep));
        }
    }
    axes.extend(options.vary.iter().cloned());
    for (position, (name, _)) in axes.iter().enumerate() {
        if is_set(name) {
            return Err(Error::Options(format!("`{name}` is both set and varied")));
        } else if axes[..position].iter().any(|(earlier, _)| earlier == name) {
            return Err(Error::Options(format!("`{name}` is varied twice; list all its values at once")));
        }
    }
    // The points are a grid, so the values of one axis cannot follow another.
    for (other, values) in axes.iter().filter(|(other, _)| declared.iter().any(|(name, _)| *name != other)) {
        for value in [values.first(), values.last()].into_iter().flatten() {
            let Ok(varied) = model.varied([(other.as_str(), value.as_str())].into_iter(), &Default::default()) else {
                continue;
            };
            let there =
                varied.checked().experiments.iter().filter(|one| one.name == experiment.name).flat_map(|one| &one.axes);
            let mut moved = there
                .filter(|(name, sweep)| name != other && declared.iter().any(|own| own.0 == name && own.1 != sweep));
            if let Some((name, _)) = moved.next() {
                let problem = format!("the values of `vary {name}` depend on `{other}`, which is varied too");
                return Err(Error::Options(format!(
                    "{problem}; make a batch for each value of `{other}`, with `--set`"
                )));
            }
        }
    }
    Ok(axes)
}
