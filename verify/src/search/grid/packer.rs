//! Turns edges into a batch of packed successors.

use super::findings::{Ending, Findings};
use super::image::{Change, apply};
use super::packing::Packing;
use super::stepper::Sink;
use super::symmetric::Symmetric;
use super::widths::Misfits;

/// What came of expanding some states.
#[derive(Default)]
pub struct Batch {
    pub successors: Vec<u64>,
    /// How many there were before any were sifted out, and how many more before partial-order reduction.
    pub edges: u64,
    pub dropped: u64,
    /// The number of the first state that was not expanded.
    pub end: usize,
    /// What the last state that was expanded came to.
    pub ending: Option<Ending>,
    pub deadlock: Option<usize>,
    /// If there are any, the successors are of no use.
    pub misfits: Misfits,
    pub findings: Findings,
}

/// Packs each successor by changing a copy of its state's row.
pub struct Packer<'a, 's> {
    pub symmetric: Option<&'a mut Symmetric<'s>>,
    pub packing: &'a Packing,
    /// Empty if there is no such row.
    pub row: &'a [u64],
    pub batch: &'a mut Batch,
    pub most_words: usize,
}

impl Sink for Packer<'_, '_> {
    #[inline]
    fn edge(&mut self, from: &[i64], changes: &[Change]) -> Result<(), Ending> {
        let Batch { successors, misfits, .. } = self.batch;
        let start = successors.len();
        if start > self.most_words {
            return Err(Ending::OutOfMemory);
        }
        successors.extend_from_slice(self.row);
        successors.resize(start + self.packing.row_words(), 0);
        let write = |(word, value): Change| {
            if !self.packing.slots[word as usize].write(value, &mut successors[start..]) {
                misfits.note((word, value));
            }
        };
        if self.row.is_empty() {
            let mut image = from.to_vec();
            apply(changes, &mut image);
            (0..).zip(image).for_each(write);
        } else {
            let changes = self.symmetric.as_mut().map_or(changes, |symmetric| symmetric.redirect(from, changes));
            changes.iter().copied().for_each(write);
        }
        Ok(())
    }
}
