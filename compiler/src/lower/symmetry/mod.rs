//! Notes, while a model is lowered for a search, where members of its symmetric sorts are kept, and gives up the
//! sorts whose order the code could show.

mod export;
mod registers;

pub use registers::Registers;

use super::Lowering;
use super::code::Checked;
use super::layout::instances;
use super::values::{Class, Val};
use crate::ir::Body;
use crate::model::{Binder, Domain, Expr, LocalId, PlaceId};
use crate::symmetry::SortId;
use crate::walk;
use horolog_vm::exploring::ORDER_SHOWS;
use horolog_vm::op::Reg;
use horolog_vm::program::{Field, Reason};
use horolog_vm::symmetry::{Coding, Digit};
use horolog_vm::types::UNDEF;
use horolog_vm::{Span, Type};
use registers::Holding;
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

#[derive(Default)]
pub struct Renamings {
    given_up: BTreeSet<SortId>,
    /// By the process whose coroutine has them.
    registers: HashMap<usize, Registers>,
    ports: Vec<SavedPort>,
    /// Whether the updates of some block wait on the heap.
    pub lists_updates: bool,
}

/// A word of a firing that holds the instance of a place, while its process is at some points.
pub struct SavedPort {
    pub process: usize,
    pub points: RangeInclusive<i64>,
    pub firing: Field,
    pub word: u32,
    pub place: PlaceId,
}

impl<'m> Lowering<'m> {
    fn value_coding(&self, sort: Option<SortId>) -> Coding {
        let Some(sort) = sort else { return Coding::default() };
        let ty = self.sorts.types[sort];
        let least = ty.bounds().unwrap_or_default().0;
        Coding { least, count: instances(&[ty]), digits: vec![Digit { sort, weight: 1 }] }
    }

    /// Of the instances over indices of these types, which are of these sorts.
    fn instance_coding(&mut self, types: &[Type], sorts: Vec<Option<SortId>>) -> Coding {
        let mut digits = Vec::new();
        for (at, sort) in sorts.into_iter().enumerate().filter_map(|(at, sort)| Some((at, sort?))) {
            if types.get(at) == Some(&self.sorts.types[sort]) && u32::try_from(instances(types)).is_ok() {
                digits.push(Digit { sort, weight: instances(&types[at + 1..]).max(1) as u32 });
            } else {
                self.renamings.given_up.insert(sort);
            }
        }
        Coding { least: 0, count: instances(types), digits }
    }

    fn named_coding(&mut self, types: &[Type], names: &[LocalId]) -> Coding {
        self.instance_coding(types, names.iter().map(|name| self.sorts.of_local(*name)).collect())
    }

    fn process_coding(&mut self, process: usize) -> Coding {
        let planned = &self.plan.processes[process];
        self.named_coding(&planned.indices.clone(), &planned.names.clone())
    }

    fn note_coded(&mut self, register: Reg, coding: Coding) {
        if !coding.digits.is_empty() && self.code.known(register).is_none() {
            self.scope.members.add(register, Holding::Coded(coding));
        }
    }

    pub fn note_member(&mut self, expr: &Expr, register: Reg) {
        self.note_coded(register, self.value_coding(self.sorts.of_expr(expr)));
    }

    pub fn note_local(&mut self, name: LocalId, register: Reg) {
        self.note_coded(register, self.value_coding(self.sorts.of_local(name)));
    }

    pub fn note_instance(&mut self, types: &[Type], args: &[Expr], instance: Reg) {
        let coding = self.instance_coding(types, args.iter().map(|arg| self.sorts.of_expr(arg)).collect());
        self.note_coded(instance, coding);
    }

    pub fn note_own_instance(&mut self, process: usize, instance: Reg) {
        let coding = self.process_coding(process);
        self.note_coded(instance, coding);
    }

    /// A variable that starts as a copy of a register.
    pub fn kept_copy(&mut self, register: Reg) -> Reg {
        let copy = self.code.variable_from(register);
        if let Some(holding) = self.scope.members.get(register).cloned() {
            self.scope.members.add(copy, holding);
        }
        copy
    }

    /// Gives a variable a value that will not be read, and that no renaming changes.
    pub fn blank_out(&mut self, variable: Reg) {
        self.code.assign(variable, if self.scope.members.get(variable).is_some() { UNDEF } else { 0 });
    }

    /// Goes after the function of a coroutine has been lowered.
    pub fn note_coroutine(&mut self, process: usize, body: &Body) {
        if !self.sorts.types.is_empty() {
            self.renamings.registers.insert(process, std::mem::take(&mut self.scope.members).spread(body));
        }
    }

    pub fn note_saved_port(&mut self, port: SavedPort) {
        self.renamings.ports.push(port);
    }

    fn give_up_names(&mut self, names: impl IntoIterator<Item = LocalId>) {
        self.renamings.given_up.extend(names.into_iter().filter_map(|name| self.sorts.of_local(name)));
    }

    /// For a place whose instance is kept where a renaming cannot find it.
    pub fn give_up_indices_of(&mut self, place: PlaceId) {
        self.give_up_names(self.model.places[place].head.indices.iter().copied());
    }

    /// For a binder whose order can show.
    pub fn give_up_domains(&mut self, binder: &Binder) {
        let sorted = binder.names.iter().filter(|(_, domain)| !matches!(domain, Domain::Set(_)));
        self.give_up_names(sorted.map(|(name, _)| *name));
    }

    /// Goes with each term of a `sum`. Integers of both signs may overflow in some orders alone, though not while their
    /// magnitudes add up. Gives the variable that holds those, if it takes one, which must start as 0.
    pub fn add_in_any_order(&mut self, binder: &Binder, term: Val, span: Span) -> Option<Reg> {
        let (least, most) = self.code.bounds(term.low());
        let is_renamed = binder.names.iter().any(|(name, _)| self.sorts.of_local(*name).is_some());
        (is_renamed && term.class == Class::Word && least < 0 && 0 < most).then(|| {
            let magnitudes = self.code.variable();
            let overflow = self.cold(|this| this.stop_uncovered(span, ORDER_SHOWS, "use `--no-symmetry`"));
            let zero = self.code.constant(0);
            let negated = self.code.operate(Checked::Sub, zero, term.low(), Some(overflow));
            let magnitude = self.code.max(term.low(), negated);
            let more = self.code.operate(Checked::Add, magnitudes, magnitude, Some(overflow));
            self.code.assign(magnitudes, more);
            magnitudes
        })
    }

    /// Lowers a quantifier that ends at the first candidate to settle it. The rest then cost nothing, and meet no fault.
    pub fn quantify_until_settled(&mut self, binder: &'m Binder, test: &'m Expr, body: impl FnOnce(&mut Self)) {
        let (sites, side_effects) = (self.program.sites.len(), self.scope.side_effects);
        self.quantify(binder, body);
        let mut stops = self.program.sites[sites..].iter().map(|site| &site.reason);
        let can_stop = stops.any(|reason| !matches!(reason, Reason::Fault { remedy: Some(_), .. }));
        let calls = || self.usage.exprs(walk::of_binder(binder).chain([test])).calls;
        if !self.sorts.types.is_empty() && (can_stop || self.scope.side_effects != side_effects || calls()) {
            self.give_up_domains(binder);
        }
    }
}
