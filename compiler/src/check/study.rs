//! Checks the names and types in properties and experiments.

use super::Checker;
use super::expr::Want;
use super::frame::Setting;
use super::problems::{Res, error};
use crate::model::{Expr, ExprKind, Head};
use crate::syntax::tree::{self, Domain, Plan};
use horolog_vm::{Span, Type};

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

    pub(super) fn experiment(&mut self, plans: &'a [Plan<'a>]) -> Res<()> {
        self.distinct(
            plans.iter().filter_map(|plan| if let Plan::Option(keyword, _) = plan { Some(*keyword) } else { None }),
        )?;
        let outcomes = self.each(plans, |this, plan| match plan {
            Plan::Vary { param, values, step } => this.vary(param, values, *step),
            Plan::Option(keyword, value) => {
                let ty = if matches!(keyword.text, "until" | "warmup") { Type::Time } else { Type::Nat };
                this.static_value(value, ty).map(drop)
            }
        });
        outcomes.map(drop)
    }

    fn vary(&mut self, param: &tree::Path<'a>, values: &'a Domain<'a>, step: Option<&'a tree::Expr<'a>>) -> Res<()> {
        let item = self.param(self.frame.scope, param)?;
        let usual = self.signature(item)?.ty;
        let values = match (values, step) {
            (Domain::Range(lo, hi), _) => self.each([*lo, *hi].into_iter().chain(step), Self::number)?,
            (_, Some(step)) => return self.fail(error(step.span, "`step` goes with a range `lo..hi`")),
            (Domain::Set(members, _), None) => self.unify(members, Want::Like(usual))?.0,
            (Domain::Named(_), None) => return self.ty(values).map(drop),
        };
        let outcomes = self.each(values, |this, value| match super::convert::join(usual, value.ty) {
            Some(_) => this.require(&value, &[]),
            None => this.mismatch(value.span, &this.type_name(usual), value.ty),
        });
        outcomes.map(drop)
    }
}
