//! Runs bytecode on words that may be unknown times, and on a heap whose addresses can be told from numbers.

use super::stutters::{MOST_TOUCHES, Touch};
use super::times::{self, Cut, Times, is_reserved, is_time};
use horolog_vm::evaluate::{Folded, fold, switch_target};
use horolog_vm::op::{Condition, Label, Op, Reg};
use horolog_vm::{Machine, Program};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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
    /// Whether the turn has neither asked about a time nor called a service, and `touches` has all that it touched.
    pub is_plain: bool,
    pub touches: Vec<Touch>,
    /// `None` for one that only retraces what a search has found.
    pub stop: Option<&'a AtomicBool>,
    registers: Vec<i64>,
    /// For each function that has been called, its registers as they start.
    frames: Vec<Box<[i64]>>,
}

/// Why a function's own code is left.
enum Exit<'a> {
    Return(i64),
    Call { dst: Reg, function: u32, args: &'a [Reg] },
}

impl<'a> Executor<'a> {
    pub fn new(program: &'a Program, machine: Machine, times: Times<'a>, symbolic: bool) -> Self {
        let (records, undo, touches, registers) = Default::default();
        let frames = vec![Box::default(); program.functions.len()];
        Self {
            program,
            machine,
            times,
            symbolic,
            records,
            undo,
            heap_moved: false,
            is_plain: false,
            touches,
            stop: None,
            registers,
            frames,
        }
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
        let outcome = self.call(function, &mut registers, 0, &[]);
        self.registers = registers;
        outcome.map(drop)
    }

    /// The caller's registers are those from `caller` on.
    fn call(&mut self, function: u32, stack: &mut Vec<i64>, caller: usize, args: &[Reg]) -> Result<i64, Cut> {
        let (frame, function) = (&mut self.frames[function as usize], &self.program.functions[function as usize]);
        if frame.is_empty() {
            *frame = vec![0; function.registers as usize].into();
            function.constants.iter().for_each(|&(register, word)| frame[register.0 as usize] = word);
        }
        let (base, mut next) = (stack.len(), 0);
        stack.extend_from_slice(frame);
        (base..).zip(args).for_each(|(param, arg)| stack[param] = stack[caller + arg.0 as usize]);
        loop {
            match self.execute(&function.code, &mut next, &mut stack[base..])? {
                Exit::Return(word) => {
                    stack.truncate(base);
                    return Ok(word);
                }
                Exit::Call { dst, function, args } => {
                    let word = stacker::maybe_grow(1 << 16, 1 << 22, || self.call(function, stack, base, args))?;
                    stack[base + dst.0 as usize] = word;
                }
            }
        }
    }

    /// Goes on from the operation at `resume`, and leaves that at the one after a call.
    fn execute(&mut self, code: &'a [Op], resume: &mut usize, registers: &mut [i64]) -> Result<Exit<'a>, Cut> {
        let mut next = *resume;
        loop {
            let (op, read) = (&code[next], |register: &Reg| registers[register.0 as usize]);
            next += 1;
            // The commonest sums are spared the look at every operation that `compute` takes.
            let plain = |a, b, operate: fn(i64, i64) -> Option<i64>| {
                operate(read(a), read(b))
                    .filter(|&word| !(is_reserved(read(a)) | is_reserved(read(b)) | is_reserved(word)))
            };
            let (dst, word) = match op {
                Op::Move { dst, src } => (dst, read(src)),
                Op::Add { dst, a, b } | Op::AddChecked { dst, a, b, .. }
                    if let Some(word) = plain(a, b, i64::checked_add) =>
                {
                    (dst, word)
                }
                Op::Sub { dst, a, b } | Op::SubChecked { dst, a, b, .. }
                    if let Some(word) = plain(a, b, i64::checked_sub) =>
                {
                    (dst, word)
                }
                Op::Mul { dst, a, b } if let Some(word) = plain(a, b, i64::checked_mul) => (dst, word),
                Op::Compare { dst, condition, a, b } => (dst, self.holds(*condition, read(a), read(b))?.into()),
                Op::Load { dst, base, offset } => {
                    self.touch(read(base), *offset, 0);
                    (dst, self.load(read(base), (*offset).into()))
                }
                Op::Store { src, base, offset } => {
                    self.touch(read(base), *offset, self.program.state.start);
                    self.store(read(base), (*offset).into(), read(src));
                    continue;
                }
                Op::Jump { target } => {
                    next = self.jump(next, *target)?;
                    continue;
                }
                Op::Branch { condition, a, b, target } => {
                    if self.holds(*condition, read(a), read(b))? {
                        next = self.jump(next, *target)?;
                    }
                    continue;
                }
                Op::Switch { index, targets } => {
                    self.is_plain &= !is_time(read(index));
                    next = switch_target(targets, self.times.fixed(read(index))?).0 as usize;
                    continue;
                }
                Op::Call { dst, function, args } => {
                    *resume = next;
                    return Ok(Exit::Call { dst: *dst, function: *function, args });
                }
                Op::Return { value } => return Ok(Exit::Return(read(value))),
                Op::Stop { site } => return Err(Cut::Stop(*site)),
                Op::Service { dst, service, args } => (dst, self.call_service(*service, args, registers)?),
                _ => {
                    match (self.compute(op, registers)?, op.written()) {
                        (Folded::Value(word), Some(dst)) => registers[dst.0 as usize] = word,
                        _ => op.for_each_target(|overflow| next = overflow.0 as usize),
                    }
                    continue;
                }
            };
            registers[dst.0 as usize] = word;
        }
    }

    #[inline(always)]
    pub fn heed_stop(&self) -> Result<(), Cut> {
        if self.stop.is_some_and(|stop| stop.load(Relaxed)) { Err(Cut::Interrupted) } else { Ok(()) }
    }

    /// A loop over times can be slow, so each pass of one may end the search.
    #[inline(always)]
    fn jump(&self, from: usize, target: Label) -> Result<usize, Cut> {
        let target = target.0 as usize;
        if target < from { self.heed_stop().map(|()| target) } else { Ok(target) }
    }

    /// The word that is there matters from the address `first` on.
    #[inline(always)]
    fn touch(&mut self, base: i64, offset: u32, first: u32) {
        if self.is_plain {
            let address = (times::address(base) + i64::from(offset)) as usize;
            self.touches.push((address, (address >= first as usize).then(|| self.machine.memory[address])));
            self.is_plain = self.touches.len() < MOST_TOUCHES;
        }
    }

    #[inline(always)]
    pub(super) fn holds(&mut self, condition: Condition, a: i64, b: i64) -> Result<bool, Cut> {
        if is_time(a) | is_time(b) {
            self.is_plain = false;
            return self.times.compare(condition, a, b);
        }
        Ok(condition.holds(a, b))
    }

    #[inline(never)]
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
        use Condition::{Lt, Ne};
        self.is_plain = false;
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
}
