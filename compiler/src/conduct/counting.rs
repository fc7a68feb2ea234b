//! Recognises a turn that only tests counters of tokens and adds constants to them, by following each of its paths with
//! the counters as unknowns.

use super::{Allowance, DEEPEST_CALLS};
use crate::ir::Body;
use horolog_vm::conduct::Counter;
use horolog_vm::evaluate::{Folded, fold, switch_target};
use horolog_vm::header;
use horolog_vm::op::{Condition, Op, Reg};
use std::collections::{BTreeMap, HashSet};

/// Changes are so small that no search lasts until they add up to an overflow.
const LARGEST_CHANGE: i64 = 1 << 20;
/// No sum of a counter and a constant up to this overflows.
const LARGEST_CONSTANT: i64 = 1 << 61;

pub struct Turn<'a> {
    pub bodies: &'a [Body],
    /// The addresses of all counters of tokens.
    pub counters: &'a HashSet<u32>,
    pub function: u32,
    pub instance: u32,
    /// The address of the process's point, which must stay 0.
    pub point: u32,
}

#[derive(Clone, Copy)]
enum Term {
    Constant(i64),
    /// What the word at an address held before the turn, times 1 or -1, plus a constant.
    Counter {
        address: u32,
        sign: i64,
        plus: i64,
    },
}

impl Term {
    fn known(self) -> Option<i64> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    fn sum(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Counter { address, sign, plus }, Self::Constant(more))
            | (Self::Constant(more), Self::Counter { address, sign, plus }) => {
                let plus =
                    plus.checked_add(more).filter(|plus| (-LARGEST_CONSTANT..=LARGEST_CONSTANT).contains(plus))?;
                Some(Self::Counter { address, sign, plus })
            }
            _ => None,
        }
    }

    fn negated(self) -> Option<Self> {
        Some(match self {
            Self::Constant(value) => Self::Constant(value.checked_neg()?),
            Self::Counter { address, sign, plus } => Self::Counter { address, sign: -sign, plus: -plus },
        })
    }
}

/// One way through the turn.
struct Path<'p, 'a> {
    turn: &'p Turn<'a>,
    /// For each test that the bounds left open, whether the counter is taken to be in the upper part.
    decisions: &'p mut Vec<bool>,
    decided: usize,
    /// The budget is among them.
    counters: BTreeMap<u32, Counter>,
    allowance: &'p mut Allowance,
}

impl Turn<'_> {
    /// `None` unless one path is a step, and all others are stutters.
    pub fn counters(&self, allowance: &mut Allowance) -> Option<Vec<Counter>> {
        let (mut decisions, mut step) = (Vec::new(), None);
        loop {
            let mut path =
                Path { turn: self, decisions: &mut decisions, decided: 0, counters: BTreeMap::new(), allowance };
            path.call(self.function, vec![Term::Constant(self.instance.into())], 0)?;
            let mut counters = path.counters;
            let spent = counters.remove(&header::BUDGET).unwrap_or(Counter::untouched(header::BUDGET));
            if spent.is_tested() {
                return None;
            }
            if spent.change != 0 || counters.values().any(|counter| counter.change != 0) {
                let counters = counters.into_values().filter(|counter| counter.change != 0 || counter.is_tested());
                step.replace(counters.collect()).is_none().then_some(())?;
            }
            while decisions.pop_if(|upper| *upper).is_some() {}
            match decisions.last_mut() {
                Some(upper) => *upper = true,
                None => return step,
            }
        }
    }
}

impl Path<'_, '_> {
    fn call(&mut self, function: u32, args: Vec<Term>, depth: usize) -> Option<Term> {
        let body = &self.turn.bodies[function as usize];
        (depth < DEEPEST_CALLS && body.coroutine.is_none()).then_some(())?;
        let mut terms = args;
        terms.resize(body.registers as usize, Term::Constant(0));
        body.constants.iter().for_each(|(register, &value)| terms[register.0 as usize] = Term::Constant(value));
        let mut ops = body.blocks[0].ops.iter();
        loop {
            self.allowance.spend(1)?;
            let (op, term) = (ops.next()?, |register: Reg| terms[register.0 as usize]);
            let target = match *op {
                Op::Return { value } => return Some(term(value)),
                Op::Jump { target } => Some(target),
                Op::Branch { condition, a, b, target } => self.test(term(a), condition, term(b))?.then_some(target),
                Op::Switch { index, ref targets } => Some(switch_target(targets, term(index).known()?)),
                Op::Store { src, base, offset } => {
                    self.store(address(term(base), offset)?, term(src)).map(|()| None)?
                }
                _ => {
                    terms[op.written()?.0 as usize] = self.evaluate(op, &terms, depth)?;
                    None
                }
            };
            if let Some(target) = target {
                ops = body.blocks[target.0 as usize].ops.iter();
            }
        }
    }

    fn evaluate(&mut self, op: &Op, terms: &[Term], depth: usize) -> Option<Term> {
        let term = |register: Reg| terms[register.0 as usize];
        if let Some(Folded::Value(value)) = fold(op, |register| term(register).known()) {
            return Some(Term::Constant(value));
        }
        match *op {
            Op::Move { src, .. } => Some(term(src)),
            Op::Add { a, b, .. } | Op::AddChecked { a, b, .. } => term(a).sum(term(b)),
            Op::Sub { a, b, .. } | Op::SubChecked { a, b, .. } => term(a).sum(term(b).negated()?),
            Op::Compare { condition, a, b, .. } => Some(Term::Constant(self.test(term(a), condition, term(b))?.into())),
            Op::Call { function, ref args, .. } => {
                self.call(function, args.iter().map(|&arg| term(arg)).collect(), depth + 1)
            }
            Op::Load { base, offset, .. } => match address(term(base), offset)? {
                address if address == self.turn.point => Some(Term::Constant(0)),
                address => Some(Term::Counter { address, sign: 1, plus: self.counter(address)?.change }),
            },
            _ => None,
        }
    }

    fn counter(&mut self, address: u32) -> Option<&mut Counter> {
        let counts = address == header::BUDGET || self.turn.counters.contains(&address);
        counts.then(|| self.counters.entry(address).or_insert(Counter::untouched(address)))
    }

    fn store(&mut self, to: u32, term: Term) -> Option<()> {
        match term {
            Term::Constant(0) if to == self.turn.point => {}
            Term::Counter { address, sign: 1, plus } if address == to && plus.abs() <= LARGEST_CHANGE => {
                self.counter(address)?.change = plus;
            }
            _ => return None,
        }
        Some(())
    }

    fn test(&mut self, a: Term, condition: Condition, b: Term) -> Option<bool> {
        if let Some((a, b)) = a.known().zip(b.known()) {
            return Some(condition.holds(a, b));
        }
        let difference = a.sum(b.negated()?)?;
        match condition {
            Condition::Lt => self.is_at_least(difference, 0).map(|holds| !holds),
            Condition::Le => self.is_at_least(difference, 1).map(|holds| !holds),
            Condition::Eq | Condition::Ne => {
                let equal = self.is_at_least(difference, 0)? && !self.is_at_least(difference, 1)?;
                Some(equal == (condition == Condition::Eq))
            }
            _ => None,
        }
    }

    fn is_at_least(&mut self, term: Term, bound: i64) -> Option<bool> {
        let Term::Counter { address, sign, plus } = term else { return None };
        // The least number of tokens in the upper part.
        let split = if sign > 0 { bound - plus } else { plus - bound + 1 };
        let Counter { least, greatest, .. } = *self.counter(address)?;
        let mut upper = split <= least;
        if least < split && split <= greatest {
            if self.decided == self.decisions.len() {
                self.decisions.push(false);
            }
            upper = self.decisions[self.decided];
            self.decided += 1;
            let counter = self.counter(address)?;
            (counter.least, counter.greatest) = if upper { (split, greatest) } else { (least, split - 1) };
        }
        Some(upper == (sign > 0))
    }
}

fn address(base: Term, offset: u32) -> Option<u32> {
    base.known()?.checked_add(offset.into())?.try_into().ok()
}
