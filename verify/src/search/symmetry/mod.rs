//! Chooses one among the states that differ only by a renaming of symmetric indices: see [`horolog_vm::symmetry`].
//!
//! Each member of a sort gets a signature from the words that it indexes and those that name it, and the members are
//! put in the order of their signatures. Any renaming is sound, so a tie that is broken badly only costs states.

mod renaming;
mod strand;

pub use renaming::Renaming;

use horolog_vm::Program;
use horolog_vm::symmetry::{Coding, Symmetry};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use strand::{Axis, Strand};

/// What to go by in place of a word whose own value means nothing, such as the handle of a time or of a record.
#[derive(Clone, Copy)]
pub struct Placeholder {
    /// Of what it stands for, but for the times.
    pub digest: u64,
    /// Of its first clock, in an order that does not depend on names. Equal clocks have equal ranks.
    pub rank: u32,
}

/// Is given the address of a word, and its value.
pub trait Placeholders: Fn(usize, i64) -> Option<Placeholder> {}
impl<F: Fn(usize, i64) -> Option<Placeholder>> Placeholders for F {}

pub fn no_placeholders(_: usize, _: i64) -> Option<Placeholder> {
    None
}

/// An image starts with the words of `Program::state`. Addresses here count from there.
#[derive(Clone)]
pub struct Canoniser<'p> {
    program: &'p Program,
    symmetry: &'p Symmetry,
    /// The number of the first member of each sort, among the members of all, and then their count.
    starts: Vec<usize>,
    /// Words that one member indexes, and that name none.
    own: Vec<(usize, Axis)>,
    /// All others that a renaming moves or changes.
    linking: Vec<Strand<'p>>,
    keys: Vec<Key>,
    earlier: Vec<u64>,
    order: Vec<u32>,
    renaming: Renaming,
    before: Vec<i64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    signature: u64,
    /// The ranks of its first clocks. Coming last, they order members alike in states that differ only in their zones.
    clocks: u64,
}

const RANK_BITS: u32 = 16;
/// Signatures pass along words that link members this many times at most.
const MOST_ROUNDS: usize = 3;

/// Hashes two words.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xbf58_476d_1ce4_e5b9);
    product as u64 ^ (product >> 64) as u64
}

impl<'p> Canoniser<'p> {
    /// `None` if the program has no symmetric sort.
    pub fn new(program: &'p Program) -> Option<Self> {
        let exploring = program.exploring.as_ref().filter(|exploring| !exploring.symmetry.sorts.is_empty())?;
        let symmetry = &exploring.symmetry;
        let renaming = Renaming::identity(&symmetry.sorts);
        let starts = renaming.starts().to_vec();
        let (own, linking): (Vec<_>, Vec<_>) = strand::strands(exploring, program.state.start, &starts)
            .partition(|strand| strand.axes.len() == 1 && strand.holders.is_empty());
        let members = starts[symmetry.sorts.len()];
        Some(Self {
            program,
            symmetry,
            starts,
            own: own.into_iter().map(|strand| (strand.address, strand.axes[0])).collect(),
            linking,
            keys: vec![Key::default(); members],
            earlier: vec![0; members],
            order: vec![0; members],
            renaming,
            before: Vec::new(),
        })
    }

    /// Renames an image to its canonical form. Gives the renaming, unless that changes nothing.
    pub fn canonise(&mut self, image: &mut [i64], placeholders: impl Placeholders) -> Option<&Renaming> {
        self.sign(image, &placeholders);
        self.sort();
        if self.order.iter().zip(0..).all(|(member, at)| *member == at) {
            return None;
        }
        self.renaming.put_in_order(&self.order);
        let mut before = std::mem::take(&mut self.before);
        self.rename_by_way_of(&self.renaming, image, &mut before);
        self.before = before;
        Some(&self.renaming)
    }

    pub fn rename(&self, renaming: &Renaming, image: &mut [i64]) {
        self.rename_by_way_of(renaming, image, &mut Vec::new());
    }

    fn rename_by_way_of(&self, renaming: &Renaming, image: &mut [i64], before: &mut Vec<i64>) {
        image[..self.program.state.len()].clone_into(before);
        for &(first, axis) in &self.own {
            for (from, &to) in renaming.members()[axis.members()].iter().enumerate() {
                image[first + (to as usize - axis.start) * axis.step] = before[first + from * axis.step];
            }
        }
        for strand in &self.linking {
            strand.each_word(|address, members| {
                let moves = strand.axes.iter().zip(members);
                let to = moves.map(|(axis, &member)| (renaming.members()[member] as usize - axis.start) * axis.step);
                let word = before[address];
                image[strand.address + to.sum::<usize>()] =
                    strand.coding(before, members).map_or(word, |coding| self.renamed(renaming, coding, word));
            });
        }
    }

    fn renamed(&self, renaming: &Renaming, coding: &Coding, word: i64) -> i64 {
        coding.read(word, &self.symmetry.sorts).fold(word, |word, (digit, position)| {
            let member = self.starts[digit.sort] + position as usize;
            word + (i64::from(renaming.members()[member]) - member as i64) * i64::from(digit.weight)
        })
    }

    fn sign(&mut self, image: &[i64], placeholders: &impl Placeholders) {
        self.keys.fill(Key::default());
        for &(first, axis) in &self.own {
            for (position, key) in self.keys[axis.members()].iter_mut().enumerate() {
                let address = first + position * axis.step;
                let placeholder = placeholders(address, image[address]);
                let value = placeholder.map_or(image[address] as u64, |placeholder| placeholder.digest);
                key.signature = key.signature.wrapping_add(mix(first as u64, value));
                if let Some(Placeholder { rank, .. }) = placeholder.filter(|_| key.clocks.leading_zeros() >= RANK_BITS)
                {
                    key.clocks = key.clocks << RANK_BITS | (u64::from(rank) + 1).min((1 << RANK_BITS) - 1);
                }
            }
        }
        if !self.sign_links(image, placeholders) {
            return;
        }
        // Members that are linked to others and tie are told apart one at a time, which tells their partners apart.
        for _ in 0..self.keys.len() {
            (1..MOST_ROUNDS).for_each(|_| _ = self.sign_links(image, placeholders));
            let Some(member) = self.first_linked_tie(image) else { break };
            self.keys[member].signature = mix(self.keys[member].signature, 1);
            self.sign_links(image, placeholders);
        }
    }

    /// Adds to each signature those of the words that involve its member. Says whether any involves two members.
    fn sign_links(&mut self, image: &[i64], placeholders: &impl Placeholders) -> bool {
        self.earlier.iter_mut().zip(&self.keys).for_each(|(earlier, key)| *earlier = key.signature);
        let (mut keys, mut links_two) = (std::mem::take(&mut self.keys), false);
        self.each_link(image, |strand, address, rest, members| {
            let value = placeholders(address, image[address]).map_or(rest as u64, |placeholder| placeholder.digest);
            let mut signature = mix(strand as u64, value);
            for member in members {
                let first_mention = members.iter().position(|other| other == member).unwrap_or(0);
                signature = mix(signature, self.earlier[*member].wrapping_add(first_mention as u64));
                links_two |= *member != members[0];
            }
            for (&member, role) in members.iter().zip(0..) {
                keys[member].signature = keys[member].signature.wrapping_add(mix(signature, role));
            }
        });
        self.keys = keys;
        links_two
    }

    /// Visits each linking word that is not 0 or names a member: with the address of its strand and its own, its value
    /// less the members that it names, and the members that index it and then those.
    fn each_link(&self, image: &[i64], mut visit: impl FnMut(usize, usize, i64, &[usize])) {
        for strand in &self.linking {
            strand.each_word(|address, owners| {
                let (mut rest, mut members) = (image[address], strand::Members::from_slice(owners));
                if let Some(coding) = strand.coding(image, owners) {
                    for (digit, position) in coding.read(rest, &self.symmetry.sorts) {
                        members.push(self.starts[digit.sort] + position as usize);
                        rest -= i64::from(position) * i64::from(digit.weight);
                    }
                }
                if rest != 0 || members.len() > owners.len() {
                    visit(strand.address, address, rest, &members);
                }
            });
        }
    }

    /// Of the members with the least signature that several share, and that are linked to another that shares its own,
    /// the one whose clocks come first.
    fn first_linked_tie(&mut self, image: &[i64]) -> Option<usize> {
        self.sort();
        self.earlier.fill(0);
        for pair in self.order.windows(2) {
            if self.keys[pair[0] as usize].signature == self.keys[pair[1] as usize].signature {
                pair.iter().for_each(|&member| self.earlier[member as usize] = 1);
            }
        }
        let mut first = None;
        self.each_link(image, |_, _, _, members| {
            let tied = || members.iter().copied().filter(|&member| self.earlier[member] == 1);
            if tied().min() != tied().max() {
                first = tied().chain(first).min_by_key(|&member| (self.keys[member], member));
            }
        });
        first
    }

    fn sort(&mut self) {
        self.order.iter_mut().zip(0..).for_each(|(member, at)| *member = at);
        for bounds in self.starts.windows(2) {
            self.order[bounds[0]..bounds[1]].sort_by_key(|&member| self.keys[member as usize]);
        }
    }

    /// Whether a state that has heap records must stay as it is.
    pub fn must_keep_records(&self) -> bool {
        self.symmetry.names_on_heap
    }

    pub fn identity(&self) -> Renaming {
        Renaming::identity(&self.symmetry.sorts)
    }

    /// The number of the process that a process becomes.
    pub fn process(&self, renaming: &Renaming, number: u32) -> u32 {
        let families = self.program.processes.iter().zip(&self.symmetry.processes);
        let mut families = families.filter(|(family, _)| (family.first..family.first + family.count).contains(&number));
        families.next().map_or(number, |(family, coding)| {
            family.first + self.renamed(renaming, coding, (number - family.first).into()) as u32
        })
    }

    pub fn sort_names(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.symmetry.sorts.iter().map(|sort| sort.name.clone()).collect();
        names.into_iter().collect()
    }

    /// Renames the words of an observation's indices so that members come in order. All that renamings make of them
    /// then come to the same.
    pub fn canonise_keys(&self, observation: usize, keys: &mut [i64]) {
        let mut met = SmallVec::<[_; 4]>::new();
        for (word, coding) in keys.iter_mut().zip(&self.symmetry.observations[observation]) {
            if let Some((digit, position)) = coding.read(*word, &self.symmetry.sorts).next() {
                met.extend(Some((digit.sort, position)).filter(|member| !met.contains(member)));
                let earlier = met.iter().filter(|(sort, _)| *sort == digit.sort).take_while(|(_, at)| *at != position);
                *word = coding.least + earlier.count() as i64;
            }
        }
    }

    /// What was seen of observations at canonical indices is so at all that renamings make of those.
    pub fn spread<T: Clone>(&self, seen: BTreeMap<(usize, Vec<i64>), T>) -> BTreeMap<(usize, Vec<i64>), T> {
        let orbits = seen.into_iter().flat_map(|((observation, keys), all)| {
            self.orbit(observation, &keys).into_iter().map(move |keys| ((observation, keys), all.clone()))
        });
        orbits.collect()
    }

    /// All that renamings make of the words of an observation's indices.
    fn orbit(&self, observation: usize, keys: &[i64]) -> BTreeSet<Vec<i64>> {
        let generators = Renaming::generators(&self.symmetry.sorts);
        let (mut seen, mut pending) = (BTreeSet::from([keys.to_vec()]), vec![keys.to_vec()]);
        while let Some(keys) = pending.pop() {
            for renaming in &generators {
                let words = keys.iter().zip(&self.symmetry.observations[observation]);
                let image: Vec<_> = words.map(|(word, coding)| self.renamed(renaming, coding, *word)).collect();
                if seen.insert(image.clone()) {
                    pending.push(image);
                }
            }
        }
        seen
    }
}
