//! Where a run can be steered and watched from outside.

use crate::program::{Storage, Variable};
use crate::remark::Remark;
use crate::report::value::{Decoder, address, instances};
use crate::service::Event;
use crate::{Memory, Program, Span};

/// Decides the points that a model leaves open. Each method is told what the model's own policy proposes, and an
/// answer out of bounds counts as the nearest one within them.
pub trait Chooser: Send {
    /// Is called before each question.
    fn locate(&mut self, _occasion: Occasion) {}

    /// Whether to ask [`Self::order`], which takes time in proportion to the number of ready ranks.
    fn orders(&self) -> bool {
        true
    }

    /// Is called as each process gets its turn, if the program was lowered to take the turns that a search does.
    fn begin_turn(&mut self) {}

    /// Which of `count` candidates to take, from 0.
    fn candidate(&mut self, _count: u64, proposed: u64) -> u64 {
        proposed
    }

    /// How long a bounded delay takes, in the clock's units. `None` is for ever.
    fn delay(&mut self, _least: i128, _greatest: Option<i128>, proposed: Option<i128>) -> Option<i128> {
        proposed
    }

    /// Which of several ranks runs next, as a position in `ready`, which ascends.
    fn order(&mut self, _ready: &[i64], proposed: usize) -> usize {
        proposed
    }
}

/// When and where a question comes up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Occasion {
    pub time: i128,
    /// Of the process that is running. Initial values and the order of steps have none.
    pub rank: Option<i64>,
    /// A position in [`Program::choices`]. The order of steps has none.
    pub site: Option<usize>,
}

/// Hears of every observable event, in order.
pub trait Recorder: Send {
    /// Is called once, when the state has its initial value. Places start empty, and all that has been heard by then
    /// is the arrival of their starting tokens.
    fn begin(&mut self, _initial: Initial<'_>) {}

    fn record(&mut self, record: Record<'_>);

    /// Is called only in a run that is lowered to be viewed.
    #[doc(hidden)]
    fn remark(&mut self, _remark: Remark<'_>) {}
}

/// The state before the first step.
#[derive(Clone, Copy)]
pub struct Initial<'a> {
    pub(crate) program: &'a Program,
    pub(crate) memory: &'a Memory,
}

impl<'a> Initial<'a> {
    /// The words of the value of each instance of a variable, by its position in [`Program::variables`]. A sparse one
    /// has none.
    pub fn values(self, variable: usize) -> impl Iterator<Item = &'a [i64]> {
        let Variable { ref family, ty, storage, .. } = self.program.variables[variable];
        let (field, count) = match storage {
            Storage::Dense(field) => (field, instances(family)),
            Storage::Sparse(_) => Default::default(),
        };
        (0..count).map(move |instance| self.memory.slice(address(field, instance), Decoder(self.program).width(ty)))
    }

    /// The words of the value of all locations of a sparse variable, unless that depends on their indices.
    pub fn blank(self, variable: usize) -> Option<&'a [i64]> {
        let Variable { storage: Storage::Sparse(table), flagged: false, .. } = self.program.variables[variable] else {
            return None;
        };
        let table = &self.program.tables[table as usize];
        Some(self.memory.slice(table.blank as usize, table.record_words as usize))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub time: i128,
    /// How many steps came before. The writes of one parallel block have the same count.
    pub steps: u64,
    /// Of the process that is running: see [`Program::process_of`]. Starting tokens have none.
    pub rank: Option<i64>,
    /// The statement that writes, observes, puts or gets, the value in an input's source, or else the place's or
    /// transition's name.
    pub span: Span,
    pub event: Event,
    /// A position in the [`Program`]'s list for this kind of event.
    pub subject: u32,
    pub instance: Instance<'a>,
    /// As many words as the event has: see [`Event`].
    pub value: &'a [i64],
    /// False only for a write of the value that the location held already.
    pub changed: bool,
}

/// One member of a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instance<'a> {
    /// Its number.
    Dense(u64),
    /// The words of its indices.
    Sparse(&'a [i64]),
}
