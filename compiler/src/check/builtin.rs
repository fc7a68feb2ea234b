//! The built-in functions and samples.

use super::convert::Class;
use super::expr::Want;
use super::problems::{Res, error};
use super::{Checker, Reported};
use crate::model::{Builtin, Distribution, Expr, ExprKind, Query};
use crate::syntax::tree::{self, Part};
use horolog_vm::Type;

#[derive(Clone, Copy)]
pub enum Function {
    Math(Builtin),
    /// With the names of its arguments.
    Sample(Distribution, &'static [&'static str]),
    Exponential,
    Pick,
    Query(Query),
    Head,
    Took,
    Gave,
}

const FUNCTIONS: &[(&str, Function)] = &[
    ("min", Function::Math(Builtin::Min)),
    ("max", Function::Math(Builtin::Max)),
    ("abs", Function::Math(Builtin::Abs)),
    ("floor", Function::Math(Builtin::Floor)),
    ("ceil", Function::Math(Builtin::Ceil)),
    ("round", Function::Math(Builtin::Round)),
    ("sqrt", Function::Math(Builtin::Sqrt)),
    ("exp", Function::Math(Builtin::Exp)),
    ("ln", Function::Math(Builtin::Ln)),
    ("pow", Function::Math(Builtin::Pow)),
    ("float", Function::Math(Builtin::Float)),
    ("uniform", Function::Sample(Distribution::Uniform, &["a", "b"])),
    ("exponential", Function::Exponential),
    ("normal", Function::Sample(Distribution::Normal, &["mean", "sd"])),
    ("lognormal", Function::Sample(Distribution::Lognormal, &["mu", "sigma"])),
    ("erlang", Function::Sample(Distribution::Erlang, &["k", "mean"])),
    ("gamma", Function::Sample(Distribution::Gamma, &["shape", "scale"])),
    ("weibull", Function::Sample(Distribution::Weibull, &["shape", "scale"])),
    ("triangular", Function::Sample(Distribution::Triangular, &["lo", "mode", "hi"])),
    ("pareto", Function::Sample(Distribution::Pareto, &["scale", "shape"])),
    ("bernoulli", Function::Sample(Distribution::Bernoulli, &["p"])),
    ("randint", Function::Sample(Distribution::Randint, &["lo", "hi"])),
    ("poisson", Function::Sample(Distribution::Poisson, &["mean"])),
    ("pick", Function::Pick),
    ("length", Function::Query(Query::Length)),
    ("marked", Function::Query(Query::Marked)),
    ("ready", Function::Query(Query::Ready)),
    ("room", Function::Query(Query::Room)),
    ("head", Function::Head),
    ("took", Function::Took),
    ("gave", Function::Gave),
];

pub fn named(name: &str) -> Option<Function> {
    FUNCTIONS.iter().find(|function| function.0 == name).map(|function| function.1)
}

pub fn names() -> Vec<&'static str> {
    FUNCTIONS.iter().map(|function| function.0).collect()
}

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, function: Function, call: &'a Part<'a>, want: Want) -> Res<Expr> {
        let span = call.span;
        match function {
            Function::Math(function @ (Builtin::Min | Builtin::Max)) => self.extreme(function, call),
            Function::Math(function) => self.math(function, call),
            Function::Sample(distribution, names) => self.sample(distribution, names, call),
            Function::Exponential => {
                match call.arguments().first().and_then(|arg| arg.label?.bare()).map(|name| name.text) {
                    Some("mean") => self.sample(Distribution::ExponentialMean, &["mean"], call),
                    Some("rate") => self.sample(Distribution::ExponentialRate, &["rate"], call),
                    _ => {
                        let error = error(span, "`exponential` must be told whether it has a mean or a rate");
                        self.fail(error.help("write `exponential(mean: m)` or `exponential(rate: r)`"))
                    }
                }
            }
            Function::Pick => {
                let values: Vec<_> = call.arguments().iter().map(|arg| arg.value).collect();
                let (weights, values) = (self.weights(call), self.unify(&values, want));
                let (values, ty) = values?;
                self.changing(ExprKind::Pick(weights?.into_iter().zip(values).collect()), ty, span)
            }
            Function::Query(query) => {
                let (place, _) = self.place_argument(call)?;
                self.changing(
                    ExprKind::Query(query, place),
                    if query == Query::Length { Type::Nat } else { Type::Bool },
                    span,
                )
            }
            Function::Head => self.fail(
                error(span, "this is a token, not a value").help("read one of its attributes, as in `head(q).a`"),
            ),
            Function::Took | Function::Gave => self.was_selected(call),
        }
    }

    /// The weights of a `pick`.
    pub(super) fn weights(&mut self, call: &'a Part<'a>) -> Res<Vec<Expr>> {
        let weights: Option<Vec<_>> = call.arguments().iter().map(|arg| arg.label).collect();
        match weights.filter(|weights| !weights.is_empty()) {
            Some(weights) => self.each(weights, |this, weight| this.typed(weight, Type::Float)),
            None => self
                .fail(error(call.span, "`pick` needs a weight for each value").help("write `pick(6: a, 3: b, 1: c)`")),
        }
    }

    fn extreme(&mut self, function: Builtin, call: &'a Part<'a>) -> Res<Expr> {
        self.expect_arguments(call, call.arguments().len().max(2))?;
        let written: Vec<_> = call.arguments().iter().map(|arg| arg.value).collect();
        let (operands, ty) = self.unify(&written, Want::Any)?;
        self.expect_ordered(ty, call.span)?;
        let extreme =
            self.balanced(operands, &|this, a, b| this.node(ExprKind::Builtin(function, vec![a, b]), ty, call.span));
        extreme.ok_or(Reported)
    }

    fn math(&mut self, function: Builtin, call: &'a Part<'a>) -> Res<Expr> {
        self.expect_arguments(call, if function == Builtin::Pow { 2 } else { 1 })?;
        let args = self.each(call.arguments(), |this, arg| match function {
            Builtin::Abs | Builtin::Floor | Builtin::Ceil | Builtin::Round => this.number(arg.value),
            Builtin::Float => this.sample_value(arg.value),
            _ => this.number(arg.value).map(|arg| this.convert(arg, Type::Float)),
        })?;
        let ty = match function {
            Builtin::Abs => Class::of(args[0].ty).widest(),
            Builtin::Floor | Builtin::Ceil | Builtin::Round => Type::Int,
            _ => Type::Float,
        };
        Ok(self.node(ExprKind::Builtin(function, args), ty, call.span))
    }

    fn sample(&mut self, distribution: Distribution, names: &[&str], call: &'a Part<'a>) -> Res<Expr> {
        let written = self.in_order(names, call)?;
        let args = self.each(written.into_iter().enumerate(), |this, (position, arg)| {
            let whole = distribution == Distribution::Randint || (distribution, position) == (Distribution::Erlang, 0);
            this.typed(arg, if whole { Type::Int } else { Type::Float })
        })?;
        let ty = match distribution {
            Distribution::Bernoulli => Type::Bool,
            Distribution::Randint | Distribution::Poisson => Type::Int,
            _ => Type::Float,
        };
        self.changing(ExprKind::Sample(distribution, args), ty, call.span)
    }

    /// The arguments of a sample in the order of `names`. One with a label may stand anywhere.
    fn in_order(&mut self, names: &[&str], call: &'a Part<'a>) -> Res<Vec<&'a tree::Expr<'a>>> {
        self.expect_count(call, names.len())?;
        let mut ordered = vec![None; names.len()];
        for (written_at, arg) in call.arguments().iter().enumerate() {
            let position = match arg.label {
                Some(label) => names.iter().position(|&name| label.bare().is_some_and(|label| label.text == name)),
                None => Some(written_at),
            };
            if position.is_none_or(|position| ordered[position].replace(arg.value).is_some()) {
                let title = format!("the arguments of `{}` are `{}`", call.name.text, names.join("`, `"));
                return self.fail(error(arg.label.unwrap_or(arg.value).span, title));
            }
        }
        Ok(ordered.into_iter().flatten().collect())
    }
}
