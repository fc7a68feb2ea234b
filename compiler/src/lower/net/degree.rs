//! How many firings a `race` transition could start at once, by its servers, its tokens and its room.

use super::place::Port;
use super::slots::Side;
use crate::lower::Lowering;
use crate::lower::layout::PlacePart;
use crate::lower::watch::Change;
use crate::model::Servers;
use horolog_vm::op::{Condition, Reg};

const UNLIMITED: i64 = i64::MAX;

impl Lowering<'_> {
    /// For a transition that has selected what its first firing needs.
    pub(super) fn enabling_degree(&mut self, actor: usize) -> Reg {
        let transition = self.transition(actor);
        let servers = match &transition.servers {
            Servers::One => return self.code.constant(1),
            Servers::Limited(limit) => self.scalar(limit),
            Servers::Unlimited => self.code.constant(UNLIMITED),
        };
        let by_tokens = self.side_degree(Side::Inputs);
        let mut degree = self.code.min(servers, by_tokens);
        // Where later firings go cannot be told if it depends on their tokens or on samples.
        let outputs = self.side_uses(actor, Side::Outputs);
        if self.waits_for_outputs(actor) && !(outputs.inputs || outputs.samples) {
            let by_room = self.side_degree(Side::Outputs);
            degree = self.code.min(degree, by_room);
        }
        self.fail_if(degree, Condition::Eq, UNLIMITED, self.endless_starts(actor));
        degree
    }

    /// The least that a selected arc allows or, where each firing has the first that is ready, the sum over all arcs.
    fn side_degree(&mut self, side: Side) -> Reg {
        let transition = self.transition(self.firing().actor);
        let selects = side.takes_all(transition) || side.rule(transition).is_some();
        let degree = self.code.variable_from(if selects { UNLIMITED } else { 0 });
        if selects {
            let slots = self.firing_mut().slots_mut(side).clone();
            for (at, slot) in slots.iter().enumerate() {
                self.each_port(slot, |this, port| {
                    let weight = this.weight_at(&slots, Some(at), port);
                    let times = this.times_possible(side, port, weight);
                    let least = this.code.min(degree, times);
                    this.code.assign(degree, least);
                });
            }
        } else {
            for arc in side.arcs(transition) {
                self.each_arc_port(arc, |this, port| {
                    let times = this.times_possible(side, port, port.weight);
                    let sum = this.add_weights(degree, times);
                    this.code.assign(degree, sum);
                });
            }
        }
        self.code.max(degree, 1)
    }

    /// How often a place can give so many tokens, or take so many more than the firing's inputs take from it.
    fn times_possible(&mut self, side: Side, port: &Port, weight: Reg) -> Reg {
        let times = self.code.variable_from(UNLIMITED);
        let (supply, demand) = if side == Side::Inputs {
            (self.counter(port, PlacePart::Unclaimed), weight)
        } else {
            let Some(room) = self.room(port) else { return times };
            let freed = self.weight_at(&self.firing().inputs.clone(), None, port);
            (room, self.code.sub(weight, freed))
        };
        self.watch_place(port, Change::Any);
        self.unless(demand, Condition::Le, 0, |this| {
            let quotient = this.code.div(supply, demand);
            this.code.assign(times, quotient);
        });
        times
    }
}
