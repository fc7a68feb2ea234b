//! What can be wrong with a cell, and how a message says where it is.

use super::Source;
use horolog_vm::{Diagnostic, Scale};

/// How many characters of a cell a message quotes.
const MOST_QUOTED: usize = 60;

/// Boxed, so that a cell that is right costs little to return.
pub type Reading<T> = Result<T, Box<Problem>>;

#[derive(Debug)]
pub struct Problem {
    /// What follows the cell's text in a sentence.
    predicate: String,
    help: Option<String>,
    /// A scale at which there would be no problem.
    pub remedy: Option<Scale>,
}

impl Problem {
    #[cold]
    pub fn new(predicate: impl Into<String>) -> Box<Self> {
        Box::new(Self { predicate: predicate.into(), help: None, remedy: None })
    }

    #[cold]
    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    /// `row` counts from 1, as a reader of the file would, and `column` from 0.
    pub fn at(&self, source: &Source, row: u64, column: usize, heading: Option<&str>, cell: &[u8]) -> Diagnostic {
        let heading = heading.map_or(String::new(), |heading| format!(" ({})", quoted(heading.as_bytes())));
        let cell = if cell.is_empty() { "the cell".to_owned() } else { quoted(cell) };
        let column = source.column_number(column);
        let title = format!("{}, column {column}{heading}: {cell} {}", source.row_name(row), self.predicate);
        Diagnostic { help: self.help.clone(), ..Diagnostic::error(title) }
    }
}

pub fn quoted(cell: &[u8]) -> String {
    let text = String::from_utf8_lossy(cell);
    let mut shown = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let start: String = shown.by_ref().take(MOST_QUOTED).collect();
    format!("`{start}{}`", if shown.next().is_some() { "..." } else { "" })
}
