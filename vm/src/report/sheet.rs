//! The figures of a run as a plain list of numbers, for those who want them of very many runs.
#![allow(missing_docs)]

use super::remains::{Entries, PERCENTILES};
use super::statistics::{Figures, Reckoner};
use super::value::{Decoder, address, instances};
use super::{Average, End, Observation, Place, Report, Transition, Verdict};
use crate::program::{self, Field, Storage};
use crate::types::Family;
use crate::{Machine, Program};
use std::ops::Range;

pub use super::statistics::Heading;

/// The sections of a report that hold figures, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    Observation,
    Average,
    Place,
    Transition,
}

/// What one run has come to. A figure without meaning is NaN.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    /// Those of each of the [`rows`] in turn.
    pub figures: Vec<f64>,
    /// The observations whose indices have no end, and which have samples: the name of each, and its figures.
    pub keyed: Vec<(String, Vec<f64>)>,
    /// For each of the [`requirements`].
    pub verdicts: Vec<Verdict>,
}

/// A row that every run of a program has.
pub struct Row {
    pub kind: Kind,
    pub name: String,
    /// It has the figures of so many of its kind's headings.
    pub figures: usize,
    /// Whether a report leaves it out if it has no samples.
    pub is_optional: bool,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Observation, Self::Average, Self::Place, Self::Transition];

    pub fn headings(self) -> &'static [Heading] {
        match self {
            Self::Observation => Observation::HEADINGS,
            Self::Average => Average::HEADINGS,
            Self::Place => Place::HEADINGS,
            Self::Transition => Transition::HEADINGS,
        }
    }

    /// The name of its section.
    pub fn section(self) -> &'static str {
        match self {
            Self::Observation => "observations",
            Self::Average => "averages",
            Self::Place => "places",
            Self::Transition => "transitions",
        }
    }
}

/// Visits each family that has dense records, and tells whether it has quantiles.
#[inline]
fn each_family<'p>(program: &'p Program, mut visit: impl FnMut(Kind, &'p Family, Field, bool)) {
    for program::Observation { family, storage, quantiles } in &program.observations {
        if let Some(Storage::Dense(field)) = storage {
            visit(Kind::Observation, family, *field, *quantiles);
        }
    }
    program.averages.iter().for_each(|average| visit(Kind::Average, &average.family, average.record, false));
    for place in &program.places {
        place.gauge.into_iter().for_each(|gauge| visit(Kind::Place, &place.family, gauge, false));
    }
    program.transitions.iter().for_each(|one| visit(Kind::Transition, &one.family, one.gauge, false));
}

fn width(kind: Kind, quantiles: bool) -> usize {
    if kind == Kind::Observation && !quantiles { Observation::PLAIN_FIGURES } else { kind.headings().len() }
}

pub fn rows(program: &Program) -> Vec<Row> {
    let mut rows = Vec::new();
    each_family(program, |kind, family, _, quantiles| {
        let (figures, is_optional) = (width(kind, quantiles), kind == Kind::Observation && !family.indices.is_empty());
        let names = (0..instances(family)).map(|instance| Decoder(program).instance_name(family, instance));
        rows.extend(names.map(|name| Row { kind, name, figures, is_optional }));
    });
    rows
}

/// The names of the invariants, and then of the properties.
pub fn requirements(program: &Program) -> Vec<String> {
    let families = program.invariants.iter().chain(program.properties.iter().map(|property| &property.family));
    let names = |family| (0..instances(family)).map(move |instance| Decoder(program).instance_name(family, instance));
    families.flat_map(names).collect()
}

/// The verdict on an instance of an invariant. `violated` is the one that ended the run, if any did.
pub(crate) fn verdict(end: End, violated: Option<(usize, usize)>, instance: (usize, usize)) -> Verdict {
    match end {
        End::Quiescent | End::Horizon | End::Steps | End::Halt => Verdict::Holds,
        _ if violated == Some(instance) => Verdict::Violated,
        _ => Verdict::Pending,
    }
}

fn extend(list: &mut Vec<f64>, row: impl Figures) {
    list.extend(row.figures().map(|figure| figure.unwrap_or(f64::NAN)));
}

impl Sheet {
    /// Leaves the verdicts on properties to be added.
    pub(crate) fn read_machine(&mut self, program: &Program, machine: &Machine, covered: Option<Range<i128>>) {
        let (quantiles, entries) =
            (|sketch| machine.quantiles(sketch, PERCENTILES), |table| machine.sparse_entries(table));
        match covered {
            Some(covered) => self.read(Reckoner { program, covered }, machine.memory.words(), quantiles, entries),
            None => self.read_nothing(program),
        }
    }

    /// The program is any that was lowered from the report's model.
    pub fn read_report(&mut self, program: &Program, report: &Report) {
        match &report.remains {
            Some(remains) => {
                let (quantiles, entries) = (|sketch| remains.quantiles(sketch), |table| remains.entries(table).clone());
                self.read(remains.reckoner(), remains.words(0), quantiles, entries);
            }
            None => self.read_nothing(program),
        }
        self.judge_invariants(program, report.end, report.violated);
        self.add_properties(program, report.properties.iter().map(|property| property.verdict));
    }

    pub(crate) fn judge_invariants(&mut self, program: &Program, end: End, violated: Option<(usize, usize)>) {
        self.verdicts.clear();
        for (invariant, family) in program.invariants.iter().enumerate() {
            self.verdicts.extend((0..instances(family)).map(|instance| verdict(end, violated, (invariant, instance))));
        }
    }

    /// Those that have no verdict, as after a fault at the very start, are pending.
    pub fn add_properties(&mut self, program: &Program, verdicts: impl Iterator<Item = Verdict>) {
        let count = program.properties.iter().map(|property| instances(&property.family)).sum();
        self.verdicts.extend(verdicts.chain(std::iter::repeat(Verdict::Pending)).take(count));
    }

    fn read_nothing(&mut self, program: &Program) {
        self.keyed.clear();
        self.figures.clear();
        each_family(program, |kind, family, _, quantiles| {
            self.figures.extend(std::iter::repeat_n(f64::NAN, instances(family) * width(kind, quantiles)));
        });
    }

    #[inline]
    fn read(
        &mut self,
        reckoner: Reckoner<'_>,
        words: &[i64],
        quantiles: impl Fn(i64) -> Option<[f64; 3]> + Copy,
        entries: impl Fn(u32) -> Entries,
    ) {
        let (program, figures) = (reckoner.program, &mut self.figures);
        figures.clear();
        each_family(program, |kind, family, field, is_sketched| {
            for record in (0..instances(family)).map(|instance| &words[address(field, instance)..]) {
                match kind {
                    Kind::Observation => {
                        extend(figures, reckoner.observation(record, is_sketched.then_some(quantiles)))
                    }
                    Kind::Average => extend(figures, reckoner.average(record)),
                    Kind::Place => extend(figures, reckoner.place(record)),
                    Kind::Transition => extend(figures, reckoner.transition(record)),
                }
            }
        });
        self.keyed.clear();
        for observation in &program.observations {
            let Some(Storage::Sparse(table)) = observation.storage else { continue };
            for (keys, record) in entries(table) {
                let row = reckoner.observation(&words[record as usize..], observation.quantiles.then_some(quantiles));
                if row.count > 0 {
                    let mut figures = Vec::new();
                    extend(&mut figures, row);
                    self.keyed.push((Decoder(program).take_name(&observation.family, &mut &keys[..]), figures));
                }
            }
        }
    }
}
