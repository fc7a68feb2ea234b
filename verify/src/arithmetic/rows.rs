//! Elimination in machine words, which answers most questions many times faster than that on [`Constraint`]s.
//!
//! All that gives `None` has met too many unknowns, or too large a number.

use super::{Amount, Bounds, Constraint, Ratio, Sorts};
use num_integer::Integer;
use smallvec::SmallVec;

const COLUMNS: usize = 8;
const MOST_ROWS: usize = 64;
/// With coefficients below this, those of a sum of two rows fit.
const MOST_COEFFICIENT: i64 = 1 << 14;

/// The unknowns times their coefficients, plus the constant, are below 0.
#[derive(Clone, Copy)]
struct Row {
    by: [i32; COLUMNS],
    /// The rational part and the multiple of ε, each over its one of [`Rows::denominators`].
    constant: [i64; 2],
    strict: bool,
}

type List = SmallVec<[Row; 24]>;

pub struct Rows {
    rows: List,
    /// The unknown of each column.
    unknowns: SmallVec<[usize; COLUMNS]>,
    /// A bit for each column of an integer.
    integers: u32,
    denominators: [i64; 2],
    is_contradicted: bool,
    /// Whether the rows that are left may have solutions for which no integers will do.
    is_loose: bool,
}

impl Rows {
    pub fn feasibility<'c>(sorts: Sorts<'_>, constraints: impl Iterator<Item = &'c Constraint>) -> Option<bool> {
        let mut rows = Self::empty();
        rows.solve(sorts, constraints, None)?;
        (rows.is_contradicted || !rows.is_loose).then_some(!rows.is_contradicted)
    }

    /// The limits on one unknown, which may cross. `Some(None)` is a contradiction among the others.
    pub fn bounds<'c>(
        sorts: Sorts<'_>,
        constraints: impl Iterator<Item = &'c Constraint>,
        kept: usize,
    ) -> Option<Option<Bounds>> {
        let (mut rows, mut bounds) = (Self::empty(), Bounds::default());
        rows.solve(sorts, constraints, Some(kept))?;
        if rows.is_contradicted {
            return Some(None);
        }
        for row in &rows.rows {
            let by = i128::from(row.by.iter().sum::<i32>());
            let [rational, epsilon] = [0, 1].map(|part| {
                let (above, below) = (i128::from(row.constant[part]), i128::from(rows.denominators[part]));
                Ratio::fraction(-by.signum() * above, by.abs() * below)
            });
            bounds.narrow(by > 0, Amount { rational, epsilon }, row.strict);
        }
        Some(Some(bounds))
    }

    fn empty() -> Self {
        let (rows, unknowns) = Default::default();
        Self { rows, unknowns, integers: 0, denominators: [1; 2], is_contradicted: false, is_loose: false }
    }

    fn solve<'c>(
        &mut self,
        sorts: Sorts<'_>,
        mut constraints: impl Iterator<Item = &'c Constraint>,
        kept: Option<usize>,
    ) -> Option<()> {
        constraints.try_for_each(|constraint| self.read(sorts, constraint))?;
        // The latest are the most tightly bound, and integers go exactly only once the reals have gone.
        for integer in [false, true] {
            for column in (0..self.unknowns.len()).rev() {
                if (self.integers >> column & 1 == 1) == integer && Some(self.unknowns[column]) != kept {
                    self.eliminate(column)?;
                }
                if self.is_contradicted {
                    return Some(());
                }
            }
        }
        Some(())
    }

    fn read(&mut self, sorts: Sorts<'_>, Constraint { form, strict }: &Constraint) -> Option<()> {
        let (mut row, mut factor) = (Row { by: [0; COLUMNS], constant: [0; 2], strict: *strict }, 1);
        for (unknown, coefficient) in &form.terms {
            let (mut above, below) = coefficient.words()?;
            if below != factor {
                (above.unsigned_abs().max(below as u64) < MOST_COEFFICIENT as u64).then_some(())?;
                let common = Some(factor.lcm(&below)).filter(|&common| common < MOST_COEFFICIENT)?;
                row.by = row.by.map(|by| by.saturating_mul((common / factor) as i32));
                (above, factor) = (above * (common / below), common);
            }
            row.by[self.column(sorts, *unknown)?] = above.try_into().ok()?;
        }
        row.constant[0] = self.count(0, &form.constant.rational, factor)?;
        row.constant[1] = self.count(1, &form.constant.epsilon, factor)?;
        self.insert(row)
    }

    #[inline]
    fn column(&mut self, sorts: Sorts<'_>, unknown: usize) -> Option<usize> {
        self.unknowns.iter().position(|&known| known == unknown).or_else(|| {
            let column = Some(self.unknowns.len()).filter(|&column| column < COLUMNS)?;
            self.unknowns.push(unknown);
            self.integers |= u32::from(sorts.is_integer(unknown)) << column;
            Some(column)
        })
    }

    /// A multiple of a number, over one of the denominators, which grows if it must.
    #[inline]
    fn count(&mut self, part: usize, number: &Ratio, factor: i64) -> Option<i64> {
        let ((above, below), common) = (number.words()?, self.denominators[part]);
        if above == 0 || below == common {
            return above.checked_mul(factor);
        }
        if common % below != 0 {
            let growth = if common == 1 { below } else { below / below.gcd(&(common % below)) };
            self.denominators[part] = common.checked_mul(growth)?;
            for row in &mut self.rows {
                row.constant[part] = row.constant[part].checked_mul(growth)?;
            }
        }
        above.checked_mul(factor)?.checked_mul(self.denominators[part] / below)
    }

    /// Of two rows with the same coefficients, keeps the tighter.
    #[inline]
    fn insert(&mut self, new: Row) -> Option<()> {
        if new.by == [0; COLUMNS] {
            self.is_contradicted |= (new.constant, new.strict) > ([0; 2], false);
        } else if let Some(old) = self.rows.iter_mut().find(|old| old.by == new.by) {
            if (new.constant, new.strict) > (old.constant, old.strict) {
                *old = new;
            }
        } else {
            let sizes = new.by.iter().fold(0, |all, by| all | by.unsigned_abs());
            (self.rows.len() < MOST_ROWS && i64::from(sizes) < MOST_COEFFICIENT).then(|| self.rows.push(new))?;
        }
        Some(())
    }

    fn eliminate(&mut self, column: usize) -> Option<()> {
        let (mut uppers, mut lowers, mut others) = (List::new(), List::new(), 0);
        let rows = &mut self.rows[..];
        for position in 0..rows.len() {
            let row = rows[position];
            match row.by[column] {
                0 => (rows[others], others) = (row, others + 1),
                1.. => uppers.push(row),
                _ => lowers.push(row),
            }
        }
        self.rows.truncate(others);
        if self.integers >> column & 1 == 1 && !uppers.is_empty() && !lowers.is_empty() {
            uppers.iter_mut().chain(&mut lowers).try_for_each(|row| self.make_whole(row))?;
        }
        for upper in &uppers {
            lowers.iter().try_for_each(|lower| self.insert(sum(upper, lower, column)?))?;
        }
        Some(())
    }

    /// Tightens a sum or a difference of integers to a whole bound.
    fn make_whole(&mut self, row: &mut Row) -> Option<()> {
        if row.by.iter().enumerate().any(|(column, by)| by.unsigned_abs() > (self.integers >> column & 1)) {
            self.is_loose = true;
            return Some(());
        }
        let ([rational, epsilon], one) = (row.constant, self.denominators[0]);
        let fraction = rational.rem_euclid(one);
        let rise = if (fraction, epsilon, row.strict) > (0, 0, false) { one - fraction } else { 0 };
        (row.constant, row.strict) = ([rational.checked_add(rise)?, 0], false);
        Some(())
    }
}

/// Of the multiples of two rows in which a column cancels.
#[inline]
fn sum(upper: &Row, lower: &Row, column: usize) -> Option<Row> {
    let (a, b) = if upper.by[column] == -lower.by[column] { (1, 1) } else { (-lower.by[column], upper.by[column]) };
    let constant = |part: usize| {
        upper.constant[part].checked_mul(a.into())?.checked_add(lower.constant[part].checked_mul(b.into())?)
    };
    Some(Row {
        by: std::array::from_fn(|at| a * upper.by[at] + b * lower.by[at]),
        constant: [constant(0)?, constant(1)?],
        strict: upper.strict || lower.strict,
    })
}
