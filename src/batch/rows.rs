//! The figures of each run, which wait in files until they are wanted in order.

use super::worker::{Piece, decode};
use crate::Error;
use crate::compiled::lock;
use crate::report::{End, Verdict};
use horolog_vm::report::sheet::Sheet;
use horolog_vm::run::Brief;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use xxhash_rust::xxh3::xxh3_64;

/// Stored rows give positions in these.
pub const ENDS: [&str; 6] = ["quiescent", "horizon", "steps", "halt", "violation", "fault"];
pub const VERDICTS: [Verdict; 3] = [Verdict::Holds, Verdict::Violated, Verdict::Pending];

/// Consecutive runs of one point.
#[derive(Default, Serialize, Deserialize)]
pub struct Rows {
    pub ends: Vec<u8>,
    pub times: Vec<f64>,
    pub steps: Vec<u64>,
    /// All those of one run, and then of the next.
    pub figures: Vec<f64>,
    pub verdicts: Vec<u8>,
    /// Each with the position of its run.
    pub keyed: Vec<(usize, String, Vec<f64>)>,
}

/// Where some encoded rows are.
#[derive(Clone, Serialize, Deserialize)]
pub struct Chunk {
    pub piece: Piece,
    pub offset: u64,
    pub length: u64,
    checksum: u64,
}

pub struct Store {
    path: PathBuf,
    file: Mutex<File>,
}

#[derive(Clone, Default)]
pub struct Spool {
    pub chunks: Vec<(Chunk, Arc<Store>)>,
    /// Where new ones go. It is made when it is first needed.
    pub open: Option<Arc<Store>>,
}

impl Rows {
    pub fn push(&mut self, brief: &Brief, sheet: &Sheet) {
        let position = self.ends.len();
        self.ends.push(position_in(ENDS, End::name(brief.end)));
        self.times.push(brief.time);
        self.steps.push(brief.steps);
        self.figures.extend_from_slice(&sheet.figures);
        self.verdicts.extend(sheet.verdicts.iter().map(|&verdict| position_in(VERDICTS, verdict)));
        self.keyed.extend(sheet.keyed.iter().map(|(name, figures)| (position, name.clone(), figures.clone())));
    }
}

fn position_in<T: PartialEq>(all: impl IntoIterator<Item = T>, one: T) -> u8 {
    all.into_iter().take_while(|other| *other != one).count() as u8
}

impl Chunk {
    pub fn at(&self, offset: u64) -> Self {
        Self { offset, ..self.clone() }
    }
}

impl Store {
    pub fn new(path: &Path, file: File) -> Arc<Self> {
        Arc::new(Self { path: path.to_owned(), file: Mutex::new(file) })
    }

    pub fn bytes(&self, chunk: &Chunk) -> Result<Vec<u8>, Error> {
        let (mut file, mut bytes) = (lock(&self.file), Vec::new());
        let read =
            file.seek(SeekFrom::Start(chunk.offset)).and_then(|_| (&*file).take(chunk.length).read_to_end(&mut bytes));
        read.map_err(|cause| Error::Read { path: self.path.clone(), cause })?;
        if xxh3_64(&bytes) != chunk.checksum {
            return Err(crate::stored::refusal(
                &self.path,
                "it is damaged: the rows of its runs are cut short or altered",
            ));
        }
        Ok(bytes)
    }

    pub fn rows(&self, chunk: &Chunk) -> Result<Rows, Error> {
        decode(&self.bytes(chunk)?)
    }

    pub fn sync(&self) -> Result<(), Error> {
        lock(&self.file).sync_data().map_err(|cause| self.unwritable(cause))
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::Write { path: self.path.clone(), cause }
    }
}

impl Spool {
    pub fn add(&mut self, piece: &Piece, bytes: &[u8]) -> Result<(), Error> {
        let store = match &self.open {
            Some(store) => store,
            None => {
                let path = std::env::temp_dir();
                let file = tempfile::tempfile().map_err(|cause| Error::Write { path: path.clone(), cause })?;
                self.open.insert(Store::new(&path, file))
            }
        };
        let mut file = lock(&store.file);
        let written = file.seek(SeekFrom::End(0)).and_then(|offset| file.write_all(bytes).map(|()| offset));
        let offset = written.map_err(|cause| store.unwritable(cause))?;
        let chunk = Chunk { piece: piece.clone(), offset, length: bytes.len() as u64, checksum: xxh3_64(bytes) };
        self.chunks.push((chunk, store.clone()));
        Ok(())
    }

    pub fn sort(&mut self) {
        self.chunks.sort_by_key(|(chunk, _)| (chunk.piece.point, chunk.piece.runs.start));
    }
}
