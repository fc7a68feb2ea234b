//! Recognises the properties that a search can watch: "always P", and "whenever P, then Q within c".

use super::present::Present;
use crate::model::{Head, Model, Observer, Observers, Response};
use crate::uses::Usage;
use horolog_vm::affine::Affine;
use horolog_vm::formula::{Comparison, Domain, Formula, Operation, Property, Quantified, Term, VariableId};
use horolog_vm::{Diagnostic, Type};

/// Of one part of a property.
const MOST_WAYS: usize = 256;
const MOST_INSTANCES: u64 = 1 << 20;

/// That there are values for which some formulas are all true.
#[derive(Clone, Default)]
struct Way<'p> {
    times: Vec<VariableId>,
    finite: Vec<&'p Quantified>,
    conjuncts: Vec<&'p Formula>,
}

pub fn observers(model: &Model) -> Observers {
    let (mut observers, usage) = (Observers::default(), Usage::of(model));
    for (position, property) in model.properties.iter().enumerate() {
        let mut covered = true;
        for part in property.formula.conjuncts() {
            let violation = !part.clone();
            let ways = Way::default().extended(vec![&violation]);
            covered &= ways.is_some();
            for way in ways.into_iter().flatten() {
                let found = Recogniser { model, usage: &usage, property, position }.observer(&way);
                covered &= found.is_some();
                observers.all.extend(found);
            }
        }
        observers.uncovered.extend((!covered).then(|| (position, not_covered(property))));
    }
    observers
}

fn not_covered(property: &Property) -> Diagnostic {
    let title = format!("exploration does not cover the property `{}`", property.family.name());
    Diagnostic::warning(title).at(property.span).help(
        "it covers `forall t in Time: P@t` and `forall t in Time: P@t implies exists u in Time: t <= u <= t + c and \
         Q@u`, with `<` for either `<=`, a constant `c`, and any `forall` over finite sorts; a condition on the time \
         itself can be part of P or Q, as in `(CT > 5)@t`",
    )
}

fn spans_time(formula: &Formula) -> bool {
    match formula {
        Formula::All(parts) | Formula::Any(parts) => parts.iter().any(spans_time),
        Formula::Exists(inner) | Formula::Never(inner) => inner.domain == Domain::Numbers || spans_time(&inner.body),
        Formula::Compare(..) => false,
    }
}

fn mentions(formula: &Formula, variable: VariableId) -> bool {
    let mut found = false;
    formula.visit(&mut |term| found |= *term == Term::Variable(variable));
    found
}

impl<'p> Way<'p> {
    fn bind(&mut self, quantified: &'p Quantified) {
        match quantified.domain {
            Domain::Numbers => self.times.push(quantified.variable),
            _ => self.finite.push(quantified),
        }
    }

    /// The ways in which the `pending` formulas, last first, can be true as well. Only `Never` keeps a time within.
    fn extended(mut self, mut pending: Vec<&'p Formula>) -> Option<Vec<Self>> {
        while let Some(formula) = pending.pop() {
            match formula {
                Formula::All(parts) => pending.extend(parts.iter().rev()),
                Formula::Exists(inner) if spans_time(formula) => {
                    self.bind(inner);
                    pending.push(&inner.body);
                }
                Formula::Any(parts) if spans_time(formula) => {
                    let mut ways = Vec::new();
                    for part in parts {
                        let pending = pending.iter().copied().chain([part]).collect();
                        ways.extend(crate::syntax::with_stack(|| self.clone().extended(pending))?);
                        (ways.len() <= MOST_WAYS).then_some(())?;
                    }
                    return Some(ways);
                }
                _ => self.conjuncts.push(formula),
            }
        }
        Some(vec![self])
    }
}

struct Recogniser<'a> {
    model: &'a Model,
    usage: &'a Usage<'a>,
    property: &'a Property,
    position: usize,
}

impl<'a> Recogniser<'a> {
    fn present(&self, time: Option<VariableId>) -> Present<'a> {
        Present {
            model: self.model,
            usage: self.usage,
            property: self.property,
            position: self.position,
            time,
            is_measured: true,
        }
    }

    fn observer(&self, way: &Way) -> Option<Observer> {
        // A `Real` would also range over the times before the run.
        let is_time = |&time: &VariableId| self.property.variables[time].ty == self.model.clock();
        (way.times.len() <= 1 && way.times.iter().all(is_time)).then_some(())?;
        let time = way.times.first().copied();
        let (later, now): (Vec<&Formula>, Vec<_>) = way.conjuncts.iter().partition(|part| spans_time(part));
        match later[..] {
            [] => self.always(time, &way.finite, &now),
            [Formula::Never(answer)] => self.response(time?, &way.finite, &now, answer),
            _ => None,
        }
    }

    fn always(&self, time: Option<VariableId>, finite: &[&Quantified], now: &[&Formula]) -> Option<Observer> {
        let trigger = Present { is_measured: false, ..self.present(time) }.for_some(finite, now)?;
        Some(Observer { property: self.position, head: self.head(&[])?, trigger, response: None })
    }

    fn response(
        &self,
        time: VariableId,
        finite: &[&Quantified],
        now: &[&Formula],
        answer: &Quantified,
    ) -> Option<Observer> {
        let present = self.present(Some(time));
        let members = finite.iter().map(|quantified| present.is_member(quantified));
        let conditions = members.chain(now.iter().map(|part| present.formula(part)));
        let trigger = present.all(conditions.collect::<Option<_>>()?);
        let response = Some(self.awaited(time, answer)?);
        Some(Observer { property: self.position, head: self.head(finite)?, trigger, response })
    }

    fn awaited(&self, origin: VariableId, answer: &Quantified) -> Option<Response> {
        let mut way = Way::default();
        way.bind(answer);
        let [way] = <[Way; 1]>::try_from(way.extended(vec![&answer.body])?).ok()?;
        let [time] = way.times[..] else { return None };
        let ty = self.property.variables[time].ty;
        (if self.model.discrete { ty.is_integer() } else { ty.is_exact() }).then_some(())?;

        let (window, then): (Vec<&Formula>, Vec<_>) = way.conjuncts.iter().partition(|part| mentions(part, origin));
        let varies = |term: &Term| match term {
            Term::Variable(variable) => {
                [origin, time].contains(variable) || way.finite.iter().any(|inner| inner.variable == *variable)
            }
            _ => matches!(term, Term::Read(read) if read.time.is_some()),
        };
        let bounds = window.iter().map(|part| {
            let Formula::Compare(a, comparison, b) = part else { return None };
            Affine::of(a, b, |term| !term.contains(varies))?.bound(*comparison, time, Some(origin))
        });
        let (from, to) = match &bounds.collect::<Option<Vec<_>>>()?[..] {
            [from @ (Comparison::Ge | Comparison::Gt, _), to @ (Comparison::Le | Comparison::Lt, _)]
            | [to @ (Comparison::Le | Comparison::Lt, _), from @ (Comparison::Ge | Comparison::Gt, _)] => {
                (from.clone(), to.clone())
            }
            _ => return None,
        };
        let must_last = from.0 == Comparison::Gt && !self.model.discrete;
        let (late, length, closed, possible) = self.window(from, to)?;
        let present = self.present(Some(time));
        let answer = present.for_some(&way.finite, &then)?;
        Some(Response {
            answer,
            possible: present.formula(&possible)?,
            must_last,
            late,
            length: present.term(&length)?,
            closed,
        })
    }

    /// The `late`, `length`, `closed` and `possible` of a [`Response`] with these bounds on its distance.
    fn window(&self, from: (Comparison, Term), to: (Comparison, Term)) -> Option<(bool, Term, bool, Formula)> {
        let (open_start, closed) = (from.0 == Comparison::Gt, to.0 == Comparison::Le);
        let start = whole_value(&from.1)?.checked_add(i64::from(open_start && self.model.discrete))?;
        let is_long = |length: &Term, comparison| Formula::Compare(length.clone(), comparison, Term::integer(0));
        if !self.model.discrete {
            // An answer that lasts is also one just after the start, unless the window has no length.
            let possible = is_long(&to.1, if closed && !open_start { Comparison::Ge } else { Comparison::Gt });
            return (start == 0).then_some((false, to.1, closed, possible));
        }
        (0..=1).contains(&start).then_some(())?;
        let end = Term::Apply(if closed { Operation::Floor } else { Operation::Ceil }, vec![to.1]);
        let length = Term::Apply(Operation::Sum, vec![end, Term::integer(-start - i64::from(!closed))]);
        let possible = is_long(&length, Comparison::Ge);
        Some((start == 1, length, true, possible))
    }

    fn head(&self, finite: &[&Quantified]) -> Option<Head> {
        let mut family = self.property.family.clone();
        let variables = (0..family.indices.len()).chain(finite.iter().map(|quantified| quantified.variable));
        let indices = variables.map(|variable| self.present(None).name_of(variable)).collect();
        family.indices.extend(finite.iter().map(|quantified| self.sort_of(quantified)).collect::<Option<Vec<_>>>()?);
        family.parts.last_mut()?.1 += finite.len();
        (family.size()? <= MOST_INSTANCES).then_some(Head { family, indices, span: self.property.span })
    }

    /// A finite type that holds all of a domain.
    fn sort_of(&self, quantified: &Quantified) -> Option<Type> {
        let ty = self.property.variables[quantified.variable].ty;
        if ty.size().is_some() {
            return Some(ty);
        }
        let values = quantified.domain.terms().into_iter().map(whole_value).collect::<Option<Vec<_>>>()?;
        Some(Type::Range { lo: *values.iter().min()?, hi: *values.iter().max()? }).filter(|_| ty.is_integer())
    }
}

fn whole_value(term: &Term) -> Option<i64> {
    match term {
        Term::Number(number) if number.is_integer() => number.to_integer().try_into().ok(),
        Term::Apply(Operation::Sum, parts) => {
            parts.iter().try_fold(0i64, |sum, part| sum.checked_add(whole_value(part)?))
        }
        Term::Apply(Operation::Negate, parts) => whole_value(parts.first()?)?.checked_neg(),
        _ => None,
    }
}
