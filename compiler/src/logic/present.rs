//! Turns a formula about one time into an expression about the present. What gives `None` has no such expression.

use super::probes::present_parts;
use crate::model::{self, Arithmetic, Binder, Builtin, Expr, ExprKind, Fold, LocalId, Logic, Model, Value};
use crate::syntax::with_stack;
use crate::uses::Usage;
use horolog_vm::Type;
use horolog_vm::affine::Affine;
use horolog_vm::formula::{Comparison, Domain, Formula, Operation, Property, Quantified, Read, Term, VariableId};

pub struct Present<'a> {
    pub model: &'a Model,
    pub usage: &'a Usage<'a>,
    pub property: &'a Property,
    /// Among the model's properties.
    pub position: usize,
    /// The variable that stands for the present.
    pub time: Option<VariableId>,
    /// Whether a window is measured from or to where the formula turns true, which must then be an instant. In
    /// continuous time `t > 5` has no first one.
    pub is_measured: bool,
}

impl Present<'_> {
    /// Far from the names of the text, and no other property's.
    pub fn name_of(&self, variable: VariableId) -> LocalId {
        LocalId::MAX / 2 + variable * self.model.properties.len() + self.position
    }

    fn node(&self, kind: ExprKind, ty: Type) -> Expr {
        Expr { kind, ty, span: self.property.span }
    }

    fn truth(&self, truth: bool) -> Expr {
        self.node(ExprKind::Const(Value::Int(truth.into())), Type::Bool)
    }

    /// As a balanced tree, since there may be very many.
    fn joined(&self, mut parts: Vec<Expr>, join: &impl Fn(Expr, Expr) -> Option<Expr>) -> Option<Expr> {
        if parts.len() < 2 {
            return parts.pop();
        }
        let second = parts.split_off(parts.len() / 2);
        join(self.joined(parts, join)?, self.joined(second, join)?)
    }

    fn connected(&self, logic: Logic, parts: Vec<Expr>) -> Expr {
        let join = |a: Expr, b: Expr| Some(self.node(ExprKind::Logic(logic, a.into(), b.into()), Type::Bool));
        self.joined(parts, &join).unwrap_or_else(|| self.truth(logic == Logic::And))
    }

    pub fn all(&self, parts: Vec<Expr>) -> Expr {
        self.connected(Logic::And, parts)
    }

    /// That there are values of the variables for which the conjuncts are all true.
    pub fn for_some(&self, finite: &[&Quantified], conjuncts: &[&Formula]) -> Option<Expr> {
        let body = self.all(conjuncts.iter().map(|part| self.formula(part)).collect::<Option<_>>()?);
        finite.iter().rev().try_fold(body, |body, quantified| {
            let names = vec![(self.name_of(quantified.variable), self.domain(quantified)?)];
            Some(
                self.node(ExprKind::Fold(Fold::Exists, Binder { names, filter: None }.into(), body.into()), Type::Bool),
            )
        })
    }

    fn is_whole_sort(&self, Quantified { variable, domain, .. }: &Quantified) -> bool {
        let bounds = self.property.variables[*variable].ty.bounds();
        bounds.is_some_and(|(lo, hi)| *domain == Domain::Range(Term::integer(lo), Term::integer(hi)))
    }

    fn domain(&self, quantified: &Quantified) -> Option<model::Domain> {
        let ty = self.property.variables[quantified.variable].ty;
        quantified.domain.terms().into_iter().all(|term| !self.moves(term)).then_some(())?;
        match &quantified.domain {
            _ if self.is_whole_sort(quantified) => Some(model::Domain::Sort(ty)),
            Domain::Range(lo, hi) => {
                Some(model::Domain::Range(self.term_as(lo, Type::Int)?, self.term_as(hi, Type::Int)?))
            }
            Domain::Set(members) => {
                members.iter().map(|member| self.term_as(member, ty)).collect::<Option<_>>().map(model::Domain::Set)
            }
            Domain::Numbers => None,
        }
    }

    /// That a variable's value is in its domain.
    pub fn is_member(&self, quantified: &Quantified) -> Option<Expr> {
        let is =
            |comparison, term: &Term| Formula::Compare(Term::Variable(quantified.variable), comparison, term.clone());
        self.formula(&match &quantified.domain {
            _ if self.is_whole_sort(quantified) => Formula::all([]),
            Domain::Range(lo, hi) => Formula::all([is(Comparison::Ge, lo), is(Comparison::Le, hi)]),
            domain => Formula::any(domain.terms().into_iter().map(|member| is(Comparison::Eq, member))),
        })
    }

    pub fn formula(&self, formula: &Formula) -> Option<Expr> {
        let each = |parts: &[Formula]| parts.iter().map(|part| self.formula(part)).collect::<Option<_>>();
        with_stack(|| match formula {
            Formula::All(parts) => Some(self.all(each(parts)?)),
            Formula::Any(parts) => Some(self.connected(Logic::Or, each(parts)?)),
            Formula::Exists(inner) => self.for_some(&[inner], &[&inner.body]),
            Formula::Never(inner) => Some(self.not(self.for_some(&[inner], &[&inner.body])?)),
            Formula::Compare(a, comparison, b) => {
                let (atom, now) = (self.comparison(a, *comparison, b)?, self.term(&Term::integer(0))?);
                Some(self.node(ExprKind::At(atom.into(), now.into()), Type::Bool))
            }
        })
    }

    fn not(&self, condition: Expr) -> Expr {
        self.node(ExprKind::Not(condition.into()), Type::Bool)
    }

    /// Whether a term's value changes steadily with continuous time.
    fn moves(&self, term: &Term) -> bool {
        let reads_clock = |value: &Expr| present_parts(value).any(|part| self.usage.of_node(part).clock);
        match term {
            _ if self.model.discrete => false,
            Term::Undef | Term::Number(_) => false,
            Term::Variable(variable) => Some(*variable) == self.time,
            Term::Read(read) => {
                let value = &self.model.probes[read.probe].value;
                value.ty.size().is_none() && reads_clock(value)
            }
            Term::Apply(_, operands) => operands.iter().any(|operand| self.moves(operand)),
            Term::If(_, yes, no) => self.moves(yes) || self.moves(no),
        }
    }

    fn comparison(&self, a: &Term, comparison: Comparison, b: &Term) -> Option<Expr> {
        let (x, y) = (self.term(a)?, self.term(b)?);
        if x.ty == Type::Bool && *b == Term::integer(0) && matches!(comparison, Comparison::Gt | Comparison::Le) {
            return Some(if comparison == Comparison::Gt { x } else { self.not(x) });
        }
        if self.is_measured && (self.moves(a) || self.moves(b)) {
            let [(_, rises)] = Affine::of(a, b, |term| !self.moves(term))?.times[..] else { return None };
            let of_time = if rises { comparison } else { comparison.mirrored() };
            matches!(of_time, Comparison::Ge | Comparison::Lt).then_some(())?;
        }
        let (x, y, _) = self.alike(x, y)?;
        Some(self.node(ExprKind::Compare(comparison, x.into(), y.into()), Type::Bool))
    }

    /// Two numbers in one class, and the type of their sum.
    fn alike(&self, a: Expr, b: Expr) -> Option<(Expr, Expr, Type)> {
        (a.ty != Type::Float && b.ty != Type::Float).then_some(())?;
        let ty = if a.ty.is_exact() || b.ty.is_exact() { Type::Real } else { Type::Int };
        let [a, b] =
            [a, b].map(|side| if side.ty.is_exact() == ty.is_exact() { side } else { self.converted(side, ty) });
        Some((a, b, ty))
    }

    fn converted(&self, value: Expr, ty: Type) -> Expr {
        match value.kind {
            _ if value.ty == ty => value,
            ExprKind::Const(Value::Undef) => Expr { ty, ..value },
            ExprKind::Const(Value::Int(whole)) if ty.bounds().is_some_and(|(lo, hi)| (lo..=hi).contains(&whole)) => {
                Expr { ty, ..value }
            }
            _ => self.node(ExprKind::Convert(value.into()), ty),
        }
    }

    fn term_as(&self, term: &Term, ty: Type) -> Option<Expr> {
        let value = self.term(term)?;
        (ty != Type::Float && value.ty != Type::Float && (ty.is_exact() || !value.ty.is_exact()))
            .then(|| self.converted(value, ty))
    }

    pub fn term(&self, term: &Term) -> Option<Expr> {
        with_stack(|| match term {
            Term::Undef => Some(self.node(ExprKind::Const(Value::Undef), Type::Int)),
            Term::Number(number) => Some(match i64::try_from(number.to_integer()) {
                Ok(whole) if number.is_integer() => self.node(ExprKind::Const(Value::Int(whole)), Type::Int),
                _ => self.node(ExprKind::Const(Value::Exact(number.clone())), Type::Real),
            }),
            Term::Variable(variable) if Some(*variable) == self.time => {
                Some(self.node(ExprKind::Now, self.model.clock()))
            }
            Term::Variable(variable) => {
                Some(self.node(ExprKind::Local(self.name_of(*variable)), self.property.variables[*variable].ty))
            }
            Term::Read(read) => self.read(read),
            Term::Apply(operation, operands) => self.applied(*operation, operands),
            Term::If(test, yes, no) => {
                let (yes, no, ty) = self.alike(self.term(yes)?, self.term(no)?)?;
                Some(self.node(ExprKind::If(self.formula(test)?.into(), yes.into(), no.into()), ty))
            }
        })
    }

    fn read(&self, read: &Read) -> Option<Expr> {
        read.time.iter().all(|time| self.time.is_some_and(|now| *time == Term::Variable(now))).then_some(())?;
        let model::Probe { head, value } = &self.model.probes[read.probe];
        let bound = head.indices.iter().zip(&head.family.indices).zip(&read.indices);
        bound.rev().try_fold(value.clone(), |body, ((name, ty), index)| {
            let (ty, index) = (body.ty, self.term_as(index, *ty)?);
            Some(self.node(ExprKind::Let(*name, index.into(), body.into()), ty))
        })
    }

    fn arithmetic(&self, operator: Arithmetic, a: Expr, b: Expr) -> Option<Expr> {
        let is_exact = operator == Arithmetic::Quotient || a.ty.is_exact() || b.ty.is_exact();
        let is_static = |factor: &Expr| !factor.ty.is_exact() || matches!(factor.kind, ExprKind::Const(_));
        let (a, b, ty) = match operator {
            Arithmetic::Mul if !is_static(&b) && is_static(&a) => return self.arithmetic(operator, b, a),
            Arithmetic::Mul | Arithmetic::Quotient => {
                (is_static(&b) && a.ty != Type::Float && b.ty != Type::Float).then_some(())?;
                (a, b, if is_exact { Type::Real } else { Type::Int })
            }
            _ => self.alike(a, b)?,
        };
        Some(self.node(ExprKind::Arithmetic(operator, a.into(), b.into()), ty))
    }

    fn applied(&self, operation: Operation, terms: &[Term]) -> Option<Expr> {
        let mut operands = terms.iter().map(|term| self.term(term)).collect::<Option<Vec<_>>>()?;
        let zero = self.term(&Term::integer(0))?;
        let operator = match operation {
            Operation::Sum if operands.is_empty() => return Some(zero),
            Operation::Sum if operands.len() == 1 => return self.arithmetic(Arithmetic::Add, operands.pop()?, zero),
            Operation::Negate => return self.arithmetic(Arithmetic::Sub, zero, operands.pop()?),
            Operation::Sum => Arithmetic::Add,
            Operation::Product => Arithmetic::Mul,
            Operation::Quotient => Arithmetic::Quotient,
            Operation::Div => Arithmetic::Div,
            Operation::Mod => Arithmetic::Mod,
            Operation::Floor | Operation::Ceil => {
                let builtin = if operation == Operation::Floor { Builtin::Floor } else { Builtin::Ceil };
                return Some(self.node(ExprKind::Builtin(builtin, operands), Type::Int));
            }
            // A sum is never `undef`, which these would pass over.
            Operation::Least | Operation::Greatest
                if terms.iter().all(|term| matches!(term, Term::Apply(Operation::Sum | Operation::Negate, _))) =>
            {
                let builtin = if operation == Operation::Least { Builtin::Min } else { Builtin::Max };
                return self.joined(operands, &|a, b| {
                    let (a, b, ty) = self.alike(a, b)?;
                    Some(self.node(ExprKind::Builtin(builtin, vec![a, b]), ty))
                });
            }
            _ => return None,
        };
        self.joined(operands, &|a, b| self.arithmetic(operator, a, b))
    }
}
