//! Joins the values of several paths into one.

use super::{Class, Val};
use crate::lower::Lowering;
use horolog_vm::Span;
use horolog_vm::op::{Condition, Label};
use horolog_vm::types::UNDEF;

/// Paths that have each made a value. Their ends are left open until it is known what form all of them can take.
#[derive(Default)]
pub struct Arms(Vec<(Label, Val)>);

impl Lowering<'_> {
    pub fn end_arm(&mut self, arms: &mut Arms, value: Val) {
        let end = self.code.label();
        self.code.jump(end);
        arms.0.push((end, value));
    }

    pub fn merge(&mut self, Arms(arms): Arms, span: Span) -> Val {
        let any = |test: fn(&Val) -> bool| arms.iter().any(|(_, value)| test(value));
        let (undef, sloped) = (any(|value| value.undef.is_some()), any(|value| value.slope.is_some()));
        let float = any(|value| value.class == Class::Float)
            || undef && any(|value| value.slope.is_some() && value.divisor.is_some());
        let class = if float { Class::Float } else { arms.first().map_or(Class::Word, |(_, value)| value.class) };
        let divided = !float && !undef && any(|value| value.divisor.is_some());

        let wide = self.is_wide(class);
        let mut merged = Val::new(class, self.code.variables(wide));
        merged.slope = sloped.then(|| self.code.variables(wide));
        merged.divisor = divided.then(|| self.code.variables(wide));
        let (mut bounds, joined) = ((i64::MAX, i64::MIN), self.code.label());
        for (end, mut value) in arms {
            self.code.place(end);
            if float && value.class != Class::Float {
                value = self.map_defined(value, Class::Float, span, Self::in_float);
            }
            if undef {
                value = self.storable(value, span);
            }
            self.assign_value(merged, value);
            let own = value.undef.unwrap_or(self.code.bounds(value.words.top()));
            bounds = (bounds.0.min(own.0), bounds.1.max(own.1));
            self.code.jump(joined);
        }
        self.code.place(joined);
        if undef {
            merged.undef = Some(bounds);
        } else {
            self.code.bound(merged.words.top(), bounds);
        }
        merged
    }

    /// Copies a value to variables that have a slope and a divisor if it has, and perhaps if not.
    pub fn assign_value(&mut self, variables: Val, value: Val) {
        self.code.assign_words(variables.words, value.words);
        for (variable, part, absent) in [(variables.slope, value.slope, 0), (variables.divisor, value.divisor, 1)] {
            if let Some(variable) = variable.filter(|variable| Some(*variable) != part) {
                let part = part.unwrap_or_else(|| self.code.number(absent, variable.is_wide()));
                self.code.assign_words(variable, part);
            }
        }
    }

    /// What `first` gives, unless it goes to its label, and then what `second` gives.
    pub fn either(
        &mut self,
        span: Span,
        first: impl FnOnce(&mut Self, Label) -> Val,
        second: impl FnOnce(&mut Self) -> Val,
    ) -> Val {
        let (mut arms, otherwise) = (Arms::default(), self.code.label());
        let value = first(self, otherwise);
        self.end_arm(&mut arms, value);
        self.code.place(otherwise);
        let value = second(self);
        self.end_arm(&mut arms, value);
        self.merge(arms, span)
    }

    /// Applies `change` to the value unless it is `undef`.
    pub fn map_defined(
        &mut self,
        value: Val,
        class: Class,
        span: Span,
        change: impl FnOnce(&mut Self, Val) -> Val,
    ) -> Val {
        if value.undef.is_none() {
            return change(self, value);
        }
        let changed = |this: &mut Self, undef| {
            this.code.branch(value.words.top(), Condition::Eq, UNDEF, undef);
            let value = this.assume_defined(value);
            change(this, value)
        };
        self.either(span, changed, |this| this.undef(class))
    }
}
