//! Has the requirements of a run decided and explained.
//!
//! Monitors look at the history only now and then, and no run notes who wrote what. So a run that turns out to have a
//! violation is repeated: it then stops just where the violation shows, and a recorder follows what the witness reads.

mod explanation;
mod provenance;

use crate::report::{End, Verdict};
use crate::{Program, Report, RunOptions};
use horolog_compiler::{Options, model};
use horolog_verify::{Finding, Judge, Reading, Trouble};
use horolog_vm::Decoder;
use horolog_vm::Machine;
use horolog_vm::history::Known;
use horolog_vm::report::Exact;
use horolog_vm::run::{Limits, Survey};
use provenance::Provenance;
use std::ops::ControlFlow;

/// Lasts through all the attempts at one run.
pub(crate) struct Inquiry<'a> {
    model: &'a model::Model,
    options: &'a RunOptions,
    /// The least part of the run that shows a violation, if a monitor has found one.
    stop: Option<Known<Exact>>,
    findings: Vec<Finding>,
    /// Once the run is being repeated.
    provenance: Option<Provenance>,
}

impl<'a> Inquiry<'a> {
    pub fn new(model: &'a model::Model, options: &'a RunOptions) -> Self {
        Self { model, options, stop: None, findings: Vec::new(), provenance: None }
    }

    /// Starts an attempt.
    pub fn attach<'p>(&mut self, program: &'p std::sync::Arc<Program>, machine: &mut Machine) -> Judge<'p> {
        match &mut self.provenance {
            Some(provenance) => provenance.attach(program, machine),
            None => self.stop = None,
        }
        Judge::new(program, self.options.monitors)
    }

    pub fn review(&mut self, judge: &mut Judge<'_>, program: &Program, survey: &mut Survey<'_>) -> ControlFlow<()> {
        if program.properties.is_empty() || survey.end.is_none() && !judge.is_due(survey.spent) {
            return ControlFlow::Continue(());
        }
        let known = survey.known.map(|time| Decoder(program).time(time));
        let is_repeated = self.provenance.is_some();
        if self.stop.is_none() || is_repeated && survey.end.is_none() {
            // After a quiet end, a deadline can pass beyond the horizon.
            let until = self.options.until.as_ref().map(|until| Exact::from(until.0.clone()));
            let alarm = judge.review(survey.history, &known, survey.spent);
            let alarm = alarm.filter(|alarm| until.as_ref().is_none_or(|until| alarm.time() <= Some(until)));
            self.stop = self.stop.take().or(alarm.filter(|_| !is_repeated && survey.end != Some(End::Interrupted)));
        }
        if survey.end.is_some() && !(is_repeated && survey.end == Some(End::Interrupted)) {
            self.findings = judge.conclude(survey.history, self.stop.as_ref().unwrap_or(&known));
        }
        if self.stop.is_some() && !is_repeated { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// If the run must be repeated, sets that up.
    pub fn wants_repeat(&mut self, report: &Report, lowering: &mut Options, limits: &mut Limits) -> bool {
        if self.provenance.is_some() || report.end() == End::Interrupted {
            return false;
        }
        let mut readings: Vec<_> = self.troubled().flat_map(|finding| finding.readings.clone()).collect();
        readings.extend(self.invariant_readings(report).into_iter().filter(|_| self.stop.is_none()));
        readings.retain(|_| self.options.explain);
        if readings.is_empty() && self.stop.is_none() {
            return false;
        }
        lowering.recording |= !readings.is_empty();
        let time = self.stop.as_ref().and_then(Known::time).filter(|_| !self.model.discrete);
        if let Some(scale) = time.and_then(|time| lowering.scale.holding(&time.rational)) {
            lowering.scale = scale;
        }
        (limits.stop, self.provenance) = (self.stop.clone(), Some(Provenance::new(readings)));
        true
    }

    /// The verdicts on the properties, if there is nothing more to the run than those. It is then ready for another.
    pub fn take_plain_verdicts(&mut self) -> Option<impl Iterator<Item = Verdict>> {
        let is_plain = self.stop.take().is_none() && self.findings.iter().all(|finding| finding.trouble.is_none());
        let findings = self.findings.drain(..);
        is_plain.then(|| findings.map(|finding| finding.requirement.verdict))
    }

    /// The findings that get an explanation.
    fn troubled(&self) -> impl Iterator<Item = &Finding> {
        const MOST_EXPLAINED: usize = 8;
        let is_troubled =
            |finding: &&Finding| finding.requirement.verdict == Verdict::Violated || finding.trouble.is_some();
        self.findings.iter().filter(is_troubled).take(MOST_EXPLAINED)
    }

    fn invariant_readings(&self, report: &Report) -> Vec<Reading> {
        let mentions = report.violated_invariant().map(|invariant| &self.model.invariant_mentions[invariant]);
        mentions.into_iter().flatten().map(Reading::at_the_end).collect()
    }

    pub fn finish(self, program: &Program, mut report: Report) -> Report {
        let facts = self.provenance.as_ref().map(Provenance::facts).unwrap_or_default();
        let explainer = explanation::Explainer { program, facts: &facts };
        let readings = self.invariant_readings(&report);
        report.amend_diagnostic(|diagnostic| explainer.add_facts(diagnostic, &readings));
        for finding in self.troubled() {
            let fault = (finding.trouble == Some(Trouble::Fault)).then(|| explainer.kind_of_fault(finding));
            report.add_diagnostic(explainer.explain(finding), fault);
        }
        report.set_properties(self.findings.into_iter().map(|finding| finding.requirement).collect());
        report
    }
}
