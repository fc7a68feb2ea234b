//! Small programs without code, and a source of random operations.

use horolog_vm::program::{Field, Process, ProcessKind, SparseTable};
use horolog_vm::types::Family;
use horolog_vm::{Machine, Program, Span, header};

/// The first address that tests may use as they like.
pub const STATE: u32 = 200;
pub const GIGABYTE: usize = 1 << 30;

pub fn program(state_words: u32) -> Program {
    let end = STATE + state_words;
    Program { state: STATE..end, ..Program::default() }
}

/// With families of processes, each a count and whether it cancels.
pub fn with_processes(mut program: Program, families: &[(u32, bool)]) -> Program {
    let mut first = 0;
    for &(count, cancels) in families {
        program.processes.push(Process {
            family: Family::default(),
            kind: ProcessKind::Agent,
            duty: None,
            span: Span::default(),
            first,
            count,
            reversed: cancels,
            cancels,
            point: Field { base: STATE, stride: 1 },
            points: Vec::new(),
        });
        first += count;
    }
    Program { process_bits: first.next_power_of_two().ilog2(), ..program }
}

/// With one more sparse table, whose words lie below `STATE`.
pub fn with_table(mut program: Program, key_words: u32, blank: &[i64]) -> Program {
    let root = header::WORDS + 32 * program.tables.len() as u32;
    let table = SparseTable { root, key_words, record_words: blank.len() as u32, blank: root + SparseTable::WORDS };
    program.data.push((table.blank, blank.to_vec()));
    program.tables.push(table);
    program
}

pub fn machine(program: &Program) -> Machine {
    let mut machine = Machine::new(program, 1, 0, GIGABYTE);
    put(&mut machine, header::BUDGET, &[1]);
    machine
}

pub fn get(machine: &Machine, address: impl Into<i64>, count: usize) -> Vec<i64> {
    machine.memory.words()[address.into() as usize..][..count].to_vec()
}

pub fn word(machine: &Machine, address: impl Into<i64>) -> i64 {
    machine.memory.words()[address.into() as usize]
}

pub fn put(machine: &mut Machine, address: impl Into<i64>, words: &[i64]) {
    machine.memory.words_mut()[address.into() as usize..][..words.len()].copy_from_slice(words);
}

pub fn halves(number: i128) -> [i64; 2] {
    [number as i64, (number >> 64) as i64]
}

/// The wide result of a service that gave `low`.
pub fn wide_result(machine: &Machine, low: i64) -> i128 {
    i128::from(word(machine, header::HIGH)) << 64 | i128::from(low as u64)
}

pub fn bits(x: f64) -> i64 {
    x.to_bits() as i64
}

pub fn float(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

/// A linear congruential generator, which owes nothing to the code under test.
pub struct Dice(pub u128);

impl Dice {
    pub fn below(&mut self, count: u64) -> u64 {
        self.0 = self.0.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(u128::MAX / 3);
        (((self.0 >> 64) * u128::from(count)) >> 64) as u64
    }

    pub fn int(&mut self, count: i64) -> i64 {
        self.below(count as u64) as i64
    }

    pub fn position(&mut self, count: usize) -> usize {
        self.below(count as u64) as usize
    }
}
