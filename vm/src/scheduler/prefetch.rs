//! Asks the processor for the state of a process shortly before it runs.

use crate::{Memory, Program};

/// A smaller state stays in the cache anyway.
const LEAST_STATE_WORDS: usize = 1 << 15;
const BLOCK_BITS: u32 = 8;
const LINE_WORDS: isize = 8;
/// A process's point may be anywhere in its state, so this many lines on either side of it are fetched at most.
const MOST_LINES: isize = 2;

/// Each block of process numbers is taken to belong to one family, which spares a search. A wrong guess is harmless.
pub struct Prefetcher {
    blocks: Vec<Cells>,
    block_shift: u32,
    process_mask: usize,
}

/// The point of process `n` is at `origin + n * stride`.
#[derive(Clone, Copy)]
struct Cells {
    origin: isize,
    stride: isize,
}

impl Prefetcher {
    pub fn new(program: &Program) -> Option<Self> {
        if program.state.len() < LEAST_STATE_WORDS {
            return None;
        }
        let block_shift = program.process_bits.saturating_sub(BLOCK_BITS);
        let cells = |block: u32| {
            let middle = (block << block_shift) + (1 << block_shift) / 2;
            let position = program.processes.partition_point(|process| process.first <= middle);
            let process = program.processes.get(position.checked_sub(1)?)?;
            let stride = process.point.stride as isize;
            let (first, count) = (process.first as isize, process.count as isize);
            let (number, stride) = if process.reversed { (first + count - 1, -stride) } else { (first, stride) };
            Some(Cells { origin: process.point.base as isize - number * stride, stride })
        };
        let blocks = (0..1 << (program.process_bits - block_shift)).map(cells).collect::<Option<_>>()?;
        Some(Self { blocks, block_shift, process_mask: (1 << program.process_bits) - 1 })
    }

    #[inline(always)]
    pub fn fetch(&self, memory: &Memory, rank: i64) {
        let process = rank as usize & self.process_mask;
        let Cells { origin, stride } = self.blocks[process >> self.block_shift];
        let point = memory.words().as_ptr().wrapping_offset(origin + process as isize * stride);
        prefetch(point);
        for line in 1..=MOST_LINES {
            let distance = (stride.abs() - 1).min(line * LINE_WORDS);
            prefetch(point.wrapping_offset(-distance));
            prefetch(point.wrapping_offset(distance));
        }
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn prefetch(word: *const i64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction, and it is only a hint, which no address can make fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(word.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction is only a hint, which no address can make fault.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) word, options(nostack, readonly, preserves_flags));
    }
    let _ = word;
}
