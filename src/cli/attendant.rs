//! Looks after the user during a run: shows progress, warns of a run without end, and hears Ctrl-C.

use super::{Status, output};
use crate::{Diagnostic, Model, Progress, RunOptions};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub const FIRST_PROGRESS: Duration = Duration::from_millis(500);
const NEXT_PROGRESS: Duration = Duration::from_millis(100);
const SUSPICIOUSLY_LONG: Duration = Duration::from_secs(1);
const BAR_LENGTH: u64 = 1000;
const BOUND_IT: &str = "bound it with `--until T` or `--steps N`, or press Ctrl-C for the report so far";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Attendant<'a> {
    options: &'a RunOptions,
    start: Instant,
    next_progress: Duration,
    owes_warning: bool,
    /// Whether `--steps` is the only bound, and has not been warned of.
    counts_on_steps: bool,
    /// The count of steps, and when it was first seen.
    last_step: (u64, Duration),
    /// It draws on a terminal only.
    bar: Option<ProgressBar>,
}

impl<'a> Attendant<'a> {
    pub fn new(model: &Model, options: &'a RunOptions) -> Self {
        listen_for_interrupt();
        let mut owes_warning = !is_bounded(options) && !model.is_passive();
        if owes_warning && let Some(span) = model.endless() {
            let warning = Diagnostic::warning("this run may never end").label(span, "this goes on for ever");
            output::message(&model.message(warning.help(BOUND_IT)));
            owes_warning = false;
        }
        Self {
            options,
            start: Instant::now(),
            next_progress: FIRST_PROGRESS,
            owes_warning,
            counts_on_steps: options.steps.is_some() && options.until.is_none(),
            last_step: (0, Duration::ZERO),
            bar: None,
        }
    }

    pub fn attend(&mut self, progress: Progress<'_>) -> ControlFlow<()> {
        let elapsed = self.start.elapsed();
        if elapsed >= self.next_progress {
            self.next_progress = elapsed + NEXT_PROGRESS;
            let bar = self.bar.get_or_insert_with(|| new_bar(is_bounded(self.options), elapsed));
            if elapsed >= SUSPICIOUSLY_LONG && std::mem::take(&mut self.owes_warning) {
                let warning = Diagnostic::warning("this run is still going, and may never end").help(BOUND_IT);
                bar.suspend(|| output::message(&warning.into()));
            }
            if progress.steps() != self.last_step.0 {
                self.last_step = (progress.steps(), elapsed);
            } else if elapsed - self.last_step.1 >= SUSPICIOUSLY_LONG && std::mem::take(&mut self.counts_on_steps) {
                let warning = Diagnostic::warning("this run only waits, so it may never reach `--steps`");
                bar.suspend(|| output::message(&warning.help("bound it with `--until T`").into()));
            }
            show(bar, self.options, progress);
        }
        unless_interrupted()
    }
}

impl Drop for Attendant<'_> {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

pub fn listen_for_interrupt() {
    // Where no handler can be set, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Status::Interrupted as i32);
        }
    });
}

pub fn unless_interrupted() -> ControlFlow<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn is_bounded(options: &RunOptions) -> bool {
    options.until.is_some() || options.steps.is_some()
}

pub fn new_bar(is_bounded: bool, elapsed: Duration) -> ProgressBar {
    let template =
        if is_bounded { "{bar:24} {percent:>3}%  {elapsed}  {wide_msg}" } else { "{spinner} {elapsed}  {wide_msg}" };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(BAR_LENGTH).with_style(style).with_elapsed(elapsed)
}

fn show(bar: &ProgressBar, options: &RunOptions, progress: Progress<'_>) {
    let (time, steps) = (progress.time().to_f64(), progress.steps());
    let of_time = options.until.as_ref().map_or(0.0, |until| time / until.to_f64());
    let of_steps = options.steps.map_or(0.0, |most| steps as f64 / most as f64);
    bar.set_position((of_time.max(of_steps) * BAR_LENGTH as f64) as u64);
    bar.set_message(format!("time {}, {} steps", time as f32, HumanCount(steps)));
}
