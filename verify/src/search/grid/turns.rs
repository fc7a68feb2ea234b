//! Runs turns on a machine, tells what each changed, and takes it back.

use super::answers::{Answers, Given, MOST_SEQUENCES, Next};
use super::findings::{Ending, Findings};
use super::image::{Change, Subject};
use crate::search::TOO_MANY_CHOICES;
use horolog_vm::exploring::{NEVER, TURN_BUDGET, turn};
use horolog_vm::program::Reason;
use horolog_vm::{Diagnostic, Engine, Exit, Machine, header};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Returned {
        spent: bool,
    },
    /// The run has halted, or cannot be followed.
    Dropped,
}

/// A turn that was no stutter.
#[derive(Clone, Debug)]
pub struct Taken {
    pub process: u32,
    pub merged: u32,
    /// How many answers the edge had had by its end.
    pub answers: usize,
}

pub struct Turns<'a> {
    subject: Subject<'a>,
    engine: Box<dyn Engine + Send>,
    machine: Machine,
    answers: Answers,
    /// The words before the state, as they are between turns.
    surroundings: Vec<i64>,
    /// The state that turns start from. Between them, memory holds it too.
    image: Vec<i64>,
    pub findings: Findings,
    /// `None` once the search is over, and turns only retrace it.
    pub stop: Option<&'a AtomicBool>,
}

impl<'a> Turns<'a> {
    pub fn new(subject: Subject<'a>, engine: Box<dyn Engine + Send>, memory: usize) -> Result<Self, Ending> {
        let (mut machine, answers) = (Machine::new(subject.program, 0, 0, memory), Answers::new(subject.quantum()));
        if machine.exhausted() {
            return Err(Ending::OutOfMemory);
        }
        machine.set_chooser(Box::new(answers.clone()));
        let surroundings = machine.memory.words()[..subject.program.state.start as usize].to_vec();
        let image = vec![0; subject.image_words()];
        Ok(Self {
            subject,
            engine,
            machine,
            answers,
            surroundings,
            image,
            findings: Findings::default(),
            stop: Some(subject.stop),
        })
    }

    pub fn image(&self) -> &[i64] {
        &self.image
    }

    #[inline]
    pub fn set(&mut self, word: u32, value: i64) {
        self.image[word as usize] = value;
        if (word as usize) < self.subject.elapsed_word() {
            self.machine.memory[(self.subject.program.state.start + word) as usize] = value;
        }
    }

    pub fn load(&mut self, image: &[i64]) {
        (0..).zip(image).for_each(|(word, &value)| self.set(word, value));
    }

    /// One of the words of [`turn`].
    pub fn said(&self, word: u32) -> i64 {
        self.machine.memory[(self.subject.exploring.turn + word) as usize]
    }

    pub fn given(&self) -> Vec<Given> {
        self.answers.given()
    }

    pub fn taken(&self, process: u32) -> Taken {
        Taken { process, merged: self.said(turn::MERGED) as u32, answers: self.given().len() }
    }

    /// Gives a process a turn, or with `None` runs `initialise`. [`Self::take_back`] must follow.
    #[inline]
    pub fn take(&mut self, process: Option<u32>) -> Result<Turn, Ending> {
        if self.stop.is_some_and(|stop| stop.load(Relaxed)) {
            return Err(Ending::Interrupted);
        }
        let (program, words) = (self.subject.program, self.machine.memory.words_mut());
        let said = &mut words[self.subject.exploring.turn as usize..][..turn::WORDS as usize];
        said.fill(0);
        said[turn::ALARM as usize] = NEVER;
        let budget = if process.is_some() { TURN_BUDGET } else { i64::MAX };
        words[header::BUDGET as usize] = budget;
        words[header::CURRENT as usize] = process.unwrap_or(0).into();
        let exit = self.engine.call(process.map_or(program.initialise, |_| program.run), &mut self.machine);
        while let Some(sample) = self.machine.samples.pop() {
            self.findings.observe(sample, &self.subject.exploring.samples);
        }
        match exit {
            Exit::Returned => Ok(Turn::Returned { spent: self.machine.memory[header::BUDGET as usize] != budget }),
            exit => self.recover(exit),
        }
    }

    #[cold]
    fn recover(&mut self, exit: Exit) -> Result<Turn, Ending> {
        let program = self.subject.program;
        let details = [0, 1].map(|word| self.machine.memory[(header::DETAILS + word) as usize]);
        let said = [turn::ALARM, turn::LINGERS, turn::MERGED].map(|word| (word, self.said(word)));
        let is_spent = self.machine.memory[header::BUDGET as usize] <= 0;
        self.machine.roll_back();
        self.machine.clear_heap(program);
        self.machine.memory.words_mut()[..self.surroundings.len()].copy_from_slice(&self.surroundings);
        for (word, value) in said {
            self.machine.memory[(self.subject.exploring.turn + word) as usize] = value;
        }
        let uncovered = match exit {
            Exit::Exhausted => return Err(Ending::OutOfMemory),
            Exit::Stopped(site) => match &program.sites[site as usize].reason {
                Reason::Halt => {
                    self.findings.unanswered |= details[0];
                    return Ok(Turn::Dropped);
                }
                Reason::Uncovered { title, help } => {
                    Diagnostic::warning(title).at(program.sites[site as usize].span).help(help)
                }
                reason => {
                    let remedy = if let Reason::Fault { remedy, .. } = reason { *remedy } else { None };
                    let scale = remedy.and_then(|remedy| program.scale.refined(remedy, details));
                    return Err(scale.map_or(Ending::Stopped { site, detail: details[0] }, Ending::Refine));
                }
            },
            _ => Diagnostic::warning("the engine could not finish a step"),
        };
        self.findings.uncovered.get_or_insert(uncovered);
        if is_spent { Err(Ending::Endless) } else { Ok(Turn::Dropped) }
    }

    /// Undoes a turn, and lists what it had changed. `writes` are the addresses that it can have written, if known.
    #[inline]
    pub fn take_back(&mut self, writes: Option<&[u32]>, changes: &mut Vec<Change>) {
        let (first, words) = (self.subject.program.state.start, self.subject.elapsed_word());
        let (state, image) = (&mut self.machine.memory.words_mut()[first as usize..][..words], &self.image[..words]);
        changes.clear();
        let unchanged = writes.is_none() && state == image;
        let mut restore = |word: u32| {
            let (now, before) = (&mut state[word as usize], image[word as usize]);
            if *now != before {
                changes.push((word, std::mem::replace(now, before)));
            }
        };
        match writes {
            Some(writes) => writes.iter().for_each(|address| restore(address - first)),
            None if unchanged => {}
            None => (0..words as u32).for_each(restore),
        }
        debug_assert!(state == image, "a turn has written outside its footprint");
    }

    /// Runs `attempt` once for each sequence of answers to the questions of the turns that it takes.
    #[inline]
    pub fn each_way(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<(), Ending>) -> Result<(), Ending> {
        loop {
            attempt(self).inspect_err(|_| self.answers.reset())?;
            match self.answers.advance() {
                Next::Another => {}
                Next::Done => return Ok(()),
                Next::TooMany(site) => {
                    let title = format!("one step can go more than {MOST_SEQUENCES} ways");
                    self.refuse_answers(
                        [&title, "narrow its choices, or search long delays with `--method zones`"],
                        site,
                    );
                    return Ok(());
                }
                Next::Endless(site) => {
                    self.refuse_answers(TOO_MANY_CHOICES, site);
                    return Err(Ending::Endless);
                }
            }
        }
    }

    #[cold]
    fn refuse_answers(&mut self, [title, help]: [&str; 2], site: Option<usize>) {
        let program = self.subject.program;
        let process =
            program.process_of(self.machine.memory[header::CURRENT as usize]).map(|(process, _)| process.span);
        let mut warning = Diagnostic::warning(title).help(help);
        if let Some(span) = site.and_then(|site| program.choices.get(site).copied()).or(process) {
            warning = warning.at(span);
        }
        self.findings.uncovered.get_or_insert(warning);
    }
}
