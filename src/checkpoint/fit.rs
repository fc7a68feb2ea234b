//! Which program an image is of, and whether a resumed run would have had that program.

use crate::stored::digest;
use crate::{Error, Model, Program};
use horolog_compiler::Options;
use horolog_vm::Scale;
use serde::{Deserialize, Serialize};

/// Services lay out their structures in memory, which bytecode does not show. Count up when one changes that, or when
/// an image gets another field.
const LAYOUT: u32 = 1;

pub(super) const OTHER_RELEASE: &str = "another release of Horolog wrote it";
pub(super) const OTHER_SCALE: &str = "the longer run counts time on another scale";

#[derive(Serialize, Deserialize)]
pub(super) struct Fit {
    bytecode: String,
    /// The scale of the run's first attempt. Sums are kept in ticks, so a run that began otherwise rounds otherwise.
    pub first_scale: Scale,
    /// How the model was lowered.
    scale: Scale,
    unoptimised: bool,
    choosing: bool,
    recording: bool,
    tracing: bool,
}

impl Fit {
    pub fn new(program: &Program, lowering: &Options, first_scale: &Scale) -> Self {
        let Options { unoptimised, choosing, recording, tracing, .. } = *lowering;
        let (first_scale, scale) = (first_scale.clone(), lowering.scale.clone());
        Self { bytecode: fingerprint(program), first_scale, scale, unoptimised, choosing, recording, tracing }
    }

    pub fn is_of(&self, program: &Program) -> bool {
        self.bytecode == fingerprint(program)
    }

    /// How to get the image's program, in a run whose first attempt would be lowered as `first`; or why not to.
    pub fn lowering(&self, model: &Model, first: &Options) -> Result<Result<Options, &'static str>, Error> {
        if self.tracing {
            return Ok(Err("its state is that of a run with `trace` declarations at work"));
        }
        let Self { unoptimised, choosing, recording, .. } = *self;
        let first = Options { unoptimised, choosing, recording, guarded: true, ..first.clone() };
        if model.compile(&first)?.program.scale != self.first_scale {
            return Ok(Err(OTHER_SCALE));
        }
        let lowering = Options { scale: self.scale.clone(), ..first };
        let fits = self.scale.is_sound() && model.compile(&lowering).is_ok_and(|found| self.is_of(&found.program));
        Ok(if fits { Ok(lowering) } else { Err(OTHER_RELEASE) })
    }
}

/// Of all that gives the words of an image their meaning. Spans are left out, since comments move them.
fn fingerprint(program: &Program) -> String {
    let Program { functions, data, state, scale, random_order, process_bits, tables, .. } = program;
    let release = (env!("CARGO_PKG_VERSION"), LAYOUT, usize::BITS);
    let frame = format!("{:?}", (release, data, state, scale, random_order, process_bits, tables));
    digest(functions.iter().map(|function| format!("{function:?}")).chain([frame]))
}
