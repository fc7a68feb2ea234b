//! What the turns of one process can do to the state of a flat program. Words are named by their addresses.

/// A counter of tokens is taken to stay at or below this, and so never to overflow.
pub const MOST_TOKENS: i64 = 1 << 62;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conduct {
    /// If each counter is within its bounds, a turn changes them and is a step. Else it stutters. That is all it does.
    Counts(Vec<Counter>),
    /// A footprint for each value of the process's point, or one for all.
    Touches(Vec<Footprint>),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub address: u32,
    pub least: i64,
    pub greatest: i64,
    pub change: i64,
}

impl Counter {
    pub fn untouched(address: u32) -> Self {
        Self { address, least: 0, greatest: MOST_TOKENS, change: 0 }
    }

    pub fn admits(&self, tokens: i64) -> bool {
        (self.least..=self.greatest).contains(&tokens)
    }

    pub fn is_tested(&self) -> bool {
        self.least > 0 || self.greatest < MOST_TOKENS
    }
}

/// All that a turn may read or write, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
}

/// Of things that are listed as footprints are, the one for a process's present point.
#[inline]
pub fn at_point<T>(list: &[T], point: impl FnOnce() -> i64) -> Option<&T> {
    if let [only] = list { Some(only) } else { list.get(usize::try_from(point()).ok()?) }
}
