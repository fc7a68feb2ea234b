//! The entries that declare no name: the kind of time, the policies of choice, and overrides.

use super::names::suggest;
use super::problems::{Res, error, repeated};
use super::scope::{GLOBAL, ItemId, ScopeId, Space};
use super::{Checker, Reported};
use crate::model::{Ndr, Policy, Value};
use crate::syntax::tree::{self, Declared, Name, Path, Setting, Source};
use horolog_vm::Type;
use num_traits::Signed;
use std::collections::HashMap;

/// A top-level `f(args) := source`.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub scope: ScopeId,
    pub target: &'a Path<'a>,
    pub source: &'a Source<'a>,
}

/// For each topic, the word that a line gives it.
type Chosen<'a> = HashMap<&'a str, Name<'a>>;

impl<'a> Checker<'a> {
    /// Notes what checking the declarations depends on. Nothing is evaluated yet.
    pub(super) fn gather_settings(&mut self, overrides: &[(&'a tree::Expr<'a>, &'a tree::Expr<'a>)]) {
        let mut chosen = Chosen::new();
        let settings = self.each(self.settings.clone(), |this, (scope, setting)| match setting {
            Setting::Time { kind, .. } => this.choose(&mut chosen, "time", *kind),
            Setting::Ndr { topic, policy } => {
                this.choose(&mut chosen, topic.map_or("ndr", |topic| topic.text), *policy)
            }
            Setting::Delays(lines) => this.each(*lines, |this, line| this.gather_cost(scope, line)).map(drop),
            Setting::Assign(target, source) => this.gather_assignment(Assignment { scope, target, source }),
            Setting::Report(_) => Ok(()),
        });
        // Errors have been recorded, and the declarations can be checked all the same.
        settings.and(self.each(overrides, |this, &(name, value)| this.gather_override(name, value))).ok();
        self.model.discrete = chosen.get("time").is_some_and(|kind| kind.text == "discrete");
        let policy = |topic, default| chosen.get(topic).or(chosen.get("ndr")).map_or(default, |word| policy(word.text));
        let Ndr { choose, delay, order } = Ndr::default();
        self.model.ndr =
            Ndr { choose: policy("choose", choose), delay: policy("delay", delay), order: policy("order", order) };
    }

    fn choose(&mut self, chosen: &mut Chosen<'a>, topic: &'a str, word: Name<'a>) -> Res<()> {
        match chosen.insert(topic, word) {
            Some(first) if first.text != word.text => self.fail(repeated(
                format!("this is set to both `{}` and `{}`", first.text, word.text),
                first.span,
                word.span,
            )),
            _ => Ok(()),
        }
    }

    fn gather_assignment(&mut self, assignment: Assignment<'a>) -> Res<()> {
        let target = assignment.target;
        let item = self.find(assignment.scope, target)?;
        match self.declared(item) {
            Declared::External { .. } => {}
            Declared::Constant { param: true, .. } => {
                if target.parts.iter().any(|part| part.args.is_some()) || matches!(assignment.source, Source::Cycle(_))
                {
                    return self.fail(error(target.span, "a `param` is set as a whole, to one value or table"));
                }
                if let Some([first]) = self.assignments.get(&item).map(Vec::as_slice) {
                    let title = format!("`{}` is set twice", self.name_of(item).text);
                    return self.fail(repeated(title, first.target.span, target.span));
                }
            }
            _ => {
                let help =
                    "outside an agent, `:=` sets a `param` or drives an `external`; other updates go in `main { }`";
                return self.fail(self.kind_error(item, target.span, "a `param` or an external function").help(help));
            }
        }
        self.assignments.entry(item).or_default().push(assignment);
        Ok(())
    }

    fn gather_override(&mut self, name: &'a tree::Expr<'a>, value: &'a tree::Expr<'a>) -> Res<()> {
        let param = match &name.kind {
            tree::ExprKind::Path(path) if path.parts.iter().all(|part| part.args.is_none()) => {
                self.param(GLOBAL, path)?
            }
            _ => return self.fail(error(name.span, "expected the name of a `param`")),
        };
        self.overrides.insert(param, value);
        Ok(())
    }

    /// The `param` that a path names.
    pub(super) fn param(&mut self, scope: ScopeId, path: &Path<'a>) -> Res<ItemId> {
        let is_param = |this: &Self, item| matches!(this.declared(item), Declared::Constant { param: true, .. });
        if let Some(name) = path.bare().filter(|name| self.lookup(scope, Space::Value, name.text).is_none()) {
            if self.problems.full() {
                return Err(Reported);
            }
            let params = self.order.iter().filter(|&&item| is_param(self, item));
            let params: Vec<_> = params.map(|&item| self.full_name(item)).collect();
            let error = error(name.span, format!("the model has no `param` named `{}`", name.text));
            let error = if matches!(params.len(), 1..=10) {
                error.help(format!("it has `{}`", params.join("`, `")))
            } else {
                error
            };
            return self.fail(suggest(error, name.text, params.iter().map(String::as_str)));
        }
        let item = self.find(scope, path)?;
        if is_param(self, item) { Ok(item) } else { self.wrong_kind(item, path.span, "a `param`") }
    }

    /// What replaces the default of a `param`, and the scope that it is written in.
    pub(super) fn replacement(&self, param: ItemId) -> Option<(ScopeId, &'a tree::Expr<'a>)> {
        if let Some(&value) = self.overrides.get(&param) {
            return Some((GLOBAL, value));
        }
        let assignment = self.assignments.get(&param)?.first()?;
        if let Source::Expression(value) = assignment.source { Some((assignment.scope, value)) } else { None }
    }

    pub(super) fn list_params(&mut self) {
        let param = |&item: &ItemId| match self.declared(item) {
            Declared::Constant { param: true, value, .. } => {
                Some((self.full_name(item), self.replacement(item).map_or(value.span, |(_, value)| value.span)))
            }
            _ => None,
        };
        self.model.params = self.order.iter().filter_map(param).collect();
    }

    pub(super) fn define_resolution(&mut self) {
        let mut first = None;
        for (scope, setting) in self.settings.clone() {
            let Setting::Time { resolution: Some(written), .. } = setting else { continue };
            let Ok(value) = self.in_scope(scope, |this| this.static_value(written, Type::Real)) else { continue };
            let first = *first.get_or_insert(written.span);
            let error = match value {
                _ if self.model.discrete => error(written.span, "discrete time has no resolution"),
                Value::Exact(value) if value.is_positive() => {
                    if *self.model.resolution.get_or_insert(value.clone()) == value {
                        continue;
                    }
                    repeated("the resolution is set twice", first, written.span)
                }
                _ => error(written.span, "the resolution must be greater than 0"),
            };
            self.problems.add(error);
        }
    }
}

fn policy(word: &str) -> Policy {
    match word {
        "first" => Policy::First,
        "last" => Policy::Last,
        "min" => Policy::Min,
        "max" => Policy::Max,
        _ => Policy::Random,
    }
}
