//! What a trace can show, and how its names and values are spelt.

use super::numerals::Numerals;
use crate::{Error, Program};
use horolog_vm::hooks::Instance;
use horolog_vm::report::Exact;
use horolog_vm::types::Family;
use horolog_vm::{Decoder, Type};
use std::collections::HashMap;
use std::sync::Arc;

const MOST_DENSE_LOCATIONS: usize = 1 << 27;

/// A family of values that change: a variable, the lengths of a place, or a declared column.
pub struct Series {
    pub family: Family,
    pub ty: Type,
    /// Whether its locations become known only as they are written.
    pub sparse: bool,
}

#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub series: usize,
    pub instance: Instance<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Undef,
    /// The integer that holds a value of the series' type.
    Held(i128),
    /// An exact number that falls between ticks.
    Exact(Box<Exact>),
}

pub struct Catalogue {
    pub program: Arc<Program>,
    pub series: Vec<Series>,
    /// The column of each series' first location, and then the number of dense locations.
    firsts: Vec<usize>,
    numerals: Numerals,
}

impl Catalogue {
    pub fn new(program: Arc<Program>, series: Vec<Series>) -> Result<Self, Error> {
        let (mut firsts, mut count) = (vec![0], 0usize);
        for series in &series {
            count = count.saturating_add(series.family.size().filter(|_| !series.sparse).unwrap_or(0) as usize);
            firsts.push(count);
        }
        if count > MOST_DENSE_LOCATIONS {
            return Err(Error::Options(format!(
                "a trace can show at most {MOST_DENSE_LOCATIONS} locations; choose some with a `trace` declaration"
            )));
        }
        Ok(Self { numerals: Numerals::new(&program.scale), program, series, firsts })
    }

    pub fn decoder(&self) -> Decoder<'_> {
        Decoder(&self.program)
    }

    pub fn dense_count(&self) -> usize {
        self.firsts[self.series.len()]
    }

    /// The columns of a dense series.
    pub fn columns_of(&self, series: usize) -> std::ops::Range<usize> {
        self.firsts[series]..self.firsts[series + 1]
    }

    pub fn cell(&self, ty: Type, mut words: &[i64]) -> Cell {
        self.decoder().take_held(ty, &mut words).map_or(Cell::Undef, Cell::Held)
    }

    pub fn exact(&self, held: i128) -> Exact {
        let (rational, epsilon) = self.program.scale.decode(held);
        Exact { rational, epsilon }
    }

    /// The ticks in a reading of the clock, and its parts of ε.
    pub fn split_time(&self, time: i128) -> (i128, i128) {
        if self.program.discrete { (time, 0) } else { self.program.scale.split(time) }
    }

    pub fn spell_time(&self, out: &mut String, time: i128) {
        self.spell(out, self.decoder().clock(), &Cell::Held(time));
    }

    /// As a report does, but without allocating.
    #[inline]
    pub fn spell(&self, out: &mut String, ty: Type, cell: &Cell) {
        let held = match cell {
            Cell::Undef => return out.push_str("undef"),
            Cell::Exact(exact) => return out.push_str(&exact.to_string()),
            Cell::Held(held) => *held,
        };
        match ty {
            Type::Bool => out.push_str(if held == 0 { "false" } else { "true" }),
            Type::Real | Type::Time => self.numerals.spell(out, held),
            Type::Float => out.push_str(zmij::Buffer::new().format(f64::from_bits(held as u64))),
            _ => match self.members(ty).get(held as usize) {
                Some(member) => out.push_str(member),
                None => out.push_str(itoa::Buffer::new().format(held as i64)),
            },
        }
    }

    /// Empty unless the type is an enumeration.
    pub fn members(&self, ty: Type) -> &[String] {
        if let Type::Enum { sort, .. } = ty { &self.program.enumerations[sort as usize].members } else { &[] }
    }

    pub fn spell_location(&self, out: &mut String, location: Location<'_>) {
        self.spell_name(out, &self.series[location.series].family, location.instance);
    }

    pub fn spell_name(&self, out: &mut String, family: &Family, instance: Instance<'_>) {
        let spell = |out: &mut String, (ty, cell)| self.spell(out, ty, &cell);
        match instance {
            Instance::Dense(number) => {
                family.spell(out, family.indices_of(number as usize).map(|(ty, held)| (ty, Cell::Held(held))), spell)
            }
            Instance::Sparse(mut words) => {
                let index = |&ty| (ty, self.decoder().take_held(ty, &mut words).map_or(Cell::Undef, Cell::Held));
                family.spell(out, family.indices.iter().map(index), spell)
            }
        }
    }
}

/// Numbers the locations: the dense ones in order, and then the sparse ones as they come.
pub struct Columns {
    catalogue: Arc<Catalogue>,
    /// For each series.
    numbers: Vec<HashMap<Box<[i64]>, usize>>,
    sparse: Vec<(usize, Box<[i64]>)>,
    blanks: HashMap<usize, Cell>,
}

impl Columns {
    pub fn new(catalogue: Arc<Catalogue>) -> Self {
        let numbers = vec![HashMap::new(); catalogue.series.len()];
        Self { catalogue, numbers, sparse: Vec::new(), blanks: HashMap::new() }
    }

    pub fn count(&self) -> usize {
        self.catalogue.dense_count() + self.sparse.len()
    }

    #[inline]
    pub fn number(&mut self, Location { series, instance }: Location<'_>) -> usize {
        match instance {
            Instance::Dense(number) => self.catalogue.firsts[series] + number as usize,
            Instance::Sparse(keys) => self.numbers[series].get(keys).copied().unwrap_or_else(|| {
                let number = self.count();
                self.numbers[series].insert(keys.into(), number);
                self.sparse.push((series, keys.into()));
                number
            }),
        }
    }

    pub fn location(&self, column: usize) -> Location<'_> {
        if let Some(position) = column.checked_sub(self.catalogue.dense_count()) {
            let (series, keys) = &self.sparse[position];
            return Location { series: *series, instance: Instance::Sparse(keys) };
        }
        let series = self.catalogue.firsts.partition_point(|&first| first <= column) - 1;
        Location { series, instance: Instance::Dense((column - self.catalogue.firsts[series]) as u64) }
    }

    pub fn set_blank(&mut self, series: usize, cell: &Cell) {
        self.blanks.insert(series, cell.clone());
    }

    /// The sparse columns whose initial value is known, each with its type and that value.
    pub fn blanks(&self) -> impl Iterator<Item = (usize, Type, &Cell)> {
        (self.catalogue.dense_count()..).zip(&self.sparse).filter_map(|(column, (series, _))| {
            Some((column, self.catalogue.series[*series].ty, self.blanks.get(series)?))
        })
    }
}
