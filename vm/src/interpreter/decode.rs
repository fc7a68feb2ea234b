//! Turns a program into the form that the interpreter runs: one array of instructions over one array of registers.

use crate::Program;
use crate::evaluate::for_each_meaning;
use crate::op::{Condition, Label, Op, Reg};
use crate::program::Function;
use crate::service::Service;
use std::collections::HashMap;
use std::ops::Range;

/// A position in [`Code::registers`].
pub type Slot = u32;
/// A position in [`Code::instructions`].
pub type Position = u32;

/// Hands another macro each condition, with the names of its branch and of its comparison.
macro_rules! for_each_condition {
    ($then:ident $($meanings:tt)*) => {
        $then! {
            $($meanings)*
            conditions {
                Eq BranchEq CompareEq;
                Ne BranchNe CompareNe;
                Lt BranchLt CompareLt;
                Le BranchLe CompareLe;
                Below BranchBelow CompareBelow;
                BelowEq BranchBelowEq CompareBelowEq;
                FloatEq BranchFloatEq CompareFloatEq;
                FloatNe BranchFloatNe CompareFloatNe;
                FloatLt BranchFloatLt CompareFloatLt;
                FloatLe BranchFloatLe CompareFloatLe;
            }
        }
    };
}
pub(super) use for_each_condition;

macro_rules! define_instructions {
    (
        unary { $($unary:ident $_unary:tt = $_unary_value:expr;)* }
        binary { $($binary:ident $_binary:tt = $_binary_value:expr;)* }
        checked { $($checked:ident $_checked:tt = $_checked_value:expr;)* }
        conditions { $($condition:ident $branch:ident $compare:ident;)* }
    ) => {
        /// An [`Op`] that needs no second dispatch. Lists of operands start at a position in [`Code::lists`].
        #[derive(Clone, Copy, Debug)]
        pub enum Instruction {
            $($unary { dst: Slot, src: Slot },)*
            $($binary { dst: Slot, a: Slot, b: Slot },)*
            $($checked { dst: Slot, a: Slot, b: Slot, overflow: Position },)*
            $($branch { a: Slot, b: Slot, target: Position },)*
            $($compare { dst: Slot, a: Slot, b: Slot },)*
            Select { dst: Slot, test: Slot, a: Slot, b: Slot },
            Load { dst: Slot, base: Slot, offset: u32 },
            Store { src: Slot, base: Slot, offset: u32 },
            Jump { target: Position },
            Switch { index: Slot, targets: u32, count: u32 },
            Call { dst: Slot, function: u32, args: u32 },
            Return { value: Slot },
            Service { dst: Slot, service: Service, args: u32 },
            Stop { site: u32 },
        }

        /// Operands that are lists are added to `lists`.
        fn decode(op: &Op, slots: &[Slot], start: Position, lists: &mut Vec<u32>) -> Instruction {
            let slot = |register: Reg| slots[register.0 as usize];
            let position = |label: Label| start + label.0;
            let list = lists.len() as u32;
            match *op {
                $(Op::$unary { dst, src } => Instruction::$unary { dst: slot(dst), src: slot(src) },)*
                $(Op::$binary { dst, a, b } => Instruction::$binary { dst: slot(dst), a: slot(a), b: slot(b) },)*
                $(Op::$checked { dst, a, b, overflow } => {
                    Instruction::$checked { dst: slot(dst), a: slot(a), b: slot(b), overflow: position(overflow) }
                })*
                $(Op::Branch { condition: Condition::$condition, a, b, target } => {
                    Instruction::$branch { a: slot(a), b: slot(b), target: position(target) }
                })*
                $(Op::Compare { condition: Condition::$condition, dst, a, b } => {
                    Instruction::$compare { dst: slot(dst), a: slot(a), b: slot(b) }
                })*
                Op::Select { dst, test, a, b } => {
                    Instruction::Select { dst: slot(dst), test: slot(test), a: slot(a), b: slot(b) }
                }
                Op::Load { dst, base, offset } => Instruction::Load { dst: slot(dst), base: slot(base), offset },
                Op::Store { src, base, offset } => Instruction::Store { src: slot(src), base: slot(base), offset },
                Op::Jump { target } => Instruction::Jump { target: position(target) },
                Op::Switch { index, ref targets } => {
                    lists.extend(targets.iter().copied().map(position));
                    Instruction::Switch { index: slot(index), targets: list, count: targets.len() as u32 }
                }
                Op::Call { dst, function, ref args } => {
                    lists.extend(args.iter().copied().map(slot));
                    Instruction::Call { dst: slot(dst), function, args: list }
                }
                Op::Return { value } => Instruction::Return { value: slot(value) },
                Op::Service { dst, service, ref args } => {
                    lists.extend(args.iter().copied().map(slot));
                    Instruction::Service { dst: slot(dst), service, args: list }
                }
                Op::Stop { site } => Instruction::Stop { site },
            }
        }
    };
}

macro_rules! with_conditions {
    ($($meanings:tt)*) => { for_each_condition!(define_instructions $($meanings)*); };
}
for_each_meaning!(with_conditions);

/// Where a function's instructions and registers are.
#[derive(Clone, Debug)]
pub struct Routine {
    pub start: Position,
    pub params: usize,
    /// Its registers other than constants, the parameters first.
    pub window: Range<usize>,
    pub recursive: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub lists: Vec<u32>,
    pub routines: Vec<Routine>,
    /// As they are at first: zeros, and the constants, which functions share.
    pub registers: Vec<i64>,
}

impl Code {
    pub fn new(program: &Program) -> Self {
        let mut code = Self::default();
        let mut constants = HashMap::new();
        for function in &program.functions {
            code.add(function, &mut constants);
        }
        code
    }

    fn add(&mut self, function: &Function, constants: &mut HashMap<i64, Slot>) {
        let mut slots = vec![None; function.registers as usize];
        for &(register, value) in &function.constants {
            slots[register.0 as usize] = Some(*constants.entry(value).or_insert_with(|| self.new_slot(value)));
        }
        let first = self.registers.len();
        let slots: Vec<Slot> = slots.into_iter().map(|slot| slot.unwrap_or_else(|| self.new_slot(0))).collect();
        let start = self.instructions.len() as Position;
        self.routines.push(Routine {
            start,
            params: function.params as usize,
            window: first..self.registers.len(),
            recursive: function.recursive,
        });
        self.instructions.extend(function.code.iter().map(|op| decode(op, &slots, start, &mut self.lists)));
    }

    fn new_slot(&mut self, value: i64) -> Slot {
        self.registers.push(value);
        self.registers.len() as Slot - 1
    }
}
