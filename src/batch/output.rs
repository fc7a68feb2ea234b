//! Writes a batch to a file, in the format that its name asks for.

use super::file::{self, Rows};
use super::{Batch, Cells, Column};
use crate::Error;
use crate::whole_file::{self, WholeFile};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Whole numbers up to this are written without a point.
const MOST_WHOLE: f64 = 1e15;

pub(crate) struct Output {
    path: PathBuf,
    format: Format,
    file: WholeFile,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Csv,
    Json,
    Page,
    Shard,
}

impl Batch {
    /// Writes it whole, as [`super::BatchOptions::out`] does.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Output::open(path.as_ref(), self.shard().is_some(), false, &[])?.write(self)
    }
}

impl Output {
    /// Fails now if the file cannot be written, or is one of the `inputs`.
    pub fn open(path: &Path, is_shard: bool, each_run: bool, inputs: &[&Path]) -> Result<Self, Error> {
        let refuse = |problem: &str| Err(Error::Write { path: path.to_owned(), cause: io::Error::other(problem) });
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            _ if is_shard => Format::Shard,
            Some("shard") => Format::Shard,
            Some("csv") => Format::Csv,
            Some("json") => Format::Json,
            Some("html") => Format::Page,
            _ if whole_file::is_stream(path) => Format::Csv,
            _ => return refuse("its name must end in .csv, .json, .html or .shard"),
        };
        if each_run && !matches!(format, Format::Csv | Format::Shard) {
            return refuse("only a .csv file or a shard can hold each run");
        }
        whole_file::refuse_clashes(&[path], inputs)?;
        Ok(Self { path: path.to_owned(), format, file: WholeFile::create(path)? })
    }

    pub(super) fn folder_for_work(self) -> Option<PathBuf> {
        (!whole_file::is_stream(&self.path)).then(|| self.path.with_added_extension("progress"))
    }

    pub fn write(mut self, batch: &Batch) -> Result<(), Error> {
        let unwritable = |cause| Error::Write { path: self.path.clone(), cause };
        match self.format {
            Format::Shard => file::write(&batch.ledger, &mut self.file, &Rows::Within)?,
            Format::Page => self.file.write_all(crate::view::batch_page(batch).as_bytes()).map_err(unwritable)?,
            Format::Json => {
                let mut out = BufWriter::new(&mut self.file);
                let written = serde_json::to_writer_pretty(&mut out, batch).map_err(io::Error::from);
                written.and_then(|()| writeln!(out)).and_then(|()| out.flush()).map_err(unwritable)?;
            }
            Format::Csv => {
                let (mut out, mut is_first) = (csv::Writer::from_writer(&mut self.file), true);
                let mut take = |part: Vec<Column>| {
                    write_csv(&mut out, &part, std::mem::take(&mut is_first)).map_err(|cause| unwritable(cause.into()))
                };
                if batch.ledger.plan.each_run { batch.each_part_of_runs(&mut take) } else { take(batch.table()) }?;
                out.flush().map_err(unwritable)?;
            }
        }
        self.file.finish()
    }
}

fn write_csv(out: &mut csv::Writer<impl Write>, columns: &[Column], with_header: bool) -> csv::Result<()> {
    if with_header {
        out.write_record(columns.iter().map(|column| as_text(&column.name).into_owned()))?;
    }
    let (mut whole, mut decimal, mut record) = (itoa::Buffer::new(), zmij::Buffer::new(), csv::ByteRecord::new());
    for row in 0..columns.iter().map(|column| column.cells.len()).min().unwrap_or(0) {
        record.clear();
        for column in columns {
            match &column.cells {
                Cells::Int(cells) => record.push_field(whole.format(cells[row]).as_bytes()),
                Cells::Float(cells) => record.push_field(match cells[row] {
                    cell if cell.is_nan() => b"",
                    cell if cell.abs() < MOST_WHOLE && cell as i64 as f64 == cell => {
                        whole.format(cell as i64).as_bytes()
                    }
                    cell => decimal.format(cell).as_bytes(),
                }),
                Cells::Words { codes, words } => {
                    record.push_field(as_text(words.get(codes[row] as usize).map_or("", String::as_str)).as_bytes())
                }
            }
        }
        out.write_byte_record(&record)?;
    }
    Ok(())
}

/// A spreadsheet would take it for a formula, but for the apostrophe.
fn as_text(text: &str) -> std::borrow::Cow<'_, str> {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}").into() } else { text.into() }
}
