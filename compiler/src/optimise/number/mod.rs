//! Value numbering. One walk of the dominator tree propagates constants and copies, reuses results and loads, folds
//! and fuses branches, and threads jumps.
//!
//! No operation moves during the walk, and a threaded edge only skips branches that it has decided. So every run of
//! the new body is a run of the old one, whose graph stays good to the end.

mod facts;
mod simplify;

use super::graph::{self, Point, Sources};
use super::{NOTHING, does_nothing, may_write_memory};
use crate::ir::Body;
use facts::{Address, Facts, Snapshot, Test, Value, ZERO};
use horolog_vm::evaluate::switch_target;
use horolog_vm::op::{Label, Op};
use rustc_hash::FxHashMap;
use simplify::{simplify, simplify_test};
use smallvec::SmallVec;

/// The operations and edges that are examined, on the ways from its dominator to a join, before assuming the worst.
const JOIN_BUDGET: usize = 160;
const MOST_THREADED_BLOCKS: usize = 8;

/// The body must be normalised, and is not left so.
pub fn number_values(body: &mut Body) {
    let sources = graph::sources(body);
    let dominators = graph::dominators(&sources);
    let mut dominated = FxHashMap::<Point, SmallVec<[usize; 2]>>::default();
    for (block, &dominator) in dominators.iter().enumerate().skip(1) {
        dominated.entry(dominator).or_default().push(block);
    }
    let mut walk = Walk { facts: Facts::new(body), body, sources, dominators, dominated, tasks: Vec::new() };
    walk.run_from(Point { block: 0, position: 0 });
    while let Some(task) = walk.tasks.pop() {
        walk.perform(task);
    }
}

/// A rewritten operation, as a term, with the value that it writes.
struct Step {
    term: Op,
    result: Option<Value>,
}

enum Task {
    /// Walks a block, given the test of the branch that dominates it.
    Enter(usize, Option<Test>),
    Leave(Snapshot),
    /// Goes on past an operation, when the blocks that it dominates are done.
    Continue(Point, Option<Step>),
}

struct Walk<'a> {
    body: &'a mut Body,
    facts: Facts,
    sources: Vec<Sources>,
    dominators: Vec<Point>,
    dominated: FxHashMap<Point, SmallVec<[usize; 2]>>,
    tasks: Vec<Task>,
}

impl Walk<'_> {
    fn perform(&mut self, task: Task) {
        match task {
            Task::Enter(block, test) => {
                self.tasks.push(Task::Leave(self.facts.snapshot()));
                if self.sources[block].len() > 1 {
                    self.forget_on_ways_to(block);
                } else if let Some(test) = test {
                    self.facts.assume(test, true);
                }
                self.run_from(Point { block, position: 0 });
            }
            Task::Leave(snapshot) => self.facts.restore(snapshot),
            Task::Continue(point, step) => {
                if self.pass(step) {
                    self.run_from(Point { position: point.position + 1, ..point });
                }
            }
        }
    }

    /// Rewrites operations up to the end of the block, or to one that dominates other blocks.
    fn run_from(&mut self, mut point: Point) {
        loop {
            let step = self.rewrite(point);
            if let Some(blocks) = self.dominated.remove(&point) {
                let test = match step {
                    Some(Step { term: Op::Branch { condition, a, b, .. }, .. }) => Some((condition, a, b)),
                    _ => None,
                };
                self.tasks.push(Task::Continue(point, step));
                self.tasks.extend(blocks.into_iter().rev().map(|block| Task::Enter(block, test)));
                return;
            }
            if !self.pass(step) {
                return;
            }
            point.position += 1;
        }
    }

    /// Gives `None` if the operation has gone.
    fn rewrite(&mut self, Point { block, position }: Point) -> Option<Step> {
        let mut term = std::mem::replace(&mut self.body.blocks[block].ops[position], NOTHING);
        term.map_reads(|register| self.facts.read(register));
        let mut term = simplify(&mut self.facts, term)?;
        let result = term.written().map(|_| self.result_of(&term));
        if let (Some(dst), Some(src)) = (term.written(), result)
            && self.facts.is_available(src)
        {
            if self.facts.holds(dst, src) {
                return None;
            }
            term = Op::Move { dst, src };
        }
        match &mut term {
            &mut Op::Store { src, base, offset } if self.facts.word_at(Address { base, offset }) == Some(src) => {
                return None;
            }
            Op::Jump { target } => *target = self.thread(*target, None),
            Op::Branch { condition, a, b, target } => *target = self.thread(*target, Some((*condition, *a, *b))),
            _ => {}
        }
        let mut op = term.clone();
        op.map_reads(|value| self.facts.operand(value, self.body));
        self.body.blocks[block].ops[position] = op;
        Some(Step { term, result })
    }

    fn result_of(&mut self, term: &Op) -> Value {
        match *term {
            Op::Move { src, .. } => src,
            Op::Load { base, offset, .. } => {
                self.facts.word_at(Address { base, offset }).unwrap_or_else(|| self.facts.unknown())
            }
            _ if may_write_memory(term) => self.facts.unknown(),
            _ => self.facts.result_of(term.clone()),
        }
    }

    /// Learns what holds after an operation, and tells whether control can get there.
    fn pass(&mut self, step: Option<Step>) -> bool {
        let Some(Step { term, result }) = step else { return true };
        match (&term, result) {
            (&Op::Branch { condition, a, b, .. }, _) => self.facts.assume((condition, a, b), false),
            (&Op::Load { base, offset, .. }, Some(value)) => self.facts.remember_word(Address { base, offset }, value),
            (&Op::Store { src, base, offset }, _) => {
                self.facts.forget_word(Address { base, offset });
                self.facts.remember_word(Address { base, offset }, src);
            }
            _ if may_write_memory(&term) => self.facts.forget_memory(),
            _ => {}
        }
        if let (Some(dst), Some(value)) = (term.written(), result) {
            self.facts.write(dst, value);
        }
        !term.ends_block()
    }

    /// Where an edge, taken when `test` holds, leads after the branches whose outcome is known on it.
    fn thread(&mut self, mut target: Label, test: Option<Test>) -> Label {
        if !self.body.blocks[target.0 as usize].ops.first().is_some_and(graph::has_targets) {
            return target;
        }
        let snapshot = self.facts.snapshot();
        if let Some(test) = test {
            self.facts.assume(test, true);
        }
        for _ in 0..MOST_THREADED_BLOCKS {
            let Some(next) = self.known_successor(target) else { break };
            target = next;
        }
        self.facts.restore(snapshot);
        target
    }

    fn known_successor(&mut self, block: Label) -> Option<Label> {
        match self.body.blocks[block.0 as usize].ops[..] {
            [Op::Branch { condition, a, b, target }, ref second, ..] => {
                let test = (condition, self.facts.read(a), self.facts.read(b));
                match (self.facts.decide(simplify_test(&self.facts, test))?, second) {
                    (true, _) => Some(target),
                    (false, &Op::Jump { target }) => Some(target),
                    (false, _) => None,
                }
            }
            [Op::Switch { index, ref targets }, ..] => {
                let index = self.facts.read(index);
                Some(switch_target(targets, self.facts.constant(index)?))
            }
            _ => None,
        }
    }

    /// Forgets what may be written between the dominator of a join and the join.
    fn forget_on_ways_to(&mut self, join: usize) {
        let dominator = self.dominators[join];
        let mut spent = self.sources[join].len();
        let mut pending: SmallVec<[Point; 8]> = self.sources[join].iter().take(JOIN_BUDGET).copied().collect();
        // How far each block has been examined.
        let mut examined = SmallVec::<[Point; 8]>::new();
        examined.extend([dominator, Point { block: join, position: 0 }]);
        while let Some(Point { block, position }) = pending.pop() {
            let known = examined.iter().position(|point| point.block == block);
            let from = known.map_or(0, |entry| examined[entry].position);
            spent += position.saturating_sub(from) + known.map_or(self.sources[block].len(), |_| 0);
            if spent > JOIN_BUDGET {
                return self.facts.forget_everything();
            }
            match known {
                Some(entry) => examined[entry].position = from.max(position),
                None => {
                    examined.push(Point { block, position });
                    pending.extend_from_slice(&self.sources[block]);
                }
            }
            for position in from..position {
                self.forget_writes(Point { block, position });
            }
        }
    }

    fn forget_writes(&mut self, point: Point) {
        let op = &self.body.blocks[point.block].ops[point.position];
        if let Some(dst) = op.written().filter(|_| !does_nothing(op)) {
            self.facts.forget_register(dst);
        }
        match *op {
            Op::Store { base, offset, .. } => {
                let constant = self.body.constants.get(&base).map(|base| base.wrapping_add(offset.into()));
                let address = match constant.and_then(|address| u32::try_from(address).ok()) {
                    Some(offset) => Address { base: ZERO, offset },
                    None => Address { base: self.facts.unknown(), offset },
                };
                self.facts.forget_word(address);
            }
            _ if may_write_memory(op) => self.facts.forget_memory(),
            _ => {}
        }
    }
}
