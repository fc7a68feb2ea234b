//! Checks properties and experiments.

use super::Checker;
use super::expr::Want;
use super::frame::Setting;
use super::problems::{Res, error};
use super::value::as_exact;
use crate::model::{Experiment, Expr, ExprKind, Head, Sweep, Value};
use crate::syntax::tree::{self, Domain, Plan};
use horolog_vm::report::Exact;
use horolog_vm::{Span, Type};
use num_rational::BigRational;
use num_traits::{One, ToPrimitive};
use std::collections::HashSet;

impl<'a> Checker<'a> {
    pub(super) fn property(&mut self, head: Head, formula: &'a tree::Expr<'a>) -> Res<()> {
        let formula = self.in_setting(Setting::Property, |this| this.condition(formula))?;
        self.stated.properties.push((head, formula));
        Ok(())
    }

    /// `e@t`, which has the type of `e`.
    pub(super) fn at(
        &mut self,
        value: &'a tree::Expr<'a>,
        time: &'a tree::Expr<'a>,
        want: Want,
        span: Span,
    ) -> Res<Expr> {
        if !matches!(self.frame.setting, Setting::Property | Setting::Timed) {
            return self.fail(error(span, "`@` can stand only in a property"));
        }
        let (value, time) = (self.in_setting(Setting::Timed, |this| this.expr(value, want)), self.number(time));
        let (value, time) = (value?, time?);
        Ok(Expr { ty: value.ty, kind: ExprKind::At(Box::new(value), Box::new(time)), span })
    }

    pub(super) fn experiment(&mut self, name: String, plans: &'a [Plan<'a>]) -> Res<()> {
        self.distinct(
            plans.iter().filter_map(|plan| if let Plan::Option(keyword, _) = plan { Some(*keyword) } else { None }),
        )?;
        let mut experiment = Experiment { name, ..Experiment::default() };
        self.each(plans, |this, plan| match plan {
            Plan::Vary { param, values, step } => {
                this.vary(param, values, *step).map(|axis| experiment.axes.push(axis))
            }
            Plan::Option(keyword, value) => {
                let ty = if matches!(keyword.text, "until" | "warmup") { Type::Time } else { Type::Nat };
                let value = this.typed(value, ty)?;
                if let Some(fault) = this.fault_in(&value) {
                    experiment.fault = Some(fault);
                    return Ok(());
                }
                let number = as_exact(&this.require(&value, &[])?).ok();
                let count = number.as_ref().and_then(ToPrimitive::to_u64);
                match keyword.text {
                    "until" => experiment.until = number,
                    "warmup" => experiment.warmup = number,
                    "runs" => experiment.runs = count,
                    "steps" => experiment.steps = count,
                    _ => experiment.seed = count,
                }
                Ok(())
            }
        })?;
        self.model.experiments.push(experiment);
        Ok(())
    }

    fn vary(
        &mut self,
        param: &tree::Path<'a>,
        domain: &'a Domain<'a>,
        step: Option<&'a tree::Expr<'a>>,
    ) -> Res<(String, Sweep)> {
        let item = self.param(self.frame.scope, param)?;
        let (name, usual) = (self.full_name(item), self.signature(item)?.ty);
        let values = match (domain, step) {
            (Domain::Range(lo, hi), _) => self.each([*lo, *hi].into_iter().chain(step), Self::number)?,
            (_, Some(step)) => return self.fail(error(step.span, "`step` goes with a range `lo..hi`")),
            (Domain::Set(members, _), None) => self.unify(members, Want::Like(usual))?.0,
            (Domain::Named(_), None) => return self.ty(domain).map(|sort| (name, self.members_of(sort))),
        };
        let values = self.each(values, |this, value| match super::convert::join(usual, value.ty) {
            Some(_) => Ok((this.require(&value, &[])?, value.ty)),
            None => this.mismatch(value.span, &this.type_name(usual), value.ty),
        })?;
        if !matches!(domain, Domain::Range(..)) {
            let (mut seen, members) = (HashSet::new(), values.iter().map(|(value, ty)| self.spell(value, *ty)));
            return Ok((name, Sweep::Values(members.filter(|member| seen.insert(member.clone())).collect())));
        }
        let mut numbers = values.iter().map(|(value, _)| match value {
            Value::Float(float) => BigRational::from_float(*float),
            _ => as_exact(value).ok(),
        });
        let mut next = || numbers.next().unwrap_or(Some(BigRational::one()));
        Ok(match (next(), next(), next()) {
            (Some(lo), Some(hi), Some(step)) => (name, Sweep::Range { lo, hi, step }),
            _ => (name, Sweep::Values(Vec::new())),
        })
    }

    /// A sort without end has none that can be listed.
    fn members_of(&self, sort: Type) -> Sweep {
        let whole = |integer: i64| BigRational::from_integer(integer.into());
        match (sort, sort.bounds()) {
            (Type::Range { lo, hi }, _) => Sweep::Range { lo: whole(lo), hi: whole(hi), step: whole(1) },
            (_, bounds) => {
                let members = bounds.into_iter().flat_map(|(lo, hi)| lo..=hi);
                Sweep::Values(members.map(|member| self.spell(&Value::Int(member), sort)).collect())
            }
        }
    }

    fn spell(&self, value: &Value, ty: Type) -> String {
        match (value, ty) {
            (Value::Undef, _) => "undef".to_owned(),
            (Value::Int(truth), Type::Bool) => (*truth != 0).to_string(),
            (Value::Int(member), Type::Enum { sort, .. }) => {
                self.model.enumerations[sort as usize].members[*member as usize].clone()
            }
            (Value::Int(integer), _) => integer.to_string(),
            (Value::Exact(number), _) => Exact::from(number.clone()).to_string(),
            (Value::Float(float), _) => float.to_string(),
        }
    }
}
