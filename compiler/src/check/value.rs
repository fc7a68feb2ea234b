//! Arithmetic on static values, with the faults that a run would meet.

use crate::model::{Arithmetic, Builtin, Comparison, Value};
use horolog_vm::Type;
use horolog_vm::types::UNDEF;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use std::cmp::Ordering;

/// Room for any literal, and for a product of a few.
const MAX_BITS: u64 = 8192;

/// Why an operation has no value, to follow "this".
pub type Fault = &'static str;

const USES_UNDEF: Fault = "uses `undef`";
const OVERFLOWS: Fault = "overflows";
const DIVIDES_BY_ZERO: Fault = "divides by zero";
const OUT_OF_RANGE: Fault = "is outside its type";
const NEGATIVE_TIME: Fault = "is negative, which a `Time` cannot be";

pub fn truth(value: bool) -> Value {
    Value::Int(value.into())
}

pub fn as_integer(value: &Value) -> Result<i64, Fault> {
    if let Value::Int(value) = value { Ok(*value) } else { Err(USES_UNDEF) }
}

pub fn as_exact(value: &Value) -> Result<BigRational, Fault> {
    match value {
        Value::Undef => Err(USES_UNDEF),
        Value::Int(value) => Ok(BigRational::from_integer((*value).into())),
        Value::Exact(value) => Ok(value.clone()),
        Value::Float(value) => BigRational::from_float(*value).ok_or(OVERFLOWS),
    }
}

fn as_float(value: &Value) -> Result<f64, Fault> {
    match value {
        Value::Undef => Err(USES_UNDEF),
        Value::Int(value) => Ok(*value as f64),
        Value::Exact(value) => value.to_f64().ok_or(OVERFLOWS),
        Value::Float(value) => Ok(*value),
    }
}

fn integer(value: Option<i64>) -> Result<Value, Fault> {
    value.filter(|&value| value != UNDEF).map(Value::Int).ok_or(OVERFLOWS)
}

fn exact(value: BigRational) -> Result<Value, Fault> {
    let value = Value::Exact(value);
    if bits(&value) > MAX_BITS { Err("needs too many digits; use a `Float`") } else { Ok(value) }
}

fn float(value: f64) -> Result<Value, Fault> {
    // Adding zero makes a negative zero positive.
    if value.is_finite() { Ok(Value::Float(value + 0.0)) } else { Err("is not a finite number") }
}

/// The size of an exact number, and 0 for any other value.
pub fn bits(value: &Value) -> u64 {
    if let Value::Exact(value) = value { value.numer().bits() + value.denom().bits() } else { 0 }
}

/// A `Float` that becomes exact keeps nine significant digits, whatever its scale.
fn rounded(value: f64) -> Result<Value, Fault> {
    match crate::syntax::Number::parse(&format!("{value:.8e}")) {
        Some(crate::syntax::Number::Decimal(value)) => exact(value),
        _ => Err(OVERFLOWS),
    }
}

pub fn convert(value: Value, to: Type) -> Result<Value, Fault> {
    let converted = match (&value, to) {
        (Value::Undef, _) => return Ok(value),
        (_, Type::Float) => return float(as_float(&value)?),
        (Value::Float(value), _) => rounded(*value)?,
        (_, Type::Real | Type::Time) => Value::Exact(as_exact(&value)?),
        (Value::Exact(value), _) if value.is_integer() => integer(value.to_integer().to_i64())?,
        (Value::Exact(_), _) => return Err("is not a whole number"),
        (Value::Int(_), _) => value,
    };
    match (&converted, to) {
        (Value::Exact(value), Type::Time) if value.is_negative() => Err(NEGATIVE_TIME),
        (Value::Int(..0), Type::DiscreteTime) => Err(NEGATIVE_TIME),
        (Value::Int(..0), Type::Nat) => Err("is negative, which a `Nat` cannot be"),
        (Value::Int(value), _) if to.bounds().is_some_and(|(lo, hi)| !(lo..=hi).contains(value)) => Err(OUT_OF_RANGE),
        _ => Ok(converted),
    }
}

pub fn order(a: &Value, b: &Value) -> Result<Ordering, Fault> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        (Value::Exact(a), Value::Exact(b)) => Ok(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => Ok(a.total_cmp(b)),
        _ => Err(USES_UNDEF),
    }
}

pub fn compare(comparison: Comparison, a: &Value, b: &Value) -> Result<Value, Fault> {
    Ok(truth(match comparison {
        Comparison::Eq => a == b,
        Comparison::Ne => a != b,
        Comparison::Lt => order(a, b)?.is_lt(),
        Comparison::Le => order(a, b)?.is_le(),
        Comparison::Gt => order(a, b)?.is_gt(),
        Comparison::Ge => order(a, b)?.is_ge(),
    }))
}

pub fn negate(value: &Value) -> Result<Value, Fault> {
    match value {
        Value::Undef => Err(USES_UNDEF),
        Value::Int(value) => integer(value.checked_neg()),
        Value::Exact(value) => exact(-value),
        Value::Float(value) => float(-value),
    }
}

/// Computes in the class of `ty`, the type of the result.
pub fn arithmetic(op: Arithmetic, a: &Value, b: &Value, ty: Type) -> Result<Value, Fault> {
    let divides = matches!(op, Arithmetic::Quotient | Arithmetic::Div | Arithmetic::Mod);
    if ty == Type::Float {
        let (a, b) = (as_float(a)?, as_float(b)?);
        return match op {
            Arithmetic::Add => float(a + b),
            Arithmetic::Sub => float(a - b),
            Arithmetic::Mul => float(a * b),
            _ if b == 0.0 => Err(DIVIDES_BY_ZERO),
            _ => float(a / b),
        };
    }
    if ty.is_exact() {
        let (a, b) = (as_exact(a)?, as_exact(b)?);
        return match op {
            _ if divides && b.is_zero() => Err(DIVIDES_BY_ZERO),
            Arithmetic::Add => exact(a + b),
            Arithmetic::Sub => exact(a - b),
            Arithmetic::Mul => exact(a * b),
            Arithmetic::Mod => exact(&a - (&a / &b).floor() * &b),
            Arithmetic::Quotient | Arithmetic::Div => exact(a / b),
        };
    }
    let (a, b) = (as_integer(a)?, as_integer(b)?);
    match op {
        _ if divides && b == 0 => Err(DIVIDES_BY_ZERO),
        Arithmetic::Add => integer(a.checked_add(b)),
        Arithmetic::Sub => integer(a.checked_sub(b)),
        Arithmetic::Mul => integer(a.checked_mul(b)),
        Arithmetic::Mod => integer(Some(a.mod_floor(&b))),
        Arithmetic::Quotient | Arithmetic::Div => integer(Some(Integer::div_floor(&a, &b))),
    }
}

pub fn builtin(function: Builtin, args: &[Value]) -> Result<Value, Fault> {
    let (Some(a), Some(b)) = (args.first(), args.last()) else { return Err(USES_UNDEF) };
    let whole = |value: BigRational| integer(value.to_integer().to_i64());
    match function {
        Builtin::Min => Ok(if order(a, b)?.is_le() { a } else { b }.clone()),
        Builtin::Max => Ok(if order(a, b)?.is_ge() { a } else { b }.clone()),
        Builtin::Abs if as_exact(a)?.is_negative() => negate(a),
        Builtin::Abs => Ok(a.clone()),
        Builtin::Floor => whole(as_exact(a)?.floor()),
        Builtin::Ceil => whole(as_exact(a)?.ceil()),
        Builtin::Round => whole(as_exact(a)?.round()),
        Builtin::Sqrt => float(libm::sqrt(as_float(a)?)),
        Builtin::Exp => float(libm::exp(as_float(a)?)),
        Builtin::Ln => float(libm::log(as_float(a)?)),
        Builtin::Pow => float(libm::pow(as_float(a)?, as_float(b)?)),
        Builtin::Float => float(as_float(a)?),
    }
}
