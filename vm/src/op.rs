//! The table of operations.
//!
//! Registers and memory hold untagged 64-bit words, and an address counts words. A function's constants are registers
//! that nothing writes, so every operand is a register.

use crate::service::Service;
use crate::types::float;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

/// In a [`crate::program::Function`], the position of an operation. While compiling, the number of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Le,
    /// Unsigned `<`.
    Below,
    /// Unsigned `<=`.
    BelowEq,
    /// The four comparisons of floats follow IEEE 754.
    FloatEq,
    FloatNe,
    FloatLt,
    FloatLe,
}

/// An operand of an operation, by its role.
pub enum Operand<'a> {
    Write(&'a mut Reg),
    Read(&'a mut Reg),
    Reads(&'a mut [Reg]),
    Target(&'a mut Label),
    Targets(&'a mut [Label]),
    Number(&'a mut u32),
    Condition(&'a mut Condition),
    Service(&'a mut Service),
}

macro_rules! operand_type {
    (Write) => { Reg };
    (Read) => { Reg };
    (Reads) => { Box<[Reg]> };
    (Target) => { Label };
    (Targets) => { Box<[Label]> };
    (Number) => { u32 };
    (Condition) => { Condition };
    (Service) => { Service };
}

/// Hands an operand to a visitor if it has the role that is wanted, which comes first.
macro_rules! pick {
    (Write, Write, $field:ident, $visitor:ident) => {
        $visitor(*$field)
    };
    (Read, Read, $field:ident, $visitor:ident) => {
        $visitor(*$field)
    };
    (Read, Reads, $field:ident, $visitor:ident) => {
        $field.iter().copied().for_each(&mut $visitor)
    };
    (Target, Target, $field:ident, $visitor:ident) => {
        $visitor(*$field)
    };
    (Target, Targets, $field:ident, $visitor:ident) => {
        $field.iter().copied().for_each(&mut $visitor)
    };
    ($wanted:ident, $role:ident, $field:ident, $visitor:ident) => {
        _ = $field
    };
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $role:ident),* })*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $name { $($field: operand_type!($role)),* },)*
        }

        impl Op {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                }
            }

            /// Visits the operands in the order of the table.
            pub fn visit(&mut self, mut visitor: impl FnMut(Operand<'_>)) {
                match self {
                    $(Self::$name { $($field),* } => { $(visitor(Operand::$role($field));)* })*
                }
            }

            #[inline]
            pub fn written(&self) -> Option<Reg> {
                let mut written = None;
                let mut note = |register| written = Some(register);
                match self {
                    $(Self::$name { $($field),* } => { $(pick!(Write, $role, $field, note);)* })*
                }
                written
            }

            pub fn for_each_read(&self, mut visitor: impl FnMut(Reg)) {
                match self {
                    $(Self::$name { $($field),* } => { $(pick!(Read, $role, $field, visitor);)* })*
                }
            }

            pub fn for_each_target(&self, mut visitor: impl FnMut(Label)) {
                match self {
                    $(Self::$name { $($field),* } => { $(pick!(Target, $role, $field, visitor);)* })*
                }
            }
        }
    };
}

operations! {
    Move { dst: Write, src: Read }
    /// Wraps, as do `Sub` and `Mul`.
    Add { dst: Write, a: Read, b: Read }
    Sub { dst: Write, a: Read, b: Read }
    Mul { dst: Write, a: Read, b: Read }
    /// Goes to `overflow`, leaving `dst` as it was, if the signed result does not fit.
    AddChecked { dst: Write, a: Read, b: Read, overflow: Target }
    SubChecked { dst: Write, a: Read, b: Read, overflow: Target }
    MulChecked { dst: Write, a: Read, b: Read, overflow: Target }
    /// Rounds down. A divisor of 0 gives 0, and `MIN / -1` wraps.
    DivFloor { dst: Write, a: Read, b: Read }
    /// Takes the sign of `b`. A divisor of 0 gives 0.
    ModFloor { dst: Write, a: Read, b: Read }
    /// Unsigned. A divisor of 0 gives 0, here and in `ModUnsigned`.
    DivUnsigned { dst: Write, a: Read, b: Read }
    ModUnsigned { dst: Write, a: Read, b: Read }
    And { dst: Write, a: Read, b: Read }
    Or { dst: Write, a: Read, b: Read }
    Xor { dst: Write, a: Read, b: Read }
    /// Shifts count modulo 64.
    ShiftLeft { dst: Write, a: Read, b: Read }
    /// Copies the sign.
    ShiftRight { dst: Write, a: Read, b: Read }
    /// Gives 1 or 0.
    Compare { dst: Write, condition: Condition, a: Read, b: Read }
    /// `a` if `test` is not 0, else `b`.
    Select { dst: Write, test: Read, a: Read, b: Read }
    FloatAdd { dst: Write, a: Read, b: Read }
    FloatSub { dst: Write, a: Read, b: Read }
    FloatMul { dst: Write, a: Read, b: Read }
    FloatDiv { dst: Write, a: Read, b: Read }
    /// `a` if `a < b`, else `b`.
    FloatMin { dst: Write, a: Read, b: Read }
    /// `a` if `b < a`, else `b`.
    FloatMax { dst: Write, a: Read, b: Read }
    FloatSqrt { dst: Write, src: Read }
    FloatFloor { dst: Write, src: Read }
    IntToFloat { dst: Write, src: Read }
    /// Rounds towards zero. What does not fit, NaN included, gives `i64::MIN`.
    FloatToInt { dst: Write, src: Read }
    /// Reads the word at `base + offset`. `base` alone may be negative.
    Load { dst: Write, base: Read, offset: Number }
    Store { src: Read, base: Read, offset: Number }
    Jump { target: Target }
    /// Goes to `target` if the condition holds, else on.
    Branch { condition: Condition, a: Read, b: Read, target: Target }
    /// Goes to `targets[index]`, or to the last target if there is no such entry.
    Switch { index: Read, targets: Targets }
    Call { dst: Write, function: Number, args: Reads }
    Return { value: Read }
    /// Asks the runtime, with as many arguments as the service takes.
    Service { dst: Write, service: Service, args: Reads }
    /// Leaves every function at once, for the reason in [`crate::Program::sites`].
    Stop { site: Number }
}

impl Op {
    /// Whether control never reaches the next operation.
    pub fn ends_block(&self) -> bool {
        matches!(self, Self::Jump { .. } | Self::Switch { .. } | Self::Return { .. } | Self::Stop { .. })
    }

    /// Whether it takes its operands as floats.
    pub fn reads_floats(&self) -> bool {
        use Condition::{FloatEq, FloatLe, FloatLt, FloatNe};
        match self {
            Self::Compare { condition, .. } | Self::Branch { condition, .. } => {
                matches!(condition, FloatEq | FloatNe | FloatLt | FloatLe)
            }
            Self::FloatToInt { .. } => true,
            Self::IntToFloat { .. } => false,
            _ => self.writes_float(),
        }
    }

    pub fn writes_float(&self) -> bool {
        matches!(
            self,
            Self::FloatAdd { .. }
                | Self::FloatSub { .. }
                | Self::FloatMul { .. }
                | Self::FloatDiv { .. }
                | Self::FloatMin { .. }
                | Self::FloatMax { .. }
                | Self::FloatSqrt { .. }
                | Self::FloatFloor { .. }
                | Self::IntToFloat { .. }
        )
    }

    pub fn map_written(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        self.visit(|operand| {
            if let Operand::Write(register) = operand {
                *register = map(*register);
            }
        });
    }

    pub fn map_reads(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        self.visit(|operand| match operand {
            Operand::Read(register) => *register = map(*register),
            Operand::Reads(registers) => registers.iter_mut().for_each(|register| *register = map(*register)),
            _ => {}
        });
    }

    pub fn map_registers(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        self.map_reads(&mut map);
        self.map_written(map);
    }

    pub fn map_targets(&mut self, mut map: impl FnMut(Label) -> Label) {
        self.visit(|operand| match operand {
            Operand::Target(label) => *label = map(*label),
            Operand::Targets(labels) => labels.iter_mut().for_each(|label| *label = map(*label)),
            _ => {}
        });
    }
}

impl Condition {
    #[inline(always)]
    pub fn holds(self, a: i64, b: i64) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Below => (a as u64) < b as u64,
            Self::BelowEq => a as u64 <= b as u64,
            Self::FloatEq => float(a) == float(b),
            Self::FloatNe => float(a) != float(b),
            Self::FloatLt => float(a) < float(b),
            Self::FloatLe => float(a) <= float(b),
        }
    }
}
