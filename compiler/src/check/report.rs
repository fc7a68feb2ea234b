//! Limits the statistics and the final state to what `report` names.

use super::names::suggest;
use super::problems::{Res, error};
use super::scope::{ItemId, ScopeId, Space};
use super::{Checker, Reported};
use crate::model::{Actor, ObservationId};
use crate::syntax::tree::{Declared, Path, Setting};
use horolog_vm::Diagnostic;
use std::collections::HashMap;

/// What is named, each with whether quantiles are asked for.
#[derive(Default)]
struct Named {
    items: HashMap<ItemId, bool>,
    observations: HashMap<ObservationId, bool>,
}

impl<'a> Checker<'a> {
    pub(super) fn limit_report(&mut self) {
        let lists = self.settings.iter().filter_map(|&(scope, setting)| match setting {
            Setting::Report(names) => Some(names.iter().map(move |name| (scope, name))),
            _ => None,
        });
        let names: Vec<_> = lists.flatten().collect();
        // After an error the model lacks the declarations, and the observations, that had one.
        if names.is_empty() || self.problems.none().is_err() {
            return;
        }
        let mut named = Named::default();
        if self
            .each(names, |this, (scope, (path, quantiles))| this.name_statistic(scope, path, *quantiles, &mut named))
            .is_ok()
        {
            self.keep_only(&named);
        }
    }

    /// One name may be that of several statistics, such as a variable and its average.
    fn name_statistic(&mut self, scope: ScopeId, path: &Path<'a>, quantiles: bool, named: &mut Named) -> Res<()> {
        let (last, instances) = path.parts.split_last().ok_or(Reported)?;
        let name = last.name.text;
        let scopes: Vec<_> = match self.items_along(scope, instances)?.pop() {
            None => self.visible_from(scope).collect(),
            Some(item) => match self.inside(item) {
                Some(scope) => vec![scope],
                None => return self.wrong_kind(item, path.span, "an instance of a segment"),
            },
        };
        let observation = scopes.iter().find_map(|&scope| self.observations.get(&(scope, name))).map(|found| found.0);
        let in_space = |space| scopes.iter().find_map(|&scope| self.scopes[scope].names.get(&(space, name)).copied());
        let (items, others): (Vec<_>, Vec<_>) =
            Space::ALL.into_iter().filter_map(in_space).partition(|&item| self.is_reportable(item));
        if observation.is_none() && items.is_empty() {
            return match others[..] {
                [item, ..] => self.wrong_kind(item, path.span, "a statistic or a variable"),
                [] => self.unknown_statistic(&scopes, last.name),
            };
        }
        if path.parts.iter().any(|part| part.args.is_some()) {
            self.problems
                .add(Diagnostic::warning("the report covers the whole family, whatever the indices").at(path.span));
        }
        if quantiles && observation.is_none() && items.iter().all(|&item| self.inside(item).is_none()) {
            self.problems.add(Diagnostic::warning("only observations have quantiles").at(path.span));
        }
        items.into_iter().for_each(|item| *named.items.entry(item).or_default() |= quantiles);
        observation.into_iter().for_each(|id| *named.observations.entry(id).or_default() |= quantiles);
        Ok(())
    }

    fn is_reportable(&self, item: ItemId) -> bool {
        match self.declared(item) {
            Declared::Place(_) | Declared::Transition(_) | Declared::Average(_) | Declared::Use(_) => true,
            _ => self.is_shown_variable(item),
        }
    }

    fn is_shown_variable(&self, item: ItemId) -> bool {
        matches!(self.declared(item), Declared::Var { .. } | Declared::External { .. })
            && self.items[item].def.is_none()
    }

    fn unknown_statistic(&mut self, scopes: &[ScopeId], name: crate::syntax::tree::Name) -> Res<()> {
        if self.problems.full() {
            return Err(Reported);
        }
        let observed = self.observations.keys().filter(|key| scopes.contains(&key.0)).map(|key| key.1);
        let declared = scopes.iter().flat_map(|&scope| &self.scopes[scope].names);
        let declared = declared.filter(|&(_, &item)| self.is_reportable(item)).map(|(key, _)| key.1);
        let error = error(name.span, format!("there is no statistic or variable named `{}`", name.text));
        let error = suggest(error, name.text, observed.chain(declared));
        self.fail(error)
    }

    /// If an instance around a scope is named, whether with quantiles.
    fn covering(&self, scope: ScopeId, named: &Named) -> Option<bool> {
        self.instances_around(scope).filter_map(|(instance, _)| named.items.get(&instance).copied()).max()
    }

    fn keep_only(&mut self, named: &Named) {
        let limits_state = named.items.keys().any(|&item| self.is_shown_variable(item));
        for item in 0..self.items.len() {
            let Some(slot) = self.items[item].slot else { continue };
            let kept = named.items.contains_key(&item) || self.covering(self.items[item].scope, named).is_some();
            match self.declared(item) {
                Declared::Place(_) => self.model.places[slot].reported = kept,
                Declared::Average(_) => self.model.averages[slot].reported = kept,
                Declared::Transition(_) => {
                    if let Actor::Transition(transition) = &mut self.model.actors[slot] {
                        transition.reported = kept;
                    }
                }
                _ if limits_state && self.is_shown_variable(item) => self.model.vars[slot].reported = kept,
                _ => {}
            }
        }
        for (&(scope, _), &(id, _)) in &self.observations {
            let asked = named.observations.get(&id).copied().max(self.covering(scope, named));
            let observation = &mut self.model.observations[id];
            (observation.reported, observation.quantiles) = (asked.is_some(), asked == Some(true));
        }
    }
}
