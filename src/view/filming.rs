//! The course of a run that is made for a page.

use super::film::{Camera, Film, Window};
use crate::compiled::lock;
use crate::course::{Attempt, Course};
use crate::report::End;
use crate::{Error, Model, Report};
use horolog_compiler::Options;
use horolog_vm::run::Run;
use std::sync::{Arc, Mutex};

/// Films each attempt of another course.
pub struct Filming<'a> {
    model: &'a Model,
    course: &'a mut dyn Course,
    window: Window,
    /// Whether the window may still move to the end of a run that goes wrong.
    may_move: bool,
    /// Whether the run is of no interest beyond the window.
    ends_with_window: bool,
    film: Option<Arc<Mutex<Film>>>,
}

pub fn narrate(lowering: &mut Options) {
    (lowering.choosing, lowering.recording, lowering.narrating) = (true, true, true);
}

impl<'a> Filming<'a> {
    pub fn new(model: &'a Model, course: &'a mut dyn Course, window: Window) -> Self {
        let may_move = window.from.is_none() && window.to.is_none() && window.skipped_steps == 0;
        Self { model, course, window, may_move, ends_with_window: false, film: None }
    }

    /// Ends the run once the window has so many frames. The other course must be plain.
    pub fn end_after(&mut self, frames: u64) {
        (self.window.most_frames, self.ends_with_window, self.may_move) = (Some(frames), true, false);
    }

    pub fn finish(self, report: &Report) -> Result<Arc<Mutex<Film>>, Error> {
        let shared = self.film.ok_or_else(|| Error::Internal("a run has a report, but was never begun".to_owned()))?;
        let mut film = lock(&shared);
        film.finish();
        match self.window.to {
            Some(to) if to < *report.time() && !film.frames.is_closed() => film.frames.end_at(&to),
            _ if !film.frames.is_closed() => film.frames.end_at(report.time()),
            _ => {}
        }
        drop(film);
        Ok(shared)
    }
}

impl Course for Filming<'_> {
    fn prepare(&mut self, model: &Model, lowering: &mut Options) -> Result<(), Error> {
        narrate(lowering);
        self.course.prepare(model, lowering)
    }

    fn complete(&mut self, mut run: Run<'_>, lowering: &Options) -> Attempt {
        let film = self.film.insert(Arc::new(Mutex::new(Film::new(self.model.checked(), run.program, &self.window))));
        run.machine.add_recorder(Camera::recorder(film));
        if self.ends_with_window {
            return Ok(run.complete_unless(|_| lock(film).frames.is_closed()));
        }
        self.course.complete(run, lowering)
    }

    fn accept(&mut self, report: &Report) -> Result<bool, Error> {
        if !self.course.accept(report)? {
            return Ok(false);
        }
        let Some(film) = self.film.as_deref().map(lock) else { return Ok(true) };
        let goes_wrong = matches!(report.end(), End::Violation | End::Fault(_));
        if goes_wrong
            && film.frames.is_closed()
            && film.frames.steps < report.steps()
            && std::mem::take(&mut self.may_move)
        {
            // Steps differ in the rows that they take, so half of those that fitted leaves room to spare.
            self.window.skipped_steps = report.steps() - film.frames.steps / 2;
            return Ok(false);
        }
        Ok(true)
    }
}
