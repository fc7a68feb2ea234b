//! Resolves the lines of `delay { }` onto what they charge.

use super::builtin::{self, Function};
use super::names::suggest;
use super::problems::{Res, error, repeated};
use super::scope::{GLOBAL, ItemId, ScopeId};
use super::{Checker, constant};
use crate::model::{Delay, Distribution, Operator};
use crate::syntax::Infix;
use crate::syntax::tree::{Charged, Cost, Declared, Name, Path};
use crate::walk;
use std::collections::BTreeMap;

/// Each line, with the scope that it stands in.
pub type Lines<'a> = BTreeMap<Charge<'a>, (ScopeId, &'a Cost<'a>)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Charge<'a> {
    Read(Payer<'a>),
    Write(Payer<'a>),
    Call(ItemId),
    Operator(&'a str),
    Guard,
    Choose,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Payer<'a> {
    Function(ItemId),
    /// The functions of a class in a scope, and in the instances within it.
    Class(ScopeId, &'a str),
}

const CLASSES: &[&str] = &["internal", "shared", "external"];

impl<'a> Checker<'a> {
    pub(super) fn gather_cost(&mut self, scope: ScopeId, line: &'a Cost<'a>) -> Res<()> {
        let charge = match &line.charged {
            Charged::Read(path) => Charge::Read(self.payer(scope, path)?),
            Charged::Write(path) => match self.payer(scope, path)? {
                Payer::Function(item) if matches!(self.declared(item), Declared::Var { .. }) => {
                    Charge::Write(Payer::Function(item))
                }
                class @ Payer::Class(_, "internal" | "shared") => Charge::Write(class),
                _ => return self.fail(error(line.span, "external functions are never written")),
            },
            Charged::Call(path) => match self.find(scope, path)? {
                item if matches!(self.declared(item), Declared::Rule(_) | Declared::Def { .. }) => Charge::Call(item),
                item => return self.wrong_kind(item, path.span, "a rule or a `def`"),
            },
            _ if scope != GLOBAL => {
                return self
                    .fail(error(line.span, "this delay holds for the whole model, so it cannot be in a segment"));
            }
            Charged::Operator(name) => self.operator_charge(*name)?,
            Charged::Guard => Charge::Guard,
            Charged::Choose => Charge::Choose,
        };
        match self.costs.insert(charge, (scope, line)) {
            Some((_, first)) if first.span != line.span => {
                self.fail(repeated("this delay is set twice", first.span, line.span))
            }
            _ => Ok(()),
        }
    }

    fn payer(&mut self, scope: ScopeId, path: &Path<'a>) -> Res<Payer<'a>> {
        match path.bare() {
            Some(name) if CLASSES.contains(&name.text) => return Ok(Payer::Class(scope, name.text)),
            Some(name) if self.lookup(scope, super::scope::Space::Value, name.text).is_none() => {
                return self.unknown(scope, name, CLASSES);
            }
            _ if path.parts.iter().any(|part| part.args.is_some()) => {
                return self.fail(error(path.span, "a delay holds for a whole function, so it takes no arguments"));
            }
            _ => {}
        }
        match self.find(scope, path)? {
            item if matches!(self.declared(item), Declared::Var { .. } | Declared::External { .. }) => {
                Ok(Payer::Function(item))
            }
            item => self.wrong_kind(item, path.span, "a variable or an external function"),
        }
    }

    fn operator_charge(&mut self, name: Name<'a>) -> Res<Charge<'a>> {
        if operators(name.text).is_empty() {
            let error =
                error(name.span, format!("`{}` is not an operator or a built-in function with a cost", name.text));
            return self.fail(suggest(error, name.text, builtin::names()));
        }
        Ok(Charge::Operator(if name.text == "→" { "implies" } else { name.text }))
    }

    fn cost(&mut self, charge: Charge<'a>) -> Res<Option<Delay>> {
        self.optional(self.costs.get(&charge).copied(), |this, (scope, line)| {
            this.in_scope(scope, |this| {
                let delay = this.delay(&line.delay)?;
                match walk::of_delay(&delay).into_iter().find(|bound| constant::mentions(bound, &this.frame.instance)) {
                    Some(bound) => this.fail(error(bound.span, "a configured delay must be the same in all instances")),
                    None => Ok(delay),
                }
            })
        })
    }

    /// A function's own line, or else that of its class in the nearest scope around it.
    fn access_cost(&mut self, item: ItemId, class: &'a str, access: fn(Payer<'a>) -> Charge<'a>) -> Res<Option<Delay>> {
        let scope = self.items[item].scope;
        let outer = self.instances_around(scope).map(|(instance, _)| self.items[instance].scope);
        let classes = std::iter::once(scope).chain(outer).map(|scope| Payer::Class(scope, class));
        let charge = std::iter::once(Payer::Function(item))
            .chain(classes)
            .map(access)
            .find(|charge| self.costs.contains_key(charge));
        charge.map_or(Ok(None), |charge| self.cost(charge))
    }

    pub(super) fn read_cost(&mut self, item: ItemId, class: &'a str) -> Res<Option<Delay>> {
        self.access_cost(item, class, Charge::Read)
    }

    pub(super) fn write_cost(&mut self, item: ItemId, class: &'a str) -> Res<Option<Delay>> {
        self.access_cost(item, class, Charge::Write)
    }

    pub(super) fn call_cost(&mut self, item: ItemId) -> Res<Option<Delay>> {
        self.cost(Charge::Call(item))
    }

    /// Checks every line, even one that charges nothing, and keeps those that belong to no declaration.
    pub(super) fn define_costs(&mut self) {
        for charge in self.costs.keys().copied().collect::<Vec<_>>() {
            let Ok(Some(delay)) = self.cost(charge) else { continue };
            let costs = &mut self.model.costs;
            match charge {
                Charge::Guard => costs.guard = Some(delay),
                Charge::Choose => costs.choose = Some(delay),
                Charge::Operator(name) => {
                    costs.operators.extend(operators(name).into_iter().map(|operator| (operator, delay.clone())))
                }
                Charge::Read(_) | Charge::Write(_) | Charge::Call(_) => {}
            }
        }
    }
}

/// What `op name` charges.
fn operators(name: &str) -> Vec<Operator> {
    match (Infix::spelled(name), builtin::named(name)) {
        _ if name == "not" => vec![Operator::Not],
        (Some(Infix::Logic(logic)), _) => vec![Operator::Logic(logic)],
        (Some(Infix::Compare(comparison)), _) => vec![Operator::Compare(comparison)],
        (Some(Infix::Arithmetic(arithmetic)), _) => vec![Operator::Arithmetic(arithmetic)],
        (_, Some(Function::Math(function))) => vec![Operator::Builtin(function)],
        (_, Some(Function::Sample(distribution, _))) => vec![Operator::Sample(distribution)],
        (_, Some(Function::Exponential)) => {
            [Distribution::ExponentialMean, Distribution::ExponentialRate].map(Operator::Sample).to_vec()
        }
        (_, Some(Function::Pick)) => vec![Operator::Pick],
        (_, Some(Function::Query(query))) => vec![Operator::Query(query)],
        _ => Vec::new(),
    }
}
