//! Fourier-Motzkin elimination of unknowns from conjunctions of linear constraints.
//!
//! It is exact for an integer unknown too, if of each pair of its bounds one is a whole number whatever the other
//! unknowns are. That covers all comparisons of differences. Where it does not hold, the unknown's values are tried.

use super::rows::Rows;
use super::{Amount, Linear, Ratio};

/// No more values of an integer are tried than this.
const MOST_TRIED: i64 = 1 << 16;

/// `form < 0`, or `form <= 0`. Made by [`Sorts::constraint`], so that parallel ones have the same terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub form: Linear,
    pub strict: bool,
}

/// A conjunction.
pub type Cube = Vec<Constraint>;

/// The least and greatest value of a form, if it has them, each with whether it is left out.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub lower: Option<(Amount, bool)>,
    pub upper: Option<(Amount, bool)>,
}

impl Bounds {
    pub(super) fn narrow(&mut self, is_upper: bool, limit: Amount, open: bool) {
        let old = if is_upper { &mut self.upper } else { &mut self.lower };
        let is_tighter = |old: &Amount| if limit == *old { open } else { (limit < *old) == is_upper };
        if old.as_ref().is_none_or(|(old, _)| is_tighter(old)) {
            *old = Some((limit, open));
        }
    }

    fn is_empty(&self) -> bool {
        let (Some((lower, open)), Some((upper, shut_out))) = (&self.lower, &self.upper) else { return false };
        lower > upper || lower == upper && (*open || *shut_out)
    }
}

/// An integer had too many values to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecidable;

/// For each unknown, whether it is an integer.
#[derive(Clone, Copy)]
pub struct Sorts<'a>(pub &'a [bool]);

impl Sorts<'_> {
    pub(super) fn is_integer(self, unknown: usize) -> bool {
        self.0.get(unknown).is_some_and(|&integer| integer)
    }

    fn is_integral(self, form: &Linear) -> bool {
        form.terms.iter().all(|term| self.is_integer(term.0))
    }

    /// Gives the truth of one that has no unknowns.
    pub fn constraint(self, mut form: Linear, strict: bool) -> Result<Constraint, bool> {
        let Some((_, first)) = form.terms.first() else {
            return Err(if strict { form.constant.sign().is_lt() } else { form.constant.sign().is_le() });
        };
        if !self.is_integral(&form) {
            return Ok(Constraint { form: if first.is_unit() { form } else { form.over(&first.abs()) }, strict });
        }
        if !form.terms.iter().all(|term| term.1.is_unit()) {
            form = form.over(&form.terms.iter().fold(Ratio::ZERO, |common, term| common.gcd(&term.1)));
        }
        form.constant = if strict { &form.constant.floor() + &Ratio::ONE } else { form.constant.ceil() }.into();
        Ok(Constraint { form, strict: false })
    }

    pub fn opposite(self, constraint: &Constraint) -> Constraint {
        let form = constraint.form.negated();
        match self.is_integral(&form) {
            true => Constraint { form: form.shifted(&Ratio::ONE.into()), strict: false },
            false => Constraint { form, strict: !constraint.strict },
        }
    }

    pub fn is_feasible<'c>(
        self,
        constraints: impl IntoIterator<Item = &'c Constraint> + Clone,
    ) -> Result<bool, Undecidable> {
        if let Some(found) = Rows::feasibility(self, constraints.clone().into_iter()) {
            return Ok(found);
        }
        let mut found = false;
        self.project_cube(merged(constraints), &|_| true, &mut |_| {
            found = true;
            false
        })?;
        Ok(found)
    }

    /// The values of the other unknowns for which those that are `gone` have values, as a disjunction.
    pub fn project(self, constraints: &[Constraint], gone: impl Fn(usize) -> bool) -> Result<Vec<Cube>, Undecidable> {
        let mut cubes = Vec::new();
        self.project_cube(merged(constraints), &gone, &mut |cube| {
            cubes.push(cube);
            true
        })?;
        Ok(cubes)
    }

    /// `None` if the constraints have no solution. With integers the bounds may be loose.
    pub fn bounds(self, constraints: &[Constraint], form: &Linear) -> Option<Bounds> {
        let (kept, offset, ties) = match &form.terms[..] {
            [(unknown, coefficient)] if *coefficient == Ratio::ONE => (*unknown, &form.constant, Cube::new()),
            _ => {
                let gap = form.minus(&Linear::unknown(usize::MAX));
                let ties = [gap.negated(), gap].into_iter().filter_map(|side| self.constraint(side, false).ok());
                (usize::MAX, &Amount::ZERO, ties.collect())
            }
        };
        let all = || constraints.iter().chain(&ties);
        let bounds = Rows::bounds(self, all(), kept).unwrap_or_else(|| self.bounds_of(merged(all()), kept));
        let Bounds { lower, upper } = bounds.filter(|bounds| !bounds.is_empty())?;
        let [lower, upper] = [lower, upper].map(|bound| bound.map(|(limit, open)| (limit.plus(offset), open)));
        Some(Bounds { lower, upper })
    }

    fn bounds_of(self, mut cube: Cube, kept: usize) -> Option<Bounds> {
        let other = |cube: &Cube| unknowns(cube).find(|&unknown| unknown != kept);
        while let Some(unknown) = other(&cube) {
            cube = self.eliminate(cube, unknown)?;
        }
        let mut bounds = Bounds::default();
        for Constraint { form, strict } in cube {
            let is_upper = form.terms[0].1.sign().is_gt();
            bounds.narrow(is_upper, if is_upper { form.constant.negated() } else { form.constant }, strict);
        }
        Some(bounds).filter(|bounds| !bounds.is_empty())
    }

    /// Tells whether `take` wants more.
    fn project_cube(
        self,
        mut cube: Cube,
        gone: &impl Fn(usize) -> bool,
        take: &mut impl FnMut(Cube) -> bool,
    ) -> Result<bool, Undecidable> {
        loop {
            let going = || unknowns(&cube).filter(|&unknown| gone(unknown));
            let real = going().find(|&unknown| !self.is_integer(unknown));
            let Some(unknown) = real.or_else(|| going().find(|&unknown| self.goes_exactly(&cube, unknown))) else {
                let stubborn: Vec<_> = going().collect();
                return if stubborn.is_empty() {
                    Ok(take(cube))
                } else {
                    self.try_values(&cube, &stubborn, gone, take)
                };
            };
            let Some(rest) = self.eliminate(cube, unknown) else { return Ok(true) };
            cube = rest;
        }
    }

    fn goes_exactly(self, cube: &Cube, unknown: usize) -> bool {
        let is_whole = |upper: bool| {
            cube.iter().all(|Constraint { form, .. }| {
                form.coefficient(unknown)
                    .is_none_or(|by| by.sign().is_gt() != upper || by.is_unit() && self.is_integral(form))
            })
        };
        is_whole(false) || is_whole(true)
    }

    fn try_values(
        self,
        cube: &Cube,
        stubborn: &[usize],
        gone: &impl Fn(usize) -> bool,
        take: &mut impl FnMut(Cube) -> bool,
    ) -> Result<bool, Undecidable> {
        let mut ranges = Vec::new();
        for &unknown in stubborn {
            let Some(Bounds { lower, upper }) = self.bounds_of(cube.clone(), unknown) else {
                return Ok(true);
            };
            let (lower, upper) = (lower.map(|bound| bound.0.ceil()), upper.map(|bound| bound.0.floor()));
            let width = lower.as_ref().zip(upper.as_ref()).and_then(|(lower, upper)| (upper - lower).to_i64());
            let (first, step) = lower.map_or_else(|| (upper.unwrap_or(Ratio::ZERO), -1), |lower| (lower, 1));
            ranges.push((width.unwrap_or(i64::MAX), unknown, first, step));
        }
        let Some((width, unknown, first, step)) = ranges.into_iter().min() else { return Ok(true) };
        for position in 0..=width.min(MOST_TRIED) {
            let value = &first + &Ratio::integer(step * position);
            let mut rest = Cube::new();
            let mut each = cube.iter().map(|one| self.constraint(one.form.substituting(unknown, &value), one.strict));
            if each.all(|one| admit(&mut rest, one)) && !self.project_cube(rest, gone, take)? {
                return Ok(false);
            }
        }
        if width > MOST_TRIED { Err(Undecidable) } else { Ok(true) }
    }

    /// `None` if that shows a contradiction.
    fn eliminate(self, mut cube: Cube, unknown: usize) -> Option<Cube> {
        let mut bounding: Cube = cube.extract_if(.., |one| one.form.coefficient(unknown).is_some()).collect();
        for one in &mut bounding {
            if let Some(by) = one.form.coefficient(unknown).filter(|by| !by.is_unit()) {
                one.form = one.form.over(&by.abs());
            }
        }
        let is_upper = |one: &&Constraint| one.form.coefficient(unknown).is_some_and(|by| by.sign().is_gt());
        for upper in bounding.iter().filter(is_upper) {
            for lower in bounding.iter().filter(|one| !is_upper(one)) {
                admit(&mut cube, self.constraint(upper.form.plus(&lower.form), upper.strict || lower.strict))
                    .then_some(())?;
            }
        }
        Some(cube)
    }
}

/// With repeats, the latest first: those are the most tightly bound.
fn unknowns(cube: &Cube) -> impl Iterator<Item = usize> {
    cube.iter().rev().flat_map(|one| one.form.terms.iter().rev().map(|term| term.0))
}

fn merged<'c>(constraints: impl IntoIterator<Item = &'c Constraint>) -> Cube {
    let mut cube = Cube::with_capacity(12);
    constraints.into_iter().for_each(|one| insert(&mut cube, one.clone()));
    cube
}

/// False for a contradiction.
fn admit(cube: &mut Cube, constraint: Result<Constraint, bool>) -> bool {
    constraint.map(|one| insert(cube, one)).err().unwrap_or(true)
}

/// Of two parallel constraints, keeps the tighter.
fn insert(cube: &mut Cube, new: Constraint) {
    match cube.iter_mut().find(|old| old.form.terms == new.form.terms) {
        Some(old) if (&new.form.constant, new.strict) > (&old.form.constant, old.strict) => *old = new,
        Some(_) => {}
        None => cube.push(new),
    }
}
