//! Drives a program from its initial state to its report.
//!
//! The stepping loop runs in slices of a fixed budget. Whatever happens between them depends on the run alone, and
//! never on the engine or the wall clock, unless the caller interrupts it. Where steps are slow, a slice is taken in
//! shorter strides, so that the caller is still heard. A pause changes nothing in the run.

mod explain;
mod image;
mod limits;
mod series;
mod survey;
mod warmup;
mod zeno;

pub use explain::size;
pub use image::{Image, Keeper};
pub use limits::Limits;
pub use series::{Brief, Series};
pub use survey::Survey;

use crate::engine::{Engine, Exit};
use crate::history::Known;
use crate::program::Reason;
use crate::report::remains::Remains;
use crate::report::value::Decoder;
use crate::report::{End, Exact, ModelText, Report};
use crate::scale::Remedy;
use crate::{Diagnostic, Machine, Program, Scale, header};
use explain::{Ending, Scene};
use limits::Deadlines;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};
use zeno::{Watch, Zeno};

/// The budget of a slice.
const SLICE: u64 = 1 << 14;
/// A stride grows from this budget to that of a slice, while it takes less than `LONG_STRIDE`.
const FIRST_STRIDE: u64 = 4;
const LONG_STRIDE: Duration = Duration::from_millis(20);
/// How many steps of a Zeno run are followed to see who takes them.
const ZENO_SAMPLE: usize = 400;

/// Why a run has no report. It must be repeated from its start, if at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Abandoned {
    /// It needs the model to be lowered with this scale.
    Refine(Scale),
    /// It came to something wrong in its recorded inputs.
    Input(Diagnostic),
    /// See [`Exit::Overran`].
    Overran,
    /// See [`Exit::Invalid`].
    Invalid,
    /// It must be set up otherwise, as when the machine cannot hold the image that it was to go on from.
    Unfit,
}

/// How far a run has come.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    program: &'a Program,
    now: i128,
    steps: u64,
    slices: u64,
}

impl Progress<'_> {
    /// The model's time.
    pub fn time(&self) -> Exact {
        Decoder(self.program).time(self.now)
    }

    /// The steps taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The whole slices run, of 16,384 steps and idle passes each. Unlike the number of calls, this is repeatable.
    pub fn slices(&self) -> u64 {
        self.slices
    }
}

/// One run, ready to start.
pub struct Run<'a> {
    pub program: &'a Arc<Program>,
    pub model: Arc<dyn ModelText>,
    /// New, and made for the program.
    pub machine: Machine,
    pub engine: &'a mut dyn Engine,
    pub limits: &'a Limits,
    /// Whether a better scale may be asked for. If not, what needs one is a fault.
    pub may_refine: bool,
    /// Is called between slices and after long strides, and may interrupt the run.
    pub progress: &'a mut dyn FnMut(Progress<'_>) -> ControlFlow<()>,
    /// Is called now and then if the program has probes, and at the end. `Break` ends the run as a violation.
    pub review: &'a mut dyn FnMut(Survey<'_>) -> ControlFlow<()>,
}

impl<'a> Run<'a> {
    pub fn complete(self) -> Result<Report, Abandoned> {
        self.complete_from(None, None)
    }

    /// Ends as interrupted at the first pause at which `stop` says so.
    pub fn complete_unless(self, mut stop: impl FnMut(Progress<'_>) -> bool) -> Result<Report, Abandoned> {
        let unheard = &mut |_: Progress<'_>| ControlFlow::Continue(());
        let mut run = self.shortened();
        let tell = std::mem::replace(&mut run.progress, unheard);
        let progress = &mut |at: Progress<'_>| if stop(at) { ControlFlow::Break(()) } else { tell(at) };
        Run { progress, ..run.shortened() }.complete()
    }

    /// The same run, for fields that live less long.
    pub fn shortened<'b>(self) -> Run<'b>
    where
        'a: 'b,
    {
        let Self { program, model, machine, engine, limits, may_refine, progress, review } = self;
        Run { program, model, machine, engine, limits, may_refine, progress, review }
    }

    /// Goes on from an image, which must lie within the limits, and hands images to a keeper.
    pub fn complete_from(
        self,
        image: Option<Image<'_>>,
        keeper: Option<&'a mut dyn Keeper>,
    ) -> Result<Report, Abandoned> {
        let mut driver = Driver::new(self, keeper);
        let (ending, start) = driver.complete(image)?;
        Ok(driver.report(ending, start))
    }
}

/// What keeps a run from going on.
enum Cut {
    Ended(Box<Ending>),
    Abandoned(Abandoned),
}

impl From<End> for Cut {
    fn from(end: End) -> Self {
        Self::Ended(Box::new(end.into()))
    }
}

impl Cut {
    fn ending(self) -> Result<Ending, Abandoned> {
        match self {
            Self::Ended(ending) => Ok(*ending),
            Self::Abandoned(why) => Err(why),
        }
    }
}

struct Driver<'a> {
    run: Run<'a>,
    /// The warm-up is taken out once it is over.
    deadlines: Deadlines,
    watch: Watch,
    steps: u64,
    slices: u64,
    stride: u64,
    /// Of the present slice's budget.
    spent: u64,
    steps_before_slice: u64,
    /// The time to report. The clock itself is also moved where nothing happens, to settle the statistics.
    reached: i128,
    /// How far all probes have been brought.
    known: Known,
    keeper: Option<&'a mut dyn Keeper>,
    /// Whether the run might have gone otherwise so far, had it other kinds of bound.
    shaped_by_bounds: bool,
    /// See [`Survey::traced`].
    traced: i128,
}

impl<'a> Driver<'a> {
    fn new(run: Run<'a>, keeper: Option<&'a mut dyn Keeper>) -> Self {
        let deadlines = Deadlines::new(run.limits, run.program);
        Self {
            run,
            deadlines,
            watch: Watch::new(deadlines.horizon.is_some(), 0),
            steps: 0,
            slices: 0,
            stride: FIRST_STRIDE,
            spent: 0,
            steps_before_slice: 0,
            reached: 0,
            known: Known::Before(0),
            keeper,
            shaped_by_bounds: false,
            traced: -1,
        }
    }

    /// Goes back to the start, but keeps the stride.
    fn rewind(&mut self, deadlines: Deadlines) {
        self.deadlines = deadlines;
        self.watch.restart(0);
        (self.steps, self.slices, self.spent, self.steps_before_slice) = (0, 0, 0, 0);
        (self.reached, self.known, self.shaped_by_bounds, self.traced) = (0, Known::Before(0), false, -1);
    }

    /// Gives the ending, and where the statistics begin unless the run never had an initial state.
    fn complete(&mut self, image: Option<Image<'_>>) -> Result<(Ending, Option<i128>), Abandoned> {
        let start = self.deadlines.warmup.unwrap_or(0);
        if let Some(image) = image {
            self.restore(image)?;
        } else if let Err(cut) = self.call(self.run.program.initialise) {
            return Ok((cut.ending()?, None));
        }
        self.run.machine.recording.begin(self.run.program, &self.run.machine.memory);
        let mut ending = match self.advance().map(|end| self.stop_if_due(end)) {
            Ok(end) => end.into(),
            Err(cut) => cut.ending()?,
        };
        self.offer_image(Some(ending.end));
        let surveyed = self.last_survey(ending.end);
        if let Err(cut) = surveyed.and(self.close_statistics(ending.end)) {
            let failure = cut.ending()?;
            if ending.diagnostic.is_none() {
                (ending, self.reached) = (failure, self.run.machine.now());
            }
        }
        if self.deadlines.warmup.is_some() {
            warmup::reset_statistics(self.run.program, &mut self.run.machine);
        }
        let start = start.min(self.run.machine.now());
        Ok((ending, Some(start)))
    }

    /// Runs through the warm-up and on to the horizon.
    fn advance(&mut self) -> Result<End, Cut> {
        let horizon = match self.deadlines.stop {
            Some(Known::Before(time)) => time - 1,
            Some(Known::Through(time)) => time,
            _ => self.deadlines.horizon.unwrap_or(i128::MAX),
        };
        if let Some(warmup) = self.deadlines.warmup.filter(|&warmup| warmup <= horizon) {
            if self.step_until(warmup - 1)? == End::Quiescent {
                self.shaped_by_bounds = true;
                if self.deadlines.horizon.is_none() {
                    return Ok(End::Quiescent);
                }
            }
            self.end_warmup(warmup)?;
        }
        let end = self.step_until(horizon)?;
        if end == End::Horizon {
            self.reached = horizon.min(self.deadlines.last_instant);
        }
        Ok(end)
    }

    fn stop_if_due(&mut self, end: End) -> End {
        let Some(&time) = self.deadlines.stop.as_ref().and_then(Known::time) else { return end };
        self.run.machine.set_now(time);
        self.reached = time;
        End::Violation
    }

    fn end_warmup(&mut self, warmup: i128) -> Result<(), Cut> {
        self.run.machine.set_now(warmup);
        self.call(self.run.program.settle).inspect_err(|_| self.reached = warmup)?;
        warmup::reset_statistics(self.run.program, &mut self.run.machine);
        self.deadlines.warmup = None;
        Ok(())
    }

    /// Takes the steps up to and at a time.
    fn step_until(&mut self, horizon: i128) -> Result<End, Cut> {
        self.run.machine.set_horizon(horizon);
        loop {
            let steps_left = self.run.limits.steps.map_or(u64::MAX, |most| most.saturating_sub(self.steps));
            let start = Instant::now();
            if !self.spend(steps_left.min(self.stride).min(SLICE.saturating_sub(self.spent)))? {
                return Ok(if self.run.machine.next_timer().is_some() { End::Horizon } else { End::Quiescent });
            }
            if self.run.limits.steps.is_some_and(|most| self.steps >= most) {
                return Err(End::Steps.into());
            }
            let long = start.elapsed() > LONG_STRIDE;
            self.stride = if long { self.stride.div_ceil(2) } else { SLICE.min(2 * self.stride) };
            if self.spent >= SLICE {
                self.end_slice()?;
            } else if long {
                self.tell_progress()?;
            }
        }
    }

    /// Runs the stepping loop, and tells whether it used up its budget.
    fn spend(&mut self, budget: u64) -> Result<bool, Cut> {
        let (budget_at, idle_at) = (header::BUDGET as usize, header::IDLE as usize);
        self.run.machine.memory[budget_at] = budget as i64;
        self.run.machine.memory[idle_at] = 0;
        self.run.machine.recording.steps_in_budget = self.steps + budget;
        let before = self.run.machine.now();
        let outcome = self.call(self.run.program.run);
        let left = self.run.machine.memory[budget_at];
        let spent = budget as i64 - left;
        self.spent += spent as u64;
        self.steps = self.steps.saturating_add_signed(spent - self.run.machine.memory[idle_at]);
        if self.run.machine.now() != before || spent > 0 || outcome.is_err() {
            self.reached = self.run.machine.now();
        }
        outcome.map(|()| left <= 0)
    }

    fn end_slice(&mut self) -> Result<(), Cut> {
        let (spent, now) = (std::mem::take(&mut self.spent), self.run.machine.now());
        let stepped = std::mem::replace(&mut self.steps_before_slice, self.steps) != self.steps;
        self.shaped_by_bounds |= self.watch.is_stalled(self.run.program, now);
        if stepped && self.run.limits.steps.is_some() {
            self.watch.restart(now);
        } else if let Some(zeno) = self.watch.look(self.run.program, &self.run.machine, spent) {
            return Err(Cut::Ended(self.explain_zeno(zeno)?.into()));
        }
        self.slices += 1;
        self.survey_if_due()?;
        self.tell_progress()
    }

    fn tell_progress(&mut self) -> Result<(), Cut> {
        let (program, now) = (self.run.program, self.run.machine.now());
        match (self.run.progress)(Progress { program, now, steps: self.steps, slices: self.slices }) {
            ControlFlow::Continue(()) => {
                self.offer_image(None);
                Ok(())
            }
            ControlFlow::Break(()) => Err(End::Interrupted.into()),
        }
    }

    fn explain_zeno(&mut self, zeno: Zeno) -> Result<Ending, Cut> {
        let (mut ranks, mut rules) = (Vec::new(), BTreeSet::new());
        while ranks.len() < ZENO_SAMPLE {
            self.spend(1)?;
            let rank = self.run.machine.last_to_spend();
            ranks.push(rank);
            rules.extend(self.scene(None).rule_of(rank));
        }
        Ok(self.scene(None).zeno(zeno, &ranks, &rules))
    }

    /// Moves the clock to the end of the time that the statistics cover, and brings the averages up to it.
    fn close_statistics(&mut self, end: End) -> Result<(), Cut> {
        if let (End::Quiescent | End::Horizon, Some(horizon)) = (end, self.deadlines.horizon) {
            let program = self.run.program;
            let horizon_shows = end == End::Horizon
                || !(program.averages.is_empty() && program.places.is_empty() && program.transitions.is_empty());
            if self.deadlines.horizon_is_clamped
                && horizon_shows
                && !program.discrete
                && self.run.may_refine
                && let Some(scale) = program.scale.refined(Remedy::Widen, [0; 2])
            {
                return Err(Cut::Abandoned(Abandoned::Refine(scale)));
            }
            self.run.machine.set_now(horizon);
        }
        self.call(self.run.program.settle)
    }

    fn call(&mut self, function: u32) -> Result<(), Cut> {
        let (program, machine) = (self.run.program, &mut self.run.machine);
        let exit = if machine.exhausted() { Exit::Exhausted } else { self.run.engine.call(function, machine) };
        let site = match exit {
            Exit::Returned => return Ok(()),
            Exit::Overran => return Err(Cut::Abandoned(Abandoned::Overran)),
            Exit::Invalid => return Err(Cut::Abandoned(Abandoned::Invalid)),
            Exit::Exhausted => None,
            Exit::Stopped(site) => Some(&program.sites[site as usize]),
        };
        if let Some(Reason::Feed) = site.map(|site| &site.reason)
            && let Some(obstacle) = machine.feeding.obstacle.take()
        {
            let remedy = obstacle.remedy.filter(|_| self.run.may_refine);
            return Err(Cut::Abandoned(remedy.map_or(Abandoned::Input(obstacle.diagnostic), Abandoned::Refine)));
        }
        let rank = (function == program.run).then(|| machine.memory[header::CURRENT as usize]);
        let scene = self.scene(rank);
        if let Some(Reason::Fault { remedy: Some(remedy), .. }) = site.map(|site| &site.reason)
            && self.run.may_refine
            && let Some(scale) = program.scale.refined(*remedy, [scene.details()[0], scene.details()[1]])
        {
            return Err(Cut::Abandoned(Abandoned::Refine(scale)));
        }
        // Rolling back may use the header, so the message is read from it first.
        let ending = site.map_or_else(|| scene.exhausted(self.run.limits.memory), |site| scene.stop(site));
        self.run.machine.roll_back();
        Err(Cut::Ended(ending.into()))
    }

    fn scene(&self, rank: Option<i64>) -> Scene<'_> {
        Scene { program: self.run.program, machine: &self.run.machine, model: &*self.run.model, rank }
    }

    fn report(self, Ending { end, diagnostic, violated }: Ending, start: Option<i128>) -> Report {
        let Run { program, model, machine, .. } = self.run;
        let stop = self.run.limits.stop.as_ref().and_then(Known::time).filter(|_| end == End::Violation);
        let covered = start.map(|start| start..machine.now());
        let remains = covered.map(|covered| Remains::new(program.clone(), machine, covered));
        Report {
            end,
            time: stop.cloned().unwrap_or_else(|| Decoder(program).time(self.reached)),
            steps: self.steps,
            diagnostics: diagnostic.into_iter().collect(),
            properties: Vec::new(),
            violated,
            remains,
            model,
        }
    }
}
