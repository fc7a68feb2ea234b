//! Finds the words that one instance of a process can touch, by propagating constants through the code that it can reach.

use super::{Allowance, DEEPEST_CALLS};
use crate::ir::Body;
use horolog_vm::conduct::Footprint;
use horolog_vm::evaluate::{Folded, fold, switch_target};
use horolog_vm::exploring::Part;
use horolog_vm::header;
use horolog_vm::op::{Label, Op, Reg};
use horolog_vm::service::{Effect, Service};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

/// What a register holds, wherever it is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    /// No write of it has been reached.
    Unwritten,
    Always(i64),
    Varies,
}

impl Value {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unwritten, value) | (value, Self::Unwritten) => value,
            _ if self == other => self,
            _ => Self::Varies,
        }
    }

    fn known(self) -> Option<i64> {
        if let Self::Always(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    address: u32,
    /// Whether it may be the same word of any instance. The address is then that of the first.
    any_instance: bool,
    writes: bool,
}

/// What a function does with some arguments.
struct Summary {
    result: Value,
    accesses: FxHashSet<Access>,
}

/// One function, with some arguments.
struct Activation<'a> {
    body: &'a Body,
    values: Vec<Value>,
    changed: bool,
    depth: usize,
}

pub struct Surveyor<'a> {
    bodies: &'a [Body],
    /// By the address of a word of a first instance.
    columns: FxHashMap<u32, (&'a Part, u32)>,
    state: Range<u32>,
    summaries: FxHashMap<(u32, Vec<Value>), Rc<Summary>>,
}

impl<'a> Surveyor<'a> {
    pub fn new(bodies: &'a [Body], parts: &'a [Part], state: Range<u32>) -> Self {
        let columns =
            parts.iter().flat_map(|part| (0..part.words).map(move |word| (part.field.base + word, (part, word))));
        Self { bodies, columns: columns.collect(), state, summaries: FxHashMap::default() }
    }

    /// For a coroutine, one for each point.
    pub fn footprints(&mut self, function: u32, instance: u32, allowance: &mut Allowance) -> Option<Vec<Footprint>> {
        let body = &self.bodies[function as usize];
        let (mut activation, whole) = self.solve(body, &[Value::Always(instance.into())], 0, allowance)?;
        let points = match body.blocks[0].ops.last() {
            Some(Op::Switch { targets, .. }) if body.coroutine.is_some() => targets,
            _ => return Some(vec![self.footprint(&whole, allowance)?]),
        };
        let mut from = |&point: &Label| {
            let summary = self.walk(&mut activation, Some(point), allowance)?;
            self.footprint(&summary, allowance)
        };
        points.iter().map(&mut from).collect()
    }

    fn footprint(&self, summary: &Summary, allowance: &mut Allowance) -> Option<Footprint> {
        let (mut reads, mut writes) = (BTreeSet::new(), BTreeSet::new());
        for access in summary.accesses.iter().filter(|access| self.state.contains(&access.address)) {
            let words = if access.writes { &mut writes } else { &mut reads };
            if access.any_instance {
                let &(part, word) = self.columns.get(&access.address)?;
                allowance.spend(part.instances() as usize)?;
                words.extend(part.addresses(word));
            } else {
                words.insert(access.address);
            }
        }
        Some(Footprint { reads: reads.into_iter().collect(), writes: writes.into_iter().collect() })
    }

    fn solve(
        &mut self,
        body: &'a Body,
        args: &[Value],
        depth: usize,
        allowance: &mut Allowance,
    ) -> Option<(Activation<'a>, Summary)> {
        let mut values = args.to_vec();
        values.resize(body.registers as usize, Value::Unwritten);
        body.constants.iter().for_each(|(register, &value)| values[register.0 as usize] = Value::Always(value));
        let mut activation = Activation { body, values, changed: true, depth };
        loop {
            let summary = self.walk(&mut activation, None, allowance)?;
            if !std::mem::take(&mut activation.changed) {
                return Some((activation, summary));
            }
        }
    }

    /// Goes once through all that control can reach. `point` is where the first block of a coroutine leads.
    fn walk(
        &mut self,
        activation: &mut Activation<'a>,
        point: Option<Label>,
        allowance: &mut Allowance,
    ) -> Option<Summary> {
        let mut summary = Summary { result: Value::Unwritten, accesses: FxHashSet::default() };
        let (mut seen, mut pending) = (FxHashSet::from_iter([Label(0)]), vec![Label(0)]);
        while let Some(block) = pending.pop() {
            let mut reach = |target: Label| pending.extend(seen.insert(target).then_some(target));
            let ops = &activation.body.blocks[block.0 as usize].ops;
            allowance.spend(ops.len())?;
            for op in ops {
                match (op, point) {
                    (Op::Switch { .. }, Some(point)) if block == Label(0) => reach(point),
                    _ if self.interpret(op, activation, &mut summary, &mut reach, allowance)? => {}
                    _ => break,
                }
            }
        }
        Some(summary)
    }

    /// Tells whether control can go on to the next operation.
    fn interpret(
        &mut self,
        op: &Op,
        activation: &mut Activation<'a>,
        summary: &mut Summary,
        reach: &mut impl FnMut(Label),
        allowance: &mut Allowance,
    ) -> Option<bool> {
        let value = |register: Reg| activation.values[register.0 as usize];
        let known = |register: Reg| value(register).known();
        let mut unwritten = false;
        op.for_each_read(|register| unwritten |= value(register) == Value::Unwritten);
        // A value may be copied or stored before it is first written, but nothing is then decided by it.
        let undecided = if unwritten { Value::Unwritten } else { Value::Varies };
        let result = match *op {
            Op::Load { base, offset, .. } | Op::Store { base, offset, .. } => {
                let address =
                    known(base).map_or(Ok(offset), |base| base.wrapping_add(offset.into()).try_into()).ok()?;
                // Behind a pointer, a flat program has only the short records of a parallel block.
                if address >= header::WORDS {
                    let writes = matches!(op, Op::Store { .. });
                    summary.accesses.insert(Access { address, any_instance: known(base).is_none(), writes });
                }
                Value::Varies
            }
            Op::Branch { condition, a, b, target } => {
                let taken = known(a).zip(known(b)).map(|(a, b)| condition.holds(a, b));
                if taken != Some(false) {
                    reach(target);
                }
                return Some(taken != Some(true));
            }
            Op::Switch { index, ref targets } => {
                match known(index) {
                    Some(index) => reach(switch_target(targets, index)),
                    None => targets.iter().copied().for_each(reach),
                }
                return Some(false);
            }
            Op::Return { value: returned } => {
                summary.result = summary.result.join(value(returned));
                return Some(false);
            }
            Op::Call { function, ref args, .. } => {
                let args = args.iter().map(|&arg| value(arg)).collect();
                let callee = self.call(function, args, activation.depth + 1, allowance)?;
                allowance.spend(callee.accesses.len())?;
                summary.accesses.extend(&callee.accesses);
                callee.result
            }
            Op::Service { service, .. } => keeps_out_of_state(service).then_some(Value::Varies)?,
            _ => match fold(op, known) {
                Some(Folded::Value(value)) => Value::Always(value),
                _ => {
                    op.for_each_target(reach);
                    match *op {
                        Op::Select { test, a, b, .. } => match known(test) {
                            Some(test) => value(if test != 0 { a } else { b }),
                            None => value(a).join(value(b)),
                        },
                        _ => undecided,
                    }
                }
            },
        };
        if let Some(written) = op.written() {
            let held = &mut activation.values[written.0 as usize];
            activation.changed |= *held != held.join(result);
            *held = held.join(result);
        }
        Some(!op.ends_block())
    }

    fn call(
        &mut self,
        function: u32,
        args: Vec<Value>,
        depth: usize,
        allowance: &mut Allowance,
    ) -> Option<Rc<Summary>> {
        let (body, key) = (&self.bodies[function as usize], (function, args));
        if body.recursive || body.coroutine.is_some() || depth > DEEPEST_CALLS {
            return None;
        }
        if !self.summaries.contains_key(&key) {
            let (_, summary) = self.solve(body, &key.1, depth, allowance)?;
            self.summaries.insert(key.clone(), Rc::new(summary));
        }
        self.summaries.get(&key).cloned()
    }
}

/// What `Stage` writes is undone, and then written again by bytecode.
fn keeps_out_of_state(service: Service) -> bool {
    use Service::*;
    service.effect() == Effect::Pure
        || matches!(service, Allocate | BlockBegin | Stage | BranchEnd | BlockEnd | NextUpdate)
        || matches!(service, Stretch | Sample | ChooseCandidate)
        || matches!(service, WideMul | WideDiv | WideMod | WideGcd | FloatToWide)
}
