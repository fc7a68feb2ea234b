//! How a renaming of interchangeable indices acts on the state of a program that was lowered for exploring.
//!
//! A state and its renaming have the same futures, renamed. A renaming changes nothing on the heap.

use crate::program::Field;
use std::ops::RangeInclusive;

#[derive(Clone, Debug, Default)]
pub struct Symmetry {
    /// Each can be renamed by itself. If there are none, the other lists are empty too.
    pub sorts: Vec<Sort>,
    /// For each of `Exploring::parts`, the number of an instance.
    pub parts: Vec<Coding>,
    /// For each of `Program::processes`, the number of an instance.
    pub processes: Vec<Coding>,
    /// For each observation, each word of its indices.
    pub observations: Vec<Vec<Coding>>,
    pub holders: Vec<Holder>,
    /// Whether a heap record can name members, so that a state which has any must stay as it is.
    pub names_on_heap: bool,
}

/// Values that the model treats all alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sort {
    pub name: String,
    pub size: u32,
}

/// How members of sorts are written in a word. The `count` words from `least` on are numbers in a mixed radix, and
/// any other, such as `undef`, stands for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coding {
    pub least: i64,
    pub count: u64,
    pub digits: Vec<Digit>,
}

/// The position of a member in its sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digit {
    pub sort: usize,
    /// What the word gains as the position gains 1.
    pub weight: u32,
}

/// A word, in each instance of a part, that names members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    /// A position in `Exploring::parts`, and one among its words.
    pub part: usize,
    pub word: u32,
    /// If so only at times: a field with the same instances, such as the point of a process, and what it then holds.
    pub at: Option<(Field, RangeInclusive<i64>)>,
    pub coding: Coding,
}

impl Coding {
    /// Each digit of a word that names members, with the position that it holds.
    #[inline]
    pub fn read<'a>(&'a self, word: i64, sorts: &'a [Sort]) -> impl Iterator<Item = (Digit, u32)> + 'a {
        let number = word.wrapping_sub(self.least) as u64;
        let digits = if number < self.count { &self.digits[..] } else { &[] };
        digits.iter().map(move |&digit| (digit, number as u32 / digit.weight % sorts[digit.sort].size))
    }
}
