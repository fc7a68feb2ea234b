//! Brings all probes up to one time, and has their history reviewed.

use super::{Cut, Driver, SLICE};
use crate::history::{History, Known};
use crate::report::End;
use crate::{header, wide};

/// Between two surveys, the run spends at least this much budget for each signal.
const BUDGET_A_SIGNAL: u64 = 16;

/// The history at a moment when it is complete as far as `known`.
pub struct Survey<'a> {
    pub history: &'a mut History,
    pub known: Known,
    /// The probes of traces are complete up to and at this time. At the end they have the last state, even if its
    /// instant was cut short.
    pub traced: i128,
    /// The budget that the run has spent: a measure of its work.
    pub spent: u64,
    /// How the run has ended, if it has.
    pub end: Option<End>,
}

impl Driver<'_> {
    pub(super) fn survey_if_due(&mut self) -> Result<(), Cut> {
        let machine = &self.run.machine;
        let period = (machine.history.signals.len() as u64 * BUDGET_A_SIGNAL).div_ceil(SLICE).max(1);
        if self.run.program.probes.is_empty() || !self.slices.is_multiple_of(period) {
            return Ok(());
        }
        self.survey(Known::Before(machine.now()), machine.now() - 1)?;
        if self.review(None).is_break() {
            return Err(End::Violation.into());
        }
        let (machine, limit) = (&self.run.machine, self.run.limits.memory);
        if machine.history.bytes() + size_of_val(machine.memory.words()) > limit {
            return Err(Cut::Ended(self.scene(None).exhausted(limit).into()));
        }
        Ok(())
    }

    pub(super) fn last_survey(&mut self, end: End) -> Result<(), Cut> {
        let known = match end {
            End::Quiescent => Known::ForEver,
            End::Horizon | End::Halt => Known::Through(self.reached),
            End::Violation if let Some(stop) = self.deadlines.stop => stop,
            _ => Known::Before(self.run.machine.now()),
        };
        let horizon = self.deadlines.horizon.filter(|_| end == End::Quiescent);
        let outcome = self.survey(known, horizon.unwrap_or(self.reached));
        if !matches!(outcome, Err(Cut::Abandoned(_))) {
            let _ = self.review(Some(end));
        }
        outcome
    }

    fn survey(&mut self, known: Known, traced: i128) -> Result<(), Cut> {
        if !self.run.program.probes.is_empty() {
            let never = self.deadlines.never;
            let end = match known {
                Known::Before(time) => time,
                Known::Through(time) => time.saturating_add(1).min(never),
                Known::ForEver => never,
            };
            let ends = [end, traced.saturating_add(1).min(never)].map(wide::split);
            self.run.machine.memory.words_mut()[header::DETAILS as usize..][..4].copy_from_slice(ends.as_flattened());
            self.call(self.run.program.survey)?;
        }
        (self.known, self.traced) = (known, traced);
        Ok(())
    }

    fn review(&mut self, end: Option<End>) -> std::ops::ControlFlow<()> {
        let (history, spent) = (&mut self.run.machine.history, self.slices * SLICE);
        (self.run.review)(Survey { history, known: self.known, traced: self.traced, spent, end })
    }
}
