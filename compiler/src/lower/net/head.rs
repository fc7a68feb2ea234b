//! `head(q).a`. FI sees the new marking, so there the head may be a new token, which has no record yet.

use super::place::Port;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::facts::Mark;
use crate::lower::faults::Escape;
use crate::lower::values::Val;
use crate::lower::watch::Change;
use crate::model::{Expr, Order, PlaceId, PlaceRef};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::{Span, Type};

/// In place of an output slot's position: the head is no new token.
const NO_SLOT: i64 = -1;

impl<'m> Lowering<'m> {
    pub(super) fn head_attribute(&mut self, place: &'m PlaceRef, name: &str, ty: Type, span: Span) -> Val {
        let port = self.port(place);
        self.mark(Mark::Inspected(port.place));
        self.watch_place(&port, Change::Any);
        let (token, slots) = (self.head_token(&port), self.filling_slots(port.place));
        let leader = (!slots.is_empty()).then(|| self.leading_slot(&port, token, &slots));
        self.first_of(ty, span, true, |this, arms| {
            for (&at, leader) in slots.iter().zip(leader.into_iter().cycle()) {
                this.unless(leader, Condition::Ne, at as i64, |this| {
                    let attributes = this.new_attributes(at, &port).into_iter();
                    attributes.filter(|(other, _)| *other == name).for_each(|(_, value)| this.end_arm(arms, value));
                });
            }
            this.offer_attribute(arms, port.place, token, name, ty);
        })
    }

    /// In FI, the positions of the output slots that lead to this family of places.
    fn filling_slots(&self, place: PlaceId) -> Vec<usize> {
        let outputs = if self.scope.action_end.is_some() { &self.firing().outputs[..] } else { &[] };
        (0..outputs.len()).filter(|at| outputs[*at].place == place).collect()
    }

    /// The position of the slot whose new token goes ahead of the record `first`, and of the other slots' tokens.
    fn leading_slot(&mut self, port: &Port, first: Reg, slots: &[usize]) -> Reg {
        let (leader, rival) = (self.code.variable_from(NO_SLOT), self.code.variable_from(first));
        let (order, key) = (&self.model.places[port.place].order, self.foreseeable_key(port.place));
        let key = key.map(|key| {
            let least = self.code.load_words(Address::new(first, 0), true);
            (key, self.code.variables_from(least))
        });
        for &at in slots {
            self.each_port(&self.firing().outputs[at].clone(), |this, given| {
                let behind = this.code.label();
                this.code.branch(given.index, Condition::Ne, port.index, behind);
                this.code.branch(given.weight, Condition::Eq, 0, behind);
                let leads = this.code.label();
                if let Some((key, least)) = key {
                    // FI may yet set what the key needs, so a fault now only means that the order is not known.
                    let unknown = this.code.label();
                    let attributes = this.new_attributes(at, given);
                    let [low, high] = this.with(
                        |scope| &mut scope.escape,
                        Some(Escape::Always(unknown)),
                        |this| this.for_arriving(given, attributes, |this| this.ordered_key(key)),
                    );
                    let own = Words { low, high: Some(high) };
                    this.when(rival, |this| this.code.branch_words(least, Condition::Le, own, behind));
                    this.code.assign_words(least, own);
                    this.code.jump(leads);
                    this.code.place(unknown);
                }
                if !matches!(order, Order::Lifo) {
                    this.code.branch(rival, Condition::Ne, 0, behind);
                }
                this.code.place(leads);
                this.code.assign(leader, at as i64);
                this.code.assign(rival, 1);
                this.code.place(behind);
            });
        }
        leader
    }

    /// The `by` of a place, if it will give the same when FI has run.
    fn foreseeable_key(&self, place: PlaceId) -> Option<&'m Expr> {
        let Order::By(key) = &self.model.places[place].order else { return None };
        let uses = self.usage.expr(key);
        (!(uses.samples || uses.state() || uses.calls)).then_some(key)
    }
}
