//! Resolves names and types, and so turns a model's text into a [`Model`].
//!
//! Declarations come in any order, so the checker first gathers their names and then works out each one's type or
//! value when it is first needed. A segment is checked anew for each `use` of it.

mod builtin;
mod constant;
mod convert;
mod costs;
mod declaration;
mod dependencies;
mod evaluate;
mod expr;
mod external;
mod firing;
mod frame;
mod names;
mod observation;
mod operator;
mod path;
mod place;
mod problems;
mod report;
mod scope;
mod settings;
mod signature;
mod stmt;
mod study;
mod trace;
mod transition;
mod value;

pub use external::Columns;
pub use signature::TYPE_NAMES;

use crate::model::{DefId, Model, Value};
use crate::syntax::{Syntax, tree};
use crate::{Sources, lint, logic};
use horolog_vm::Diagnostic;
use problems::{Problems, Reported, Res};
use scope::{Item, ItemId, Scope, ScopeId};
use std::collections::HashMap;

/// The outcome of [`check`]. There is a model unless a diagnostic is an error.
#[derive(Clone, Debug)]
pub struct Checked {
    pub model: Option<Model>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses and checks a model. Each override gives a `param` the value of an expression, as `--set P=v` does.
pub fn check(sources: &Sources, overrides: &[(String, String)]) -> Checked {
    check_with_columns(sources, overrides, &HashMap::new())
}

/// Like [`check`], for a model some of whose external functions, by their full names, are given by files.
pub fn check_with_columns(
    sources: &Sources,
    overrides: &[(String, String)],
    columns: &HashMap<String, Columns>,
) -> Checked {
    let syntax = Syntax::default();
    // The names and values of the overrides are parsed as if they were files after the last.
    let first_override = sources.texts().len() as u32;
    let files: Vec<_> = sources.texts().zip(0..).map(|(text, file)| syntax.file(file, text)).collect();
    let settings: Vec<_> = (overrides.iter().zip(first_override..))
        .filter_map(|((name, value), file)| Some((syntax.expression(file, name)?, syntax.expression(file, value)?)))
        .collect();

    let by_hand = sources.names().position(|name| name == crate::SET_BY_HAND).map(|file| file as u32);
    let mut checker = Checker { columns: Some(columns), by_hand, ..Checker::default() };
    checker.problems.extend(syntax.take_errors());
    let model = checker.model(&files, &settings).ok();
    Checked { model, diagnostics: checker.problems.finish(first_override, overrides) }
}

#[derive(Default)]
struct Checker<'a> {
    /// What is complete so far. Positions in its lists are right only as long as there is no error.
    model: Model,
    problems: Problems,
    scopes: Vec<Scope<'a>>,
    items: Vec<Item<'a>>,
    /// The items in order of declaration, with the parts of an instance where its `use` stands.
    order: Vec<ItemId>,
    /// The position of each member in its enumeration.
    members: HashMap<(u32, &'a str), i64>,
    settings: Vec<(ScopeId, &'a tree::Setting<'a>)>,
    assignments: HashMap<ItemId, Vec<settings::Assignment<'a>>>,
    overrides: HashMap<ItemId, &'a tree::Expr<'a>>,
    columns: Option<&'a HashMap<String, Columns>>,
    /// The file of the inputs that are set by hand.
    by_hand: Option<u32>,
    costs: costs::Lines<'a>,
    defs: Vec<declaration::PendingDef>,
    /// For the `def`s without parameters that have been tried, their value if it is static.
    def_values: HashMap<DefId, Option<Value>>,
    /// The places where a `def` is declared or called without parentheses.
    bare_defs: Vec<(DefId, horolog_vm::Span)>,
    observations: observation::Declared<'a>,
    /// For each bound name, whether it is the index of an instance.
    instance_indices: Vec<bool>,
    stated: logic::Stated,
    frame: frame::Frame<'a>,
    /// How many declarations are waiting for the one at hand.
    waiting: usize,
    fuel: evaluate::Fuel,
}

impl<'a> Checker<'a> {
    /// Each stage needs the ones before it to have found no error.
    fn model(
        &mut self,
        files: &[&'a [tree::Entry<'a>]],
        overrides: &[(&'a tree::Expr<'a>, &'a tree::Expr<'a>)],
    ) -> Res<Model> {
        self.problems.none()?;
        self.declare_files(files)?;
        self.gather_settings(overrides);
        self.number_items();
        self.define_items();
        self.define_resolution();
        self.define_costs();
        self.limit_report();
        self.problems.none()?;
        self.collect_defs();
        self.list_names();
        self.list_params();
        self.convert_observation_indices();
        self.order_dependencies();
        self.problems.none()?;
        self.problems.extend(lint::run(&self.model, &self.bare_defs));
        self.problems.none()?;
        self.problems.extend(logic::add_properties(&mut self.model, &self.stated));
        self.problems.none()?;
        Ok(std::mem::take(&mut self.model))
    }

    fn fail<T>(&mut self, error: Diagnostic) -> Res<T> {
        self.problems.add(error);
        Err(Reported)
    }

    /// Checks each of several things, even after one has failed.
    fn each<I, T>(
        &mut self,
        things: impl IntoIterator<Item = I>,
        mut check: impl FnMut(&mut Self, I) -> Res<T>,
    ) -> Res<Vec<T>> {
        let results: Vec<_> = things.into_iter().map(|thing| check(self, thing)).collect();
        results.into_iter().collect()
    }

    /// Checks something that may be absent.
    fn optional<I, T>(&mut self, thing: Option<I>, check: impl FnOnce(&mut Self, I) -> Res<T>) -> Res<Option<T>> {
        thing.map(|thing| check(self, thing)).transpose()
    }
}
