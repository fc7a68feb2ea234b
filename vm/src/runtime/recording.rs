//! Turns what `Record` leaves in memory into what recorders hear.

use super::wide;
use crate::header::{BUDGET, CURRENT, DETAILS, IDLE, KEYS};
use crate::hooks::{Initial, Instance, Record, Recorder};
use crate::program::{Recorded, Storage};
use crate::remark::{Remark, Topic};
use crate::service::Event;
use crate::types::Family;
use crate::{Memory, Program, Span};

pub struct Recording {
    pub recorders: Vec<Box<dyn Recorder>>,
    /// The steps that the run will have taken if all the rest of its budget goes on steps.
    pub steps_in_budget: u64,
    sites: Vec<(Recorded, Shape)>,
    remarks: Vec<(Topic, Span)>,
    begun: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    /// `None` for a dense family.
    key_words: Option<usize>,
    value_words: usize,
}

impl Recording {
    pub fn new(program: &Program) -> Self {
        let sites = program.recorded.iter().map(|&site| (site, shape(program, site))).collect();
        Self { recorders: Vec::new(), steps_in_budget: 0, sites, remarks: program.remarks.clone(), begun: false }
    }

    pub fn begin(&mut self, program: &Program, memory: &Memory) {
        self.begun = true;
        self.recorders.iter_mut().for_each(|recorder| recorder.begin(Initial { program, memory }));
    }

    /// Of the running process, once there is one.
    pub fn rank(&self, memory: &Memory) -> Option<i64> {
        self.begun.then(|| memory[CURRENT as usize])
    }

    pub fn record(&mut self, memory: &Memory, time: i128, site: usize, index: u64, changed: bool) {
        let (Recorded { event, subject, span }, shape) = self.sites[site];
        let keys = shape.key_words.map(|words| memory.slice(KEYS as usize, words));
        let instance = keys.map_or(Instance::Dense(index), Instance::Sparse);
        let value = memory.slice(DETAILS as usize, shape.value_words);
        let rank = self.rank(memory);
        let steps = self.steps_in_budget.saturating_add_signed(-memory[BUDGET as usize] - memory[IDLE as usize]);
        let record = Record { time, steps, rank, span, event, subject, instance, value, changed };
        self.recorders.iter_mut().for_each(|recorder| recorder.record(record));
    }

    pub fn remark(&mut self, memory: &Memory, time: i128, site: usize, numbers: [i64; 2]) {
        let ((topic, span), value) = (self.remarks[site], memory.slice(DETAILS as usize, 2));
        let remark = Remark { time, rank: self.rank(memory), topic, span, numbers, value };
        self.recorders.iter_mut().for_each(|recorder| recorder.remark(remark));
    }
}

fn shape(program: &Program, Recorded { event, subject, .. }: Recorded) -> Shape {
    let width = |ty| wide::width(ty, &program.scale);
    let key_words = |family: &Family, storage| match storage {
        Some(Storage::Dense(_)) => None,
        _ => Some(family.indices.iter().copied().map(width).sum()),
    };
    match event {
        Event::Write => {
            let variable = &program.variables[subject as usize];
            Shape { key_words: key_words(&variable.family, Some(variable.storage)), value_words: width(variable.ty) }
        }
        Event::Observe => {
            let observation = &program.observations[subject as usize];
            Shape { key_words: key_words(&observation.family, observation.storage), value_words: 1 }
        }
        Event::Arrive | Event::Depart => Shape { key_words: None, value_words: 1 },
        Event::Start | Event::Fire => Shape { key_words: None, value_words: 0 },
    }
}
