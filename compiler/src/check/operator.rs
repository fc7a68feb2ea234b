//! The types of comparisons and of arithmetic.

use super::convert::Class;
use super::expr::Want;
use super::frame::Binding;
use super::problems::{Res, error};
use super::{Checker, Reported};
use crate::model::{Arithmetic, CAME, Comparison, Expr, ExprKind, LocalId, Logic, Token};
use crate::syntax::{tree, with_stack};
use crate::walk;
use horolog_vm::{Span, Type};

impl<'a> Checker<'a> {
    pub(super) fn logic(&mut self, logic: Logic, a: Expr, b: Expr, span: Span) -> Expr {
        self.node(ExprKind::Logic(logic, Box::new(a), Box::new(b)), Type::Bool, span)
    }

    /// Combines operands in pairs, so that many of them make a low tree.
    pub(super) fn balanced(
        &mut self,
        mut operands: Vec<Expr>,
        combine: &impl Fn(&mut Self, Expr, Expr) -> Expr,
    ) -> Option<Expr> {
        if operands.len() < 2 {
            return operands.pop();
        }
        let right = operands.split_off(operands.len().div_ceil(2));
        let (left, right) = (self.balanced(operands, combine)?, self.balanced(right, combine)?);
        Some(combine(self, left, right))
    }

    pub(super) fn comparisons(
        &mut self,
        first: &'a tree::Expr<'a>,
        links: &[(Comparison, &'a tree::Expr<'a>)],
    ) -> Res<Expr> {
        if let [(comparison @ (Comparison::Eq | Comparison::Ne), second)] = *links
            && let Some(token) =
                self.token_beside_undef(first, second).or_else(|| self.token_beside_undef(second, first))
        {
            let span = tree::join(first.span, second.span);
            let came = self.changing(ExprKind::Attribute(Token::Got(token), CAME.into()), Type::Bool, span)?;
            return Ok(if comparison == Comparison::Ne {
                came
            } else {
                self.node(ExprKind::Not(Box::new(came)), Type::Bool, span)
            });
        }
        let written: Vec<_> = std::iter::once(first).chain(links.iter().map(|link| link.1)).collect();
        let mut operands = self.alike(&written, Want::Any)?.into_iter();
        let first = operands.next().ok_or(Reported)?;
        self.chain(first, &mut links.iter().map(|link| link.0).zip(operands))
    }

    /// A token that `get` has bound is no value, but it can be compared with `undef`.
    fn token_beside_undef(&self, token: &tree::Expr<'a>, other: &tree::Expr<'a>) -> Option<LocalId> {
        let (tree::ExprKind::Path(path), tree::ExprKind::Undef) = (&token.kind, &other.kind) else { return None };
        let [tree::Part { name, args: None, .. }] = path.parts else { return None };
        if let Some(Binding::Token(local, _)) = self.frame.binding(name.text) { Some(*local) } else { None }
    }

    fn chain(&mut self, left: Expr, links: &mut impl ExactSizeIterator<Item = (Comparison, Expr)>) -> Res<Expr> {
        let (comparison, middle) = links.next().ok_or(Reported)?;
        if links.len() == 0 {
            return self.compare(comparison, left, middle);
        }
        let (shared, definition) = if matches!(middle.kind, ExprKind::Const(_) | ExprKind::Local(_) | ExprKind::Now) {
            (middle, None)
        } else {
            let local = self.new_local();
            (super::frame::read_index((local, middle.ty), middle.span), Some((local, middle)))
        };
        let first = self.compare(comparison, left, shared.clone())?;
        let rest = with_stack(|| self.chain(shared, links))?;
        let span = tree::join(first.span, rest.span);
        let both = self.logic(Logic::Chain, first, rest, span);
        Ok(match definition {
            Some((local, value)) => {
                Expr { kind: ExprKind::Let(local, Box::new(value), Box::new(both)), ty: Type::Bool, span }
            }
            None => both,
        })
    }

    pub(super) fn compare(&mut self, comparison: Comparison, a: Expr, b: Expr) -> Res<Expr> {
        let span = tree::join(a.span, b.span);
        let operands = [a, b];
        let ty = self.common_type(&operands)?;
        if !matches!(comparison, Comparison::Eq | Comparison::Ne) {
            self.expect_ordered(ty, span)?;
        }
        let class = Class::of(ty);
        let [a, b] = operands.map(|operand| match class.is_number() {
            true => self.promote(operand, class),
            false => self.convert(operand, ty),
        });
        Ok(self.node(ExprKind::Compare(comparison, Box::new(a), Box::new(b)), Type::Bool, span))
    }

    /// Both operands are numbers.
    pub(super) fn arithmetic(&mut self, op: Arithmetic, a: Expr, b: Expr, span: Span) -> Res<Expr> {
        let widest = Class::of(a.ty).max(Class::of(b.ty));
        let (a, b, ty) = match (op, widest) {
            (Arithmetic::Div, Class::Exact | Class::Float) => {
                return self.fail(error(span, "`div` divides integers").help("write `floor(a / b)`"));
            }
            (Arithmetic::Mod, Class::Float) => {
                return self.fail(error(span, "`mod` does not take a `Float`").help("write `a - b * floor(a / b)`"));
            }
            (Arithmetic::Quotient, Class::Integer) => (a, b, Type::Real),
            (_, Class::Integer) => (a, b, Type::Int),
            (Arithmetic::Mul | Arithmetic::Quotient, _) => self.product(op, a, b),
            _ => {
                let ty = match (op, a.ty == Type::Time, b.ty == Type::Time) {
                    (Arithmetic::Sub, true, true) => Type::Real,
                    (_, true, _) | (Arithmetic::Add, _, true) => Type::Time,
                    _ => widest.widest(),
                };
                (self.promote(a, Class::of(ty)), self.promote(b, Class::of(ty)), ty)
            }
        };
        Ok(self.node(ExprKind::Arithmetic(op, Box::new(a), Box::new(b)), ty, span))
    }

    /// The operands and the type of a product or quotient that is not of two integers.
    fn product(&mut self, op: Arithmetic, mut a: Expr, mut b: Expr) -> (Expr, Expr, Type) {
        let commutes = op == Arithmetic::Mul;
        if a.ty != Type::Float && b.ty != Type::Float {
            let linear = |this: &Self, a: &Expr, b: &Expr| this.is_factor(b) || commutes && this.is_factor(a);
            if !linear(self, &a, &b) {
                b = self.try_static(b);
                a = if commutes { self.try_static(a) } else { a };
            }
            if linear(self, &a, &b) {
                let (a_is_time, b_is_time) = (a.ty == Type::Time, b.ty == Type::Time);
                if a.ty.is_exact() && !self.is_factor(&b) {
                    std::mem::swap(&mut a, &mut b);
                }
                let scales_time = a_is_time != b_is_time && (a_is_time || commutes);
                return (a, b, if scales_time { Type::Time } else { Type::Real });
            }
        }
        (self.promote(a, Class::Float), self.promote(b, Class::Float), Type::Float)
    }

    /// Whether multiplying or dividing by this keeps a number exact.
    fn is_factor(&self, expr: &Expr) -> bool {
        expr.ty.is_integer() || self.is_static(expr)
    }

    /// Whether an expression reads only constants, tables at any index, and the indices of instances.
    fn is_static(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        match &expr.kind {
            Const(_) | Table(..) => true,
            Local(local) => self.instance_indices[*local],
            Convert(_) | Not(_) | Negate(_) | Logic(..) | Compare(..) | Arithmetic(..) | Builtin(..) | If(..) => {
                with_stack(|| walk::operands(expr).into_iter().all(|operand| self.is_static(operand)))
            }
            _ => false,
        }
    }
}
