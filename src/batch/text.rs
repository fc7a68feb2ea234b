//! Shows a batch to people: the tables of a run for one point, and a row for each point of a sweep.

use super::estimate::main_figure;
use super::{Batch, Estimate, Point, Probability};
use crate::report::{Table, Value, rounded};
use crate::words::counted;
use horolog_vm::report::sheet::Kind;
use std::fmt;

const COLUMNS_A_TABLE: usize = 4;
const MOST_COLUMNS: usize = 16;
/// A longer sweep is abridged anyway, so only the points near its ends are worked out.
const POINTS_AT_AN_END: usize = 64;

/// A column of a sweep: a row of the report, or a requirement.
type Subject = (Option<Kind>, String);

impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let points = self.accounts().count();
        let state = match self.shard() {
            _ if !self.is_complete() => "Interrupted after ".to_owned(),
            Some(shard) => format!("Shard {shard}: "),
            None => String::new(),
        };
        let place = if self.params().next().is_some() {
            format!(" at {}", counted(points as u64, "point"))
        } else {
            String::new()
        };
        let legend = "Each figure is a mean over runs, ± its 95% confidence interval.";
        writeln!(f, "{state}{}{place}. {legend}", counted(self.runs(), "run"))?;
        let tables = match self.points().next() {
            Some(point) if self.params().next().is_none() => sections(&point),
            _ => self.sweep(points),
        };
        tables.iter().filter(|table| !table.is_empty()).try_for_each(|table| write!(f, "\n{table}"))?;

        writeln!(f)?;
        let tallies = || self.accounts().map(|(_, account)| &account.tally);
        let stopped = tallies().map(|tally| tally.stopped).sum();
        let faulted = tallies().flat_map(|tally| &tally.faults).map(|faults| faults.count).sum();
        for (count, cause) in
            [(stopped, "a violation"), (faulted, "a fault")].into_iter().filter(|(count, _)| *count > 0)
        {
            writeln!(f, "{} ended in {cause}, with figures for the time up to it.", counted(count, "run"))?;
        }
        writeln!(f, "--json and --out F.csv give every figure.")
    }
}

fn sections(point: &Point<'_>) -> Vec<Table> {
    let table = |kind: Kind| {
        let figures: &[&str] = match kind {
            Kind::Observation => &["count", "mean", "p90", "p99", "max"],
            Kind::Average => &["mean", "min", "max"],
            Kind::Place => &["mean_length", "max_length", "marked", "mean_stay"],
            Kind::Transition => &["firings", "utilisation", "mean_active"],
        };
        let heading: Vec<_> = [kind.section()].iter().chain(figures).map(|name| name.replace('_', " ")).collect();
        let heading: Vec<_> = heading.iter().map(String::as_str).collect();
        Table::of_columns(&heading, &point.section(kind), |row| {
            figures.iter().map(|name| spread(row.get(name))).collect()
        })
    };
    let heading = ["requirements", "violated", "pending", "probability", "first run"];
    let requirements = Table::of_columns(&heading, &point.requirements(), |row| {
        let first_run = row.first_run.map_or("-".to_owned(), |run| run.to_string());
        vec![row.violated.to_string(), row.pending.to_string(), chance(row), first_run]
    });
    Kind::ALL.into_iter().map(table).chain([requirements]).collect()
}

impl Batch {
    fn sweep(&self, count: usize) -> Vec<Table> {
        let is_shown = |position: usize| position < POINTS_AT_AN_END || position + POINTS_AT_AN_END >= count;
        let points: Vec<_> = self
            .accounts()
            .enumerate()
            .map(|(position, (point, _))| is_shown(position).then(|| self.point(point)))
            .collect();
        let mut subjects: Vec<Subject> = Vec::new();
        for kind in [Some(Kind::Observation), Some(Kind::Average), None, Some(Kind::Place), Some(Kind::Transition)] {
            for point in points.iter().flatten() {
                let rows = point.rows.iter().filter(|row| Some(row.0) == kind).map(|row| &row.1);
                let requirements = point.requirement_names().iter().filter(|_| kind.is_none());
                for name in rows.chain(requirements).take(MOST_COLUMNS) {
                    let subject = (kind, name.clone());
                    subjects.extend((!subjects.contains(&subject)).then_some(subject));
                }
            }
        }
        subjects.truncate(MOST_COLUMNS);
        let has_faults = self.has_faults();
        let table = |(position, subjects): (usize, &[Subject])| {
            let counts = &["runs", "faults"][..if position > 0 { 0 } else { 1 + usize::from(has_faults) }];
            let titles: Vec<_> = subjects.iter().map(title).collect();
            let heading: Vec<_> =
                self.params().chain(counts.iter().copied()).chain(titles.iter().map(String::as_str)).collect();
            Table::of_sequence(&heading, &points, |point| {
                let Some(point) = point else { return Vec::new() };
                let numbers = [point.runs(), point.faults().map_or(0, |faults| faults.count)];
                let params = point.params().map(|(_, value)| value.to_owned());
                let cells = subjects.iter().map(|subject| cell(point, subject));
                params.chain(numbers[..counts.len()].iter().map(u64::to_string)).chain(cells).collect()
            })
        };
        subjects.chunks(COLUMNS_A_TABLE).chain(subjects.is_empty().then_some(&[][..])).enumerate().map(table).collect()
    }
}

fn title((kind, name): &Subject) -> String {
    format!("{name} {}", kind.map_or("violated", main_figure).replace('_', " "))
}

fn cell(point: &Point<'_>, (kind, name): &Subject) -> String {
    let Some(kind) = kind else { return point.requirements().get(name).as_ref().map_or("-".to_owned(), chance) };
    spread(point.rows.iter().find(|row| row.0 == *kind && row.1 == *name).and_then(|row| row.2.get(main_figure(*kind))))
}

/// The half-width to two digits, and the mean to the same place.
fn spread(estimate: Option<Estimate>) -> String {
    let Some(Estimate { mean, interval, .. }) = estimate else { return "-".to_owned() };
    let half = interval.map(|[least, most]| (most - least) / 2.0);
    match half.filter(|half| *half > mean.abs() * 1e-12).map(|half| (half, 1 - half.log10().floor() as i32)) {
        Some((half, places @ -8..=9)) => format!("{mean:.0$} ± {half:.0$}", places.max(0) as usize),
        Some((half, _)) => format!("{} ± {half:.1e}", rounded(&Value::Float(mean))),
        None if half.is_none() => format!("{} ± ?", rounded(&Value::Float(mean))),
        None => rounded(&Value::Float(mean)),
    }
}

/// To the place of the second digit of the interval's width.
fn chance(Probability { probability, interval: [least, most], .. }: &Probability) -> String {
    let places = (1.0 - (most - least).log10().floor()).clamp(2.0, 14.0) as usize;
    format!("{probability:.places$} [{least:.places$}, {most:.places$}]")
}
