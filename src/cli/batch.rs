//! The commands `batch` and `merge`.

use super::arguments::{Running, Source, assignment, whole};
use super::attendant::{self, FIRST_PROGRESS};
use super::{Outcome, Status, load, output};
use crate::batch::{self, Advance, BatchHooks, Connector, Output, Point, Precision, Shard};
use crate::{BatchOptions, Diagnostic, Error, RunOptions, whole_file};
use clap::Args;
use indicatif::{HumanCount, HumanDuration, ProgressBar};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const MOST_EXPLAINED: usize = 3;
const SUSPICIOUSLY_LONG: Duration = Duration::from_secs(3);

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Batch {
    #[command(flatten)]
    source: Source,
    /// Make this many runs at each point, or with --precision at least so many [default: 100]
    #[arg(long, value_name = "N", value_parser = whole)]
    runs: Option<u64>,
    /// Give a param each of these values, as in N=2,4,8 or rate=0.1..0.9:0.1; may be repeated
    #[arg(long, value_name = "P=VALUES", value_parser = assignment)]
    vary: Vec<(String, String)>,
    /// Take what the call leaves unsaid from this experiment of the model
    #[arg(long, value_name = "NAME")]
    experiment: Option<String>,
    /// Go on until half an interval is no wider, as in 2%, 0.05, wait=2% or wait.p99=0.5; may be repeated
    #[arg(long, value_name = "[NAME=]WIDTH")]
    precision: Vec<Precision>,
    /// With --precision, make no more runs than this at a point [default: 1000000]
    #[arg(long, value_name = "N", value_parser = whole)]
    max_runs: Option<u64>,
    /// Write the result to a .csv, .json or .html file, and keep the work beside it so that the same call resumes
    #[arg(long, value_name = "F")]
    out: Option<PathBuf>,
    /// Give the CSV file a row for each run, not for each point
    #[arg(long, requires = "out")]
    each_run: bool,
    /// Keep the work in this folder, so that the same call resumes [default: F.progress, with --out F]
    #[arg(long, value_name = "FOLDER")]
    checkpoint: Option<PathBuf>,
    /// Make only one share of the runs, from 1/N to N/N, and write it to --out for `merge`
    #[arg(long, value_name = "I/N", requires = "out")]
    shard: Option<Shard>,
    /// Use this many threads [default: all cores]
    #[arg(long, value_name = "J", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// Make the runs on the Dask cluster whose scheduler has this address
    #[arg(long, value_name = "ADDRESS", conflicts_with = "jobs")]
    scheduler: Option<String>,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
pub struct Merge {
    /// All the shards of one batch, in any order
    #[arg(required = true, value_name = "F")]
    shards: Vec<PathBuf>,
    /// Write the result to a .csv, .json or .html file
    #[arg(long, value_name = "F")]
    out: Option<PathBuf>,
}

/// It draws on a terminal only.
struct Meter {
    start: Instant,
    /// Whether nothing bounds the time of a run, and that has not been warned of.
    owes_warning: bool,
    bar: Option<ProgressBar>,
}

impl Batch {
    pub(super) fn execute(&self, json: bool, connect: Option<Connector<'_>>) -> Result<Outcome, Error> {
        let (options, model) = (self.options()?, load(self.source.loader())?);
        let without_python = "`--scheduler` needs the command that comes with `pip install \"horolog[dask]\"`";
        let connect = |address| connect.ok_or(without_python.to_owned()).and_then(|connect| connect(address));
        let mut cluster = self.scheduler.as_deref().map(connect).transpose().map_err(Error::Options)?;
        attendant::listen_for_interrupt();
        let mut meter = Meter {
            start: Instant::now(),
            owes_warning: options.run.until.is_none() && self.experiment.is_none(),
            bar: None,
        };
        let hooks = BatchHooks {
            progress: Some(&mut |advance| {
                meter.show(advance);
                attendant::unless_interrupted()
            }),
            cluster: cluster.as_deref_mut().map(|cluster| cluster as _),
            notice: Some(&mut |message| output::message(&message)),
        };
        let batch = model.batch_with(&options, hooks);
        meter.bar.iter().for_each(ProgressBar::finish_and_clear);
        let batch = batch?;
        let memory =
            options.run.max_memory.into_iter().flat_map(|bytes| ["--max-memory".to_owned(), bytes.to_string()]);
        let outcome = present(&batch, json, self.out.as_deref(), &[self.source.words(), memory.collect()].concat());
        if !batch.is_complete() {
            let help = match self.out.is_some() || self.checkpoint.is_some() {
                true => "the same command goes on from here",
                false => "with `--out F` or `--checkpoint FOLDER`, an interrupted batch can be resumed",
            };
            output::message(&Diagnostic::warning("the batch was interrupted").help(help).into());
        }
        Ok(outcome)
    }

    fn options(&self) -> Result<BatchOptions, Error> {
        let Self { runs, max_runs, each_run, shard, .. } = *self;
        let vary = self.vary.iter().map(|(param, values)| Ok((param.clone(), batch::values(values)?)));
        Ok(BatchOptions {
            run: self.running.options(),
            seed: self.running.seed,
            runs,
            vary: vary.collect::<Result<_, Error>>()?,
            experiment: self.experiment.clone(),
            precision: self.precision.clone(),
            max_runs,
            jobs: self.jobs.map(usize::from),
            shard,
            each_run,
            out: self.out.clone(),
            checkpoint: self.checkpoint.clone(),
        })
    }
}

impl Merge {
    pub(super) fn execute(&self, json: bool) -> Result<Outcome, Error> {
        let shards: Vec<_> = self.shards.iter().map(PathBuf::as_path).collect();
        let out = self.out.as_deref().map(|path| Output::open(path, false, false, &shards)).transpose()?;
        let batch = crate::Batch::merge(&shards)?;
        out.map_or(Ok(()), |out| out.write(&batch))?;
        Ok(present(&batch, json, self.out.as_deref(), &["MODEL".to_owned()]))
    }
}

impl Meter {
    fn show(&mut self, Advance { done, resumed, needed }: Advance) {
        let elapsed = self.start.elapsed();
        if elapsed >= FIRST_PROGRESS {
            let bar = self.bar.get_or_insert_with(|| attendant::new_bar(true, elapsed));
            if elapsed >= SUSPICIOUSLY_LONG && done == resumed && std::mem::take(&mut self.owes_warning) {
                let warning = Diagnostic::warning("no run has ended yet, and perhaps none will");
                bar.suspend(|| output::message(&warning.help("bound the runs with `--until T`").into()));
            }
            let left =
                (done > resumed).then(|| elapsed.as_secs_f64() * (needed - done) as f64 / (done - resumed) as f64);
            let left = left.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let left = left.map(|left| format!(", about {} left", HumanDuration(left))).unwrap_or_default();
            bar.update(|state| (state.set_len(needed), state.set_pos(done)).1);
            bar.set_message(format!("{} of {} runs{left}", HumanCount(done), HumanCount(needed)));
        }
    }
}

/// `source` is how a command names the model.
fn present(batch: &crate::Batch, json: bool, out: Option<&Path>, source: &[String]) -> Outcome {
    let printed = match json {
        _ if out.is_some_and(whole_file::is_stream) => Ok(()),
        true => output::json(batch),
        false => output::text(batch),
    };
    let is_troubled = batch.has_faults() || batch.is_violated();
    let points = || batch.points().take_while(|_| is_troubled);
    let faults = points().take_while(|_| batch.has_faults()).filter_map(|point| fault(&point, source));
    let violations = points().take_while(|_| batch.is_violated()).flat_map(|point| violations(&point, source));
    let mut notes: Vec<_> = faults.take(MOST_EXPLAINED).chain(violations.take(MOST_EXPLAINED)).collect();
    if let points @ 1.. = batch.imprecise_points() {
        let subject =
            if batch.params().next().is_none() { "the batch".to_owned() } else { format!("{points} of the points") };
        let warning = Diagnostic::warning(format!("{subject} did not come to the precision that was asked"));
        notes.push(
            warning.help(
                "the intervals hold, but are wider. Raise `--max-runs`, unless pending runs are what widens them",
            ),
        );
    }
    output::after_result(notes.into_iter().map(Into::into));
    let status = match batch {
        _ if !batch.is_complete() => Status::Interrupted,
        _ if batch.has_faults() => Status::Fault,
        _ if batch.is_violated() => Status::Violated,
        _ => Status::Fine,
    };
    (status, printed)
}

fn fault(point: &Point<'_>, source: &[String]) -> Option<Diagnostic> {
    let faults = point.faults()?;
    let (first, place) =
        (*faults.runs.first()?, faults.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default());
    let title = format!("{} ended in a fault; run {first} did{place}: {}", share(point, faults.count), faults.message);
    Some(Diagnostic::error(title).help(repetition(point, first, source)))
}

fn violations(point: &Point<'_>, source: &[String]) -> Vec<Diagnostic> {
    let violation = |(name, row): (String, batch::Probability)| {
        let (first, runs) = (row.first_run?, share(point, row.violated));
        Some(
            Diagnostic::error(format!("{runs} violated `{name}`; the first was run {first}"))
                .help(repetition(point, first, source)),
        )
    };
    point.requirements().iter().filter_map(violation).take(MOST_EXPLAINED).collect()
}

fn share(point: &Point<'_>, count: u64) -> String {
    let place = Some(point.label()).filter(|label| !label.is_empty()).map(|label| format!(" at `{label}`"));
    format!("{} of {} runs{}", HumanCount(count), HumanCount(point.runs()), place.unwrap_or_default())
}

fn repetition(point: &Point<'_>, run: u64, source: &[String]) -> String {
    let (params, RunOptions { until, warmup, steps, seed, ndr, monitors, .. }) = point.repetition(run);
    let flags = [
        ("--until", until.map(|until| until.to_string())),
        ("--warmup", warmup.map(|warmup| warmup.to_string())),
        ("--steps", steps.map(|steps| steps.to_string())),
        ("--ndr", ndr.map(|policy| format!("{policy:?}").to_lowercase())),
        ("--seed", (seed != 0).then(|| seed.to_string())),
        ("--run", Some(run.to_string())),
    ];
    let params = params.into_iter().map(|(param, value)| ("--set", Some(format!("{param}={value}"))));
    let flags = params.chain(flags).filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
    let words: Vec<_> =
        source.iter().cloned().chain(flags).chain((!monitors).then(|| "--no-monitors".to_owned())).collect();
    format!("to see it: horolog run {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}
