//! Decimal marks, and the separators of thousands.

use super::problem::{Problem, Reading};
use smallvec::SmallVec;

/// What parts thousands and is never a decimal mark.
const SPACERS: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}', '_'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn of(byte: u8) -> Option<Self> {
        match byte {
            b'.' => Some(Self::Point),
            b',' => Some(Self::Comma),
            _ => None,
        }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// Whether a number's one mark could part thousands, as in `1,234` and `12.500`.
#[inline]
pub fn is_ambiguous(number: &[u8]) -> bool {
    let digits = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_digit);
    // The three bytes are a minus sign, U+2212.
    let number = if let [b'-' | b'+', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] = number { rest } else { number };
    match number {
        [b'1'..=b'9', whole @ .., b'.' | b',', a, b, c] => whole.len() < 3 && digits(whole) && digits(&[*a, *b, *c]),
        _ => false,
    }
}

/// The last mark is the decimal one, unless it comes twice.
fn own_mark(number: &[u8]) -> Option<Mark> {
    let mut marks = number.iter().filter_map(|&byte| Mark::of(byte));
    let last = marks.next_back()?;
    Some(if marks.next_back() == Some(last) { last.other() } else { last })
}

/// The decimal mark that a cell must have been written with, if it is a number.
pub fn mark_shown(cell: &[u8]) -> Option<Mark> {
    let mark = own_mark(cell)?;
    let is_number =
        plain(cell, mark).is_some_and(|plain| str::from_utf8(&plain).is_ok_and(|text| text.parse::<f64>().is_ok()));
    (is_number && !is_ambiguous(cell)).then_some(mark)
}

pub type Plain = SmallVec<[u8; 64]>;

/// A number with a decimal point, an ASCII sign and no separators. `usual` gives the file's decimal mark.
pub fn normalised(cell: &[u8], usual: impl FnOnce() -> Option<Mark>) -> Reading<Option<Plain>> {
    let mark = if is_ambiguous(cell) {
        usual().ok_or_else(|| {
            Problem::new("is ambiguous: its mark could be decimal, or part thousands").help(
                "no other number in the file tells which; write one with a fourth decimal place, or leave out the \
                 separators of thousands",
            )
        })?
    } else {
        own_mark(cell).unwrap_or(Mark::Point)
    };
    Ok(plain(cell, mark))
}

/// `None` if there are separators that do not part thousands.
fn plain(cell: &[u8], mark: Mark) -> Option<Plain> {
    let text = str::from_utf8(cell).ok()?;
    let (decimal, thousands) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (sign, text) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (whole, fraction) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));
    let mut plain = Plain::from_slice(sign.as_bytes());
    let mut groups = whole.split(|letter| letter == thousands || SPACERS.contains(&letter)).peekable();
    let first = groups.next()?;
    if groups.peek().is_some() && !(1..=3).contains(&first.len()) || first.starts_with(['-', '+']) {
        return None;
    }
    plain.extend_from_slice(first.as_bytes());
    for group in groups {
        plain.extend_from_slice(Some(group.as_bytes()).filter(|group| group.len() == 3)?);
    }
    plain.extend(fraction.bytes().map(|byte| if byte == decimal as u8 { b'.' } else { byte }));
    Some(plain)
}
