//! Sets of instants, and what the operators of metric temporal logic do to them.

use horolog_vm::history::Change;
use std::cell::RefCell;

/// A place between instants: twice an instant for just before it, and one more for just after. In discrete time all
/// cuts are even.
pub type Cut = i128;

pub const FIRST: Cut = i128::MIN;
pub const LAST: Cut = i128::MAX;

/// The instants from one cut to another.
pub type Span = [Cut; 2];

/// The cuts, in order, at which spans start and end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instants(Vec<Cut>);

/// The room for a set of so many cuts is used again, since the allocator would hand it back to the system each time.
const MANY_CUTS: usize = 1 << 10;
const MOST_SPARE: usize = 8;

thread_local! {
    static SPARE: RefCell<Vec<Vec<Cut>>> = const { RefCell::new(Vec::new()) };
}

impl Drop for Instants {
    #[inline]
    fn drop(&mut self) {
        if (MANY_CUTS..=MANY_CUTS << 6).contains(&self.0.capacity()) {
            self.0.clear();
            SPARE
                .with_borrow_mut(|spare| spare.extend((spare.len() < MOST_SPARE).then(|| std::mem::take(&mut self.0))));
        }
    }
}

/// What must lie between an instant and a later one.
#[derive(Clone, Copy, Debug)]
pub struct Between {
    /// Whether no mark may, rather than some mark must.
    pub clear: bool,
    pub with_start: bool,
    pub with_end: bool,
}

impl Instants {
    pub fn span([start, end]: Span) -> Self {
        Self(if start < end { vec![start, end] } else { Vec::new() })
    }

    pub fn with_capacity(cuts: usize) -> Self {
        let mut room = if cuts < MANY_CUTS { None } else { SPARE.with_borrow_mut(Vec::pop) }.unwrap_or_default();
        room.reserve(cuts);
        Self(room)
    }

    /// With no fault and no ε, each change of a `Bool` starts a span or ends one. If so, adds them all and says so.
    #[inline(never)]
    pub fn alternate(&mut self, changes: &[Change], (epsilons, factor): (i64, i64), earlier: i128) -> bool {
        let (start, mut times, mut signs) = (self.0.len(), 0, 0);
        self.0.extend(changes.iter().map(|change| {
            (times, signs) = (times | change.time as i64, signs | (change.value >> 64) as i64);
            i128::from(change.time as i64) * i128::from(factor) - earlier
        }));
        let is_plain = times & epsilons | signs == 0;
        if !is_plain {
            self.0.truncate(start);
        }
        is_plain
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The least span that holds them all.
    pub fn hull(&self) -> Span {
        self.0.first().zip(self.0.last()).map_or([0; 2], |(&start, &end)| [start, end])
    }

    pub fn spans(&self) -> &[Span] {
        self.0.as_chunks().0
    }

    /// While a set is made from left to right, says whether the instants from a cut on are in it. The last call must
    /// say that they are not.
    #[inline]
    pub fn switch_at(&mut self, cut: Cut, inside: bool) {
        if inside == self.0.len().is_multiple_of(2) && self.0.pop_if(|last| *last == cut).is_none() {
            self.0.push(cut);
        }
    }

    /// Adds a span that starts no earlier than any other.
    #[inline]
    fn push(&mut self, [start, end]: Span) {
        match self.0.last_mut() {
            _ if start >= end => {}
            Some(last) if start <= *last => *last = end.max(*last),
            _ => self.0.extend_from_slice(&[start, end]),
        }
    }

    pub fn union(mut spans: Vec<Span>) -> Self {
        spans.sort_by_key(|span| span[0]);
        let mut union = Self::with_capacity(2 * spans.len());
        spans.into_iter().for_each(|span| union.push(span));
        union
    }

    pub fn complement(mut self) -> Self {
        if self.0.first() == Some(&FIRST) {
            self.0.remove(0);
        } else {
            self.0.insert(0, FIRST);
        }
        if self.0.pop_if(|last| *last == LAST).is_none() {
            self.0.push(LAST);
        }
        self
    }

    pub fn intersection(mut self, mut other: Self) -> Self {
        if self.0.len() < other.0.len() {
            std::mem::swap(&mut self, &mut other);
        }
        if let [only] = *other.spans() {
            return self.within(only);
        }
        let (mut ours, mut both) = (self.spans(), Self::default());
        for b in other.spans() {
            while let [a, rest @ ..] = ours
                && a[1] <= b[0]
            {
                ours = rest;
            }
            for a in ours.iter().take_while(|a| a[0] < b[1]) {
                both.0.extend_from_slice(&[a[0].max(b[0]), a[1].min(b[1])]);
            }
        }
        both
    }

    pub fn within(mut self, [start, end]: Span) -> Self {
        if start >= end {
            return Self::default();
        }
        self.0.truncate(2 * self.spans().partition_point(|span| span[0] < end));
        self.0.drain(..2 * self.spans().partition_point(|span| span[1] <= start));
        if let [first, .., last] = &mut self.0[..] {
            (*first, *last) = (start.max(*first), end.min(*last));
        }
        self
    }

    /// The same instants with time running backwards.
    pub fn mirrored(mut self, discrete: bool) -> Self {
        self.0.reverse();
        self.0.iter_mut().for_each(|cut| *cut = mirror(*cut, discrete));
        self
    }

    /// The instants from which one of these lies at a distance within the window.
    pub fn reached(mut self, window: Window) -> Self {
        if window.is_empty() || self.is_empty() {
            return Self::default();
        }
        let [first, last] = window.reaching(self.hull());
        if window.0[0] == FIRST || window.0[1] == LAST {
            return Self::span([first, last]);
        }
        // The gaps shrink, and none of their ends is an end of time.
        let (mut kept, gaps) = (0, self.0[1..].as_chunks_mut().0);
        for position in 0..gaps.len() {
            let [end, start] = gaps[position];
            let gap = [window.end_of_reach(end), window.start_of_reach(start)];
            gaps[kept] = gap;
            kept += usize::from(gap[0] < gap[1]);
        }
        self.0.truncate(2 * kept + 1);
        self.0[0] = first;
        self.0.push(last);
        self
    }

    /// The same, by a way onwards that the marks allow. `discrete` says that instants have neighbours.
    pub fn reached_past(self, window: Window, marks: Self, between: Between, discrete: bool) -> Self {
        let Between { clear, with_start, with_end } = between;
        let gaps = marks.complement();
        let (mut starts, mut from) = (Self::default(), Self::default());
        let (onwards, mut ahead) = (window.from(0), self.spans());
        for &gap in gaps.spans() {
            let start =
                if with_start { gap } else { gap.map(|cut| shift(cut & !1, cut, if discrete { -2 } else { 0 })) };
            let end = if with_end {
                gap[1]
            } else {
                shift(gap[1] | i128::from(!discrete), gap[1], if discrete { 2 } else { 0 })
            };
            starts.push(start);
            from.add_reaching(start, &mut ahead, if clear { [FIRST, end] } else { [end, LAST] }, onwards);
        }
        // Up to this distance nothing lies between the two at all.
        let adjacent = match (with_start, with_end) {
            (true, true) => 0,
            (false, false) if discrete => 3,
            _ => 1,
        };
        let others = match clear {
            true => self.reached(window.until(adjacent, discrete)),
            false => self
                .reached(window.from(adjacent + (adjacent & i128::from(discrete))))
                .intersection(starts.complement()),
        };
        Self::union([from.spans(), others.spans()].concat())
    }

    /// Adds the instants of `start` that reach a span of `ahead` within `ends`, and drops the spans that no later can.
    fn add_reaching(&mut self, start: Span, ahead: &mut &[Span], ends: Span, window: Window) {
        if window.is_empty() {
            return;
        }
        let is_behind = |span: &&Span| span[1] <= ends[0] || window.reaching(**span)[1] <= start[0];
        *ahead = &ahead[ahead.iter().take_while(is_behind).count()..];
        for span in ahead.iter().take_while(|span| span[0] < ends[1]) {
            let [lo, hi] = window.reaching([span[0].max(ends[0]), span[1].min(ends[1])]);
            self.push([lo.max(start[0]), hi.min(start[1])]);
            if hi >= start[1] {
                break;
            }
        }
    }
}

/// A span of distances. In discrete time both its ends are closed.
#[derive(Clone, Copy, Debug)]
pub struct Window(pub Span);

impl Window {
    fn is_empty(self) -> bool {
        self.0[0] >= self.0[1]
    }

    fn from(self, cut: Cut) -> Self {
        Self([self.0[0].max(cut), self.0[1]])
    }

    fn until(self, cut: Cut, discrete: bool) -> Self {
        Self([self.0[0], self.0[1].min(if discrete && cut & 1 == 0 { cut - 1 } else { cut })])
    }

    pub fn mirrored(self) -> Self {
        Self([mirror(self.0[1], false), mirror(self.0[0], false)])
    }

    /// The instants from which a span that is not empty lies within the window.
    #[inline]
    fn reaching(self, [start, end]: Span) -> Span {
        let is_finite = |cut| cut != FIRST && cut != LAST;
        let lo = if self.0[1] == LAST {
            FIRST
        } else if is_finite(start) {
            self.start_of_reach(start)
        } else {
            start
        };
        let hi = if self.0[0] == FIRST {
            LAST
        } else if is_finite(end) {
            self.end_of_reach(end)
        } else {
            end
        };
        [lo, hi]
    }

    #[inline]
    fn start_of_reach(self, start: Cut) -> Cut {
        let furthest = self.0[1];
        (start | !furthest & 1) - (furthest & !1)
    }

    #[inline]
    fn end_of_reach(self, end: Cut) -> Cut {
        let nearest = self.0[0];
        (end & !(nearest & 1)) - (nearest & !1)
    }
}

/// Moves a cut, unless the one that it was made from is an end of time.
#[inline]
fn shift(cut: Cut, original: Cut, by: i128) -> Cut {
    if original == FIRST || original == LAST { original } else { cut + by }
}

fn mirror(cut: Cut, discrete: bool) -> Cut {
    match cut {
        FIRST => LAST,
        LAST => FIRST,
        _ => 1 + i128::from(discrete) - cut,
    }
}
