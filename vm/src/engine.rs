//! What the interpreter and the JIT have in common.

use crate::Machine;

/// How a call of an entry function ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Returned,
    /// By a `Stop`, for the reason at this position in [`crate::Program::sites`].
    Stopped(u32),
    /// A service that grows memory passed the limit.
    Exhausted,
    /// The interpreter ran out of patience, and left the machine in the middle of a step.
    Overran,
    /// The interpreter met an address out of bounds, which is a bug in the compiler.
    Invalid,
}

/// Runs the bytecode of one program. All of a run's state is in the machine, so engines can take turns.
pub trait Engine {
    /// Runs one of the [`crate::Program::entries`], on a machine that was made for it.
    fn call(&mut self, function: u32, machine: &mut Machine) -> Exit;
}
