//! Keeps a trace in memory, as a list of changes.

use super::Writer;
use super::catalogue::{Catalogue, Cell, Columns, Location};
use horolog_vm::hooks::Record;
use horolog_vm::report::Exact;
use std::collections::HashMap;
use std::sync::Arc;
use std::{fmt, io};

const UNDEF: i128 = i128::MIN;
/// Stands for a value in `between_ticks`.
const ELSEWHERE: i128 = UNDEF + 1;
/// About what a sparse location or a number between ticks takes.
const BOXED_BYTES: usize = 256;

/// The trace of a run, in memory. [`crate::Hooks::trace`] is given it, and [`Self::table`] lays it out.
pub struct Trace {
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) columns: Columns,
    /// Of each row: its time, and the position of its first change.
    pub(super) times: Vec<i128>,
    pub(super) starts: Vec<usize>,
    /// Of each change: its column, and the integer that holds its value.
    pub(super) changed: Vec<u32>,
    held: Vec<i128>,
    between_ticks: HashMap<usize, Exact>,
    /// For itself, and again for a table.
    pub(super) most_bytes: usize,
}

impl Trace {
    pub(super) fn new(catalogue: Arc<Catalogue>, most_bytes: usize) -> Self {
        Self {
            columns: Columns::new(catalogue.clone()),
            catalogue,
            times: Vec::new(),
            starts: Vec::new(),
            changed: Vec::new(),
            held: Vec::new(),
            between_ticks: HashMap::new(),
            most_bytes,
        }
    }

    #[inline]
    pub(super) fn value(&self, change: usize) -> Cell {
        match self.held[change] {
            UNDEF => Cell::Undef,
            ELSEWHERE => self.between_ticks.get(&change).map_or(Cell::Undef, |exact| Cell::Exact(exact.clone().into())),
            held => Cell::Held(held),
        }
    }

    fn bytes(&self) -> usize {
        let boxed = self.between_ticks.len() + self.columns.count() - self.catalogue.dense_count();
        let lists = [size_of_val(&*self.times), size_of_val(&*self.starts), size_of_val(&*self.changed)];
        lists.iter().sum::<usize>() + size_of_val(&*self.held) + boxed * BOXED_BYTES
    }
}

impl Writer for Trace {
    fn blank(&mut self, series: usize, cell: &Cell) -> io::Result<()> {
        self.columns.set_blank(series, cell);
        Ok(())
    }

    fn row(&mut self, time: i128) -> io::Result<()> {
        self.times.push(time);
        self.starts.push(self.changed.len());
        Ok(())
    }

    fn cell(&mut self, location: Location<'_>, cell: &Cell, _: Option<&Record<'_>>) -> io::Result<()> {
        let mut elsewhere = |exact| {
            self.between_ticks.insert(self.held.len(), exact);
            ELSEWHERE
        };
        let held = match cell {
            Cell::Undef => UNDEF,
            Cell::Held(held) if *held > ELSEWHERE => *held,
            Cell::Held(held) => elsewhere(self.catalogue.exact(*held)),
            Cell::Exact(exact) => elsewhere((**exact).clone()),
        };
        self.held.push(held);
        self.changed.push(self.columns.number(location).try_into().map_err(io::Error::other)?);
        if self.bytes() > self.most_bytes {
            return Err(io::Error::other(format!(
                "it takes more than {} bytes, a third of the memory limit; bound the run, choose less with a `trace` \
                 declaration, or write it to a file",
                self.most_bytes
            )));
        }
        Ok(())
    }

    fn finish(&mut self, _: &Exact) -> io::Result<()> {
        Ok(())
    }

    fn kept(self: Box<Self>) -> Option<Trace> {
        Some(*self)
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("changes", &self.changed.len()).finish_non_exhaustive()
    }
}
