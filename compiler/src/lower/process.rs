//! The processes that a model becomes, and the order of their numbers.

use super::Lowering;
use super::facts::Mark;
use super::layout::{Key, MOST_WORDS, ProcessPart, Region, instances};
use super::machine::leading_forall;
use super::scope::Stream;
use crate::ir::Body;
use crate::model::{Actor, Head, LocalId, PlaceId, Policy, Source};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::{Group, Process, ProcessKind};
use horolog_vm::remark::Topic;
use horolog_vm::types::Family;
use horolog_vm::{Diagnostic, Span, Type};
use std::collections::HashMap;

/// Each holds a position in the model's list of its kind; agents and transitions are both actors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Input(usize),
    /// Drives all the locations that files recorded.
    Feed,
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
    Observer(usize),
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
        if let Some(first) = model.recorded.first() {
            let family = Family { parts: vec![("--input".into(), 0)], indices: Vec::new() };
            let head = Head { family, indices: Vec::new(), span: model.vars[first.var].head.span };
            self.plan_process(Role::Feed, &head, Group::Input);
        }
        // A cycle may read a schedule, which must have changed by then.
        let mut inputs: Vec<_> = model.inputs.iter().enumerate().collect();
        inputs.sort_by_key(|(_, input)| matches!(input.source, Source::Cycle(_)));
        for (id, input) in inputs {
            self.plan_process(Role::Input(id), &input.head, Group::Input);
        }
        for (id, invariant) in model.invariants.iter().enumerate() {
            let mut head = invariant.head.clone();
            if let Some((name, ty)) =
                leading_forall(&head, &invariant.condition).filter(|_| self.options.goal != Some(id))
            {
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
        // They come last, so that the others have the numbers that they have in a run.
        for (id, observer) in model.observers.all.iter().enumerate() {
            self.plan_process(Role::Observer(id), &observer.head, Group::Watch);
        }
        self.program.process_bits = self.plan.instances.next_power_of_two().ilog2();
    }

    /// Whether the scheduler can be spared steps whose turn makes no difference. A draw or a chooser must see them all.
    pub fn may_skip_turns(&self) -> bool {
        !self.options.unoptimised && !self.options.choosing && self.ndr.order != Policy::Random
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
            Role::Input(_) | Role::Feed => ProcessKind::Input,
            Role::Invariant(_) | Role::Halter | Role::Observer(_) => ProcessKind::Invariant,
            Role::Agent(_) => ProcessKind::Agent,
            Role::Timeout(_) => ProcessKind::Timeout,
            _ => ProcessKind::Transition,
        };
        let duty = match role {
            Role::Finisher(_) => Some("finish"),
            Role::Unblocker(_) => Some("unblock"),
            Role::Timeout(_) => Some("timeout"),
            _ => None,
        };
        let point = self.field(Key::Process(position, ProcessPart::Point), Region::State, &head.family.indices, 1);
        self.program.processes.push(Process {
            family: head.family.clone(),
            kind,
            duty,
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
            Role::Feed => self.coroutine(process, Self::follow_feed),
            Role::Invariant(invariant) => self.coroutine(process, |this| this.guard_invariant(invariant)),
            Role::Halter => self.process_function(process, "", |this| {
                if this.is_exploring() {
                    let halting = this.global(Key::Halting, Region::State, 1);
                    let halting = this.code.load(halting);
                    this.unless(halting, Condition::Ne, 0, |this| this.code.leave(0));
                }
                this.halt(Span::default());
            }),
            Role::Agent(actor) => self.coroutine(process, |this| {
                if let Actor::Agent(agent) = &this.model.actors[actor] {
                    this.statement(&agent.body);
                    this.mention(Topic::Done);
                }
            }),
            Role::Server(actor) => self.server(process, actor),
            Role::Starter(actor) => self.starter(process, actor),
            Role::Finisher(actor) => self.finisher(process, actor),
            Role::Unblocker(actor) => self.unblocker(process, actor),
            Role::Timeout(place) => self.process_function(process, " timeout", |this| this.time_out(place)),
            Role::Observer(id) => {
                self.process_function(process, "", |this| this.observe_property(&this.model.observers.all[id]))
            }
        }
    }
}
