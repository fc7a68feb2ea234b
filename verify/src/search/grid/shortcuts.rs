//! Takes the steps of processes that only count tokens on packed rows, with no turn: a few look-ups tell which of 64
//! can step, and a step is an addition.

use super::cast::Cast;
use super::image::Subject;
use super::packing::{Packing, Slot};
use horolog_vm::conduct::{Conduct, Counter, MOST_TOKENS};

/// A counter with more bits may be near an overflow, which only a turn can find.
const MOST_BITS: u32 = MOST_TOKENS.ilog2() - 2;

/// By one byte's worth of a row, the processes that it does not hold back.
struct Lookup {
    word: u32,
    shift: u32,
    unhindered: [u64; 1 << u8::BITS],
}

/// Of a counter, for the process with this bit.
type Test = (Slot, Counter, u64);

/// Processes with 64 numbers in a row, as bits.
#[derive(Default)]
pub struct Block {
    steppers: u64,
    /// Those that need no turn.
    pub direct: u64,
    lookups: Vec<Lookup>,
    /// Of counters that are too wide to look up.
    tests: Vec<Test>,
}

/// What a step does to one word of a row.
#[derive(Clone, Copy, Default)]
struct Move {
    /// Wraps.
    sum: u64,
    /// Of the counters that go up alone, and the top bit of each.
    rise: u64,
    tops: u64,
}

pub struct Shortcuts {
    pub blocks: Vec<Block>,
    /// A row's worth for each process.
    moves: Vec<Move>,
    too_wide: Vec<Slot>,
}

impl Shortcuts {
    pub fn new(subject: Subject<'_>, cast: &Cast, packing: &Packing) -> Self {
        let (conducts, words) = (&subject.exploring.conducts, packing.row_words());
        let (mut blocks, mut moves, mut too_wide) = (Vec::<Block>::new(), Vec::new(), Vec::new());
        for process in cast.steppers.iter().map(|&process| process as usize) {
            blocks.resize_with(process / 64 + 1, Block::default);
            let (block, bit) = (&mut blocks[process / 64], 1 << (process % 64));
            block.steppers |= bit;
            let Some(Conduct::Counts(counters)) = conducts.get(process) else { continue };
            moves.resize((process + 1) * words, Move::default());
            let mut fits = true;
            for counter in counters {
                let slot = packing.slots[subject.word_at(counter.address) as usize];
                if slot.bits() > MOST_BITS {
                    too_wide.push(slot);
                    fits = false;
                    continue;
                }
                block.tests.extend(counter.is_tested().then_some((slot, *counter, bit)));
                fits &= moves[process * words + slot.word as usize].include(slot, counter.change);
            }
            block.direct |= if fits { bit } else { 0 };
        }
        blocks.iter_mut().for_each(Block::tabulate);
        Self { blocks, moves, too_wide }
    }

    /// Whether what is known of processes that count holds in this state, and for as long as a search can go on.
    #[inline]
    pub fn are_sure(&self, row: &[u64]) -> bool {
        self.too_wide.iter().all(|slot| slot.read(row) < 1 << MOST_BITS)
    }

    /// Adds the successor by a direct process that can step, unless a counter outgrows its slot.
    #[inline(always)]
    pub fn step(&self, process: usize, row: &[u64], successors: &mut Vec<u64>) -> bool {
        let moves = self.moves[process * row.len()..][..row.len()].iter().zip(row);
        let carries = moves.clone().fold(0, |carries, (&Move { rise, tops, .. }, &word)| {
            carries | (word & rise | (word | rise) & !word.wrapping_add(rise)) & tops
        });
        if carries == 0 {
            successors.extend(moves.map(|(change, word)| word.wrapping_add(change.sum)));
        }
        carries == 0
    }
}

impl Move {
    /// Tells whether the change can ever fit. No counter falls below 0, which every slot of one holds.
    fn include(&mut self, slot: Slot, change: i64) -> bool {
        self.sum = self.sum.wrapping_add((change as u64) << slot.shift);
        if change > 0 {
            self.rise |= (change as u64) << slot.shift;
            self.tops |= (slot.mask ^ slot.mask >> 1) << slot.shift;
        }
        change <= slot.mask as i64
    }
}

impl Block {
    fn tabulate(&mut self) {
        let mut narrow: Vec<_> = self.tests.extract_if(.., |(slot, ..)| slot.bits() <= u8::BITS).collect();
        narrow.sort_by_key(|(slot, ..)| (slot.word, slot.shift));
        for (slot, counter, bit) in narrow {
            let covers =
                |lookup: &Lookup| lookup.word == slot.word && slot.shift + slot.bits() <= lookup.shift + u8::BITS;
            if !self.lookups.last().is_some_and(covers) {
                self.lookups.push(Lookup { word: slot.word, shift: slot.shift, unhindered: [u64::MAX; _] });
            }
            let Some(Lookup { shift, unhindered, .. }) = self.lookups.last_mut() else { continue };
            for (byte, processes) in (0..).zip(unhindered) {
                if !counter.admits(slot.decode(byte >> (slot.shift - *shift) & slot.mask)) {
                    *processes &= !bit;
                }
            }
        }
    }

    /// All but those that are known to stutter.
    #[inline(always)]
    pub fn candidates(&self, row: &[u64]) -> u64 {
        let mut candidates = self.steppers;
        for Lookup { word, shift, unhindered } in &self.lookups {
            candidates &= unhindered[usize::from((row[*word as usize] >> shift) as u8)];
        }
        for (slot, counter, bit) in &self.tests {
            candidates &= if counter.admits(slot.read(row)) { u64::MAX } else { !bit };
        }
        candidates
    }
}
