//! What is known at a point about registers, values and memory, with a way back to what was known before.

use crate::ir::Body;
use crate::optimise::tidy::opposite;
use crate::optimise::{new_constant, ops};
use horolog_vm::header;
use horolog_vm::op::{Condition, Label, Op, Reg};
use rustc_hash::FxHashMap;

/// Names a word that the program computes. It has the type of a register so that an [`Op`] can be a *term*: an
/// operation whose operands are values.
pub type Value = Reg;

/// A condition on two values.
pub type Test = (Condition, Value, Value);

/// The value of the constant 0, which is the base of every constant address.
pub const ZERO: Value = Reg(0);

/// Each store looks at all the words that are remembered.
const MOST_WORDS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Value,
    pub offset: u32,
}

impl Address {
    fn in_header(self) -> bool {
        self.base == ZERO && self.offset < header::WORDS
    }

    fn differs_from(self, other: Self) -> bool {
        if self.base == other.base { self.offset != other.offset } else { self.in_header() || other.in_header() }
    }
}

/// What a register holds, which is only believed in the same era. A new era thus forgets all registers at once.
#[derive(Clone, Copy)]
struct Content {
    value: Value,
    era: u32,
}

/// The era of what a register with only one write holds, wherever that write dominates.
const ALWAYS: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Knowledge {
    constant: Option<i64>,
    /// A register that held the value, and may still.
    holder: Option<Reg>,
}

enum Undo {
    Register(Reg, Option<Content>),
    Value(Value, Knowledge),
}

pub struct Snapshot {
    changes: usize,
    era: u32,
    memory: Vec<(Address, Value)>,
}

#[derive(Default)]
pub struct Facts {
    // These hold everywhere.
    written_once: Vec<bool>,
    terms: FxHashMap<Op, Value>,
    definitions: Vec<Option<Op>>,
    literals: FxHashMap<i64, Value>,
    constant_registers: FxHashMap<i64, Reg>,
    eras: u32,

    // These hold at the point in hand.
    registers: Vec<Option<Content>>,
    values: Vec<Knowledge>,
    era: u32,
    memory: Vec<(Address, Value)>,
    changes: Vec<Undo>,
}

impl Facts {
    /// Those at the start of a body.
    pub fn new(body: &Body) -> Self {
        let mut writes: Vec<u32> = (0..body.registers).map(|register| (register < body.params).into()).collect();
        ops(body).filter_map(Op::written).for_each(|register| writes[register.0 as usize] += 1);
        let mut facts = Self {
            written_once: writes.iter().map(|&count| count <= 1).collect(),
            registers: vec![None; writes.len()],
            ..Self::default()
        };
        assert_eq!(facts.literal(0), ZERO);
        for param in 0..body.params {
            let value = facts.unknown();
            facts.write(Reg(param), value);
        }
        for (&register, &constant) in &body.constants {
            facts.name_constant(register, constant);
        }
        facts
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { changes: self.changes.len(), era: self.era, memory: self.memory.clone() }
    }

    pub fn restore(&mut self, snapshot: Snapshot) {
        for change in self.changes.drain(snapshot.changes..).rev() {
            match change {
                Undo::Register(register, content) => self.registers[register.0 as usize] = content,
                Undo::Value(value, knowledge) => self.values[value.0 as usize] = knowledge,
            }
        }
        self.era = snapshot.era;
        self.memory = snapshot.memory;
    }

    /// A value that is not known to equal any other.
    pub fn unknown(&mut self) -> Value {
        self.definitions.push(None);
        self.values.push(Knowledge::default());
        Reg(self.values.len() as u32 - 1)
    }

    pub fn literal(&mut self, constant: i64) -> Value {
        if let Some(&value) = self.literals.get(&constant) {
            return value;
        }
        let value = self.unknown();
        self.values[value.0 as usize].constant = Some(constant);
        self.literals.insert(constant, value);
        value
    }

    /// The result of a term that depends on its operands alone.
    pub fn result_of(&mut self, mut term: Op) -> Value {
        term.map_written(|_| Reg(0));
        term.map_targets(|_| Label(0));
        if let Some(&value) = self.terms.get(&term) {
            return value;
        }
        let value = self.unknown();
        self.definitions[value.0 as usize] = Some(term.clone());
        self.terms.insert(term, value);
        value
    }

    pub fn definition(&self, value: Value) -> Option<&Op> {
        self.definitions[value.0 as usize].as_ref()
    }

    pub fn constant(&self, value: Value) -> Option<i64> {
        self.values[value.0 as usize].constant
    }

    /// Whether an operation could take the value as an operand.
    pub fn is_available(&self, value: Value) -> bool {
        self.constant(value).is_some() || self.holder(value).is_some()
    }

    /// The register for an available value.
    pub fn operand(&mut self, value: Value, body: &mut Body) -> Reg {
        let Some(constant) = self.constant(value) else { return self.holder(value).expect("it is available") };
        self.constant_registers.get(&constant).copied().unwrap_or_else(|| {
            let register = new_constant(body, constant);
            self.registers.resize(body.registers as usize, None);
            self.name_constant(register, constant);
            register
        })
    }

    /// What a register holds, which becomes available.
    pub fn read(&mut self, register: Reg) -> Value {
        let value = self.content(register).unwrap_or_else(|| {
            let value = self.unknown();
            self.set_content(register, Some(Content { value, era: self.era }));
            value
        });
        self.offer_holder(value, register);
        self.canonical(value)
    }

    pub fn write(&mut self, register: Reg, value: Value) {
        let era = if self.written_once[register.0 as usize] { ALWAYS } else { self.era };
        self.set_content(register, Some(Content { value, era }));
        self.offer_holder(value, register);
    }

    pub fn holds(&mut self, register: Reg, value: Value) -> bool {
        self.content(register).is_some_and(|content| self.canonical(content) == self.canonical(value))
    }

    pub fn forget_register(&mut self, register: Reg) {
        self.set_content(register, None);
    }

    /// Forgets all that a write could change.
    pub fn forget_everything(&mut self) {
        self.eras += 1;
        self.era = self.eras;
        self.memory.clear();
    }

    pub fn word_at(&self, address: Address) -> Option<Value> {
        self.memory.iter().find(|&&(known, _)| known == address).map(|&(_, value)| value)
    }

    pub fn remember_word(&mut self, address: Address, value: Value) {
        self.memory.retain(|&(known, _)| known != address);
        if self.memory.len() == MOST_WORDS {
            self.memory.remove(0);
        }
        self.memory.push((address, value));
    }

    /// Forgets the words that a store to an address could change.
    pub fn forget_word(&mut self, address: Address) {
        self.memory.retain(|(known, _)| known.differs_from(address));
    }

    pub fn forget_memory(&mut self) {
        self.memory.clear();
    }

    /// The outcome of a test, if that is known.
    pub fn decide(&self, (condition, a, b): Test) -> Option<bool> {
        if let (Some(a), Some(b)) = (self.constant(a), self.constant(b)) {
            return Some(condition.holds(a, b));
        }
        let term = comparison((condition, a, b));
        if a == b && !term.reads_floats() {
            return Some(condition.holds(0, 0));
        }
        self.constant(*self.terms.get(&term)?).map(|outcome| outcome != 0)
    }

    pub fn assume(&mut self, test @ (condition, a, b): Test, outcome: bool) {
        self.note_outcome(test, outcome);
        if let Some(test) = opposite(condition, a, b) {
            self.note_outcome(test, !outcome);
        }
    }

    fn note_outcome(&mut self, test @ (condition, a, b): Test, outcome: bool) {
        let result = self.result_of(comparison(test));
        self.note_constant(result, outcome.into());
        match (condition, outcome, self.constant(b)) {
            (Condition::Eq, true, Some(constant)) => self.note_constant(a, constant),
            (Condition::Ne, true, Some(0)) if matches!(self.definition(a), Some(Op::Compare { .. })) => {
                self.note_constant(a, 1);
            }
            _ => {}
        }
    }

    fn note_constant(&mut self, value: Value, constant: i64) {
        self.change_value(value).constant.get_or_insert(constant);
    }

    fn name_constant(&mut self, register: Reg, constant: i64) {
        self.registers[register.0 as usize] = Some(Content { value: self.literal(constant), era: ALWAYS });
        self.constant_registers.entry(constant).or_insert(register);
    }

    fn canonical(&mut self, value: Value) -> Value {
        self.constant(value).map_or(value, |constant| self.literal(constant))
    }

    fn content(&self, register: Reg) -> Option<Value> {
        let content = self.registers[register.0 as usize]?;
        (content.era == ALWAYS || content.era == self.era).then_some(content.value)
    }

    fn holder(&self, value: Value) -> Option<Reg> {
        self.values[value.0 as usize].holder.filter(|&register| self.content(register) == Some(value))
    }

    fn offer_holder(&mut self, value: Value, register: Reg) {
        if !self.is_available(value) {
            self.change_value(value).holder = Some(register);
        }
    }

    fn set_content(&mut self, register: Reg, content: Option<Content>) {
        let old = std::mem::replace(&mut self.registers[register.0 as usize], content);
        self.changes.push(Undo::Register(register, old));
    }

    fn change_value(&mut self, value: Value) -> &mut Knowledge {
        let knowledge = &mut self.values[value.0 as usize];
        self.changes.push(Undo::Value(value, *knowledge));
        knowledge
    }
}

fn comparison((condition, a, b): Test) -> Op {
    Op::Compare { dst: Reg(0), condition, a, b }
}
