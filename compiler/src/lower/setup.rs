//! The function that gives a run its initial state.

use super::Lowering;
use super::code::Address;
use super::layout::{Key, PlacePart, ProcessPart, instances};
use super::process::Role;
use super::scope::Routine;
use crate::ir::Body;
use crate::model::{ExprKind, Model, Value, VarId};
use horolog_vm::op::Reg;
use horolog_vm::program::Storage;
use horolog_vm::service::Service;
use horolog_vm::{Type, header};
use std::ops::Range;

/// A function sets up no more families than this, so that none gets huge.
const MOST_FAMILIES: usize = 128;

impl Lowering<'_> {
    pub fn initialise(&mut self) -> Body {
        let Model { vars, places, censuses, .. } = self.model;
        let families =
            vars.len() + places.len() + censuses.len() + self.program.probes.len() + self.plan.processes.len();
        self.function("initialise".into(), 0, |this| {
            for from in (0..families).step_by(MOST_FAMILIES) {
                this.call_routine(Routine::SetUp(from, families.min(from + MOST_FAMILIES)), &[]);
            }
        })
    }

    /// Sets up part of the list of all variables, then all places, censuses, probes and processes.
    pub fn set_up(&mut self, families: Range<usize>) -> Body {
        let places = self.model.vars.len();
        let censuses = places + self.model.places.len();
        let probes = censuses + self.model.censuses.len();
        let processes = probes + self.program.probes.len();
        self.function(format!("initialise {families:?}"), 0, |this| {
            for at in families {
                match at {
                    _ if at < places => this.set_up_variable(this.model.initialisation_order[at]),
                    _ if at < censuses => this.set_up_place(at - places),
                    _ if at < probes => this.take_census(at - censuses),
                    _ if at < processes => this.set_up_probe(at - probes),
                    _ => this.set_up_process(at - processes),
                }
            }
        })
    }

    fn each_instance(&mut self, types: &[Type], names: &[usize], body: impl FnOnce(&mut Self, Reg)) {
        self.count(0, instances(types) as i64 - 1, |this, instance| {
            this.enter_instance(types, names, instance);
            body(this, instance);
        });
        self.scope.own = None;
    }

    /// A stream depends on the name and the indices alone, so that adding to a model leaves the others as they were.
    fn seed(&mut self, stream: Address, name: &str, indices: &[Reg]) {
        let hash = name
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        let (mut seed, hash) = (self.code.load_fixed(header::SEED), self.code.constant(hash as i64));
        for &word in [hash].iter().chain(indices) {
            seed = self.code.service(Service::Mix, &[seed, word]);
        }
        self.code.store(stream, seed);
    }

    fn own_indices(&self) -> Vec<Reg> {
        self.scope.own.as_ref().map(|own| own.indices.clone()).unwrap_or_default()
    }

    fn set_up_variable(&mut self, id: VarId) {
        let var = &self.model.vars[id];
        let Storage::Dense(field) = self.program.variables[id].storage else {
            return;
        };
        if matches!(var.initial.as_ref().map(|initial| &initial.kind), Some(ExprKind::Const(Value::Int(0)))) {
            return;
        }
        self.each_instance(&var.head.family.indices, &var.head.indices, |this, instance| {
            if var.initial.as_ref().is_some_and(|initial| this.usage.expr(initial).samples) {
                let stream = this.stream();
                this.seed(stream, &var.head.family.name(), &this.own_indices());
            }
            let value =
                var.initial.as_ref().map(|initial| this.value_to_store(initial)).unwrap_or_else(|| this.undef(var.ty));
            this.learn_value(id, value);
            let to = this.address(field, instance);
            this.code.store_words(to, value.words);
        });
    }

    fn set_up_place(&mut self, id: usize) {
        let place = &self.model.places[id];
        let stream = self.field_if_used(&Key::Place(id, PlacePart::Stream));
        if stream.is_none() && place.initial.is_none() && self.capacity_to_narrate(id).is_none() {
            return;
        }
        self.each_instance(&place.head.family.indices, &place.head.indices, |this, instance| {
            if let Some(field) = stream {
                let stream = this.address(field, instance);
                this.seed(stream, &place.head.family.name(), &this.own_indices());
            }
            this.narrate_capacity(id, instance);
            place.initial.iter().for_each(|initial| this.add_starting_tokens(id, instance, initial));
        });
    }

    fn set_up_process(&mut self, process: usize) {
        let planned = &self.plan.processes[process];
        let (role, types, names) = (planned.role, planned.indices.clone(), planned.names.clone());
        if matches!(role, Role::Halter | Role::Finisher(_) | Role::Unblocker(_) | Role::Timeout(_)) {
            return;
        }
        self.each_instance(&types, &names, |this, instance| {
            if let Some(field) = this.field_if_used(&Key::Process(process, ProcessPart::Stream)) {
                let (name, indices) = match role {
                    Role::Input(input) => {
                        let input = &this.model.inputs[input];
                        (
                            this.model.vars[input.var].head.family.name(),
                            this.locate(input.var, &input.args).spot.args.unwrap_or_default(),
                        )
                    }
                    _ => (this.program.processes[process].family.name(), this.own_indices()),
                };
                let stream = this.address(field, instance);
                this.seed(stream, &name, &indices);
            }
            if let Role::Server(actor) | Role::Starter(actor) = role {
                this.count_servers(actor);
                this.narrate_arcs(actor, instance);
            }
            this.rouse(process, instance);
        });
    }
}
