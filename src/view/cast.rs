//! Numbers the nodes of a page: the places, and then the agents and transitions.

use crate::Program;
use horolog_compiler::model::{Actor, Head, Model, Order, Servers};
use horolog_vm::Type;
use horolog_vm::program::{Process, ProcessKind};
use horolog_vm::remark::MOST_LISTED;
use std::collections::HashMap;
use std::ops::Range;

pub type Node = u32;

/// The nodes of one family: one for each instance, or one for all if they are too many.
#[derive(Clone, Copy)]
pub struct Troupe {
    first: Node,
    pub instances: u64,
}

pub struct PlaceTroupe {
    pub troupe: Troupe,
    pub attributes: Vec<Type>,
    /// The same for places whose tokens have the same attributes.
    pub token_type: usize,
    pub is_lifo: bool,
    pub has_key: bool,
}

/// Who has a rank.
#[derive(Clone, Copy)]
pub struct Player {
    pub kind: ProcessKind,
    /// Inputs and invariants have none.
    pub node: Option<Node>,
    pub is_listed: bool,
    pub has_one_server: bool,
}

pub struct Cast {
    pub places: Vec<PlaceTroupe>,
    pub actors: Vec<Troupe>,
    /// For each actor, the places of its input arcs.
    pub inputs: Vec<Vec<Troupe>>,
    pub nodes: usize,
    /// For each of the program's processes, its nodes and whether it has one server.
    processes: Vec<(Option<Troupe>, bool)>,
}

pub fn head(actor: &Actor) -> &Head {
    match actor {
        Actor::Agent(agent) => &agent.head,
        Actor::Transition(transition) => &transition.head,
    }
}

impl Troupe {
    pub fn is_listed(self) -> bool {
        self.instances <= MOST_LISTED
    }

    pub fn node(self, instance: u64) -> Node {
        self.first + if self.is_listed() { instance as Node } else { 0 }
    }

    pub fn nodes(self) -> Range<Node> {
        self.first..self.first + if self.is_listed() { self.instances as Node } else { 1 }
    }
}

impl Cast {
    pub fn new(model: &Model, program: &Program) -> Self {
        let mut next = 0;
        let mut troupe = |head: &Head| {
            let troupe = Troupe { first: next, instances: head.family.size().unwrap_or(0) };
            next = troupe.nodes().end;
            troupe
        };
        let mut token_types = HashMap::new();
        let places = model.places.iter().enumerate().map(|(id, place)| PlaceTroupe {
            troupe: troupe(&place.head),
            attributes: place.attributes.iter().map(|(_, ty)| *ty).collect(),
            token_type: *token_types.entry(&place.attributes).or_insert(id),
            is_lifo: matches!(place.order, Order::Lifo),
            has_key: matches!(place.order, Order::By(_)),
        });
        let places: Vec<_> = places.collect();
        let actors: Vec<_> = model.actors.iter().map(|actor| troupe(head(actor))).collect();

        let place_named: HashMap<_, _> = model.places.iter().map(|place| &place.head.family.parts).zip(0..).collect();
        let actor_named: HashMap<_, _> = model.actors.iter().map(|actor| &head(actor).family.parts).zip(0..).collect();
        let part = |process: &Process| match process.kind {
            ProcessKind::Agent | ProcessKind::Transition => {
                let id: usize = actor_named[&process.family.parts];
                let is_single =
                    matches!(&model.actors[id], Actor::Transition(it) if matches!(it.servers, Servers::One));
                (Some(actors[id]), is_single)
            }
            ProcessKind::Timeout => {
                let id: usize = place_named[&process.family.parts];
                (Some(places[id].troupe), false)
            }
            ProcessKind::Input | ProcessKind::Invariant => (None, false),
        };
        let processes = program.processes.iter().map(part).collect();
        let inputs = model.actors.iter().map(|actor| match actor {
            Actor::Transition(it) => it.inputs.iter().map(|arc| places[arc.place.place].troupe).collect(),
            Actor::Agent(_) => Vec::new(),
        });
        Self { inputs: inputs.collect(), places, actors, nodes: next as usize, processes }
    }

    /// The node must be a place.
    pub fn place_of(&self, node: Node) -> &PlaceTroupe {
        &self.places[self.places.partition_point(|place| place.troupe.nodes().end <= node)]
    }

    pub fn player(&self, program: &Program, rank: i64) -> Option<Player> {
        let (process, instance) = program.process_of(rank)?;
        let (troupe, has_one_server) = self.processes[program.processes.element_offset(process)?];
        let (node, is_listed) = (troupe.map(|it| it.node(instance as u64)), troupe.is_some_and(Troupe::is_listed));
        Some(Player { kind: process.kind, node, is_listed, has_one_server })
    }
}
