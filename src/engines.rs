//! Chooses between the interpreter and machine code, before a run and during it.

use crate::compiled::lock;
use crate::{Engine as Choice, Error, Program};
use horolog_vm::engine::{Engine, Exit};
use horolog_vm::{Interpreter, Machine};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Estimates of what compiling to machine code takes.
const COMPILING_AT_LEAST: Duration = Duration::from_millis(3);
const COMPILING_AN_OP: Duration = Duration::from_micros(8);
/// With more instances than this to set up, even `initialise` may be worth compiling.
const MANY_INSTANCES: u64 = 50_000;
/// Estimates of the interpreter's speed.
const INSTANCES_A_SECOND: f64 = 1e6;
const WORK_A_SECOND: f64 = 5e7;
/// One call may take the interpreter this much longer than compiling would, before the run starts again compiled.
const PATIENCE: Duration = Duration::from_millis(30);

type MachineCode = Box<dyn Engine + Send>;

/// The engines of one program, each made when it is first needed.
pub struct Engines {
    program: Arc<Program>,
    choice: Choice,
    interpreter: Option<Interpreter>,
    machine_code: Option<Result<MachineCode, String>>,
    /// The time that [`Choice::Auto`] has spent in the interpreter, over all runs.
    interpreted: Duration,
    /// An estimate.
    compiling: Duration,
}

impl Engines {
    pub fn new(program: Arc<Program>) -> Self {
        let ops: usize = program.functions.iter().map(|function| function.code.len()).sum();
        let compiling = COMPILING_AT_LEAST + COMPILING_AN_OP.mul_f64(ops as f64);
        Self {
            program,
            choice: Choice::Auto,
            interpreter: None,
            machine_code: None,
            interpreted: Duration::ZERO,
            compiling,
        }
    }

    /// Prepares for a run.
    pub fn select(&mut self, choice: Choice, overran: bool) -> Result<(), Error> {
        self.choice = if cfg!(feature = "jit") { choice } else { Choice::Vm };
        if self.choice == Choice::Jit || self.choice == Choice::Auto && (overran || self.starts_slowly()) {
            self.compile();
        }
        match &self.machine_code {
            Some(Err(why)) if self.choice == Choice::Jit => Err(uncompilable(why)),
            _ => Ok(()),
        }
    }

    fn compile(&mut self) {
        self.machine_code.get_or_insert_with(|| machine_code(&self.program));
    }

    fn starts_slowly(&self) -> bool {
        let program = &self.program;
        let families = (program.processes.iter().map(|process| &process.family))
            .chain(program.variables.iter().map(|variable| &variable.family))
            .chain(program.places.iter().map(|place| &place.family));
        let instances = families.filter_map(|family| family.size()).fold(0, u64::saturating_add);
        instances > MANY_INSTANCES && instances as f64 / INSTANCES_A_SECOND > self.compiling.as_secs_f64()
    }
}

impl Engine for Engines {
    fn call(&mut self, function: u32, machine: &mut Machine) -> Exit {
        let undecided = self.choice == Choice::Auto && self.machine_code.is_none();
        if undecided && function == self.program.run && self.interpreted > self.compiling {
            self.compile();
            return self.call(function, machine);
        }
        if let Some(Ok(machine_code)) = self.machine_code.as_mut().filter(|_| self.choice != Choice::Vm) {
            return machine_code.call(function, machine);
        }
        let interpreter = self.interpreter.get_or_insert_with(|| Interpreter::new(&self.program));
        interpreter.set_patience(undecided.then(|| ((PATIENCE + self.compiling).as_secs_f64() * WORK_A_SECOND) as u64));
        let start = Instant::now();
        let exit = interpreter.call(function, machine);
        if undecided {
            self.interpreted += start.elapsed();
        }
        exit
    }
}

/// Makes an engine for each thread of a search, which cannot start again as a run can.
pub fn for_search(program: &Program, choice: Choice) -> Result<impl Fn() -> Box<dyn Engine + Send> + Sync, Error> {
    let first = match choice {
        Choice::Auto => machine_code(program).ok(),
        Choice::Vm => None,
        Choice::Jit => Some(machine_code(program).map_err(|why| uncompilable(&why))?),
    };
    let (compiles, first) = (first.is_some(), Mutex::new(first));
    Ok(move || {
        let first = lock(&first).take();
        let compiled = first.or_else(|| compiles.then(|| machine_code(program).ok())?);
        compiled.unwrap_or_else(|| Box::new(Interpreter::new(program)))
    })
}

fn uncompilable(why: &str) -> Error {
    Error::Options(format!("cannot compile this model to machine code: {why}; use `--engine vm`"))
}

#[cfg(feature = "jit")]
#[allow(unsafe_code)]
fn machine_code(program: &Program) -> Result<MachineCode, String> {
    // SAFETY: the program comes from Horolog's compiler, and `Model` runs it only on machines that it made for it.
    Ok(Box::new(unsafe { horolog_jit::Jit::compile(program) }?))
}

#[cfg(not(feature = "jit"))]
fn machine_code(_: &Program) -> Result<MachineCode, String> {
    Err("there is no JIT in this build".to_owned())
}
