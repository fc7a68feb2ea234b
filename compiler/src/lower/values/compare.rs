//! Conditions, lowered to branches.

use super::{Class, Val};
use crate::lower::Lowering;
use crate::lower::code::Words;
use crate::model::{Arithmetic, Comparison, Expr, ExprKind, Fold, Logic, Operator};
use horolog_vm::Span;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::types::UNDEF;

impl<'m> Lowering<'m> {
    /// Goes to `fails` unless the condition holds.
    pub fn require(&mut self, condition: &'m Expr, fails: Label) {
        self.branch_on(condition, false, fails);
    }

    /// Goes to `target` if the condition comes out as `wanted`.
    pub fn branch_on(&mut self, condition: &'m Expr, wanted: bool, target: Label) {
        match &condition.kind {
            ExprKind::Not(inner) => {
                self.charge_operator(Operator::Not);
                self.branch_on(inner, !wanted, target);
            }
            ExprKind::Logic(logic, a, b) => {
                self.charge_operator(Operator::Logic(*logic));
                // The value of `a` that settles the answer, and that answer.
                let (settling, answer) = match logic {
                    Logic::And | Logic::Chain => (false, false),
                    Logic::Or => (true, true),
                    Logic::Implies => (false, true),
                };
                self.settle_early(
                    answer,
                    wanted,
                    target,
                    |this, settled| this.branch_on(a, settling, settled),
                    |this| {
                        this.branch_on(b, wanted, target);
                    },
                );
            }
            ExprKind::Fold(fold @ (Fold::Forall | Fold::Exists), binder, body) => {
                let answer = *fold == Fold::Exists;
                let search = |this: &mut Self, settled| {
                    this.quantify_until_settled(binder, body, |this| this.branch_on(body, answer, settled))
                };
                self.settle_early(answer, wanted, target, search, |this| {
                    if answer != wanted {
                        this.code.jump(target);
                    }
                });
            }
            ExprKind::Compare(comparison, a, b) => {
                let equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
                let [x, y] = [a, b].map(|side| if equality { self.value(side) } else { self.operand(side) });
                self.charge_operator(Operator::Compare(*comparison));
                self.branch_on_values(x, *comparison, y, wanted, target, condition.span);
            }
            ExprKind::Let(name, bound, body) => {
                let bound = self.value(bound);
                self.with_locals(vec![(*name, bound)], |this| this.branch_on(body, wanted, target));
            }
            _ => {
                let value = self.operand(condition);
                self.code.branch(value.low(), if wanted { Condition::Ne } else { Condition::Eq }, 0, target);
            }
        }
    }

    /// `first` goes to its label if it finds that the whole condition is `answer`.
    fn settle_early(
        &mut self,
        answer: bool,
        wanted: bool,
        target: Label,
        first: impl FnOnce(&mut Self, Label),
        rest: impl FnOnce(&mut Self),
    ) {
        let unwanted = (answer != wanted).then(|| self.code.label());
        first(self, unwanted.unwrap_or(target));
        rest(self);
        unwanted.into_iter().for_each(|unwanted| self.code.place(unwanted));
    }

    /// 1 unless `test` goes to its label, and then 0.
    pub fn truth(&mut self, test: impl FnOnce(&mut Self, Label)) -> Reg {
        let (truth, done) = (self.code.variable_from(0), self.code.label());
        test(self, done);
        self.code.assign(truth, 1);
        self.code.place(done);
        self.code.bound(truth, (0, 1))
    }

    /// Only `=` and `!=` may be given values that can be `undef`.
    pub fn branch_on_values(
        &mut self,
        a: Val,
        comparison: Comparison,
        b: Val,
        wanted: bool,
        target: Label,
        span: Span,
    ) {
        let (a, condition, b, wanted) = match comparison {
            Comparison::Eq => (a, Condition::Eq, b, wanted),
            Comparison::Ne => (a, Condition::Eq, b, !wanted),
            Comparison::Lt => (a, Condition::Lt, b, wanted),
            Comparison::Le => (a, Condition::Le, b, wanted),
            Comparison::Gt => (b, Condition::Lt, a, wanted),
            Comparison::Ge => (b, Condition::Le, a, wanted),
        };
        if a.undef.is_none() && b.undef.is_none() {
            return self.branch_on_defined(a, condition, b, wanted, target, span);
        }
        // In their stored form, values are equal just if their words are.
        let stored = |value: Val| {
            value.slope.is_none()
                && (value.undef.is_some() || value.class == Class::Word && self.code.bounds(value.low()).0 > UNDEF)
        };
        if a.class == b.class && stored(a) && stored(b) {
            return self.code.branch_words(
                a.words,
                if wanted { Condition::Eq } else { Condition::Ne },
                b.words,
                target,
            );
        }
        let done = self.code.label();
        let (equal, unequal) = if wanted { (target, done) } else { (done, target) };
        let [a_undef, b_undef] = [a, b].map(|value| match value.undef {
            Some(_) => self.code.compare(value.words.top(), Condition::Eq, UNDEF),
            None => self.code.constant(0),
        });
        self.code.branch(a_undef, Condition::Ne, b_undef, unequal);
        self.code.branch(a_undef, Condition::Ne, 0, equal);
        if self.code.known(a_undef) != Some(1) && self.code.known(b_undef) != Some(1) {
            let (a, b) = (self.assume_defined(a), self.assume_defined(b));
            self.branch_on_defined(a, condition, b, wanted, target, span);
        }
        self.code.place(done);
    }

    fn branch_on_defined(&mut self, a: Val, condition: Condition, b: Val, wanted: bool, target: Label, span: Span) {
        let (a, b) = match (a.class, b.class) {
            (Class::Float, _) | (_, Class::Float) => (self.in_float(a), self.in_float(b)),
            _ => self.commensurate(a, b, span),
        };
        let solve = |this: &mut Self, holds| {
            let difference = this.arithmetic(Arithmetic::Sub, a, b, span, span);
            this.solve(difference, a, condition, holds, span);
        };
        let mut taken = target;
        if a.slope.or(b.slope).is_some() {
            if self.scope.solving.is_some_and(|solving| solving.fails == Some(target)) {
                taken = self.code.label();
                let back = self.code.divert(Some(taken));
                solve(self, Some(wanted));
                self.code.jump(target);
                self.code.divert(back);
            } else {
                solve(self, None);
            }
        }
        let (x, condition, y) = match (condition, wanted) {
            (_, true) => (a.words, condition, b.words),
            (Condition::Lt, _) => (b.words, Condition::Le, a.words),
            (Condition::Le, _) => (b.words, Condition::Lt, a.words),
            _ => (a.words, Condition::Ne, b.words),
        };
        self.code.branch_words(x, in_class(a.class, condition), y, taken);
    }

    pub fn compare_in(&mut self, class: Class, a: Words, condition: Condition, b: Words) -> Reg {
        self.code.compare_words(a, in_class(class, condition), b)
    }
}

fn in_class(class: Class, condition: Condition) -> Condition {
    match (class, condition) {
        (Class::Float, Condition::Eq) => Condition::FloatEq,
        (Class::Float, Condition::Ne) => Condition::FloatNe,
        (Class::Float, Condition::Lt) => Condition::FloatLt,
        (Class::Float, Condition::Le) => Condition::FloatLe,
        _ => condition,
    }
}
