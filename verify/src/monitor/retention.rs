//! Finds how much of each signal's history a monitor still needs.

use super::Monitor;
use super::instants::{Cut, FIRST, LAST, Window};
use super::shape::{Reach, Shape, Sifted};
use crate::term::Leaning;
use horolog_vm::formula::{Comparison, Domain, Term, VariableId};

/// A whole instant, in cuts: a margin for the ends of spans, be they open or closed.
const MARGIN: i128 = 2;

impl Monitor<'_> {
    /// Tells `keep` each signal that a shape reads from a cut on, and from which reading of the clock.
    pub fn retain(&mut self, shape: &Shape, from: Cut, keep: &mut impl FnMut(usize, i128)) -> Option<()> {
        match shape {
            Shape::All(parts) | Shape::Any(parts) => parts.iter().try_for_each(|part| self.retain(part, from, keep))?,
            Shape::Not(inner) => self.retain(inner, from, keep)?,
            Shape::Some(variable, domain, body) => self.retain_each(*variable, domain, body, from, keep)?,
            Shape::Sifted(sifted) => {
                let Sifted { variable, domain, own, shared } = &**sifted;
                let earliest = self.retained.entry(std::ptr::from_ref(own).addr()).or_insert(LAST);
                if from < *earliest {
                    *earliest = from;
                    self.retain_each(*variable, domain, own, from, keep)?;
                }
                if shared.reads() {
                    self.retain_each(*variable, domain, shared, from, keep)?;
                }
            }
            Shape::Truth { read, later, .. } => {
                let (signal, later) = self.source(read, later)?;
                keep(signal, self.grid.reading(moved(from, later).min(self.end - MARGIN)));
            }
            Shape::Test(..) | Shape::Clock(..) | Shape::Known => {}
            Shape::Reach(reach) => {
                let earliest = match self.window(reach)? {
                    Window([FIRST, furthest]) => self.last_to_matter(reach, moved(from, furthest.min(0)))?,
                    Window([nearest, _]) => moved(from, nearest),
                };
                self.retain(&reach.target, earliest, keep)?;
                reach.path.iter().try_for_each(|path| self.retain(&path.marks, earliest.min(from), keep))?;
            }
        }
        Some(())
    }

    fn retain_each(
        &mut self,
        variable: VariableId,
        domain: &Domain,
        body: &Shape,
        from: Cut,
        keep: &mut impl FnMut(usize, i128),
    ) -> Option<()> {
        self.members(domain)?.try_for_each(|value| {
            self.values[variable] = value;
            self.retain(body, from, keep)
        })
    }

    /// For a window with no limit in the past, which from now on takes in all that is before `settled`: the latest
    /// target there does all that an earlier one can, and a mark that bars the way hides all before it.
    fn last_to_matter(&mut self, reach: &Reach, settled: Cut) -> Option<Cut> {
        if reach.path.as_ref().is_some_and(|path| !(path.backwards && path.between.clear)) {
            return Some(FIRST);
        }
        let mut latest = |shape| {
            let instants = self.all_instants(shape, Leaning::SURELY)?.within([FIRST, settled.min(self.end)]);
            Some(instants.spans().last().map(|span| moved(span[1], 0)))
        };
        let (target, mark) =
            (latest(&reach.target)?, reach.path.as_ref().map_or(Some(None), |path| latest(&path.marks))?);
        let never = self.all_instants(&reach.target, Leaning::POSSIBLY)?.within([FIRST, settled]).spans().is_empty();
        Some(target.max(mark).max((never && is_one_truth(&reach.target)).then_some(settled)).unwrap_or(FIRST))
    }
}

/// The oldest value that is kept of a signal stands for all before it. So one that has never been true still has not,
/// but the same cannot be said of a combination.
fn is_one_truth(shape: &Shape) -> bool {
    let Shape::All(parts) = shape else { return matches!(shape, Shape::Truth { in_hole: false, .. }) };
    let is_domain = |part: &Shape| match part {
        Shape::Clock(Comparison::Ge, start) => start.term == Term::integer(0),
        _ => matches!(part, Shape::Known),
    };
    let mut others = parts.iter().filter(|part| !is_domain(part));
    others.next().is_some_and(is_one_truth) && others.next().is_none()
}

fn moved(cut: Cut, by: i128) -> Cut {
    if cut == FIRST { FIRST } else { cut.saturating_add(by - MARGIN) }
}
