//! The meaning of each operation that only computes a value, for the interpreter and for constant folding.
//!
//! Float arithmetic that gives a NaN may give any NaN: processors differ, and compilers swap operands.

use crate::op::{Op, Reg};
use crate::types::{float, word};

/// Hands the meanings to another macro, in three groups: of one operand, of two, and checked.
macro_rules! for_each_meaning {
    ($then:ident) => {
        $then! {
            unary {
                Move(x) = x;
                FloatSqrt(x) = word(float(x).sqrt());
                FloatFloor(x) = word(float(x).floor());
                IntToFloat(x) = word(x as f64);
                FloatToInt(x) = truncate(float(x));
            }
            binary {
                Add(a, b) = a.wrapping_add(b);
                Sub(a, b) = a.wrapping_sub(b);
                Mul(a, b) = a.wrapping_mul(b);
                DivFloor(a, b) = divide_floor(a, b).0;
                ModFloor(a, b) = divide_floor(a, b).1;
                DivUnsigned(a, b) = (a as u64).checked_div(b as u64).unwrap_or(0) as i64;
                ModUnsigned(a, b) = (a as u64).checked_rem(b as u64).unwrap_or(0) as i64;
                And(a, b) = a & b;
                Or(a, b) = a | b;
                Xor(a, b) = a ^ b;
                ShiftLeft(a, b) = a.wrapping_shl(b as u32);
                ShiftRight(a, b) = a.wrapping_shr(b as u32);
                FloatAdd(a, b) = word(float(a) + float(b));
                FloatSub(a, b) = word(float(a) - float(b));
                FloatMul(a, b) = word(float(a) * float(b));
                FloatDiv(a, b) = word(float(a) / float(b));
                FloatMin(a, b) = if float(a) < float(b) { a } else { b };
                FloatMax(a, b) = if float(b) < float(a) { a } else { b };
            }
            checked {
                AddChecked(a, b) = a.checked_add(b);
                SubChecked(a, b) = a.checked_sub(b);
                MulChecked(a, b) = a.checked_mul(b);
            }
        }
    };
}
pub(crate) use for_each_meaning;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    Value(i64),
    /// A checked operation goes to its `overflow` target.
    Overflow,
}

macro_rules! define_meanings {
    (
        unary { $($unary:ident($x:ident) = $unary_value:expr;)* }
        binary { $($binary:ident($a:ident, $b:ident) = $binary_value:expr;)* }
        checked { $($checked:ident($c:ident, $d:ident) = $checked_value:expr;)* }
    ) => {
        /// A function for each operation, under its name.
        #[allow(non_snake_case)]
        pub(crate) mod meaning {
            use super::*;
            $(#[inline(always)] pub fn $unary($x: i64) -> i64 { $unary_value })*
            $(#[inline(always)] pub fn $binary($a: i64, $b: i64) -> i64 { $binary_value })*
            $(#[inline(always)] pub fn $checked($c: i64, $d: i64) -> Option<i64> { $checked_value })*
        }

        /// The result of an operation that only computes a value, if `read` knows the operands that it needs.
        pub fn fold(op: &Op, read: impl Fn(Reg) -> Option<i64>) -> Option<Folded> {
            Some(match *op {
                $(Op::$unary { src, .. } => Folded::Value(meaning::$unary(read(src)?)),)*
                $(Op::$binary { a, b, .. } => Folded::Value(meaning::$binary(read(a)?, read(b)?)),)*
                $(Op::$checked { a, b, .. } => {
                    meaning::$checked(read(a)?, read(b)?).map_or(Folded::Overflow, Folded::Value)
                })*
                Op::Compare { condition, a, b, .. } => Folded::Value(condition.holds(read(a)?, read(b)?).into()),
                Op::Select { test, a, b, .. } => Folded::Value(read(if read(test)? != 0 { a } else { b })?),
                _ => return None,
            })
        }
    };
}

for_each_meaning!(define_meanings);

#[inline(always)]
fn truncate(x: f64) -> i64 {
    if x.abs() < -(i64::MIN as f64) { x as i64 } else { i64::MIN }
}

/// The quotient and the remainder.
#[inline(always)]
fn divide_floor(a: i64, b: i64) -> (i64, i64) {
    if b == 0 {
        return (0, 0);
    }
    let (quotient, remainder) = (a.wrapping_div(b), a.wrapping_rem(b));
    if remainder != 0 && (remainder ^ b) < 0 { (quotient - 1, remainder + b) } else { (quotient, remainder) }
}

/// The entry that a `Switch` takes.
#[inline(always)]
pub fn switch_target<T: Copy>(targets: &[T], index: i64) -> T {
    targets[(index as u64).min(targets.len() as u64 - 1) as usize]
}
