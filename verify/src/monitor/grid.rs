//! Counts the times of a run and the bounds of a formula in one unit, so that a monitor needs integers alone.

use super::instants::{Cut, FIRST, LAST};
use crate::arithmetic::{Amount, Ratio};
use crate::timeline::Units;
use horolog_vm::Program;
use horolog_vm::formula::{Formula, Term};
use horolog_vm::history::Known;
use num_integer::Integer;
use num_traits::ToPrimitive;

/// A formula can single out an instant just after another, even in a model that cannot.
const LEAST_EPSILON_BITS: u32 = 8;
/// Counts below this leave room for the sums of all the windows that a formula can nest.
const MOST: i128 = 1 << 112;

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    clock: Units,
    units: Units,
    /// The difference in cuts that one tick of the clock makes.
    per_tick: i128,
    most_ticks: i128,
    pub discrete: bool,
}

impl Grid {
    /// `None` if the unit would be too fine.
    pub fn new(program: &Program, formula: &Formula) -> Option<Self> {
        let clock = Units::clock(program);
        let mut units = clock;
        if !program.discrete {
            let mut ticks = num_bigint::BigInt::from(clock.ticks);
            formula.visit(&mut |term| {
                if let Term::Number(number) = term {
                    ticks = ticks.lcm(number.denom());
                }
            });
            units =
                Units { ticks: ticks.to_i128()?, epsilon_bits: clock.epsilon_bits.max(LEAST_EPSILON_BITS), ..clock };
        }
        Self::counting(clock, units, program.discrete)
    }

    /// One that counts this time as well.
    pub fn holding(self, time: &Ratio) -> Option<Self> {
        let ticks = time.big().denom().lcm(&self.units.ticks.into()).to_i128()?;
        Self::counting(self.clock, Units { ticks, ..self.units }, self.discrete)
            .filter(|finer| finer.at_least(&time.clone().into(), false).is_some())
    }

    fn counting(clock: Units, units: Units, discrete: bool) -> Option<Self> {
        let per_tick = (units.ticks / clock.ticks).checked_mul(2 << units.epsilon_bits)?;
        Some(Self { clock, units, per_tick, most_ticks: MOST / per_tick, discrete })
    }

    /// Whether it can count all readings of the clock up to this one.
    pub fn fits(self, time: i128) -> bool {
        self.clock.split(time).0 < self.most_ticks
    }

    /// Just before a reading of the clock that fits.
    #[inline]
    pub fn before(self, time: i128) -> Cut {
        if self.clock.epsilon_bits == 0 {
            return time * self.per_tick;
        }
        let (ticks, parts) = self.clock.split(time);
        ticks * self.per_tick + 2 * parts
    }

    /// Where one multiplication of words does for readings that are whole ticks up to `latest`: the bits that are
    /// clear in those, and the factor.
    pub fn in_words(self, latest: i128) -> Option<(i64, i64)> {
        let bits = self.clock.epsilon_bits;
        i64::try_from(latest).ok()?;
        Some((!(-1i64).checked_shl(bits)?, (self.per_tick >> bits).try_into().ok()?))
    }

    /// Just before the least instant that is at least, or if `open` more than, this. `None` if that is off the grid.
    pub fn at_least(self, bound: &Amount, open: bool) -> Option<Cut> {
        let (count, exact) = self.units.held(bound);
        let count = Some(count).filter(|count| count.unsigned_abs() < MOST as u128 && (exact || self.discrete))?;
        Some(if self.discrete { 2 * (count + i128::from(open || !exact)) } else { 2 * count + i128::from(open) })
    }

    /// Where the part of the run that is known ends.
    pub fn end(self, known: &Known<Amount>) -> Option<Cut> {
        known.time().map_or(Some(LAST), |time| self.at_least(time, matches!(known, Known::Through(_))))
    }

    pub fn known(self, end: Cut) -> Known<Amount> {
        match self.discrete {
            true => Known::Through(self.units.amount((end - 1) >> 1)),
            false if end & 1 == 0 => Known::Before(self.units.amount(end >> 1)),
            false => Known::Through(self.units.amount(end >> 1)),
        }
    }

    /// The last reading of the clock that is not after a cut.
    pub fn reading(self, cut: Cut) -> i128 {
        match cut {
            FIRST | LAST => cut,
            _ if self.clock.epsilon_bits == 0 => cut.div_euclid(self.per_tick),
            _ => self.clock.held(&self.units.amount(cut >> 1)).0,
        }
    }

    /// Later than all that it can count.
    pub fn horizon(self) -> Cut {
        MOST
    }
}
