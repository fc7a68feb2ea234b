//! A property, as a formula of first-order logic over the histories of probes.
//!
//! Whatever speaks of one instant alone has been compiled into a probe. What is left is the quantifiers over time, and
//! the arithmetic between instants. Truth values and members of sorts are numbers here.

use crate::types::Family;
use crate::{Span, Type};
use num_rational::BigRational;
use std::ops::{Not, Range};

/// Quantifiers over finite domains try no more values than this, nor more combinations of constant ones.
pub const MOST_CANDIDATES: u64 = 1 << 24;

/// A position in [`Property::variables`].
pub type VariableId = usize;

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub family: Family,
    /// Of the formula.
    pub span: Span,
    /// The first are the indices of the family. Each of the others has one quantifier, and copies of it.
    pub variables: Vec<Variable>,
    pub formula: Formula,
    /// Positions in [`crate::Program::probes`]. No other property reads them.
    pub probes: Range<usize>,
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

/// Negation stands only in `Never` and in comparisons.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Exists(Box<Quantified>),
    /// There is no such value.
    Never(Box<Quantified>),
    Compare(Term, Comparison, Term),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quantified {
    pub variable: VariableId,
    pub domain: Domain,
    pub body: Formula,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// All of the variable's type, which is not finite.
    Numbers,
    /// The integers from one to the other.
    Range(Term, Term),
    Set(Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// Linear in the variables that range over [`Domain::Numbers`], once its reads have their values.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Undef,
    Number(BigRational),
    Variable(VariableId),
    Read(Box<Read>),
    Apply(Operation, Vec<Term>),
    If(Box<Formula>, Box<Term>, Box<Term>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub probe: usize,
    pub indices: Vec<Term>,
    /// `None` for a probe that never changes.
    pub time: Option<Term>,
    /// For a probe of a variable that may be sparse, the location's initial value.
    pub initial: Option<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Of any number of operands.
    Sum,
    Negate,
    Product,
    Quotient,
    Div,
    Mod,
    /// Of those operands that are not `undef`.
    Least,
    Greatest,
    Floor,
    Ceil,
    Round,
    /// Rounds to a `Float`, unless the operand depends on a variable over numbers. Passes `undef` through.
    Float,
    Sqrt,
    Exp,
    Ln,
    Pow,
}

/// Part of the state that a property reads, for explaining a violation.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub subject: Subject,
    /// `None` where any may be meant.
    pub indices: Vec<Option<Term>>,
    pub time: Term,
}

/// A position in the program's list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Variable(usize),
    Place(usize),
}

impl Formula {
    /// Joins formulas by `and`, flat.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = |part| if let Self::All(inner) = part { inner } else { vec![part] };
        <[Self; 1]>::try_from(parts.into_iter().flat_map(flat).collect::<Vec<_>>())
            .map_or_else(Self::All, |[only]| only)
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = |part| if let Self::Any(inner) = part { inner } else { vec![part] };
        <[Self; 1]>::try_from(parts.into_iter().flat_map(flat).collect::<Vec<_>>())
            .map_or_else(Self::Any, |[only]| only)
    }

    /// What must all be true for it to be.
    pub fn conjuncts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// Visits every term within, each before its parts.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.visit(visit)),
            Self::Exists(quantified) | Self::Never(quantified) => {
                quantified.domain.terms().into_iter().for_each(|term| term.visit(visit));
                quantified.body.visit(visit);
            }
            Self::Compare(a, _, b) => [a, b].into_iter().for_each(|term| term.visit(visit)),
        }
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::All(parts) => Self::Any(parts.into_iter().map(Self::not).collect()),
            Self::Any(parts) => Self::All(parts.into_iter().map(Self::not).collect()),
            Self::Exists(quantified) => Self::Never(quantified),
            Self::Never(quantified) => Self::Exists(quantified),
            Self::Compare(a, comparison, b) => Self::Compare(a, !comparison, b),
        }
    }
}

impl Domain {
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Numbers => Vec::new(),
            Self::Range(lo, hi) => vec![lo, hi],
            Self::Set(members) => members.iter().collect(),
        }
    }
}

impl Comparison {
    /// The same, with the operands exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::Eq | Self::Ne => self,
        }
    }
}

impl Not for Comparison {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

impl Term {
    pub fn integer(value: i64) -> Self {
        Self::Number(BigRational::from_integer(value.into()))
    }

    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Term)) {
        visit(self);
        match self {
            Self::Undef | Self::Number(_) | Self::Variable(_) => {}
            Self::Read(read) => {
                read.indices.iter().chain(&read.time).chain(&read.initial).for_each(|part| part.visit(visit))
            }
            Self::Apply(_, operands) => operands.iter().for_each(|operand| operand.visit(visit)),
            Self::If(condition, yes, no) => {
                condition.visit(visit);
                [yes, no].into_iter().for_each(|branch| branch.visit(visit));
            }
        }
    }

    /// Whether it, or a term within it, passes a test.
    pub fn contains(&self, mut test: impl FnMut(&Term) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |term| found = found || test(term));
        found
    }
}
