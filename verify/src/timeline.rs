//! The history of a run, in the model's own numbers, as far as it is known.

use crate::arithmetic::{Amount, Linear, Ratio};
use crate::term::{Vague, Value};
use horolog_vm::formula::Read;
use horolog_vm::history::{BEFORE, Change, History, Known, Line, Signal};
use horolog_vm::{Program, Scale, Type, wide};
use std::sync::LazyLock;

/// Of a sparse location that has not been written.
static UNTOUCHED: LazyLock<Signal> = LazyLock::new(|| Signal::constant(Change::INITIAL));

/// Converts between numbers and the integers that hold them.
#[derive(Clone, Copy, Debug)]
pub struct Units {
    pub ticks: i128,
    pub epsilon_bits: u32,
    pub epsilon_parts: i128,
}

#[derive(Clone)]
pub struct Timeline<'a> {
    pub program: &'a Program,
    pub history: &'a History,
    pub clock: Units,
    pub known: Known<Amount>,
    /// The last reading of the clock at which a change counts.
    last: i128,
}

impl Units {
    pub const WHOLE: Self = Self { ticks: 1, epsilon_bits: 0, epsilon_parts: 1 };

    pub fn of(ty: Type, scale: &Scale) -> Self {
        let Scale { ticks, epsilon_bits, epsilon_parts, .. } = *scale;
        if ty.is_exact() { Self { ticks, epsilon_bits, epsilon_parts: epsilon_parts.into() } } else { Self::WHOLE }
    }

    pub fn clock(program: &Program) -> Self {
        if program.discrete { Self::WHOLE } else { Self::of(Type::Time, &program.scale) }
    }

    /// The count of ticks, and of parts of ε.
    #[inline]
    pub fn split(self, held: i128) -> (i128, i128) {
        let parts = if self.epsilon_bits == 0 {
            0
        } else {
            i128::from((held as i64) << (64 - self.epsilon_bits) >> (64 - self.epsilon_bits))
        };
        (held.saturating_sub(parts) >> self.epsilon_bits, parts)
    }

    pub fn amount(self, held: i128) -> Amount {
        let (ticks, parts) = self.split(held);
        Amount { rational: Ratio::fraction(ticks, self.ticks), epsilon: Ratio::fraction(parts, self.epsilon_parts) }
    }

    /// The greatest integer that holds no more than this, saturated, and whether it holds just that.
    pub fn held(self, amount: &Amount) -> (i128, bool) {
        let (ticks, on_tick) = amount.rational.count(self.ticks);
        let (parts, on_part) = if on_tick { amount.epsilon.count(self.epsilon_parts) } else { (i128::MAX, false) };
        let room = (1i128 << self.epsilon_bits) / 2;
        let fitted = parts.clamp(-room.max(1), (room - 1).max(0));
        let held = ticks.checked_mul(1 << self.epsilon_bits).and_then(|held| held.checked_add(fitted));
        let beyond = if ticks < 0 { i128::MIN } else { i128::MAX };
        held.map_or((beyond, false), |held| (held, on_part && fitted == parts && (room > 0 || parts == 0)))
    }

    /// If this is some ε after a rational, the instant before it. No other lies between the two.
    #[inline]
    pub fn instant_before(self, held: i128) -> Option<i128> {
        let parts = self.split(held).1;
        (parts > 0).then(|| held - parts.min(self.epsilon_parts))
    }
}

impl<'a> Timeline<'a> {
    pub fn new(program: &'a Program, history: &'a History, known: Known<Amount>) -> Self {
        let clock = Units::clock(program);
        let known = match known {
            // What lies between two instants that are ε apart depends on whether something changes at the second.
            Known::Before(time) if time.epsilon.sign().is_gt() => {
                Known::Through(Amount { epsilon: &Amount::from(time.epsilon).ceil() - &Ratio::ONE, ..time })
            }
            Known::Through(time) => Known::Through(Amount { epsilon: time.epsilon.floor(), ..time }),
            known => known,
        };
        let last = match &known {
            Known::Before(time) => Some(clock.held(time)).map_or(0, |(held, exact)| held - i128::from(exact)),
            Known::Through(time) => clock.held(time).0,
            Known::ForEver => i128::MAX,
        };
        Self { program, history, clock, known, last: last.max(BEFORE) }
    }

    /// The position of a probe's signal, or `None` if an index is outside its sort.
    pub fn position(&self, probe: usize, indices: impl Iterator<Item = Option<i64>>) -> Option<usize> {
        let probe = &self.program.probes[probe];
        let instance = probe.indices.iter().zip(indices).try_fold(0, |instance, (ty, index)| {
            let ((lo, hi), index) = (ty.bounds()?, index?);
            (lo..=hi).contains(&index).then(|| instance * (hi.abs_diff(lo) as usize + 1) + index.abs_diff(lo) as usize)
        })?;
        Some(probe.first? as usize + instance)
    }

    pub fn signal(&self, probe: usize, indices: &[Amount]) -> Option<&'a Signal> {
        if self.program.probes[probe].first.is_some() {
            return Some(&self.history.signals[self.position(probe, indices.iter().map(Amount::to_i64))?]);
        }
        let keys = self.keys(&self.program.probes[probe].indices, indices);
        let written = self.history.keyed.get(&(probe as u32)).zip(keys).and_then(|(signals, keys)| signals.get(&keys));
        Some(written.unwrap_or(&UNTOUCHED))
    }

    /// The words that hold some indices, if any can.
    pub fn keys(&self, types: &[Type], indices: &[Amount]) -> Option<Vec<i64>> {
        let mut keys = Vec::new();
        for (&ty, index) in types.iter().zip(indices) {
            let (held, exact) = Units::of(ty, &self.program.scale).held(index);
            let width = wide::width(ty, &self.program.scale);
            (exact && (width == 2 || i64::try_from(held).is_ok())).then_some(())?;
            keys.extend(&wide::split(held)[..width]);
        }
        Some(keys)
    }

    /// The signals of all a probe's instances.
    pub fn signals(&self, probe: usize) -> impl Iterator<Item = &'a Signal> + use<'a> {
        let keyed = self.history.keyed.get(&(probe as u32)).into_iter().flat_map(|signals| signals.values());
        self.history.signals[self.program.probes[probe].signals()].iter().chain(keyed)
    }

    /// The changes that are known. There is at least one.
    pub fn changes(&self, signal: &'a Signal) -> &'a [Change] {
        match signal.changes.last() {
            Some(last) if last.time <= self.last => &signal.changes,
            _ => &signal.changes[..=latest(&signal.changes, self.last)],
        }
    }

    /// The last instant before a change, where that leaves a hole.
    #[inline]
    pub fn hole_before(&self, previous: &Change, change: &Change) -> Option<i128> {
        self.clock.instant_before(change.time).map(|instant| instant.max(previous.time))
    }

    /// The value that a change brings, at a time until the next. `None` is a sparse location's initial value.
    pub fn value(&self, read: &Read, signal: &Signal, position: usize, time: &Linear) -> Option<Value> {
        let (Change { time: start, value }, line) = (signal.changes[position], signal.line(position));
        let ty = self.program.probes[read.probe].ty;
        let number = |held: i128| match line.float || ty == Type::Float {
            true => Ratio::from_f64(f64::from_bits(held as u64)).map(Amount::from),
            false => Some(Units::of(ty, &self.program.scale).amount(held)),
        };
        let on_line = || {
            let mut number = Linear::from(number(value)?);
            if line.slope != 0 {
                let per_count = match line.float {
                    true => Ratio::from_f64(f64::from_bits(line.slope as u64))?,
                    false => Ratio::fraction(line.slope, if ty.is_exact() { self.program.scale.unit() } else { 1 }),
                };
                let slope = &per_count * &Ratio::fraction(self.clock.ticks << self.clock.epsilon_bits, 1);
                number = number.plus(&time.shifted(&self.clock.amount(start).negated()).times(&slope));
            }
            Some(if line.divisor == Line::FLAT.divisor {
                number
            } else {
                number.over(&Ratio::fraction(line.divisor, 1))
            })
        };
        Some(match value {
            Change::INITIAL => return None,
            Change::UNDEF => Value::Undef,
            Change::FAULT => Value::Vague(Vague::Fault),
            _ => on_line().map_or(Value::Vague(Vague::Fault), Value::Number),
        })
    }
}

/// The position of the last change that is no later than a reading of the clock, or else of the first.
pub fn latest(changes: &[Change], time: i128) -> usize {
    changes.partition_point(|change| change.time <= time).saturating_sub(1)
}
