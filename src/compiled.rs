//! Keeps a model's programs and their engines from one run to the next.

use crate::engines::Engines;
use crate::{Diagnostic, Engine, Error, Program};
use horolog_compiler::{Foundry, Options, model};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A model has a program for each scale and policy that it has run with. The oldest beyond this many are dropped.
const MOST_PROGRAMS: usize = 16;

#[derive(Default)]
pub struct Cache {
    programs: Mutex<VecDeque<(Options, Arc<Compiled>)>>,
    /// Only for a model that is one point of a sweep.
    pub workshop: Option<Arc<Mutex<Workshop>>>,
}

/// What the points of a sweep share, so that those of one shape are compiled once.
#[derive(Default)]
pub struct Workshop {
    foundry: Foundry,
    stables: VecDeque<Arc<Stable>>,
}

pub struct Compiled {
    pub program: Arc<Program>,
    stable: Arc<Stable>,
}

/// The engines for all programs that have the code of one.
struct Stable {
    program: Arc<Program>,
    /// Those that no run is using. Runs on several threads each have their own.
    idle: Mutex<Vec<Engines>>,
}

impl Cache {
    pub fn compile(
        &self,
        model: &model::Model,
        options: &Options,
        refuse: impl FnOnce(Vec<Diagnostic>) -> Error,
    ) -> Result<Arc<Compiled>, Error> {
        let mut programs = lock(&self.programs);
        if let Some((_, compiled)) = programs.iter().find(|(known, _)| known == options) {
            return Ok(compiled.clone());
        }
        let mut workshop = self.workshop.as_deref().map(lock);
        let program = crate::stack::on_big_stack(|| match &mut workshop {
            Some(workshop) => workshop.foundry.lower(model, options),
            None => horolog_compiler::lower(model, options),
        });
        let program = Arc::new(program.map_err(refuse)?);
        let stable = match &mut workshop {
            Some(workshop) => workshop.stable(&program)?,
            None => Stable::new(&program)?,
        };
        let compiled = Arc::new(Compiled { program, stable });
        programs.push_front((options.clone(), compiled.clone()));
        programs.truncate(MOST_PROGRAMS);
        Ok(compiled)
    }
}

impl Workshop {
    fn stable(&mut self, program: &Arc<Program>) -> Result<Arc<Stable>, Error> {
        let known = self.stables.iter().position(|stable| stable.program.has_code_of(program));
        let stable =
            known.and_then(|position| self.stables.remove(position)).map_or_else(|| Stable::new(program), Ok)?;
        self.stables.push_front(stable.clone());
        self.stables.truncate(MOST_PROGRAMS);
        Ok(stable)
    }
}

impl Stable {
    fn new(program: &Arc<Program>) -> Result<Arc<Self>, Error> {
        horolog_vm::verify(program).map_err(Error::Internal)?;
        Ok(Arc::new(Self { program: program.clone(), idle: Mutex::default() }))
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
        let Stable { program, idle } = &*self.stable;
        let mut engines = lock(idle).pop().unwrap_or_else(|| Engines::new(program.clone()));
        let outcome = engines.select(choice, overran).map(|()| run(&mut engines));
        lock(idle).push(engines);
        outcome
    }
}

/// What is shared is whole even after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
