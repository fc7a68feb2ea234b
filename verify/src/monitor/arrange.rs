//! Builds shapes so that each part is worked out as seldom as it can be.

use super::shape::{Reach, Shape, Sifted};
use horolog_vm::formula::{Domain, Term, VariableId};

impl Shape {
    /// Flat, and with the cheap parts first, since they may spare the others.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().flat_map(Self::into_conjuncts).collect();
        parts.sort_by_key(|part| match part {
            Self::Test(..) => 0,
            Self::Clock(..) | Self::Known => 1,
            Self::Truth { .. } => 2,
            _ => 3 + usize::from(part.contains(&mut |inner| matches!(inner, Self::Sifted(_)))),
        });
        <[Self; 1]>::try_from(parts).map_or_else(Self::All, |[only]| only)
    }

    fn into_conjuncts(self) -> Vec<Self> {
        if let Self::All(parts) = self { parts } else { vec![self] }
    }

    /// For some value of a variable, whose quantifier keeps only what mentions it. `is_other` tells the finite
    /// variables that vary while it is monitored.
    pub fn some(variable: VariableId, domain: &Domain, body: Self, is_other: &impl Fn(VariableId) -> bool) -> Self {
        let is_own = |mentioned| mentioned == variable;
        if let Self::Any(parts) = body {
            return Self::Any(parts.into_iter().map(|part| Self::some(variable, domain, part, is_other)).collect());
        }
        let (inner, outer): (Vec<_>, Vec<_>) =
            body.into_conjuncts().into_iter().partition(|part| part.mentions(&is_own));
        let is_bound_outside = |other| other != variable && is_other(other);
        let (shared, own): (Vec<_>, Vec<_>) = inner.into_iter().partition(|part| part.mentions(&is_bound_outside));
        let is_fixed = !domain.terms().into_iter().any(|term| mentions(term, &is_bound_outside));
        let quantified = if is_fixed && !shared.is_empty() && own.iter().any(Self::reads) {
            let (own, shared) = (Self::all(own), Self::all(shared));
            Self::Sifted(Box::new(Sifted { variable, domain: domain.clone(), own, shared }))
        } else {
            Self::Some(variable, domain.clone(), Box::new(Self::all(own.into_iter().chain(shared))))
        };
        Self::all(outer.into_iter().chain([quantified]))
    }

    pub fn reads(&self) -> bool {
        self.contains(&mut |part| matches!(part, Self::Truth { .. }))
    }

    pub fn looks_back_for_ever(&self) -> bool {
        self.contains(&mut |part| matches!(part, Self::Reach(reach) if !reach.has_floor()))
    }

    /// Whether it depends on a variable that passes the test.
    fn mentions(&self, test: &dyn Fn(VariableId) -> bool) -> bool {
        let (terms, bound): (Vec<&Term>, _) = match self {
            Self::Some(variable, domain, _) => (domain.terms(), Some(*variable)),
            Self::Sifted(sifted) => (sifted.domain.terms(), Some(sifted.variable)),
            Self::Truth { read, later, .. } => (read.indices.iter().chain([&later.term]).collect(), None),
            Self::Test(a, _, b) => (vec![a, b], None),
            Self::Clock(_, bound) => (vec![&bound.term], None),
            Self::Reach(reach) => (reach.window.iter().map(|(_, bound)| &bound.term).collect(), None),
            Self::All(_) | Self::Any(_) | Self::Not(_) | Self::Known => (Vec::new(), None),
        };
        terms.into_iter().any(|term| mentions(term, test))
            || self.parts().into_iter().any(|part| part.mentions(&|free| Some(free) != bound && test(free)))
    }

    fn contains(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.contains(test))
    }

    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().collect(),
            Self::Not(inner) | Self::Some(_, _, inner) => vec![inner],
            Self::Sifted(sifted) => vec![&sifted.own, &sifted.shared],
            Self::Reach(reach) => {
                let Reach { target, path, .. } = &**reach;
                [target].into_iter().chain(path.iter().map(|path| &path.marks)).collect()
            }
            Self::Truth { .. } | Self::Test(..) | Self::Clock(..) | Self::Known => Vec::new(),
        }
    }
}

fn mentions(term: &Term, test: &dyn Fn(VariableId) -> bool) -> bool {
    term.contains(|part| matches!(part, Term::Variable(variable) if test(*variable)))
}
