//! Keeps a model's programs and their engines from one run to the next.

use crate::engines::Engines;
use crate::{Engine, Error, Program};
use horolog_compiler::Options;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A model has a program for each scale and policy that it has run with. The oldest beyond this many are dropped.
const MOST_PROGRAMS: usize = 16;

#[derive(Default)]
pub struct Cache {
    programs: Mutex<VecDeque<(Options, Arc<Compiled>)>>,
}

pub struct Compiled {
    pub program: Arc<Program>,
    /// Those that no run is using. Runs on several threads each have their own.
    idle: Mutex<Vec<Engines>>,
}

impl Cache {
    pub fn get_or_make(
        &self,
        options: &Options,
        lower: impl FnOnce() -> Result<Program, Error>,
    ) -> Result<Arc<Compiled>, Error> {
        let mut programs = lock(&self.programs);
        if let Some((_, compiled)) = programs.iter().find(|(known, _)| known == options) {
            return Ok(compiled.clone());
        }
        let compiled = Arc::new(Compiled { program: Arc::new(lower()?), idle: Mutex::default() });
        programs.push_front((options.clone(), compiled.clone()));
        programs.truncate(MOST_PROGRAMS);
        Ok(compiled)
    }
}

impl Compiled {
    /// `overran` says that an earlier attempt at this run was too slow in the interpreter.
    pub fn with_engine<T>(
        &self,
        choice: Engine,
        overran: bool,
        run: impl FnOnce(&mut dyn horolog_vm::engine::Engine) -> T,
    ) -> Result<T, Error> {
        let mut engines = lock(&self.idle).pop().unwrap_or_else(|| Engines::new(self.program.clone()));
        let outcome = engines.select(choice, overran).map(|()| run(&mut engines));
        lock(&self.idle).push(engines);
        outcome
    }
}

/// What is shared is whole even after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
