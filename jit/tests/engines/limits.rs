//! Programs at the edges of what the engines take.

use crate::build::Builder;
use crate::harness::{DATA, RECURSION, agreed_outcome, compile_and_run, interpret, program, run};
use horolog_compiler::ir::Body;
use horolog_vm::op::{Condition, Label, Op, Reg};
use horolog_vm::service::Service;
use horolog_vm::{Exit, Interpreter, Program, verify};

#[test]
fn the_deepest_recursion_has_stack_enough() {
    let mut main = Builder::new("main", 0);
    let depth = main.constant(i64::from(RECURSION) - 1);
    let sum = main.call(1, &[depth]);
    main.store(sum, DATA);

    let mut sum = Builder::new("sum", 1);
    let bottom = sum.block();
    sum.branch(Condition::Eq, Reg(0), 0, bottom);
    let less = sum.add(Reg(0), -1);
    let rest = sum.call(1, &[less]);
    let value = sum.value(|dst| Op::Add { dst, a: rest, b: Reg(0) });
    sum.push(Op::Return { value });
    sum.current = bottom;

    let outcome = agreed_outcome(&[main.finish(), Body { recursive: true, ..sum.finish() }]);
    assert_eq!(outcome.word(DATA), (0..i64::from(RECURSION)).sum());
}

/// It has more registers than 16 bits can number, and is compiled with the cheap settings.
#[test]
fn a_huge_function_runs_alike() {
    let mut code = Builder::new("huge", 0);
    let (fault, first) = (code.block(), code.load(DATA));
    let mut latest = first;
    for step in 0..2500 {
        let (b, skip) = (code.constant(step), code.block());
        latest = code.value(|dst| Op::AddChecked { dst, a: latest, b, overflow: fault });
        code.branch(Condition::Lt, latest, 1000, skip);
        code.observe(latest, DATA);
        code.jump(skip, skip);
    }
    code.push(Op::Return { value: first });
    code.current = fault;
    code.push(Op::Stop { site: 0 });
    let bodies = [code.body];
    let outcome = agreed_outcome(&bodies);

    let mut wide = program(&bodies, false);
    let function = &mut wide.functions[0];
    let shift = |register: Reg| Reg(register.0 * 16);
    function.code.iter_mut().for_each(|op| op.map_registers(shift));
    function.constants.iter_mut().for_each(|(register, _)| *register = shift(*register));
    function.registers *= 16;
    assert!(function.registers > 1 << 16);
    assert_eq!(interpret(&wide), outcome);
}

#[test]
fn exhausted_memory_leaves_every_function() {
    let mut main = Builder::new("main", 0);
    main.call(1, &[]);
    main.jump(Label(0), Label(0));

    let mut grow = Builder::new("grow", 0);
    let words = grow.constant(100);
    let base = grow.value(|dst| Op::Service { dst, service: Service::Allocate, args: [words].into() });
    grow.push(Op::Store { src: words, base, offset: 99 });
    assert_eq!(agreed_outcome(&[main.body, grow.finish()]).exit, Exit::Exhausted);
}

#[test]
fn the_interpreter_loses_patience() {
    let mut code = Builder::new("forever", 0);
    code.jump(Label(0), Label(0));
    let program = program(&[code.body], true);
    let mut interpreter = Interpreter::new(&program);
    interpreter.set_patience(Some(1000));
    for calls in 1..=2 {
        assert_eq!(run(&program, &mut interpreter).exit, Exit::Overran);
        assert_eq!(interpreter.work(), calls * 1000);
    }
}

#[test]
fn the_interpreter_checks_addresses() {
    let mut code = Builder::new("stray", 0);
    let base = code.constant(-1);
    code.push(Op::Store { src: base, base, offset: 0 });
    assert_eq!(interpret(&program(&[code.finish()], false)).exit, Exit::Invalid);
}

#[test]
fn malformed_bytecode_is_refused() {
    let sound = program(&[Builder::new("main", 0).finish()], false);
    let (constant, free) = (Reg(0), Reg(1));
    for (op, flaw) in [
        (Op::Move { dst: constant, src: free }, "r0 is a constant"),
        (Op::Move { dst: free, src: Reg(2) }, "there is no r2"),
        (Op::Jump { target: Label(2) }, "2 is past the end"),
        (Op::Switch { index: free, targets: [].into() }, "it has no targets"),
        (Op::Call { dst: free, function: 1, args: [].into() }, "there is no function 1"),
        (Op::Call { dst: free, function: 0, args: [].into() }, "it calls an entry function"),
        (Op::Service { dst: free, service: Service::Wake, args: [].into() }, "it has 0 arguments, and needs 1"),
        (Op::Stop { site: 99 }, "there is no site 99"),
    ] {
        let mut program = sound.clone();
        program.functions[0].registers = 2;
        program.functions[0].code.insert(0, op);
        assert!(verify(&program).unwrap_err().ends_with(flaw), "{flaw}");
    }
}

#[test]
fn machine_code_can_cross_threads() {
    fn is_send<T: Send>() {}
    is_send::<horolog_jit::Jit>();
}

#[test]
fn guarded_code_keeps_within_memory_as_it_grows() {
    for wild in [-1000, 1 << 40, i64::MIN] {
        let mut code = Builder::new("wild", 0);
        let (base, words, src) = (code.load(DATA), code.constant(3), code.constant(7));
        code.value(|dst| Op::Service { dst, service: Service::Allocate, args: [words].as_slice().into() });
        code.push(Op::Store { src, base, offset: 5 });
        let data = vec![(DATA, vec![wild])];
        let program = Program { guarded: true, data, ..program(&[code.finish()], false) };
        assert_eq!(compile_and_run(&program).memory[program.state.end as usize..], [0, 0, 7]);
    }
}
