//! Numbers with ε, and linear forms over numbered unknowns.

use super::Ratio;
use horolog_vm::report::Exact;
use smallvec::{SmallVec, smallvec};
use std::cmp::Ordering;

/// A rational plus a multiple of ε.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount {
    pub rational: Ratio,
    pub epsilon: Ratio,
}

type Terms = SmallVec<[(usize, Ratio); 3]>;

#[derive(Debug, PartialEq, Eq)]
pub struct Linear {
    /// Unknowns in ascending order, each with a coefficient that is not 0.
    pub terms: Terms,
    pub constant: Amount,
}

impl Amount {
    pub const ZERO: Self = Self { rational: Ratio::ZERO, epsilon: Ratio::ZERO };

    pub fn sign(&self) -> Ordering {
        self.rational.sign().then(self.epsilon.sign())
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Self {
        Self { rational: &self.rational + &other.rational, epsilon: &self.epsilon + &other.epsilon }
    }

    #[inline]
    pub fn times(&self, factor: &Ratio) -> Self {
        Self { rational: &self.rational * factor, epsilon: &self.epsilon * factor }
    }

    #[inline]
    pub fn negated(&self) -> Self {
        Self { rational: -&self.rational, epsilon: -&self.epsilon }
    }

    pub fn floor(&self) -> Ratio {
        let whole = self.rational.floor();
        if self.epsilon.sign().is_lt() && whole == self.rational { &whole - &Ratio::ONE } else { whole }
    }

    pub fn ceil(&self) -> Ratio {
        -&self.negated().floor()
    }

    pub fn to_i64(&self) -> Option<i64> {
        self.rational.to_i64().filter(|_| self.epsilon.is_zero())
    }

    pub fn exact(&self) -> Exact {
        Exact { rational: self.rational.big(), epsilon: self.epsilon.big() }
    }
}

impl From<Ratio> for Amount {
    fn from(rational: Ratio) -> Self {
        Self { rational, epsilon: Ratio::ZERO }
    }
}

impl From<&Exact> for Amount {
    fn from(exact: &Exact) -> Self {
        Self { rational: (&exact.rational).into(), epsilon: (&exact.epsilon).into() }
    }
}

impl Linear {
    pub fn unknown(unknown: usize) -> Self {
        Self { terms: smallvec![(unknown, Ratio::ONE)], constant: Amount::ZERO }
    }

    pub fn as_constant(&self) -> Option<&Amount> {
        self.terms.is_empty().then_some(&self.constant)
    }

    #[inline]
    pub fn coefficient(&self, unknown: usize) -> Option<&Ratio> {
        self.terms.iter().find(|term| term.0 == unknown).map(|term| &term.1)
    }

    pub fn plus(&self, other: &Self) -> Self {
        let mut sum = Self { terms: SmallVec::new(), constant: self.constant.plus(&other.constant) };
        let (mut ours, mut theirs) = (&self.terms[..], &other.terms[..]);
        while let (Some(a), Some(b)) = (ours.first(), theirs.first()) {
            let term = match a.0.cmp(&b.0) {
                Ordering::Less => a.clone(),
                Ordering::Greater => b.clone(),
                Ordering::Equal => (a.0, &a.1 + &b.1),
            };
            (ours, theirs) = (&ours[usize::from(a.0 == term.0)..], &theirs[usize::from(b.0 == term.0)..]);
            if !term.1.is_zero() {
                sum.terms.push(term);
            }
        }
        ours.iter().chain(theirs).for_each(|term| sum.terms.push(term.clone()));
        sum
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated())
    }

    pub fn shifted(&self, by: &Amount) -> Self {
        Self { terms: self.with_coefficients(Ratio::clone), constant: self.constant.plus(by) }
    }

    /// Pushing is several times faster than a `SmallVec`'s own ways to clone and to collect.
    #[inline]
    fn with_coefficients(&self, change: impl Fn(&Ratio) -> Ratio) -> Terms {
        let mut terms = Terms::new();
        self.terms.iter().for_each(|(unknown, coefficient)| terms.push((*unknown, change(coefficient))));
        terms
    }

    pub fn negated(&self) -> Self {
        Self { terms: self.with_coefficients(|coefficient| -coefficient), constant: self.constant.negated() }
    }

    pub fn times(&self, factor: &Ratio) -> Self {
        let terms = self
            .terms
            .iter()
            .filter(|_| !factor.is_zero())
            .map(|(unknown, coefficient)| (*unknown, coefficient * factor));
        Self { terms: terms.collect(), constant: self.constant.times(factor) }
    }

    /// The divisor is not 0.
    pub fn over(&self, divisor: &Ratio) -> Self {
        let Amount { rational, epsilon } = &self.constant;
        Self {
            terms: self.with_coefficients(|coefficient| coefficient / divisor),
            constant: Amount { rational: rational / divisor, epsilon: epsilon / divisor },
        }
    }

    pub fn substituting(&self, unknown: usize, value: &Ratio) -> Self {
        let mut rest = self.shifted(&(self.coefficient(unknown).unwrap_or(&Ratio::ZERO) * value).into());
        rest.terms.retain(|term| term.0 != unknown);
        rest
    }
}

impl Clone for Linear {
    #[inline]
    fn clone(&self) -> Self {
        Self { terms: self.with_coefficients(Ratio::clone), constant: self.constant.clone() }
    }
}

impl From<Amount> for Linear {
    fn from(constant: Amount) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl From<Ratio> for Linear {
    fn from(rational: Ratio) -> Self {
        Amount::from(rational).into()
    }
}
