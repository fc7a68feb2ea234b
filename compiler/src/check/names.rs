//! Finds what a name or a dotted path stands for.

use super::problems::{Res, counted, error};
use super::scope::{ItemId, ScopeId, Space, describe};
use super::signature::Signature;
use super::{Checker, Reported, frame};
use crate::model::Expr;
use crate::spelling::nearest;
use crate::syntax::tree::{Declared, Name, Part, Path};
use horolog_vm::{Diagnostic, Span, Type};
use std::rc::Rc;

/// A path followed through the instances that it begins with.
pub struct Resolved<'a> {
    pub item: ItemId,
    /// The indices of the instance that the item belongs to.
    pub leading: Vec<Expr>,
    /// The part that names the item, and those after it.
    pub part: &'a Part<'a>,
    pub rest: &'a [Part<'a>],
}

impl<'a> Checker<'a> {
    /// A scope and those whose names it can see.
    pub(super) fn visible_from(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    pub(super) fn lookup(&self, scope: ScopeId, space: Space, name: &'a str) -> Option<ItemId> {
        self.visible_from(scope).find_map(|scope| self.scopes[scope].names.get(&(space, name)).copied())
    }

    /// The enumerations in sight that have a member of this name.
    pub(super) fn sorts_with(&self, name: &str) -> &[Type] {
        let sorts = self.visible_from(self.frame.scope).find_map(|scope| self.scopes[scope].members.get(name));
        sorts.map_or(&[], Vec::as_slice)
    }

    pub(super) fn item_named(&mut self, scope: ScopeId, name: Name<'a>) -> Res<ItemId> {
        match self.lookup(scope, Space::Value, name.text) {
            Some(item) => Ok(item),
            None => self.unknown(scope, name, &[]),
        }
    }

    /// Reports a name that is not in sight. `others` are further names that could stand there.
    pub(super) fn unknown<T>(&mut self, scope: ScopeId, name: Name<'a>, others: &[&str]) -> Res<T> {
        if self.problems.full() {
            return Err(Reported);
        }
        if let Some(item) = Space::ALL.iter().find_map(|&space| self.lookup(scope, space, name.text)) {
            return self.wrong_kind(item, name.span, "something that can be named here");
        }
        let declared = self.visible_from(scope).flat_map(|scope| self.value_names(scope));
        let candidates = declared.chain(self.frame.bound_names()).chain(others.iter().copied());
        let error = suggest(error(name.span, format!("unknown name `{}`", name.text)), name.text, candidates);
        self.fail(error)
    }

    fn value_names(&self, scope: ScopeId) -> impl Iterator<Item = &str> {
        let scope = &self.scopes[scope];
        scope.names.keys().filter(|key| key.0 == Space::Value).map(|key| key.1).chain(scope.members.keys().copied())
    }

    pub(super) fn wrong_kind<T>(&mut self, item: ItemId, span: Span, wanted: &str) -> Res<T> {
        let error = self.kind_error(item, span, wanted);
        self.fail(error)
    }

    pub(super) fn kind_error(&self, item: ItemId, span: Span, wanted: &str) -> Diagnostic {
        let name = self.name_of(item);
        error(span, format!("`{}` is {}, not {wanted}", name.text, describe(self.declared(item))))
            .label(name.span, "declared here")
    }

    /// The scope of the instance that an item is, if it is one.
    pub(super) fn inside(&self, item: ItemId) -> Option<ScopeId> {
        self.items[item].slot.filter(|_| matches!(self.declared(item), Declared::Use(_)))
    }

    /// The items that the parts of a path name, whatever their arguments.
    pub(super) fn items_along(&mut self, scope: ScopeId, parts: &[Part<'a>]) -> Res<Vec<ItemId>> {
        let mut items: Vec<ItemId> = Vec::new();
        for part in parts {
            items.push(match items.last() {
                None => self.item_named(scope, part.name)?,
                Some(&instance) => self.part_of(instance, part.name)?,
            });
        }
        Ok(items)
    }

    /// The item that a path names, whatever its arguments.
    pub(super) fn find(&mut self, scope: ScopeId, path: &Path<'a>) -> Res<ItemId> {
        self.items_along(scope, path.parts)?.pop().ok_or(Reported)
    }

    fn part_of(&mut self, instance: ItemId, name: Name<'a>) -> Res<ItemId> {
        let Some(scope) = self.inside(instance) else {
            return self.wrong_kind(instance, name.span, "an instance of a segment");
        };
        if let Some(&item) = self.scopes[scope].names.get(&(Space::Value, name.text)) {
            return Ok(item);
        }
        if let Some(&item) = Space::ALL.iter().find_map(|&space| self.scopes[scope].names.get(&(space, name.text))) {
            return self.wrong_kind(item, name.span, "something that can be named here");
        }
        let title = format!("`{}` has no part named `{}`", self.name_of(instance).text, name.text);
        let error = suggest(error(name.span, title), name.text, self.value_names(scope));
        self.fail(error)
    }

    /// Follows a path to the first item that is not an instance, or to its end.
    pub(super) fn resolve(&mut self, path: &Path<'a>) -> Res<Resolved<'a>> {
        let (part, rest) = path.parts.split_first().ok_or(Reported)?;
        let item = self.item_named(self.frame.scope, part.name)?;
        // The instances around a visible scope are around the present one too.
        let leading = &self.frame.instance[..self.scopes[self.items[item].scope].leading];
        let mut resolved = Resolved { item, leading: frame::read_indices(leading, part.span), part, rest };
        while let (Some(_), [part, rest @ ..]) = (self.inside(resolved.item), resolved.rest) {
            let item = self.part_of(resolved.item, part.name)?;
            resolved.rest = &[];
            resolved = Resolved { item, leading: self.apply(resolved)?.0, part, rest };
        }
        Ok(resolved)
    }

    /// All the indices or arguments that a path gives its item.
    pub(super) fn apply(&mut self, resolved: Resolved<'a>) -> Res<(Vec<Expr>, Rc<Signature>)> {
        let Resolved { item, leading: mut args, part, rest } = resolved;
        if let [extra, ..] = rest {
            return self.wrong_kind(item, extra.span, "something with parts");
        }
        let signature = self.signature_for(item, part.name.span)?;
        let own = &signature.indices[args.len()..];
        self.expect_arguments(part, own.len())?;
        args.extend(self.each(part.arguments().iter().zip(own), |this, (arg, &ty)| this.typed(arg.value, ty))?);
        Ok((args, signature))
    }

    /// Fails unless a name has so many arguments, none of them labelled.
    pub(super) fn expect_arguments(&mut self, part: &Part<'a>, wanted: usize) -> Res<()> {
        self.expect_count(part, wanted)?;
        match part.arguments().iter().find_map(|arg| arg.label) {
            Some(label) => {
                self.fail(error(label.span, format!("the arguments of `{}` take no labels", part.name.text)))
            }
            None => Ok(()),
        }
    }

    pub(super) fn expect_count(&mut self, part: &Part<'a>, wanted: usize) -> Res<()> {
        let given = part.arguments().len();
        if given == wanted {
            return Ok(());
        }
        let given = if given == 0 { "none".to_owned() } else { given.to_string() };
        let title = format!("`{}` takes {}, but has {given}", part.name.text, counted(wanted, "argument", "arguments"));
        self.fail(error(part.span, title))
    }
}

/// Adds the nearest spelling to an error, if there is one.
pub fn suggest<'n>(error: Diagnostic, name: &str, candidates: impl IntoIterator<Item = &'n str>) -> Diagnostic {
    match nearest(name, candidates) {
        Some(meant) => error.help(format!("did you mean `{meant}`?")),
        None => error,
    }
}
