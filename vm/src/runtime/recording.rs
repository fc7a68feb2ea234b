//! Turns what `Record` leaves in memory into what a recorder hears.

use super::wide;
use crate::header::{DETAILS, KEYS};
use crate::hooks::{Instance, Record, Recorder};
use crate::program::Storage;
use crate::service::Event;
use crate::types::Family;
use crate::{Memory, Program};

const EVENTS: [Event; 6] = [Event::Write, Event::Observe, Event::Arrive, Event::Depart, Event::Start, Event::Fire];

pub struct Recording {
    pub recorder: Option<Box<dyn Recorder>>,
    variables: Vec<Shape>,
    observations: Vec<Shape>,
}

#[derive(Clone, Copy)]
struct Shape {
    /// `None` for a dense family.
    key_words: Option<usize>,
    value_words: usize,
}

impl Recording {
    pub fn new(program: &Program) -> Self {
        let shape = |family: &Family, storage: Option<Storage>, value_words: usize| {
            let sparse = storage.map_or(family.size().is_none(), |storage| matches!(storage, Storage::Sparse(_)));
            let key_words = sparse.then(|| family.indices.iter().map(|&ty| wide::width(ty, &program.scale)).sum());
            Shape { key_words, value_words }
        };
        let variables = program
            .variables
            .iter()
            .map(|variable| shape(&variable.family, Some(variable.storage), wide::width(variable.ty, &program.scale)));
        let observations =
            program.observations.iter().map(|observation| shape(&observation.family, observation.storage, 1));
        Self { recorder: None, variables: variables.collect(), observations: observations.collect() }
    }

    pub fn record(&mut self, memory: &Memory, time: i128, event: usize, subject: u32, index: u64) {
        let Some(recorder) = &mut self.recorder else { return };
        let event = EVENTS[event];
        let shape = match event {
            Event::Write => self.variables[subject as usize],
            Event::Observe => self.observations[subject as usize],
            Event::Arrive | Event::Depart => Shape { key_words: None, value_words: 1 },
            Event::Start | Event::Fire => Shape { key_words: None, value_words: 0 },
        };
        let keys = shape.key_words.map(|words| memory.slice(KEYS as usize, words));
        let instance = keys.map_or(Instance::Dense(index), Instance::Sparse);
        let value = memory.slice(DETAILS as usize, shape.value_words);
        recorder.record(Record { time, event, subject, instance, value });
    }
}
