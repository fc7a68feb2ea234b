//! The instances of places that a firing remembers, which a renaming of symmetric indices must change.

use super::slots::{Ports, Side, Slot};
use super::{ACTIVE, BLOCKED};
use crate::lower::Lowering;
use crate::lower::layout::{Key, TransitionPart};
use crate::lower::symmetry::SavedPort;
use horolog_vm::op::Reg;

/// The variable that holds the instance of a slot's place, if that differs between firings.
fn varying_index(slot: &Slot<'_>) -> Option<Reg> {
    let Ports::One(port) = &slot.ports else { return None };
    slot.variables.contains(&port.index).then_some(port.index)
}

impl Lowering<'_> {
    pub(super) fn give_up_varying_ports(&mut self, slots: &[Slot<'_>]) {
        slots.iter().filter(|slot| varying_index(slot).is_some()).for_each(|slot| self.give_up_indices_of(slot.place));
    }

    /// Goes where the one server of a transition saves its firing.
    pub(super) fn note_saved_ports(&mut self) {
        let area = self.field_if_used(&Key::Transition(self.firing().actor, TransitionPart::Firing));
        let (firing, process) = (area.unwrap_or_default(), self.own_process());
        for side in [Side::Inputs, Side::Outputs] {
            let (variables, slots) = (self.side_variables(side), self.firing_mut().slots_mut(side).clone());
            let (sure, optional): (Vec<_>, Vec<_>) =
                slots.into_iter().partition(|slot| !slot.variables.contains(&slot.chosen));
            self.give_up_varying_ports(&optional);
            for slot in sure {
                if let Some(at) = variables.iter().position(|variable| Some(*variable) == varying_index(&slot)) {
                    let word = self.saved_offset(side) + at as u32;
                    self.note_saved_port(SavedPort {
                        process,
                        points: ACTIVE..=BLOCKED,
                        firing,
                        word,
                        place: slot.place,
                    });
                }
            }
        }
    }
}
