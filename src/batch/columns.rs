//! A batch as a table of typed columns, with a row for each point or for each run.

use super::rows::{ENDS, Rows, VERDICTS};
use super::worker::Piece;
use super::{Batch, axis};
use crate::Error;
use horolog_vm::report::sheet::Kind;
use num_traits::ToPrimitive;
use std::collections::{HashMap, HashSet};

/// One column of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Such as `lambda`, `runs`, `sojourn.mean` or `sojourn.mean.low`.
    pub name: String,
    /// One for each row.
    pub cells: Cells,
}

/// The values in a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// Whole numbers.
    Int(Vec<i64>),
    /// NaN stands for a missing value.
    Float(Vec<f64>),
    /// Texts, of which there are few.
    Words {
        /// For each row a position in `words`, or -1 for a missing value.
        codes: Vec<i32>,
        /// Each text once.
        words: Vec<String>,
    },
}

/// The rows of the report and the requirements that any point has, in order, and where their figures are.
#[derive(Default)]
struct Headings {
    figures: Vec<String>,
    starts: HashMap<(Kind, String), usize>,
    requirements: Vec<String>,
    positions: HashMap<String, usize>,
}

/// The values of a varied `param`, as a column that points pick from.
struct Axis(Column);

impl Batch {
    /// A row for each point: its `param`s, `runs` and `faults`, then each figure with the `low` and `high` ends of its
    /// interval, and then each requirement's `probability` of violation with the same and its counts.
    pub fn table(&self) -> Vec<Column> {
        let (headings, points) = (self.headings(), self.accounts().map(|(point, _)| point).collect::<Vec<_>>());
        let blank = vec![f64::NAN; points.len()];
        let mut figures = vec![[(); 3].map(|()| blank.clone()); headings.figures.len()];
        let mut chances = vec![[(); 6].map(|()| blank.clone()); headings.requirements.len()];
        let mut counts = [(); 2].map(|()| Vec::new());
        for (row, point) in self.points().enumerate() {
            counts[0].push(point.runs() as i64);
            counts[1].push(point.faults().map_or(0, |faults| faults.count as i64));
            for (kind, name, statistics) in &point.rows {
                for (columns, (_, estimate)) in
                    figures[headings.start(*kind, name)..].iter_mut().zip(&statistics.figures)
                {
                    let [least, most] = estimate.and_then(|estimate| estimate.interval).unwrap_or([f64::NAN; 2]);
                    fill(columns, row, [estimate.map_or(f64::NAN, |estimate| estimate.mean), least, most]);
                }
            }
            for (name, one) in point.requirements().iter() {
                let ([least, most], first) = (one.interval, one.first_run.map_or(f64::NAN, |run| run as f64));
                let values = [one.probability, least, most, one.violated as f64, one.pending as f64, first];
                fill(&mut chances[headings.positions[&name]], row, values);
            }
        }
        let counts = ["runs", "faults"].into_iter().zip(counts).map(|(name, cells)| column(name, Cells::Int(cells)));
        let figures = named(&headings.figures, figures, ["", ".low", ".high"]);
        let suffixes = [".probability", ".probability.low", ".probability.high", ".violated", ".pending", ".first_run"];
        self.with_params(
            &self.axes(),
            &points,
            counts.chain(figures).chain(named(&headings.requirements, chances, suffixes)),
        )
    }

    /// A row for each run, in order: its `param`s, then `run`, `end`, `time` and `steps`, each figure, and each
    /// requirement's `verdict`. It fails unless the batch was made with [`super::BatchOptions::each_run`].
    pub fn table_of_runs(&self) -> Result<Vec<Column>, Error> {
        let mut whole: Vec<Column> = Vec::new();
        self.each_part_of_runs(&mut |part| {
            if whole.is_empty() {
                whole = part;
            } else {
                whole.iter_mut().zip(part).for_each(|(column, more)| column.cells.append(more.cells));
            }
            Ok(())
        })?;
        Ok(whole)
    }

    /// Gives that table in parts, which all have the same columns.
    pub(super) fn each_part_of_runs(
        &self,
        take: &mut dyn FnMut(Vec<Column>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !self.ledger.plan.each_run {
            return Err(Error::Options("this batch did not keep each run; make it with `--each-run`".to_owned()));
        }
        let (headings, axes) = (self.headings(), self.axes());
        self.ledger.spool.chunks.iter().try_for_each(|(chunk, store)| {
            let rows = store.rows(chunk)?;
            let points = vec![chunk.piece.point; rows.ends.len()];
            take(self.with_params(&axes, &points, self.columns_of(&headings, &chunk.piece, rows)))
        })
    }

    fn columns_of(&self, headings: &Headings, piece: &Piece, rows: Rows) -> impl Iterator<Item = Column> {
        let (layout, count) = (&self.ledger.accounts[piece.point].tally.layout, rows.ends.len());
        let mut figures = vec![[vec![f64::NAN; count]]; headings.figures.len()];
        let positions: Vec<usize> = (0..layout.figures()).collect();
        for (row, positions) in layout.split(&positions) {
            let Some(&start) = headings.starts.get(&(row.kind, row.name.clone())) else { continue };
            for ([cells], &position) in figures[start..].iter_mut().zip(positions) {
                let own = rows.figures.iter().skip(position).step_by(layout.figures());
                cells.iter_mut().zip(own).for_each(|(cell, figure)| *cell = *figure);
            }
        }
        for ((_, name), &start) in headings.starts.iter().filter(|((kind, _), _)| *kind == Kind::Observation) {
            if layout.keyed.contains(&super::stopping::family(name)) {
                figures[start][0].fill(0.0);
            }
        }
        for (row, name, own) in rows.keyed.into_iter().filter(|(row, ..)| *row < count) {
            let start = headings.start(Kind::Observation, &name);
            figures[start..].iter_mut().zip(own).for_each(|([cells], figure)| cells[row] = figure);
        }
        let mut verdicts = vec![vec![-1; count]; headings.requirements.len()];
        for (position, name) in layout.requirements.iter().enumerate() {
            let own = rows.verdicts.iter().skip(position).step_by(layout.requirements.len());
            verdicts[headings.positions[name]]
                .iter_mut()
                .zip(own)
                .for_each(|(cell, verdict)| *cell = (*verdict).into());
        }
        let words =
            |codes, words: &[&str]| Cells::Words { codes, words: words.iter().map(ToString::to_string).collect() };
        let first = [
            column("run", Cells::Int((piece.runs.start as i64..=i64::MAX).take(count).collect())),
            column("end", words(rows.ends.into_iter().map(i32::from).collect(), &ENDS)),
            column("time", Cells::Float(rows.times)),
            column("steps", Cells::Int(rows.steps.into_iter().map(|steps| steps as i64).collect())),
        ];
        let verdicts = headings.requirements.iter().zip(verdicts);
        let verdicts = verdicts
            .map(move |(name, codes)| column(format!("{name}.verdict"), words(codes, &VERDICTS.map(|one| one.name()))));
        first.into_iter().chain(named(&headings.figures, figures, [""])).chain(verdicts)
    }

    fn headings(&self) -> Headings {
        let (mut rows, mut widths, mut headings) = (Vec::new(), HashMap::new(), Headings::default());
        let mut last = None;
        for (position, account) in self.accounts() {
            let layout = &account.tally.layout;
            let has_own_rows = !layout.keyed.is_empty() || layout.rows.iter().any(|row| row.is_optional);
            if last.replace(layout) == Some(layout) && !has_own_rows {
                continue;
            }
            for (kind, name, statistics) in self.point(position).rows {
                let width = widths.entry((kind, name)).or_insert_with_key(|key| (rows.push(key.clone()), 0).1);
                *width = statistics.figures.len().max(*width);
            }
            for name in &layout.requirements {
                let next = headings.positions.len();
                if *headings.positions.entry(name.clone()).or_insert(next) == next {
                    headings.requirements.push(name.clone());
                }
            }
        }
        rows.sort_by_key(|(kind, _)| *kind);
        for key @ (kind, name) in &rows {
            // An average and an observation may have one name, and both have a mean.
            let is_shared = *kind == Kind::Average && widths.contains_key(&(Kind::Observation, name.clone()));
            let prefix = if is_shared { "averages." } else { "" };
            headings.starts.insert(key.clone(), headings.figures.len());
            headings
                .figures
                .extend(kind.headings().iter().take(widths[key]).map(|(figure, _)| format!("{prefix}{name}.{figure}")));
        }
        headings
    }

    fn axes(&self) -> Vec<Axis> {
        let axis = |(name, values): &(String, Vec<String>)| {
            let numbers: Option<Vec<_>> = values.iter().map(|value| axis::number(value)).collect();
            let whole = numbers
                .as_ref()
                .and_then(|all| all.iter().map(|one| one.is_integer().then(|| one.to_i64())?).collect());
            let floats = || numbers.as_ref()?.iter().map(ToPrimitive::to_f64).collect::<Option<_>>();
            let words = || {
                let (mut known, mut words) = (HashMap::new(), Vec::new());
                let mut code = |value| {
                    *known.entry(value).or_insert_with(|| (words.push(String::clone(value)), words.len() as i32 - 1).1)
                };
                Cells::Words { codes: values.iter().map(&mut code).collect(), words }
            };
            Axis(column(name, whole.map(Cells::Int).or_else(|| floats().map(Cells::Float)).unwrap_or_else(words)))
        };
        self.ledger.plan.axes.iter().map(axis).collect()
    }

    fn with_params(&self, axes: &[Axis], points: &[usize], rest: impl Iterator<Item = Column>) -> Vec<Column> {
        let (rest, mut stride): (Vec<_>, _) = (rest.collect(), self.ledger.plan.points());
        let taken: HashSet<_> = rest.iter().map(|column| &column.name).collect();
        let param = |Axis(Column { name, cells }): &Axis| {
            stride /= cells.len();
            let name = if taken.contains(name) { format!("params.{name}") } else { name.clone() };
            column(name, cells.picked(points.iter().map(|point| point / stride % cells.len())))
        };
        let params: Vec<_> = axes.iter().map(param).collect();
        params.into_iter().chain(rest).collect()
    }
}

impl Headings {
    fn start(&self, kind: Kind, name: &str) -> usize {
        self.starts.get(&(kind, name.to_owned())).copied().unwrap_or(self.figures.len())
    }
}

impl Cells {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Int(cells) => cells.len(),
            Self::Float(cells) => cells.len(),
            Self::Words { codes, .. } => codes.len(),
        }
    }

    /// Whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn picked(&self, rows: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Int(cells) => Self::Int(rows.map(|row| cells[row]).collect()),
            Self::Float(cells) => Self::Float(rows.map(|row| cells[row]).collect()),
            Self::Words { codes, words } => {
                Self::Words { codes: rows.map(|row| codes[row]).collect(), words: words.clone() }
            }
        }
    }

    fn append(&mut self, more: Self) {
        match (self, more) {
            (Self::Int(cells), Self::Int(more)) => cells.extend(more),
            (Self::Float(cells), Self::Float(more)) => cells.extend(more),
            (Self::Words { codes, .. }, Self::Words { codes: more, .. }) => codes.extend(more),
            _ => {}
        }
    }
}

fn column(name: impl Into<String>, cells: Cells) -> Column {
    Column { name: name.into(), cells }
}

fn fill<const N: usize>(columns: &mut [Vec<f64>; N], row: usize, values: [f64; N]) {
    columns.iter_mut().zip(values).for_each(|(cells, value)| cells[row] = value);
}

fn named<const N: usize>(
    names: &[String],
    groups: Vec<[Vec<f64>; N]>,
    suffixes: [&'static str; N],
) -> impl Iterator<Item = Column> {
    names.iter().zip(groups).flat_map(move |(name, group)| {
        suffixes
            .into_iter()
            .zip(group)
            .map(move |(suffix, cells)| column(format!("{name}{suffix}"), Cells::Float(cells)))
    })
}
