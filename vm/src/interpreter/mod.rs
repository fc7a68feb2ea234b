//! The interpreter, which is the definition of the bytecode.
//!
//! Each function has a fixed window in one array of registers, so an operand is a position in that array and a call
//! only copies its arguments. A call of a recursive function saves that function's window, and its return restores it.

mod decode;

use crate::evaluate::{for_each_meaning, meaning, switch_target};
use crate::op::Condition;
use crate::service::{Effect, Service};
use crate::{Engine, Exit, Machine, Program};
use decode::{Code, Instruction, Routine, Slot, for_each_condition};

/// With this many registers a slot cut to 16 bits is always in bounds, and needs no check.
const NARROW_REGISTERS: usize = 1 << u16::BITS;

#[derive(Clone, Debug)]
pub struct Interpreter {
    code: Code,
    registers: Vec<i64>,
    stack: Stack,
    patience: Option<u64>,
    work: u64,
}

impl Interpreter {
    /// The program must pass [`crate::verify`].
    pub fn new(program: &Program) -> Self {
        let code = Code::new(program);
        let mut registers = vec![0; code.registers.len().max(NARROW_REGISTERS)];
        registers[..code.registers.len()].copy_from_slice(&code.registers);
        Self { code, registers, stack: Stack::default(), patience: None, work: 0 }
    }

    /// Makes a call that takes more than this much [`work`](Self::work) give [`Exit::Overran`].
    pub fn set_patience(&mut self, patience: Option<u64>) {
        self.patience = patience;
    }

    /// The number of backward jumps and calls so far.
    pub fn work(&self) -> u64 {
        self.work
    }
}

impl Engine for Interpreter {
    fn call(&mut self, function: u32, machine: &mut Machine) -> Exit {
        self.stack.frames.clear();
        self.stack.saved.clear();
        let patience = self.patience.unwrap_or(u64::MAX);
        let execute = if self.registers.len() == NARROW_REGISTERS { execute::<true> } else { execute::<false> };
        let (exit, left) = execute(&self.code, function, &mut self.registers, &mut self.stack, machine, patience);
        self.work += patience - left;
        exit
    }
}

/// The calls in progress.
#[derive(Clone, Debug, Default)]
struct Stack {
    frames: Vec<Frame>,
    /// The windows of recursive functions, as they were before each call.
    saved: Vec<i64>,
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    resume: usize,
    dst: Slot,
    callee: u32,
}

impl Stack {
    #[inline(never)]
    fn enter_recursive(&mut self, callee: &Routine, args: &[Slot], registers: &mut [i64]) {
        self.saved.extend_from_slice(&registers[callee.window.clone()]);
        // The arguments may be in the window that they overwrite.
        let top = self.saved.len();
        self.saved.extend(args.iter().map(|&arg| registers[arg as usize]));
        self.pop_into(top, &mut registers[callee.window.start..][..args.len()]);
    }

    #[inline(never)]
    fn leave_recursive(&mut self, callee: &Routine, registers: &mut [i64]) {
        self.pop_into(self.saved.len() - callee.window.len(), &mut registers[callee.window.clone()]);
    }

    fn pop_into(&mut self, from: usize, registers: &mut [i64]) {
        registers.copy_from_slice(&self.saved[from..]);
        self.saved.truncate(from);
    }
}

/// Gives `None` if memory is exhausted.
type Handler = fn(&mut Machine, &[i64], &[Slot]) -> Option<i64>;

macro_rules! define_handlers {
    ($($(#[$doc:meta])* $name:ident $method:ident($($argument:ident),*) $effect:ident)*) => {
        /// Services are kept out of the loop, so that its own state stays in machine registers.
        #[allow(irrefutable_let_patterns, unused_variables, reason = "some services take no arguments")]
        #[inline(always)]
        fn handler(service: Service) -> Handler {
            match service {
                $(Service::$name => |machine, registers, args| {
                    let &[$($argument,)* ..] = args else { unreachable!("too few arguments") };
                    let result = machine.$method($(registers[$argument as usize]),*);
                    (Effect::$effect != Effect::Grows || !machine.exhausted()).then_some(result)
                },)*
            }
        }
    };
}
crate::for_each_service!(define_handlers);

macro_rules! define_execute {
    (
        unary { $($unary:ident $_unary:tt = $_unary_value:expr;)* }
        binary { $($binary:ident $_binary:tt = $_binary_value:expr;)* }
        checked { $($checked:ident $_checked:tt = $_checked_value:expr;)* }
        conditions { $($condition:ident $branch:ident $compare:ident;)* }
    ) => {
        /// Also gives the patience that is left.
        fn execute<const NARROW: bool>(
            code: &Code,
            function: u32,
            registers: &mut [i64],
            stack: &mut Stack,
            machine: &mut Machine,
            mut patience: u64,
        ) -> (Exit, u64) {
            let registers = if NARROW { &mut registers[..NARROW_REGISTERS] } else { registers };
            let instructions = &code.instructions[..];
            let mut next = code.routines[function as usize].start as usize;

            macro_rules! register {
                ($slot:expr) => { registers[if NARROW { $slot as u16 as usize } else { $slot as usize }] };
            }
            macro_rules! spend {
                () => {
                    match patience.checked_sub(1) {
                        Some(left) => patience = left,
                        None => return (Exit::Overran, 0),
                    }
                };
            }
            macro_rules! jump {
                ($target:expr) => {{
                    let target = $target as usize;
                    if target < next {
                        spend!();
                    }
                    next = target;
                }};
            }
            macro_rules! word {
                ($base:expr, $offset:expr) => {{
                    let address = usize::try_from(register!($base).wrapping_add($offset.into()) as u64);
                    match address.ok().and_then(|address| machine.memory.words_mut().get_mut(address)) {
                        Some(word) => word,
                        None => return (Exit::Invalid, patience),
                    }
                }};
            }

            loop {
                let instruction = &instructions[next];
                next += 1;
                match *instruction {
                    $(Instruction::$unary { dst, src } => register!(dst) = meaning::$unary(register!(src)),)*
                    $(Instruction::$binary { dst, a, b } => {
                        register!(dst) = meaning::$binary(register!(a), register!(b));
                    })*
                    $(Instruction::$checked { dst, a, b, overflow } => {
                        match meaning::$checked(register!(a), register!(b)) {
                            Some(value) => register!(dst) = value,
                            None => jump!(overflow),
                        }
                    })*
                    $(Instruction::$branch { a, b, target } => {
                        if Condition::$condition.holds(register!(a), register!(b)) {
                            jump!(target);
                        }
                    })*
                    $(Instruction::$compare { dst, a, b } => {
                        register!(dst) = Condition::$condition.holds(register!(a), register!(b)).into();
                    })*
                    Instruction::Select { dst, test, a, b } => {
                        register!(dst) = if register!(test) != 0 { register!(a) } else { register!(b) };
                    }
                    Instruction::Load { dst, base, offset } => register!(dst) = *word!(base, offset),
                    Instruction::Store { src, base, offset } => *word!(base, offset) = register!(src),
                    Instruction::Jump { target } => jump!(target),
                    Instruction::Switch { index, targets, count } => {
                        jump!(switch_target(&code.lists[targets as usize..][..count as usize], register!(index)));
                    }
                    Instruction::Call { dst, function, args } => {
                        spend!();
                        let callee = &code.routines[function as usize];
                        let args = &code.lists[args as usize..][..callee.params];
                        if callee.recursive {
                            stack.enter_recursive(callee, args, registers);
                        } else {
                            for (param, &arg) in (callee.window.start..).zip(args) {
                                register!(param as Slot) = register!(arg);
                            }
                        }
                        stack.frames.push(Frame { resume: next, dst, callee: function });
                        next = callee.start as usize;
                    }
                    Instruction::Return { value } => {
                        let Some(frame) = stack.frames.pop() else { return (Exit::Returned, patience) };
                        let value = register!(value);
                        let callee = &code.routines[frame.callee as usize];
                        if callee.recursive {
                            stack.leave_recursive(callee, registers);
                        }
                        register!(frame.dst) = value;
                        next = frame.resume;
                    }
                    Instruction::Service { dst, service, args } => {
                        match handler(service)(machine, registers, &code.lists[args as usize..]) {
                            Some(value) => register!(dst) = value,
                            None => return (Exit::Exhausted, patience),
                        }
                    }
                    Instruction::Stop { site } => return (Exit::Stopped(site), patience),
                }
            }
        }
    };
}

macro_rules! with_conditions {
    ($($meanings:tt)*) => { for_each_condition!(define_execute $($meanings)*); };
}
for_each_meaning!(with_conditions);
