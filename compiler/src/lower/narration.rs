//! The remarks of a program that is lowered to be viewed. See [`horolog_vm::remark`].

use super::Lowering;
use super::code::{Address, Words};
use super::faults::Escape;
use super::layout::instances;
use super::waiting::Guard;
use crate::model::{Actor, Expr, Head, PlaceId};
use crate::walk;
use horolog_vm::op::{Label, Reg};
use horolog_vm::program::ProcessKind;
use horolog_vm::remark::{MOST_LISTED, Topic};
use horolog_vm::service::Service;
use horolog_vm::{Span, Type, header};

fn is_listed(indices: &[Type]) -> bool {
    instances(indices) <= MOST_LISTED
}

impl<'m> Lowering<'m> {
    pub fn remark(&mut self, topic: Topic, span: Span, numbers: &[Reg], value: Option<Words>) {
        if !self.options.narrating {
            return;
        }
        if let Some(value) = value {
            let ([low, high], details) = (self.code.pair(value), self.code.fixed(header::DETAILS));
            self.code.store_words(details, Words { low, high: Some(high) });
        }
        let site = self.code.constant(self.program.remarks.len() as i64);
        let [first, second] = [0, 1].map(|at| numbers.get(at).copied().unwrap_or(site));
        self.program.remarks.push((topic, span));
        self.code.service(Service::Remark, &[site, first, second]);
    }

    /// Remarks only for a process of this kind.
    pub fn remark_as(&mut self, kind: ProcessKind, topic: Topic, span: Span, value: Option<Words>) {
        if self.scope.process.is_some_and(|process| self.program.processes[process].kind == kind) {
            self.remark(topic, span, &[], value);
        }
    }

    pub fn mention(&mut self, topic: Topic) {
        self.remark(topic, Span::default(), &[], None);
    }

    /// `firing` is where its start is kept.
    pub fn remark_on_firing(&mut self, topic: Topic, firing: Option<Address>, interrupted: Option<Reg>) {
        if self.options.narrating {
            let firing = firing.map(|firing| self.code.pointer(firing));
            let numbers = [firing, interrupted].map(|number| number.unwrap_or_else(|| self.code.constant(0)));
            self.remark(topic, Span::default(), &numbers, None);
        }
    }

    /// Whether a place or a transition has a gauge. A page shows the statistics of all that it lists.
    pub fn is_measured(&self, head: &Head, reported: bool) -> bool {
        reported || self.options.narrating && is_listed(&head.family.indices)
    }

    /// Whether the tokens of a place are told of one by one.
    pub fn narrates_tokens(&self, place: PlaceId) -> bool {
        let place = &self.model.places[place];
        self.options.narrating && !place.attributes.is_empty() && is_listed(&place.head.family.indices)
    }

    /// Lowers a test that names `obstacle` if it fails. It keeps its own way out, by which guards are solved for time.
    pub fn overcome(&mut self, obstacle: Topic, span: Span, test: impl FnOnce(&mut Self)) {
        self.remark(obstacle, span, &[], None);
        test(self);
        self.mention(Topic::Clear);
    }

    /// Tells where the arcs of a transition's instance lead, as far as that is fixed.
    pub fn narrate_arcs(&mut self, actor: usize, instance: Reg) {
        let Actor::Transition(transition) = &self.model.actors[actor] else { return };
        if !self.options.narrating || !is_listed(&transition.head.family.indices) {
            return;
        }
        for (arc, position) in transition.inputs.iter().chain(&transition.outputs).zip(0..) {
            let is_fixed = self.usage.exprs(&arc.place.args).is_fixed();
            if !is_fixed || !is_listed(&self.model.places[arc.place.place].head.family.indices) {
                continue;
            }
            let tell = |this: &mut Self| {
                this.unless_faulty(|this| {
                    let (topic, port) = (Topic::Arc { actor: actor as u32, arc: position }, this.port(&arc.place));
                    this.remark(topic, arc.place.span, &[instance, port.index], None);
                });
            };
            match &arc.each {
                Some(binder) => self.unless_faulty(|this| this.quantify(binder, tell)),
                None => tell(self),
            }
        }
    }

    /// The capacity of a place, unless its declaration shows that.
    pub fn capacity_to_narrate(&self, place: PlaceId) -> Option<&'m Expr> {
        let capacity = self.model.places[place].capacity.as_ref();
        capacity.filter(|capacity| self.options.narrating && walk::constant(capacity).is_none())
    }

    pub fn narrate_capacity(&mut self, place: PlaceId, instance: Reg) {
        let Some(capacity) = self.capacity_to_narrate(place) else { return };
        self.unless_faulty(|this| {
            let room = this.scalar(capacity);
            this.remark(Topic::Capacity(place as u32), capacity.span, &[instance, room], None);
        });
    }

    /// Tells of each instant at which a condition becomes true. Where it would fault, it is false.
    pub fn look_for(&mut self, goal: &'m Expr) {
        let (guard, top) =
            (Guard { span: goal.span, timed: self.usage.expr(goal).clock, lenient: false }, self.code.label());
        let test = |this: &mut Self, fails: Label| {
            this.with(|scope| &mut scope.escape, Some(Escape::Always(fails)), |this| this.require(goal, fails));
        };
        self.code.place(top);
        self.wait_until(guard, None, test);
        self.mention(Topic::Goal);
        self.wait_until(guard, None, |this, holds| {
            let fails = this.code.label();
            test(this, fails);
            this.code.jump(holds);
            this.code.place(fails);
        });
        self.code.jump(top);
    }

    fn unless_faulty(&mut self, body: impl FnOnce(&mut Self)) {
        let done = self.code.label();
        self.with(|scope| &mut scope.escape, Some(Escape::Always(done)), body);
        self.code.place(done);
    }
}
