//! Decides any formula over a history, by eliminating its quantifiers.

mod plan;
mod search;
mod sweep;
mod window;

pub use plan::{Leading, Plan, Slot};
pub use window::Window;

use crate::arithmetic::{Amount, Bounds, Cube, Linear, Ratio, Sorts, Undecidable};
use crate::term::{Leaning, Value};
use crate::timeline::Timeline;
use search::{Agenda, Answer, Search, Stop};

/// A witness just after an instant is tried at ε after it, and then at half of that, so many times.
const MOST_HALVINGS: usize = 64;

/// A question about the values for which a formula is true.
#[derive(Clone)]
pub struct Query<'a> {
    pub plan: &'a Plan,
    pub timeline: &'a Timeline<'a>,
    /// The indices of the property's instance.
    pub indices: &'a [Value],
    pub leaning: Leaning,
    /// Whether the outermost universal times stop where the run does.
    pub bounded: bool,
    /// Forms over the leading unknowns, each below 0, strictly or not.
    pub given: Vec<(Linear, bool)>,
    pub pinned: Vec<(Slot, Value)>,
}

/// How low a form can be.
pub struct Lowest {
    /// With whether it is left out. `None` if there is no limit.
    pub bound: Option<(Amount, bool)>,
    /// The values of the slots there, as far as they are finite.
    values: Vec<Value>,
}

impl Query<'_> {
    pub fn is_satisfiable(&self) -> Result<bool, Undecidable> {
        Ok(!self.search(&[], &self.plan.integers, 1, None)?.0.cubes.is_empty())
    }

    /// The values of some leading unknowns for which the formula is true, and whether there may be more.
    pub fn solutions(&self, kept: &[Slot], most: usize) -> Result<(Vec<Cube>, bool), Undecidable> {
        self.search(kept, &self.plan.integers, most, None).map(|(answer, more)| (answer.cubes, more))
    }

    /// `None` if the formula is never true.
    pub fn lowest(&self, slot: Slot) -> Result<Option<Lowest>, Undecidable> {
        // The values above some solution form one cube, which only a lower solution adds to.
        let (above, mut integers) = (self.plan.integers.len(), self.plan.integers.clone());
        integers.push(integers[slot]);
        let limit = (Linear::unknown(slot).minus(&Linear::unknown(above)), false);
        let (Answer { cubes, values, .. }, _) = self.search(&[above], &integers, usize::MAX, Some(limit))?;
        let bounds = cubes.iter().filter_map(|cube| Sorts(&integers).bounds(cube, &Linear::unknown(above)));
        Ok(bounds.map(|Bounds { lower, .. }| lower).min().map(|bound| Lowest { bound, values }))
    }

    /// Values for the leading variables: the least for the first unknown, then the first for the finite ones, and
    /// then the least for each other unknown in turn.
    pub fn earliest(mut self, leading: &[Leading]) -> Result<Option<Vec<Value>>, Undecidable> {
        let mut witness = vec![Value::Undef; leading.len()];
        if leading.iter().all(|variable| !variable.is_unknown) {
            let (Answer { cubes, values, .. }, _) = self.search(&[], &self.plan.integers, 1, None)?;
            return Ok(
                (!cubes.is_empty()).then(|| leading.iter().map(|variable| values[variable.slot].clone()).collect())
            );
        }
        for (position, unknown) in leading.iter().enumerate().filter(|(_, variable)| variable.is_unknown) {
            let Some(Lowest { bound, values }) = self.lowest(unknown.slot)? else { return Ok(None) };
            for (at, finite) in leading.iter().enumerate().filter(|(_, variable)| !variable.is_unknown) {
                witness[at] = values[finite.slot].clone();
                self.pinned.push((finite.slot, witness[at].clone()));
            }
            let value = self.attained(unknown.slot, bound)?;
            self.fix(unknown.slot, &value);
            witness[position] = Value::Number(value.into());
        }
        Ok(Some(witness))
    }

    /// A solution for the slot, at its lower bound or just after it.
    pub fn attained(&self, slot: Slot, bound: Option<(Amount, bool)>) -> Result<Amount, Undecidable> {
        let bound = match bound {
            Some((bound, false)) => return Ok(bound),
            Some((bound, true)) => bound,
            None => return self.any_value(slot),
        };
        let mut step = Amount { rational: Ratio::ZERO, epsilon: Ratio::ONE };
        for _ in 0..MOST_HALVINGS {
            let mut fixed = self.clone();
            fixed.fix(slot, &bound.plus(&step));
            if fixed.is_satisfiable()? {
                break;
            }
            step = step.times(&Ratio::fraction(1, 2));
        }
        Ok(bound.plus(&step))
    }

    /// For a slot whose solutions go down without limit.
    fn any_value(&self, slot: Slot) -> Result<Amount, Undecidable> {
        let mut floor = Ratio::ZERO;
        loop {
            let mut above = self.clone();
            above.given.push((Linear::from(floor.clone()).minus(&Linear::unknown(slot)), false));
            if let Some(lowest) = above.lowest(slot)? {
                return above.attained(slot, lowest.bound);
            }
            floor = &(&floor + &floor) - &Ratio::ONE;
        }
    }

    fn fix(&mut self, slot: Slot, value: &Amount) {
        let gap = Linear::unknown(slot).shifted(&value.negated());
        self.given.extend([(gap.negated(), false), (gap, false)]);
    }

    fn search(
        &self,
        kept: &[Slot],
        integers: &[bool],
        most: usize,
        also: Option<(Linear, bool)>,
    ) -> Result<(Answer, bool), Undecidable> {
        let mut values = self.indices.to_vec();
        values.resize(self.plan.integers.len(), Value::Undef);
        let mut search = Search {
            plan: self.plan,
            timeline: self.timeline,
            sorts: Sorts(integers),
            leaning: self.leaning,
            bounded: self.bounded,
            kept,
            pinned: &self.pinned,
            values,
            context: Vec::new(),
            near: i128::MIN,
            work: 0,
            patience: u64::MAX,
            extremes: Default::default(),
        };
        let mut answer = Answer { most, ..Answer::default() };
        let agenda = Agenda { goals: &self.plan.goals, then: None };
        match search.within(self.given.iter().cloned().chain(also), |search| search.meet(agenda, &mut answer)) {
            Ok(()) | Err(Stop::Everywhere) => Ok((answer, false)),
            Err(Stop::More) if answer.cubes.len() >= most => Ok((answer, true)),
            Err(_) => Err(Undecidable),
        }
    }
}
