//! Draws the verdicts from a search, and says why any is missing.

use super::exploration::requirements;
use super::searching::Searched;
use super::{End, Exploration, ExploreOptions, Verdict};
use crate::{Diagnostic, Program, Severity};
use horolog_verify::search;
use horolog_vm::program::{FaultKind, Reason};
use horolog_vm::run::size;

pub(super) fn conclude(searched: Searched, options: &ExploreOptions) -> Exploration {
    let Searched { method, program, survey, warnings, is_late, memory } = searched;
    let (mut diagnostics, mut violated) = (Vec::new(), Vec::new());
    let gaps: Vec<_> = survey.uncovered.into_iter().chain(method.blind_spot(&program)).collect();
    let end = match survey.end {
        search::End::Complete if gaps.is_empty() => End::Complete,
        search::End::Complete | search::End::Refine(_) => End::Uncovered,
        search::End::Stopped { site, detail, .. } => match program.sites[site as usize].reason {
            Reason::Violation(invariant) => {
                violated.push((invariant as usize, detail as usize));
                End::Violation
            }
            Reason::Refutation(property) => {
                violated.push((program.invariants.len() + property as usize, detail as usize));
                End::Violation
            }
            Reason::Fault { kind, .. } => End::Fault(kind),
            _ => End::Fault(FaultKind::Conflict),
        },
        search::End::OutOfMemory(growth) => {
            let warning =
                Diagnostic::warning(format!("the search needs more memory than its limit of {}", size(memory)));
            diagnostics
                .push(warning.help("raise `--max-memory`, give a horizon with `--until T`, or shrink the model"));
            diagnostics.extend(growth);
            End::Memory
        }
        search::End::Interrupted(growth) => {
            diagnostics.extend(growth);
            if is_late { End::Time } else { End::Interrupted }
        }
    };
    if !matches!(end, End::Violation | End::Fault(_)) {
        diagnostics.extend(gaps.into_iter().map(|gap| Diagnostic { severity: Severity::Warning, ..gap }));
    }
    let is_complete = end == End::Complete;
    let undecided = undecided_properties(&program, survey.settles || !is_complete);
    diagnostics.extend(undecided.iter().map(|(_, why)| why.clone()));
    diagnostics.extend(warnings);

    let is_decided = |at| undecided.iter().all(|(property, _)| program.invariants.len() + property != at);
    let verdict = |at| if is_complete && is_decided(at) { Verdict::Holds } else { Verdict::Unknown };
    Exploration {
        end,
        method: method.shown(),
        until: options.until.clone(),
        coverage: survey.coverage,
        deadlock: (is_complete || survey.deadlock.is_some()).then_some(survey.deadlock.is_some()),
        verdicts: (0..requirements(&program).count()).map(verdict).collect(),
        violated,
        extremes: survey.bounds,
        diagnostics,
        program,
    }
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
