//! Runs the model that was recorded, on a thread of its own, and hands over what happens in it.

use super::Contents;
use super::choice::{Answer, Asking, Decider, Question};
use super::happening::{Happening, What};
use super::script::Script;
use crate::compiled::lock;
use crate::course::{Attempt, Course};
use crate::hooks::{Occasion, Record, Recorder};
use crate::{Error, Hooks, Model, Program, Report, RunOptions};
use horolog_compiler::Options;
use horolog_vm::run::Run;
use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

/// A batch is sent once it has this many happenings and a step is over, or else when it has the next number.
const BATCH: usize = 2048;
const LONGEST_BATCH: usize = 8 * BATCH;
const BATCHES_AHEAD: usize = 4;

pub(super) struct Batch {
    pub program: Arc<Program>,
    pub happenings: VecDeque<Happening>,
}

pub(super) struct Twin {
    pub batches: Receiver<Batch>,
    thread: JoinHandle<Result<Report, Error>>,
}

impl Twin {
    pub fn start(model: &Arc<Model>, contents: &Arc<Contents>, options: &RunOptions) -> Result<Self, Error> {
        let (model, contents, options) = (model.clone(), contents.clone(), options.clone());
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let run =
            move || model.follow(&mut Telling { model: &model, contents, sender, told: 0 }, &options, Hooks::default());
        let thread = thread::Builder::new().spawn(run);
        Ok(Self { batches, thread: thread.map_err(|cause| Error::Options(format!("cannot start a thread: {cause}")))? })
    }

    /// If it has more to tell, it is interrupted.
    pub fn finish(self) -> Result<Report, Error> {
        drop(self.batches);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

struct Telling<'a> {
    model: &'a Model,
    contents: Arc<Contents>,
    sender: SyncSender<Batch>,
    /// By earlier attempts. Another scale changes nothing that happens, so as many are then passed over.
    told: u64,
}

struct Teller {
    batch: Batch,
    /// `None` once no one listens. The report keeps the teller, and must not keep the channel open.
    sender: Option<SyncSender<Batch>>,
    script: Option<Script>,
    heard: u64,
    told: u64,
    /// The count of steps at the last effect.
    steps: u64,
}

/// Lends the teller to a machine as its recorder.
struct Hearing(Arc<Mutex<Teller>>);

impl Course for Telling<'_> {
    fn prepare(&mut self, _: &Model, lowering: &mut Options) -> Result<(), Error> {
        self.contents.prepare_to_compare(lowering);
        Ok(())
    }

    fn complete(&mut self, mut run: Run<'_>, _: &Options) -> Attempt {
        let (program, may_refine) = (run.program, run.may_refine);
        let script = self.contents.script.as_ref().map(|choices| Script::new(program, choices));
        let batch = Batch { program: program.clone(), happenings: VecDeque::new() };
        let teller = Teller { batch, sender: Some(self.sender.clone()), script, heard: 0, told: self.told, steps: 0 };
        let teller = Arc::new(Mutex::new(teller));
        run.machine.set_chooser(Asking::chooser(&teller, self.contents.orders(program)));
        run.machine.add_recorder(Box::new(Hearing(teller.clone())));
        let outcome = run.complete_unless(|_| lock(&teller).should_stop());
        let mut teller = lock(&teller);
        teller.send();
        (self.told, teller.sender) = (teller.told, None);
        match teller.script.take().and_then(|script| script.trouble) {
            Some(trouble) => trouble.resolve(self.model, may_refine),
            None => Ok(outcome),
        }
    }
}

impl Teller {
    fn is_astray(&self) -> bool {
        self.script.as_ref().is_some_and(|script| script.trouble.is_some())
    }

    fn tell(&mut self, happening: Happening) {
        self.heard += 1;
        if self.heard <= self.told || self.is_astray() {
            return;
        }
        let begins_step = match &happening.what {
            What::Effect(effect) => std::mem::replace(&mut self.steps, effect.steps) != effect.steps,
            What::Decision(_) => false,
        };
        if self.batch.happenings.len() >= if begins_step { BATCH } else { LONGEST_BATCH } {
            self.send();
        }
        self.told = self.heard;
        self.batch.happenings.push_back(happening);
    }

    fn send(&mut self) {
        let next =
            Batch { program: self.batch.program.clone(), happenings: VecDeque::with_capacity(BATCH + BATCH / 8) };
        let batch = std::mem::replace(&mut self.batch, next);
        self.sender.take_if(|sender| sender.send(batch).is_err());
    }

    /// A run that only waits fills no batch, and must still find out that no one listens.
    fn should_stop(&mut self) -> bool {
        let empty = Batch { program: self.batch.program.clone(), happenings: VecDeque::new() };
        self.sender.take_if(|sender| sender.send(empty).is_err());
        self.sender.is_none() || self.is_astray()
    }
}

impl Decider for Teller {
    fn decide(&mut self, at: Occasion, question: Question<'_>, proposed: Answer) -> Answer {
        let answer = self.script.as_mut().map_or(proposed, |script| script.decide(at, question, proposed));
        self.tell(Happening::of_decision(&self.batch.program, at, question.decision(answer)));
        answer
    }
}

impl Recorder for Hearing {
    fn record(&mut self, record: Record<'_>) {
        lock(&self.0).tell(Happening::of_record(record));
    }
}
