//! How native functions call each other.
//!
//! Each takes the machine, the address of its memory, and then its own arguments. It gives a value; then a status, if
//! it can end the run; and then the address of memory, if it can move that. An entry function gives only a status.

use cranelift_codegen::ir::{AbiParam, Signature, types::I64};
use cranelift_codegen::isa::CallConv;
use horolog_vm::op::Op;
use horolog_vm::service::Effect;
use horolog_vm::{Exit, Machine, Program};

pub type EntryPoint = unsafe extern "C" fn(*mut Machine, *mut i64) -> i64;

pub const RETURNED: i64 = 0;
pub const EXHAUSTED: i64 = 1;
/// The status of a `Stop` is this plus its site.
pub const STOPPED: i64 = 2;

pub fn exit(status: i64) -> Exit {
    match status {
        RETURNED => Exit::Returned,
        EXHAUSTED => Exit::Exhausted,
        _ => Exit::Stopped((status - STOPPED) as u32),
    }
}

/// What the callers of a function must know.
#[derive(Clone, Copy, Debug)]
pub struct Convention {
    pub params: usize,
    pub entry: bool,
    pub stops: bool,
    pub grows: bool,
    /// See [`Program::guarded`].
    pub guarded: bool,
}

impl Convention {
    pub fn signature(self, native: CallConv) -> Signature {
        if self.entry {
            return signature(native, 2, 1);
        }
        // Unlike some native conventions, this one returns several words in registers.
        signature(CallConv::Tail, 2 + self.params, 1 + usize::from(self.stops) + usize::from(self.grows))
    }
}

/// Pointers are words too, since Cranelift only compiles for 64-bit processors.
pub fn signature(call_conv: CallConv, params: usize, returns: usize) -> Signature {
    let word = AbiParam::new(I64);
    Signature { params: vec![word; params], returns: vec![word; returns], call_conv }
}

/// For each function.
pub fn conventions(program: &Program) -> Vec<Convention> {
    let mut callers = vec![Vec::new(); program.functions.len()];
    let (mut stopping, mut growing) = (Vec::new(), Vec::new());
    for (number, function) in program.functions.iter().enumerate() {
        for op in &function.code {
            match *op {
                Op::Call { function, .. } => callers[function as usize].push(number),
                Op::Stop { .. } => stopping.push(number),
                Op::Service { service, .. } if service.effect() == Effect::Grows => growing.push(number),
                _ => {}
            }
        }
    }
    let (stops, grows) = (with_callers(stopping, &callers), with_callers(growing, &callers));
    let convention = |number: usize| Convention {
        params: program.functions[number].params as usize,
        entry: program.entries().contains(&(number as u32)),
        stops: stops[number] || grows[number],
        grows: grows[number],
        guarded: program.guarded,
    };
    (0..program.functions.len()).map(convention).collect()
}

/// Marks some functions, and all from which calls lead to them.
fn with_callers(mut pending: Vec<usize>, callers: &[Vec<usize>]) -> Vec<bool> {
    let mut marked = vec![false; callers.len()];
    while let Some(function) = pending.pop() {
        if !std::mem::replace(&mut marked[function], true) {
            pending.extend(&callers[function]);
        }
    }
    marked
}
