//! Finds a file's delimiter and its header, and takes a heading apart.

use super::problem::quoted;
use super::rows::{Rows, bare};
use super::source::Source;
use horolog_vm::Diagnostic;
use std::io::BufRead;
use unicode_normalization::UnicodeNormalization;

const DELIMITERS: &[u8] = b",;\t|";
/// A header is among this many rows, not counting empty lines.
const MOST_TITLE_ROWS: usize = 100;
/// What the column of times may be called, the likeliest first.
const TIME_HEADINGS: &[&str] = &["time", "timestamp", "datetime", "t", "date"];
const SECONDS: &[&str] = &["s", "sec", "second", "seconds"];

pub struct Header {
    pub delimiter: u8,
    /// As [`Rows::number`] counts.
    pub row: u64,
    pub headings: Vec<String>,
    /// The position of the column of times.
    pub time: usize,
    /// That of a column of dates beside it.
    pub date: Option<usize>,
}

impl Header {
    /// The first row that has a column of times and one for an external function. Failing that, the first with times.
    pub fn find(source: &Source, is_external: impl Fn(&str) -> bool) -> Result<Self, Diagnostic> {
        if source.is_frame {
            let mut rows = Rows::new(source, b',');
            rows.advance().map_err(|unreadable| *unreadable)?;
            let missing = || Diagnostic::error(format!("`{}` has no `time` column", source.name));
            return Self::of(&rows, b',', is_external).ok_or_else(missing);
        }
        let stated = match source.text().fill_buf() {
            Ok([b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..]) => Some([*delimiter]),
            _ => None,
        };
        let mut best: Option<((bool, bool, u64), Self)> = None;
        for &delimiter in stated.as_ref().map_or(DELIMITERS, |stated| stated) {
            let mut rows = Rows::new(source, delimiter);
            // A wrong delimiter may make the file unreadable.
            for _ in 0..MOST_TITLE_ROWS {
                if !rows.advance().unwrap_or(false)
                    || best.as_ref().is_some_and(|(rank, _)| *rank < (false, false, rows.number()))
                {
                    break;
                }
                let Some(header) = Self::of(&rows, delimiter, &is_external) else { continue };
                let unused = !header.others().any(|(_, heading)| is_external(heading));
                let rank = (unused, header.headings.len() == 1, header.row);
                if best.as_ref().is_none_or(|(least, _)| rank < *least) {
                    best = Some((rank, header));
                }
            }
        }
        best.map(|(_, header)| header).ok_or_else(|| missing(source))
    }

    fn of(rows: &Rows, delimiter: u8, is_external: impl Fn(&str) -> bool) -> Option<Self> {
        let headings = headings(rows);
        let keys: Vec<_> = headings.iter().map(|heading| folded(heading)).collect();
        let named = |name: &str| {
            let fits = |key: &String| {
                key.strip_prefix(name)
                    .is_some_and(|unit| unit.is_empty() || unit.starts_with(['(', '[']) && is_seconds(unit))
            };
            (0..keys.len()).find(|&at| fits(&keys[at]) && (name == "time" || !is_external(&headings[at])))
        };
        let time = TIME_HEADINGS.iter().find_map(|name| named(name))?;
        let date = named("date").filter(|&date| date != time);
        Some(Self { delimiter, row: rows.number(), headings, time, date })
    }

    /// Whether the times are dates by their heading. A spreadsheet's count of days must not pass for seconds.
    pub fn promises_dates(&self) -> bool {
        folded(&self.headings[self.time]).starts_with("date")
    }

    /// The position and the heading of each column but that of times.
    pub fn others(&self) -> impl Iterator<Item = (usize, &str)> {
        self.headings.iter().map(String::as_str).enumerate().filter(|&(at, _)| at != self.time)
    }
}

fn missing(source: &Source) -> Diagnostic {
    let mut rows = Rows::new(source, b'\0');
    let help = match rows.advance() {
        Err(unreadable) => return *unreadable,
        Ok(false) => return Diagnostic::error(format!("`{}` is empty", source.name)),
        Ok(true) if rows.width() > 1 => {
            "this is not text in UTF-8, or in UTF-16 with a byte order mark; save it as CSV".into()
        }
        Ok(true) => format!(
            "one of the first {MOST_TITLE_ROWS} rows must name the columns, as in `time,x,f(1)`; the file starts with {}",
            quoted(rows.cell(0))
        ),
    };
    Diagnostic::error(format!("`{}` has no header with a `time` column", source.name)).help(help)
}

/// The cells of a row, where the comma of an unquoted `m(1, 2)` parts nothing.
pub fn headings(rows: &Rows) -> Vec<String> {
    let mut headings = Vec::new();
    let mut open = None;
    for cell in rows.cells() {
        let text = String::from_utf8_lossy(bare(cell));
        let text = if headings.is_empty() { text.trim_start_matches(['#', ' ']) } else { &text };
        headings.push(text.nfc().collect::<String>());
        if let Some(start) = open.take_if(|_| text.find(['(', ')']).is_some_and(|at| text[at..].starts_with(')'))) {
            let whole = headings.split_off(start).join(",");
            headings.push(whole);
        }
        if text.rfind('(') > text.rfind(')') {
            open = Some(headings.len() - 1);
        }
    }
    headings
}

pub fn is_seconds(unit: &str) -> bool {
    SECONDS.contains(&folded(unit).trim_matches(['(', ')', '[', ']']))
}

/// A name without what people vary in it: letter case, and how words are joined.
pub fn folded(name: &str) -> String {
    name.to_lowercase().nfc().filter(|&letter| !letter.is_whitespace() && !"_-".contains(letter)).collect()
}

/// A heading such as `s(1).x`, taken apart.
pub struct Path<'a> {
    /// Such as `s.x`.
    pub name: String,
    /// The arguments of each dotted part.
    pub args: Vec<Vec<&'a str>>,
}

impl<'a> Path<'a> {
    pub fn new(heading: &'a str) -> Self {
        let (mut names, mut args, mut rest) = (Vec::new(), Vec::new(), heading);
        loop {
            let (name, after) = rest.split_at(rest.find(['(', '[', '.']).unwrap_or(rest.len()));
            let listed = after.strip_prefix(['(', '[']).map(|list| list.split_once([')', ']']).unwrap_or((list, "(")));
            let (list, after) = listed.unwrap_or(("", after));
            names.push(name.trim());
            args.push(list.split_terminator([',', ';']).map(str::trim).collect());
            match after.trim_start().strip_prefix('.') {
                Some(more) => rest = more,
                None if after.trim().is_empty() => return Self { name: names.join("."), args },
                None => return Self { name: heading.to_owned(), args: vec![Vec::new()] },
            }
        }
    }
}
