//! The edges that leave a state: which processes take turns in it, and when time passes.

use super::answers::Given;
use super::findings::Ending;
use super::image::{Change, Subject};
use super::turns::{Taken, Turn, Turns};
use horolog_vm::Diagnostic;
use horolog_vm::exploring::{NEVER, Standing, turn};
use horolog_vm::program::ProcessKind;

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

#[derive(Clone, Copy)]
enum Precedence {
    /// It only stops or stutters, so where it waits is not kept.
    Invariant,
    Always,
    /// While this word, its point, is 0.
    AtStart(u32),
}

pub struct Stepper<'a> {
    subject: Subject<'a>,
    pub turns: Turns<'a>,
    first: Vec<(u32, Precedence)>,
    settled: Vec<u32>,
    countdowns: Vec<u32>,
    changes: Vec<Change>,
    /// The earliest of the stutters in this state.
    alarm: i64,
}

/// The numbers of the processes that step in any order.
pub fn steppers(subject: Subject<'_>) -> Vec<u32> {
    numbers(subject, |standing| matches!(standing, Standing::Step | Standing::Cycle))
}

fn numbers(subject: Subject<'_>, wanted: impl Fn(Standing) -> bool) -> Vec<u32> {
    let families = subject.program.processes.iter().zip(&subject.exploring.standings);
    let families = families.filter(|(_, standing)| wanted(**standing));
    families.flat_map(|(process, _)| process.first..process.first + process.count).collect()
}

impl<'a> Stepper<'a> {
    pub fn new(subject: Subject<'a>, turns: Turns<'a>) -> Self {
        let mut first = Vec::new();
        for (process, standing) in subject.program.processes.iter().zip(&subject.exploring.standings) {
            let precedence = |instance: u32| match standing {
                Standing::First if process.kind == ProcessKind::Invariant => Some(Precedence::Invariant),
                Standing::First => Some(Precedence::Always),
                Standing::Cycle => {
                    Some(Precedence::AtStart(subject.word_at(process.point.base + instance * process.point.stride)))
                }
                Standing::Step | Standing::Settled => None,
            };
            first.extend((0..process.count).filter_map(|at| Some((process.first + at, precedence(at)?))));
        }
        let settled = numbers(subject, |standing| standing == Standing::Settled);
        Self { subject, turns, first, settled, countdowns: subject.countdowns(), changes: Vec::new(), alarm: NEVER }
    }

    /// The edges from an image of zeros to the initial states.
    pub fn starts<S: Sink>(&mut self, sink: &mut S) -> Result<(), Ending> {
        self.turns.load(&vec![0; self.subject.image_words()]);
        self.turns.each_way(|turns| {
            let outcome = turns.take(None);
            turns.take_back(&mut self.changes);
            if S::TRACES {
                sink.trail(Trail { given: turns.given(), ..Trail::default() });
            }
            if outcome? == Turn::Dropped { Ok(()) } else { sink.edge(turns.image(), &self.changes) }
        })
    }

    /// All the edges from the loaded state. Tells whether it is a deadlock.
    pub fn successors<S: Sink>(&mut self, steppers: &[u32], sink: &mut S) -> Result<bool, Ending> {
        if self.precede(sink)? {
            return Ok(false);
        }
        let mut urgency = Urgency::Stutters;
        for &process in steppers {
            urgency = urgency.max(self.step(process, sink)?);
        }
        self.end_instant(urgency, sink)
    }

    /// Comes first in each state. Tells whether some process has taken the only step.
    #[inline]
    pub fn precede<S: Sink>(&mut self, sink: &mut S) -> Result<bool, Ending> {
        self.alarm = NEVER;
        for at in 0..self.first.len() {
            let urgency = match self.first[at] {
                (_, Precedence::AtStart(point)) if self.turns.image()[point as usize] != 0 => continue,
                (process, precedence) => self.turn(process, matches!(precedence, Precedence::Invariant), sink)?,
            };
            if urgency != Urgency::Stutters {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    pub fn step<S: Sink>(&mut self, process: u32, sink: &mut S) -> Result<Urgency, Ending> {
        self.turn(process, false, sink)
    }

    fn turn<S: Sink>(&mut self, process: u32, only_stops: bool, sink: &mut S) -> Result<Urgency, Ending> {
        let mut urgency = Urgency::Stutters;
        self.turns.each_way(|turns| {
            let outcome = turns.take(Some(process));
            turns.take_back(&mut self.changes);
            if matches!(outcome, Ok(Turn::Returned { spent }) if only_stops || !spent && self.changes.is_empty()) {
                self.alarm = self.alarm.min(turns.said(turn::ALARM));
                return Ok(());
            }
            if S::TRACES {
                sink.trail(Trail { taken: vec![turns.taken(process)], given: turns.given(), passed: 0 });
            }
            urgency = urgency.max(if turns.said(turn::LINGERS) == 0 { Urgency::Steps } else { Urgency::Lingers });
            if outcome? == Turn::Dropped { Ok(()) } else { sink.edge(turns.image(), &self.changes) }
        })?;
        Ok(urgency)
    }

    /// Comes last in a state, given the greatest urgency of its steps. Tells whether it is a deadlock.
    pub fn end_instant<S: Sink>(&mut self, urgency: Urgency, sink: &mut S) -> Result<bool, Ending> {
        if urgency == Urgency::Steps {
            return Ok(false);
        }
        let Self { subject, turns, settled, countdowns, changes, alarm, .. } = self;
        let alarm = if urgency == Urgency::Lingers { subject.quantum().min(*alarm) } else { *alarm };
        let mut deadlock = false;
        turns.findings.settles = true;
        turns.each_way(|turns| {
            let (mut trail, mut undo) = (Trail::default(), Vec::new());
            let rest = settle(turns, settled, S::TRACES.then_some(&mut trail.taken), &mut undo);
            let wait = rest.as_ref().ok().and_then(|rest| Some(alarm.min((*rest)?).max(1)));
            deadlock |= wait == Some(NEVER);
            let wait = wait.filter(|&wait| wait != NEVER && pass_time(*subject, turns, countdowns, wait, changes));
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

/// Gives processes turns until all stutter, and lists the words that they overwrite in the image. Gives their earliest
/// alarm, unless the run is dropped.
fn settle(
    turns: &mut Turns<'_>,
    processes: &[u32],
    mut taken: Option<&mut Vec<Taken>>,
    undo: &mut Vec<Change>,
) -> Result<Option<i64>, Ending> {
    let mut changes = Vec::new();
    for _ in 0..MOST_SETTLING_ROUNDS {
        let (mut alarm, mut at_rest) = (NEVER, true);
        for &process in processes {
            let outcome = turns.take(Some(process));
            turns.take_back(&mut changes);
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
