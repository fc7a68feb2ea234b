//! Shows an exploration to people: how it ended, and then aligned tables.

use super::{Counterexample, End, Exploration, Search, Step};
use crate::report::Table;
use crate::words::counted;
use std::fmt;

/// How many of the actions of one step are shown.
const MOST_ACTIONS: usize = 8;

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = match self.end {
            End::Complete => "Explored every run",
            End::Violation => "Found a violation",
            End::Fault(_) => "Found a fault",
            End::Uncovered => "Could not cover every run",
            End::Memory => "Stopped at the memory limit",
            End::Time => "Stopped at the time limit",
            End::Interrupted => "Interrupted",
        };
        let time = self.counterexample.as_ref().map(|found| found.report.time());
        let when = match self.end {
            End::Complete => self.until.as_ref().map(|until| format!(" up to time {until}")),
            End::Violation | End::Fault(_) => time.map(|time| format!(" at time {time}")),
            _ => None,
        };
        let method = if self.method == Search::Grid { "on a grid" } else { "by zones" };
        let (states, edges) = (counted(self.coverage.states, "state"), counted(self.coverage.edges, "edge"));
        writeln!(f, "{end}{}: {states} and {edges}, {method}.", when.unwrap_or_default())?;
        if matches!(self.end, End::Memory | End::Time | End::Interrupted) {
            let (depth, waiting) = (counted(self.coverage.depth, "edge"), counted(self.coverage.waiting, "state"));
            writeln!(f, "It has seen every run of up to {depth}, and has {waiting} still to follow.")?;
        }
        if !self.symmetric.is_empty() {
            let sorts = self.symmetric.join("` or `");
            writeln!(f, "States that differ only by a renaming of `{sorts}` count as one.")?;
        }
        if let Some(time) = time.filter(|_| self.shows_deadlock()) {
            writeln!(f, "There is a deadlock: in the run below, nothing more can happen after time {time}.")?;
        } else if self.deadlock == Some(false) {
            writeln!(f, "There is no deadlock.")?;
        }
        let bounds = if self.is_complete() { "bounds" } else { "bounds so far" };
        let mut tables = vec![
            Table::of_columns(&[bounds, "min", "max"], &self.bounds(), |bounds| bounds.words().into()),
            Table::of_words("requirements", &self.requirements(), |verdict| verdict.name().to_owned()),
        ];
        if let Some(Counterexample { steps, report, .. }) = &self.counterexample {
            tables.push(Table::of_sequence(&["run", "who", "where", "what"], steps, cells));
            if self.shows_deadlock() {
                tables.push(Table::of_words("left waiting", &report.waiting(), ToString::to_string));
            }
        }
        Table::write_all(&tables, f)
    }
}

fn cells(Step { time, actor, location, actions }: &Step) -> Vec<String> {
    let mut what = actions[..actions.len().min(MOST_ACTIONS)].join(", ");
    if actions.len() > MOST_ACTIONS {
        what += &format!(", and {} more", actions.len() - MOST_ACTIONS);
    }
    // The folders are the same on every line.
    let file = location.rsplit(std::path::is_separator).next().unwrap_or(location);
    vec![format!("  at {time}"), actor.clone().unwrap_or_default(), file.to_owned(), what]
}
