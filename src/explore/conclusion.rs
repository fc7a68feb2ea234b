//! Draws the verdicts from a search, and says why any is missing.

use super::counterexample::Claim;
use super::exploration::requirements;
use super::searching::Searched;
use super::{Counterexample, End, Exploration, ExploreOptions, Verdict};
use crate::{Diagnostic, Error, Model, Program, Severity, report};
use horolog_verify::search::{self, Path};
use horolog_vm::Decoder;
use horolog_vm::exploring::property_bit;
use horolog_vm::program::{FaultKind, Reason};
use horolog_vm::run::size;

pub(super) fn conclude(model: &Model, searched: Searched, options: &ExploreOptions) -> Result<Exploration, Error> {
    let Searched { method, program, survey, warnings, is_late, memory } = searched;
    let gaps: Vec<_> = survey.uncovered.into_iter().chain(method.blind_spot(&program)).collect();
    let mut exploration = Exploration {
        end: if gaps.is_empty() { End::Complete } else { End::Uncovered },
        method: method.shown(),
        until: options.until.clone(),
        coverage: survey.coverage,
        symmetric: survey.symmetric,
        deadlock: None,
        verdicts: requirements(&program).map(|_| Verdict::Unknown).collect(),
        violated: Default::default(),
        extremes: survey.bounds,
        counterexample: None,
        diagnostics: Vec::new(),
        program,
    };
    match survey.end {
        search::End::Complete => {}
        search::End::Refine(_) => exploration.end = End::Uncovered,
        search::End::Stopped { site, detail, path } => {
            exploration.end = End::Uncovered;
            let claim = claim(&exploration.program, site, detail)?;
            exploration.prove(model, options, &path, &claim)?;
            exploration.adopt_report();
        }
        search::End::OutOfMemory(growth) => {
            exploration.end = End::Memory;
            exploration.diagnostics.extend([out_of_memory(memory)].into_iter().chain(growth));
        }
        search::End::Interrupted(growth) => {
            exploration.end = if is_late { End::Time } else { End::Interrupted };
            exploration.diagnostics.extend(growth);
        }
    }
    if exploration.counterexample.is_some() {
        exploration.deadlock = survey.deadlock.map(|_| true);
    } else {
        exploration.diagnostics.extend(gaps.into_iter().map(|gap| Diagnostic { severity: Severity::Warning, ..gap }));
        exploration.deadlock = match &survey.deadlock {
            Some(path) => exploration.prove(model, options, path, &Claim::Deadlock)?.then_some(true),
            None => exploration.is_complete().then_some(false),
        };
        exploration.decide(survey.settles, survey.unanswered);
    }
    exploration.diagnostics.extend(warnings);
    Ok(exploration)
}

impl Exploration {
    /// Makes the counterexample, or else a warning, and tells whether it could.
    fn prove(&mut self, model: &Model, options: &ExploreOptions, path: &Path, claim: &Claim) -> Result<bool, Error> {
        self.counterexample = Counterexample::make(model, options, &self.program, path, claim)?;
        self.diagnostics.extend(self.counterexample.is_none().then(|| unproved(claim, path)));
        Ok(self.counterexample.is_some())
    }

    /// Takes over what the counterexample's run says of its violation or fault.
    fn adopt_report(&mut self) {
        let Some(Counterexample { report, .. }) = &self.counterexample else { return };
        self.end = if let report::End::Fault(kind) = report.end() { End::Fault(kind) } else { End::Violation };
        let requirements = report.requirements();
        let violated = requirements.iter().filter(|(_, found)| found.verdict == report::Verdict::Violated);
        self.violated = violated.map(|(name, _)| name).collect();
        self.diagnostics.extend_from_slice(report.diagnostics());
    }

    /// Where nothing is violated. After a complete search, whatever was watched holds.
    fn decide(&mut self, settles: bool, unanswered: i64) {
        let mut undecided = undecided_properties(&self.program, settles || !self.is_complete());
        undecided.extend(cut_short(&self.program, unanswered));
        if self.is_complete() {
            self.verdicts.fill(Verdict::Holds);
        }
        for (property, why) in undecided {
            self.verdicts[self.program.invariants.len() + property] = Verdict::Unknown;
            self.diagnostics.push(why);
        }
    }
}

/// The properties that a `halt` can leave pending.
fn cut_short(program: &Program, unanswered: i64) -> impl Iterator<Item = (usize, Diagnostic)> {
    let warning = Diagnostic::warning("a run can `halt` while this property still waits for an answer")
        .help("halt only after the answer, or leave `halt` out: a model's last state lasts for ever");
    let waiting = program.properties.iter().enumerate().filter(move |(at, _)| unanswered & property_bit(*at) != 0);
    waiting.map(move |(at, property)| (at, warning.clone().at(property.span)))
}

/// The properties of which a complete search proves nothing, by position, each with the reason.
fn undecided_properties(program: &Program, settles: bool) -> Vec<(usize, Diagnostic)> {
    if settles {
        return program.exploring.iter().flat_map(|exploring| exploring.uncovered.clone()).collect();
    }
    let untested = Diagnostic::warning("no run gets past time 0, so this property is never put to the test")
        .help("a property sees an instant once all its steps are done: give the steps delays, or write an `invariant`");
    program.properties.iter().map(|property| untested.clone().at(property.span)).enumerate().collect()
}

fn claim(program: &Program, site: u32, detail: i64) -> Result<Claim, Error> {
    let violation = |family| Claim::Violation(Decoder(program).instance_name(family, detail as usize));
    Ok(match program.sites[site as usize].reason {
        Reason::Violation(invariant) => violation(&program.invariants[invariant as usize]),
        Reason::Refutation(property) => violation(&program.properties[property as usize].family),
        Reason::Fault { kind, .. } => Claim::Fault(kind),
        Reason::Conflict => Claim::Fault(FaultKind::Conflict),
        Reason::Halt | Reason::Feed | Reason::Uncovered { .. } => {
            return Err(Error::Internal("the search stopped at what is no violation or fault".to_owned()));
        }
    })
}

fn out_of_memory(limit: usize) -> Diagnostic {
    Diagnostic::warning(format!("the search needs more memory than its limit of {}", size(limit)))
        .help("raise `--max-memory`, give a horizon with `--until T`, or make the model smaller")
}

fn unproved(claim: &Claim, path: &Path) -> Diagnostic {
    let found = match claim {
        Claim::Violation(name) => format!("a violation of `{name}`"),
        Claim::Fault(kind) => format!("a fault of the kind `{}`", kind.name()),
        Claim::Deadlock => "a deadlock".to_owned(),
    };
    let title = format!("internal error: the search found {found} at time {}, but its run does not show it", path.end);
    Diagnostic::warning(title)
        .help("this is a bug in Horolog, not in the model; try `--no-reduce` or another `--method`")
}
