//! A `race` transition. It claims nothing, and runs a clock for each firing that it could start.
//!
//! Its starter sees every state, so a clock is forgotten even if the transition is disabled for no time at all.

use super::WAITING;
use super::slots::Side;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::layout::{PlacePart, TransitionPart};
use crate::lower::process::Role;
use crate::model::Servers;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::Group;
use horolog_vm::service::{HEAP_NODE_WORDS, HEAP_WORDS};

/// A clock starts with its end. One of several is a node by its end and a node by its age, and then has these words.
const START: u32 = 0;
const TAKES_TIME: u32 = 2;
const TAIL_WORDS: u32 = 3;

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
            Servers::One => Kept::One(self.transition_area(TransitionPart::Firing, 2 + TAIL_WORDS)),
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
        self.set_point(process, WAITING);
        if let Some(solving) = solving {
            let rank = self.own_rank(Group::Watch);
            self.arm(process, rank, solving.next);
        }
        self.forget_clocks(clocks, wanted);
        let running = self.code.load(clocks.count);
        let next = self.code.add(running, 1);
        self.count(next, wanted, |this, _| this.start_clock(clocks));
    }

    /// How many firings the transition could start at once.
    fn enabling_degree(&mut self, actor: usize) -> Reg {
        let transition = self.transition(actor);
        let limit = match &transition.servers {
            Servers::One => return self.code.constant(1),
            Servers::Limited(limit) => self.scalar(limit),
            Servers::Unlimited => self.code.constant(i64::MAX),
        };
        let all = Side::Inputs.takes_all(transition) || transition.take.is_some();
        let (degree, slots) = (
            if all { self.code.variable_from(limit) } else { self.code.variable_from(0) },
            self.firing().inputs.clone(),
        );
        if all {
            for (at, slot) in slots.iter().enumerate() {
                self.each_port(slot, |this, port| {
                    let (tokens, weight) =
                        (this.counter(port, PlacePart::Unclaimed), this.weight_at(&slots, Some(at), port));
                    this.when(weight, |this| {
                        let times = this.code.div(tokens, weight);
                        let least = this.code.min(degree, times);
                        this.code.assign(degree, least);
                    });
                });
            }
            return degree;
        }
        for arc in &transition.inputs {
            self.each_arc_port(arc, |this, port| {
                this.watch_place(port, crate::lower::watch::Change::Any);
                let tokens = this.counter(port, PlacePart::Unclaimed);
                let times = this.code.div(tokens, port.weight);
                this.code.advance(degree, times);
            });
        }
        let degree = self.code.max(degree, 1);
        self.code.min(degree, limit)
    }

    fn start_clock(&mut self, clocks: Clocks) {
        if self.usage.delay(self.delay(clocks.actor)).inputs {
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
                this.stop_clock(clocks, clock, |_, _| {});
            });
            this.arm_for_first_clock(clocks);
        });
    }

    /// `last_use` is given the address of the clock's length.
    fn stop_clock(&mut self, clocks: Clocks, clock: Address, last_use: impl FnOnce(&mut Self, Address)) {
        let start = clock.plus(clocks.tail() + START);
        self.end_phase(start);
        self.code.increase(clocks.count, -1);
        last_use(self, start);
        if let Kept::Several { due, newest } = clocks.kept {
            self.heap_remove(due, clock);
            self.heap_remove(newest, clock.plus(HEAP_NODE_WORDS));
            self.free(clock.base, clocks.tail() + TAIL_WORDS);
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
        let (clocks, with_outputs) = (self.clocks(actor), self.outputs_can_block(actor));
        let (clock, end) = self.first_clock(clocks);
        self.leave_before(end);
        if with_outputs && self.transition(actor).late {
            self.proceed_when(WAITING, self.enabling_uses(actor, true).clock, |this, fails| this.enable(true, fails));
        } else {
            // The starter would have stopped the clock if this could fail.
            let disabled = self.cold(|this| this.code.leave(0));
            self.enable(with_outputs, disabled);
        }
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
