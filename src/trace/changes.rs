//! The trace of a model that declares none: every change, as the run makes it.

use super::SharedWriters;
use super::catalogue::{Catalogue, Cell, Location, Series};
use crate::Program;
use horolog_vm::Type;
use horolog_vm::hooks::{Initial, Instance, Record, Recorder};
use horolog_vm::program::{Group, Storage};
use horolog_vm::service::Event;
use std::sync::Arc;

/// The model's variables, and then its places.
pub fn series(program: &Program) -> Vec<Series> {
    let variables = program.variables[..program.declared_variables].iter().map(|variable| Series {
        family: variable.family.clone(),
        ty: variable.ty,
        sparse: matches!(variable.storage, Storage::Sparse(_)),
    });
    let places =
        program.places.iter().map(|place| Series { family: place.family.clone(), ty: Type::Nat, sparse: false });
    variables.chain(places).collect()
}

pub struct Changes {
    catalogue: Arc<Catalogue>,
    writers: SharedWriters,
    /// Of each instance of each place.
    lengths: Vec<Vec<i64>>,
    /// That of the last row.
    step: Option<Step>,
}

/// What the changes in one row have in common.
#[derive(Clone, Copy, PartialEq)]
struct Step {
    time: i128,
    number: u64,
    /// `None` for inputs, which all change together.
    rank: Option<i64>,
}

impl Changes {
    pub fn new(catalogue: Arc<Catalogue>, writers: SharedWriters) -> Self {
        let places = catalogue.program.declared_variables..catalogue.series.len();
        let lengths = places.map(|series| vec![0; catalogue.columns_of(series).len()]).collect();
        Self { catalogue, writers, lengths, step: None }
    }

    /// The series that an event changes, if it does, and the new value.
    fn apply(&mut self, record: &Record<'_>) -> Option<(usize, Cell)> {
        let subject = record.subject as usize;
        match (record.event, record.instance, record.value) {
            (Event::Write, _, words) if record.changed => {
                Some((subject, self.catalogue.cell(self.catalogue.series[subject].ty, words)))
            }
            (Event::Arrive | Event::Depart, Instance::Dense(instance), &[count]) if count != 0 => {
                let length = &mut self.lengths[subject][instance as usize];
                *length = length.saturating_add(if record.event == Event::Arrive { count } else { -count });
                Some((self.catalogue.program.declared_variables + subject, Cell::Held((*length).into())))
            }
            _ => None,
        }
    }
}

impl Recorder for Changes {
    fn begin(&mut self, initial: Initial<'_>) {
        let (catalogue, variables) = (&self.catalogue, self.catalogue.program.declared_variables);
        let at = |series, instance| Location { series, instance: Instance::Dense(instance) };
        self.writers.lock().each(|writer| {
            writer.row(0)?;
            for (series, Series { ty, .. }) in catalogue.series[..variables].iter().enumerate() {
                if let Some(words) = initial.blank(series) {
                    writer.blank(series, &catalogue.cell(*ty, words))?;
                }
                for (instance, words) in (0..).zip(initial.values(series)) {
                    writer.cell(at(series, instance), &catalogue.cell(*ty, words), None)?;
                }
            }
            for (series, lengths) in (variables..).zip(&self.lengths) {
                for (instance, &length) in (0..).zip(lengths) {
                    writer.cell(at(series, instance), &Cell::Held(length.into()), None)?;
                }
            }
            Ok(())
        });
    }

    fn record(&mut self, record: Record<'_>) {
        let (change, Some(rank)) = (self.apply(&record), record.rank) else { return };
        if let Some((series, cell)) = change {
            let is_input = rank >> self.catalogue.program.process_bits == Group::Input as i64;
            let step = Step { time: record.time, number: record.steps, rank: (!is_input).then_some(rank) };
            let starts_row = self.step.replace(step) != Some(step);
            self.writers.lock().each(|writer| {
                if starts_row {
                    writer.row(record.time)?;
                }
                writer.cell(Location { series, instance: record.instance }, &cell, Some(&record))
            });
        } else if matches!(record.event, Event::Fire | Event::Observe) {
            self.writers.lock().each(|writer| writer.event(&record));
        }
    }
}
