//! Has a changed model make its twin's choices, and finds the first effect in which the two differ.

use super::choice::{Answer, Decider, Decision, Question};
use super::happening::{Happening, What, is_same_process, is_same_value};
use super::parting::{Outstanding, Parting, Trouble};
use super::twin::{Batch, Twin};
use crate::compiled::lock;
use crate::hooks::{Occasion, Record, Recorder};
use crate::report::Exact;
use crate::{Model, Program};
use horolog_vm::Decoder;
use std::sync::{Arc, Mutex};

/// How far to look among choices that have no effect between them.
const MOST_CHOICES_AHEAD: usize = 64;

pub(super) struct Follower {
    program: Arc<Program>,
    original: Arc<Model>,
    /// `None` once the attempt is over.
    pub twin: Option<Twin>,
    /// What the twin has done, and this run has not.
    pending: Batch,
    /// Whether the two programs hold times and values in the same words.
    alike: bool,
    /// With a record whose end this model need not share, how many steps there are to compare.
    open_after: Option<u64>,
    pub trouble: Option<Box<Trouble>>,
}

/// Lends the follower to a machine as its recorder.
pub(super) struct Comparing(pub Arc<Mutex<Follower>>);

impl Follower {
    pub fn new(program: &Arc<Program>, original: &Arc<Model>, twin: Twin, open_after: Option<u64>) -> Self {
        let (program, original) = (program.clone(), original.clone());
        let pending = Batch { program: program.clone(), happenings: Default::default() };
        Self { program, original, twin: Some(twin), pending, alike: true, open_after, trouble: None }
    }

    /// The twin's program, if it has anything to tell.
    pub fn twin_program(&mut self) -> &Program {
        self.fetch();
        &self.pending.program
    }

    /// Waits until something is pending, unless the twin has ended.
    fn fetch(&mut self) -> Option<&Happening> {
        while self.pending.happenings.is_empty() {
            self.pending = self.twin.as_ref()?.batches.recv().ok()?;
            let (now, then) = (&self.program, &self.pending.program);
            self.alike =
                (&now.scale, now.discrete, &now.enumerations) == (&then.scale, then.discrete, &then.enumerations);
        }
        self.pending.happenings.front()
    }

    /// Passes over the choices that this run did not have to make.
    fn next_effect(&mut self) -> Option<&Happening> {
        while self.fetch()?.effect().is_none() {
            self.pending.happenings.pop_front();
        }
        self.pending.happenings.front()
    }

    /// The twin's next effect.
    fn outstanding(&mut self) -> Option<Outstanding> {
        self.next_effect()?;
        let next = self.pending.happenings.front()?;
        let then = &self.pending.program;
        let name = next.rank.and_then(|rank| then.process_of(rank)).map(|(process, _)| &process.family.parts);
        let process = self.program.processes.iter().find(|process| Some(&process.family.parts) == name);
        let (time, description) = (Decoder(then).time(next.time), self.describe(next));
        Some(Outstanding { time, process: process.map(|process| process.span), description })
    }

    /// Parts from the twin if that has another effect.
    pub fn expect_no_more(&mut self, parting: impl FnOnce() -> Parting) {
        if self.trouble.is_none() {
            self.trouble = self.outstanding().map(|next| Box::new(Trouble::Parted(parting().missing(next))));
        }
    }

    /// A run that only waits has parted too, once it has passed the time of the twin's next effect.
    pub fn has_parted(&mut self, now: Exact) -> bool {
        let next = self.pending.happenings.iter().find(|next| next.effect().is_some());
        if next.is_some_and(|next| Decoder(&self.pending.program).time(next.time) < now) {
            let idleness = format!("nothing happens up to time {now}");
            self.expect_no_more(|| Parting::new(now, idleness, None, String::new()));
        }
        self.trouble.is_some()
    }

    fn describe(&self, recorded: &Happening) -> String {
        let line = recorded.span.map(|span| format!(" ({})", self.original.location(span)));
        recorded.describe(&self.pending.program) + &line.unwrap_or_default()
    }

    fn is_same_time(&self, now: i128, recorded: i128) -> bool {
        if self.alike {
            now == recorded
        } else {
            Decoder(&self.program).time(now) == Decoder(&self.pending.program).time(recorded)
        }
    }

    fn compare(&mut self, found: &Happening) {
        let Some(effect) = found.effect().filter(|_| self.trouble.is_none()) else { return };
        let first = self.next_effect().and_then(|first| Some((first.time, first.effect()?.steps)));
        if self.open_after.is_some_and(|steps| effect.steps > steps || first.is_none()) {
            return;
        }
        // The effects of one step, such as the writes of a parallel block, may come in any order.
        let (program, then) = (&self.program, &self.pending.program);
        let effects =
            self.pending.happenings.iter().enumerate().filter_map(|(at, one)| Some((at, one.time, one.effect()?)));
        let step = effects
            .take_while(|&(_, time, one)| Some((time, one.steps)) == first && self.is_same_time(found.time, time));
        let same = step.clone().find(|(.., one)| self.alike && effect.is_surely(program, one, then)).or_else(|| {
            let (event, name, value) = effect.meaning(program);
            step.clone().find(|(.., one)| {
                let recorded = one.meaning(then);
                (event, &name) == (recorded.0, &recorded.1) && is_same_value(&value, &recorded.2, self.alike)
            })
        });
        if let Some((at, ..)) = same {
            self.pending.happenings.remove(at);
            return;
        }
        let (time, now) = (Decoder(program).time(found.time), found.describe(program));
        let parting = Parting::new(time, now, found.span, "nothing more happens".to_owned());
        let parting = self.outstanding().into_iter().fold(parting, Parting::missing);
        self.trouble = Some(Box::new(Trouble::Parted(parting)));
    }

    /// The answer that a recorded happening gives to a question, if it is about that question at all.
    fn advice(
        &self,
        recorded: &Happening,
        at: Occasion,
        question: Question<'_>,
    ) -> Option<Result<Answer, Box<Trouble>>> {
        let (now, then) = (&*self.program, &*self.pending.program);
        let What::Decision(decision) = recorded.what else { return None };
        self.is_same_time(at.time, recorded.time).then_some(())?;
        let answer = match (question, decision) {
            (Question::Turn { ready }, Decision::Turn(turn)) => {
                let position = ready.iter().position(|&rank| is_same_process((now, rank), (then, turn)))?;
                return Some(Ok(Some(position as i128)));
            }
            (Question::Candidate { .. }, Decision::Candidate(position)) => Some(position.into()),
            (Question::Delay { .. }, Decision::Delay(length)) => length,
            _ => return None,
        };
        let ranks = at.rank.zip(recorded.rank);
        ranks.map_or(at.rank == recorded.rank, |(a, b)| is_same_process((now, a), (then, b))).then(|| {
            if self.alike && question.nearest(answer) == answer {
                return Ok(answer);
            }
            question.answer(now, at, &decision.choice(then), || self.describe(recorded))
        })
    }
}

/// Only effects tell runs apart. Where the twin had no such choice, the policy makes it, and the effects will show.
impl Decider for Follower {
    fn decide(&mut self, at: Occasion, question: Question<'_>, proposed: Answer) -> Answer {
        if self.trouble.is_some() || self.fetch().is_none() {
            return proposed;
        }
        let choices =
            self.pending.happenings.iter().take_while(|next| next.effect().is_none()).take(MOST_CHOICES_AHEAD);
        let advice =
            choices.enumerate().find_map(|(position, one)| Some((position, one.time, self.advice(one, at, question)?)));
        let Some((position, time, answer)) = advice else { return proposed };
        let pending = &mut self.pending.happenings;
        pending.remove(position);
        while pending.pop_front_if(|missed| missed.time < time).is_some() {}
        answer.map_err(|trouble| self.trouble = Some(trouble)).unwrap_or(proposed)
    }
}

impl Recorder for Comparing {
    fn record(&mut self, record: Record<'_>) {
        lock(&self.0).compare(&Happening::of_record(record));
    }
}
