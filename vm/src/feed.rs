//! The recorded inputs of a run, as one stream of entries: the instants, each followed by what changes at it.
//!
//! Bytecode counts the entries that it has taken, and asks for the next by that count. So a machine's memory says
//! how far it has read, and a machine that was restored needs only a new [`Feed`], which starts from the beginning.

use crate::{Diagnostic, Machine, Scale, header, wide};

/// The kinds of [`Entry`], which `NextEntry` gives.
pub mod kind {
    /// There are no more.
    pub const END: u32 = 0;
    /// The next cannot be had. The run must stop with `Reason::Feed`.
    pub const OBSTACLE: u32 = 1;
    /// What follows happens at this later time.
    pub const TIME: u32 = 2;
    /// The location of column `n` gets a value at kind `FIRST_COLUMN + n`.
    pub const FIRST_COLUMN: u32 = 3;
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub kind: u32,
    /// A time as the clock counts it, or a value as memory holds it.
    pub held: i128,
}

/// Why an entry cannot be had.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub diagnostic: Diagnostic,
    /// A scale at which it could.
    pub remedy: Option<Scale>,
}

/// Gives the same entries each time that it is made, whatever the scale that holds them.
pub trait Feed: Send {
    /// Adds the next few entries, or none at the end. An obstacle comes after those that were added.
    fn fill(&mut self, entries: &mut Vec<Entry>) -> Result<(), Box<Obstacle>>;
}

#[derive(Default)]
pub(crate) struct Feeding {
    feed: Option<Box<dyn Feed>>,
    entries: Vec<Entry>,
    /// How many came before these.
    passed: u64,
    /// It matters only if the run gets that far.
    pub obstacle: Option<Box<Obstacle>>,
}

impl Feeding {
    #[inline(always)]
    fn at_hand(&self, position: u64) -> Option<Entry> {
        self.entries.get(usize::try_from(position.wrapping_sub(self.passed)).ok()?).copied()
    }

    fn read_up_to(&mut self, position: u64) -> Entry {
        while let Some(feed) = &mut self.feed {
            self.passed += self.entries.len() as u64;
            self.entries.clear();
            self.obstacle = feed.fill(&mut self.entries).err();
            if self.obstacle.is_some() || self.entries.is_empty() {
                self.feed = None;
            }
            if let Some(entry) = self.at_hand(position) {
                return entry;
            }
        }
        Entry { kind: if self.obstacle.is_some() { kind::OBSTACLE } else { kind::END }, held: 0 }
    }
}

impl Machine {
    pub fn set_feed(&mut self, feed: Box<dyn Feed>) {
        self.feeding = Feeding { feed: Some(feed), ..Feeding::default() };
    }

    #[inline]
    pub fn next_entry(&mut self, taken: i64) -> i64 {
        match self.feeding.at_hand(taken as u64) {
            Some(entry) => self.hand_over(entry),
            None => self.read_entry(taken),
        }
    }

    /// Is kept apart so that the usual case saves no registers.
    #[inline(never)]
    fn read_entry(&mut self, taken: i64) -> i64 {
        let entry = self.feeding.read_up_to(taken as u64);
        self.hand_over(entry)
    }

    #[inline(always)]
    fn hand_over(&mut self, entry: Entry) -> i64 {
        let (header, at) = (self.memory.header_mut(), header::DETAILS as usize);
        [header[at], header[at + 1]] = wide::split(entry.held);
        entry.kind.into()
    }
}
