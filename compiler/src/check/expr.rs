//! Checks expressions.

use super::convert::Class;
use super::frame::{Binding, Setting};
use super::problems::{Res, error};
use super::scope::Space;
use super::{Checker, Reported};
use crate::model::{Binder, Delay, Domain, Expr, ExprKind, Fold, LocalId, Value};
use crate::syntax::tree::{self, Name};
use crate::syntax::{Number, with_stack};
use crate::walk;
use horolog_vm::{Span, Type};

/// What the surroundings of an expression expect of it.
#[derive(Clone, Copy)]
pub enum Want {
    Any,
    /// Tells the type of `undef`, and the sort of a member.
    Like(Type),
    /// The value is stored in this type.
    Exactly(Type),
}

impl Want {
    pub fn hint(self) -> Option<Type> {
        match self {
            Self::Any => None,
            Self::Like(ty) | Self::Exactly(ty) => Some(ty),
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn typed(&mut self, written: &'a tree::Expr<'a>, ty: Type) -> Res<Expr> {
        self.expr(written, Want::Exactly(ty))
    }

    pub(super) fn condition(&mut self, written: &'a tree::Expr<'a>) -> Res<Expr> {
        self.typed(written, Type::Bool)
    }

    pub(super) fn number(&mut self, written: &'a tree::Expr<'a>) -> Res<Expr> {
        let expr = self.expr(written, Want::Any)?;
        self.expect_number(expr)
    }

    /// A value for a statistic, where a `Bool` counts as 0 or 1.
    pub(super) fn sample_value(&mut self, written: &'a tree::Expr<'a>) -> Res<Expr> {
        let expr = self.expr(written, Want::Any)?;
        let expr = if expr.ty == Type::Bool { expr } else { self.expect_number(expr)? };
        Ok(self.convert(expr, Type::Float))
    }

    pub(super) fn expr(&mut self, written: &'a tree::Expr<'a>, want: Want) -> Res<Expr> {
        let expr = with_stack(|| self.unconverted(written, want))?;
        match want {
            // The branches of these have been converted one by one.
            Want::Exactly(_) if matches!(written.kind, tree::ExprKind::If(..) | tree::ExprKind::Let(..)) => Ok(expr),
            Want::Exactly(ty) => self.store(expr, ty),
            _ => Ok(expr),
        }
    }

    fn unconverted(&mut self, written: &'a tree::Expr<'a>, want: Want) -> Res<Expr> {
        use tree::ExprKind as Written;
        let span = written.span;
        let constant = |value, ty| Ok(Expr { kind: ExprKind::Const(value), ty, span });
        match &written.kind {
            Written::Number(literal) => match Number::parse(literal) {
                Some(Number::Integer(value)) => constant(Value::Int(value), Type::Int),
                Some(Number::Decimal(value)) => constant(Value::Exact(value), Type::Real),
                None => {
                    let help = "an integer has 64 bits, and a decimal at most 400 digits and an exponent within ±400";
                    self.fail(error(span, "this number is out of range").help(help))
                }
            },
            Written::Bool(value) => constant(Value::Int((*value).into()), Type::Bool),
            Written::Undef => constant(Value::Undef, want.hint().unwrap_or(Type::Int)),
            Written::Now => self.changing(ExprKind::Now, self.model.clock(), span),
            Written::Path(path) => self.path(path, want),
            Written::Not(operand) => {
                let operand = self.condition(operand)?;
                Ok(self.node(ExprKind::Not(Box::new(operand)), Type::Bool, span))
            }
            Written::Negate(operand) => {
                let operand = self.number(operand)?;
                let ty = Class::of(operand.ty).widest();
                Ok(self.node(ExprKind::Negate(Box::new(operand)), ty, span))
            }
            Written::Logic(logic, a, b) => {
                let (a, b) = (self.condition(a), self.condition(b));
                Ok(self.logic(*logic, a?, b?, span))
            }
            Written::Arithmetic(op, a, b) => {
                let (a, b) = (self.number(a), self.number(b));
                self.arithmetic(*op, a?, b?, span)
            }
            Written::Compare(first, links) => self.comparisons(first, links),
            Written::At(value, time) => self.at(value, time, want, span),
            Written::If(condition, yes, no) => {
                let (condition, branches) = (self.condition(condition), self.unify(&[yes, no], want));
                let [yes, no] = branches?.0.try_into().map_err(|_| Reported)?;
                Ok(conditional(condition?, yes, no, span))
            }
            Written::Let(name, value, body) => {
                let ((local, value), body) = self.with_let(*name, value, |this| this.expr(body, want))?;
                let ty = body.ty;
                let unused = walk::constant(&value).is_some();
                Ok(if unused {
                    body
                } else {
                    Expr { kind: ExprKind::Let(local, Box::new(value), Box::new(body)), ty, span }
                })
            }
            Written::Fold(fold, binder, body) => self.fold(*fold, binder, body, span),
            Written::Set(_) => self.fail(error(span, "a set can stand only after `in`, `take` or `give`")),
            Written::Rows(_) => {
                let help = "it can be the value of a `const` or a `var` with indices, or the source of an `external`";
                self.fail(error(span, "expected one value, found a list").help(help))
            }
        }
    }

    /// Reads something that changes as the model runs.
    pub(super) fn changing(&mut self, kind: ExprKind, ty: Type, span: Span) -> Res<Expr> {
        match self.frame.setting {
            // No `@` would mend a sample, which is refused once the whole property is known.
            Setting::Property if !matches!(kind, ExprKind::Sample(..) | ExprKind::Pick(_)) => {
                self.fail(crate::logic::needs_instant(span))
            }
            Setting::PlaceArgument => self.fail(error(span, "the place that a segment is given cannot change")),
            Setting::Ordinary | Setting::Property | Setting::Timed => Ok(Expr { kind, ty, span }),
        }
    }

    /// Checks values that belong together, first those that can tell the others their type.
    pub(super) fn alike(&mut self, written: &[&'a tree::Expr<'a>], mut want: Want) -> Res<Vec<Expr>> {
        let mut order: Vec<_> = (0..written.len()).collect();
        order.sort_by_cached_key(|&position| self.needs_hint(written[position]));
        let mut failed = false;
        let mut checked = self.each(order, |this, position| {
            if failed && this.needs_hint(written[position]) {
                return Err(Reported);
            }
            let expr = this.expr(written[position], want).inspect_err(|_| failed = true)?;
            if !matches!(want, Want::Exactly(_)) {
                want = Want::Like(expr.ty);
            }
            Ok((position, expr))
        })?;
        checked.sort_by_key(|(position, _)| *position);
        Ok(checked.into_iter().map(|(_, expr)| expr).collect())
    }

    /// Checks alternative values, and converts them to one type.
    pub(super) fn unify(&mut self, written: &[&'a tree::Expr<'a>], want: Want) -> Res<(Vec<Expr>, Type)> {
        let exprs = self.alike(written, want)?;
        let ty = self.common_type(&exprs)?;
        Ok((exprs.into_iter().map(|expr| self.convert(expr, ty)).collect(), ty))
    }

    /// Whether an expression may have no meaning without an expected type.
    pub(super) fn needs_hint(&self, written: &tree::Expr<'a>) -> bool {
        match (written.kind, written.bare()) {
            (tree::ExprKind::Undef, _) => true,
            (tree::ExprKind::If(_, yes, no), _) => with_stack(|| self.needs_hint(yes) && self.needs_hint(no)),
            (_, Some(name)) if self.frame.binding(name.text).is_none() => {
                let declared = self.lookup(self.frame.scope, Space::Value, name.text);
                self.sorts_with(name.text).len() + usize::from(declared.is_some()) > 1
                    || declared.is_none() && self.sorts_with(name.text).is_empty()
            }
            _ => false,
        }
    }

    /// Checks the body of a `let`, where a constant stands for itself.
    pub(super) fn with_let<T>(
        &mut self,
        name: Name<'a>,
        value: &'a tree::Expr<'a>,
        body: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<((LocalId, Expr), T)> {
        let (local, value) = (self.new_local(), self.expr(value, Want::Any));
        let binding = match &value {
            Ok(value) if walk::constant(value).is_some() => Binding::Value(value.clone()),
            Ok(value) => Binding::Value(super::frame::read_index((local, value.ty), name.span)),
            Err(Reported) => Binding::Failed,
        };
        let body = self.enclosed(|this| {
            this.frame.bind(name.text, binding);
            body(this)
        });
        Ok(((local, value?), body?))
    }

    /// Checks something in sight of a binder's names.
    pub(super) fn with_binder<T>(
        &mut self,
        written: &'a tree::Binder<'a>,
        body: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<(Binder, T)> {
        self.distinct(written.names.iter().map(|(name, _)| *name))?;
        self.enclosed(|this| {
            let names = this.each(written.names, |this, (name, domain)| {
                let (domain, ty) = this.domain(domain).inspect_err(|_| this.frame.bind(name.text, Binding::Failed))?;
                let local = this.new_local();
                this.stated.names.insert(local, (name.text.to_owned(), ty));
                this.frame.bind_index(Some(*name), (local, ty));
                Ok((local, domain))
            });
            let (filter, body) = (this.optional(written.filter, Self::condition), body(this));
            Ok((Binder { names: names?, filter: filter? }, body?))
        })
    }

    /// A domain, and the type of its members.
    fn domain(&mut self, written: &'a tree::Domain<'a>) -> Res<(Domain, Type)> {
        let ty = match written {
            tree::Domain::Named(_) => self.ty(written)?,
            tree::Domain::Range(lo, hi) => {
                let (lo, hi) = (self.typed(lo, Type::Int), self.typed(hi, Type::Int));
                let (lo, hi) = (lo?, hi?);
                match walk::integer(&lo).zip(walk::integer(&hi)) {
                    Some((lo, hi)) => Type::Range { lo, hi },
                    None => return Ok((Domain::Range(lo, hi), Type::Int)),
                }
            }
            tree::Domain::Set([], _) => Type::Range { lo: 1, hi: 0 },
            tree::Domain::Set(members, _) => {
                return self.unify(members, Want::Any).map(|(members, ty)| (Domain::Set(members), ty));
            }
        };
        if ty.size().is_none() && !matches!(self.frame.setting, Setting::Property | Setting::Timed) {
            let error = error(written.span(), format!("{} is not finite", self.type_name(ty)));
            return self.fail(error.help("a domain is a finite sort, a range `lo..hi` or a set `{a, b}`"));
        }
        Ok((Domain::Sort(ty), ty))
    }

    fn fold(&mut self, fold: Fold, binder: &'a tree::Binder<'a>, body: &'a tree::Expr<'a>, span: Span) -> Res<Expr> {
        let (binder, body) = self.with_binder(binder, |this| match fold {
            Fold::Forall | Fold::Exists | Fold::Count => this.condition(body),
            Fold::Sum => this.number(body),
            Fold::Min | Fold::Max => this.expr(body, Want::Any),
        })?;
        let ty = match fold {
            Fold::Forall | Fold::Exists => Type::Bool,
            Fold::Count => Type::Int,
            Fold::Sum if body.ty.is_integer() => Type::Int,
            Fold::Sum | Fold::Min | Fold::Max => self.expect_ordered(body.ty, body.span).map(|()| body.ty)?,
        };
        Ok(self.node(ExprKind::Fold(fold, Box::new(binder), Box::new(body)), ty, span))
    }

    pub(super) fn delay(&mut self, written: &'a tree::Delay<'a>) -> Res<Delay> {
        match written {
            tree::Delay::Exactly(length) => self.duration(length).map(Delay::Exactly),
            tree::Delay::Between(lo, hi) => {
                let (lo, hi) =
                    (self.duration(lo), self.optional(Some(*hi).filter(|hi| !self.is_word(hi, "inf")), Self::duration));
                Ok(Delay::Between(lo?, hi?))
            }
        }
    }

    fn duration(&mut self, written: &'a tree::Expr<'a>) -> Res<Expr> {
        let length = self.number(written)?;
        if self.model.discrete && length.ty == Type::Float {
            self.store(length, Type::DiscreteTime)
        } else {
            Ok(length)
        }
    }

    /// Whether an expression is a word such as `inf`, which no name of the model hides.
    pub(super) fn is_word(&self, written: &tree::Expr<'a>, word: &'static str) -> bool {
        written.bare().is_some_and(|name| name.text == word) && !self.is_named(word)
    }

    /// Whether the model gives a word a meaning of its own.
    pub(super) fn is_named(&self, word: &'a str) -> bool {
        self.frame.binding(word).is_some() || self.lookup(self.frame.scope, Space::Value, word).is_some()
    }
}

/// An `if` whose branches have one type.
pub fn conditional(condition: Expr, yes: Expr, no: Expr, span: Span) -> Expr {
    match walk::integer(&condition) {
        Some(0) => no,
        Some(_) => yes,
        None => Expr { ty: yes.ty, kind: ExprKind::If(Box::new(condition), Box::new(yes), Box::new(no)), span },
    }
}
