//! Who performs the tasks: this machine's threads, or a cluster.

use super::Cluster;
use super::worker::{Harvest, Shop, Task, Worker, encode};
use crate::compiled::lock;
use crate::{Error, Model};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

pub trait Crew {
    /// How long a task should take for handing it over to cost little.
    fn stint(&self) -> Duration;

    fn width(&mut self) -> usize;

    fn submit(&mut self, task: Task) -> Result<(), Error>;

    fn collect(&mut self, patience: Duration) -> Result<Option<Harvest>, Error>;

    /// Tells whether the tasks that are out will now come back soon, with what they have done.
    fn recall(&mut self) -> bool;
}

struct Threads<'a> {
    shop: &'a Shop,
    count: usize,
    tasks: Sender<Task>,
    harvests: Receiver<Result<Harvest, Error>>,
}

pub struct Remote<'a>(pub &'a mut dyn Cluster);

/// The threads last as long as `direct` does.
pub fn with_threads<T>(
    shop: &Shop,
    model: &Model,
    direct: impl FnOnce(&mut dyn Crew) -> Result<T, Error>,
) -> Result<T, Error> {
    let ((tasks, waiting), (finished, harvests)) = (mpsc::channel(), mpsc::channel());
    let waiting = Mutex::new(waiting);
    std::thread::scope(|scope| {
        let start = |finished: Sender<_>| {
            let next = || lock(&waiting).recv().ok();
            std::thread::Builder::new().spawn_scoped(scope, move || {
                let mut work = std::iter::from_fn(next).map(|task| guarded(|| shop.perform(model, task)));
                work.try_for_each(|harvest| finished.send(harvest).ok())
            })
        };
        let count = std::iter::repeat_n(finished, shop.threads).map_while(|finished| start(finished).ok()).count();
        let outcome = direct(&mut Threads { shop, count, tasks, harvests });
        shop.stop();
        outcome
    })
}

/// Without its harvest, the others would wait for a lost task for ever.
fn guarded(perform: impl FnOnce() -> Result<Harvest, Error>) -> Result<Harvest, Error> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(perform));
    outcome.unwrap_or_else(|_| Err(Error::Internal("a thread of the batch panicked".to_owned())))
}

fn no_threads() -> Error {
    Error::Options("no thread could be started for the batch".to_owned())
}

impl Crew for Threads<'_> {
    fn stint(&self) -> Duration {
        Duration::from_millis(40)
    }

    fn width(&mut self) -> usize {
        self.count
    }

    fn submit(&mut self, task: Task) -> Result<(), Error> {
        self.tasks.send(task).map_err(|_| no_threads())
    }

    fn collect(&mut self, patience: Duration) -> Result<Option<Harvest>, Error> {
        match self.harvests.recv_timeout(patience) {
            Ok(harvest) => harvest.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(no_threads()),
        }
    }

    fn recall(&mut self) -> bool {
        self.shop.stop();
        true
    }
}

pub fn failure(problem: String) -> Error {
    Error::Options(format!("the cluster failed: {problem}"))
}

impl Crew for Remote<'_> {
    fn stint(&self) -> Duration {
        Duration::from_millis(400)
    }

    fn width(&mut self) -> usize {
        self.0.width()
    }

    fn submit(&mut self, task: Task) -> Result<(), Error> {
        self.0.submit(encode(&task)?).map_err(failure)
    }

    fn collect(&mut self, patience: Duration) -> Result<Option<Harvest>, Error> {
        self.0.collect(patience).map_err(failure)?.map(|result| Worker::harvest(&result)).transpose()
    }

    fn recall(&mut self) -> bool {
        false
    }
}
