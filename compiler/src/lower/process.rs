//! The processes that a model becomes, their ranks, and their dealings with the scheduler.

use super::Lowering;
use super::code::{Address, Words};
use super::facts::Mark;
use super::layout::{Key, MOST_WORDS, ProcessPart, Region, instances};
use super::scope::{Routine, Stream};
use super::waiting::Guard;
use crate::ir::Body;
use crate::model::{Actor, Domain, Expr, ExprKind, Fold, Head, LocalId, PlaceId, Policy, Source};
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{Group, Process, ProcessKind, Reason};
use horolog_vm::service::Service;
use horolog_vm::types::Family;
use horolog_vm::{Diagnostic, Span, Type, header};
use std::collections::HashMap;

/// The leading `forall` of an invariant gives it up to this many instances, so that a write rechecks only a few.
const MOST_INVARIANT_INSTANCES: u64 = 1 << 22;

/// Each holds a position in the model's list of its kind; agents and transitions are both actors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Input(usize),
    Invariant(usize),
    /// Ends the run for a firing that halts, once the invariants have seen its last state.
    Halter,
    Agent(usize),
    /// A transition with one server, which is idle, active or blocked.
    Server(usize),
    /// The parts of any other transition, which can wait for different things at once.
    Starter(usize),
    Finisher(usize),
    Unblocker(usize),
    Timeout(PlaceId),
}

pub struct Planned {
    pub role: Role,
    pub indices: Vec<Type>,
    pub names: Vec<LocalId>,
    /// The group in which it is woken.
    pub group: Group,
    pub eager: bool,
}

#[derive(Default)]
pub struct Plan {
    /// Side by side with `Program::processes`.
    pub processes: Vec<Planned>,
    pub instances: u64,
    positions: HashMap<Role, usize>,
}

impl Plan {
    pub fn of(&self, role: Role) -> usize {
        self.positions[&role]
    }
}

impl<'m> Lowering<'m> {
    pub fn plan_processes(&mut self) {
        let model = self.model;
        // A cycle may read a schedule, which must have changed by then.
        let mut inputs: Vec<_> = model.inputs.iter().enumerate().collect();
        inputs.sort_by_key(|(_, input)| matches!(input.source, Source::Cycle(_)));
        for (id, input) in inputs {
            self.plan_process(Role::Input(id), &input.head, Group::Input);
        }
        for (id, invariant) in model.invariants.iter().enumerate() {
            let mut head = invariant.head.clone();
            if let Some((name, ty)) = leading_forall(&head, &invariant.condition) {
                head.indices.push(name);
                head.family.indices.push(ty);
                head.family.parts.last_mut().into_iter().for_each(|(_, count)| *count += 1);
            }
            self.plan_process(Role::Invariant(id), &head, Group::Watch);
        }
        let halts = |actor: &Actor| matches!(actor, Actor::Transition(transition) if transition.action.as_ref().is_some_and(|action| self.usage.stmt(action).halts));
        if model.actors.iter().any(halts) {
            let family = Family { parts: vec![("halt".into(), 0)], indices: Vec::new() };
            self.plan_process(Role::Halter, &Head { family, indices: Vec::new(), span: Span::default() }, Group::Watch);
        }

        let mut steppers = Vec::new();
        for (id, actor) in model.actors.iter().enumerate() {
            match actor {
                Actor::Agent(agent) => steppers.push((Role::Agent(id), &agent.head, Group::Ready)),
                Actor::Transition(transition) => {
                    steppers.extend(
                        super::net::roles(id, transition)
                            .into_iter()
                            .map(|(role, group)| (role, &transition.head, group)),
                    );
                }
            }
        }
        let timed_places = model.places.iter().enumerate().filter(|(_, place)| place.timeout.is_some());
        steppers.extend(timed_places.map(|(id, place)| (Role::Timeout(id), &place.head, Group::Write)));
        if self.reverses_order() {
            steppers.reverse();
        }
        steppers.into_iter().for_each(|(role, head, group)| self.plan_process(role, head, group));
        self.program.process_bits = self.plan.instances.next_power_of_two().ilog2();
    }

    /// Whether the scheduler can be spared steps whose turn makes no difference. A draw or a chooser must see them all.
    pub fn may_skip_turns(&self) -> bool {
        !self.options.unoptimised && !self.options.hooks && self.ndr.order != Policy::Random
    }

    fn reverses_order(&self) -> bool {
        matches!(self.ndr.order, Policy::Last | Policy::Max)
    }

    fn plan_process(&mut self, role: Role, head: &Head, group: Group) {
        let (position, mut count) = (self.plan.processes.len(), instances(&head.family.indices));
        if count.saturating_add(self.plan.instances) > MOST_WORDS / 4 {
            let title = format!("the model has more than the limit of {} agents and transitions", MOST_WORDS / 4);
            self.reject(Diagnostic::error(title).at(head.span));
            count = 0;
        }
        let kind = match role {
            Role::Input(_) => ProcessKind::Input,
            Role::Invariant(_) | Role::Halter => ProcessKind::Invariant,
            Role::Agent(_) => ProcessKind::Agent,
            Role::Timeout(_) => ProcessKind::Timeout,
            _ => ProcessKind::Transition,
        };
        let point = self.field(Key::Process(position, ProcessPart::Point), Region::State, &head.family.indices, 1);
        self.program.processes.push(Process {
            family: head.family.clone(),
            kind,
            span: head.span,
            first: self.plan.instances as u32,
            count: count as u32,
            reversed: self.reverses_order() && !matches!(kind, ProcessKind::Input | ProcessKind::Invariant),
            cancels: self.known.has(Mark::Cancels(position)),
            point,
            points: vec![None],
        });
        let eager = matches!(role, Role::Server(actor) if self.may_start_eagerly(actor));
        self.plan.processes.push(Planned {
            role,
            indices: head.family.indices.clone(),
            names: head.indices.clone(),
            group,
            eager,
        });
        self.plan.positions.insert(role, position);
        self.plan.instances += count;
    }

    /// A function that takes the number of an instance of a process, and acts for it.
    pub fn process_function(&mut self, process: usize, purpose: &str, body: impl FnOnce(&mut Self)) -> Body {
        let name = format!("{}{purpose}", self.program.processes[process].family.name());
        self.function(name, 1, |this| {
            let Planned { indices, names, .. } = &this.plan.processes[process];
            this.enter_instance(&indices.clone(), &names.clone(), Reg(0));
            this.scope.process = Some(process);
            this.scope.stream = Some(Stream::Process(process));
            body(this);
        })
    }

    pub fn process(&mut self, process: usize) -> Body {
        match self.plan.processes[process].role {
            Role::Input(input) => self.coroutine(process, |this| this.drive_input(&this.model.inputs[input])),
            Role::Invariant(invariant) => self.coroutine(process, |this| this.guard_invariant(invariant)),
            Role::Halter => self.process_function(process, "", |this| this.stop(Span::default(), Reason::Halt, &[])),
            Role::Agent(actor) => self.coroutine(process, |this| {
                if let Actor::Agent(agent) = &this.model.actors[actor] {
                    this.statement(&agent.body);
                }
            }),
            Role::Server(actor) => self.server(process, actor),
            Role::Starter(actor) => self.starter(process, actor),
            Role::Finisher(actor) => self.finisher(process, actor),
            Role::Unblocker(actor) => self.unblocker(process, actor),
            Role::Timeout(place) => self.process_function(process, " timeout", |this| this.time_out(place)),
        }
    }

    /// Waits for the invariant to be false.
    fn guard_invariant(&mut self, id: usize) {
        let invariant = &self.model.invariants[id];
        let (condition, split) = (&invariant.condition, leading_forall(&invariant.head, &invariant.condition));
        let guard = Guard { span: condition.span, timed: self.usage.expr(condition).clock, lenient: false };
        self.wait_until(guard, None, |this, holds| {
            let (ExprKind::Fold(_, binder, body), Some(_)) = (&condition.kind, split) else {
                return this.branch_on(condition, true, holds);
            };
            let (fails, rest) = (this.code.label(), &binder.names[1..]);
            this.scope.quantifiers = rest.len() as u32;
            this.each_binding(
                rest,
                Self::members,
                Box::new(|this| {
                    let next = this.code.label();
                    binder.filter.iter().for_each(|filter| this.require(filter, next));
                    this.require(body, fails);
                    this.code.place(next);
                }),
            );
            this.code.jump(holds);
            this.code.place(fails);
        });
        let instance = self.own_instance();
        let instance = self.code.div(instance, split.and_then(|(_, ty)| ty.size()).unwrap_or(1).max(1) as i64);
        self.stop(invariant.head.span, Reason::Violation(id as u32), &[instance]);
    }

    pub fn process_word(&mut self, process: usize, part: ProcessPart, instance: Reg) -> Address {
        let indices = self.plan.processes[process].indices.clone();
        let field = self.field(Key::Process(process, part), Region::State, &indices, 1);
        self.address(field, instance)
    }

    pub fn own_process(&self) -> usize {
        self.scope.process.unwrap_or_default()
    }

    pub fn set_point(&mut self, process: usize, point: i64) {
        let instance = self.own_instance();
        let word = self.process_word(process, ProcessPart::Point, instance);
        self.code.store(word, point);
    }

    pub fn rank(&mut self, process: usize, instance: Reg, group: Group) -> Reg {
        let Process { first, count, reversed, .. } = self.program.processes[process];
        let first = ((group as i64) << self.program.process_bits) + i64::from(first);
        if reversed { self.code.sub(first + i64::from(count) - 1, instance) } else { self.code.add(instance, first) }
    }

    /// The rank of the function's own instance of a process.
    pub fn rank_in(&mut self, process: usize, group: Group) -> Reg {
        let instance = self.own_instance();
        self.rank(process, instance, group)
    }

    pub fn own_rank(&mut self, group: Group) -> Reg {
        self.rank_in(self.own_process(), group)
    }

    pub fn wake(&mut self, process: usize, instance: Reg) {
        let rank = self.rank(process, instance, self.plan.processes[process].group);
        self.code.service(Service::Wake, &[rank]);
    }

    /// Has a process look again at what it waits for.
    pub fn rouse(&mut self, process: usize, instance: Reg) {
        if self.plan.processes[process].eager {
            self.call_routine(Routine::EagerStart(process), &[instance]);
        } else {
            self.wake(process, instance);
        }
    }

    /// Sets a timer that will not be cancelled, for a process that has none.
    pub fn schedule(&mut self, rank: Reg, time: Words) {
        self.set_timer(Service::Schedule, rank, time);
    }

    fn set_timer(&mut self, service: Service, rank: Reg, time: Words) {
        let high = time.high.unwrap_or_else(|| self.code.constant(0));
        self.code.service(service, &[rank, time.low, high]);
    }

    /// Replaces a process's timer. The greatest time cancels it.
    pub fn arm(&mut self, process: usize, rank: Reg, time: Words) {
        let never = self.never();
        let endless = self.code.compare_words(time, Condition::Eq, never);
        self.mark(Mark::Cancels(process));
        self.when(endless, |this| this.disarm(process, rank));
        self.unless(endless, Condition::Ne, 0, |this| this.set_timer(Service::Arm, rank, time));
    }

    pub fn disarm(&mut self, process: usize, rank: Reg) {
        self.mark(Mark::Cancels(process));
        self.code.service(Service::Disarm, &[rank]);
    }

    /// Counts a step, and gives what is left of the budget.
    pub fn spend(&mut self) -> Reg {
        let budget = self.code.fixed(header::BUDGET);
        self.code.increase(budget, -1)
    }

    /// Spends budget on what is no step.
    pub fn spend_idly(&mut self) -> Reg {
        let idle = self.code.fixed(header::IDLE);
        self.code.increase(idle, 1);
        self.spend()
    }

    /// Counts a step. Then falls through if the scheduler would only run this process again, and else wakes it and
    /// goes to `give_way`.
    pub fn count_step(&mut self, give_way: Label) {
        let (left, rank) = (self.spend(), self.own_rank(Group::Ready));
        let (requeue, go_on) = (self.code.label(), self.code.label());
        self.code.branch(left, Condition::Le, 0, requeue);
        if self.plan.instances > 1 {
            // A chooser is asked whenever there is a choice.
            let rival_from = if self.options.hooks { self.code.constant(i64::MAX) } else { rank };
            let least = self.code.load_fixed(header::LEAST_READY);
            self.code.branch(least, Condition::Lt, rival_from, requeue);
        }
        self.code.jump(go_on);
        self.code.place(requeue);
        self.code.service(Service::Wake, &[rank]);
        self.code.jump(give_way);
        self.code.place(go_on);
    }
}

fn leading_forall(head: &Head, condition: &Expr) -> Option<(LocalId, Type)> {
    let ExprKind::Fold(Fold::Forall, binder, _) = &condition.kind else { return None };
    let (name, Domain::Sort(ty)) = binder.names.first()? else { return None };
    (instances(&head.family.indices).saturating_mul(ty.size()?) <= MOST_INVARIANT_INSTANCES).then_some((*name, *ty))
}
