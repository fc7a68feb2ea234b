//! Writes a net in the language, one declaration a line.

use super::Drawn;
use super::names::Names;
use super::net::{Identity, Link, Net, Place, Rank, Transition};
use std::collections::BTreeMap;

/// Longer chains of `and` or `or` are grouped, to keep within the limit on nesting.
const MAX_CHAIN: usize = 32;

struct Writer<'a> {
    net: &'a Net<'a>,
    /// The names of places and of `def`s.
    values: Names,
    places: Vec<String>,
    lines: Vec<String>,
}

pub fn of(net: &Net) -> (String, Vec<Drawn>) {
    let mut values = Names::default();
    let places = values.assign(&net.places.iter().map(|place| &place.identity).collect::<Vec<_>>());
    // This form yields to a line `ndr order = …` in another file.
    let mut writer = Writer { net, values, places, lines: vec!["ndr = random".to_owned()] };
    writer.lines.extend(net.places.iter().zip(&writer.places).map(|(place, name)| queue(place, name)));
    let transitions = Names::default().assign(&net.transitions.iter().map(|it| &it.identity).collect::<Vec<_>>());
    writer.transitions(&transitions);
    let places = net.places.iter().zip(writer.places).map(|(place, name)| drawn(&place.identity, name, true));
    let transitions = net.transitions.iter().zip(transitions).map(|(it, name)| drawn(&it.identity, name, false));
    (writer.lines.join("\n") + "\n", places.chain(transitions).collect())
}

fn drawn(identity: &Identity, name: String, is_place: bool) -> Drawn {
    Drawn { name, is_place, label: identity.label.clone(), position: identity.position }
}

fn queue(place: &Place, name: &str) -> String {
    let capacity = place.capacity.map(|room| format!(" capacity {room}")).unwrap_or_default();
    let tokens = if place.tokens > 0 { format!(" = {}", place.tokens) } else { String::new() };
    format!("queue {name}{capacity}{tokens}{}", origin(&place.identity, name))
}

/// Leads from a message about a line back to the node in the file.
fn origin(identity: &Identity, name: &str) -> String {
    match identity.label.as_ref().filter(|label| *label != name) {
        Some(label) => format!(" // id {:?}, name {label:?}", identity.id),
        None if identity.id != name => format!(" // id {:?}", identity.id),
        None => String::new(),
    }
}

impl Writer<'_> {
    fn transitions(&mut self, names: &[String]) {
        let transitions = &self.net.transitions;
        let outranked = self.define_ranks();
        for (transition, name) in transitions.iter().zip(names) {
            let inputs = self.arcs(transition, |link, place| match link.resets {
                true => Some(format!("length({place}) * {place}")),
                false => weighted(link.takes, place),
            });
            let mut outputs = self.arcs(transition, |link, place| weighted(link.gives, place));
            if inputs.is_empty() && outputs.is_empty() {
                // The language wants an arc, and this one moves nothing.
                outputs = format!("0 * {}", self.some_place(transition));
            }
            let mut guards = self.conditions(transition, false);
            guards.extend(outranked.get(&transition.rank).map(|higher| format!("not {higher}")));
            let when = if guards.is_empty() { String::new() } else { format!(" {{ when {} }}", chain(guards, "and")) };
            let origin = origin(&transition.identity, name);
            self.lines.push(format!("transition {name}: T ({inputs}) -> ({outputs}){when}{origin}"));
        }
    }

    fn arcs(&self, transition: &Transition, arc: impl Fn(&Link, &str) -> Option<String>) -> String {
        let arcs = transition.links.iter().filter_map(|(&place, link)| arc(link, &self.places[place]));
        arcs.collect::<Vec<_>>().join(", ")
    }

    fn some_place(&mut self, transition: &Transition) -> &str {
        if self.places.is_empty() {
            self.places.push(self.values.fresh("nowhere"));
            self.lines.push(format!("queue {}", self.places[0]));
        }
        &self.places[transition.links.keys().next().copied().unwrap_or(0)]
    }

    /// What enables a transition, with or without the part that its written arcs already demand.
    fn conditions(&self, transition: &Transition, with_arcs: bool) -> Vec<String> {
        let mut conditions = Vec::new();
        for (&place, link) in &transition.links {
            let length = format!("length({})", self.places[place]);
            let demanded = if with_arcs || link.resets { 0 } else { link.takes };
            let least = link.takes.max(link.reads);
            conditions.extend((least > demanded).then(|| format!("{length} >= {least}")));
            conditions.extend(link.inhibits.map(|bound| format!("{length} < {bound}")));
            if let Some(room) = self.net.places[place].capacity.filter(|_| with_arcs && link.gives > 0) {
                let kept = if link.resets { "0".to_owned() } else { format!("{length} - {}", link.takes) };
                conditions.push(format!("{kept} + {} <= {room}", link.gives));
            }
        }
        conditions
    }

    /// For each rank but the highest, a `def` that tells whether a transition above it is enabled.
    fn define_ranks(&mut self) -> BTreeMap<Rank, String> {
        let mut ranks = BTreeMap::<Rank, Vec<_>>::new();
        self.net.transitions.iter().for_each(|transition| ranks.entry(transition.rank).or_default().push(transition));
        let mut outranked = BTreeMap::new();
        while let Some((rank, transitions)) = ranks.pop_last()
            && let Some((&lower, _)) = ranks.last_key_value()
        {
            let enabled = transitions.iter().map(|transition| chain(self.conditions(transition, true), "and"));
            let enabled = enabled.map(|condition| if condition.is_empty() { "true".to_owned() } else { condition });
            let any = chain(enabled.chain(outranked.get(&rank).cloned()).collect(), "or");
            let name = self.values.fresh("outranked");
            self.lines.push(format!("def {name}: Bool = {any}"));
            outranked.insert(lower, name);
        }
        outranked
    }
}

fn weighted(weight: u64, place: &str) -> Option<String> {
    match weight {
        0 => None,
        1 => Some(place.to_owned()),
        _ => Some(format!("{weight} * {place}")),
    }
}

fn chain(mut terms: Vec<String>, operator: &str) -> String {
    let separator = format!(" {operator} ");
    while terms.len() > MAX_CHAIN {
        terms = terms.chunks(MAX_CHAIN).map(|group| format!("({})", group.join(&separator))).collect();
    }
    terms.join(&separator)
}
