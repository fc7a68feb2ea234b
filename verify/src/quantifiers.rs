//! What the quantifiers of a formula are for.

use horolog_vm::Type;
use horolog_vm::formula::{Domain, Formula, Property, Quantified, Term, VariableId};
use std::collections::BTreeSet;

/// The quantifiers with which a formula starts, all existential, and what follows them.
pub fn chain(mut formula: &Formula) -> (Vec<&Quantified>, &Formula) {
    let mut leading = Vec::new();
    while let Formula::Exists(quantified) = formula {
        leading.push(&**quantified);
        formula = &quantified.body;
    }
    (leading, formula)
}

/// The same, for what `Never` denies.
pub fn chain_from(first: &Quantified) -> (Vec<&Quantified>, &Formula) {
    let (rest, matrix) = chain(&first.body);
    ([first].into_iter().chain(rest).collect(), matrix)
}

/// They go after the quantifiers that the formula starts with.
pub fn with_conjuncts(formula: Formula, conjuncts: impl IntoIterator<Item = Formula>) -> Formula {
    match formula {
        Formula::Exists(inner) => {
            Formula::Exists(Box::new(Quantified { body: with_conjuncts(inner.body, conjuncts), ..*inner }))
        }
        _ => Formula::all(conjuncts.into_iter().chain([formula])),
    }
}

/// For a formula whose times come only after a test or a choice on finite variables: its alternatives, each of which
/// starts with the quantifiers up to a time.
pub fn timed_ways(formula: &Formula) -> Option<Vec<Formula>> {
    match formula {
        Formula::Exists(first) if first.domain == Domain::Numbers => Some(vec![formula.clone()]),
        Formula::Exists(first) => {
            let quantified = |body| Quantified { variable: first.variable, domain: first.domain.clone(), body };
            Some(timed_ways(&first.body)?.into_iter().map(|way| Formula::Exists(Box::new(quantified(way)))).collect())
        }
        Formula::Any(parts) if !parts.is_empty() => {
            parts.iter().map(timed_ways).collect::<Option<Vec<_>>>().map(|ways| ways.concat())
        }
        Formula::All(parts) => {
            let (tests, rest): (Vec<_>, Vec<_>) = parts.iter().partition(|part| is_timeless(part));
            let [only] = rest[..] else { return None };
            Some(timed_ways(only)?.into_iter().map(|way| with_conjuncts(way, tests.iter().copied().cloned())).collect())
        }
        _ => None,
    }
}

fn is_timeless(formula: &Formula) -> bool {
    let mut timeless = true;
    subformulas(formula, &mut |part| timeless &= !matches!(part, Formula::Exists(_) | Formula::Never(_)));
    formula.visit(&mut |term| timeless &= !is_timed_read(term));
    timeless
}

pub fn is_negative_free(ty: Type) -> bool {
    matches!(ty, Type::Time | Type::DiscreteTime | Type::Nat)
}

/// Visits a formula and each within it, but not those within terms.
pub fn subformulas<'a>(formula: &'a Formula, visit: &mut impl FnMut(&'a Formula)) {
    visit(formula);
    match formula {
        Formula::All(parts) | Formula::Any(parts) => parts.iter().for_each(|part| subformulas(part, visit)),
        Formula::Exists(quantified) | Formula::Never(quantified) => subformulas(&quantified.body, visit),
        Formula::Compare(..) => {}
    }
}

/// The variables that a formula mentions, whether or not it binds them.
pub fn mentioned(formula: &Formula) -> BTreeSet<VariableId> {
    let mut variables = BTreeSet::new();
    formula
        .visit(&mut |term| variables.extend(if let Term::Variable(variable) = term { Some(*variable) } else { None }));
    variables
}

/// Whether a term reads something that changes.
pub fn is_timed_read(term: &Term) -> bool {
    matches!(term, Term::Read(read) if read.time.is_some())
}

/// The variables over numbers that a formula compares directly with another such, or reads at.
pub fn instants(formula: &Formula, property: &Property) -> BTreeSet<VariableId> {
    let mut found = BTreeSet::new();
    subformulas(formula, &mut |part| {
        let Formula::Compare(a, _, b) = part else { return };
        let mut numbers = mentioned(part);
        numbers.retain(|&variable| property.variables[variable].ty.size().is_none());
        if numbers.len() == 2 && !a.contains(is_timed_read) && !b.contains(is_timed_read) {
            found.extend(numbers);
        }
    });
    formula.visit(&mut |term| {
        if let Term::Read(read) = term {
            found.extend(read.time.iter().flat_map(|time| {
                (0..property.variables.len())
                    .filter(|&variable| time.contains(|part| *part == Term::Variable(variable)))
            }));
        }
    });
    found
}

/// For each variable, whether it is one of the outermost universal times, which stop where the run does.
pub fn outermost_times(property: &Property) -> Vec<bool> {
    let mut outermost = vec![false; property.variables.len()];
    mark_outermost(&property.formula, true, property, &mut outermost);
    outermost
}

fn mark_outermost(formula: &Formula, positive: bool, property: &Property, outermost: &mut [bool]) {
    let (first, positive) = match formula {
        Formula::All(parts) | Formula::Any(parts) => {
            return parts.iter().for_each(|part| mark_outermost(part, positive, property, outermost));
        }
        Formula::Compare(..) => return,
        Formula::Exists(quantified) => (quantified, positive),
        Formula::Never(quantified) => (quantified, !positive),
    };
    let ((leading, matrix), mut has_time) = (chain_from(first), false);
    let instants = instants(matrix, property);
    for quantified in leading.iter().filter(|quantified| quantified.domain == Domain::Numbers) {
        let (variable, ty) = (quantified.variable, property.variables[quantified.variable].ty);
        // An existential `Time` may be a mere duration, as in "there is a bound such that".
        let is_time = match ty {
            Type::Time | Type::DiscreteTime => !positive || instants.contains(&variable),
            _ => !ty.is_integer() && instants.contains(&variable),
        };
        outermost[variable] = is_time && !positive;
        has_time |= is_time;
    }
    if !has_time {
        mark_outermost(matrix, positive, property, outermost);
    }
}
