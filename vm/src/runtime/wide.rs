//! Arithmetic on numbers of two words.

use crate::{Scale, Type};
use num_integer::Integer;

#[inline(always)]
pub fn join(low: i64, high: i64) -> i128 {
    i128::from(high) << 64 | i128::from(low as u64)
}

/// The low word first.
#[inline(always)]
pub fn split(number: i128) -> [i64; 2] {
    [number as i64, (number >> 64) as i64]
}

/// How many words a value takes.
pub fn width(ty: Type, scale: &Scale) -> usize {
    1 + usize::from(ty.is_exact() && scale.wide)
}

/// The product, if its magnitude is below 2^127. That rules out the pattern of `undef`.
pub fn mul(a: i128, b: i128) -> Option<i128> {
    a.checked_mul(b).filter(|&product| product != i128::MIN)
}

/// Rounds down. A divisor of 0 gives 0, and `MIN / -1` wraps.
pub fn div_floor(a: i128, b: i128) -> i128 {
    match b {
        0 => 0,
        -1 => a.wrapping_neg(),
        _ => Integer::div_floor(&a, &b),
    }
}

/// Takes the sign of `b`. A divisor of 0 gives 0.
pub fn mod_floor(a: i128, b: i128) -> i128 {
    if matches!(b, 0 | -1) { 0 } else { a.mod_floor(&b) }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    a.unsigned_abs().gcd(&b.unsigned_abs()) as i128
}

/// Rounds towards zero, if the magnitude is below 2^127.
pub fn from_float(x: f64) -> Option<i128> {
    (x.abs() < -(i128::MIN as f64)).then_some(x as i128)
}
