//! The parts of a firing that all transitions share: claiming, the active phase and the step that ends it.

use super::attributes::Attributes;
use super::place::Port;
use super::slots::{Ports, Side, Slot};
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::layout::{Key, PlacePart, Region, TransitionPart};
use crate::lower::machine::Duration;
use crate::lower::watch::{Change, Spot};
use crate::model::{Delay, Servers};
use crate::walk;
use horolog_vm::op::{Label, Reg};
use horolog_vm::program::Recorded;
use horolog_vm::program::gauge;
use horolog_vm::remark::Topic;
use horolog_vm::service::Event;

/// The firing that a function is starting or ending.
#[derive(Clone, Default)]
pub struct Firing<'m> {
    pub(super) actor: usize,
    pub(super) inputs: Vec<Slot<'m>>,
    pub(super) outputs: Vec<Slot<'m>>,
    /// Whether the slots' tokens have been taken out of their places' order.
    pub(super) claimed: bool,
    /// From FI on: what the new tokens of each output slot copy from the inputs.
    pub(super) inherited: Vec<Attributes<'m>>,
    /// For type I: whether this is an interruption, and the unspent part of TAU, `undef` if that is endless.
    pub(super) interruption: Option<(Reg, Words)>,
}

impl<'m> Firing<'m> {
    pub(super) fn new(actor: usize) -> Self {
        Self { actor, ..Self::default() }
    }

    pub(super) fn slots_mut(&mut self, side: Side) -> &mut Vec<Slot<'m>> {
        if side == Side::Inputs { &mut self.inputs } else { &mut self.outputs }
    }
}

impl<'m> Lowering<'m> {
    pub(super) fn firing(&self) -> &Firing<'m> {
        &self.scope.firing
    }

    pub(super) fn firing_mut(&mut self) -> &mut Firing<'m> {
        &mut self.scope.firing
    }

    pub(super) fn transition_area(&mut self, part: TransitionPart, words: u32) -> Address {
        let (actor, instance) = (self.firing().actor, self.own_instance());
        let field =
            self.field(Key::Transition(actor, part), Region::State, &self.transition(actor).head.family.indices, words);
        self.address(field, instance)
    }

    pub(super) fn transition_gauge(&mut self, actor: usize) -> Option<Address> {
        let (field, instance) =
            (self.field_if_used(&Key::Transition(actor, TransitionPart::Gauge))?, self.own_instance());
        Some(self.address(field, instance))
    }

    pub fn count_servers(&mut self, actor: usize) {
        let Some(record) = self.transition_gauge(actor) else { return };
        let servers = match &self.transition(actor).servers {
            Servers::One => self.code.constant(1),
            Servers::Limited(servers) if self.usage.expr(servers).is_fixed() => self.scalar(servers),
            // With no one number to divide by, the report gives the mean number of firings.
            Servers::Limited(_) | Servers::Unlimited => self.code.constant(0),
        };
        self.code.store(record.plus(gauge::MOST), servers);
    }

    pub(super) fn save_registers(&mut self, area: Address, registers: &[Reg]) {
        registers.iter().zip(0..).for_each(|(register, at)| self.code.store(area.plus(at), *register));
    }

    pub(super) fn restore_registers(&mut self, area: Address, variables: &[Reg]) {
        for (variable, at) in variables.iter().zip(0..) {
            let word = self.code.load(area.plus(at));
            self.code.assign(*variable, word);
        }
    }

    /// A saved firing is its start, if that is reported, then its inputs, then its outputs. In place of those, a late
    /// one has a standing selection; and once it is blocked, its length in place of its start.
    pub(super) fn saved_offset(&self, side: Side) -> u32 {
        let actor = self.firing().actor;
        let is_measured = self.is_measured(&self.transition(actor).head, self.transition(actor).reported);
        let start = if is_measured { self.width(self.model.clock()) } else { 0 };
        start + if side == Side::Outputs { self.side_words(actor, Side::Inputs) } else { 0 }
    }

    pub(super) fn saved_words(&self) -> u32 {
        let actor = self.firing().actor;
        self.saved_offset(Side::Outputs)
            + u32::from(self.transition(actor).late)
            + self.side_words(actor, Side::Outputs)
    }

    pub(super) fn side_variables(&mut self, side: Side) -> Vec<Reg> {
        self.firing_mut().slots_mut(side).iter().flat_map(|slot| slot.variables.iter().copied()).collect()
    }

    pub(super) fn save_firing(&mut self, area: Address) {
        for side in [Side::Inputs, Side::Outputs] {
            let (to, variables) = (area.plus(self.saved_offset(side)), self.side_variables(side));
            self.save_registers(to, &variables);
        }
        if self.transition(self.firing().actor).late {
            self.code.store(area.plus(self.saved_offset(Side::Outputs)), 0);
        }
    }

    pub(super) fn restore_firing(&mut self, area: Address) {
        let actor = self.firing().actor;
        self.scope.firing = Firing { claimed: true, ..Firing::new(actor) };
        for side in [Side::Inputs].into_iter().chain((!self.transition(actor).late).then_some(Side::Outputs)) {
            *self.firing_mut().slots_mut(side) = self.blank_slots(actor, side);
            let variables = self.side_variables(side);
            self.restore_registers(area.plus(self.saved_offset(side)), &variables);
        }
    }

    /// Falls through if the outputs of a late firing, restored from `area`, are selected and ready.
    pub(super) fn select_late_outputs(&mut self, area: Address, fails: Label) {
        let actor = self.firing().actor;
        let stands = self.outputs_can_block(actor) && self.side_uses(actor, Side::Outputs).samples;
        self.select(Side::Outputs, stands.then(|| area.plus(self.saved_offset(Side::Outputs))), false, fails);
    }

    pub(super) fn claim_inputs(&mut self) {
        self.firing().inputs.clone().iter().for_each(|slot| self.claim(slot));
        self.firing_mut().claimed = true;
    }

    /// Takes a slot's tokens out of their places' order, and chains them.
    pub(super) fn claim(&mut self, slot: &Slot<'m>) {
        let single = matches!(&slot.ports, Ports::One(port) if self.code.known(port.weight) == Some(1));
        let last = (!single).then(|| self.code.variable_from(0));
        self.each_port(slot, |this, port| {
            this.count_tokens(port, &[PlacePart::Unclaimed], -1);
            let Some(first) = slot.tokens else { return };
            this.count(1, port.weight, |this, _| {
                let Some(token) = this.pop_token(port) else { return };
                let Some(last) = last else { return this.code.assign(first, token) };
                this.when(last, |this| this.code.store(Address::new(last, 0), token));
                let earliest = this.code.select(last, first, token);
                this.code.assign(first, earliest);
                this.code.assign(last, token);
            });
        });
    }

    /// Claims the room that the outputs need beyond what the inputs will leave, or with a `sign` of -1 gives it up.
    pub(super) fn reserve(&mut self, sign: i64) {
        let Firing { inputs, outputs, .. } = self.firing().clone();
        for (at, slot) in
            outputs.iter().enumerate().filter(|(_, slot)| self.model.places[slot.place].capacity.is_some())
        {
            self.each_port(slot, |this, port| {
                let (freed, earlier) =
                    (this.weight_at(&inputs, None, port), this.weight_at(&outputs[..at], None, port));
                let spare = this.code.sub(freed, earlier);
                let spare = this.code.max(spare, 0);
                let weight = this.code.sub(port.weight, spare);
                let weight = this.code.max(weight, 0);
                if this.code.known(weight) != Some(0) {
                    this.place_word(port.place, PlacePart::Reserved, port.index);
                    this.count_tokens(&Port { weight, ..port.clone() }, &[PlacePart::Reserved], sign);
                }
            });
        }
    }

    /// The transition's delay, unless it is surely none.
    pub(super) fn delay(&self, actor: usize) -> Option<&'m Delay> {
        self.transition(actor).delay.as_ref().filter(|delay| !walk::is_zero(delay))
    }

    /// Evaluates TAU, and gives when it ends.
    pub(super) fn draw_tau(&mut self) -> (Duration, Words) {
        let actor = self.firing().actor;
        let (zero, length) = (self.code.constant(0), self.code.number(0, self.wide_clock()));
        let duration = self
            .delay(actor)
            .map_or(Duration { length, takes_time: zero, endless: zero }, |delay| self.duration(delay));
        let (transition, clock) = (self.transition(actor), self.clock());
        let end = match self.is_exploring() && super::is_simple(transition) {
            true => self.later_by(clock, duration.length, transition.head.span),
            false if self.is_exploring() && self.delay(actor).is_none() => clock,
            false => self.end_of(duration, transition.head.span),
        };
        self.remark(Topic::Due, transition.head.span, &[], Some(end));
        (duration, end)
    }

    pub(super) fn tell_of_firing(&mut self, event: Event) {
        let spot = Spot { instance: Some(self.own_instance()), args: None };
        let actor = self.firing().actor;
        let site =
            Recorded { event, subject: self.first_process(actor) as u32, span: self.transition(actor).head.span };
        self.tell_recorder(site, &spot, None, None);
    }

    /// Notes at `start` that an active phase begins.
    pub(super) fn begin_phase(&mut self, start: Address) {
        self.tell_of_firing(Event::Start);
        self.remark_on_firing(Topic::Begin, Some(start), None);
        if let Some(record) = self.transition_gauge(self.firing().actor) {
            let (now, one) = (self.now(), self.code.constant(1));
            self.code.store_words(start, now);
            self.shift_gauge(record, one, false);
        }
    }

    /// Ends the active phase that began at `start`, and leaves its length there if it is reported.
    pub(super) fn end_phase(&mut self, start: Address) {
        self.remark_on_firing(Topic::Ripe, Some(start), None);
        if let Some(record) = self.transition_gauge(self.firing().actor) {
            let (started, less) = (self.code.load_words(start, self.wide_clock()), self.code.constant(-1));
            self.shift_gauge(record, less, false);
            let length = self.elapsed(started);
            self.code.store(start, length);
        }
    }

    /// The step that ends a firing whose inputs are claimed. `phase` is where `end_phase` left its length.
    pub(super) fn fire(&mut self, phase: Option<Address>) {
        let Firing { actor, inputs, outputs, interruption, .. } = self.firing().clone();
        if let Some(record) = self.transition_gauge(actor) {
            self.code.increase(record.plus(gauge::COMPLETED), 1);
            if let Some(phase) = phase {
                let length = self.code.load(phase);
                self.code.increase_float(record.plus(gauge::DURATIONS), length);
            }
        }
        self.tell_of_firing(Event::Fire);
        self.remark_on_firing(Topic::Fire, phase, interruption.map(|(interrupted, _)| interrupted));
        inputs.iter().for_each(|slot| self.each_port(slot, Self::depart));
        outputs.iter().for_each(|slot| self.each_port(slot, Self::arrive));

        self.inherit_attributes();
        if let Some(action) = &self.transition(actor).action {
            let end = self.code.label();
            self.with(|scope| &mut scope.action_end, Some(end), |this| this.statement(action));
            self.code.place(end);
        }

        inputs.iter().for_each(|slot| self.discard_claimed(slot));
        for (at, slot) in outputs.iter().enumerate() {
            self.each_port(slot, |this, port| {
                let attributes = this.new_attributes(at, port);
                this.make_tokens(port, &attributes);
            });
        }
        // A taker may start at once, so all its inputs must be whole by then.
        outputs.iter().for_each(|slot| self.each_port(slot, |this, port| this.signal(port, Change::Arrival)));
    }

    fn discard_claimed(&mut self, slot: &Slot<'m>) {
        let Some(first) = slot.tokens else { return };
        let next = self.code.variable_from(first);
        self.each_port(slot, |this, port| {
            this.count(1, port.weight, |this, _| {
                let token = this.code.settled(next);
                let after = this.code.load(Address::new(token, 0));
                this.code.assign(next, after);
                this.discard_token(port, token);
            });
        });
    }
}
