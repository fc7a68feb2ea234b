//! What a renaming does to each register of an agent, and so to those that it saves.

use crate::ir::Body;
use crate::symmetry::SortId;
use horolog_vm::op::{Op, Reg};
use horolog_vm::symmetry::Coding;
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, PartialEq)]
pub enum Holding {
    Coded(Coding),
    /// It depends on members of these sorts, in a way that cannot be described.
    Opaque(BTreeSet<SortId>),
}

impl Holding {
    pub fn sorts(&self) -> BTreeSet<SortId> {
        match self {
            Self::Coded(coding) => coding.digits.iter().map(|digit| digit.sort).collect(),
            Self::Opaque(sorts) => sorts.clone(),
        }
    }
}

/// A register that is not listed is the same under any renaming.
#[derive(Clone, Default)]
pub struct Registers(HashMap<Reg, Holding>);

impl Registers {
    pub fn get(&self, register: Reg) -> Option<&Holding> {
        self.0.get(&register)
    }

    /// Notes one thing that a register may hold. Says whether that is news.
    pub fn add(&mut self, register: Reg, holding: Holding) -> bool {
        let joined = match self.get(register) {
            Some(old) if *old != holding => Holding::Opaque(&old.sorts() | &holding.sorts()),
            _ => holding,
        };
        self.0.insert(register, joined.clone()).is_none_or(|old| old != joined)
    }

    /// Adds the registers that are copied or computed from those listed, or copied to them.
    pub fn spread(mut self, body: &Body) -> Self {
        let stated = self.clone();
        let ops = || body.blocks.iter().flat_map(|block| &block.ops);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for op in ops() {
                let Some(dst) = op.written().filter(|dst| stated.get(*dst).is_none()) else { continue };
                op.for_each_read(|src| {
                    let holding = match (op, self.get(src)) {
                        // What these give is a value of the model, which is stated if it is a member.
                        (Op::Load { .. } | Op::Call { .. } | Op::Compare { .. }, _) | (_, None) => return,
                        (Op::Move { .. }, Some(holding)) => holding.clone(),
                        (_, Some(holding)) => Holding::Opaque(holding.sorts()),
                    };
                    changed |= self.add(dst, holding);
                });
            }
        }
        changed = true;
        while std::mem::take(&mut changed) {
            for op in ops() {
                if let Op::Move { dst, src } = *op
                    && self.get(src).is_none()
                    && !body.constants.contains_key(&src)
                    && let Some(holding) = self.get(dst)
                {
                    changed |= self.add(src, Holding::Opaque(holding.sorts()));
                }
            }
        }
        self
    }
}
