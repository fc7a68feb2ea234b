//! What the optimiser is expected to remove, and what a coroutine must keep.

use crate::build::Builder;
use crate::harness::{DATA, FRAMES, agreed_outcome, program};
use horolog_compiler::ir::{Body, Coroutine};
use horolog_vm::op::{Condition, Op, Reg};
use horolog_vm::{disassemble, header};

#[track_caller]
fn check(bodies: &[Body], expected: &[&str]) {
    let listing = disassemble(&program(bodies, true));
    assert_eq!(listing.lines().skip(1).map(str::trim).collect::<Vec<_>>(), expected, "\n{listing}");
}

#[test]
fn a_predicate_becomes_its_branches() {
    let mut main = Builder::new("main", 0);
    let (x, end) = (main.load(DATA), main.block());
    let inside = main.call(1, &[x]);
    main.branch(Condition::Eq, inside, 0, end);
    main.store(x, DATA + 1);
    main.jump(end, end);

    let mut predicate = Builder::new("from 0 to 9", 1);
    let (negative, b) = (predicate.block(), predicate.constant(10));
    predicate.branch(Condition::Lt, Reg(0), 0, negative);
    let value = predicate.value(|dst| Op::Compare { dst, condition: Condition::Lt, a: Reg(0), b });
    predicate.push(Op::Return { value });
    predicate.current = negative;

    let branches = ["r1 = Load [64]", "Branch Lt r1, 0, L0", "Branch Le 10, r1, L0"];
    let rest = ["Store r1, [65]", "L0:", "Return 0"];
    check(&[main.finish(), predicate.finish()], &[&branches[..], &rest].concat());
}

#[test]
fn a_computed_store_spares_only_the_header() {
    let mut code = Builder::new("main", 0);
    let (now, base, skip) = (code.load(header::NOW), code.load(DATA), code.block());
    code.branch(Condition::Eq, base, 0, skip);
    code.push(Op::Store { src: now, base, offset: 2 });
    code.jump(skip, skip);
    let (src, base) = (code.load(header::NOW), code.load(DATA));
    let base = code.add(base, 3);
    code.push(Op::Store { src, base, offset: 1 });

    let before = ["r1 = Load [1]", "r2 = Load [64]", "Branch Eq r2, 0, L0", "Store r1, [r2 + 2]"];
    let after = ["L0:", "r3 = Load [64]", "Store r1, [r3 + 4]", "Return 0"];
    check(&[code.finish()], &[before, after].concat());
}

#[test]
fn a_counted_loop_takes_one_branch_a_pass() {
    let mut code = Builder::new("main", 0);
    let (src, top, end) = (code.constant(0), code.block(), code.block());
    let base = code.value(|dst| Op::Move { dst, src });
    code.jump(top, top);
    code.branch(Condition::Eq, base, 8, end);
    code.push(Op::Store { src: base, base, offset: DATA });
    let src = code.add(base, 1);
    code.push(Op::Move { dst: base, src });
    code.jump(top, end);

    let pass = ["L0:", "Store r1, [r1 + 64]", "r1 = Add r1, 1", "Branch Ne r1, 8, L0"];
    check(&[code.finish()], &[&["r1 = Move 0"][..], &pass, &["Return 0"]].concat());
}

#[test]
fn a_long_chain_of_calls_collapses() {
    let length = 20_000;
    let link = |number: u32| {
        let mut code = Builder::new("link", 0);
        let value = if number < length { code.call(number + 1, &[]) } else { code.constant(0) };
        let value = code.add(value, 1);
        code.push(Op::Return { value });
        code.body
    };
    check(&(0..=length).map(link).collect::<Vec<_>>(), &["Return 20001"]);
}

#[test]
fn each_instance_of_a_coroutine_has_its_own_frame() {
    let mut main = Builder::new("main", 0);
    for point in 0..2 {
        for instance in 0..3 {
            let args = [main.constant(instance), main.constant(point)];
            main.call(1, &args);
        }
    }

    let mut agent = Builder::new("agent", 2);
    let (instance, start, resume) = (Reg(0), agent.block(), agent.block());
    let recomputed = agent.add(instance, 100);
    agent.push(Op::Switch { index: Reg(1), targets: [start, resume].into() });
    agent.current = start;
    let (a, b) = (agent.add(instance, 10), agent.add(instance, 20));
    agent.push(Op::Return { value: instance });
    agent.current = resume;
    let a = agent.value(|dst| Op::Add { dst, a, b });
    let src = agent.value(|dst| Op::Add { dst, a, b: recomputed });
    agent.push(Op::Store { src, base: instance, offset: DATA });
    agent.body.coroutine =
        Some(Coroutine { instance, instances: 3, owner: 0, tidy: true, suspensions: vec![(start, resume)] });

    let memory = agreed_outcome(&[main.finish(), agent.finish()]).memory;
    assert_eq!(memory[DATA as usize..][..3], [130, 133, 136]);
    assert_eq!(memory[FRAMES as usize..][..7], [10, 20, 11, 21, 12, 22, 0]);
}
