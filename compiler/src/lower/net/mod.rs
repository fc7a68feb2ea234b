//! Places and transitions.

mod attributes;
mod degree;
mod eager;
mod enabling;
mod firing;
mod head;
mod interrupt;
mod leads;
mod place;
mod race;
mod saved_ports;
mod selection;
mod server;
mod servers;
mod slots;
mod stock;
mod timeout;
mod tokens;

pub use firing::Firing;

use super::Lowering;
use super::process::Role;
use super::scope::{Routine, Stream};
use super::waiting::{Guard, Solving};
use super::watch::Reader;
use crate::ir::Body;
use crate::model::{Actor, Kind, Servers, Transition};
use horolog_vm::op::Label;
use horolog_vm::program::Group;
use horolog_vm::remark::Topic;

/// The points of a transition's processes. At the first, one is running or about to.
const AWAKE: i64 = 0;
const WAITING: i64 = 1;
const ACTIVE: i64 = 2;
const BLOCKED: i64 = 3;

/// The processes of a transition, each with the group that it is woken in.
pub fn roles(actor: usize, transition: &Transition) -> Vec<(Role, Group)> {
    if is_simple(transition) {
        return vec![(Role::Server(actor), Group::Ready)];
    }
    let starter = (Role::Starter(actor), if transition.race { Group::Watch } else { Group::Ready });
    let unblocker = transition.late.then_some((Role::Unblocker(actor), Group::Ready));
    [starter, (Role::Finisher(actor), Group::Ready)].into_iter().chain(unblocker).collect()
}

fn is_simple(transition: &Transition) -> bool {
    matches!(transition.servers, Servers::One) && !transition.race && transition.kind != Kind::I
}

impl<'m> Lowering<'m> {
    fn transition(&self, actor: usize) -> &'m Transition {
        match &self.model.actors[actor] {
            Actor::Transition(transition) => transition,
            Actor::Agent(_) => unreachable!("only transitions are given the roles that lead here"),
        }
    }

    /// The process that stands for the transition, and has its random stream.
    pub fn first_process(&self, actor: usize) -> usize {
        self.plan.of(if is_simple(self.transition(actor)) { Role::Server(actor) } else { Role::Starter(actor) })
    }

    fn transition_function(
        &mut self,
        process: usize,
        actor: usize,
        purpose: &str,
        body: impl FnOnce(&mut Self),
    ) -> Body {
        self.process_function(process, purpose, |this| {
            this.scope.stream = Some(Stream::Process(this.first_process(actor)));
            this.scope.free = true;
            this.scope.firing = Firing::new(actor);
            body(this);
        })
    }

    pub fn starter(&mut self, process: usize, actor: usize) -> Body {
        self.transition_function(process, actor, " starts", |this| match this.transition(actor) {
            Transition { kind: Kind::I, .. } => this.start_or_interrupt(actor),
            Transition { race: true, .. } => this.tend_clocks(actor),
            _ => this.start_one_of_many(actor),
        })
    }

    pub fn finisher(&mut self, process: usize, actor: usize) -> Body {
        self.transition_function(process, actor, " ends", |this| match this.transition(actor) {
            Transition { kind: Kind::I, .. } => this.finish_uninterrupted(actor),
            Transition { race: true, .. } => this.win_race(actor),
            _ => this.finish_one_of_many(actor),
        })
    }

    pub fn unblocker(&mut self, process: usize, actor: usize) -> Body {
        self.transition_function(process, actor, " is unblocked", |this| match this.transition(actor) {
            Transition { race: true, .. } => this.unblock_winner(actor),
            _ => this.unblock_one_of_many(actor),
        })
    }

    /// Falls through, still watching, if `test` does. Else the process does `before_sleep`, and waits at `point`.
    fn watch_for(
        &mut self,
        point: i64,
        timed: bool,
        test: impl FnOnce(&mut Self, Label),
        before_sleep: impl FnOnce(&mut Self),
    ) -> Option<Solving> {
        let process = self.own_process();
        let guard = Guard { span: self.program.processes[process].span, timed, lenient: false };
        self.unsubscribe(process);
        self.mention(Topic::Clear);
        let attempt = self.with(
            |scope| &mut scope.reader,
            Some(Reader::Process { process, point }),
            |this| this.attempt(guard, test),
        );
        let back = self.code.divert(Some(attempt.blocked));
        before_sleep(self);
        let is_blocked = point == BLOCKED || matches!(self.plan.processes[process].role, Role::Unblocker(_));
        self.mention(if is_blocked { Topic::Blocked } else { Topic::Waits });
        self.wait_at(process, point);
        if let Some(solving) = attempt.solving {
            let rank = self.own_rank(self.plan.processes[process].group);
            self.arm(process, rank, solving.tried);
        }
        self.code.leave(0);
        self.code.divert(back);
        attempt.solving
    }

    /// Falls through if `test` does. Else the process waits at `point`, and is run again when that may have changed.
    fn proceed_when(&mut self, point: i64, timed: bool, test: impl FnOnce(&mut Self, Label)) {
        let process = self.own_process();
        self.watch_for(point, timed, test, |_| {});
        self.set_point(process, AWAKE);
        self.unsubscribe(process);
        if timed {
            let rank = self.own_rank(Group::Ready);
            self.disarm(process, rank);
        }
    }

    /// In a search nothing is woken, so waiting to start is the same as being about to.
    fn wait_at(&mut self, process: usize, point: i64) {
        self.set_point(process, if point == WAITING && self.is_exploring() { AWAKE } else { point });
    }

    fn wake_own(&mut self, role: Role) {
        let instance = self.own_instance();
        self.wake(self.plan.of(role), instance);
    }

    fn run_own(&mut self, role: Role) {
        let instance = self.own_instance();
        self.call_routine(Routine::Process(self.plan.of(role)), &[instance]);
    }
}
