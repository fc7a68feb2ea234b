//! Loops over the candidates of a binder, and the sums and extremes that they make.

use super::{Arms, Class, Val};
use crate::lower::Lowering;
use crate::model::{Arithmetic, Binder, Comparison, Domain, Expr, ExprKind, Fold, LocalId};
use horolog_vm::op::{Condition, Reg};
use horolog_vm::{Span, Type};

impl<'m> Lowering<'m> {
    /// Runs `body` for each candidate that passes the filter, in the order written.
    pub fn each_candidate(&mut self, binder: &'m Binder, body: impl FnOnce(&mut Self)) {
        self.each_binding(
            &binder.names,
            Self::members,
            Box::new(|this| {
                let next = this.code.label();
                binder.filter.iter().for_each(|filter| this.require(filter, next));
                body(this);
                this.code.place(next);
            }),
        );
    }

    pub fn quantify(&mut self, binder: &'m Binder, body: impl FnOnce(&mut Self)) {
        self.with(|scope| &mut scope.quantifiers, self.scope.quantifiers + 1, |this| this.each_candidate(binder, body));
    }

    /// `read` reads a domain.
    pub fn each_binding(
        &mut self,
        names: &'m [(LocalId, Domain)],
        read: fn(&mut Self, &'m Domain) -> Listed<'m>,
        body: Box<dyn FnOnce(&mut Self) + '_>,
    ) {
        let Some(((name, domain), rest)) = names.split_first() else { return body(self) };
        let members = read(self, domain);
        self.each_of(members, |this, member| {
            this.with_locals(vec![(*name, member)], |this| this.each_binding(rest, read, body))
        });
    }

    /// Reads a domain.
    pub fn members(&mut self, domain: &'m Domain) -> Listed<'m> {
        match domain {
            Domain::Sort(ty) => {
                let (lo, hi) = ty.bounds().unwrap_or_default();
                Listed::Range(self.code.constant(lo), self.code.constant(hi))
            }
            Domain::Range(lo, hi) => Listed::Range(self.scalar(lo), self.scalar(hi)),
            Domain::Set(exprs) => Listed::Set(exprs.iter().map(|expr| (expr, self.value_to_store(expr))).collect()),
        }
    }

    pub fn each_of(&mut self, members: Listed<'m>, body: impl FnOnce(&mut Self, Val)) {
        let set = match members {
            Listed::Range(lo, hi) => return self.count(lo, hi, |this, member| body(this, Val::word(member))),
            Listed::Set(set) => set,
        };
        self.count(0, set.len() as i64 - 1, |this, position| {
            let (cases, next): (Vec<_>, _) = (set.iter().map(|_| this.code.label()).collect(), this.code.label());
            this.code.switch(position, cases.clone());
            let mut arms = Arms::default();
            let (mut constants, mut variables) = (std::collections::HashSet::new(), Vec::new());
            for (at, (&(expr, member), case)) in set.iter().zip(cases).enumerate() {
                this.code.place(case);
                // A member that is written twice counts once.
                let constant = this.code.known_number(member.words).filter(|_| matches!(expr.kind, ExprKind::Const(_)));
                let rivals = if constant.is_some() { variables.clone() } else { (0..at).collect() };
                rivals.into_iter().for_each(|rival: usize| {
                    this.code.branch_words(member.words, Condition::Eq, set[rival].1.words, next)
                });
                match constant {
                    Some(constant) if !constants.insert(constant) => this.code.jump(next),
                    Some(_) => {}
                    None => variables.push(at),
                }
                this.end_arm(&mut arms, member);
            }
            let member = this.merge(arms, set.first().map(|(expr, _): &(&Expr, Val)| expr.span).unwrap_or_default());
            body(this, member);
            this.code.place(next);
        });
    }

    /// A `count`, `sum`, `min` or `max` of what `item` gives.
    pub fn accumulate(
        &mut self,
        fold: Fold,
        binder: &'m Binder,
        ty: Type,
        span: Span,
        item: impl FnOnce(&mut Self) -> Val,
    ) -> Val {
        let (start, seen, mut total) = (self.code.gap(), self.code.variable(), None);
        let mut magnitudes = None;
        self.quantify(binder, |this| {
            let item = item(this);
            let item = this.with_constant_divisor(item, span);
            if fold == Fold::Sum && item.class == Class::Float {
                this.give_up_domains(binder);
            }
            let wide = item.words.is_wide();
            let so_far = *total.insert(Val {
                words: this.code.variables(wide),
                slope: item.slope.map(|_| this.code.variables(wide)),
                ..item
            });
            let (take, done) = (this.code.label(), this.code.label());
            let new = match fold {
                Fold::Min | Fold::Max => {
                    this.code.branch(seen, Condition::Eq, 0, take);
                    this.branch_on_values(
                        item,
                        if fold == Fold::Min { Comparison::Lt } else { Comparison::Gt },
                        so_far,
                        false,
                        done,
                        span,
                    );
                    item
                }
                Fold::Count => Val::word(this.code.add(so_far.low(), item.low())),
                _ => {
                    magnitudes = this.add_in_any_order(binder, item, span);
                    this.arithmetic(Arithmetic::Add, so_far, item, span, span)
                }
            };
            this.code.place(take);
            this.assign_value(so_far, new);
            this.code.assign(seen, 1);
            this.code.place(done);
        });
        self.fill(start, |this| {
            let variables = total.iter().flat_map(|total| [Some(total.words), total.slope]).flatten();
            variables
                .flat_map(|words| words.registers())
                .chain([seen])
                .chain(magnitudes)
                .for_each(|variable| this.code.assign(variable, 0));
        });
        let total = total.unwrap_or_else(|| Val::new(ty.into(), self.code.number(0, self.is_wide(ty))));
        let never_empty = binder.filter.is_none()
            && binder.names.iter().all(|(_, domain)| match domain {
                Domain::Sort(ty) => ty.size() != Some(0),
                Domain::Range(..) => false,
                Domain::Set(_) => true,
            });
        if never_empty || !matches!(fold, Fold::Min | Fold::Max) {
            return total;
        }
        let found = |this: &mut Self, nothing| {
            this.code.branch(seen, Condition::Eq, 0, nothing);
            total
        };
        self.either(span, found, |this| this.undef(total.class))
    }

    /// The value in a form that can be added up without its divisor growing.
    fn with_constant_divisor(&mut self, value: Val, span: Span) -> Val {
        match value.divisor {
            Some(divisor) if self.code.known_number(divisor).is_none() && value.class == Class::Exact => {
                if value.slope.is_some() { self.in_float(value) } else { Val::exact(self.in_ticks(value, span)) }
            }
            _ => value,
        }
    }
}

/// A domain that has been read.
pub enum Listed<'m> {
    Range(Reg, Reg),
    Set(Vec<(&'m Expr, Val)>),
}
