//! Reads a place/transition net from PNML, and writes it in the language.

mod document;
mod element;
mod kind;
mod names;
mod net;
mod read;
mod text;

pub use document::is_xml;

use crate::Sources;
use horolog_vm::Diagnostic;

/// The outcome of [`translate`]. There is a text unless a diagnostic is an error.
#[derive(Clone, Debug)]
pub struct Translation {
    pub text: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The decoded file, which the diagnostics point into.
    pub xml: Sources,
    pub drawing: Vec<Drawn>,
}

/// How the file shows a place or a transition.
#[derive(Clone, Debug)]
pub struct Drawn {
    /// Its name in the text.
    pub name: String,
    pub is_place: bool,
    pub label: Option<String>,
    pub position: Option<[f64; 2]>,
}

/// A net's text and drawing, and the warnings.
type Read = (String, Vec<Drawn>, Vec<Diagnostic>);

/// Translates the bytes of a file, in the encoding that they declare.
pub fn translate(name: &str, bytes: &[u8]) -> Translation {
    let (xml, malformed) = document::decode(bytes);
    translate_with(name, &xml, |xml| match malformed {
        Some(encoding) => Err(document::wrong_encoding(xml, encoding)),
        None => net_text(xml),
    })
}

/// Translates a file that is already decoded.
pub fn translate_text(name: &str, xml: &str) -> Translation {
    translate_with(name, xml, net_text)
}

fn translate_with(name: &str, text: &str, read: impl FnOnce(&str) -> Res<Read>) -> Translation {
    let mut xml = Sources::new();
    xml.add(name, text);
    let outcome = read(xml.texts().next().unwrap_or_default());
    match outcome {
        Ok((text, drawing, diagnostics)) => Translation { text: Some(text), diagnostics, xml, drawing },
        Err(error) => Translation { text: None, diagnostics: vec![error], xml, drawing: Vec::new() },
    }
}

fn net_text(xml: &str) -> Res<Read> {
    let document = document::parse(xml)?;
    let (net, warnings) = read::net(kind::only_net(&document)?)?;
    let (text, drawing) = text::of(&net);
    Ok((text, drawing, warnings))
}

type Res<T> = Result<T, Diagnostic>;
