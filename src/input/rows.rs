//! A file that can be read again and again, and its rows of cells.

use csv_core::ReadRecordResult;
use encoding_rs_io::DecodeReaderBytesBuilder;
use horolog_vm::Diagnostic;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

const MOST_ROW_MIB: usize = 16;
const MOST_CELLS: usize = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// A file as long as it was when it was opened, and a place in it. Each clone moves on its own.
#[derive(Clone)]
pub struct Source {
    pub name: Arc<str>,
    file: Arc<Mutex<File>>,
    position: u64,
    length: u64,
}

impl Source {
    /// A run may start again, so what comes from a pipe is kept in a temporary file.
    pub fn open(path: &Path) -> io::Result<Self> {
        let spool = |pipe: &mut dyn Read| {
            let mut copy = tempfile::tempfile()?;
            io::copy(pipe, &mut copy).map(|_| copy)
        };
        let (name, file) = if path == "-" {
            ("standard input".to_owned(), spool(&mut io::stdin())?)
        } else {
            let mut file = File::open(path)?;
            (path.display().to_string(), if file.metadata()?.is_file() { file } else { spool(&mut file)? })
        };
        Ok(Self { name: name.into(), length: file.metadata()?.len(), file: Arc::new(Mutex::new(file)), position: 0 })
    }

    /// As UTF-8, if it is that or has a byte order mark. It ends with a line end.
    pub fn text(&self) -> BufReader<Box<dyn Read + Send>> {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.clone());
        BufReader::with_capacity(BUFFER_BYTES, Box::new(decoded.chain(&b"\n"[..])))
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let count = (&*file).take(self.length - self.position).read(buffer)?;
        if count == 0 && self.position < self.length && !buffer.is_empty() {
            return Err(io::Error::other("it has become shorter since it was opened"));
        }
        self.position += count as u64;
        Ok(count)
    }
}

/// A reader, and the row that it read last.
pub struct Rows {
    name: Arc<str>,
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
            name: source.name.clone(),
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
                    self.number = (self.number + 1).max(self.parser.line() - u64::from(ended_line));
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
        Box::new(Diagnostic::error(format!("{}, row {}: {cause}", self.name, self.number + 1)))
    }

    /// The line on which the row ends, counted from 1.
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
