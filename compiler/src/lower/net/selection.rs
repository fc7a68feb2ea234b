//! R1 and R2: fills a side's slots by the transition's rule, or by the default for its type.

use super::place::Port;
use super::slots::{Ports, Side, Slot, place_of};
use crate::lower::Lowering;
use crate::lower::code::Address;
use crate::lower::faults::{Escape, Fault};
use crate::model::{Arc, ArcRef, Selection};
use crate::uses::Uses;
use crate::walk;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::remark::Topic;
use horolog_vm::{Diagnostic, Span};

/// A selection being made.
#[derive(Clone, Copy)]
struct Choice<'a, 'm> {
    arcs: &'m [Arc],
    slots: &'a [Slot<'m>],
    /// The stream and its state beforehand, if the rule can sample.
    stream: Option<(Address, Reg)>,
    made: Label,
    fails: Label,
}

impl<'m> Lowering<'m> {
    pub(super) fn side_uses(&self, actor: usize, side: Side) -> Uses {
        let transition = self.transition(actor);
        let mut uses = self.usage.exprs(side.arcs(transition).iter().flat_map(walk::of_arc));
        side.rule(transition).into_iter().for_each(|rule| uses |= self.usage.selection(rule));
        uses
    }

    /// Falls through with a side selected and ready. If it sampled, it stands at `standing` until that is cleared.
    pub(super) fn select(&mut self, side: Side, standing: Option<Address>, closely: bool, fails: Label) {
        let actor = self.firing().actor;
        let transition = self.transition(actor);
        let (arcs, rule, takes_all) = (side.arcs(transition), side.rule(transition), side.takes_all(transition));
        let sampled_arcs = self.usage.exprs(arcs.iter().flat_map(walk::of_arc)).samples;
        let can_lack =
            side == Side::Inputs || arcs.iter().any(|arc| self.model.places[arc.place.place].capacity.is_some());
        if rule.is_some() && can_lack && !sampled_arcs {
            self.require_some(side, arcs, closely, fails);
        }
        let slots = self.blank_slots(actor, side);
        *self.firing_mut().slots_mut(side) = slots.clone();
        if !takes_all && rule.is_none() {
            if can_lack && sampled_arcs {
                let error = Diagnostic::error(
                    "the first output with room cannot be told while an arc's place or weight is a sample",
                );
                self.reject(error.at(transition.head.span).help("say which output with `give`"));
            }
            return self.select_first_ready(side, arcs, &slots, closely, fails);
        }

        if side == Side::Inputs && takes_all && !self.side_uses(actor, side).is_fixed() {
            // The other arcs may read the heads of these, as a weight of `head(cars).need` does.
            for (slot, _) in slots.iter().zip(arcs).filter(|(_, arc)| self.is_fixed_arc(arc)).collect::<Vec<_>>() {
                self.each_port(slot, |this, port| this.require_tokens(port, port.weight, closely, fails));
            }
        }

        let (made, selected) = (self.code.label(), self.code.label());
        let variables: Vec<_> = slots.iter().flat_map(|slot| slot.variables.iter().copied()).collect();
        if let Some(area) = standing {
            self.give_up_varying_ports(&slots);
            let stands = self.code.load(area);
            self.when(stands, |this| {
                this.restore_registers(area.plus(1), &variables);
                this.code.jump(selected);
            });
        }
        let stream = self.side_uses(actor, side).samples.then(|| self.stream());
        let stream = stream.map(|stream| (stream, self.code.load(stream)));
        match rule {
            Some(rule) => self.follow_rule(rule, Choice { arcs, slots: &slots, stream, made, fails }),
            None => slots.iter().zip(arcs).enumerate().for_each(|(at, (slot, arc))| {
                if !self.is_fixed_arc(arc) {
                    let port = self.arc_port(arc);
                    self.fill_slot(slot, at, &port);
                }
            }),
        }
        self.code.place(made);
        if let Some((area, (stream, before))) = standing.zip(stream) {
            let after = self.code.load(stream);
            self.unless(after, Condition::Eq, before, |this| {
                this.code.store(area, 1);
                this.save_registers(area.plus(1), &variables);
            });
        }
        self.code.place(selected);
        self.require_selected(side, closely, fails);
    }

    fn fill_slot(&mut self, slot: &Slot<'m>, arc: usize, port: &Port) {
        let Ports::One(held) = &slot.ports else { return };
        let (one, arc) = (self.code.constant(1), self.code.constant(arc as i64));
        for (variable, value) in
            [(slot.chosen, one), (slot.arc, arc), (held.index, port.index), (held.weight, port.weight)]
        {
            if slot.variables.contains(&variable) {
                self.code.assign(variable, value);
            }
        }
    }

    /// The part of C that asks for some arc to be ready. One that names no place, as at the edge of a grid, is not.
    fn require_some(&mut self, side: Side, arcs: &'m [Arc], closely: bool, fails: Label) {
        let some = self.code.label();
        for arc in arcs {
            let test = |this: &mut Self| {
                let next = this.code.label();
                let port = this.with(|scope| &mut scope.escape, Some(Escape::Always(next)), |this| this.arc_port(arc));
                this.require_port(side, &port, port.weight, closely, next);
                this.code.jump(some);
                this.code.place(next);
            };
            match &arc.each {
                Some(binder) => self.quantify(binder, test),
                None => test(self),
            }
        }
        self.code.jump(fails);
        self.code.place(some);
        self.mention(Topic::Clear);
    }

    fn select_first_ready(&mut self, side: Side, arcs: &'m [Arc], slots: &[Slot<'m>], closely: bool, fails: Label) {
        let made = self.code.label();
        for (at, arc) in arcs.iter().enumerate() {
            self.each_arc_port(arc, |this, port| {
                let next = this.code.label();
                this.require_port(side, port, port.weight, closely, next);
                slots.iter().filter(|slot| slot.place == port.place).for_each(|slot| this.fill_slot(slot, at, port));
                this.code.jump(made);
                this.code.place(next);
            });
        }
        self.code.jump(fails);
        self.code.place(made);
        self.mention(Topic::Clear);
    }

    /// Requires so many tokens, or so much room beyond what the firing's own inputs will leave.
    fn require_port(&mut self, side: Side, port: &Port, amount: Reg, closely: bool, fails: Label) {
        if side == Side::Inputs {
            self.require_tokens(port, amount, closely, fails);
        } else if self.model.places[port.place].capacity.is_some() {
            let freed = self.weight_at(&self.firing().inputs.clone(), None, port);
            let needed = self.code.sub(amount, freed);
            self.require_room(port, needed, closely, fails);
        }
    }

    pub(super) fn require_selected(&mut self, side: Side, closely: bool, fails: Label) {
        let slots = self.firing_mut().slots_mut(side).clone();
        for (at, slot) in slots.iter().enumerate() {
            if side == Side::Inputs || self.model.places[slot.place].capacity.is_some() {
                self.each_port(slot, |this, port| {
                    let amount = this.weight_at(&slots, Some(at), port);
                    this.require_port(side, port, amount, closely, fails);
                });
            }
        }
    }

    fn follow_rule(&mut self, rule: &'m Selection, choice: Choice<'_, 'm>) {
        match rule {
            Selection::Arcs(selected, span) if selected.is_empty() => self.select_none(choice, *span),
            Selection::Arcs(selected, _) => {
                let mut filled: Vec<&Slot<'m>> = Vec::new();
                for arc in selected {
                    let place = place_of(choice.arcs, arc);
                    let rivals: Vec<_> = filled.iter().filter(|slot| slot.place == place).copied().collect();
                    if let Some(slot) = choice.slots.iter().filter(|slot| slot.place == place).nth(rivals.len()) {
                        self.select_arc(choice.arcs, arc, slot);
                        rivals.into_iter().for_each(|rival| self.drop_if_same(slot, rival));
                        filled.push(slot);
                    }
                }
                self.code.jump(choice.made);
            }
            Selection::If(condition, then, otherwise) => {
                let fails = self.code.label();
                self.require(condition, fails);
                self.follow_rule(then, choice);
                self.code.place(fails);
                self.follow_rule(otherwise, choice);
            }
            Selection::Let(name, value, rule) => {
                let value = self.value(value);
                self.with_locals(vec![(*name, value)], |this| this.follow_rule(rule, choice));
            }
            Selection::Pick(options, span) => self.pick(options, *span, |this, rule| this.follow_rule(rule, choice)),
        }
    }

    fn select_none(&mut self, choice: Choice<'_, 'm>, span: Span) {
        if let Some((stream, before)) = choice.stream {
            let fault = Fault::new(FaultKind::Range, span)
                .text("a sample chose `none`, and a sampled selection stands until it has fired");
            let after = self.code.load(stream);
            self.fail_if(
                after,
                Condition::Ne,
                before,
                fault.help("to drop a token, give it to a queue that nothing takes from"),
            );
        }
        self.remark(Topic::SelectsNone, span, &[], None);
        self.code.jump(choice.fails);
    }

    fn select_arc(&mut self, arcs: &'m [Arc], arc: &'m ArcRef, slot: &Slot<'m>) {
        let place = match arc {
            ArcRef::Arc(at) => {
                let port = self.arc_port(&arcs[*at]);
                return self.fill_slot(slot, *at, &port);
            }
            ArcRef::Place(place) => place,
        };
        let (wanted, found) = (self.port(place), self.code.label());
        for (at, arc) in arcs.iter().enumerate().filter(|(_, arc)| arc.place.place == place.place) {
            self.each_match(arc, wanted.index, |this, port| {
                this.fill_slot(slot, at, port);
                this.code.jump(found);
            });
        }
        let missing = self.failure(
            Fault::quoting(FaultKind::Range, place.span).text(" is not a place that the transition has an arc for"),
        );
        self.code.jump(missing);
        self.code.place(found);
    }

    /// A set has each member once.
    fn drop_if_same(&mut self, slot: &Slot<'m>, rival: &Slot<'m>) {
        if let (Ports::One(port), Ports::One(other)) = (&slot.ports, &rival.ports) {
            self.unless(slot.arc, Condition::Ne, rival.arc, |this| {
                this.unless(port.index, Condition::Ne, other.index, |this| this.code.assign(slot.chosen, 0));
            });
        }
    }
}
