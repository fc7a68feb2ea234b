//! Compiles bytecode to machine code with Cranelift.
//!
//! Each function of a [`Program`] becomes one native function, and gives the same results as in the interpreter.
//! Addresses are not checked unless the program is guarded, which is why [`Jit::compile`] is unsafe.

mod arithmetic;
mod convention;
mod module;
mod registers;
mod services;
mod translate;

use convention::EntryPoint;
use horolog_vm::{Engine, Exit, Machine, Program};
use module::Code;

/// The native stack that is left for services, and for the chooser and recorder that they call.
const SERVICE_STACK_BYTES: usize = 256 << 10;

/// A program as machine code, which is freed with it.
pub struct Jit {
    code: Code,
}

impl Jit {
    /// Fails if the program is malformed, Cranelift does not know this processor, or there is no room for the code.
    ///
    /// # Safety
    /// Every address that the program uses must be in bounds, and its recursion no deeper than it says, as is so for
    /// what Horolog's compiler makes. The result must only be called on a [`Machine`] that was made for the program,
    /// and whose memory holds what the program left there, unless it is [`Program::guarded`].
    #[allow(unsafe_code)]
    pub unsafe fn compile(program: &Program) -> Result<Self, String> {
        horolog_vm::verify(program)?;
        Ok(Self { code: Code::new(program)? })
    }
}

impl Engine for Jit {
    #[allow(unsafe_code)]
    fn call(&mut self, function: u32, machine: &mut Machine) -> Exit {
        // SAFETY: an entry function is compiled with this signature, and its code lives as long as `self`.
        let entry = unsafe { std::mem::transmute::<*const u8, EntryPoint>(self.code.entry(function)) };
        let stack = self.code.stack_bytes() + SERVICE_STACK_BYTES;
        convention::exit(stacker::maybe_grow(stack, stack, || {
            let memory = machine.memory.as_mut_ptr();
            // SAFETY: the caller of `compile` promised that the code stays within this machine's memory, and the stack
            // has room for its deepest calls.
            unsafe { entry(machine, memory) }
        }))
    }
}
