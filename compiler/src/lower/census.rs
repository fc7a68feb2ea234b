//! Keeps censuses up to date, and reads them in place of the quantifiers that they stand for.

use super::Lowering;
use super::facts::Mark;
use super::faults::Escape;
use super::machine::Keeping;
use super::scope::Routine;
use super::values::{Location, Val};
use super::watch::{Lagging, Reader, Spot};
use crate::ir::Body;
use crate::model::{Census, Expr, VarId};
use horolog_vm::op::{Condition, Label, Reg};

impl<'m> Lowering<'m> {
    /// Whatever would fault is left to `afresh`, which meets just the faults that the model's text does.
    pub fn counted(&mut self, id: usize, counted: &'m Expr, afresh: &'m Expr) -> Val {
        if !self.is_census_current() {
            return self.value(afresh);
        }
        let from_census = |this: &mut Self, otherwise| {
            this.require_no_strays(id, otherwise);
            let outer = (this.scope.escape.replace(Escape::Redo(otherwise)), this.scope.widen.take());
            let value = this.value(counted);
            (this.scope.escape, this.scope.widen) = outer;
            value
        };
        self.either(afresh.span, from_census, |this| this.value(afresh))
    }

    pub fn require_no_strays(&mut self, id: usize, otherwise: Label) {
        if self.known.has(Mark::HasStrays(id)) {
            let strays = self.count_of(id, Census::STRAY);
            self.code.branch(strays, Condition::Ne, 0, otherwise);
        }
    }

    pub fn count_of(&mut self, id: usize, class: i64) -> Reg {
        let class = self.code.constant(class);
        let cell = self.cell(self.model.censuses[id].counts(), class);
        self.read(&cell).low()
    }

    /// The member with the trait that has so many others with it before it.
    pub fn member_at(&mut self, id: usize, position: Reg) -> Reg {
        let Census { sort, ranks, .. } = self.model.censuses[id];
        let (size, bounds) = (sort.size().unwrap_or(1) as i64, sort.bounds().unwrap_or_default());
        let (passed, rest) = (self.code.variable_from(0), self.code.variable_from(position));
        let (step, top) = (self.code.variable_from(1i64 << size.ilog2()), self.code.label());
        self.code.place(top);
        let (further, last) = (self.code.add(passed, step), self.code.constant(size));
        let node = self.code.min(further, last);
        let cell = self.cell(ranks.unwrap_or_default(), node);
        let held = self.read(&cell).low();
        let (is_within, is_before) =
            (self.code.compare(further, Condition::Le, last), self.code.compare(held, Condition::Le, rest));
        let (passes, less) = (self.code.and(is_within, is_before), self.code.sub(rest, held));
        for (variable, value) in [(passed, further), (rest, less)] {
            let value = self.code.select(passes, value, variable);
            self.code.assign(variable, value);
        }
        let half = self.code.shift_right(step, 1);
        self.code.assign(step, half);
        self.code.branch(half, Condition::Ne, 0, top);
        let member = self.code.add(passed, bounds.0);
        self.code.variable_within(member, bounds)
    }

    fn rerank(&mut self, census: &Census, ranks: VarId, change: Reg) {
        let (instance, top) = (self.own_instance(), self.code.label());
        let first = self.code.add(instance, 1);
        let node = self.code.variable_from(first);
        self.code.place(top);
        self.add_to(ranks, node, change);
        let negated = self.code.sub(0, node);
        let lowest = self.code.and(node, negated);
        let next = self.code.add(node, lowest);
        self.code.assign(node, next);
        self.code.branch(next, Condition::Le, census.sort.size().unwrap_or(0) as i64, top);
    }

    /// It is not while the run is set up, nor in a branch that sees updates of its own, nor in a function that may be
    /// called from either. A value that moves with `CT` would be solved for other instants.
    pub fn is_census_current(&self) -> bool {
        let is_in_arrears = matches!(self.scope.reader, Some(Reader::Lagging(Lagging::Average(_) | Lagging::Probe(_))));
        (self.scope.process.is_some() || is_in_arrears)
            && self.scope.branch.as_ref().is_none_or(|branch| branch.keeping != Keeping::Runtime)
            && self.scope.locals.values().all(|value| value.slope.is_none())
    }

    pub fn take_census(&mut self, id: usize) {
        let members = self.model.censuses[id].sort.size().unwrap_or(0);
        self.count(0, members as i64 - 1, |this, instance| _ = this.call_routine(Routine::Recount(id), &[instance]));
    }

    /// Moves a member to the class that it is now in.
    pub fn recount(&mut self, id: usize) -> Body {
        let census = &self.model.censuses[id];
        self.function(format!("census {id}"), 1, |this| {
            this.enter_instance(&[census.sort], &[census.member], Reg(0));
            let (class, weight) = this.classify(id);
            let instance = this.own_instance();
            let old_class = this.exchange(census.classes, instance, class);
            let old_weight = census.weight.as_ref().map_or(weight, |(var, _)| this.exchange(*var, instance, weight));
            let (moves, changes) = (this.code.xor(class, old_class), this.code.xor(weight, old_weight));
            let differs = this.code.or(moves, changes);
            this.when(differs, |this| {
                let loss = this.code.sub(0, old_weight);
                this.add_to_class(census, old_class, loss);
                this.add_to_class(census, class, weight);
                if let Some(ranks) = census.ranks {
                    let [is, was] =
                        [class, old_class].map(|class| this.code.compare(class, Condition::Eq, Census::WITH_TRAIT));
                    let change = this.code.sub(is, was);
                    this.rerank(census, ranks, change);
                }
            });
        })
    }

    /// The class of the function's own member, and its weight.
    fn classify(&mut self, id: usize) -> (Reg, Reg) {
        let (census, sites) = (&self.model.censuses[id], self.program.sites.len());
        let (class, weight, done) =
            (self.code.variable_from(Census::STRAY), self.code.variable_from(1), self.code.label());
        (self.scope.reader, self.scope.escape) = (Some(Reader::Lagging(Lagging::Census(id))), Some(Escape::Redo(done)));
        let mut found = self.code.constant(Census::FIRST_CLASS);
        for (bit, test) in census.traits.iter().enumerate() {
            let holds = self.operand(test).low();
            let part = self.code.mul(holds, 1i64 << bit);
            found = self.code.add(found, part);
        }
        if let Some((_, expr)) = &census.weight {
            // No sum of weights within this bound overflows, in any order.
            let (own, most) = (self.operand(expr).low(), i64::MAX / 2 / census.sort.size().unwrap_or(1) as i64);
            self.code.branch(own, Condition::Lt, -most, done);
            self.code.branch(most, Condition::Lt, own, done);
            self.code.assign(weight, own);
        }
        self.code.assign(class, found);
        self.code.place(done);
        if census.weight.is_some() || self.program.sites.len() > sites {
            self.mark(Mark::HasStrays(id));
        }
        (self.scope.reader, self.scope.escape, self.scope.widen) = (None, None, None);
        (class, weight)
    }

    fn add_to_class(&mut self, census: &Census, class: Reg, weight: Reg) {
        let total = self.add_to(census.totals, class, weight);
        if let Some((var, enough)) = census.capped {
            let (cell, enough) = (self.cell(var, class), self.code.constant(enough));
            let capped = self.code.min(total, enough);
            self.write(&cell, capped.into(), self.model.vars[var].head.span);
        }
    }

    /// Gives the sum.
    fn add_to(&mut self, var: VarId, index: Reg, amount: Reg) -> Reg {
        let cell = self.cell(var, index);
        let old = self.read(&cell).low();
        let sum = self.code.add(old, amount);
        self.write(&cell, sum.into(), self.model.vars[var].head.span);
        sum
    }

    /// Gives the old value.
    fn exchange(&mut self, var: VarId, instance: Reg, value: Reg) -> Reg {
        let cell = Location { variable: var, spot: Spot { instance: Some(instance), args: None } };
        let old = self.read(&cell).low();
        self.write(&cell, value.into(), self.model.vars[var].head.span);
        old
    }

    fn cell(&mut self, var: VarId, index: Reg) -> Location {
        Location { variable: var, spot: Spot { instance: Some(index), args: Some(vec![index]) } }
    }
}
