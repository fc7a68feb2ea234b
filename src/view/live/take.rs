//! Runs a model from its start to a position. Every action by hand is such a *take*, so none needs a state to be saved.

use super::hand::{Ear, Hand, Turn};
use crate::compiled::lock;
use crate::course::{Attempt, Course};
use crate::replay::{Asking, Choice};
use crate::report::{End, Exact};
use crate::view::film::{Camera, Film, Window};
use crate::view::filming::narrate;
use crate::{Error, Hooks, Model, Report, RunOptions};
use horolog_compiler::Options;
use horolog_vm::run::{Abandoned, Run};
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

/// Each turn offers all that are ready, which takes time as the square of their number.
const MOST_PROCESSES: u32 = 10_000;
/// A step that changes nothing has no frame, so a take is given so many more steps than frames.
const SPARE_STEPS: u64 = 1000;
/// A take ends after so many slices of work beyond those that its steps need.
const SPARE_SLICES: u64 = 1000;
/// How many frames may be run again, in all, to find the turns that do nothing.
const FRAMES_FOR_TRIALS: u64 = 2_000_000;
const MOST_TRIALS: u64 = 100;

/// How far a run has been taken.
#[derive(Clone, Default)]
pub struct Position {
    pub script: Vec<Choice>,
    pub frames: u64,
    /// It may be later than that of the last frame.
    pub time: Exact,
}

#[derive(Clone, Copy)]
pub enum Reach {
    /// So many frames further, or up to the first question.
    Asking(u64),
    /// So many frames further, with the policies to answer.
    Free(u64),
    /// The same, but only until the invariant at this position becomes true.
    Goal(u64, usize),
}

pub struct Take {
    pub hand: Hand,
    /// Of a run that may have gone on past the film.
    pub report: Report,
    /// Whether the run came to its own end within the film.
    pub has_ended: bool,
    pub time: Exact,
    /// The bound that the run had. With one, steps that come back to a state are no Zeno run.
    pub most_steps: Option<u64>,
}

struct Taking<'a> {
    model: &'a Model,
    from: Position,
    reach: Reach,
    acting: Option<HashSet<Turn>>,
    hand: Option<Arc<Mutex<Hand>>>,
}

impl Take {
    pub fn new(model: &Model, options: &RunOptions, from: Position, reach: Reach) -> Result<Self, Error> {
        let mut taking = Taking { model, from, reach, acting: Some(HashSet::new()), hand: None };
        let bound = taking.most_frames().saturating_add(SPARE_STEPS);
        let bounded = RunOptions { steps: Some(options.steps.map_or(bound, |own| own.min(bound))), ..options.clone() };
        let mut trials = MOST_TRIALS.min(FRAMES_FOR_TRIALS / bound);
        loop {
            if trials == 0 || matches!(reach, Reach::Goal(..)) {
                taking.acting = None;
            }
            let report = model.follow(&mut taking, &bounded, Hooks::default())?;
            let hand = taking.hand.take().and_then(Arc::into_inner).and_then(|hand| hand.into_inner().ok());
            let mut hand = hand.ok_or_else(|| Error::Internal("a run has kept its chooser".to_owned()))?;
            // To end the run is to act, though no film shows it.
            let stops = matches!(report.end(), End::Fault(_) | End::Halt);
            let has_acted =
                |film: &Film| film.is_spoilt || stops && film.on_trial.is_some() && !film.frames.is_closed();
            if let Some((turn, length)) = hand.trial.filter(|_| has_acted(&lock(&hand.film))) {
                hand.script.truncate(length);
                taking.from.script = hand.script;
                taking.acting.iter_mut().for_each(|acting| acting.extend([turn]));
                trials -= 1;
                continue;
            }
            hand.script.truncate(hand.times.len());
            let is_cut =
                report.end() == End::Steps && bounded.steps != options.steps || report.end() == End::Interrupted;
            let has_ended = !is_cut && !lock(&hand.film).frames.is_closed();
            let time =
                lock(&hand.film).present().max(if has_ended { report.time() } else { &taking.from.time }.clone());
            return Ok(Self { hand, report, has_ended, time, most_steps: bounded.steps });
        }
    }

    /// As far as the run goes before its first step or question.
    pub fn first(model: &Model, options: &RunOptions) -> Result<Self, Error> {
        let take = Self::new(model, options, Position::default(), Reach::Asking(1))?;
        let has_stepped = lock(&take.hand.film).frames.steps > 0;
        if has_stepped { Self::new(model, options, Position::default(), Reach::Asking(0)) } else { Ok(take) }
    }

    pub fn position(&self) -> Position {
        Position {
            script: self.hand.script.clone(),
            frames: lock(&self.hand.film).frames.passed,
            time: self.time.clone(),
        }
    }
}

impl Taking<'_> {
    fn most_frames(&self) -> u64 {
        let (Reach::Asking(further) | Reach::Free(further) | Reach::Goal(further, _)) = self.reach;
        self.from.frames + further
    }
}

impl Course for Taking<'_> {
    fn prepare(&mut self, _: &Model, lowering: &mut Options) -> Result<(), Error> {
        narrate(lowering);
        lowering.goal = if let Reach::Goal(_, goal) = self.reach { Some(goal) } else { None };
        Ok(())
    }

    fn complete(&mut self, mut run: Run<'_>, _: &Options) -> Attempt {
        if run.program.processes.last().is_some_and(|last| last.first + last.count > MOST_PROCESSES) {
            let problem =
                format!("`--live` takes a model of up to {MOST_PROCESSES} agents, transitions and invariants");
            return Err(Error::Options(problem));
        }
        let (program, frames, may_refine) = (run.program, self.most_frames(), run.may_refine);
        let mut film =
            Film::new(self.model.checked(), program, &Window { most_frames: Some(frames), ..Window::default() });
        film.goal_after = Some((self.from.frames, self.from.time.clone()));
        let free_frames = if let Reach::Asking(_) = self.reach { 0 } else { frames };
        let hand = Hand::new(program, film, self.from.script.clone(), free_frames, self.acting.clone());
        let (film, hand) = (hand.film.clone(), self.hand.insert(Arc::new(Mutex::new(hand))));
        run.machine.set_chooser(Asking::chooser(hand, true));
        run.machine.add_recorder(Camera::recorder(&film));
        run.machine.add_recorder(Box::new(Ear(hand.clone())));
        // A run that is interrupted has no verdict, so one that takes steps is left to come to its bound.
        let spare_slices = || if lock(&film).frames.is_closed() { SPARE_SLICES / 100 } else { SPARE_SLICES };
        let outcome = run.complete_unless(|at| at.slices() > spare_slices() + frames / SPARE_STEPS);
        lock(&film).finish();

        let mut hand = lock(hand);
        match hand.finer.take() {
            Some(finer) if may_refine => Ok(Err(Abandoned::Refine(finer))),
            finer => {
                hand.has_parted |= finer.is_some();
                Ok(outcome)
            }
        }
    }
}
