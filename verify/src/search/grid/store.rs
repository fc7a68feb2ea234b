//! The set of states found so far. Each has a number: its place in the order of a search by one thread.

use super::findings::Ending;
use super::packing::Packing;
use super::rows::{Rows, width, with_width};
use super::table::{ENTRY_BYTES, MOST_ENTRIES, Probe, Table, hash};
use crate::search::crew::Crew;
use std::ops::Range;

const LEAST_ENTRIES: usize = 1 << 10;
/// A smaller table grows fourfold.
const SMALL_TABLE: usize = 1 << 20;
/// How many rows ahead an entry is fetched. The row that it leads to is fetched half as far ahead.
const LEAD: usize = 32;
/// Fewer rows than this are not worth sharing among threads.
const LEAST_SHARED_ROWS: usize = 1 << 11;

pub struct Store {
    pub packing: Packing,
    pub rows: Rows,
    table: Table,
    limit: usize,
}

/// What a thread did to the table while several were adding to it. Until all are done, a new row has the number that
/// it would have if all before it were new too.
#[derive(Default)]
struct Claims {
    /// The position of a row in its batch, and that of its entry.
    made: Vec<(u32, u32)>,
    /// The numbers of later rows, which gave way to an equal one.
    ousted: Vec<usize>,
}

impl Store {
    pub fn new(packing: Packing, limit: usize) -> Self {
        Self { rows: Rows::new(&packing), packing, table: Table::default(), limit }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes_for(self.len()) + self.table.size() * ENTRY_BYTES
    }

    #[inline(always)]
    pub fn find(&self, row: &[u64]) -> Option<usize> {
        match self.table.probe(hash(row), |number| self.rows.holds(number, row)) {
            Probe::Found { number, .. } => Some(number),
            Probe::Vacant { .. } => None,
        }
    }

    /// Leaves some of its memory to something else.
    pub fn cede(&mut self, bytes: usize) {
        self.limit = self.limit.saturating_sub(bytes);
    }

    /// Adds the rows that are new, in order.
    pub fn add(&mut self, batches: &[&[u64]], crew: &Crew) -> Result<(), Ending> {
        let count = batches.iter().map(|batch| batch.len()).sum::<usize>() / self.rows.words;
        self.reserve(count, crew)?;
        with_width!(self.rows.words, WORDS => {
            if batches.len() > 1 && count >= LEAST_SHARED_ROWS {
                self.add_together::<WORDS>(batches, crew);
            } else {
                batches.iter().for_each(|batch| self.add_alone::<WORDS>(batch));
            }
        });
        Ok(())
    }

    /// The table is kept half empty while memory allows.
    fn reserve(&mut self, more: usize, crew: &Crew) -> Result<(), Ending> {
        let (most, size) = (self.len() + more, self.table.size());
        let room = (self.limit.saturating_sub(self.rows.bytes_for(most)) / ENTRY_BYTES).min(MOST_ENTRIES);
        let suffices = |size: usize| most < size - size / 8 && size <= room;
        if !self.rows.reserve(more) {
            return Err(Ending::OutOfMemory);
        }
        if self.len() <= size / 2 && suffices(size) {
            return Ok(());
        }
        let ample = (size * if size < SMALL_TABLE { 4 } else { 2 }).max((2 * most).next_power_of_two() / 2);
        let least = (most + most / 7 + 2).next_power_of_two();
        let wanted = ample.max(least).max(LEAST_ENTRIES).min(1 << room.max(1).ilog2());
        match suffices(wanted) {
            true if wanted == size => Ok(()),
            true => self.index(wanted, crew),
            false => Err(Ending::OutOfMemory),
        }
    }

    /// Makes the table anew.
    fn index(&mut self, size: usize, crew: &Crew) -> Result<(), Ending> {
        self.table = Table::default();
        self.table = Table::new(size).ok_or(Ending::OutOfMemory)?;
        let (len, shares) = (self.len(), (self.len() / LEAST_SHARED_ROWS).clamp(1, crew.size()));
        let mut ranges: Vec<_> = (0..shares).map(|share| len * share / shares..len * (share + 1) / shares).collect();
        crew.each(&mut ranges, |range| {
            with_width!(self.rows.words, WORDS => self.index_some::<WORDS>(range.clone(), shares == 1));
        });
        Ok(())
    }

    fn index_some<const WORDS: usize>(&self, numbers: Range<usize>, alone: bool) {
        let (mut row, mut hashes) = (vec![0; self.rows.words], [0; LEAD]);
        let row = &mut row[..width::<WORDS>(self.rows.words)];
        for ahead in numbers.start..numbers.end + LEAD {
            if ahead >= numbers.start + LEAD {
                let (hash, number) = (hashes[ahead % LEAD], ahead - LEAD);
                while let Probe::Vacant { at } = self.table.probe(hash, |_| false) {
                    if alone {
                        self.table.set(at, hash, number);
                    }
                    if alone || self.table.replace(at, hash, None, number) {
                        break;
                    }
                }
            }
            if ahead < numbers.end {
                self.rows.read(ahead, row);
                hashes[ahead % LEAD] = hash(row);
                self.table.prefetch(hashes[ahead % LEAD]);
            }
        }
    }

    fn add_alone<const WORDS: usize>(&mut self, batch: &[u64]) {
        let mut lookahead = Lookahead::<WORDS>::new(self, batch);
        for row in batch.chunks_exact(width::<WORDS>(self.rows.words)) {
            let hash = lookahead.next(self);
            if let Probe::Vacant { at } = self.table.probe(hash, |number| self.rows.holds(number, row)) {
                self.table.set(at, hash, self.rows.len());
                self.rows.push(row);
            }
        }
    }

    fn add_together<const WORDS: usize>(&mut self, batches: &[&[u64]], crew: &Crew) {
        let (words, known) = (width::<WORDS>(self.rows.words), self.len());
        let mut firsts = vec![known];
        batches.iter().for_each(|batch| firsts.push(firsts[firsts.len() - 1] + batch.len() / words));
        let mut shares: Vec<_> = (0..batches.len()).map(|share| (share, Claims::default())).collect();
        crew.each(&mut shares, |(share, claims)| *claims = self.claim::<WORDS>(batches, &firsts, *share));

        let mut ousted = vec![false; firsts[batches.len()] - known];
        shares.iter().flat_map(|(_, claims)| &claims.ousted).for_each(|number| ousted[number - known] = true);
        for (share, claims) in shares {
            for (position, at) in claims.made {
                if !ousted[firsts[share] - known + position as usize] {
                    let row = &batches[share][position as usize * words..][..words];
                    self.table.set(at as usize, hash(row), self.rows.len());
                    self.rows.push(row);
                }
            }
        }
    }

    /// Of equal rows, the one with the least number ends up with the entry, whichever thread comes first.
    fn claim<const WORDS: usize>(&self, batches: &[&[u64]], firsts: &[usize], share: usize) -> Claims {
        let (words, batch, mut claims) = (width::<WORDS>(self.rows.words), batches[share], Claims::default());
        let mut lookahead = Lookahead::<WORDS>::new(self, batch);
        for (position, row) in batch.chunks_exact(words).enumerate() {
            let (hash, own) = (lookahead.next(self), firsts[share] + position);
            let is_it = |number: usize| {
                if number < firsts[0] {
                    return self.rows.holds(number, row);
                }
                let of = firsts.partition_point(|&first| first <= number) - 1;
                batches[of][(number - firsts[of]) * words..][..words] == *row
            };
            loop {
                let (at, rival) = match self.table.probe(hash, is_it) {
                    Probe::Found { number, .. } if number < own => break,
                    Probe::Found { at, number } => (at, Some(number)),
                    Probe::Vacant { at } => (at, None),
                };
                if self.table.replace(at, hash, rival, own) {
                    claims.made.push((position as u32, at as u32));
                    claims.ousted.extend(rival);
                    break;
                }
            }
        }
        claims
    }

    /// Changes to a packing that holds all that the present one does.
    pub fn repack(&mut self, packing: Packing, crew: &Crew) -> Result<(), Ending> {
        let (mut rows, size) = (Rows::new(&packing), self.table.size());
        // The table makes way for the copy.
        let needed = rows.bytes_for(self.len()).saturating_add(self.rows.bytes_for(self.len()).max(size * ENTRY_BYTES));
        if needed > self.limit {
            return Err(Ending::OutOfMemory);
        }
        self.table = Table::default();
        if !rows.reserve(self.len()) {
            return Err(Ending::OutOfMemory);
        }
        let (mut earlier, mut old, mut new) = (vec![0; self.rows.words], vec![0; self.rows.words], vec![0; rows.words]);
        packing
            .slots
            .iter()
            .zip(self.packing.unpack(&earlier))
            .for_each(|(slot, value)| _ = slot.write(value, &mut new));
        for number in 0..self.len() {
            self.rows.read(number, &mut old);
            self.packing
                .differences(&earlier, &old, |(word, value)| _ = packing.slots[word as usize].write(value, &mut new));
            rows.push(&new);
            std::mem::swap(&mut earlier, &mut old);
        }
        (self.packing, self.rows) = (packing, rows);
        self.index(size.max(LEAST_ENTRIES), crew)
    }
}

/// Gives the hashes of a batch's rows, and fetches what their probes will read.
struct Lookahead<'a, const WORDS: usize> {
    unhashed: &'a [u64],
    hashes: [u64; LEAD],
    position: usize,
}

impl<'a, const WORDS: usize> Lookahead<'a, WORDS> {
    #[inline(always)]
    fn new(store: &Store, batch: &'a [u64]) -> Self {
        let mut lookahead = Self { unhashed: batch, hashes: [0; LEAD], position: 0 };
        (0..LEAD).for_each(|at| lookahead.fill(store, at));
        lookahead
    }

    #[inline(always)]
    fn fill(&mut self, store: &Store, at: usize) {
        if let Some((row, rest)) = self.unhashed.split_at_checked(width::<WORDS>(store.rows.words)) {
            (self.hashes[at], self.unhashed) = (hash(row), rest);
            store.table.prefetch(self.hashes[at]);
        }
    }

    #[inline(always)]
    fn next(&mut self, store: &Store) -> u64 {
        let (at, midway) = (self.position % LEAD, (self.position + LEAD / 2) % LEAD);
        let hash = self.hashes[at];
        store.rows.prefetch(store.table.guess(self.hashes[midway]));
        self.fill(store, at);
        self.position += 1;
        hash
    }
}
