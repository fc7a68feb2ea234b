//! Takes a search through the pieces of a run, in each of which a signal has one value.
//!
//! Now and then it asks whether all the pieces that are left, taken as one in which the signal has any value, could add
//! to the answer. Mostly they cannot: the first response is the only one that counts. That keeps nested quantifiers over
//! time near linear in the length of the run.

use super::plan::Slot;
use super::search::{Agenda, Answer, Flow, Search, Stop, linear};
use crate::arithmetic::{Amount, Bounds, Linear};
use crate::term::{Vague, Value};
use crate::timeline::latest;
use horolog_vm::Type;
use horolog_vm::formula::{Read, Term};
use horolog_vm::history::{BEFORE, Change, Signal};
use std::collections::HashMap;
use std::ops::Range;

/// An instant that a negation is tied to spans no more changes of a signal than this.
const NARROW: usize = 4;
/// For fewer pieces than this, the least and greatest value are not worth finding.
const MANY_PIECES: usize = 8;

/// For a signal, by its address, and a direction: the positions of the least and greatest value from each position on.
/// `None` where one of the values is no plain number.
#[derive(Default)]
pub struct Extremes(HashMap<(usize, bool), Vec<Option<[u32; 2]>>>);

/// Some pieces in a row, which a search is to enter as one.
struct Stretch {
    pieces: Range<usize>,
    /// Unless it is one piece, whether it lies towards the end of the run.
    onwards: Option<bool>,
}

impl<'a> Search<'a> {
    pub fn read(&mut self, slot: Slot, read: &Read, rest: Agenda<'_>, answer: &mut Answer) -> Flow {
        let mut numbers = match linear(self.evaluator().numbers(read.indices.iter().chain(&read.time)))? {
            Ok(numbers) => numbers,
            Err(vague) => return self.fill(slot, Value::Vague(vague), rest, answer),
        };
        let time =
            numbers.split_off(read.indices.len()).pop().unwrap_or_else(|| self.timeline.clock.amount(BEFORE).into());
        let indices: Vec<_> = linear(numbers.iter().map(|index| index.as_constant().cloned()).collect())?;
        let Some(signal) = self.timeline.signal(read.probe, &indices) else {
            return self.fill(slot, Value::Vague(Vague::Fault), rest, answer);
        };
        // The number of negations around the innermost quantifier that moves this time.
        let movers = time.terms.iter().filter(|term| self.plan.unknowns[term.0]);
        let binder = movers.map(|term| self.plan.negations[term.0]).max().unwrap_or(0);
        let Some(bounds) = self.bounds(&time) else { return Ok(()) };
        let changes = self.timeline.changes(signal);
        let pieces = self.pieces(changes, &bounds);
        let known = self.while_known(&time).filter(|_| read.time.is_some());
        let reaches_future = known.is_some()
            && bounds.upper.as_ref().zip(self.timeline.known.time()).is_none_or(|((upper, _), end)| upper >= end);

        self.within(known.clone().filter(|_| reaches_future), |this| {
            this.sweep(changes, pieces.clone(), 1, answer, &mut |this, stretch, answer| {
                let span = this.span(changes, &pieces, &stretch.pieces, &time);
                this.within(span, |this| match stretch.onwards {
                    Some(onwards) => {
                        this.enter_many(slot, read, signal, &stretch.pieces, onwards, binder, rest, answer)
                    }
                    None => this.enter_one(slot, read, signal, stretch.pieces.start, &time, binder, rest, answer),
                })
            })
        })?;
        match known.filter(|_| reaches_future) {
            Some((form, strict)) => self
                .within([(form.negated(), !strict)], |this| this.fill(slot, Value::Vague(Vague::Future), rest, answer)),
            None => Ok(()),
        }
    }

    #[expect(clippy::too_many_arguments)]
    fn enter_one(
        &mut self,
        slot: Slot,
        read: &Read,
        signal: &'a Signal,
        piece: usize,
        time: &Linear,
        binder: u32,
        rest: Agenda<'_>,
        answer: &mut Answer,
    ) -> Flow {
        let initial = || self.evaluator().value(read.initial.as_ref().unwrap_or(&Term::Undef));
        let value = linear(self.timeline.value(read, signal, piece, time).or_else(initial))?;
        let changes = self.timeline.changes(signal);
        let hole = changes.get(piece + 1).and_then(|next| self.timeline.hole_before(&changes[piece], next));
        let Some(last) = hole else { return self.fill(slot, value, rest, answer) };
        let beyond = time.shifted(&self.timeline.clock.amount(last).negated());
        self.within([(beyond.clone(), false)], |this| this.fill(slot, value, rest, answer))?;
        self.within([(beyond.negated(), true)], |this| this.fill(slot, Value::Vague(Vague::Hole(binder)), rest, answer))
    }

    /// Goes on with a value that stands for all that the signal has in these pieces.
    #[expect(clippy::too_many_arguments)]
    fn enter_many(
        &mut self,
        slot: Slot,
        read: &Read,
        signal: &'a Signal,
        pieces: &Range<usize>,
        onwards: bool,
        binder: u32,
        rest: Agenda<'_>,
        answer: &mut Answer,
    ) -> Flow {
        let (ty, changes) = (self.timeline.program.probes[read.probe].ty, self.timeline.changes(signal));
        let is_plain = ty != Type::Bool && signal.is_flat() && binder == answer.negations;
        let extremes = (is_plain && pieces.len() >= MANY_PIECES).then(|| {
            let key = (std::ptr::from_ref(signal).addr(), onwards);
            let all = self.extremes.0.entry(key).or_insert_with(|| running_extremes(changes, ty, onwards));
            all[if onwards { pieces.start } else { pieces.end - 1 }]
        });
        let values = extremes
            .flatten()
            .map(|both| both.map(|at| self.timeline.value(read, signal, at as usize, &Amount::ZERO.into())));
        let Some([Some(Value::Number(least)), Some(Value::Number(greatest))]) = values else {
            return self.meet_anyhow(slot, rest, answer);
        };
        let unknown = Linear::unknown(slot);
        let range = [(least.minus(&unknown), false), (unknown.minus(&greatest), false)];
        self.within(range, |this| this.fill(slot, Value::Number(unknown), rest, answer))
    }

    /// `again` is the agenda that starts with this goal.
    pub fn narrow(
        &mut self,
        slot: Slot,
        probes: &[(usize, Option<Vec<Term>>)],
        again: Agenda<'_>,
        rest: Agenda<'_>,
        answer: &mut Answer,
    ) -> Flow {
        let time = Linear::unknown(slot);
        let Some(bounds) = self.bounds(&time) else { return Ok(()) };
        let mut busiest = (&[][..], 0..0);
        for (probe, indices) in probes {
            let one = indices
                .as_ref()
                .and_then(|indices| self.timeline.signal(*probe, &self.evaluator().constants(indices)?));
            for signal in one.into_iter().chain(self.timeline.signals(*probe).take_while(|_| one.is_none())) {
                let changes = self.timeline.changes(signal);
                let pieces = self.pieces(changes, &bounds);
                if pieces.len() > busiest.1.len() {
                    busiest = (changes, pieces);
                }
            }
        }
        let (changes, pieces) = busiest;
        if pieces.len() <= NARROW + 1 {
            return self.meet(rest, answer);
        }
        self.sweep(changes, pieces.clone(), NARROW, answer, &mut |this, stretch, answer| {
            let span = this.span(changes, &pieces, &stretch.pieces, &time);
            this.within(span, |this| this.meet(if stretch.onwards.is_some() { rest } else { again }, answer))
        })
    }

    fn bounds(&self, time: &Linear) -> Option<Bounds> {
        match time.as_constant() {
            Some(instant) => {
                Some(Bounds { lower: Some((instant.clone(), false)), upper: Some((instant.clone(), false)) })
            }
            None => self.sorts.bounds(&self.context, time),
        }
    }

    /// The pieces that a time within these bounds can lie in.
    fn pieces(&self, changes: &[Change], bounds: &Bounds) -> Range<usize> {
        let clock = self.timeline.clock;
        let first = bounds.lower.as_ref().map_or(0, |(lower, _)| latest(changes, clock.held(lower).0));
        let last = bounds.upper.as_ref().map_or(changes.len() - 1, |(upper, open)| {
            let (held, exact) = clock.held(upper);
            latest(changes, held.saturating_sub((exact && *open).into()))
        });
        first..last + 1
    }

    /// What confines a time, which is in one of `all` the pieces, to `some` of them.
    fn span(
        &self,
        changes: &[Change],
        all: &Range<usize>,
        some: &Range<usize>,
        time: &Linear,
    ) -> impl Iterator<Item = (Linear, bool)> + use<> {
        let since = |piece: usize| time.shifted(&self.timeline.clock.amount(changes[piece].time).negated());
        let start = (some.start > all.start).then(|| (since(some.start).negated(), false));
        start.into_iter().chain((some.end < all.end).then(|| (since(some.end), true)))
    }

    /// Enters the pieces, so many at a time: onwards from the one that is `near`, and then back from there.
    fn sweep(
        &mut self,
        changes: &[Change],
        pieces: Range<usize>,
        stride: usize,
        answer: &mut Answer,
        enter: &mut dyn FnMut(&mut Self, Stretch, &mut Answer) -> Flow,
    ) -> Flow {
        let near = self.near;
        let middle = pieces.start + latest(&changes[pieces.clone()], near);
        for (mut left, onwards) in [(middle..pieces.end, true), (pieces.start..middle, false)] {
            let (start, mut entered) = (self.work, 0u64);
            while !left.is_empty() {
                if entered >= 2 && entered.is_power_of_two() && left.len() > 2 * stride {
                    // Asking costs no more than a share of the work that it could save again.
                    let patience = 64 + (self.work - start) * (16 + entered) / (8 * entered);
                    let remainder = Stretch { pieces: left.clone(), onwards: Some(onwards) };
                    if !self.may_add(patience, answer, |this, answer| enter(this, remainder, answer)) {
                        break;
                    }
                }
                let length = stride.min(left.len());
                let pieces = if onwards { left.start..left.start + length } else { left.end - length..left.end };
                left = if onwards { pieces.end..left.end } else { left.start..pieces.start };
                entered += 1;
                self.near = changes[pieces.start].time;
                let flow = enter(self, Stretch { pieces, onwards: None }, answer);
                self.near = near;
                flow?;
            }
        }
        Ok(())
    }

    fn may_add(
        &mut self,
        patience: u64,
        answer: &mut Answer,
        search: impl FnOnce(&mut Self, &mut Answer) -> Flow,
    ) -> bool {
        let outer = (self.patience, answer.most);
        (self.patience, answer.most) = (self.patience.min(self.work + patience), 0);
        let flow: Result<(), Stop> = search(self, answer);
        (self.patience, answer.most) = outer;
        flow.is_err()
    }
}

fn running_extremes(changes: &[Change], ty: Type, onwards: bool) -> Vec<Option<[u32; 2]>> {
    let order = |a: u32, b: u32| {
        let [a, b] = [a, b].map(|at| changes[at as usize].value);
        if ty == Type::Float { f64::from_bits(a as u64).total_cmp(&f64::from_bits(b as u64)) } else { a.cmp(&b) }
    };
    let mut all = vec![None; changes.len()];
    let mut so_far: Option<[u32; 2]> = None;
    for step in 0..changes.len() {
        let position = if onwards { changes.len() - 1 - step } else { step };
        let Some(at) = u32::try_from(position).ok().filter(|_| changes[position].value > Change::INITIAL) else {
            break;
        };
        let [least, greatest] = so_far.unwrap_or([at; 2]);
        so_far = Some([
            std::cmp::min_by(least, at, |a, b| order(*a, *b)),
            std::cmp::max_by(greatest, at, |a, b| order(*a, *b)),
        ]);
        all[position] = so_far;
    }
    all
}
