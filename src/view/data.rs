//! Puts together what `viewer/data.d.ts` declares.

use super::film::{Film, Frames};
use super::nodes::Nodes;
use super::text::Text;
use crate::report::{End, Requirement, Section, Value, Verdict};
use crate::{Model, Report, RunOptions};
use horolog_vm::remark::MOST_LISTED;
use horolog_vm::{Decoder, Type};
use serde::Serialize;
use serde_json::{Value as Json, json};
use std::collections::HashMap;
use std::path::Path;

/// The film is finished. The page has no layout yet.
pub fn of(model: &Model, options: &RunOptions, film: &Film, report: &Report) -> Json {
    let (checked, text) = (model.checked(), Text::new(model.sources()));
    let mut nodes = Nodes::new(model, &film.program, &film.cast, &text);
    film.wiring.capacities.iter().for_each(|&(place, room)| nodes.nodes[place as usize]["capacity"] = room.into());
    let (arcs, arcs_note) = film.wiring.json(checked, &film.cast, &text);
    let explanations: Vec<_> = report.diagnostics().iter().map(|it| model.message(it.clone())).collect();
    let first_file = Path::new(model.sources().names().next().unwrap_or_default().trim_end_matches(" (translated)"));
    let mut data = json!({
        "title": first_file.file_name().unwrap_or_default().to_string_lossy(),
        "settings": settings(model, options),
        "discrete": checked.discrete,
        "messages": explanations.iter().chain(model.warnings()).map(|message| text.message(message)).collect::<Json>(),
        "layout": null,
        "notes": nodes.notes.iter().cloned().chain(arcs_note).chain(film.state.notes()).collect::<Json>(),
        "window": window(film, report),
        "requirements": requirements(model, &text, &film.frames, report),
        "report": {
            "end": report.end().name(),
            "time": report.time(),
            "steps": report.steps(),
            "places": listed(&report.places()).chain(listed(&report.measured_places(false)).map(without_stay)).collect::<Json>(),
            "transitions": listed(&report.transitions()).chain(listed(&report.measured_transitions(false))).collect::<Json>(),
            "observations": listed(&report.observations()).collect::<Json>(),
            "averages": listed(&report.averages()).collect::<Json>(),
        },
    });
    film.state.describe(checked, &text, &mut data);
    film.doings.describe(&nodes, &text, &mut data);
    data["files"] = text.files();
    data["arcs"] = arcs;
    data["frames"] = film.frames.json();
    data["moves"] = film.marking.json();
    data["tokens"] = film.tokens.json();
    data["firings"] = film.firings.json();
    (data["nodes"], data["groups"]) = (nodes.nodes.into(), nodes.groups.into());
    data
}

fn settings(model: &Model, options: &RunOptions) -> String {
    let settings = [
        Some(format!("seed {}", options.seed)),
        (options.run > 0).then(|| format!("run {}", options.run)),
        options.ndr.map(|policy| format!("ndr {policy:?}").to_lowercase()),
        options.until.as_ref().map(|until| format!("until {until}")),
        options.steps.map(|steps| format!("{steps} steps")),
        options.warmup.as_ref().map(|warmup| format!("warm-up {warmup}")),
        options.replay.as_ref().map(|_| "replayed".to_owned()),
    ];
    let params = model.overrides.iter().map(|(param, value)| format!("{param} = {value}"));
    settings.into_iter().flatten().chain(params).collect::<Vec<_>>().join(", ")
}

fn window(film: &Film, report: &Report) -> Json {
    let frames = &film.frames;
    let (whole, (start, skipped)) = (!frames.starts_late && !frames.is_closed(), frames.start());
    let text = (!whole).then(|| {
        let shown = match frames.steps > skipped {
            true => format!("steps {} to {}", skipped + 1, frames.steps),
            false => "no step".to_owned(),
        };
        let (end, steps) = (Decoder(&film.program).time(frames.time), report.steps());
        format!(
            "This page shows {shown} of {steps}, from time {start} to {end}; the run ends at {}. Choose another part with \
             `horolog view --from T`, `--to T` or `--from-step N`.",
            report.time()
        )
    });
    json!({ "whole": whole, "text": text, "end": frames.end() })
}

fn listed<T: Serialize>(section: &Section<'_, T>) -> impl Iterator<Item = (String, Json)> {
    let families = section.families().iter().filter(|rows| rows.iter().len() as u64 <= MOST_LISTED);
    families.flat_map(|rows| rows.iter()).map(|(name, row)| (name, json!(row)))
}

fn without_stay((name, mut figures): (String, Json)) -> (String, Json) {
    figures["mean_stay"] = Json::Null;
    (name, figures)
}

fn requirements(model: &Model, text: &Text<'_>, frames: &Frames, report: &Report) -> Json {
    let checked = model.checked();
    let invariants = checked.invariants.iter().map(|it| (it.head.family.name(), (it.head.span, vec!["t"])));
    let properties = checked.properties.iter().map(|property| {
        let times = property.variables.iter().filter(|it| matches!(it.ty, Type::Time | Type::DiscreteTime));
        (property.family.name(), (property.span, times.map(|time| time.name.as_str()).collect()))
    });
    let declared: HashMap<_, _> = invariants.chain(properties).collect();

    let (section, mut all) = (report.requirements(), Vec::new());
    for rows in section.families() {
        let (span, times) = declared.get(rows.family()).cloned().unwrap_or_default();
        let is_large = rows.iter().len() as u64 > MOST_LISTED;
        let mut kept: Vec<_> = rows.iter().filter(|(_, it)| !is_large || it.verdict == Verdict::Violated).collect();
        if kept.is_empty() {
            let holds = rows.iter().all(|(_, requirement)| requirement.verdict == Verdict::Holds);
            kept.push((rows.family().to_owned(), if holds { Verdict::Holds } else { Verdict::Pending }.into()));
        }
        for (name, requirement) in kept.into_iter().take(MOST_LISTED as usize) {
            let mut json = verdict(&requirement, &times, frames, report);
            (json["name"], json["span"]) = (name.into(), text.span(span));
            all.push(json);
        }
    }
    all.into()
}

/// `times` are the names in its witness that are instants.
fn verdict(requirement: &Requirement, times: &[&str], frames: &Frames, report: &Report) -> Json {
    let instants = requirement.witness.iter().filter_map(|(name, value)| match value {
        Value::Exact(time) if times.contains(&name.as_str()) => Some((name, time)),
        _ => None,
    });
    let shows_at = match report.end() {
        End::Violation => Some(report.time()),
        _ => instants.clone().map(|(_, time)| time).max().or(Some(report.time())),
    };
    let frame = shows_at.filter(|_| requirement.verdict == Verdict::Violated).and_then(|time| frames.at(time));
    let witness = instants
        .map(|(name, time)| json!({ "name": name, "text": time, "time": time.to_f64(), "frame": frames.at(time) }));
    let (verdict, witness) = (requirement.verdict.name(), witness.collect::<Json>());
    json!({ "verdict": verdict, "text": requirement.to_string(), "witness": witness, "frame": frame })
}
