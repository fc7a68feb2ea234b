//! The state of one run, apart from registers.
#![allow(unused_variables)]

use crate::hooks::{Chooser, Recorder};
use crate::{Memory, Program};

/// All of the scheduler that decides the future of a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SchedulerState {}

pub struct Machine {
    pub memory: Memory,
}

impl Machine {
    pub fn new(program: &Program, seed: u64, run: u64, memory_limit_bytes: usize) -> Self {
        let mut memory = Memory::new(program.statistics.end as usize, memory_limit_bytes);
        for (address, words) in &program.data {
            memory.words_mut()[*address as usize..][..words.len()].copy_from_slice(words);
        }
        memory.allocate(0);
        Self { memory }
    }
    pub fn exhausted(&self) -> bool {
        self.memory.exhausted()
    }
    pub fn now(&self) -> i128 {
        todo!()
    }
    pub fn set_now(&mut self, time: i128) {
        todo!()
    }
    pub fn set_horizon(&mut self, time: i128) {
        todo!()
    }
    pub fn next_timer(&mut self) -> Option<i128> {
        todo!()
    }
    pub fn has_ready(&self) -> bool {
        todo!()
    }
    pub fn roll_back(&mut self) {
        todo!()
    }
    pub fn sparse_entries(&self, table: u32) -> Vec<(Vec<i64>, u32)> {
        todo!()
    }
    pub fn quantile(&self, handle: i64, q: f64) -> Option<f64> {
        todo!()
    }
    pub fn reset_sketches(&mut self) {
        todo!()
    }
    pub fn scheduler_state(&self) -> SchedulerState {
        todo!()
    }
    pub fn set_chooser(&mut self, chooser: Box<dyn Chooser>) {
        todo!()
    }
    pub fn set_recorder(&mut self, recorder: Box<dyn Recorder>) {
        todo!()
    }
}

macro_rules! services {
    ($($(#[$doc:meta])* $name:ident $method:ident($($argument:ident),*) $effect:ident)*) => {
        #[allow(clippy::should_implement_trait)]
        impl Machine {
            $(pub fn $method(&mut self, $($argument: i64),*) -> i64 { todo!() })*
        }
    };
}
crate::for_each_service!(services);
