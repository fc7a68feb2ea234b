//! The counters of a place: how many tokens it has, how many are unclaimed and how much room is.
//! Each is kept only if something reads it.

use super::tokens::Store;
use crate::lower::Lowering;
use crate::lower::code::{Address, NOT_NEGATIVE};
use crate::lower::facts::Mark;
use crate::lower::faults::Fault;
use crate::lower::layout::{Key, PlacePart, Region, TransitionPart};
use crate::lower::process::Role;
use crate::lower::values::Val;
use crate::lower::watch::{Change, Channel, Spot};
use crate::model::{Actor, Expr, PlaceId, PlaceRef, Query};
use horolog_vm::Span;
use horolog_vm::Type;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{self, FaultKind, Recorded, gauge};
use horolog_vm::remark::Topic;
use horolog_vm::service::{Event, HEAP_WORDS};

/// With no more tokens than this at a time, no run lasts until a count is near its limit.
const FLOOD: i64 = 1 << 20;

/// An instance of a place, and how many tokens are to come or go there.
#[derive(Clone)]
pub struct Port {
    pub place: PlaceId,
    pub index: Reg,
    pub args: Option<Vec<Reg>>,
    pub weight: Reg,
}

impl Port {
    fn spot(&self) -> Spot {
        Spot { instance: Some(self.index), args: self.args.clone() }
    }
}

impl<'m> Lowering<'m> {
    pub fn declare_gauges(&mut self) {
        for (id, place) in self.model.places.iter().enumerate() {
            let family = place.head.family.clone();
            let gauge = self.is_measured(&place.head, place.reported).then(|| {
                self.field(Key::Place(id, PlacePart::Gauge), Region::Statistics, &family.indices, gauge::WORDS)
            });
            self.program.unreported.extend(gauge.filter(|_| !place.reported));
            self.program.places.push(program::Place { family, gauge });
        }
        for (id, actor) in self.model.actors.iter().enumerate() {
            if let Actor::Transition(transition) = actor
                && self.is_measured(&transition.head, transition.reported)
            {
                let family = transition.head.family.clone();
                let gauge = self.field(
                    Key::Transition(id, TransitionPart::Gauge),
                    Region::Statistics,
                    &family.indices,
                    gauge::WORDS,
                );
                self.program.unreported.extend((!transition.reported).then_some(gauge));
                self.program.transitions.push(program::Transition { family, gauge });
            }
        }
    }

    pub fn place_word(&mut self, place: PlaceId, part: PlacePart, index: Reg) -> Address {
        let words = if matches!(part, PlacePart::Tokens | PlacePart::Deadlines) { HEAP_WORDS } else { 1 };
        let field =
            self.field(Key::Place(place, part), Region::State, &self.model.places[place].head.family.indices, words);
        self.address(field, index)
    }

    pub(super) fn place_gauge(&mut self, port: &Port) -> Option<Address> {
        self.program.places[port.place].gauge.map(|field| self.address(field, port.index))
    }

    /// The place, with a weight of 1.
    pub fn port(&mut self, place: &'m PlaceRef) -> Port {
        let (index, args) = self.dense_spot(&self.model.places[place.place].head.family, &place.args);
        Port { place: place.place, index, args: Some(args), weight: self.code.constant(1) }
    }

    pub(super) fn counter(&mut self, port: &Port, part: PlacePart) -> Reg {
        let word = self.place_word(port.place, part, port.index);
        let count = self.code.load(word);
        self.code.bound(count, NOT_NEGATIVE)
    }

    fn add_to_counter(&mut self, port: &Port, part: PlacePart, by: Reg) {
        let Some(field) = self.field_if_used(&Key::Place(port.place, part)) else { return };
        self.code.mark_visible();
        let word = self.address(field, port.index);
        let count = self.code.increase(word, by);
        if self.can_overflow(port.place, by) {
            let head = &self.model.places[port.place].head;
            let fault = Fault::new(FaultKind::Overflow, head.span)
                .text(format!("`{}` has more tokens than 64 bits can count", head.family.name()));
            self.fail_if(count, Condition::Lt, 0, fault);
        }
    }

    /// Whether adding this to a count of the place's tokens must be checked. Ones alone cannot add up to an overflow in
    /// any time that a run can take.
    fn can_overflow(&mut self, place: PlaceId, by: Reg) -> bool {
        let most = self.code.bounds(by).1;
        if most > FLOOD {
            self.mark(Mark::Flooded(place));
        }
        most > 1 || most == 1 && self.known.has(Mark::Flooded(place))
    }

    /// Changes counters by the port's weight, or by its negative.
    pub(super) fn count_tokens(&mut self, port: &Port, parts: &[PlacePart], sign: i64) -> Reg {
        let (channel, by) = (Channel::Place(port.place, Change::Any), self.code.mul(port.weight, sign));
        self.announce(channel, &port.spot());
        parts.iter().for_each(|part| self.add_to_counter(port, *part, by));
        self.notify(channel, &port.spot());
        by
    }

    /// Counts tokens in. Their records, and the wake-up of their takers, are to follow.
    pub(super) fn arrive(&mut self, port: &Port) {
        let by = self.count_tokens(port, &[PlacePart::Length, PlacePart::Unclaimed], 1);
        self.measure(port, by, gauge::EVENTS, Event::Arrive);
    }

    /// Counts claimed tokens out.
    pub(super) fn depart(&mut self, port: &Port) {
        let by = self.count_tokens(port, &[PlacePart::Length], -1);
        self.measure(port, by, gauge::COMPLETED, Event::Depart);
        self.signal(port, Change::Vacancy);
    }

    fn measure(&mut self, port: &Port, by: Reg, tally: u32, event: Event) {
        if let Some(record) = self.place_gauge(port) {
            self.shift_gauge(record, by, true);
            let total = self.code.increase(record.plus(tally), port.weight);
            if self.can_overflow(port.place, port.weight) {
                let head = &self.model.places[port.place].head;
                let fault = Fault::new(FaultKind::Overflow, head.span)
                    .text(format!("more tokens pass `{}` than 64 bits can count", head.family.name()));
                self.fail_if(total, Condition::Lt, 0, fault);
            }
        }
        let span = self.scope.mover.unwrap_or(self.model.places[port.place].head.span);
        let site = Recorded { event, subject: port.place as u32, span };
        self.tell_recorder(site, &port.spot(), Some(port.weight.into()), None);
    }

    pub(super) fn signal(&mut self, port: &Port, change: Change) {
        self.notify(Channel::Place(port.place, change), &port.spot());
    }

    pub(super) fn watch_place(&mut self, port: &Port, change: Change) {
        self.watch(Channel::Place(port.place, change), &port.spot());
    }

    /// Goes to `fails` if the condition holds. It watches for any change if `closely`, and else for the one that it lacks.
    fn lack(
        &mut self,
        port: &Port,
        (a, condition, b): (Reg, Condition, Reg),
        (lacking, needed): (Change, Reg),
        closely: bool,
        fails: Label,
    ) {
        if closely {
            self.watch_place(port, Change::Any);
        }
        let lacks = self.code.compare(a, condition, b);
        self.when(lacks, |this| {
            let topic = if lacking == Change::Arrival { Topic::LacksTokens } else { Topic::LacksRoom };
            this.remark(topic(port.place as u32), Span::default(), &[port.index, needed], None);
            if !closely {
                this.wait_on(Channel::Place(port.place, lacking), &port.spot(), this.code.known(needed) == Some(1));
            }
            this.code.jump(fails);
        });
    }

    pub fn require_tokens(&mut self, port: &Port, needed: Reg, closely: bool, fails: Label) {
        let test = if self.code.known(needed) == Some(1) && self.token_layout(port.place).store != Store::Counted {
            (self.head_token(port), Condition::Eq, self.code.constant(0))
        } else {
            (self.counter(port, PlacePart::Unclaimed), Condition::Lt, needed)
        };
        self.lack(port, test, (Change::Arrival, needed), closely, fails);
    }

    pub fn require_room(&mut self, port: &Port, needed: Reg, closely: bool, fails: Label) {
        if let Some(room) = self.room(port) {
            self.lack(port, (room, Condition::Lt, needed), (Change::Vacancy, needed), closely, fails);
        }
    }

    /// The unclaimed room of a bounded place.
    pub(super) fn room(&mut self, port: &Port) -> Option<Reg> {
        let place = &self.model.places[port.place];
        let capacity = place.capacity.as_ref()?;
        let capacity = self.with_indices(&place.head, port.index, |this| this.uncharged(|this| this.scalar(capacity)));
        let length = self.counter(port, PlacePart::Length);
        let room = self.code.sub(capacity, length);
        let Some(reserved) = self.field_if_used(&Key::Place(port.place, PlacePart::Reserved)) else {
            return Some(room);
        };
        let reserved = self.address(reserved, port.index);
        let reserved = self.code.load(reserved);
        Some(self.code.sub(room, reserved))
    }

    pub fn query(&mut self, query: Query, place: &'m PlaceRef) -> Reg {
        let port = self.port(place);
        self.watch_place(&port, Change::Any);
        let amount = match query {
            Query::Length => return self.counter(&port, PlacePart::Length),
            Query::Marked => self.counter(&port, PlacePart::Length),
            Query::Ready => {
                self.mark(Mark::Inspected(port.place));
                self.counter(&port, PlacePart::Unclaimed)
            }
            Query::Room => self.room(&port).unwrap_or(port.weight),
        };
        self.code.compare(0, Condition::Lt, amount)
    }

    /// Adds tokens with these attributes, and zeros for the others.
    pub fn put_token(&mut self, port: &Port, attributes: &[(&'m str, Val)]) {
        self.arrive(port);
        self.make_tokens(port, attributes);
        self.signal(port, Change::Arrival);
    }

    /// Removes the next ready token, and gives its attributes.
    pub fn get_token(&mut self, port: &Port) -> Vec<(&'m str, Val)> {
        if let Role::Agent(actor) = self.plan.processes[self.own_process()].role {
            self.mark(Mark::Consumes(port.place, actor));
        }
        self.count_tokens(port, &[PlacePart::Unclaimed], -1);
        let token = self.pop_token(port);
        self.remove_token(port, token)
    }

    /// Takes one claimed token out of its place, and gives its attributes.
    pub(super) fn remove_token(&mut self, port: &Port, token: Option<Reg>) -> Vec<(&'m str, Val)> {
        let attributes = self.model.places[port.place].attributes.iter();
        let values =
            attributes.map(|(name, ty)| (name.as_str(), self.token_attribute(port.place, token, name, *ty))).collect();
        self.depart(port);
        token.into_iter().for_each(|token| self.discard_token(port, token));
        values
    }

    pub fn add_starting_tokens(&mut self, place: PlaceId, index: Reg, count: &'m Expr) {
        let port = Port { place, index, args: None, weight: self.scalar(count) };
        if let Some(room) = self.room(&port) {
            let fault = Fault::quoting(FaultKind::Range, count.span).text(" is ").value(Type::Int, port.weight);
            self.fail_if(
                room,
                Condition::Lt,
                port.weight,
                fault.text(", but the place has room for ").value(Type::Int, room),
            );
        }
        self.arrive(&port);
        self.make_starting_tokens(&port);
    }
}
