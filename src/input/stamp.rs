//! Date-times and clock times.
//!
//! Rows share their date with their neighbours, so the calendar is asked only when that changes.

use super::number::{Fraction, POWERS_OF_TEN, leading_digits};
use super::problem::{Problem, Reading, quoted};
use super::rows::{Rows, bare};
use super::table::Table;
use jiff::civil::Date;
use std::fmt;

const NANO_PLACES: usize = 9;
const DAY: i64 = 24 * 60 * 60;
/// The forms of a date that have only one reading.
const FORMATS: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%a, %d %b %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%Y%m%d",
];

/// Whether `01/02/2024` is in February or in January.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// Times of different kinds cannot be compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Clock,
    Local,
    Zoned,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub kind: Kind,
    seconds: i64,
    nanoseconds: i64,
}

impl Stamp {
    /// In seconds.
    #[inline(always)]
    pub fn since(self, origin: Self) -> Reading<Fraction> {
        if self.kind != origin.kind {
            return Err(Problem::new(format!("is {}, but the first row has {}", self.kind, origin.kind)));
        }
        let (seconds, nanoseconds) = (i128::from(self.seconds - origin.seconds), self.nanoseconds - origin.nanoseconds);
        // The coarsest of these keeps the product with a scale's ticks within a word.
        let (parts, denominator) = match nanoseconds {
            0 => (0, 1),
            _ if nanoseconds % 1_000_000 == 0 => (nanoseconds / 1_000_000, 1000),
            _ if nanoseconds % 1000 == 0 => (nanoseconds / 1000, 1_000_000),
            _ => (nanoseconds, 1_000_000_000),
        };
        Ok(Fraction { numerator: seconds * denominator + i128::from(parts), denominator })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Clock => "a time without a date",
            Self::Local => "a date without an offset from UTC",
            Self::Zoned => "a date with an offset from UTC",
        })
    }
}

/// Whether a cell is meant as a date or a clock time, and not as a number.
pub fn is_stamp(cell: &[u8]) -> bool {
    let has_date = |order| str::from_utf8(cell).is_ok_and(|text| date(text, order).is_some());
    let parted_twice = |mark: &u8| cell.iter().filter(|byte| *byte == mark).count() == 2;
    let is_integer = cell.iter().all(u8::is_ascii_digit);
    cell.contains(&b':')
        || !is_integer && (has_date(Order::DayFirst) || has_date(Order::MonthFirst))
        || b"/-".iter().any(parted_twice) && !cell.iter().any(u8::is_ascii_alphabetic)
}

/// The order of a cell's date, if it is a date in only one.
pub fn order_shown(cell: &[u8]) -> Option<Order> {
    let text = str::from_utf8(split(cell).0).ok()?;
    let mut numbers = text.split(['/', '-']).map(|number| number.parse::<u8>().ok());
    match (numbers.next()??, numbers.next()??) {
        (13..=31, ..=12) => Some(Order::DayFirst),
        (..=12, 13..=31) => Some(Order::MonthFirst),
        _ => None,
    }
}

/// Reads the times of one file.
#[derive(Default)]
pub struct Stamps {
    /// The text before the clock time in the last cell, and then that of the last date, with its midnight.
    prefix: Vec<u8>,
    date: Vec<u8>,
    midnight: Option<i64>,
}

impl Stamps {
    #[inline]
    pub fn read(&mut self, table: &Table, rows: &Rows) -> Reading<Stamp> {
        let cell = rows.cell(table.header.time);
        let same_day = match table.header.date {
            Some(position) if self.prefix.is_empty() => rows.cell(position) == self.date,
            _ => true,
        };
        match cell.strip_prefix(&self.prefix[..]).filter(|_| same_day).and_then(|clock| self.at(clock)) {
            Some(stamp) => Ok(stamp),
            None => self.read_afresh(table, rows),
        }
    }

    #[inline(never)]
    fn read_afresh(&mut self, table: &Table, rows: &Rows) -> Reading<Stamp> {
        let cell = bare(rows.cell(table.header.time));
        let (own_date, clock) = split(cell);
        let beside = table.header.date.map(|position| rows.cell(position)).filter(|_| own_date.is_empty());
        let date = beside.unwrap_or(own_date);
        // An empty cell in a column of dates keeps the date, as others keep their value.
        if date != self.date && beside != Some(&[]) {
            self.midnight = if date.is_empty() { None } else { Some(midnight(bare(date), table)?) };
            date.clone_into(&mut self.date);
        }
        if clock.is_empty() && self.midnight.is_none() {
            return Err(Problem::new("gives no date"));
        }
        // Without its separator, a date could be the start of another.
        let prefix = if clock.is_empty() { b"\n" } else { &cell[..cell.len() - clock.len()] };
        prefix.clone_into(&mut self.prefix);
        self.at(if clock.is_empty() { b"0:00" } else { clock }).ok_or_else(|| {
            Problem::new("has no valid clock time").help(
                "write one as `14:05`, `14:05:09.25` or `2:05:09 PM`, with at most 9 decimals; after a date, `Z`, `UTC` \
                 or an offset such as `+01:00` may follow",
            )
        })
    }

    /// Reads a clock time on the last date. Without one it may go past 24 hours.
    #[inline(always)]
    fn at(&self, clock: &[u8]) -> Option<Stamp> {
        let (hours, rest) = leading_digits(0, clock);
        if !(1..=NANO_PLACES).contains(&(clock.len() - rest.len())) {
            return None;
        }
        let (minutes, rest) = sixtieths(rest.strip_prefix(b":")?)?;
        let (seconds, nanoseconds, rest) = match rest {
            [b':', rest @ ..] => seconds(rest)?,
            _ => (0, 0, rest),
        };
        let (hours, offset) = match rest {
            [] => (hours, None),
            b"Z" => (hours, Some(0)),
            [b'+' | b'-', ..] => (hours, Some(offset(rest)?)),
            _ => suffixed(hours, rest)?,
        };
        let seconds = (hours * 60 + minutes) * 60 + seconds;
        let kind = match (self.midnight, offset) {
            (None, _) => Kind::Clock,
            _ if seconds > DAY => return None,
            (_, None) => Kind::Local,
            (_, Some(_)) => Kind::Zoned,
        };
        Some(Stamp { kind, seconds: self.midnight.unwrap_or(0) + seconds - offset.unwrap_or(0), nanoseconds })
    }
}

/// The date and the clock time in a cell. Either may be empty.
fn split(cell: &[u8]) -> (&[u8], &[u8]) {
    let Some(colon) = cell.iter().position(|&byte| byte == b':') else { return (cell, &[]) };
    let hour = cell[..colon].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |before| before + 1);
    let end = cell[..hour].iter().rposition(|byte| !b"Tt ,_".contains(byte)).map_or(0, |last| last + 1);
    (&cell[..end], &cell[hour..])
}

#[inline(always)]
fn sixtieths(text: &[u8]) -> Option<(i64, &[u8])> {
    let [tens @ b'0'..=b'5', units @ b'0'..=b'9', rest @ ..] = text else { return None };
    Some((i64::from((tens - b'0') * 10 + (units - b'0')), rest))
}

/// Whole seconds, nanoseconds, and the rest of the text.
#[inline(always)]
fn seconds(text: &[u8]) -> Option<(i64, i64, &[u8])> {
    let (seconds, rest) = sixtieths(text)?;
    let [b'.' | b',', fraction @ ..] = rest else { return Some((seconds, 0, rest)) };
    let (digits, rest) = leading_digits(0, fraction);
    let spare = NANO_PLACES.checked_sub(fraction.len() - rest.len())?;
    Some((seconds, digits * POWERS_OF_TEN[spare], rest))
}

/// The hour of the day and the offset from UTC in seconds, given what follows a clock time.
fn suffixed(hours: i64, suffix: &[u8]) -> Option<(i64, Option<i64>)> {
    fn after<'a>(text: &'a [u8], words: &[&str]) -> Option<&'a [u8]> {
        let starts =
            |word: &&&str| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        words.iter().find(starts).map(|word| text[word.len()..].trim_ascii_start())
    }
    let suffix = bare(suffix);
    let (hours, zone) = match (after(suffix, &["am", "a.m."]), after(suffix, &["pm", "p.m."])) {
        (None, None) => (hours, suffix),
        _ if !(1..=12).contains(&hours) => return None,
        (Some(zone), _) => (hours % 12, zone),
        (_, Some(zone)) => (hours % 12 + 12, zone),
    };
    match after(zone, &["z", "utc", "gmt"]).unwrap_or(zone) {
        [] => Some((hours, (!zone.is_empty()).then_some(0))),
        signed => Some((hours, Some(offset(signed)?))),
    }
}

/// The seconds in `+01`, `+0100` or `-01:00`.
#[inline]
fn offset(text: &[u8]) -> Option<i64> {
    let [sign @ (b'+' | b'-'), rest @ ..] = text else { return None };
    let (hours, rest) = sixtieths(rest).filter(|(hours, _)| *hours < 24)?;
    let (minutes, rest) = if rest.is_empty() { (0, rest) } else { sixtieths(rest.strip_prefix(b":").unwrap_or(rest))? };
    rest.is_empty().then_some((hours * 60 + minutes) * if *sign == b'-' { -60 } else { 60 })
}

/// In seconds from a fixed day.
fn midnight(cell: &[u8], table: &Table) -> Reading<i64> {
    const HELP: &str = "write dates as `2024-02-01`, with all four digits of the year";
    let text = String::from_utf8_lossy(cell);
    let (day_first, month_first) = (date(&text, Order::DayFirst), date(&text, Order::MonthFirst));
    let date = match (day_first != month_first).then(|| table.order()) {
        None | Some(Some(Order::DayFirst)) => day_first,
        Some(Some(Order::MonthFirst)) => month_first,
        Some(None) => {
            let problem =
                format!("is ambiguous: no row shows whether the day or the month comes first in {}", quoted(cell));
            return Err(Problem::new(problem).help(HELP));
        }
    };
    let date = date.ok_or_else(|| {
        let fault =
            if day_first == month_first { "is no date" } else { "has day and month in another order than other rows" };
        Problem::new(format!("is not a time: {} {fault}", quoted(cell))).help(HELP)
    })?;
    Ok(date.duration_since(Date::ZERO).as_secs())
}

fn date(text: &str, order: Order) -> Option<Date> {
    let ordered = if order == Order::DayFirst { ["%d/%m/%Y", "%d-%m-%Y"] } else { ["%m/%d/%Y", "%m-%d-%Y"] };
    // A year of fewer digits could be a day or a month.
    FORMATS
        .iter()
        .chain(&ordered)
        .find_map(|format| Date::strptime(format, text).ok().filter(|date| date.year() >= 1000))
}
