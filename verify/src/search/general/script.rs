//! Takes something that makes choices through all of them, by running it again and again.

use smallvec::SmallVec;

/// The choices of one run.
pub type Choices = SmallVec<[u32; 4]>;

#[derive(Default)]
pub struct Script {
    /// Each choice, and the last that there is in its place.
    made: Vec<(u32, u32)>,
    position: usize,
}

impl Script {
    pub fn following(choices: &[u32]) -> Self {
        Self { made: choices.iter().map(|&choice| (choice, choice)).collect(), position: 0 }
    }

    /// From 0 to `last`.
    pub fn choose(&mut self, last: u32) -> u32 {
        if last == 0 {
            return 0;
        }
        if self.position == self.made.len() {
            self.made.push((0, last));
        }
        self.position += 1;
        self.made[self.position - 1].0
    }

    pub fn choices(&self) -> impl Iterator<Item = u32> {
        self.made.iter().map(|(choice, _)| *choice)
    }

    pub fn len(&self) -> usize {
        self.position
    }

    /// Prepares for the next run that differs in one of the first `kept` choices, if there is one. If not, it is
    /// ready for something new.
    pub fn advance(&mut self, kept: usize) -> bool {
        self.made.truncate(kept);
        self.position = 0;
        while self.made.pop_if(|(choice, last)| choice == last).is_some() {}
        self.made.last_mut().map(|(choice, _)| *choice += 1).is_some()
    }
}
