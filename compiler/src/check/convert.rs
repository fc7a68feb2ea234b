//! Which types go together, and the conversions between them.

use super::Checker;
use super::problems::{Res, error};
use crate::model::{Expr, ExprKind, Value};
use crate::walk;
use horolog_vm::{Span, Type};

/// Numbers come narrowest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Bool,
    Enum(u32),
    Integer,
    Exact,
    Float,
}

impl Class {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::Bool => Self::Bool,
            Type::Enum { sort, .. } => Self::Enum(sort),
            Type::Int | Type::Nat | Type::Range { .. } | Type::DiscreteTime => Self::Integer,
            Type::Real | Type::Time => Self::Exact,
            Type::Float => Self::Float,
        }
    }

    pub fn is_number(self) -> bool {
        self >= Self::Integer
    }

    /// The widest type of a class of numbers.
    pub fn widest(self) -> Type {
        match self {
            Self::Float => Type::Float,
            Self::Exact => Type::Real,
            _ => Type::Int,
        }
    }
}

/// The type that holds the values of both, if there is one.
pub fn join(a: Type, b: Type) -> Option<Type> {
    let (a_class, b_class) = (Class::of(a), Class::of(b));
    if a == b { Some(a) } else { (a_class.is_number() && b_class.is_number()).then(|| a_class.max(b_class).widest()) }
}

pub fn is_undef(expr: &Expr) -> bool {
    walk::constant(expr) == Some(&Value::Undef)
}

impl Checker<'_> {
    /// A type as a message names it.
    pub(super) fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Range { lo, hi } => format!("`{lo}..{hi}`"),
            Type::Enum { sort, .. } => format!("`{}`", self.model.enumerations[sort as usize].name),
            Type::DiscreteTime => "`Time`".to_owned(),
            _ => format!("`{ty:?}`"),
        }
    }

    pub(super) fn mismatch<T>(&mut self, span: Span, expected: &str, found: Type) -> Res<T> {
        self.fail(error(span, format!("expected {expected}, found {}", self.type_name(found))))
    }

    /// Converts to a type that is known to fit.
    pub(super) fn convert(&mut self, expr: Expr, to: Type) -> Expr {
        if expr.ty == to { expr } else { self.checked_conversion(expr, to) }
    }

    fn checked_conversion(&mut self, expr: Expr, to: Type) -> Expr {
        let span = expr.span;
        if is_undef(&expr) { Expr { ty: to, ..expr } } else { self.node(ExprKind::Convert(Box::new(expr)), to, span) }
    }

    /// Converts a number to a wider class, unless it is of that class.
    pub(super) fn promote(&mut self, expr: Expr, class: Class) -> Expr {
        if Class::of(expr.ty) == class { expr } else { self.convert(expr, class.widest()) }
    }

    /// Converts a value that is stored, passed or used as an index.
    pub(super) fn store(&mut self, expr: Expr, to: Type) -> Res<Expr> {
        let (from, target) = (Class::of(expr.ty), Class::of(to));
        let help = match (from, to) {
            _ if is_undef(&expr) => None,
            _ if from != target && !(from.is_number() && target.is_number()) => {
                return self.mismatch(expr.span, &self.type_name(to), expr.ty);
            }
            (Class::Float, Type::DiscreteTime) => {
                Some("time is discrete: make it whole with `round`, `floor` or `ceil`")
            }
            (Class::Float, Type::Real) => Some(
                "a `Real` is exact, but samples, `sqrt` and the like, and products of two variables are not: \
                 declare the target as `Float`, or use `round`",
            ),
            (Class::Float, _) if target == Class::Integer => {
                Some("make it whole with `round`, `floor` or `ceil`, or declare the target as `Float`")
            }
            (Class::Exact, Type::Int | Type::Nat | Type::Range { .. }) => {
                Some("make it whole with `round`, `floor` or `ceil`, or divide with `div`")
            }
            _ => None,
        };
        if let Some(help) = help {
            let title = format!("expected {}, found {}", self.type_name(to), self.type_name(expr.ty));
            return self.fail(error(expr.span, title).help(help));
        }
        Ok(if to == Type::Time && may_be_negative(&expr) {
            self.checked_conversion(expr, to)
        } else {
            self.convert(expr, to)
        })
    }

    /// The type that holds all of some values.
    pub(super) fn common_type(&mut self, exprs: &[Expr]) -> Res<Type> {
        let mut defined = exprs.iter().filter(|expr| !is_undef(expr));
        let Some(first) = defined.next().or(exprs.first()) else { return Ok(Type::Int) };
        let mut common = first.ty;
        for expr in defined {
            let Some(wider) = join(common, expr.ty) else {
                let title = format!("expected {}, found {}", self.type_name(first.ty), self.type_name(expr.ty));
                return self.fail(error(expr.span, title).label(first.span, "to go with this"));
            };
            common = wider;
        }
        // `max(CT, 5)` is still a time.
        let is_time = |expr: &Expr| expr.ty == Type::Time;
        let could_be_time = |value: &Value| super::value::convert(value.clone(), Type::Time).is_ok();
        let all_times = exprs.iter().all(|expr| is_time(expr) || walk::constant(expr).is_some_and(could_be_time));
        Ok(if common == Type::Real && all_times && exprs.iter().any(is_time) { Type::Time } else { common })
    }

    pub(super) fn expect_number(&mut self, expr: Expr) -> Res<Expr> {
        if Class::of(expr.ty).is_number() { Ok(expr) } else { self.mismatch(expr.span, "a number", expr.ty) }
    }

    /// Fails on a `Bool`, the only type without an order.
    pub(super) fn expect_ordered(&mut self, ty: Type, span: Span) -> Res<()> {
        if ty == Type::Bool { self.mismatch(span, "a number or a member of a sort", ty) } else { Ok(()) }
    }
}

/// Only a `Time` that comes from storage has been checked.
fn may_be_negative(expr: &Expr) -> bool {
    use ExprKind::*;
    !matches!(expr.kind, Now | Var(..) | Table(..) | Call(..) | Convert(_) | Attribute(..))
}
