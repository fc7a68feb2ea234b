//! Zones in as few bytes as their numbers allow, which also lets the processor compare many bounds at once.

use super::zone::{Bound, NONE, Zone};
use std::hint::select_unpredictable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Packed {
    Tiny(Box<[i8]>),
    Short(Box<[i16]>),
    Small(Box<[i32]>),
    Large(Box<[i64]>),
}

/// Scratch space for a zone in each of the widths that it is compared in.
#[derive(Default)]
pub struct Candidate(Vec<i8>, Vec<i16>, Vec<i32>);

/// The greatest value stands for [`NONE`], and a packed zone has none of the least.
trait Width: Copy + Ord + Into<i64> {
    const MOST: i64;

    /// What is out of range stays beyond every other bound of a packed zone.
    fn narrowed(bound: Bound) -> Self;

    fn widened(self) -> Bound {
        select_unpredictable(self.into() == Self::MOST, NONE, self.into())
    }
}

macro_rules! widths {
    ($($width:ty)*) => {$(
        impl Width for $width {
            const MOST: i64 = Self::MAX as i64;

            fn narrowed(bound: Bound) -> Self {
                bound.clamp(Self::MIN.into(), Self::MOST) as Self
            }
        }
    )*};
}
widths!(i8 i16 i32 i64);

macro_rules! with_bounds {
    ($packed:expr, $bounds:ident => $body:expr) => {
        match $packed {
            Packed::Tiny($bounds) => $body,
            Packed::Short($bounds) => $body,
            Packed::Small($bounds) => $body,
            Packed::Large($bounds) => $body,
        }
    };
}

fn narrowed<W: Width>(zone: &Zone) -> impl Iterator<Item = W> {
    zone.bounds().iter().map(|&bound| W::narrowed(bound))
}

/// Whole chunks are compared at once.
fn within<W: Width>(ours: &[W], theirs: &[W]) -> bool {
    let all = |a: &[W], b: &[W]| a.iter().zip(b).fold(true, |all, (a, b)| all & (a <= b));
    let ((ours, our_rest), (theirs, their_rest)) = (ours.as_chunks::<16>(), theirs.as_chunks::<16>());
    ours.iter().zip(theirs).all(|(a, b)| all(a, b)) && all(our_rest, their_rest)
}

impl Packed {
    pub fn of(zone: &Zone) -> Self {
        // Those of all the bounds at once. The shift loses nothing of a number, and makes `NONE` a -1.
        let bits = zone.bounds().iter().fold(0, |bits, &bound| bits | ((bound << 1 >> 1).abs() + 1));
        match 64 - bits.leading_zeros() {
            ..i8::BITS => Self::Tiny(narrowed(zone).collect()),
            i8::BITS..i16::BITS => Self::Short(narrowed(zone).collect()),
            i16::BITS..i32::BITS => Self::Small(narrowed(zone).collect()),
            _ => Self::Large(zone.bounds().into()),
        }
    }

    pub fn unpack(&self, zone: &mut Zone) {
        with_bounds!(self, bounds => zone.set_bounds(bounds.iter().map(|bound| bound.widened())))
    }

    /// Both have the same points.
    pub fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tiny(ours), Self::Tiny(theirs)) => within(ours, theirs),
            (Self::Short(ours), Self::Short(theirs)) => within(ours, theirs),
            (Self::Small(ours), Self::Small(theirs)) => within(ours, theirs),
            _ => with_bounds!(self, ours => with_bounds!(other, theirs => {
                ours.iter().zip(theirs).all(|(a, b)| a.widened() <= b.widened())
            })),
        }
    }

    pub fn bytes(&self) -> usize {
        with_bounds!(self, bounds => size_of_val(&**bounds))
    }
}

impl Candidate {
    /// All have the same points.
    pub fn is_within_any<'p>(&mut self, zone: &Zone, mut others: impl Iterator<Item = &'p Packed>) -> bool {
        fn test<W: Width>(zone: &Zone, ours: &mut Vec<W>, theirs: &[W]) -> bool {
            if ours.is_empty() {
                ours.extend(narrowed::<W>(zone));
            }
            within(ours, theirs)
        }
        let Self(tiny, short, small) = self;
        tiny.clear();
        short.clear();
        small.clear();
        others.any(|other| match other {
            Packed::Tiny(theirs) => test(zone, tiny, theirs),
            Packed::Short(theirs) => test(zone, short, theirs),
            Packed::Small(theirs) => test(zone, small, theirs),
            Packed::Large(theirs) => within(zone.bounds(), theirs),
        })
    }
}
