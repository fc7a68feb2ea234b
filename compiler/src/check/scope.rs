//! Gathers the declared names: those of the files, and those of each instance of a segment.

use super::Checker;
use super::problems::{Res, error, repeated};
use super::signature::{Lazy, Signature};
use crate::model::DefId;
use crate::syntax::tree::{self, Declaration, Declared, Entry, Name};
use horolog_vm::types::{Enumeration, Family};
use horolog_vm::{Span, Type};
use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;

pub type ItemId = usize;
pub type ScopeId = usize;

pub const GLOBAL: ScopeId = 0;

/// Segments that each use the next one twice would otherwise fill the memory.
const MAX_SEGMENT_ENTRIES: usize = 500_000;
const MAX_SEGMENT_DEPTH: usize = 64;

/// Names that can never stand in the same position do not clash: `average stock: stock` is fine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    /// Whatever an expression, a type or a statement can name.
    Value,
    Actor,
    Requirement,
    Average,
    Trace,
    Experiment,
}

impl Space {
    pub const ALL: [Self; 6] =
        [Self::Value, Self::Actor, Self::Requirement, Self::Average, Self::Trace, Self::Experiment];

    fn of(declared: &Declared) -> Self {
        match declared {
            Declared::Agent(_) | Declared::Transition(_) => Self::Actor,
            Declared::Invariant(_) | Declared::Property(_) => Self::Requirement,
            Declared::Average(_) => Self::Average,
            Declared::Trace(_) => Self::Trace,
            Declared::Experiment(_) => Self::Experiment,
            _ => Self::Value,
        }
    }
}

#[derive(Default)]
pub struct Scope<'a> {
    pub names: HashMap<(Space, &'a str), ItemId>,
    /// For each member's name, the enumerations that have it.
    pub members: HashMap<&'a str, Vec<Type>>,
    /// Where the segment is declared, and so where its other names are looked up.
    pub parent: Option<ScopeId>,
    /// The `use` that made this scope, and its segment.
    pub instance: Option<(ItemId, ItemId)>,
    /// How many indices the instance has, with those of the instances around it.
    pub leading: usize,
}

pub struct Item<'a> {
    pub declaration: &'a Declaration<'a>,
    pub scope: ScopeId,
    /// Its position in the model's list of its kind. For a `use` it is the instance's scope, and for a segment's
    /// parameter the position of the argument.
    pub slot: Option<usize>,
    /// What is called to read a `def`, or an external function that an expression gives.
    pub def: Option<DefId>,
    pub signature: Lazy<Signature>,
}

/// What kind of thing a declaration makes, with its article.
pub fn describe(declared: &Declared) -> &'static str {
    match declared {
        Declared::Sort(_) => "a sort",
        Declared::Constant { param: true, .. } => "a `param`",
        Declared::Constant { .. } => "a constant",
        Declared::Def { .. } => "a `def`",
        Declared::Var { .. } => "a variable",
        Declared::External { .. } => "an external function",
        Declared::Rule(_) => "a rule",
        Declared::Agent(_) => "an agent",
        Declared::Invariant(_) => "an invariant",
        Declared::Property(_) => "a property",
        Declared::Average(_) => "an average",
        Declared::Token(_) => "a token type",
        Declared::Place(_) | Declared::PlaceParameter(_) => "a place",
        Declared::Transition(_) => "a transition",
        Declared::Segment { .. } => "a segment",
        Declared::ValueParameter(_) => "a parameter of the segment",
        Declared::Use(_) => "an instance of a segment",
        Declared::Trace(_) => "a trace",
        Declared::Experiment(_) => "an experiment",
    }
}

impl<'a> Checker<'a> {
    /// Fails only if a segment could not be instantiated, since its names would be missed everywhere.
    pub(super) fn declare_files(&mut self, files: &[&'a [Entry<'a>]]) -> Res<()> {
        self.scopes.push(Scope::default());
        self.declare_entries(GLOBAL, files.iter().copied().flatten(), &mut 0)
    }

    fn declare_entries(
        &mut self,
        scope: ScopeId,
        entries: impl IntoIterator<Item = &'a Entry<'a>>,
        segment_entries: &mut usize,
    ) -> Res<()> {
        let mut items = Vec::new();
        for entry in entries {
            match *entry {
                Entry::Declaration(declaration) => items.extend(self.declare(scope, declaration)),
                Entry::Setting(setting) => self.settings.push((scope, setting)),
            }
        }
        let outcomes = self.each(items, |this, item| {
            this.order.push(item);
            match this.declared(item) {
                Declared::Use(call) => this.instantiate(item, call, segment_entries),
                _ => Ok(()),
            }
        });
        outcomes.map(drop)
    }

    fn declare(&mut self, scope: ScopeId, declaration: &'a Declaration<'a>) -> Option<ItemId> {
        let (item, name) = (self.items.len(), declaration.name);
        match self.scopes[scope].names.entry((Space::of(&declaration.kind), name.text)) {
            Slot::Vacant(vacant) => vacant.insert(item),
            Slot::Occupied(first) => {
                let first = self.items[*first.get()].declaration.name.span;
                self.problems.add(repeated(format!("`{}` is declared twice", name.text), first, name.span));
                return None;
            }
        };
        self.items.push(Item { declaration, scope, slot: None, def: None, signature: Lazy::Pending });
        if let Declared::Sort(tree::Domain::Set(members, span)) = declaration.kind {
            let ty = self.enumeration(item, members, span);
            self.items[item].signature = Lazy::from(ty.map(|ty| Signature::of(Vec::new(), ty)));
        }
        Some(item)
    }

    fn enumeration(&mut self, item: ItemId, members: &[&'a tree::Expr<'a>], span: Span) -> Res<Type> {
        let names = self.each(members, |this, member| match member.bare() {
            Some(name) => Ok(name),
            None => this.fail(error(member.span, "a sort's members are names").help("numbers form a sort as `1..N`")),
        })?;
        if names.is_empty() {
            return self.fail(error(span, "a sort needs at least one member"));
        }
        self.distinct(names.iter().copied())?;
        let sort = self.model.enumerations.len() as u32;
        let ty = Type::Enum { sort, members: names.len() as u32 };
        for (name, position) in names.iter().zip(0..) {
            self.members.insert((sort, name.text), position);
            self.scopes[self.items[item].scope].members.entry(name.text).or_default().push(ty);
        }
        let members = names.iter().map(|name| name.text.to_owned()).collect();
        self.model.enumerations.push(Enumeration { name: self.full_name(item), members });
        Ok(ty)
    }

    fn instantiate(&mut self, item: ItemId, call: &'a tree::Part<'a>, segment_entries: &mut usize) -> Res<()> {
        let outer = self.items[item].scope;
        let segment = self.item_named(outer, call.name)?;
        let Declared::Segment { params, body } = *self.declared(segment) else {
            return self.wrong_kind(segment, call.name.span, "a segment");
        };
        self.expect_arguments(call, params.len())?;
        if self.instances_around(outer).any(|(_, used)| used == segment) {
            return self.fail(error(call.span, format!("the segment `{}` uses itself", call.name.text)));
        }
        if *segment_entries > MAX_SEGMENT_ENTRIES {
            return Err(super::Reported);
        }
        *segment_entries += 1 + params.len() + body.len();
        if *segment_entries > MAX_SEGMENT_ENTRIES || self.instances_around(outer).count() >= MAX_SEGMENT_DEPTH {
            let help = "a family such as `use s(i: 1..N) = …` counts only once";
            return self.fail(error(call.span, "segments are used too often or nested too deeply").help(help));
        }
        let scope = self.scopes.len();
        let leading = self.scopes[outer].leading + self.items[item].declaration.parameters().len();
        let parent = Some(self.items[segment].scope);
        self.scopes.push(Scope { parent, instance: Some((item, segment)), leading, ..Scope::default() });
        self.items[item].slot = Some(scope);
        for (position, param) in params.iter().enumerate() {
            if let Some(param) = self.declare(scope, param) {
                self.items[param].slot = Some(position);
                self.order.push(param);
            }
        }
        self.declare_entries(scope, body, segment_entries)
    }

    /// Fails if a name comes twice.
    pub(super) fn distinct(&mut self, names: impl IntoIterator<Item = Name<'a>>) -> Res<()> {
        let mut seen = HashMap::new();
        let outcomes = self.each(names, |this, name| match seen.insert(name.text, name.span) {
            Some(first) => this.fail(repeated(format!("`{}` is given twice", name.text), first, name.span)),
            None => Ok(()),
        });
        outcomes.map(drop)
    }

    pub(super) fn declared(&self, item: ItemId) -> &'a Declared<'a> {
        &self.items[item].declaration.kind
    }

    pub(super) fn name_of(&self, item: ItemId) -> Name<'a> {
        self.items[item].declaration.name
    }

    /// The `use` that a scope belongs to and those around it, innermost first, each with its segment.
    pub(super) fn instances_around(&self, scope: ScopeId) -> impl Iterator<Item = (ItemId, ItemId)> {
        std::iter::successors(self.scopes[scope].instance, |&(item, _)| self.scopes[self.items[item].scope].instance)
    }

    /// The family of something in a scope. The indices begin with those of the instance.
    pub(super) fn family_in(&self, scope: ScopeId, name: &str, indices: Vec<Type>) -> Family {
        let part = |(item, _)| (self.name_of(item).text.to_owned(), self.items[item].declaration.parameters().len());
        let mut parts: Vec<_> = self.instances_around(scope).map(part).collect();
        parts.reverse();
        parts.push((name.to_owned(), indices.len().saturating_sub(self.scopes[scope].leading)));
        Family { parts, indices }
    }

    pub(super) fn family(&self, item: ItemId, indices: Vec<Type>) -> Family {
        self.family_in(self.items[item].scope, self.name_of(item).text, indices)
    }

    pub(super) fn full_name(&self, item: ItemId) -> String {
        self.family(item, Vec::new()).name()
    }
}
