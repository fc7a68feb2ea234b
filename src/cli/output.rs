//! Writes results to standard output, and messages to standard error.

use crate::{Diagnostic, Message, Model};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

pub fn text(result: &impl Display) -> io::Result<()> {
    print(|out| write!(out, "{result}"))
}

pub fn json(result: &impl Serialize) -> io::Result<()> {
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, result)?;
        writeln!(out)
    })
}

pub fn message(message: &Message) {
    let wanted = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let rendered = message.render(wanted && io::stderr().is_terminal());
    // There is nowhere to say that this failed.
    let _ = writeln!(io::stderr(), "{rendered}\n");
}

pub fn explanations(model: &Model, diagnostics: &[Diagnostic]) {
    after_result(diagnostics.iter().map(|diagnostic| model.message(diagnostic.clone())));
}

/// The messages that follow a result, set apart from it on the same terminal.
pub fn after_result(messages: impl ExactSizeIterator<Item = Message>) {
    if messages.len() > 0 && io::stdout().is_terminal() {
        let _ = writeln!(io::stderr());
    }
    messages.for_each(|one| message(&one));
}

fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock<'_>>) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write(&mut out)?;
    out.flush()
}
