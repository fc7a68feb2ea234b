//! The least and greatest sample of each observation, over zones, where a sample may go further than in any run.

use super::label::Leg;
use super::precision::Class;
use super::times::{Form, Times, is_time};
use super::zone::{Bound, Ceiling, NONE, NOW, at_most};
use crate::search::tally::{Observed, Reach, Sides, Tally, UNBOUNDED, reaches};
use horolog_vm::Type;
use horolog_vm::exploring::Sample;
use std::collections::BTreeMap;

/// One sample, in one zone.
pub struct Sighting {
    observed: Observed,
    /// Among those of its edge.
    position: usize,
    /// With the clocks that are not kept well enough to be sure of it.
    sides: Sides<(Reach, Vec<Class>)>,
}

/// The furthest sample that may go further in the zones than it does in any run.
pub struct Doubt {
    pub reach: Reach,
    pub classes: Vec<Class>,
    pub from: Option<u32>,
    pub leg: Leg,
    pub position: usize,
}

#[derive(Default)]
pub struct Sightings {
    pub sure: Tally,
    pub doubts: BTreeMap<Observed, Sides<Option<Doubt>>>,
}

impl Sighting {
    pub fn new(sample: Sample, position: usize, times: &Times<'_>, types: &[Type]) -> Self {
        let Sample { observation, keys, value } = sample;
        let sides = match times.form(value).ok().filter(|_| is_time(value)) {
            Some(Form { plus, minus, offset }) => [side(times, minus, plus, -offset), side(times, plus, minus, offset)],
            None => reaches(value, types[observation]).map(|reach| (reach, Vec::new())),
        };
        Self { observed: (observation, keys), position, sides }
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

impl Sightings {
    pub fn add(&mut self, Sighting { observed, position, sides }: Sighting, from: Option<u32>, leg: &Leg) {
        let sure = sides.each_ref().map(|(reach, classes)| classes.is_empty().then_some(*reach));
        for (side, (reach, classes)) in sides.into_iter().enumerate().filter(|(side, _)| sure[*side].is_none()) {
            let doubt = &mut self.doubts.entry(observed.clone()).or_default()[side];
            if doubt.as_ref().is_none_or(|doubt| doubt.reach < reach) {
                *doubt = Some(Doubt { reach, classes, from, leg: leg.clone(), position });
            }
        }
        self.sure.include(observed, sure);
    }

    /// Gives the doubts that matter to `settle`, with whether they are of the negated sample. It tells how far some run
    /// surely goes.
    pub fn review(&mut self, mut settle: impl FnMut(&Observed, bool, &Doubt) -> Option<Reach>) {
        for (observed, doubts) in &self.doubts {
            let sure = self.sure.sides(observed);
            let settled = [0, 1].map(|side| {
                let doubt = doubts[side].as_ref().filter(|doubt| Some(doubt.reach) > sure[side]);
                settle(observed, side == 0, doubt?)
            });
            self.sure.include(observed.clone(), settled);
        }
    }

    /// How far its samples go in the zones that are in doubt.
    pub fn suspected(&self, observed: &Observed) -> Sides<Option<Reach>> {
        [0, 1].map(|side| Some(self.doubts.get(observed)?[side].as_ref()?.reach))
    }
}
