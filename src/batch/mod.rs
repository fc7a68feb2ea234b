//! Many runs of a model, at one or more points, and what they say together.
//!
//! ```
//! use horolog::{BatchOptions, Model, batch};
//!
//! let model = Model::from_text("param Most = 1  main observe x := uniform(0, Most)")?;
//! let vary = vec![("Most".to_owned(), batch::values("2..4:2")?)];
//! let batch = model.batch(&BatchOptions { runs: Some(1000), vary, ..BatchOptions::default() })?;
//!
//! for (point, expected) in batch.points().zip([1.0, 2.0]) {
//!     let [least, most] = point.observations().get("x").unwrap().get("mean").unwrap().interval.unwrap();
//!     assert!(least < expected && expected < most);
//! }
//! # Ok::<(), horolog::Error>(())
//! ```

mod axis;
mod cluster;
mod columns;
mod crew;
mod estimate;
mod file;
mod foreman;
mod hand;
mod json;
mod keeper;
mod ledger;
mod merge;
mod moments;
mod options;
mod output;
mod plan;
mod result;
mod rows;
mod stopping;
mod tally;
mod text;
mod worker;

pub use axis::values;
pub use cluster::{Cluster, Connector};
pub use columns::{Cells, Column};
pub use estimate::{Estimate, Probability, Statistics};
pub use options::{Advance, BatchHooks, BatchOptions, Precision, Shard};
pub(crate) use output::Output;
pub use result::{Batch, Point};
pub use tally::Faults;
pub use worker::Worker;

use crate::options::cores;
use crate::{Diagnostic, Error, Model};
use crew::Remote;
use foreman::Foreman;
use keeper::Keeper;
use ledger::Ledger;
use plan::Plan;
use worker::Shop;

/// Beyond any machine's cores, and within what it can start.
const MOST_JOBS: usize = 4096;

impl Model {
    /// Simulates the model many times, on all cores. Runs that fault or violate a requirement are counted, and no error.
    pub fn batch(&self, options: &BatchOptions) -> Result<Batch, Error> {
        self.batch_with(options, BatchHooks::default())
    }

    /// Like [`Self::batch`], with ways to watch it and to spread it over a cluster.
    pub fn batch_with(&self, options: &BatchOptions, mut hooks: BatchHooks<'_>) -> Result<Batch, Error> {
        self.refuse_to_execute(options.run.engine)?;
        if options.shard.is_some_and(|shard| !shard.is_sound()) {
            return Err(Error::Options("the shards of a batch are numbered from 1 to their count".to_owned()));
        }
        let mut ledger = Ledger::new(Plan::new(self, options)?, options.shard.unwrap_or(Shard::WHOLE));
        let open =
            |path: &std::path::Path| Output::open(path, options.shard.is_some(), options.each_run, &self.files());
        // It is opened again at the end, so that a kill leaves no draft behind.
        let folder = options.out.as_deref().map(open).transpose()?.and_then(|output| output.folder_for_work());
        let mut keeper =
            options.checkpoint.clone().or(folder).map(|folder| Keeper::open(folder, &mut ledger)).transpose()?;
        if let (Some(keeper), Some(notice), runs @ 1..) = (&keeper, &mut hooks.notice, ledger.runs()) {
            let title = format!("the batch goes on from the {runs} runs that `{}` holds", keeper.folder.display());
            notice(Diagnostic::warning(title).into());
        }

        let worked = work(self, options, &mut ledger, keeper.as_mut(), &mut hooks);
        let batch = Batch::new(ledger);
        let written = worked.and_then(|()| match options.out.as_deref().filter(|_| batch.is_complete()) {
            Some(path) => open(path)?.write(&batch),
            None => Ok(()),
        });
        let is_worth_keeping =
            if written.is_ok() { !batch.is_complete() } else { batch.runs() > 0 && !is_wrong(&written) };
        let saved = keeper.as_mut().filter(|_| is_worth_keeping).map_or(Ok(()), |keeper| keeper.save(&batch.ledger));
        keeper.filter(|_| !is_worth_keeping).into_iter().for_each(Keeper::discard);
        written.and(saved).map(|()| batch)
    }
}

/// Whether the batch could never be finished, so that its work would only stand in the way of a mended one.
fn is_wrong(outcome: &Result<(), Error>) -> bool {
    matches!(outcome, Err(Error::Model(_) | Error::Input(_)))
}

fn work(
    model: &Model,
    options: &BatchOptions,
    ledger: &mut Ledger,
    keeper: Option<&mut Keeper>,
    hooks: &mut BatchHooks<'_>,
) -> Result<(), Error> {
    if let Some(cluster) = hooks.cluster.take() {
        cluster.begin(Worker::definition(model, &ledger.plan, options)?).map_err(crew::failure)?;
        return Foreman::new(model, ledger, keeper, hooks).direct(&mut Remote(cluster));
    }
    let most_runs = (ledger.plan.points() as u64 * ledger.plan.max_runs).try_into().unwrap_or(usize::MAX);
    let threads = options.jobs.unwrap_or_else(cores).clamp(1, MOST_JOBS.min(most_runs));
    let shop =
        Shop::new(ledger.plan.clone(), &options.run, threads, keeper.as_ref().map(|keeper| keeper.folder.clone()));
    crew::with_threads(&shop, model, |crew| Foreman::new(model, ledger, keeper, hooks).direct(crew))
}
