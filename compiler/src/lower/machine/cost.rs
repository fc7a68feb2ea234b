//! Configured delays: adds up what an expression costs, and lets that time pass.

use super::{Duration, Interval, delay_span};
use crate::lower::Lowering;
use crate::lower::layout::{Key, Region};
use crate::model::{Delay, Expr, Operator};
use horolog_vm::Span;
use horolog_vm::op::{Condition, Label};
use horolog_vm::program::Group;

impl<'m> Lowering<'m> {
    pub fn no_cost(&mut self) -> Interval {
        let zero = self.code.number(0, self.wide_clock());
        let [lo, hi] = [zero; 2].map(|zero| self.code.variables_from(zero));
        Interval { lo, hi, open: self.code.variable_from(0), ranged: false, charged: false, width: None }
    }

    /// Adds to the cost of the expression at hand, if it is charged.
    pub fn charge(&mut self, delay: Option<&'m Delay>) {
        let (Some(delay), Some(total)) = (delay, self.scope.cost) else { return };
        self.scope.side_effects += 1;
        let cost = self.uncharged(|this| this.interval(delay));
        for (sum, part) in [(total.lo, cost.lo), (total.hi, cost.hi)] {
            let new = self.later_by(sum, part, delay_span(delay));
            self.code.assign_words(sum, new);
        }
        let open = self.code.or(total.open, cost.open);
        self.code.assign(total.open, open);
        self.scope.cost = Some(Interval { ranged: total.ranged || cost.ranged, charged: true, ..total });
    }

    pub fn charge_operator(&mut self, operator: Operator) {
        self.charge(
            self.model.costs.operators.iter().find(|(charged, _)| *charged == operator).map(|(_, delay)| delay),
        );
    }

    /// Leaves the cost so far in memory, for a function that is called or returned to.
    pub fn hand_over_cost(&mut self) {
        if let Some(cost) = self.scope.cost {
            let area = self.global(Key::Cost, Region::Scratch, cost.registers().count() as u32);
            cost.registers().zip(0..).for_each(|(word, at)| self.code.store(area.plus(at), word));
        }
    }

    pub fn take_over_cost(&mut self) {
        if let Some(cost) = self.scope.cost {
            let area = self.global(Key::Cost, Region::Scratch, cost.registers().count() as u32);
            for (variable, at) in cost.registers().zip(0..) {
                let word = self.code.load(area.plus(at));
                self.code.assign(variable, word);
            }
            self.scope.cost = Some(Interval { ranged: true, charged: true, ..cost });
        }
    }

    pub fn is_charged(&self) -> bool {
        self.usage.costs && !self.scope.free
    }

    /// Evaluates something, and chooses the delay that it costs, if it can cost any.
    pub fn costing<T>(&mut self, span: Span, evaluate: impl FnOnce(&mut Self) -> T) -> (T, Option<Duration>) {
        self.scope.cost = self.is_charged().then(|| self.no_cost());
        let result = evaluate(self);
        let cost = self.scope.cost.take().filter(|cost| cost.charged);
        (result, cost.map(|cost| self.choose_delay(cost, span)))
    }

    /// Evaluates something, and lets its cost pass.
    pub fn paying<T>(&mut self, span: Span, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let (result, cost) = self.costing(span, evaluate);
        cost.into_iter().for_each(|cost| self.pause(cost, Group::Ready, span));
        result
    }

    /// Evaluates a condition, lets its cost and `extra` pass, and goes to `target` if it came out as `wanted`.
    pub fn branch_paying(&mut self, condition: &'m Expr, extra: Option<&'m Delay>, wanted: bool, target: Label) {
        if !self.is_charged() {
            return self.branch_on(condition, wanted, target);
        }
        let truth = self.paying(condition.span, |this| {
            this.charge(extra);
            this.operand(condition).low()
        });
        self.code.branch(truth, Condition::Eq, i64::from(wanted), target);
    }
}
