//! The bytes of a table of inputs, which can be read again and again.

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

const BUFFER_BYTES: usize = 1 << 16;

/// A file as long as it was when it was opened, and a place in it. Each clone moves on its own.
///
/// It serialises with all its bytes.
#[derive(Clone)]
pub struct Source {
    pub name: Arc<str>,
    /// Whether it was written from a [`super::Frame`], whose rows and columns messages then speak of.
    pub is_frame: bool,
    store: Store,
    position: u64,
}

#[derive(Clone)]
enum Store {
    File { file: Arc<Mutex<File>>, length: u64 },
    Memory(Arc<Vec<u8>>),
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
        let store = Store::File { length: file.metadata()?.len(), file: Arc::new(Mutex::new(file)) };
        Ok(Self { name: name.into(), is_frame: false, store, position: 0 })
    }

    pub fn in_memory(name: &str, is_frame: bool, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), is_frame, store: Store::Memory(Arc::new(bytes)), position: 0 }
    }

    /// As UTF-8, if it is that or has a byte order mark. It ends with a line end.
    pub fn text(&self) -> BufReader<Box<dyn Read + Send>> {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.clone());
        BufReader::with_capacity(BUFFER_BYTES, Box::new(decoded.chain(&b"\n"[..])))
    }

    /// How a message calls a row, given its [`super::rows::Rows::number`]. A frame's rows count from 0.
    pub fn row_name(&self, number: u64) -> String {
        match (self.is_frame, number.checked_sub(2)) {
            (false, _) => format!("{}, row {number}", self.name),
            (true, Some(position)) => format!("{}, row {position}", self.name),
            (true, None) => self.name.to_string(),
        }
    }

    /// How a message counts a column. A frame's count from 0.
    pub fn column_number(&self, position: usize) -> usize {
        position + usize::from(!self.is_frame)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &self.store {
            Store::Memory(bytes) => (&bytes[self.position as usize..]).read(buffer)?,
            Store::File { file, length } => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(self.position))?;
                let count = (&*file).take(length - self.position).read(buffer)?;
                if count == 0 && self.position < *length && !buffer.is_empty() {
                    return Err(io::Error::other("it has become shorter since it was opened"));
                }
                count
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        self.clone().read_to_end(&mut bytes).map_err(ser::Error::custom)?;
        (&*self.name, self.is_frame, bytes).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, is_frame, bytes) = <(String, _, _)>::deserialize(deserializer)?;
        Ok(Self::in_memory(&name, is_frame, bytes))
    }
}
