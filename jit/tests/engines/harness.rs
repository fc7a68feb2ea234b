//! Runs bodies, of which the first is the entry, in every way.

use horolog_compiler::ir::Body;
use horolog_compiler::optimise::finish;
use horolog_jit::Jit;
use horolog_vm::program::{Reason, Site};
use horolog_vm::{Engine, Exit, Interpreter, Machine, Program, Span, disassemble, header, verify};

/// The first of the words that tests may use.
pub const DATA: u32 = header::WORDS;
/// Where those end, and the frames of coroutines start.
pub const FRAMES: u32 = DATA + 64;
const HEAP: u32 = FRAMES + 1024;
const HEAP_WORDS: u32 = 4096;
pub const SITES: u32 = 4;
pub const RECURSION: u32 = 200_000;

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub exit: Exit,
    pub memory: Vec<i64>,
}

impl Outcome {
    pub fn word(&self, address: u32) -> i64 {
        self.memory[address as usize]
    }
}

pub fn program(bodies: &[Body], optimise: bool) -> Program {
    let mut entries = [0];
    let mut free = FRAMES;
    let functions = finish(bodies.to_vec(), &mut entries, optimise, &mut |frames| {
        let words = u64::from(frames.words) * u64::from(frames.instances);
        free += words as u32;
        free - words as u32
    });
    assert!(free <= HEAP);
    let program = Program {
        functions,
        initialise: entries[0],
        run: entries[0],
        settle: entries[0],
        survey: entries[0],
        recursion: RECURSION,
        state: DATA..HEAP,
        sites: vec![Site { span: Span::default(), reason: Reason::Halt }; SITES as usize],
        ..Program::default()
    };
    verify(&program).unwrap_or_else(|flaw| panic!("{flaw}\n{}", disassemble(&program)));
    program
}

pub fn run(program: &Program, engine: &mut dyn Engine) -> Outcome {
    let mut machine = Machine::new(program, 1, 0, (HEAP + HEAP_WORDS) as usize * size_of::<i64>());
    Outcome { exit: engine.call(program.run, &mut machine), memory: machine.memory.words().to_vec() }
}

pub fn interpret(program: &Program) -> Outcome {
    run(program, &mut Interpreter::new(program))
}

/// The program must be guarded, or have been interpreted without an invalid address.
#[allow(unsafe_code)]
pub fn compile_and_run(program: &Program) -> Outcome {
    // SAFETY: the code keeps within memory, or the interpreter, which checks addresses, has made the same run.
    run(program, &mut unsafe { Jit::compile(program) }.unwrap())
}

/// The outcome that both engines give, with and without the optimiser.
pub fn agreed_outcome(bodies: &[Body]) -> Outcome {
    let programs = [program(bodies, false), program(bodies, true)];
    let expected = interpret(&programs[0]);
    assert_ne!(expected.exit, Exit::Invalid);
    let check = |outcome: Outcome, way: &str| {
        if outcome != expected {
            let address = outcome.memory.iter().zip(&expected.memory).position(|(a, b)| a != b);
            let [plain, optimised] = programs.each_ref().map(disassemble);
            let (name, exits) = (&bodies[0].name, (outcome.exit, expected.exit));
            panic!("{plain}\n{optimised}\n{name} differs {way}: exits {exits:?}, first at address {address:?}");
        }
    };
    check(interpret(&programs[1]), "when optimised");
    for (program, way) in programs.iter().zip(["as machine code", "as optimised machine code"]) {
        check(compile_and_run(program), way);
    }
    expected
}
