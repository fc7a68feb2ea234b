//! Shows a report to people: one line on how the run ended, and then aligned tables.

use super::statistics::Figures;
use super::{End, Report, Section, Value};
use std::fmt;
use unicode_width::UnicodeWidthStr;

/// A family with more rows than this shows only its first few.
const WHOLE_FAMILY_ROWS: usize = 12;
const ABRIDGED_FAMILY_ROWS: usize = 6;
/// A table that has this many rows takes no further family.
const TABLE_ROWS: usize = 60;
/// The rows that are shown of a sequence that has more than those.
const SEQUENCE_START: usize = 10;
const SEQUENCE_END: usize = 30;
const SIGNIFICANT_DIGITS: i32 = 5;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = match self.end {
            End::Quiescent => "Nothing more can happen",
            End::Horizon => "Reached the horizon",
            End::Steps => "Reached the step limit",
            End::Halt => "Halted",
            End::Violation => "Stopped by a violation",
            End::Fault(_) => "Stopped by a fault",
            End::Interrupted => "Interrupted",
        };
        writeln!(
            f,
            "{end} at time {}, after {} step{}.",
            self.time,
            self.steps,
            if self.steps == 1 { "" } else { "s" }
        )?;
        let tables = [
            Table::of_words("state", &self.state(), Value::to_string),
            Table::of_figures("observations", &self.observations()),
            Table::of_figures("averages", &self.averages()),
            Table::of_figures("places", &self.places()),
            Table::of_figures("transitions", &self.transitions()),
            Table::of_words("waiting", &self.waiting(), ToString::to_string),
            Table::of_words("requirements", &self.requirements(), ToString::to_string),
        ];
        Table::write_all(&tables, f)
    }
}

/// Aligned rows, of which a long family shows only its first few.
pub struct Table {
    /// The title, and the headings of any columns of figures.
    heading: Vec<String>,
    /// Whether the columns that have headings are set flush right.
    has_figures: bool,
    lines: Vec<Line>,
}

enum Line {
    Cells(Vec<String>),
    Omission(String),
}

impl Table {
    /// Writes those that have rows, each after an empty line.
    pub fn write_all(tables: &[Self], f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for table in tables.iter().filter(|table| !table.is_empty()) {
            write!(f, "\n{table}")?;
        }
        if tables.iter().flat_map(|table| &table.lines).any(|line| matches!(line, Line::Omission(_))) {
            writeln!(f, "\n--json gives every row.")?;
        }
        Ok(())
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// With one column that has no heading.
    pub fn of_words<T>(title: &str, section: &Section<'_, T>, show: impl Fn(&T) -> String) -> Self {
        Self::of_columns(&[title], section, |row| vec![show(row)])
    }

    /// `heading` is the title, and then the name of each column.
    pub fn of_columns<T>(heading: &[&str], section: &Section<'_, T>, cells: impl Fn(&T) -> Vec<String>) -> Self {
        Self {
            has_figures: true,
            heading: heading.iter().map(ToString::to_string).collect(),
            lines: lines(section, cells),
        }
    }

    /// With columns of words. A long one shows its first rows and its last.
    pub fn of_sequence<T>(heading: &[&str], rows: &[T], cells: impl Fn(&T) -> Vec<String>) -> Self {
        let line = |row| Line::Cells(cells(row));
        let lines = if rows.len() <= TABLE_ROWS {
            rows.iter().map(line).collect()
        } else {
            let (first, last) = (&rows[..SEQUENCE_START], &rows[rows.len() - SEQUENCE_END..]);
            let gap = Line::Omission(format!("{} more, and then", rows.len() - first.len() - last.len()));
            first.iter().map(line).chain([gap]).chain(last.iter().map(line)).collect()
        };
        Self { heading: heading.iter().map(ToString::to_string).collect(), has_figures: false, lines }
    }

    fn of_figures<T: Figures>(title: &str, section: &Section<'_, T>) -> Self {
        let mut heading = vec![title.to_owned()];
        let lines = lines(section, |row| {
            let figures: Vec<_> = row.values().collect();
            heading.extend(figures.iter().skip(heading.len() - 1).map(|(name, _)| name.replace('_', " ")));
            figures.iter().map(|(_, figure)| rounded(figure)).collect()
        });
        Self { heading, has_figures: true, lines }
    }

    fn column_widths(&self) -> Vec<usize> {
        let rows = self.lines.iter().filter_map(|line| match line {
            Line::Cells(cells) => Some(cells),
            Line::Omission(_) => None,
        });
        let mut widths = Vec::new();
        for cells in rows.chain([&self.heading]) {
            widths.resize(widths.len().max(cells.len()), 0);
            for (width, cell) in widths.iter_mut().zip(cells) {
                *width = cell.width().max(*width);
            }
        }
        widths
    }

    /// Names and words are set flush left, and figures flush right.
    fn write_cells(&self, f: &mut fmt::Formatter<'_>, cells: &[String], widths: &[usize]) -> fmt::Result {
        let mut line = String::new();
        for (column, (cell, width)) in cells.iter().zip(widths).enumerate() {
            let padding = " ".repeat(width - cell.width());
            let is_figure = self.has_figures && (1..self.heading.len()).contains(&column);
            line.extend(if is_figure { [padding.as_str(), cell, "  "] } else { [cell, padding.as_str(), "  "] });
        }
        writeln!(f, "{}", line.trim_end())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.column_widths();
        self.write_cells(f, &self.heading, &widths)?;
        self.lines.iter().try_for_each(|line| match line {
            Line::Cells(cells) => self.write_cells(f, cells, &widths),
            Line::Omission(what) => writeln!(f, "  ... and {what}"),
        })
    }
}

fn lines<T>(section: &Section<'_, T>, mut cells: impl FnMut(&T) -> Vec<String>) -> Vec<Line> {
    let (mut lines, mut left) = (Vec::new(), section.len());
    for rows in section.families() {
        if lines.len() >= TABLE_ROWS {
            lines.push(Line::Omission(format!("{left} more")));
            break;
        }
        let count = rows.iter().len();
        let shown = if count <= WHOLE_FAMILY_ROWS { count } else { ABRIDGED_FAMILY_ROWS };
        for (name, row) in rows.iter().take(shown) {
            lines.push(Line::Cells([format!("  {name}")].into_iter().chain(cells(&row)).collect()));
        }
        if shown < count {
            lines.push(Line::Omission(format!("{} more of {}", count - shown, rows.family())));
        }
        left -= count;
    }
    lines
}

/// To five significant digits.
pub fn rounded(figure: &Value) -> String {
    let without_zeros = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let Value::Float(float) = figure else {
        return if *figure == Value::Undef { "-".to_owned() } else { figure.to_string() };
    };
    let scientific = format!("{float:.places$e}", places = SIGNIFICANT_DIGITS as usize - 1);
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..=9 => {
            without_zeros(&format!("{float:.places$}", places = (SIGNIFICANT_DIGITS - 1 - exponent).max(0) as usize))
        }
        exponent => format!("{}e{exponent}", without_zeros(digits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_figures_to_five_digits() {
        let figures = [0.0, 100.0, 2.078_749, -0.000_123_456, 9.999_999, 1_234_567.8, 1.5e-9, 2e30];
        let shown = ["0", "100", "2.0787", "-0.00012346", "10", "1234568", "1.5e-9", "2e30"];
        assert_eq!(figures.map(|figure| rounded(&Value::Float(figure))), shown);
    }
}
