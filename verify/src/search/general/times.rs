//! Times as unknowns. A word that holds one is a handle for the difference of two points of a zone, plus a number.

use super::precision::{Cell, Class, Diagonal, Need, Precision};
use super::script::Script;
use super::trail::Trail;
use super::zone::{self, Bound, Ceiling, NONE, NOW, ZERO, Zone, at_most};
use crate::search::MOST_CHOICES;
use horolog_vm::op::Condition;

/// The magnitude that a number in a zone may have. Greater words stand for `undef` and for never.
pub const LARGEST: i64 = 1 << 56;

/// Handles and the addresses of heap records are words from a range that nothing else may take: they are no `Float`s,
/// and an integer that falls there ends the search.
const TIME: i64 = 0x7ff8_5a00_0000_0000;
const RECORD: i64 = TIME + (1 << 32);

#[inline]
pub fn is_reserved(word: i64) -> bool {
    word >> 33 == TIME >> 33
}

#[inline]
pub fn is_time(word: i64) -> bool {
    word >> 32 == TIME >> 32
}

#[inline]
pub fn is_record(word: i64) -> bool {
    word >> 32 == RECORD >> 32
}

pub fn record(address: usize) -> i64 {
    RECORD + address as i64
}

/// Of a record, or of anything else.
#[inline]
pub fn address(word: i64) -> i64 {
    if is_record(word) { word - RECORD } else { word }
}

/// `plus - minus + offset`. Either point is [`ZERO`] where there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub plus: usize,
    pub minus: usize,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// `None` for `NOW`, and for a point that the present edge has made.
    pub source: Option<(Class, Cell)>,
    pub ceiling: Ceiling,
    /// Whether it is known not to be before time 0, whatever the zone has forgotten.
    pub is_time: bool,
}

/// Why an edge has no end state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// It is not possible.
    Dead,
    /// At this position in `Program::sites`.
    Stop(u32),
    /// The same, with its budget spent.
    Endless(u32),
    TooManyChoices,
    /// With a title and a hint.
    Uncovered(&'static str, &'static str),
    OutOfMemory,
    Interrupted,
}

impl Cut {
    /// Whether there is no use in trying any further edge.
    pub fn ends_search(self) -> bool {
        matches!(self, Self::Endless(_) | Self::TooManyChoices | Self::OutOfMemory | Self::Interrupted)
    }
}

const NOT_A_DIFFERENCE: Cut = Cut::Uncovered(
    "zones cannot follow this use of a time that is not fixed",
    "a time may be stored, moved by a number, subtracted from another and compared; for more, use `time discrete` and `--until`",
);
pub const TOO_LARGE: Cut =
    Cut::Uncovered("this number is too large for a search", "use smaller numbers, or a larger unit of time");

/// The times of one edge.
pub struct Times<'a> {
    pub zone: Zone,
    pub points: Vec<Point>,
    pub script: Script,
    /// Whether times are whole numbers.
    pub whole: bool,
    pub precision: &'a Precision,
    pub needs: Vec<Need>,
    /// The greatest length of time that has been seen.
    pub longest: i64,
    /// Only while a path is made concrete.
    pub trail: Option<Trail>,
    /// By handle, each with the handle before it that has the same `plus`.
    forms: Vec<(Form, Option<u32>)>,
    /// For each point, the last handle that has it as its `plus`.
    latest: Vec<Option<u32>>,
}

impl Point {
    pub const FRESH: Self = Self { source: None, ceiling: Ceiling::DEAD, is_time: true };
}

impl Form {
    pub fn at(point: usize) -> Self {
        Self { plus: point, minus: ZERO, offset: 0 }
    }

    pub fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, offset: -self.offset }
    }
}

impl<'a> Times<'a> {
    pub fn new(precision: &'a Precision, whole: bool) -> Self {
        let (points, needs, forms, latest) = Default::default();
        Self {
            zone: Zone::start(),
            points,
            script: Script::default(),
            whole,
            precision,
            needs,
            longest: 0,
            trail: None,
            forms,
            latest,
        }
    }

    /// Makes all handles invalid.
    pub fn forget_forms(&mut self) {
        self.forms.clear();
        self.latest.clear();
    }

    /// Equal forms have equal words.
    pub fn word(&mut self, form: Form) -> i64 {
        if form.plus == form.minus { form.offset } else { self.handle(form) }
    }

    /// Even for a plain number.
    pub fn handle(&mut self, form: Form) -> i64 {
        if self.latest.len() <= form.plus {
            self.latest.resize(2 * form.plus + 1, None);
        }
        let latest = &mut self.latest[form.plus];
        let mut alike = std::iter::successors(*latest, |&handle| self.forms[handle as usize].1);
        let handle = alike.find(|&handle| self.forms[handle as usize].0 == form).unwrap_or_else(|| {
            let handle = self.forms.len() as u32;
            self.forms.push((form, latest.replace(handle)));
            handle
        });
        TIME + i64::from(handle)
    }

    #[inline]
    pub fn form(&self, word: i64) -> Result<Form, Cut> {
        match word {
            _ if is_time(word) => Ok(self.forms[(word - TIME) as usize].0),
            _ if word.unsigned_abs() < LARGEST as u64 => Ok(Form { plus: ZERO, minus: ZERO, offset: word }),
            _ => Err(TOO_LARGE),
        }
    }

    /// `a + b`, or `a - b`.
    pub fn add(&mut self, a: i64, b: i64, subtract: bool) -> Result<i64, Cut> {
        // The end of a delay that never ends is worked with, but never used.
        if let Some(never) = [a, b].into_iter().find(|&word| word == horolog_vm::exploring::NEVER) {
            return Ok(never);
        }
        let (a, b) = (self.form(a)?, self.form(b)?);
        let sum = self.sum(a, if subtract { b.negated() } else { b })?;
        Ok(self.word(sum))
    }

    #[inline]
    pub fn sum(&mut self, a: Form, b: Form) -> Result<Form, Cut> {
        let (gap, plus, minus) = match () {
            _ if a.plus == a.minus => (0, b.plus, b.minus),
            _ if b.plus == b.minus => (0, a.plus, a.minus),
            _ if a.plus == b.minus => (0, b.plus, a.minus),
            _ if b.plus == a.minus => (0, a.plus, b.minus),
            _ => self.cancel(a, b)?,
        };
        let offset = Some(a.offset + b.offset + gap).filter(|offset| offset.abs() < LARGEST).ok_or(TOO_LARGE)?;
        Ok(Form { plus, minus, offset })
    }

    /// Of the four points of a sum, the gap between two that the zone ties together, and the two that are left.
    #[cold]
    fn cancel(&mut self, a: Form, b: Form) -> Result<(i64, usize, usize), Cut> {
        let pairings = [
            [a.plus, a.minus, b.plus, b.minus],
            [b.plus, b.minus, a.plus, a.minus],
            [a.plus, b.minus, b.plus, a.minus],
            [b.plus, a.minus, a.plus, b.minus],
        ];
        let mut outcome = Err(NOT_A_DIFFERENCE);
        for [later, earlier, plus, minus] in pairings.into_iter().filter(|points| !points[..2].contains(&ZERO)) {
            match self.gap(later, earlier) {
                Ok(gap) => outcome = Ok((gap, plus, minus)),
                Err(Cut::Dead) if outcome.is_err() => outcome = Err(Cut::Dead),
                Err(_) => {}
            }
        }
        outcome
    }

    /// The one value that a word can have.
    #[inline]
    pub fn fixed(&mut self, word: i64) -> Result<i64, Cut> {
        if !is_time(word) {
            return Ok(word);
        }
        let Form { plus, minus, offset } = self.form(word)?;
        Ok(self.gap(plus, minus)? + offset)
    }

    /// `a - b`, if the zone fixes it. If a more precise zone might, the search will start again.
    fn gap(&mut self, a: usize, b: usize) -> Result<i64, Cut> {
        let most = self.zone.most(a, b);
        if zone::sum(most, self.zone.most(b, a)) == at_most(0) {
            self.trail.iter_mut().for_each(|trail| {
                [(a, b, most), (b, a, self.zone.most(b, a))]
                    .into_iter()
                    .for_each(|(a, b, bound)| trail.note(a, b, bound))
            });
            return Ok(most >> 1);
        }
        let blurred =
            [a, b].into_iter().filter_map(|point| self.blurred(point)).filter(|&class| self.precision.can_widen(class));
        let needs: Vec<_> = blurred.map(Need::Wider).collect();
        let cut = if needs.is_empty() { NOT_A_DIFFERENCE } else { Cut::Dead };
        self.needs.extend(needs);
        Err(cut)
    }

    /// The class of a point whose clock may be beyond what is kept of it.
    pub fn blurred(&self, point: usize) -> Option<Class> {
        let Point { source, ceiling, .. } = self.points[point];
        source
            .filter(|_| self.zone.most(NOW, point) > at_most(ceiling.lower.min(ceiling.upper).max(-LARGEST)))
            .map(|(class, _)| class)
    }

    pub fn compare(&mut self, condition: Condition, a: i64, b: i64) -> Result<bool, Cut> {
        let is_extreme = |word: i64| !is_time(word) && word.unsigned_abs() >= 4 * LARGEST as u64;
        if a == b || is_extreme(a) || is_extreme(b) {
            let [a, b] = [a, b].map(|word| if is_time(word) { 0 } else { word });
            return Ok(condition.holds(a, b));
        }
        if !matches!(condition, Condition::Eq | Condition::Ne | Condition::Lt | Condition::Le) {
            return Ok(condition.holds(self.fixed(a)?, self.fixed(b)?));
        }
        let difference = self.sum(self.form(a)?, self.form(b)?.negated())?;
        match condition {
            Condition::Lt | Condition::Le => self.is_negative(difference, condition == Condition::Le),
            _ => Ok((self.is_negative(difference, true)? && !self.is_negative(difference, false)?)
                == (condition == Condition::Eq)),
        }
    }

    fn is_negative(&mut self, Form { plus, minus, offset }: Form, or_zero: bool) -> Result<bool, Cut> {
        let bound = if or_zero { at_most(-offset) } else { zone::below(-offset, self.whole) };
        match (plus, minus) {
            (_, ZERO) if self.points[plus].is_time && bound < at_most(0) => self.after_zero(plus).map(|()| false),
            (ZERO, _) if self.points[minus].is_time && bound >= at_most(0) => self.after_zero(minus).map(|()| true),
            _ => self.decide(plus, minus, bound),
        }
    }

    /// No time lies before 0, so that costs no precision. A zone may have forgotten it, and must not now deny it.
    fn after_zero(&mut self, point: usize) -> Result<(), Cut> {
        let is_possible = self.zone.allows(ZERO, point, at_most(0));
        is_possible.then(|| self.zone.constrain(ZERO, point, at_most(0))).ok_or(Cut::Dead)
    }

    /// Whether `a - b` is within a bound. Where the zone leaves that open, the script says.
    pub fn decide(&mut self, a: usize, b: usize, bound: Bound) -> Result<bool, Cut> {
        if a == b {
            return Ok(bound >= at_most(0));
        }
        let is_within = self.zone.allows(a, b, bound) && (self.zone.most(a, b) <= bound || self.script.choose(1) == 0);
        if is_within { self.require(a, b, bound) } else { self.require(b, a, zone::opposite(bound, self.whole)) }?;
        Ok(is_within)
    }

    /// Goes on only where `a - b` is within a bound.
    pub fn require(&mut self, a: usize, b: usize, bound: Bound) -> Result<(), Cut> {
        if !self.zone.allows(a, b, bound) {
            return Err(Cut::Dead);
        }
        self.zone.constrain(a, b, bound);
        self.trail.iter_mut().for_each(|trail| trail.note(a, b, bound));
        self.learn(a, b, bound);
        Ok(())
    }

    fn learn(&mut self, a: usize, b: usize, bound: Bound) {
        const UNUSED: i64 = Ceiling::UNUSED;
        // The clock of a point that is not behind has a range that can be kept whole.
        let age = |point: usize| Some(self.zone.most(NOW, point)).filter(|&age| age <= at_most(0)).map(|age| age >> 1);
        match (age(a), age(b), self.points[a].source.zip(self.points[b].source)) {
            _ if b == NOW => self.need(a, Ceiling { lower: -(bound >> 1), upper: UNUSED }),
            (Some(age), ..) => {
                self.need(a, Ceiling { lower: age, upper: age });
                self.need(b, Ceiling { lower: UNUSED, upper: (bound >> 1) + age });
            }
            (_, Some(age), _) => {
                self.need(b, Ceiling { lower: age, upper: age });
                self.need(a, Ceiling { lower: age - (bound >> 1), upper: UNUSED });
            }
            (.., Some(((_, first), (_, second)))) => {
                let diagonal =
                    Diagonal(first, second, bound).min(Diagonal(second, first, zone::opposite(bound, self.whole)));
                if !self.precision.diagonals.contains(&diagonal) && !self.needs.contains(&Need::Diagonal(diagonal)) {
                    self.needs.push(Need::Diagonal(diagonal));
                }
            }
            _ => {}
        }
    }

    /// Notes that a point's clock must be kept up to a ceiling, or as far as it goes.
    #[inline]
    pub fn need(&mut self, point: usize, wanted: Ceiling) {
        let Point { source: Some((class, _)), ceiling, .. } = &mut self.points[point] else { return };
        if wanted.lower <= ceiling.lower && wanted.upper <= ceiling.upper {
            return;
        }
        ceiling.lower = ceiling.lower.max(wanted.lower);
        ceiling.upper = ceiling.upper.max(wanted.upper);
        self.needs.push(Need::Ceiling(*class, *ceiling));
    }

    /// The length of a delay that starts at `from`, as the distance to a new point.
    pub fn stretch(&mut self, least: i64, most: i64, from: i64) -> Result<i64, Cut> {
        let (start, [least, most]) = (self.form(from)?, [self.fixed(least)?, self.fixed(most)?]);
        if least.max(most) >= LARGEST {
            return Err(TOO_LARGE);
        }
        self.longest = self.longest.max(least).max(most);
        if least == most {
            return Ok(least);
        }
        if start.minus != ZERO {
            return Err(NOT_A_DIFFERENCE);
        }
        if let Some(age) = Some(self.zone.most(NOW, start.plus)).filter(|&age| age != NONE) {
            self.need(start.plus, Ceiling { lower: age >> 1, upper: age >> 1 });
        }
        // Each length that is left open is a choice, and makes the zone larger.
        if self.points.iter().rev().take_while(|point| point.source.is_none()).count() >= MOST_CHOICES {
            return Err(Cut::TooManyChoices);
        }
        let (least, most) = (start.offset + least, (most >= 0).then_some(start.offset + most));
        let end = self.zone.add(start.plus, least, most);
        self.points.push(Point::FRESH);
        self.trail.iter_mut().for_each(|trail| trail.add_point(start.plus, least, most));
        Ok(self.word(Form { plus: end, minus: start.plus, offset: -start.offset }))
    }
}
