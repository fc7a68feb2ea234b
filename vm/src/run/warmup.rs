//! Starts a run's statistics afresh.

use crate::program::{Field, gauge, integral, samples};
use crate::report::remains::records;
use crate::report::value::{address, instances};
use crate::types::Family;
use crate::{Machine, Program};

/// Forgets the past: from here on the statistics cover the time since `NOW`.
pub(super) fn reset_statistics(program: &Program, machine: &mut Machine) {
    let now = machine.now();
    let since = [now as i64, (now >> 64) as i64];
    for observation in &program.observations {
        for record in
            observation.storage.map(|storage| records(machine, &observation.family, storage)).unwrap_or_default()
        {
            // The handle stays, and its sketch is emptied below.
            machine.memory.words_mut()[record..][..samples::SKETCH as usize].fill(0);
        }
    }
    machine.reset_sketches();

    let mut restart = |family: &Family, field: Field, since_at: u32, zeroed: &[u32], most_is_level: bool| {
        for instance in 0..instances(family) {
            let record = &mut machine.memory.words_mut()[address(field, instance)..];
            record[since_at as usize..][..since.len()].copy_from_slice(&since);
            zeroed.iter().for_each(|&word| record[word as usize] = 0);
            if most_is_level {
                record[gauge::MOST as usize] = record[gauge::LEVEL as usize];
            }
        }
    };
    let sums = [gauge::AREA, gauge::COMPLETED, gauge::DURATIONS, gauge::EVENTS, gauge::MARKED];
    for average in &program.averages {
        restart(&average.family, average.record, integral::SINCE, &[integral::AREA, integral::SEEN], false);
    }
    for (place, field) in program.places.iter().filter_map(|place| Some((place, place.gauge?))) {
        restart(&place.family, field, gauge::SINCE, &sums, true);
    }
    for transition in &program.transitions {
        restart(&transition.family, transition.gauge, gauge::SINCE, &sums, false);
    }
}
