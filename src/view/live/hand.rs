//! Answers a run's questions from a script, and stops its film at the first that is left to the user.
//!
//! Most turns that a run offers change nothing: a transition is woken, and finds that it must go on waiting. To spare
//! the user those, each is put on *trial*. One that does nothing stays in the script, and one that acts spoils the take.

use super::offer::Offer;
use crate::Program;
use crate::compiled::lock;
use crate::hooks::{Occasion, Record, Recorder};
use crate::replay::{Answer, Choice, Decider, Effect, Question, Trouble};
use crate::view::film::Film;
use horolog_vm::Scale;
use horolog_vm::program::ProcessKind;
use horolog_vm::remark::Remark;
use horolog_vm::service::Event;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

/// A rank, and the count of the film's deeds at which it was ready.
pub type Turn = (i64, u64);

pub struct Hand {
    pub program: Arc<Program>,
    pub film: Arc<Mutex<Film>>,
    pub script: Vec<Choice>,
    /// When each choice of the script that the run has come to was made.
    pub times: Vec<i128>,
    /// Those choices, and the ones that the policies make for inputs and initial values.
    pub all: Vec<Choice>,
    /// The policies answer until the film has so many frames.
    free_frames: u64,
    /// The turns that are known to act, or `None` if none is to be tried.
    acting: Option<HashSet<Turn>>,
    /// The last turn that was tried, and the length of the script before it.
    pub trial: Option<(Turn, usize)>,
    offer: Offer,
    pub asked: Option<Asked>,
    /// Whether a choice of the script could not be made.
    pub has_parted: bool,
    /// A scale that holds a delay of the script, which this one does not.
    pub finer: Option<Scale>,
    /// The changes of inputs.
    pub inputs: Vec<(i128, Effect)>,
}

pub struct Asked {
    pub at: Occasion,
    pub about: About,
}

pub enum About {
    Turn { ranks: Vec<i64>, proposed: usize },
    Candidate { count: u64, proposed: u64, offer: Offer },
    Delay { least: i128, greatest: Option<i128>, proposed: Option<i128> },
}

impl Hand {
    pub fn new(
        program: &Arc<Program>,
        film: Film,
        script: Vec<Choice>,
        free_frames: u64,
        acting: Option<HashSet<Turn>>,
    ) -> Self {
        Self {
            program: program.clone(),
            film: Arc::new(Mutex::new(film)),
            script,
            times: Vec::new(),
            all: Vec::new(),
            free_frames,
            acting,
            trial: None,
            offer: Offer::default(),
            asked: None,
            has_parted: false,
            finer: None,
            inputs: Vec::new(),
        }
    }

    fn is_input(&self, rank: i64) -> bool {
        self.program.process_of(rank).is_some_and(|(process, _)| process.kind == ProcessKind::Input)
    }

    /// Gives no answer if the user must.
    fn answer(&mut self, film: &mut Film, at: Occasion, question: Question<'_>, proposed: Answer) -> Option<Answer> {
        if let Some(choice) = self.script.get(self.times.len()) {
            match question.answer(&self.program, at, choice, String::new).map_err(|trouble| *trouble) {
                Ok(answer) => return Some(answer),
                Err(Trouble::Unheld(_, finer)) => self.finer = Some(finer),
                Err(Trouble::Parted(_)) => self.has_parted = true,
            }
            self.script.truncate(self.times.len());
        }
        if film.frames.passed < self.free_frames && !self.has_parted {
            return Some(proposed);
        }
        let (Question::Turn { ready }, Some(acting)) = (question, &self.acting) else { return None };
        let untried = ready.iter().position(|&rank| !acting.contains(&(rank, film.deeds)))?;
        self.trial = Some(((ready[untried], film.deeds), self.script.len()));
        film.on_trial = Some(ready[untried]);
        Some(Some(untried as i128))
    }
}

impl Decider for Hand {
    fn decide(&mut self, at: Occasion, question: Question<'_>, proposed: Answer) -> Answer {
        let (shared, offer) = (self.film.clone(), std::mem::take(&mut self.offer));
        let mut film = lock(&shared);
        if film.frames.is_closed() || !question.is_open() {
            return proposed;
        }
        let is_turn = matches!(question, Question::Turn { .. });
        if !is_turn && at.rank.is_none_or(|rank| self.is_input(rank)) {
            self.all.push(question.decision(proposed).choice(&self.program));
            return proposed;
        }
        if film.on_trial.take().is_some_and(|rank| at.rank == Some(rank)) {
            film.spoil();
            return proposed;
        }
        let Some(answer) = self.answer(&mut film, at, question, proposed) else {
            let position = proposed.unwrap_or(0);
            let about = match question {
                Question::Turn { ready } => About::Turn { ranks: ready.to_vec(), proposed: position as usize },
                Question::Candidate { count } => About::Candidate { count, proposed: position as u64, offer },
                Question::Delay { least, greatest } => About::Delay { least, greatest, proposed },
            };
            self.asked = Some(Asked { at, about });
            film.frames.close();
            return proposed;
        };
        let choice = question.decision(answer).choice(&self.program);
        if self.script.len() == self.times.len() {
            self.script.push(choice.clone());
        }
        self.all.push(choice);
        self.times.push(at.time);
        answer
    }
}

/// Hears what a hand needs to know, after its film has.
pub struct Ear(pub Arc<Mutex<Hand>>);

impl Recorder for Ear {
    fn record(&mut self, record: Record<'_>) {
        let mut hand = lock(&self.0);
        let is_input = record.event == Event::Write && record.rank.is_some_and(|rank| hand.is_input(rank));
        if is_input && record.changed && !lock(&hand.film).frames.is_closed() {
            hand.inputs.push((record.time, Effect::new(record)));
        }
    }

    fn remark(&mut self, remark: Remark<'_>) {
        lock(&self.0).offer.hear(&remark);
    }
}
