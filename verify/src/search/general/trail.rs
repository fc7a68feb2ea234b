//! Gathers all that a path asks of its times, with nothing forgotten, and finds times that will do.

use super::times::Form;
use super::zone::{Bound, NOW, ZERO, at_most};
use crate::arithmetic::{Amount, Ratio};
use crate::search::{Answer, Path, Step};
use crate::timeline::Units;
use std::collections::VecDeque;
use std::slice::SliceIndex;

/// One of the path's instants, plus a number. The first is time 0.
pub type Moment = (usize, i64);

/// The first instant less the second is within the bound.
type Constraint = (usize, usize, Bound);

/// A count of the clock's units, and of a positive length that is as small as need be.
type Value = (i128, i64);

#[derive(Clone, Copy)]
enum Told {
    Candidate(u64),
    /// The first moment less the second. `None` lingers.
    Delay(Option<[Moment; 2]>),
}

struct Taken {
    process: u32,
    time: Moment,
    turns: u32,
    told: Vec<Told>,
}

pub struct Trail {
    /// For each point of the zone.
    pub moments: Vec<Moment>,
    instants: usize,
    pub constraints: Vec<Constraint>,
    start: Vec<Told>,
    steps: Vec<Taken>,
}

impl Trail {
    pub fn new() -> Self {
        Self { moments: vec![(0, 0); 2], instants: 1, constraints: Vec::new(), start: Vec::new(), steps: Vec::new() }
    }

    pub fn note(&mut self, a: usize, b: usize, bound: Bound) {
        let ((a, by), (b, less)) = (self.moments[a], self.moments[b]);
        self.constraints.push((a, b, bound - 2 * (by - less)));
    }

    pub fn add_point(&mut self, from: usize, least: i64, most: Option<i64>) {
        let (instant, offset) = self.moments[from];
        if most == Some(least) {
            return self.moments.push((instant, offset + least));
        }
        self.moments.push((self.instants, 0));
        self.instants += 1;
        let new = self.moments.len() - 1;
        self.note(from, new, at_most(-least));
        most.into_iter().for_each(|most| self.note(new, from, at_most(most)));
    }

    pub fn elapse(&mut self) {
        self.add_point(NOW, 0, None);
        self.moments.swap_remove(NOW);
    }

    /// Goes on with the points of the next state.
    pub fn rename(&mut self, origins: &[(usize, i64)]) {
        self.moments = origins.iter().map(|&(point, by)| (self.moments[point].0, self.moments[point].1 + by)).collect();
    }

    pub fn moment(&self, point: usize, by: i64) -> Moment {
        (self.moments[point].0, self.moments[point].1 + by)
    }

    pub fn begin_step(&mut self, process: u32, now: Form) {
        self.steps.push(Taken { process, time: self.moment(now.plus, now.offset), turns: 0, told: Vec::new() });
    }

    /// With `None` if it is not part of the path.
    pub fn end_step(&mut self, turns: Option<u32>) {
        let step = self.steps.pop();
        self.steps.extend(step.zip(turns).map(|(step, turns)| Taken { turns, ..step }));
    }

    fn tell(&mut self, told: Told) {
        self.steps.last_mut().map_or(&mut self.start, |step| &mut step.told).push(told);
    }

    pub fn candidate(&mut self, candidate: u64) {
        self.tell(Told::Candidate(candidate));
    }

    pub fn delay(&mut self, length: Option<Form>) {
        self.tell(Told::Delay(length.map(|form| [self.moment(form.plus, form.offset), self.moment(form.minus, 0)])));
    }

    /// The least distance of each instant after `from` that the constraints at these positions allow, where there is a
    /// least. `None` if they contradict each other.
    pub fn earliest(
        &self,
        from: usize,
        positions: impl SliceIndex<[Constraint], Output = [Constraint]>,
    ) -> Option<Vec<Option<Value>>> {
        let mut pushes = vec![Vec::new(); self.instants];
        self.constraints[positions].iter().for_each(|&(a, b, bound)| pushes[a].push((b, bound)));
        let (mut values, mut lengths) = (vec![None::<Value>; self.instants], vec![0; self.instants]);
        let (mut pending, mut is_pending) = (VecDeque::from([from]), vec![false; self.instants]);
        values[from] = Some((0, 0));
        while let Some(a) = pending.pop_front() {
            is_pending[a] = false;
            let (units, slivers) = values[a]?;
            for &(b, bound) in &pushes[a] {
                let least = Some((units - i128::from(bound >> 1), slivers + 1 - (bound & 1)));
                if least > values[b] {
                    (values[b], lengths[b]) = (least, lengths[a] + 1);
                    if b == from || lengths[b] > self.instants {
                        return None;
                    }
                    pending.extend((!std::mem::replace(&mut is_pending[b], true)).then_some(b));
                }
            }
        }
        Some(values)
    }

    /// The path at its earliest, if there are times for it at all.
    pub fn path(&self, clock: Units, end: Moment) -> Option<Path> {
        let values: Vec<_> = self.earliest(self.moments[ZERO].0, ..)?.into_iter().collect::<Option<_>>()?;
        let with_sliver = |sliver: &Amount| -> Vec<Amount> {
            values
                .iter()
                .map(|&(units, slivers)| clock.amount(units).plus(&sliver.times(&Ratio::integer(slivers))))
                .collect()
        };
        let fits = |instants: &Vec<Amount>| {
            self.constraints.iter().all(|&(a, b, bound)| {
                let most = instants[b].plus(&clock.amount((bound >> 1).into()));
                instants[a] < most || instants[a] == most && bound & 1 == 1
            })
        };
        // Half a tick reads best. Only a gap that is itself ε wide needs a part of that.
        let halvings = 0..=values.iter().map(|value| value.1 + 1).max()?.ilog2() + 1;
        let shares = halvings.map(|times| Ratio::fraction(1, 1 << times));
        let of_tick = shares.clone().skip(1).map(|share| Amount::from(&share * &Ratio::fraction(1, clock.ticks)));
        let of_epsilon = shares
            .map(|share| Amount { rational: Ratio::ZERO, epsilon: &share * &Ratio::fraction(1, clock.epsilon_parts) });
        let instants = of_tick.chain(of_epsilon).map(|sliver| with_sliver(&sliver)).find(fits)?;

        let time = |(instant, by): Moment| instants[instant].plus(&clock.amount(by.into()));
        let answer = |told: &Told| match *told {
            Told::Candidate(candidate) => Answer::Candidate(candidate),
            Told::Delay(Some([end, start])) => Answer::Delay(time(end).plus(&time(start).negated()).exact()),
            Told::Delay(None) => Answer::Lingering,
        };
        let step = |Taken { process, time: at, turns, told }: &Taken| Step {
            time: time(*at).exact(),
            process: *process,
            turns: *turns,
            answers: told.iter().map(answer).collect(),
        };
        Some(Path {
            start: self.start.iter().map(answer).collect(),
            steps: self.steps.iter().map(step).collect(),
            end: time(end).exact(),
        })
    }
}
