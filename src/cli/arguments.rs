//! The grammar of the command line.

use super::batch::{Batch, Merge};
use super::explore::Explore;
use super::stored::Stored;
use super::view::View;
use crate::{Error, Loader, Number, Policy, RunOptions};
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Simulates and checks real-time systems: timed abstract state machines and E-nets.
#[derive(Parser)]
#[command(
    name = "horolog",
    version,
    after_help = "Exit status: 0 fine; 1 a requirement is violated; 2 the model or the call is wrong; 3 a run-time fault; \
                  4 an exploration has no verdict."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Simulate a model once, and report on the run
    Run(Box<Run>),
    /// Simulate a model many times, and give each figure with its confidence interval
    Batch(Box<Batch>),
    /// Join the shards of a batch
    Merge(Merge),
    /// Search all the runs of a model for a violation, a fault or a deadlock
    Explore(Box<Explore>),
    /// Simulate a model once, and write a page that plays the run
    View(Box<View>),
    /// Look for errors in a model, without running it
    Check(Source),
    /// List a model's bytecode
    Disasm {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        compiling: Compiling,
    },
}

#[derive(Args)]
pub struct Source {
    /// The files that together form the model
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Give a param another value; may be repeated
    #[arg(long, value_name = "P=V", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Take the values of external functions from this CSV file, or with - from standard input; may be repeated
    #[arg(long, value_name = "F.csv")]
    input: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Compiling {
    /// Resolve every choice, bounded delay and order of steps by this policy
    #[arg(long, value_name = "POLICY")]
    ndr: Option<Ndr>,
    /// Leave the bytecode unoptimised; a run is the same, but slower
    #[arg(long)]
    no_optimise: bool,
}

// What one run and a batch of them share.
#[derive(Args)]
pub struct Running {
    /// End a run after the steps at this time, such as 100, 2.5, 1e6 or 1/3
    #[arg(long, value_name = "T")]
    until: Option<Number>,
    /// End a run after this many writes, firings and observations
    #[arg(long, value_name = "N", value_parser = whole)]
    steps: Option<u64>,
    /// Leave what happens before this time out of the statistics
    #[arg(long, value_name = "T")]
    warmup: Option<Number>,
    /// Fix the random choices [default: 0]
    #[arg(long, value_name = "S", value_parser = whole)]
    pub seed: Option<u64>,
    #[command(flatten)]
    compiling: Compiling,
    /// What executes the model: auto starts on the VM, and compiles to machine code when that pays
    #[arg(long, default_value = "auto")]
    engine: Engine,
    /// Decide every property at the end, from its whole history, so that none stops the run
    #[arg(long)]
    no_monitors: bool,
    /// Limit the model's state, as in 500M or 8G [default: three quarters of the memory]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory: Option<usize>,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Run {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    running: Running,
    /// Take this one of the seed's independent runs [default: 0]
    #[arg(long, value_name = "K", value_parser = whole)]
    run: Option<u64>,
    /// Write the run's trace to a .csv, .jsonl, .vcd or .html file; may be repeated
    #[arg(long, value_name = "F")]
    trace: Vec<PathBuf>,
    #[command(flatten)]
    stored: Stored,
}

#[derive(Clone, Copy, ValueEnum)]
enum Ndr {
    First,
    Last,
    Min,
    Max,
    Random,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Engine {
    Auto,
    Vm,
    Jit,
}

impl From<Engine> for crate::Engine {
    fn from(engine: Engine) -> Self {
        match engine {
            Engine::Auto => Self::Auto,
            Engine::Vm => Self::Vm,
            Engine::Jit => Self::Jit,
        }
    }
}

impl Source {
    /// As a command names its files.
    pub fn words(&self) -> Vec<String> {
        let name = |path: &PathBuf| path.to_string_lossy().into_owned();
        self.files
            .iter()
            .map(name)
            .chain(self.input.iter().flat_map(|path| ["--input".to_owned(), name(path)]))
            .collect()
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn loader(&self) -> Loader {
        let files = self.files.iter().fold(Loader::new(), Loader::file);
        let files = self.input.iter().fold(files, Loader::input);
        self.set.iter().fold(files, |loader, (param, value)| loader.set(param, value))
    }
}

impl Compiling {
    pub fn options(&self) -> RunOptions {
        let ndr = self.ndr.map(|ndr| match ndr {
            Ndr::First => Policy::First,
            Ndr::Last => Policy::Last,
            Ndr::Min => Policy::Min,
            Ndr::Max => Policy::Max,
            Ndr::Random => Policy::Random,
        });
        RunOptions { ndr, optimise: !self.no_optimise, ..RunOptions::default() }
    }
}

impl Running {
    /// All but the seed.
    pub fn options(&self) -> RunOptions {
        let Self { steps, engine, no_monitors, max_memory, .. } = *self;
        let (until, warmup, engine) = (self.until.clone(), self.warmup.clone(), engine.into());
        RunOptions { until, steps, warmup, engine, monitors: !no_monitors, max_memory, ..self.compiling.options() }
    }
}

impl Run {
    pub fn first_file(&self) -> &Path {
        &self.source.files[0]
    }

    /// What the call leaves unsaid comes from the file that it replays or resumes.
    pub fn setup(&self) -> Result<(Loader, RunOptions), Error> {
        let ((loader, stored), given) = (self.stored.setup(self.source.loader())?, self.running.options());
        let (until, steps) = match stored.resume {
            // The bounds of a resumed run are replaced together, or the one that ended it would do so again.
            Some(_) if given.until.is_some() || given.steps.is_some() => (given.until, given.steps),
            _ => (given.until.or(stored.until), given.steps.or(stored.steps)),
        };
        let options = RunOptions {
            until,
            steps,
            warmup: given.warmup.or(stored.warmup),
            seed: self.running.seed.unwrap_or(stored.seed),
            run: self.run.unwrap_or(stored.run),
            ndr: given.ndr.or(stored.ndr),
            engine: given.engine,
            optimise: given.optimise,
            monitors: given.monitors && stored.monitors,
            max_memory: given.max_memory,
            traces: self.trace.clone(),
            ..stored
        };
        Ok((loader, options))
    }
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').map(|(param, value)| (param.trim(), value.trim())) {
        Some((param, value)) if !param.is_empty() && !value.is_empty() => Ok((param.to_owned(), value.to_owned())),
        _ => Err("expected a param and its value, such as N=3"),
    }
}

pub fn whole(text: &str) -> Result<u64, &'static str> {
    let number = text.parse::<Number>().ok().and_then(|number| number.to_u64());
    number.ok_or("expected a whole number from 0 to 2^64 - 1, such as 1000 or 1e6")
}

pub fn seconds(number: &Number) -> Duration {
    Duration::try_from_secs_f64(number.to_f64()).unwrap_or(Duration::MAX)
}

/// Units are powers of 1024, whether they are written `G`, `GB` or `GiB`.
pub fn size(text: &str) -> Result<usize, &'static str> {
    const EXPECTED: &str = "expected a size, such as 500M or 8G";
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let power = match text[number.len()..].to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 1,
        "m" | "mb" | "mib" => 2,
        "g" | "gb" | "gib" => 3,
        "t" | "tb" | "tib" => 4,
        _ => return Err(EXPECTED),
    };
    Ok((number.parse::<Number>().map_err(|_| EXPECTED)?.to_f64() * 1024f64.powi(power)) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sizes() {
        assert_eq!(["100", "2k", "1.5 MiB", "1GB"].map(size), [100, 2048, 3 << 19, 1 << 30].map(Ok));
        assert!(["", "G", "-1M", "3 furlongs"].map(size).iter().all(Result::is_err));
    }
}
