//! A transition with several servers. Its firings wait in a priority queue by their end, and late ones then in a list.

use super::WAITING;
use super::slots::Side;
use crate::lower::Lowering;
use crate::lower::code::Address;
use crate::lower::faults::Fault;
use crate::lower::layout::TransitionPart;
use crate::lower::process::Role;
use crate::model::{Expr, Servers};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::{FaultKind, Group};
use horolog_vm::remark::Topic;
use horolog_vm::service::{HEAP_NODE_WORDS, HEAP_WORDS};

/// The saved firing in a record, which starts with a node.
fn saved(record: Reg) -> Address {
    Address::new(record, HEAP_NODE_WORDS)
}

impl Lowering<'_> {
    fn record_words(&self) -> u32 {
        HEAP_NODE_WORDS + self.saved_words()
    }

    pub(super) fn start_one_of_many(&mut self, actor: usize) {
        let (limit, busy) = (self.server_limit(actor), self.transition_area(TransitionPart::Busy, 1));
        self.await_start_if(actor, limit.is_some_and(|limit| self.usage.expr(limit).clock), |this, fails| {
            if let Some(limit) = limit {
                this.overcome(Topic::Servers, limit.span, |this| {
                    let (limit, busy) = (this.scalar(limit), this.code.load(busy));
                    this.code.branch(limit, Condition::Le, busy, fails);
                });
            }
        });
        if limit.is_none() {
            self.check_takes_tokens(actor);
        }
        let (duration, end) = self.claim_and_draw();
        let (record, due, key) = (
            self.allocate(self.record_words()),
            self.transition_area(TransitionPart::Due, HEAP_WORDS),
            self.code.pair(end),
        );
        self.code.increase(busy, 1);
        self.begin_phase(saved(record));
        self.save_firing(saved(record));
        self.heap_push(due, Address::new(record, 0), key, false);
        self.wake_own(Role::Starter(actor));
        self.when(duration.takes_time, |this| {
            this.arm_finisher(actor, due);
            this.spend_idly();
            this.code.leave(0);
        });
        self.run_own(Role::Finisher(actor));
    }

    pub(super) fn endless_starts(&self, actor: usize) -> Fault {
        Fault::new(FaultKind::Zeno, self.transition(actor).head.span)
            .text("this firing takes no token, so `servers inf` would start firings without end")
    }

    fn check_takes_tokens(&mut self, actor: usize) {
        let takes = self.code.label();
        for slot in self.firing().inputs.clone() {
            self.each_port(&slot, |this, port| this.code.branch(port.weight, Condition::Ne, 0, takes));
        }
        let endless = self.failure(self.endless_starts(actor));
        self.code.jump(endless);
        self.code.place(takes);
    }

    fn arm_finisher(&mut self, actor: usize, due: Address) {
        let finisher = self.plan.of(Role::Finisher(actor));
        let (rank, (_, time)) = (self.rank_in(finisher, Group::Write), self.earliest(due));
        self.arm(finisher, rank, time);
    }

    pub(super) fn finish_one_of_many(&mut self, actor: usize) {
        let due = self.transition_area(TransitionPart::Due, HEAP_WORDS);
        let record = self.due(due);
        self.heap_remove(due, Address::new(record, 0));
        self.arm_finisher(actor, due);
        self.end_phase(saved(record));
        if self.transition(actor).late {
            let blocked = self.transition_area(TransitionPart::Blocked, 2);
            self.append(blocked, record);
            return self.run_own(Role::Unblocker(actor));
        }
        self.restore_firing(saved(record));
        self.reserve(-1);
        self.fire_record(actor, record);
    }

    fn fire_record(&mut self, actor: usize, record: Reg) {
        self.fire(Some(saved(record)));
        self.free(record, self.record_words());
        let busy = self.transition_area(TransitionPart::Busy, 1);
        self.code.increase(busy, -1);
        self.spend();
        if self.server_limit(actor).is_some() {
            self.wake_own(Role::Starter(actor));
        }
    }

    /// Ends the firing that has been blocked longest among those that now can end.
    pub(super) fn unblock_one_of_many(&mut self, actor: usize) {
        let (blocked, link, record) =
            (self.transition_area(TransitionPart::Blocked, 2), self.code.variable(), self.code.variable());
        let (transition, uses) = (self.transition(actor), self.side_uses(actor, Side::Outputs));
        let all_alike =
            uses.is_fixed() && Side::Inputs.takes_all(transition) && self.side_uses(actor, Side::Inputs).is_fixed();
        let first = |this: &mut Self| {
            let start = this.code.pointer(blocked);
            this.code.assign(link, start);
        };
        let load = |this: &mut Self, none| {
            let next = this.code.load(Address::new(link, 0));
            this.code.assign(record, next);
            this.code.branch(record, Condition::Eq, 0, none);
            this.restore_firing(saved(record));
        };
        if self.outputs_can_block(actor) {
            self.proceed_when(WAITING, uses.clock, |this, fails| {
                let [top, next, found] = [(); 3].map(|()| this.code.label());
                first(this);
                this.code.place(top);
                load(this, fails);
                this.select_late_outputs(saved(record), if all_alike { fails } else { next });
                this.code.jump(found);
                this.code.place(next);
                this.code.assign(link, record);
                this.code.jump(top);
                this.code.place(found);
            });
        } else {
            let none = self.cold(|this| this.code.leave(0));
            first(self);
            load(self, none);
            self.select_free_outputs();
        }

        let rest = self.code.load(Address::new(record, 0));
        self.code.store(Address::new(link, 0), rest);
        self.unless(rest, Condition::Ne, 0, |this| this.code.store(blocked.plus(1), link));
        if self.is_exploring() {
            // An empty list has no last record, and its own address would tell instances apart.
            let first = self.code.load(blocked);
            self.unless(first, Condition::Ne, 0, |this| this.clear_dead(blocked.plus(1), 1));
        }
        self.fire_record(actor, record);
        let others = self.code.load(blocked);
        self.when(others, |this| this.wake_own(Role::Unblocker(actor)));
    }
}

impl<'m> Lowering<'m> {
    pub(super) fn server_limit(&self, actor: usize) -> Option<&'m Expr> {
        if let Servers::Limited(limit) = &self.transition(actor).servers { Some(limit) } else { None }
    }
}
