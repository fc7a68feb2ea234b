//! Works out the types of a declaration when they are first needed.

use super::constant::Constant;
use super::problems::{Res, error};
use super::scope::{ItemId, Space};
use super::{Checker, Reported};
use crate::model::Value;
use crate::syntax::tree::{self, Declared, Name, Path};
use crate::syntax::with_stack;
use horolog_vm::{Span, Type};
use std::rc::Rc;

/// How long a chain of declarations may be, each of which needs the next before it can be checked.
const MAX_WAITING: usize = 5000;

pub const TYPE_NAMES: &[&str] = &["Bool", "Int", "Nat", "Real", "Time", "Float"];

pub enum Lazy<T> {
    Pending,
    /// Whoever needs it now is part of a cycle.
    Active,
    Done(Res<Rc<T>>),
}

impl<T> From<Res<T>> for Lazy<T> {
    fn from(result: Res<T>) -> Self {
        Self::Done(result.map(Rc::new))
    }
}

pub struct Signature {
    /// Those of its instance, then its own.
    pub indices: Vec<Type>,
    /// The type of its values, or the type that a sort is. `Bool` where there is none.
    pub ty: Type,
    /// Those of a token type, or of a place's tokens.
    pub attributes: Vec<(String, Type)>,
    pub constant: Option<Constant>,
}

impl Signature {
    pub fn of(indices: Vec<Type>, ty: Type) -> Self {
        Self { indices, ty, attributes: Vec::new(), constant: None }
    }

    fn holding(indices: Vec<Type>, attributes: Vec<(String, Type)>) -> Self {
        Self { attributes, ..Self::of(indices, Type::Bool) }
    }

    pub fn attribute(&self, name: &str) -> Option<Type> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn signature(&mut self, item: ItemId) -> Res<Rc<Signature>> {
        self.signature_for(item, self.name_of(item).span)
    }

    /// The signature of an item that is named at `span`.
    pub(super) fn signature_for(&mut self, item: ItemId, span: Span) -> Res<Rc<Signature>> {
        let name = self.name_of(item);
        match &self.items[item].signature {
            Lazy::Done(signature) => signature.clone(),
            Lazy::Active => {
                let error = error(span, format!("`{}` is defined in terms of itself", name.text));
                self.fail(if span == name.span { error } else { error.label(name.span, "declared here") })
            }
            Lazy::Pending => {
                self.items[item].signature = Lazy::Active;
                let scope = self.items[item].scope;
                let signature = self.wait_for(span, |this| this.in_scope(scope, |this| this.new_signature(item)));
                self.items[item].signature = signature.into();
                self.signature(item)
            }
        }
    }

    /// Sets the declaration at hand aside to check one that it needs.
    pub(super) fn wait_for<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        if self.waiting >= MAX_WAITING {
            let title = format!("more than {MAX_WAITING} declarations in a row each need a later one");
            return self.fail(error(span, title).help("declare first what the others need"));
        }
        self.waiting += 1;
        let result = with_stack(|| check(self));
        self.waiting -= 1;
        result
    }

    fn new_signature(&mut self, item: ItemId) -> Res<Signature> {
        let declaration = self.items[item].declaration;
        let own = self.each(declaration.parameters(), |this, param| this.index_type(item, &param.ty));
        self.distinct(declaration.parameters().iter().filter_map(|param| param.name))?;
        let indices: Vec<_> = self.frame.instance.iter().map(|index| index.1).chain(own?).collect();
        Ok(match &declaration.kind {
            Declared::Sort(ty) => {
                let ty = self.ty(ty)?;
                self.model.sorts.push((declaration.name.text.into(), ty));
                Signature::of(indices, ty)
            }
            Declared::Def { ty, .. } | Declared::Var { ty, .. } | Declared::External { ty, .. } => {
                Signature::of(indices, self.ty(ty)?)
            }
            Declared::Constant { ty, value, .. } => self.constant_signature(item, indices, ty.as_ref(), value)?,
            Declared::ValueParameter(ty) => self.argument_signature(item, ty)?,
            Declared::Token(attributes) => {
                self.distinct(attributes.iter().map(|attribute| attribute.0))?;
                let attributes = self.each(*attributes, |this, (name, ty)| Ok((name.text.to_owned(), this.ty(ty)?)))?;
                Signature::holding(indices, attributes)
            }
            Declared::Place(place) => Signature::holding(indices, self.attributes(place.token.as_ref())?),
            Declared::PlaceParameter(token) => {
                let signature = Signature::holding(indices, self.attributes(token.as_ref())?);
                self.check_place_argument(item, &signature)?;
                signature
            }
            _ => Signature::of(indices, Type::Bool),
        })
    }

    fn index_type(&mut self, item: ItemId, written: &'a tree::Domain<'a>) -> Res<Type> {
        let ty = self.ty(written)?;
        match self.declared(item) {
            Declared::Def { .. } | Declared::Rule(_) => Ok(ty),
            Declared::Var { .. } | Declared::External { .. } => self.not_float_index(ty, written.span()),
            _ if ty.size().is_some() => Ok(ty),
            declared => {
                let title = format!("the indices of {} must be finite", super::scope::describe(declared));
                self.fail(error(written.span(), title).help("use a sort, or a range such as `1..N`"))
            }
        }
    }

    pub(super) fn not_float_index(&mut self, ty: Type, span: Span) -> Res<Type> {
        if ty == Type::Float { self.fail(error(span, "a `Float` cannot be an index")) } else { Ok(ty) }
    }

    fn attributes(&mut self, token: Option<&Path<'a>>) -> Res<Vec<(String, Type)>> {
        let Some(path) = token else { return Ok(Vec::new()) };
        let item = self.find(self.frame.scope, path)?;
        match self.declared(item) {
            Declared::Token(_) => Ok(self.signature_for(item, path.span)?.attributes.clone()),
            _ => self.wrong_kind(item, path.span, "a token type"),
        }
    }

    pub(super) fn ty(&mut self, written: &'a tree::Domain<'a>) -> Res<Type> {
        match written {
            tree::Domain::Named(path) => self.named_type(path),
            tree::Domain::Range(lo, hi) => {
                let (lo, hi) = (self.static_integer(lo), self.static_integer(hi));
                Ok(Type::Range { lo: lo?, hi: hi? })
            }
            tree::Domain::Set(_, span) => {
                self.fail(error(*span, "a set is not a type").help("give it a name first, as in `sort S = {a, b}`"))
            }
        }
    }

    fn static_integer(&mut self, written: &'a tree::Expr<'a>) -> Res<i64> {
        match self.static_value(written, Type::Int)? {
            Value::Int(value) => Ok(value),
            _ => self.fail(error(written.span, "the end of a range cannot be `undef`")),
        }
    }

    fn named_type(&mut self, path: &Path<'a>) -> Res<Type> {
        if let Some(name) = path.bare() {
            let own = self.lookup(self.frame.scope, Space::Value, name.text);
            match (own.map(|item| self.declared(item)), self.built_in_type(name)) {
                (Some(Declared::Sort(_)), _) | (Some(_), None) => {}
                (_, Some(ty)) => return Ok(ty),
                (None, None) if self.frame.binding(name.text).is_some() => {
                    let error = error(name.span, format!("`{}` is a value, not a sort", name.text));
                    return self.fail(error.help(format!("a range is written `1..{}`", name.text)));
                }
                (None, None) => return self.unknown(self.frame.scope, name, TYPE_NAMES),
            }
        }
        let item = self.find(self.frame.scope, path)?;
        if !matches!(self.declared(item), Declared::Sort(_)) {
            return self.wrong_kind(item, path.span, "a sort");
        }
        self.expect_count(path.parts.last().ok_or(Reported)?, 0)?;
        Ok(self.signature_for(item, path.span)?.ty)
    }

    fn built_in_type(&self, name: Name) -> Option<Type> {
        let types = [Type::Bool, Type::Int, Type::Nat, Type::Real, self.model.clock(), Type::Float];
        TYPE_NAMES.iter().zip(types).find(|(spelling, _)| **spelling == name.text).map(|(_, ty)| ty)
    }
}
