//! Finds how far from one of its times a formula reads, so that older history can be forgotten.

use crate::arithmetic::{Amount, Constraint, Linear, Sorts};
use crate::extremes::without_extremes;
use crate::quantifiers::{chain, chain_from, is_negative_free, subformulas};
use crate::term::{Compared, Evaluator, Value};
use horolog_vm::formula::{Comparison, Domain, Formula, Property, Term, VariableId};

/// All that a formula reads lies within a bounded distance of this leading variable.
#[derive(Clone, Debug)]
pub struct Window {
    pub anchor: VariableId,
    /// The earliest time that it reads, less the anchor.
    pub back: Amount,
}

struct Survey<'a> {
    evaluator: Evaluator<'a>,
    anchor: Linear,
    /// What is sure to hold where the part at hand matters.
    context: Vec<Constraint>,
    back: Amount,
}

impl Window {
    pub fn of(property: &Property, formula: &Formula) -> Option<Self> {
        let values: Vec<_> =
            (0..property.variables.len()).map(|variable| Value::Number(Linear::unknown(variable))).collect();
        let evaluator = Evaluator { values: &values, timeline: None };
        let mut from_zero = Vec::new();
        subformulas(formula, &mut |part| {
            if let Formula::Exists(quantified) | Formula::Never(quantified) = part
                && quantified.domain == Domain::Numbers
                && is_negative_free(property.variables[quantified.variable].ty)
            {
                from_zero.push(Constraint { form: Linear::unknown(quantified.variable).negated(), strict: false });
            }
        });
        let (leading, matrix) = chain(formula);
        let mut anchors = leading.iter().filter(|quantified| quantified.domain == Domain::Numbers);
        anchors.find_map(|quantified| {
            let anchor = quantified.variable;
            let context = from_zero.clone();
            let mut survey = Survey { evaluator, anchor: Linear::unknown(anchor), context, back: Amount::ZERO };
            leading.iter().flat_map(|quantified| quantified.domain.terms()).try_for_each(|term| survey.term(term))?;
            survey.formula(matrix).map(|()| Self { anchor, back: survey.back })
        })
    }
}

impl Survey<'_> {
    /// `None` if a read can be at any distance.
    fn formula(&mut self, formula: &Formula) -> Option<()> {
        match formula {
            Formula::All(parts) => {
                let before = self.context.len();
                parts.iter().for_each(|part| self.assume(part));
                parts.iter().try_for_each(|part| self.formula(part))?;
                self.context.truncate(before);
                Some(())
            }
            Formula::Any(parts) => parts.iter().try_for_each(|part| self.formula(part)),
            Formula::Exists(quantified) | Formula::Never(quantified) => {
                quantified.domain.terms().into_iter().try_for_each(|term| self.term(term))?;
                self.formula(&quantified.body)
            }
            Formula::Compare(a, _, b) => self.term(a).and_then(|()| self.term(b)),
        }
    }

    fn assume(&mut self, formula: &Formula) {
        match formula {
            Formula::Exists(first) => chain_from(first).1.conjuncts().iter().for_each(|part| self.assume(part)),
            Formula::All(parts) => parts.iter().for_each(|part| self.assume(part)),
            Formula::Compare(a, comparison, b) if let Some(logic) = without_extremes(a, *comparison, b) => {
                self.assume(&logic);
            }
            Formula::Compare(a, comparison, b) => {
                let Some(Compared::Open(form)) = self.evaluator.compare(a, *comparison, b) else { return };
                let below =
                    matches!(comparison, Comparison::Lt | Comparison::Le | Comparison::Eq).then(|| form.clone());
                let above =
                    matches!(comparison, Comparison::Gt | Comparison::Ge | Comparison::Eq).then(|| form.negated());
                self.context
                    .extend(below.into_iter().chain(above).filter_map(|side| Sorts(&[]).constraint(side, false).ok()));
            }
            _ => {}
        }
    }

    fn term(&mut self, term: &Term) -> Option<()> {
        match term {
            Term::Undef | Term::Number(_) | Term::Variable(_) => Some(()),
            Term::Apply(_, operands) => operands.iter().try_for_each(|operand| self.term(operand)),
            Term::If(test, yes, no) => self.formula(test).and_then(|()| self.term(yes)).and_then(|()| self.term(no)),
            Term::Read(read) => {
                read.indices.iter().try_for_each(|index| self.term(index))?;
                let Some(time) = &read.time else { return Some(()) };
                let Value::Number(time) = self.evaluator.value(time)? else { return None };
                let distance = time.minus(&self.anchor);
                let earliest = match distance.as_constant() {
                    Some(fixed) => fixed.clone(),
                    None => Sorts(&[])
                        .bounds(&self.context, &distance)
                        .map_or(Some(Amount::ZERO), |bounds| bounds.upper.and(bounds.lower).map(|lower| lower.0))?,
                };
                self.back = earliest.min(self.back.clone());
                Some(())
            }
        }
    }
}
