//! A transition with one server: it is idle, then active, then perhaps blocked.

use super::slots::Side;
use super::{ACTIVE, AWAKE, BLOCKED, WAITING};
use crate::ir::Body;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::layout::{ProcessPart, TransitionPart};
use crate::lower::machine::Duration;
use horolog_vm::op::{Condition, Label};
use horolog_vm::program::Group;

impl Lowering<'_> {
    pub fn server(&mut self, process: usize, actor: usize) -> Body {
        self.transition_function(process, actor, "", |this| {
            let eager = this.plan.processes[process].eager;
            let (start, done) = (if eager { this.code.cold_label() } else { this.code.label() }, this.code.label());
            if this.delay(actor).is_none() && !this.transition(actor).late {
                this.code.place(start);
                this.await_start(actor);
                this.claim_inputs();
                this.fire(None);
                this.count_step(done);
                this.code.jump(start);
                return this.code.place(done);
            }

            let (instance, resume) = (this.own_instance(), this.code.label());
            let (point, area) = (this.process_word(process, ProcessPart::Point, instance), this.firing_area());
            let point = this.code.load(point);
            let point = this.code.variable_from(point);
            this.code.branch(point, Condition::Lt, ACTIVE, start);
            this.code.place(resume);
            if this.is_exploring() && this.delay(actor).is_some() {
                this.unless(point, Condition::Eq, BLOCKED, Self::await_until);
            }
            this.restore_firing(area);
            this.note_leads(process);
            if this.transition(actor).late {
                this.unless(point, Condition::Eq, BLOCKED, |this| this.end_phase(area));
                this.await_late_outputs(actor, area);
            } else {
                this.end_phase(area);
                this.reserve(-1);
            }
            this.fire(Some(area));
            this.clear_dead(area, this.saved_words());
            if eager {
                this.spend();
                this.rouse(process, instance);
                this.code.jump(done);
            } else {
                this.set_point(process, AWAKE);
                this.count_step(done);
            }

            this.code.place(start);
            this.await_start(actor);
            let (duration, end) = this.claim_and_draw();
            this.become_active(area);
            this.code.assign(point, ACTIVE);
            if this.is_exploring() && this.delay(actor).is_some() {
                this.set_until(end, duration.endless);
            }
            this.code.branch(duration.takes_time, Condition::Eq, 0, resume);
            let rank = this.own_rank(Group::Write);
            if !this.is_exploring() {
                this.unless(duration.endless, Condition::Ne, 0, |this| this.schedule(rank, end));
            }
            this.code.place(done);
        })
    }

    pub(super) fn firing_area(&mut self) -> Address {
        self.transition_area(TransitionPart::Firing, self.saved_words())
    }

    /// Falls through when the transition starts, with all that it selects at its start.
    pub(super) fn await_start(&mut self, actor: usize) {
        self.await_start_if(actor, false, |_, _| {});
    }

    /// `also` is a further condition, which goes to its label if it fails and is `timed` if it reads `CT`.
    pub(super) fn await_start_if(&mut self, actor: usize, timed: bool, also: impl FnOnce(&mut Self, Label)) {
        let with_outputs = self.waits_for_outputs(actor);
        self.scope.firing = super::Firing::new(actor);
        self.proceed_when(WAITING, timed || self.enabling_uses(actor, with_outputs).clock, |this, fails| {
            also(this, fails);
            this.enable(with_outputs, fails);
        });
        if !with_outputs && !self.transition(actor).late {
            self.select_free_outputs_before_claim();
        }
        self.clear_standing(with_outputs);
    }

    pub(super) fn select_free_outputs_before_claim(&mut self) {
        if self.side_uses(self.firing().actor, Side::Outputs).inputs {
            self.peek();
        }
        self.select_free_outputs();
    }

    pub(super) fn claim_and_draw(&mut self) -> (Duration, Words) {
        self.claim_inputs();
        self.reserve(1);
        self.draw_tau()
    }

    pub(super) fn become_active(&mut self, area: Address) {
        self.begin_phase(area);
        self.save_firing(area);
        self.note_saved_ports();
        self.set_point(self.own_process(), ACTIVE);
    }

    fn await_late_outputs(&mut self, actor: usize, area: Address) {
        if self.outputs_can_block(actor) {
            self.proceed_when(BLOCKED, self.side_uses(actor, Side::Outputs).clock, |this, fails| {
                this.select_late_outputs(area, fails)
            });
        } else {
            self.select_free_outputs();
        }
    }
}
