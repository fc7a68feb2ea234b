//! The traces of a run, in files and in memory.
//!
//! [`crate::Hooks::trace`] is given a [`Trace`], which lays itself out as a [`Table`].

// One of two sources gives rows of cells to a `Writer` for each file: `declared` if the model has `trace`
// declarations, and else `changes`.

mod catalogue;
mod changes;
mod column;
mod csv;
mod declared;
mod json_lines;
mod kept;
mod numerals;
mod piece;
mod spool;
mod table;
mod vcd;

pub use column::Column;
pub use kept::Trace;
pub(crate) use numerals::Numerals;
pub use table::{Layout, Table};

use crate::whole_file::{self, WholeFile};
use crate::{Error, Hooks, Program, Report};
use catalogue::{Catalogue, Cell, Location};
use changes::Changes;
use declared::Declared;
use horolog_compiler::{Options, Sources, model};
use horolog_vm::Machine;
use horolog_vm::hooks::{Instance, Record};
use horolog_vm::report::Exact;
use horolog_vm::run::Survey;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy)]
enum Format {
    Csv,
    JsonLines,
    Vcd,
}

/// The values of one instance of a declaration.
struct Row<'a> {
    trace: &'a horolog_vm::program::Trace,
    instance: u64,
    /// The series of the other cells follow it.
    first_series: usize,
    cells: &'a [Cell],
}

/// Writes one file, or keeps the trace in memory.
trait Writer: Send {
    /// Tells what the locations of a sparse series hold until they are written.
    fn blank(&mut self, series: usize, cell: &Cell) -> io::Result<()>;

    /// The cells that follow change together, at this time.
    fn row(&mut self, time: i128) -> io::Result<()>;

    /// An initial value has no `cause`.
    fn cell(&mut self, location: Location<'_>, cell: &Cell, cause: Option<&Record<'_>>) -> io::Result<()>;

    /// A firing or an observation.
    fn event(&mut self, _record: &Record<'_>) -> io::Result<()> {
        Ok(())
    }

    fn declared(&mut self, row: &Row<'_>) -> io::Result<()> {
        let location = |series| Location { series, instance: Instance::Dense(row.instance) };
        (row.first_series..).zip(row.cells).try_for_each(|(series, cell)| self.cell(location(series), cell, None))
    }

    /// `end` is the time that the run reached.
    fn finish(&mut self, end: &Exact) -> io::Result<()>;

    fn kept(self: Box<Self>) -> Option<Trace> {
        None
    }
}

/// The writers of one attempt at a run. After a failure they write no more.
#[derive(Default)]
struct Writers {
    all: Vec<Box<dyn Writer>>,
    /// With the position of the writer.
    failure: Option<(usize, io::Error)>,
}

impl Writers {
    #[inline]
    fn each(&mut self, mut write: impl FnMut(&mut dyn Writer) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = self.all.iter_mut().enumerate().find_map(|(at, one)| Some((at, write(&mut **one).err()?)));
        }
    }
}

/// A machine owns its recorders, so the writers are shared with it.
#[derive(Clone, Default)]
struct SharedWriters(Arc<Mutex<Writers>>);

impl SharedWriters {
    fn lock(&self) -> MutexGuard<'_, Writers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The trace files of one run, of which there may be none.
pub(crate) struct Traces {
    files: Vec<(Format, WholeFile)>,
    /// The most bytes for a trace in memory, if one is wanted. Its writer is the last.
    kept: Option<usize>,
    sources: Arc<Sources>,
    writers: SharedWriters,
    declared: RefCell<Option<Declared>>,
}

impl Traces {
    pub fn open(paths: &[PathBuf], sources: &Arc<Sources>) -> Result<Self, Error> {
        let files = paths.iter().map(|path| Ok((Format::of(path)?, WholeFile::create(path)?)));
        Ok(Self {
            files: files.collect::<Result<_, _>>()?,
            kept: None,
            sources: sources.clone(),
            writers: SharedWriters::default(),
            declared: RefCell::default(),
        })
    }

    /// Has the trace kept in memory too. Two thirds of the limit are left for a table, and for the run.
    pub fn keep(&mut self, memory_limit: usize) {
        self.kept = Some(memory_limit / 3);
    }

    fn are_wanted(&self) -> bool {
        !self.files.is_empty() || self.kept.is_some()
    }

    /// Asks for the bytecode that the traces need.
    pub fn prepare(&self, model: &model::Model, lowering: &mut Options) {
        let (wanted, declared) = (self.are_wanted(), !model.traces.is_empty());
        lowering.recording |= wanted && !declared;
        lowering.tracing = wanted && declared;
    }

    /// Starts the files afresh, for an attempt at the run.
    pub fn attach(&mut self, program: &Arc<Program>, machine: &mut Machine) -> Result<(), Error> {
        if !self.are_wanted() {
            return Ok(());
        }
        // The last attempt's writers flush as they go.
        *self.writers.lock() = Writers::default();
        let series = if program.traces.is_empty() { changes::series(program) } else { declared::series(program) };
        let catalogue = Arc::new(Catalogue::new(program.clone(), series)?);
        for (format, file) in &mut self.files {
            let writer = format.writer(file, catalogue.clone(), &self.sources).map_err(|cause| file.error(cause))?;
            self.writers.lock().all.push(writer);
        }
        if let Some(most_bytes) = self.kept {
            self.writers.lock().all.push(Box::new(Trace::new(catalogue.clone(), most_bytes)));
        }
        if program.traces.is_empty() {
            machine.add_recorder(Box::new(Changes::new(catalogue, self.writers.clone())));
        } else {
            self.declared.replace(Some(Declared::new(catalogue)));
        }
        Ok(())
    }

    pub fn review(&self, survey: &mut Survey<'_>) {
        if let Some(declared) = &mut *self.declared.borrow_mut() {
            declared.review(survey.history, survey.traced, &mut self.writers.lock());
        }
    }

    /// Whether the run may as well stop, since [`Self::finish`] will fail.
    pub fn have_failed(&self) -> bool {
        self.writers.lock().failure.is_some()
    }

    pub fn finish(self, report: &Report, hooks: &mut Hooks<'_>) -> Result<(), Error> {
        let mut writers = std::mem::take(&mut *self.writers.lock());
        writers.each(|writer| writer.finish(report.time()));
        if let Some((at, cause)) = writers.failure {
            return Err(match self.files.get(at) {
                Some((_, file)) => file.error(cause),
                None => Error::Options(format!("cannot keep the trace in memory: {cause}")),
            });
        }
        if let Some((tell, trace)) = hooks.trace.as_mut().zip(writers.all.pop().and_then(Writer::kept)) {
            tell(trace);
        }
        self.files.into_iter().try_for_each(|(_, file)| file.finish())
    }
}

impl Format {
    fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase()).as_deref() {
            Some("csv") => Ok(Self::Csv),
            Some("jsonl") => Ok(Self::JsonLines),
            Some("vcd") => Ok(Self::Vcd),
            None if whole_file::is_stream(path) => Ok(Self::Csv),
            _ => Err(Error::Options(format!(
                "cannot tell the format of the trace `{}`: end its name in `.csv`, `.jsonl`, `.vcd` or `.html`",
                path.display()
            ))),
        }
    }

    fn writer(
        self,
        file: &mut WholeFile,
        catalogue: Arc<Catalogue>,
        sources: &Arc<Sources>,
    ) -> io::Result<Box<dyn Writer>> {
        let out = buffered(file.afresh()?);
        Ok(match self {
            Self::Csv => Box::new(csv::Csv::new(out, file, catalogue)?),
            Self::JsonLines => Box::new(json_lines::JsonLines::new(out, catalogue, sources.clone())),
            Self::Vcd => Box::new(vcd::Vcd::new(out, file, catalogue)?),
        })
    }
}

fn buffered(file: File) -> BufWriter<File> {
    BufWriter::with_capacity(1 << 17, file)
}
