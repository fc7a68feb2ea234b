//! Monitors for the usual shapes of property. Each operator is one pass over the spans of time that are still of interest.

mod grid;
mod instants;
mod retention;
mod shape;

pub use grid::Grid;
pub use instants::{Cut, FIRST, LAST};
pub use shape::Anchored;

use crate::term::{Compared, Evaluator, Leaning, Value, candidates};
use crate::timeline::Timeline;
use horolog_vm::formula::{Comparison, Domain, Read, Term};
use horolog_vm::history::Change;
use instants::{Instants, Span, Window};
use shape::{Path, Reach, Shape};

/// Evaluates shapes. All that gives `None` has met a bound that is no number on the grid.
pub struct Monitor<'a> {
    timeline: &'a Timeline<'a>,
    grid: Grid,
    /// Where the known part of the run ends.
    end: Cut,
    /// Whether the outermost universal times stop there.
    bounded: bool,
    /// Of the finite variables.
    values: Vec<Value>,
}

impl<'a> Monitor<'a> {
    pub fn new(timeline: &'a Timeline<'a>, grid: Grid, bounded: bool, values: Vec<Value>) -> Option<Self> {
        Some(Self { timeline, grid, end: grid.end(&timeline.known)?, bounded, values })
    }

    /// Where the first instant of a shape is, from a reading of the clock on: [`LAST`] if there is none.
    pub fn first(&mut self, shape: &Shape, leaning: Leaning, from: i128) -> Option<Cut> {
        let from = if from == FIRST { FIRST } else { self.grid.before(from) };
        Some(self.instants(shape, leaning)?.within([from, LAST]).spans().first().map_or(LAST, |span| span[0]))
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { values: &self.values, timeline: Some(self.timeline) }
    }

    fn instants(&mut self, shape: &Shape, leaning: Leaning) -> Option<Instants> {
        let always = || Instants::span([FIRST, LAST]);
        let mut spans = Vec::new();
        match shape {
            Shape::All(parts) => {
                return parts
                    .iter()
                    .try_fold(always(), |all, part| Some(all.intersection(self.instants(part, leaning)?)));
            }
            Shape::Any(parts) => {
                for part in parts {
                    spans.extend_from_slice(self.instants(part, leaning)?.spans());
                }
            }
            Shape::Some(variable, domain, body) => {
                for value in self.members(domain)? {
                    self.values[*variable] = value;
                    spans.extend_from_slice(self.instants(body, leaning)?.spans());
                }
            }
            Shape::Not(inner) => return Some(self.instants(inner, leaning.opposite())?.complement()),
            Shape::Truth { read, later, truth, in_hole } => return self.truth(read, later, *truth, *in_hole, leaning),
            Shape::Test(a, comparison, b) => match self.evaluator().compare(a, *comparison, b)? {
                Compared::Known(truth) => spans.extend(truth.then_some([FIRST, LAST])),
                _ => return None,
            },
            Shape::Clock(comparison, bound) => spans.push(self.span(*comparison, bound)?),
            Shape::Known => spans.push([FIRST, if self.bounded { self.end } else { LAST }]),
            Shape::Reach(reach) => return self.reach(reach, leaning),
        }
        Some(Instants::union(spans))
    }

    fn members(&self, domain: &Domain) -> Option<impl Iterator<Item = Value> + use<>> {
        let integer = |term| self.evaluator().constant(term)?.to_i64();
        let (range, set) = match domain {
            Domain::Range(lo, hi) => (Some(candidates(integer(lo)?, integer(hi)?)?), Vec::new()),
            _ => {
                (None, domain.terms().into_iter().map(|member| self.evaluator().value(member)).collect::<Option<_>>()?)
            }
        };
        Some(range.into_iter().flatten().chain(set))
    }

    /// The instants that stand in this way to a bound.
    fn span(&self, comparison: Comparison, bound: &Term) -> Option<Span> {
        let bound = self.evaluator().constant(bound)?;
        let [before, after] = [self.grid.at_least(&bound, false)?, self.grid.at_least(&bound, true)?];
        Some(match comparison {
            Comparison::Lt => [FIRST, before],
            Comparison::Le => [FIRST, after],
            Comparison::Gt => [after, LAST],
            Comparison::Ge => [before, LAST],
            Comparison::Eq => [before, after],
            Comparison::Ne => return None,
        })
    }

    fn window(&self, reach: &Reach) -> Option<Window> {
        let [nearest, furthest] = reach.window.iter().try_fold([FIRST, LAST], |all, (comparison, bound)| {
            self.span(*comparison, bound).map(|span| [all[0].max(span[0]), all[1].min(span[1])])
        })?;
        Some(Window([nearest, furthest - i128::from(self.grid.discrete && furthest != LAST)]))
    }

    /// The signal that a read is of, and how much later it is read, in cuts.
    fn source(&self, read: &Read, later: &Term) -> Option<(usize, i128)> {
        let evaluator = self.evaluator();
        let later = self.grid.at_least(&evaluator.constant(later)?, true)?;
        let signal = self.timeline.position(read.probe, &evaluator.constants(&read.indices)?)?;
        Some((signal, later - 1 - i128::from(self.grid.discrete)))
    }

    fn truth(&self, read: &Read, later: &Term, truth: bool, in_hole: bool, leaning: Leaning) -> Option<Instants> {
        let (signal, later) = self.source(read, later)?;
        let (grid, changes) = (self.grid, self.timeline.changes(&self.timeline.history.signals[signal]));
        changes.last().filter(|last| grid.fits(last.time))?;
        let inside = |change: &Change| if change.value < 0 { leaning.fault } else { (change.value != 0) == truth };
        let mut instants = Instants::with_capacity(changes.len() + 4);
        instants.switch_at(FIRST, inside(&changes[0]));
        for (previous, change) in changes.iter().zip(&changes[1..]) {
            if let Some(last) = self.timeline.hole_before(previous, change) {
                instants.switch_at(grid.before(last) + 1 - later, in_hole);
            }
            instants.switch_at(grid.before(change.time) - later, inside(change));
        }
        if self.end != LAST {
            instants.switch_at(self.end - later, leaning.future);
        }
        instants.switch_at(LAST, false);
        Some(instants)
    }

    fn reach(&mut self, reach: &Reach, leaning: Leaning) -> Option<Instants> {
        let (window, targets, discrete) =
            (self.window(reach)?, self.instants(&reach.target, leaning)?, self.grid.discrete);
        let Some(Path { marks, between, backwards }) = &reach.path else { return Some(targets.reached(window)) };
        let marks = self.instants(marks, if between.clear { leaning.opposite() } else { leaning })?;
        Some(if *backwards {
            let (targets, marks) = (targets.mirrored(discrete), marks.mirrored(discrete));
            targets.reached_past(window.mirrored(), marks, *between, discrete).mirrored(discrete)
        } else {
            targets.reached_past(window, marks, *between, discrete)
        })
    }
}
