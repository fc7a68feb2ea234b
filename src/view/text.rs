//! The model's text as a page addresses it.

use crate::{Message, Severity, Span};
use horolog_compiler::Sources;
use serde_json::{Value as Json, json};

/// How many characters of the model a sentence quotes.
const MOST_QUOTED: usize = 100;

pub struct Text<'a> {
    sources: &'a Sources,
    files: Vec<Offsets>,
}

struct Offsets {
    line_ends: Vec<u32>,
    /// The end of each character outside ASCII, and by how much the bytes up to there outnumber their UTF-16 units.
    surplus: Vec<(u32, u32)>,
}

impl<'a> Text<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, files: sources.texts().map(Offsets::of).collect() }
    }

    pub fn files(&self) -> Json {
        let files = self.sources.names().zip(self.sources.texts());
        files.map(|(name, text)| json!({ "name": name, "text": text })).collect()
    }

    /// It is `null` for what has no place in a file.
    pub fn span(&self, span: Span) -> Json {
        let Some(file) = self.files.get(span.file as usize).filter(|_| span != Span::default()) else {
            return Json::Null;
        };
        let line = file.line_ends.partition_point(|&end| end < span.start) + 1;
        json!({ "file": span.file, "line": line, "start": file.units(span.start), "end": file.units(span.end) })
    }

    /// On one line, and cut short if it is long.
    pub fn quote(&self, span: Span) -> String {
        let snippet = self.sources.snippet(span);
        let end = snippet.char_indices().nth(MOST_QUOTED).map_or(snippet.len(), |(end, _)| end);
        let line = snippet[..end].split_whitespace().collect::<Vec<_>>().join(" ");
        if end < snippet.len() { line + "…" } else { line }
    }

    pub fn message(&self, message: &Message) -> Json {
        let mut json = unplaced(message);
        let span = message.diagnostic().labels.first().map(|(span, _)| *span);
        // A warning about a PNML file points into its XML, which the page lacks.
        let own = span.filter(|&span| message.position().is_some_and(|at| at == self.sources.position(span)));
        json["span"] = own.map_or(Json::Null, |span| self.span(span));
        json
    }
}

/// A message about a text that the page does not hold.
pub fn unplaced(message: &Message) -> Json {
    let diagnostic = message.diagnostic();
    let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    json!({ "severity": severity, "title": diagnostic.title, "text": message.to_string(), "span": null })
}

impl Offsets {
    fn of(text: &str) -> Self {
        let wide = text.char_indices().filter(|(_, letter)| !letter.is_ascii());
        let surplus = wide.scan(0, |surplus, (at, letter)| {
            *surplus += (letter.len_utf8() - letter.len_utf16()) as u32;
            Some(((at + letter.len_utf8()) as u32, *surplus))
        });
        Self { line_ends: text.match_indices('\n').map(|(at, _)| at as u32).collect(), surplus: surplus.collect() }
    }

    fn units(&self, offset: u32) -> u32 {
        let before = &self.surplus[..self.surplus.partition_point(|&(end, _)| end <= offset)];
        offset - before.last().map_or(0, |&(_, surplus)| surplus)
    }
}
