//! Gathers the files, texts and parameters that make up a model.

use crate::input::Source;
use crate::stack::on_big_stack;
use crate::{Error, Frame, Message, Model};
use horolog_compiler::{Sources, pnml};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MOST_FILE_MIB: u64 = 256;

/// Builds a [`Model`]. All that is added to it forms one model, as files named together on the command line do.
///
/// It serialises for the same release of Horolog to read, and once it is [pinned](Self::pinned) with all that it loads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[must_use]
pub struct Loader {
    parts: Vec<Part>,
    pub(crate) overrides: Vec<(String, String)>,
    pub(crate) inputs: Vec<Input>,
    /// Those that it was given, which no output may replace.
    #[serde(skip)]
    files: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Part {
    File(PathBuf),
    Read { name: String, bytes: Vec<u8> },
    Text { name: String, text: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Input {
    File(PathBuf),
    Open(Source),
}

impl Loader {
    /// A loader with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, which [`Self::load`] will read. It holds the language, or a net in PNML.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        self.files.push(path.clone());
        self.parts.push(Part::File(path));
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
        let path = path.into();
        self.files.extend((path != *"-").then(|| path.clone()));
        self.inputs.push(Input::File(path));
        self
    }

    /// Adds recorded values from memory. They mean what they would in a file.
    pub fn input_frame(mut self, frame: &Frame) -> Self {
        self.inputs.push(Input::Open(frame.source()));
        self
    }

    /// Takes away all the recorded inputs.
    pub fn without_inputs(self) -> Self {
        Self { inputs: Vec::new(), ..self }
    }

    /// Reads the model's files and opens its inputs now. Its clones then load the same, whatever is put in their place.
    pub fn pinned(self) -> Result<Self, Error> {
        let pin = |part| match part {
            Part::File(path) => Ok(Part::Read { name: path.display().to_string(), bytes: read_model(&path)? }),
            part => Ok(part),
        };
        let parts = self.parts.into_iter().map(pin).collect::<Result<_, _>>()?;
        let inputs = open(self.inputs)?.into_iter().map(Input::Open).collect();
        // The working directory may change too.
        let files = self.files.into_iter().map(|path| std::path::absolute(&path).unwrap_or(path)).collect();
        Ok(Self { parts, inputs, files, ..self })
    }

    /// Reads the files, and checks names and types. [`Model::check`] finds the remaining errors.
    pub fn load(self) -> Result<Model, Error> {
        let mut gathered = Gathered::default();
        for part in self.parts {
            match part {
                Part::Text { name, text } => gathered.add_text(name, text)?,
                Part::File(path) => gathered.add_file(&path, read_model(&path)?)?,
                Part::Read { name, bytes } => gathered.add_file(name.as_ref(), bytes)?,
            }
        }
        let mut model = Model::new(gathered.sources, self.files, &self.overrides, || open(self.inputs))?;
        // Advice on how to write a net is of no use for a text that nobody wrote.
        model.warnings.retain(|warning| !is_within(warning, &gathered.translated));
        model.warnings.splice(..0, gathered.warnings);
        model.drawing = gathered.drawing;
        Ok(model)
    }
}

/// The texts of a model, with each PNML net translated.
#[derive(Default)]
struct Gathered {
    sources: Sources,
    /// The positions of the translations among the sources.
    translated: Vec<u32>,
    warnings: Vec<Message>,
    drawing: Vec<pnml::Drawn>,
}

impl Gathered {
    fn add_file(&mut self, path: &Path, bytes: Vec<u8>) -> Result<(), Error> {
        let (name, unreadable) = (path.display().to_string(), |cause| Error::Read { path: path.into(), cause });
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if pnml::is_xml(&bytes) || matches!(extension.to_str(), Some("pnml" | "xml")) {
            return self.add_net(&name, on_big_stack(|| pnml::translate(&name, &bytes)));
        }
        self.sources.add(name, utf8(bytes).map_err(unreadable)?);
        Ok(())
    }

    fn add_text(&mut self, name: String, text: String) -> Result<(), Error> {
        if pnml::is_xml(text.as_bytes()) {
            return self.add_net(&name, on_big_stack(|| pnml::translate_text(&name, &text)));
        }
        self.sources.add(name, text);
        Ok(())
    }

    fn add_net(&mut self, name: &str, translation: pnml::Translation) -> Result<(), Error> {
        let messages = Message::all(translation.diagnostics, &Arc::new(translation.xml));
        let Some(text) = translation.text else { return Err(Error::Model(messages)) };
        self.warnings.extend(messages);
        self.drawing.extend(translation.drawing);
        self.translated.push(self.sources.texts().len() as u32);
        self.sources.add(format!("{name} (translated)"), text);
        Ok(())
    }
}

fn is_within(message: &Message, files: &[u32]) -> bool {
    let labels = &message.diagnostic().labels;
    !labels.is_empty() && labels.iter().all(|(span, _)| files.contains(&span.file))
}

fn open(inputs: Vec<Input>) -> Result<Vec<Source>, Error> {
    let open = |input| match input {
        Input::File(path) => Source::open(&path).map_err(|cause| Error::Read { path, cause }),
        Input::Open(source) => Ok(source),
    };
    inputs.into_iter().map(open).collect()
}

fn read_model(path: &Path) -> Result<Vec<u8>, Error> {
    read_bytes(path).map_err(|cause| Error::Read { path: path.into(), cause })
}

pub(crate) fn read(path: &Path) -> io::Result<String> {
    utf8(read_bytes(path)?)
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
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
    Ok(bytes)
}

fn utf8(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}
