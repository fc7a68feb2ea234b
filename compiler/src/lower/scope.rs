//! The function being lowered: what its names mean, and on whose behalf it runs.

use super::Lowering;
use super::code::{Address, Code, Gap, NOT_NEGATIVE, Operand, Words};
use super::exploring::Seam;
use super::faults::Escape;
use super::layout::instances;
use super::machine::{Branch, Interval};
use super::net::Firing;
use super::symmetry::Registers;
use super::values::{Callee, Val};
use super::waiting::Solving;
use super::watch::Reader;
use crate::ir::Body;
use crate::model::{Head, LocalId};
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::{Diagnostic, Span, Type, header};
use std::collections::HashMap;

/// Rules and functions are expanded where they are used, up to this many operations in all.
const MOST_OPERATIONS: usize = 50_000_000;

/// A function of the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Initialise,
    /// Sets up the things in this range of the list that `setup` makes.
    SetUp(usize, usize),
    Run,
    /// Runs a process, given its number, from this range of the processes.
    Dispatch(usize, usize),
    Process(usize),
    /// Starts the transition of this process out of turn.
    EagerStart(usize),
    Settle,
    /// Brings an instance of this average up to `NOW`.
    Integrate(usize),
    /// Counts a member of this census anew.
    Recount(usize),
    Survey,
    /// Brings an instance of this probe up to a time.
    Follow(usize),
    Def(Callee),
}

#[derive(Default)]
pub struct Scope<'m> {
    pub locals: HashMap<LocalId, Val>,
    /// The attributes of the tokens that `get` has bound, and with `None` of the one that is arriving.
    pub tokens: HashMap<Option<LocalId>, Vec<(&'m str, Val)>>,
    pub own: Option<Own>,
    pub process: Option<usize>,
    /// The name of the innermost rule.
    pub rule: Option<&'m str>,
    /// The `put` or `get` that is moving a token.
    pub mover: Option<horolog_vm::Span>,
    pub stream: Option<Stream>,
    /// What `CT` is, where that is not `NOW`.
    pub clock: Option<Words>,
    /// The configured delays of the expression so far, if it is charged.
    pub cost: Option<Interval>,
    /// Whether statements are free of configured delays.
    pub free: bool,
    /// Who must hear of a change in what is read.
    pub reader: Option<Reader>,
    pub solving: Option<Solving>,
    pub escape: Option<Escape>,
    /// While asking whether a loop is busy, where to go on meeting what only running it can decide.
    pub undecidable: Option<Label>,
    /// How many binders of an expression enclose this point.
    pub quantifiers: u32,
    pub branch: Option<Branch>,
    pub firing: Firing<'m>,
    /// In FI, where `halt` goes.
    pub action_end: Option<Label>,
    /// For an agent, the blocks that suspend and resume at each point after 0.
    pub suspensions: Vec<(Label, Label)>,
    pub seams: Vec<Seam>,
    pub widen: Option<Label>,
    /// For a search: the registers that are known to name members of symmetric sorts.
    pub members: Registers,
    /// How many charges and ways out, other than faults, have been lowered. To skip one can show.
    pub side_effects: u32,
}

/// The instance that a function runs for.
#[derive(Clone)]
pub struct Own {
    pub instance: Reg,
    pub types: Vec<Type>,
    pub indices: Vec<Reg>,
}

#[derive(Clone, Copy)]
pub enum Stream {
    /// That of this process, for the function's own instance.
    Process(usize),
    /// That of an instance of a place.
    Place(usize, Reg),
    At(Address),
}

impl<'m> Lowering<'m> {
    /// The number of a routine's function, which is lowered in due course.
    pub fn routine(&mut self, routine: Routine) -> u32 {
        *self.routines.entry(routine).or_insert_with_key(|routine| {
            self.wanted.push((routine.clone(), self.bodies.len() as u32));
            self.bodies.push(Body::default());
            self.bodies.len() as u32 - 1
        })
    }

    pub fn call_routine(&mut self, routine: Routine, args: &[Reg]) -> Reg {
        let function = self.routine(routine);
        self.code.call(function, args)
    }

    pub fn lower_routine(&mut self, routine: Routine) -> Body {
        match routine {
            Routine::Initialise => self.initialise(),
            Routine::SetUp(from, to) => self.set_up(from..to),
            Routine::Run if self.is_exploring() => self.single_turn(),
            Routine::Run => self.stepping_loop(),
            Routine::Dispatch(from, to) => self.dispatcher(from..to),
            Routine::Process(process) => self.process(process),
            Routine::EagerStart(process) => self.eager_start(process),
            Routine::Settle => self.settle(),
            Routine::Integrate(average) => self.integrate(average),
            Routine::Recount(census) => self.recount(census),
            Routine::Survey => self.survey(),
            Routine::Follow(probe) => self.follow(probe),
            Routine::Def(callee) => self.def_function(callee),
        }
    }

    pub fn function(&mut self, name: String, params: u32, body: impl FnOnce(&mut Self)) -> Body {
        self.code = Code::new(name, params, !self.options.unoptimised);
        self.scope = Scope::default();
        body(self);
        self.size += self.code.size();
        std::mem::take(&mut self.code).finish()
    }

    /// Whether there is room to expand one more use of a rule or function.
    pub fn may_expand(&mut self, span: Span) -> bool {
        let fits = self.size + self.code.size() < MOST_OPERATIONS;
        if !fits && self.errors.is_empty() {
            let title = format!("with its rules expanded, the model has more than {MOST_OPERATIONS} operations");
            self.reject(Diagnostic::error(title).at(span));
        }
        fits
    }

    /// Makes the function's work that of one instance of a family.
    pub fn enter_instance(&mut self, types: &[Type], names: &[LocalId], instance: Reg) {
        let count = instances(types);
        let instance =
            if count == 1 { self.code.constant(0) } else { self.code.variable_within(instance, (0, count as i64 - 1)) };
        let indices = self.indices_of(types, instance);
        self.scope.locals.extend(names.iter().zip(&indices).map(|(name, index)| (*name, Val::word(*index))));
        self.scope.own = Some(Own { instance, types: types.to_vec(), indices });
    }

    pub fn own_instance(&mut self) -> Reg {
        self.scope.own.as_ref().map(|own| own.instance).unwrap_or_else(|| self.code.constant(0))
    }

    pub fn with_locals<T>(&mut self, bound: Vec<(LocalId, Val)>, body: impl FnOnce(&mut Self) -> T) -> T {
        bound.iter().for_each(|(name, value)| self.note_local(*name, value.low()));
        let hidden: Vec<_> =
            bound.into_iter().map(|(name, value)| (name, self.scope.locals.insert(name, value))).collect();
        let result = body(self);
        self.scope.locals.extend(hidden.into_iter().filter_map(|(name, value)| Some((name, value?))));
        result
    }

    /// Lowers something that a declaration says of one of its instances.
    pub fn with_indices<T>(&mut self, head: &Head, instance: Reg, body: impl FnOnce(&mut Self) -> T) -> T {
        let indices = self.indices_of(&head.family.indices, instance);
        self.with_locals(head.indices.iter().copied().zip(indices.into_iter().map(Val::word)).collect(), body)
    }

    /// Lowers `body` with one part of the scope changed.
    pub fn with<P, T>(
        &mut self,
        part: for<'a> fn(&'a mut Scope<'m>) -> &'a mut P,
        value: P,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(part(&mut self.scope), value);
        let result = body(self);
        *part(&mut self.scope) = outer;
        result
    }

    pub fn uncharged<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.with(|scope| &mut scope.cost, None, body)
    }

    pub fn fill<T>(&mut self, gap: Gap, body: impl FnOnce(&mut Self) -> T) -> T {
        let back = self.code.divert(Some(gap.start));
        let result = body(self);
        self.code.jump(gap.end);
        self.code.divert(back);
        result
    }

    /// Lowers `body` to run unless the condition holds.
    pub fn unless(&mut self, a: impl Operand, condition: Condition, b: impl Operand, body: impl FnOnce(&mut Self)) {
        let (a, b) = (a.register(&mut self.code), b.register(&mut self.code));
        match self.code.decided(a, condition, b) {
            Some(true) => {}
            Some(false) => body(self),
            None => {
                let done = self.code.label();
                self.code.branch(a, condition, b, done);
                body(self);
                self.code.place(done);
            }
        }
    }

    /// Lowers `body` to run if the word is not 0.
    pub fn when(&mut self, test: Reg, body: impl FnOnce(&mut Self)) {
        self.unless(test, Condition::Eq, 0, body);
    }

    /// Runs `body` for each integer from `lo` to `hi`.
    pub fn count(&mut self, lo: impl Operand, hi: impl Operand, body: impl FnOnce(&mut Self, Reg)) {
        let (lo, hi) = (lo.register(&mut self.code), hi.register(&mut self.code));
        if lo == hi {
            return body(self, lo);
        }
        self.unless(hi, Condition::Lt, lo, |this| {
            let (counter, top) = (this.code.variable_from(lo), this.code.label());
            this.code.place(top);
            let value = this.code.variable_within(counter, (this.code.bounds(lo).0, this.code.bounds(hi).1));
            body(this, value);
            let next = this.code.add(value, 1);
            this.code.assign(counter, next);
            this.code.branch(value, Condition::Lt, hi, top);
        });
    }

    pub fn wide_clock(&self) -> bool {
        self.known.scale.wide && !self.model.discrete
    }

    pub fn now(&mut self) -> Words {
        let from = self.code.fixed(header::NOW);
        let now = self.code.load_words(from, self.wide_clock());
        self.code.bound(now.top(), NOT_NEGATIVE);
        now
    }

    /// The value of `CT`.
    pub fn clock(&mut self) -> Words {
        match self.scope.clock {
            Some(clock) => clock.map(|word| self.code.settled(word)),
            None => self.now(),
        }
    }
}
