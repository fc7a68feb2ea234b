//! The layout of a checkpoint file: a heading, a line of JSON that defines the run, an image, and a checksum.

use crate::Error;
use crate::stored::{self, Definition, Digesting, digest};
use crate::whole_file::WholeFile;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

const HEADING: &str = "horolog checkpoint ";
const VERSION: u64 = 1;
const LONGEST_HEADING: u64 = 64;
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
        writeln!(out, "{HEADING}{VERSION}\n{}", serde_json::to_string(definition)?)?;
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
    let (mut file, mut heading, mut rest) = (BufReader::new(File::open(path).map_err(unreadable)?), vec![], vec![]);
    file.by_ref().take(LONGEST_HEADING).read_until(b'\n', &mut heading).map_err(unreadable)?;
    let version = str::from_utf8(&heading).ok().and_then(|line| line.strip_prefix(HEADING)?.trim().parse().ok());
    let version = version.ok_or_else(|| stored::refusal(path, "it is not a Horolog checkpoint"))?;
    stored::check_version("checkpoint", version, VERSION).map_err(|problem| stored::refusal(path, problem))?;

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
