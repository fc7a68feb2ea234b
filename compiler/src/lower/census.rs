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
use horolog_vm::op::{Condition, Reg};

impl<'m> Lowering<'m> {
    /// Whatever would fault is left to `afresh`, which meets just the faults that the model's text does.
    pub fn counted(&mut self, id: usize, counted: &'m Expr, afresh: &'m Expr) -> Val {
        if !self.is_census_current() {
            return self.value(afresh);
        }
        let census = &self.model.censuses[id];
        let from_census = |this: &mut Self, otherwise| {
            if this.known.has(Mark::HasStrays(id)) {
                let class = this.code.constant(Census::STRAY);
                let strays = this.cell(census.capped.map_or(census.totals, |(var, _)| var), class);
                let strays = this.read(&strays);
                this.code.branch(strays.low(), Condition::Ne, 0, otherwise);
            }
            let outer = (this.scope.escape.replace(Escape::Redo(otherwise)), this.scope.widen.take());
            let value = this.value(counted);
            (this.scope.escape, this.scope.widen) = outer;
            value
        };
        self.either(afresh.span, from_census, |this| this.value(afresh))
    }

    /// It is not while the run is set up, nor in a branch that sees updates of its own, nor in a function that may be
    /// called from either. A value that moves with `CT` would be solved for other instants.
    fn is_census_current(&self) -> bool {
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
        let (cell, span) = (self.cell(census.totals, class), self.model.vars[census.totals].head.span);
        let old = self.read(&cell).low();
        let total = self.code.add(old, weight);
        self.write(&cell, total.into(), span);
        if let Some((var, enough)) = census.capped {
            let (cell, enough) = (self.cell(var, class), self.code.constant(enough));
            let capped = self.code.min(total, enough);
            self.write(&cell, capped.into(), span);
        }
    }

    /// Gives the old value.
    fn exchange(&mut self, var: VarId, instance: Reg, value: Reg) -> Reg {
        let cell = Location { variable: var, spot: Spot { instance: Some(instance), args: None } };
        let old = self.read(&cell).low();
        self.write(&cell, value.into(), self.model.vars[var].head.span);
        old
    }

    fn cell(&mut self, var: VarId, class: Reg) -> Location {
        Location { variable: var, spot: Spot { instance: Some(class), args: Some(vec![class]) } }
    }
}
