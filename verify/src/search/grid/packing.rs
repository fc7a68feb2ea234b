//! Gives each word of an image just the bits that its values so far have needed.

use super::image::Change;
use horolog_vm::types::UNDEF;

/// Some values of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    /// Of the numbers. With none, `least` is the greater.
    least: i128,
    greatest: i128,
    undef: bool,
}

impl Spread {
    pub const EMPTY: Self = Self { least: i128::MAX, greatest: i128::MIN, undef: false };

    pub fn of(value: i64) -> Self {
        match value {
            UNDEF => Self { undef: true, ..Self::EMPTY },
            _ => Self { least: value.into(), greatest: value.into(), undef: false },
        }
    }

    pub fn join(self, other: Self) -> Self {
        let (least, greatest) = (self.least.min(other.least), self.greatest.max(other.greatest));
        Self { least, greatest, undef: self.undef || other.undef }
    }
}

/// How a word is held. Its code is its distance from `origin`, or 0 for `undef` if it can be that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    pub origin: i64,
    pub undef: bool,
    /// The greatest code, which is all ones.
    pub mask: u64,
    /// Where in a row the code is. It never spans two words.
    pub word: u32,
    pub shift: u32,
}

impl Slot {
    /// It has `spare` more bits than it needs, and its room is below the values if `downwards`.
    fn holding(values: Spread, spare: u32, downwards: bool) -> Self {
        let Spread { least, greatest, undef } = values;
        if least > greatest {
            return Self { undef, ..Self::default() };
        }
        let first = least - i128::from(undef);
        let bits = (u128::BITS - (greatest - first).leading_zeros()) + spare;
        if bits >= u64::BITS {
            return Self { mask: u64::MAX, ..Self::default() };
        }
        let mask = (1 << bits) - 1;
        let lowest = greatest - i128::from(mask);
        // Few values that fall go on below 0.
        let floor = if least >= 0 { -i128::from(undef) } else { lowest };
        let origin = if downwards || lowest <= floor && least >= 0 { lowest.max(floor) } else { first };
        Self { origin: origin as i64, undef, mask, ..Self::default() }
    }

    pub fn bits(self) -> u32 {
        self.mask.count_ones()
    }

    fn capacity(self) -> Spread {
        if self.mask == u64::MAX {
            return Spread::of(UNDEF + 1).join(Spread::of(i64::MAX)).join(Spread::of(UNDEF));
        }
        let origin = i128::from(self.origin);
        let numbers = Spread {
            least: origin + i128::from(self.undef),
            greatest: origin + i128::from(self.mask),
            undef: self.undef,
        };
        if numbers.least > numbers.greatest { Spread::of(UNDEF) } else { numbers }
    }

    /// One that holds these values too.
    pub fn widened(self, values: Spread, spare: u32) -> Self {
        let (capacity, needed) = (self.capacity(), self.capacity().join(values));
        if needed == capacity { self } else { Self::holding(needed, spare, values.least < capacity.least) }
    }

    #[inline(always)]
    pub fn encode(self, value: i64) -> Option<u64> {
        if self.undef && value == UNDEF {
            return Some(0);
        }
        let code = value.wrapping_sub(self.origin) as u64;
        (code <= self.mask && code >= self.undef.into()).then_some(code)
    }

    #[inline(always)]
    pub fn decode(self, code: u64) -> i64 {
        if self.undef && code == 0 { UNDEF } else { self.origin.wrapping_add(code as i64) }
    }

    #[inline(always)]
    pub fn read(self, row: &[u64]) -> i64 {
        self.decode(row[self.word as usize] >> self.shift & self.mask)
    }

    /// Tells whether the value fits.
    #[inline(always)]
    pub fn write(self, value: i64, row: &mut [u64]) -> bool {
        let Some(code) = self.encode(value) else { return false };
        let word = &mut row[self.word as usize];
        *word = *word & !(self.mask << self.shift) | code << self.shift;
        true
    }
}

/// A packed state is a *row* of words.
#[derive(Clone)]
pub struct Packing {
    /// For each word of an image.
    pub slots: Vec<Slot>,
    /// For each bit of a row that is in use, the word of the image that it is part of.
    owners: Vec<u32>,
}

impl Packing {
    pub fn holding(values: &[Spread]) -> Self {
        Self::new(values.iter().map(|&values| Slot::holding(values, 0, false)).collect())
    }

    /// Gives the slots their places.
    pub fn new(mut slots: Vec<Slot>) -> Self {
        let mut owners = Vec::new();
        for (owner, slot) in (0..).zip(&mut slots).filter(|(_, slot)| slot.mask != 0) {
            if owners.len() % 64 + slot.bits() as usize > 64 {
                owners.resize(owners.len().next_multiple_of(64), 0);
            }
            (slot.word, slot.shift) = ((owners.len() / 64) as u32, owners.len() as u32 % 64);
            owners.resize(owners.len() + slot.bits() as usize, owner);
        }
        Self { slots, owners }
    }

    pub fn row_bytes(&self) -> usize {
        self.owners.len().div_ceil(8).max(1)
    }

    pub fn row_words(&self) -> usize {
        self.row_bytes().div_ceil(8)
    }

    pub fn unpack(&self, row: &[u64]) -> Vec<i64> {
        self.slots.iter().map(|slot| slot.read(row)).collect()
    }

    /// Tells of each word of the image in which a row differs from an earlier one.
    #[inline(always)]
    pub fn differences(&self, earlier: &[u64], row: &[u64], mut tell: impl FnMut(Change)) {
        for (at, (earlier, word)) in earlier.iter().zip(row).enumerate() {
            let mut differing = earlier ^ word;
            while differing != 0 {
                let owner = self.owners[at * 64 + differing.trailing_zeros() as usize];
                let slot = self.slots[owner as usize];
                tell((owner, slot.decode(word >> slot.shift & slot.mask)));
                differing &= !(slot.mask << slot.shift);
            }
        }
    }
}
