//! Expands a run of stored states, each turn in the cheapest way: by a shortcut, from the memo, or on the machine.

use super::findings::Ending;
use super::memo::Memo;
use super::packer::{Batch, Packer};
use super::packing::Packing;
use super::rows::{width, with_width};
use super::sieve::Sieve;
use super::space::Space;
use super::stepper::{Outcome, Stepper, Urgency};
use super::stubborn::{Reducer, Steps};
use super::symmetric::Symmetric;
use std::ops::Range;

/// A batch of this many words takes no further state.
const FULL_BATCH_WORDS: usize = 1 << 19;
/// The successors of this many states are still in the cache when they are sifted.
const SIFTED_TOGETHER: usize = 1 << 8;

pub struct Worker<'a> {
    pub stepper: Stepper<'a>,
    pub symmetric: Option<Symmetric<'a>>,
    pub batch: Batch,
    /// The states that it is to expand next.
    pub share: Range<usize>,
    memo: Memo,
    sieve: Sieve,
    reducer: Reducer,
    /// The row of the state that the stepper holds, or nothing if that is unknown.
    loaded: Vec<u64>,
    most_words: usize,
}

impl<'a> Worker<'a> {
    pub fn new(stepper: Stepper<'a>, symmetric: Option<Symmetric<'a>>, memory: usize) -> Self {
        let (batch, memo, sieve, reducer, loaded) = Default::default();
        let most_words = (memory / size_of::<u64>()).max(2 * FULL_BATCH_WORDS);
        Self { stepper, symmetric, batch, share: 0..0, memo, sieve, reducer, loaded, most_words }
    }

    /// Must follow a change of the packing, a use of the stepper by another, and the loss of a batch.
    pub fn forget(&mut self) {
        self.loaded.clear();
        self.memo.clear();
        self.sieve.clear();
    }

    fn make_batch(&mut self, fill: impl FnOnce(&mut Self) -> Result<(), Ending>) {
        let mut successors = std::mem::take(&mut self.batch.successors);
        successors.clear();
        self.batch = Batch { successors, end: self.share.start, ..Batch::default() };
        self.batch.ending = fill(self).err();
        self.batch.findings = std::mem::take(&mut self.stepper.turns.findings);
    }

    /// Makes a batch of the initial states.
    pub fn start(&mut self, packing: &Packing) {
        self.make_batch(|Self { stepper, batch, most_words, .. }| {
            stepper.starts(&mut Packer { symmetric: None, packing, row: &[], batch, most_words: *most_words })
        });
    }

    /// Makes a batch of the successors of its share, less some that it knows the store will have. If they are to be
    /// reduced, `level_end` is the number of states that are no deeper than those.
    pub fn advance(&mut self, space: &Space<'_>, level_end: Option<usize>) {
        self.make_batch(|this| {
            while this.batch.end < this.share.end && this.batch.successors.len() < FULL_BATCH_WORDS {
                let (start, states) =
                    (this.batch.successors.len(), this.batch.end..this.share.end.min(this.batch.end + SIFTED_TOGETHER));
                let outcome = this.expand(space, level_end, states);
                this.batch.edges += ((this.batch.successors.len() - start) / space.store.rows.words) as u64;
                this.sieve.sift(&mut this.batch.successors, start, &space.store.rows);
                outcome?;
            }
            Ok(())
        });
    }

    /// Whether a row is a successor of some states that have been expanded before. Gives the end of those that it has
    /// tried, too.
    pub fn reaches(
        &mut self,
        space: &Space<'_>,
        level_end: Option<usize>,
        states: Range<usize>,
        row: &[u64],
    ) -> (bool, usize) {
        self.make_batch(|this| this.expand(space, level_end, states));
        (self.batch.successors.chunks_exact(row.len()).any(|successor| successor.iter().eq(row)), self.batch.end)
    }

    /// Stops early if the batch is full.
    fn expand(&mut self, space: &Space<'_>, level_end: Option<usize>, states: Range<usize>) -> Result<(), Ending> {
        with_width!(space.store.rows.words, WORDS => self.expand_rows::<WORDS>(space, level_end, states))
    }

    #[inline(never)]
    fn expand_rows<const WORDS: usize>(
        &mut self,
        space: &Space<'_>,
        level_end: Option<usize>,
        states: Range<usize>,
    ) -> Result<(), Ending> {
        let mut row = vec![0; space.store.rows.words];
        let row = &mut row[..width::<WORDS>(space.store.rows.words)];
        for number in states {
            space.store.rows.read(number, row);
            self.batch.end = number + 1;
            if self.expand_state::<WORDS>(space, level_end, row)? {
                self.batch.deadlock.get_or_insert(number);
            }
            if self.batch.successors.len() >= FULL_BATCH_WORDS {
                break;
            }
        }
        Ok(())
    }

    /// Has the meaning of [`Stepper::successors`], and tells whether the state is a deadlock.
    #[inline(always)]
    fn expand_state<const WORDS: usize>(
        &mut self,
        space: &Space<'_>,
        level_end: Option<usize>,
        row: &[u64],
    ) -> Result<bool, Ending> {
        let (packing, start, mut all) = (&space.store.packing, self.batch.successors.len(), Outcome::NONE);
        for process in space.cast.first(|word| packing.slots[word as usize].read(row)) {
            all.include(self.turn(space, process, row)?);
            if all.urgency != Urgency::Stutters {
                return Ok(false);
            }
        }
        let reduction = space.dependence.as_ref().zip(level_end).filter(|_| space.shortcuts.are_sure(row));
        self.reducer.steps.clear();
        for (first, block) in (0..).step_by(64).zip(&space.shortcuts.blocks) {
            // A canonical form can only be made of an image.
            let (mut candidates, direct) =
                (block.candidates(row), if self.symmetric.is_none() { block.direct } else { 0 });
            while candidates != 0 {
                let (process, is_direct) =
                    (first + candidates.trailing_zeros(), direct >> candidates.trailing_zeros() & 1 == 1);
                candidates &= candidates - 1;
                let outcome = match is_direct && space.shortcuts.step(process as usize, row, &mut self.batch.successors)
                {
                    true => Outcome::STEP,
                    false => self.turn(space, process, row)?,
                };
                all.include(outcome);
                if reduction.is_some() && outcome.urgency != Urgency::Stutters {
                    self.reducer.steps.push(Steps {
                        process,
                        urgency: outcome.urgency,
                        end: self.batch.successors.len(),
                    });
                }
            }
        }
        if all.urgency != Urgency::Steps {
            return self.on_machine(packing, row, |stepper, packer| stepper.end_instant(all, packer));
        }
        if let Some(reduction) = reduction {
            let end = self.batch.successors.len();
            self.reducer.reduce::<WORDS>(reduction, &space.store, row, &mut self.batch.successors, start);
            self.batch.dropped += ((end - self.batch.successors.len()) / row.len()) as u64;
        }
        Ok(false)
    }

    #[inline(always)]
    fn turn(&mut self, space: &Space<'_>, process: u32, row: &[u64]) -> Result<Outcome, Ending> {
        let key = space.masks.key(process, row);
        if let Some(key) = &key
            && let Some(outcome) = self.memo.recall(key, &mut self.batch.successors)
        {
            return Ok(outcome);
        }
        let start = self.batch.successors.len();
        let outcome = self.on_machine(&space.store.packing, row, |stepper, packer| stepper.turn(process, packer))?;
        let successors = &self.batch.successors[start..];
        // A canonical form depends on more than the footprint.
        if let Some(key) = key.filter(|_| self.symmetric.is_none() || successors.is_empty()) {
            self.memo.remember(&key, successors, outcome);
        }
        Ok(outcome)
    }

    #[inline(never)]
    fn on_machine<T>(
        &mut self,
        packing: &Packing,
        row: &[u64],
        act: impl FnOnce(&mut Stepper<'a>, &mut Packer<'_, 'a>) -> T,
    ) -> T {
        let Self { stepper, symmetric, batch, loaded, most_words, .. } = self;
        if loaded.is_empty() {
            stepper.turns.load(&packing.unpack(row));
            loaded.extend(row);
        } else {
            packing.differences(loaded, row, |(word, value)| stepper.turns.set(word, value));
            loaded.iter_mut().zip(row).for_each(|(loaded, word)| *loaded = *word);
        }
        act(stepper, &mut Packer { symmetric: symmetric.as_mut(), packing, row, batch, most_words: *most_words })
    }
}
