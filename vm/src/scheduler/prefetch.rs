//! Asks the processor for what a process will touch, shortly before it runs: first its own cell, and when that has
//! come, what the cell leads to.

use crate::pages::prefetch;
use crate::program::Field;
use crate::{Memory, Program};

/// A smaller state stays in the cache anyway.
const LEAST_STATE_WORDS: usize = 1 << 14;
const BLOCK_BITS: u32 = 8;
const LINE_WORDS: isize = 8;
/// A field may be anywhere in its cell, so this many lines on either side of it are fetched at most.
const MOST_LINES: isize = 2;
const MOST_LEADS: usize = 8;

/// Each block of process numbers is taken to belong to one family, which spares a search. A wrong guess is harmless.
pub struct Prefetcher {
    blocks: Vec<Family>,
    block_shift: u32,
    process_mask: usize,
}

struct Family {
    /// Process `n` is the instance `origin + n * direction`.
    origin: isize,
    direction: isize,
    /// Fields of the instance itself, and pairs of one that holds an index and the field that it indexes.
    own: Vec<Field>,
    leads: Vec<(Field, Field)>,
}

impl Prefetcher {
    pub fn new(program: &Program) -> Option<Self> {
        if program.state.len() < LEAST_STATE_WORDS {
            return None;
        }
        let block_shift = program.process_bits.saturating_sub(BLOCK_BITS);
        let family = |block: u32| {
            let middle = (block << block_shift) + (1 << block_shift) / 2;
            let position = program.processes.partition_point(|process| process.first <= middle).checked_sub(1)?;
            let process = &program.processes[position];
            let (first, count) = (process.first as isize, process.count as isize);
            let (origin, direction) = if process.reversed { (first + count - 1, -1) } else { (-first, 1) };
            let all = program.leads.iter().filter(|lead| lead.process as usize == position).take(MOST_LEADS);
            let mut own: Vec<_> = all.clone().filter(|lead| lead.via.is_none()).map(|lead| lead.to).collect();
            own.push(process.point);
            own.sort_unstable_by_key(|field| field.base);
            own.dedup_by(|later, earlier| later.base - earlier.base < earlier.stride);
            let leads = all.filter_map(|lead| Some((lead.via?, lead.to))).collect();
            Some(Family { origin, direction, own, leads })
        };
        let blocks = (0..1 << (program.process_bits - block_shift)).map(family).collect::<Option<_>>()?;
        Some(Self { blocks, block_shift, process_mask: (1 << program.process_bits) - 1 })
    }

    #[inline(always)]
    fn find(&self, rank: i64) -> (&Family, isize) {
        let process = rank as usize & self.process_mask;
        let family = &self.blocks[process >> self.block_shift];
        (family, family.origin + process as isize * family.direction)
    }

    #[inline(always)]
    pub fn fetch_cell(&self, memory: &Memory, rank: i64) {
        let (family, instance) = self.find(rank);
        family.own.iter().for_each(|field| fetch_around(memory, *field, instance));
    }

    #[inline(always)]
    pub fn follow_leads(&self, memory: &Memory, rank: i64) {
        let (family, instance) = self.find(rank);
        for &(via, to) in &family.leads {
            if let Some(&index) = memory.words().get(address(via, instance) as usize) {
                fetch_around(memory, to, index as isize);
            }
        }
    }
}

#[inline(always)]
fn address(field: Field, instance: isize) -> isize {
    instance.wrapping_mul(field.stride as isize).wrapping_add(field.base as isize)
}

#[inline(always)]
fn fetch_around(memory: &Memory, field: Field, instance: isize) {
    let word = memory.words().as_ptr().wrapping_offset(address(field, instance));
    let mut reach = (field.stride as isize - 1).clamp(1, MOST_LINES * LINE_WORDS);
    prefetch(word);
    while reach > 0 {
        prefetch(word.wrapping_offset(-reach));
        prefetch(word.wrapping_offset(reach));
        reach -= LINE_WORDS;
    }
}
