//! Changes a model in ways that are lowered otherwise but mean the same, and demands the same results.

use super::Failure;
use super::compare::{Floats, same};
use super::engines::FASTEST;
use crate::case::Case;
use crate::dice::Dice;
use crate::run::{self, Run};
use horolog::report::End;
use horolog::{Model, Policy, RunOptions};
use horolog_vm::program::FaultKind;
use serde_json::Value;

/// Values that need finer ticks, and two words. They read variables so that only the run can find that out.
const DEMANDING: [&str; 2] = ["1 / (spare_one * 13)", "spare_one * 9000000000000000001 / 2 * 3"];
const SECTIONS: [&str; 5] = ["state", "observations", "averages", "places", "transitions"];

/// How exact numbers are held is no part of a run's meaning.
pub fn scale_is_invisible(case: &Case, reference: &Run) -> Result<(), Failure> {
    // One more agent takes a step, and a draw from a random order.
    let is_random = |line: &String| line == "ndr = random" || line == "ndr order = random";
    let random_order = case.options.ndr.map_or(case.declarations.iter().any(is_random), |ndr| ndr == Policy::Random);
    if random_order || reference.report.end() == End::Steps || depends_on_room(reference) {
        return Ok(());
    }
    let value = Dice::new(case.options.seed).pick(&DEMANDING);
    let mut variant =
        case.with(&format!("var spare_one: Int = 1 var spare: Real agent Spare spare := {value} after 0"));
    variant.options.steps = case.options.steps.map(|steps| steps + 1);
    let changed = run_variant(&variant)?;
    if depends_on_room(&changed) {
        return Ok(());
    }
    let [expected, found] = [reference, &changed].map(|run| {
        let mut json = run.json.clone();
        json["steps"].take();
        // An explanation numbers the steps too.
        let unnumbered =
            |message: &str| message.lines().map(|line| line.split(", in step ").next()).collect::<Option<String>>();
        json["message"] = json["message"].as_str().and_then(unnumbered).into();
        retain(&mut json["state"], |name| !name.starts_with("spare"));
        json
    });
    same("an unrelated agent changes the run", &expected, &found, Floats::Close)
}

/// Whether a run ended for want of bits, bytes or patience, all of which the scale uses up.
pub fn depends_on_room(run: &Run) -> bool {
    use FaultKind::{Inexact, Limit, Overflow, Zeno};
    matches!(run.report.end(), End::Interrupted | End::Fault(Inexact | Limit | Overflow | Zeno))
}

/// What `report` leaves out is not computed, which must not show in the rest.
pub fn report_only_omits(case: &Case, reference: &Run) -> Result<(), Failure> {
    // A statistic that is not computed cannot fault.
    if matches!(reference.report.end(), End::Fault(_) | End::Interrupted) {
        return Ok(());
    }
    let dice = Dice::new(case.options.seed);
    let rows = |section: &str| reference.json[section].as_object().into_iter().flatten().map(|(row, _)| family(row));
    let named = SECTIONS.map(|section| {
        let mut families: Vec<_> = rows(section).collect();
        families.dedup();
        families.retain(|_| dice.percent(30));
        families
    });
    let quantiles = dice.percent(50);
    let [_, observations, ..] = &named;
    let suffix = |name| if quantiles && observations.contains(name) { " with quantiles" } else { "" };
    let list: Vec<_> = named.iter().flatten().map(|name| format!("{name}{}", suffix(name))).collect();
    if list.is_empty() {
        return Ok(());
    }
    let line = format!("report {}", list.join(", "));
    let found = run_variant(&case.with(&line))?.json;

    let mut expected = reference.json.clone();
    for (section, named) in SECTIONS.into_iter().zip(&named) {
        let whole = section == "state" && named.is_empty();
        retain(&mut expected[section], |row| whole || named.contains(&family(row)));
    }
    for row in expected["observations"].as_object_mut().into_iter().flat_map(|rows| rows.values_mut()) {
        retain(row, |figure| quantiles || !matches!(figure, "p50" | "p90" | "p99"));
    }
    same("a `report` line changes the run", &expected, &found, Floats::Close)
        .map_err(|failure| Failure::new(failure.kind, format!("{line}\n{}", failure.details)))
}

fn run_variant(variant: &Case) -> Result<Run, Failure> {
    let model = Model::from_text(variant.text()).map_err(|error| Failure::new("a variant is refused", error))?;
    run::plain(&model, &RunOptions { engine: FASTEST, ..variant.options.clone() })
}

/// The name of a row without its indices.
fn family(row: &str) -> String {
    row.split(['(', ')']).step_by(2).collect()
}

fn retain(object: &mut Value, keep: impl Fn(&str) -> bool) {
    object.as_object_mut().expect("an object").retain(|key, _| keep(key));
}
