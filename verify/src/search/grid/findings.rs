//! What turns show besides their successors.

use crate::search::tally::{Tally, reaches};
use horolog_vm::exploring::Sample;
use horolog_vm::{Diagnostic, Scale, Type};

/// Why the search cannot go on.
#[derive(Clone, Debug)]
pub enum Ending {
    Stopped {
        site: u32,
        detail: i64,
    },
    Refine(Scale),
    OutOfMemory,
    /// A turn has spent its budget, or made too many choices.
    Endless,
    Interrupted,
}

#[derive(Default)]
pub struct Findings {
    pub uncovered: Option<Diagnostic>,
    pub settles: bool,
    pub unanswered: i64,
    pub tally: Tally,
}

impl Findings {
    pub fn observe(&mut self, Sample { observation, keys, value }: Sample, types: &[Type]) {
        self.tally.include((observation, keys), reaches(value, types[observation]).map(Some));
    }

    pub fn absorb(&mut self, later: Self) {
        self.uncovered = self.uncovered.take().or(later.uncovered);
        self.settles |= later.settles;
        self.unanswered |= later.unanswered;
        self.tally.absorb(later.tally);
    }
}
