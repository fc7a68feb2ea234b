//! Gathers the files, texts and parameters that make up a model.

use crate::{Error, Model, input};
use horolog_compiler::Sources;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

const MOST_FILE_MIB: u64 = 256;

/// Builds a [`Model`]. All that is added to it forms one model, as files named together on the command line do.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    parts: Vec<Part>,
    pub(crate) overrides: Vec<(String, String)>,
    pub(crate) inputs: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
enum Part {
    File(PathBuf),
    Text { name: String, text: String },
}

impl Loader {
    /// A loader with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, which [`Self::load`] will read.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.parts.push(Part::File(path.into()));
        self
    }

    /// Adds a text, with the name that messages will call it by.
    pub fn text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.parts.push(Part::Text { name: name.into(), text: text.into() });
        self
    }

    /// Gives a `param` the value of an expression, as `--set` does.
    pub fn set(mut self, param: impl Into<String>, value: impl Into<String>) -> Self {
        self.overrides.push((param.into(), value.into()));
        self
    }

    /// Adds a CSV file of recorded values for external functions, as `--input` does. `-` is standard input.
    ///
    /// [`Self::load`] reads its header, and the model keeps it open. Each run streams its rows.
    pub fn input(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.push(path.into());
        self
    }

    /// Reads the files, and checks names and types. [`Model::check`] finds the remaining errors.
    pub fn load(self) -> Result<Model, Error> {
        let (mut sources, mut files) = (Sources::new(), Vec::new());
        for part in self.parts {
            match part {
                Part::Text { name, text } => sources.add(name, text),
                Part::File(path) => match read(&path) {
                    Ok(text) => {
                        sources.add(path.display().to_string(), text);
                        files.push(path);
                    }
                    Err(cause) => return Err(Error::Read { path, cause }),
                },
            }
        }
        files.extend(self.inputs.iter().filter(|path| *path != "-").cloned());
        Model::new(sources, files, &self.overrides, || input::open(&self.inputs))
    }
}

pub(crate) fn read(path: &Path) -> io::Result<String> {
    let (file, most) = (File::open(path)?, MOST_FILE_MIB << 20);
    let too_large = || io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than {MOST_FILE_MIB} MiB"));
    if file.metadata()?.len() > most {
        return Err(too_large());
    }
    // A pipe has no length to ask for.
    let mut bytes = Vec::new();
    if file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}
