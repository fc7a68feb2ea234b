//! Repeats a run with the model that made it, and checks that it comes out the same.

use super::Contents;
use super::outcome::Outcome;
use super::parting::Parting;
use super::script::Scripted;
use crate::course::{Attempt, Course, Plain};
use crate::report::End;
use crate::{Error, Model, Report};
use horolog_compiler::Options;
use horolog_vm::run::Run;

pub(super) struct Repeating<'a> {
    model: &'a Model,
    contents: &'a Contents,
    course: Box<dyn Course + 'a>,
}

impl<'a> Repeating<'a> {
    pub fn new(model: &'a Model, contents: &'a Contents) -> Self {
        let course: Box<dyn Course> = match &contents.script {
            Some(choices) => Box::new(Scripted::new(model, choices)),
            None => Box::new(Plain),
        };
        Self { model, contents, course }
    }
}

impl Course for Repeating<'_> {
    fn prepare(&mut self, model: &Model, lowering: &mut Options) -> Result<(), Error> {
        self.contents.prepare(lowering);
        self.course.prepare(model, lowering)
    }

    fn complete(&mut self, run: Run<'_>, lowering: &Options) -> Attempt {
        self.course.complete(run, lowering)
    }

    fn accept(&mut self, report: &Report) -> Result<bool, Error> {
        drift(self.contents, report).map_or(Ok(true), |parting| Err(parting.error(self.model)))
    }
}

/// How a run of the recorded model itself differs from the record, as after an edit of the file.
pub(super) fn drift(contents: &Contents, report: &Report) -> Option<Parting> {
    let (recorded, found) = (&contents.outcome, Outcome::of(report));
    let state = if recorded.to_string() == found.to_string() { ", in another state" } else { "" };
    let cause = "The model is not the cause: the file was edited, or another release of Horolog ran it otherwise";
    (report.end() != End::Interrupted && !recorded.admits(&found))
        .then(|| Parting::ending(report, format!("{recorded}{state}. {cause}")))
}
