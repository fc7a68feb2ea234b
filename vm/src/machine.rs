//! The state of one run, apart from registers, and what the driver of a run asks of it.

use crate::exploring::Sample;
use crate::feed::Feeding;
use crate::history::History;
use crate::hooks::{Chooser, Recorder};
use crate::program::SparseTable;
use crate::runtime::lines::Lines;
use crate::runtime::random::{Samplers, mix};
use crate::runtime::recording::Recording;
use crate::runtime::sketch::Sketches;
use crate::runtime::sparse::Tables;
use crate::runtime::updates::Updates;
use crate::runtime::watchers::Watchers;
use crate::scheduler::{Scheduler, SchedulerState};
use crate::{Memory, Program, header};

/// It has a method for each [`crate::service::Service`].
pub struct Machine {
    pub memory: Memory,
    pub history: History,
    /// In a search, what has been observed since it last took them.
    pub samples: Vec<Sample>,
    pub(crate) scheduler: Scheduler,
    pub(crate) samplers: Samplers,
    pub(crate) watchers: Watchers,
    pub(crate) tables: Tables,
    pub(crate) lines: Lines,
    pub(crate) feeding: Feeding,
    pub(crate) updates: Updates,
    pub(crate) sketches: Sketches,
    pub(crate) recording: Recording,
    pub(crate) chooser: Option<Box<dyn Chooser>>,
}

impl Machine {
    /// Where in a machine the address of the last word of its memory is, for [`Program::guarded`] machine code.
    pub const LAST_ADDRESS_OFFSET: usize = std::mem::offset_of!(Self, memory.last);

    /// A machine that is ready for [`Program::initialise`], unless it is [`Self::exhausted`] already.
    pub fn new(program: &Program, seed: u64, run: u64, memory_limit_bytes: usize) -> Self {
        let mut memory = Memory::new(program.state.end as usize, memory_limit_bytes);
        let nothing = Program::default();
        let program = if memory.exhausted() { &nothing } else { program };
        load(program, seed, run, &mut memory);
        Self {
            scheduler: Scheduler::new(program, &mut memory),
            memory,
            history: History::new(program),
            samples: Vec::new(),
            samplers: Samplers::new(),
            watchers: Watchers::default(),
            lines: Lines::default(),
            feeding: Feeding::default(),
            tables: Tables::new(program),
            updates: Updates::new(program),
            sketches: Sketches::default(),
            recording: Recording::new(program),
            chooser: None,
        }
    }

    /// Makes it as new, for another run of its program, but keeps the room that it has. It must not be exhausted.
    pub fn reset(&mut self, program: &Program, seed: u64, run: u64) {
        self.memory.truncate(program.state.end as usize);
        self.memory.words_mut().fill(0);
        load(program, seed, run, &mut self.memory);
        self.scheduler.reset(&mut self.memory);
        self.history.reset();
        self.sketches.forget();
        (self.watchers, self.lines, self.tables.areas, self.updates.records) = Default::default();
    }

    /// Whether memory has run out. Engines test it after each service that `Grows`.
    #[inline]
    pub fn exhausted(&self) -> bool {
        self.memory.exhausted()
    }

    pub fn now(&self) -> i128 {
        self.scheduler.now(&self.memory)
    }

    /// Timers that are due by then become ready.
    pub fn set_now(&mut self, time: i128) {
        self.scheduler.set_now(&mut self.memory, time);
    }

    /// The rank of the agent or transition that spent the last of the budget.
    pub fn last_to_spend(&self) -> i64 {
        self.scheduler.last_to_spend
    }

    /// `Next` never moves the clock past the horizon. Timers at the horizon itself do run.
    pub fn set_horizon(&mut self, time: i128) {
        self.scheduler.set_horizon(time);
    }

    pub fn next_timer(&mut self) -> Option<i128> {
        self.scheduler.next_timer()
    }

    pub fn has_ready(&self) -> bool {
        self.scheduler.has_ready()
    }

    /// Takes time in proportion to the number of ready ranks and timers.
    pub fn scheduler_state(&self) -> SchedulerState {
        self.scheduler.state()
    }

    /// Empties the heap and the sparse tables, between the turns of a search.
    pub fn clear_heap(&mut self, program: &Program) {
        self.memory.truncate(program.state.end as usize);
        for table in &program.tables {
            self.memory.words_mut()[table.root as usize..][..SparseTable::WORDS as usize].fill(0);
        }
        if !program.tables.is_empty() {
            self.tables = Tables::new(program);
        }
        self.updates.records = Default::default();
    }

    /// Undoes and closes the parallel blocks that a fault left open.
    pub fn roll_back(&mut self) {
        self.updates.roll_back(&mut self.memory, &mut self.tables);
    }

    /// The keys and the address of each record that is not blank, in order of the keys' words.
    pub fn sparse_entries(&self, table: u32) -> Vec<(Vec<i64>, u32)> {
        self.tables.entries(&self.memory, table as usize)
    }

    /// For each of some shares, the least sample that so many of the samples do not exceed, within 1%.
    /// `handle` is the word that `Sketch` keeps.
    pub fn quantiles<const N: usize>(&self, handle: i64, shares: [f64; N]) -> Option<[f64; N]> {
        self.sketches.quantiles(handle, shares)
    }

    /// Forgets all samples. Handles stay valid.
    pub fn reset_sketches(&mut self) {
        self.sketches.reset();
    }

    pub fn set_chooser(&mut self, chooser: Box<dyn Chooser>) {
        self.chooser = Some(chooser);
    }

    pub fn take_chooser(&mut self) -> Option<Box<dyn Chooser>> {
        self.chooser.take()
    }

    pub fn add_recorder(&mut self, recorder: Box<dyn Recorder>) {
        self.recording.recorders.push(recorder);
    }
}

fn load(program: &Program, seed: u64, run: u64, memory: &mut Memory) {
    for (address, words) in &program.data {
        memory.words_mut()[*address as usize..][..words.len()].copy_from_slice(words);
    }
    memory[header::SEED as usize] = mix(seed as i64, run as i64);
}
