//! Respells a formula in the terms that monitors know: instants, and bounds on their differences.
//!
//! A duration `d` that is read at `t + d` becomes that instant, and `abs`, `min` and `max` of times become logic.

use crate::extremes::without_extremes;
use crate::quantifiers::{chain, is_negative_free, is_timed_read, subformulas, with_conjuncts};
use horolog_vm::affine::Affine;
use horolog_vm::formula::{Comparison, Domain, Formula, Property, Quantified, Read, Term, VariableId};

/// What is known of the variables that range over numbers.
pub struct Times {
    /// For each such variable, whether it starts at 0.
    from_zero: Vec<Option<bool>>,
    /// For a duration that has become an instant, what it was in terms of that.
    durations: Vec<Option<Term>>,
}

impl Times {
    pub fn of(property: &Property, formula: &Formula) -> Self {
        let mut from_zero = vec![None; property.variables.len()];
        subformulas(formula, &mut |part| {
            if let Formula::Exists(quantified) | Formula::Never(quantified) = part {
                let Quantified { variable, domain, .. } = &**quantified;
                let ty = property.variables[*variable].ty;
                from_zero[*variable] = (*domain == Domain::Numbers).then(|| is_negative_free(ty));
            }
        });
        Self { durations: vec![None; from_zero.len()], from_zero }
    }

    pub fn has(&self, variable: VariableId) -> bool {
        self.from_zero[variable].is_some()
    }

    pub fn starts_at_zero(&self, time: VariableId) -> bool {
        self.from_zero[time] == Some(true) && self.durations[time].is_none()
    }

    pub fn is_fixed(&self, term: &Term) -> bool {
        !term.contains(|part| match part {
            Term::Variable(variable) => self.has(*variable),
            _ => is_timed_read(part) || matches!(part, Term::If(..)),
        })
    }

    /// Of `a - b`.
    pub fn affine(&self, a: &Term, b: &Term) -> Option<Affine> {
        Affine::of(a, b, |term| self.is_fixed(term))
    }

    /// The leading variables keep their meaning, and so do the `outermost` times, which stop where the run does.
    pub fn rewrite(&mut self, formula: &Formula, outermost: &[bool]) -> Formula {
        let mut kept = outermost.to_vec();
        chain(formula).0.iter().for_each(|leading| kept[leading.variable] = true);
        self.formula(formula, &kept)
    }

    fn formula(&mut self, formula: &Formula, kept: &[bool]) -> Formula {
        match formula {
            Formula::All(parts) => Formula::all(parts.iter().map(|part| self.formula(part, kept))),
            Formula::Any(parts) => Formula::any(parts.iter().map(|part| self.formula(part, kept))),
            Formula::Exists(quantified) => Formula::Exists(self.quantified(quantified, kept)),
            Formula::Never(quantified) => Formula::Never(self.quantified(quantified, kept)),
            Formula::Compare(a, comparison, b) => match without_extremes(a, *comparison, b) {
                Some(logic) if !self.is_fixed(a) || !self.is_fixed(b) => self.formula(&logic, kept),
                _ => self.comparison(self.term(a), *comparison, self.term(b)),
            },
        }
    }

    fn comparison(&self, a: Term, comparison: Comparison, b: Term) -> Formula {
        let Some(affine) = self.affine(&a, &b).filter(|_| !self.is_fixed(&a) || !self.is_fixed(&b)) else {
            return Formula::Compare(a, comparison, b);
        };
        let difference = affine.term();
        let side = |comparison| Formula::Compare(difference.clone(), comparison, Term::integer(0));
        if comparison == Comparison::Ne {
            Formula::any([Comparison::Lt, Comparison::Gt].map(side))
        } else {
            side(comparison)
        }
    }

    fn quantified(&mut self, Quantified { variable, domain, body }: &Quantified, kept: &[bool]) -> Box<Quantified> {
        let (variable, mut start) = (*variable, None);
        self.durations[variable] = None;
        if let Some(duration) = self.as_duration(variable, body).filter(|_| !kept[variable]) {
            start = (self.from_zero[variable] == Some(true))
                .then(|| self.comparison(duration.clone(), Comparison::Ge, Term::integer(0)));
            self.durations[variable] = Some(duration);
        }
        let body = with_conjuncts(self.formula(body, kept), start);
        let domain = match domain {
            Domain::Numbers => Domain::Numbers,
            Domain::Range(lo, hi) => Domain::Range(self.term(lo), self.term(hi)),
            Domain::Set(members) => Domain::Set(members.iter().map(|member| self.term(member)).collect()),
        };
        Box::new(Quantified { variable, domain, body })
    }

    /// If the body reads at a time from outside plus or less the variable: the variable, in terms of that instant.
    fn as_duration(&self, variable: VariableId, body: &Formula) -> Option<Term> {
        let mut duration = None;
        body.visit(&mut |term| {
            let Term::Read(read) = term else { return };
            let time = read.time.as_ref().and_then(|time| self.affine(&self.term(time), &Term::integer(0)));
            let mut times = time.map(|time| time.times).unwrap_or_default();
            times.sort_unstable();
            // Variables are numbered from the outside in.
            if let [(origin, true), (own, onwards)] = times[..]
                && own == variable
                && origin != variable
            {
                duration.get_or_insert(Affine { times: vec![(own, onwards), (origin, !onwards)], rest: Vec::new() });
            }
        });
        duration.map(Affine::term)
    }

    fn term(&self, term: &Term) -> Term {
        let each = |terms: &[Term]| terms.iter().map(|term| self.term(term)).collect();
        match term {
            Term::Variable(variable) if let Some(duration) = &self.durations[*variable] => duration.clone(),
            Term::Apply(operation, operands) => Term::Apply(*operation, each(operands)),
            Term::Read(read) => {
                let time = read.time.as_ref().map(|time| self.term(time));
                let time = time.map(|time| self.affine(&time, &Term::integer(0)).map_or(time, Affine::term));
                Term::Read(Box::new(Read { indices: each(&read.indices), time, ..(**read).clone() }))
            }
            // No shape has a conditional term.
            _ => term.clone(),
        }
    }
}
