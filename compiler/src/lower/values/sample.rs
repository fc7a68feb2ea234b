//! Random samples, from the stream of whatever is running.

use super::Val;
use crate::lower::Lowering;
use crate::lower::code::{Address, NOT_NEGATIVE};
use crate::lower::faults::{Escape, Fault};
use crate::lower::layout::{Key, PlacePart, ProcessPart, Region};
use crate::lower::scope::Stream;
use crate::model::{Distribution, Expr, ExprKind, Value};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::FaultKind;
use horolog_vm::remark::Topic;
use horolog_vm::service::Service;
use horolog_vm::{Span, Type};
use num_traits::ToPrimitive;

const MOST_POISSON_MEAN: f64 = 1e15;

/// Of a knob, it is only a guide to the size.
pub fn constant_float(expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Const(value) | ExprKind::Knob(_, value) => match value {
            Value::Float(float) => Some(*float),
            Value::Int(int) => Some(*int as f64),
            Value::Exact(exact) => exact.to_f64(),
            Value::Undef => None,
        },
        ExprKind::Convert(inner) => constant_float(inner),
        _ => None,
    }
}

/// The scale of the detail in a number, if it is a constant or a sample with constant parameters.
pub fn typical_size(expr: &Expr) -> Option<f64> {
    let ExprKind::Sample(distribution, args) = &expr.kind else { return constant_float(expr).map(f64::abs) };
    let args: Vec<f64> = args.iter().map(constant_float).collect::<Option<_>>()?;
    let (&first, &last) = args.first().zip(args.last())?;
    let least = |a: f64, b: f64| if a == 0.0 || b == 0.0 { a.abs().max(b.abs()) } else { a.abs().min(b.abs()) };
    Some(match distribution {
        Distribution::Uniform | Distribution::Triangular => least(last - first, last),
        Distribution::ExponentialRate => 1.0 / first,
        Distribution::Normal => least(first, last),
        Distribution::Lognormal => libm::exp(first),
        Distribution::Gamma => first * last,
        Distribution::Pareto => first,
        _ => last,
    })
}

impl<'m> Lowering<'m> {
    pub fn stream(&mut self) -> Address {
        match self.scope.stream.filter(|_| !self.is_exploring()) {
            Some(Stream::At(address)) => address,
            Some(Stream::Process(process)) => {
                let instance = self.own_instance();
                self.process_word(process, ProcessPart::Stream, instance)
            }
            Some(Stream::Place(place, instance)) => self.place_word(place, PlacePart::Stream, instance),
            None => self.global(Key::SetupStream, Region::Scratch, 1),
        }
    }

    /// Goes before anything that draws: code that only looks ahead must leave the stream as it is.
    pub fn before_drawing(&mut self) {
        match (self.scope.undecidable, self.scope.escape) {
            (Some(undecidable), _) => self.code.jump(undecidable),
            (_, Some(Escape::InFuture { .. })) => self.escape(),
            _ => {}
        }
    }

    pub fn draw(&mut self, service: Service, parameter: Option<Reg>) -> Reg {
        self.before_drawing();
        let stream = self.stream();
        if self.is_exploring() {
            // A search draws nothing, but a selection stands only if the stream has moved.
            self.code.increase(stream, 1);
            return self.code.constant(0);
        }
        let args: Vec<_> = [self.code.pointer(stream)].into_iter().chain(parameter).collect();
        let sample = self.code.service(service, &args);
        if matches!(service, Service::Normal | Service::UpTo) { sample } else { self.code.bound(sample, NOT_NEGATIVE) }
    }

    /// Faults unless `a ⋈ b`, where the argument is one of the two.
    fn check_argument(&mut self, (arg, value): (&Expr, Reg), (a, condition, b): (Reg, Condition, Reg), rule: &str) {
        let holds = self.code.compare(a, condition, b);
        let ty = if arg.ty == Type::Float { Type::Float } else { Type::Int };
        let fault = Fault::quoting(FaultKind::Range, arg.span).text(" is ").value(ty, value);
        self.fail_if(holds, Condition::Eq, 0, fault.text(format!(", but must be {rule}")));
    }

    pub fn sample(&mut self, distribution: Distribution, exprs: &'m [Expr], span: Span) -> Val {
        let args: Vec<_> = exprs.iter().map(|arg| (arg, self.scalar(arg))).collect();
        let (Some(&first), Some(&last)) = (args.first(), args.last()) else { return self.zero(Type::Float) };
        self.check_arguments(distribution, &args, first, last);
        if self.is_exploring() && !matches!(distribution, Distribution::Bernoulli | Distribution::Randint) {
            self.before_drawing();
            let help =
                "write a delay as its bounds `[lo, hi]`, and a value with `randint`, `bernoulli`, `pick` or `choose`";
            self.stop_uncovered(span, "this sample has infinitely many outcomes", help);
        }
        let (a, b) = (first.1, last.1);
        let sample = match distribution {
            Distribution::Uniform => {
                let (unit, width) = (self.draw(Service::Uniform, None), self.code.float_sub(b, a));
                let offset = self.code.float_mul(unit, width);
                self.code.float_add(a, offset)
            }
            Distribution::ExponentialMean | Distribution::ExponentialRate => {
                let mean = if distribution == Distribution::ExponentialRate { self.code.float_div(1.0, a) } else { a };
                let unit = self.draw(Service::Exponential, None);
                self.code.float_mul(unit, mean)
            }
            Distribution::Normal | Distribution::Lognormal => {
                let unit = self.draw(Service::Normal, None);
                let offset = self.code.float_mul(unit, b);
                let normal = self.code.float_add(a, offset);
                if distribution == Distribution::Normal { normal } else { self.code.service(Service::Exp, &[normal]) }
            }
            Distribution::Erlang | Distribution::Gamma => {
                let shape = if distribution == Distribution::Erlang { self.code.int_to_float(a) } else { a };
                let scale = if distribution == Distribution::Erlang { self.code.float_div(b, shape) } else { b };
                self.check_finite(shape, span);
                let unit = self.draw(Service::Gamma, Some(shape));
                self.code.float_mul(unit, scale)
            }
            Distribution::Weibull => {
                let (exponential, power) = (self.draw(Service::Exponential, None), self.code.float_div(1.0, a));
                let unit = self.code.service(Service::Pow, &[exponential, power]);
                self.code.float_mul(unit, b)
            }
            Distribution::Pareto => {
                let exponential = self.draw(Service::Exponential, None);
                let power = self.code.float_div(exponential, b);
                let unit = self.code.service(Service::Exp, &[power]);
                self.code.float_mul(unit, a)
            }
            Distribution::Triangular => self.triangular(a, args[args.len() / 2].1, b),
            Distribution::Bernoulli => {
                let unit = self.draw(Service::Uniform, None);
                let success = self.code.compare(unit, Condition::FloatLt, a);
                return Val::word(self.offer_coin(success, a, span));
            }
            Distribution::Randint => {
                let most = self.code.sub(b, a);
                let position = self.draw(Service::UpTo, Some(most));
                let count = self.code.add(most, 1);
                self.remark(Topic::Candidates(Type::Int), span, &[a], None);
                let position = self.offer(count, position, span);
                let sample = self.code.add(a, position);
                return Val::word(self.code.variable_within(sample, (self.code.bounds(a).0, self.code.bounds(b).1)));
            }
            Distribution::Poisson => return Val::word(self.draw(Service::Poisson, Some(a))),
        };
        Val::float(sample)
    }

    fn check_arguments(
        &mut self,
        distribution: Distribution,
        args: &[(&Expr, Reg)],
        first: (&Expr, Reg),
        last: (&Expr, Reg),
    ) {
        let zero = self.code.constant(0);
        let positive = |this: &mut Self, arg: (&Expr, Reg)| {
            this.check_argument(arg, (zero, Condition::FloatLt, arg.1), "positive")
        };
        let at_least_0 = |this: &mut Self, arg: (&Expr, Reg)| {
            this.check_argument(arg, (zero, Condition::FloatLe, arg.1), "0 or more")
        };
        match distribution {
            Distribution::Uniform | Distribution::Triangular | Distribution::Randint => {
                let ordered = if distribution == Distribution::Randint { Condition::Le } else { Condition::FloatLe };
                for pair in args.windows(2) {
                    self.check_argument(
                        pair[1],
                        (pair[0].1, ordered, pair[1].1),
                        "no less than the argument before it",
                    );
                }
            }
            Distribution::ExponentialRate => positive(self, first),
            Distribution::ExponentialMean | Distribution::Normal | Distribution::Lognormal => at_least_0(self, last),
            Distribution::Erlang => {
                self.check_argument(first, (zero, Condition::Lt, first.1), "positive");
                at_least_0(self, last);
            }
            Distribution::Gamma | Distribution::Weibull | Distribution::Pareto => {
                args.iter().for_each(|arg| positive(self, *arg))
            }
            Distribution::Bernoulli | Distribution::Poisson => {
                let most = if distribution == Distribution::Bernoulli { 1.0 } else { MOST_POISSON_MEAN };
                let limit = self.code.constant(most.to_bits() as i64);
                at_least_0(self, first);
                self.check_argument(first, (first.1, Condition::FloatLe, limit), &format!("at most {most}"));
            }
        }
    }

    /// By inverting the distribution function, on whichever side of the mode the draw falls.
    fn triangular(&mut self, lo: Reg, mode: Reg, hi: Reg) -> Reg {
        let (width, rise, fall) =
            (self.code.float_sub(hi, lo), self.code.float_sub(mode, lo), self.code.float_sub(hi, mode));
        let unit = self.draw(Service::Uniform, None);
        let before = self.code.float_mul(unit, width);
        let (after, rising) = (self.code.float_sub(width, before), self.code.compare(before, Condition::FloatLt, rise));
        let (share, side) = (self.code.select(rising, before, after), self.code.select(rising, rise, fall));
        let square = self.code.float_mul(share, side);
        let distance = self.code.float_sqrt(square);
        let (up, down) = (self.code.float_add(lo, distance), self.code.float_sub(hi, distance));
        self.code.select(rising, up, down)
    }

    /// Lets the chooser replace the position that the policy proposes among `count`.
    pub fn offer(&mut self, count: Reg, proposed: Reg, span: Span) -> Reg {
        if !self.options.choosing {
            return proposed;
        }
        let site = self.choice_site(span);
        self.code.service(Service::ChooseCandidate, &[site, count, proposed])
    }

    pub fn choice_site(&mut self, span: Span) -> Reg {
        self.program.choices.push(span);
        self.code.constant(self.program.choices.len() as i64 - 1)
    }

    fn offer_coin(&mut self, success: Reg, chance: Reg, span: Span) -> Reg {
        if !self.options.choosing {
            return success;
        }
        let (outcome, certain) = (self.code.variable_from(success), self.code.label());
        self.code.branch(chance, Condition::FloatEq, 0.0, certain);
        self.code.branch(chance, Condition::FloatEq, 1.0, certain);
        let [first, sides] = [0, 2].map(|number| self.code.constant(number));
        self.remark(Topic::Candidates(Type::Bool), span, &[first], None);
        let chosen = self.offer(sides, success, span);
        self.code.assign(outcome, chosen);
        self.code.place(certain);
        self.code.bound(outcome, (0, 1))
    }

    /// Draws one option by weight. `lower` lowers each, and must end its path.
    pub fn pick<T>(&mut self, options: &'m [(Expr, T)], span: Span, mut lower: impl FnMut(&mut Self, &'m T)) {
        let zero = self.code.constant(0);
        let (mut total, mut possible, mut limits) = (zero, zero, Vec::new());
        for (at, (expr, _)) in options.iter().enumerate() {
            let weight = self.scalar(expr);
            self.check_argument((expr, weight), (zero, Condition::FloatLe, weight), "0 or more");
            let counts = self.code.compare(0.0, Condition::FloatLt, weight);
            (total, possible) = (self.code.float_add(total, weight), self.code.add(possible, counts));
            limits.push((total, possible));
            let end = options.get(at + 1).map_or(span.end.saturating_sub(1), |(next, _)| next.span.start);
            self.remark(Topic::Alternative, Span { end, ..expr.span }, &[counts], None);
        }
        self.check_finite(total, span);
        self.fail_if(possible, Condition::Eq, 0, Fault::quoting(FaultKind::Range, span).text(" has no weight above 0"));
        let unit = self.draw(Service::Uniform, None);
        let drawn = self.code.float_mul(unit, total);
        // The position counts only options that can happen, so that a chooser is offered no other.
        let mut position = zero;
        for &(limit, before) in &limits[..limits.len().saturating_sub(1)] {
            let beyond = self.code.compare(limit, Condition::FloatLe, drawn);
            position = self.code.select(beyond, before, position);
        }
        let last = self.code.sub(possible, 1);
        let position = self.code.min(position, last);
        let position = self.offer(possible, position, span);
        for (at, ((_, option), (_, through))) in options.iter().zip(limits).enumerate() {
            let later = (at + 1 < options.len()).then(|| self.code.label());
            later.into_iter().for_each(|later| self.code.branch(through, Condition::Le, position, later));
            lower(self, option);
            later.into_iter().for_each(|later| self.code.place(later));
        }
    }
}
