//! Checks that bytecode is well formed. It cannot check addresses, which are computed.

use crate::Program;
use crate::op::{Op, Operand, Reg};
use crate::program::Function;

/// Describes the first flaw, which is a bug in whatever made the program.
pub fn verify(program: &Program) -> Result<(), String> {
    for entry in program.entries() {
        let function = program.functions.get(entry as usize).ok_or(format!("there is no entry function {entry}"))?;
        require(function.params == 0, || format!("the entry function {} has parameters", function.name))?;
    }
    for (number, function) in program.functions.iter().enumerate() {
        verify_function(program, function).map_err(|flaw| format!("function {number} ({}): {flaw}", function.name))?;
    }
    Ok(())
}

fn require(holds: bool, flaw: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(flaw()) }
}

fn verify_function(program: &Program, function: &Function) -> Result<(), String> {
    require(function.params <= function.registers, || "it has more parameters than registers".into())?;
    require(function.code.last().is_some_and(Op::ends_block), || "control runs off its end".into())?;
    require(function.cold as usize <= function.code.len(), || "its cold code starts past its end".into())?;
    let mut constant = vec![false; function.registers as usize];
    for &(Reg(register), _) in &function.constants {
        let free = (function.params..function.registers).contains(&register) && !constant[register as usize];
        require(free, || format!("r{register} cannot be a constant"))?;
        constant[register as usize] = true;
    }
    for (position, op) in function.code.iter().enumerate() {
        verify_operands(function, &constant, op)
            .and_then(|()| verify_references(program, op))
            .map_err(|flaw| format!("{} at {position}: {flaw}", op.name()))?;
    }
    Ok(())
}

fn verify_operands(function: &Function, constant: &[bool], op: &Op) -> Result<(), String> {
    let exists = |Reg(register)| require(register < function.registers, || format!("there is no r{register}"));
    let lands = |target: u32| require((target as usize) < function.code.len(), || format!("{target} is past the end"));
    let mut verdict = Ok(());
    op.clone().visit(|operand| {
        if verdict.is_err() {
            return;
        }
        verdict = match operand {
            Operand::Write(&mut register) => exists(register)
                .and_then(|()| require(!constant[register.0 as usize], || format!("r{} is a constant", register.0))),
            Operand::Read(register) => exists(*register),
            Operand::Reads(registers) => registers.iter().copied().try_for_each(exists),
            Operand::Target(label) => lands(label.0),
            Operand::Targets([]) => Err("it has no targets".into()),
            Operand::Targets(labels) => labels.iter().try_for_each(|label| lands(label.0)),
            Operand::Number(_) | Operand::Condition(_) | Operand::Service(_) => Ok(()),
        };
    });
    verdict
}

fn verify_references(program: &Program, op: &Op) -> Result<(), String> {
    let takes = |arity: usize, args: &[Reg]| {
        require(args.len() == arity, || format!("it has {} arguments, and needs {arity}", args.len()))
    };
    match op {
        Op::Call { function, args, .. } => {
            let callee = program.functions.get(*function as usize);
            takes(callee.ok_or_else(|| format!("there is no function {function}"))?.params as usize, args)?;
            require(!program.entries().contains(function), || "it calls an entry function".into())
        }
        Op::Service { service, args, .. } => takes(service.arity(), args),
        Op::Stop { site } => require((*site as usize) < program.sites.len(), || format!("there is no site {site}")),
        _ => Ok(()),
    }
}
