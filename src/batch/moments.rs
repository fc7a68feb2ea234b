//! The means and variances of many runs, to the same bits however the runs were shared out.
//!
//! Floating-point sums depend on their order. So two groups of runs are joined only if they are the halves of an
//! aligned block whose length is a power of two, and the blocks that are left are joined in order at the end.

use horolog_vm::report::sheet::Sheet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// Of the runs in which a figure has a meaning.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Moments {
    pub count: f64,
    pub mean: f64,
    /// The sum of the squared distances from the mean.
    pub squares: f64,
}

/// The moments of consecutive runs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Block {
    first: u64,
    pub runs: u64,
    pub figures: Vec<Moments>,
    pub keyed: BTreeMap<String, Vec<Moments>>,
}

/// The moments of any set of runs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Blocks {
    /// In order.
    blocks: Vec<Block>,
    #[serde(skip)]
    spare: Vec<Vec<Moments>>,
}

impl Moments {
    #[inline]
    fn of(figure: &f64) -> Self {
        if figure.is_nan() { Self::default() } else { Self { count: 1.0, mean: *figure, squares: 0.0 } }
    }

    /// By the formula of Chan, Golub and LeVeque, which does not cancel.
    #[inline]
    pub fn join(&mut self, other: &Self) {
        let (count, distance) = (self.count + other.count, other.mean - self.mean);
        let shift = distance * (other.count / count.max(1.0));
        self.squares += other.squares + distance * (shift * self.count);
        (self.count, self.mean) = (count, self.mean + shift);
    }
}

fn join_all(ours: &mut [Moments], theirs: &[Moments]) {
    ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.join(theirs));
}

impl Block {
    fn end(&self) -> u64 {
        self.first.saturating_add(self.runs)
    }

    fn is_first_half_before(&self, other: &Self) -> bool {
        self.runs == other.runs && self.first & self.runs == 0 && self.end() == other.first
    }

    fn join(&mut self, later: &Self) {
        self.runs += later.runs;
        join_all(&mut self.figures, &later.figures);
        for (name, theirs) in &later.keyed {
            match self.keyed.get_mut(name) {
                Some(ours) => join_all(ours, theirs),
                None => _ = self.keyed.insert(name.clone(), theirs.clone()),
            }
        }
    }
}

impl Blocks {
    /// The run comes after all that are here.
    #[inline]
    pub fn push(&mut self, run: u64, sheet: &Sheet) {
        let mut figures = self.spare.pop().unwrap_or_default();
        figures.clear();
        figures.extend(sheet.figures.iter().map(Moments::of));
        let mut keyed = BTreeMap::new();
        for (name, figures) in &sheet.keyed {
            keyed.insert(name.clone(), figures.iter().map(Moments::of).collect());
        }
        self.append(Block { first: run, runs: 1, figures, keyed });
    }

    #[inline]
    fn append(&mut self, block: Block) {
        self.blocks.push(block);
        while let [.., before, last] = &mut self.blocks[..]
            && before.is_first_half_before(last)
        {
            before.join(last);
            self.spare.extend(self.blocks.pop().map(|last| last.figures));
        }
    }

    /// They have no run in common.
    pub fn absorb(&mut self, other: Self) {
        let mut all = std::mem::take(&mut self.blocks);
        all.extend(other.blocks);
        all.sort_by_key(|block| block.first);
        all.into_iter().for_each(|block| self.append(block));
        self.spare = Vec::new();
    }

    pub fn runs(&self) -> u64 {
        self.blocks.iter().map(|block| block.runs).sum()
    }

    pub fn total(&self) -> Block {
        let mut total = self.blocks.first().cloned().unwrap_or_default();
        self.blocks.iter().skip(1).for_each(|block| total.join(block));
        total
    }

    /// Saves room once no more runs will come.
    pub fn close(&mut self) {
        self.blocks = vec![self.total()];
    }

    /// The parts of a range whose runs are not here.
    pub fn gaps(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let starts = [range.start].into_iter().chain(self.blocks.iter().map(Block::end));
        let ends = self.blocks.iter().map(|block| block.first).chain([range.end]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty())
    }

    /// Whether these could have been made from runs in a range, with so many figures each.
    pub fn is_sound(&self, range: Range<u64>, figures: usize) -> bool {
        let is_inside = |block: &Block| range.start <= block.first && block.end() <= range.end;
        self.blocks.iter().all(|block| block.runs > 0 && is_inside(block) && block.figures.len() == figures)
            && self.blocks.is_sorted_by(|block, next| block.end() <= next.first)
    }
}
