//! The records of tokens, and the order in which a place gives them out.
//!
//! A claimed token is out of its place's list. Its first word then links it to the next that its firing has claimed.

use super::place::Port;
use super::timeout::DEADLINE_WORDS;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::facts::Mark;
use crate::lower::layout::{Key, PlacePart, Region};
use crate::lower::scope::Stream;
use crate::lower::values::{Class, Val};
use crate::model::{Expr, Order, PlaceId};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::gauge;
use horolog_vm::remark::Topic;
use horolog_vm::service::{HEAP_NODE_WORDS, Service};
use horolog_vm::{Span, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    /// Nothing can tell its tokens apart, so they have no records.
    Counted,
    /// The place holds the addresses of the first and the last.
    List,
    /// A priority queue, from which any token can be removed.
    Heap,
}

/// Offsets in a token's record.
#[derive(Clone, Copy)]
pub struct TokenLayout {
    pub store: Store,
    /// Its node among the place's deadlines.
    pub deadline: Option<u32>,
    arrived: Option<u32>,
    attributes: u32,
    pub words: u32,
}

impl<'m> Lowering<'m> {
    pub(super) fn token_layout(&self, id: PlaceId) -> TokenLayout {
        let place = &self.model.places[id];
        let (consumed, readable) = (self.known.consumers(id) > 0, !place.attributes.is_empty());
        let store = match place.order {
            _ if place.timeout.is_some() => Store::Heap,
            _ if !(consumed && (readable || place.reported) || readable && self.known.has(Mark::Inspected(id))) => {
                Store::Counted
            }
            Order::By(_) => Store::Heap,
            Order::Fifo | Order::Lifo => Store::List,
        };
        let mut words = if store == Store::Heap { HEAP_NODE_WORDS } else { 1 };
        let mut next = |width: u32| {
            words += width;
            words - width
        };
        let deadline = place.timeout.as_ref().map(|_| next(DEADLINE_WORDS));
        let arrived = place.reported.then(|| next(self.width(self.model.clock())));
        let attributes = next(place.attributes.iter().map(|(_, ty)| self.width(*ty)).sum());
        TokenLayout { store, deadline, arrived, attributes, words }
    }

    fn attribute_offset(&self, place: PlaceId, name: &str) -> u32 {
        let earlier = self.model.places[place].attributes.iter().take_while(|(other, _)| other != name);
        self.token_layout(place).attributes + earlier.map(|(_, ty)| self.width(*ty)).sum::<u32>()
    }

    pub(super) fn has_attribute(&self, place: PlaceId, name: &str) -> bool {
        self.model.places[place].attributes.iter().any(|(other, _)| other == name)
    }

    pub(super) fn token_attribute(&mut self, place: PlaceId, token: Option<Reg>, name: &str, ty: Type) -> Val {
        let Some(token) = token else { return self.zero(ty) };
        let from = Address::new(token, self.attribute_offset(place, name));
        self.load_value(from, ty, self.known.may_be_undef(Mark::AttributeMayBeUndef(name.into())))
    }

    /// A record from the free list of its size, whose words are left as they were.
    pub fn allocate(&mut self, words: u32) -> Reg {
        self.mark_irregular();
        self.allocate_briefly(words)
    }

    /// A search that keeps records in its states makes its heap anew for each turn.
    fn free_list(&mut self, words: u32) -> Option<Address> {
        let region = if self.is_exploring() { Region::Scratch } else { Region::State };
        (!self.known.has(Mark::Irregular) && !self.is_symbolic()).then(|| self.global(Key::FreeList(words), region, 1))
    }

    /// The same, for a record that need not outlast the step.
    pub fn allocate_briefly(&mut self, words: u32) -> Reg {
        let Some(list) = self.free_list(words) else {
            let words = self.code.constant(words.into());
            return self.code.service(Service::Allocate, &[words]);
        };
        let (record, done) = (self.code.variable(), self.code.label());
        let fresh = self.cold(|this| {
            let words = this.code.constant(words.into());
            let new = this.code.service(Service::Allocate, &[words]);
            this.code.assign(record, new);
            this.code.jump(done);
        });
        let first = self.code.load(list);
        self.code.branch(first, Condition::Eq, 0, fresh);
        let rest = self.code.load(Address::new(first, 0));
        self.code.store(list, rest);
        self.code.assign(record, first);
        self.code.place(done);
        record
    }

    pub fn free(&mut self, record: Reg, words: u32) {
        let Some(list) = self.free_list(words) else { return };
        let rest = self.code.load(list);
        self.code.store(Address::new(record, 0), rest);
        self.code.store(list, record);
    }

    /// Adds a record to the end of a list that has the addresses of its first and last.
    pub(super) fn append(&mut self, list: Address, record: Reg) {
        let (first, last, start) = (self.code.load(list), self.code.load(list.plus(1)), self.code.pointer(list));
        let link = self.code.select(first, last, start);
        self.code.store(Address::new(record, 0), 0);
        self.code.store(Address::new(link, 0), record);
        self.code.store(list.plus(1), record);
    }

    pub(super) fn heap_push(&mut self, queue: Address, node: Address, key: [Reg; 2], newest_first: bool) {
        key.into_iter().zip(0..).for_each(|(word, at)| self.code.store(node.plus(at), word));
        let args = [self.code.pointer(queue), self.code.pointer(node), self.code.constant(newest_first.into())];
        self.code.service(Service::HeapPush, &args);
    }

    pub(super) fn heap_remove(&mut self, queue: Address, node: Address) {
        let args = [self.code.pointer(queue), self.code.pointer(node)];
        self.code.service(Service::HeapRemove, &args);
    }

    /// Gives the port's tokens their records, once they have been counted in.
    pub(super) fn make_tokens(&mut self, port: &Port, given: &[(&'m str, Val)]) {
        let (place, layout) = (&self.model.places[port.place], self.token_layout(port.place));
        if layout.store == Store::Counted {
            return self.tell_of_alike(port, given);
        }
        let mut attributes = Vec::new();
        for (name, ty) in &place.attributes {
            let value = given
                .iter()
                .find(|(other, _)| other == name)
                .map(|(_, value)| *value)
                .unwrap_or_else(|| self.zero(*ty));
            if value.undef.is_some() {
                self.mark(Mark::AttributeMayBeUndef(name.clone()));
            }
            attributes.push((name.as_str(), value));
        }
        self.count(1, port.weight, |this, _| {
            let token = this.allocate(layout.words);
            for (name, value) in &attributes {
                this.code.store_words(Address::new(token, this.attribute_offset(port.place, name)), value.words);
            }
            if let Some(arrived) = layout.arrived {
                let now = this.now();
                this.code.store_words(Address::new(token, arrived), now);
            }
            this.for_arriving(port, attributes.clone(), |this| {
                let key = this.push_token(port, token, layout.store);
                this.tell_of_attributes(port, &attributes);
                this.tell_of_token(Topic::Token, port, token, key);
                this.set_deadline(port, token);
            });
        });
    }

    /// Lowers what a place's declaration says of a token with these attributes.
    pub(super) fn for_arriving<T>(
        &mut self,
        port: &Port,
        attributes: Vec<(&'m str, Val)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scope.tokens.insert(None, attributes);
        let (head, stream) = (&self.model.places[port.place].head, Stream::Place(port.place, port.index));
        self.with(|scope| &mut scope.stream, Some(stream), |this| this.with_indices(head, port.index, body))
    }

    pub(super) fn tell_of_alike(&mut self, port: &Port, given: &[(&'m str, Val)]) {
        self.tell_of_attributes(port, given);
        self.tell_of_token(Topic::Alike, port, port.weight, None);
    }

    fn tell_of_attributes(&mut self, port: &Port, given: &[(&'m str, Val)]) {
        if self.narrates_tokens(port.place) {
            for (name, ty) in &self.model.places[port.place].attributes {
                let value = given.iter().find(|(other, _)| other == name).map(|(_, value)| *value);
                let value = value.unwrap_or_else(|| self.zero(*ty));
                self.remark(Topic::Attribute(*ty), Span::default(), &[], Some(value.words));
            }
        }
    }

    fn tell_of_token(&mut self, topic: fn(u32) -> Topic, port: &Port, number: Reg, key: Option<[Reg; 2]>) {
        if self.narrates_tokens(port.place) {
            let key = key.map(|[low, high]| Words { low, high: Some(high) });
            self.remark(topic(port.place as u32), Span::default(), &[port.index, number], key);
        }
    }

    /// Gives the token's key, if it has one.
    fn push_token(&mut self, port: &Port, token: Reg, store: Store) -> Option<[Reg; 2]> {
        let (tokens, record) = (self.place_word(port.place, PlacePart::Tokens, port.index), Address::new(token, 0));
        match (store, &self.model.places[port.place].order) {
            (Store::Heap, order) => {
                let key = if let Order::By(key) = order { self.ordered_key(key) } else { [self.code.constant(0); 2] };
                self.heap_push(tokens, record, key, matches!(order, Order::Lifo));
                return Some(key);
            }
            (_, Order::Lifo) => {
                let rest = self.code.load(tokens);
                self.code.store(record, rest);
                self.code.store(tokens, token);
            }
            _ => self.append(tokens, token),
        }
        None
    }

    /// An integer that is in the same order as the value.
    pub(super) fn ordered_key(&mut self, key: &'m Expr) -> [Reg; 2] {
        let value = self.operand(key);
        let mut words = self.storable(value, key.span).words;
        if value.class == Class::Float {
            let sign = self.code.shift_right(words.low, 63);
            let flip = self.code.and(sign, i64::MAX);
            words = self.code.xor(words.low, flip).into();
        }
        self.code.pair(words)
    }

    /// The next ready token of a place with records, or 0.
    pub(super) fn head_token(&mut self, port: &Port) -> Reg {
        let tokens = self.place_word(port.place, PlacePart::Tokens, port.index);
        self.code.load(tokens)
    }

    /// Takes the next ready token out of the order. There must be one.
    pub(super) fn pop_token(&mut self, port: &Port) -> Option<Reg> {
        let token = self.unlink_token(port)?;
        self.tell_of_token(Topic::Claim, port, token, None);
        Some(token)
    }

    fn unlink_token(&mut self, port: &Port) -> Option<Reg> {
        let store = Some(self.token_layout(port.place).store).filter(|store| *store != Store::Counted)?;
        let tokens = self.place_word(port.place, PlacePart::Tokens, port.index);
        let token = self.code.load(tokens);
        if store == Store::Heap {
            self.heap_remove(tokens, Address::new(token, 0));
            self.clear_deadline(port, token);
            return Some(token);
        }
        Some(self.copy_or_unlink(port, token, |this| {
            let rest = this.code.load(Address::new(token, 0));
            this.code.store(tokens, rest);
            if this.is_exploring() {
                this.unless(rest, Condition::Ne, 0, |this| this.clear_dead(tokens.plus(1), 1));
                this.clear_dead(Address::new(token, 0), 1);
            }
        }))
    }

    /// Ends the stay of a token that has been counted out.
    pub(super) fn discard_token(&mut self, port: &Port, token: Reg) {
        let layout = self.token_layout(port.place);
        if let Some((record, arrived)) = self.place_gauge(port).zip(layout.arrived) {
            let arrived = self.code.load_words(Address::new(token, arrived), self.wide_clock());
            let stay = self.elapsed(arrived);
            self.code.increase_float(record.plus(gauge::DURATIONS), stay);
        }
        self.tell_of_token(Topic::Discard, port, token, None);
        self.free(token, layout.words);
    }
}
