//! Expands a run of stored states into a batch of packed successors.

use super::findings::{Ending, Findings};
use super::image::{Change, Subject, apply};
use super::packing::Packing;
use super::stepper::{Sink, Stepper, steppers};
use super::store::Store;
use super::symmetric::Symmetric;
use super::widths::Misfits;
use std::ops::Range;

/// A batch of this many words takes no further state.
const FULL_BATCH_WORDS: usize = 1 << 19;

/// What came of expanding some states.
#[derive(Default)]
pub struct Batch {
    pub successors: Vec<u64>,
    /// The number of the first state that was not expanded.
    pub end: usize,
    /// What the last state that was expanded came to.
    pub ending: Option<Ending>,
    pub deadlock: Option<usize>,
    /// If there are any, the successors are of no use.
    pub misfits: Misfits,
    pub findings: Findings,
}

pub struct Worker<'a> {
    pub stepper: Stepper<'a>,
    pub steppers: Vec<u32>,
    pub symmetric: Option<Symmetric<'a>>,
    pub batch: Batch,
    /// The states that it is to expand next.
    pub share: Range<usize>,
    /// The row of the state that the stepper holds, or nothing if that is unknown.
    loaded: Vec<u64>,
    most_words: usize,
}

/// Packs each successor by changing a copy of its state's row.
struct Packer<'a, 's> {
    symmetric: Option<&'a mut Symmetric<'s>>,
    packing: &'a Packing,
    /// Empty if there is no such row.
    row: &'a [u64],
    batch: &'a mut Batch,
    most_words: usize,
}

impl Packer<'_, '_> {
    #[inline]
    fn write(&mut self, start: usize, changes: impl Iterator<Item = Change>) {
        for (word, value) in changes {
            if !self.packing.slots[word as usize].write(value, &mut self.batch.successors[start..]) {
                self.batch.misfits.note((word, value));
            }
        }
    }
}

impl Sink for Packer<'_, '_> {
    #[inline]
    fn edge(&mut self, from: &[i64], changes: &[Change]) -> Result<(), Ending> {
        let start = self.batch.successors.len();
        if start > self.most_words {
            return Err(Ending::OutOfMemory);
        }
        if self.row.is_empty() {
            let mut image = from.to_vec();
            apply(changes, &mut image);
            self.batch.successors.resize(start + self.packing.row_words(), 0);
            self.write(start, (0..).zip(image));
        } else {
            self.batch.successors.extend_from_slice(self.row);
            let mut symmetric = self.symmetric.take();
            let changes = symmetric.as_mut().map_or(changes, |symmetric| symmetric.redirect(from, changes));
            self.write(start, changes.iter().copied());
            self.symmetric = symmetric;
        }
        Ok(())
    }
}

impl<'a> Worker<'a> {
    pub fn new(subject: Subject<'a>, stepper: Stepper<'a>, memory: usize) -> Self {
        let (steppers, most_words) = (steppers(subject), (memory / size_of::<u64>()).max(2 * FULL_BATCH_WORDS));
        let symmetric = Symmetric::new(subject);
        Self { stepper, steppers, symmetric, batch: Batch::default(), share: 0..0, loaded: Vec::new(), most_words }
    }

    /// Must follow a change of the packing, or of the stepper's state by another.
    pub fn forget_state(&mut self) {
        self.loaded.clear();
    }

    fn clear_batch(&mut self) {
        let mut successors = std::mem::take(&mut self.batch.successors);
        successors.clear();
        self.batch = Batch { successors, end: self.share.start, ..Batch::default() };
    }

    /// Makes a batch of the initial states.
    pub fn start(&mut self, packing: &Packing) {
        self.clear_batch();
        self.forget_state();
        let mut packer =
            Packer { symmetric: None, packing, row: &[], batch: &mut self.batch, most_words: self.most_words };
        self.batch.ending = self.stepper.starts(&mut packer).err();
        self.batch.findings = std::mem::take(&mut self.stepper.turns.findings);
    }

    pub fn expand(&mut self, store: &Store) {
        self.clear_batch();
        let mut row = vec![0; store.rows.words];
        for number in self.share.clone() {
            store.rows.read(number, &mut row);
            self.load(&store.packing, &row);
            let mut packer = Packer {
                symmetric: self.symmetric.as_mut(),
                packing: &store.packing,
                row: &row,
                batch: &mut self.batch,
                most_words: self.most_words,
            };
            match self.stepper.successors(&self.steppers, &mut packer) {
                Ok(true) => _ = self.batch.deadlock.get_or_insert(number),
                Ok(false) => {}
                Err(ending) => self.batch.ending = Some(ending),
            }
            self.batch.end = number + 1;
            if self.batch.ending.is_some() || self.batch.successors.len() >= FULL_BATCH_WORDS {
                break;
            }
        }
        self.batch.findings = std::mem::take(&mut self.stepper.turns.findings);
    }

    #[inline]
    fn load(&mut self, packing: &Packing, row: &[u64]) {
        let turns = &mut self.stepper.turns;
        if self.loaded.is_empty() {
            turns.load(&packing.unpack(row));
            self.loaded.extend(row);
        } else {
            packing.differences(&self.loaded, row, |(word, value)| turns.set(word, value));
            self.loaded.copy_from_slice(row);
        }
    }
}
