//! Follows all the properties of one run.

use crate::arithmetic::Amount;
use crate::finding::Finding;
use crate::monitor::{FIRST, LAST};
use crate::part::{Case, Method, Part};
use crate::term::Value;
use crate::timeline::Timeline;
use horolog_vm::Program;
use horolog_vm::formula::Property;
use horolog_vm::history::{History, Known};
use horolog_vm::report::Exact;

/// Eliminating quantifiers takes about as long for a change as a run takes for this many steps.
const STEPS_AN_ELIMINATION: u64 = 16;
/// A review has a cost for each signal, however few its changes. So it waits for more, up to a limit on their memory.
const STEPS_A_SIGNAL: u64 = 32;
const MOST_STEPS_FOR_SIGNALS: u64 = 1 << 18;

/// All that it learns is in the [`History`], so a new one can take over a run at any point.
pub struct Judge<'p> {
    program: &'p Program,
    parts: Vec<Vec<Part<'p>>>,
    /// Until the run has spent this much, going over the history again would cost more than the run itself.
    next_review: u64,
}

impl<'p> Judge<'p> {
    /// Without `monitors`, every property is decided from its whole history.
    pub fn new(program: &'p Program, monitors: bool) -> Self {
        let parts = program.properties.iter().map(|property| Part::all(program, property, monitors)).collect();
        Self { program, parts, next_review: 0 }
    }

    /// For each property, that of its most costly part.
    pub fn methods(&self) -> impl Iterator<Item = Method> {
        self.parts.iter().map(|parts| parts.iter().map(Part::method).max().unwrap_or(Method::Monitor))
    }

    /// Makes it as new, for another run.
    pub fn restart(&mut self) {
        self.next_review = 0;
    }

    pub fn is_due(&self, spent: u64) -> bool {
        spent >= self.next_review
    }

    /// Works through the history and forgets what is no longer needed. If that shows a violation or a fault, gives the
    /// least part of the run that does.
    pub fn review(&mut self, history: &mut History, known: &Known<Exact>, spent: u64) -> Option<Known<Exact>> {
        let (program, known) = (self.program, known.as_ref().map(Amount::from));
        let cases =
            program.properties.iter().zip(&self.parts).map(|(property, parts)| instances(property).len() * parts.len());
        history.cleared.resize(cases.sum(), FIRST);
        self.next_review = spent;
        let mut position = 0;
        for (property, parts) in program.properties.iter().zip(&self.parts) {
            let probes = &program.probes[property.probes.clone()];
            let signals = probes
                .first()
                .zip(probes.last())
                .map_or(0..0, |(first, last)| first.signals().start..last.signals().end);
            let (mut all_from, mut each_from) = (LAST, vec![LAST; signals.len()]);
            for (indices, part) in
                instances(property).flat_map(|indices| parts.iter().map(move |part| (indices.clone(), part)))
            {
                let case = Case { part, indices: &indices, cleared: history.cleared[position] };
                history.cleared[position] =
                    case.advance(&Timeline::new(program, history, known.clone()), &mut |signal, from| {
                        let oldest = signal.map_or(&mut all_from, |signal| &mut each_from[signal - signals.start]);
                        *oldest = from.min(*oldest);
                    });
                position += 1;
            }
            signals.clone().zip(each_from).for_each(|(signal, from)| history.forget(signal, from.min(all_from)));
            for probe in property.probes.clone().filter(|&probe| program.probes[probe].first.is_none()) {
                history.forget_probe(program, probe, all_from);
            }
            let kept: usize = history.signals[signals.clone()].iter().map(|signal| signal.changes.len()).sum();
            let weight = |part: &Part| match part.method() {
                Method::Monitor => 1,
                Method::Window => STEPS_AN_ELIMINATION,
                Method::History => 0,
            };
            let for_signals = MOST_STEPS_FOR_SIGNALS.min(STEPS_A_SIGNAL * signals.len() as u64);
            self.next_review += for_signals + kept as u64 * parts.iter().map(weight).sum::<u64>();
        }
        let timeline = Timeline::new(program, history, known);
        let mut alarms = Vec::new();
        self.each_instance(history, |_, _, cases| alarms.extend(cases.iter().filter_map(|case| case.alarm(&timeline))));
        let earliest =
            alarms.into_iter().min_by_key(|known| (known.time().cloned(), matches!(known, Known::Through(_))));
        earliest.map(|known| known.map(|time| time.exact()))
    }

    /// What the history says of each instance of each property, in order.
    pub fn conclude(&self, history: &History, known: &Known<Exact>) -> Vec<Finding> {
        let timeline = Timeline::new(self.program, history, known.as_ref().map(Amount::from));
        let mut findings = Vec::new();
        self.each_instance(history, |property, instance, cases| {
            findings.push(Finding::new(property, instance, cases, &timeline))
        });
        findings
    }

    fn each_instance(&self, history: &History, mut visit: impl FnMut(usize, usize, &[Case<'_>])) {
        let mut cleared = history.cleared.iter().copied();
        for (position, (property, parts)) in self.program.properties.iter().zip(&self.parts).enumerate() {
            for (instance, indices) in instances(property).enumerate() {
                let case = |part| Case { part, indices: &indices, cleared: cleared.next().unwrap_or(FIRST) };
                visit(position, instance, &parts.iter().map(case).collect::<Vec<_>>());
            }
        }
    }
}

/// The indices of each instance of a property that stands in a family of segments.
fn instances(property: &Property) -> impl ExactSizeIterator<Item = Vec<Value>> {
    let family = &property.family;
    (0..family.size().unwrap_or(0) as usize)
        .map(|instance| family.indices_of(instance).map(|(_, index)| Value::integer(index as i64)).collect())
}
