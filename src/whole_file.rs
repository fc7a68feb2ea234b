//! Writes a file so that what was there is replaced only by a whole one.

use crate::Error;
use same_file::Handle;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A draft, which [`Self::finish`] puts in its place. If it is dropped instead, nothing has changed. It has no buffer.
pub(crate) struct WholeFile {
    path: PathBuf,
    draft: File,
    destination: Destination,
}

enum Destination {
    /// The draft lies beside it, and is renamed.
    File { draft: TempPath, target: PathBuf },
    /// A pipe, a device or the standard output, which can be neither replaced nor rewound. The draft is copied to it.
    Stream(File),
}

impl WholeFile {
    /// Fails now if the path cannot be written.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let (draft, destination) = open(path).map_err(|cause| Error::Write { path: path.to_owned(), cause })?;
        Ok(Self { path: path.to_owned(), draft, destination })
    }

    /// Says that this file could not be written.
    pub fn error(&self, cause: io::Error) -> Error {
        Error::Write { path: self.path.clone(), cause }
    }

    /// Empties the draft, and gives a handle to write it by.
    pub fn afresh(&mut self) -> io::Result<File> {
        self.draft.set_len(0)?;
        self.draft.rewind()?;
        self.draft.try_clone()
    }

    /// A nameless file for work in progress, on the same disk as the draft.
    pub fn scratch(&self) -> io::Result<File> {
        match &self.destination {
            Destination::File { target, .. } => tempfile::tempfile_in(folder(target)),
            Destination::Stream(_) => tempfile::tempfile(),
        }
    }

    pub fn finish(self) -> Result<(), Error> {
        let Self { path, mut draft, destination } = self;
        let outcome = match destination {
            // Some file systems tell of a full disk only when they are made to store the data.
            Destination::File { draft: name, target } => draft.sync_data().and_then(|()| Ok(name.persist(target)?)),
            Destination::Stream(mut stream) => {
                draft.rewind().and_then(|()| io::copy(&mut draft, &mut stream)).map(drop)
            }
        };
        match outcome {
            // A reader such as `head` may leave when it has seen enough.
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::Write { path, cause }),
            _ => Ok(()),
        }
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

/// Refuses an output that is, under any name, a file that the run reads or another of its outputs.
pub(crate) fn refuse_clashes(outputs: &[&Path], inputs: &[&Path]) -> Result<(), Error> {
    for (at, output) in outputs.iter().enumerate() {
        for (others, problem) in [(inputs, "the run reads that file"), (&outputs[..at], "it is named for two outputs")]
        {
            if others.iter().any(|other| are_one_file(output, other)) {
                return Err(Error::Write { path: output.to_path_buf(), cause: io::Error::other(problem) });
            }
        }
    }
    Ok(())
}

/// Whether a path is a pipe, a device or a standard stream, and so is written to but not replaced.
pub(crate) fn is_stream(path: &Path) -> bool {
    fs::metadata(path)
        .is_ok_and(|found| if found.is_file() { standard_stream(path).is_some() } else { !found.is_dir() })
}

fn are_one_file(a: &Path, b: &Path) -> bool {
    match (fs::metadata(a), fs::metadata(b)) {
        // Comparing opens them, which would wait on a pipe.
        (Ok(first), Ok(second)) => {
            first.is_file() && second.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
        }
        _ => matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if a == b),
    }
}

fn open(path: &Path) -> io::Result<(File, Destination)> {
    let existing = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let replaced = existing.as_ref().map(File::metadata).transpose()?;
    let stream = if replaced.as_ref().is_some_and(Metadata::is_file) { standard_stream(path) } else { existing };
    if let Some(stream) = stream {
        return Ok((tempfile::tempfile()?, Destination::Stream(stream)));
    }
    let target = resolve(path)?;
    // Opened in the usual way, so that it has the usual permissions.
    let create = |name: &Path| File::options().write(true).create_new(true).open(name);
    let (file, draft) = tempfile::Builder::new().prefix(".horolog-").make_in(folder(&target), create)?.into_parts();
    replaced.map_or(Ok(()), |replaced| file.set_permissions(replaced.permissions()))?;
    Ok((file, Destination::File { draft, target }))
}

/// The standard output or error, if it has been sent to this regular file.
fn standard_stream(path: &Path) -> Option<File> {
    let file = Handle::from_path(path).ok()?;
    [Handle::stdout(), Handle::stderr()]
        .into_iter()
        .flatten()
        .find(|stream| *stream == file)?
        .as_file()
        .try_clone()
        .ok()
}

/// Where a path leads, through any links. The file need not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let follow = |link: &PathBuf| Some(folder(link).join(fs::read_link(link).ok()?));
    let end = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS + 1).last().unwrap_or_default();
    let names_folder = end.to_string_lossy().ends_with(std::path::is_separator);
    let name = end.file_name().filter(|_| !names_folder).ok_or(ErrorKind::InvalidFilename)?;
    Ok(folder(&end).canonicalize()?.join(name))
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
