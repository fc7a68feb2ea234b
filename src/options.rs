//! What a caller can choose about a run.

use crate::trace::Trace;
use crate::{Checkpoint, Error, Message, Number, Policy, Program, Progress, Replay};
use horolog_compiler::Options;
use horolog_vm::Scale;
use horolog_vm::hooks::{Chooser, Recorder};
use horolog_vm::run::Limits;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;
use sysinfo::{MemoryRefreshKind, System};

/// The settings of one run. By default it has no bounds, and seed 0.
#[derive(Clone, Debug, PartialEq)]
pub struct RunOptions {
    /// The horizon: the run ends after the steps at this time.
    pub until: Option<Number>,
    /// The run ends after this many writes, completed firings and agents' observations.
    pub steps: Option<u64>,
    /// Statistics leave out what happens before this time.
    pub warmup: Option<Number>,
    /// With `run`, it fixes every random choice.
    pub seed: u64,
    /// Which of a seed's independent runs this is.
    pub run: u64,
    /// Overrides all three of the model's `ndr` policies.
    pub ndr: Option<Policy>,
    /// What executes the model.
    pub engine: Engine,
    /// Whether the bytecode is optimised. It is by default, and the run is the same either way.
    pub optimise: bool,
    /// Whether properties are monitored as the run goes, where they can be. They are by default. If not, each is
    /// decided at the end from its whole history, and none stops the run.
    pub monitors: bool,
    /// Whether the explanation of a violation has the values that it rests on, and who wrote them. It has by default,
    /// which takes a second pass over the run.
    pub explain: bool,
    /// The most bytes that the model's state may take. By default, three quarters of the machine's or container's.
    pub max_memory: Option<usize>,
    /// Files to write the run's trace to. Each name ends in `.csv`, `.jsonl`, `.vcd` or `.html`, which gives the format.
    pub traces: Vec<PathBuf>,
    /// A file to write the run's [`Replay`] to.
    pub record: Option<PathBuf>,
    /// The run to repeat. [`Replay::options`] sets it, with the options that must go with it.
    pub replay: Option<Replay>,
    /// A file to save the run to: when it ends, and now and then before that.
    pub checkpoint: Option<PathBuf>,
    /// How long to run between two checkpoints. By default, a minute.
    pub checkpoint_every: Duration,
    /// The run to go on with. [`Checkpoint::options`] sets it, with the options that must go with it.
    pub resume: Option<Checkpoint>,
}

/// What executes a model. All give the same run, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Engine {
    /// Starts in the interpreter, and switches to machine code once compiling pays.
    #[default]
    Auto,
    /// The bytecode interpreter.
    Vm,
    /// Machine code. It needs the cargo feature `jit`.
    Jit,
}

type Listener<'a> = &'a mut dyn FnMut(Progress<'_>) -> ControlFlow<()>;
pub(crate) type Notice<'a> = &'a mut dyn FnMut(Message);
/// Makes a chooser or a recorder for the program that is about to run.
type Maker<'a, T> = &'a mut dyn FnMut(&Program) -> Box<T>;

/// Ways to watch and steer a run, for [`crate::Model::run_with`].
///
/// A run may be repeated from its start, as when it turns out to need finer ticks of time. So it is given ways to make
/// a chooser and a recorder, and makes new ones for each attempt. Only what the last ones saw is the reported run.
#[derive(Default)]
pub struct Hooks<'a> {
    /// Is called every few thousand steps. `Break` ends the run as [`crate::report::End::Interrupted`].
    pub progress: Option<Listener<'a>>,
    /// Makes what decides the model's choices.
    pub chooser: Option<Maker<'a, dyn Chooser>>,
    /// Makes what hears of the model's events.
    pub recorder: Option<Maker<'a, dyn Recorder>>,
    /// Is told of what does not change the result, such as a resumed run that must start from its beginning.
    pub notice: Option<Notice<'a>>,
    /// Is given the run's trace when it ends. That is kept in memory, in up to a third of `max_memory`.
    pub trace: Option<&'a mut dyn FnMut(Trace)>,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            until: None,
            steps: None,
            warmup: None,
            seed: 0,
            run: 0,
            ndr: None,
            engine: Engine::Auto,
            optimise: true,
            monitors: true,
            explain: true,
            max_memory: None,
            traces: Vec::new(),
            record: None,
            replay: None,
            checkpoint: None,
            checkpoint_every: Duration::from_secs(60),
            resume: None,
        }
    }
}

impl RunOptions {
    pub(crate) fn limits(&self) -> Result<Limits, Error> {
        if let (Some(warmup), Some(until)) = (&self.warmup, &self.until)
            && warmup >= until
        {
            return Err(Error::Options(format!("`--warmup {warmup}` must be less than `--until {until}`")));
        }
        let [until, warmup] = [&self.until, &self.warmup].map(|time| time.clone().map(|time| time.0));
        Ok(Limits {
            until,
            warmup,
            stop: None,
            steps: self.steps,
            memory: self.max_memory.unwrap_or_else(|| *DEFAULT_MEMORY),
        })
    }

    /// How to lower a model for the first attempt at this run.
    pub(crate) fn lowering(&self, discrete: bool) -> Result<Options, Error> {
        let mut scale = Scale::default();
        for (flag, time) in [("--until", &self.until), ("--warmup", &self.warmup)] {
            if let Some(time) = time.as_ref().filter(|_| !discrete) {
                let too_fine = || Error::Options(format!("`{flag} {time}` is finer than the clock can count"));
                scale = scale.holding(&time.0).ok_or_else(too_fine)?;
            }
        }
        Ok(Options { scale, ndr: self.ndr, unoptimised: !self.optimise, ..Options::default() })
    }
}

/// Three quarters of the memory of the container, or else of the machine.
static DEFAULT_MEMORY: LazyLock<usize> = LazyLock::new(|| {
    most_of(|system| system.cgroup_limits().map_or(system.total_memory(), |container| container.total_memory))
});

/// Three quarters of the memory that is free now, in the machine and in any container.
pub(crate) fn spare_memory() -> usize {
    most_of(|system| {
        let in_container = system.cgroup_limits().map(|container| container.total_memory.saturating_sub(container.rss));
        system.available_memory().min(in_container.unwrap_or(u64::MAX))
    })
}

fn most_of(measure: impl FnOnce(&System) -> u64) -> usize {
    const IF_UNKNOWN: u64 = 16 << 30;
    let bytes = System::new().ok().and_then(|mut system| {
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        (system.total_memory() > 0).then(|| measure(&system))
    });
    bytes.map_or(IF_UNKNOWN, |bytes| bytes / 4 * 3).try_into().unwrap_or(usize::MAX)
}

/// How many threads work at once when the user does not say.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
