//! Translates one function of bytecode to Cranelift's instructions.

use crate::arithmetic::{self, Integer, Part};
use crate::convention::{self, Convention, EXHAUSTED, RETURNED, STOPPED};
use crate::registers::{Registers, word_slot};
use crate::services;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{
    Block, BlockArg, FuncRef, InstBuilder, JumpTableData, MemFlagsData, SigRef, StackSlot, Type, Value,
};
use cranelift_frontend::{FunctionBuilder, Variable};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use horolog_vm::Machine;
use horolog_vm::op::{Condition, Label, Op, Reg};
use horolog_vm::program::Function;
use horolog_vm::service::{Effect, Service};
use std::collections::HashMap;

/// A `Switch` with no more targets than this is faster as comparisons.
const MOST_COMPARED_TARGETS: usize = 5;
const WORD_SHIFT: i64 = 3;

/// The functions of the program, by number.
pub struct Callees<'a> {
    pub module: &'a mut JITModule,
    pub ids: &'a [FuncId],
    pub conventions: &'a [Convention],
}

#[derive(Clone, Copy)]
struct Target {
    block: Block,
    /// Whether something jumps back to it, so that not all its predecessors are known when it starts.
    looped: bool,
}

struct Translator<'a> {
    builder: FunctionBuilder<'a>,
    callees: Callees<'a>,
    convention: Convention,
    registers: Registers,
    /// For each position where a block starts.
    targets: Vec<Option<Target>>,
    /// Whether the operation in hand is in the cold part.
    cold: bool,
    machine: Value,
    memory: Variable,
    /// Where a service that grows memory leaves its address.
    moved_memory: Option<StackSlot>,
    /// Leaves the function with the status that it is given.
    unwind: Option<Block>,
    imports: HashMap<u32, FuncRef>,
    service_signatures: HashMap<usize, SigRef>,
}

pub fn translate<'a>(
    function: &Function,
    convention: Convention,
    huge: bool,
    mut builder: FunctionBuilder<'a>,
    callees: Callees<'a>,
) {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let params = builder.block_params(entry).to_vec();
    let memory = builder.declare_var(I64);
    builder.def_var(memory, params[1]);
    let targets = find_targets(function, &mut builder);
    let mut registers = Registers::new(function, |position| targets[position].is_some(), huge, &mut builder);
    for (register, &value) in (0..).zip(&params[2..]) {
        registers.write(Reg(register), value, &mut builder);
    }
    let translator = Translator {
        builder,
        callees,
        convention,
        registers,
        targets,
        cold: false,
        machine: params[0],
        memory,
        moved_memory: None,
        unwind: None,
        imports: HashMap::new(),
        service_signatures: HashMap::new(),
    };
    translator.body(function);
}

fn find_targets(function: &Function, builder: &mut FunctionBuilder) -> Vec<Option<Target>> {
    let mut targets = vec![None; function.code.len()];
    for (position, op) in function.code.iter().enumerate() {
        let mut start_block = |at: usize| {
            let target = targets[at].get_or_insert_with(|| Target { block: builder.create_block(), looped: false });
            target.looped |= at <= position;
        };
        op.for_each_target(|label| start_block(label.0 as usize));
        if op.ends_block() && position + 1 < function.code.len() {
            start_block(position + 1);
        }
    }
    targets
}

impl Translator<'_> {
    fn body(mut self, function: &Function) {
        let mut falls_through = true;
        for (position, op) in function.code.iter().enumerate() {
            self.cold = position >= function.cold as usize;
            if let Some(Target { block, looped }) = self.targets[position] {
                if falls_through {
                    self.builder.ins().jump(block, &[]);
                }
                self.start(block);
                if !looped {
                    self.builder.seal_block(block);
                }
            }
            self.operation(op);
            falls_through = !op.ends_block();
        }
        if let Some(unwind) = self.unwind {
            self.cold = true;
            self.start(unwind);
            let status = self.builder.block_params(unwind)[0];
            // The caller looks at nothing but the status.
            self.leave(status, status, status);
        }
        self.builder.seal_all_blocks();
        self.builder.finalize(self.callees.module.target_config());
    }

    fn operation(&mut self, op: &Op) {
        // One instruction on operands of one type.
        macro_rules! with {
            ($ty:ident $($operand:ident),* => $method:ident) => {{
                $(let $operand = self.read($operand, $ty);)*
                self.builder.ins().$method($($operand),*)
            }};
        }
        let value = match *op {
            Op::Move { dst, src } => match self.registers.constant(src) {
                Some(_) => self.read(src, self.registers.type_of(dst)),
                None => self.registers.read_as_it_is(src, &mut self.builder),
            },
            Op::Add { a, b, .. } => with!(I64 a, b => iadd),
            Op::Sub { a, b, .. } => with!(I64 a, b => isub),
            Op::Mul { a, b, .. } => with!(I64 a, b => imul),
            Op::AddChecked { a, b, overflow, .. } => self.checked(a, b, overflow, arithmetic::add_checked),
            Op::SubChecked { a, b, overflow, .. } => self.checked(a, b, overflow, arithmetic::sub_checked),
            Op::MulChecked { a, b, overflow, .. } => {
                self.checked(a, b, overflow, |builder, a, b| builder.ins().smul_overflow(a, b.value))
            }
            Op::DivFloor { a, b, .. } => self.divide(a, b, Part::Quotient, arithmetic::divide_floor),
            Op::ModFloor { a, b, .. } => self.divide(a, b, Part::Remainder, arithmetic::divide_floor),
            Op::DivUnsigned { a, b, .. } => self.divide(a, b, Part::Quotient, arithmetic::divide_unsigned),
            Op::ModUnsigned { a, b, .. } => self.divide(a, b, Part::Remainder, arithmetic::divide_unsigned),
            Op::And { a, b, .. } => with!(I64 a, b => band),
            Op::Or { a, b, .. } => with!(I64 a, b => bor),
            Op::Xor { a, b, .. } => with!(I64 a, b => bxor),
            Op::ShiftLeft { a, b, .. } => with!(I64 a, b => ishl),
            Op::ShiftRight { a, b, .. } => with!(I64 a, b => sshr),
            Op::Compare { condition, a, b, .. } => {
                let holds = self.compare(op, condition, a, b);
                self.builder.ins().uextend(I64, holds)
            }
            Op::Select { dst, test, a, b } => {
                let ty = self.registers.type_of(dst);
                let (test, a, b) = (self.read(test, I64), self.read(a, ty), self.read(b, ty));
                self.builder.ins().select(test, a, b)
            }
            Op::FloatAdd { a, b, .. } => with!(F64 a, b => fadd),
            Op::FloatSub { a, b, .. } => with!(F64 a, b => fsub),
            Op::FloatMul { a, b, .. } => with!(F64 a, b => fmul),
            Op::FloatDiv { a, b, .. } => with!(F64 a, b => fdiv),
            Op::FloatMin { a, b, .. } | Op::FloatMax { a, b, .. } => {
                let (a, b) = (self.read(a, F64), self.read(b, F64));
                let order = if matches!(op, Op::FloatMin { .. }) { (a, b) } else { (b, a) };
                arithmetic::pick_float(&mut self.builder, order, a, b)
            }
            Op::FloatSqrt { src, .. } => with!(F64 src => sqrt),
            Op::FloatFloor { src, .. } => with!(F64 src => floor),
            Op::IntToFloat { src, .. } => {
                let src = self.read(src, I64);
                self.builder.ins().fcvt_from_sint(F64, src)
            }
            Op::FloatToInt { src, .. } => {
                let src = self.read(src, F64);
                arithmetic::float_to_int(&mut self.builder, src)
            }
            Op::Load { dst, base, offset } => {
                let (pointer, displacement) = self.address(base, offset);
                self.builder.ins().load(self.registers.type_of(dst), MemFlagsData::trusted(), pointer, displacement)
            }
            Op::Call { function, ref args, .. } => self.call(function, args),
            Op::Service { service, ref args, .. } => self.service(service, args),
            Op::Store { src, base, offset } => {
                let src = self.registers.read_as_it_is(src, &mut self.builder);
                let (pointer, displacement) = self.address(base, offset);
                self.builder.ins().store(MemFlagsData::trusted(), src, pointer, displacement);
                return;
            }
            Op::Jump { target } => return self.jump(target),
            Op::Branch { condition, a, b, target } => {
                let holds = self.compare(op, condition, a, b);
                return self.branch(holds, self.block(target), &[]);
            }
            Op::Switch { index, ref targets } => return self.switch(index, targets),
            Op::Return { value } => {
                let (value, status) = (self.read(value, I64), self.integer(RETURNED));
                let memory = self.builder.use_var(self.memory);
                return self.leave(value, status, memory);
            }
            Op::Stop { site } => {
                let (unwind, status) = (self.unwind(), self.integer(STOPPED + i64::from(site)));
                self.builder.ins().jump(unwind, &[status.into()]);
                return;
            }
        };
        self.registers.write(op.written().expect("the others have returned"), value, &mut self.builder);
    }

    fn read(&mut self, register: Reg, ty: Type) -> Value {
        self.registers.read(register, ty, &mut self.builder)
    }

    fn integer(&mut self, value: i64) -> Value {
        self.builder.ins().iconst(I64, value)
    }

    fn operands(&mut self, a: Reg, b: Reg) -> (Value, Integer) {
        (self.read(a, I64), Integer { value: self.read(b, I64), constant: self.registers.constant(b) })
    }

    fn compare(&mut self, op: &Op, condition: Condition, a: Reg, b: Reg) -> Value {
        let ty = if op.reads_floats() { F64 } else { I64 };
        let (a, b) = (self.read(a, ty), self.read(b, ty));
        arithmetic::compare(&mut self.builder, condition, a, b)
    }

    fn checked(
        &mut self,
        a: Reg,
        b: Reg,
        overflow: Label,
        build: fn(&mut FunctionBuilder, Value, Integer) -> (Value, Value),
    ) -> Value {
        let (a, b) = self.operands(a, b);
        let (result, overflowed) = build(&mut self.builder, a, b);
        self.branch(overflowed, self.block(overflow), &[]);
        result
    }

    fn divide(
        &mut self,
        a: Reg,
        b: Reg,
        part: Part,
        build: fn(&mut FunctionBuilder, Value, Integer, Part) -> Value,
    ) -> Value {
        let (a, b) = self.operands(a, b);
        build(&mut self.builder, a, b, part)
    }

    /// A pointer and a displacement in bytes.
    fn address(&mut self, base: Reg, mut offset: u32) -> (Value, i32) {
        let mut pointer = self.builder.use_var(self.memory);
        let constant = self.registers.constant(base).unwrap_or_else(|| {
            let mut words = self.read(base, I64);
            if self.convention.guarded {
                words = self.within_memory(words, std::mem::take(&mut offset));
            }
            let bytes = self.builder.ins().ishl_imm_s(words, WORD_SHIFT);
            pointer = self.builder.ins().iadd(pointer, bytes);
            0
        });
        let bytes = constant.wrapping_add(offset.into()) << WORD_SHIFT;
        match i32::try_from(bytes) {
            Ok(displacement) => (pointer, displacement),
            Err(_) => (self.builder.ins().iadd_imm_s(pointer, bytes), 0),
        }
    }

    /// The sum, or the address of the last word if it lies beyond that.
    fn within_memory(&mut self, base: Value, offset: u32) -> Value {
        let last =
            self.builder.ins().load(I64, MemFlagsData::trusted(), self.machine, Machine::LAST_ADDRESS_OFFSET as i32);
        let address = self.builder.ins().iadd_imm_s(base, i64::from(offset));
        self.builder.ins().umin(address, last)
    }

    fn block(&self, label: Label) -> Block {
        self.targets[label.0 as usize].expect("every target starts a block").block
    }

    fn start(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        if self.cold {
            self.builder.set_cold_block(block);
        }
    }

    fn jump(&mut self, target: Label) {
        let block = self.block(target);
        self.builder.ins().jump(block, &[]);
    }

    /// Goes to `taken` if `test` is not 0, and carries on in a new block.
    fn branch(&mut self, test: Value, taken: Block, args: &[BlockArg]) {
        let next = self.builder.create_block();
        self.builder.ins().brif(test, taken, args, next, &[]);
        self.start(next);
        self.builder.seal_block(next);
    }

    fn switch(&mut self, index: Reg, targets: &[Label]) {
        let index = self.read(index, I64);
        let (&otherwise, cases) = targets.split_last().expect("a verified switch has a target");
        if targets.len() <= MOST_COMPARED_TARGETS {
            for (case, &target) in (0..).zip(cases).filter(|&(_, &target)| target != otherwise) {
                let equal = self.builder.ins().icmp_imm_s(IntCC::Equal, index, case);
                self.branch(equal, self.block(target), &[]);
            }
            return self.jump(otherwise);
        }
        // A table takes an index of 32 bits.
        let count = self.integer(cases.len() as i64);
        let index = self.builder.ins().umin(index, count);
        let index = self.builder.ins().ireduce(I32, index);
        let mut edge = |&target: &Label| {
            let block = self.block(target);
            self.builder.func.dfg.block_call(block, &[])
        };
        let table = JumpTableData::new(edge(&otherwise), &cases.iter().map(edge).collect::<Vec<_>>());
        let table = self.builder.create_jump_table(table);
        self.builder.ins().br_table(index, table);
    }

    fn call(&mut self, function: u32, args: &[Reg]) -> Value {
        let Callees { module, ids, conventions } = &mut self.callees;
        let callee = conventions[function as usize];
        let import = || module.declare_func_in_func(ids[function as usize], self.builder.func);
        let import = *self.imports.entry(function).or_insert_with(import);
        let mut values = vec![self.machine, self.builder.use_var(self.memory)];
        values.extend(args.iter().map(|&arg| self.read(arg, I64)));
        let call = self.builder.ins().call(import, &values);
        let results = self.builder.inst_results(call).to_vec();
        if callee.stops {
            let unwind = self.unwind();
            self.branch(results[1], unwind, &[results[1].into()]);
        }
        if callee.grows {
            self.builder.def_var(self.memory, results[2]);
        }
        results[0]
    }

    fn service(&mut self, service: Service, args: &[Reg]) -> Value {
        let mut values = vec![self.machine];
        values.extend(args.iter().map(|&arg| self.read(arg, I64)));
        let grows = service.effect() == Effect::Grows;
        let slot = grows.then(|| *self.moved_memory.get_or_insert_with(|| word_slot(&mut self.builder)));
        values.extend(slot.map(|slot| self.builder.ins().stack_addr(I64, slot, 0)));

        let native = self.callees.module.isa().default_call_conv();
        let import = || self.builder.import_signature(convention::signature(native, values.len(), 1));
        let signature = *self.service_signatures.entry(values.len()).or_insert_with(import);
        let address = self.integer(services::address(service) as i64);
        let call = self.builder.ins().call_indirect(signature, address, &values);
        if let Some(slot) = slot {
            let memory = self.builder.ins().stack_load(I64, I64, slot, 0);
            let exhausted = self.builder.ins().icmp_imm_s(IntCC::Equal, memory, 0);
            let (unwind, status) = (self.unwind(), self.integer(EXHAUSTED));
            self.branch(exhausted, unwind, &[status.into()]);
            self.builder.def_var(self.memory, memory);
        }
        self.builder.inst_results(call)[0]
    }

    fn unwind(&mut self) -> Block {
        *self.unwind.get_or_insert_with(|| {
            let block = self.builder.create_block();
            self.builder.append_block_param(block, I64);
            block
        })
    }

    fn leave(&mut self, value: Value, status: Value, memory: Value) {
        let Convention { entry, stops, grows, .. } = self.convention;
        let results = [(value, !entry), (status, entry || stops), (memory, grows && !entry)];
        let results: Vec<Value> = results.into_iter().filter_map(|(result, given)| given.then_some(result)).collect();
        self.builder.ins().return_(&results);
    }
}
