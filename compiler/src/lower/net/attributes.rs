//! What a transition's clauses can say of tokens: `in`, `out`, `took` and `gave`.
//!
//! New tokens get their records after FI. Until then an attribute that FI names is a hidden variable, so that it takes
//! part in parallel blocks as any other does.

use super::place::Port;
use super::slots::{Ports, Side, Slot, place_of};
use super::tokens::Store;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::facts::Mark;
use crate::lower::layout::{Key, PlacePart, Region};
use crate::lower::values::{Arms, Location, Val};
use crate::lower::watch::Spot;
use crate::model::{ArcRef, Kind, Token};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::{Storage, Variable};
use horolog_vm::service::Service;
use horolog_vm::types::Family;
use horolog_vm::{Span, Type};

pub(super) type Attributes<'m> = Vec<(&'m str, Val)>;

impl<'m> Lowering<'m> {
    pub fn attribute(&mut self, token: &'m Token, name: &str, ty: Type, span: Span) -> Val {
        let bound =
            |this: &Self, token| Some(this.scope.tokens.get(&token)?.iter().find(|(other, _)| *other == name)?.1);
        match token {
            Token::Got(token) => bound(self, Some(*token)).unwrap_or_else(|| self.undef(ty)),
            Token::Arriving => bound(self, None).unwrap_or_else(|| self.undef(ty)),
            Token::Head(place) => self.head_attribute(place, name, ty, span),
            Token::In(None) => self.inherited(&self.firing().inputs.clone(), name, ty, span),
            Token::In(Some(arc)) => self.first_of(ty, span, true, |this, arms| {
                this.each_named(Side::Inputs, arc, |this, at, slot, port| {
                    if let Some(token) = this.token_at(at, slot, port).filter(|_| this.has_attribute(slot.place, name))
                    {
                        this.offer_attribute(arms, slot.place, token, name, ty);
                    }
                });
            }),
            Token::Out(arc) => self.first_of(ty, span, arc.is_some(), |this, arms| {
                this.each_new_attribute(arc.as_ref(), name, |this, location| {
                    let value = this.new_attribute(&location, name);
                    this.end_arm(arms, value);
                });
            }),
        }
    }

    /// The value of the arm that `search` ends in. If it falls through, `undef` or else zero.
    pub(super) fn first_of(
        &mut self,
        ty: Type,
        span: Span,
        or_undef: bool,
        search: impl FnOnce(&mut Self, &mut Arms),
    ) -> Val {
        let mut arms = Arms::default();
        search(self, &mut arms);
        if self.code.is_open() {
            let absent = if or_undef { self.undef(ty) } else { self.zero(ty) };
            self.end_arm(&mut arms, absent);
        }
        self.merge(arms, span)
    }

    pub(super) fn offer_attribute(&mut self, arms: &mut Arms, place: usize, token: Reg, name: &str, ty: Type) {
        self.when(token, |this| {
            let value = this.token_attribute(place, Some(token), name, ty);
            this.end_arm(arms, value);
        });
    }

    /// The attribute of the first of these inputs, in the order of the arcs, that has it.
    fn inherited(&mut self, slots: &[Slot<'m>], name: &str, ty: Type, span: Span) -> Val {
        let holders = slots.iter().filter(|slot| self.has_attribute(slot.place, name));
        let holders: Vec<_> = holders.filter_map(|slot| Some((slot, slot.tokens?))).collect();
        self.first_of(ty, span, false, |this, arms| {
            for (at, &(slot, token)) in holders.iter().enumerate() {
                let rivals: Vec<_> = holders[at + 1..]
                    .iter()
                    .filter(|(rival, _)| this.code.decided(rival.arc, Condition::Lt, slot.arc) != Some(false))
                    .collect();
                let surely = this.code.known(slot.chosen) == Some(1)
                    && matches!(&slot.ports, Ports::One(port) if this.code.known(port.weight) > Some(0));
                if surely && rivals.is_empty() {
                    let value = this.token_attribute(slot.place, Some(token), name, ty);
                    return this.end_arm(arms, value);
                }
                let beaten = this.code.label();
                for (rival, token) in rivals {
                    this.when(*token, |this| this.code.branch(rival.arc, Condition::Lt, slot.arc, beaten));
                }
                this.offer_attribute(arms, slot.place, token, name, ty);
                this.code.place(beaten);
            }
        })
    }

    /// Finds the first token of each input slot, before any is claimed.
    pub(super) fn peek(&mut self) {
        for (at, slot) in self.firing().inputs.clone().iter().enumerate() {
            let (Some(first), done) = (slot.tokens, self.code.label()) else { continue };
            self.each_port(slot, |this, port| {
                this.when(port.weight, |this| {
                    let token = this.unclaimed_token(at, port);
                    this.code.assign(first, token);
                    this.code.jump(done);
                });
            });
            self.code.place(done);
        }
    }

    /// The token that a port of the input slot at this position would claim first.
    fn unclaimed_token(&mut self, at: usize, port: &Port) -> Reg {
        let (head, earlier) = (self.head_token(port), self.firing().inputs[..at].to_vec());
        let ahead = self.weight_at(&earlier, None, port);
        let token = self.code.variable_from(head);
        if self.token_layout(port.place).store == Store::Heap {
            self.when(ahead, |this| {
                let queue = this.place_word(port.place, PlacePart::Tokens, port.index);
                let queue = this.code.pointer(queue);
                let node = this.code.service(Service::HeapAt, &[queue, ahead]);
                this.code.assign(token, node);
            });
        } else {
            let records = self.records_ahead(port, ahead);
            self.skip_tokens(token, records);
        }
        token
    }

    fn skip_tokens(&mut self, token: Reg, count: Reg) {
        self.count(1, count, |this, _| {
            let next = this.code.load(Address::new(token, 0));
            this.code.assign(token, next);
        });
    }

    /// The first token of one port of an input slot, or 0.
    fn token_at(&mut self, at: usize, slot: &Slot<'m>, wanted: &Port) -> Option<Reg> {
        let first = slot.tokens?;
        let token = match &slot.ports {
            Ports::One(_) => return Some(first),
            Ports::Every(_) if !self.firing().claimed => self.unclaimed_token(at, wanted),
            Ports::Every(_) => {
                let (token, found) = (self.code.variable_from(first), self.code.label());
                self.each_port(slot, |this, port| {
                    this.code.branch(port.index, Condition::Eq, wanted.index, found);
                    this.skip_tokens(token, port.weight);
                });
                self.code.place(found);
                token
            }
        };
        Some(self.code.select(wanted.weight, token, 0))
    }

    /// Runs `body` for each selected port that the name stands for, with its slot and the slot's position.
    fn each_named(&mut self, side: Side, arc: &'m ArcRef, mut body: impl FnMut(&mut Self, usize, &Slot<'m>, &Port)) {
        let actor = self.firing().actor;
        self.mark(Mark::NamesArcs(actor));
        let place = place_of(side.arcs(self.transition(actor)), arc);
        let wanted = match arc {
            ArcRef::Arc(at) => self.code.constant(*at as i64),
            ArcRef::Place(place) => self.port(place).index,
        };
        for (at, slot) in
            self.firing_mut().slots_mut(side).clone().iter().enumerate().filter(|(_, slot)| slot.place == place)
        {
            self.when(slot.chosen, |this| match (&slot.ports, arc) {
                (Ports::One(port), ArcRef::Arc(_)) => {
                    this.unless(slot.arc, Condition::Ne, wanted, |this| body(this, at, slot, port))
                }
                (Ports::One(port), ArcRef::Place(_)) => {
                    this.unless(port.index, Condition::Ne, wanted, |this| body(this, at, slot, port))
                }
                (Ports::Every(arc), ArcRef::Place(_)) => {
                    this.each_match(arc, wanted, |this, port| body(this, at, slot, port))
                }
                (Ports::Every(_), ArcRef::Arc(_)) => {}
            });
        }
    }

    fn is_selected(&mut self, side: Side, arc: &'m ArcRef) -> Reg {
        let selected = self.code.variable_from(0);
        self.each_named(side, arc, |this, _, _, _| this.code.assign(selected, 1));
        self.code.bound(selected, (0, 1))
    }

    pub fn took(&mut self, arc: &'m ArcRef) -> Reg {
        self.is_selected(Side::Inputs, arc)
    }

    pub fn gave(&mut self, arc: &'m ArcRef) -> Reg {
        self.is_selected(Side::Outputs, arc)
    }

    pub fn interruption(&mut self) -> (Reg, Words) {
        self.firing().interruption.unwrap_or_else(|| (self.code.constant(0), self.code.number(0, self.wide_clock())))
    }

    /// Whether the new tokens of a slot can differ by their place's instance.
    fn varies_by_port(&self, slot: &Slot<'m>) -> bool {
        matches!(slot.ports, Ports::Every(_)) && self.known.has(Mark::NamesArcs(self.firing().actor))
    }

    /// How many updates one `out.a := e` can be, if that is a fixed number.
    pub fn new_token_slots(&self) -> Option<usize> {
        let outputs = &self.firing().outputs;
        outputs.iter().all(|slot| matches!(slot.ports, Ports::One(_))).then_some(outputs.len())
    }

    /// The hidden variable for an attribute of an output slot's tokens.
    fn new_location(&mut self, at: usize, name: &str, index: Reg) -> Option<Location> {
        let (actor, slot) = (self.firing().actor, self.firing().outputs[at].clone());
        let place = &self.model.places[slot.place];
        let ty = place.attributes.iter().find(|(other, _)| other == name)?.1;
        let (indices, instance) = if self.varies_by_port(&slot) {
            (place.head.family.indices.clone(), index)
        } else {
            (Vec::new(), self.code.constant(0))
        };
        let key = Key::NewToken(actor, at, name.into());
        let storage = Storage::Dense(self.field(key.clone(), Region::Scratch, &indices, self.width(ty)));
        let variable = *self.new_tokens.entry(key).or_insert_with(|| {
            let family = Family { parts: vec![("out".into(), indices.len()), (name.into(), 0)], indices };
            self.program.variables.push(Variable { family, ty, storage, flagged: false, reported: false });
            self.program.variables.len() as u32 - 1
        });
        Some(Location { variable: variable as usize, spot: Spot { instance: Some(instance), args: None } })
    }

    /// Runs `body` for the location of the attribute in each new token that `out` or `out(arc)` stands for.
    pub fn each_new_attribute(
        &mut self,
        arc: Option<&'m ArcRef>,
        name: &str,
        mut body: impl FnMut(&mut Self, Location),
    ) {
        let mut visit = |this: &mut Self, at, index| {
            this.new_location(at, name, index)
                .into_iter()
                .for_each(|location| this.conditionally(|this| body(this, location)));
        };
        if let Some(arc) = arc {
            return self.each_named(Side::Outputs, arc, |this, at, _, port| visit(this, at, port.index));
        }
        for (at, slot) in self.firing().outputs.clone().iter().enumerate() {
            self.each_distinct(slot, |this, index| visit(this, at, index));
        }
    }

    /// Runs `body` once for a selected slot, or for each port if its tokens can differ.
    fn each_distinct(&mut self, slot: &Slot<'m>, body: impl FnOnce(&mut Self, Reg)) {
        if self.varies_by_port(slot) {
            self.each_port(slot, |this, port| body(this, port.index));
        } else {
            let any = self.code.constant(0);
            self.when(slot.chosen, |this| body(this, any));
        }
    }

    fn new_attribute(&mut self, location: &Location, name: &str) -> Val {
        let Variable { ty, storage, .. } = self.program.variables[location.variable];
        let from = self.record(storage, &location.spot, Service::SparseFind);
        self.load_value(from, ty, self.known.may_be_undef(Mark::AttributeMayBeUndef(name.into())))
    }

    fn is_named_in_action(&self, at: usize, name: &str) -> bool {
        self.field_if_used(&Key::NewToken(self.firing().actor, at, name.into())).is_some()
    }

    /// Finds what the new tokens of each output slot copy from the inputs.
    pub(super) fn inherit_attributes(&mut self) {
        let (inputs, outputs) = (self.firing().inputs.clone(), self.firing().outputs.clone());
        let transition = self.transition(self.firing().actor);
        let mut all = Vec::new();
        for (at, slot) in outputs.iter().enumerate() {
            let sources = if transition.kind == Kind::I { &inputs[at..=at] } else { &inputs[..] };
            let mut attributes = Vec::new();
            for (name, ty) in &self.model.places[slot.place].attributes {
                let value = self.inherited(sources, name, *ty, transition.head.span);
                if self.is_named_in_action(at, name) {
                    self.each_distinct(slot, |this, index| {
                        this.new_location(at, name, index)
                            .into_iter()
                            .for_each(|location| this.write(&location, value.words, transition.head.span));
                    });
                }
                attributes.push((name.as_str(), value));
            }
            all.push(attributes);
        }
        self.firing_mut().inherited = all;
    }

    /// The attributes that FI has so far left for the tokens of a port.
    pub(super) fn new_attributes(&mut self, at: usize, port: &Port) -> Attributes<'m> {
        let mut attributes = self.firing().inherited[at].clone();
        for (name, value) in &mut attributes {
            if self.is_named_in_action(at, name)
                && let Some(location) = self.new_location(at, name, port.index)
            {
                *value = self.new_attribute(&location, name);
            }
        }
        attributes
    }
}
