//! Recorded inputs: CSV files that give external functions their values. `docs/inputs.md` has the format.
//!
//! When a model is loaded, `columns` finds each file's header and ties its columns to locations. For each run, `feed`
//! streams the `rows`, reads their cells as `value`s and `stamp`s, and merges the files by time.

mod columns;
mod feed;
mod frame;
mod header;
mod notation;
mod number;
mod problem;
mod rows;
mod source;
mod stamp;
mod table;
mod value;

use crate::Error;
use columns::Binder;
use feed::Merge;
pub use frame::{Cells, Frame};
use horolog_compiler::model::{External, Model};
use horolog_compiler::{Checked, Sources};
use horolog_vm::feed::Feed;
use horolog_vm::{Diagnostic, Scale, Severity};
pub use number::{hold, read_exact};
pub use source::Source;
use stamp::Stamp;
use std::sync::Arc;
use table::Table;

/// The files of one model.
#[derive(Default)]
pub struct Inputs {
    /// All of them, whether or not they have a column that is used.
    pub files: Vec<Source>,
    tables: Vec<Arc<Table>>,
    /// The date or clock time that is time 0.
    origin: Option<Stamp>,
}

/// There is a model unless a diagnostic is an error.
type Loaded = (Option<(Model, Inputs)>, Vec<Diagnostic>);

/// Checks a model twice: alone, to learn what the files' columns can name, and then with those as its sources.
pub fn check(
    sources: &Sources,
    overrides: &[(String, String)],
    open: impl FnOnce() -> Result<Vec<Source>, Error>,
) -> Result<Loaded, Error> {
    let alone = horolog_compiler::check(sources, overrides);
    let files = if alone.model.is_some() { open()? } else { Vec::new() };
    let Some(model) = alone.model.as_ref().filter(|_| !files.is_empty()) else {
        return Ok((alone.model.map(|model| (model, Inputs::default())), alone.diagnostics));
    };
    let (tables, columns) = Binder::new(model).bind(files.clone()).map_err(Error::Input)?;
    let Checked { model, mut diagnostics } = horolog_compiler::check_with_columns(sources, overrides, &columns);
    let mut used = Vec::new();
    for mut table in tables {
        if !table.columns.is_empty() {
            table.find_start().map_err(Error::Input)?;
        }
        match table.warning() {
            Some(warning) => diagnostics.push(warning),
            None => used.push(Arc::new(table)),
        }
    }
    let origin = table::origin(&used).map_err(Error::Input)?;
    Ok((model.map(|model| (model, Inputs { files, tables: used, origin })), diagnostics))
}

pub fn missing_sources(model: &Model, severity: Severity) -> Vec<Diagnostic> {
    let missing = |external: &External| {
        let name = external.family.name();
        let help = format!(
            "give it a column in a file with `--input FILE.csv`; or a schedule, a `cycle` or an expression after `=`, \
             or in any file: `{name} := (0, a; 5, b)`"
        );
        let error = Diagnostic::error(format!("the external function `{name}` has no source"));
        Diagnostic { severity, ..error.at(external.span).help(help) }
    };
    model.externals.iter().filter(|external| !external.has_source).map(missing).collect()
}

impl Inputs {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// All the rows, from the first, as a program of this scale holds them.
    pub fn feed(&self, scale: &Scale) -> Box<dyn Feed> {
        Box::new(self.merge(scale))
    }

    /// A scale that is as fine as `least`, and holds the first rows.
    pub fn first_scale(&self, least: &Scale) -> Scale {
        self.merge(least).survey()
    }

    /// Finds what is wrong in any row.
    pub fn read_through(&self, scale: &Scale) -> Result<(), Diagnostic> {
        let (mut merge, mut entries) = (self.merge(&self.first_scale(scale)), Vec::new());
        loop {
            match merge.fill(&mut entries) {
                Ok(()) if entries.is_empty() => return Ok(()),
                Ok(()) => {}
                Err(obstacle) => merge = self.merge(&obstacle.remedy.ok_or(obstacle.diagnostic)?),
            }
            entries.clear();
        }
    }

    fn merge(&self, scale: &Scale) -> Merge {
        Merge::new(&self.tables, self.origin, scale.clone())
    }
}
