//! What one pass of lowering learns that another part of it needed to know.
//!
//! A write must wake the guards that read it, and a place keeps only the counters that something asks for, whichever
//! is lowered first. So lowering runs again with what it has learnt, until it learns nothing new. Each pass lists
//! the fields and the readers afresh; the other facts only grow.

use super::layout::{Key, Shape};
use super::privacy::Toucher;
use super::watch::{Channel, Readers};
use crate::model::{PlaceId, VarId};
use horolog_vm::Scale;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default, PartialEq)]
pub struct Facts {
    pub scale: Scale,
    pub fields: BTreeMap<Key, Shape>,
    pub readers: BTreeMap<Channel, Readers>,
    pub marks: BTreeSet<Mark>,
    /// The least and greatest constant delay, bound or mean.
    pub delays: Option<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// A `Float` is rounded to the resolution.
    Rounds,
    /// So is one whose size shows only as the model runs.
    RoundsUnforeseen,
    /// A delay with no upper bound is drawn with the longest foreseen one as its mean.
    DrawsFromLongest,
    /// A member of the census at this position can be in no proper class.
    HasStrays(usize),
    MayBeUndef(VarId),
    AttributeMayBeUndef(String),
    /// Stands for the last two, for every name.
    AnythingMayBeUndef,
    /// The actor at this position takes tokens from the place.
    Consumes(PlaceId, usize),
    /// Something reads `head` or `ready`.
    Inspected(PlaceId),
    /// So many tokens can come to the place at once that its count may get near its limit.
    Flooded(PlaceId),
    /// The process uses `Arm`.
    Cancels(usize),
    /// A clause of the transition at this position asks about one of its arcs.
    NamesArcs(usize),
    /// For a search: see [`horolog_vm::exploring::Exploring`].
    Timed,
    Irregular,
    LongDelay,
    /// For a search: who reads or writes the variable.
    Touches(VarId, Toucher),
    /// For a search: who writes the variable, and what, if that is a constant.
    Writes(VarId, Toucher, Option<i64>),
    /// Too many families read this for a write to look at each.
    Crowded(Channel),
}

/// How much finer the resolution starts if some delays cannot be foreseen.
const CAUTION: f64 = 100.0;

/// All that lowering has chosen from the sizes of a model's numbers.
#[derive(PartialEq)]
pub struct Sizing {
    pub scale: Scale,
    delays: Option<(f64, f64)>,
    /// Whether each of `Rounds`, `RoundsUnforeseen` and `DrawsFromLongest` is marked.
    marks: [bool; 3],
    /// The places that may ask for a finer resolution.
    watched: Vec<Key>,
}

impl Sizing {
    /// Whether the choice would be the same if a delay of one size had the other.
    pub fn takes_alike(&self, a: f64, b: f64) -> bool {
        let [rounds, unforeseen, _] = self.marks;
        let caution = if unforeseen { CAUTION } else { 1.0 };
        let decade = |size: f64| (size.is_normal() && size > 0.0).then(|| Scale::decade(size / caution));
        if rounds { decade(a) == decade(b) } else { (a > 0.0) == (b > 0.0) }
    }

    /// Whether the code depends on no more of the numbers than their denominators and powers of ten.
    pub fn is_coarse(&self) -> bool {
        let [.., draws_from_longest] = self.marks;
        !(draws_from_longest || self.scale.wide)
    }
}

impl Facts {
    pub fn sizing(&self) -> Sizing {
        Sizing {
            scale: self.scale.clone(),
            delays: self.delays,
            marks: [Mark::Rounds, Mark::RoundsUnforeseen, Mark::DrawsFromLongest].map(|mark| self.has(mark)),
            watched: self.fields.keys().filter(|key| matches!(key, Key::Credit(_))).cloned().collect(),
        }
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }

    pub fn may_be_undef(&self, mark: Mark) -> bool {
        self.has(mark) || self.has(Mark::AnythingMayBeUndef)
    }

    /// How many take from the place, counting no further than 2.
    pub fn consumers(&self, place: PlaceId) -> usize {
        self.marks.range(Mark::Consumes(place, 0)..=Mark::Consumes(place, usize::MAX)).take(2).count()
    }

    pub fn foresee_delay(&mut self, delay: f64) {
        if delay.is_normal() && delay > 0.0 {
            self.delays = Some(self.delays.map_or((delay, delay), |(least, most)| (least.min(delay), most.max(delay))));
        }
    }

    /// The delay that the resolution is chosen for.
    pub fn finest_delay(&self) -> f64 {
        self.delays.map_or(1.0, |(least, _)| least) / if self.has(Mark::RoundsUnforeseen) { CAUTION } else { 1.0 }
    }

    /// Gives the scale a resolution if the model needs one. False if no scale can have it.
    pub fn choose_resolution(&mut self, by_hand: Option<&BigRational>) -> bool {
        let scale = match by_hand {
            _ if !self.has(Mark::Rounds) => return true,
            Some(resolution) => {
                self.scale.holding(resolution).map(|scale| Scale { resolution: by_hand.cloned(), ..scale })
            }
            None => self.scale.resolving(self.finest_delay()),
        };
        scale.map(|scale| self.scale = scale).is_some()
    }

    /// The resolution as a `Float`, and as a held number. Any will do for a pass that is the first to need one.
    pub fn resolution(&self) -> (f64, i128) {
        let Some(resolution) = &self.scale.resolution else { return (1.0, self.scale.unit()) };
        let held = resolution * BigRational::from_integer(self.scale.unit().into());
        (resolution.to_f64().unwrap_or(1.0), held.to_integer().to_i128().unwrap_or(i128::MAX))
    }
}
