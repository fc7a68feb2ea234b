//! What a search must know of a program that was lowered for exploring.
//!
//! Such a program has no scheduler: the words of `Program::state`, and the heap records that they lead to, are the
//! whole state, and whatever is dead in them is 0. Its `run` entry gives one *turn* to the process whose number is in
//! `header::CURRENT`. Any process may be given a turn in any state. One that has nothing to do *stutters*: it leaves
//! the state as it was and spends none of `header::BUDGET`. Any other turn is one step of the model.

use crate::conduct::Conduct;
use crate::program::Field;
use crate::symmetry::Symmetry;
use crate::{Diagnostic, Span, Type};

/// The words in which a turn says more about itself. The search zeroes them before it, and makes `ALARM` [`NEVER`].
pub mod turn {
    /// After a stutter, the time at which the process will have something to do, if nothing else changes.
    pub const ALARM: u32 = 0;
    /// With concrete time, 1 if the step ends a delay with no upper bound, and so may as well be left until later.
    pub const LINGERS: u32 = 1;
    /// How many further turns of the same process, which no other can see, have been made part of this one.
    pub const MERGED: u32 = 2;
    /// With symbolic time, the statement that is running: a position in `Program::choices`, plus 1.
    pub const LINE: u32 = 3;
    /// With symbolic time and reductions, 1 if an agent has written, or has read what another process could change,
    /// other than in a guard at which it then stopped.
    pub const EXPOSED: u32 = 4;
    pub const WORDS: u32 = 5;
}

pub const NEVER: i64 = i64::MAX;
/// What `header::BUDGET` holds before a turn. One that spends it all stops as uncovered, and ends the search: it
/// would cost as much in every state, and in each of the ways that it can go.
pub const TURN_BUDGET: i64 = 1 << 18;
/// The title of the stop at which a program that was lowered with symmetry finds that it must do without.
pub const ORDER_SHOWS: &str = "this `sum` may overflow if its terms come in another order";

#[derive(Clone, Debug, Default)]
pub struct Exploring {
    /// The address of the words of [`turn`].
    pub turn: u32,
    /// Side by side with `Program::processes`.
    pub standings: Vec<Standing>,
    /// All the words of `Program::state`.
    pub parts: Vec<Part>,
    /// For each observation, the type in which `Sample` gives its values.
    pub samples: Vec<Type>,
    /// Whether times are unknowns of a zone.
    pub symbolic: bool,
    /// With symbolic time, the variables that hold points in time, by position.
    pub instants: Vec<usize>,
    /// Whether anything can take time or read it.
    pub timed: bool,
    /// Whether no heap record outlasts a turn, and the only times in the state are those of [`Content::Until`]. With
    /// concrete time, `NOW` can then stay 0 while those count down.
    pub flat: bool,
    /// Whether some delay is so many ticks long that counting them off one by one would be slow.
    pub has_long_delays: bool,
    /// The properties, by position, of which some part has no process to watch it, each with the reason.
    pub uncovered: Vec<(usize, Diagnostic)>,
    pub symmetry: Symmetry,
    /// By the number of a process. It is empty unless the program is flat and optimised, and its time concrete.
    pub conducts: Vec<Conduct>,
}

/// When a process takes its turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Before anything else, and in order: a schedule, an invariant, or the clocks of a `race`.
    First,
    /// Like `First` at the start of the run, and then like `Step`.
    Cycle,
    /// In any order. Time passes only when all stutter.
    Step,
    /// Once all steps at an instant are done, and time is sure to pass before the next: it watches a property.
    Settled,
}

/// Some words for each instance of a family.
#[derive(Clone, Debug)]
pub struct Part {
    pub content: Content,
    /// What a message calls it.
    pub name: String,
    pub span: Span,
    pub indices: Vec<Type>,
    pub field: Field,
    pub words: u32,
}

impl Part {
    pub fn instances(&self) -> u64 {
        self.indices.iter().map(|index| index.size().unwrap_or(0)).fold(1, u64::saturating_mul)
    }

    /// Where one of its words is, for each instance.
    pub fn addresses(&self, word: u32) -> impl Iterator<Item = u32> + Clone + use<> {
        let Field { base, stride } = self.field;
        (0..self.instances() as u32).map(move |instance| base + instance * stride + word)
    }
}

/// Each holds a position in the program's list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Its values, or the root of its table if it is sparse.
    Variable(usize),
    /// A counter of tokens, or the root of a list.
    Place(usize),
    /// When the delay that a process is in ends.
    Until(usize),
    /// Whether it may last longer.
    Lingers(usize),
    /// The saved registers of an agent or an input.
    Frame(usize),
    /// Anything else of a process: where it will resume, or the firing that it is in.
    Process(usize),
    Other,
}

/// What `Sample` was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub observation: usize,
    /// The words of the indices.
    pub keys: Vec<i64>,
    pub value: i64,
}

/// A property's bit in the detail of a halt, which is set if it still waits for an answer. Properties that share a bit
/// only lose verdicts by it.
pub fn property_bit(property: usize) -> i64 {
    1 << (property % 60)
}
