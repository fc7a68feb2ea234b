//! Comparisons that add and subtract the times of a formula.

use crate::formula::{Comparison, Operation, Term, VariableId};

/// A sum of some times, each with a sign, and of other terms.
#[derive(Default)]
pub struct Affine {
    pub times: Vec<(VariableId, bool)>,
    pub rest: Vec<Term>,
}

impl Affine {
    /// Of `a - b`. A term that `is_fixed` is left whole.
    pub fn of(a: &Term, b: &Term, is_fixed: impl Fn(&Term) -> bool) -> Option<Self> {
        let (mut affine, mut pending) = (Self::default(), vec![(a, true), (b, false)]);
        while let Some((term, positive)) = pending.pop() {
            match term {
                _ if *term == Term::integer(0) => {}
                _ if is_fixed(term) => affine.rest.push(signed(term.clone(), positive)),
                Term::Variable(time) => match affine.times.iter().position(|&other| other == (*time, !positive)) {
                    Some(opposite) => drop(affine.times.remove(opposite)),
                    None => affine.times.push((*time, positive)),
                },
                Term::Apply(Operation::Sum | Operation::Float, parts) => {
                    pending.extend(parts.iter().map(|part| (part, positive)))
                }
                Term::Apply(Operation::Negate, parts) => pending.extend(parts.iter().map(|part| (part, !positive))),
                _ => return None,
            }
        }
        Some(affine)
    }

    pub fn term(self) -> Term {
        let times = self.times.into_iter().map(|(time, positive)| signed(Term::Variable(time), positive));
        Term::Apply(Operation::Sum, times.chain(self.rest).collect())
    }

    /// Its comparison with 0, as one of `time - origin`, or of `time` alone, with a fixed term.
    pub fn bound(
        self,
        comparison: Comparison,
        time: VariableId,
        origin: Option<VariableId>,
    ) -> Option<(Comparison, Term)> {
        let Self { times, rest } = self;
        let (positive, rest) = (times.contains(&(time, true)), Term::Apply(Operation::Sum, rest));
        let wanted = [(time, positive)].into_iter().chain(origin.map(|origin| (origin, !positive)));
        (times.len() == wanted.clone().count() && wanted.clone().all(|one| times.contains(&one))).then_some(())?;
        Some(if positive {
            (comparison, Term::Apply(Operation::Negate, vec![rest]))
        } else {
            (comparison.mirrored(), rest)
        })
    }
}

fn signed(term: Term, positive: bool) -> Term {
    if positive { term } else { Term::Apply(Operation::Negate, vec![term]) }
}
