//! Turns what no single probe can evaluate into formulas and terms.

use super::probes::is_infinite;
use super::{Translated, Translation};
use crate::model::{self, Arithmetic, Binder, Builtin, Expr, ExprKind, Fold, LocalId, Logic, Value};
use crate::syntax::with_stack;
use crate::walk;
use horolog_vm::formula::{Comparison, Domain, Formula, MOST_CANDIDATES, Operation, Quantified, Term, Variable};
use horolog_vm::{Diagnostic, Span, Type};
use num_rational::BigRational;
use num_traits::ToPrimitive;

type Names = [(LocalId, model::Domain)];

impl Translation<'_> {
    /// The `forall`s that a property starts with stay out of its probes, and in a row, so that a witness names them.
    pub(super) fn requirement(&mut self, expr: &Expr) -> Translated<Formula> {
        with_stack(|| match &expr.kind {
            ExprKind::Logic(Logic::And, a, b) => Ok(Formula::all([self.requirement(a)?, self.requirement(b)?])),
            _ => self.leading(expr),
        })
    }

    fn leading(&mut self, expr: &Expr) -> Translated<Formula> {
        let ExprKind::Fold(Fold::Forall, binder, body) = &expr.kind else { return self.formula(expr) };
        let violation = with_stack(|| {
            self.exists(&binder.names, &mut |this| {
                let (filter, mut violation) = (this.filter(binder)?, !this.leading(body)?);
                let mut matrix = &mut violation;
                while let Formula::Exists(inner) = matrix {
                    matrix = &mut inner.body;
                }
                *matrix = Formula::all([filter, std::mem::replace(matrix, Formula::all([]))]);
                Ok(violation)
            })
        });
        Ok(!violation?)
    }

    fn formula(&mut self, expr: &Expr) -> Translated<Formula> {
        self.spend(1, expr.span)?;
        with_stack(|| match &expr.kind {
            ExprKind::Const(Value::Int(truth)) => Ok(if *truth == 0 { Formula::any([]) } else { Formula::all([]) }),
            ExprKind::Not(inner) => Ok(!self.formula(inner)?),
            ExprKind::At(..) => self.inside(expr, Self::formula),
            _ => match self.whole(expr)? {
                Some(read) => Ok(is_true(read)),
                None => self.compound_formula(expr),
            },
        })
    }

    fn compound_formula(&mut self, expr: &Expr) -> Translated<Formula> {
        Ok(match &expr.kind {
            ExprKind::Logic(logic, a, b) => {
                let (a, b) = (self.formula(a)?, self.formula(b)?);
                match logic {
                    Logic::And | Logic::Chain => Formula::all([a, b]),
                    Logic::Or => Formula::any([a, b]),
                    Logic::Implies => Formula::any([!a, b]),
                }
            }
            ExprKind::Compare(comparison, a, b) => Formula::Compare(self.term(a)?, *comparison, self.term(b)?),
            ExprKind::If(test, yes, no) => {
                let yes = Formula::all([self.formula(test)?, self.formula(yes)?]);
                Formula::any([yes, Formula::all([!self.formula(test)?, self.formula(no)?])])
            }
            ExprKind::Fold(Fold::Exists, binder, body) => {
                self.exists(&binder.names, &mut |this| Ok(Formula::all([this.filter(binder)?, this.formula(body)?])))?
            }
            ExprKind::Fold(Fold::Forall, binder, body) => !self
                .exists(&binder.names, &mut |this| Ok(Formula::all([this.filter(binder)?, !this.formula(body)?])))?,
            _ if self.has_inside(expr) => self.inside(expr, Self::formula)?,
            _ => is_true(self.compound_term(expr)?),
        })
    }

    fn filter(&mut self, binder: &Binder) -> Translated<Formula> {
        binder.filter.as_ref().map_or(Ok(Formula::all([])), |filter| self.formula(filter))
    }

    /// That there are values for the names which make the body true.
    fn exists(&mut self, names: &Names, body: &mut dyn FnMut(&mut Self) -> Translated<Formula>) -> Translated<Formula> {
        let Some(((name, domain), rest)) = names.split_first() else { return body(self) };
        let bound = "the end of a range";
        let domain = match domain {
            model::Domain::Sort(ty) => {
                ty.bounds().map_or(Domain::Numbers, |(lo, hi)| Domain::Range(Term::integer(lo), Term::integer(hi)))
            }
            model::Domain::Range(lo, hi) => Domain::Range(self.fixed_term(lo, bound)?, self.fixed_term(hi, bound)?),
            model::Domain::Set(members) => Domain::Set(self.terms(members)?),
        };
        let (variable, (text, ty)) = (self.variables.len(), self.stated.names[name].clone());
        self.variables.push(Variable { name: text, ty });
        self.symbolic.push(domain == Domain::Numbers || domain.terms().into_iter().any(|term| self.is_symbolic(term)));
        let bound = vec![(*name, Term::Variable(variable))];
        let outer = self.candidates;
        self.candidates = outer.saturating_mul(constant_size(&domain).unwrap_or(1));
        if self.candidates > MOST_CANDIDATES {
            let title = format!("this property quantifies over more than the limit of {MOST_CANDIDATES} values");
            let help = "let the name range over `Int`, and bound it by comparisons";
            return Err(Diagnostic::error(title).at(self.head.span).help(help));
        }
        let body = self.with_locals(bound, |this| this.exists(rest, body))?;
        self.candidates = outer;
        Ok(Formula::Exists(Box::new(Quantified { variable, domain, body })))
    }

    fn has_inside(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Call(def, _) => !self.model.defs[def].recursive,
            _ => matches!(expr.kind, ExprKind::At(..) | ExprKind::Let(..)),
        }
    }

    /// Translates the body of an `@`, a `let` or a call.
    fn inside<T>(&mut self, expr: &Expr, translate: fn(&mut Self, &Expr) -> Translated<T>) -> Translated<T> {
        let (bound, body) = match &expr.kind {
            ExprKind::At(value, time) => {
                let time = self.term(time)?;
                return self.at(Some(time), |this| translate(this, value));
            }
            ExprKind::Let(name, value, body) => (vec![(*name, self.term(value)?)], &**body),
            ExprKind::Call(def, args) => {
                let def = &self.model.defs[*def];
                (def.params.iter().map(|(name, _)| *name).zip(self.terms(args)?).collect(), &def.body)
            }
            _ => (Vec::new(), expr),
        };
        self.with_locals(bound, |this| translate(this, body))
    }

    pub(super) fn term(&mut self, expr: &Expr) -> Translated<Term> {
        self.spend(1, expr.span)?;
        with_stack(|| match expr.kind {
            ExprKind::At(..) => self.inside(expr, Self::term),
            ExprKind::Now => self.compound_term(expr),
            _ => self.whole(expr)?.map_or_else(|| self.compound_term(expr), Ok),
        })
    }

    fn terms(&mut self, exprs: &[Expr]) -> Translated<Vec<Term>> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn compound_term(&mut self, expr: &Expr) -> Translated<Term> {
        let term = match &expr.kind {
            ExprKind::Const(value) => return Ok(constant(value)),
            ExprKind::Local(name) => {
                let (term, mut size) = (self.locals.get(name).cloned().unwrap_or(Term::Undef), 0);
                term.visit(&mut |_| size += 1);
                return self.spend(size, expr.span).map(|()| term);
            }
            ExprKind::Now => match self.instant(expr.span)? {
                Term::Variable(variable) if matches!(self.variables[variable].ty, Type::Time | Type::DiscreteTime) => {
                    Term::Variable(variable)
                }
                time => Term::Apply(Operation::Greatest, vec![Term::integer(0), defined(time)]),
            },
            ExprKind::Convert(from) => self.term(from)?,
            ExprKind::Negate(inner) => Term::Apply(Operation::Negate, vec![self.term(inner)?]),
            ExprKind::Arithmetic(operator, a, b) => self.arithmetic(*operator, a, b, expr.span)?,
            ExprKind::Builtin(builtin, args) => self.builtin(*builtin, args)?,
            ExprKind::If(test, yes, no) => conditional(self.formula(test)?, self.term(yes)?, self.term(no)?),
            ExprKind::Not(_)
            | ExprKind::Logic(..)
            | ExprKind::Compare(..)
            | ExprKind::Fold(Fold::Forall | Fold::Exists, ..) => {
                conditional(self.formula(expr)?, Term::integer(1), Term::integer(0))
            }
            ExprKind::Fold(fold, binder, body) => {
                let mut items = Vec::new();
                self.write_out(*fold, &binder.names, binder, body, &mut items)?;
                let operation = match fold {
                    Fold::Min => Operation::Least,
                    Fold::Max => Operation::Greatest,
                    _ => Operation::Sum,
                };
                Term::Apply(operation, items)
            }
            _ if self.has_inside(expr) => return self.inside(expr, Self::term),
            _ => return self.member(expr),
        };
        Ok(if expr.ty == Type::Float { Term::Apply(Operation::Float, vec![term]) } else { term })
    }

    fn arithmetic(&mut self, operator: Arithmetic, a: &Expr, b: &Expr, span: Span) -> Translated<Term> {
        let (operation, operands) = match operator {
            Arithmetic::Add => (Operation::Sum, [self.term(a)?, self.term(b)?]),
            Arithmetic::Sub => (Operation::Sum, [self.term(a)?, Term::Apply(Operation::Negate, vec![self.term(b)?])]),
            Arithmetic::Mul => (Operation::Product, [self.term(a)?, self.term(b)?]),
            Arithmetic::Quotient => (Operation::Quotient, [self.term(a)?, self.fixed_term(b, "a divisor")?]),
            Arithmetic::Div | Arithmetic::Mod => {
                let operation = if operator == Arithmetic::Div { Operation::Div } else { Operation::Mod };
                let role = "an operand of `div` or `mod`";
                (operation, [self.fixed_term(a, role)?, self.fixed_term(b, role)?])
            }
        };
        if operation == Operation::Product && operands.iter().all(|operand| self.is_symbolic(operand)) {
            return Err(not_linear(span, "both factors depend on"));
        }
        Ok(Term::Apply(operation, operands.into()))
    }

    fn builtin(&mut self, builtin: Builtin, args: &[Expr]) -> Translated<Term> {
        let operation = match builtin {
            Builtin::Min | Builtin::Max => {
                let operation = if builtin == Builtin::Min { Operation::Least } else { Operation::Greatest };
                return Ok(Term::Apply(operation, self.terms(args)?.into_iter().map(defined).collect()));
            }
            Builtin::Abs => {
                let both = vec![defined(self.term(&args[0])?), Term::Apply(Operation::Negate, self.terms(args)?)];
                return Ok(Term::Apply(Operation::Greatest, both));
            }
            Builtin::Float => return Ok(defined(self.term(&args[0])?)),
            Builtin::Floor => Operation::Floor,
            Builtin::Ceil => Operation::Ceil,
            Builtin::Round => Operation::Round,
            Builtin::Sqrt => Operation::Sqrt,
            Builtin::Exp => Operation::Exp,
            Builtin::Ln => Operation::Ln,
            Builtin::Pow => Operation::Pow,
        };
        let operands = args.iter().map(|arg| self.fixed_term(arg, "an operand of this function"));
        Ok(Term::Apply(operation, operands.collect::<Translated<_>>()?))
    }

    /// Adds an item for each candidate of a `count`, `sum`, `min` or `max` that spans several instants.
    fn write_out(
        &mut self,
        fold: Fold,
        names: &Names,
        binder: &Binder,
        body: &Expr,
        items: &mut Vec<Term>,
    ) -> Translated<()> {
        let Some(((name, domain), rest)) = names.split_first() else {
            let (item, nothing) = match fold {
                Fold::Min | Fold::Max => (defined(self.term(body)?), Term::Undef),
                _ => (self.term(body)?, Term::integer(0)),
            };
            items.push(match &binder.filter {
                Some(filter) => conditional(self.formula(filter)?, item, nothing),
                None => item,
            });
            return Ok(());
        };
        let members: Vec<_> = match domain {
            model::Domain::Sort(ty) if !is_infinite(domain) => {
                self.spend(ty.size().and_then(|size| size.try_into().ok()).unwrap_or(usize::MAX), body.span)?;
                ty.bounds().into_iter().flat_map(|(lo, hi)| lo..=hi).map(Term::integer).collect()
            }
            model::Domain::Set(members) if members.iter().all(|member| walk::constant(member).is_some()) => {
                let all = self.terms(members)?;
                all.iter()
                    .enumerate()
                    .filter(|(at, member)| !all[..*at].contains(member))
                    .map(|(_, member)| member.clone())
                    .collect()
            }
            _ => {
                let title = "a `count`, `sum`, `min` or `max` over several instants needs a finite, constant domain";
                let help = "range over a whole sort and filter it by `with`; over `Time`, use `forall` or `exists`";
                return Err(Diagnostic::error(title).at(body.span).help(help));
            }
        };
        members.into_iter().try_for_each(|member| {
            self.with_locals(vec![(*name, member)], |this| this.write_out(fold, rest, binder, body, items))
        })
    }

    /// A term that has one value once its reads have theirs.
    pub(super) fn fixed_term(&mut self, expr: &Expr, role: &str) -> Translated<Term> {
        let term = self.term(expr)?;
        if self.is_symbolic(&term) { Err(not_linear(expr.span, &format!("{role} depends on"))) } else { Ok(term) }
    }

    fn is_symbolic(&self, term: &Term) -> bool {
        match term {
            Term::Undef | Term::Number(_) => false,
            Term::Variable(variable) => self.symbolic[*variable],
            Term::Read(read) => self.moves(read.probe) && read.time.iter().any(|time| self.is_symbolic(time)),
            Term::Apply(_, operands) => operands.iter().any(|operand| self.is_symbolic(operand)),
            Term::If(_, yes, no) => self.is_symbolic(yes) || self.is_symbolic(no),
        }
    }
}

fn constant(value: &Value) -> Term {
    match value {
        Value::Undef => Term::Undef,
        Value::Int(integer) => Term::integer(*integer),
        Value::Exact(number) => Term::Number(number.clone()),
        Value::Float(float) => BigRational::from_float(*float).map_or(Term::Undef, Term::Number),
    }
}

fn constant_size(domain: &Domain) -> Option<u64> {
    match domain {
        Domain::Range(Term::Number(lo), Term::Number(hi)) if lo <= hi => {
            Some((hi - lo).to_u64().unwrap_or(u64::MAX).saturating_add(1))
        }
        Domain::Set(members) => Some(members.len() as u64),
        _ => None,
    }
}

fn is_true(term: Term) -> Formula {
    Formula::Compare(term, Comparison::Gt, Term::integer(0))
}

/// The term, or a fault if it is `undef`.
fn defined(term: Term) -> Term {
    Term::Apply(Operation::Sum, vec![term])
}

fn conditional(test: Formula, yes: Term, no: Term) -> Term {
    Term::If(Box::new(test), Box::new(yes), Box::new(no))
}

fn not_linear(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error("a property must be linear in the times and numbers that it quantifies over")
        .label(span, format!("{what} one of them"))
        .help(
            "they may be added, compared, and multiplied or divided by constants and by values that are read with `@`",
        )
}
