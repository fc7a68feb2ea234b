//! Starts a transition out of turn, in the step that brings its token, where nothing could tell the difference.
//!
//! That saves a trip through the scheduler for each firing of the usual server in a network of queues.

use super::AWAKE;
use super::slots::Side;
use crate::ir::Body;
use crate::lower::Lowering;
use crate::lower::facts::Mark;
use crate::lower::faults::Escape;
use crate::lower::layout::{Key, ProcessPart};
use crate::lower::process::Role;
use crate::model::{Arc, Order};
use crate::walk;
use horolog_vm::op::Condition;
use horolog_vm::program::Group;

impl Lowering<'_> {
    /// Whether the start commutes with every other step: only the transition can take its tokens or see them claimed,
    /// they keep their order, it needs no room, and its clauses read nothing that changes.
    pub fn may_start_eagerly(&self, actor: usize) -> bool {
        let transition = self.transition(actor);
        let Some(delay) = self.delay(actor) else { return false };
        let private = |arc: &Arc| {
            let (id, place) = (arc.place.place, &self.model.places[arc.place.place]);
            let own_place = transition
                .head
                .indices
                .iter()
                .all(|index| arc.place.args.iter().any(|arg| walk::local(arg) == Some(*index)));
            let sole_arc = transition.head.indices.is_empty()
                || transition.inputs.iter().filter(|other| other.place.place == id).count() == 1;
            own_place
                && sole_arc
                && self.known.consumers(id) <= 1
                && !self.known.has(Mark::Inspected(id))
                && matches!(place.order, Order::Fifo)
                && place.timeout.is_none()
        };
        let mut uses = self.enabling_uses(actor, !transition.late);
        let timed = uses.clock;
        uses |= self.usage.delay(Some(delay));
        self.may_skip_turns()
            && Side::Inputs.takes_all(transition)
            && transition.inputs.iter().all(private)
            && !(self.waits_for_outputs(actor) || timed || uses.state() || uses.calls)
    }

    pub fn eager_start(&mut self, process: usize) -> Body {
        let Role::Server(actor) = self.plan.processes[process].role else { return Body::default() };
        self.transition_function(process, actor, " starts eagerly", |this| {
            let delay = this.usage.delay(this.delay(actor));
            let stream = this.field_if_used(&Key::Process(process, ProcessPart::Stream));
            let instance = this.own_instance();
            let stream =
                stream.map(|field| this.address(field, instance)).map(|stream| (stream, this.code.load(stream)));
            // A fault must come in its turn, so the start is then left to the scheduler.
            let in_turn = this.cold(|this| {
                stream.into_iter().for_each(|(stream, state)| this.code.store(stream, state));
                this.set_point(process, AWAKE);
                this.wake(process, instance);
                this.code.leave(0);
            });
            this.scope.escape = Some(Escape::Redo(in_turn));
            this.await_start(actor);
            if delay.inputs {
                this.peek();
            }
            let (duration, end) = this.draw_tau();
            (this.scope.escape, this.scope.widen) = (None, None);
            // So must a start whose end is a delayed write at this very instant, which goes before all that is ready.
            this.when(duration.takes_time, |this| {
                let now = this.clock();
                this.code.branch_words(end, Condition::Eq, now, in_turn);
            });

            this.claim_inputs();
            let area = this.firing_area();
            this.become_active(area);
            // With a TAU of 0 the firing ends when it would have started.
            let instant = this.cold(|this| {
                this.wake(process, instance);
                this.code.leave(0);
            });
            this.code.branch(duration.takes_time, Condition::Eq, 0, instant);
            let rank = this.own_rank(Group::Write);
            this.unless(duration.endless, Condition::Ne, 0, |this| this.schedule(rank, end));
        })
    }
}
