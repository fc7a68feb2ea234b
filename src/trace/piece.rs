//! The value of a probe from one of its changes to the next.

use super::catalogue::{Catalogue, Cell};
use horolog_vm::Type;
use horolog_vm::history::{Change, Line};
use horolog_vm::report::Exact;
use num_bigint::BigInt;
use num_rational::BigRational;

/// Two `Float`s that move with time are the same if they differ by less than this share of their terms.
const ROUNDING: f64 = 1e-13;
/// What a `Float` is rounded to where it stands for an exact number, if the model has no resolution.
const USUAL_STEPS: u32 = 1_000_000_000;

#[derive(Clone, Copy)]
pub struct Piece {
    pub change: Change,
    pub line: Line,
}

impl Piece {
    pub const NONE: Self = Self { change: Change { time: 0, value: Change::UNDEF }, line: Line::FLAT };

    pub fn is_true(&self) -> bool {
        self.change.value == 1
    }

    /// What would be a fault has no value, and so is `undef`.
    #[inline]
    pub fn at(&self, time: i128, ty: Type, catalogue: &Catalogue) -> Cell {
        match self.change.value {
            _ if !self.has_value() => Cell::Undef,
            held if self.line == Line::FLAT => Cell::Held(held),
            _ if self.line.float => float_cell(self.float_at(time, catalogue), ty, catalogue),
            _ if ty.is_exact() => self.exact_at(time, catalogue),
            _ => {
                self.moved(time).and_then(|held| i64::try_from(held).ok()).map_or(Cell::Undef, |n| Cell::Held(n.into()))
            }
        }
    }

    /// Whether a later piece is only this one again. A probe can tell of one whenever it is evaluated.
    #[inline]
    pub fn goes_on_as(&self, next: &Self, ty: Type, catalogue: &Catalogue) -> bool {
        match (self.has_value(), next.has_value()) {
            (true, true) if self.line == Line::FLAT && next.line == Line::FLAT => {
                self.change.value == next.change.value
            }
            (true, true) => self.has_line_of(next, ty, catalogue),
            (own, other) => own == other,
        }
    }

    fn has_value(&self) -> bool {
        !matches!(self.change.value, Change::UNDEF | Change::FAULT)
    }

    fn has_line_of(&self, next: &Self, ty: Type, catalogue: &Catalogue) -> bool {
        let (time, [own, other]) = (next.change.time, [self.line, next.line]);
        if own.float && own == other && float(own.slope) != 0.0 {
            let terms = float(self.change.value).abs() + (float(own.slope) * time as f64).abs();
            return (self.float_at(time, catalogue) - float(next.change.value)).abs() <= ROUNDING * terms;
        }
        let parallel = own == other || own.slope.checked_mul(other.divisor) == other.slope.checked_mul(own.divisor);
        parallel && self.at(time, ty, catalogue) == next.at(time, ty, catalogue)
    }

    /// Before it is divided.
    fn moved(&self, time: i128) -> Option<i128> {
        self.line.slope.checked_mul(time.checked_sub(self.change.time)?)?.checked_add(self.change.value)
    }

    fn float_at(&self, time: i128, catalogue: &Catalogue) -> f64 {
        let lasting = time - self.change.time - catalogue.split_time(time - self.change.time).1;
        float(self.change.value) + float(self.line.slope) * lasting as f64
    }

    fn exact_at(&self, time: i128, catalogue: &Catalogue) -> Cell {
        let (Line { slope, divisor, .. }, scale) = (self.line, &catalogue.program.scale);
        let ((ticks, parts), (later_ticks, later_parts)) =
            (scale.split(self.change.value), catalogue.split_time(time - self.change.time));
        // Parts of ε that are multiplied may outgrow their bits.
        if let Some(held) = self.moved(time).filter(|_| slope == 0 || later_parts == 0) {
            if divisor == 1 {
                return Cell::Held(held);
            } else if parts == 0 && scale.split(held).0.checked_rem(divisor) == Some(0) {
                return Cell::Held(held / divisor);
            }
        }
        let part = |start: i128, later: i128, unit: i128| {
            BigRational::new(BigInt::from(slope) * later + start, BigInt::from(divisor.max(1)) * unit)
        };
        let rational = part(ticks, later_ticks, scale.ticks);
        Cell::Exact(Box::new(Exact { rational, epsilon: part(parts, later_parts, scale.epsilon_parts.into()) }))
    }
}

fn float(bits: i128) -> f64 {
    f64::from_bits(bits as u64)
}

/// Where an exact number is due, a `Float` is rounded as it would be if it were stored.
fn float_cell(value: f64, ty: Type, catalogue: &Catalogue) -> Cell {
    if ty == Type::Float && value.is_finite() {
        return Cell::Held(((value + 0.0).to_bits() as i64).into());
    }
    BigRational::from_float(value).map_or(Cell::Undef, |value| {
        let usual = || BigRational::new(1.into(), USUAL_STEPS.into());
        let step = catalogue.program.scale.resolution.clone().unwrap_or_else(usual);
        Cell::Exact(Box::new(((value / &step).round() * step).into()))
    })
}
