//! Tells when a run can never end of itself.

use crate::model::{Actor, Delay, Kind, Model, PlaceRef, Servers, Source, Stmt, StmtKind, Transition};
use crate::syntax::with_stack;
use crate::walk;
use horolog_vm::Span;

/// A declaration that surely keeps a run going for ever, unless a fault or a violation stops it.
pub fn endless(model: &Model) -> Option<Span> {
    if walk::all_statements(model).any(|stmt| matches!(stmt.kind, StmtKind::Halt)) {
        return None;
    }
    let mut flow = Flow { model, rules: vec![None; model.rules.len()] };
    let actors = model.actors.iter().filter_map(|actor| match actor {
        Actor::Agent(agent) => (flow.of(&agent.body) == Fate::Endless).then_some(&agent.head),
        Actor::Transition(transition) => is_source(model, transition).then_some(&transition.head),
    });
    let cycles = model.inputs.iter().filter(|input| {
        input.filter.is_none()
            && matches!(&input.source, Source::Cycle(phases) if phases.iter().all(|phase| ends(&phase.1)))
    });
    actors.chain(cycles.map(|input| &input.head)).find(|head| head.family.size() != Some(0)).map(|head| head.span)
}

fn ends(delay: &Delay) -> bool {
    !matches!(delay, Delay::Between(_, None))
}

fn is_unbounded(model: &Model, place: &PlaceRef) -> bool {
    model.places[place.place].capacity.is_none()
}

/// Whether a transition needs no tokens and always has room.
pub(super) fn is_source(model: &Model, transition: &Transition) -> bool {
    let has_room = |arc: &crate::model::Arc| is_unbounded(model, &arc.place);
    let has_way_out = match transition.kind {
        Kind::T => transition.outputs.iter().all(has_room),
        Kind::X => transition.outputs.iter().any(|arc| arc.each.is_none() && has_room(arc)),
        Kind::Y | Kind::G | Kind::I => false,
    };
    let has_server = match &transition.servers {
        Servers::Limited(count) => walk::integer(count) > Some(0),
        Servers::One | Servers::Unlimited => true,
    };
    let unconditional = transition.inputs.is_empty() && transition.when.is_none() && transition.give.is_none();
    unconditional && has_way_out && has_server && transition.delay.as_ref().is_none_or(ends)
}

/// What is certain about running a statement.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fate {
    /// It may wait for ever.
    Unknown,
    Finishes,
    /// It finishes, and a loop around it always finds it busy.
    Works,
    Endless,
}

struct Flow<'m> {
    model: &'m Model,
    rules: Vec<Option<Fate>>,
}

impl Flow<'_> {
    fn of(&mut self, stmt: &Stmt) -> Fate {
        if !walk::delay_of(stmt).is_none_or(ends) {
            return Fate::Unknown;
        }
        let parts: Vec<_> = walk::parts(stmt).into_iter().map(|part| with_stack(|| self.of(part))).collect();
        let least = |most: Fate| parts.iter().fold(most, |least, &fate| if fate < least { fate } else { least });
        let forever = if least(Fate::Works) == Fate::Works { Fate::Endless } else { Fate::Unknown };
        match &stmt.kind {
            StmtKind::Skip | StmtKind::Halt | StmtKind::Update(..) | StmtKind::Assert(_) => Fate::Finishes,
            StmtKind::Wait(_) | StmtKind::Observe(..) => Fate::Works,
            StmtKind::Put(place, _, None) if is_unbounded(self.model, place) => Fate::Works,
            StmtKind::Await(_, None) | StmtKind::Put(_, _, None) | StmtKind::Get(_, _, None) => Fate::Unknown,
            StmtKind::After(..) | StmtKind::Await(..) | StmtKind::Put(..) | StmtKind::Get(..) => {
                if parts.contains(&Fate::Unknown) { Fate::Unknown } else { Fate::Works }
            }
            StmtKind::Sequence(_) | StmtKind::Parallel(_) => {
                let stops = parts.iter().copied().find(|&fate| fate == Fate::Unknown || fate == Fate::Endless);
                stops.unwrap_or(if parts.contains(&Fate::Works) { Fate::Works } else { Fate::Finishes })
            }
            StmtKind::If(..) | StmtKind::Choose { .. } | StmtKind::Let(..) => least(Fate::Endless),
            StmtKind::Forall(..) | StmtKind::For(..) => least(Fate::Finishes),
            StmtKind::Call(rule, _) => {
                let model = self.model;
                let fate = self.rules[*rule].unwrap_or_else(|| with_stack(|| self.of(&model.rules[*rule].body)));
                *self.rules[*rule].insert(fate)
            }
            StmtKind::Loop(_) => forever,
            StmtKind::While(guard, _) if walk::integer(guard) == Some(1) => forever,
            StmtKind::While(..) | StmtKind::Repeat(..) => Fate::Unknown,
        }
    }
}
