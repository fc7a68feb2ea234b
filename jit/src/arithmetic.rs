//! The operations that take more than one of Cranelift's instructions. None of them may trap.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::FunctionBuilder;
use horolog_vm::op::Condition;

/// An integer, with its value if it is a constant.
#[derive(Clone, Copy)]
pub struct Integer {
    pub value: Value,
    pub constant: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Quotient,
    Remainder,
}

pub fn compare(builder: &mut FunctionBuilder, condition: Condition, a: Value, b: Value) -> Value {
    let build = builder.ins();
    match condition {
        Condition::Eq => build.icmp(IntCC::Equal, a, b),
        Condition::Ne => build.icmp(IntCC::NotEqual, a, b),
        Condition::Lt => build.icmp(IntCC::SignedLessThan, a, b),
        Condition::Le => build.icmp(IntCC::SignedLessThanOrEqual, a, b),
        Condition::Below => build.icmp(IntCC::UnsignedLessThan, a, b),
        Condition::BelowEq => build.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
        Condition::FloatEq => build.fcmp(FloatCC::Equal, a, b),
        Condition::FloatNe => build.fcmp(FloatCC::NotEqual, a, b),
        Condition::FloatLt => build.fcmp(FloatCC::LessThan, a, b),
        Condition::FloatLe => build.fcmp(FloatCC::LessThanOrEqual, a, b),
    }
}

/// `a` if `low < high`, else `b`. A minimum or maximum in this form becomes one instruction.
pub fn pick_float(builder: &mut FunctionBuilder, (low, high): (Value, Value), a: Value, b: Value) -> Value {
    let ordered = compare(builder, Condition::FloatLt, low, high);
    builder.ins().select(ordered, a, b)
}

/// The sum, and whether it overflowed.
pub fn add_checked(builder: &mut FunctionBuilder, a: Value, b: Integer) -> (Value, Value) {
    let Some(addend) = b.constant else { return builder.ins().sadd_overflow(a, b.value) };
    let sum = builder.ins().iadd(a, b.value);
    (sum, wrapped(builder, a, sum, addend >= 0))
}

pub fn sub_checked(builder: &mut FunctionBuilder, a: Value, b: Integer) -> (Value, Value) {
    let Some(subtrahend) = b.constant else { return builder.ins().ssub_overflow(a, b.value) };
    let difference = builder.ins().isub(a, b.value);
    (difference, wrapped(builder, a, difference, subtrahend < 0))
}

/// Whether a step in a known direction went the other way. Cranelift fuses a comparison with a branch, whereas it
/// copies the overflow flag to a register and tests that.
fn wrapped(builder: &mut FunctionBuilder, before: Value, after: Value, upwards: bool) -> Value {
    builder.ins().icmp(if upwards { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan }, after, before)
}

/// Cranelift's conversion saturates, which is right only below the range.
pub fn float_to_int(builder: &mut FunctionBuilder, x: Value) -> Value {
    let saturated = builder.ins().fcvt_to_sint_sat(I64, x);
    let limit = builder.ins().f64const(-(i64::MIN as f64));
    let otherwise = builder.ins().iconst(I64, i64::MIN);
    pick_float(builder, (x, limit), saturated, otherwise)
}

/// Cranelift turns a division by a constant into a multiplication.
pub fn divide_unsigned(builder: &mut FunctionBuilder, a: Value, b: Integer, part: Part) -> Value {
    let divide = |builder: &mut FunctionBuilder, divisor| match part {
        Part::Quotient => builder.ins().udiv(a, divisor),
        Part::Remainder => builder.ins().urem(a, divisor),
    };
    if b.constant.is_some_and(|divisor| divisor != 0) {
        return divide(builder, b.value);
    }
    let one = builder.ins().iconst(I64, 1);
    let divisor = builder.ins().umax(b.value, one);
    let result = divide(builder, divisor);
    match part {
        Part::Quotient => builder.ins().select(b.value, result, b.value),
        Part::Remainder => result,
    }
}

pub fn divide_floor(builder: &mut FunctionBuilder, a: Value, b: Integer, part: Part) -> Value {
    let (quotient, divisor) = match b.constant {
        Some(1..) => (floor_by_positive(builder, a, b.value), b.value),
        Some(..-1) => (floor_by_safe(builder, a, b.value), b.value),
        _ => {
            // Dividing by 0 or -1 could trap. The quotient is then the product, and the remainder as for 1.
            let next = builder.ins().iadd_imm_s(b.value, 1);
            let special = builder.ins().icmp_imm_s(IntCC::UnsignedLessThanOrEqual, next, 1);
            let one = builder.ins().iconst(I64, 1);
            let divisor = builder.ins().select(special, one, b.value);
            let quotient = floor_by_safe(builder, a, divisor);
            if part == Part::Quotient {
                let product = builder.ins().imul(a, b.value);
                return builder.ins().select(special, product, quotient);
            }
            (quotient, divisor)
        }
    };
    match part {
        Part::Quotient => quotient,
        Part::Remainder => {
            let multiple = builder.ins().imul(quotient, divisor);
            builder.ins().isub(a, multiple)
        }
    }
}

/// For a negative `a`, the floor of `a / b` is `!(!a / b)`, and `!a` is not negative.
fn floor_by_positive(builder: &mut FunctionBuilder, a: Value, b: Value) -> Value {
    let sign = builder.ins().sshr_imm_s(a, 63);
    let magnitude = builder.ins().bxor(a, sign);
    let quotient = builder.ins().udiv(magnitude, b);
    builder.ins().bxor(quotient, sign)
}

/// `b` is neither 0 nor -1.
fn floor_by_safe(builder: &mut FunctionBuilder, a: Value, b: Value) -> Value {
    let truncated = builder.ins().sdiv(a, b);
    let multiple = builder.ins().imul(truncated, b);
    let remainder = builder.ins().isub(a, multiple);
    let signs = builder.ins().bxor(remainder, b);
    let if_inexact = builder.ins().sshr_imm_s(signs, 63);
    let correction = builder.ins().select(remainder, if_inexact, remainder);
    builder.ins().iadd(truncated, correction)
}
