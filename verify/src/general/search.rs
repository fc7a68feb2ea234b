//! Finds all the ways to meet a list of goals, depth first, as conjunctions of linear constraints.
//!
//! The constraints of the way being tried are the *context*. Where all goals are met, the quantified unknowns are
//! eliminated from it, and what is left is one cube of the answer. A negation is a search of its own, within the
//! context, after which the outer search goes on outside all the cubes that it found.

use super::plan::{Goal, Plan, Slot};
use super::sweep::Extremes;
use crate::arithmetic::{Amount, Constraint, Cube, Linear, Sorts, Undecidable};
use crate::term::{Compared, Evaluator, Leaning, Vague, Value, candidates};
use crate::timeline::Timeline;
use horolog_vm::formula::{Comparison, Term};
use horolog_vm::history::Known;

/// Why a search ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The answer covers the whole context.
    Everywhere,
    /// The answer may have more cubes than were asked for.
    More,
    Undecidable,
}

impl From<Undecidable> for Stop {
    fn from(_: Undecidable) -> Self {
        Self::Undecidable
    }
}

pub type Flow = Result<(), Stop>;

/// The goals still to be met: some, and then others.
#[derive(Clone, Copy)]
pub struct Agenda<'g> {
    pub goals: &'g [Goal],
    pub then: Option<&'g Agenda<'g>>,
}

/// What one search has found.
#[derive(Default)]
pub struct Answer {
    pub cubes: Vec<Cube>,
    /// The values of the slots when the last cube was found, in the outermost search.
    pub values: Vec<Value>,
    pub negations: u32,
    /// The constraints that the context had when the search began.
    pub given: usize,
    /// With this many cubes, another ends the search.
    pub most: usize,
}

pub struct Search<'a> {
    pub plan: &'a Plan,
    pub timeline: &'a Timeline<'a>,
    pub sorts: Sorts<'a>,
    pub leaning: Leaning,
    /// Whether the outermost universal times stop where the run does.
    pub bounded: bool,
    /// The unknowns that the outermost answer is about.
    pub kept: &'a [Slot],
    /// For finite variables, the only value to try.
    pub pinned: &'a [(Slot, Value)],
    pub values: Vec<Value>,
    pub context: Vec<Constraint>,
    /// The start of the piece of the run that was last entered, near which the next is looked for first.
    pub near: i128,
    /// Counts the goals met. Past `patience`, the search ends with [`Stop::More`].
    pub work: u64,
    pub patience: u64,
    pub extremes: Extremes,
}

impl<'a> Search<'a> {
    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { values: &self.values, timeline: None }
    }

    pub fn meet(&mut self, agenda: Agenda<'_>, answer: &mut Answer) -> Flow {
        let Some((goal, goals)) = agenda.goals.split_first() else {
            return match agenda.then {
                Some(then) => self.meet(*then, answer),
                None => self.add_cube(answer),
            };
        };
        self.work += 1;
        if self.work > self.patience {
            return Err(Stop::More);
        }
        let rest = Agenda { goals, ..agenda };
        match goal {
            Goal::Any(ways) => self.meet_any(ways, rest, answer),
            Goal::Never(denied) => {
                let cubes = self.work_out(denied, answer.negations + 1)?;
                self.outside(&cubes, &mut |this| this.meet(rest, answer))
            }
            Goal::Exists(goals) => self.work_out(goals, answer.negations + 2)?.into_iter().try_for_each(|cube| {
                self.within(cube.into_iter().map(|one| (one.form, one.strict)), |this| this.meet(rest, answer))
            }),
            Goal::Compare(a, comparison, b) => match linear(self.evaluator().compare(a, *comparison, b))? {
                Compared::Known(true) => self.meet(rest, answer),
                Compared::Vague(vague) if self.leaning.truth(vague, answer.negations) => self.meet(rest, answer),
                Compared::Open(form) => self.suppose(&form, *comparison, &mut |this| this.meet(rest, answer)),
                _ => Ok(()),
            },
            Goal::Number { slot, from_zero, outermost } => {
                let unknown = Linear::unknown(*slot);
                let start = from_zero.then(|| (unknown.negated(), false));
                let end = self.while_known(&unknown).filter(|_| *outermost && self.bounded);
                self.within(start.into_iter().chain(end), |this| this.fill(*slot, Value::Number(unknown), rest, answer))
            }
            Goal::Range(slot, lo, hi) => match linear(self.evaluator().numbers([lo, hi]))? {
                Ok(ends) => {
                    let [lo, hi] = [0, 1].map(|end| linear(ends[end].as_constant().and_then(Amount::to_i64)));
                    self.fill_each(*slot, candidates(lo?, hi?).ok_or(Stop::Undecidable)?, rest, answer)
                }
                Err(vague) if self.leaning.truth(vague, answer.negations) => self.meet_anyhow(*slot, rest, answer),
                Err(_) => Ok(()),
            },
            Goal::Set(slot, members) => {
                let values: Vec<_> = linear(members.iter().map(|member| self.evaluator().value(member)).collect())?;
                self.fill_each(*slot, values, rest, answer)
            }
            Goal::Read { slot, read } => self.read(*slot, read, rest, answer),
            Goal::Narrow(slot, probes) => self.narrow(*slot, probes, agenda, rest, answer),
            Goal::Join { slot, truths, decisive } => {
                let (evaluator, decided) = (self.evaluator(), Value::integer((*decisive).into()));
                let joined = match linear(evaluator.numbers(truths))? {
                    _ if truths.iter().any(|truth| evaluator.value(truth).as_ref() == Some(&decided)) => decided,
                    Ok(_) => Value::integer((!decisive).into()),
                    Err(vague) => Value::Vague(vague),
                };
                self.fill(*slot, joined, rest, answer)
            }
            Goal::Select { slot, test: (a, comparison, b), yes, no } => {
                let mut take = |this: &mut Self, term: &Term| {
                    this.fill(*slot, linear(this.evaluator().value(term))?, rest, answer)
                };
                match linear(self.evaluator().compare(a, *comparison, b))? {
                    Compared::Known(truth) => take(self, if truth { yes } else { no }),
                    Compared::Vague(vague) => self.fill(*slot, Value::Vague(vague), rest, answer),
                    Compared::Open(form) => {
                        self.split(&form, *comparison, &mut |this, truth| take(this, if truth { yes } else { no }))
                    }
                }
            }
        }
    }

    /// The ways after a lone comparison are tried only where it fails, or else many alternatives in a row would multiply.
    fn meet_any(&mut self, ways: &[Vec<Goal>], rest: Agenda<'_>, answer: &mut Answer) -> Flow {
        for (position, goals) in ways.iter().enumerate() {
            let [Goal::Compare(a, comparison, b)] = &goals[..] else {
                if self.is_possible()? {
                    self.meet(Agenda { goals, then: Some(&rest) }, answer)?;
                }
                continue;
            };
            match linear(self.evaluator().compare(a, *comparison, b))? {
                Compared::Known(true) => return self.meet(rest, answer),
                Compared::Vague(vague) if self.leaning.truth(vague, answer.negations) => {
                    return self.meet(rest, answer);
                }
                Compared::Open(form) => {
                    return self.split(&form, *comparison, &mut |this, truth| match truth {
                        true => this.meet(rest, answer),
                        false => this.meet_any(&ways[position + 1..], rest, answer),
                    });
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Goes on where `form ⋈ 0` and where not, as far as the context allows each.
    fn split(&mut self, form: &Linear, comparison: Comparison, go_on: &mut dyn FnMut(&mut Self, bool) -> Flow) -> Flow {
        [(comparison, true), (!comparison, false)].into_iter().try_for_each(|(comparison, truth)| {
            self.suppose(form, comparison, &mut |this| if this.is_possible()? { go_on(this, truth) } else { Ok(()) })
        })
    }

    /// Whether the context has a solution in fractions, which is quick to tell.
    fn is_possible(&self) -> Result<bool, Undecidable> {
        Sorts(&[]).is_feasible(&self.context)
    }

    pub fn fill(&mut self, slot: Slot, value: Value, rest: Agenda<'_>, answer: &mut Answer) -> Flow {
        self.values[slot] = value;
        self.meet(rest, answer)
    }

    pub fn meet_anyhow(&mut self, slot: Slot, rest: Agenda<'_>, answer: &mut Answer) -> Flow {
        self.fill(slot, Value::Vague(Vague::Anything(answer.negations)), rest, answer)
    }

    fn fill_each(
        &mut self,
        slot: Slot,
        values: impl IntoIterator<Item = Value>,
        rest: Agenda<'_>,
        answer: &mut Answer,
    ) -> Flow {
        let pin = self.pinned.iter().find(|(pinned, _)| *pinned == slot);
        let mut wanted = values.into_iter().filter(|value| pin.is_none_or(|(_, only)| only == value));
        wanted.try_for_each(|value| self.fill(slot, value, rest, answer))
    }

    /// The constraint that a time is one of which the history tells.
    pub fn while_known(&self, time: &Linear) -> Option<(Linear, bool)> {
        let known = &self.timeline.known;
        known.time().map(|end| (time.shifted(&end.negated()), matches!(known, Known::Before(_))))
    }

    /// Goes on with more constraints, each a form that is below 0, strictly or not.
    pub fn within(
        &mut self,
        forms: impl IntoIterator<Item = (Linear, bool)>,
        go_on: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let before = self.context.len();
        let mut constraints = forms.into_iter().map(|(form, strict)| self.sorts.constraint(form, strict));
        let possible = constraints.all(|constraint| constraint.map(|one| self.context.push(one)).err().unwrap_or(true));
        let flow = if possible { go_on(self) } else { Ok(()) };
        self.context.truncate(before);
        flow
    }

    /// Goes on where `form ⋈ 0`.
    fn suppose(&mut self, form: &Linear, comparison: Comparison, go_on: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        match comparison {
            Comparison::Lt | Comparison::Le => self.within([(form.clone(), comparison == Comparison::Lt)], go_on),
            Comparison::Gt | Comparison::Ge => self.within([(form.negated(), comparison == Comparison::Gt)], go_on),
            Comparison::Eq => self.within([(form.clone(), false), (form.negated(), false)], go_on),
            Comparison::Ne => {
                [Comparison::Lt, Comparison::Gt].into_iter().try_for_each(|side| self.suppose(form, side, go_on))
            }
        }
    }

    /// Where in the context the goals can be met.
    fn work_out(&mut self, goals: &[Goal], negations: u32) -> Result<Vec<Cube>, Stop> {
        let mut inner = Answer { negations, given: self.context.len(), most: usize::MAX, ..Answer::default() };
        match self.meet(Agenda { goals, then: None }, &mut inner) {
            Ok(()) | Err(Stop::Everywhere) => Ok(inner.cubes),
            Err(stop) => Err(stop),
        }
    }

    /// Goes on in each part of the context that none of the cubes covers.
    fn outside(&mut self, cubes: &[Cube], go_on: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        let Some((cube, others)) = cubes.split_first() else { return go_on(self) };
        self.work += 1;
        if cube.len() > 1 && !self.sorts.is_feasible(self.context.iter().chain(cube))? {
            return self.outside(others, go_on);
        }
        let before = self.context.len();
        let flow = cube.iter().try_for_each(|constraint| {
            self.context.push(self.sorts.opposite(constraint));
            if self.sorts.is_feasible(&self.context)? {
                self.outside(others, go_on)?;
            }
            self.context.pop();
            self.context.push(constraint.clone());
            Ok(())
        });
        self.context.truncate(before);
        flow
    }

    /// All goals are met: adds what the context allows, unless the answer has it already.
    fn add_cube(&mut self, answer: &mut Answer) -> Flow {
        let is_new = match self.outside(&answer.cubes, &mut |_| Err(Stop::More)) {
            Err(Stop::More) => self.sorts.is_feasible(&self.context)?,
            flow => flow.map(|()| false)?,
        };
        if !is_new {
            return Ok(());
        }
        if answer.cubes.len() >= answer.most {
            return Err(Stop::More);
        }
        if answer.negations == 0 {
            answer.values.clone_from(&self.values);
        }
        let (given, added) = self.context.split_at(answer.given);
        let is_quantified = |slot: Slot| match answer.negations {
            0 => !self.kept.contains(&slot),
            negations => self.plan.negations.get(slot).is_some_and(|&own| own >= negations),
        };
        for cube in self.sorts.project(added, is_quantified)? {
            let cube = self.essential(given.iter(), cube)?;
            for position in (0..answer.cubes.len()).rev() {
                if self.essential(given.iter().chain(&answer.cubes[position]), cube.clone())?.is_empty() {
                    answer.cubes.swap_remove(position);
                }
            }
            if answer.cubes.push_mut(cube).is_empty() {
                return Err(Stop::Everywhere);
            }
        }
        Ok(())
    }

    /// Those constraints of a cube that do not follow from others.
    fn essential<'c>(
        &self,
        others: impl Iterator<Item = &'c Constraint> + Clone,
        cube: Cube,
    ) -> Result<Cube, Undecidable> {
        let mut essential = Cube::new();
        for constraint in cube {
            let broken = self.sorts.opposite(&constraint);
            if self.sorts.is_feasible(others.clone().map(|other| other as &Constraint).chain([&broken]))? {
                essential.push(constraint);
            }
        }
        Ok(essential)
    }
}

/// The compiler refuses terms that are not linear. So one comes only of a value that stands for many, in a search that
/// asks whether there may be more.
pub fn linear<T>(outcome: Option<T>) -> Result<T, Stop> {
    outcome.ok_or(Stop::More)
}
