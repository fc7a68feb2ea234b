//! Evaluates static expressions, to fold them or because a declaration needs their value.

use super::problems::{Res, error};
use super::value::{self, Fault, as_integer, truth};
use super::{Checker, Reported};
use crate::model::{Arithmetic, Binder, Builtin, DefId, Domain, Expr, ExprKind, Fold, LocalId, Logic, Value};
use crate::syntax::with_stack;
use crate::walk;
use horolog_vm::{Span, Type};

const MAX_DEPTH: u32 = 30_000;
const FUEL_FOR_ONE_TRY: u64 = 100_000;

/// The steps of evaluation that are left to a whole check.
pub struct Fuel {
    required: u64,
    /// For what could as well be left to the run.
    optional: u64,
}

impl Default for Fuel {
    fn default() -> Self {
        Self { required: 50_000_000, optional: 2_000_000 }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Effort {
    /// Calls no `def`.
    Fold,
    /// Calls those that cost no time.
    Try,
    /// Calls any, and rounds a `Float` without knowing the resolution.
    Require,
}

/// Why there is no value.
enum Stop {
    Dynamic(Span),
    Fault(Span, Fault),
    Exhausted,
    Reported,
}

type Evaluated<T = Value> = Result<T, Stop>;

struct Evaluator<'c, 'a> {
    checker: &'c mut Checker<'a>,
    effort: Effort,
    /// The innermost last.
    locals: Vec<(LocalId, Value)>,
    fuel: u64,
    depth: u32,
}

impl<'a> Checker<'a> {
    /// Makes an expression, which is a constant if its operands are and it meets no fault.
    pub(super) fn node(&mut self, kind: ExprKind, ty: Type, span: Span) -> Expr {
        let expr = Expr { kind, ty, span };
        let value = match expr.kind {
            ExprKind::Const(_) | ExprKind::Var(..) | ExprKind::Call(..) => None,
            ExprKind::Fold(..) => self.attempt(&expr, Effort::Fold),
            _ if walk::operands(&expr).into_iter().all(|operand| walk::constant(operand).is_some()) => {
                self.evaluate(&expr, &[], Effort::Fold, u64::MAX).0.ok()
            }
            _ => None,
        };
        with_value(expr, value)
    }

    /// Replaces an expression by its value if that is static, even if it calls a `def`.
    pub(super) fn try_static(&mut self, expr: Expr) -> Expr {
        let value = match &expr.kind {
            ExprKind::Call(def, args) if args.is_empty() => self.def_values.get(def).cloned().unwrap_or_else(|| {
                let value = self.attempt(&expr, Effort::Try);
                self.def_values.insert(*def, value.clone());
                value
            }),
            _ => self.attempt(&expr, Effort::Try),
        };
        with_value(expr, value)
    }

    fn attempt(&mut self, expr: &Expr, effort: Effort) -> Option<Value> {
        // Small expressions are folded however many there are.
        let fuel = self.fuel.optional.clamp(100, FUEL_FOR_ONE_TRY);
        let (value, used) = self.evaluate(expr, &[], effort, fuel);
        self.fuel.optional = self.fuel.optional.saturating_sub(used);
        value.ok()
    }

    /// The value of an expression that must be static.
    pub(super) fn require(&mut self, expr: &Expr, locals: &[(LocalId, Value)]) -> Res<Value> {
        if let Some(value) = walk::constant(expr) {
            return Ok(value.clone());
        }
        let (value, used) = self.evaluate(expr, locals, Effort::Require, self.fuel.required);
        self.fuel.required = self.fuel.required.saturating_sub(used);
        let (error, span) = match value {
            Ok(value) => return Ok(value),
            Err(Stop::Reported) => return Err(Reported),
            Err(Stop::Dynamic(span)) => {
                let error = error(span, "this is not known before the model runs");
                (error.help("constants, sorts and the arguments of segments are fixed before the run"), span)
            }
            Err(Stop::Fault(span, fault)) => (error(span, format!("this {fault}")), span),
            Err(Stop::Exhausted) => {
                (error(expr.span, "this takes too long to compute, or recurses too deeply"), expr.span)
            }
        };
        let inside = span.file == expr.span.file && (expr.span.start..expr.span.end).contains(&span.start);
        self.fail(if inside { error } else { error.label(expr.span, "needed for this") })
    }

    /// The fault that an expression meets, if it does so before it needs anything that is not static.
    pub(super) fn fault_in(&mut self, expr: &Expr) -> Option<horolog_vm::Diagnostic> {
        let Err(Stop::Fault(span, fault)) = self.evaluate(expr, &[], Effort::Require, FUEL_FOR_ONE_TRY).0 else {
            return None;
        };
        Some(error(span, format!("this {fault}")))
    }

    /// The value, and the fuel used.
    fn evaluate(&mut self, expr: &Expr, locals: &[(LocalId, Value)], effort: Effort, fuel: u64) -> (Evaluated, u64) {
        let mut evaluator = Evaluator { checker: self, effort, locals: locals.to_vec(), fuel, depth: 0 };
        (evaluator.value(expr), fuel - evaluator.fuel)
    }
}

fn with_value(expr: Expr, value: Option<Value>) -> Expr {
    match value {
        Some(value) => Expr { kind: ExprKind::Const(value), ..expr },
        None => expr,
    }
}

impl Evaluator<'_, '_> {
    fn burn(&mut self, amount: u64) -> Evaluated<()> {
        self.fuel = self.fuel.checked_sub(amount).ok_or(Stop::Exhausted)?;
        Ok(())
    }

    fn value(&mut self, expr: &Expr) -> Evaluated {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::Exhausted);
        }
        self.depth += 1;
        let bound = self.locals.len();
        let value = with_stack(|| self.compute(expr))?;
        self.locals.truncate(bound);
        self.depth -= 1;
        // Exact numbers are slow, and more so as they grow.
        let bits = value::bits(&value);
        self.burn(1 + bits.min(4) + bits / 4)?;
        Ok(value)
    }

    fn values(&mut self, exprs: &[Expr]) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn integer(&mut self, expr: &Expr) -> Evaluated<i64> {
        as_integer(&self.value(expr)?).map_err(|fault| Stop::Fault(expr.span, fault))
    }

    fn holds(&mut self, expr: &Expr) -> Evaluated<bool> {
        Ok(self.integer(expr)? != 0)
    }

    fn compute(&mut self, expr: &Expr) -> Evaluated {
        let dynamic = Stop::Dynamic(expr.span);
        let result = match &expr.kind {
            ExprKind::Const(value) => Ok(value.clone()),
            ExprKind::Local(local) => Ok(self.locals.iter().rfind(|bound| bound.0 == *local).ok_or(dynamic)?.1.clone()),
            ExprKind::Table(table, args) => return self.entry(*table, args),
            ExprKind::Call(def, args) => return self.call(*def, args, expr.span),
            ExprKind::Convert(from) if from.ty == Type::Float && self.effort < Effort::Require => return Err(dynamic),
            ExprKind::Convert(from) => value::convert(self.value(from)?, expr.ty),
            ExprKind::Not(a) => Ok(truth(!self.holds(a)?)),
            ExprKind::Negate(a) => value::negate(&self.value(a)?),
            ExprKind::Logic(Logic::And | Logic::Chain, a, b) => Ok(truth(self.holds(a)? && self.holds(b)?)),
            ExprKind::Logic(Logic::Or, a, b) => Ok(truth(self.holds(a)? || self.holds(b)?)),
            ExprKind::Logic(Logic::Implies, a, b) => Ok(truth(!self.holds(a)? || self.holds(b)?)),
            ExprKind::Compare(comparison, a, b) => value::compare(*comparison, &self.value(a)?, &self.value(b)?),
            ExprKind::Arithmetic(op, a, b) => value::arithmetic(*op, &self.value(a)?, &self.value(b)?, expr.ty),
            ExprKind::Builtin(function, args) => value::builtin(*function, &self.values(args)?),
            ExprKind::If(condition, yes, no) => {
                let branch = if self.holds(condition)? { yes } else { no };
                return self.value(branch);
            }
            ExprKind::Let(local, value, body) => {
                let value = self.value(value)?;
                self.locals.push((*local, value));
                return self.value(body);
            }
            ExprKind::Fold(fold, binder, body) => return self.fold(*fold, binder, body, expr.ty),
            _ => return Err(dynamic),
        };
        result.map_err(|fault| Stop::Fault(expr.span, fault))
    }

    fn entry(&mut self, table: usize, args: &[Expr]) -> Evaluated {
        let mut position = 0;
        for arg in args {
            // An index has exactly the table's type, so it is in range.
            let (lo, size) =
                arg.ty.bounds().map(|bounds| bounds.0).zip(arg.ty.size()).ok_or(Stop::Dynamic(arg.span))?;
            position = size.wrapping_mul(position).wrapping_add(self.integer(arg)?.abs_diff(lo));
        }
        self.checker.model.tables[table].values.get(position as usize).cloned().ok_or(Stop::Exhausted)
    }

    fn call(&mut self, def: DefId, args: &[Expr], span: Span) -> Evaluated {
        if self.effort == Effort::Fold || self.checker.is_external(def) {
            return Err(Stop::Dynamic(span));
        }
        let args = self.values(args)?;
        let def = self.checker.def(def, span).ok_or(Stop::Dynamic(span))?.map_err(|_| Stop::Reported)?;
        if def.cost.is_some() && self.effort < Effort::Require {
            return Err(Stop::Dynamic(span));
        }
        self.locals.extend(def.params.iter().map(|param| param.0).zip(args));
        self.value(&def.body)
    }

    fn fold(&mut self, fold: Fold, binder: &Binder, body: &Expr, ty: Type) -> Evaluated {
        let fault = |fault| Stop::Fault(body.span, fault);
        let mut total = match fold {
            Fold::Forall => truth(true),
            Fold::Min | Fold::Max => Value::Undef,
            _ => value::convert(Value::Int(0), ty).map_err(fault)?,
        };
        self.candidates(&binder.names, binder.filter.as_ref(), &mut |this| {
            let next = this.value(body)?;
            let combined = match (fold, &total) {
                (Fold::Forall | Fold::Exists, _) => as_integer(&next).map(Value::Int),
                (Fold::Count | Fold::Sum, _) => value::arithmetic(Arithmetic::Add, &total, &next, ty),
                (_, Value::Undef) => value::builtin(Builtin::Min, &[next]),
                (Fold::Min, _) => value::builtin(Builtin::Min, &[total.clone(), next]),
                (Fold::Max, _) => value::builtin(Builtin::Max, &[total.clone(), next]),
            };
            total = combined.map_err(fault)?;
            this.burn(value::bits(&total) / 4)?;
            Ok(!matches!((fold, &total), (Fold::Forall, Value::Int(0)) | (Fold::Exists, Value::Int(1))))
        })?;
        Ok(total)
    }

    /// Visits the candidates of a binder for as long as `visit` says to go on, and tells whether it always did.
    fn candidates(
        &mut self,
        names: &[(LocalId, Domain)],
        filter: Option<&Expr>,
        visit: &mut dyn FnMut(&mut Self) -> Evaluated<bool>,
    ) -> Evaluated<bool> {
        let Some(((local, domain), inner)) = names.split_first() else {
            return if filter.map_or(Ok(true), |filter| self.holds(filter))? { visit(self) } else { Ok(true) };
        };
        let values: Box<dyn Iterator<Item = Value>> = match domain {
            Domain::Sort(ty) => {
                ty.bounds().map(|(lo, hi)| Box::new((lo..=hi).map(Value::Int))).ok_or(Stop::Exhausted)?
            }
            Domain::Range(lo, hi) => Box::new((self.integer(lo)?..=self.integer(hi)?).map(Value::Int)),
            Domain::Set(members) => {
                let mut seen = std::collections::HashSet::new();
                Box::new(self.values(members)?.into_iter().filter(move |member| seen.insert(format!("{member:?}"))))
            }
        };
        self.depth += 1;
        let mut going = true;
        for value in values {
            self.burn(1)?;
            self.locals.push((*local, value));
            going = with_stack(|| self.candidates(inner, filter, visit))?;
            self.locals.pop();
            if !going {
                break;
            }
        }
        self.depth -= 1;
        Ok(going)
    }
}
