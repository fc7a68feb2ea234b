//! The `explore` command.

use super::arguments::{Engine, Source, seconds, size};
use super::attendant::{self, FIRST_PROGRESS};
use super::{Outcome, Status, output, view};
use crate::explore::{Coverage, End, Search};
use crate::{Error, ExploreOptions, Number};
use clap::{Args, ValueEnum};
use indicatif::{HumanBytes, HumanCount, ProgressBar};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Explore {
    #[command(flatten)]
    source: Source,
    /// How to search: state by state on a grid of ticks, or by zones of time
    #[arg(long, default_value = "auto")]
    method: Method,
    /// Follow each run up to this time only
    #[arg(long, value_name = "T")]
    until: Option<Number>,
    /// Save the run that shows a violation, a fault or a deadlock, for `view --replay` or `run --replay`
    #[arg(long, value_name = "F")]
    counterexample: Option<PathBuf>,
    /// How many threads may search [default: all cores]
    #[arg(long, value_name = "J")]
    jobs: Option<NonZero<usize>>,
    /// Stop at this much memory, as in 500M or 8G [default: three quarters of what is free]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory: Option<usize>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<Number>,
    /// Turn off all reductions, and so visit every state
    #[arg(long)]
    no_reduce: bool,
    /// Turn off only the reduction by symmetry
    #[arg(long)]
    no_symmetry: bool,
    /// What executes the model
    #[arg(long, default_value = "auto")]
    engine: Engine,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    Auto,
    Grid,
    Zones,
}

impl Explore {
    pub fn execute(&self, json: bool) -> Result<Outcome, Error> {
        attendant::listen_for_interrupt();
        let model = self.source.loader().load()?;
        model.warnings_for_exploring().for_each(output::message);
        let (start, mut bar) = (Instant::now(), None);
        let exploration = model.explore_with(&self.options(), |coverage| {
            if start.elapsed() >= FIRST_PROGRESS {
                show(bar.get_or_insert_with(|| attendant::new_bar(false, start.elapsed())), coverage);
            }
            attendant::unless_interrupted()
        });
        bar.iter().for_each(ProgressBar::finish_and_clear);
        let exploration = exploration?;
        let printed = if json { output::json(&exploration) } else { output::text(&exploration) };
        let printed = printed.and_then(|()| match (exploration.counterexample(), &self.counterexample) {
            (Some(_), Some(replay)) if !json => output::text(&view::advice(self.source.files(), replay)),
            (Some(_), None) if !json => output::text(&"\nTo watch this run, save it with `--counterexample F`.\n"),
            _ => Ok(()),
        });
        output::explanations(&model, exploration.diagnostics());
        let status = match exploration.end() {
            End::Violation => Status::Violated,
            End::Fault(_) => Status::Fault,
            _ if exploration.all_hold() => Status::Fine,
            _ => Status::Unknown,
        };
        Ok((status, printed))
    }

    fn options(&self) -> ExploreOptions {
        ExploreOptions {
            method: match self.method {
                Method::Auto => None,
                Method::Grid => Some(Search::Grid),
                Method::Zones => Some(Search::Zones),
            },
            until: self.until.clone(),
            jobs: self.jobs.map(NonZero::get),
            max_memory: self.max_memory,
            time_limit: self.time_limit.as_ref().map(seconds),
            reduce: !self.no_reduce,
            symmetry: !self.no_symmetry,
            engine: self.engine.into(),
            counterexample: self.counterexample.clone(),
        }
    }
}

fn show(bar: &ProgressBar, Coverage { states, waiting, depth, bytes, .. }: Coverage) {
    let (states, waiting, bytes) = (HumanCount(states), HumanCount(waiting), HumanBytes(bytes as u64));
    bar.set_message(format!("{states} states, {waiting} waiting, depth {depth}, {bytes}"));
    bar.tick();
}
