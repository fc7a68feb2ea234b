//! Streams the rows of the files, merged by time, as the entries that a run takes.

use super::problem::{Problem, Reading};
use super::rows::Rows;
use super::stamp::{Kind, Stamp, Stamps};
use super::table::{Start, Table};
use super::value::Sort;
use horolog_vm::feed::{Entry, Feed, Obstacle, kind};
use horolog_vm::types::UNDEF;
use horolog_vm::{Diagnostic, Scale};
use std::sync::Arc;

/// Few enough to stay in the fastest cache.
const BATCH_ENTRIES: usize = 256;
/// A survey reads this many rows of each file, or `SURVEY_REACH` times as many as were read before it. So however
/// late the rows that need a finer scale, what is read again is a bounded share of the whole.
const LEAST_SURVEYED: u64 = 1000;
const SURVEY_REACH: u64 = 16;

pub struct Merge {
    cursors: Vec<Cursor>,
    scale: Scale,
    /// Of the last entry. `None` until each cursor has been moved to its first row.
    now: Option<i128>,
}

/// A file, and the row that comes next from it.
struct Cursor {
    table: Arc<Table>,
    rows: Rows,
    clock: Sort,
    /// `None` if the file's times are numbers.
    origin: Option<Stamp>,
    stamps: Stamps,
    /// That of the row, as the clock counts it.
    time: Option<i128>,
}

impl Merge {
    pub fn new(tables: &[Arc<Table>], origin: Option<Stamp>, scale: Scale) -> Self {
        let cursor = |table: &Arc<Table>| {
            let clock = Sort::numeric(table.clock);
            let origin = origin.filter(|_| matches!(table.start, Start::Stamp(_)));
            Cursor { table: table.clone(), rows: table.rows(), clock, origin, stamps: Stamps::default(), time: None }
        };
        Self { cursors: tables.iter().map(cursor).collect(), scale, now: None }
    }

    /// Reads on, and gives a scale that holds what it read. What is wrong is left for a run to find.
    pub fn survey(&mut self) -> Scale {
        let mut scale = self.scale.clone();
        self.cursors.iter_mut().for_each(|cursor| cursor.survey(&mut scale));
        scale
    }

    fn read_batch(&mut self, entries: &mut Vec<Entry>) -> Result<(), Box<Obstacle>> {
        if self.now.is_none() {
            self.now = Some(0);
            for at in (0..self.cursors.len()).rev() {
                self.advance(at)?;
            }
        }
        while entries.len() < BATCH_ENTRIES {
            let earliest = self.cursors.iter().enumerate().min_by_key(|(_, cursor)| cursor.time);
            let Some((at, cursor)) = earliest else { break };
            if let Some(time) = cursor.time.filter(|_| cursor.time > self.now) {
                self.now = cursor.time;
                entries.push(Entry { kind: kind::TIME, held: time });
            }
            cursor.read_values(&self.scale, entries)?;
            self.advance(at)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn advance(&mut self, cursor: usize) -> Result<(), Box<Obstacle>> {
        if !self.cursors[cursor].advance(&self.scale)? {
            self.cursors.remove(cursor);
        }
        Ok(())
    }
}

impl Feed for Merge {
    fn fill(&mut self, entries: &mut Vec<Entry>) -> Result<(), Box<Obstacle>> {
        self.read_batch(entries).map_err(|mut obstacle| {
            if let Some(scale) = obstacle.remedy.take() {
                self.scale = scale;
                obstacle.remedy = Some(self.survey());
            }
            obstacle
        })
    }
}

impl Cursor {
    /// Moves to the next row that has a time, if there is one.
    #[inline(always)]
    fn advance(&mut self, scale: &Scale) -> Result<bool, Box<Obstacle>> {
        while self.rows.advance().map_err(|unreadable| incurable(*unreadable))? {
            match self.read_time(scale) {
                Ok(time) if Some(time) < self.time => return Err(self.backwards()),
                Ok(time) => {
                    self.time = Some(time);
                    return Ok(true);
                }
                Err(_) if self.table.is_filler(&self.rows) => {}
                Err(problem) => return Err(self.obstacle(self.table.header.time, *problem)),
            }
        }
        Ok(false)
    }

    #[inline(always)]
    fn read_time(&mut self, scale: &Scale) -> Reading<i128> {
        let (table, position) = (&*self.table, self.table.header.time);
        let cell = self.rows.cell(position);
        let time = match self.origin {
            Some(origin) if !cell.is_empty() => {
                let seconds = self.stamps.read(table, &self.rows)?.since(origin)?;
                // What is before the origin is before the file's own first row too.
                Some(if seconds.numerator < 0 { -1 } else { self.clock.hold(&seconds.into(), scale)? })
            }
            _ => self.clock.read(cell, scale, || table.mark(position))?,
        };
        let is_time = |time: &i128| *time > UNDEF.into();
        time.filter(is_time).ok_or_else(|| Problem::new("gives no time").help("each row that has values needs a time"))
    }

    #[inline(always)]
    fn read_values(&self, scale: &Scale, entries: &mut Vec<Entry>) -> Result<(), Box<Obstacle>> {
        let table = &*self.table;
        if self.rows.width() > table.header.headings.len() {
            self.refuse_excess()?;
        }
        for column in &table.columns {
            match column.sort.read(self.rows.cell(column.position), scale, || table.mark(column.position)) {
                Ok(Some(held)) => entries.push(Entry { kind: column.kind, held }),
                Ok(None) => {}
                Err(problem) => return Err(self.obstacle(column.position, *problem)),
            }
        }
        Ok(())
    }

    /// A delimiter in a cell would put the cells after it in the wrong columns.
    fn refuse_excess(&self) -> Result<(), Box<Obstacle>> {
        let mut excess = self.table.header.headings.len()..self.rows.width();
        let Some(position) = excess.find(|&position| !self.rows.cell(position).is_empty()) else { return Ok(()) };
        let help = "put a cell that holds the delimiter, as a number with a decimal comma may, between double quotes";
        Err(self.obstacle(position, *Problem::new("is beyond the header's last column").help(help)))
    }

    /// Refines a scale for the present row and some that follow.
    fn survey(&mut self, scale: &mut Scale) {
        let mut entries = Vec::new();
        let last = self.rows.number() + LEAST_SURVEYED.max(self.rows.number().saturating_mul(SURVEY_REACH));
        while self.rows.number() <= last {
            entries.clear();
            let outcome = match self.read_time(scale) {
                Ok(_) => self.read_values(scale, &mut entries).map_err(|obstacle| obstacle.remedy),
                Err(_) if self.table.is_filler(&self.rows) => Ok(()),
                Err(problem) => Err(problem.remedy),
            };
            match outcome {
                Err(Some(finer)) => *scale = finer,
                Ok(()) if self.rows.advance().unwrap_or(false) => {}
                _ => return,
            }
        }
    }

    #[cold]
    fn backwards(&self) -> Box<Obstacle> {
        let help = match self.origin.map(|origin| origin.kind) {
            Some(Kind::Clock) => "sort the rows by time; if they pass midnight, give their dates too",
            Some(Kind::Local) => "sort the rows by time; if the clocks were put back, give the offsets from UTC too",
            _ => "sort the rows by time, the earliest first",
        };
        let problem = Problem::new("is earlier than the row before it, but time cannot go backwards").help(help);
        self.obstacle(self.table.header.time, *problem)
    }

    #[cold]
    fn obstacle(&self, position: usize, problem: Problem) -> Box<Obstacle> {
        Box::new(Obstacle { diagnostic: self.table.in_row(&self.rows, position, &problem), remedy: problem.remedy })
    }
}

#[cold]
fn incurable(diagnostic: Diagnostic) -> Box<Obstacle> {
    Box::new(Obstacle { diagnostic, remedy: None })
}
