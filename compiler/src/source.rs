//! The files of a model, and diagnostics shown against their text.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use horolog_vm::{Diagnostic, Severity, Span};
use std::ops::Range;
use unicode_normalization::UnicodeNormalization;

/// The most bytes that are underlined, or lie between two labels shown together. The renderer trims the rest of a line.
const MAX_WIDTH: usize = 100;

/// The name of a file of schedules that a user has set while stepping a model. They replace any others.
/// No file has it, so it is kept with the run.
pub const SET_BY_HAND: &str = "(inputs set by hand)";

/// The files that together form one model. A [`Span`] counts them in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

/// A line, with labels that are near enough to be shown together.
struct Excerpt<'a> {
    file: u32,
    line: usize,
    labels: Vec<(Range<usize>, &'a str)>,
}

impl Sources {
    pub fn new() -> Self {
        Self::default()
    }

    /// Spans count bytes of the text as it is kept: with no byte order mark, one kind of line end and composed accents.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) {
        let mut text = text.into().trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        if !text.is_ascii() {
            text = text.nfc().collect();
        }
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.files.push(File { name: name.into(), text, line_starts });
    }

    /// The name of each file, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    /// The text of each file, in order.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| file.text.as_str())
    }

    /// The text that a span covers, which is empty if it lies in no file.
    pub fn snippet(&self, span: Span) -> &str {
        self.file(span).and_then(|file| file.text.get(span.start as usize..span.end as usize)).unwrap_or("")
    }

    /// The file, line and column where a span starts. Lines and columns count from 1, and columns are characters.
    pub fn position(&self, span: Span) -> (&str, usize, usize) {
        let Some(file) = self.file(span) else { return ("", 1, 1) };
        let start = file.boundary(span.start as usize);
        let line = file.line_of(start);
        (&file.name, line + 1, file.text[file.line_starts[line]..start].chars().count() + 1)
    }

    /// A diagnostic as a terminal shows it, with no line end after it.
    pub fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&diagnostic.title));
        let mut kind = AnnotationKind::Primary;
        for excerpt in self.excerpts(diagnostic) {
            let file = &self.files[excerpt.file as usize];
            let mut snippet = Snippet::source(file.line(excerpt.line)).path(&file.name).line_start(excerpt.line + 1);
            for (range, label) in excerpt.labels {
                snippet = snippet.annotation(kind.span(range).label((!label.is_empty()).then_some(label)));
                kind = AnnotationKind::Context;
            }
            group = group.element(snippet);
        }
        group = group.elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)));
        if let Some(help) = &diagnostic.help {
            group = group.element(Level::HELP.message(help));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }

    fn file(&self, span: Span) -> Option<&File> {
        self.files.get(span.file as usize)
    }

    fn excerpts<'a>(&self, diagnostic: &'a Diagnostic) -> Vec<Excerpt<'a>> {
        let mut excerpts: Vec<Excerpt> = Vec::new();
        for (span, label) in &diagnostic.labels {
            let Some(file) = self.file(*span) else { continue };
            let start = file.boundary(span.start as usize);
            let line = file.line_of(start);
            let (text, offset) = (file.line(line), file.line_starts[line]);
            let end = (span.end as usize).clamp(start, start + MAX_WIDTH);
            let range = text.floor_char_boundary(start - offset)..text.floor_char_boundary(end - offset);
            let near = |excerpt: &&mut Excerpt| {
                (excerpt.file, excerpt.line) == (span.file, line)
                    && excerpt.labels[0].0.start.abs_diff(range.start) <= MAX_WIDTH
            };
            match excerpts.iter_mut().find(near) {
                Some(excerpt) => excerpt.labels.push((range, label)),
                None => excerpts.push(Excerpt { file: span.file, line, labels: vec![(range, label)] }),
            }
        }
        excerpts
    }
}

impl File {
    fn boundary(&self, offset: usize) -> usize {
        self.text.floor_char_boundary(offset)
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// Without its line end.
    fn line(&self, line: usize) -> &str {
        let end = self.line_starts.get(line + 1).copied().unwrap_or(self.text.len());
        self.text[self.line_starts[line]..end].trim_end_matches('\n')
    }
}
