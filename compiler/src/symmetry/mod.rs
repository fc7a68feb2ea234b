//! Finds the sorts whose members a model's text treats all alike.
//!
//! It goes by where values flow, and not by type: two sorts with the same bounds are one type, and a member may be kept
//! in a wider one beside a constant that stands for none. What only lowering can tell is left to that.

mod classes;
mod declarations;
mod flow;

use crate::model::{Expr, LocalId, Model, ObservationId, VarId};
use flow::{Flow, Slot};
use horolog_vm::Type;
use rustc_hash::FxHashMap;

/// A position in [`Sorts::types`].
pub type SortId = usize;

#[derive(Default)]
pub struct Sorts {
    pub types: Vec<Type>,
    slots: FxHashMap<Slot, SortId>,
}

impl Sorts {
    pub fn of(model: &Model, usage: &crate::uses::Usage<'_>) -> Self {
        let mut flow = Flow::new(model, usage);
        flow.declarations();
        let (types, sort_of) = flow.classes.finish();
        let slots = flow.slots.into_iter().filter_map(|(slot, node)| Some((slot, sort_of(node)?))).collect();
        Self { types, slots }
    }

    pub fn of_local(&self, local: LocalId) -> Option<SortId> {
        self.slots.get(&Slot::Local(local)).copied()
    }

    /// Of its values.
    pub fn of_variable(&self, var: VarId) -> Option<SortId> {
        self.slots.get(&Slot::Variable(var)).copied()
    }

    pub fn of_observed(&self, observation: ObservationId, index: usize) -> Option<SortId> {
        self.slots.get(&Slot::Observed(observation, index)).copied()
    }

    /// The expression must be part of the very model that was analysed.
    pub fn of_expr(&self, expr: &Expr) -> Option<SortId> {
        self.slots.get(&Slot::of(expr)).copied()
    }
}
