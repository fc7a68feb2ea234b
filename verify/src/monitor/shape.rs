//! Recognises the formulas that speak of one instant at a time, each within a window of the one before.

use super::instants::{Between, Span};
use super::rewrite::Times;
use crate::quantifiers::{chain, chain_from, mentioned, outermost_times, subformulas};
use horolog_vm::affine::Affine;
use horolog_vm::formula::{Comparison, Domain, Formula, Operation, Property, Quantified, Read, Term, VariableId};
use horolog_vm::{Program, Type};
use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

/// More times than this under one quantifier are not tried in each order.
const MOST_TIMES: usize = 4;
const MOST_CASES: usize = 256;

/// A set of instants. Its terms do not change with time.
#[derive(Clone, Debug)]
pub enum Shape {
    All(Vec<Shape>),
    Any(Vec<Shape>),
    Not(Box<Shape>),
    /// For some value of a finite variable.
    Some(VariableId, Domain, Box<Shape>),
    Sifted(Box<Sifted>),
    /// A `Bool` probe has this truth, so much later.
    Truth {
        read: Read,
        later: Distance,
        truth: bool,
        in_hole: bool,
    },
    /// Always or never.
    Test(Term, Comparison, Term),
    Clock(Comparison, Distance),
    /// Up to the end of the run.
    Known,
    Reach(Box<Reach>),
}

/// Both parts, for some value of a finite variable. Only `shared` depends on others.
#[derive(Clone, Debug)]
pub struct Sifted {
    pub variable: VariableId,
    pub domain: Domain,
    pub own: Shape,
    pub shared: Shape,
}

#[derive(Clone, Debug)]
pub struct Distance {
    pub term: Term,
    /// If it has no variable: its cuts, once a monitor has worked them out.
    pub constant: Option<OnceCell<Option<Span>>>,
}

/// There is an instant of `target`, whose distance meets all the comparisons.
#[derive(Clone, Debug)]
pub struct Reach {
    pub window: Vec<(Comparison, Distance)>,
    pub target: Shape,
    pub path: Option<Path>,
}

#[derive(Clone, Debug)]
pub struct Path {
    pub marks: Shape,
    pub between: Between,
    pub backwards: bool,
}

/// A formula, as the instants for one of its leading variables at which it is true.
#[derive(Debug)]
pub struct Anchored {
    pub anchor: VariableId,
    pub shape: Shape,
}

struct Recogniser<'a> {
    program: &'a Program,
    property: &'a Property,
    outermost: Vec<bool>,
    times: Times,
    /// How many more alternatives may be taken apart.
    cases: Cell<usize>,
}

impl Anchored {
    pub fn of(program: &Program, property: &Property, formula: &Formula) -> Option<Self> {
        let (mut times, outermost) = (Times::of(property, formula), outermost_times(property));
        let formula = times.rewrite(formula, &outermost);
        let recogniser = Recogniser { program, property, outermost, times, cases: Cell::new(MOST_CASES) };
        let (leading, matrix) = chain(&formula);
        let (times, finite) = recogniser.sorted(leading);
        let shaped = times.iter().take(MOST_TIMES).filter_map(|&anchor| {
            let others: Vec<_> = times.iter().copied().filter(|&time| time != anchor).collect();
            let body =
                recogniser.conjunction(anchor, &others, &matrix.conjuncts().iter().collect::<Vec<_>>(), false)?;
            Some(Self { anchor, shape: recogniser.for_some(&finite, recogniser.in_domain(anchor, body)?)? })
        });
        shaped.min_by_key(|anchored| anchored.shape.looks_back_for_ever())
    }
}

impl Reach {
    pub fn has_floor(&self) -> bool {
        self.window.iter().any(|(comparison, _)| !matches!(comparison, Comparison::Lt | Comparison::Le))
    }
}

impl From<Term> for Distance {
    fn from(term: Term) -> Self {
        Self { constant: (!term.contains(|part| matches!(part, Term::Variable(_)))).then(OnceCell::new), term }
    }
}

impl Recogniser<'_> {
    /// The times, and the quantifiers over finite domains.
    fn sorted<'q>(&self, quantifiers: Vec<&'q Quantified>) -> (Vec<VariableId>, Vec<&'q Quantified>) {
        let (times, finite): (Vec<_>, _) =
            quantifiers.into_iter().partition(|quantified| self.times.has(quantified.variable));
        (times.iter().map(|quantified| quantified.variable).collect(), finite)
    }

    fn for_some(&self, finite: &[&Quantified], body: Shape) -> Option<Shape> {
        finite.iter().rev().try_fold(body, |body, Quantified { variable, domain, .. }| {
            let is_fixed = domain.terms().into_iter().all(|term| self.times.is_fixed(term));
            is_fixed.then(|| Shape::some(*variable, domain, body, &|other| other >= self.property.family.indices.len()))
        })
    }

    fn in_domain(&self, time: VariableId, body: Shape) -> Option<Shape> {
        let ty = self.property.variables[time].ty;
        (ty.is_integer() == self.program.discrete).then_some(())?;
        let start = self.times.starts_at_zero(time).then(|| Shape::Clock(Comparison::Ge, Term::integer(0).into()));
        Some(Shape::all([body].into_iter().chain(start).chain(self.outermost[time].then_some(Shape::Known))))
    }

    /// The times that a formula mentions and does not bind.
    fn free_times(&self, formula: &Formula) -> BTreeSet<VariableId> {
        let mut free = mentioned(formula);
        subformulas(formula, &mut |part| {
            if let Formula::Exists(quantified) | Formula::Never(quantified) = part {
                free.remove(&quantified.variable);
            }
        });
        free.retain(|&variable| self.times.has(variable));
        free
    }

    /// The instants for `now` at which a formula is true. `negated` says that it stands under an odd number of
    /// negations within the quantifier of `now`.
    fn shape(&self, now: VariableId, formula: &Formula, negated: bool) -> Option<Shape> {
        let each =
            |parts: &[Formula]| parts.iter().map(|part| self.shape(now, part, negated)).collect::<Option<Vec<_>>>();
        match formula {
            Formula::All(parts) => each(parts).map(Shape::all),
            Formula::Any(parts) => each(parts).map(Shape::Any),
            Formula::Exists(first) => self.exists(now, first, negated),
            Formula::Never(first) => Some(Shape::Not(Box::new(self.exists(now, first, !negated)?))),
            Formula::Compare(a, comparison, b) => self.comparison(now, a, *comparison, b, negated),
        }
    }

    fn comparison(&self, now: VariableId, a: &Term, comparison: Comparison, b: &Term, negated: bool) -> Option<Shape> {
        if self.times.is_fixed(a) && self.times.is_fixed(b) {
            return Some(Shape::Test(a.clone(), comparison, b.clone()));
        }
        if let (Term::Read(read), Comparison::Gt | Comparison::Le) = (a, comparison)
            && *b == Term::integer(0)
            && self.program.probes[read.probe].ty == Type::Bool
        {
            let Affine { times, rest } = self.times.affine(read.time.as_ref()?, &Term::integer(0))?;
            let is_plain = times == [(now, true)]
                && read.initial.is_none()
                && read.indices.iter().all(|index| self.times.is_fixed(index));
            let (later, truth) = (Term::Apply(Operation::Sum, rest).into(), comparison == Comparison::Gt);
            return is_plain.then(|| Shape::Truth { read: (**read).clone(), later, truth, in_hole: negated });
        }
        let (comparison, bound) = self.bound(a, comparison, b, now, None)?;
        Some(Shape::Clock(comparison, bound))
    }

    /// A comparison as one of `time - origin`, or of `time` alone, with a fixed term.
    fn bound(
        &self,
        a: &Term,
        comparison: Comparison,
        b: &Term,
        time: VariableId,
        origin: Option<VariableId>,
    ) -> Option<(Comparison, Distance)> {
        let affine = self.times.affine(a, b).filter(|_| comparison != Comparison::Ne)?;
        affine.bound(comparison, time, origin).map(|(comparison, bound)| (comparison, bound.into()))
    }

    fn exists(&self, now: VariableId, first: &Quantified, negated: bool) -> Option<Shape> {
        let (quantifiers, matrix) = chain_from(first);
        let (times, finite) = self.sorted(quantifiers);
        self.for_some(&finite, self.conjunction(now, &times, &matrix.conjuncts().iter().collect::<Vec<_>>(), negated)?)
    }

    /// That there are `times` for which all the conjuncts are true.
    fn conjunction(
        &self,
        now: VariableId,
        times: &[VariableId],
        conjuncts: &[&Formula],
        negated: bool,
    ) -> Option<Shape> {
        let (later, present): (Vec<&Formula>, Vec<_>) =
            conjuncts.iter().partition(|part| self.free_times(part).iter().any(|time| times.contains(time)));
        let mut parts = present.iter().map(|part| self.shape(now, part, negated)).collect::<Option<Vec<_>>>()?;
        if !times.is_empty() {
            let reach = times.iter().filter(|_| times.len() <= MOST_TIMES).find_map(|&next| {
                let others: Vec<_> = times.iter().copied().filter(|&time| time != next).collect();
                self.reach(now, next, &others, &later)
            });
            let reach = reach.map(|reach| Shape::Reach(Box::new(reach)));
            parts.push(reach.or_else(|| self.by_cases(now, times, &later, negated))?);
        }
        Some(Shape::all(parts))
    }

    /// Takes the alternatives of a conjunct that ties times together one at a time.
    fn by_cases(&self, now: VariableId, times: &[VariableId], conjuncts: &[&Formula], negated: bool) -> Option<Shape> {
        let is_choice = |part: &Formula| matches!(part, Formula::Any(_)) && self.free_times(part).len() > 1;
        let split = conjuncts.iter().position(|part| is_choice(part))?;
        let Formula::Any(ways) = conjuncts[split] else { return None };
        self.cases.set(self.cases.get().checked_sub(ways.len())?);
        let case = |way| {
            let way: Vec<_> = Formula::conjuncts(way).iter().collect();
            self.conjunction(now, times, &[&conjuncts[..split], &way, &conjuncts[split + 1..]].concat(), negated)
        };
        ways.iter().map(case).collect::<Option<_>>().map(Shape::Any)
    }

    /// With `next` as the target, and each of the `others` either on the way to it or reached from it.
    fn reach(&self, now: VariableId, next: VariableId, others: &[VariableId], conjuncts: &[&Formula]) -> Option<Reach> {
        let has = |part: &Formula, time| self.free_times(part).contains(&time);
        let midway =
            others.iter().copied().find(|&other| conjuncts.iter().any(|part| has(part, other) && has(part, now)));
        let (on_path, conjuncts): (Vec<&Formula>, Vec<_>) =
            conjuncts.iter().partition(|part| midway.is_some_and(|midway| has(part, midway)));
        let (mut window, mut beyond) = (Vec::new(), Vec::new());
        let mut path = midway.map_or(Some(None), |midway| self.path(now, next, midway, &on_path, false).map(Some))?;
        for part in conjuncts {
            match part {
                _ if !has(part, now) => beyond.push(part),
                Formula::Compare(a, comparison, b) => window.push(self.bound(a, *comparison, b, next, Some(now))?),
                Formula::Exists(inner) | Formula::Never(inner) if path.is_none() && self.times.has(inner.variable) => {
                    let conjuncts: Vec<_> = inner.body.conjuncts().iter().collect();
                    path = Some(self.path(now, next, inner.variable, &conjuncts, matches!(part, Formula::Never(_)))?);
                }
                _ => return None,
            }
        }
        if let Some(Path { backwards, between: Between { clear: false, .. }, .. }) = path {
            window.push((if backwards { Comparison::Le } else { Comparison::Ge }, Term::integer(0).into()));
        }
        let others: Vec<_> = others.iter().copied().filter(|&other| Some(other) != midway).collect();
        let target = self.in_domain(next, self.conjunction(next, &others, &beyond, false)?)?;
        Some(Reach { window, target, path })
    }

    /// That there is, or is not, a time `midway` between the two for which the conjuncts are true.
    fn path(
        &self,
        start: VariableId,
        end: VariableId,
        midway: VariableId,
        conjuncts: &[&Formula],
        clear: bool,
    ) -> Option<Path> {
        let (ties, marks): (Vec<&Formula>, Vec<_>) =
            conjuncts.iter().partition(|part| self.free_times(part).iter().any(|&time| time != midway));
        let side = |origin| {
            ties.iter().filter(|_| ties.len() == 2).find_map(|tie| {
                let Formula::Compare(a, comparison, b) = tie else { return None };
                self.times.affine(a, b).filter(|affine| affine.rest.is_empty())?;
                self.bound(a, *comparison, b, midway, Some(origin)).map(|(comparison, _)| comparison)
            })
        };
        let (from, to) = (side(start)?, side(end)?);
        let backwards = match (from, to) {
            (Comparison::Gt | Comparison::Ge, Comparison::Lt | Comparison::Le) => false,
            (Comparison::Lt | Comparison::Le, Comparison::Gt | Comparison::Ge) => true,
            _ => return None,
        };
        let [with_start, with_end] = [from, to].map(|side| matches!(side, Comparison::Le | Comparison::Ge));
        let marks = self.in_domain(midway, self.conjunction(midway, &[], &marks, false)?)?;
        Some(Path { marks, between: Between { clear, with_start, with_end }, backwards })
    }
}
