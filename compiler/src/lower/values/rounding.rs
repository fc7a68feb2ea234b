//! Rounds `Float`s to the resolution, and asks for a finer one if it proves too coarse.

use super::sample::typical_size;
use crate::lower::Lowering;
use crate::lower::code::{Checked, NOT_NEGATIVE, Words};
use crate::lower::facts::Mark;
use crate::lower::faults::Fault;
use crate::lower::layout::{Key, Region};
use crate::model::Expr;
use horolog_vm::Span;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::scale::Remedy;

/// A value of fewer resolutions than this is too small to round well.
const SMALL: f64 = 1e5;
/// A place that rounds earns 1 credit for each value that is not small, up to `MOST_CREDIT`, and pays `PENALTY` for
/// each that is. So a distribution's thin low tail is let be, while a run of small values soon ends in debt.
const PENALTY: i64 = 10;
const MOST_CREDIT: i64 = 100;
/// Refinement stops this far below the foreseen resolution, since a distribution may have no least scale.
const FINEST_REFINEMENT: f64 = 1e-24;
/// Adding this to a much smaller `Float` leaves the nearest integer in the low bits, sooner than a conversion would.
const ROUNDER: f64 = (3u64 << 51) as f64;

impl Lowering<'_> {
    /// The resolution as a held number.
    pub fn resolution(&mut self, span: Span) -> Words {
        self.mark(Mark::Rounds);
        self.exact_integer(self.known.resolution().1, span)
    }

    /// Rounds the `Float` that `from` gave.
    pub fn round(&mut self, float: Reg, from: &Expr) -> Words {
        match typical_size(from) {
            _ if self.is_tracing() => {}
            Some(size) => self.learnt.foresee_delay(size),
            None => self.watch_size(float, from.span),
        }
        self.round_foreseen(float, from.span)
    }

    /// Rounds a `Float` whose scale the resolution is known to suit.
    pub fn round_foreseen(&mut self, float: Reg, span: Span) -> Words {
        let (resolution, not_negative) = (self.resolution(span), self.code.bounds(float).0 >= 0);
        let steps = self.code.float_mul(float, (1.0 / self.known.resolution().0).max(f64::MIN_POSITIVE));
        let (whole, rounded) = (self.code.variables(self.known.scale.wide), self.code.label());
        let large = self.cold(|this| {
            let (steps, overflow) = (this.code.float_add(steps, 0.5), this.too_large(span));
            let steps = this.code.float_floor(steps);
            let steps = this.code.float_to_words(steps, whole.is_wide(), overflow);
            this.code.assign_words(whole, steps);
            this.code.jump(rounded);
        });
        let size = if not_negative { steps } else { self.code.float_abs(steps) };
        // As integers, the bits of a NaN are above those of any number.
        self.code.branch(ROUNDER / 4.0, Condition::Lt, size, large);
        let shifted = self.code.float_add(steps, ROUNDER);
        let small = self.code.sub(shifted, ROUNDER);
        let small = self.code.extend(small, whole.is_wide());
        self.code.assign_words(whole, small);
        self.code.place(rounded);
        if not_negative {
            self.code.bound(whole.top(), NOT_NEGATIVE);
        }
        self.operate_exactly(Checked::Mul, whole, resolution, span)
    }

    /// Asks for a finer resolution if the values that come this way prove small, unless it is fixed by hand.
    pub fn watch_size(&mut self, float: Reg, span: Span) {
        if self.options.fixed_resolution(self.model).is_some() || self.is_tracing() {
            return;
        }
        self.mark(Mark::RoundsUnforeseen);
        let looking_ahead =
            self.scope.reader.is_some() || self.scope.solving.is_some() || self.scope.undecidable.is_some();
        if !looking_ahead {
            self.refine_if_small(float, span);
        }
    }

    pub fn refine_if_small(&mut self, float: Reg, span: Span) {
        let resolution = self.known.resolution().0;
        if resolution < self.known.finest_delay() * FINEST_REFINEMENT || self.is_tracing() {
            return;
        }
        let (credit, size, done) =
            (self.global(Key::Credit(span), Region::Scratch, 1), self.code.float_abs(float), self.code.label());
        let small = self.cold(|this| {
            this.code.branch(size, Condition::Eq, 0, done);
            let left = this.code.increase(credit, -PENALTY);
            this.code.branch(0, Condition::Le, left, done);
            let typical = this.code.float_max(size, resolution / SMALL);
            let fault = Fault::quoting(FaultKind::Inexact, span).text(" is too small beside the model's other times");
            this.raise(
                fault
                    .help("fix the rounding with `time continuous resolution r`")
                    .remedy(Remedy::FinerResolution, &[typical]),
            );
        });
        self.code.branch(size, Condition::FloatLt, resolution * SMALL, small);
        let held = self.code.load(credit);
        let more = self.code.add(held, 1);
        let more = self.code.min(more, MOST_CREDIT);
        self.code.store(credit, more);
        self.code.place(done);
    }
}
