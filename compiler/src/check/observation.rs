//! Observations, which are declared by being used.

use super::Checker;
use super::convert::join;
use super::expr::Want;
use super::problems::{Res, counted, error};
use super::scope::ScopeId;
use crate::model::{Actor, Expr, Observation, ObservationId, Stmt, StmtKind};
use crate::syntax::tree::{self, Part};
use crate::walk;
use horolog_vm::{Span, Type};
use std::collections::HashMap;

/// For each name in a scope, its observation and its first use.
pub type Declared<'a> = HashMap<(ScopeId, &'a str), (ObservationId, Span)>;

impl<'a> Checker<'a> {
    pub(super) fn observe(&mut self, name: &'a Part<'a>, value: &'a tree::Expr<'a>) -> Res<StmtKind> {
        self.expect_arguments(name, name.arguments().len())?;
        let own = self.each(name.arguments(), |this, arg| {
            let index = this.expr(arg.value, Want::Any)?;
            this.not_float_index(index.ty, index.span).map(|_| index)
        });
        let mut args = super::frame::read_indices(&self.frame.instance, name.span);
        args.extend(own?);
        let (observation, value) = (self.observation(name, &args), self.sample_value(value));
        Ok(StmtKind::Observe(observation?, args, value?))
    }

    /// Declares an observation, or widens its indices to take those of a further use.
    fn observation(&mut self, name: &Part<'a>, args: &[Expr]) -> Res<ObservationId> {
        let key = (self.frame.scope, name.name.text);
        let types = args.iter().map(|arg| if arg.ty == Type::Nat { Type::Int } else { arg.ty });
        let Some(&(id, first)) = self.observations.get(&key) else {
            let id = self.model.observations.len();
            let family = self.family_in(key.0, key.1, types.collect());
            self.model.observations.push(Observation { family, reported: true, quantiles: true });
            self.observations.insert(key, (id, name.span));
            return Ok(id);
        };
        let known = &self.model.observations[id].family.indices;
        let joined: Option<Vec<_>> = known.iter().zip(types).map(|(&known, ty)| join(known, ty)).collect();
        let title = match joined {
            _ if known.len() != args.len() => {
                let own = known.len() - self.frame.instance.len();
                format!("`{}` is observed elsewhere with {}", key.1, counted(own, "index", "indices"))
            }
            None => format!("`{}` is observed elsewhere with indices of other types", key.1),
            Some(joined) => {
                self.model.observations[id].family.indices = joined;
                return Ok(id);
            }
        };
        self.fail(error(name.span, title).label(first, "first observed here"))
    }

    /// Only when all uses are seen is it known what their indices must be converted to.
    pub(super) fn convert_observation_indices(&mut self) {
        let (mut actors, mut rules) = (std::mem::take(&mut self.model.actors), std::mem::take(&mut self.model.rules));
        let bodies = actors.iter_mut().filter_map(|actor| match actor {
            Actor::Agent(agent) => Some(&mut agent.body),
            Actor::Transition(transition) => transition.action.as_mut(),
        });
        let mut pending: Vec<&mut Stmt> = bodies.chain(rules.iter_mut().map(|rule| &mut rule.body)).collect();
        while let Some(stmt) = pending.pop() {
            if let StmtKind::Observe(id, args, _) = &mut stmt.kind {
                let types = self.model.observations[*id].family.indices.clone();
                *args = args.drain(..).zip(types).map(|(arg, ty)| self.convert(arg, ty)).collect();
            }
            pending.extend(walk::parts_mut(stmt));
        }
        (self.model.actors, self.model.rules) = (actors, rules);
    }
}
