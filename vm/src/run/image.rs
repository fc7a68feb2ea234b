//! A paused run as a value that can be stored, and how a run goes on from one.

use super::limits::Deadlines;
use super::zeno::Watch;
use super::{Abandoned, Driver, Limits};
use crate::Program;
use crate::history::Known;
use crate::image::MachineImage;
use crate::report::End;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// All that decides the rest of a run and its report. It has meaning only for the very program that left it.
#[derive(Serialize, Deserialize)]
pub struct Image<'a> {
    now: i128,
    steps: u64,
    slices: u64,
    spent: u64,
    steps_before_slice: u64,
    reached: i128,
    known: Known,
    warmed_up: bool,
    /// The bound on steps, if that is what ended the run.
    stopped_at_steps: Option<u64>,
    /// The kinds of bound that the run had, if it might have gone otherwise with others.
    shaped_by: Option<Kinds>,
    watch: Cow<'a, Watch>,
    machine: MachineImage<'a>,
}

/// Whether there is a horizon, and whether there is a bound on steps.
type Kinds = (bool, bool);

/// Stores images of a run.
pub trait Keeper {
    /// Whether to take one at this pause.
    fn is_due(&self) -> bool;

    /// `last` says that the run ends here, though it could go on.
    fn keep(&mut self, image: &Image<'_>, last: bool);
}

fn kinds(limits: &Limits) -> Kinds {
    (limits.until.is_some(), limits.steps.is_some())
}

impl Image<'_> {
    /// Whether a run with these limits comes to this very state.
    pub fn lies_within(&self, limits: &Limits, program: &Program) -> bool {
        Deadlines::new(limits, program).horizon.is_none_or(|horizon| self.now <= horizon)
            && limits.steps.is_none_or(|most| self.steps < most || self.stopped_at_steps == Some(most))
            && self.shaped_by.is_none_or(|then| then == kinds(limits))
    }
}

impl Driver<'_> {
    pub(super) fn restore(&mut self, image: Image<'_>) -> Result<(), Abandoned> {
        self.run.machine.restore(self.run.program, image.machine).ok_or(Abandoned::Unfit)?;
        (self.steps, self.slices, self.spent) = (image.steps, image.slices, image.spent);
        (self.steps_before_slice, self.reached, self.known) = (image.steps_before_slice, image.reached, image.known);
        self.shaped_by_bounds = image.shaped_by.is_some();
        self.deadlines.warmup.take_if(|_| image.warmed_up);
        self.watch = image.watch.into_owned();
        self.watch.has_horizon = self.deadlines.horizon.is_some();
        Ok(())
    }

    /// `end` is how the run ends here, if it does.
    pub(super) fn offer_image(&mut self, end: Option<End>) {
        let Some(keeper) = &mut self.keeper else { return };
        let could_go_on = |end| matches!(end, End::Quiescent | End::Horizon | End::Steps | End::Interrupted);
        if !end.map_or_else(|| keeper.is_due(), could_go_on) {
            return;
        }
        let (limits, machine) = (self.run.limits, &self.run.machine);
        let image = Image {
            now: machine.now(),
            steps: self.steps,
            slices: self.slices,
            spent: self.spent,
            steps_before_slice: self.steps_before_slice,
            reached: self.reached,
            known: self.known,
            warmed_up: self.deadlines.warmup.is_none(),
            stopped_at_steps: limits.steps.filter(|_| end == Some(End::Steps)),
            shaped_by: self.shaped_by_bounds.then(|| kinds(limits)),
            watch: Cow::Borrowed(&self.watch),
            machine: machine.image(),
        };
        keeper.keep(&image, end.is_some());
    }
}
