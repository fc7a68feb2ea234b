//! What an exploration takes and gives: see [`Model::explore`].

mod attendant;
mod conclusion;
mod counterexample;
mod exploration;
mod json;
mod method;
mod options;
mod searching;
mod text;

pub use counterexample::{Counterexample, Step};
pub use exploration::{Bound, Bounds, End, Exploration, Verdict};
pub use horolog_verify::search::Coverage;
pub use options::{ExploreOptions, Search};

use crate::stack::on_big_stack;
use crate::whole_file::WholeFile;
use crate::{Error, Message, Model, RunOptions};
use searching::Searching;
use std::ops::ControlFlow;

type Listener<'a> = &'a mut dyn FnMut(Coverage) -> ControlFlow<()>;

impl Model {
    /// Those of [`Self::warnings`] that matter to an exploration, in which a model with no delays is nothing unusual.
    pub fn warnings_for_exploring(&self) -> impl Iterator<Item = &Message> {
        self.warnings().iter().filter(|warning| warning.diagnostic().title != horolog_compiler::lint::NO_DELAYS)
    }

    /// Searches all the model's runs: every candidate, every order of steps and every delay within its bounds.
    ///
    /// It stops at the first violation or fault. That, a limit, and a model that cannot be covered are all part of the
    /// result, and no error.
    pub fn explore(&self, options: &ExploreOptions) -> Result<Exploration, Error> {
        self.explore_with(options, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::explore`], and calls `progress` several times a second. `Break` ends it as [`End::Interrupted`].
    pub fn explore_with(
        &self,
        options: &ExploreOptions,
        mut progress: impl FnMut(Coverage) -> ControlFlow<()>,
    ) -> Result<Exploration, Error> {
        self.refuse_to_execute(options.engine)?;
        self.refuse_clashes(&RunOptions { record: options.counterexample.clone(), ..RunOptions::default() })?;
        let file = options.counterexample.as_deref().map(WholeFile::create).transpose()?;
        let exploration = on_big_stack(|| {
            let searched = Searching::new(self, options, &mut progress)?.complete()?;
            conclusion::conclude(self, searched, options)
        })?;
        if let Some((file, counterexample)) = file.zip(exploration.counterexample()) {
            counterexample.replay.write_to(file)?;
        }
        Ok(exploration)
    }
}
