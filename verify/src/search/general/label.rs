//! What is kept of an edge, so that it can be taken again.

use super::script::Choices;
use super::varint::{push_number, take_number};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Start,
    /// The first of those that come before all others to have something to do.
    First,
    Step(u32),
    Wait,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub how: Move,
    /// So many of the choices were made in finding that nothing comes first.
    pub preamble: u32,
    pub choices: Choices,
}

/// The labels of some edges in a row, in a few bytes.
pub type Leg = SmallVec<[u8; 16]>;

impl Label {
    pub fn after(&self, mut leg: Leg) -> Leg {
        let how = match self.how {
            Move::Start => -3,
            Move::First => -2,
            Move::Wait => -1,
            Move::Step(process) => process.into(),
        };
        let numbers = [how, self.preamble.into(), self.choices.len() as i64].into_iter();
        numbers.chain(self.choices.iter().map(|&choice| choice.into())).for_each(|one| push_number(&mut leg, one));
        leg
    }
}

pub fn labels(mut leg: &[u8]) -> impl Iterator<Item = Label> {
    std::iter::from_fn(move || {
        leg.first()?;
        let how = match take_number(&mut leg) {
            -3 => Move::Start,
            -2 => Move::First,
            -1 => Move::Wait,
            process => Move::Step(process as u32),
        };
        let [preamble, count] = [(); 2].map(|()| take_number(&mut leg) as u32);
        Some(Label { how, preamble, choices: (0..count).map(|_| take_number(&mut leg) as u32).collect() })
    })
}
