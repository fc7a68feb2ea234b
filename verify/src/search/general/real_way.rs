//! Turns a way through canonical states, each with indices of its own, into one that a run can take.
//!
//! Renamed, the stored states tell which keys a real run passes. A small search without symmetry then goes from each of
//! those to the next: it cannot simply repeat the choices, since their order depends on the indices.

use super::edges::{Outcome, Stepper, Task};
use super::label::{Label, Leg, Move};
use super::precision::Precision;
use super::setting::Setting;
use super::store::Store;
use super::zone::Zone;
use crate::search::symmetry::Canoniser;

/// A state on the way in which nothing comes first, and the edge that leaves it.
struct Stage {
    key: Vec<u8>,
    how: Move,
}

/// Each key that the small search stores starts with the number of its stage.
const STAGE_BYTES: usize = size_of::<usize>();

/// Gives `accept` each real way and what comes of its last edge, other than a state, until that makes something of it.
pub fn find<T>(
    [canonical, real]: [&Setting<'_>; 2],
    precision: &Precision,
    way: &[Label],
    mut accept: impl FnMut(&[Label], Outcome) -> Option<T>,
) -> Option<T> {
    let stages = stages(Stepper::new(canonical, precision), canonical.canoniser.as_ref()?, way)?;
    let (mut stepper, mut store) = (Stepper::new(real, precision), Store::default());
    let mut from = None;
    loop {
        let node = from.map(|from| &store.nodes[from as usize]);
        let (number, key) = match node.and_then(|node| node.key.split_first_chunk::<STAGE_BYTES>()) {
            Some((number, key)) => (usize::from_le_bytes(*number), key.to_vec()),
            None => (0, Vec::new()),
        };
        let state = node.and_then(|node| Some((&key[..], node.zone.as_ref()?)));
        _ = stepper.expand(Task { from: state, known: &Store::default(), only_forced: false });
        // A wait that leaves the key as it is may be split otherwise, so it may be passed over, or taken at any stage.
        let waits = stages[number..].iter().take_while(|stage| stage.how == Move::Wait).count();
        let due: Vec<_> = (number..stages.len()).take(waits + 1).filter(|&at| stages[at].key == key).collect();
        for (label, outcome) in stepper.found.drain(..) {
            let keeps_key = matches!(&outcome, Outcome::State(next, _) if **next == *key);
            let next = match label.how {
                Move::Start | Move::First => number,
                Move::Wait if keeps_key && !due.is_empty() => number,
                how if let Some(at) = due.iter().find(|&&at| stages[at].how == how) => at + 1,
                _ => continue,
            };
            let leg = label.after(Leg::new());
            if let Outcome::State(key, zone) = outcome {
                store.add(from, &leg, ([&next.to_le_bytes()[..], &key].concat().into(), zone), 0);
            } else if let Some(accepted) = accept(&store.way(from, &leg), outcome) {
                return Some(accepted);
            }
        }
        let mut waiting = from.map_or(0, |from| from + 1)..store.nodes.len() as u32;
        from = Some(waiting.find(|&node| store.nodes[node as usize].zone.is_some())?);
    }
}

/// In real indices.
fn stages(mut stepper: Stepper<'_>, canoniser: &Canoniser<'_>, way: &[Label]) -> Option<Vec<Stage>> {
    let (mut stages, mut state) = (Vec::new(), None::<(Vec<u8>, Zone)>);
    // From the indices of the last stored state to the real ones.
    let mut naming = canoniser.identity();
    for (label, next) in way.iter().zip(way.iter().skip(1)) {
        stepper.retake(state.as_ref().map(|(key, zone)| (&key[..], zone)), label).ok()?;
        let Stepper { executor, snapshot, setting, .. } = &mut stepper;
        // Taking a key makes points of the fixed times in the state, which the image must have too.
        snapshot.take_key(executor, &setting.chart, None).ok()?;
        let mut image = executor.state_words().to_vec();
        canoniser.rename(&naming, &mut image);
        snapshot.take_key(executor, &setting.chart, Some(&image)).ok()?;
        let key = snapshot.key.clone();

        stepper.take_snapshot().ok()?;
        state = Some((stepper.snapshot.key.clone(), stepper.snapshot.zone.clone()));
        if let Some(renaming) = stepper.symmetric.as_ref().and_then(|symmetric| symmetric.renaming.as_ref()) {
            naming = renaming.inverse().then(&naming);
        }
        let how = match next.how {
            Move::Start | Move::First => continue,
            Move::Step(process) => Move::Step(canoniser.process(&naming, process)),
            Move::Wait => Move::Wait,
        };
        stages.push(Stage { key, how });
    }
    Some(stages)
}
