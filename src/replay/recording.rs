//! Makes the replay of a run. Only a caller's chooser has to be listened to, so other runs are no slower for it.

use super::choice::{Answer, Asking, Choice, Decider, Question};
use super::outcome::Outcome;
use super::{Contents, Heading, KIND, Replay, VERSION};
use crate::compiled::lock;
use crate::course::{Attempt, Course};
use crate::hooks::{Chooser, Occasion};
use crate::report::End;
use crate::stored::Definition;
use crate::{Error, Hooks, Model, Number, Program, Report, RunOptions};
use horolog_compiler::Options;
use horolog_vm::run::Run;
use std::sync::{Arc, Mutex};

/// Notes what the last attempt of another course was like.
pub(crate) struct Recording<'a> {
    course: &'a mut dyn Course,
    resolution: Option<Number>,
    stepwise: bool,
    scribe: Option<Arc<Mutex<Scribe>>>,
}

struct Scribe {
    program: Arc<Program>,
    chooser: Box<dyn Chooser>,
    script: Vec<Choice>,
}

impl<'a> Recording<'a> {
    pub fn make(
        model: &Model,
        course: &'a mut dyn Course,
        options: &RunOptions,
        hooks: Hooks<'_>,
    ) -> Result<(Report, Replay), Error> {
        let mut definition = Definition::of(model, options)?;
        let mut recording = Self { course, resolution: None, stepwise: false, scribe: None };
        let report = model.follow(&mut recording, options, hooks)?;
        let script = recording.scribe.take().map(|scribe| std::mem::take(&mut lock(&scribe).script));
        if report.end() == End::Interrupted {
            definition.steps = Some(report.steps());
        }
        let Self { resolution, stepwise, .. } = recording;
        let contents = Contents {
            heading: Heading::new(KIND, VERSION),
            outcome: Outcome::of(&report),
            definition,
            resolution,
            stepwise,
            script,
        };
        Ok((report, Replay::new(contents)))
    }
}

impl Course for Recording<'_> {
    fn prepare(&mut self, model: &Model, lowering: &mut Options) -> Result<(), Error> {
        self.course.prepare(model, lowering)
    }

    fn complete(&mut self, mut run: Run<'_>, lowering: &Options) -> Attempt {
        self.resolution = run.program.scale.resolution.clone().map(Number);
        self.stepwise = lowering.stepwise;
        if let Some(chooser) = run.machine.take_chooser() {
            let scribe = Scribe { program: run.program.clone(), chooser, script: Vec::new() };
            run.machine.set_chooser(Asking::chooser(self.scribe.insert(Arc::new(Mutex::new(scribe))), true));
        }
        self.course.complete(run, lowering)
    }

    fn accept(&mut self, report: &Report) -> Result<bool, Error> {
        self.course.accept(report)
    }
}

impl Decider for Scribe {
    fn begin_turn(&mut self, at: Occasion) {
        self.chooser.locate(at);
        self.chooser.begin_turn();
    }

    fn decide(&mut self, at: Occasion, question: Question<'_>, proposed: Answer) -> Answer {
        let (chooser, position) = (&mut self.chooser, proposed.unwrap_or(0));
        chooser.locate(at);
        let answer = question.nearest(match question {
            Question::Candidate { count } => Some(chooser.candidate(count, position as u64).into()),
            Question::Delay { least, greatest } => chooser.delay(least, greatest, proposed),
            Question::Turn { ready } if chooser.orders() => Some(chooser.order(ready, position as usize) as i128),
            Question::Turn { .. } => proposed,
        });
        self.script.extend(question.is_open().then(|| question.decision(answer).choice(&self.program)));
        answer
    }
}
