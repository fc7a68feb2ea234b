//! Divides the words of the state into sets that renamings permute among themselves.

use horolog_vm::exploring::{Exploring, Part};
use horolog_vm::symmetry::{Coding, Holder};
use smallvec::SmallVec;
use std::ops::{Range, RangeInclusive};

/// By their numbers among the members of all sorts.
pub type Members = SmallVec<[usize; 4]>;

/// One word of a part, in all the instances that differ only in symmetric indices.
#[derive(Clone)]
pub struct Strand<'p> {
    /// In the first of those instances.
    pub address: usize,
    pub axes: Vec<Axis>,
    pub holders: Vec<(Option<Points>, &'p Coding)>,
}

/// A symmetric index.
#[derive(Clone, Copy)]
pub struct Axis {
    /// The number of its first member.
    pub start: usize,
    size: usize,
    /// What the address gains from one member to the next, and what the number of the instance does.
    pub step: usize,
    weight: usize,
}

/// The points of a process at which a word names members.
#[derive(Clone)]
pub struct Points {
    /// Of the point of the strand's first instance.
    address: usize,
    stride: usize,
    range: RangeInclusive<i64>,
}

impl Axis {
    pub fn members(self) -> Range<usize> {
        self.start..self.start + self.size
    }
}

/// All whose words a renaming can move or change. Addresses count from `origin`.
pub fn strands<'p>(exploring: &'p Exploring, origin: u32, starts: &[usize]) -> impl Iterator<Item = Strand<'p>> {
    let symmetry = &exploring.symmetry;
    let mut strands = Vec::new();
    for (at, (Part { field, words, .. }, coding)) in exploring.parts.iter().zip(&symmetry.parts).enumerate() {
        let holders: Vec<_> = symmetry.holders.iter().filter(|holder| holder.part == at).collect();
        if coding.digits.is_empty() && holders.is_empty() {
            continue;
        }
        let axes = coding.digits.iter().map(|digit| {
            let (size, weight) = (symmetry.sorts[digit.sort].size as usize, digit.weight as usize);
            Axis { start: starts[digit.sort], size, step: weight * field.stride as usize, weight }
        });
        let axes: Vec<_> = axes.collect();
        let is_first = |instance: &usize| axes.iter().all(|axis| (instance / axis.weight).is_multiple_of(axis.size));
        for instance in (0..coding.count as usize).filter(is_first) {
            strands.extend((0..*words).map(|word| {
                Strand {
                    address: (field.base + word - origin) as usize + instance * field.stride as usize,
                    axes: axes.clone(),
                    holders: holders
                        .iter()
                        .filter(|holder| holder.word == word)
                        .map(|holder| held(holder, origin, instance))
                        .collect(),
                }
            }));
        }
    }
    strands.into_iter().filter(|strand| !strand.axes.is_empty() || !strand.holders.is_empty())
}

fn held(holder: &Holder, origin: u32, instance: usize) -> (Option<Points>, &Coding) {
    let points = holder.at.clone().map(|(field, range)| {
        let stride = field.stride as usize;
        Points { address: (field.base - origin) as usize + instance * stride, stride, range }
    });
    (points, &holder.coding)
}

impl<'p> Strand<'p> {
    /// Visits the address of each word, with the members that index it.
    #[inline]
    pub fn each_word(&self, mut visit: impl FnMut(usize, &[usize])) {
        let (mut address, mut members): (_, Members) =
            (self.address, self.axes.iter().map(|axis| axis.start).collect());
        'words: loop {
            visit(address, &members);
            for (axis, member) in self.axes.iter().zip(&mut members).rev() {
                if *member + 1 < axis.start + axis.size {
                    (*member, address) = (*member + 1, address + axis.step);
                    continue 'words;
                }
                (*member, address) = (axis.start, address - (axis.size - 1) * axis.step);
            }
            return;
        }
    }

    /// How the word that these members index names others, in an image.
    #[inline]
    pub fn coding(&self, image: &[i64], members: &[usize]) -> Option<&'p Coding> {
        let is_at = |points: &Points| {
            let offsets = self.axes.iter().zip(members).map(|(axis, member)| (member - axis.start) * axis.weight);
            points.range.contains(&image[points.address + offsets.sum::<usize>() * points.stride])
        };
        self.holders.iter().find(|(points, _)| points.as_ref().is_none_or(is_at)).map(|(_, coding)| *coding)
    }
}
