//! Lowers a checked model to bytecode.
//!
//! Agents, transitions, inputs and invariants all become processes: functions that the stepping loop calls with the
//! number of an instance. `values` lowers expressions, `machine` statements and `net` places and transitions.

mod census;
mod code;
mod dispatch;
mod exploring;
mod facts;
mod faults;
mod instants;
mod layout;
mod machine;
mod narration;
mod net;
mod observer;
mod privacy;
mod probe;
mod process;
mod scheduling;
mod scope;
mod setup;
mod statistics;
mod subscription;
mod symmetry;
mod trace;
mod values;
mod waiting;
mod watch;

pub use exploring::Exploration;
pub use facts::Sizing;
pub use values::{MOST_DENSE_LOCATIONS, constant_float, constant_width, typical_size};

use crate::ir::{Body, Frames};
use crate::model::{Model, Ndr, Policy, Probe};
use crate::optimise;
use crate::symmetry::Sorts;
use crate::uses::Usage;
use code::Code;
use facts::{Facts, Mark};
use horolog_vm::exploring::{Content, Part};
use horolog_vm::program::{Field, Process};
use horolog_vm::{Diagnostic, Program, Scale};
use layout::{Layout, MOST_WORDS};
use num_rational::BigRational;
use process::Plan;
use scope::{Routine, Scope};
use std::collections::HashMap;
use symmetry::Renamings;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The least scale. Lowering refines it as far as the model's constants need.
    pub scale: Scale,
    /// Overrides all three of the model's `ndr` policies.
    pub ndr: Option<Policy>,
    pub unoptimised: bool,
    /// Fixes the resolution, unless the model does.
    pub resolution: Option<BigRational>,
    /// Whether the bytecode asks the chooser. Every step then waits for its turn.
    pub choosing: bool,
    /// Whether the bytecode tells the recorders. Without `choosing`, a `Start` may be told early in its instant.
    pub recording: bool,
    /// With `choosing` and `recording`, has the bytecode make the remarks that a viewer needs.
    pub narrating: bool,
    /// The invariant at this position is no requirement, but a condition to remark on whenever it becomes true.
    pub goal: Option<usize>,
    /// See [`Program::guarded`].
    pub guarded: bool,
    /// Whether the `trace` declarations get their probes.
    pub tracing: bool,
    /// Lowers the model for a search, and not for a run.
    pub exploring: Option<Exploration>,
    /// With `choosing`, makes a run take the turns that a search does: each step gives way to the scheduler, the
    /// change of a `cycle` is a delayed write, the policies are a search's, and the chooser hears of every turn.
    pub stepwise: bool,
    /// How many knobs the model has. If any, they are the last of the program's data.
    pub knobs: u32,
}

impl Options {
    fn fixed_resolution<'a>(&'a self, model: &'a Model) -> Option<&'a BigRational> {
        model.resolution.as_ref().or(self.resolution.as_ref())
    }
}

/// A chain of assignments passes `undef` on one link a pass. After this many passes, assume the worst.
const PATIENT_PASSES: usize = 6;

/// The state of one pass.
struct Lowering<'m> {
    model: &'m Model,
    options: &'m Options,
    usage: &'m Usage<'m>,
    sorts: &'m Sorts,
    renamings: Renamings,
    ndr: Ndr,
    known: &'m Facts,
    learnt: Facts,
    layout: Layout,
    plan: Plan,
    /// In the order of `Program::probes`.
    probes: Vec<&'m Probe>,
    program: Program,
    bodies: Vec<Body>,
    routines: HashMap<Routine, u32>,
    /// Routines that something calls, and whose bodies are still to be lowered.
    wanted: Vec<(Routine, u32)>,
    /// The position in `Program::variables` of each attribute of a new token.
    new_tokens: HashMap<layout::Key, u32>,
    /// The operations in the finished bodies.
    size: usize,
    errors: Vec<Diagnostic>,
    code: Code,
    scope: Scope<'m>,
}

pub fn lower(model: &Model, options: &Options) -> Result<Program, Vec<Diagnostic>> {
    lower_and_size(model, options).map(|(program, _)| program)
}

pub fn lower_and_size(model: &Model, options: &Options) -> Result<(Program, Sizing), Vec<Diagnostic>> {
    let simplified = options.exploring.map(|_| exploring::simplified(model, options));
    let (model, options) = simplified.as_ref().map_or((model, options), |(model, options)| (model, options));
    let usage = Usage::of(model);
    // A census wakes fewer guards, which those who hear of every turn or write could tell.
    let is_unheard = !(options.unoptimised || options.choosing || options.recording || options.exploring.is_some());
    let may_count = is_unheard && !usage.costs && options.ndr.unwrap_or(model.ndr.order) != Policy::Random;
    let counted = may_count.then(|| crate::census::with_censuses(model, &usage)).flatten();
    let (model, usage) = counted.as_ref().map_or((model, usage), |model| (model, Usage::of(model)));
    let sorts = options.exploring.filter(|exploration| exploration.symmetric).map(|_| Sorts::of(model, &usage));
    let sorts = sorts.unwrap_or_default();
    let mut known = Facts { scale: options.scale.clone(), ..Facts::default() };
    let mut passes = 0;
    loop {
        let mut pass = Lowering::new(model, options, &usage, &sorts, &known);
        pass.lower_model();
        if !pass.errors.is_empty() {
            return Err(pass.errors);
        }
        if pass.learnt == known {
            return Ok((pass.into_program()?, known.sizing()));
        }
        known = pass.learnt;
        passes += 1;
        if passes >= PATIENT_PASSES {
            known.marks.insert(Mark::AnythingMayBeUndef);
        }
        if !known.choose_resolution(options.fixed_resolution(model)) {
            let error = Diagnostic::error("the model's delays are too small to be held exactly");
            return Err(vec![error.help("measure time in a smaller unit")]);
        }
    }
}

impl<'m> Lowering<'m> {
    fn new(model: &'m Model, options: &'m Options, usage: &'m Usage<'m>, sorts: &'m Sorts, known: &'m Facts) -> Self {
        let ndr = options.ndr.map_or(model.ndr, |policy| Ndr { choose: policy, delay: policy, order: policy });
        let ndr = if options.stepwise { exploring::POLICIES } else { ndr };
        let program = Program {
            scale: known.scale.clone(),
            discrete: model.discrete,
            choosing: options.choosing,
            guarded: options.guarded,
            random_order: ndr.order == Policy::Random,
            declared_variables: model.vars.len(),
            enumerations: model.enumerations.clone(),
            invariants: model.invariants.iter().map(|invariant| invariant.head.family.clone()).collect(),
            ..Program::default()
        };
        Self {
            model,
            options,
            usage,
            sorts,
            renamings: Renamings::default(),
            ndr,
            known,
            learnt: Facts {
                scale: known.scale.clone(),
                marks: known.marks.clone(),
                delays: known.delays,
                ..Facts::default()
            },
            layout: Layout::new(&known.fields),
            plan: Plan::default(),
            probes: Vec::new(),
            program,
            bodies: Vec::new(),
            routines: HashMap::new(),
            wanted: Vec::new(),
            new_tokens: HashMap::new(),
            size: 0,
            errors: Vec::new(),
            code: Code::default(),
            scope: Scope::default(),
        }
    }

    fn lower_model(&mut self) {
        self.plan_processes();
        self.declare_tables();
        self.declare_variables();
        self.declare_statistics();
        self.declare_probes();
        self.declare_traces();
        self.program.initialise = self.routine(Routine::Initialise);
        self.program.run = self.routine(Routine::Run);
        self.program.settle = self.routine(Routine::Settle);
        self.program.survey = self.routine(Routine::Survey);
        while let Some((routine, function)) = self.wanted.pop() {
            self.bodies[function as usize] = self.lower_routine(routine);
        }
        if self.is_exploring() {
            self.describe_for_search();
        }
        self.declare_knobs();
    }

    fn into_program(mut self) -> Result<Program, Vec<Diagnostic>> {
        let mut entries = self.program.entries();
        let mut end = self.layout.state.end;
        let (mut frames, mut fields) = (Vec::new(), Vec::new());
        let mut allocate = |wanted: Frames| {
            let base = end.min(MOST_WORDS) as u32;
            end = end.saturating_add(u64::from(wanted.words) * u64::from(wanted.instances));
            fields.push((wanted.owner, Field { base, stride: wanted.words }));
            frames.push(wanted);
            base
        };
        let conducts = self.describe_conducts();
        let bodies = std::mem::take(&mut self.bodies);
        self.program.functions = optimise::finish(bodies, &mut entries, !self.options.unoptimised, &mut allocate);
        if let Some(mut exploring) = self.program.exploring.take() {
            exploring.parts.extend(fields.into_iter().map(|(owner, field)| {
                let Process { family, span, .. } = &self.program.processes[owner];
                let (name, indices) = (family.name(), family.indices.clone());
                Part { content: Content::Frame(owner), name, span: *span, indices, field, words: field.stride }
            }));
            exploring.symmetry = self.describe_symmetry(&exploring.parts, &frames);
            exploring.conducts = conducts;
            crate::conduct::add_frames(&self.program, &exploring.parts, &mut exploring.conducts);
            self.program.exploring = Some(exploring);
        }
        let Self { model, mut program, layout, .. } = self;
        if end >= MOST_WORDS {
            let error = Diagnostic::error("the model's state would take more than the limit of 16 GiB");
            return Err(vec![error.help("use smaller sorts, or `report` only the statistics that you need")]);
        }
        [program.initialise, program.run, program.settle, program.survey] = entries;
        program.properties.clone_from(&model.properties);
        program.state = layout.state.start as u32..end as u32;
        Ok(program)
    }

    fn mark(&mut self, mark: Mark) {
        self.learnt.marks.insert(mark);
    }

    fn reject(&mut self, error: Diagnostic) {
        // Rules and functions are lowered once for each use.
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }
}
