//! Finds the way to a state again, by matching successors: the store keeps neither parents nor labels.

use super::answers::Given;
use super::findings::Ending;
use super::image::{Change, apply};
use super::space::Space;
use super::stepper::{Sink, Trail};
use super::symmetric::Symmetric;
use super::worker::Worker;
use crate::search::symmetry::Renaming;
use crate::search::{Answer, Path, Step};
use std::num::NonZeroU32;

/// In looking for a parent, this many states are first ruled out at a time.
const TRIED_TOGETHER: usize = 1 << 5;

/// Some states that were expanded together. They end where those of the next round start, as do their children.
#[derive(Clone, Copy)]
pub struct Round {
    pub first_parent: u32,
    pub first_child: u32,
    /// What [`Worker::advance`] was told.
    pub level_end: Option<NonZeroU32>,
}

pub struct Tracer<'t, 'a> {
    pub space: &'t Space<'a>,
    pub rounds: &'t [Round],
    /// The number of states that have been.
    pub expanded: usize,
    pub worker: &'t mut Worker<'a>,
}

/// Looks for the first edge to a state. Without one, it is left with the last trail.
struct Matcher<'m, 'a> {
    /// With what takes the indices of the run to those of the last stored state.
    symmetric: Option<(&'m mut Symmetric<'a>, &'m mut Renaming)>,
    wanted: Option<Vec<i64>>,
    trail: Trail,
    reached: Option<Vec<i64>>,
}

impl Sink for Matcher<'_, '_> {
    const TRACES: bool = true;

    fn edge(&mut self, from: &[i64], changes: &[Change]) -> Result<(), Ending> {
        if let Some(wanted) = self.wanted.as_ref().filter(|_| self.reached.is_none()) {
            let mut image = from.to_vec();
            apply(changes, &mut image);
            let is_wanted = match &mut self.symmetric {
                Some((symmetric, naming)) => symmetric.follows(&image, wanted, naming),
                None => image == *wanted,
            };
            self.reached = is_wanted.then_some(image);
        }
        Ok(())
    }

    fn trail(&mut self, trail: Trail) {
        if self.reached.is_none() {
            self.trail = trail;
        }
    }
}

impl Tracer<'_, '_> {
    /// The way to a state, or with `None` to before the start. If the search ends there, the turn that ends it is the
    /// last, and its ending comes too.
    pub fn path_to(&mut self, state: Option<usize>) -> (Path, Option<Ending>) {
        let mut states: Vec<_> = std::iter::successors(state, |&state| self.parent(state)).collect();
        states.reverse();
        let (mut path, mut now, mut image) = (Path::default(), 0, None::<Vec<i64>>);
        let mut ending = None;
        let mut naming = self.worker.symmetric.as_ref().map(|symmetric| symmetric.canoniser.identity());
        for state in states.into_iter().map(Some).chain([None]) {
            let wanted = state.map(|state| self.space.store.packing.unpack(&self.space.store.rows.get(state)));
            let Worker { stepper, symmetric, .. } = &mut *self.worker;
            // Initial states are stored as they are.
            let symmetric = symmetric.as_mut().zip(naming.as_mut()).filter(|_| image.is_some());
            let mut matcher = Matcher { symmetric, wanted, trail: Trail::default(), reached: None };
            ending = match &image {
                Some(image) => stepper.successors(image, &mut matcher).err(),
                None => stepper.starts(&mut matcher).err(),
            };
            let Matcher { trail, reached, .. } = matcher;
            let answers = |given: &[Given]| given.iter().map(|&given| self.answer(given)).collect();
            let (Trail { taken, given, passed }, mut asked) = (trail, 0);
            if image.is_none() {
                path.start = answers(&given);
            }
            for turn in taken {
                let answers = answers(&given[std::mem::replace(&mut asked, turn.answers)..turn.answers]);
                path.steps.push(Step {
                    time: self.space.subject.time(now),
                    process: turn.process,
                    turns: 1 + turn.merged,
                    answers,
                });
            }
            now += i128::from(passed);
            image = reached;
        }
        path.end = self.space.subject.time(now);
        self.worker.forget();
        (path, ending)
    }

    fn answer(&self, given: Given) -> Answer {
        match given {
            Given::Candidate(candidate) => Answer::Candidate(candidate),
            Given::Delay(length) => Answer::Delay(self.space.subject.time(length.into())),
            Given::Lingering => Answer::Lingering,
        }
    }

    /// The state from which it was first reached, unless it is an initial one.
    fn parent(&mut self, state: usize) -> Option<usize> {
        let round = self.rounds.partition_point(|round| round.first_child as usize <= state).checked_sub(1)?;
        let row = self.space.store.rows.get(state);
        let Round { first_parent, level_end, .. } = self.rounds[round];
        let mut states = first_parent as usize..self.expanded;
        for stride in [TRIED_TOGETHER, 1] {
            loop {
                let some = states.start..states.end.min(states.start + stride);
                (!some.is_empty()).then_some(())?;
                match self.worker.reaches(self.space, level_end.map(|end| end.get() as usize), some, &row) {
                    (true, _) => break,
                    (false, end) => states.start = end,
                }
            }
        }
        Some(states.start)
    }
}
