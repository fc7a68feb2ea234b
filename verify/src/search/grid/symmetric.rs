//! Leads each edge to the canonical form of its state.

use super::image::{Change, Subject, apply};
use crate::search::symmetry::{Canoniser, Renaming, no_placeholders};
use horolog_vm::exploring::Standing;
use horolog_vm::program::ProcessKind;

#[derive(Clone)]
pub struct Symmetric<'a> {
    pub canoniser: Canoniser<'a>,
    /// The points of the cycles, which start in the order of their indices. Nothing is renamed until none is 0.
    cycles: Vec<u32>,
    image: Vec<i64>,
    changes: Vec<Change>,
}

impl<'a> Symmetric<'a> {
    pub fn new(subject: Subject<'a>) -> Option<Self> {
        let canoniser = Canoniser::new(subject.program).filter(|_| subject.symmetry)?;
        let (exploring, mut cycles) = (subject.exploring, Vec::new());
        for (at, process) in subject.program.processes.iter().enumerate() {
            let is_renamed = !exploring.symmetry.processes[at].digits.is_empty();
            let point = |instance| subject.word_at(process.point.base + instance * process.point.stride);
            match exploring.standings[at] {
                Standing::Cycle if is_renamed => cycles.extend((0..process.count).map(point)),
                // No run would take these steps in the order that a renaming gives them.
                Standing::First if is_renamed && process.kind != ProcessKind::Invariant => return None,
                _ => {}
            }
        }
        Some(Self { canoniser, cycles, image: Vec::new(), changes: Vec::new() })
    }

    fn canonise(&mut self) -> Option<&Renaming> {
        let has_started = self.cycles.iter().all(|&point| self.image[point as usize] != 0);
        has_started.then(|| self.canoniser.canonise(&mut self.image, no_placeholders)).flatten()
    }

    /// The changes that make an image the canonical form of what `changes` make of it.
    pub fn redirect<'c>(&'c mut self, from: &[i64], changes: &'c [Change]) -> &'c [Change] {
        from.clone_into(&mut self.image);
        apply(changes, &mut self.image);
        if self.canonise().is_none() {
            return changes;
        }
        let words = (0..).zip(self.image.iter().zip(from));
        self.changes.clear();
        self.changes.extend(words.filter(|(_, (new, old))| new != old).map(|(word, (new, _))| (word, *new)));
        &self.changes
    }

    /// Whether a successor in a real run is a stored state. `naming` takes the run's indices to those of the stored
    /// state before, and is then made to take them to those of this one.
    pub fn follows(&mut self, real: &[i64], stored: &[i64], naming: &mut Renaming) -> bool {
        real.clone_into(&mut self.image);
        self.canoniser.rename(naming, &mut self.image);
        let composed = self.canonise().map(|renaming| naming.then(renaming));
        let is_same = self.image == stored;
        if let Some(composed) = composed.filter(|_| is_same) {
            *naming = composed;
        }
        is_same
    }
}
