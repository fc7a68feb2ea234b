//! Describes a page's nodes, and the groups that they fold into.

use super::cast::{self, Cast, Node, Troupe};
use super::text::Text;
use crate::{Model, Program};
use horolog_compiler::model::{Actor, Delay, Expr, ExprKind, Head, Order, Place, Servers, Transition, Value};
use horolog_vm::types::Family;
use horolog_vm::{Decoder, Type};
use serde_json::{Value as Json, json};
use std::collections::HashMap;

pub struct Nodes<'a> {
    program: &'a Program,
    text: &'a Text<'a>,
    pub nodes: Vec<Json>,
    pub groups: Vec<Json>,
    group_numbers: HashMap<String, usize>,
    /// Says which families are shown as a whole.
    pub notes: Vec<String>,
}

pub fn integer(expr: &Expr) -> Option<i64> {
    if let ExprKind::Const(Value::Int(integer)) = expr.kind { Some(integer) } else { None }
}

pub fn value_type(program: &Program, ty: Type) -> Json {
    match ty {
        Type::Bool => "bool".into(),
        Type::Int | Type::Nat | Type::Range { .. } => "int".into(),
        Type::DiscreteTime | Type::Real | Type::Time => "exact".into(),
        Type::Float => "float".into(),
        Type::Enum { sort, .. } => program.enumerations[sort as usize].members.clone().into(),
    }
}

impl<'a> Nodes<'a> {
    pub fn new(model: &Model, program: &'a Program, cast: &Cast, text: &'a Text<'a>) -> Self {
        let (nodes, groups, notes) = Default::default();
        let mut this = Self { program, text, nodes, groups, group_numbers: HashMap::new(), notes };
        for (place, own) in model.checked().places.iter().zip(&cast.places) {
            this.add("place", &place.head, own.troupe, this.place(place));
        }
        for (actor, &troupe) in model.checked().actors.iter().zip(&cast.actors) {
            match actor {
                Actor::Agent(_) => this.add("agent", cast::head(actor), troupe, json!({ "kind": "agent" })),
                Actor::Transition(it) => this.add("transition", &it.head, troupe, this.transition(it)),
            }
        }
        this.draw_as_given(model);
        this
    }

    pub fn name(&self, node: Node) -> &str {
        self.nodes[node as usize]["name"].as_str().unwrap_or_default()
    }

    fn place(&self, place: &Place) -> Json {
        let capacity = place.capacity.as_ref().and_then(integer);
        let attribute = |(name, ty): &(String, Type)| json!({ "name": name, "type": value_type(self.program, *ty) });
        json!({
            "kind": if capacity == Some(1) { "place" } else { "queue" },
            "capacity": capacity,
            "timeout": place.timeout.as_ref().map(|timeout| self.delay(&timeout.delay)),
            "order": match place.order { Order::Fifo => "fifo", Order::Lifo => "lifo", Order::By(_) => "by" },
            "attributes": place.attributes.iter().map(attribute).collect::<Json>(),
        })
    }

    fn transition(&self, transition: &Transition) -> Json {
        let quote = |expr: &Expr| self.text.quote(expr.span);
        let servers = match &transition.servers {
            Servers::One => "1".to_owned(),
            Servers::Limited(most) => integer(most).map_or_else(|| quote(most), |most| most.to_string()),
            Servers::Unlimited => "inf".to_owned(),
        };
        let delay = transition.delay.as_ref().map(|delay| self.delay(delay));
        let Transition { kind, late, race, .. } = transition;
        let kind = format!("{kind:?}");
        json!({ "kind": "transition", "type": kind, "servers": servers, "late": late, "race": race, "delay": delay })
    }

    fn delay(&self, delay: &Delay) -> String {
        let quote = |expr: &Expr| self.text.quote(expr.span);
        match delay {
            Delay::Exactly(length) => quote(length),
            Delay::Between(least, most) => format!("[{}, {}]", quote(least), most.as_ref().map_or("inf".into(), quote)),
        }
    }

    /// `common` is what the nodes of the family all have.
    fn add(&mut self, noun: &str, head: &Head, troupe: Troupe, mut common: Json) {
        let family = &head.family;
        common["span"] = self.text.span(head.span);
        common["count"] = if troupe.is_listed() { 1 } else { troupe.instances }.into();
        if !troupe.is_listed() {
            self.notes.push(format!(
                "The {} instances of {noun} {} are shown as one.",
                troupe.instances,
                family.name()
            ));
        }
        for instance in 0..troupe.nodes().len() {
            let instance = troupe.is_listed().then_some(instance);
            let name = instance.map_or_else(|| family.name(), |it| Decoder(self.program).instance_name(family, it));
            let mut node = common.clone();
            node["group"] = self.group_of(noun, family, instance).into();
            (node["key"], node["name"]) = (format!("{noun} {name}").into(), name.into());
            self.nodes.push(node);
        }
    }

    /// A node that is a whole family lies in the outermost family of segments that it is part of.
    fn group_of(&mut self, noun: &str, family: &Family, instance: Option<usize>) -> Option<usize> {
        let name = instance.map(|instance| Decoder(self.program).instance_name(family, instance));
        let name = name.unwrap_or_else(|| family.name());
        // The indices of a finite family hold no dots.
        let ends = name.match_indices('.').map(|(end, _)| end).chain([name.len()]);
        let (mut parent, mut start) = (None, 0);
        for (end, (part, indices)) in ends.zip(&family.parts) {
            let is_segment = end < name.len();
            if *indices > 0 && (is_segment || instance.is_some()) {
                let noun = if is_segment { "segment" } else { noun };
                parent = Some(self.group(&format!("{noun}s"), "family", &name[..start + part.len()], parent));
                if instance.is_none() {
                    break;
                }
            }
            if is_segment {
                parent = Some(self.group("segment", "segment", &name[..end], parent));
            }
            start = end + 1;
        }
        parent
    }

    fn group(&mut self, noun: &str, kind: &str, name: &str, parent: Option<usize>) -> usize {
        *self.group_numbers.entry(format!("{noun} {name}")).or_insert_with_key(|key| {
            self.groups.push(json!({ "name": name, "key": key, "kind": kind, "parent": parent }));
            self.groups.len() - 1
        })
    }

    fn draw_as_given(&mut self, model: &Model) {
        let key = |name, is_place| format!("{} {name}", if is_place { "place" } else { "transition" });
        let drawing: HashMap<_, _> = model.drawing.iter().map(|it| (key(&it.name, it.is_place), it)).collect();
        for node in &mut self.nodes {
            let Some(drawn) = node["key"].as_str().and_then(|key| drawing.get(key)) else { continue };
            if let Some(position) = drawn.position {
                node["position"] = position.into();
            }
            if let Some(label) = drawn.label.as_deref().filter(|label| !label.is_empty() && *label != drawn.name) {
                node["caption"] = label.into();
            }
        }
    }
}
