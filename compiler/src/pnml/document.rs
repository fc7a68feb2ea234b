//! From bytes to an XML tree of a sane size.

use super::Res;
use super::element::{Element, span};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use horolog_vm::Diagnostic;
use roxmltree::{Document, Error, ParsingOptions};
use std::borrow::Cow;
use std::collections::HashSet;

const MAX_DEPTH: usize = 500;
const MAX_PREFIXES: usize = 100;
const MAX_EXPANSION: usize = 256 << 20;
/// How many further references the parser follows from one reference.
const MAX_NESTED_REFERENCES: usize = 256;
/// Holds the XML declaration, and any blank lines before it.
const HEAD_BYTES: usize = 1024;

/// Whether a file begins as XML does, and as no model can.
pub fn is_xml(bytes: &[u8]) -> bool {
    decode(head(bytes)).0.trim_start().starts_with('<')
}

fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(HEAD_BYTES)]
}

/// The text, and the name of its encoding if some bytes are not valid in that.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<&'static str>) {
    let encoding = match bytes {
        [b'<', 0, ..] => UTF_16LE,
        [0, b'<', ..] => UTF_16BE,
        _ => declared_encoding(&String::from_utf8_lossy(head(bytes))).unwrap_or(UTF_8),
    };
    let (text, used, malformed) = encoding.decode(bytes);
    (text, malformed.then(|| used.name()))
}

/// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
fn declared_encoding(head: &str) -> Option<&'static Encoding> {
    let (declaration, _) = head.strip_prefix("<?xml")?.split_once("?>")?;
    let label = quoted(declaration.split_once("encoding")?.1)?;
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}

/// What the first pair of quotes holds.
fn quoted(text: &str) -> Option<&str> {
    let (quote, rest) = text[text.find(['"', '\''])?..].split_at(1);
    Some(rest.split_once(quote)?.0)
}

pub fn wrong_encoding(text: &str, encoding: &str) -> Diagnostic {
    let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    Diagnostic::error(format!("this is not valid {encoding}"))
        .at(span(at..at + char::REPLACEMENT_CHARACTER.len_utf8()))
        .help("save the file as UTF-8, or name its encoding: `<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>`")
}

pub fn parse(text: &str) -> Res<Document<'_>> {
    limit_entities(text)?;
    limit_prefixes(text)?;
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| malformed(text, &error))?;
    limit_depth(&document)?;
    Ok(document)
}

/// The parser stops entities that nest too deeply, but not a long one that is used many times.
fn limit_entities(text: &str) -> Res<()> {
    const DECLARATION: &str = "<!ENTITY";
    let Some(first) = text.find(DECLARATION) else { return Ok(()) };
    let values: Vec<_> = text.split(DECLARATION).skip(1).map(|rest| quoted(rest).unwrap_or(text)).collect();
    let length = values.iter().fold(0, |sum: usize, value| sum.saturating_add(value.len() + 1));
    let nested = if values.iter().any(|value| value.contains('&')) { MAX_NESTED_REFERENCES } else { 1 };
    if length.saturating_mul(nested).saturating_mul(text.matches('&').count()) <= MAX_EXPANSION {
        return Ok(());
    }
    let title = format!("the entities of this file could expand to more than {} MiB", MAX_EXPANSION >> 20);
    Err(Diagnostic::error(title).at(span(first..first + DECLARATION.len())))
}

/// The parser copies all the prefixes in scope for each element that declares one.
fn limit_prefixes(text: &str) -> Res<()> {
    let mut prefixes = HashSet::new();
    for (at, keyword) in text.match_indices("xmlns:") {
        prefixes.insert(text[at + keyword.len()..].split(['=', ':']).next());
        if prefixes.len() > MAX_PREFIXES {
            let error = Diagnostic::error(format!("this file has more than {MAX_PREFIXES} namespace prefixes"));
            return Err(error.at(span(at..at + keyword.len())));
        }
    }
    Ok(())
}

fn limit_depth(document: &Document) -> Res<()> {
    let mut open = Vec::new();
    for node in document.descendants().filter(|node| node.is_element()) {
        while open.pop_if(|last| Some(*last) != node.parent()).is_some() {}
        open.push(node);
        if open.len() > MAX_DEPTH {
            return Err(Element(node).error(format!("elements are nested more than {MAX_DEPTH} deep")));
        }
    }
    Ok(())
}

fn malformed(text: &str, error: &Error) -> Diagnostic {
    let position = error.pos();
    let at = if matches!(error, Error::UnclosedRootNode | Error::UnexpectedEndOfStream) {
        text.trim_end().len()
    } else {
        let line: usize =
            text.split_inclusive('\n').take((position.row as usize).saturating_sub(1)).map(str::len).sum();
        line + text[line..].chars().take((position.col as usize).saturating_sub(1)).map(char::len_utf8).sum::<usize>()
    };
    let cause = error.to_string().replace(&format!(" at {position}"), "");
    Diagnostic::error(format!("this is not well-formed XML: {cause}")).at(span(at..at + 1))
}
