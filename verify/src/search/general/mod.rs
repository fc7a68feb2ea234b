//! Searches states that hold heap records, or times that are unknowns of a zone.
//!
//! Each time in the state is a point of the zone, the end of each delay among them. The bytecode runs on handles for
//! those, and a comparison that the zone leaves open goes both ways.

mod edges;
mod executor;
mod extremes;
mod growth;
mod precision;
mod real_way;
mod retrace;
mod script;
mod snapshot;
mod store;
mod symmetric;
mod times;
mod trail;
mod zone;

use super::symmetry::Canoniser;
use super::{Brief, Coverage, End, Path, Survey};
use edges::{Label, Outcome, Setting, Stepper};
use extremes::{Subject, Tally, UNBOUNDED};
use horolog_vm::program::Reason;
use horolog_vm::{Diagnostic, Program, Scale, Span};
use precision::{Need, Precision};
use retrace::Retraced;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use store::Store;
use times::Cut;
use zone::Ceiling;

/// States are expanded so many at a time, side by side, and what they lead to is then stored in order.
const BATCH: usize = 256;
const LEAST_SHARED_BATCH: usize = 32;
/// After so many new starts, a search makes do with the precision that it has.
const MOST_ROUNDS: usize = 300;

/// The search of a program that is lowered for exploring, and whose numbers take one word.
pub fn general(program: &Program, mut brief: Brief<'_>) -> Survey {
    let Some(exploring) = &program.exploring else { return Survey::default() };
    let constants = program.functions.iter().flat_map(|function| function.constants.iter().map(|(_, word)| word));
    if constants.chain(program.data.iter().flat_map(|(_, words)| words)).any(|&word| times::is_reserved(word)) {
        return Survey { uncovered: explain(times::TOO_LARGE, None), ..Survey::default() };
    }
    let mut setting = Setting::new(program, exploring, brief.horizon, brief.memory);
    setting.partial_order = brief.partial_order && exploring.symbolic;
    setting.canoniser = Canoniser::new(program).filter(|_| brief.symmetry);
    let (mut precision, mut unbounded, blank) = (Precision::default(), BTreeSet::new(), Precision::default());
    let untils: BTreeSet<_> = setting.untils().collect();
    for (_, class) in setting.chart.words.iter().filter(|(address, _)| untils.contains(address)) {
        precision.meet(Need::Ceiling(*class, Ceiling { lower: 0, upper: 0 }), &blank, 0);
    }
    let mut rounds = 0;
    loop {
        rounds += 1;
        let mut round = Round::new(&setting, &precision, brief.jobs, rounds < MOST_ROUNDS);
        round.search(&mut brief);
        if round.has_lost_way {
            return general(program, Brief { symmetry: false, ..brief });
        }
        if !matches!(round.survey.end, End::Complete) {
            round.tally.drop_doubts();
        } else if !round.must_restart() {
            round.settle_doubts(&mut unbounded);
        }
        if !matches!(round.survey.end, End::Complete) || !round.must_restart() {
            let mut survey = Survey { bounds: round.tally.bounds(program, &exploring.samples), ..round.survey };
            if let Some(canoniser) = &setting.canoniser {
                (survey.bounds, survey.symmetric) = (canoniser.spread(survey.bounds), canoniser.sort_names());
            }
            return survey;
        }
        precision = round.next_precision;
    }
}

/// One search from the start, at one precision.
struct Round<'a> {
    setting: &'a Setting<'a>,
    precision: &'a Precision,
    next_precision: Precision,
    may_restart: bool,
    is_abandoned: bool,
    /// A way through canonical states could not be put in real indices, so the search must do without symmetry.
    has_lost_way: bool,
    steppers: Vec<Stepper<'a>>,
    store: Store,
    tally: Tally,
    survey: Survey,
}

type Found = Vec<(Label, Outcome)>;

impl<'a> Round<'a> {
    fn new(setting: &'a Setting<'a>, precision: &'a Precision, jobs: usize, may_restart: bool) -> Self {
        let steppers = (0..jobs.clamp(1, BATCH / 8)).map(|_| Stepper::new(setting, precision)).collect();
        let (store, tally, survey) = Default::default();
        Self {
            setting,
            precision,
            next_precision: precision.clone(),
            may_restart,
            is_abandoned: false,
            has_lost_way: false,
            steppers,
            store,
            tally,
            survey,
        }
    }

    fn must_restart(&self) -> bool {
        self.may_restart && self.next_precision != *self.precision
    }

    fn search(&mut self, brief: &mut Brief<'_>) {
        let mut starts = Found::new();
        self.steppers[0].expand(None, &mut |label, outcome| starts.push((label, outcome)));
        self.absorb(vec![(None, starts)]);
        let (mut next, mut patience) = (0, usize::MAX);
        while matches!(self.survey.end, End::Complete)
            && !self.is_abandoned
            && next < self.store.nodes.len().min(patience)
        {
            let waiting = (next..self.store.nodes.len()).filter(|&node| self.store.nodes[node].zone.is_some());
            let batch: Vec<_> = waiting.take(BATCH).collect();
            next = batch.last().map_or(self.store.nodes.len(), |last| last + 1);
            let found = self.expand(&batch);
            self.absorb(found);
            // Going on for a while finds more of what the next round needs.
            if self.must_restart() {
                patience = patience.min(next + next / 2 + 4 * BATCH);
            }
            let Store { nodes, states, .. } = &self.store;
            let (waiting, depth) = ((nodes.len() - next) as u64, nodes[next - 1].depth.into());
            let edges = self.steppers.iter().map(|stepper| stepper.edges).sum();
            self.survey.coverage = Coverage { states: *states, edges, waiting, depth, bytes: self.store.bytes() };
            if matches!(self.survey.end, End::Complete) && waiting > 0 {
                if self.store.bytes() > brief.memory || nodes.len() >= u32::MAX as usize / 2 {
                    self.survey.end = End::OutOfMemory(self.growing());
                } else if (brief.progress)(self.survey.coverage).is_break() {
                    self.survey.end = End::Interrupted(self.growing());
                }
            }
        }
    }

    fn expand(&mut self, batch: &[usize]) -> Vec<(Option<u32>, Found)> {
        let (store, taken) = (&self.store, AtomicUsize::new(0));
        let work = |stepper: &mut Stepper<'_>| {
            let mut all = Vec::new();
            while let Some(&position) = batch.get(taken.fetch_add(1, Ordering::Relaxed)) {
                let (node, mut found) = (&store.nodes[position], Found::new());
                stepper.expand(node.zone.as_ref().map(|zone| (&*node.key, zone)), &mut |label, outcome| {
                    if !matches!(&outcome, Outcome::State(key, zone) if store.covers(key, zone)) {
                        found.push((label, outcome));
                    }
                });
                all.push((Some(position as u32), found));
            }
            all
        };
        let (own, others) = self.steppers.split_at_mut(1);
        let mut all = std::thread::scope(|scope| {
            let helping = others.iter_mut().filter(|_| batch.len() >= LEAST_SHARED_BATCH);
            let threads: Vec<_> = helping
                .filter_map(|stepper| std::thread::Builder::new().spawn_scoped(scope, || work(stepper)).ok())
                .collect();
            let mut all = work(&mut own[0]);
            all.extend(
                threads
                    .into_iter()
                    .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            );
            all
        });
        all.sort_unstable_by_key(|(position, _)| *position);
        all
    }

    fn absorb(&mut self, found: Vec<(Option<u32>, Found)>) {
        let needs: Vec<_> =
            self.steppers.iter_mut().flat_map(|stepper| std::mem::take(&mut stepper.executor.times.needs)).collect();
        // A way that waits for a wider range has been dropped.
        if !self.may_restart && needs.iter().any(|need| matches!(need, Need::Wider(_))) {
            self.give_up_precision();
        }
        self.meet(needs);
        self.survey.settles |= self.steppers.iter().any(|stepper| stepper.settles);
        for (from, (label, outcome)) in
            found.into_iter().flat_map(|(from, found)| found.into_iter().map(move |one| (from, one)))
        {
            match outcome {
                _ if !matches!(self.survey.end, End::Complete) => return,
                Outcome::State(key, zone) => self.store.add(from, label, &key, zone),
                Outcome::Sighting(sighting) => self.tally.add(*sighting, from, &label),
                Outcome::Deadlock if self.survey.deadlock.is_some() || self.must_restart() => {}
                Outcome::Deadlock => self.survey.deadlock = self.path(from, &label, outcome).map(|(path, _)| path),
                Outcome::Cut { cut: Cut::Stop(site), detail, .. }
                    if !is_finding(self.setting.program, site, detail) =>
                {
                    self.stop(site, detail)
                }
                Outcome::Cut { cut: Cut::Stop(_), .. } if self.must_restart() => {}
                Outcome::Cut { cut: Cut::Stop(_), .. } => {
                    if let Some((path, Outcome::Cut { cut: Cut::Stop(site), detail, .. })) =
                        self.path(from, &label, outcome)
                    {
                        self.survey.end = End::Stopped { site, detail: detail[0], path };
                    }
                }
                Outcome::Cut { cut: Cut::Endless(site), detail, .. } => {
                    self.stop(site, detail);
                    self.is_abandoned = true;
                }
                Outcome::Cut { cut: Cut::OutOfMemory, .. } => self.survey.end = End::OutOfMemory(self.growing()),
                Outcome::Cut { cut, span, .. } => self.leave_uncovered(explain(cut, Some(span))),
            }
        }
    }

    fn meet(&mut self, needs: Vec<Need>) {
        let longest = self.steppers.iter().map(|stepper| stepper.executor.times.longest).max().unwrap_or(0);
        needs.into_iter().for_each(|need| self.next_precision.meet(need, self.precision, longest));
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
    fn path(&mut self, from: Option<u32>, label: &Label, outcome: Outcome) -> Option<(Path, Outcome)> {
        let Setting { program, exploring, horizon, memory, .. } = *self.setting;
        let (way, is_deadlock) = (self.store.way(from, label), matches!(outcome, Outcome::Deadlock));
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
    fn settle_doubts(&mut self, unbounded: &mut BTreeSet<(Subject, bool)>) {
        let mut needs = Vec::new();
        self.tally.review(|subject, negated, doubt| {
            let side = (subject.clone(), negated);
            let way = || Retraced::new(self.setting, self.precision, &self.store.way(doubt.from, &doubt.label));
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
        growth::growing(&mut self.steppers[0], &first.key, &last.key)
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

fn explain(cut: Cut, span: Option<Span>) -> Option<Diagnostic> {
    let Cut::Uncovered(title, help) = cut else { return None };
    Some(span.into_iter().fold(Diagnostic::warning(title).help(help), Diagnostic::at))
}
