//! Builds the body of one function, folding what is known as it goes.

mod arithmetic;
mod words;

pub use arithmetic::Checked;
pub use words::Words;

use crate::ir::{Block, Body};
use horolog_vm::op::{Condition, Label, Op, Reg};
use horolog_vm::service::Service;
use std::collections::{HashMap, HashSet};

/// The least and greatest value that a register can hold.
pub type Bounds = (i64, i64);
pub const ANY: Bounds = (i64::MIN, i64::MAX);
/// Of a `Float`, this says that its sign bit is clear.
pub const NOT_NEGATIVE: Bounds = (0, i64::MAX);

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Reg,
    pub offset: u32,
}

impl Address {
    pub fn new(base: Reg, offset: u32) -> Self {
        Self { base, offset }
    }

    pub fn plus(self, words: u32) -> Self {
        Self { offset: self.offset + words, ..self }
    }
}

/// A register, or a constant that is put in one.
pub trait Operand: Copy {
    fn register(self, code: &mut Code) -> Reg;
}

impl Operand for Reg {
    fn register(self, _: &mut Code) -> Reg {
        self
    }
}

impl Operand for i64 {
    fn register(self, code: &mut Code) -> Reg {
        code.constant(self)
    }
}

impl Operand for f64 {
    fn register(self, code: &mut Code) -> Reg {
        code.constant(self.to_bits() as i64)
    }
}

/// A register is written once, unless it came from [`Code::variable`].
#[derive(Default)]
pub struct Code {
    body: Body,
    /// `None` after an operation that ends a block.
    open: Option<Label>,
    bounds: Vec<Bounds>,
    constants: HashMap<i64, Reg>,
    /// Registers known to be another plus a constant.
    origins: HashMap<Reg, (Reg, i64)>,
    /// The blocks that touch what other processes can.
    visible: HashSet<Label>,
    tracks_bounds: bool,
    size: usize,
}

impl Code {
    pub fn new(name: String, params: u32, tracks_bounds: bool) -> Self {
        let body = Body { name, params, registers: params, ..Body::default() };
        let mut code = Self { body, bounds: vec![ANY; params as usize], tracks_bounds, ..Self::default() };
        code.open = Some(code.label());
        code
    }

    pub fn finish(mut self) -> Body {
        if self.open.is_some() {
            self.leave(0);
        }
        self.body
    }

    /// The number of operations so far.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn variable(&mut self) -> Reg {
        self.bounds.push(ANY);
        self.body.registers += 1;
        Reg(self.body.registers - 1)
    }

    pub fn variable_from(&mut self, value: impl Operand) -> Reg {
        let variable = self.variable();
        self.assign(variable, value);
        variable
    }

    pub fn constant(&mut self, value: i64) -> Reg {
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let register = self.variable();
        self.bounds[register.0 as usize] = (value, value);
        self.constants.insert(value, register);
        self.body.constants.insert(register, value);
        register
    }

    pub fn known(&self, register: Reg) -> Option<i64> {
        self.body.constants.get(&register).copied()
    }

    pub fn bounds(&self, register: Reg) -> Bounds {
        self.bounds[register.0 as usize]
    }

    /// Promises that the register is always within these bounds.
    pub fn bound(&mut self, register: Reg, (lo, hi): Bounds) -> Reg {
        if self.tracks_bounds && lo <= hi && self.known(register).is_none() {
            self.bounds[register.0 as usize] = (lo, hi);
        }
        register
    }

    /// The same value, known from here on to be within these bounds too.
    pub fn narrowed(&mut self, register: Reg, (lo, hi): Bounds) -> Reg {
        let known = self.bounds(register);
        if !self.tracks_bounds || self.known(register).is_some() || (lo <= known.0 && known.1 <= hi) {
            return register;
        }
        let copy = self.variable_from(register);
        self.origins.insert(copy, self.origin(register));
        self.bound(copy, (lo.max(known.0), hi.min(known.1)))
    }

    /// The register that this one is a constant more than, and that constant.
    pub fn origin(&self, register: Reg) -> (Reg, i64) {
        self.origins.get(&register).copied().unwrap_or((register, 0))
    }

    pub fn label(&mut self) -> Label {
        self.body.blocks.push(Block::default());
        Label(self.body.blocks.len() as u32 - 1)
    }

    pub fn cold_label(&mut self) -> Label {
        let label = self.label();
        self.body.blocks[label.0 as usize].cold = true;
        label
    }

    /// Whether the last operation lets control go on.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Goes on in the block of this label, falling into it.
    pub fn place(&mut self, label: Label) {
        if self.open.is_some() {
            self.jump(label);
        }
        self.open = Some(label);
    }

    /// Leaves the open block as it is and goes on in another. Gives what to pass to come back.
    pub fn divert(&mut self, to: Option<Label>) -> Option<Label> {
        std::mem::replace(&mut self.open, to)
    }

    pub fn mark_visible(&mut self) {
        self.visible.extend(self.open);
    }

    /// Whether control can come from a label to a visible block, or to one other, before it leaves the function.
    pub fn reaches_visible(&self, start: Label, other: Label) -> bool {
        let (mut seen, mut pending) = (HashSet::from([start]), vec![start]);
        while let Some(block) = pending.pop() {
            if block == other || self.visible.contains(&block) {
                return true;
            }
            for op in &self.body.blocks[block.0 as usize].ops {
                op.for_each_target(|target| pending.extend(seen.insert(target).then_some(target)));
            }
        }
        false
    }

    /// Leaves room here for code that depends on what is lowered next.
    pub fn gap(&mut self) -> Gap {
        let gap = Gap { start: self.label(), end: self.label() };
        self.jump(gap.start);
        self.place(gap.end);
        gap
    }

    pub fn emit(&mut self, op: Op) {
        let block = self.open.unwrap_or_else(|| self.label());
        self.open = (!op.ends_block()).then_some(block);
        self.body.blocks[block.0 as usize].ops.push(op);
        self.size += 1;
    }

    pub fn assign(&mut self, dst: Reg, value: impl Operand) {
        let src = value.register(self);
        self.emit(Op::Move { dst, src });
    }

    pub fn jump(&mut self, target: Label) {
        self.emit(Op::Jump { target });
    }

    pub fn branch(&mut self, a: impl Operand, condition: Condition, b: impl Operand, target: Label) {
        let (a, b) = (a.register(self), b.register(self));
        match self.decided(a, condition, b) {
            Some(true) => self.jump(target),
            Some(false) => {}
            None => self.emit(Op::Branch { condition, a, b, target }),
        }
    }

    /// Whether the condition always holds, or never.
    pub fn decided(&self, a: Reg, condition: Condition, b: Reg) -> Option<bool> {
        let (x, y) = (self.bounds(a), self.bounds(b));
        if let (Some(a), Some(b)) = (self.known(a), self.known(b)) {
            return Some(condition.holds(a, b));
        }
        let either = |always: bool, never: bool| (always || never).then_some(always);
        let unsigned = x.0 >= 0 && y.0 >= 0;
        match condition {
            Condition::Eq => either(a == b, x.1 < y.0 || y.1 < x.0),
            Condition::Ne => self.decided(a, Condition::Eq, b).map(|equal| !equal),
            Condition::Lt => either(x.1 < y.0, x.0 >= y.1 || a == b),
            Condition::Le => either(x.1 <= y.0 || a == b, x.0 > y.1),
            Condition::Below if unsigned => self.decided(a, Condition::Lt, b),
            Condition::BelowEq if unsigned => self.decided(a, Condition::Le, b),
            Condition::FloatLt if x.0 >= 0 && y == (0, 0) => Some(false),
            _ => None,
        }
    }

    pub fn switch(&mut self, index: Reg, targets: Vec<Label>) {
        self.emit(Op::Switch { index, targets: targets.into() });
    }

    pub fn leave(&mut self, value: impl Operand) {
        let value = value.register(self);
        self.emit(Op::Return { value });
    }

    pub fn call(&mut self, function: u32, args: &[Reg]) -> Reg {
        let dst = self.variable();
        self.emit(Op::Call { dst, function, args: args.into() });
        dst
    }

    pub fn service(&mut self, service: Service, args: &[Reg]) -> Reg {
        let dst = self.variable();
        self.emit(Op::Service { dst, service, args: args.into() });
        dst
    }

    pub fn fixed(&mut self, address: u32) -> Address {
        Address::new(self.constant(0), address)
    }

    /// An address as a value.
    pub fn pointer(&mut self, address: Address) -> Reg {
        self.add(address.base, i64::from(address.offset))
    }

    pub fn load(&mut self, from: Address) -> Reg {
        let dst = self.variable();
        self.emit(Op::Load { dst, base: from.base, offset: from.offset });
        dst
    }

    pub fn load_fixed(&mut self, address: u32) -> Reg {
        let from = self.fixed(address);
        self.load(from)
    }

    pub fn store(&mut self, to: Address, value: impl Operand) {
        let src = value.register(self);
        self.emit(Op::Store { src, base: to.base, offset: to.offset });
    }

    /// Adds to a word in memory, and gives the sum.
    pub fn increase(&mut self, at: Address, by: impl Operand) -> Reg {
        let old = self.load(at);
        let new = self.add(old, by);
        self.store(at, new);
        new
    }

    pub fn increase_float(&mut self, at: Address, by: Reg) {
        let old = self.load(at);
        let new = self.float_add(old, by);
        self.store(at, new);
    }
}

/// See [`Code::gap`]. Each must be filled once.
#[must_use]
pub struct Gap {
    pub start: Label,
    pub end: Label,
}
