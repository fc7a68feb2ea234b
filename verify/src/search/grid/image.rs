//! A state as plain words: those of `Program::state`, and then the time that has passed, if there is a horizon.

use horolog_vm::exploring::{Content, Exploring, Part};
use horolog_vm::report::Exact;
use horolog_vm::{Program, Scale};
use std::sync::atomic::AtomicBool;

/// A word of an image, and its new value.
pub type Change = (u32, i64);

/// What all the threads of a search know of the program.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a Program,
    pub exploring: &'a Exploring,
    pub horizon: Option<i64>,
    pub symmetry: bool,
    pub stop: &'a AtomicBool,
}

impl<'a> Subject<'a> {
    pub fn image_words(self) -> usize {
        self.elapsed_word() + 1
    }

    pub fn elapsed_word(self) -> usize {
        self.program.state.len()
    }

    /// Where in an image the word at an address is.
    pub fn word_at(self, address: u32) -> u32 {
        address - self.program.state.start
    }

    /// For each word of a part's value, where that word of each instance is.
    pub fn columns(self, part: &'a Part) -> impl Iterator<Item = impl Iterator<Item = u32> + Clone> {
        (0..part.words).map(move |word| part.addresses(word).map(move |address| self.word_at(address)))
    }

    /// The words that count down as time passes.
    pub fn countdowns(self) -> Vec<u32> {
        let parts = self.exploring.parts.iter().filter(|part| matches!(part.content, Content::Until(_)));
        parts.flat_map(|part| self.columns(part).flatten()).collect()
    }

    /// The step of the grid, as a reading of the clock.
    pub fn quantum(self) -> i64 {
        if self.program.discrete { 1 } else { 1 << self.program.scale.epsilon_bits }
    }

    pub fn time(self, reading: i128) -> Exact {
        if self.program.discrete { reading.into() } else { exact(&self.program.scale, reading) }
    }
}

fn exact(scale: &Scale, held: i128) -> Exact {
    let (rational, epsilon) = scale.decode(held);
    Exact { rational, epsilon }
}

pub fn apply(changes: &[Change], image: &mut [i64]) {
    changes.iter().for_each(|&(word, value)| image[word as usize] = value);
}
