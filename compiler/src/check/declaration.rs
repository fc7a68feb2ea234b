//! Checks each declaration, and adds it to the model.

use super::frame::Index;
use super::problems::{Res, error};
use super::scope::{ItemId, describe};
use super::signature::Lazy;
use super::{Checker, Reported};
use crate::model::{Actor, Agent, Average, Def, DefId, Head, Invariant, Rule, Var};
use crate::syntax::tree::{self, Declared};
use horolog_vm::types::Family;
use horolog_vm::{Span, Type};
use std::rc::Rc;

const MAX_INSTANCES: u64 = 1 << 28;

/// The body of a `def` is checked as soon as a static value needs it.
pub struct PendingDef {
    item: ItemId,
    checked: Lazy<Def>,
}

impl<'a> Checker<'a> {
    /// Gives items the positions that they will have in the model, so that they can be named before they are checked.
    pub(super) fn number_items(&mut self) {
        let [mut vars, mut rules, mut places, mut actors, mut averages] = [0; 5];
        for item in self.order.clone() {
            let (counter, is_def) = match self.declared(item) {
                Declared::Var { .. } => (Some(&mut vars), false),
                Declared::Def { .. } => (None, true),
                Declared::External { .. } => {
                    let (stored, computed) = self.kinds_of_source(item);
                    (stored.then_some(&mut vars), computed)
                }
                Declared::Rule(_) => (Some(&mut rules), false),
                Declared::Place(_) => (Some(&mut places), false),
                Declared::Agent(_) | Declared::Transition(_) => (Some(&mut actors), false),
                Declared::Average(_) => (Some(&mut averages), false),
                _ => (None, false),
            };
            if let Some(counter) = counter {
                self.items[item].slot = Some(*counter);
                *counter += 1;
            }
            if is_def {
                self.items[item].def = Some(self.defs.len());
                self.defs.push(PendingDef { item, checked: Lazy::Pending });
            }
        }
    }

    pub(super) fn define_items(&mut self) {
        for item in self.order.clone() {
            if let Some(def) = self.items[item].def {
                self.def(def, self.name_of(item).span);
            }
            // An error has been recorded, and does not concern the other items.
            self.in_item(item, |this, indices| this.define(item, indices)).ok();
        }
    }

    /// Checks a part of a declaration, in sight of its indices.
    fn in_item<T>(&mut self, item: ItemId, check: impl FnOnce(&mut Self, &[Index]) -> Res<T>) -> Res<T> {
        let signature = self.signature(item)?;
        self.in_scope(self.items[item].scope, |this| {
            let indices = this.bind_indices(item, &signature.indices);
            check(this, &indices)
        })
    }

    /// Names an item's own indices, and returns them after those of its instance.
    pub(super) fn bind_indices(&mut self, item: ItemId, types: &[Type]) -> Vec<Index> {
        let mut indices = self.frame.instance.clone();
        let called =
            matches!(self.declared(item), Declared::Def { .. } | Declared::Rule(_) | Declared::External { .. });
        for (param, &ty) in self.items[item].declaration.parameters().iter().zip(&types[indices.len()..]) {
            let index = if called { (self.new_local(), ty) } else { self.new_instance_index(ty) };
            self.frame.bind_index(param.name, index);
            indices.push(index);
        }
        indices
    }

    pub(super) fn head(&self, item: ItemId, indices: &[Index]) -> Head {
        let (indices, types) = indices.iter().copied().unzip();
        Head { family: self.family(item, types), indices, span: self.name_of(item).span }
    }

    /// The head of something that takes room or time for each of its instances.
    fn bounded_head(&mut self, item: ItemId, indices: &[Index]) -> Res<Head> {
        let head = self.head(item, indices);
        self.limit_instances(&head.family, describe(self.declared(item)), head.span)?;
        Ok(head)
    }

    pub(super) fn limit_instances(&mut self, family: &Family, what: &str, span: Span) -> Res<()> {
        match family.size() {
            Some(..=MAX_INSTANCES) => Ok(()),
            _ => self.fail(error(span, format!("{what} may have at most {MAX_INSTANCES} instances"))),
        }
    }

    fn define(&mut self, item: ItemId, indices: &[Index]) -> Res<()> {
        match self.declared(item) {
            Declared::Var { shared, initial, .. } => self.define_var(item, indices, *shared, *initial)?,
            Declared::External { .. } => self.define_inputs(item, indices)?,
            Declared::Rule(body) => {
                let (body, cost) = (self.statement(body), self.call_cost(item));
                let rule = Rule { name: self.full_name(item), params: indices.to_vec(), body: body?, cost: cost? };
                self.model.rules.push(rule);
            }
            Declared::Agent(body) => {
                let agent = Agent { head: self.bounded_head(item, indices)?, body: self.statement(body)? };
                self.model.actors.push(Actor::Agent(agent));
            }
            Declared::Place(written) => {
                let (head, signature) = (self.bounded_head(item, indices)?, self.signature(item)?);
                let place = self.define_place(head, &signature, written)?;
                self.model.places.push(place);
            }
            Declared::Transition(written) => {
                let head = self.bounded_head(item, indices)?;
                let transition = self.transition(head, written)?;
                self.model.actors.push(Actor::Transition(Box::new(transition)));
            }
            Declared::Invariant(condition) => {
                let invariant =
                    Invariant { head: self.bounded_head(item, indices)?, condition: self.condition(condition)? };
                self.model.invariants.push(invariant);
            }
            Declared::Average(value) => {
                let head = self.bounded_head(item, indices)?;
                let average = Average { head, value: self.sample_value(value)?, reported: true };
                self.model.averages.push(average);
            }
            Declared::Property(formula) => {
                let head = self.bounded_head(item, indices)?;
                self.property(head, formula)?;
            }
            Declared::Trace(trace) => {
                let head = self.bounded_head(item, indices)?;
                self.trace(head, trace)?;
            }
            Declared::Experiment(plans) => self.experiment(self.full_name(item), plans)?,
            _ => {}
        }
        Ok(())
    }

    fn define_var(
        &mut self,
        item: ItemId,
        indices: &[Index],
        shared: bool,
        initial: Option<&'a tree::Expr<'a>>,
    ) -> Res<()> {
        let initial = self.optional(initial, |this, initial| this.initial_value(item, indices, initial))?;
        let class = if shared { "shared" } else { "internal" };
        let var = Var {
            head: self.head(item, indices),
            ty: self.signature(item)?.ty,
            initial: initial.filter(|initial| !super::convert::is_undef(initial)),
            external: false,
            read_cost: self.read_cost(item, class)?,
            write_cost: self.write_cost(item, class)?,
            reported: true,
        };
        self.model.vars.push(var);
        Ok(())
    }

    pub(super) fn is_external(&self, def: DefId) -> bool {
        matches!(self.declared(self.defs[def].item), Declared::External { .. })
    }

    /// A function that is called at `span`, or `None` while its own body is being checked.
    pub(super) fn def(&mut self, def: DefId, span: Span) -> Option<Res<Rc<Def>>> {
        if let Lazy::Pending = self.defs[def].checked {
            self.defs[def].checked = Lazy::Active;
            let item = self.defs[def].item;
            let checked = self.wait_for(span, |this| this.in_item(item, |this, params| this.new_def(item, params)));
            self.defs[def].checked = checked.into();
        }
        if let Lazy::Done(checked) = &self.defs[def].checked { Some(checked.clone()) } else { None }
    }

    fn new_def(&mut self, item: ItemId, params: &[Index]) -> Res<Def> {
        let ty = self.signature(item)?.ty;
        let (body, cost, external) = match self.declared(item) {
            Declared::Def { body, .. } => {
                let bare = self.items[item].def.filter(|_| self.items[item].declaration.params.is_none());
                self.bare_defs.extend(bare.map(|def| (def, self.items[item].declaration.name.span)));
                (self.typed(body, ty), self.call_cost(item), false)
            }
            _ => (self.computed_input(item, params), self.read_cost(item, "external"), true),
        };
        Ok(Def {
            name: self.full_name(item),
            params: params.to_vec(),
            body: body?,
            recursive: false,
            cost: cost?,
            external,
        })
    }

    pub(super) fn collect_defs(&mut self) {
        let checked = |pending: &mut PendingDef| match std::mem::replace(&mut pending.checked, Err(Reported).into()) {
            Lazy::Done(def) => def.ok().map(Rc::unwrap_or_clone),
            Lazy::Pending | Lazy::Active => None,
        };
        self.model.defs = self.defs.iter_mut().filter_map(checked).collect();
    }
}
