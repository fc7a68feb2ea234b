//! Remembers the turns that did nothing, by the words that they looked at.
//!
//! Most turns are of an invariant that holds or a guard that does not, and look at a few words. Until a turn asks about a
//! time or calls a service, those words decide all that it does, down to which it looks at next. So each process has a
//! tree of tests, whose leaves are stutters.

/// A turn that touches memory more often than this is not remembered.
pub const MOST_TOUCHES: usize = 256;
/// A process that stutters in more ways than this would take as long to look up as to run.
const MOST_LEAVES: u32 = 32;
const MOST_TESTS: usize = 1 << 16;

/// These links lead to no test.
const UNKNOWN: u32 = u32::MAX;
const STUTTERS: u32 = u32::MAX - 1;

/// An address, and the word there before the touch, if that matters.
pub type Touch = (usize, Option<i64>);

struct Test {
    address: usize,
    word: i64,
    /// Where to go on if the word is another, and if it is this.
    links: [u32; 2],
}

#[derive(Clone, Copy)]
struct Tree {
    root: u32,
    leaves: u32,
}

#[derive(Default)]
pub struct Stutters {
    /// By the number of a process.
    trees: Vec<Tree>,
    tests: Vec<Test>,
}

impl Stutters {
    /// Whether the process is known to stutter.
    #[inline]
    pub fn recall(&self, process: u32, memory: &[i64]) -> bool {
        let mut link = self.trees.get(process as usize).map_or(UNKNOWN, |tree| tree.root);
        while let Some(Test { address, word, links }) = self.tests.get(link as usize) {
            link = links[usize::from(memory[*address] == *word)];
        }
        link == STUTTERS
    }

    pub fn has_room(&self, process: u32) -> bool {
        self.tests.len() < MOST_TESTS && self.trees.get(process as usize).is_none_or(|tree| tree.leaves < MOST_LEAVES)
    }

    /// Of a stutter that could not be recalled.
    pub fn remember(&mut self, process: u32, touches: &[Touch]) {
        let process = process as usize;
        self.trees.resize(self.trees.len().max(process + 1), Tree { root: UNKNOWN, leaves: 0 });
        let is_first = |at: usize| touches[..at].iter().all(|earlier| earlier.0 != touches[at].0);
        let firsts = (0..touches.len()).filter(|&at| is_first(at));
        let mut words = firsts.filter_map(|at| Some((touches[at].0, touches[at].1?))).peekable();

        let (mut link, mut last) = (self.trees[process].root, None);
        while let Some(test) = self.tests.get(link as usize) {
            let side = usize::from(words.next_if_eq(&(test.address, test.word)).is_some());
            (link, last) = (test.links[side], Some((link as usize, side)));
        }
        let rest = words.rev().fold(STUTTERS, |next, (address, word)| {
            self.tests.push(Test { address, word, links: [UNKNOWN, next] });
            self.tests.len() as u32 - 1
        });
        match last {
            Some((test, side)) => self.tests[test].links[side] = rest,
            None => self.trees[process].root = rest,
        }
        self.trees[process].leaves += 1;
    }
}
