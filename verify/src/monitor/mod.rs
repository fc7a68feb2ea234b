//! Monitors for the usual shapes of property. Each operator is one pass over the spans of time that are still of interest.

mod arrange;
mod grid;
mod instants;
mod retention;
mod rewrite;
mod shape;
mod sieve;

pub use grid::Grid;
pub use instants::{Cut, FIRST, LAST};
pub use shape::Anchored;

use crate::term::{Compared, Evaluator, Leaning, Value, candidates};
use crate::timeline::Timeline;
use horolog_vm::formula::{Comparison, Domain, Read};
use horolog_vm::history::Change;
use instants::{Instants, Span, Window};
use shape::{Distance, Path, Reach, Shape};
use sieve::Sieves;
use std::collections::HashMap;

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
    sieves: Sieves,
    /// For each shape, by its address, that stands in a sieve: the earliest cut from which it has been retained.
    retained: HashMap<usize, Cut>,
}

impl<'a> Monitor<'a> {
    pub fn new(timeline: &'a Timeline<'a>, grid: Grid, bounded: bool, values: Vec<Value>) -> Option<Self> {
        let (sieves, retained) = Default::default();
        Some(Self { timeline, grid, end: grid.end(&timeline.known)?, bounded, values, sieves, retained })
    }

    /// Where the first instant of a shape is, from a reading of the clock on: [`LAST`] if there is none.
    pub fn first(&mut self, shape: &Shape, leaning: Leaning, from: i128) -> Option<Cut> {
        let from = if from == FIRST { FIRST } else { self.grid.before(from) };
        // Unless a verdict is wanted, what starts in the future may as well start at once.
        let until = if self.bounded { LAST } else { self.end };
        let found = self.instants(shape, leaning, &Instants::span([from, until]))?.within([from, until]);
        Some(found.spans().first().map_or(until, |span| span[0]))
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { values: &self.values, timeline: Some(self.timeline) }
    }

    fn all_instants(&mut self, shape: &Shape, leaning: Leaning) -> Option<Instants> {
        self.instants(shape, leaning, &Instants::span([FIRST, LAST]))
    }

    /// The result is right for the `wanted` instants, and may be anything elsewhere.
    fn instants(&mut self, shape: &Shape, leaning: Leaning, wanted: &Instants) -> Option<Instants> {
        let mut spans = Vec::new();
        match shape {
            Shape::All(parts) => {
                let mut all: Option<Instants> = None;
                for part in parts {
                    let next = self.instants(part, leaning, all.as_ref().unwrap_or(wanted))?;
                    let both = match all.take() {
                        Some(all) => all.intersection(next),
                        None => next.within(wanted.hull()),
                    };
                    if all.insert(both).is_empty() {
                        break;
                    }
                }
                return all.or_else(|| Some(Instants::span([FIRST, LAST])));
            }
            Shape::Any(parts) => {
                for part in parts {
                    spans.extend_from_slice(self.instants(part, leaning, wanted)?.spans());
                }
            }
            Shape::Some(variable, domain, body) => {
                for value in self.members(domain)? {
                    self.values[*variable] = value;
                    spans.extend_from_slice(self.instants(body, leaning, wanted)?.spans());
                }
            }
            Shape::Sifted(sifted) => return self.sift(sifted, leaning, wanted),
            Shape::Not(inner) => return Some(self.instants(inner, leaning.opposite(), wanted)?.complement()),
            Shape::Truth { read, later, truth, in_hole } => return self.truth(read, later, *truth, *in_hole, leaning),
            Shape::Test(a, comparison, b) => match self.evaluator().compare(a, *comparison, b)? {
                Compared::Known(truth) => return Some(Instants::span([FIRST, if truth { LAST } else { FIRST }])),
                _ => return None,
            },
            Shape::Clock(comparison, bound) => return self.span(*comparison, bound).map(Instants::span),
            Shape::Known => return Some(Instants::span([FIRST, if self.bounded { self.end } else { LAST }])),
            Shape::Reach(reach) => return self.reach(reach, leaning),
        }
        Some(Instants::union(spans))
    }

    fn members(&self, domain: &Domain) -> Option<impl Iterator<Item = Value> + use<>> {
        let integer = |term| self.evaluator().integer(term);
        let (range, set) = match domain {
            Domain::Range(lo, hi) => (Some(candidates(integer(lo)?, integer(hi)?)?), Vec::new()),
            _ => {
                (None, domain.terms().into_iter().map(|member| self.evaluator().value(member)).collect::<Option<_>>()?)
            }
        };
        Some(range.into_iter().flatten().chain(set))
    }

    /// Just before a number, and just after it.
    fn cuts(&self, distance: &Distance) -> Option<Span> {
        let work_out = || {
            let amount = self.evaluator().constant(&distance.term)?;
            Some([self.grid.at_least(&amount, false)?, self.grid.at_least(&amount, true)?])
        };
        distance.constant.as_ref().map_or_else(work_out, |cuts| *cuts.get_or_init(work_out))
    }

    /// The instants that stand in this way to a bound.
    fn span(&self, comparison: Comparison, bound: &Distance) -> Option<Span> {
        let [before, after] = self.cuts(bound)?;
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
    fn source(&self, read: &Read, later: &Distance) -> Option<(usize, i128)> {
        let indices = read.indices.iter().map(|index| self.evaluator().integer(index));
        Some((self.timeline.position(read.probe, indices)?, self.cuts(later)?[1] - 1 - i128::from(self.grid.discrete)))
    }

    fn truth(&self, read: &Read, later: &Distance, truth: bool, in_hole: bool, leaning: Leaning) -> Option<Instants> {
        let (signal, later) = self.source(read, later)?;
        let (grid, changes) = (self.grid, self.timeline.changes(&self.timeline.history.signals[signal]));
        let latest = changes.last().filter(|last| grid.fits(last.time))?.time;
        let inside = |change: &Change| if change.value < 0 { leaning.fault } else { (change.value != 0) == truth };
        let mut instants = Instants::with_capacity(changes.len() + 4);
        instants.switch_at(FIRST, inside(&changes[0]));
        let is_plain = changes[0].value >= 0
            && grid.in_words(latest).is_some_and(|words| instants.alternate(&changes[1..], words, later));
        for (previous, change) in changes.iter().zip(&changes[1..]).take_while(|_| !is_plain) {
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
            (self.window(reach)?, self.all_instants(&reach.target, leaning)?, self.grid.discrete);
        let Some(Path { marks, between, backwards }) = &reach.path else { return Some(targets.reached(window)) };
        let marks = self.all_instants(marks, if between.clear { leaning.opposite() } else { leaning })?;
        Some(if *backwards {
            let (targets, marks) = (targets.mirrored(discrete), marks.mirrored(discrete));
            targets.reached_past(window.mirrored(), marks, *between, discrete).mirrored(discrete)
        } else {
            targets.reached_past(window, marks, *between, discrete)
        })
    }
}
