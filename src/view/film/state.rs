//! The writes of variables, and the samples of observations.

use super::MOST_ROWS;
use super::frames::Frame;
use crate::Program;
use crate::hooks::{Initial, Instance, Record};
use crate::view::column::{Values, column, deltas};
use crate::view::nodes::value_type;
use crate::view::text::Text;
use horolog_compiler::model::Model;
use horolog_vm::Decoder;
use horolog_vm::program::Storage;
use horolog_vm::remark::MOST_LISTED;
use horolog_vm::types::{Family, UNDEF};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

pub struct State {
    program: Arc<Program>,
    locations: Roll,
    /// Of each location. `None` is `undef`.
    present: Vec<Option<i128>>,
    /// The frame in which each location last changed.
    changed_in: Vec<Frame>,
    /// The rows of the last frame get their values when it is over, since one step may write a location very often.
    writes: Vec<(Frame, u32)>,
    values: Values,
    observations: Roll,
    samples: Vec<(Frame, u32, f64)>,
    lacks_samples: bool,
}

/// Numbers the instances of some families as they come, up to a limit for each.
struct Roll {
    numbers: Vec<FxHashMap<SmallVec<[i64; 2]>, u32>>,
    /// The family and the name of each.
    names: Vec<(usize, String)>,
    /// For each family, whether an instance was left out.
    is_cut: Vec<bool>,
}

impl Roll {
    fn new(families: usize) -> Self {
        Self { numbers: vec![FxHashMap::default(); families], names: Vec::new(), is_cut: vec![false; families] }
    }

    fn number(&mut self, decoder: Decoder<'_>, id: usize, family: &Family, instance: Instance<'_>) -> Option<u32> {
        let key = match instance {
            Instance::Dense(number) => smallvec![number as i64],
            Instance::Sparse(keys) => SmallVec::from_slice(keys),
        };
        if let Some(&number) = self.numbers[id].get(&key) {
            return Some(number);
        }
        if self.numbers[id].len() as u64 >= MOST_LISTED {
            self.is_cut[id] = true;
            return None;
        }
        let name = match instance {
            Instance::Dense(number) => decoder.instance_name(family, number as usize),
            Instance::Sparse(mut keys) => decoder.take_name(family, &mut keys),
        };
        let number = self.names.len() as u32;
        self.names.push((id, name));
        self.numbers[id].insert(key, number);
        Some(number)
    }

    fn notes<'a>(&self, families: impl Iterator<Item = &'a Family>) -> impl Iterator<Item = String> {
        let cut = families.zip(&self.is_cut).filter(|(_, is_cut)| **is_cut);
        cut.map(|(family, _)| format!("Only the first {MOST_LISTED} instances of {} are shown.", family.name()))
    }
}

impl State {
    pub fn new(program: &Arc<Program>) -> Self {
        Self {
            program: program.clone(),
            locations: Roll::new(program.declared_variables),
            present: Vec::new(),
            changed_in: Vec::new(),
            writes: Vec::new(),
            values: Values::new(program),
            observations: Roll::new(program.observations.len()),
            samples: Vec::new(),
            lacks_samples: false,
        }
    }

    pub fn rows(&self) -> usize {
        self.writes.len() + self.samples.len()
    }

    pub fn begin(&mut self, initial: Initial<'_>) {
        for variable in 0..self.program.declared_variables {
            for (instance, words) in (0..=MOST_LISTED).zip(initial.values(variable)) {
                // Where formulas give some locations of an input, its variable holds nothing for those.
                if self.program.variables[variable].reported || words.last() != Some(&UNDEF) {
                    self.set(variable, Instance::Dense(instance), words);
                }
            }
        }
    }

    pub fn open(&mut self) {
        self.writes.extend((0..self.present.len()).map(|location| (0, location as u32)));
    }

    pub fn write(&mut self, frame: Option<Frame>, record: &Record<'_>) {
        if self.writes.last().map(|&(last, _)| last) != frame {
            self.settle();
        }
        if let Some((frame, location)) = frame.zip(self.set(record.subject as usize, record.instance, record.value))
            && std::mem::replace(&mut self.changed_in[location as usize], frame) != frame
        {
            self.writes.push((frame, location));
        }
    }

    /// Gives the rows that lack a value the present one.
    pub fn settle(&mut self) {
        for &(_, location) in &self.writes[self.values.len()..] {
            let (variable, _) = self.locations.names[location as usize];
            self.values.push(self.program.variables[variable].ty, self.present[location as usize]);
        }
    }

    fn set(&mut self, id: usize, instance: Instance<'_>, mut words: &[i64]) -> Option<u32> {
        let (decoder, variable) = (Decoder(&self.program), &self.program.variables[id]);
        let location = self.locations.number(decoder, id, &variable.family, instance)?;
        self.present.resize(self.locations.names.len(), None);
        self.changed_in.resize(self.present.len(), 0);
        self.present[location as usize] = decoder.take_held(variable.ty, &mut words);
        Some(location)
    }

    pub fn observe(&mut self, frame: Option<Frame>, record: &Record<'_>) {
        self.lacks_samples |= self.samples.len() >= MOST_ROWS;
        let Some(frame) = frame.filter(|_| !self.lacks_samples) else { return };
        let (id, sample) = (record.subject as usize, f64::from_bits(record.value[0] as u64));
        let family = &self.program.observations[id].family;
        let number = self.observations.number(Decoder(&self.program), id, family, record.instance);
        self.samples.extend(number.map(|number| (frame, number, sample)));
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let variables = self.locations.notes(self.program.variables.iter().map(|variable| &variable.family));
        let observations = self.observations.notes(self.program.observations.iter().map(|it| &it.family));
        let samples = self.lacks_samples.then(|| format!("Only the first {MOST_ROWS} samples are shown."));
        variables.chain(observations).chain(samples)
    }

    pub fn describe(&self, model: &Model, text: &Text<'_>, data: &mut Json) {
        let location = |(id, name): &(usize, String)| {
            let (var, variable) = (&model.vars[*id], &self.program.variables[*id]);
            json!({
                "name": name,
                "family": variable.family.name(),
                "type": value_type(&self.program, variable.ty),
                "input": var.external,
                "sparse": matches!(variable.storage, Storage::Sparse(_)),
                "span": text.span(var.head.span),
            })
        };
        data["locations"] = self.locations.names.iter().map(location).collect();
        data["observations"] = self.observations.names.iter().map(|(_, name)| name.as_str()).collect();
        data["writes"] = json!({
            "length": self.writes.len(),
            "frame": deltas(self.writes.iter().map(|row| row.0.into())),
            "location": column(self.writes.iter().map(|row| row.1.into())),
            "value": self.values.json(),
        });
        data["samples"] = json!({
            "length": self.samples.len(),
            "frame": deltas(self.samples.iter().map(|row| row.0.into())),
            "observation": column(self.samples.iter().map(|row| row.1.into())),
            "value": column(self.samples.iter().map(|row| row.2)),
        });
    }
}
