//! Turns comparisons of `abs`, `min` and `max` into logic.

use horolog_vm::formula::{Comparison, Formula, Operation, Term};

/// A comparison is not taken apart into more than this many.
const MOST_CASES: usize = 16;

/// An inequality that has an `abs`, a `min` or a `max` of numbers in a sum on either side, as one for each operand.
pub fn without_extremes(a: &Term, comparison: Comparison, b: &Term) -> Option<Formula> {
    /// The term with each operand in place of the first extreme, and whether it is the greatest of those.
    fn cases(term: &Term) -> Option<(Vec<Term>, bool)> {
        let Term::Apply(operation, operands) = term else { return None };
        match operation {
            Operation::Least | Operation::Greatest if !operands.is_empty() && operands.iter().all(is_arithmetic) => {
                Some((operands.clone(), *operation == Operation::Greatest))
            }
            Operation::Sum | Operation::Negate => {
                let (at, (inner, greatest)) =
                    operands.iter().enumerate().find_map(|(at, one)| Some((at, cases(one)?)))?;
                let with = |case| Term::Apply(*operation, [&operands[..at], &[case], &operands[at + 1..]].concat());
                Some((inner.into_iter().map(with).collect(), greatest == (*operation == Operation::Sum)))
            }
            _ => None,
        }
    }
    /// Then it is never `undef`, which an extreme would pass over.
    fn is_arithmetic(term: &Term) -> bool {
        matches!(term, Term::Number(_) | Term::Apply(Operation::Sum | Operation::Negate, _))
            && !term.contains(|part| matches!(part, Term::Read(_) | Term::If(..) | Term::Undef))
    }
    let mut cases_in_all = 1usize;
    for side in [a, b] {
        side.visit(&mut |term| {
            if let Term::Apply(Operation::Least | Operation::Greatest, operands) = term {
                cases_in_all = cases_in_all.saturating_mul(operands.len());
            }
        });
    }
    (cases_in_all <= MOST_CASES && !matches!(comparison, Comparison::Eq | Comparison::Ne)).then_some(())?;
    let ((cases, greatest), comparison, other) =
        cases(a).map(|cases| (cases, comparison, b)).or_else(|| Some((cases(b)?, comparison.mirrored(), a)))?;
    let each = cases.into_iter().map(|case| Formula::Compare(case, comparison, other.clone()));
    let is_limit = matches!(comparison, Comparison::Lt | Comparison::Le);
    Some(if is_limit == greatest { Formula::all(each) } else { Formula::any(each) })
}
