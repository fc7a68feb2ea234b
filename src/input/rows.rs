//! The rows of cells in a file.

use super::Source;
use csv_core::ReadRecordResult;
use horolog_vm::Diagnostic;
use std::io::{BufRead, BufReader, Read};

const MOST_ROW_MIB: usize = 16;
const MOST_CELLS: usize = 1 << 20;

/// A reader, and the row that it read last.
pub struct Rows {
    source: Source,
    text: BufReader<Box<dyn Read + Send>>,
    parser: csv_core::Reader,
    /// The cells, end to end, and where each ends. Both have room to spare.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
    number: u64,
}

impl Rows {
    pub fn new(source: &Source, delimiter: u8) -> Self {
        Self {
            source: source.clone(),
            text: source.text(),
            parser: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            bytes: vec![0; 1 << 10],
            ends: vec![0; 1 << 6],
            width: 0,
            number: 0,
        }
    }

    /// Moves to the next row, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<bool, Box<Diagnostic>> {
        let (mut length, mut width) = (0, 0);
        self.width = 0;
        loop {
            let input = match self.text.fill_buf() {
                // The text ends with a line end, so only a quote can keep a row open.
                Ok([]) if length + width > 0 => return Err(self.unreadable("a quote is never closed")),
                Ok([]) => return Ok(false),
                Ok(input) => input,
                Err(cause) => return Err(self.unreadable(&cause.to_string())),
            };
            let (result, read, bytes, ends) =
                self.parser.read_record(input, &mut self.bytes[length..], &mut self.ends[width..]);
            let ended_line = input[..read].ends_with(b"\n");
            self.text.consume(read);
            (length, width) = (length + bytes, width + ends);
            match result {
                ReadRecordResult::Record => {
                    // The parser counts line feeds, which a file may do without.
                    let line = if self.source.is_frame { 0 } else { self.parser.line() - u64::from(ended_line) };
                    self.number = line.max(self.number + 1);
                    self.width = width;
                    return Ok(true);
                }
                ReadRecordResult::OutputFull | ReadRecordResult::OutputEndsFull => self.make_room(result)?,
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
    }

    #[cold]
    fn make_room(&mut self, lack: ReadRecordResult) -> Result<(), Box<Diagnostic>> {
        match lack {
            ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
            _ => self.ends.resize(2 * self.ends.len(), 0),
        }
        if self.bytes.len() > MOST_ROW_MIB << 20 || self.ends.len() > MOST_CELLS {
            return Err(self.unreadable(&format!(
                "a row is past the limit of {MOST_ROW_MIB} MiB or {MOST_CELLS} cells, or a quote is never closed"
            )));
        }
        Ok(())
    }

    #[cold]
    fn unreadable(&self, cause: &str) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(format!("{}: {cause}", self.source.row_name(self.number + 1))))
    }

    /// The line on which the row ends, counted from 1. A frame's row is one line, whatever its cells hold.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Without the ASCII spaces around it. A short row ends with empty cells.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        if column >= self.width {
            return &[];
        }
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.bytes[start..self.ends[column]].trim_ascii()
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width).map(|column| self.cell(column))
    }
}

/// A cell without what may surround its text: spaces of any script, quotes that a space kept from the parser, and the
/// apostrophe that stops a spreadsheet from evaluating it.
pub fn bare(cell: &[u8]) -> &[u8] {
    if cell
        .first()
        .zip(cell.last())
        .is_none_or(|(first, last)| first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric())
    {
        return cell;
    }
    let Ok(text) = str::from_utf8(cell) else { return cell };
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || "\"'\u{feff}\u{200b}".contains(letter));
    text.as_bytes()
}
