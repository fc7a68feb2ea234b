//! Runs a model once, and keeps what can be compared.

use crate::check::Failure;
use crate::dice::Dice;
use horolog::hooks::{Chooser, Instance, Record, Recorder};
use horolog::{Error, Hooks, Model, Program, Progress, Report, RunOptions};
use horolog_vm::service::Event;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

/// Waiting is no step, so a run's own bounds may leave it very long. It is interrupted after this many slices.
const MOST_SLICES: u64 = 12;

pub struct Run {
    pub report: Report,
    /// The report, with all of a fault's or a violation's message.
    pub json: Value,
}

/// What the hooks of a run were told.
#[derive(Default)]
pub struct Heard {
    /// Each record and each proposal, in order.
    pub lines: Vec<String>,
    /// How many tokens left, by the name of the place's family and the number of its instance.
    pub departures: HashMap<(String, u64), u64>,
}

#[derive(Clone)]
struct Listener {
    heard: Arc<Mutex<Heard>>,
    places: Vec<String>,
}

/// Chooses at random, whatever the policies say.
pub struct Wilful(pub Dice);

impl Chooser for Wilful {
    fn candidate(&mut self, count: u64, _proposed: u64) -> u64 {
        self.0.below(count.max(1) as usize) as u64
    }

    fn delay(&mut self, least: i128, greatest: Option<i128>, proposed: Option<i128>) -> Option<i128> {
        self.0.pick(&[Some(least), greatest, proposed])
    }

    fn order(&mut self, ready: &[i64], _proposed: usize) -> usize {
        self.0.below(ready.len())
    }
}

pub fn plain(model: &Model, options: &RunOptions) -> Result<Run, Failure> {
    run(model, options, Hooks::default())
}

/// With a recorder, and a chooser that accepts every proposal.
pub fn hooked(model: &Model, options: &RunOptions) -> Result<(Run, Heard), Failure> {
    let heard = Arc::<Mutex<Heard>>::default();
    let listener = |program: &Program| {
        // Only the last attempt is the run.
        *heard.lock().unwrap() = Heard::default();
        Listener { heard: heard.clone(), places: program.places.iter().map(|place| place.family.name()).collect() }
    };
    let hooks = Hooks {
        chooser: Some(&mut |program| Box::new(listener(program))),
        recorder: Some(&mut |program| Box::new(listener(program))),
        ..Hooks::default()
    };
    let run = run(model, options, hooks)?;
    Ok((run, std::mem::take(&mut heard.lock().unwrap())))
}

pub fn run(model: &Model, options: &RunOptions, hooks: Hooks) -> Result<Run, Failure> {
    let progress = &mut |progress: Progress<'_>| {
        if progress.slices() < MOST_SLICES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let hooks = Hooks {
        progress: Some(progress),
        chooser: hooks.chooser.map(|make| make as _),
        recorder: hooks.recorder.map(|make| make as _),
        notice: hooks.notice.map(|tell| tell as _),
        trace: hooks.trace.map(|keep| keep as _),
    };
    let report = model.run_with(options, hooks).map_err(|error: Error| Failure::new("the run has no report", error))?;
    let mut json = serde_json::to_value(&report).expect("a report is JSON");
    json["message"] = json!(report.diagnostic().map(|diagnostic| model.message(diagnostic.clone()).to_string()));
    Ok(Run { report, json })
}

impl Listener {
    fn note(&self, line: String) {
        self.heard.lock().unwrap().lines.push(line);
    }
}

impl Recorder for Listener {
    fn record(&mut self, record: Record<'_>) {
        self.note(format!("{record:?}"));
        if let (Event::Depart, Instance::Dense(instance)) = (record.event, record.instance) {
            let place = (self.places[record.subject as usize].clone(), instance);
            *self.heard.lock().unwrap().departures.entry(place).or_default() += record.value[0] as u64;
        }
    }
}

impl Chooser for Listener {
    fn candidate(&mut self, count: u64, proposed: u64) -> u64 {
        self.note(format!("candidate {proposed} of {count}"));
        proposed
    }

    fn delay(&mut self, least: i128, greatest: Option<i128>, proposed: Option<i128>) -> Option<i128> {
        self.note(format!("delay {proposed:?} in [{least}, {greatest:?}]"));
        proposed
    }

    fn order(&mut self, ready: &[i64], proposed: usize) -> usize {
        self.note(format!("position {proposed} in {ready:?}"));
        proposed
    }
}
