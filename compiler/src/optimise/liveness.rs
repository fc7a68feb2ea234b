//! Which registers hold, at the start of each block, a value that may still be read.

use super::graph::{self, Point};
use crate::ir::Body;
use horolog_vm::op::Reg;
use smallvec::SmallVec;

/// Registers that nothing writes are left out.
pub struct Liveness {
    /// For each block, in order of register.
    pub live_in: Vec<Vec<Reg>>,
    /// The registers that the budget did not cover, which may be live anywhere.
    pub unknown: Vec<bool>,
}

#[derive(Clone, Default)]
struct Mentions {
    /// The blocks that read the register before they write it.
    exposed: SmallVec<[usize; 2]>,
    /// Its first write in each block that has one.
    writes: SmallVec<[Point; 1]>,
}

/// Follows each register back from its reads to its writes, along no more than about `budget` edges in all.
pub fn liveness(body: &Body, mut budget: usize) -> Liveness {
    let sources = graph::sources(body);
    let mut live_in = vec![Vec::new(); body.blocks.len()];
    let mut unknown = vec![false; body.registers as usize];
    // For each block, the latest register that it writes, and where it first does.
    let mut first_write = vec![None; body.blocks.len()];
    let mut pending = Vec::new();
    for (register, Mentions { exposed, writes }) in (0..).map(Reg).zip(mentions(body)) {
        if writes.is_empty() || exposed.is_empty() {
            continue;
        }
        if budget == 0 {
            unknown[register.0 as usize] = true;
            continue;
        }
        for write in writes {
            first_write[write.block] = Some((register, write.position));
        }
        pending.extend(exposed);
        while let Some(block) = pending.pop() {
            if live_in[block].last() == Some(&register) {
                continue;
            }
            live_in[block].push(register);
            budget = budget.saturating_sub(sources[block].len());
            let written_before = |source: &&Point| {
                first_write[source.block].is_some_and(|(written, at)| written == register && at < source.position)
            };
            pending.extend(sources[block].iter().filter(|source| !written_before(source)).map(|source| source.block));
        }
    }
    Liveness { live_in, unknown }
}

fn mentions(body: &Body) -> Vec<Mentions> {
    let mut mentions = vec![Mentions::default(); body.registers as usize];
    for (block, contents) in body.blocks.iter().enumerate() {
        let written_here = |writes: &[Point]| writes.last().is_some_and(|write| write.block == block);
        for (position, op) in contents.ops.iter().enumerate() {
            op.for_each_read(|register| {
                let Mentions { exposed, writes } = &mut mentions[register.0 as usize];
                if !written_here(writes) && exposed.last() != Some(&block) {
                    exposed.push(block);
                }
            });
            if let Some(register) = op.written() {
                let writes = &mut mentions[register.0 as usize].writes;
                if !written_here(writes) {
                    writes.push(Point { block, position });
                }
            }
        }
    }
    mentions
}
