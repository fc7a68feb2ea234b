//! Demands the same run from both engines, optimised and not, with hooks and without.

use super::Failure;
use super::compare::{Floats, same};
use crate::case::Case;
use crate::run::{self, Heard, Run};
use horolog::{Engine, Model, RunOptions};

/// Without the JIT, what is left to compare is the optimiser and the hooks.
pub const FASTEST: Engine = if cfg!(feature = "jit") { Engine::Jit } else { Engine::Vm };

/// The `reference` is the interpreter's run of the bytecode as it was lowered.
pub fn agree(model: &Model, case: &Case, reference: &Run) -> Result<(), Failure> {
    let others = [
        (Engine::Vm, true, "the optimiser changes the run"),
        (FASTEST, false, "the JIT changes the run"),
        (FASTEST, true, "the JIT changes the optimised run"),
    ];
    others.into_iter().try_for_each(|(engine, optimise, kind)| {
        let run = run::plain(model, &RunOptions { engine, optimise, ..case.options.clone() })?;
        same(kind, &reference.json, &run.json, Floats::Identical)
    })
}

pub fn agree_with_hooks(model: &Model, case: &Case, reference: &Run) -> Result<Heard, Failure> {
    let listen = |engine| {
        let (run, heard) = run::hooked(model, &RunOptions { engine, ..case.options.clone() })?;
        same("hooks change the run", &reference.json, &run.json, Floats::Identical).map(|()| heard)
    };
    let (interpreted, compiled) = (listen(Engine::Vm)?, listen(FASTEST)?);
    let pairs = (0..).map(|position| [&interpreted, &compiled].map(|heard| heard.lines.get(position)));
    match pairs.take_while(|pair| *pair != [None, None]).find(|[first, second]| first != second) {
        Some([first, second]) => {
            Err(Failure::new("the JIT changes what hooks hear", format!("{second:?}, not {first:?}")))
        }
        None => Ok(interpreted),
    }
}
