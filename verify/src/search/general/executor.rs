//! Runs bytecode on words that may be unknown times, and on a heap whose addresses can be told from numbers.

use super::times::{self, Cut, Form, Times, is_reserved, is_time};
use horolog_vm::evaluate::{Folded, fold, switch_target};
use horolog_vm::op::{Op, Reg};
use horolog_vm::service::{Effect, Service, update};
use horolog_vm::{Machine, Program, header};

/// No turn is followed through more answers to one question than this.
pub const MOST_WAYS: u32 = 1 << 20;
pub const TOO_MANY_WAYS: Cut =
    Cut::Uncovered("one step has too many outcomes to try them all", "choose among fewer, or write in between");

/// In a node of a priority queue, which here is a sorted list, so that equal queues are equal words.
const NEXT_NODE: i64 = 2;

pub struct Executor<'a> {
    pub program: &'a Program,
    pub machine: Machine,
    pub times: Times<'a>,
    /// Whether `Stretch` makes unknowns.
    pub symbolic: bool,
    /// The address and the length of each record, in order.
    pub records: Vec<(usize, usize)>,
    /// Each store since the state was loaded, with the word that it replaced.
    pub undo: Vec<(usize, i64)>,
    /// Whether the runtime has changed the heap in ways that `undo` does not tell.
    pub heap_moved: bool,
    registers: Vec<i64>,
}

macro_rules! define_call {
    ($($(#[$doc:meta])* $name:ident $method:ident($($argument:ident),*) $effect:ident)*) => {
        fn call_runtime(machine: &mut Machine, service: Service, args: &[i64]) -> i64 {
            match (service, args) {
                $((Service::$name, &[$($argument),*]) => machine.$method($($argument),*),)*
                _ => 0,
            }
        }
    };
}
horolog_vm::for_each_service!(define_call);

impl<'a> Executor<'a> {
    pub fn new(program: &'a Program, machine: Machine, times: Times<'a>, symbolic: bool) -> Self {
        let (records, undo, registers) = (Vec::new(), Vec::new(), Vec::new());
        Self { program, machine, times, symbolic, records, undo, heap_moved: false, registers }
    }

    #[inline]
    pub fn load(&self, base: i64, offset: i64) -> i64 {
        self.machine.memory[(times::address(base) + offset) as usize]
    }

    #[inline]
    pub fn store(&mut self, base: i64, offset: i64, word: i64) {
        let address = (times::address(base) + offset) as usize;
        let old = std::mem::replace(&mut self.machine.memory[address], word);
        if old != word && address >= self.program.state.start as usize {
            self.undo.push((address, old));
        }
    }

    pub fn allocate(&mut self, words: usize) -> Result<i64, Cut> {
        let address = self.machine.allocate(words as i64) as usize;
        self.records.push((address, words));
        self.heap_moved = true;
        if self.machine.exhausted() { Err(Cut::OutOfMemory) } else { Ok(times::record(address)) }
    }

    pub fn run(&mut self, function: u32) -> Result<(), Cut> {
        let mut registers = std::mem::take(&mut self.registers);
        registers.clear();
        let outcome = self.call(function, &mut registers, 0);
        self.registers = registers;
        outcome.map(drop)
    }

    /// The arguments are the registers from `base` on.
    fn call(&mut self, function: u32, stack: &mut Vec<i64>, base: usize) -> Result<i64, Cut> {
        let function = &self.program.functions[function as usize];
        stack.resize(base + function.registers as usize, 0);
        function.constants.iter().for_each(|&(register, word)| stack[base + register.0 as usize] = word);
        let mut next = 0;
        loop {
            let (op, registers) = (&function.code[next], &mut stack[base..]);
            let read = |register: &Reg| registers[register.0 as usize];
            next += 1;
            let (dst, word) = match op {
                Op::Move { dst, src } => (dst, read(src)),
                Op::Load { dst, base, offset } => (dst, self.load(read(base), (*offset).into())),
                Op::Store { src, base, offset } => {
                    self.store(read(base), (*offset).into(), read(src));
                    continue;
                }
                Op::Jump { target } => {
                    next = target.0 as usize;
                    continue;
                }
                Op::Branch { condition, a, b, target } => {
                    let (a, b) = (read(a), read(b));
                    let holds = if is_time(a) || is_time(b) {
                        self.times.compare(*condition, a, b)?
                    } else {
                        condition.holds(a, b)
                    };
                    if holds {
                        next = target.0 as usize;
                    }
                    continue;
                }
                Op::Switch { index, targets } => {
                    next = switch_target(targets, self.times.fixed(read(index))?).0 as usize;
                    continue;
                }
                Op::Call { dst, function, args } => {
                    let top = stack.len();
                    args.iter().for_each(|arg| stack.push(stack[base + arg.0 as usize]));
                    let result = stacker::maybe_grow(1 << 16, 1 << 22, || self.call(*function, stack, top))?;
                    stack.truncate(top);
                    (dst, result)
                }
                Op::Return { value } => return Ok(read(value)),
                Op::Stop { site } => return Err(Cut::Stop(*site)),
                Op::Service { dst, service, args } => {
                    (dst, self.serve(*service, &mut args.iter().map(read).collect::<smallvec::SmallVec<[_; 4]>>())?)
                }
                _ => {
                    match (self.compute(op, registers)?, op.written()) {
                        (Folded::Value(word), Some(dst)) => registers[dst.0 as usize] = word,
                        _ => op.for_each_target(|overflow| next = overflow.0 as usize),
                    }
                    continue;
                }
            };
            stack[base + dst.0 as usize] = word;
        }
    }

    #[inline]
    fn compute(&mut self, op: &Op, registers: &[i64]) -> Result<Folded, Cut> {
        let (read, tagged) = (|register: Reg| registers[register.0 as usize], std::cell::Cell::new(false));
        let outcome = fold(op, |register| {
            tagged.set(tagged.get() | is_reserved(read(register)));
            Some(read(register)).filter(|&word| !is_time(word))
        });
        match outcome {
            Some(Folded::Value(word)) if is_reserved(word) && !tagged.get() => Err(times::TOO_LARGE),
            Some(outcome) => Ok(outcome),
            None => self.compute_with_times(op, registers),
        }
    }

    fn compute_with_times(&mut self, op: &Op, registers: &[i64]) -> Result<Folded, Cut> {
        use horolog_vm::op::Condition::{Lt, Ne};
        let (read, times) = (|register: Reg| registers[register.0 as usize], &mut self.times);
        Ok(Folded::Value(match *op {
            Op::Add { a, b, .. } | Op::AddChecked { a, b, .. } => times.add(read(a), read(b), false)?,
            Op::Sub { a, b, .. } | Op::SubChecked { a, b, .. } => times.add(read(a), read(b), true)?,
            Op::Mul { a, b, .. } | Op::MulChecked { a, b, .. }
                if [a, b].iter().any(|&side| (-1..=1).contains(&read(side))) =>
            {
                let (time, factor) = if is_time(read(a)) { (read(a), read(b)) } else { (read(b), read(a)) };
                if factor == 0 { 0 } else { times.add(0, time, factor < 0)? }
            }
            Op::DivFloor { a, b, .. } | Op::DivUnsigned { a, b, .. } if read(b) == 1 => read(a),
            Op::ShiftRight { a, b, .. } if read(b) == 63 => -i64::from(times.compare(Lt, read(a), 0)?),
            Op::Compare { condition, a, b, .. } => times.compare(condition, read(a), read(b))?.into(),
            Op::Select { test, a, b, .. } => {
                let chooses_a = if is_time(read(test)) { times.compare(Ne, read(test), 0)? } else { read(test) != 0 };
                read(if chooses_a { a } else { b })
            }
            _ => {
                let mut operands = Vec::new();
                op.for_each_read(|register| operands.push((register, times.fixed(read(register)))));
                operands.iter().try_for_each(|(_, word)| word.map(drop))?;
                let fixed = |register| operands.iter().find(|(known, _)| *known == register)?.1.ok();
                return fold(op, fixed).ok_or(Cut::Dead);
            }
        }))
    }

    fn serve(&mut self, service: Service, args: &mut [i64]) -> Result<i64, Cut> {
        match (service, &*args) {
            (Service::Allocate, &[words]) => return self.allocate(words as usize),
            (Service::HeapPush, &[queue, node, newest_first]) => return self.enqueue(queue, node, newest_first != 0),
            (Service::HeapRemove, &[queue, node]) => return Ok(self.dequeue(queue, node)),
            (Service::HeapAt, &[queue, position]) => return Ok(self.nodes(queue).nth(position as usize).unwrap_or(0)),
            (Service::NextUpdate, &[record]) => return Ok(self.load(record, update::NEXT.into())),
            (Service::ChooseCandidate, &[_, count, _]) => {
                let candidate = self.choose(count.wrapping_sub(1))?;
                self.times.trail.iter_mut().for_each(|trail| trail.candidate(candidate as u64));
                return Ok(candidate);
            }
            (Service::Stretch, &[least, most, from]) => return self.stretch(least, most, from),
            (Service::Stage | Service::Sample, _) => {}
            _ => args.iter_mut().try_for_each(|arg| self.times.fixed(*arg).map(|word| *arg = word))?,
        }
        if matches!(service, Service::SparseFind | Service::SparseEntry | Service::Stage | Service::Sample) {
            for key in header::KEYS as usize..header::DETAILS as usize {
                self.machine.memory[key] = self.times.fixed(self.machine.memory[key])?;
            }
        }
        self.heap_moved |= service.effect() == Effect::Grows;
        match call_runtime(&mut self.machine, service, args) {
            _ if self.machine.exhausted() => Err(Cut::OutOfMemory),
            list if service == Service::BlockEnd && list > 0 => self.adopt_updates(list),
            result => Ok(result),
        }
    }

    /// From 0 to `last`.
    fn choose(&mut self, last: i64) -> Result<i64, Cut> {
        let last = u32::try_from(last).ok().filter(|&last| last < MOST_WAYS).ok_or(TOO_MANY_WAYS)?;
        Ok(self.times.script.choose(last).into())
    }

    fn stretch(&mut self, least: i64, most: i64, from: i64) -> Result<i64, Cut> {
        let length = match (self.symbolic, most) {
            (true, _) => self.times.stretch(least, most, from)?,
            (false, ..0) => least,
            (false, _) => least + self.choose(most - least)?,
        };
        let form: Option<Form> = (self.symbolic || most >= 0).then(|| self.times.form(length)).transpose()?;
        self.times.trail.iter_mut().for_each(|trail| trail.delay(form));
        Ok(length)
    }

    /// Copies the runtime's list of updates to records that can be kept in a state.
    fn adopt_updates(&mut self, mut list: i64) -> Result<i64, Cut> {
        let (mut first, mut last) = (0, 0);
        while list != 0 {
            let words = update::KEYS + self.program.writes[self.load(list, update::WRITE.into()) as usize].key_words;
            let copy = self.allocate(words as usize)?;
            (update::WRITE.into()..words.into()).for_each(|at| self.store(copy, at, self.load(list, at)));
            if last == 0 {
                first = copy
            } else {
                self.store(last, update::NEXT.into(), copy)
            }
            (last, list) = (copy, self.machine.next_update(list));
        }
        Ok(first)
    }

    fn nodes(&self, queue: i64) -> impl Iterator<Item = i64> {
        std::iter::successors(Some(self.load(queue, 0)), |&node| Some(self.load(node, NEXT_NODE)))
            .take_while(|&node| node != 0)
    }

    fn enqueue(&mut self, queue: i64, node: i64, newest_first: bool) -> Result<i64, Cut> {
        use horolog_vm::op::Condition::{Le, Lt};
        let (key, mut link) = (self.load(node, 0), (queue, 0));
        for other in self.nodes(queue).collect::<Vec<_>>() {
            let (condition, other_key) = (if newest_first { Le } else { Lt }, self.load(other, 0));
            let is_timed = is_time(key) || is_time(other_key);
            if if is_timed { self.times.compare(condition, key, other_key)? } else { condition.holds(key, other_key) } {
                break;
            }
            link = (other, NEXT_NODE);
        }
        self.store(node, NEXT_NODE, self.load(link.0, link.1));
        self.store(link.0, link.1, node);
        Ok(0)
    }

    fn dequeue(&mut self, queue: i64, node: i64) -> i64 {
        let before = self.nodes(queue).take_while(|&other| other != node).last();
        let link = before.map_or((queue, 0), |before| (before, NEXT_NODE));
        self.store(link.0, link.1, self.load(node, NEXT_NODE));
        (0..=NEXT_NODE).for_each(|at| self.store(node, at, 0));
        0
    }
}
