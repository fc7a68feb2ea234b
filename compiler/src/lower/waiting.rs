//! Finds the first instant at which a guard holds.
//!
//! While a guard is evaluated, each comparison that moves with `CT` works out when its answer will next change. Nothing
//! in the guard changes before the earliest of these, so if the guard is false it is tried again there, and so on.

use super::Lowering;
use super::code::{Checked, Words};
use super::faults::Escape;
use super::values::{Class, Val};
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::ProcessKind;
use horolog_vm::remark::Topic;
use horolog_vm::{Diagnostic, Span};

/// An estimate from `Float`s is cut by this much, so that their rounding cannot take it past the true instant.
const UNDERESTIMATE: f64 = 1.0 - 1e-9;
/// A `Float` does not show a change of this share of itself, so trying each resolution within it would never end.
const UNNOTICEABLE: f64 = f64::EPSILON / 16.0;
/// A difference of less than this share of two `Float`s may be nothing but their rounding.
const NOISE: f64 = 1e-12;

#[derive(Clone, Copy)]
pub struct Solving {
    /// The instant being tried.
    pub tried: Words,
    /// A variable: the earliest later instant at which a comparison changes, or the greatest number if none does.
    pub next: Words,
    /// Where the guard goes if it is false. A comparison that passes on from there cannot make it true by changing.
    pub fails: Option<Label>,
    /// How many comparisons have been solved, and the last, if it changes just when it said that it would.
    comparisons: u32,
    reliable: Option<Span>,
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub span: Span,
    /// Whether it reads `CT`.
    pub timed: bool,
    /// Whether it counts as true where it would fault, sample or use `CT` other than linearly.
    pub lenient: bool,
}

pub struct Attempt {
    /// Where control goes if the guard does not hold now. It is for the caller to place.
    pub blocked: Label,
    /// For a timed guard, `tried` is then when to look again, or the greatest number for never.
    pub solving: Option<Solving>,
}

impl Lowering<'_> {
    /// Falls through if the guard holds now. `test` lowers it, given the label for false.
    pub fn attempt(&mut self, guard: Guard, test: impl FnOnce(&mut Self, Label)) -> Attempt {
        let (blocked, holds) = (self.code.label(), self.code.label());
        let outer = (self.scope.escape, self.scope.undecidable);
        if guard.lenient {
            (self.scope.escape, self.scope.undecidable) = (Some(Escape::Always(holds)), Some(holds));
        }
        let solving = if guard.timed {
            let (present, again, fails) = (self.clock(), self.code.label(), self.code.label());
            let tried = self.code.variables_from(present);
            if !guard.lenient {
                self.scope.escape = Some(Escape::InFuture { tried, present, label: blocked });
            }
            self.code.place(again);
            let (solving, ()) = self.solve_at(tried, Some(fails), |this| this.uncharged(|this| test(this, fails)));
            self.code.jump(holds);

            self.code.place(fails);
            self.remark_as(ProcessKind::Transition, Topic::LookAhead, guard.span, None);
            self.code.assign_words(tried, solving.next);
            if solving.comparisons != 1 || solving.reliable != Some(guard.span) {
                let never = self.never();
                self.code.branch_words(tried, Condition::Ne, never, again);
            }
            self.code.jump(blocked);

            self.code.place(holds);
            self.code.branch_words(tried, Condition::Ne, present, blocked);
            Some(solving)
        } else {
            self.uncharged(|this| test(this, blocked));
            self.code.place(holds);
            None
        };
        (self.scope.escape, self.scope.undecidable) = outer;
        Attempt { blocked, solving }
    }

    /// Lowers `body` with `CT` as `tried`, and finds how long its comparisons stay as they are.
    pub fn solve_at<T>(
        &mut self,
        tried: Words,
        fails: Option<Label>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> (Solving, T) {
        let never = self.never();
        let solving = Solving { tried, next: self.code.variables_from(never), fails, comparisons: 0, reliable: None };
        let outer = self.scope.solving.replace(solving);
        let result = self.with(|scope| &mut scope.clock, Some(tried), body);
        (std::mem::replace(&mut self.scope.solving, outer).unwrap_or(solving), result)
    }

    /// A time after all others.
    pub fn never(&mut self) -> Words {
        self.code.greatest(self.wide_clock())
    }

    /// The value where it must not move with `CT`.
    pub fn steady(&mut self, value: Val, span: Span) -> Val {
        if value.slope.is_some() {
            self.not_linear(span);
        }
        Val { slope: None, ..value }
    }

    pub fn not_linear(&mut self, span: Span) {
        self.cannot_solve(
            Diagnostic::error(
                "`CT` must appear linearly in a guard that is waited on, a requirement, an average or a trace",
            )
            .label(span, "this is not linear in `CT`")
            .help(
                "`CT` may be added to, multiplied by or divided by what does not mention it, and compared; \
                     for something periodic, use an input such as `cycle (true for 8; false for 16)`",
            ),
        );
    }

    /// Refuses a use of `CT`, unless all that is asked is whether a loop is busy.
    pub fn cannot_solve(&mut self, error: Diagnostic) {
        self.scope.side_effects += 1;
        match self.scope.undecidable {
            Some(undecidable) => self.code.jump(undecidable),
            None => self.reject(error),
        }
    }

    /// Notes when `difference ⋈ 0` next changes, where `⋈` is `Eq`, `Lt` or `Le`. It may be known whether it `holds`.
    /// `side` is one of the two values compared.
    pub fn solve(&mut self, difference: Val, side: Val, condition: Condition, holds: Option<bool>, span: Span) {
        let (Some(slope), Some(solving)) = (difference.slope, self.scope.solving.as_mut()) else { return };
        solving.comparisons += 1;
        solving.reliable = Some(span).filter(|_| difference.class != Class::Float && condition != Condition::Eq);
        let solving = *solving;
        let (value, done) = (difference.words, self.code.label());
        // Each way to change: whether the comparison holds before it, whether the difference is rising, how that then
        // stands to 0, and whether the change comes just after it is 0 rather than when it is.
        let ways: &[_] = match condition {
            Condition::Le => &[(true, true, Condition::Le, true), (false, false, Condition::Lt, false)],
            Condition::Lt => &[(true, true, Condition::Lt, false), (false, false, Condition::Le, true)],
            _ => &[
                (false, true, Condition::Lt, false),
                (false, false, Condition::Lt, false),
                (true, true, Condition::Eq, true),
                (true, false, Condition::Eq, true),
            ],
        };
        for &(_, rising, stands, past) in ways.iter().filter(|(before, ..)| holds.is_none_or(|holds| holds == *before))
        {
            let moving = self.beside_zero(slope, difference.class, Condition::Lt, !rising);
            self.when(moving, |this| {
                let approaching = this.beside_zero(value, difference.class, stands, rising);
                this.when(approaching, |this| {
                    let instant = match difference.class {
                        Class::Float => {
                            this.float_crossing(solving.tried, value.low, slope.low, side.low(), span, done)
                        }
                        _ => this.exact_crossing(solving.tried, value, slope, rising, past, span, done),
                    };
                    let next = this.code.min_words(solving.next, instant);
                    this.code.assign_words(solving.next, next);
                    this.code.jump(done);
                });
            });
        }
        self.code.place(done);
    }

    /// Whether `value ⋈ 0` if `below`, and else whether `0 ⋈ value`.
    fn beside_zero(&mut self, value: Words, class: Class, condition: Condition, below: bool) -> Reg {
        let zero = self.code.number(0, value.is_wide());
        let (a, b) = if below { (value, zero) } else { (zero, value) };
        self.compare_in(class, a, condition, b)
    }

    /// When a value reaches 0, or is first past it. Of it and its slope, the one that `negative` names is not positive.
    #[expect(clippy::too_many_arguments)]
    fn exact_crossing(
        &mut self,
        from: Words,
        value: Words,
        slope: Words,
        negative: bool,
        past: bool,
        span: Span,
        never: Label,
    ) -> Words {
        let overflow = if self.model.discrete { never } else { self.too_large(span) };
        let (distance, speed) = match negative {
            true => (self.code.negate_words(value, overflow), slope),
            false => (value, self.code.negate_words(slope, overflow)),
        };
        let (distance, speed) = (self.at_least(distance, 0), self.at_least(speed, 1));
        let wait = if self.model.discrete {
            let one = self.code.number(1, distance.is_wide());
            let short = if past { distance } else { self.code.operate_words(Checked::Sub, distance, one, None) };
            let short = self.at_least(short, 0);
            let whole = self.code.div_words(short, speed);
            let wait = self.code.operate_words(Checked::Add, whole, one, Some(overflow));
            self.code.one_word(wait, overflow).into()
        } else {
            let wait = self.divide_exactly(distance, speed, span);
            if past { self.plus_epsilon(wait, span) } else { wait }
        };
        let instant = self.code.operate_words(Checked::Add, from, wait, Some(overflow));
        self.check_epsilon(instant, span)
    }

    fn at_least(&mut self, value: Words, least: i64) -> Words {
        if value.is_wide() { value } else { self.code.narrowed(value.low, (least, i64::MAX)).into() }
    }

    /// A multiple of the resolution after `from`, and not after the first at which the value has crossed 0, as far
    /// as `Float`s of the size of `side` can tell.
    fn float_crossing(&mut self, from: Words, value: Reg, slope: Reg, side: Reg, span: Span, never: Label) -> Words {
        let wide = self.wide_clock();
        let overflow = if self.model.discrete || wide { never } else { self.too_large(span) };
        let step = if self.model.discrete { self.code.number(1, false) } else { self.resolution(span) };
        let wait = self.code.float_div(value, slope);
        let wait = self.code.float_mul(wait, -UNDERESTIMATE);
        let (start, scale) = (self.code.words_to_float(from), self.code.float_div(side, slope));
        let scale = self.code.float_abs(scale);
        let scale = self.code.float_max(scale, start);
        if !self.model.discrete && self.options.fixed_resolution(self.model).is_none() {
            self.watch_instant(start, wait, scale, span);
        }
        let least = self.code.float_mul(scale, UNNOTICEABLE);
        let wait = self.code.float_max(wait, least);
        let wait = self.code.float_to_words(wait, wide, overflow);
        let wait = self.code.max_words(wait, step);
        let instant = self.code.operate_words(Checked::Add, from, wait, Some(overflow));
        let excess = self.code.modulo_words(instant, step);
        self.code.operate_words(Checked::Sub, instant, excess, None)
    }

    /// Asks for a finer resolution if the instant itself is too early to round well. A short wait is no such sign,
    /// since a guard that the last one overshot is met after one resolution, however fine that is.
    fn watch_instant(&mut self, start: Reg, wait: Reg, scale: Reg, span: Span) {
        let noise = self.code.float_mul(scale, NOISE);
        self.unless(wait, Condition::FloatLe, noise, |this| {
            let instant = this.code.float_add(start, wait);
            let instant = this.code.float_div(instant, this.known.scale.unit() as f64);
            this.refine_if_small(instant, span);
        });
    }
}
