//! Lays out a trace in memory as a table.

use super::Trace;
use super::catalogue::Cell;
use super::column::{Column, Kind, Stretch};
use crate::Error;
use horolog_compiler::spelling;
use horolog_vm::Type;
use rustc_hash::FxHashMap;
use std::collections::HashMap;
use std::iter::once;

/// How to lay out a [`Trace`]. By default, with a column for each location, and with floats for exact numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// Locations such as `f(1)`, and families such as `f`. With none, it shows all.
    pub names: Vec<String>,
    /// Whether times and other exact numbers stay exact.
    pub exact: bool,
    /// Whether it has a row for each change, and the columns `time`, `name` and `value`.
    pub long: bool,
}

/// The columns of a trace, with their names and `time` first. Each is made only when it is asked for.
pub type Table<'a> = Box<dyn Iterator<Item = (String, Column)> + Send + 'a>;

/// A location that is shown.
struct Shown {
    name: String,
    ty: Type,
    /// Its value before its first change.
    initial: Cell,
}

struct Choice {
    shown: Vec<Shown>,
    /// By the trace's column.
    positions: FxHashMap<u32, usize>,
}

impl Trace {
    /// A wide table has a row for each step that changes a location which it shows, with the value of each of them.
    /// But a column of a `trace` declaration has values only in the rows of that declaration.
    pub fn table(&self, layout: &Layout) -> Result<Table<'_>, Error> {
        let choice = self.choose(&layout.names)?;
        if layout.long { self.long(choice, layout.exact) } else { self.wide(choice, layout.exact) }
    }

    fn choose(&self, names: &[String]) -> Result<Choice, Error> {
        let blanks: FxHashMap<_, _> = self.columns.blanks().map(|(column, _, cell)| (column, cell)).collect();
        let families: Vec<_> = self.catalogue.series.iter().map(|series| series.family.name()).collect();
        let unspaced = |name: &str| name.replace(' ', "");
        let ranks: HashMap<_, _> = names.iter().enumerate().rev().map(|(rank, name)| (unspaced(name), rank)).collect();
        let of_families: Vec<_> = families.iter().map(|family| ranks.get(&unspaced(family)).copied()).collect();
        let mut met = vec![false; names.len()];
        of_families.iter().flatten().for_each(|&rank| met[rank] = true);

        let mut chosen = Vec::new();
        for column in 0..self.columns.count() {
            let (location, mut name) = (self.columns.location(column), String::new());
            self.catalogue.spell_location(&mut name, location);
            let own = ranks.get(&unspaced(&name)).copied().inspect(|&rank| met[rank] = true);
            if let Some(rank) = own.or(of_families[location.series]).or(names.is_empty().then_some(0)) {
                let initial = blanks.get(&column).map_or(Cell::Undef, |&cell| cell.clone());
                chosen.push((rank, column, Shown { name, ty: self.catalogue.series[location.series].ty, initial }));
            }
        }
        if let Some(name) = names.iter().find(|name| !met[ranks[&unspaced(name)]]) {
            let nearest = spelling::nearest(name, families.iter().map(String::as_str));
            let hint = nearest.map_or(String::new(), |meant| format!("; did you mean `{meant}`?"));
            return Err(Error::Options(format!("the trace has nothing named `{name}`{hint}")));
        }
        chosen.sort_by_key(|(rank, ..)| *rank);
        let positions =
            chosen.iter().enumerate().map(|(position, (_, column, _))| (*column as u32, position)).collect();
        Ok(Choice { positions, shown: chosen.into_iter().map(|(.., shown)| shown).collect() })
    }

    /// Of each change that is shown: its row in the trace, its own position, and that of its location in the choice.
    fn changes<'a>(&'a self, choice: &'a Choice) -> impl Iterator<Item = (usize, usize, usize)> {
        let mut row = 0;
        self.changed.iter().enumerate().filter_map(move |(change, column)| {
            while self.starts.get(row + 1).is_some_and(|&start| start <= change) {
                row += 1;
            }
            Some((row, change, *choice.positions.get(column)?))
        })
    }

    fn wide(&self, choice: Choice, exact: bool) -> Result<Table<'_>, Error> {
        let lasting = self.catalogue.program.traces.is_empty();
        // The trace's row for each of the table's. Without declarations, the first has the initial values.
        let mut rows = Vec::from_iter((lasting && !self.times.is_empty()).then_some(0));
        let mut lists = vec![Vec::<(usize, usize)>::new(); choice.shown.len()];
        for (row, change, position) in self.changes(&choice) {
            if rows.last() != Some(&row) || lists[position].last().is_some_and(|&(last, _)| last + 1 == rows.len()) {
                rows.push(row);
            }
            lists[position].push((rows.len() - 1, change));
        }
        let count = rows.len();
        self.refuse_excess(count, exact, choice.shown.iter().map(|shown| Kind::of(shown.ty, exact)))?;
        let columns = choice.shown.into_iter().zip(lists).map(move |(Shown { name, ty, initial }, list)| {
            let start = |at: usize| list.get(at).map_or(count, |&(row, _)| row);
            let stretches = list.iter().enumerate().flat_map(|(at, &(row, change))| {
                let until = if lasting { start(at + 1) } else { row + 1 };
                let gap = (until < start(at + 1)).then(|| (ty, Cell::Undef, start(at + 1) - until));
                once((ty, self.value(change), until - row)).chain(gap)
            });
            let name = if name == "time" { "time.value".to_owned() } else { name };
            (name, Kind::of(ty, exact).column(&self.catalogue, exact, once((ty, initial, start(0))).chain(stretches)))
        });
        Ok(Box::new(once(self.time_column(rows.into_iter(), exact)).chain(columns)))
    }

    fn long(&self, choice: Choice, exact: bool) -> Result<Table<'_>, Error> {
        let kind = choice.shown.iter().map(|shown| Kind::of(shown.ty, exact)).reduce(Kind::join).unwrap_or(Kind::Float);
        let codes: Vec<_> = self.changes(&choice).map(|(.., position)| Some(position as u32)).collect();
        self.refuse_excess(codes.len(), exact, [Kind::Int, kind].into_iter())?;
        let times = self.time_column(self.changes(&choice).map(|(row, ..)| row), exact);
        let stretch = |(_, change, position): (_, _, usize)| (choice.shown[position].ty, self.value(change), 1);
        let values = kind.column(&self.catalogue, exact, self.changes(&choice).map(stretch));
        let names = Column::Named { names: choice.shown.into_iter().map(|shown| shown.name).collect(), codes };
        Ok(Box::new([times, ("name".to_owned(), names), ("value".to_owned(), values)].into_iter()))
    }

    fn time_column(&self, rows: impl Iterator<Item = usize>, exact: bool) -> (String, Column) {
        let clock = self.catalogue.decoder().clock();
        let stretch = |row: usize| -> Stretch { (clock, Cell::Held(self.times[row]), 1) };
        ("time".to_owned(), Kind::of(clock, exact).column(&self.catalogue, exact, rows.map(stretch)))
    }

    fn refuse_excess(&self, rows: usize, exact: bool, kinds: impl Iterator<Item = Kind>) -> Result<(), Error> {
        let row_bytes: usize = kinds.chain([Kind::of(Type::Time, exact)]).map(Kind::bytes).sum();
        if rows.saturating_mul(row_bytes) > self.most_bytes {
            return Err(Error::Options(format!(
                "this table of {rows} rows would take more than {} bytes, a third of the memory limit; name fewer \
                 locations, or ask for the long layout",
                self.most_bytes
            )));
        }
        Ok(())
    }
}
