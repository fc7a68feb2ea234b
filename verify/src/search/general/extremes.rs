//! The least and greatest sample of each observation, over zones.

use super::edges::Label;
use super::precision::Class;
use super::times::{Form, Times, is_time};
use super::zone::{Bound, Ceiling, NONE, NOW, at_most};
use crate::arithmetic::{Amount, Ratio};
use crate::search::{Extreme, Extremes, ordered};
use crate::timeline::Units;
use horolog_vm::exploring::Sample;
use horolog_vm::{Program, Type};
use std::collections::BTreeMap;

/// An observation and the words of its indices.
pub type Subject = (usize, Vec<i64>);

/// How far a sample goes: a word, and whether it gets there. Sides are the negated sample, and then the sample itself.
pub type Reach = (i128, bool);

/// One sample, in one zone.
pub struct Sighting {
    subject: Subject,
    /// Among those of its edge.
    position: usize,
    /// For each side, with the clocks that are not kept well enough to be sure of it.
    sides: [(Reach, Vec<Class>); 2],
}

/// The furthest sample that may go further in the zones than it does in any run.
pub struct Doubt {
    pub reach: Reach,
    pub classes: Vec<Class>,
    pub from: Option<u32>,
    pub label: Label,
    pub position: usize,
}

#[derive(Default)]
pub struct Side {
    sure: Option<Reach>,
    doubt: Option<Doubt>,
}

#[derive(Default)]
pub struct Tally(BTreeMap<Subject, [Side; 2]>);

pub const UNBOUNDED: Reach = (i128::MAX, false);

impl Sighting {
    pub fn new(sample: Sample, position: usize, times: &Times<'_>, types: &[Type]) -> Self {
        let Sample { observation, keys, value } = sample;
        let sides = match times.form(value).ok().filter(|_| is_time(value)) {
            Some(Form { plus, minus, offset }) => [side(times, minus, plus, -offset), side(times, plus, minus, offset)],
            None => {
                let word = i128::from(ordered(value, types[observation]));
                [-word, word].map(|word| ((word, true), Vec::new()))
            }
        };
        Self { subject: (observation, keys), position, sides }
    }
}

/// Of `a - b + offset`.
fn side(times: &Times<'_>, a: usize, b: usize, offset: i64) -> (Reach, Vec<Class>) {
    let bound: Bound = times.zone.most(a, b);
    let is_kept = |limit: i64, sign: i64| {
        limit != Ceiling::UNUSED && bound != NONE && sign * bound <= sign * at_most(sign * limit)
    };
    let unless = |point: usize, kept: bool| times.points[point].source.filter(|_| !kept).map(|(class, _)| class);
    let doubts = match (a, b) {
        (NOW, _) => unless(b, is_kept(times.points[b].ceiling.lower, 1)).into_iter().collect(),
        (_, NOW) => unless(a, is_kept(times.points[a].ceiling.upper, -1)).into_iter().collect(),
        _ => [a, b].into_iter().filter_map(|point| times.blurred(point)).collect(),
    };
    (if bound == NONE { UNBOUNDED } else { (((bound >> 1) + offset).into(), bound & 1 == 1) }, doubts)
}

impl Tally {
    pub fn add(&mut self, Sighting { subject, position, sides }: Sighting, from: Option<u32>, label: &Label) {
        for (side, (reach, classes)) in self.0.entry(subject).or_default().iter_mut().zip(sides) {
            if classes.is_empty() {
                side.sure = side.sure.max(Some(reach));
            } else if side.doubt.as_ref().is_none_or(|doubt| doubt.reach < reach) {
                side.doubt = Some(Doubt { reach, classes, from, label: label.clone(), position });
            }
        }
    }

    /// Gives the doubts that matter to `settle`, with whether they are of the negated sample. It tells how far some run
    /// surely goes.
    pub fn review(&mut self, mut settle: impl FnMut(&Subject, bool, &Doubt) -> Option<Reach>) {
        for (subject, sides) in &mut self.0 {
            for (side, negated) in sides.iter_mut().zip([true, false]) {
                let doubt = side.doubt.as_ref().filter(|doubt| Some(doubt.reach) > side.sure);
                side.sure = side.sure.max(doubt.and_then(|doubt| settle(subject, negated, doubt)));
            }
        }
    }

    /// Keeps only what some run surely reaches.
    pub fn drop_doubts(&mut self) {
        self.0.values_mut().flatten().for_each(|side| side.doubt = None);
        self.0.retain(|_, sides| sides.iter().all(|side| side.sure.is_some()));
    }

    pub fn bounds(self, program: &Program, types: &[Type]) -> BTreeMap<Subject, Extremes> {
        let extreme = |ty: Type, side: Side, sign: i64| {
            let (word, is_met) = side.sure.unwrap_or((0, true));
            let (word, short) = (
                i128::from(sign) * word,
                Amount { rational: Ratio::ZERO, epsilon: Ratio::integer(if is_met { 0 } else { -sign }) },
            );
            let exact = || Units::of(ty, &program.scale).amount(word).plus(&short).exact();
            match side.sure {
                Some(UNBOUNDED) => Extreme::Infinite,
                _ if side.doubt.is_some_and(|doubt| Some(doubt.reach) > side.sure) => Extreme::Beyond(exact()),
                _ if ty == Type::Float => Extreme::Float(f64::from_bits(ordered(word as i64, ty) as u64)),
                _ => Extreme::Exact(exact()),
            }
        };
        let each = self.0.into_iter().map(|(subject, [low, high])| {
            let ty = types[subject.0];
            (subject, Extremes { least: extreme(ty, low, -1), greatest: extreme(ty, high, 1) })
        });
        each.collect()
    }
}
