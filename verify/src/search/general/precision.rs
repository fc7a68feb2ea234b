//! How much about each clock the zones must keep, as learnt from the comparisons that the model makes.
//!
//! Keeping too little only adds behaviours, so it can never make a requirement seem to hold. A search that meets a
//! comparison which it was not ready for starts again, so that in the end it has added none that matter.

use super::zone::{Bound, Ceiling};
use std::collections::BTreeSet;

/// A clock is given four times the range so many times, in the hope of finding its bounds.
const MOST_WIDENINGS: u32 = 8;

/// Stands for the words that have one role in all instances of a family, or in all records of a size.
pub type Class = u32;
/// Stands for one word of the state, or for a class of words on the heap.
pub type Cell = u32;

/// Zones are split so that in each, the difference of two cells is surely within this bound or surely not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagonal(pub Cell, pub Cell, pub Bound);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Ceiling(Class, Ceiling),
    Diagonal(Diagonal),
    /// The clock's own value matters, and is beyond its ceiling.
    Wider(Class),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Precision {
    ceilings: Vec<(Ceiling, u32)>,
    pub diagonals: BTreeSet<Diagonal>,
}

impl Precision {
    pub fn ceiling(&self, class: Class) -> Ceiling {
        self.entry(class).0
    }

    pub fn can_widen(&self, class: Class) -> bool {
        self.entry(class).1 < MOST_WIDENINGS
    }

    pub fn is_widened(&self, class: Class) -> bool {
        self.entry(class).1 > 0
    }

    fn entry(&self, class: Class) -> (Ceiling, u32) {
        self.ceilings.get(class as usize).copied().unwrap_or((Ceiling::DEAD, 0))
    }

    /// Meets a need that arose under the precision `used`. `longest` is the scale of the model's delays.
    pub fn meet(&mut self, need: Need, used: &Self, longest: i64) {
        let (class, wanted, widenings) = match need {
            Need::Diagonal(diagonal) => {
                self.diagonals.insert(diagonal);
                return;
            }
            Need::Ceiling(class, wanted) => (class, wanted, 0),
            Need::Wider(class) if used.can_widen(class) => {
                let (Ceiling { lower, upper }, widenings) = used.entry(class);
                let range = lower.max(upper).max(longest).max(1).saturating_mul(4).min(super::times::LARGEST);
                (class, Ceiling { lower: range, upper: range }, widenings + 1)
            }
            Need::Wider(_) => return,
        };
        let class = class as usize;
        self.ceilings.resize(self.ceilings.len().max(class + 1), (Ceiling::DEAD, 0));
        let (Ceiling { lower, upper }, count) = self.ceilings[class];
        self.ceilings[class] =
            (Ceiling { lower: lower.max(wanted.lower), upper: upper.max(wanted.upper) }, count.max(widenings));
    }
}
