//! Type I: a path for work, which takes time, and a path for the tokens that interrupt it.

use super::slots::Side;
use super::{Firing, WAITING};
use crate::lower::Lowering;
use crate::lower::code::{Address, Checked, Words};
use crate::lower::facts::Mark;
use crate::lower::layout::TransitionPart;
use crate::lower::process::Role;
use crate::model::Delay;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{Group, gauge};
use horolog_vm::remark::Topic;
use horolog_vm::{Diagnostic, Span};

const WORK: usize = 0;
const STOP: usize = 1;

/// The words of the firing in progress.
const ACTIVE: u32 = 0;
const TOKEN: u32 = 1;
const START: u32 = 2;
const END: u32 = 4;
const WORDS: u32 = 6;

impl Lowering<'_> {
    /// Makes the firing one on whichever of the two paths has a word that is not 0.
    fn take_paths(&mut self, actor: usize, paths: [Reg; 2]) {
        self.scope.firing = Firing::new(actor);
        for side in [Side::Inputs, Side::Outputs] {
            *self.firing_mut().slots_mut(side) = self.blank_slots(actor, side);
            self.choose_paths(side, paths);
        }
    }

    fn choose_paths(&mut self, side: Side, paths: [Reg; 2]) {
        self.firing_mut().slots_mut(side).iter_mut().zip(paths).for_each(|(slot, chosen)| slot.chosen = chosen);
    }

    fn recall_work_token(&mut self, area: Address) {
        if let Some(token) = self.firing().inputs[WORK].tokens {
            self.restore_registers(area.plus(TOKEN), &[token]);
        }
    }

    /// Ends the active phase, and gives up the room that it claimed.
    fn stop_work(&mut self, actor: usize, area: Address) {
        let firing = self.firing().clone();
        let paths = [1, 0].map(|chosen| self.code.constant(chosen));
        self.take_paths(actor, paths);
        self.reserve(-1);
        self.code.store(area.plus(ACTIVE), 0);
        self.end_phase(area.plus(START));
        self.scope.firing = firing;
    }

    fn set_remaining(&mut self, remaining: Words, length: Words, endless: Reg) {
        let undef = self.undef(self.model.clock()).words;
        let value = self.code.select_words(endless, undef, length);
        self.code.assign_words(remaining, value);
    }

    /// A search takes a delay with no upper bound to be any finite one, so it never sees `remaining` as `undef`.
    pub fn refuse_endless_remainder(&mut self, interrupted: Reg, span: Span) {
        if self.is_exploring() && matches!(self.delay(self.firing().actor), Some(Delay::Between(_, None))) {
            self.when(interrupted, |this| {
                let title = "exploration does not cover `remaining` of a delay that may never end";
                this.stop_uncovered(span, title, "give the delay an upper bound");
            });
        }
    }

    fn is_ready(&mut self, path: usize) -> Reg {
        let slot = self.firing().inputs[path].clone();
        self.truth(|this, fails| {
            this.each_port(&slot, |this, port| this.require_tokens(port, port.weight, true, fails))
        })
    }

    /// Falls through if work can start or a token on `stop` can pass. Gives whether each path has a token.
    fn enable_paths(&mut self, actor: usize, area: Address, active: Reg, fails: Label) -> [Reg; 2] {
        let (one, idle) = (self.code.constant(1), self.code.compare(active, Condition::Eq, 0));
        self.take_paths(actor, [one; 2]);
        let (work_ready, stop) = (self.is_ready(WORK), self.is_ready(STOP));
        let fresh_work = self.code.and(work_ready, idle);
        let any = self.code.or(fresh_work, stop);
        self.code.branch(any, Condition::Eq, 0, fails);
        self.mention(Topic::Clear);
        self.choose_paths(Side::Inputs, [fresh_work, stop]);
        self.choose_paths(Side::Outputs, [idle, one]);
        [Side::Inputs, Side::Outputs].into_iter().for_each(|side| self.require_selected(side, true, fails));

        self.peek();
        self.when(active, |this| this.recall_work_token(area));
        let paths = [self.code.or(fresh_work, active), stop];
        [Side::Inputs, Side::Outputs].into_iter().for_each(|side| self.choose_paths(side, paths));
        self.require_when(actor, fails);
        paths
    }

    pub(super) fn start_or_interrupt(&mut self, actor: usize) {
        let transition = self.transition(actor);
        if let Some(arc) = transition.inputs.iter().chain(&transition.outputs).find(|arc| !self.is_fixed_arc(arc)) {
            return self.reject(
                Diagnostic::error("the places of an `I` transition cannot change as the model runs").at(arc.place.span),
            );
        }
        transition.inputs.iter().for_each(|arc| self.mark(Mark::Consumes(arc.place.place, actor)));
        let (area, finisher) =
            (self.transition_area(TransitionPart::Firing, WORDS), self.plan.of(Role::Finisher(actor)));
        let (active, rank) = (self.code.load(area.plus(ACTIVE)), self.rank_in(finisher, Group::Write));
        let mut paths = [active; 2];
        self.proceed_when(WAITING, self.enabling_uses(actor, false).clock, |this, fails| {
            paths = this.enable_paths(actor, area, active, fails)
        });
        self.wake_own(Role::Starter(actor));

        let (inputs, nothing) = (self.firing().inputs.clone(), self.code.number(0, self.wide_clock()));
        let (remaining, passes) = (self.code.variables_from(nothing), self.code.label());
        self.unless(active, Condition::Ne, 0, |this| this.claim(&inputs[WORK]));
        self.claim(&inputs[STOP]);
        self.firing_mut().claimed = true;
        self.when(active, |this| {
            let (end, now) = (this.code.load_words(area.plus(END), this.wide_clock()), this.now());
            let unspent = this.code.operate_words(Checked::Sub, end, now, None);
            let never = this.never();
            let endless = this.code.compare_words(end, Condition::Eq, never);
            this.set_remaining(remaining, unspent, endless);
            this.disarm(finisher, rank);
            this.stop_work(actor, area);
            this.code.jump(passes);
        });
        self.code.store(area.plus(START), 0);
        self.code.branch(paths[WORK], Condition::Eq, 0, passes);
        let (duration, end) = self.draw_tau();
        self.set_remaining(remaining, duration.length, duration.endless);
        self.code.branch(paths[STOP], Condition::Ne, 0, passes);

        self.reserve(1);
        self.code.store(area.plus(ACTIVE), 1);
        self.code.store_words(area.plus(END), end);
        inputs[WORK].tokens.into_iter().for_each(|token| self.code.store(area.plus(TOKEN), token));
        self.begin_phase(area.plus(START));
        self.when(duration.takes_time, |this| this.arm(finisher, rank, end));
        self.unless(duration.takes_time, Condition::Ne, 0, |this| this.run_own(Role::Finisher(actor)));
        self.code.leave(0);

        self.code.place(passes);
        self.firing_mut().interruption = Some((paths[WORK], remaining));
        if let Some(record) = self.transition_gauge(actor) {
            self.code.increase(record.plus(gauge::EVENTS), paths[WORK]);
        }
        self.fire(Some(area.plus(START)));
        self.clear_dead(area, WORDS);
        self.spend();
    }

    pub(super) fn finish_uninterrupted(&mut self, actor: usize) {
        let area = self.transition_area(TransitionPart::Firing, WORDS);
        let (active, end, never) =
            (self.code.load(area.plus(ACTIVE)), self.code.load_words(area.plus(END), self.wide_clock()), self.never());
        let end = self.code.select_words(active, end, never);
        self.leave_before(end);
        self.stop_work(actor, area);
        let paths = [1, 0].map(|chosen| self.code.constant(chosen));
        self.take_paths(actor, paths);
        self.recall_work_token(area);
        self.firing_mut().claimed = true;
        self.fire(Some(area.plus(START)));
        self.clear_dead(area, WORDS);
        self.spend();
        self.wake_own(Role::Starter(actor));
    }
}
