//! The layout of a checkpoint file: a heading, a line of JSON that defines the run, an image, and a checksum.

use crate::Error;
use crate::stored::{self, Definition, Digesting, digest};
use crate::whole_file::WholeFile;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

const KIND: &str = "checkpoint";
const VERSION: u64 = 1;
const CHECKSUM_BYTES: usize = 32;
const BUFFER_BYTES: usize = 1 << 16;

#[derive(PartialEq)]
pub(super) struct Contents {
    pub definition: Definition,
    /// Only the release that wrote it can be expected to read it. It is empty if the run left none.
    pub image: Vec<u8>,
}

pub(super) type Sink<'a> = BufWriter<Digesting<&'a mut WholeFile>>;

pub(super) fn write(
    path: &Path,
    definition: &Definition,
    image: impl FnOnce(&mut Sink<'_>) -> io::Result<()>,
) -> Result<(), Error> {
    let mut file = WholeFile::create(path)?;
    let write = |mut out: Sink<'_>| {
        writeln!(out, "horolog {KIND} {VERSION}\n{}", serde_json::to_string(definition)?)?;
        image(&mut out)?;
        let body = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        let checksum = body.digest();
        body.sink.write_all(checksum.as_bytes())
    };
    write(BufWriter::with_capacity(BUFFER_BYTES, Digesting::new(&mut file))).map_err(|cause| file.error(cause))?;
    file.finish()
}

pub(super) fn read(path: &Path) -> Result<Contents, Error> {
    let unreadable = |cause| Error::Read { path: path.to_owned(), cause };
    let (mut file, mut rest) = (BufReader::new(File::open(path).map_err(unreadable)?), Vec::new());
    let heading = stored::read_heading(&mut file, path, KIND, VERSION)?;
    file.read_to_end(&mut rest).map_err(unreadable)?;
    let damaged = |problem: &str| stored::refusal(path, format!("this checkpoint is damaged: {problem}"));
    let checksum = rest.split_off(rest.len().saturating_sub(CHECKSUM_BYTES));
    if digest([&heading, &rest]).as_bytes() != checksum {
        return Err(damaged("it is cut short or altered, for its checksum is wrong"));
    }
    let line = rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let definition: Definition = serde_json::from_slice(line).map_err(|error| damaged(&error.to_string()))?;
    definition.check().map_err(damaged)?;
    rest.drain(..line.len());
    Ok(Contents { definition, image: rest })
}
