//! What a firing has selected on one side, as a fixed list of slots.
//!
//! Where it takes all arcs, each has a slot. Where it chooses, arcs to one family of places share a slot that holds
//! the instance, so that the code which moves tokens is there once whichever is chosen.

use super::place::Port;
use super::tokens::Store;
use crate::lower::Lowering;
use crate::lower::code::NOT_NEGATIVE;
use crate::lower::facts::Mark;
use crate::lower::layout::instances;
use crate::lower::values::Val;
use crate::model::{Arc, ArcRef, Domain, Kind, PlaceId, Selection, Transition};
use crate::walk;
use horolog_vm::op::{Condition, Reg};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Inputs,
    Outputs,
}

impl Side {
    pub fn arcs(self, transition: &Transition) -> &[Arc] {
        if self == Self::Inputs { &transition.inputs } else { &transition.outputs }
    }

    pub fn rule(self, transition: &Transition) -> Option<&Selection> {
        if self == Self::Inputs { transition.take.as_ref() } else { transition.give.as_ref() }
    }

    pub fn takes_all(self, transition: &Transition) -> bool {
        let chooses =
            transition.kind == Kind::G || transition.kind == if self == Self::Inputs { Kind::Y } else { Kind::X };
        let no_choice = matches!(self.arcs(transition), [] | [Arc { each: None, .. }]);
        self.rule(transition).is_none() && (!chooses || no_choice)
    }
}

/// The form of a slot, which says what of it must be remembered.
pub struct Form<'m> {
    place: PlaceId,
    /// The arc, if it is the same in every firing and so are its places.
    fixed: Option<&'m Arc>,
    optional: bool,
    /// The arc, unless it varies and matters.
    arc: Option<usize>,
    weighted: bool,
    has_tokens: bool,
}

impl Form<'_> {
    pub fn words(&self) -> u32 {
        [self.optional, self.arc.is_none(), self.fixed.is_none(), self.weighted, self.has_tokens]
            .into_iter()
            .map(u32::from)
            .sum()
    }
}

#[derive(Clone)]
pub struct Slot<'m> {
    pub place: PlaceId,
    pub chosen: Reg,
    pub arc: Reg,
    pub ports: Ports<'m>,
    /// On the input side, if the place has records: the first token, or 0.
    pub tokens: Option<Reg>,
    /// Those of its registers that differ between firings.
    pub variables: Vec<Reg>,
}

#[derive(Clone)]
pub enum Ports<'m> {
    One(Port),
    /// All those of a `forall` arc.
    Every(&'m Arc),
}

pub fn place_of(arcs: &[Arc], arc: &ArcRef) -> PlaceId {
    match arc {
        ArcRef::Arc(arc) => arcs[*arc].place.place,
        ArcRef::Place(place) => place.place,
    }
}

/// For each family of places, the most arcs to it that the rule can select at once.
fn most_selected(rule: &Selection, arcs: &[Arc]) -> BTreeMap<PlaceId, usize> {
    let mut most = BTreeMap::new();
    for part in walk::selections(rule) {
        let Selection::Arcs(selected, _) = part else { continue };
        for place in selected.iter().map(|arc| place_of(arcs, arc)) {
            let count = selected.iter().filter(|arc| place_of(arcs, arc) == place).count();
            most.entry(place).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }
    }
    most
}

impl<'m> Lowering<'m> {
    pub(super) fn is_fixed_arc(&self, arc: &Arc) -> bool {
        self.usage.exprs(walk::of_arc(arc)).is_fixed()
    }

    pub(super) fn forms(&self, actor: usize, side: Side) -> Vec<Form<'m>> {
        let transition = self.transition(actor);
        let arcs = side.arcs(transition);
        let has_tokens = |place| side == Side::Inputs && self.token_layout(place).store != Store::Counted;
        if side.takes_all(transition) {
            let form = |(at, arc): (usize, &'m Arc)| {
                let (place, fixed) = (arc.place.place, self.is_fixed_arc(arc).then_some(arc));
                let weighted = fixed.is_none() && arc.weight.is_some();
                Form { place, fixed, optional: false, arc: Some(at), weighted, has_tokens: has_tokens(place) }
            };
            return arcs.iter().enumerate().map(form).collect();
        }
        let most = match side.rule(transition) {
            Some(rule) => most_selected(rule, arcs),
            None => arcs.iter().map(|arc| (arc.place.place, 1)).collect(),
        };
        let count: usize = most.values().sum();
        let arc_matters = count > 1 || self.known.has(Mark::NamesArcs(actor));
        let places = most.into_iter().flat_map(|(place, most)| std::iter::repeat_n(place, most));
        places
            .map(|place| {
                let to_place: Vec<_> = (0..arcs.len()).filter(|at| arcs[*at].place.place == place).collect();
                let arc = to_place.first().copied().filter(|_| to_place.len() == 1 || !arc_matters);
                let weighted = to_place.iter().any(|at| arcs[*at].weight.is_some());
                Form { place, fixed: None, optional: count > 1, arc, weighted, has_tokens: has_tokens(place) }
            })
            .collect()
    }

    /// Slots in which nothing that varies has been selected yet.
    pub(super) fn blank_slots(&mut self, actor: usize, side: Side) -> Vec<Slot<'m>> {
        let mut slots = Vec::new();
        for form in self.forms(actor, side) {
            let mut variables = Vec::new();
            let mut part = |this: &mut Self, varies: bool, otherwise: i64| {
                if !varies {
                    return this.code.constant(otherwise);
                }
                variables.push(this.code.variable_from(0));
                variables[variables.len() - 1]
            };
            let chosen = part(self, form.optional, 1);
            let arc = part(self, form.arc.is_none(), form.arc.unwrap_or(0) as i64);
            let ports = match form.fixed {
                Some(arc @ Arc { each: Some(_), .. }) => Ports::Every(arc),
                Some(arc) => Ports::One(self.arc_port(arc)),
                None => {
                    let (index, weight) = (part(self, true, 0), part(self, form.weighted, 1));
                    let last = instances(&self.model.places[form.place].head.family.indices) as i64 - 1;
                    let (index, weight) = (self.code.bound(index, (0, last)), self.code.bound(weight, NOT_NEGATIVE));
                    Ports::One(Port { place: form.place, index, args: None, weight })
                }
            };
            let tokens = form.has_tokens.then(|| part(self, true, 0));
            slots.push(Slot { place: form.place, chosen, arc, ports, tokens, variables });
        }
        if !super::is_simple(self.transition(actor)) {
            self.give_up_varying_ports(&slots);
        }
        slots
    }

    /// Of an arc whose `forall`, if it has one, has bound its names.
    pub(super) fn arc_port(&mut self, arc: &'m Arc) -> Port {
        let port = self.port(&arc.place);
        Port { weight: arc.weight.as_ref().map_or(port.weight, |weight| self.scalar(weight)), ..port }
    }

    pub(super) fn each_arc_port(&mut self, arc: &'m Arc, body: impl FnOnce(&mut Self, &Port)) {
        let visit = |this: &mut Self| {
            let port = this.arc_port(arc);
            body(this, &port);
        };
        match &arc.each {
            Some(binder) => self.quantify(binder, visit),
            None => visit(self),
        }
    }

    pub(super) fn each_port(&mut self, slot: &Slot<'m>, body: impl FnOnce(&mut Self, &Port)) {
        self.when(slot.chosen, |this| match &slot.ports {
            Ports::One(port) => body(this, port),
            Ports::Every(arc) => this.each_arc_port(arc, body),
        });
    }

    /// Runs `body` for each port of the arc that is this instance of its place.
    pub(super) fn each_match(&mut self, arc: &'m Arc, index: Reg, body: impl FnOnce(&mut Self, &Port)) {
        let head = &self.model.places[arc.place.place].head;
        let names = arc.each.iter().flat_map(|binder| &binder.names);
        let covers = arc.each.as_ref().is_some_and(|binder| binder.filter.is_none())
            && is_one_to_one(arc)
            && names
                .clone()
                .zip(&head.family.indices)
                .all(|((_, domain), ty)| matches!(domain, Domain::Sort(sort) if sort == ty));
        if !covers {
            return self.each_arc_port(arc, |this, port| {
                this.unless(port.index, Condition::Ne, index, |this| body(this, port))
            });
        }
        let indices = self.indices_of(&head.family.indices, index);
        let bound = names.zip(indices).map(|((name, _), index)| (*name, Val::word(index))).collect();
        let port = self.with_locals(bound, |this| this.arc_port(arc));
        body(self, &port);
    }

    /// The sum of the weights that these slots have at the port's place. `own` is the position of the port's slot.
    pub(super) fn weight_at(&mut self, slots: &[Slot<'m>], own: Option<usize>, port: &Port) -> Reg {
        let mut total = self.code.constant(0);
        for (at, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.place == port.place) {
            let weight = match &slot.ports {
                Ports::One(_) if own == Some(at) => port.weight,
                Ports::Every(arc) if own == Some(at) && is_one_to_one(arc) => port.weight,
                Ports::One(other) => {
                    let same = self.code.compare(other.index, Condition::Eq, port.index);
                    let counts = self.code.and(same, slot.chosen);
                    self.code.select(counts, other.weight, 0)
                }
                Ports::Every(arc) => {
                    let sum = self.code.variable_from(0);
                    self.each_match(arc, port.index, |this, other| {
                        let more = this.add_weights(sum, other.weight);
                        this.code.assign(sum, more);
                    });
                    self.code.variable_within(sum, NOT_NEGATIVE)
                }
            };
            total = self.add_weights(total, weight);
        }
        total
    }

    /// Saturates, since no place has that many tokens or that much room.
    pub(super) fn add_weights(&mut self, a: Reg, b: Reg) -> Reg {
        let sum = self.code.add(a, b);
        let wrapped = self.code.compare(sum, Condition::Lt, 0);
        self.code.select(wrapped, i64::MAX, sum)
    }
}

/// Whether the indices of a `forall` arc's place are just its bound names, in order.
fn is_one_to_one(arc: &Arc) -> bool {
    let names = arc.each.as_ref().map_or(&[][..], |binder| &binder.names);
    names.len() == arc.place.args.len()
        && names.iter().zip(&arc.place.args).all(|((name, _), arg)| walk::local(arg) == Some(*name))
}
