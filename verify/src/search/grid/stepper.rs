//! The edges that leave a state: which processes take turns in it, and when time passes.

use super::answers::Given;
use super::cast::Cast;
use super::findings::Ending;
use super::image::{Change, Subject};
use super::turns::{Taken, Turn, Turns};
use horolog_vm::Diagnostic;
use horolog_vm::conduct::{Conduct, at_point};
use horolog_vm::exploring::{NEVER, turn};

/// The watchers of properties come to rest within this many rounds of turns.
const MOST_SETTLING_ROUNDS: usize = 1 << 10;

/// What an edge stands for.
#[derive(Clone, Default)]
pub struct Trail {
    pub taken: Vec<Taken>,
    pub given: Vec<Given>,
    /// The time that passes after the turns.
    pub passed: i64,
}

/// Hears of each edge.
pub trait Sink {
    /// Whether it wants trails, which cost time.
    const TRACES: bool = false;

    fn edge(&mut self, from: &[i64], changes: &[Change]) -> Result<(), Ending>;

    /// Comes before an edge, and before an [`Ending`].
    fn trail(&mut self, _trail: Trail) {}
}

/// The most that any way of a turn does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Stutters,
    Lingers,
    /// Time cannot pass.
    Steps,
}

/// What some turns in one state come to.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub urgency: Urgency,
    /// The earliest of the stutters.
    alarm: i64,
}

impl Outcome {
    pub const NONE: Self = Self { urgency: Urgency::Stutters, alarm: NEVER };
    pub const STEP: Self = Self { urgency: Urgency::Steps, alarm: NEVER };

    #[inline]
    pub fn include(&mut self, other: Self) {
        *self = Self { urgency: self.urgency.max(other.urgency), alarm: self.alarm.min(other.alarm) };
    }
}

pub struct Stepper<'a> {
    subject: Subject<'a>,
    cast: &'a Cast,
    pub turns: Turns<'a>,
    countdowns: Vec<u32>,
    changes: Vec<Change>,
}

impl<'a> Stepper<'a> {
    pub fn new(subject: Subject<'a>, cast: &'a Cast, turns: Turns<'a>) -> Self {
        Self { subject, cast, turns, countdowns: subject.countdowns(), changes: Vec::new() }
    }

    /// The edges from an image of zeros to the initial states.
    pub fn starts<S: Sink>(&mut self, sink: &mut S) -> Result<(), Ending> {
        self.turns.load(&vec![0; self.subject.image_words()]);
        self.turns.each_way(|turns| {
            let outcome = turns.take(None);
            turns.take_back(None, &mut self.changes);
            if S::TRACES {
                sink.trail(Trail { given: turns.given(), ..Trail::default() });
            }
            if outcome? == Turn::Dropped { Ok(()) } else { sink.edge(turns.image(), &self.changes) }
        })
    }

    /// All the edges from a state, with a turn for each process.
    pub fn successors<S: Sink>(&mut self, image: &[i64], sink: &mut S) -> Result<(), Ending> {
        let mut all = Outcome::NONE;
        self.turns.load(image);
        for process in self.cast.first(|word| image[word as usize]) {
            all.include(self.turn(process, sink)?);
            if all.urgency != Urgency::Stutters {
                return Ok(());
            }
        }
        for &process in &self.cast.steppers {
            all.include(self.turn(process, sink)?);
        }
        self.end_instant(all, sink).map(drop)
    }

    /// The edges by one process from the loaded state.
    pub fn turn<S: Sink>(&mut self, process: u32, sink: &mut S) -> Result<Outcome, Ending> {
        let (mut all, only_stops) = (Outcome::NONE, self.cast.roles[process as usize].is_invariant);
        let writes = writes_of(self.subject, self.cast, process, self.turns.image());
        self.turns.each_way(|turns| {
            let outcome = turns.take(Some(process));
            turns.take_back(writes, &mut self.changes);
            if matches!(outcome, Ok(Turn::Returned { spent }) if only_stops || !spent && self.changes.is_empty()) {
                all.include(Outcome { alarm: turns.said(turn::ALARM), ..Outcome::NONE });
                return Ok(());
            }
            if S::TRACES {
                sink.trail(Trail { taken: vec![turns.taken(process)], given: turns.given(), passed: 0 });
            }
            let urgency = if turns.said(turn::LINGERS) == 0 { Urgency::Steps } else { Urgency::Lingers };
            all.include(Outcome { urgency, ..Outcome::NONE });
            if outcome? == Turn::Dropped { Ok(()) } else { sink.edge(turns.image(), &self.changes) }
        })?;
        Ok(all)
    }

    /// Comes last in the loaded state, given what all its turns came to. Tells whether it is a deadlock.
    pub fn end_instant<S: Sink>(&mut self, Outcome { urgency, alarm }: Outcome, sink: &mut S) -> Result<bool, Ending> {
        if urgency == Urgency::Steps {
            return Ok(false);
        }
        let Self { subject, cast, turns, countdowns, changes } = self;
        let alarm = if urgency == Urgency::Lingers { subject.quantum().min(alarm) } else { alarm };
        let mut deadlock = false;
        turns.findings.settles = true;
        turns.each_way(|turns| {
            let (mut trail, mut undo) = (Trail::default(), Vec::new());
            let rest = settle(*subject, cast, turns, S::TRACES.then_some(&mut trail.taken), &mut undo);
            let wait = rest.as_ref().ok().and_then(|rest| Some(alarm.min((*rest)?).max(1)));
            deadlock |= wait == Some(NEVER);
            let wait = wait.filter(|&wait| wait != NEVER);
            // A last state lasts for ever, and a run judges its properties past any horizon.
            let wait = wait.filter(|&wait| pass_time(*subject, turns, countdowns, wait, changes) || alarm == NEVER);
            // What the watchers wrote is part of the edge, unless time has changed it again.
            let timed = changes.len();
            changes.extend(undo.iter().map(|&(word, _)| (word, turns.image()[word as usize])));
            changes.rotate_left(timed);
            undo.iter().rev().for_each(|&(word, value)| turns.set(word, value));
            if S::TRACES {
                sink.trail(Trail { given: turns.given(), passed: wait.unwrap_or(0), ..trail });
            }
            rest?;
            wait.map_or(Ok(()), |_| sink.edge(turns.image(), changes))
        })?;
        Ok(deadlock)
    }
}

/// The addresses that a turn can write, if they are known.
#[inline]
fn writes_of<'a>(subject: Subject<'a>, cast: &Cast, process: u32, image: &[i64]) -> Option<&'a [u32]> {
    let Conduct::Touches(footprints) = subject.exploring.conducts.get(process as usize)? else { return None };
    Some(&at_point(footprints, || image[cast.roles[process as usize].point as usize])?.writes)
}

/// Gives the watchers of properties turns until all stutter, and lists the words that they overwrite in the image. Gives their earliest
/// alarm, unless the run is dropped.
fn settle(
    subject: Subject<'_>,
    cast: &Cast,
    turns: &mut Turns<'_>,
    mut taken: Option<&mut Vec<Taken>>,
    undo: &mut Vec<Change>,
) -> Result<Option<i64>, Ending> {
    let mut changes = Vec::new();
    for _ in 0..MOST_SETTLING_ROUNDS {
        let (mut alarm, mut at_rest) = (NEVER, true);
        for &process in &cast.settled {
            let writes = writes_of(subject, cast, process, turns.image());
            let outcome = turns.take(Some(process));
            turns.take_back(writes, &mut changes);
            if changes.is_empty() && matches!(outcome, Ok(Turn::Returned { spent: false })) {
                alarm = alarm.min(turns.said(turn::ALARM));
                continue;
            }
            taken.iter_mut().for_each(|taken| taken.push(turns.taken(process)));
            if outcome? == Turn::Dropped {
                return Ok(None);
            }
            at_rest = false;
            for &(word, value) in &changes {
                undo.push((word, turns.image()[word as usize]));
                turns.set(word, value);
            }
        }
        if at_rest {
            return Ok(Some(alarm));
        }
    }
    turns.findings.uncovered.get_or_insert(Diagnostic::warning("the watcher of a property does not come to rest"));
    Ok(None)
}

/// Lists what a wait changes. Tells whether it ends within the horizon.
fn pass_time(
    subject: Subject<'_>,
    turns: &Turns<'_>,
    countdowns: &[u32],
    wait: i64,
    changes: &mut Vec<Change>,
) -> bool {
    let image = turns.image();
    let running = countdowns.iter().filter(|&&word| image[word as usize] > 0);
    changes.clear();
    changes.extend(running.map(|&word| (word, (image[word as usize] - wait).max(0))));
    subject.horizon.is_none_or(|horizon| {
        let elapsed = image[subject.elapsed_word()].saturating_add(wait);
        changes.push((subject.elapsed_word() as u32, elapsed));
        elapsed <= horizon
    })
}
