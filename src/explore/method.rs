//! Chooses how a model is searched, and calls that search.

use super::{ExploreOptions, Search};
use crate::{Diagnostic, Engine, Error, Program, engines};
use horolog_verify::search::{self, Brief, Survey};
use horolog_vm::exploring::Exploring;
use std::sync::Arc;

/// The searches that there are. The user knows the first two as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Packed states whose delays count down.
    Flat,
    /// States with heap records and absolute time.
    Concrete,
    Zones,
}

/// The methods to try in turn, for as long as one meets something that the next can cover.
pub(super) struct Strategy {
    pub methods: &'static [Method],
    /// Why that is not what was asked for.
    pub warning: Option<Diagnostic>,
}

impl Strategy {
    /// `concrete` describes the model as it is lowered with concrete time.
    pub fn choose(concrete: &Exploring, discrete: bool, options: &ExploreOptions) -> Self {
        use Method::{Concrete, Flat, Zones};
        let mut warning = None;
        let methods: &[Method] = match options.method {
            Some(Search::Zones) => &[Zones],
            Some(Search::Grid) if concrete.flat => &[Flat],
            Some(Search::Grid) if !concrete.timed || options.until.is_some() => &[Concrete],
            Some(Search::Grid) => {
                warning = Some(no_grid());
                &[Zones]
            }
            None if !concrete.timed && concrete.flat => &[Flat],
            None if !concrete.timed => &[Concrete],
            None if !discrete => &[Zones],
            None if concrete.flat && concrete.has_long_delays => &[Zones, Flat],
            None if concrete.flat => &[Flat, Zones, Concrete],
            None => &[Zones, Concrete],
        };
        Self { methods, warning }
    }
}

fn no_grid() -> Diagnostic {
    let mut warning = Diagnostic::warning("this model is searched by zones, and not on a grid");
    warning.notes.push("it reads or keeps times, or has tokens or tables, so its states on a grid have no end".into());
    warning.help("give a horizon with `--until T`, or leave `--method` out")
}

impl Method {
    pub fn search(self, program: &Arc<Program>, engine: Engine, brief: Brief<'_>) -> Result<Survey, Error> {
        match self {
            Self::Flat => Ok(search::grid(program, &engines::for_search(program, engine)?, brief)),
            Self::Concrete | Self::Zones => Ok(search::general(program, brief)),
        }
    }

    pub fn shown(self) -> Search {
        if self == Self::Zones { Search::Zones } else { Search::Grid }
    }

    /// A warning if it passes over runs of this program that could matter.
    pub fn blind_spot(self, program: &Program) -> Option<Diagnostic> {
        let exploring = program.exploring.as_ref()?;
        // Delays with closed bounds lose nothing on a grid, unless something measures the time between two steps.
        let is_exact = program.discrete || !exploring.timed || exploring.flat && program.properties.is_empty();
        (self != Self::Zones && !is_exact).then(|| {
            Diagnostic::warning("a grid passes over the times between its ticks, which this model can tell apart")
                .help("leave `--method` out, or use `--method zones`")
        })
    }
}
