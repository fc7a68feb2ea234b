//! Delays, and the choice of one between its bounds.

use crate::lower::Lowering;
use crate::lower::code::{Checked, Words};
use crate::lower::facts::Mark;
use crate::lower::faults::Fault;
use crate::lower::values::{Class, constant_float, constant_width};
use crate::model::{Delay, Expr, Policy};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::service::Service;
use horolog_vm::{Span, header};

/// The bounds of a delay, on the clock's scale.
#[derive(Clone, Copy)]
pub struct Interval {
    pub(super) lo: Words,
    /// Of no account if `open`.
    pub(super) hi: Words,
    /// 1 if the upper bound is `inf`.
    pub(super) open: Reg,
    /// Whether the bounds can differ.
    pub(super) ranged: bool,
    /// Whether anything has been added to a cost.
    pub(super) charged: bool,
    /// How far apart the bounds would be known to be, if they were not knobs.
    pub(super) width: Option<f64>,
}

/// A delay that has been chosen.
#[derive(Clone, Copy)]
pub struct Duration {
    pub length: Words,
    /// Not 0 unless the upper bound is, which makes it no delay at all.
    pub takes_time: Reg,
    /// 1 if it never ends. The length is then 0. In a search, 1 if it may last longer than its length.
    pub endless: Reg,
}

impl Interval {
    pub(super) fn registers(self) -> impl Iterator<Item = Reg> {
        self.lo.registers().chain(self.hi.registers()).chain([self.open])
    }
}

impl<'m> Lowering<'m> {
    /// A number as a length of time.
    pub fn length(&mut self, expr: &'m Expr) -> Words {
        constant_float(expr).into_iter().for_each(|length| self.learnt.foresee_delay(length));
        let value = self.operand(expr);
        let value = self.steady(value, expr.span);
        let value = self.not_negative(value, expr.span, "a delay");
        let value = self.convert(value, expr, self.model.clock());
        let length = if value.class == Class::Exact { self.in_ticks(value, expr.span) } else { value.words };
        self.mark_if_long(length);
        length
    }

    pub(super) fn interval(&mut self, delay: &'m Delay) -> Interval {
        let (Delay::Exactly(least) | Delay::Between(least, _)) = delay;
        let lo = self.length(least);
        let exact = Interval { lo, hi: lo, open: self.code.constant(0), ranged: false, charged: true, width: None };
        match delay {
            Delay::Exactly(_) => exact,
            Delay::Between(_, None) => Interval { open: self.code.constant(1), ranged: true, ..exact },
            Delay::Between(_, Some(most)) => {
                let (hi, clock) = (self.length(most), self.model.clock());
                let reversed = self.code.compare_words(hi, Condition::Lt, lo);
                let fault = Fault::quoting(FaultKind::Range, most.span).text(" is ").value(clock, hi);
                self.fail_if(
                    reversed,
                    Condition::Ne,
                    0,
                    fault.text(", which is below the delay's lower bound ").value(clock, lo),
                );
                Interval { hi, ranged: true, width: constant_width(least, most), ..exact }
            }
        }
    }

    pub fn duration(&mut self, delay: &'m Delay) -> Duration {
        let interval = self.interval(delay);
        self.choose_delay(interval, delay_span(delay))
    }

    pub(super) fn choose_delay(&mut self, interval: Interval, span: Span) -> Duration {
        let Interval { lo, hi, open, ranged, .. } = interval;
        let (positive, zero) = (self.code.nonzero(hi), self.code.constant(0));
        let takes_time = self.code.or(positive, open);
        if !ranged {
            return Duration { length: lo, takes_time, endless: zero };
        }
        if self.is_exploring() {
            let (most, from) = (self.code.select(open, -1, hi.low), self.clock());
            let length = self.code.service(Service::Stretch, &[lo.low, most, from.low]);
            let length = self.code.extend(length, lo.is_wide());
            return Duration { length, takes_time, endless: if self.is_symbolic() { zero } else { open } };
        }
        let (length, endless) = match self.ndr.delay {
            Policy::First | Policy::Min => (lo, zero),
            Policy::Last | Policy::Max => (hi, open),
            Policy::Random => (self.random_delay(interval, span), zero),
        };
        let (length, endless) =
            if self.options.choosing { self.offer_delay(interval, length, endless, span) } else { (length, endless) };
        let nothing = self.code.number(0, length.is_wide());
        Duration { length: self.code.select_words(endless, nothing, length), takes_time, endless }
    }

    fn random_delay(&mut self, Interval { lo, hi, open, width: foreseen, .. }: Interval, span: Span) -> Words {
        let (nothing, width) = (self.code.number(0, lo.is_wide()), self.code.operate_words(Checked::Sub, hi, lo, None));
        let extra = self.code.variables_from(nothing);
        self.when(open, |this| {
            this.mark(Mark::DrawsFromLongest);
            let (scale, unit) =
                (this.known.delays.map_or(1.0, |(_, longest)| longest), this.draw(Service::Exponential, None));
            let sample = this.code.float_mul(unit, scale);
            let sample = if this.model.discrete {
                let (sample, overflow) = (this.code.float_add(sample, 0.5), this.too_late(span));
                this.code.float_to_words(sample, false, overflow)
            } else {
                this.round_foreseen(sample, span)
            };
            this.code.assign_words(extra, sample);
        });
        let wide_apart = self.code.nonzero(width);
        let bounded = self.code.select(open, 0, wide_apart);
        self.when(bounded, |this| {
            let sample = if this.model.discrete {
                this.draw(Service::UpTo, Some(width.low)).into()
            } else {
                let size = this.time(width);
                let (size, unit) = (this.in_float(size).low(), this.draw(Service::Uniform, None));
                match this.code.known_float(size).or(foreseen.filter(|_| this.options.knobs > 0)) {
                    Some(size) => this.learnt.foresee_delay(size),
                    None => this.watch_size(size, span),
                }
                let sample = this.code.float_mul(unit, size);
                let sample = this.round_foreseen(sample, span);
                this.code.min_words(sample, width)
            };
            this.code.assign_words(extra, sample);
        });
        self.later_by(lo, extra, span)
    }

    fn offer_delay(
        &mut self,
        Interval { lo, hi, open, .. }: Interval,
        length: Words,
        endless: Reg,
        span: Span,
    ) -> (Words, Reg) {
        let infinite = self.code.number(-1, lo.is_wide());
        let offered =
            [lo, self.code.select_words(open, infinite, hi), self.code.select_words(endless, infinite, length)];
        for (number, address) in offered.into_iter().zip((header::DETAILS..).step_by(2)) {
            let ([low, high], to) = (self.code.pair(number), self.code.fixed(address));
            self.code.store_words(to, Words { low, high: Some(high) });
        }
        let site = self.choice_site(span);
        let low = self.code.service(Service::ChooseDelay, &[site]);
        let chosen = self.code.wide_result(low, lo.is_wide());
        (chosen, self.code.is_negative(chosen))
    }

    /// The sum of two times.
    pub fn later_by(&mut self, time: Words, length: Words, span: Span) -> Words {
        let overflow = self.too_late(span);
        let sum = self.code.operate_words(Checked::Add, time, length, Some(overflow));
        if self.model.discrete { sum } else { self.check_epsilon(sum, span) }
    }

    /// When a delay that starts now ends: at the greatest time, if it is endless.
    pub fn end_of(&mut self, duration: Duration, span: Span) -> Words {
        self.mark_timed();
        self.mark_irregular();
        self.refuse_lingering(duration.endless, span);
        let (clock, never) = (self.clock(), self.never());
        let end = self.later_by(clock, duration.length, span);
        self.code.select_words(duration.endless, never, end)
    }
}

pub fn delay_span(delay: &Delay) -> Span {
    let (Delay::Exactly(expr) | Delay::Between(expr, _)) = delay;
    expr.span
}
