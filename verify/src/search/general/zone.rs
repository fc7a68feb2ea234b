//! Difference-bound matrices over points in time.
//!
//! A point may lie ahead, as the end of a delay does, so the *clock* of a point, which is `NOW` less the point, may be
//! negative. Every matrix is kept closed: no bound follows more tightly from the others.

use std::hint::select_unpredictable;

/// The first two points of every zone.
pub const NOW: usize = 0;
pub const ZERO: usize = 1;

/// Twice a number, plus 1 unless it is left out.
pub type Bound = i64;
pub const NONE: Bound = i64::MAX;
const SAME: Bound = at_most(0);

/// For a clock, the greatest numbers that it has been required to be above, and below.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ceiling {
    pub lower: i64,
    pub upper: i64,
}

impl Ceiling {
    pub const UNUSED: i64 = i64::MIN / 2;
    pub const DEAD: Self = Self { lower: Self::UNUSED, upper: Self::UNUSED };
}

pub const fn at_most(number: i64) -> Bound {
    2 * number + 1
}

/// Where times are whole, that is at most one less.
pub fn below(number: i64, whole: bool) -> Bound {
    2 * number - i64::from(whole)
}

/// If `a - b` breaks a bound, `b - a` meets this one.
pub fn opposite(bound: Bound, whole: bool) -> Bound {
    if bound & 1 == 1 { below(-(bound >> 1), whole) } else { at_most(-(bound >> 1)) }
}

#[inline]
pub fn sum(a: Bound, b: Bound) -> Bound {
    select_unpredictable((a == NONE) | (b == NONE), NONE, a.wrapping_add(b).wrapping_sub((a | b) & 1))
}

/// Tightens a row by the `ways` from another point to some columns. It reaches that point within `through`, and none of
/// these is [`NONE`].
#[inline]
fn relax(row: &mut [Bound], through: Bound, ways: &[(usize, Bound)]) {
    for &(column, onward) in ways {
        row[column] = row[column].min(through + onward - ((through | onward) & 1));
    }
}

#[derive(Debug, Default)]
pub struct Zone {
    size: usize,
    bounds: Vec<Bound>,
    /// Scratch space.
    ways: Vec<(usize, Bound)>,
}

impl Clone for Zone {
    fn clone(&self) -> Self {
        Self { size: self.size, bounds: self.bounds.clone(), ways: Vec::new() }
    }

    fn clone_from(&mut self, other: &Self) {
        self.size = other.size;
        self.bounds.clone_from(&other.bounds);
    }
}

impl Zone {
    pub fn start() -> Self {
        Self { size: 2, bounds: vec![SAME; 4], ways: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The bound on `a - b`.
    #[inline]
    pub fn most(&self, a: usize, b: usize) -> Bound {
        self.bounds[a * self.size + b]
    }

    pub fn allows(&self, a: usize, b: usize, bound: Bound) -> bool {
        sum(bound, self.most(b, a)) >= SAME
    }

    /// The zone must allow it.
    #[inline]
    pub fn constrain(&mut self, a: usize, b: usize, bound: Bound) {
        if bound < self.most(a, b) {
            self.tighten(a, b, bound);
        }
    }

    /// Only those bounds can change whose row gets nearer to `b`, and whose column nearer to `a`.
    fn tighten(&mut self, a: usize, b: usize, bound: Bound) {
        let Self { size, bounds, ways } = self;
        let row = |point: usize| &bounds[point * *size..][..*size];
        ways.clear();
        for (column, (&known, &onward)) in row(a).iter().zip(row(b)).enumerate() {
            if sum(bound, onward) < known {
                ways.push((column, onward));
            }
        }
        for row in bounds.chunks_exact_mut(*size) {
            let through = sum(row[a], bound);
            if through < row[b] {
                relax(row, through, ways);
            }
        }
    }

    fn close(&mut self) {
        let Self { size, bounds, ways } = self;
        for via in 0..*size {
            ways.clear();
            let onward = bounds[via * *size..][..*size].iter().copied().enumerate();
            ways.extend(onward.filter(|&(column, bound)| column != via && bound != NONE));
            for row in bounds.chunks_exact_mut(*size).filter(|row| row[via] != NONE) {
                relax(row, row[via], ways);
            }
        }
    }

    /// Adds a point that lies so far after another, and gives its position.
    pub fn add(&mut self, from: usize, least: i64, most: Option<i64>) -> usize {
        let (old, size) = (self.size, self.size + 1);
        self.bounds.resize(size * size, SAME);
        for row in (0..old).rev() {
            self.bounds.copy_within(row * old..(row + 1) * old, row * size);
        }
        self.size = size;
        for other in 0..old {
            self.bounds[old * size + other] = sum(most.map_or(NONE, at_most), self.most(from, other));
            self.bounds[other * size + old] = sum(self.most(other, from), at_most(-least));
        }
        self.bounds[size * size - 1] = SAME;
        old
    }

    /// Lets any time pass.
    pub fn elapse(&mut self) {
        self.bounds[1..self.size].fill(NONE);
    }

    /// Becomes the zone of other points, each one of `old` plus a number.
    pub fn select(&mut self, old: &Self, points: &[(usize, i64)]) {
        let size = points.len();
        self.size = size;
        self.bounds.resize(size * size, SAME);
        for (row, &(a, _)) in self.bounds.chunks_exact_mut(size).zip(points) {
            let old = &old.bounds[a * old.size..][..old.size];
            row.iter_mut().zip(points).for_each(|(bound, &(b, _))| *bound = old[b]);
        }
        for (point, &(_, by)) in points.iter().enumerate().filter(|(_, (_, by))| *by != 0) {
            for other in 0..size {
                for (at, by) in [(point * size + other, by), (other * size + point, -by)] {
                    self.bounds[at] = sum(self.bounds[at], at_most(by));
                }
            }
        }
    }

    /// Forgets what no comparison within the ceilings can tell: each valuation that this adds is simulated by one
    /// that was there.
    pub fn extrapolate(&mut self, ceilings: &[Ceiling], whole: bool) {
        let (size, mut changed) = (self.size, false);
        for (point, ceiling) in ceilings.iter().enumerate().skip(1) {
            let least = self.most(point, NOW);
            if *ceiling == Ceiling::DEAD {
                self.free(point);
            } else if ceiling.upper == Ceiling::UNUSED
                || least < below(-ceiling.upper, false)
                || whole && least < at_most(-ceiling.upper)
            {
                self.bounds[point * size..][..size].fill(NONE);
                self.bounds[point * size + point] = SAME;
                if ceiling.upper != Ceiling::UNUSED {
                    self.bounds[point * size] = below(-ceiling.upper, whole);
                }
                changed = true;
            }
        }
        if std::mem::take(&mut changed) {
            self.close();
        }
        for (point, &Ceiling { lower, .. }) in ceilings.iter().enumerate().skip(1) {
            // In a closed zone, no row goes further than the clock itself.
            if self.most(NOW, point) >> 1 <= lower {
                continue;
            }
            for (at, row) in self.bounds.chunks_exact_mut(size).enumerate() {
                let (ahead, bound) = (row[NOW], &mut row[point]);
                let is_idle = || lower == Ceiling::UNUSED || ahead != NONE && (*bound >> 1) - (ahead >> 1) > lower;
                if at != point && *bound != NONE && is_idle() {
                    (*bound, changed) = (NONE, true);
                }
            }
        }
        if changed {
            self.close();
        }
    }

    /// Forgets all about a point.
    pub fn free(&mut self, point: usize) {
        for other in (0..self.size).filter(|&other| other != point) {
            self.bounds[point * self.size + other] = NONE;
            self.bounds[other * self.size + point] = NONE;
        }
    }

    /// The numbers in its bounds.
    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        self.bounds.iter().filter(|&&bound| bound != NONE).map(|bound| bound >> 1)
    }

    /// Both have the same points.
    pub fn is_within(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(ours, theirs)| ours <= theirs)
    }

    /// Row by row.
    pub fn bounds(&self) -> &[Bound] {
        &self.bounds
    }

    /// Becomes the zone of these, which must be closed.
    pub fn set_bounds(&mut self, bounds: impl Iterator<Item = Bound>) {
        self.bounds.clear();
        self.bounds.extend(bounds);
        self.size = self.bounds.len().isqrt();
    }
}
