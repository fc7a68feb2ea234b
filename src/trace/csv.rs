//! Writes a trace as CSV: with a column for each location, or where those are too many with a line for each change.

use super::Writer;
use super::catalogue::{Catalogue, Cell, Columns, Location};
use super::spool::Spool;
use crate::whole_file::WholeFile;
use horolog_vm::Type;
use horolog_vm::hooks::Record;
use horolog_vm::report::Exact;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::sync::Arc;

/// Every row has a comma for each column, so with more than this the file would be little else.
const MOST_COLUMNS: usize = 1024;

pub struct Csv {
    catalogue: Arc<Catalogue>,
    columns: Columns,
    /// While sparse functions may yet add columns, and the layout is open.
    spool: Option<Spool>,
    sheet: Sheet,
    text: String,
    name: String,
}

/// Lays out cells that are spelt already.
struct Sheet {
    out: BufWriter<File>,
    /// The number of columns, or `None` in the long layout.
    width: Option<usize>,
    time: Vec<u8>,
    /// The open row's columns, in order, each with its place in `texts`.
    cells: Vec<(usize, Range<usize>)>,
    texts: Vec<u8>,
}

impl Csv {
    pub fn new(out: BufWriter<File>, file: &WholeFile, catalogue: Arc<Catalogue>) -> io::Result<Self> {
        let sheet = Sheet { out, width: None, time: Vec::new(), cells: Vec::new(), texts: Vec::new() };
        let (columns, text, name) = (Columns::new(catalogue.clone()), String::new(), String::new());
        let mut csv = Self { catalogue, columns, spool: None, sheet, text, name };
        if csv.catalogue.series.iter().any(|series| series.sparse) && csv.columns.count() <= MOST_COLUMNS {
            csv.spool = Some(Spool::beside(file)?);
        } else {
            csv.settle_layout()?;
        }
        Ok(csv)
    }

    /// Writes the header, and what has waited for it.
    fn settle_layout(&mut self) -> io::Result<()> {
        let Self { catalogue, columns, sheet, text, name, .. } = self;
        sheet.width = Some(columns.count()).filter(|&count| count <= MOST_COLUMNS);
        write!(sheet.out, "time")?;
        match sheet.width {
            Some(width) => (0..width).try_for_each(|column| {
                write!(sheet.out, ",{}", spell_name(name, catalogue, columns.location(column)))
            })?,
            None => write!(sheet.out, ",name,value")?,
        }
        writeln!(sheet.out)?;
        let Some(mut spool) = self.spool.take() else { return Ok(()) };
        let mut blanks = columns.blanks();
        spool.replay(|column, bytes| match (column, sheet.width) {
            (None, None) => sheet.row(bytes),
            (None, Some(_)) => {
                sheet.row(bytes)?;
                blanks.try_for_each(|(column, ty, cell)| sheet.wide_cell(column, spell(text, catalogue, ty, cell)))
            }
            (Some(column), None) => sheet.long_cell(spell_name(name, catalogue, columns.location(column)), bytes),
            (Some(column), Some(_)) => sheet.wide_cell(column, bytes),
        })
    }
}

impl Writer for Csv {
    fn blank(&mut self, series: usize, cell: &Cell) -> io::Result<()> {
        self.columns.set_blank(series, cell);
        Ok(())
    }

    fn row(&mut self, time: i128) -> io::Result<()> {
        let text = spell(&mut self.text, &self.catalogue, self.catalogue.decoder().clock(), &Cell::Held(time));
        match &mut self.spool {
            Some(spool) => spool.push(None, text),
            None => self.sheet.row(text),
        }
    }

    fn cell(&mut self, location: Location<'_>, cell: &Cell, _: Option<&Record<'_>>) -> io::Result<()> {
        let text = spell(&mut self.text, &self.catalogue, self.catalogue.series[location.series].ty, cell);
        match (&mut self.spool, self.sheet.width) {
            (Some(spool), _) => {
                spool.push(Some(self.columns.number(location)), text)?;
                if self.columns.count() > MOST_COLUMNS { self.settle_layout() } else { Ok(()) }
            }
            (None, Some(_)) => self.sheet.wide_cell(self.columns.number(location), text),
            (None, None) => self.sheet.long_cell(spell_name(&mut self.name, &self.catalogue, location), text),
        }
    }

    fn finish(&mut self, _: &Exact) -> io::Result<()> {
        if self.spool.is_some() {
            self.settle_layout()?;
        }
        self.sheet.end_row()?;
        self.sheet.out.flush()
    }
}

impl Sheet {
    fn row(&mut self, time: &[u8]) -> io::Result<()> {
        self.end_row()?;
        self.time.clear();
        self.time.extend_from_slice(time);
        Ok(())
    }

    fn long_cell(&mut self, name: &str, text: &[u8]) -> io::Result<()> {
        [&self.time[..], b",", name.as_bytes(), b",", text, b"\n"].iter().try_for_each(|part| self.out.write_all(part))
    }

    /// A second value of a column starts another row at the same time.
    fn wide_cell(&mut self, column: usize, text: &[u8]) -> io::Result<()> {
        let position = match self.cells.binary_search_by_key(&column, |cell| cell.0) {
            Ok(_) => self.end_row().map(|()| 0)?,
            Err(position) => position,
        };
        self.cells.insert(position, (column, self.texts.len()..self.texts.len() + text.len()));
        self.texts.extend_from_slice(text);
        Ok(())
    }

    fn end_row(&mut self) -> io::Result<()> {
        const COMMAS: &[u8] = &[b','; MOST_COLUMNS];
        let Some(width) = self.width.filter(|_| !self.cells.is_empty()) else { return Ok(()) };
        self.out.write_all(&self.time)?;
        let mut reached = 0;
        for (column, text) in self.cells.drain(..) {
            self.out.write_all(&COMMAS[reached..=column])?;
            self.out.write_all(&self.texts[text])?;
            reached = column + 1;
        }
        self.texts.clear();
        self.out.write_all(&COMMAS[reached..width])?;
        self.out.write_all(b"\n")
    }
}

/// No value holds a comma or a quotation mark.
fn spell<'a>(out: &'a mut String, catalogue: &Catalogue, ty: Type, cell: &Cell) -> &'a [u8] {
    out.clear();
    catalogue.spell(out, ty, cell);
    let misread = match ty {
        Type::Real | Type::Time => is_misread_number(out),
        Type::Enum { .. } => is_misread_text(out),
        _ => false,
    };
    if misread {
        out.insert(0, '\'');
    }
    out.as_bytes()
}

/// No name holds a quotation mark.
fn spell_name<'a>(out: &'a mut String, catalogue: &Catalogue, location: Location<'_>) -> &'a str {
    out.clear();
    catalogue.spell_location(out, location);
    if is_misread_text(out) {
        out.insert(0, '\'');
    }
    if out.contains(',') {
        out.insert(0, '"');
        out.push('"');
    }
    out
}

/// Whether a spreadsheet would take an exact number for a formula, as `-1/3`, or for a date, as `1/3` or `25/12`.
fn is_misread_number(text: &str) -> bool {
    if text.ends_with('s') {
        return text.starts_with('-');
    }
    let Some(slash) = text.bytes().position(|byte| byte == b'/') else { return false };
    let [above, below] = [&text[..slash], &text[slash + 1..]].map(|part| part.parse().unwrap_or(u32::MAX));
    text.starts_with('-') || (above.min(below) <= 12 && above.max(below) <= 9999)
}

/// Whether a spreadsheet would take a name for a formula, as `-x`, or for a date, as `mar1`.
fn is_misread_text(text: &str) -> bool {
    const MONTHS: &str = "january february march april may june july august september october november december";
    let letters = text.trim_end_matches(|last: char| last.is_ascii_digit());
    let begins = |month: &str| month.get(..letters.len()).is_some_and(|start| start.eq_ignore_ascii_case(letters));
    text.starts_with(['=', '+', '-', '@'])
        || ((3..text.len()).contains(&letters.len()) && MONTHS.split(' ').any(begins))
}
