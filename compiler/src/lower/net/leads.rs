//! Tells the scheduler what the end of a firing will touch, so that in a large net it can be fetched beforehand.

use super::slots::{Ports, Side};
use crate::lower::Lowering;
use crate::lower::layout::{Key, PlacePart, TransitionPart};
use horolog_vm::program::{Field, Lead};

/// What makes a word an address.
const HEAP: Field = Field { base: 0, stride: 1 };

impl Lowering<'_> {
    /// For a transition with one server, whose firing has been restored.
    pub(super) fn note_leads(&mut self, process: usize) {
        let actor = self.firing().actor;
        let saved = self.field_if_used(&Key::Transition(actor, TransitionPart::Firing)).unwrap_or_default();
        let mut leads = vec![(None, self.field_if_used(&Key::Transition(actor, TransitionPart::Gauge)))];
        for side in [Side::Inputs, Side::Outputs] {
            let (variables, offset) = (self.side_variables(side), self.saved_offset(side));
            let word = |register| {
                let position = variables.iter().position(|variable| *variable == register)?;
                Some(Field { base: saved.base + offset + position as u32, ..saved })
            };
            for slot in self.firing_mut().slots_mut(side).clone() {
                let Ports::One(port) = &slot.ports else { continue };
                let [tokens, gauge] =
                    [PlacePart::Tokens, PlacePart::Gauge].map(|part| self.field_if_used(&Key::Place(slot.place, part)));
                let cell = tokens.or_else(|| self.field_if_used(&Key::Place(slot.place, PlacePart::Unclaimed)));
                // A fixed arc is taken to lead to a place near the transition's own instance.
                leads.extend([cell, gauge].map(|field| (word(port.index), field)));
                if let Some(claimed) = slot.tokens.and_then(word) {
                    leads.extend([Some(claimed), tokens].into_iter().flatten().map(|token| (Some(token), Some(HEAP))));
                }
            }
        }
        let leads = leads.into_iter().filter_map(|(via, to)| Some(Lead { process: process as u32, via, to: to? }));
        self.program.leads.extend(leads);
    }
}
