//! The parameters and inputs that the user has set. Inputs become schedules in one more file of the model.

use super::take::Take;
use crate::report::Exact;
use crate::view::nodes::value_type;
use crate::{Error, Loader, Model, Number};
use horolog_compiler::SET_BY_HAND;
use horolog_compiler::model::{Expr, ExprKind, External};
use horolog_vm::types::Enumeration;
use horolog_vm::{Decoder, Type};
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

/// The locations of a larger input are not offered.
const MOST_INPUTS: u64 = 256;
const GOAL: &str = "condition_to_run_to";

#[derive(Clone, Default, PartialEq)]
pub struct Setup {
    params: BTreeMap<String, String>,
    /// For each location, its value from each time on.
    inputs: BTreeMap<String, BTreeMap<Number, String>>,
}

impl Setup {
    pub fn load(&self, loader: &Loader) -> Result<Model, Error> {
        self.load_with(loader.clone())
    }

    /// The model with a condition to look for, and the position of that among its invariants.
    pub fn load_for(&self, loader: &Loader, condition: &str) -> Result<(Model, usize), Error> {
        let model =
            self.load_with(loader.clone().text("the condition", format!("invariant {GOAL}:\n{condition}\n")))?;
        let goal = model.checked().invariants.iter().position(|invariant| invariant.head.family.name() == GOAL);
        Ok((model, goal.ok_or_else(|| Error::Options("expected a condition".to_owned()))?))
    }

    /// An input that has no source starts as zero, false or its sort's first value.
    fn load_with(&self, mut loader: Loader) -> Result<Model, Error> {
        loader.overrides.retain(|(param, _)| !self.params.contains_key(param));
        loader.overrides.extend(self.params.clone());
        let model = loader.clone().load()?;
        let mut text = String::new();
        for External { family, ty, .. } in model.checked().externals.iter().filter(|external| !external.has_source) {
            if !self.inputs.contains_key(&family.name()) {
                let _ = writeln!(text, "{} := (0, {})", family.name(), zero(*ty, &model.checked().enumerations));
            }
        }
        for (name, schedule) in &self.inputs {
            let changes: Vec<_> = schedule.iter().map(|(time, value)| format!("{time}, {value}")).collect();
            let _ = writeln!(text, "{name} := ({})", changes.join("; "));
        }
        if text.is_empty() { Ok(model) } else { loader.text(SET_BY_HAND, text).load() }
    }

    pub fn set_param(&mut self, name: String, value: String) {
        self.params.insert(name, value);
    }

    /// Gives the time from which the input differs. That is 0 if a formula gave it, whose history is not kept.
    pub fn set_input(
        &mut self,
        model: &Model,
        take: &Take,
        name: String,
        value: String,
        at: Number,
    ) -> Result<Number, Error> {
        let Some((_, external)) = inputs(model, take).find(|(known, _)| *known == name) else {
            return Err(Error::Options(format!("the model has no input `{name}`")));
        };
        if model.checked().recorded.iter().any(|it| model.checked().vars[it.var].head.family == external.family) {
            return Err(Error::Options(format!("`{name}` is read from a file, which beats any other source")));
        }
        let past =
            history(take).filter(|(known, ..)| *known == name).map(|(_, time, value)| (Number(time.rational), value));
        let past = constant(model, external).map(|value| (0.into(), value.to_owned())).into_iter().chain(past);
        let schedule = self.inputs.entry(name.clone()).or_insert_with(|| past.filter(|(time, _)| *time < at).collect());
        let at = if formula(model, external).is_some() && schedule.is_empty() { 0.into() } else { at };
        schedule.insert(at.clone(), value);
        Ok(at)
    }
}

/// The expression that gives an input its values, if one does.
fn formula<'a>(model: &'a Model, input: &External) -> Option<&'a Expr> {
    model.checked().defs.iter().find(|def| def.external && def.name == input.family.name()).map(|def| &def.body)
}

/// The text of the value that an input has had for all time, if it is declared so.
fn constant<'a>(model: &'a Model, input: &External) -> Option<&'a str> {
    let formula = formula(model, input).filter(|formula| matches!(formula.kind, ExprKind::Const(_)))?;
    Some(model.sources().snippet(formula.span))
}

fn zero(ty: Type, enumerations: &[Enumeration]) -> String {
    match ty {
        Type::Bool => "false".to_owned(),
        Type::Range { lo, .. } => lo.to_string(),
        Type::Enum { sort, .. } => enumerations[sort as usize].members.first().cloned().unwrap_or_default(),
        _ => "0".to_owned(),
    }
}

/// The name of each location that can be set.
fn inputs<'a>(model: &'a Model, take: &'a Take) -> impl Iterator<Item = (String, &'a External)> {
    model.checked().externals.iter().flat_map(move |external| {
        let count = external.family.size().filter(|&count| count <= MOST_INPUTS).unwrap_or(0) as usize;
        (0..count)
            .map(move |instance| (Decoder(&take.hand.program).instance_name(&external.family, instance), external))
    })
}

/// The name, the time and the value of each change of an input.
fn history(take: &Take) -> impl Iterator<Item = (String, Exact, String)> {
    take.hand.inputs.iter().map(|(time, effect)| {
        let (_, name, value) = effect.meaning(&take.hand.program);
        (name, Decoder(&take.hand.program).time(*time), value.to_string())
    })
}

pub fn describe_inputs(model: &Model, take: &Take) -> Json {
    let values: HashMap<_, _> = history(take).map(|(name, _, value)| (name, value)).collect();
    let describe = |(name, external): (String, &External)| {
        let unwritten = constant(model, external).unwrap_or(formula(model, external).map_or("undef", |_| ""));
        let value = values.get(&name).map_or(unwritten, String::as_str);
        json!({ "name": name, "type": value_type(&take.hand.program, external.ty), "value": value })
    };
    inputs(model, take).map(describe).collect()
}

pub fn describe_params(model: &Model) -> Json {
    let describe = |(name, span): &(String, _)| {
        let set = model.overrides.iter().rfind(|(param, _)| param == name).map(|(_, value)| value.as_str());
        json!({ "name": name, "value": set.unwrap_or(model.sources().snippet(*span)) })
    };
    model.checked().params.iter().map(describe).collect()
}
