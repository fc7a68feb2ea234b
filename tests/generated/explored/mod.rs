//! Holds exploration to account on generated models with few states.

mod generate;
mod runs;
mod searches;
mod witnesses;

use crate::case::Case;
use crate::check::{Failure, load};
use crate::summary::without_names;
use crate::sweep::{Sweep, chosen_seeds};
use horolog::explore::End;
use std::collections::BTreeMap;

/// How a model came out, in words that others share.
struct Outcome {
    end: &'static str,
    why: String,
}

#[test]
fn generated_models_are_explored_soundly() {
    let outcomes = Sweep { usual_seeds: 0..300, generate: generate::case, check, show }.run();
    let mut seeds = BTreeMap::<_, Vec<_>>::new();
    for (seed, outcome) in &outcomes {
        let kind = match outcome {
            Ok(Outcome { end, why }) => (*end, why.as_str()),
            Err(failure) => ("FAILED", failure.kind),
        };
        seeds.entry(kind).or_default().push(seed);
    }
    for ((end, why), seeds) in &seeds {
        println!("{end} {}: {why}; seeds such as {:?}", seeds.len(), &seeds[..seeds.len().min(8)]);
    }
    let count = |wanted| seeds.iter().filter(|((end, _), _)| *end == wanted).flat_map(|(_, seeds)| seeds).count();
    assert_eq!(count("FAILED"), 0, "some models failed");
    if chosen_seeds().is_none() {
        assert!(count("complete") * 4 > outcomes.len(), "too few models are safe");
        assert!(count("violation") * 4 > outcomes.len(), "too few models are violated");
    }
}

fn show(case: &Case) -> String {
    let until = case.options.until.as_ref().map(|until| format!(" --until {until}"));
    format!("// $ explore{}\n{}", until.unwrap_or_default(), case.text())
}

fn check(case: &Case) -> Result<Outcome, Failure> {
    let model = match load(case)? {
        Ok(model) => model,
        Err(title) => return Ok(Outcome { end: "refused", why: without_names(&title) }),
    };
    let found = searches::agree(&model, case)?;
    if found.is_complete() {
        runs::stay_within(&model, case, &found)?;
        witnesses::bounds_are_reached(case, &found)?;
    }
    // A violation hides the rest of the states.
    let mut bare = case.clone();
    bare.declarations.retain(|text| !text.contains("invariant") && !text.contains("property"));
    if found.end() == End::Violation && bare.declarations != case.declarations {
        check(&bare)?;
    }
    Ok(match found.end() {
        End::Complete | End::Uncovered if !found.all_hold() => {
            let why = found.diagnostics().first().map(|diagnostic| without_names(&diagnostic.title));
            Outcome { end: "unknown", why: why.unwrap_or_default() }
        }
        end => Outcome { end: end.name(), why: found.method().name().to_owned() },
    })
}
