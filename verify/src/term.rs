//! The values of terms.

use crate::arithmetic::{Amount, Linear, Ratio};
use crate::timeline::{Timeline, latest};
use horolog_vm::formula::{Comparison, MOST_CANDIDATES, Operation, Term};
use horolog_vm::history::BEFORE;
use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Undef,
    Number(Linear),
    Vague(Vague),
}

/// Why there is no value. A comparison of several such goes by the first kind in this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vague {
    /// It stands for any value, so that all comparisons succeed under this many negations.
    Anything(u32),
    /// It is read between two instants that are ε apart, so that all comparisons fail under this many negations.
    Hole(u32),
    Future,
    Fault,
}

/// What to make of a comparison that has no truth value. Under each negation it is the other way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaning {
    pub future: bool,
    pub fault: bool,
}

impl Leaning {
    pub const SURELY: Self = Self { future: false, fault: false };
    pub const POSSIBLY: Self = Self { future: true, fault: true };
    pub const OR_FAULT: Self = Self { future: false, fault: true };

    pub fn opposite(self) -> Self {
        Self { future: !self.future, fault: !self.fault }
    }

    pub fn truth(self, vague: Vague, negations: u32) -> bool {
        let (truth, under) = match vague {
            Vague::Anything(under) => (true, under),
            Vague::Hole(under) => (false, under),
            Vague::Future => (self.future, 0),
            Vague::Fault => (self.fault, 0),
        };
        truth == (negations + under).is_multiple_of(2)
    }
}

/// A comparison, as far as it can be worked out.
pub enum Compared {
    Known(bool),
    Vague(Vague),
    /// The first operand less the second.
    Open(Linear),
}

const FAULT: Value = Value::Vague(Vague::Fault);

/// Evaluates terms whose variables are positions in `values`. All give `None` for what is not linear.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub values: &'a [Value],
    /// For reads at a time that has no unknown.
    pub timeline: Option<&'a Timeline<'a>>,
}

impl Evaluator<'_> {
    pub fn value(self, term: &Term) -> Option<Value> {
        match term {
            Term::Undef => Some(Value::Undef),
            Term::Number(number) => Some(Value::Number(Ratio::from(number).into())),
            Term::Variable(variable) => Some(self.values[*variable].clone()),
            Term::Apply(operation, operands) => self.apply(*operation, operands),
            Term::Read(read) => {
                let timeline = self.timeline?;
                let time =
                    read.time.as_ref().map_or(Some(timeline.clock.amount(BEFORE)), |time| self.constant(time))?;
                let Some(signal) = timeline.signal(read.probe, &self.constants(&read.indices)?) else {
                    return Some(FAULT);
                };
                let position = latest(timeline.changes(signal), timeline.clock.held(&time).0);
                timeline.value(read, signal, position, &time.into()).or_else(|| self.value(read.initial.as_ref()?))
            }
            Term::If(..) => None,
        }
    }

    pub fn constant(self, term: &Term) -> Option<Amount> {
        if let Value::Number(number) = self.value(term)? { number.as_constant().cloned() } else { None }
    }

    pub fn integer(self, term: &Term) -> Option<i64> {
        match term {
            Term::Variable(variable) if let Value::Number(number) = &self.values[*variable] => {
                number.as_constant()?.to_i64()
            }
            _ => self.constant(term)?.to_i64(),
        }
    }

    pub fn constants(self, terms: &[Term]) -> Option<Vec<Amount>> {
        terms.iter().map(|term| self.constant(term)).collect()
    }

    /// The terms as numbers, or why one is none.
    pub fn numbers<'t>(self, terms: impl IntoIterator<Item = &'t Term>) -> Option<Result<Vec<Linear>, Vague>> {
        let (mut numbers, mut vague) = (Vec::new(), None::<Vague>);
        for term in terms {
            match self.value(term)?.number() {
                Ok(number) => numbers.push(number),
                Err(why) => vague = Some(vague.map_or(why, |other| other.min(why))),
            }
        }
        Some(vague.map_or(Ok(numbers), Err))
    }

    pub fn compare(self, a: &Term, comparison: Comparison, b: &Term) -> Option<Compared> {
        let equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
        Some(match (self.value(a)?, self.value(b)?) {
            (Value::Number(a), Value::Number(b)) if a.terms == b.terms => {
                Compared::Known(satisfies(a.constant.cmp(&b.constant), comparison))
            }
            (Value::Number(a), Value::Number(b)) => Compared::Open(a.minus(&b)),
            (Value::Vague(a), Value::Vague(b)) => Compared::Vague(a.min(b)),
            (Value::Vague(vague), _) | (_, Value::Vague(vague)) => Compared::Vague(vague),
            (a, b) if equality => Compared::Known((a == b) == (comparison == Comparison::Eq)),
            _ => Compared::Vague(Vague::Fault),
        })
    }

    fn apply(self, operation: Operation, operands: &[Term]) -> Option<Value> {
        let numbers = match operation {
            Operation::Float if self.value(&operands[0])? == Value::Undef => return Some(Value::Undef),
            Operation::Least | Operation::Greatest => {
                self.numbers(operands.iter().filter(|operand| self.value(operand) != Some(Value::Undef)))?
            }
            _ => self.numbers(operands)?,
        };
        let numbers = match numbers {
            Ok(numbers) => numbers,
            Err(vague) => return Some(Value::Vague(vague)),
        };
        Some(Value::Number(match (operation, &numbers[..]) {
            (Operation::Sum, _) => numbers.into_iter().reduce(|a, b| a.plus(&b)).unwrap_or(Ratio::ZERO.into()),
            (Operation::Negate, [a]) => a.negated(),
            (Operation::Product, [a, b]) => match (a.as_constant(), b.as_constant()) {
                (_, Some(factor)) if factor.epsilon.is_zero() || a.as_constant().is_none() => a.times(&factor.rational),
                (Some(factor), _) => b.times(&factor.rational),
                _ => return None,
            },
            (Operation::Quotient, [_, b]) if b.as_constant()?.rational.is_zero() => return Some(FAULT),
            (Operation::Quotient, [a, b]) => a.over(&b.constant.rational),
            (Operation::Float, [a]) if a.as_constant().is_none() => a.clone(),
            _ => {
                let constants: Vec<_> = numbers.iter().map(Linear::as_constant).collect::<Option<_>>()?;
                return Some(on_constants(operation, &constants).unwrap_or(FAULT));
            }
        }))
    }
}

/// The integers from one to another, unless they are too many to try.
pub fn candidates(lo: i64, hi: i64) -> Option<impl Iterator<Item = Value>> {
    (hi < lo || hi.abs_diff(lo) < MOST_CANDIDATES).then(|| (lo..=hi).map(Value::integer))
}

impl Value {
    fn number(self) -> Result<Linear, Vague> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Undef => Err(Vague::Fault),
            Self::Vague(vague) => Err(vague),
        }
    }

    pub fn integer(value: i64) -> Self {
        Self::Number(Ratio::integer(value).into())
    }
}

/// `None` is a fault.
fn on_constants(operation: Operation, operands: &[&Amount]) -> Option<Value> {
    let float = |function: fn(f64, f64) -> f64| {
        let [x, y] = [operands.first()?, operands.last()?].map(|operand| operand.rational.to_f64());
        Ratio::from_f64(function(x, y))
    };
    let half = Amount::from(Ratio::fraction(1, 2));
    let amount: Amount = match (operation, operands) {
        (Operation::Least | Operation::Greatest, []) => return Some(Value::Undef),
        (Operation::Least, _) => (*operands.iter().min()?).clone(),
        (Operation::Greatest, _) => (*operands.iter().max()?).clone(),
        (Operation::Div | Operation::Mod, [a, b]) if !b.rational.is_zero() => {
            let whole = a.times(&(&Ratio::ONE / &b.rational)).floor();
            if operation == Operation::Div { whole.into() } else { a.plus(&b.times(&whole).negated()) }
        }
        (Operation::Floor, [a]) => a.floor().into(),
        (Operation::Ceil, [a]) => a.ceil().into(),
        (Operation::Round, [a]) if a.sign().is_lt() => a.plus(&half.negated()).ceil().into(),
        (Operation::Round, [a]) => a.plus(&half).floor().into(),
        (Operation::Float, _) => float(|x, _| x)?.into(),
        (Operation::Sqrt, _) => float(|x, _| libm::sqrt(x))?.into(),
        (Operation::Exp, _) => float(|x, _| libm::exp(x))?.into(),
        (Operation::Ln, _) => float(|x, _| libm::log(x))?.into(),
        (Operation::Pow, _) => float(libm::pow)?.into(),
        _ => return None,
    };
    Some(Value::Number(amount.into()))
}

pub fn satisfies(order: Ordering, comparison: Comparison) -> bool {
    match comparison {
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
        Comparison::Gt => order.is_gt(),
        Comparison::Ge => order.is_ge(),
    }
}
