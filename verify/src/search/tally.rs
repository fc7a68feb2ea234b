//! How far the samples of each observation go.

use super::symmetry::Canoniser;
use super::{Extreme, Extremes};
use crate::arithmetic::{Amount, Ratio};
use crate::timeline::Units;
use horolog_vm::{Program, Type};
use std::collections::BTreeMap;

/// An observation and the words of its indices.
pub type Observed = (usize, Vec<i64>);

/// How far a sample goes: a word, and whether it gets there.
pub type Reach = (i128, bool);
pub const UNBOUNDED: Reach = (i128::MAX, false);

/// For the negated sample, and then for the sample itself.
pub type Sides<T> = [T; 2];

/// A side is `None` until some run surely reaches something on it.
#[derive(Default)]
pub struct Tally(BTreeMap<Observed, Sides<Option<Reach>>>);

/// Of a sample that is a plain number.
pub fn reaches(word: i64, ty: Type) -> Sides<Reach> {
    let word = i128::from(ordered(word, ty));
    [(-word, true), (word, true)]
}

/// Turns the bits of a sample into an integer that compares as it does, and back.
fn ordered(word: i64, ty: Type) -> i64 {
    if ty == Type::Float && word < 0 { word ^ i64::MAX } else { word }
}

impl Tally {
    pub fn include(&mut self, observed: Observed, [low, high]: Sides<Option<Reach>>) {
        let known = self.0.entry(observed).or_default();
        *known = [known[0].max(low), known[1].max(high)];
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(observed, sides)| self.include(observed, sides));
    }

    pub fn sides(&self, observed: &Observed) -> Sides<Option<Reach>> {
        self.0.get(observed).copied().unwrap_or_default()
    }

    /// Makes one of the observations whose indices differ by a renaming.
    pub fn canonise(&mut self, canoniser: &Canoniser<'_>) {
        for ((observation, mut keys), sides) in std::mem::take(&mut self.0) {
            canoniser.canonise_keys(observation, &mut keys);
            self.include((observation, keys), sides);
        }
    }

    /// Its indices must be canonical. `suspected` tells how far samples may go, beyond what is sure.
    pub fn bounds(
        &self,
        program: &Program,
        types: &[Type],
        canoniser: Option<&Canoniser<'_>>,
        suspected: impl Fn(&Observed) -> Sides<Option<Reach>>,
    ) -> BTreeMap<Observed, Extremes> {
        let extreme = |ty: Type, sure: Option<Reach>, suspected: Option<Reach>, sign: i64| {
            let (word, is_met) = sure.or(suspected.and(Some((0, true))))?;
            let word = i128::from(sign) * word;
            let short = Amount { rational: Ratio::ZERO, epsilon: Ratio::integer(if is_met { 0 } else { -sign }) };
            let exact = || Units::of(ty, &program.scale).amount(word).plus(&short).exact();
            Some(match sure {
                Some(UNBOUNDED) => Extreme::Infinite,
                _ if suspected > sure => Extreme::Beyond(exact()),
                _ if ty == Type::Float => Extreme::Float(f64::from_bits(ordered(word as i64, ty) as u64)),
                _ => Extreme::Exact(exact()),
            })
        };
        let each = self.0.iter().filter_map(|(observed, &[low, high])| {
            let (ty, [lower, higher]) = (types[observed.0], suspected(observed));
            let (least, greatest) = (extreme(ty, low, lower, -1)?, extreme(ty, high, higher, 1)?);
            Some((observed.clone(), Extremes { least, greatest }))
        });
        canoniser.into_iter().fold(each.collect(), |bounds, canoniser| canoniser.spread(bounds))
    }
}
