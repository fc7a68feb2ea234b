//! Lowers a model and searches it, again and again until the scale and the method fit.

use super::attendant::Attendant;
use super::method::{Method, Strategy};
use super::{ExploreOptions, Listener};
use crate::options::{cores, spare_memory};
use crate::{Diagnostic, Error, Model, Program, RunOptions};
use horolog_compiler::{Exploration, Options};
use horolog_verify::search::{Brief, End, Survey};
use horolog_vm::exploring::ORDER_SHOWS;
use horolog_vm::program::Reason;
use horolog_vm::{Decoder, Scale};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::sync::Arc;

/// The last search of a model.
pub(super) struct Searched {
    pub method: Method,
    pub program: Arc<Program>,
    pub survey: Survey,
    pub warnings: Vec<Diagnostic>,
    /// Whether it was the time limit that interrupted it.
    pub is_late: bool,
    /// In bytes.
    pub memory: usize,
}

pub(super) struct Searching<'a> {
    model: &'a Model,
    options: &'a ExploreOptions,
    attendant: Attendant<'a>,
    /// The least that the model is lowered with.
    scale: Scale,
    symmetry: bool,
    memory: usize,
}

impl<'a> Searching<'a> {
    pub fn new(model: &'a Model, options: &'a ExploreOptions, progress: Listener<'a>) -> Result<Self, Error> {
        let run = RunOptions { until: options.until.clone(), ..RunOptions::default() };
        Ok(Self {
            model,
            options,
            attendant: Attendant::new(progress, options.time_limit),
            scale: model.first_lowering(&run)?.scale,
            symmetry: options.reduce && options.symmetry,
            memory: options.max_memory.unwrap_or_else(spare_memory),
        })
    }

    pub fn complete(mut self) -> Result<Searched, Error> {
        if !self.model.inputs.is_empty() {
            let method = if self.model.is_discrete() { Method::Flat } else { Method::Zones };
            return Ok(self.refusal(method, self.model.compile(&Options::default())?.program.clone(), recorded()));
        }
        let concrete = self.lower(Method::Flat)?;
        let exploring = concrete.exploring.clone().unwrap_or_default();
        let Strategy { methods, warning } = Strategy::choose(&exploring, concrete.discrete, self.options);
        let mut searched = self.search(methods[0])?;
        for &method in &methods[1..] {
            let Some(obstacle) = searched.survey.uncovered.clone() else { break };
            if !matches!(searched.survey.end, End::Complete) || stops_with(&*self.lower(method)?, &obstacle) {
                break;
            }
            searched = self.search(method)?;
            if matches!(searched.survey.end, End::OutOfMemory(_) | End::Interrupted(_)) {
                searched.survey.uncovered.get_or_insert(obstacle);
            }
        }
        searched.warnings.extend(warning);
        Ok(searched)
    }

    fn search(&mut self, method: Method) -> Result<Searched, Error> {
        let mut program = self.lower(method)?;
        while !program.scale.wide {
            let (horizon, options, memory, symmetry) =
                (self.horizon(&program)?, self.options, self.memory, self.symmetry);
            let (jobs, partial_order) = (options.jobs.unwrap_or_else(cores).max(1), options.reduce);
            let survey = self.attendant.attend(|progress, stop| {
                let brief = Brief { horizon, jobs, memory, partial_order, symmetry, progress, stop };
                method.search(&program, options.engine, brief)
            })?;
            let order_shows = survey.uncovered.as_ref().is_some_and(|cause| cause.title == ORDER_SHOWS);
            match survey.end {
                End::Refine(scale) => self.scale = scale,
                End::Complete if order_shows => self.symmetry = false,
                _ => {
                    let is_late = self.attendant.is_late;
                    return Ok(Searched { method, program, survey, warnings: Vec::new(), is_late, memory });
                }
            }
            // The model's own constants may not fit the finer scale.
            let Ok(refined) = self.lower(method) else { break };
            program = refined;
        }
        Ok(self.refusal(method, program, too_wide()))
    }

    fn lower(&self, method: Method) -> Result<Arc<Program>, Error> {
        let (symbolic, reduced, symmetric) = (method == Method::Zones, self.options.reduce, self.symmetry);
        let exploring = Some(Exploration { symbolic, reduced, symmetric });
        Ok(self.model.compile(&Options { scale: self.scale.clone(), exploring, ..Options::default() })?.program.clone())
    }

    fn horizon(&self, program: &Program) -> Result<Option<i64>, Error> {
        let reading = |until: &crate::Number| {
            let reading = (&until.0 * BigInt::from(Decoder(program).clock_unit())).floor().to_integer();
            // A search adds delays to it.
            let reading = reading.to_i64().filter(|&reading| reading <= i64::MAX / 4);
            reading.ok_or_else(|| Error::Options(format!("`--until {until}` is later than a search can count")))
        };
        self.options.until.as_ref().map(reading).transpose()
    }

    /// Stands for a search that cannot be made.
    fn refusal(&self, method: Method, program: Arc<Program>, why: Diagnostic) -> Searched {
        let survey = Survey { uncovered: Some(why), ..Survey::default() };
        Searched { method, program, survey, warnings: Vec::new(), is_late: false, memory: self.memory }
    }
}

/// Whether a program has the same obstacle.
fn stops_with(program: &Program, obstacle: &Diagnostic) -> bool {
    let mut reasons = program.sites.iter().map(|site| &site.reason);
    reasons.any(|reason| matches!(reason, Reason::Uncovered { title, .. } if *title == obstacle.title))
}

fn recorded() -> Diagnostic {
    Diagnostic::warning("a search cannot cover inputs that come from `--input`")
        .help("give each external function a `schedule` or a `cycle` in the model")
}

fn too_wide() -> Diagnostic {
    Diagnostic::warning("a search cannot cover this model, since its exact numbers outgrow 64 bits")
        .help("use rounder constants or another unit of time, and look for a number that is divided or grows for ever")
}
