//! Warns of an arc that moves more tokens than its place can hold.

use crate::model::Model;
use crate::walk;
use horolog_vm::Diagnostic;

pub fn weights(model: &Model) -> impl Iterator<Item = Diagnostic> {
    let arcs = walk::transitions(model).flat_map(|transition| transition.inputs.iter().chain(&transition.outputs));
    arcs.filter_map(|arc| {
        let (place, weight) = (&model.places[arc.place.place], arc.weight.as_ref()?);
        let (tokens, capacity) = (walk::integer(weight)?, walk::integer(place.capacity.as_ref()?)?);
        let name = place.head.family.name();
        let title = format!("this arc is never ready: it moves {tokens} tokens, and `{name}` holds at most {capacity}");
        (tokens > capacity)
            .then(|| Diagnostic::warning(title).at(weight.span).help("use a `queue` with enough `capacity`"))
    })
}
