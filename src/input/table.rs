//! A file whose columns are known, and what its rows as a whole say about how it writes numbers and dates.

use super::header::{self, Header};
use super::notation::{self, Mark};
use super::problem::Problem;
use super::rows::{Rows, bare};
use super::source::Source;
use super::stamp::{self, Order, Stamp, Stamps};
use super::value::Sort;
use horolog_vm::{Diagnostic, Type};
use std::sync::{Arc, OnceLock};

/// How many rows are enough to see how a file writes its numbers, if they show it at all.
const TELLING_ROWS: u64 = 1000;

pub struct Table {
    pub source: Source,
    pub header: Header,
    pub clock: Type,
    /// Those that are used, from left to right.
    pub columns: Vec<Column>,
    pub start: Start,
    /// Each of these is looked for only when a cell could be read in two ways.
    marks: OnceLock<Vec<Option<Mark>>>,
    order: OnceLock<Option<Order>>,
}

/// The time of a file's first row.
#[derive(Clone, Copy)]
pub enum Start {
    Never,
    Number,
    Stamp(Stamp),
}

pub struct Column {
    pub position: usize,
    /// Of its entries in the feed.
    pub kind: u32,
    pub sort: Sort,
}

impl Table {
    pub fn new(source: Source, header: Header, clock: Type) -> Self {
        Self {
            source,
            header,
            clock,
            columns: Vec::new(),
            start: Start::Never,
            marks: OnceLock::new(),
            order: OnceLock::new(),
        }
    }

    /// A reader that has just read the header.
    pub fn rows(&self) -> Rows {
        let mut rows = Rows::new(&self.source, self.header.delimiter);
        while rows.number() < self.header.row && rows.advance().unwrap_or(false) {}
        rows
    }

    /// Whether a row is empty, a comment, a row of units, or the header again, as where logs were joined.
    #[cold]
    pub fn is_filler(&self, rows: &Rows) -> bool {
        let is_comment = matches!(rows.cell(0), b"#" | [b'#', b' ', ..]);
        let has_units = str::from_utf8(rows.cell(self.header.time)).is_ok_and(header::is_seconds);
        is_comment
            || has_units
            || rows.cells().all(|cell| bare(cell).is_empty())
            || header::headings(rows) == self.header.headings
    }

    /// The decimal mark that a column shows, or else that the file does.
    #[inline]
    pub fn mark(&self, position: usize) -> Option<Mark> {
        self.marks.get_or_init(|| self.find_marks()).get(position).copied()?
    }

    fn find_marks(&self) -> Vec<Option<Mark>> {
        // Where commas are decimal, spreadsheets part cells by semicolons, and may part thousands by points.
        let presumed = (self.header.delimiter != b';').then_some(Mark::Point);
        let numeric = self.columns.iter().filter(|column| column.sort.is_numeric()).map(|column| column.position);
        let numeric: Vec<_> = numeric.chain([self.header.time]).collect();
        let (mut rows, mut marks) = (self.rows(), vec![None; self.header.headings.len()]);
        let (mut shown, mut has_points) = (None, false);
        while rows.advance().unwrap_or(false) {
            for &position in &numeric {
                let cell = bare(rows.cell(position));
                marks[position] = marks[position].or_else(|| notation::mark_shown(cell));
                shown = shown.or(marks[position]);
                has_points |= cell.contains(&b'.') && notation::is_ambiguous(cell);
            }
            shown = shown.or(presumed.filter(|_| has_points && rows.number() >= TELLING_ROWS));
            if shown.is_some() && rows.number() >= TELLING_ROWS {
                break;
            }
        }
        marks.into_iter().map(|mark| mark.or(shown).or(presumed.filter(|_| has_points))).collect()
    }

    /// Whether days come before months, as the first date that can be read in only one way shows.
    pub fn order(&self) -> Option<Order> {
        *self.order.get_or_init(|| {
            let mut rows = self.rows();
            while rows.advance().unwrap_or(false) {
                let mut cells = [self.header.time].into_iter().chain(self.header.date);
                if let Some(order) = cells.find_map(|position| stamp::order_shown(bare(rows.cell(position)))) {
                    return Some(order);
                }
            }
            None
        })
    }

    pub fn in_header(&self, position: usize, problem: &Problem) -> Diagnostic {
        problem.at(&self.source, self.header.row, position, None, self.header.headings[position].as_bytes())
    }

    pub fn in_row(&self, rows: &Rows, position: usize, problem: &Problem) -> Diagnostic {
        let heading = self.header.headings.get(position).map(String::as_str);
        problem.at(&self.source, rows.number(), position, heading, rows.cell(position))
    }

    /// Looks at the first row, to see how times are written.
    pub fn find_start(&mut self) -> Result<(), Diagnostic> {
        let mut rows = self.rows();
        while rows.advance().map_err(|unreadable| *unreadable)? {
            if self.is_filler(&rows) {
                continue;
            }
            self.start = Start::Number;
            if self.header.promises_dates() || stamp::is_stamp(bare(rows.cell(self.header.time))) {
                let stamp = Stamps::default().read(self, &rows);
                self.start = Start::Stamp(stamp.map_err(|problem| self.in_row(&rows, self.header.time, &problem))?);
            }
            break;
        }
        Ok(())
    }

    /// Says so if the file can have no effect on a run.
    pub fn warning(&self) -> Option<Diagnostic> {
        let lack = match self.start {
            _ if self.columns.is_empty() => "no column that names an external function",
            Start::Never => "no rows below its header",
            _ => return None,
        };
        Some(Diagnostic::warning(format!("`{}` has {lack}", self.source.name)))
    }
}

/// The earliest date or clock time that a table starts with.
pub fn origin(tables: &[Arc<Table>]) -> Result<Option<Stamp>, Diagnostic> {
    let mut earliest: Option<(Stamp, &Table)> = None;
    for table in tables {
        let Start::Stamp(stamp) = table.start else { continue };
        if let Some((other, first)) = earliest.filter(|(other, _)| other.kind != stamp.kind) {
            let (name, first) = (&table.source.name, &first.source.name);
            let title = format!("`{first}` starts with {}, but `{name}` with {}", other.kind, stamp.kind);
            return Err(Diagnostic::error(title).help("write the times of all the files in one way"));
        }
        if earliest.is_none_or(|(other, _)| stamp < other) {
            earliest = Some((stamp, table));
        }
    }
    Ok(earliest.map(|(stamp, _)| stamp))
}
