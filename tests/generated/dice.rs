//! Seeded random choices.

use std::cell::Cell;

/// A counter run through a mixing function. It is shared, so that several throws can stand in one `format!`.
pub struct Dice(Cell<u64>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Cell::new(mix(seed)))
    }

    pub fn below(&self, bound: usize) -> usize {
        self.0.set(self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        (mix(self.0.get()) % bound as u64) as usize
    }

    pub fn between(&self, least: usize, most: usize) -> usize {
        least + self.below(most - least + 1)
    }

    pub fn percent(&self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Takes out one of the options, each as likely as its weight.
    pub fn draw<T>(&self, options: &mut Vec<(usize, T)>) -> Option<T> {
        let total = options.iter().map(|(weight, _)| weight).sum();
        let mut left = (total > 0).then(|| self.below(total))?;
        let drawn = options.iter().position(|(weight, _)| left.checked_sub(*weight).map(|rest| left = rest).is_none());
        Some(options.swap_remove(drawn?).1)
    }
}

fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
