//! Performs the tasks of a batch, on this machine or on another.

use super::hand::Hand;
use super::plan::Plan;
use super::tally::{Layout, Tally};
use crate::compiled::lock;
use crate::input::Source;
use crate::options::cores;
use crate::stack::on_big_stack;
use crate::{BatchOptions, Engine, Error, Model, RunOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Some runs of one point.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Piece {
    pub point: usize,
    pub runs: Range<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Task {
    pub pieces: Vec<Piece>,
    /// After this long, the runs that are not begun are handed back.
    pub patience: Duration,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Harvest {
    pub done: Vec<Done>,
    pub left: Vec<Piece>,
    pub spent: Duration,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Done {
    pub piece: Piece,
    pub tally: Tally,
    /// The encoded [`super::rows::Rows`], if each run is kept.
    pub rows: Vec<u8>,
}

/// What the threads that work on one batch share.
pub(super) struct Shop {
    pub plan: Plan,
    /// All but the bounds.
    pub options: RunOptions,
    /// How many threads share the memory.
    pub threads: usize,
    /// Where a long run keeps its checkpoint.
    pub folder: Option<PathBuf>,
    /// Each thread reads it while it has a machine. A run that needs all the memory writes it.
    pub room: RwLock<()>,
    pub is_stopped: AtomicBool,
    idle: Mutex<Vec<Hand>>,
}

/// Makes the runs that a [`super::Cluster`] brings it. Any number of threads may use one.
pub struct Worker {
    model: Model,
    shop: Shop,
}

/// What a worker is made from, after the name of the release.
#[derive(Serialize, Deserialize)]
struct Commission {
    plan: Plan,
    inputs: Vec<Source>,
    /// `None` leaves the choice of engine open.
    compiles: Option<bool>,
    optimise: bool,
    max_memory: Option<usize>,
}

impl Shop {
    pub fn new(plan: Plan, given: &RunOptions, threads: usize, folder: Option<PathBuf>) -> Self {
        let RunOptions { engine, optimise, max_memory, .. } = *given;
        let options = RunOptions { engine, optimise, max_memory, explain: false, ..plan.run.options() };
        let (room, is_stopped, idle) = Default::default();
        Self { plan, options, threads, folder, room, is_stopped, idle }
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn perform(&self, model: &Model, task: Task) -> Result<Harvest, Error> {
        let (mut hand, mut harvest, start) =
            (lock(&self.idle).pop().unwrap_or_default(), Harvest::default(), Instant::now());
        on_big_stack(|| {
            for piece in task.pieces {
                let is_late = !harvest.done.is_empty() && start.elapsed() > task.patience;
                let done = if is_late { None } else { hand.work(self, model, &piece, start + task.patience)? };
                let runs = done.as_ref().map_or(piece.runs.start, |done| done.piece.runs.end)..piece.runs.end;
                harvest.left.extend((!runs.is_empty()).then_some(Piece { runs, ..piece }));
                harvest.done.extend(done);
            }
            Ok(())
        })?;
        lock(&self.idle).push(hand);
        Ok(Harvest { spent: start.elapsed(), ..harvest })
    }
}

impl Worker {
    /// `definition` is what [`super::Cluster::begin`] was given.
    pub fn new(definition: &[u8]) -> Result<Self, Error> {
        let (release, rest) = postcard::take_from_bytes::<&str>(definition).map_err(garbled)?;
        if release != RELEASE {
            return Err(Error::Options(format!("the batch is from Horolog {release}, but this worker has {RELEASE}")));
        }
        let Commission { plan, inputs, compiles, optimise, max_memory } = decode(rest)?;
        plan.check()?;
        let engine = compiles.map_or(Engine::Auto, |compiles| if compiles { Engine::Jit } else { Engine::Vm });
        let options = RunOptions { engine, optimise, max_memory, ..RunOptions::default() };
        Ok(Self { model: plan.run.model_with(inputs)?, shop: Shop::new(plan, &options, cores(), None) })
    }

    /// Gives the result for [`super::Cluster::collect`].
    pub fn perform(&self, task: &[u8]) -> Result<Vec<u8>, Error> {
        let harvest = self.shop.perform(&self.model, decode(task)?)?;
        let layouts: Vec<&Layout> = harvest.done.iter().map(|done| &*done.tally.layout).collect();
        encode(&(&harvest, layouts))
    }

    /// Makes the calls of `perform` that are under way return soon, and all later ones at once.
    pub fn stop(&self) {
        self.shop.stop();
    }

    pub(super) fn definition(model: &Model, plan: &Plan, options: &BatchOptions) -> Result<Vec<u8>, Error> {
        let RunOptions { engine, optimise, max_memory, .. } = options.run;
        let (inputs, compiles) =
            (model.inputs.files.clone(), (engine != Engine::Auto).then_some(engine == Engine::Jit));
        encode(&(RELEASE, Commission { plan: plan.clone(), inputs, compiles, optimise, max_memory }))
    }

    pub(super) fn harvest(result: &[u8]) -> Result<Harvest, Error> {
        let (mut harvest, layouts): (Harvest, Vec<Layout>) = decode(result)?;
        harvest.done.iter_mut().zip(layouts).for_each(|(done, layout)| done.tally.layout = Arc::new(layout));
        Ok(harvest)
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    postcard::to_stdvec(value).map_err(garbled)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    postcard::from_bytes(bytes).map_err(garbled)
}

fn garbled(error: postcard::Error) -> Error {
    Error::Internal(format!("a part of a batch is garbled: {error}"))
}
