//! Takes a way through the zones again with exact times, to make a run of it or to show that a time has no bound.

use super::edges::Stepper;
use super::label::Label;
use super::precision::Precision;
use super::setting::Setting;
use super::times::Form;
use super::trail::{Moment, Trail};
use super::zone::{NOW, Zone};
use crate::search::Path;
use crate::search::tally::{Reach, UNBOUNDED};
use crate::timeline::Units;
use horolog_vm::header;
use std::collections::HashMap;

/// So many loops of a way are tried, the longest first.
const MOST_LOOPS: usize = 16;

/// A state on the way.
struct Visit {
    key: Vec<u8>,
    zone: Zone,
    moments: Vec<Moment>,
    /// How many constraints came before it.
    constraints: usize,
}

pub struct Retraced<'a> {
    stepper: Stepper<'a>,
    visits: Vec<Visit>,
    trail: Trail,
}

impl<'a> Retraced<'a> {
    /// The last edge may end in a stop.
    pub fn new(setting: &'a Setting<'a>, precision: &'a Precision, way: &[Label]) -> Option<Self> {
        let (mut stepper, mut visits) = (Stepper::new(setting, precision), Vec::<Visit>::new());
        let (last, before) = way.split_last()?;
        stepper.executor.times.trail = Some(Trail::new());
        let retake = |stepper: &mut Stepper, from: Option<&Visit>, label| {
            stepper.retake(from.map(|from| (&from.key[..], &from.zone)), label)
        };
        for label in before {
            retake(&mut stepper, visits.last(), label).and_then(|()| stepper.take_snapshot()).ok()?;
            let (snapshot, trail) = (&stepper.snapshot, stepper.executor.times.trail.as_mut()?);
            trail.rename(&snapshot.origins);
            let (key, zone) = (snapshot.key.clone(), snapshot.zone.clone());
            visits.push(Visit { key, zone, moments: trail.moments.clone(), constraints: trail.constraints.len() });
        }
        let _ = retake(&mut stepper, visits.last(), last);
        let trail = stepper.executor.times.trail.take()?;
        Some(Self { stepper, visits, trail })
    }

    /// `None` if no run takes this way. With `before_waiting`, it ends where its last edge begins.
    pub fn path(&self, before_waiting: bool) -> Option<Path> {
        let executor = &self.stepper.executor;
        let now = executor.times.form(executor.machine.memory[header::NOW as usize]).ok()?;
        let start = self.visits.last().filter(|_| before_waiting && executor.symbolic).map(|visit| visit.moments[NOW]);
        self.trail.path(Units::clock(executor.program), start.unwrap_or(self.trail.moment(now.plus, now.offset)))
    }

    /// How far a sample of the last edge goes, or if `negated` its negative, in the runs that take this way or go round
    /// a loop of it.
    pub fn reach(&self, sample: usize, negated: bool) -> Option<Reach> {
        let executor = &self.stepper.executor;
        let form = executor.times.form(executor.machine.samples.get(sample)?.value).ok()?;
        self.path(false)?;
        let Form { plus, minus, offset } = if negated { form.negated() } else { form };
        let ((later, by), (earlier, less)) = (self.trail.moment(plus, offset), self.trail.moment(minus, 0));
        let least = self.trail.earliest(later, ..)?[earlier].filter(|_| !self.has_loop_between(earlier, later));
        Some(least.map_or(UNBOUNDED, |(units, slivers)| (i128::from(by - less) - units, slivers == 0)))
    }

    /// A loop that surely takes time, in which nothing looks at the earlier instant.
    fn has_loop_between(&self, earlier: usize, later: usize) -> bool {
        let seen_last = self.trail.constraints.iter().rposition(|&(a, b, _)| a == earlier || b == earlier);
        let holders = |visit: &Visit| {
            (1..visit.moments.len()).filter(|&point| visit.moments[point].0 == earlier).collect::<Vec<_>>()
        };
        let blind = |visit: &Visit| {
            let mut zone = visit.zone.clone();
            holders(visit).into_iter().for_each(|point| zone.free(point));
            zone
        };
        let mut alike: HashMap<_, Vec<&Visit>> = HashMap::new();
        let mut loops = Vec::new();
        for visit in
            self.visits.iter().filter(|visit| Some(visit.constraints) > seen_last && !holders(visit).is_empty())
        {
            let (others, zone) = (alike.entry((&visit.key, holders(visit))).or_default(), blind(visit));
            loops.extend(
                others.iter().take(MOST_LOOPS).find(|first| blind(first).is_within(&zone)).map(|first| (*first, visit)),
            );
            others.push(visit);
        }
        loops.sort_by_key(|(first, last)| std::cmp::Reverse(last.constraints - first.constraints));
        loops.into_iter().take(MOST_LOOPS).any(|(first, last)| {
            let ((start, by), (end, plus)) = (first.moments[NOW], last.moments[NOW]);
            // What comes after the loop may make a mere wait take time, but only once.
            let takes_time =
                self.trail.earliest(start, first.constraints..last.constraints).and_then(|after| after[end]);
            takes_time.is_some_and(|(units, _)| units + i128::from(plus - by) > 0)
                && self.trail.earliest(end, last.constraints..).is_some_and(|after| after[later].is_some())
        })
    }
}
