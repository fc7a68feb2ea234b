//! Goes through the states breadth first, in rounds. The threads expand a share each, and then add what they found.
//!
//! States get their numbers as if one thread took one state at a time, so the size of a round shows in no result.

use super::EngineMaker;
use super::cast::Cast;
use super::findings::{Ending, Findings};
use super::image::Subject;
use super::path::{Round, Tracer};
use super::space::Space;
use super::stepper::Stepper;
use super::store::Store;
use super::symmetric::Symmetric;
use super::trials::Trials;
use super::turns::Turns;
use super::widths::{Measure, Misfits, Widths};
use super::worker::Worker;
use crate::search::crew::Crew;
use crate::search::{Brief, Coverage, End, Survey};
use std::mem::take;
use std::num::NonZeroU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A thread's share of a round is no more states than this, which is enough to make the wait for the others negligible.
const LARGEST_SHARE: usize = 1 << 14;
/// Fewer states than this are not worth another thread, unless they are slow to expand.
const SMALL_SHARE: usize = 1 << 7;
/// The time between reports of progress. A round should take well under it.
const PULSE: Duration = Duration::from_millis(100);
/// The buffers of the threads may take one part in this many of the memory.
const BUFFER_FRACTION: usize = 8;

pub struct Levels<'a> {
    engines: &'a EngineMaker<'a>,
    memory: usize,
    crew: Crew,
    workers: Vec<Worker<'a>>,
    space: Space<'a>,
    trials: Trials,
    widths: Widths,
    rounds: Vec<Round>,
    findings: Findings,
    deadlock: Option<usize>,
    /// The number of states that have been expanded, and of those up to the present depth.
    expanded: usize,
    level_end: usize,
    depth: u64,
    edges: u64,
    share: usize,
}

impl<'a> Levels<'a> {
    pub fn search(subject: Subject<'a>, cast: &'a Cast, engines: &'a EngineMaker<'a>, brief: Brief<'_>) -> Survey {
        let Ok(mut worker) = new_worker(subject, cast, engines, brief.memory) else {
            return Survey { end: End::OutOfMemory(None), ..Survey::default() };
        };
        let mut measure = Measure::new(subject);
        // If this ends early, so will the making of the first batch.
        _ = worker.stepper.starts(&mut measure);
        let store = Store::new(measure.packing(), brief.memory - brief.memory / BUFFER_FRACTION);
        let space = Space::new(subject, cast, store, brief.partial_order);
        let mut levels = Self {
            engines,
            memory: brief.memory,
            crew: Crew::new(brief.jobs),
            workers: vec![worker],
            trials: Trials::new(space.dependence.is_some()),
            space,
            widths: Widths::default(),
            rounds: Vec::new(),
            findings: Findings::default(),
            deadlock: None,
            expanded: 0,
            level_end: 0,
            depth: 0,
            edges: 0,
            share: 1,
        };
        let outcome = levels.run(brief);
        levels.conclude(outcome)
    }

    fn run(&mut self, brief: Brief<'_>) -> Result<(), Ending> {
        self.workers[0].start(&self.space.store.packing);
        self.commit(1)?;
        self.level_end = self.space.store.len();
        let (mut reported, mut before) = (Instant::now(), Instant::now());
        while self.expanded < self.space.store.len() {
            if brief.stop.load(Relaxed) {
                return Err(Ending::Interrupted);
            }
            if self.expanded == self.level_end {
                (self.level_end, self.depth) = (self.space.store.len(), self.depth + 1);
            }
            let full = self.round()?;
            let now = Instant::now();
            let hasten = full || now - std::mem::replace(&mut before, now) > PULSE / 2;
            self.share =
                if hasten { self.share.div_ceil(2) } else { (self.share + self.share.div_ceil(4)).min(LARGEST_SHARE) };
            if now - reported >= PULSE {
                reported = now;
                (brief.progress)(self.coverage());
            }
        }
        Ok(())
    }

    /// Tells whether some batch was full before the end of its share.
    fn round(&mut self) -> Result<bool, Ending> {
        self.trials.reach(self.expanded);
        let fair = self.space.dependence.as_ref().is_some_and(|dependence| dependence.shows);
        let level_end = self.trials.reduces(self.depth, fair).then_some(self.level_end);
        let waiting = self.level_end.min(self.trials.end) - self.expanded;
        let threads = (waiting / SMALL_SHARE.min(self.share)).clamp(1, self.crew.size());
        while self.workers.len() < threads {
            self.workers.push(new_worker(self.space.subject, self.space.cast, self.engines, self.memory)?);
        }
        let (workers, count) = (&mut self.workers[..threads], waiting.min(threads * self.share));
        for (at, worker) in workers.iter_mut().enumerate() {
            worker.share = self.expanded + count * at / threads..self.expanded + count * (at + 1) / threads;
        }
        self.crew.each(workers, |worker| worker.advance(&self.space, level_end));

        let cut_short = |worker: &Worker<'_>| worker.batch.ending.is_some() || worker.batch.end < worker.share.end;
        let last = workers.iter().position(cut_short);
        // No way to a state may be sought among the edges of one that was left unfinished.
        if last.is_some_and(|last| matches!(workers[last].batch.ending, Some(Ending::Interrupted))) {
            return Err(Ending::Interrupted);
        }
        let (used, mut misfits) = (last.map_or(threads, |last| last + 1), Misfits::default());
        workers[..used].iter_mut().for_each(|worker| misfits.absorb(take(&mut worker.batch.misfits)));
        if misfits.is_empty() {
            workers[used..].iter_mut().for_each(Worker::forget);
            for Worker { batch, .. } in workers[..used].iter().filter(|_| level_end.is_some()) {
                self.trials.count(batch.edges, batch.dropped);
            }
            self.space.store.cede(size_of::<Round>());
            self.rounds.push(Round {
                first_parent: self.expanded as u32,
                first_child: self.space.store.len() as u32,
                level_end: level_end.and_then(|end| NonZeroU32::new(end as u32)),
            });
            self.commit(used)?;
        } else {
            let packing = self.widths.widen(
                self.space.subject,
                &self.space.store.packing,
                &misfits,
                self.space.store.len(),
                self.depth,
            );
            self.space.repack(packing, &self.crew)?;
            self.workers.iter_mut().for_each(Worker::forget);
        }
        Ok(last.is_some())
    }

    /// Takes in the batches of the first few workers.
    fn commit(&mut self, used: usize) -> Result<(), Ending> {
        let batches: Vec<_> = self.workers[..used].iter().map(|worker| &worker.batch.successors[..]).collect();
        self.space.store.add(&batches, &self.crew)?;
        for Worker { batch, .. } in &mut self.workers[..used] {
            self.expanded = batch.end;
            self.edges += batch.edges;
            self.deadlock = self.deadlock.or(batch.deadlock);
            self.findings.absorb(take(&mut batch.findings));
            batch.ending.take().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn coverage(&self) -> Coverage {
        let (states, bytes) = (self.space.store.len() as u64, self.space.store.bytes());
        Coverage { states, edges: self.edges, waiting: states - self.expanded as u64, depth: self.depth, bytes }
    }

    fn conclude(mut self, outcome: Result<(), Ending>) -> Survey {
        self.workers[0].stepper.turns.stop = None;
        self.workers[0].forget();
        let (subject, coverage) = (self.space.subject, self.coverage());
        let mut tracer =
            Tracer { space: &self.space, rounds: &self.rounds, expanded: self.expanded, worker: &mut self.workers[0] };
        let end = match outcome {
            Ok(()) | Err(Ending::Endless) => End::Complete,
            Err(Ending::Interrupted) => End::Interrupted(self.widths.suspect(subject, self.depth)),
            Err(Ending::OutOfMemory) => End::OutOfMemory(self.widths.suspect(subject, self.depth)),
            Err(Ending::Refine(scale)) => End::Refine(scale),
            Err(Ending::Stopped { site, detail }) => match tracer.path_to(self.expanded.checked_sub(1)) {
                (path, Some(Ending::Stopped { site, detail })) => End::Stopped { site, detail, path },
                (path, _) => End::Stopped { site, detail, path },
            },
        };
        let deadlock = self.deadlock.map(|state| tracer.path_to(Some(state)).0);
        let canoniser = self.workers[0].symmetric.as_ref().map(|symmetric| &symmetric.canoniser);
        canoniser.into_iter().for_each(|canoniser| self.findings.tally.canonise(canoniser));
        let symmetric = canoniser.map(|canoniser| canoniser.sort_names()).unwrap_or_default();
        let bounds = self.findings.tally.bounds(subject.program, &subject.exploring.samples, canoniser, |_| [None; 2]);
        Survey {
            end,
            coverage,
            deadlock,
            bounds,
            symmetric,
            uncovered: self.findings.uncovered,
            settles: self.findings.settles,
            unanswered: self.findings.unanswered,
        }
    }
}

fn new_worker<'a>(
    subject: Subject<'a>,
    cast: &'a Cast,
    engines: &EngineMaker<'_>,
    memory: usize,
) -> Result<Worker<'a>, Ending> {
    let buffers = memory / BUFFER_FRACTION;
    let stepper = Stepper::new(subject, cast, Turns::new(subject, engines(), buffers)?);
    Ok(Worker::new(stepper, Symmetric::new(subject), buffers))
}
