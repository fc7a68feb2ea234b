//! Learns how wide the words of a state must be, and from that what seems to grow without end.

use super::findings::Ending;
use super::image::{Change, Subject, apply};
use super::packing::{Packing, Spread};
use super::stepper::Sink;
use horolog_vm::Diagnostic;
use horolog_vm::exploring::{Content, Part};
use std::collections::BTreeMap;

/// Once repacking has cost more than a few passes over the states, a word grows by this many bits more than it must.
const SPARE_BITS: u32 = 2;
const FREE_REPACKINGS: usize = 4;
const FREE_STATES: usize = 1 << 16;
/// A word is suspected if it has this many bits, and gained one after this fraction of the depth.
const SUSPECT_BITS: u32 = 4;
const SUSPECT_FRACTION: u64 = 8;

/// The values that did not fit, by word.
#[derive(Default)]
pub struct Misfits(BTreeMap<u32, Spread>);

impl Misfits {
    #[cold]
    pub fn note(&mut self, (word, value): Change) {
        let values = self.0.entry(word).or_insert(Spread::EMPTY);
        *values = values.join(Spread::of(value));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn absorb(&mut self, other: Self) {
        for (word, values) in other.0 {
            self.0.entry(word).and_modify(|known| *known = known.join(values)).or_insert(values);
        }
    }
}

/// Takes the measure of the initial states.
pub struct Measure(Vec<Spread>);

impl Measure {
    pub fn new(subject: Subject<'_>) -> Self {
        let mut values = vec![Spread::EMPTY; subject.image_words()];
        // Most places are marked at some time, and each would else cost a repacking.
        for part in subject.exploring.parts.iter().filter(|part| matches!(part.content, Content::Place(_))) {
            subject.columns(part).flatten().for_each(|word| values[word as usize] = Spread::of(0).join(Spread::of(1)));
        }
        Self(values)
    }

    pub fn packing(&self) -> Packing {
        Packing::holding(&self.0)
    }
}

impl Sink for Measure {
    fn edge(&mut self, from: &[i64], changes: &[Change]) -> Result<(), Ending> {
        let mut image = from.to_vec();
        apply(changes, &mut image);
        self.0.iter_mut().zip(image).for_each(|(values, value)| *values = values.join(Spread::of(value)));
        Ok(())
    }
}

#[derive(Default)]
pub struct Widths {
    repacked: usize,
    /// By the position of a part, the depth at which it last grew and its bits then.
    grown: BTreeMap<usize, (u64, u32)>,
}

impl Widths {
    /// The instances of a family grow together, since what one holds now the others are likely to hold soon.
    pub fn widen(
        &mut self,
        subject: Subject<'_>,
        packing: &Packing,
        misfits: &Misfits,
        states: usize,
        depth: u64,
    ) -> Packing {
        let spare = if self.repacked > FREE_REPACKINGS * (states + FREE_STATES) { SPARE_BITS } else { 0 };
        self.repacked += states;
        let mut slots = packing.slots.clone();
        let mut widen = |word: u32, values| {
            slots[word as usize] = slots[word as usize].widened(values, spare);
            slots[word as usize].bits()
        };
        for (position, part) in subject.exploring.parts.iter().enumerate() {
            for column in subject.columns(part) {
                if let Some(values) =
                    column.clone().filter_map(|word| misfits.0.get(&word).copied()).reduce(Spread::join)
                {
                    self.grown.insert(position, (depth, column.map(|word| widen(word, values)).max().unwrap_or(0)));
                }
            }
        }
        misfits.0.iter().for_each(|(&word, &values)| _ = widen(word, values));
        Packing::new(slots)
    }

    pub fn suspect(&self, subject: Subject<'_>, depth: u64) -> Option<Diagnostic> {
        let parts = self.grown.iter().map(|(&position, &grown)| (&subject.exploring.parts[position], grown));
        let growing = parts.filter(|&(part, (since, bits))| {
            bits >= SUSPECT_BITS && (since + 1) * SUSPECT_FRACTION >= depth && is_unbounded(subject, part)
        });
        let (part, _) = growing.max_by_key(|&(_, grown)| grown)?;
        let help = match part.content {
            Content::Place(_) => "give it a `capacity`, or limit what fills it",
            _ => "keep it within bounds, or search up to a horizon with `--until`",
        };
        Some(Diagnostic::warning(format!("`{}` seems to grow without end", part.name)).at(part.span).help(help))
    }
}

fn is_unbounded(subject: Subject<'_>, part: &Part) -> bool {
    match part.content {
        Content::Variable(variable) => subject.program.variables[variable].ty.size().is_none(),
        Content::Place(_) | Content::Frame(_) => true,
        Content::Until(_) | Content::Lingers(_) | Content::Process(_) | Content::Other => false,
    }
}
