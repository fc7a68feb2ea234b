//! Makes the runs of one thread.
//!
//! Most go one after the other on one machine. A run that must start again, as on a finer scale, and one that is long
//! enough to need checkpoints, goes the way of [`Model::run`].

use super::plan::Bounds;
use super::rows::Rows;
use super::tally::{Layout, Tally};
use super::worker::{Done, Piece, Shop, encode};
use crate::compiled::{Compiled, Workshop};
use crate::report::End;
use crate::requirements::Inquiry;
use crate::{Checkpoint, Diagnostic, Error, Hooks, Model, Progress, RunOptions};
use horolog_vm::Machine;
use horolog_vm::program::FaultKind;
use horolog_vm::report::sheet::Sheet;
use horolog_vm::run::{Brief, Limits, Run, Series, Survey};
use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The wall clock is read once in so many steps, to which each run adds one.
const STEPS_A_LOOK: u64 = 1 << 12;
/// A run that lasts this long starts again with checkpoints, if the batch keeps its work.
const LONG_RUN: Duration = Duration::from_secs(2);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Hand {
    workshop: Arc<Mutex<Workshop>>,
    /// The point that it worked on last.
    station: Option<Station>,
    sheet: Sheet,
}

struct Station {
    point: usize,
    /// `None` if nothing is varied.
    model: Option<Model>,
    bounds: Bounds,
    options: RunOptions,
    compiled: Arc<Compiled>,
    layout: Arc<Layout>,
    /// Whether the last run needed checkpoints, and so the next most likely will.
    is_slow: Cell<bool>,
}

/// The work on one piece.
struct Stint<'a> {
    shop: &'a Shop,
    model: &'a Model,
    station: &'a Station,
    sheet: &'a mut Sheet,
    tally: Tally,
    rows: Rows,
    left: std::ops::Range<u64>,
    deadline: Instant,
    steps_unlooked: u64,
    is_over: bool,
}

impl Hand {
    /// Makes the first runs of a piece, at least one unless the shop is stopped.
    pub fn work(
        &mut self,
        shop: &Shop,
        whole: &Model,
        piece: &Piece,
        deadline: Instant,
    ) -> Result<Option<Done>, Error> {
        let station = match self.station.take().filter(|station| station.point == piece.point) {
            Some(station) => station,
            None => {
                self.set_up(shop, whole, piece.point).map_err(|error| blame(error, &shop.plan.label(piece.point)))?
            }
        };
        let station = &*self.station.insert(station);
        let mut stint = Stint {
            shop,
            model: station.model.as_ref().unwrap_or(whole),
            station,
            sheet: &mut self.sheet,
            tally: Tally::new(station.layout.clone(), station.bounds.clone()),
            rows: Rows::default(),
            left: piece.runs.clone(),
            deadline,
            steps_unlooked: 0,
            is_over: false,
        };
        while stint.goes_on() {
            let needs_room = stint.in_series()?;
            if stint.goes_on() {
                stint.singly(needs_room)?;
            }
        }
        let (runs, tally) = (piece.runs.start..stint.left.start, stint.tally);
        let rows = if shop.plan.each_run { encode(&stint.rows)? } else { Vec::new() };
        Ok((!runs.is_empty()).then_some(Done { piece: Piece { runs, point: piece.point }, tally, rows }))
    }

    fn set_up(&self, shop: &Shop, whole: &Model, point: usize) -> Result<Station, Error> {
        let varied =
            (!shop.plan.axes.is_empty()).then(|| whole.varied(shop.plan.params(point), &self.workshop)).transpose()?;
        let model = varied.as_ref().unwrap_or(whole);
        model.refuse_to_execute(shop.options.engine)?;
        let bounds = shop.plan.bounds(model)?;
        let Bounds { until, warmup, steps } = bounds.clone();
        let options = RunOptions { until, warmup, steps, ..shop.options.clone() };
        options.limits()?;
        let compiled = model.compile(&model.first_lowering(&options)?)?;
        let layout = Arc::new(Layout::of(&compiled.program));
        Ok(Station { point, model: varied, bounds, options, compiled, layout, is_slow: Cell::new(false) })
    }
}

/// Says which point an error is of.
pub fn blame(error: Error, label: &str) -> Error {
    match error {
        Error::Model(mut messages) if !label.is_empty() => {
            messages.retain(|message| message.diagnostic().severity == crate::Severity::Error);
            messages.push(Diagnostic::error(format!("the batch cannot be run at the point `{label}`")).into());
            Error::Model(messages)
        }
        Error::Options(problem) if !label.is_empty() => Error::Options(format!("at the point `{label}`: {problem}")),
        error => error,
    }
}

impl Stint<'_> {
    fn goes_on(&self) -> bool {
        !(self.left.is_empty() || self.is_over || self.shop.is_stopped.load(Ordering::Relaxed))
    }

    /// This thread's part of the memory.
    fn limits(&self) -> Result<Limits, Error> {
        let limits = self.station.options.limits()?;
        Ok(Limits { memory: limits.memory / self.shop.threads, ..limits })
    }

    /// Goes on up to a run that must be made singly, and tells whether that ran out of memory.
    fn in_series(&mut self) -> Result<bool, Error> {
        let (shop, model, station, limits) = (self.shop, self.model, self.station, self.limits()?);
        if station.is_slow.get() || self.checkpoint().is_some_and(|path| path.exists()) {
            station.is_slow.set(true);
            return Ok(false);
        }
        let (_room, program, seed) = (shop.room.read(), &station.compiled.program, station.options.seed);
        let inquiry = RefCell::new(Inquiry::new(model.checked(), &station.options));
        let judge = RefCell::new(horolog_verify::Judge::new(program, station.options.monitors));
        let review =
            &mut |mut survey: Survey<'_>| inquiry.borrow_mut().review(&mut judge.borrow_mut(), program, &mut survey);
        let first_pause = Cell::new(None);
        let progress = &mut |_: Progress<'_>| {
            let since = first_pause.get().unwrap_or_else(Instant::now);
            first_pause.set(Some(since));
            station.is_slow.set(shop.folder.is_some() && since.elapsed() > LONG_RUN);
            if station.is_slow.get() { ControlFlow::Break(()) } else { unless_stopped(shop) }
        };
        station.compiled.with_engine(station.options.engine, false, |engine| {
            let (machine, text) = (Machine::new(program, seed, 0, limits.memory), model.text());
            let run =
                Run { program, model: text, machine, engine, limits: &limits, may_refine: true, progress, review };
            let mut series = Series::new(run);
            while self.goes_on() {
                let machine = series.reset(seed, self.left.start);
                if !model.inputs.is_empty() {
                    machine.set_feed(model.inputs.feed(&program.scale));
                }
                first_pause.set(None);
                let Ok(brief) = series.complete(self.sheet) else { return false };
                if brief.end == End::Interrupted || self.may_lack_room(brief.end) {
                    return brief.end != End::Interrupted;
                }
                if !program.properties.is_empty() {
                    judge.borrow_mut().restart();
                    let mut inquiry = inquiry.borrow_mut();
                    let Some(verdicts) = inquiry.take_plain_verdicts() else { return false };
                    self.sheet.add_properties(program, verdicts);
                }
                self.count(&brief);
            }
            false
        })
    }

    fn singly(&mut self, needs_room: bool) -> Result<(), Error> {
        let (shop, model, station, start) = (self.shop, self.model, self.station, Instant::now());
        let checkpoint = self.checkpoint().filter(|_| station.is_slow.get());
        let options = RunOptions {
            run: self.left.start,
            max_memory: if needs_room { station.options.max_memory } else { Some(self.limits()?.memory) },
            // The run is the same without one that cannot be read.
            resume: checkpoint.as_ref().and_then(|path| Checkpoint::read(path).ok()),
            checkpoint,
            checkpoint_every: CHECKPOINT_EVERY,
            ..station.options.clone()
        };
        let room = (needs_room.then(|| shop.room.write()), (!needs_room).then(|| shop.room.read()));
        let report =
            model.run_with(&options, Hooks { progress: Some(&mut |_| unless_stopped(shop)), ..Hooks::default() })?;
        let (end, time, steps) = (report.end(), report.time().to_f64(), report.steps());
        let brief = Brief { end, time, steps, diagnostic: report.diagnostic().cloned() };
        self.sheet.read_report(&station.compiled.program, &report);
        drop((report, room));
        if !needs_room && self.may_lack_room(end) {
            return self.singly(true);
        }
        station.is_slow.set(options.checkpoint.is_some() && start.elapsed() > LONG_RUN / 2);
        if end != End::Interrupted {
            self.count(&brief);
            self.is_over = Instant::now() > self.deadline;
        }
        Ok(())
    }

    /// No result may depend on the number of threads.
    fn may_lack_room(&self, end: End) -> bool {
        end == End::Fault(FaultKind::Limit) && self.shop.threads > 1
    }

    fn checkpoint(&self) -> Option<std::path::PathBuf> {
        Some(super::keeper::run_checkpoint(self.shop.folder.as_ref()?, self.station.point, self.left.start))
    }

    #[inline]
    fn count(&mut self, brief: &Brief) {
        self.tally.push(self.left.start, self.sheet, brief.end, brief.diagnostic.as_ref(), self.model);
        if self.shop.plan.each_run {
            self.rows.push(brief, self.sheet);
        }
        self.left.start += 1;
        self.steps_unlooked += brief.steps + self.sheet.figures.len() as u64 + 1;
        if self.steps_unlooked >= STEPS_A_LOOK {
            (self.steps_unlooked, self.is_over) = (0, Instant::now() > self.deadline);
        }
    }
}

fn unless_stopped(shop: &Shop) -> ControlFlow<()> {
    if shop.is_stopped.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
