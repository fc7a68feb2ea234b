//! The arcs of a page: those that the engine finds before the run, and those along which tokens then move.

use super::cast::{Cast, Node};
use super::nodes::integer;
use super::text::Text;
use horolog_compiler::model::{Actor, Arc, Kind, Model};
use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

const MOST_ARCS: usize = 200_000;
/// An arc whose place varies is drawn to each instance of a family with no more than these.
const MOST_FANNED: u64 = 16;

#[derive(Default)]
pub struct Wiring {
    /// By actor and arc, the instances of the transition and of the place.
    fixed: BTreeMap<(u32, u32), Vec<[i64; 2]>>,
    count: usize,
    used: FxHashSet<(Node, Node)>,
    pub capacities: Vec<(Node, i64)>,
}

struct Drawn {
    ends: (Node, Node),
    label: String,
    varies: bool,
}

impl Wiring {
    pub fn fix(&mut self, actor: u32, arc: u32, instances: [i64; 2]) {
        let ends = self.fixed.entry((actor, arc)).or_default();
        self.count += 1;
        ends.extend((self.count <= MOST_ARCS).then_some(instances));
    }

    /// For each node, the places that it has fixed arcs from.
    pub fn inputs(&self, cast: &Cast) -> Vec<Vec<Node>> {
        let mut inputs = vec![Vec::new(); cast.nodes];
        for (&(actor, arc), ends) in &self.fixed {
            let Some(places) = cast.inputs[actor as usize].get(arc as usize) else { continue };
            for &[own, place] in ends {
                inputs[cast.actors[actor as usize].node(own as u64) as usize].push(places.node(place as u64));
            }
        }
        inputs
    }

    pub fn note_use(&mut self, from: Node, to: Node) {
        if self.used.len() < MOST_ARCS {
            self.used.insert((from, to));
        }
    }

    /// The arcs, and a note if some are left out.
    pub fn json(&self, model: &Model, cast: &Cast, text: &Text<'_>) -> (Json, Option<String>) {
        let mut arcs = Vec::new();
        (0..model.actors.len()).for_each(|actor| self.draw_transition(actor, model, cast, text, &mut arcs));
        for (place, own) in model.places.iter().zip(&cast.places) {
            let target = place.timeout.as_ref().and_then(|timeout| timeout.target.as_ref());
            if let Some(target) =
                target.map(|target| cast.places[target.place].troupe.nodes()).filter(|to| to.len() == 1)
            {
                let arc = |from| Drawn { ends: (from, target.start), label: "timeout".to_owned(), varies: false };
                arcs.extend(own.troupe.nodes().map(arc));
            }
        }
        let drawn: FxHashSet<_> = arcs.iter().map(|arc| arc.ends).collect();
        let mut others: Vec<_> = self.used.difference(&drawn).copied().collect();
        others.sort_unstable();
        let first_actor = cast.actors.first().map_or(Node::MAX, |troupe| troupe.nodes().start);
        arcs.extend(others.into_iter().map(|(from, to)| {
            let label = if from.max(to) < first_actor { "timeout" } else { "" };
            let place = if label.is_empty() { from.min(to) } else { to };
            let varies = cast.place_of(place).troupe.nodes().len() > 1;
            Drawn { ends: (from, to), label: label.to_owned(), varies }
        }));

        let note = (self.count.max(arcs.len()) > MOST_ARCS).then(|| format!("Only {MOST_ARCS} of the arcs are drawn."));
        let json =
            |arc: Drawn| json!({ "from": arc.ends.0, "to": arc.ends.1, "label": arc.label, "varies": arc.varies });
        (arcs.into_iter().take(MOST_ARCS).map(json).collect(), note)
    }

    fn draw_transition(&self, actor: usize, model: &Model, cast: &Cast, text: &Text<'_>, arcs: &mut Vec<Drawn>) {
        let Actor::Transition(transition) = &model.actors[actor] else { return };
        for (position, arc) in transition.inputs.iter().chain(&transition.outputs).enumerate() {
            let (own, places) = (cast.actors[actor], cast.places[arc.place.place].troupe);
            let path = (transition.kind == Kind::I).then(|| ["work", "stop", "done", "stopped"][position]);
            let label = label(arc, path, text);
            let mut draw = |own, place, varies| {
                let ends = if position < transition.inputs.len() { (place, own) } else { (own, place) };
                arcs.extend((arcs.len() <= MOST_ARCS).then(|| Drawn { ends, label: label.clone(), varies }));
            };
            if let Some(fixed) = self.fixed.get(&(actor as u32, position as u32)) {
                fixed.iter().for_each(|&[of, to]| draw(own.node(of as u64), places.node(to as u64), false));
            } else if places.instances <= MOST_FANNED || !places.is_listed() {
                let varies = own.is_listed() && places.nodes().len() > 1;
                own.nodes().for_each(|own| places.nodes().for_each(|place| draw(own, place, varies)));
            }
        }
    }
}

/// `path` is what the arc is for in a transition of type I.
fn label(arc: &Arc, path: Option<&str>, text: &Text<'_>) -> String {
    let weight = arc.weight.as_ref().filter(|weight| integer(weight) != Some(1));
    let weight = weight.map(|weight| integer(weight).map_or_else(|| text.quote(weight.span), |it| it.to_string()));
    let own = arc.label.as_deref().filter(|own| Some(*own) != path);
    path.into_iter().chain(own).chain(weight.as_deref()).collect::<Vec<_>>().join(": ")
}
