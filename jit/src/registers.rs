//! Where the registers of a function live while it is translated, and whether as integers or as floats.

use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, StackSlot, StackSlotData, StackSlotKind, Type, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use horolog_vm::op::{Op, Reg};
use horolog_vm::program::Function;

#[derive(Clone, Copy)]
enum Home {
    Constant(i64),
    /// Every read follows a write with no label between them, so it is enough to keep the latest value.
    Local(Option<Value>),
    Variable(Variable),
    /// In a huge function, since Cranelift's variables take memory for each pair of a variable and a block.
    Stack(StackSlot),
}

pub struct Registers {
    homes: Vec<Home>,
    types: Vec<Type>,
}

impl Registers {
    pub fn new(
        function: &Function,
        is_label: impl Fn(usize) -> bool,
        huge: bool,
        builder: &mut FunctionBuilder,
    ) -> Self {
        let types = types(function);
        let mut homes = vec![Home::Local(None); types.len()];
        for &(register, value) in &function.constants {
            homes[register.0 as usize] = Home::Constant(value);
        }
        // For each register, the label that its latest write follows.
        let mut written_after = vec![None; types.len()];
        let mut label = 0;
        for (position, op) in function.code.iter().enumerate() {
            if is_label(position) {
                label = position;
            }
            op.for_each_read(|register| {
                let register = register.0 as usize;
                if matches!(homes[register], Home::Local(_)) && written_after[register] != Some(label) {
                    homes[register] = match huge {
                        true => Home::Stack(word_slot(builder)),
                        false => Home::Variable(builder.declare_var(types[register])),
                    };
                }
            });
            if let Some(register) = op.written() {
                written_after[register.0 as usize] = Some(label);
            }
        }
        Self { homes, types }
    }

    pub fn constant(&self, register: Reg) -> Option<i64> {
        match self.homes[register.0 as usize] {
            Home::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The type that takes no conversion to read or write.
    pub fn type_of(&self, register: Reg) -> Type {
        self.types[register.0 as usize]
    }

    pub fn read(&self, register: Reg, ty: Type, builder: &mut FunctionBuilder) -> Value {
        let value = match self.homes[register.0 as usize] {
            Home::Constant(bits) if ty == F64 => builder.ins().f64const(Ieee64::with_bits(bits as u64)),
            Home::Constant(value) => builder.ins().iconst(I64, value),
            Home::Local(value) => value.expect("a local register is written first"),
            Home::Variable(variable) => builder.use_var(variable),
            Home::Stack(slot) => builder.ins().stack_load(I64, ty, slot, 0),
        };
        convert(value, ty, builder)
    }

    pub fn write(&mut self, register: Reg, value: Value, builder: &mut FunctionBuilder) {
        let ty = self.type_of(register);
        match &mut self.homes[register.0 as usize] {
            Home::Constant(_) => unreachable!("verified bytecode writes no constant"),
            Home::Local(latest) => *latest = Some(value),
            &mut Home::Variable(variable) => {
                let value = convert(value, ty, builder);
                builder.def_var(variable, value);
            }
            &mut Home::Stack(slot) => _ = builder.ins().stack_store(I64, value, slot, 0),
        }
    }

    /// Reads a register as whichever type it has now.
    pub fn read_as_it_is(&self, register: Reg, builder: &mut FunctionBuilder) -> Value {
        match self.homes[register.0 as usize] {
            Home::Local(Some(value)) => value,
            Home::Constant(_) => self.read(register, I64, builder),
            _ => self.read(register, self.type_of(register), builder),
        }
    }
}

pub fn word_slot(builder: &mut FunctionBuilder) -> StackSlot {
    builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, I64.bytes(), 3))
}

fn convert(value: Value, ty: Type, builder: &mut FunctionBuilder) -> Value {
    if builder.func.dfg.value_type(value) == ty { value } else { builder.ins().bitcast(ty, MemFlagsData::new(), value) }
}

/// A register is a float if float operations use it and integer ones do not. One that operations only move about
/// takes after those that it is moved to or from. Any choice is correct, at the price of conversions.
fn types(function: &Function) -> Vec<Type> {
    let count = function.registers as usize;
    let mut types = vec![None; count];
    let mut copies = vec![Vec::new(); count];
    for op in &function.code {
        let mut used_as = |register: Reg, float: bool| {
            let ty = &mut types[register.0 as usize];
            *ty = Some(if float && *ty != Some(I64) { F64 } else { I64 });
        };
        let mut copied = |Reg(a): Reg, Reg(b): Reg| {
            copies[a as usize].push(b as usize);
            copies[b as usize].push(a as usize);
        };
        match *op {
            Op::Move { dst, src } => copied(dst, src),
            Op::Select { dst, test, a, b } => {
                used_as(test, false);
                copied(dst, a);
                copied(dst, b);
            }
            Op::Load { base, .. } | Op::Store { base, .. } => used_as(base, false),
            Op::Call { .. } | Op::Service { .. } | Op::Return { .. } => {}
            _ => {
                op.for_each_read(|register| used_as(register, op.reads_floats()));
                op.written().into_iter().for_each(|register| used_as(register, op.writes_float()));
            }
        }
    }
    // The constant 0 is both an integer and a float, and says nothing of where it is copied.
    for &(register, _) in &function.constants {
        types[register.0 as usize] = Some(I64);
    }
    let mut pending: Vec<usize> = (0..count).filter(|&register| types[register] == Some(F64)).collect();
    while let Some(register) = pending.pop() {
        for &copy in &copies[register] {
            if types[copy].is_none() {
                types[copy] = Some(F64);
                pending.push(copy);
            }
        }
    }
    types.into_iter().map(|ty| ty.unwrap_or(I64)).collect()
}
