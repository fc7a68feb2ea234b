//! What is in sight where an expression stands: its scope, its instance and its bound names.

use super::Checker;
use super::firing::Firing;
use super::problems::Res;
use super::scope::ScopeId;
use super::signature::Signature;
use crate::model::{Expr, ExprKind, LocalId};
use crate::syntax::tree::Name;
use horolog_vm::{Span, Type};
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Frame<'a> {
    pub scope: ScopeId,
    /// The indices of the scope's instance.
    pub instance: Vec<Index>,
    names: HashMap<String, Vec<Binding>>,
    /// The bound names, in the order in which they were bound.
    bound: Vec<String>,
    pub firing: Firing<'a>,
    pub setting: Setting,
}

pub type Index = (LocalId, Type);

/// The places in a model where expressions follow rules of their own.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Setting {
    #[default]
    Ordinary,
    /// A property, where what changes needs an `@`.
    Property,
    /// The left of an `@`.
    Timed,
    /// The place that a `use` passes to its segment.
    PlaceArgument,
}

#[derive(Clone)]
pub enum Binding {
    /// An expression that costs nothing to repeat.
    Value(Expr),
    /// From `get x from q`, with the signature of the place.
    Token(LocalId, Rc<Signature>),
    /// Its definition had an error.
    Failed,
}

impl<'a> Frame<'a> {
    pub fn new(scope: ScopeId, instance: Vec<Index>) -> Self {
        Self { scope, instance, ..Self::default() }
    }

    pub fn bind(&mut self, name: &str, binding: Binding) {
        self.names.entry(name.to_owned()).or_default().push(binding);
        self.bound.push(name.to_owned());
    }

    pub fn bind_index(&mut self, name: Option<Name<'a>>, index: Index) {
        if let Some(name) = name {
            self.bind(name.text, Binding::Value(read_index(index, name.span)));
        }
    }

    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.names.get(name)?.last()
    }

    pub fn bound_names(&self) -> impl Iterator<Item = &str> {
        self.bound.iter().map(String::as_str)
    }
}

pub fn read_index((local, ty): Index, span: Span) -> Expr {
    Expr { kind: ExprKind::Local(local), ty, span }
}

pub fn read_indices(indices: &[Index], span: Span) -> Vec<Expr> {
    indices.iter().map(|&index| read_index(index, span)).collect()
}

impl<'a> Checker<'a> {
    pub(super) fn new_local(&mut self) -> LocalId {
        self.instance_indices.push(false);
        self.instance_indices.len() - 1
    }

    /// A bound name that an instance keeps for life, which makes it static.
    pub(super) fn new_instance_index(&mut self, ty: Type) -> Index {
        let local = self.new_local();
        self.instance_indices[local] = ty.size().is_some();
        (local, ty)
    }

    pub(super) fn in_frame<T>(&mut self, frame: Frame<'a>, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = check(self);
        self.frame = outer;
        result
    }

    /// Checks something that stands directly in a scope, with new names for the indices of its instance.
    pub(super) fn in_scope<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let instance = match self.scopes[scope].instance {
            Some((item, _)) => self.signature(item)?.indices.iter().map(|&ty| self.new_instance_index(ty)).collect(),
            None => Vec::new(),
        };
        self.in_frame(Frame::new(scope, instance), check)
    }

    /// Forgets afterwards the names that a check binds.
    pub(super) fn enclosed<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.frame.bound.len();
        let result = check(self);
        for name in self.frame.bound.drain(before..) {
            self.frame.names.get_mut(&name).and_then(Vec::pop);
        }
        result
    }

    pub(super) fn in_setting<T>(&mut self, setting: Setting, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.setting, setting);
        let result = check(self);
        self.frame.setting = outer;
        result
    }
}
