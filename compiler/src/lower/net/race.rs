//! A `race` transition. It claims nothing, and runs a clock for each firing that it could start.
//!
//! A `late` clock that has run out moves from those that are due to those that are blocked, and is no longer active.
//!
//! Its starter sees every state, so a clock is forgotten even if the transition is disabled for no time at all.

use super::WAITING;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::layout::TransitionPart;
use crate::lower::machine::delay_span;
use crate::lower::process::Role;
use crate::model::Servers;
use horolog_vm::Diagnostic;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::Group;
use horolog_vm::remark::Topic;
use horolog_vm::service::{HEAP_NODE_WORDS, HEAP_WORDS};

/// A clock starts with its end. One of several is a node by its end and a node by its age, and then has these words.
const START: u32 = 0;
const TAKES_TIME: u32 = 2;
const HAS_RUN_OUT: u32 = 3;
const TAIL_WORDS: u32 = 4;

#[derive(Clone, Copy)]
struct Clocks {
    actor: usize,
    count: Address,
    kept: Kept,
}

#[derive(Clone, Copy)]
enum Kept {
    One(Address),
    Several { due: Address, newest: Address },
}

impl Clocks {
    fn tail(self) -> u32 {
        if let Kept::One(_) = self.kept { 2 } else { 2 * HEAP_NODE_WORDS }
    }
}

impl Lowering<'_> {
    fn clocks(&mut self, actor: usize) -> Clocks {
        let kept = match self.transition(actor).servers {
            Servers::One if !self.transition(actor).late => {
                Kept::One(self.transition_area(TransitionPart::Firing, 2 + TAIL_WORDS))
            }
            _ => Kept::Several {
                due: self.transition_area(TransitionPart::Due, HEAP_WORDS),
                newest: self.transition_area(TransitionPart::Newest, HEAP_WORDS),
            },
        };
        Clocks { actor, count: self.transition_area(TransitionPart::Busy, 1), kept }
    }

    pub(super) fn tend_clocks(&mut self, actor: usize) {
        let (clocks, process, with_outputs) = (self.clocks(actor), self.own_process(), self.waits_for_outputs(actor));
        let timed = self.enabling_uses(actor, with_outputs).clock
            || self.server_limit(actor).is_some_and(|limit| self.usage.expr(limit).clock);
        let wanted = self.code.variable();
        let enabled = |this: &mut Self, fails| {
            // It must also learn when it will stop being enabled.
            this.scope.solving.iter_mut().for_each(|solving| solving.fails = None);
            this.enable(with_outputs, fails);
            let degree = this.enabling_degree(actor);
            this.code.branch(degree, Condition::Eq, 0, fails);
            this.code.assign(wanted, degree);
        };
        let solving = self.watch_for(WAITING, timed, enabled, |this| {
            let none = this.code.constant(0);
            this.forget_clocks(clocks, none);
        });
        self.wait_at(process, WAITING);
        if let Some(solving) = solving {
            let rank = self.own_rank(Group::Watch);
            self.arm(process, rank, solving.next);
        }
        self.forget_clocks(clocks, wanted);
        let running = self.code.load(clocks.count);
        let next = self.code.add(running, 1);
        self.count(next, wanted, |this, _| this.start_clock(clocks));
    }

    fn start_clock(&mut self, clocks: Clocks) {
        if let Some(delay) = self.delay(clocks.actor).filter(|delay| self.usage.delay(Some(delay)).inputs) {
            if !matches!(self.transition(clocks.actor).servers, Servers::One) {
                let error = Diagnostic::error("the `delay` of a `race` with several servers cannot depend on `in`");
                let help = "its clocks belong to no token: drop `race`, or give the queue a `timeout`";
                self.reject(error.at(delay_span(delay)).help(help));
            }
            self.peek();
        }
        let (duration, end) = self.draw_tau();
        let clock = match clocks.kept {
            Kept::One(clock) => {
                self.code.store_words(clock, end);
                clock
            }
            Kept::Several { due, newest } => {
                let clock = Address::new(self.allocate(clocks.tail() + TAIL_WORDS), 0);
                let (key, same) = (self.code.pair(end), [self.code.constant(0); 2]);
                self.code.store(clock.plus(clocks.tail() + HAS_RUN_OUT), 0);
                self.heap_push(due, clock, key, false);
                self.heap_push(newest, clock.plus(HEAP_NODE_WORDS), same, true);
                clock
            }
        };
        self.code.store(clock.plus(clocks.tail() + TAKES_TIME), duration.takes_time);
        self.begin_phase(clock.plus(clocks.tail() + START));
        self.code.increase(clocks.count, 1);
        self.arm_for_first_clock(clocks);
    }

    /// Forgets the newest clocks, until no more than `most` are left.
    fn forget_clocks(&mut self, clocks: Clocks, most: Reg) {
        let (running, first) = (self.code.load(clocks.count), self.code.add(most, 1));
        self.unless(running, Condition::Le, most, |this| {
            this.count(first, running, |this, _| {
                let clock = match clocks.kept {
                    Kept::One(clock) => clock,
                    Kept::Several { newest, .. } => {
                        let node = this.code.load(newest);
                        Address::new(this.code.sub(node, i64::from(HEAP_NODE_WORDS)), 0)
                    }
                };
                this.stop_clock(clocks, clock, |this, start| this.remark_on_firing(Topic::Forget, Some(start), None));
            });
            this.arm_for_first_clock(clocks);
        });
    }

    fn blocked_clocks(&mut self) -> Address {
        self.transition_area(TransitionPart::Blocked, HEAP_WORDS)
    }

    /// Ends the active phase of a clock that is running.
    fn halt_clock(&mut self, clocks: Clocks, clock: Address) {
        self.end_phase(clock.plus(clocks.tail() + START));
        if let Kept::Several { due, .. } = clocks.kept {
            self.heap_remove(due, clock);
        }
    }

    /// `last_use` is given the address of the clock's length.
    fn stop_clock(&mut self, clocks: Clocks, clock: Address, last_use: impl FnOnce(&mut Self, Address)) {
        let has_run_out = match self.transition(clocks.actor).late {
            true => self.code.load(clock.plus(clocks.tail() + HAS_RUN_OUT)),
            false => self.code.constant(0),
        };
        self.unless(has_run_out, Condition::Ne, 0, |this| this.halt_clock(clocks, clock));
        self.when(has_run_out, |this| {
            let blocked = this.blocked_clocks();
            this.heap_remove(blocked, clock);
        });
        self.code.increase(clocks.count, -1);
        last_use(self, clock.plus(clocks.tail() + START));
        if let Kept::Several { newest, .. } = clocks.kept {
            self.heap_remove(newest, clock.plus(HEAP_NODE_WORDS));
            self.free(clock.base, clocks.tail() + TAIL_WORDS);
        } else {
            self.clear_dead(clock, clocks.tail() + TAIL_WORDS);
        }
    }

    /// The clock that ends first, and its end: the greatest time if there is none.
    fn first_clock(&mut self, clocks: Clocks) -> (Address, Words) {
        match clocks.kept {
            Kept::One(clock) => {
                let (running, end, never) =
                    (self.code.load(clocks.count), self.code.load_words(clock, self.wide_clock()), self.never());
                (clock, self.code.select_words(running, end, never))
            }
            Kept::Several { due, .. } => {
                let (clock, end) = self.earliest(due);
                (Address::new(clock, 0), end)
            }
        }
    }

    fn arm_for_first_clock(&mut self, clocks: Clocks) {
        let (finisher, (clock, end)) = (self.plan.of(Role::Finisher(clocks.actor)), self.first_clock(clocks));
        let takes_time = self.code.load(clock.plus(clocks.tail() + TAKES_TIME));
        let (delayed, ready) = (self.rank_in(finisher, Group::Write), self.rank_in(finisher, Group::Ready));
        let rank = self.code.select(takes_time, delayed, ready);
        self.arm(finisher, rank, end);
    }

    pub(super) fn win_race(&mut self, actor: usize) {
        let clocks = self.clocks(actor);
        let (clock, end) = self.first_clock(clocks);
        self.leave_before(end);
        if self.transition(actor).late {
            let (blocked, key) = (self.blocked_clocks(), self.code.pair(end));
            self.halt_clock(clocks, clock);
            self.code.store(clock.plus(clocks.tail() + HAS_RUN_OUT), 1);
            self.heap_push(blocked, clock, key, false);
            self.arm_for_first_clock(clocks);
            return self.run_own(Role::Unblocker(actor));
        }
        // The starter would have stopped the clock if this could fail.
        let disabled = self.cold(|this| this.code.leave(0));
        self.enable(self.outputs_can_block(actor), disabled);
        self.fire_winner(clocks, clock);
    }

    /// Fires for the clock that has been blocked longest, once the outputs are ready.
    pub(super) fn unblock_winner(&mut self, actor: usize) {
        let (clocks, blocked, with_outputs) =
            (self.clocks(actor), self.blocked_clocks(), self.outputs_can_block(actor));
        self.proceed_when(WAITING, self.enabling_uses(actor, with_outputs).clock, |this, fails| {
            let any = this.code.load(blocked);
            this.code.branch(any, Condition::Eq, 0, fails);
            this.enable(with_outputs, fails);
        });
        let clock = self.code.load(blocked);
        self.fire_winner(clocks, Address::new(clock, 0));
        let others = self.code.load(blocked);
        self.when(others, |this| this.wake_own(Role::Unblocker(actor)));
    }

    fn fire_winner(&mut self, clocks: Clocks, clock: Address) {
        let (actor, with_outputs) = (clocks.actor, self.outputs_can_block(clocks.actor));
        if !with_outputs {
            self.select_free_outputs_before_claim();
        }
        self.clear_standing(with_outputs);
        self.claim_inputs();
        self.stop_clock(clocks, clock, |this, length| this.fire(Some(length)));
        self.arm_for_first_clock(clocks);
        self.spend();
        self.wake_own(Role::Starter(actor));
    }
}
