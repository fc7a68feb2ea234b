//! One of the things that a property requires, and the questions that can be asked about it.

use crate::alarm::least_showing;
use crate::arithmetic::{Amount, Linear, Undecidable};
use crate::general::{Plan, Query, Slot, Window};
use crate::monitor::{Anchored, FIRST, Grid, LAST, Monitor};
use crate::quantifiers::timed_ways;
use crate::term::{Leaning, Value};
use crate::timeline::Timeline;
use horolog_vm::Program;
use horolog_vm::formula::{Domain, Formula, Property, VariableId};
use horolog_vm::history::Known;

/// How a property is decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// As the run goes, by passes over spans of time.
    Monitor,
    /// As the run goes, by eliminating quantifiers over a window of the history.
    Window,
    /// At the end, by eliminating quantifiers over the whole history of what it reads.
    History,
}

pub struct Part<'p> {
    pub property: &'p Property,
    /// Whether the plan is for the part itself, which says that there are numbers, and not for its violation.
    pub is_claim: bool,
    pub plan: Plan,
    watch: Option<Watch>,
}

/// How a violation is looked for as the run goes.
struct Watch {
    grid: Grid,
    /// The leading time by which the history is worked through.
    anchor: Slot,
    by: Watcher,
}

enum Watcher {
    Monitor(Box<Anchored>),
    Window(Window),
}

/// A part, for one instance of its property.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub part: &'a Part<'a>,
    pub indices: &'a [Value],
    /// No violation has its anchor before this reading of the clock.
    pub cleared: i128,
}

impl<'p> Part<'p> {
    pub fn all(program: &Program, property: &'p Property, monitors: bool) -> Vec<Self> {
        let part = |(formula, is_claim): (Formula, bool)| {
            let plan = Plan::new(property, &formula);
            let watch = (monitors && !is_claim).then(|| Watch::new(program, property, &formula, &plan)).flatten();
            Self { property, is_claim, plan, watch }
        };
        let formulas = |required: &Formula| {
            if matches!(required, Formula::Exists(first) if first.domain == Domain::Numbers) {
                return vec![(required.clone(), true)];
            }
            let violation = !required.clone();
            timed_ways(&violation).unwrap_or_else(|| vec![violation]).into_iter().map(|way| (way, false)).collect()
        };
        property.formula.conjuncts().iter().flat_map(formulas).map(part).collect()
    }

    pub fn method(&self) -> Method {
        match self.watch.as_ref().map(|watch| &watch.by) {
            Some(Watcher::Monitor(_)) => Method::Monitor,
            Some(Watcher::Window(_)) => Method::Window,
            None => Method::History,
        }
    }
}

impl Watch {
    fn new(program: &Program, property: &Property, violation: &Formula, plan: &Plan) -> Option<Self> {
        let slot = |anchor: VariableId| Some(plan.leading.iter().find(|leading| leading.variable == anchor)?.slot);
        let (anchor, by) = match Anchored::of(program, property, violation) {
            Some(anchored) => (anchored.anchor, Watcher::Monitor(Box::new(anchored))),
            None => Window::of(property, violation).map(|window| (window.anchor, Watcher::Window(window)))?,
        };
        Some(Self { grid: Grid::new(program, violation)?, anchor: slot(anchor)?, by })
    }
}

impl<'a> Case<'a> {
    /// For the values that make the plan's formula true.
    pub fn query(self, timeline: &'a Timeline<'a>, leaning: Leaning) -> Query<'a> {
        let anchor =
            self.part.watch.as_ref().filter(|_| self.cleared != FIRST).map(|watch| Linear::unknown(watch.anchor));
        let given = anchor.map(|anchor| (anchor.negated().shifted(&timeline.clock.amount(self.cleared)), false));
        let (plan, indices) = (&self.part.plan, self.indices);
        Query {
            plan,
            timeline,
            indices,
            leaning,
            bounded: true,
            given: given.into_iter().collect(),
            pinned: Vec::new(),
        }
    }

    /// The value of each variable of the property, before any quantifier has given it one.
    pub fn values(self) -> Vec<Value> {
        let mut values = self.indices.to_vec();
        values.resize(self.part.property.variables.len(), Value::Undef);
        values
    }

    fn monitor(self, timeline: &'a Timeline<'a>, bounded: bool) -> Option<(Monitor<'a>, &'a Anchored)> {
        let Watch { grid, by: Watcher::Monitor(anchored), .. } = self.part.watch.as_ref()? else { return None };
        Some((Monitor::new(timeline, *grid, bounded, self.values())?, anchored))
    }

    /// Whether it is violated, if what has no truth value is taken to help a violation as the leaning says.
    pub fn is_violated(self, timeline: &'a Timeline<'a>, leaning: Leaning) -> Result<bool, Undecidable> {
        if self.cleared == LAST {
            return Ok(false);
        }
        let first = self
            .monitor(timeline, true)
            .and_then(|(mut monitor, anchored)| monitor.first(&anchored.shape, leaning, self.cleared));
        match first {
            Some(first) => Ok(first != LAST),
            None if self.part.is_claim => Ok(!self.query(timeline, leaning.opposite()).is_satisfiable()?),
            None => self.query(timeline, leaning).is_satisfiable(),
        }
    }

    /// Works through what is known, and gives the new value for `cleared`. Tells `keep` from which reading of the clock
    /// it still needs a signal, or with `None` all the signals of the property.
    pub fn advance(self, timeline: &'a Timeline<'a>, keep: &mut impl FnMut(Option<usize>, i128)) -> i128 {
        let now = timeline.known.time().map_or(LAST, |now| timeline.clock.held(now).0);
        let cleared = match &self.part.watch {
            _ if self.cleared == LAST => Some(LAST),
            Some(Watch { grid, anchor, by: Watcher::Window(window) }) => {
                let first = Query { bounded: false, ..self.query(timeline, Leaning::POSSIBLY) }.lowest(*anchor).ok();
                let first = first
                    .and_then(|first| first.map_or(Some(LAST), |first| Some(timeline.clock.held(&first.bound?.0).0)));
                first.map(|first| first.min(now)).filter(|&first| first == LAST || grid.fits(first)).inspect(|&first| {
                    let oldest = timeline.clock.held(&timeline.clock.amount(first).plus(&window.back)).0;
                    keep(None, oldest.saturating_sub(1));
                })
            }
            Some(Watch { grid, .. }) => self.monitor(timeline, false).and_then(|(mut monitor, anchored)| {
                let first = grid.reading(monitor.first(&anchored.shape, Leaning::POSSIBLY, self.cleared)?).min(now);
                if first != LAST {
                    let from = if first == FIRST { FIRST } else { grid.before(first) };
                    monitor.retain(&anchored.shape, from, &mut |signal, from| keep(Some(signal), from))?;
                }
                Some(first)
            }),
            None => None,
        };
        cleared.unwrap_or_else(|| {
            keep(None, FIRST);
            self.cleared
        })
    }

    /// If it is watched and what is known shows a violation or a fault: how little of the run would have.
    pub fn alarm(self, timeline: &Timeline<'_>) -> Option<Known<Amount>> {
        let grid = self.part.watch.as_ref()?.grid;
        let up_to = |known| Timeline::new(timeline.program, timeline.history, known);
        let shows = |known| self.is_violated(&up_to(known), Leaning::OR_FAULT) == Ok(true);
        shows(timeline.known.clone()).then_some(())?;
        least_showing(grid, self.cleared.max(0), &timeline.known, &shows).map(|known| up_to(known).known)
    }
}
