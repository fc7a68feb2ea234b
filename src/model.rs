//! A loaded model, and the things that can be done with it.

use crate::compiled::{Cache, Compiled, Workshop};
use crate::course::Course;
use crate::input::{self, Inputs};
use crate::requirements::Inquiry;
use crate::stack::on_big_stack;
use crate::trace::Traces;
use crate::{Diagnostic, Engine, Error, Hooks, Loader, Message, Method, Progress, Report, RunOptions, Severity, Span};
use crate::{stored, whole_file};
use horolog_compiler::{Options, Sources, model};
use horolog_vm::Machine;
use horolog_vm::report::{Location, ModelText};
use horolog_vm::run::{Abandoned, Run};
use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// A model whose names and types are right. It keeps what it compiles, so that further runs start at once.
pub struct Model {
    checked: model::Model,
    text: Arc<Text>,
    pub(crate) warnings: Vec<Message>,
    /// How its PNML files show their nodes.
    pub(crate) drawing: Vec<horolog_compiler::pnml::Drawn>,
    pub(crate) inputs: Inputs,
    pub(crate) overrides: Vec<(String, String)>,
    cache: Cache,
    /// The files that it was read from, which no output may replace.
    pub(crate) files: Vec<PathBuf>,
}

struct Text {
    sources: Arc<Sources>,
}

impl Model {
    /// Loads one file. For several, or to set parameters, use a [`Loader`].
    pub fn from_file(path: impl Into<PathBuf>) -> Result<Self, Error> {
        Loader::new().file(path).load()
    }

    /// Loads one text, which messages call `model.hl`.
    pub fn from_text(text: impl Into<String>) -> Result<Self, Error> {
        Loader::new().text("model.hl", text).load()
    }

    pub(crate) fn new(
        sources: impl Into<Arc<Sources>>,
        files: Vec<PathBuf>,
        overrides: &[(String, String)],
        inputs: impl FnOnce() -> Result<Vec<input::Source>, Error>,
    ) -> Result<Self, Error> {
        let sources = sources.into();
        let blank = sources.texts().all(|text| text.trim().is_empty());
        let (model, mut diagnostics) = on_big_stack(|| input::check(&sources, overrides, inputs))?;
        diagnostics.extend(blank.then(|| Diagnostic::warning("the model is empty")));
        let messages = Message::all(diagnostics, &sources);
        let Some((checked, inputs)) = model else { return Err(Error::Model(messages)) };

        Ok(Self {
            checked,
            text: Arc::new(Text { sources }),
            warnings: messages,
            drawing: Vec::new(),
            inputs,
            overrides: overrides.to_vec(),
            cache: Cache::default(),
            files,
        })
    }

    /// This model with further `param`s set. It shares what it compiles with the others of the workshop.
    pub(crate) fn varied<'a>(
        &self,
        params: impl Iterator<Item = (&'a str, &'a str)>,
        workshop: &Arc<Mutex<Workshop>>,
    ) -> Result<Self, Error> {
        let params = params.map(|(param, value)| (param.to_owned(), value.to_owned()));
        let overrides: Vec<_> = self.overrides.iter().cloned().chain(params).collect();
        let mut model = Self::new(self.text.sources.clone(), Vec::new(), &overrides, || Ok(self.inputs.files.clone()))?;
        model.cache.workshop = Some(workshop.clone());
        Ok(model)
    }

    /// What is allowed, but probably not meant.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// A warning for each external function that has no source. A run takes these as errors.
    pub fn missing_sources(&self) -> Vec<Message> {
        Message::all(input::missing_sources(&self.checked, Severity::Warning), &self.text.sources)
    }

    /// Finds the errors that show only when the model is compiled, or its inputs are read, as a run would.
    pub fn check(&self) -> Result<(), Error> {
        let lowering = Options { tracing: !self.checked.traces.is_empty(), ..Options::default() };
        self.inputs.read_through(&self.compile(&lowering)?.program.scale).map_err(Error::Input)
    }

    /// The name of each property, and how a run decides it.
    pub fn methods(&self) -> Result<Vec<(String, Method)>, Error> {
        let program = &self.compile(&Options::default())?.program;
        let names = program.properties.iter().map(|property| property.family.name());
        Ok(on_big_stack(|| names.zip(horolog_verify::Judge::new(program, true).methods()).collect()))
    }

    /// A declaration that surely keeps a run going for ever, unless the run is bounded.
    pub fn endless(&self) -> Option<Span> {
        on_big_stack(|| horolog_compiler::lint::endless(&self.checked))
    }

    /// Whether there are only requirements and inputs that come to an end, so that a run needs no bound.
    pub fn is_passive(&self) -> bool {
        let is_schedule = |input: &model::Input| matches!(input.source, model::Source::Schedule(_));
        self.checked.actors.is_empty() && self.checked.inputs.iter().all(is_schedule)
    }

    /// Ties a diagnostic about this model, such as [`Report::diagnostic`], to the model's text.
    pub fn message(&self, diagnostic: Diagnostic) -> Message {
        Message::new(diagnostic, self.text.sources.clone())
    }

    /// A listing of the bytecode that a run with these options starts with.
    pub fn disassemble(&self, options: &RunOptions) -> Result<String, Error> {
        Ok(horolog_vm::disassemble(&self.compile(&self.first_lowering(options)?)?.program))
    }

    /// Simulates the model once. A fault or a violation is part of the report, and no error.
    pub fn run(&self, options: &RunOptions) -> Result<Report, Error> {
        self.run_with(options, Hooks::default())
    }

    /// Like [`Self::run`], with ways to watch and steer.
    pub fn run_with(&self, options: &RunOptions, hooks: Hooks<'_>) -> Result<Report, Error> {
        self.refuse_clashes(options)?;
        stored::run(self, options, hooks)
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.text.sources
    }

    pub(crate) fn text(&self) -> Arc<dyn ModelText> {
        self.text.clone()
    }

    pub(crate) fn files(&self) -> Vec<&Path> {
        self.files.iter().map(PathBuf::as_path).collect()
    }

    pub(crate) fn checked(&self) -> &model::Model {
        &self.checked
    }

    pub(crate) fn is_discrete(&self) -> bool {
        self.checked.discrete
    }

    pub(crate) fn location(&self, span: Span) -> Location<'_> {
        self.text.location(span)
    }

    pub(crate) fn follow(
        &self,
        course: &mut dyn Course,
        options: &RunOptions,
        mut hooks: Hooks<'_>,
    ) -> Result<Report, Error> {
        on_big_stack(|| {
            loop {
                if let Some(report) = self.attempt_until_done(course, options, &mut hooks)? {
                    return Ok(report);
                }
            }
        })
    }

    /// Gives no report if the course wants the run made anew.
    fn attempt_until_done(
        &self,
        course: &mut dyn Course,
        options: &RunOptions,
        hooks: &mut Hooks<'_>,
    ) -> Result<Option<Report>, Error> {
        self.refuse_to_execute(options.engine)?;
        let mut limits = options.limits()?;
        let mut lowering = self.first_lowering(options)?;
        // A caller's recorder hears of starts, which come in their turns only where a chooser could be asked.
        lowering.choosing = hooks.chooser.is_some() || hooks.recorder.is_some();
        lowering.recording = hooks.recorder.is_some();
        let mut traces = Traces::open(&options.traces, &self.text.sources)?;
        if hooks.trace.is_some() {
            traces.keep(limits.memory);
        }
        traces.prepare(&self.checked, &mut lowering);
        let mut inquiry = Inquiry::new(&self.checked, options);
        course.prepare(self, &mut lowering)?;
        let (mut overran, mut may_refine) = (false, true);
        loop {
            let compiled = self.compile(&lowering)?;
            let program = &compiled.program;
            let mut machine = Machine::new(program, options.seed, options.run, limits.memory);
            machine.set_feed(self.inputs.feed(&program.scale));
            if let Some(make) = &mut hooks.chooser {
                machine.set_chooser(make(program));
            }
            if let Some(make) = &mut hooks.recorder {
                machine.add_recorder(make(program));
            }
            traces.attach(program, &mut machine)?;
            let mut judge = inquiry.attach(program, &mut machine);
            let progress = &mut |progress: Progress<'_>| {
                if traces.have_failed() {
                    return ControlFlow::Break(());
                }
                hooks.progress.as_mut().map_or(ControlFlow::Continue(()), |tell| tell(progress))
            };
            let review = &mut |mut survey: horolog_vm::run::Survey<'_>| {
                traces.review(&mut survey);
                inquiry.review(&mut judge, program, &mut survey)
            };
            let model = self.text.clone();
            let outcome = compiled.with_engine(options.engine, overran, |engine| {
                course.complete(
                    Run { program, model, machine, engine, limits: &limits, may_refine, progress, review },
                    &lowering,
                )
            })??;
            match outcome {
                Ok(report) if inquiry.wants_repeat(&report, &mut lowering, &mut limits) => {}
                Ok(report) => {
                    let report = inquiry.finish(program, report);
                    return course.accept(&report)?.then(|| traces.finish(&report, hooks).map(|()| report)).transpose();
                }
                Err(Abandoned::Refine(scale)) => {
                    // The model's own constants may not fit the finer scale. The run then ends where it asked for it.
                    let refined = Options { scale, ..lowering.clone() };
                    may_refine = self.compile(&refined).is_ok();
                    if may_refine {
                        lowering = refined;
                    }
                }
                Err(Abandoned::Input(diagnostic)) => return Err(Error::Input(diagnostic)),
                Err(Abandoned::Overran) => overran = true,
                Err(Abandoned::Unfit) => {}
                Err(Abandoned::Invalid) => {
                    return Err(Error::Internal("the bytecode left its memory".to_owned()));
                }
            }
        }
    }

    /// Fails if the engine or the source of an external function is missing.
    pub(crate) fn refuse_to_execute(&self, engine: Engine) -> Result<(), Error> {
        if engine == Engine::Jit && !cfg!(feature = "jit") {
            let problem =
                "this Horolog was built without the cargo feature `jit`; use `--engine vm` or `--engine auto`";
            return Err(Error::Options(problem.to_owned()));
        }
        let missing = input::missing_sources(&self.checked, Severity::Error);
        if missing.is_empty() { Ok(()) } else { Err(Error::Model(Message::all(missing, &self.text.sources))) }
    }

    pub(crate) fn refuse_clashes(&self, options: &RunOptions) -> Result<(), Error> {
        let mut written: Vec<&Path> = options.traces.iter().chain(&options.record).map(PathBuf::as_path).collect();
        // Only a checkpoint may take the place of the one that is resumed.
        whole_file::refuse_clashes(&written, options.resume.as_ref().map(|resumed| &*resumed.path).as_slice())?;
        written.extend(options.checkpoint.as_deref());
        let replay = options.replay.iter().flat_map(|replay| &replay.path);
        let read: Vec<&Path> = self.files.iter().chain(replay).map(PathBuf::as_path).collect();
        whole_file::refuse_clashes(&written, &read)
    }

    pub(crate) fn first_lowering(&self, options: &RunOptions) -> Result<Options, Error> {
        let lowering = options.lowering(self.checked.discrete)?;
        Ok(Options { scale: self.inputs.first_scale(&lowering.scale), ..lowering })
    }

    pub(crate) fn compile(&self, options: &Options) -> Result<Arc<Compiled>, Error> {
        let refuse = |diagnostics| Error::Model(Message::all(diagnostics, &self.text.sources));
        self.cache.compile(&self.checked, options, refuse)
    }
}

/// Dropping an expression recurses as deeply as it nests.
impl Drop for Model {
    fn drop(&mut self) {
        on_big_stack(|| drop(std::mem::take(&mut self.checked)));
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

impl ModelText for Text {
    fn snippet(&self, span: Span) -> &str {
        self.sources.snippet(span)
    }

    fn location(&self, span: Span) -> Location<'_> {
        let (file, line, _) = self.sources.position(span);
        Location { file, line }
    }
}
