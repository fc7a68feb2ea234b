//! The algebra of terms. A rule may only bring in values that are available.

use super::facts::{Facts, Test, Value, ZERO};
use crate::optimise::NOTHING;
use crate::optimise::tidy::opposite;
use horolog_vm::evaluate::{Folded, fold, switch_target};
use horolog_vm::op::{Condition, Op};

/// The simplest term that does the same, or `None` if it does nothing.
pub fn simplify(facts: &mut Facts, mut term: Op) -> Option<Op> {
    if let Op::Branch { condition, a, b, target } = term {
        let test @ (condition, a, b) = simplify_test(facts, (condition, a, b));
        return match facts.decide(test) {
            Some(taken) => taken.then_some(Op::Jump { target }),
            None => Some(Op::Branch { condition, a, b, target }),
        };
    }
    while let Some(simpler) = step(facts, &mut term) {
        term = simpler;
    }
    Some(term)
}

/// Turns a test of a comparison's result into a test of its operands, and puts a constant last where order is free.
pub fn simplify_test(facts: &Facts, (condition, mut a, mut b): Test) -> Test {
    if !matches!(condition, Condition::Eq | Condition::Ne) {
        return (condition, a, b);
    }
    order(facts, &mut a, &mut b);
    let fused = match facts.constant(b) {
        Some(truth @ (0 | 1)) => test_behind(facts, a, condition.holds(1, truth)),
        _ => None,
    };
    fused.unwrap_or((condition, a, b))
}

/// The test that holds when `value`, if a comparison gave it, is `truth`.
fn test_behind(facts: &Facts, value: Value, truth: bool) -> Option<Test> {
    let &Op::Compare { condition, a, b, .. } = facts.definition(value)? else { return None };
    if !facts.is_available(a) || !facts.is_available(b) {
        return None;
    }
    if truth { Some((condition, a, b)) } else { opposite(condition, a, b) }
}

fn order(facts: &Facts, a: &mut Value, b: &mut Value) {
    if (facts.constant(*a).is_some(), *a) > (facts.constant(*b).is_some(), *b) {
        std::mem::swap(a, b);
    }
}

/// Splits a value into an available one and a constant that was added to it.
fn as_sum(facts: &Facts, value: Value) -> Option<(Value, i64)> {
    let (&Op::Add { a, b, .. } | &Op::AddChecked { a, b, .. }) = facts.definition(value)? else { return None };
    facts.constant(b).filter(|_| facts.is_available(a)).map(|addend| (a, addend))
}

/// Gives a simpler term, or else leaves this one in its standard form.
fn step(facts: &mut Facts, term: &mut Op) -> Option<Op> {
    match term {
        Op::Move { .. } => return None,
        Op::Switch { index, targets } => {
            return Some(Op::Jump { target: switch_target(targets, facts.constant(*index)?) });
        }
        Op::Load { base, offset, .. } | Op::Store { base, offset, .. } => {
            let (rest, addend) = facts.constant(*base).map(|address| (ZERO, address)).or(as_sum(facts, *base))?;
            *offset = u32::try_from(addend.checked_add((*offset).into())?).ok()?;
            *base = rest;
            return None;
        }
        Op::Compare { dst, condition, a, b } => {
            (*condition, *a, *b) = simplify_test(facts, (*condition, *a, *b));
            let outcome = facts.decide((*condition, *a, *b))?;
            return Some(Op::Move { dst: *dst, src: facts.literal(outcome.into()) });
        }
        Op::Select { dst, test, a, b } => {
            let first = facts.decide((Condition::Ne, *test, ZERO)).or((a == b).then_some(true))?;
            return Some(Op::Move { dst: *dst, src: if first { *a } else { *b } });
        }
        Op::Add { a, b, .. }
        | Op::Mul { a, b, .. }
        | Op::AddChecked { a, b, .. }
        | Op::MulChecked { a, b, .. }
        | Op::And { a, b, .. }
        | Op::Or { a, b, .. }
        | Op::Xor { a, b, .. } => order(facts, a, b),
        _ => {}
    }
    match fold(term, |value| facts.constant(value)) {
        Some(Folded::Value(constant)) => Some(Op::Move { dst: term.written()?, src: facts.literal(constant) }),
        Some(Folded::Overflow) => {
            let mut jump = NOTHING;
            term.for_each_target(|target| jump = Op::Jump { target });
            Some(jump)
        }
        None => identity(facts, term).or_else(|| reduce(facts, term)),
    }
}

/// The result of a term that gives an operand or 0.
fn identity(facts: &Facts, term: &Op) -> Option<Op> {
    let is = |value: Value, constant: i64| facts.constant(value) == Some(constant);
    let src = match *term {
        Op::Add { a, b, .. }
        | Op::AddChecked { a, b, .. }
        | Op::SubChecked { a, b, .. }
        | Op::Or { a, b, .. }
        | Op::Xor { a, b, .. }
        | Op::ShiftLeft { a, b, .. }
        | Op::ShiftRight { a, b, .. }
            if is(b, 0) =>
        {
            a
        }
        Op::Mul { a, b, .. } | Op::MulChecked { a, b, .. } | Op::DivUnsigned { a, b, .. } if is(b, 1) => a,
        Op::And { a, b, .. } if is(b, -1) => a,
        Op::And { a, b, .. } | Op::Or { a, b, .. } if a == b => a,
        Op::Mul { b, .. } | Op::MulChecked { b, .. } | Op::And { b, .. } if is(b, 0) => ZERO,
        Op::Sub { a, b, .. } | Op::SubChecked { a, b, .. } | Op::Xor { a, b, .. } if a == b => ZERO,
        _ => return None,
    };
    Some(Op::Move { dst: term.written()?, src })
}

/// A cheaper or more usual way to combine a value with a constant.
fn reduce(facts: &mut Facts, term: &Op) -> Option<Op> {
    let power_of_two = |value: Value| facts.constant(value).filter(|&power| power > 0 && power.count_ones() == 1);
    Some(match *term {
        Op::Sub { dst, a, b } => Op::Add { dst, a, b: facts.literal(facts.constant(b)?.wrapping_neg()) },
        Op::Add { dst, a, b } => {
            let (a, addend) = as_sum(facts, a)?;
            Op::Add { dst, a, b: facts.literal(facts.constant(b)?.wrapping_add(addend)) }
        }
        Op::DivFloor { dst, a, b } => {
            let shift = power_of_two(b)?.ilog2();
            Op::ShiftRight { dst, a, b: facts.literal(shift.into()) }
        }
        Op::ModFloor { dst, a, b } | Op::ModUnsigned { dst, a, b } => {
            let mask = power_of_two(b)? - 1;
            Op::And { dst, a, b: facts.literal(mask) }
        }
        Op::Xor { dst, a, b } if facts.constant(b) == Some(1) => {
            let (condition, a, b) = test_behind(facts, a, false)?;
            Op::Compare { dst, condition, a, b }
        }
        _ => return None,
    })
}
