//! The files of a model, and diagnostics shown against their text.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use horolog_vm::{Diagnostic, Severity, Span};
use std::ops::Range;

/// How many bytes of a long line are shown on each side of the start of a label.
const CONTEXT: usize = 100;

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

/// A part of one line, with the labels that start in it.
struct Excerpt<'a> {
    first: Span,
    shown: Range<usize>,
    text: String,
    labels: Vec<(Range<usize>, &'a str)>,
}

impl Sources {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.files.push(File { name: name.into(), text, line_starts });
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
            let (name, line, column) = self.position(excerpt.first);
            let mut snippet = Snippet::source(excerpt.text).line_start(line);
            for (range, label) in excerpt.labels {
                snippet = snippet.annotation(kind.span(range).label((!label.is_empty()).then_some(label)));
                kind = AnnotationKind::Context;
            }
            group = group.element(Origin::path(name).line(line).char_column(column)).element(snippet);
        }
        if let Some(help) = &diagnostic.help {
            group = group.element(Level::HELP.message(help));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        // Lines are trimmed already, so the renderer must never find one too wide.
        renderer.term_width(16 * CONTEXT).render(&[group])
    }

    fn file(&self, span: Span) -> Option<&File> {
        self.files.get(span.file as usize)
    }

    fn excerpts<'a>(&self, diagnostic: &'a Diagnostic) -> Vec<Excerpt<'a>> {
        let mut excerpts: Vec<Excerpt> = Vec::new();
        for (span, label) in &diagnostic.labels {
            let Some(file) = self.file(*span) else { continue };
            let start = file.boundary(span.start as usize);
            let shares = |excerpt: &Excerpt| excerpt.first.file == span.file && excerpt.shown.contains(&start);
            let index = excerpts.iter().position(shares).unwrap_or_else(|| {
                let shown = file.around(start);
                let text = file.text[shown.clone()].to_owned();
                excerpts.push(Excerpt { first: *span, shown, text, labels: Vec::new() });
                excerpts.len() - 1
            });
            let Excerpt { shown, labels, .. } = &mut excerpts[index];
            let end = file.boundary(span.end as usize).max(start);
            let inside = |at: usize| at.clamp(shown.start, shown.end) - shown.start;
            labels.push((inside(start)..inside(end), label));
        }
        for excerpt in &mut excerpts {
            excerpt.mark_trimming(&self.files[excerpt.first.file as usize]);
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

    /// The line that holds an offset, without its line end.
    fn line_at(&self, offset: usize) -> Range<usize> {
        let line = self.line_of(offset);
        let start = self.line_starts[line];
        let end = self.line_starts.get(line + 1).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    fn around(&self, offset: usize) -> Range<usize> {
        let line = self.line_at(offset);
        if line.len() <= 2 * CONTEXT {
            return line;
        }
        let offset = offset.min(line.end);
        self.boundary(offset.saturating_sub(CONTEXT)).max(line.start)..self.boundary(offset + CONTEXT).min(line.end)
    }
}

impl Excerpt<'_> {
    fn mark_trimming(&mut self, file: &File) {
        const ELLIPSIS: &str = "...";
        let line = file.line_at(self.shown.start);
        if self.shown.end < line.end {
            self.text.push_str(ELLIPSIS);
        }
        if self.shown.start > line.start {
            self.text.insert_str(0, ELLIPSIS);
            for (range, _) in &mut self.labels {
                *range = range.start + ELLIPSIS.len()..range.end + ELLIPSIS.len();
            }
        }
    }
}
