//! Checks statements.

use super::expr::Want;
use super::frame::Binding;
use super::problems::{Res, error};
use super::scope::Space;
use super::{Checker, Reported};
use crate::model::{Stmt, StmtKind, Target, Within};
use crate::syntax::tree::{self, Declared, Name, Path};
use crate::syntax::with_stack;
use horolog_vm::{Span, Type};

impl<'a> Checker<'a> {
    pub(super) fn statement(&mut self, written: &'a tree::Stmt<'a>) -> Res<Stmt> {
        self.enclosed(|this| this.step(written))
    }

    /// Checks a statement, and leaves the name that a `get` binds in sight.
    fn step(&mut self, written: &'a tree::Stmt<'a>) -> Res<Stmt> {
        Ok(Stmt { kind: with_stack(|| self.statement_kind(written))?, span: written.span })
    }

    fn boxed(&mut self, written: &'a tree::Stmt<'a>) -> Res<Box<Stmt>> {
        self.statement(written).map(Box::new)
    }

    fn or_skip(&mut self, written: Option<&'a tree::Stmt<'a>>, span: Span) -> Res<Box<Stmt>> {
        written.map_or(Ok(Box::new(Stmt { kind: StmtKind::Skip, span })), |written| self.boxed(written))
    }

    fn statement_kind(&mut self, written: &'a tree::Stmt<'a>) -> Res<StmtKind> {
        use tree::StmtKind as Written;
        let span = written.span;
        Ok(match &written.kind {
            Written::Skip => StmtKind::Skip,
            Written::Halt => StmtKind::Halt,
            Written::Update(target, value) => self.update(target, value)?,
            Written::Call(path) => self.call(path)?,
            Written::Sequence(parts) => {
                StmtKind::Sequence(self.enclosed(|this| this.each(*parts, |this, part| this.step(part)))?)
            }
            Written::Parallel(parts) => StmtKind::Parallel(self.each(*parts, |this, part| this.statement(part))?),
            Written::After(body, delay) => {
                let (checked, delay) = (self.boxed(body), self.delay(delay));
                if !matches!(
                    body.kind,
                    Written::Update(..) | Written::Parallel(_) | Written::Forall(..) | Written::Call(_)
                ) {
                    let help = match body.kind {
                        Written::Put(..) | Written::Get(..) => "pause first, as in `{ wait d; put q }`",
                        _ => "to write all of this at once put it in `[ ]`, and to pause use `wait`",
                    };
                    return self.fail(error(span, "`after` goes with an update or a parallel block").help(help));
                }
                StmtKind::After(checked?, delay?)
            }
            Written::If(guard, yes, no) => {
                let (guard, yes, no) = (self.condition(guard), self.boxed(yes), self.or_skip(*no, span));
                StmtKind::If(guard?, yes?, no?)
            }
            Written::Forall(binder, body) => {
                let (binder, body) = self.with_binder(binder, |this| this.boxed(body))?;
                StmtKind::Forall(binder, body)
            }
            Written::For(binder, body) => {
                let (binder, body) = self.with_binder(binder, |this| this.boxed(body))?;
                StmtKind::For(binder, body)
            }
            Written::Choose(binder, body, ifnone) => {
                let (chosen, ifnone) = (self.with_binder(binder, |this| this.boxed(body)), self.or_skip(*ifnone, span));
                let (binder, body) = chosen?;
                StmtKind::Choose { binder, body, ifnone: ifnone?, census: None }
            }
            Written::Let(name, value, body) => {
                let ((local, value), body) = self.with_let(*name, value, |this| this.boxed(body))?;
                StmtKind::Let(local, value, body)
            }
            Written::While(guard, body) => {
                let (guard, body) = (self.condition(guard), self.boxed(body));
                StmtKind::While(guard?, body?)
            }
            Written::Repeat(body, guard) => {
                let (body, guard) = (self.boxed(body), self.condition(guard));
                StmtKind::Repeat(body?, guard?)
            }
            Written::Loop(body) => StmtKind::Loop(self.boxed(body)?),
            Written::Await(guard, within) => {
                let (guard, within) = (self.condition(guard), self.within(within, span, |_| ()));
                StmtKind::Await(guard?, within?)
            }
            Written::Wait(delay) => StmtKind::Wait(self.delay(delay)?),
            Written::Observe(name, value) => self.observe(name, value)?,
            Written::Put(place, attributes, within) => self.put(place, attributes, within, span)?,
            Written::Get(place, token, within) => self.get(place, *token, within, span)?,
            Written::Assert(condition) => StmtKind::Assert(self.condition(condition)?),
        })
    }

    /// `bind` runs in any case, after the delay is checked and before the `else` part is.
    fn within(
        &mut self,
        written: &'a Option<tree::Within<'a>>,
        span: Span,
        bind: impl FnOnce(&mut Self),
    ) -> Res<Option<Within>> {
        let delay = written.as_ref().map(|within| self.delay(&within.delay));
        bind(self);
        self.optional(written.as_ref().zip(delay), |this, (within, delay)| {
            Ok(Within { otherwise: this.or_skip(within.otherwise, span)?, delay: delay? })
        })
    }

    fn update(&mut self, target: &Path<'a>, value: &'a tree::Expr<'a>) -> Res<StmtKind> {
        let Ok((target, ty)) = self.target(target) else {
            // The value may have mistakes of its own, unless it makes sense only with the target's type.
            return self
                .optional(Some(value).filter(|value| !self.needs_hint(value)), |this, value| {
                    this.expr(value, Want::Any)
                })
                .and(Err(Reported));
        };
        Ok(StmtKind::Update(target, self.typed(value, ty)?))
    }

    fn target(&mut self, path: &Path<'a>) -> Res<(Target, Type)> {
        let (first, rest) = path.parts.split_first().ok_or(Reported)?;
        let name = first.name.text;
        let instance = self.lookup(self.frame.scope, Space::Value, name).and_then(|item| self.inside(item));
        if let ("out", [attribute], None) = (name, rest, instance) {
            let (arc, ty) = self.arc_attribute(first, attribute)?;
            return Ok((Target::Out(arc, attribute.name.text.to_owned()), ty));
        }
        if self.frame.binding(name).is_some() {
            let error = error(path.span, format!("`{name}` is a bound name, and cannot be updated"));
            return self.fail(error.help("only a `var` can"));
        }
        let resolved = self.resolve(path)?;
        let item = resolved.item;
        match (self.declared(item), self.items[item].slot) {
            (Declared::Var { .. }, Some(var)) => {
                let (args, signature) = self.apply(resolved)?;
                Ok((Target::Var(var, args), signature.ty))
            }
            (Declared::External { .. }, _) => {
                let error = error(
                    path.span,
                    format!("`{}` is external, so the machine cannot write it", self.name_of(item).text),
                );
                self.fail(
                    error.label(self.name_of(item).span, "declared here").help("declare it with `var` to update it"),
                )
            }
            _ => self.wrong_kind(item, path.span, "a variable"),
        }
    }

    fn call(&mut self, path: &Path<'a>) -> Res<StmtKind> {
        if let [first] = path.parts
            && self.lookup(self.frame.scope, Space::Value, first.name.text).is_none()
        {
            return self.unknown(self.frame.scope, first.name, crate::syntax::STATEMENTS);
        }
        let resolved = self.resolve(path)?;
        match (self.declared(resolved.item), self.items[resolved.item].slot) {
            (Declared::Rule(_), Some(rule)) => Ok(StmtKind::Call(rule, self.apply(resolved)?.0)),
            _ => self.wrong_kind(resolved.item, path.span, "a rule"),
        }
    }

    fn put(
        &mut self,
        place: &Path<'a>,
        attributes: &[(Name<'a>, &'a tree::Expr<'a>)],
        within: &'a Option<tree::Within<'a>>,
        span: Span,
    ) -> Res<StmtKind> {
        let (place, within) = (self.place(place), self.within(within, span, |_| ()));
        let (place, signature) = place?;
        self.distinct(attributes.iter().map(|attribute| attribute.0))?;
        let attributes = self.each(attributes, |this, &(name, value)| {
            let ty = this.attribute_type(&signature, name)?;
            Ok((name.text.to_owned(), this.typed(value, ty)?))
        })?;
        Ok(StmtKind::Put(place, attributes, within?))
    }

    fn get(
        &mut self,
        place: &Path<'a>,
        token: Option<Name<'a>>,
        within: &'a Option<tree::Within<'a>>,
        span: Span,
    ) -> Res<StmtKind> {
        let place = self.place(place);
        let token = token.map(|name| (name, self.new_local()));
        let within = self.within(within, span, |this| {
            if let Some((name, local)) = token {
                let binding =
                    place.as_ref().map_or(Binding::Failed, |(_, signature)| Binding::Token(local, signature.clone()));
                this.frame.bind(name.text, binding);
            }
        });
        Ok(StmtKind::Get(place?.0, token.map(|(_, local)| local), within?))
    }
}
