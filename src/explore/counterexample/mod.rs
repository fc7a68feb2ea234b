//! Turns a search's path into a real run, whose own report is the proof of what the search found.
//!
//! The model is lowered so that a run takes the turns that the search did. A `guide` then steers it along a `plan`, and
//! the `story` of it is noted.

mod guide;
mod plan;
mod story;

use super::ExploreOptions;
use crate::course::{Attempt, Course};
use crate::replay::Recording;
use crate::report::{End, Exact, Verdict};
use crate::{Error, Hooks, Model, Number, Program, Replay, Report, RunOptions};
use guide::Guide;
use horolog_compiler::Options;
use horolog_verify::search::Path;
use horolog_vm::Scale;
use horolog_vm::program::FaultKind;
use horolog_vm::run::Run;
use num_rational::BigRational;
use num_traits::Signed;
use plan::Plan;
use serde::Serialize;
use std::sync::Arc;
use story::Story;

/// A run that shows a violation, a fault or a deadlock.
#[derive(Debug)]
pub struct Counterexample {
    /// What happens in it, in order.
    pub steps: Vec<Step>,
    /// The run's own report.
    pub report: Report,
    /// What repeats it.
    pub replay: Replay,
}

/// What one agent, transition or input does at one line of the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Step {
    /// When.
    pub time: Exact,
    /// Who, as in `P(2)`. The choice of an initial value has no one.
    #[serde(rename = "who")]
    pub actor: Option<String>,
    /// The file and line, as in `fischer.hl:18`.
    #[serde(rename = "where")]
    pub location: String,
    /// Each write, move of tokens and choice, in words.
    #[serde(rename = "what")]
    pub actions: Vec<String>,
}

/// What a search says that a path leads to.
pub(super) enum Claim {
    /// Of the requirement with this name.
    Violation(String),
    Fault(FaultKind),
    Deadlock,
}

/// Lowers each attempt for a guide, and keeps what the last one was like.
struct Guided {
    scale: Scale,
    program: Option<Arc<Program>>,
    /// Before the properties are judged.
    end: Option<End>,
}

impl Counterexample {
    /// `None` if the path does not lead to what is claimed. `searched` is the program that it is of.
    pub(super) fn make(
        model: &Model,
        options: &ExploreOptions,
        searched: &Program,
        path: &Path,
        claim: &Claim,
    ) -> Result<Option<Self>, Error> {
        let scale = plan::scale_for(path, searched);
        // A monitor may need to see past the last instant.
        let tick = BigRational::new(1.into(), if searched.discrete { 1.into() } else { scale.ticks.into() });
        let exact = (!path.end.epsilon.is_positive()).then(|| path.end.rational.clone());
        let horizons: Vec<_> = exact.into_iter().chain([&path.end.rational + tick]).collect();
        // A monitor may also stop the run early, for a property that the search did not watch.
        for monitors in [true, false] {
            for until in &horizons {
                let until = Some(Number(until.clone()));
                let options = RunOptions { until, monitors, engine: options.engine, ..RunOptions::default() };
                let mut course = Guided { scale: scale.clone(), program: None, end: None };
                let found = course.follow(model, &options, searched, path)?;
                if claim.is_shown(course.end, &found.report) {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }
}

impl Claim {
    fn is_shown(&self, end: Option<End>, report: &Report) -> bool {
        match self {
            Self::Violation(name) => report.requirements().get(name).is_some_and(|it| it.verdict == Verdict::Violated),
            // A search does not tell the faults of a property apart, and a run may go Zeno once the plan is over.
            Self::Fault(kind) => {
                matches!(report.end(), End::Fault(found) if found == *kind || found != FaultKind::Zeno)
            }
            Self::Deadlock => end == Some(End::Quiescent),
        }
    }
}

impl Guided {
    fn follow(
        &mut self,
        model: &Model,
        options: &RunOptions,
        searched: &Program,
        path: &Path,
    ) -> Result<Counterexample, Error> {
        let story = Story::default();
        let hooks = Hooks {
            chooser: Some(&mut |program| {
                Box::new(Guide::new(Plan::new(path, searched, program), program, story.afresh()))
            }),
            recorder: Some(&mut |_| Box::new(story.clone())),
            ..Hooks::default()
        };
        let (report, replay) = Recording::make(model, self, options, hooks)?;
        let steps = self.program.as_ref().map(|program| story.tell(model, program)).unwrap_or_default();
        Ok(Counterexample { steps, report, replay })
    }
}

impl Course for Guided {
    fn prepare(&mut self, _: &Model, lowering: &mut Options) -> Result<(), Error> {
        let tick = BigRational::new(1.into(), lowering.scale.ticks.into());
        lowering.scale = self.scale.holding(&tick).unwrap_or_else(|| self.scale.clone());
        lowering.stepwise = true;
        Ok(())
    }

    fn complete(&mut self, run: Run<'_>, _: &Options) -> Attempt {
        self.program = Some(run.program.clone());
        Ok(run.complete().inspect(|report| self.end = Some(report.end())))
    }
}
