//! Puts a violation into words.

use super::provenance::{Change, Fact, Facts};
use crate::report::Value;
use crate::{Diagnostic, Program};
use horolog_verify::{Finding, Reading, Trouble};
use horolog_vm::Decoder;
use horolog_vm::program::{FaultKind, ProcessKind};

/// Of the locations that one reading could mean, and in all.
const MOST_FACTS: [usize; 2] = [4, 12];

pub struct Explainer<'a> {
    pub program: &'a Program,
    pub facts: &'a Facts,
}

impl Explainer<'_> {
    pub fn explain(&self, finding: &Finding) -> Diagnostic {
        let property = &self.program.properties[finding.property];
        let name = Decoder(self.program).instance_name(&property.family, finding.instance);
        let witness = Some(finding.requirement.witness_text()).filter(|text| !text.is_empty());
        let witness = witness.map(|text| format!(" at {text}")).unwrap_or_default();
        let diagnostic = match finding.trouble {
            None => Diagnostic::error(format!("property `{name}` is violated{witness}")),
            Some(Trouble::Fault) => Diagnostic::error(format!("property `{name}` has no value{witness}")).help(
                "it uses `undef`, divides by zero or leaves a sort there: test for that first, as in `x@t != undef implies …`",
            ),
            Some(Trouble::Undecidable) => Diagnostic::warning(format!("property `{name}` cannot be decided")).help(
                "a whole number or a discrete time in it has too many values to try: bound it closely, or compare only differences",
            ),
        };
        self.add_facts(diagnostic.at(property.span), &finding.readings)
    }

    pub fn kind_of_fault(&self, finding: &Finding) -> FaultKind {
        let reads_undef = self.facts_for(&finding.readings).any(|(_, fact)| fact.value == Value::Undef);
        if reads_undef { FaultKind::Undef } else { FaultKind::Property }
    }

    fn facts_for<'r>(&'r self, readings: &'r [Reading]) -> impl Iterator<Item = (&'r Reading, &'r Fact)> {
        let found = readings.iter().filter_map(|reading| self.facts.iter().find(|(known, _)| known == reading));
        found.flat_map(|(reading, facts)| facts.iter().take(MOST_FACTS[0]).map(move |fact| (reading, fact)))
    }

    /// A value that a step wrote labels its statement, and the others are listed.
    pub fn add_facts(&self, mut diagnostic: Diagnostic, readings: &[Reading]) -> Diagnostic {
        let (mut shown, mut listed) = (Vec::new(), Vec::new());
        for (reading, fact) in self.facts_for(readings) {
            if shown.contains(&fact) || shown.len() == MOST_FACTS[1] {
                continue;
            }
            shown.push(fact);
            let when = reading.time.as_ref().map_or("at the end".to_owned(), |time| format!("at time {time}"));
            let held = format!("{when}, `{}` is {}", fact.name, fact.value);
            match fact.change {
                Some(change) if change.span != Default::default() => {
                    diagnostic = diagnostic.label(change.span, format!("{held}: {}", self.origin(change)));
                }
                Some(change) => listed.push(format!("{held}: {}", self.origin(change))),
                None => listed.push(format!("{held}: it has not changed since the start")),
            }
        }
        diagnostic.notes.extend(listed);
        diagnostic
    }

    fn origin(&self, Change { time, steps, rank, .. }: Change) -> String {
        let decoder = Decoder(self.program);
        let time = decoder.time(time);
        match self.program.process_of(rank).filter(|(process, _)| process.kind != ProcessKind::Input) {
            Some((process, instance)) => {
                format!(
                    "changed at time {time} by `{}`, in step {}",
                    decoder.instance_name(&process.family, instance),
                    steps + 1
                )
            }
            None => format!("an input since time {time}"),
        }
    }
}
