//! Whether a transition can start: R1, then `when`, then R2.

use super::slots::{Form, Side};
use crate::lower::Lowering;
use crate::lower::code::Address;
use crate::lower::facts::Mark;
use crate::lower::layout::TransitionPart;
use crate::model::Selection;
use crate::uses::Uses;
use crate::walk;
use horolog_vm::op::Label;
use horolog_vm::remark::Topic;

fn can_be_none(rule: &Selection) -> bool {
    walk::selections(rule).any(|part| matches!(part, Selection::Arcs(arcs, _) if arcs.is_empty()))
}

impl Lowering<'_> {
    pub(super) fn outputs_can_block(&self, actor: usize) -> bool {
        let transition = self.transition(actor);
        transition.outputs.iter().any(|arc| self.model.places[arc.place.place].capacity.is_some())
            || transition.give.as_ref().is_some_and(can_be_none)
    }

    /// What the decision to start depends on.
    pub(super) fn enabling_uses(&self, actor: usize, with_outputs: bool) -> Uses {
        let mut uses = self.side_uses(actor, Side::Inputs);
        self.transition(actor).when.iter().for_each(|when| uses |= self.usage.expr(when));
        if with_outputs {
            uses |= self.side_uses(actor, Side::Outputs);
        }
        uses
    }

    /// Whether R2 is part of the wait to start. One that cannot fail is just evaluated when that wait ends.
    pub(super) fn waits_for_outputs(&self, actor: usize) -> bool {
        !self.transition(actor).late && self.outputs_can_block(actor)
    }

    /// Falls through if the transition can start, with its inputs selected, and its outputs if asked.
    pub(super) fn enable(&mut self, with_outputs: bool, fails: Label) {
        let actor = self.firing().actor;
        let transition = self.transition(actor);
        transition.inputs.iter().for_each(|arc| self.mark(Mark::Consumes(arc.place.place, actor)));
        let mut later = transition.when.as_ref().map_or_else(Uses::default, |when| self.usage.expr(when));
        if with_outputs {
            later |= self.side_uses(actor, Side::Outputs);
        }
        // Tokens that go can help too, if they change which are selected or what `in` is.
        let order_matters = later.inputs || with_outputs && !Side::Inputs.takes_all(transition);
        let closely = transition.race || order_matters && !self.plan.processes[self.first_process(actor)].eager;

        let standing = self.standing(actor, Side::Inputs);
        self.select(Side::Inputs, standing, closely, fails);
        if later.inputs {
            self.peek();
        }
        self.require_when(actor, fails);
        if with_outputs {
            let standing = self.standing(actor, Side::Outputs);
            self.select(Side::Outputs, standing, transition.race, fails);
        }
    }

    pub(super) fn require_when(&mut self, actor: usize, fails: Label) {
        if let Some(when) = &self.transition(actor).when {
            self.overcome(Topic::When, when.span, |this| this.require(when, fails));
        }
    }

    /// Evaluates an R2 that cannot fail.
    pub(super) fn select_free_outputs(&mut self) {
        let impossible = self.cold(|this| this.code.leave(0));
        self.select(Side::Outputs, None, false, impossible);
    }

    /// The words that a side's selection takes.
    pub(super) fn side_words(&self, actor: usize, side: Side) -> u32 {
        self.forms(actor, side).iter().map(Form::words).sum()
    }

    fn standing(&mut self, actor: usize, side: Side) -> Option<Address> {
        let part = if side == Side::Inputs { TransitionPart::StandingInputs } else { TransitionPart::StandingOutputs };
        self.side_uses(actor, side).samples.then(|| self.transition_area(part, 1 + self.side_words(actor, side)))
    }

    /// Lets the next firing sample afresh.
    pub(super) fn clear_standing(&mut self, with_outputs: bool) {
        let actor = self.firing().actor;
        for side in [Side::Inputs].into_iter().chain(with_outputs.then_some(Side::Outputs)) {
            if let Some(area) = self.standing(actor, side) {
                self.code.store(area, 0);
                self.clear_dead(area.plus(1), self.side_words(actor, side));
            }
        }
    }
}
