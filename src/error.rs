//! What can go wrong before a run has a report, and messages that can show their source lines.

use horolog_compiler::Sources;
use horolog_vm::Diagnostic;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

/// Why a model could not be loaded or run. A fault in a run is no error: it is in the [`crate::Report`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read as the text of a model, or as its input.
    Read {
        /// The file.
        path: PathBuf,
        /// What was wrong with it.
        cause: io::Error,
    },
    /// A file that the run was asked for could not be written. What was there before is unchanged.
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The model is wrong. There may be warnings among the messages.
    Model(Vec<Message>),
    /// A file of recorded inputs is wrong. The title says where.
    Input(Diagnostic),
    /// The options of a run cannot be met.
    Options(String),
    /// The run is not the one in its replay. The message says where they part.
    Parted(Message),
    /// Horolog itself has a bug.
    Internal(String),
}

/// An error or a warning, together with the text that it speaks of. It displays with its source lines.
#[derive(Clone)]
pub struct Message {
    diagnostic: Diagnostic,
    sources: Arc<Sources>,
}

impl Message {
    pub(crate) fn all(diagnostics: Vec<Diagnostic>, sources: &Arc<Sources>) -> Vec<Self> {
        diagnostics.into_iter().map(|diagnostic| Self::new(diagnostic, sources.clone())).collect()
    }

    pub(crate) fn new(diagnostic: Diagnostic, sources: Arc<Sources>) -> Self {
        Self { diagnostic, sources }
    }

    /// Its parts.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    /// The file, line and column of the main place that it points to.
    pub fn position(&self) -> Option<(&str, usize, usize)> {
        self.diagnostic.labels.first().map(|(span, _)| self.sources.position(*span))
    }

    /// As a terminal shows it, with no line end after it.
    pub fn render(&self, colour: bool) -> String {
        self.sources.render(&self.diagnostic, colour)
    }
}

/// A message that points to no text.
impl From<Diagnostic> for Message {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(diagnostic, Arc::default())
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// The error as one or more messages.
    pub fn messages(&self) -> Vec<Message> {
        let diagnostic = match self {
            Self::Model(messages) => return messages.clone(),
            Self::Parted(message) => return vec![message.clone()],
            Self::Read { path, cause } => Diagnostic::error(format!("cannot read `{}`: {cause}", path.display())),
            Self::Write { path, cause } => Diagnostic::error(format!("cannot write `{}`: {cause}", path.display())),
            Self::Input(diagnostic) => diagnostic.clone(),
            Self::Options(problem) => Diagnostic::error(problem),
            Self::Internal(problem) => Diagnostic::error(format!("internal error: {problem}"))
                .help("this is a bug in Horolog, not in the model"),
        };
        vec![diagnostic.into()]
    }

    /// The error in one line, for work that goes on in spite of it.
    pub(crate) fn as_warning(&self) -> Diagnostic {
        let messages = self.messages();
        Diagnostic::warning(messages.iter().map(|message| message.diagnostic().title.as_str()).collect::<String>())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.messages().iter().map(Message::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

impl std::error::Error for Error {}
