//! Replays a run with a model that has changed since, and judges how that ends.

use super::Contents;
use super::choice::Asking;
use super::follower::{Comparing, Follower};
use super::happening::is_same_value;
use super::outcome::Outcome;
use super::parting::Parting;
use super::repeating::drift;
use super::twin::Twin;
use crate::compiled::lock;
use crate::course::{Attempt, Course};
use crate::report::End;
use crate::{Error, Model, Report, RunOptions, input};
use horolog_compiler::Options;
use horolog_vm::program::FaultKind;
use horolog_vm::run::{Limits, Run};
use num_bigint::BigInt;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

const ZENO: End = End::Fault(FaultKind::Zeno);

pub(super) struct Following<'a> {
    model: &'a Model,
    original: Arc<Model>,
    contents: &'a Arc<Contents>,
    twin_options: RunOptions,
    /// How the last attempt's twin ended.
    twin: Option<Report>,
    /// The count of steps at the recorded violation, if one ended the run.
    violated_after: Option<u64>,
    /// Whether the model has been seen to get past that, and so needs a bound to stop it there.
    is_mended: bool,
}

impl<'a> Following<'a> {
    pub fn new(model: &'a Model, original: Model, contents: &'a Arc<Contents>, options: &RunOptions) -> Self {
        let RunOptions { engine, max_memory, .. } = *options;
        let twin_options = RunOptions { engine, max_memory, explain: false, ..contents.definition.options() };
        let violated_after = contents.outcome.steps.filter(|_| contents.outcome.is(End::Violation));
        Self {
            model,
            original: Arc::new(original),
            contents,
            twin_options,
            twin: None,
            violated_after,
            is_mended: false,
        }
    }

    /// A run that had a violation goes just far enough to show it again, or else to the same step.
    fn bound(&self, limits: &Limits) -> Limits {
        let Some(steps) = self.violated_after else { return limits.clone() };
        let time = self.contents.outcome.time.as_deref().and_then(input::read_exact).filter(|_| !self.is_mended);
        let beyond = time.map(|time| time.rational.floor() + BigInt::from(1));
        let until = limits.until.clone().into_iter().chain(beyond).min();
        let steps = limits.steps.into_iter().chain([steps.saturating_add((!self.is_mended).into())]).min();
        Limits { until, steps, ..limits.clone() }
    }

    /// A new requirement may end the run early, and a Zeno run may be noticed at any of its steps.
    fn may_end_as(&self, end: End) -> bool {
        end == End::Violation || end == End::Interrupted || end == ZENO && self.contents.outcome.is(ZENO)
    }

    /// How a run whose effects were the recorded ones still differs, if it does.
    fn difference(&self, report: &Report) -> Option<Parting> {
        let recorded = &self.contents.outcome;
        if let Some(steps) = self.violated_after {
            let goes_as_far = report.steps() == steps && !matches!(report.end(), End::Fault(_));
            return (!goes_as_far).then(|| Parting::ending(report, recorded.to_string()));
        }
        if !recorded.admits_changed(&Outcome::of(report)) {
            return Some(Parting::ending(report, recorded.to_string()));
        }
        // An initial value is no effect.
        let before: HashMap<_, _> = self.twin.as_ref()?.state().iter().collect();
        let differs =
            |(name, value): &(String, _)| before.get(name).is_some_and(|old| !is_same_value(old, value, false));
        let (name, value) = report.state().iter().find(differs)?;
        let [now, recorded] = [&value, &before[&name]].map(|value| format!("`{name}` starts as {value}"));
        Some(Parting::new(0.into(), now, None, recorded))
    }
}

impl Course for Following<'_> {
    fn prepare(&mut self, _: &Model, lowering: &mut Options) -> Result<(), Error> {
        self.contents.prepare_to_compare(lowering);
        Ok(())
    }

    fn complete(&mut self, mut run: Run<'_>, _: &Options) -> Attempt {
        let open_after = self.violated_after.or(self.contents.outcome.is(ZENO).then_some(u64::MAX));
        let twin = Twin::start(&self.original, self.contents, &self.twin_options)?;
        let mut follower = Follower::new(run.program, &self.original, twin, open_after);
        let orders = self.contents.orders(follower.twin_program());
        let follower = Arc::new(Mutex::new(follower));
        run.machine.set_chooser(Asking::chooser(&follower, orders));
        run.machine.add_recorder(Box::new(Comparing(follower.clone())));
        let (limits, may_refine) = (&self.bound(run.limits), run.may_refine);
        let outcome = Run { limits, ..run.shortened() }.complete_unless(|at| lock(&follower).has_parted(at.time()));

        let mut follower = lock(&follower);
        if let Ok(report) = &outcome
            && !self.may_end_as(report.end())
            && self.violated_after.is_none_or(|steps| report.steps() < steps)
        {
            follower.expect_no_more(|| Parting::ending(report, String::new()));
        }
        self.twin = follower.twin.take().map(Twin::finish).transpose()?;
        if let Some(parting) = self.twin.as_ref().and_then(|twin| drift(self.contents, twin)) {
            return Err(parting.error(&self.original));
        }
        follower.trouble.take().map_or(Ok(outcome), |trouble| trouble.resolve(self.model, may_refine))
    }

    fn accept(&mut self, report: &Report) -> Result<bool, Error> {
        if self.may_end_as(report.end()) {
            return Ok(true);
        }
        if self.violated_after.is_some() && !std::mem::replace(&mut self.is_mended, true) {
            return Ok(false);
        }
        self.difference(report).map_or(Ok(true), |parting| Err(parting.error(self.model)))
    }
}
