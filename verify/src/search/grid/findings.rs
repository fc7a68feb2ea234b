//! What turns show besides their successors.

use super::image::{Subject, exact};
use crate::search::symmetry::Canoniser;
use crate::search::{Extreme, Extremes, ordered};
use horolog_vm::exploring::Sample;
use horolog_vm::{Diagnostic, Scale, Type};
use std::collections::BTreeMap;

/// Why the search cannot go on.
#[derive(Clone, Debug)]
pub enum Ending {
    Stopped {
        site: u32,
        detail: i64,
    },
    Refine(Scale),
    OutOfMemory,
    /// A turn has spent its budget.
    Endless,
}

#[derive(Default)]
pub struct Findings {
    pub uncovered: Option<Diagnostic>,
    pub settles: bool,
    pub unanswered: i64,
    /// The least and greatest sample, each as a word that [`ordered`] gives.
    bounds: BTreeMap<(usize, Vec<i64>), (i64, i64)>,
}

impl Findings {
    pub fn observe(&mut self, Sample { observation, keys, value }: Sample, subject: Subject<'_>) {
        let value = ordered(value, subject.exploring.samples[observation]);
        self.include((observation, keys), (value, value));
    }

    fn include(&mut self, key: (usize, Vec<i64>), (least, greatest): (i64, i64)) {
        let known = self.bounds.entry(key).or_insert((least, greatest));
        *known = (known.0.min(least), known.1.max(greatest));
    }

    pub fn spread(&mut self, canoniser: &Canoniser<'_>) {
        for ((observation, mut keys), bounds) in std::mem::take(&mut self.bounds) {
            canoniser.canonise_keys(observation, &mut keys);
            self.include((observation, keys), bounds);
        }
        self.bounds = canoniser.spread(std::mem::take(&mut self.bounds));
    }

    pub fn absorb(&mut self, later: Self) {
        self.uncovered = self.uncovered.take().or(later.uncovered);
        self.settles |= later.settles;
        self.unanswered |= later.unanswered;
        later.bounds.into_iter().for_each(|(key, bounds)| self.include(key, bounds));
    }

    pub fn bounds(&self, subject: Subject<'_>) -> BTreeMap<(usize, Vec<i64>), Extremes> {
        let extremes = |observation: usize, (least, greatest)| {
            let ty = subject.exploring.samples[observation];
            let [least, greatest] = [least, greatest].map(|word| match ty {
                Type::Float => Extreme::Float(f64::from_bits(ordered(word, ty) as u64)),
                _ if ty.is_exact() => Extreme::Exact(exact(&subject.program.scale, word.into())),
                _ => Extreme::Exact(i128::from(word).into()),
            });
            Extremes { least, greatest }
        };
        self.bounds.iter().map(|(key, bounds)| (key.clone(), extremes(key.0, *bounds))).collect()
    }
}
