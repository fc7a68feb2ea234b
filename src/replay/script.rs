//! Steers a run by a list of choices.

use super::choice::{Answer, Asking, Choice, Decider, Question};
use super::parting::Trouble;
use crate::compiled::lock;
use crate::course::{Attempt, Course};
use crate::hooks::Occasion;
use crate::{Error, Model, Program};
use horolog_compiler::Options;
use horolog_vm::run::Run;
use std::sync::{Arc, Mutex};

pub(super) struct Script {
    program: Arc<Program>,
    choices: Vec<Choice>,
    made: usize,
    pub trouble: Option<Box<Trouble>>,
}

impl Script {
    pub fn new(program: &Arc<Program>, choices: &[Choice]) -> Self {
        Self { program: program.clone(), choices: choices.to_vec(), made: 0, trouble: None }
    }

    fn describe_next(&self) -> Option<String> {
        self.choices.get(self.made).map(|choice| format!("choice {} is {choice}", self.made + 1))
    }
}

impl Decider for Script {
    fn decide(&mut self, at: Occasion, question: Question<'_>, proposed: Answer) -> Answer {
        let Some(choice) = self.choices.get(self.made).filter(|_| question.is_open() && self.trouble.is_none()) else {
            return proposed;
        };
        let answer = question.answer(&self.program, at, choice, || self.describe_next().unwrap_or_default());
        self.made += 1;
        answer.map_err(|trouble| self.trouble = Some(trouble)).unwrap_or(proposed)
    }
}

pub(super) struct Scripted<'a> {
    model: &'a Model,
    choices: &'a [Choice],
    /// The first choice that the last attempt did not come to.
    pub left_over: Option<String>,
}

impl<'a> Scripted<'a> {
    pub fn new(model: &'a Model, choices: &'a [Choice]) -> Self {
        Self { model, choices, left_over: None }
    }
}

impl Course for Scripted<'_> {
    fn prepare(&mut self, _: &Model, lowering: &mut Options) -> Result<(), Error> {
        lowering.choosing = true;
        Ok(())
    }

    fn complete(&mut self, mut run: Run<'_>, _: &Options) -> Attempt {
        let (script, may_refine) = (Arc::new(Mutex::new(Script::new(run.program, self.choices))), run.may_refine);
        run.machine.set_chooser(Asking::chooser(&script, true));
        let outcome = run.complete_unless(|_| lock(&script).trouble.is_some());
        let mut script = lock(&script);
        self.left_over = script.describe_next();
        script.trouble.take().map_or(Ok(outcome), |trouble| trouble.resolve(self.model, may_refine))
    }
}
