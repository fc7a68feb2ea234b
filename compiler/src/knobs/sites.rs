//! Finds the numbers of a model that can be knobs: those whose being constant changes nothing in a run.
//!
//! It leaves out indices, binders and weights, which give a model its shape; the factors of exact products, which are
//! reduced to lowest terms only if they are constant; and zeros, since a delay of 0 is none at all.

use crate::lower::{MOST_DENSE_LOCATIONS, constant_float, constant_width, typical_size};
use crate::model::*;
use crate::walk;
use horolog_vm::Type;

pub enum Site<'a> {
    /// A constant, and about what it is.
    Number(&'a mut ExprKind, f64),
    /// The typical size of a sample, or the width of a delay's bounds.
    Size(f64),
}

struct Visitor<'a> {
    on_site: &'a mut dyn FnMut(Site<'_>),
    charges_operators: bool,
}

/// Visits the same sites, in the same order, in models that differ only in the numbers at them.
pub fn visit(model: &mut Model, on_site: &mut dyn FnMut(Site<'_>)) {
    let mut visitor = Visitor { on_site, charges_operators: !model.costs.operators.is_empty() };
    for var in &mut model.vars {
        // A sparse function whose initial value is no constant wakes its readers at each write, which a random order shows.
        let is_dense = var.head.family.size().is_some_and(|size| size <= MOST_DENSE_LOCATIONS);
        var.initial.iter_mut().filter(|_| is_dense).for_each(|initial| visitor.stored(initial));
        var.read_cost.iter_mut().chain(&mut var.write_cost).for_each(|cost| visitor.delay(cost));
    }
    model.defs.iter_mut().for_each(|def| visitor.within(&mut def.body));
    model.rules.iter_mut().for_each(|rule| visitor.statement(&mut rule.body));
    for place in &mut model.places {
        place.capacity.iter_mut().chain(&mut place.initial).for_each(|count| visitor.stored(count));
        place.timeout.iter_mut().for_each(|timeout| visitor.delay(&mut timeout.delay));
    }
    for actor in &mut model.actors {
        match actor {
            Actor::Agent(agent) => visitor.statement(&mut agent.body),
            Actor::Transition(transition) => visitor.transition(transition),
        }
    }
    for input in &mut model.inputs {
        if let Source::Cycle(phases) = &mut input.source {
            phases.iter_mut().for_each(|(_, length)| visitor.delay(length));
        }
    }
    let conditions = model.invariants.iter_mut().map(|invariant| &mut invariant.condition);
    let averaged = model.averages.iter_mut().map(|average| &mut average.value);
    let probed = model.probes.iter_mut().map(|probe| &mut probe.value);
    conditions.chain(averaged).chain(probed).for_each(|expr| visitor.within(expr));
}

impl Visitor<'_> {
    fn transition(&mut self, transition: &mut Transition) {
        transition.when.iter_mut().for_each(|guard| self.within(guard));
        transition.take.iter_mut().chain(&mut transition.give).for_each(|selection| self.selection(selection));
        transition.delay.iter_mut().for_each(|delay| self.delay(delay));
        transition.action.iter_mut().for_each(|action| self.statement(action));
        if let Servers::Limited(servers) = &mut transition.servers {
            self.stored(servers);
        }
    }

    fn selection(&mut self, selection: &mut Selection) {
        match selection {
            Selection::Arcs(..) => {}
            Selection::If(test, yes, no) => {
                self.within(test);
                [yes, no].into_iter().for_each(|branch| self.selection(branch));
            }
            Selection::Let(_, value, body) => {
                self.within(value);
                self.selection(body);
            }
            Selection::Pick(choices, _) => choices.iter_mut().for_each(|(weight, choice)| {
                self.within(weight);
                self.selection(choice);
            }),
        }
    }

    fn statement(&mut self, stmt: &mut Stmt) {
        use StmtKind::*;
        match &mut stmt.kind {
            Update(_, value) | Observe(_, _, value) => self.stored(value),
            If(value, ..) | Let(_, value, _) | While(value, _) | Repeat(_, value) | Await(value, _) | Assert(value) => {
                self.within(value)
            }
            Call(_, args) => args.iter_mut().for_each(|arg| self.within(arg)),
            Put(_, attributes, _) => attributes.iter_mut().for_each(|(_, value)| self.stored(value)),
            _ => {}
        }
        match &mut stmt.kind {
            After(_, delay) | Wait(delay) => self.delay(delay),
            Await(_, Some(within)) | Put(_, _, Some(within)) | Get(_, _, Some(within)) => self.delay(&mut within.delay),
            _ => {}
        }
        walk::parts_mut(stmt).into_iter().for_each(|part| self.statement(part));
    }

    fn delay(&mut self, delay: &mut Delay) {
        match delay {
            Delay::Exactly(length) | Delay::Between(length, None) => self.stored(length),
            Delay::Between(lo, Some(hi)) => {
                constant_width(lo, hi).into_iter().for_each(|width| (self.on_site)(Site::Size(width)));
                [lo, hi].into_iter().for_each(|bound| self.stored(bound));
            }
        }
    }

    /// An expression whose value goes no further in the code, so that any number there can be a knob.
    fn stored(&mut self, expr: &mut Expr) {
        let is_number = !matches!(expr.ty, Type::Bool | Type::Enum { .. });
        match (constant_float(expr).filter(|size| is_number && size.is_normal()), &mut expr.kind) {
            (Some(size), kind @ ExprKind::Const(_)) => (self.on_site)(Site::Number(kind, size)),
            (_, ExprKind::Const(_)) => {}
            _ => self.within(expr),
        }
    }

    /// An expression whose value may go anywhere, which only a `Float` does to no effect.
    fn within(&mut self, expr: &mut Expr) {
        if matches!(expr.kind, ExprKind::Sample(..)) {
            typical_size(expr).into_iter().for_each(|size| (self.on_site)(Site::Size(size)));
        }
        match &mut expr.kind {
            ExprKind::Const(Value::Float(_)) => self.stored(expr),
            ExprKind::Sample(distribution, args) => {
                self.spare_division(distribution, args);
                args.iter_mut().for_each(|arg| self.stored(arg));
            }
            ExprKind::Arithmetic(operator, ..)
                if expr.ty.is_exact() && !matches!(operator, Arithmetic::Add | Arithmetic::Sub) => {}
            ExprKind::Arithmetic(_, a, b) | ExprKind::Compare(_, a, b) => self.operands(a, b),
            ExprKind::Builtin(_, args) => match &mut args[..] {
                [a, b] => self.operands(a, b),
                args => args.iter_mut().for_each(|arg| self.within(arg)),
            },
            ExprKind::Call(_, args) => args.iter_mut().for_each(|arg| self.within(arg)),
            ExprKind::Convert(a) | ExprKind::Not(a) | ExprKind::Negate(a) | ExprKind::Fold(_, _, a) => self.within(a),
            ExprKind::At(a, _) => self.within(a),
            ExprKind::Logic(_, a, b) | ExprKind::Let(_, a, b) => [a, b].into_iter().for_each(|part| self.within(part)),
            ExprKind::If(a, b, c) => [a, b, c].into_iter().for_each(|part| self.within(part)),
            ExprKind::Pick(choices) => choices.iter_mut().for_each(|(weight, value)| {
                self.within(weight);
                self.within(value);
            }),
            _ => {}
        }
    }

    /// Beside an operand that is not known before the run, a constant makes nothing else constant.
    fn operands(&mut self, a: &mut Expr, b: &mut Expr) {
        let is_known = |expr: &Expr| matches!(expr.kind, ExprKind::Const(_));
        let are_free = [is_known(a) && is_unknown(b), is_known(b) && is_unknown(a)];
        for (is_free, operand) in are_free.into_iter().zip([a, b]) {
            if is_free { self.stored(operand) } else { self.within(operand) }
        }
    }

    /// Lowering makes a constant rate a mean at once, but would divide by a knob for each sample.
    fn spare_division(&self, distribution: &mut Distribution, args: &mut [Expr]) {
        if let (Distribution::ExponentialRate, [Expr { kind: ExprKind::Const(Value::Float(rate)), .. }]) =
            (*distribution, args)
            && *rate > 0.0
            && rate.recip().is_normal()
            && !self.charges_operators
        {
            (*distribution, *rate) = (Distribution::ExponentialMean, rate.recip());
        }
    }
}

fn is_unknown(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Now | Var(..) | Sample(..) | Query(..) | Attribute(..) | Fold(..) => true,
        Convert(a) | Negate(a) | At(a, _) => is_unknown(a),
        Arithmetic(_, a, b) => is_unknown(a) || is_unknown(b),
        Builtin(_, args) => args.iter().any(is_unknown),
        _ => false,
    }
}
