//! Drives Cranelift over the functions of a program, and owns the code that it makes.

use crate::convention::{Convention, conventions};
use crate::translate::{Callees, translate};
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleReloc, default_libcall_names};
use horolog_vm::Program;
use horolog_vm::program::Function;

/// A function with more operations than this is compiled for the speed of compiling.
const HUGE_FUNCTION: usize = 8000;

/// The arena is only address space until it is used, so these are generous.
const ARENA_BYTES_PER_OPERAND: usize = 128;
const LEAST_ARENA_BYTES: usize = 1 << 20;
/// Calls within this distance fit the instructions of x86-64.
const MOST_ARENA_BYTES: usize = (2 << 30) - (1 << 20);

/// What a call takes of the stack besides the callee's frame and arguments: a return address, a frame pointer, padding.
const CALL_BYTES: usize = 64;

pub struct Code {
    /// Only `None` while it is dropped.
    module: Option<JITModule>,
    entries: [(u32, FuncId); 4],
    stack_bytes: usize,
}

impl Code {
    pub fn new(program: &Program) -> Result<Self, String> {
        let mut compiler = Compiler::new(program)?;
        let (mut all_frames, mut largest_recursive_frame) = (0, 0);
        for (number, function) in program.functions.iter().enumerate() {
            let frame = compiler.define(number, function).map_err(|error| format!("{}: {error}", function.name))?;
            all_frames += frame;
            if function.recursive {
                largest_recursive_frame = frame.max(largest_recursive_frame);
            }
        }
        let Compiler { mut module, ids, .. } = compiler;
        let finalized = module.finalize_definitions();
        let code = Self {
            module: Some(module),
            entries: program.entries().map(|entry| (entry, ids[entry as usize])),
            stack_bytes: all_frames + program.recursion as usize * largest_recursive_frame,
        };
        finalized.map(|()| code).map_err(text)
    }

    pub fn entry(&self, function: u32) -> *const u8 {
        let &(_, id) = self.entries.iter().find(|(entry, _)| *entry == function).expect("it is an entry function");
        self.module.as_ref().expect("it is not dropped").get_finalized_function(id)
    }

    /// The most native stack that the code itself can use.
    pub fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }
}

impl Drop for Code {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: the code only runs in `Jit::call`, which borrows `self` and keeps no pointer to it.
            unsafe { module.free_memory() };
        }
    }
}

/// Its arena frees itself if it is dropped before the code is finalized.
struct Compiler {
    module: JITModule,
    thorough: OwnedTargetIsa,
    hasty: OwnedTargetIsa,
    conventions: Vec<Convention>,
    ids: Vec<FuncId>,
    context: Context,
    builder_context: FunctionBuilderContext,
}

impl Compiler {
    fn new(program: &Program) -> Result<Self, String> {
        let thorough = native_isa("speed", "backtracking")?;
        let hasty = native_isa("none", "single_pass")?;
        let mut builder = JITBuilder::with_isa(thorough.clone(), default_libcall_names());
        builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(arena_bytes(program)).map_err(text)?));
        let mut module = JITModule::new(builder);
        let conventions = conventions(program);
        let declare = |convention: &Convention| {
            module.declare_anonymous_function(&convention.signature(thorough.default_call_conv())).map_err(text)
        };
        let ids = conventions.iter().map(declare).collect::<Result<_, _>>()?;
        let (context, builder_context) = (Context::new(), FunctionBuilderContext::new());
        Ok(Self { module, thorough, hasty, conventions, ids, context, builder_context })
    }

    /// Gives the bytes of stack that a call of the function takes.
    fn define(&mut self, number: usize, function: &Function) -> Result<usize, String> {
        let huge = function.code.len() > HUGE_FUNCTION;
        let isa = if huge { &self.hasty } else { &self.thorough };
        let (convention, id) = (self.conventions[number], self.ids[number]);
        self.context.clear();
        self.context.func.signature = convention.signature(isa.default_call_conv());
        let builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        let callees = Callees { module: &mut self.module, ids: &self.ids, conventions: &self.conventions };
        translate(function, convention, huge, builder, callees);

        self.context.compile(&**isa, &mut ControlPlane::default()).map_err(|error| text(error.inner))?;
        let buffer = &self.context.compiled_code().expect("it was just compiled").buffer;
        let relocations: Vec<_> =
            buffer.relocs().iter().map(|reloc| ModuleReloc::from_mach_reloc(reloc, &self.context.func, id)).collect();
        self.module.define_function_bytes(id, buffer.alignment.into(), buffer.data(), &relocations).map_err(text)?;
        let frame = buffer.frame_layout().ok_or("the size of its frame is unknown")?.frame_to_fp_offset as usize;
        Ok(frame + convention.params * size_of::<i64>() + CALL_BYTES)
    }
}

fn native_isa(opt_level: &str, register_allocator: &str) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", opt_level),
        ("regalloc_algorithm", register_allocator),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        // What is hoisted out of a stepping loop, which holds a whole model, would only be spilled.
        ("enable_licm", "false"),
        // The bytecode's optimiser has done this, and knows more about addresses.
        ("enable_alias_analysis", "false"),
        ("unwind_info", "false"),
        // A large frame must not step over the stack's guard page.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("enable_multi_ret_implicit_sret", "true"),
    ] {
        flags.set(name, value).map_err(text)?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(text)
}

fn arena_bytes(program: &Program) -> usize {
    let mut operands = 0;
    for op in program.functions.iter().flat_map(|function| &function.code) {
        operands += 1;
        op.for_each_read(|_| operands += 1);
        op.for_each_target(|_| operands += 1);
    }
    (LEAST_ARENA_BYTES + operands * ARENA_BYTES_PER_OPERAND).min(MOST_ARENA_BYTES)
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
