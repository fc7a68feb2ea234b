//! One search from the start, at one precision.

use super::edges::{Outcome, Stepper};
use super::extremes::Sightings;
use super::label::{Label, Leg};
use super::precision::{Need, Precision};
use super::retrace::Retraced;
use super::setting::Setting;
use super::store::Store;
use super::times::Cut;
use super::worker::{Expansion, Worker};
use super::{growth, real_way};
use crate::search::crew::Crew;
use crate::search::tally::{Observed, UNBOUNDED};
use crate::search::{Brief, Coverage, End, Path, Survey, TOO_MANY_CHOICES};
use horolog_vm::program::Reason;
use horolog_vm::{Diagnostic, Program, Scale, Span};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// States are expanded so many at a time, side by side, and what they lead to is then stored in order.
const BATCH: usize = 256;
/// A batch takes no further state once it has so many outcomes.
const FULL_BATCH: usize = 1 << 14;
/// Fewer states than this are not worth another thread.
const SMALL_SHARE: usize = 16;
/// The time between reports of progress.
const PULSE: Duration = Duration::from_millis(10);

pub struct Round<'a> {
    setting: &'a Setting<'a>,
    precision: &'a Precision,
    crew: &'a Crew,
    brief: Brief<'a>,
    pub next_precision: Precision,
    /// The greatest length of time that has been seen.
    longest: i64,
    may_restart: bool,
    is_abandoned: bool,
    /// A way through canonical states could not be put in real indices, so the search must do without symmetry.
    pub has_lost_way: bool,
    /// A finding at a part of ε. A run's properties see no such instant, so a plainer one is looked for first.
    faint: Option<End>,
    workers: Vec<Worker<'a>>,
    store: Store,
    pub sightings: Sightings,
    pub survey: Survey,
}

impl<'a> Round<'a> {
    pub fn new(
        setting: &'a Setting<'a>,
        precision: &'a Precision,
        crew: &'a Crew,
        brief: Brief<'a>,
        may_restart: bool,
    ) -> Self {
        Self {
            setting,
            precision,
            crew,
            brief,
            next_precision: precision.clone(),
            longest: 0,
            may_restart,
            is_abandoned: false,
            has_lost_way: false,
            faint: None,
            workers: Vec::new(),
            store: Store::default(),
            sightings: Sightings::default(),
            survey: Survey::default(),
        }
    }

    pub fn must_restart(&self) -> bool {
        self.may_restart && self.next_precision != *self.precision
    }

    pub fn search(&mut self) {
        let starts = self.expand(&[None]);
        self.absorb(starts);
        let (mut next, mut level_end, mut patience) = (0, self.store.nodes.len(), usize::MAX);
        let mut reported = Instant::now();
        while matches!(self.survey.end, End::Complete)
            && !self.is_abandoned
            && next < self.store.nodes.len().min(patience)
        {
            if next == level_end {
                (level_end, self.survey.coverage.depth) = (self.store.nodes.len(), self.survey.coverage.depth + 1);
            }
            let waiting = (next..level_end).filter(|&node| self.store.nodes[node].zone.is_some());
            let batch: Vec<_> = waiting.take(BATCH).map(|node| Some(node as u32)).collect();
            let expansions = self.expand(&batch);
            next = expansions.last().and_then(|last| last.from).map_or(level_end, |last| last as usize + 1);
            self.absorb(expansions);
            // Going on for a while finds more of what the next round needs, or a plainer finding.
            if self.must_restart() || self.faint.is_some() {
                patience = patience.min(next + next / 2 + 4 * BATCH);
            }
            let Store { nodes, states, .. } = &self.store;
            let (waiting, bytes) = ((nodes.len() - next) as u64, self.store.bytes());
            self.survey.coverage = Coverage { states: *states, waiting, bytes, ..self.survey.coverage };
            if matches!(self.survey.end, End::Complete) && waiting > 0 {
                if bytes > self.brief.memory || nodes.len() >= u32::MAX as usize / 2 {
                    self.survey.end = End::OutOfMemory(self.growing());
                }
                if reported.elapsed() >= PULSE {
                    reported = Instant::now();
                    (self.brief.progress)(self.survey.coverage);
                }
            }
        }
        if let Some(faint) = self.faint.take().filter(|_| !matches!(self.survey.end, End::Stopped { .. })) {
            self.survey.end = faint;
        }
    }

    /// Gives the expansions up to the one that fills the batch, whatever else the threads have done by then.
    fn expand(&mut self, batch: &[Option<u32>]) -> Vec<Expansion> {
        let threads = (batch.len() / SMALL_SHARE).clamp(1, self.crew.size());
        while self.workers.len() < threads {
            let mut stepper = Stepper::new(self.setting, self.precision);
            stepper.executor.stop = Some(self.brief.stop);
            self.workers.push(Worker::new(stepper));
        }
        let weight = |expansion: &Expansion| if expansion.is_ominous { FULL_BATCH } else { expansion.found.len() };
        let (store, taken, load) = (&self.store, AtomicUsize::new(0), AtomicUsize::new(0));
        self.crew.each(&mut self.workers[..threads], |worker| {
            while load.load(Relaxed) < FULL_BATCH
                && let Some(&from) = batch.get(taken.fetch_add(1, Relaxed))
            {
                let expansion = worker.expand(from, store);
                load.fetch_add(weight(&expansion), Relaxed);
                worker.done.push(expansion);
            }
        });
        let mut all: Vec<_> = self.workers.iter_mut().flat_map(|worker| worker.done.drain(..)).collect();
        all.sort_by_key(|expansion| expansion.from);
        let mut room = FULL_BATCH;
        all.retain(|expansion| {
            let left = room.saturating_sub(weight(expansion));
            std::mem::replace(&mut room, left) > 0
        });
        all
    }

    fn absorb(&mut self, mut expansions: Vec<Expansion>) {
        let needs: Vec<_> = expansions.iter_mut().flat_map(|expansion| expansion.needs.drain(..)).collect();
        // A way that waits for a wider range has been dropped.
        if !self.may_restart && needs.iter().any(|need| matches!(need, Need::Wider(_))) {
            self.give_up_precision();
        }
        self.longest = expansions.iter().map(|expansion| expansion.longest).fold(self.longest, i64::max);
        self.meet(needs);
        let tried = self.store.nodes.len();
        for Expansion { from, mut found, edges, settles, .. } in expansions {
            self.survey.coverage.edges += edges;
            self.survey.settles |= settles;
            // No way may be sought among the edges of a state that was left unfinished.
            if matches!(found.last(), Some((_, Outcome::Cut { cut: Cut::Interrupted, .. }))) {
                found.drain(..found.len() - 1);
            }
            for (leg, outcome) in found {
                match outcome {
                    _ if !matches!(self.survey.end, End::Complete) => return,
                    Outcome::State(key, zone) => self.store.add(from, &leg, (key, zone), tried),
                    outcome => self.note(from, &leg, outcome),
                }
            }
        }
    }

    fn note(&mut self, from: Option<u32>, leg: &Leg, outcome: Outcome) {
        match outcome {
            Outcome::State(..) => {}
            Outcome::Sighting(sighting) => self.sightings.add(*sighting, from, leg),
            Outcome::Deadlock if self.survey.deadlock.is_some() || self.must_restart() => {}
            Outcome::Deadlock => self.survey.deadlock = self.path(from, leg, outcome).map(|(path, _)| path),
            Outcome::Cut { cut: Cut::Stop(site), detail, .. } if !is_finding(self.setting.program, site, detail) => {
                self.stop(site, detail)
            }
            Outcome::Cut { cut: Cut::Stop(_), .. } if self.must_restart() => {}
            Outcome::Cut { cut: Cut::Stop(_), .. } => {
                if let Some((path, Outcome::Cut { cut: Cut::Stop(site), detail, .. })) = self.path(from, leg, outcome) {
                    let is_faint = !path.end.epsilon.is_integer();
                    let end = End::Stopped { site, detail: detail[0], path };
                    if is_faint { _ = self.faint.get_or_insert(end) } else { self.survey.end = end }
                }
            }
            Outcome::Cut { cut: Cut::Endless(site), detail, .. } => {
                self.stop(site, detail);
                self.is_abandoned = true;
            }
            Outcome::Cut { cut: Cut::TooManyChoices, span, .. } => {
                let [title, help] = TOO_MANY_CHOICES;
                self.leave_uncovered(explain(Cut::Uncovered(title, help), Some(span)));
                self.is_abandoned = true;
            }
            Outcome::Cut { cut: Cut::Interrupted, .. } => self.survey.end = End::Interrupted(self.growing()),
            Outcome::Cut { cut: Cut::OutOfMemory, .. } => self.survey.end = End::OutOfMemory(self.growing()),
            Outcome::Cut { cut, span, .. } => self.leave_uncovered(explain(cut, Some(span))),
        }
    }

    fn meet(&mut self, needs: Vec<Need>) {
        needs.into_iter().for_each(|need| self.next_precision.meet(need, self.precision, self.longest));
    }

    fn stop(&mut self, site: u32, detail: [i64; 2]) {
        let place = &self.setting.program.sites[site as usize];
        if let Reason::Uncovered { title, help } = &place.reason {
            self.leave_uncovered(Some(Diagnostic::warning(title).at(place.span).help(help)));
        } else if matches!(place.reason, Reason::Halt) {
            self.survey.unanswered |= detail[0];
        } else if let Some(scale) = refined(self.setting.program, site, detail) {
            self.survey.end = End::Refine(scale);
        }
    }

    /// A run to a deadlock or a finding, and what it comes to. In real indices, that may be another finding.
    fn path(&mut self, from: Option<u32>, leg: &Leg, outcome: Outcome) -> Option<(Path, Outcome)> {
        let Setting { program, exploring, horizon, memory, .. } = *self.setting;
        let (way, is_deadlock) = (self.store.way(from, leg), matches!(outcome, Outcome::Deadlock));
        let real = Setting::new(program, exploring, horizon, memory);
        let retrace = |way: &[Label], outcome| {
            let is_alike = match outcome {
                Outcome::Cut { cut: Cut::Stop(site), detail, .. } => !is_deadlock && is_finding(program, site, detail),
                _ => is_deadlock && matches!(outcome, Outcome::Deadlock),
            };
            is_alike.then(|| Retraced::new(&real, self.precision, way)?.path(is_deadlock)).flatten().zip(Some(outcome))
        };
        let found = match self.setting.canoniser {
            Some(_) => real_way::find([self.setting, &real], self.precision, &way, retrace),
            None => retrace(&way, outcome),
        };
        if found.is_none() {
            self.has_lost_way |= self.setting.canoniser.is_some();
            self.is_abandoned |= self.has_lost_way;
            self.give_up_precision();
        }
        found
    }

    fn give_up_precision(&mut self) {
        let warning =
            Diagnostic::warning("the zones cannot keep enough of this model's times to tell which runs there are");
        self.leave_uncovered(Some(warning.help(
            "a time that is moved again and again may fall ever further behind: give a horizon with `--until T`",
        )));
    }

    fn leave_uncovered(&mut self, cause: Option<Diagnostic>) {
        self.survey.uncovered = self.survey.uncovered.take().or(cause);
    }

    /// Shows that a run attains a doubtful bound, or asks for the precision that would tell what it is.
    pub fn settle_doubts(&mut self, unbounded: &mut BTreeSet<(Observed, bool)>) {
        let mut needs = Vec::new();
        self.sightings.review(|observed, negated, doubt| {
            let side = (observed.clone(), negated);
            let way = || Retraced::new(self.setting, self.precision, &self.store.way(doubt.from, &doubt.leg));
            let reach = if unbounded.contains(&side) {
                Some(UNBOUNDED)
            } else {
                way().and_then(|way| way.reach(doubt.position, negated))
            };
            if reach == Some(UNBOUNDED) {
                unbounded.insert(side);
            } else if reach < Some(doubt.reach) {
                needs.extend(doubt.classes.iter().copied().map(Need::Wider));
            }
            reach
        });
        self.meet(needs);
    }

    fn growing(&mut self) -> Option<Diagnostic> {
        let (first, last) = self.store.nodes.first().zip(self.store.nodes.last())?;
        growth::growing(&mut self.workers[0].stepper, &first.key, &last.key)
    }
}

/// The scale that a stop asks for.
fn refined(program: &Program, site: u32, detail: [i64; 2]) -> Option<Scale> {
    let Reason::Fault { remedy, .. } = program.sites[site as usize].reason else { return None };
    program.scale.refined(remedy?, detail)
}

/// Whether a stop is a violation or a fault.
fn is_finding(program: &Program, site: u32, detail: [i64; 2]) -> bool {
    let is_mere_end = matches!(program.sites[site as usize].reason, Reason::Halt | Reason::Uncovered { .. });
    !is_mere_end && refined(program, site, detail).is_none()
}

pub fn explain(cut: Cut, span: Option<Span>) -> Option<Diagnostic> {
    let Cut::Uncovered(title, help) = cut else { return None };
    Some(span.into_iter().fold(Diagnostic::warning(title).help(help), Diagnostic::at))
}
