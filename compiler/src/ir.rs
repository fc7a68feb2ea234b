//! Bytecode while it is being made: blocks of operations over as many registers as lowering cares to use.

use horolog_vm::op::{Label, Op, Reg};
use std::collections::BTreeMap;

/// A function. A register may be written many times, and control starts at block 0.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub name: String,
    /// The first registers take the arguments.
    pub params: u32,
    pub registers: u32,
    pub constants: BTreeMap<Reg, i64>,
    pub blocks: Vec<Block>,
    pub recursive: bool,
    pub coroutine: Option<Coroutine>,
}

/// Control may leave a block at any branch or checked operation. Its last operation, and no other, ends it.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub ops: Vec<Op>,
    pub cold: bool,
}

/// The body of an agent, which returns when it suspends and is called again to resume.
///
/// Block 0 works out the indices and then switches to where the agent left off. What it and the parameters define is
/// written nowhere else, and so is the same in every call. Other registers must be saved.
#[derive(Clone, Debug)]
pub struct Coroutine {
    /// Holds the number of the instance, whose frame keeps the saved registers.
    pub instance: Reg,
    pub instances: u32,
    /// Whose frames they are.
    pub owner: usize,
    /// Whether the words of a frame that are not in use are kept at 0.
    pub tidy: bool,
    /// Pairs of a block that ends by returning, and the block where the agent then resumes. Each is used for nothing
    /// else: only the switch goes to the second.
    pub suspensions: Vec<(Label, Label)>,
}

/// The memory that a coroutine needs: so many words for each instance.
#[derive(Clone, Debug)]
pub struct Frames {
    pub owner: usize,
    pub instances: u32,
    pub words: u32,
    /// The registers that those words hold at each point. The first suspension is point 1.
    pub saved: Vec<(i64, Vec<Reg>)>,
    /// Registers that may be saved before they are first written, and are then 0.
    pub unwritten: Vec<Reg>,
}
