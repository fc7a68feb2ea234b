//! Makes random programs that always end, read no unwritten register, and stay within memory.

use crate::build::Builder;
use crate::harness::{DATA, SITES};
use crate::operations::{CONDITIONS, edge_values, value_operations};
use horolog_compiler::ir::{Body, Coroutine};
use horolog_vm::header;
use horolog_vm::op::{Condition, Label, Op, Reg};
use horolog_vm::service::Service;

const DIGEST: u32 = DATA;
/// Counts loop passes and recursive calls, which stop at `MOST_PASSES`.
const PASSES: u32 = DATA + 1;
const MOST_PASSES: i64 = 150;
const STREAM: u32 = DATA + 2;
/// Where the coroutine will resume, or 0.
const POINT: u32 = DATA + 3;
const ARRAY: u32 = DATA + 8;
const COROUTINE: u32 = 1;

/// Unless it `suspends`, the coroutine jumps in place of suspending, which must come to the same.
pub fn generate(seed: u64, suspends: bool) -> Vec<Body> {
    let mut random = Random(seed);
    let mut params = vec![0, 1];
    params.extend((0..random.below(5)).map(|_| *random.pick(&[0, 1, 2, 3, 9])));
    let mut bodies = vec![driver(seed)];
    for number in 1..params.len() as u32 {
        let generator = Generator {
            code: Builder::new(&format!("f{number}"), params[number as usize]),
            recursive: number != COROUTINE && random.below(4) == 0,
            random: &mut random,
            params: &params,
            number,
            suspends,
            variables: Vec::new(),
            visible: Vec::new(),
            exits: Vec::new(),
            suspensions: Vec::new(),
        };
        bodies.push(generator.function());
    }
    bodies
}

/// Runs each instance of the coroutine to its end.
fn driver(seed: u64) -> Body {
    let mut code = Builder::new(&format!("seed {seed}"), 0);
    for instance in 0..2 {
        let (instance, again) = (code.constant(instance), code.block());
        code.jump(again, again);
        code.call(COROUTINE, &[instance]);
        let point = code.load(POINT);
        code.branch(Condition::Ne, point, 0, again);
    }
    code.finish()
}

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((self.0 ^ self.0 >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33) as usize % count
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

struct Generator<'a> {
    code: Builder,
    random: &'a mut Random,
    params: &'a [u32],
    number: u32,
    recursive: bool,
    suspends: bool,
    /// Written at the start, and then anywhere.
    variables: Vec<Reg>,
    /// Written on every path to here.
    visible: Vec<Reg>,
    /// The ends of the enclosing statements.
    exits: Vec<Label>,
    suspensions: Vec<(Label, Label)>,
}

impl Generator<'_> {
    fn function(mut self) -> Body {
        let start = self.code.block();
        self.code.current = start;
        self.visible.extend((0..self.code.body.params).map(Reg));
        if self.number != COROUTINE {
            self.variables.extend(self.visible.iter().step_by(2));
        }
        for _ in 0..=self.random.below(4) {
            let src = if self.random.below(2) == 0 { self.constant() } else { self.code.load(DIGEST) };
            let variable = self.code.value(|dst| Op::Move { dst, src });
            self.variables.push(variable);
        }
        let depth = if self.number == COROUTINE { 3 } else { self.random.below(4) };
        for _ in 0..=depth {
            self.statements(depth);
        }
        let value = self.operand();
        self.code.observe(value, DIGEST);
        self.code.push(Op::Return { value });

        self.code.current = Label(0);
        if self.number == COROUTINE && self.suspends {
            let (index, zero) = (self.code.load(POINT), self.code.constant(0));
            self.code.store(zero, POINT);
            let targets = [start].into_iter().chain(self.suspensions.iter().map(|&(_, resume)| resume)).collect();
            self.code.push(Op::Switch { index, targets });
            self.code.body.coroutine = Some(Coroutine {
                instance: Reg(0),
                instances: 2,
                owner: 0,
                tidy: false,
                suspensions: self.suspensions,
            });
        } else {
            self.code.push(Op::Jump { target: start });
        }
        Body { recursive: self.recursive, ..self.code.body }
    }

    fn constant(&mut self) -> Reg {
        let value = if self.random.below(3) == 0 { *self.random.pick(&edge_values()) } else { self.small().into() };
        self.code.constant(value)
    }

    fn small(&mut self) -> u32 {
        self.random.below(3) as u32
    }

    fn operand(&mut self) -> Reg {
        match self.random.below(8) {
            0..2 => self.constant(),
            2..4 if !self.visible.is_empty() => {
                *self.random.pick(&self.visible[self.visible.len().saturating_sub(2)..])
            }
            4 if !self.visible.is_empty() => *self.random.pick(&self.visible),
            _ => *self.random.pick(&self.variables),
        }
    }

    fn destination(&mut self) -> Reg {
        if self.random.below(3) == 0 {
            return *self.random.pick(&self.variables);
        }
        let register = self.code.register();
        self.visible.push(register);
        register
    }

    fn assign(&mut self, src: Reg) {
        let dst = self.destination();
        self.code.push(Op::Move { dst, src });
    }

    /// Statements that may leave for `end`, and then go there.
    fn scope(&mut self, depth: usize, end: Label, next: Label) {
        let visible = self.visible.len();
        self.exits.push(end);
        self.statements(depth);
        self.exits.pop();
        self.visible.truncate(visible);
        self.code.jump(end, next);
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.random.below(7) {
            match self.random.below(if depth == 0 { 17 } else { 22 }) {
                0..5 => self.compute(),
                5 => {
                    let src = self.operand();
                    self.assign(src);
                }
                6..8 => {
                    let ((base, offset), dst) = (self.address(), self.destination());
                    self.code.push(Op::Load { dst, base, offset });
                }
                8..10 => {
                    let ((base, offset), src) = (self.address(), self.operand());
                    self.code.push(Op::Store { src, base, offset });
                }
                10..12 => {
                    let value = self.operand();
                    self.code.observe(value, DIGEST);
                }
                12 => self.service(),
                13..15 => self.call(),
                15 => {
                    let target = self.exit();
                    self.test(target);
                }
                16 => self.suspend(),
                17..20 => self.conditional(depth - 1),
                20 => self.switch(depth - 1),
                _ => self.repeat(depth - 1),
            }
        }
    }

    fn compute(&mut self) {
        let (a, b, overflow) = (self.operand(), self.operand(), self.exit());
        let mut op = self.random.pick(&value_operations(Reg(0), a, b, overflow)).clone();
        if op.writes_float() {
            let result = self.code.register();
            op.map_written(|_| result);
            self.code.push(op);
            let result = self.code.canonical_float(result);
            return self.assign(result);
        }
        op.map_written(|_| self.destination());
        self.code.push(op);
    }

    fn address(&mut self) -> (Reg, u32) {
        let offset = self.small();
        match self.random.below(4) {
            0 => (self.code.constant(header::DETAILS.into()), offset),
            1 => (self.code.constant(-5), ARRAY + 5 + offset),
            _ => {
                let (a, b, shift) = (self.operand(), self.code.constant(3), self.small());
                let index = self.code.value(|dst| Op::And { dst, a, b });
                (self.code.add(index, -i64::from(shift)), ARRAY + shift + offset)
            }
        }
    }

    /// Somewhere to leave for: the end of an enclosing statement, a return or a stop.
    fn exit(&mut self) -> Label {
        if !self.exits.is_empty() && self.random.below(8) != 0 {
            return *self.random.pick(&self.exits);
        }
        let (value, block) = (self.operand(), self.code.block());
        let resume = std::mem::replace(&mut self.code.current, block);
        self.code.observe(value, DIGEST);
        let site = self.random.below(3 * SITES as usize) as u32;
        self.code.push(if site < SITES { Op::Stop { site } } else { Op::Return { value } });
        self.code.current = resume;
        block
    }

    /// Perhaps goes to `target`: by a branch, by a comparison, or by a truth value that two paths set.
    fn test(&mut self, target: Label) {
        let (condition, a, b) = (*self.random.pick(&CONDITIONS), self.operand(), self.operand());
        let truth = match self.random.below(3) {
            0 => return self.code.push(Op::Branch { condition, a, b, target }),
            1 => self.code.value(|dst| Op::Compare { dst, condition, a, b }),
            _ => {
                let (src, join) = (self.constant(), self.code.block());
                let dst = self.code.value(|dst| Op::Move { dst, src });
                self.test(join);
                self.code.push(Op::Compare { dst, condition, a, b });
                self.code.jump(join, join);
                dst
            }
        };
        let (condition, value) = (*self.random.pick(&CONDITIONS[..2]), self.random.below(2));
        self.code.branch(condition, truth, value as i64, target);
    }

    fn conditional(&mut self, depth: usize) {
        let (otherwise, end) = (self.code.block(), self.code.block());
        self.code.body.blocks[otherwise.0 as usize].cold = self.random.below(4) == 0;
        self.test(otherwise);
        self.scope(depth, end, otherwise);
        self.scope(depth, end, end);
    }

    fn switch(&mut self, depth: usize) {
        let (index, cases) = (self.operand(), [self.code.block(), self.code.block(), self.code.block()]);
        let targets = (0..=self.random.below(8)).map(|_| *self.random.pick(&cases)).collect();
        self.code.push(Op::Switch { index, targets });
        self.code.current = cases[0];
        self.scope(depth, cases[2], cases[1]);
        self.scope(depth, cases[2], cases[2]);
    }

    /// A loop, which may also be entered in its middle.
    fn repeat(&mut self, depth: usize) {
        let [top, middle, latch, end] = [(); 4].map(|()| self.code.block());
        if self.random.below(3) == 0 {
            self.test(middle);
        }
        self.code.jump(top, top);
        if self.random.below(2) == 0 {
            self.test(end);
        }
        self.scope(depth, middle, middle);
        self.scope(depth, latch, latch);
        self.count_pass(end);
        self.code.jump(top, end);
    }

    /// Goes to `enough` at every fifth pass, and always after the last.
    fn count_pass(&mut self, enough: Label) {
        let passes = self.code.load(PASSES);
        let (a, b) = (self.code.add(passes, 1), self.code.constant(5));
        self.code.store(a, PASSES);
        let remainder = self.code.value(|dst| Op::ModFloor { dst, a, b });
        self.code.branch(Condition::Eq, remainder, 0, enough);
        let left = self.code.add(a, -MOST_PASSES);
        self.code.branch(Condition::Below, left, i64::MAX, enough);
    }

    fn call(&mut self) {
        let first = self.number as usize + usize::from(!self.recursive);
        if first == self.params.len() {
            return;
        }
        let function = first + self.random.below(self.params.len() - first);
        let args = (0..self.params[function]).map(|_| self.operand()).collect();
        let (dst, end) = (*self.random.pick(&self.variables), self.code.block());
        if function == self.number as usize {
            self.count_pass(end);
        }
        self.code.push(Op::Call { dst, function: function as u32, args });
        self.code.jump(end, end);
    }

    fn service(&mut self) {
        let (service, args) = match self.random.below(3) {
            0 => (Service::Mix, vec![self.operand(), self.operand()]),
            1 => (Service::Uniform, vec![self.code.constant(STREAM.into())]),
            _ => (Service::Allocate, vec![self.code.constant(*self.random.pick(&[1, 40, 700]))]),
        };
        let result = self.code.value(|dst| Op::Service { dst, service, args: args.into() });
        if service == Service::Allocate {
            let src = self.operand();
            self.code.push(Op::Store { src, base: result, offset: 0 });
        }
        self.assign(result);
    }

    fn suspend(&mut self) {
        if self.number != COROUTINE || !self.suspends {
            return;
        }
        let (suspend, resume) = (self.code.block(), self.code.block());
        self.suspensions.push((suspend, resume));
        self.code.jump(suspend, suspend);
        let value = self.code.constant(self.suspensions.len() as i64);
        self.code.store(value, POINT);
        self.code.push(Op::Return { value });
        self.code.current = resume;
    }
}
