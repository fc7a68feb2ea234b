//! Searches the states of a flat program with concrete time, breadth first.

mod answers;
mod cast;
mod dependence;
mod findings;
mod image;
mod levels;
mod memo;
mod packer;
mod packing;
mod path;
mod rows;
mod shortcuts;
mod sieve;
mod space;
mod stepper;
mod store;
mod stubborn;
mod symmetric;
mod table;
mod trials;
mod turns;
mod widths;
mod worker;

use super::{Brief, Survey};
use cast::Cast;
use horolog_vm::{Diagnostic, Engine, Program};
use image::Subject;
use levels::Levels;
use std::sync::Arc;

type EngineMaker<'a> = dyn Fn() -> Box<dyn Engine + Send> + Sync + 'a;

/// Each thread of the search asks `engines` for one of its own.
pub fn grid(program: &Arc<Program>, engines: &EngineMaker<'_>, brief: Brief<'_>) -> Survey {
    let refuse = |title: &str| Survey { uncovered: Some(Diagnostic::warning(title)), ..Survey::default() };
    let Some(exploring) = program.exploring.as_ref().filter(|exploring| exploring.flat) else {
        return refuse("this model's states cannot be packed");
    };
    if program.scale.wide && (exploring.timed && !program.discrete || exploring.samples.iter().any(|ty| ty.is_exact()))
    {
        return refuse("this model's numbers are too large or too fine for a grid");
    }
    let subject = Subject { program, exploring, horizon: brief.horizon, symmetry: brief.symmetry, stop: brief.stop };
    Levels::search(subject, &Cast::of(subject), engines, brief)
}
