//! Writes bodies by hand.

use horolog_compiler::ir::{Block, Body};
use horolog_vm::op::{Condition, Label, Op, Reg};

pub struct Builder {
    pub body: Body,
    pub current: Label,
}

impl Builder {
    pub fn new(name: &str, params: u32) -> Self {
        let blocks = vec![Block::default()];
        let body = Body { name: name.into(), params, registers: params, blocks, ..Body::default() };
        Self { body, current: Label(0) }
    }

    pub fn register(&mut self) -> Reg {
        self.body.registers += 1;
        Reg(self.body.registers - 1)
    }

    pub fn constant(&mut self, value: i64) -> Reg {
        let register = self.register();
        self.body.constants.insert(register, value);
        register
    }

    pub fn block(&mut self) -> Label {
        self.body.blocks.push(Block::default());
        Label(self.body.blocks.len() as u32 - 1)
    }

    pub fn push(&mut self, op: Op) {
        self.body.blocks[self.current.0 as usize].ops.push(op);
    }

    /// Adds an operation that writes a new register.
    pub fn value(&mut self, op: impl FnOnce(Reg) -> Op) -> Reg {
        let dst = self.register();
        self.push(op(dst));
        dst
    }

    /// Ends the current block, and goes on in `next`.
    pub fn jump(&mut self, target: Label, next: Label) {
        self.push(Op::Jump { target });
        self.current = next;
    }

    pub fn branch(&mut self, condition: Condition, a: Reg, b: i64, target: Label) {
        let b = self.constant(b);
        self.push(Op::Branch { condition, a, b, target });
    }

    pub fn add(&mut self, a: Reg, addend: i64) -> Reg {
        let b = self.constant(addend);
        self.value(|dst| Op::Add { dst, a, b })
    }

    pub fn load(&mut self, offset: u32) -> Reg {
        let base = self.constant(0);
        self.value(|dst| Op::Load { dst, base, offset })
    }

    pub fn store(&mut self, src: Reg, offset: u32) {
        let base = self.constant(0);
        self.push(Op::Store { src, base, offset });
    }

    pub fn call(&mut self, function: u32, args: &[Reg]) -> Reg {
        self.value(|dst| Op::Call { dst, function, args: args.into() })
    }

    /// Mixes a value into the word at an address.
    pub fn observe(&mut self, value: Reg, address: u32) {
        let (a, b) = (self.load(address), self.constant(0x1234_5679));
        let a = self.value(|dst| Op::Mul { dst, a, b });
        let mixed = self.value(|dst| Op::Add { dst, a, b: value });
        self.store(mixed, address);
    }

    /// Makes all NaNs alike, since arithmetic may give any.
    pub fn canonical_float(&mut self, a: Reg) -> Reg {
        let test = self.value(|dst| Op::Compare { dst, condition: Condition::FloatEq, a, b: a });
        let b = self.constant(f64::NAN.to_bits() as i64);
        self.value(|dst| Op::Select { dst, test, a, b })
    }

    pub fn finish(mut self) -> Body {
        let value = self.constant(0);
        self.push(Op::Return { value });
        self.body
    }
}
