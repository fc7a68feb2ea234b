//! Ties the columns of files to the locations of external functions.

use super::header::{Header, Path, folded};
use super::problem::{Problem, Reading};
use super::source::Source;
use super::table::{Column, Table};
use super::value::Sort;
use horolog_compiler::model::{External, Model, Value};
use horolog_compiler::{Columns, spelling};
use horolog_vm::Diagnostic;
use horolog_vm::feed::kind;
use std::collections::{HashMap, HashSet};

pub struct Binder<'m> {
    model: &'m Model,
    /// The name of each external function, and its position in the model's list.
    externals: HashMap<String, usize>,
    /// The same by folded name, where that leaves no doubt.
    alike: HashMap<String, Option<usize>>,
    names: HashSet<&'m str>,
    /// For each external function, its locations that have a column.
    bound: Vec<Vec<Bound>>,
}

struct Bound {
    args: Vec<Value>,
    file: usize,
    position: usize,
}

impl<'m> Binder<'m> {
    pub fn new(model: &'m Model) -> Self {
        let externals: HashMap<_, _> = model.externals.iter().map(|external| external.family.name()).zip(0..).collect();
        let mut alike = HashMap::new();
        for (name, &external) in &externals {
            alike.entry(folded(name)).and_modify(|only| *only = None).or_insert(Some(external));
        }
        let (names, bound) = (model.names.iter().map(String::as_str), model.externals.iter().map(|_| Vec::new()));
        Self { model, externals, alike, names: names.collect(), bound: bound.collect() }
    }

    /// Gives the files as tables, and for each function that has columns, their locations.
    pub fn bind(mut self, files: Vec<Source>) -> Result<(Vec<Table>, HashMap<String, Columns>), Diagnostic> {
        let mut tables = Vec::new();
        for source in files {
            let header = Header::find(&source, |heading| self.external(&Path::new(heading).name).is_some())?;
            tables.push(Table::new(source, header, self.model.clock()));
        }
        self.locate_columns(&tables)?;
        self.refuse_near_misses(&tables)?;
        let (mut columns, mut kind) = (HashMap::new(), kind::FIRST_COLUMN);
        for (at, external) in self.model.externals.iter().enumerate().filter(|(at, _)| !self.bound[*at].is_empty()) {
            let sort = Sort::new(external.ty, self.model);
            for bound in &self.bound[at] {
                tables[bound.file].columns.push(Column { position: bound.position, kind, sort: sort.clone() });
                kind += 1;
            }
            let locations = self.bound[at].iter().map(|bound| bound.args.clone()).collect();
            columns.insert(external.family.name(), Columns { locations, complete: self.is_complete(at) });
        }
        tables.iter_mut().for_each(|table| table.columns.sort_by_key(|column| column.position));
        Ok((tables, columns))
    }

    fn external(&self, name: &str) -> Option<usize> {
        let alike = || self.alike.get(&folded(name)).filter(|_| !self.names.contains(name)).copied()?;
        self.externals.get(name).copied().or_else(alike)
    }

    fn is_complete(&self, external: usize) -> bool {
        self.model.externals[external].family.size() == Some(self.bound[external].len() as u64)
    }

    fn locate_columns(&mut self, tables: &[Table]) -> Result<(), Diagnostic> {
        let (mut seen, mut sorts) = (HashMap::new(), HashMap::new());
        for (file, table) in tables.iter().enumerate() {
            for (position, heading) in table.header.others() {
                let path = Path::new(heading);
                let Some(at) = self.external(&path.name) else { continue };
                let external = &self.model.externals[at];
                let sorts: &Vec<_> = sorts
                    .entry(at)
                    .or_insert_with(|| external.family.indices.iter().map(|&ty| Sort::new(ty, self.model)).collect());
                let args = arguments(external, sorts, &path).map_err(|problem| table.in_header(position, &problem))?;
                if let Some((first, column)) =
                    seen.insert((at, format!("{args:?}")), (&table.source.name, table.source.column_number(position)))
                {
                    let problem = Problem::new(format!("is the same location as column {column} of {first}"));
                    return Err(table.in_header(position, &problem.help("give each location one column, in one file")));
                }
                self.bound[at].push(Bound { args, file, position });
            }
        }
        Ok(())
    }

    /// A function that has a column for each of its locations cannot be what another column was meant for.
    fn refuse_near_misses(&self, tables: &[Table]) -> Result<(), Diagnostic> {
        let wanting = self.externals.iter().filter(|(_, at)| !self.is_complete(**at));
        let wanting: HashMap<_, _> = wanting.map(|(name, &at)| (name.as_str(), at)).collect();
        for table in tables {
            for (position, heading) in table.header.others() {
                let name = Path::new(heading).name;
                if self.names.contains(name.as_str()) || self.external(&name).is_some() {
                    continue;
                }
                let problem = if folded(heading) == folded(&table.header.headings[table.header.time]) {
                    Problem::new("is a second column of times").help("put each series in a file of its own")
                } else if let Some(meant) = self.meant(&name, &wanting).filter(|_| table.header.date != Some(position))
                {
                    Problem::new(format!("names nothing in the model, but is close to `{}`", meant.family.name())).help(
                        format!("call it `{}`, or something further from that if it is to be unused", form(meant)),
                    )
                } else {
                    continue;
                };
                return Err(table.in_header(position, &problem));
            }
        }
        Ok(())
    }

    /// The function that a name misspells, or follows with indices as in `track_1`.
    fn meant(&self, name: &str, wanting: &HashMap<&str, usize>) -> Option<&'m External> {
        let stem = self.external(name.trim_end_matches(|letter: char| !letter.is_alphabetic()));
        let indexed = stem.filter(|&at| !self.is_complete(at) && !self.model.externals[at].family.indices.is_empty());
        let at = indexed.or_else(|| Some(wanting[spelling::nearest(name, wanting.keys().copied())?]))?;
        Some(&self.model.externals[at])
    }
}

fn arguments(external: &External, sorts: &[Sort], path: &Path) -> Reading<Vec<Value>> {
    if !path.args.iter().map(Vec::len).eq(external.family.parts.iter().map(|part| part.1)) {
        let problem = Problem::new(format!("has the wrong number of arguments for `{}`", external.family.name()));
        return Err(problem.help(format!("name one location and nothing else, as in `{}`", form(external))));
    }
    path.args.iter().flatten().zip(sorts).map(|(arg, sort)| sort.index(arg)).collect()
}

/// How a heading for a function looks, such as `s(_).m(_, _)`.
fn form(external: &External) -> String {
    let part = |(name, count): &(String, usize)| match count {
        0 => name.clone(),
        _ => format!("{name}({})", vec!["_"; *count].join(", ")),
    };
    external.family.parts.iter().map(part).collect::<Vec<_>>().join(".")
}
