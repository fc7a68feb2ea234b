//! Recorded inputs from columns in memory.
//!
//! The columns are written as CSV. So they mean just what a file would, and have a fingerprint as a file does.

use super::{Source, notation};
use jiff::SignedDuration;
use jiff::civil::DateTime;
use std::io::Write;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const NANO_PLACES: u32 = 9;

/// Columns of [recorded inputs](crate::Loader::input_frame), each with the heading that it would have in a file.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// What messages call it. They count its rows from 0.
    pub name: String,
    /// One that is shorter than the others ends with empty cells.
    pub columns: Vec<(String, Cells)>,
}

/// The cells of one column. `None` and NaN are empty cells.
#[derive(Clone, Debug)]
pub enum Cells {
    /// Truth values.
    Bool(Vec<Option<bool>>),
    /// Whole numbers.
    Int(Vec<Option<i64>>),
    /// Each stands for its shortest decimal.
    Float(Vec<f64>),
    /// Each stands for its shortest decimal, which has at most 9 digits.
    Single(Vec<f32>),
    /// Cells as a file would have them.
    Text {
        /// The texts that occur.
        texts: Vec<String>,
        /// For each cell, the position of its text.
        codes: Vec<Option<usize>>,
    },
    /// Dates with clock times.
    Dates {
        /// Since the start of 1970.
        ticks: Vec<Option<i64>>,
        /// The decimal place of a second that a tick is: from 0 to 9.
        places: u32,
        /// Whether they are in UTC, and not in an unknown zone.
        zoned: bool,
    },
    /// Lengths of time, which stand for their number of seconds.
    Durations {
        /// The lengths.
        ticks: Vec<Option<i64>>,
        /// The decimal place of a second that a tick is: from 0 to 9.
        places: u32,
    },
}

impl Frame {
    pub(crate) fn source(&self) -> Source {
        let mut out = Vec::new();
        for (heading, _) in &self.columns {
            quote(&mut out, heading);
            out.push(b',');
        }
        end_row(&mut out);
        let mut day = Day::default();
        for row in 0..self.columns.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0) {
            for (_, cells) in &self.columns {
                cells.spell(&mut out, row, &mut day);
                out.push(b',');
            }
            end_row(&mut out);
        }
        Source::in_memory(&self.name, true, out)
    }
}

/// A blank line would not count as a row, so a lone empty cell keeps its comma.
fn end_row(out: &mut Vec<u8>) {
    if !out.ends_with(b"\n,") {
        out.pop();
    }
    out.push(b'\n');
}

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Bool(cells) => cells.len(),
            Self::Int(cells) | Self::Dates { ticks: cells, .. } | Self::Durations { ticks: cells, .. } => cells.len(),
            Self::Float(cells) => cells.len(),
            Self::Single(cells) => cells.len(),
            Self::Text { codes, .. } => codes.len(),
        }
    }

    #[inline]
    fn spell(&self, out: &mut Vec<u8>, row: usize, day: &mut Day) -> Option<()> {
        match self {
            Self::Bool(cells) => out.extend_from_slice(if (*cells.get(row)?)? { b"true" } else { b"false" }),
            Self::Int(cells) => out.extend_from_slice(itoa::Buffer::new().format((*cells.get(row)?)?).as_bytes()),
            Self::Float(cells) => float(out, *cells.get(row).filter(|cell| !cell.is_nan())?),
            Self::Single(cells) => float(out, *cells.get(row).filter(|cell| !cell.is_nan())?),
            Self::Text { texts, codes } => quote(out, texts.get((*codes.get(row)?)?)?),
            Self::Dates { ticks, places, zoned } => {
                date(out, (*ticks.get(row)?)?, NANO_PLACES.min(*places), day);
                out.extend(zoned.then_some(b'Z'));
            }
            Self::Durations { ticks, places } => duration(out, (*ticks.get(row)?)?, NANO_PLACES.min(*places)),
        }
        Some(())
    }
}

fn quote(out: &mut Vec<u8>, text: &str) {
    if text.contains([',', '"', '\r', '\n']) {
        let _ = write!(out, "\"{}\"", text.replace('"', "\"\""));
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

fn float(out: &mut Vec<u8>, number: impl zmij::Float) {
    let (start, mut buffer) = (out.len(), zmij::Buffer::new());
    let text = buffer.format(number);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
    disambiguate(out, start);
}

fn duration(out: &mut Vec<u8>, ticks: i64, places: u32) {
    let (start, second) = (out.len(), 10u64.pow(places));
    out.extend((ticks < 0).then_some(b'-'));
    out.extend_from_slice(itoa::Buffer::new().format(ticks.unsigned_abs() / second).as_bytes());
    decimals(out, ticks.unsigned_abs() % second, second);
    disambiguate(out, start);
}

/// A column of text with decimal commas must not make thousands of a number such as `1.234`.
fn disambiguate(out: &mut Vec<u8>, start: usize) {
    out.extend(notation::is_ambiguous(&out[start..]).then_some(b'0'));
}

/// A fraction of a power of ten, with its point and without the zeros at its end.
fn decimals(out: &mut Vec<u8>, numerator: u64, denominator: u64) {
    if numerator != 0 {
        out.push(b'.');
        let mut buffer = itoa::Buffer::new();
        out.extend_from_slice(buffer.format(denominator + numerator)[1..].trim_end_matches('0').as_bytes());
    }
}

/// The last date that was spelt, which rows share with their neighbours.
#[derive(Default)]
struct Day {
    midnight: Option<i64>,
    text: String,
}

fn date(out: &mut Vec<u8>, ticks: i64, places: u32, day: &mut Day) {
    let second = 10i64.pow(places);
    let clock = ticks.div_euclid(second).rem_euclid(24 * 60 * 60);
    let midnight = ticks.div_euclid(second).saturating_sub(clock);
    if day.midnight.replace(midnight) != Some(midnight) {
        let date = EPOCH.checked_add(SignedDuration::from_secs(midnight));
        day.text = date.map_or("out of range".to_owned(), |date| date.date().to_string());
    }
    out.extend_from_slice(day.text.as_bytes());
    for (mark, count) in [(b' ', clock / 3600), (b':', clock / 60 % 60), (b':', clock % 60)] {
        out.extend_from_slice(&[mark, b'0' + count as u8 / 10, b'0' + count as u8 % 10]);
    }
    decimals(out, ticks.rem_euclid(second) as u64, second as u64);
}
