//! What a finished run leaves behind for its report to read.

use super::section::Rows;
use super::statistics::Reckoner;
use super::value::{Decoder, address, instances};
use crate::program::{Field, Storage, samples};
use crate::types::Family;
use crate::{Machine, Memory, Program};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) const PERCENTILES: [f64; 3] = [0.5, 0.9, 0.99];

/// The keys and the address of each record of a sparse table.
pub(crate) type Entries = Vec<(Vec<i64>, u32)>;

pub(crate) struct Remains {
    pub program: Arc<Program>,
    /// The clock's values between which the statistics were gathered.
    pub covered: Range<i128>,
    memory: Memory,
    /// The reported tables, each in order of its indices.
    tables: HashMap<u32, Entries>,
    /// The 50th, 90th and 99th percentiles, by the handle of their sketch.
    quantiles: HashMap<i64, [f64; 3]>,
}

/// The address of each record of a family.
pub(crate) fn records(machine: &Machine, family: &Family, storage: Storage) -> Vec<usize> {
    match storage {
        Storage::Dense(field) => (0..instances(family)).map(|instance| address(field, instance)).collect(),
        Storage::Sparse(table) => machine.sparse_entries(table).iter().map(|(_, record)| *record as usize).collect(),
    }
}

impl Remains {
    pub fn new(program: Arc<Program>, machine: Machine, covered: Range<i128>) -> Self {
        let (tables, quantiles) = (reported_tables(&program, &machine), quantiles(&program, &machine));
        Self { program, covered, memory: machine.memory, tables, quantiles }
    }

    pub fn decoder(&self) -> Decoder<'_> {
        Decoder(&self.program)
    }

    /// The words from an address on.
    pub fn words(&self, address: usize) -> &[i64] {
        &self.memory.words()[address..]
    }

    pub fn quantiles(&self, sketch: i64) -> Option<[f64; 3]> {
        self.quantiles.get(&sketch).copied()
    }

    pub fn reckoner(&self) -> Reckoner<'_> {
        Reckoner { program: &self.program, covered: self.covered.clone() }
    }

    pub fn entries(&self, table: u32) -> &Entries {
        &self.tables[&table]
    }

    /// A row from the record of each instance.
    pub fn rows<'a, T>(&'a self, family: &'a Family, field: Field, read: impl Fn(&[i64]) -> T + 'a) -> Rows<'a, T> {
        Rows::new(family.name(), instances(family), move |instance| {
            (self.decoder().instance_name(family, instance), read(self.words(address(field, instance))))
        })
    }

    /// A row from each record that is `wanted`.
    pub fn some_rows<'a, T>(
        &'a self,
        family: &'a Family,
        storage: Storage,
        wanted: impl Fn(&[i64]) -> bool,
        read: impl Fn(&[i64]) -> T + 'a,
    ) -> Rows<'a, T> {
        let entries = match storage {
            Storage::Dense(_) => &[][..],
            Storage::Sparse(table) => self.entries(table),
        };
        let record = move |position: usize| match storage {
            Storage::Dense(field) => self.words(address(field, position)),
            Storage::Sparse(_) => self.words(entries[position].1 as usize),
        };
        let name = move |position: usize| match storage {
            Storage::Dense(_) => self.decoder().instance_name(family, position),
            Storage::Sparse(_) => self.decoder().take_name(family, &mut &entries[position].0[..]),
        };
        let count = if matches!(storage, Storage::Dense(_)) { instances(family) } else { entries.len() };
        let positions: Vec<usize> = (0..count).filter(|&position| wanted(record(position))).collect();
        Rows::new(family.name(), positions.len(), move |row| (name(positions[row]), read(record(positions[row]))))
    }
}

fn reported_tables(program: &Program, machine: &Machine) -> HashMap<u32, Entries> {
    let variables = program.variables.iter().filter(|variable| variable.reported);
    let variables = variables.map(|variable| (&variable.family, Some(variable.storage)));
    let observations = program.observations.iter().map(|observation| (&observation.family, observation.storage));
    let decoder = Decoder(program);
    let mut tables = HashMap::new();
    for (family, storage) in variables.chain(observations) {
        if let Some(Storage::Sparse(table)) = storage {
            let mut entries = machine.sparse_entries(table);
            entries.sort_by(|(a, _), (b, _)| decoder.sort_key(family, a).cmp(decoder.sort_key(family, b)));
            tables.insert(table, entries);
        }
    }
    tables
}

fn quantiles(program: &Program, machine: &Machine) -> HashMap<i64, [f64; 3]> {
    let sketched = program.observations.iter().filter(|observation| observation.quantiles);
    sketched
        .filter_map(|observation| Some(records(machine, &observation.family, observation.storage?)))
        .flatten()
        .map(|record| machine.memory[record + samples::SKETCH as usize])
        .filter_map(|sketch| Some((sketch, machine.quantiles(sketch, PERCENTILES)?)))
        .collect()
}
