//! Searches states that hold heap records, or times that are unknowns of a zone.
//!
//! Each time in the state is a point of the zone, the end of each delay among them. The bytecode runs on handles for
//! those, and a comparison that the zone leaves open goes both ways.

mod edges;
mod executor;
mod extremes;
mod growth;
mod label;
mod moves;
mod packed;
mod precision;
mod real_way;
mod retrace;
mod round;
mod script;
mod services;
mod setting;
mod snapshot;
mod store;
mod stutters;
mod symmetric;
mod times;
mod trail;
mod varint;
mod worker;
mod zone;

use super::crew::Crew;
use super::symmetry::Canoniser;
use super::{Brief, End, Survey};
use horolog_vm::Program;
use precision::{Need, Precision};
use round::{Round, explain};
use setting::Setting;
use std::collections::BTreeSet;
use zone::Ceiling;

/// After so many new starts, a search makes do with the precision that it has.
const MOST_ROUNDS: usize = 300;

/// The search of a program that is lowered for exploring, and whose numbers take one word.
pub fn general(program: &Program, brief: Brief<'_>) -> Survey {
    let Some(exploring) = &program.exploring else { return Survey::default() };
    let constants = program.functions.iter().flat_map(|function| function.constants.iter().map(|(_, word)| word));
    if constants.chain(program.data.iter().flat_map(|(_, words)| words)).any(|&word| times::is_reserved(word)) {
        return Survey { uncovered: explain(times::TOO_LARGE, None), ..Survey::default() };
    }
    let mut setting = Setting::new(program, exploring, brief.horizon, brief.memory);
    setting.partial_order = brief.partial_order && exploring.symbolic;
    setting.canoniser = Canoniser::new(program).filter(|_| brief.symmetry);
    let (mut precision, mut unbounded, blank) = (Precision::default(), BTreeSet::new(), Precision::default());
    let untils: BTreeSet<_> = setting.untils().collect();
    for (_, class) in setting.chart.words.iter().filter(|(address, _)| untils.contains(address)) {
        precision.meet(Need::Ceiling(*class, Ceiling { lower: 0, upper: 0 }), &blank, 0);
    }
    let (crew, mut rounds) = (Crew::new(brief.jobs), 0);
    loop {
        rounds += 1;
        let mut round = Round::new(&setting, &precision, &crew, brief, rounds < MOST_ROUNDS);
        round.search();
        if round.has_lost_way {
            return general(program, Brief { symmetry: false, ..brief });
        }
        if !matches!(round.survey.end, End::Complete) {
            round.sightings.doubts.clear();
        } else if !round.must_restart() {
            round.settle_doubts(&mut unbounded);
        }
        if !matches!(round.survey.end, End::Complete) || !round.must_restart() {
            let (sightings, canoniser) = (&round.sightings, setting.canoniser.as_ref());
            let bounds = sightings.sure.bounds(program, &exploring.samples, canoniser, |one| sightings.suspected(one));
            return Survey {
                bounds,
                symmetric: canoniser.map(Canoniser::sort_names).unwrap_or_default(),
                ..round.survey
            };
        }
        precision = round.next_precision;
    }
}
