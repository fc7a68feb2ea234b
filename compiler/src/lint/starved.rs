//! Finds a timed transition that can never start, because another always claims its input first.
//!
//! The other one must be able to start whenever this one could, must come first, and must never be too busy to. Only
//! what is certain is reported.

use crate::model::{Arc, Kind, Model, PlaceId, Policy, Servers, StmtKind, Transition};
use crate::walk;
use horolog_vm::Diagnostic;
use std::collections::HashMap;

/// How many transitions are remembered as the possible rivals for one place.
const MAX_RIVALS: usize = 16;

/// An argument that can be compared between two families of the same indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Argument {
    Constant(i64),
    Index(usize),
}

type Location = (PlaceId, Vec<Argument>);

/// How tokens get into the places of one family.
#[derive(Clone, Copy, Default)]
struct Supply {
    /// The arcs, `put` statements and timeouts that add one.
    sources: usize,
    /// Those of them that only put back a token that the same firing took.
    returns: usize,
}

pub fn transitions(model: &Model) -> Vec<Diagnostic> {
    let mut transitions: Vec<_> = walk::transitions(model).filter(|it| it.head.family.size() != Some(0)).collect();
    match model.ndr.order {
        Policy::Random => return Vec::new(),
        Policy::Last | Policy::Max => transitions.reverse(),
        Policy::First | Policy::Min => {}
    }
    let supplies = supplies(model);
    let mut greedy: HashMap<Location, Vec<(&Transition, Vec<Location>)>> = HashMap::new();
    let mut found = Vec::new();
    for transition in transitions.into_iter().filter(|it| !it.race && matches!(it.kind, Kind::T | Kind::X)) {
        let inputs: Vec<_> = transition.inputs.iter().filter_map(|arc| location(transition, arc)).collect();
        let beats = |(rival, needs): &&(&Transition, Vec<Location>)| {
            let indexed = needs.iter().flat_map(|need| &need.1).any(|argument| matches!(argument, Argument::Index(_)));
            let count = |list: &[Location], need| list.iter().filter(|&other| other == need).count();
            (!indexed || rival.head.family.indices == transition.head.family.indices)
                && needs.iter().all(|need| count(needs, need) <= count(&inputs, need))
        };
        if is_timed(transition)
            && let Some((rival, _)) = inputs.iter().filter_map(|input| greedy.get(input)).flatten().find(beats)
        {
            found.push(starved(transition, rival));
        }
        if (1..=MAX_RIVALS).contains(&inputs.len())
            && inputs.len() == transition.inputs.len()
            && is_greedy(model, &supplies, transition, &inputs)
        {
            let rivals = greedy.entry(inputs[0].clone()).or_default();
            rivals.extend((rivals.len() < MAX_RIVALS).then_some((transition, inputs)));
        }
    }
    found
}

fn starved(transition: &Transition, rival: &Transition) -> Diagnostic {
    let (name, other) = (transition.head.family.name(), rival.head.family.name());
    Diagnostic::error(format!("`{name}` can never start, because `{other}` always claims its input first"))
        .at(transition.head.span)
        .label(rival.head.span, "this one starts first")
        .help("give both the clause `race`, so that the first to finish takes the token, or choose with an `X`")
}

fn is_timed(transition: &Transition) -> bool {
    transition.delay.as_ref().is_some_and(|delay| !walk::is_zero(delay))
}

/// Where a plain arc of weight 1 leads, if that is simple enough to compare.
fn location(transition: &Transition, arc: &Arc) -> Option<Location> {
    if arc.each.is_some() || arc.weight.as_ref().is_some_and(|weight| walk::integer(weight) != Some(1)) {
        return None;
    }
    let index = |local| transition.head.indices.iter().position(|&index| index == local).map(Argument::Index);
    let argument = |arg| walk::integer(arg).map(Argument::Constant).or_else(|| index(walk::local(arg)?));
    Some((arc.place.place, arc.place.args.iter().map(argument).collect::<Option<_>>()?))
}

fn supplies(model: &Model) -> Vec<Supply> {
    let mut supplies = vec![Supply::default(); model.places.len()];
    let puts = walk::all_statements(model)
        .filter_map(|stmt| if let StmtKind::Put(place, ..) = &stmt.kind { Some(place) } else { None });
    let timeouts = model.places.iter().filter_map(|place| place.timeout.as_ref()?.target.as_ref());
    puts.chain(timeouts).for_each(|place| supplies[place.place].sources += 1);
    for transition in walk::transitions(model) {
        let mut taken = HashMap::<Location, usize>::new();
        for input in transition.inputs.iter().filter_map(|arc| location(transition, arc)) {
            *taken.entry(input).or_default() += usize::from(matches!(transition.kind, Kind::T | Kind::X));
        }
        for arc in &transition.outputs {
            let supply = &mut supplies[arc.place.place];
            supply.sources += 1;
            if let Some(left @ 1..) = location(transition, arc).and_then(|output| taken.get_mut(&output)) {
                *left -= 1;
                supply.returns += 1;
            }
        }
    }
    supplies
}

/// Whether a transition starts whenever its inputs are ready.
fn is_greedy(model: &Model, supplies: &[Supply], transition: &Transition, inputs: &[Location]) -> bool {
    let starting = |place: PlaceId| model.places[place].initial.as_ref().map_or(Some(0), walk::integer);
    let capacity = |place: PlaceId| model.places[place].capacity.as_ref().map(walk::integer);
    let never_grows =
        |place: PlaceId| matches!(starting(place), Some(..=1)) && supplies[place].sources == supplies[place].returns;
    // While it is busy with the only token of an input, nobody else has one either.
    let holds_the_only_token = inputs.iter().any(|input| capacity(input.0) == Some(Some(1)) || never_grows(input.0));
    let never_too_busy = match transition.servers {
        Servers::Unlimited => true,
        Servers::One => holds_the_only_token || !is_timed(transition) && !transition.late,
        Servers::Limited(_) => false,
    };
    let fires_once = transition.head.indices.is_empty()
        && inputs.iter().any(|input| never_grows(input.0) && supplies[input.0].sources == 0);
    let has_room = |arc: &Arc| {
        let (place, output) = (arc.place.place, location(transition, arc));
        let stays_empty = starting(place) == Some(0) && supplies[place].sources == 1 && capacity(place) > Some(Some(0));
        capacity(place).is_none() || output.is_some_and(|output| inputs.contains(&output) || fires_once && stays_empty)
    };
    let unconditional = transition.when.is_none() && transition.give.is_none();
    let has_way_out = match transition.kind {
        Kind::X => transition.outputs.iter().any(|arc| arc.each.is_none() && has_room(arc)),
        _ => transition.outputs.iter().all(has_room),
    };
    unconditional && never_too_busy && (transition.late || has_way_out)
}
