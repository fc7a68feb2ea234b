//! Collects the diagnostics of a check.

use horolog_vm::{Diagnostic, Severity, Span};
use std::collections::HashSet;

/// More errors than this, or more warnings, would help nobody.
const MAX_SHOWN: usize = 50;

/// Stands for an error that has been recorded, so that what depends on it stays silent.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Res<T> = Result<T, Reported>;

#[derive(Default)]
pub struct Problems {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// The same text may be checked many times, as a segment's is.
    seen: HashSet<Diagnostic>,
}

impl Problems {
    pub fn add(&mut self, diagnostic: Diagnostic) {
        let list = if diagnostic.severity == Severity::Error { &mut self.errors } else { &mut self.warnings };
        if list.len() <= MAX_SHOWN && self.seen.insert(diagnostic.clone()) {
            list.push(diagnostic);
        }
    }

    pub fn extend(&mut self, diagnostics: Vec<Diagnostic>) {
        diagnostics.into_iter().for_each(|diagnostic| self.add(diagnostic));
    }

    pub fn none(&self) -> Res<()> {
        if self.errors.is_empty() { Ok(()) } else { Err(Reported) }
    }

    /// Whether a further error would not be shown.
    pub fn full(&self) -> bool {
        self.errors.len() > MAX_SHOWN
    }

    /// The diagnostics in the order of the text. Overrides are in no file, so those about one quote it instead.
    pub fn finish(mut self, first_override: u32, overrides: &[(String, String)]) -> Vec<Diagnostic> {
        let more = self.full();
        self.errors.truncate(MAX_SHOWN);
        self.warnings.truncate(MAX_SHOWN);
        let mut all = self.errors;
        all.append(&mut self.warnings);
        all.sort_by_key(|diagnostic| diagnostic.labels.first().map(|(span, _)| *span));
        for diagnostic in &mut all {
            let quoted = |span: &Span| overrides.get(span.file.checked_sub(first_override)? as usize);
            if let Some((name, value)) = diagnostic.labels.iter().find_map(|(span, _)| quoted(span)) {
                diagnostic.title = format!("in `--set {name}={value}`: {}", diagnostic.title);
                diagnostic.labels.retain(|(span, _)| span.file < first_override);
            }
        }
        all.extend(more.then(|| Diagnostic::error(format!("there are more errors than these {MAX_SHOWN}"))));
        all
    }
}

pub fn error(span: Span, title: impl Into<String>) -> Diagnostic {
    Diagnostic::error(title).at(span)
}

/// An error about something that may be there only once.
pub fn repeated(title: impl Into<String>, first: Span, second: Span) -> Diagnostic {
    Diagnostic::error(title).label(second, "again here").label(first, "first here")
}

/// A number with its noun: "no indices", "1 index", "2 indices".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    match count {
        0 => format!("no {many}"),
        1 => format!("1 {one}"),
        _ => format!("{count} {many}"),
    }
}
