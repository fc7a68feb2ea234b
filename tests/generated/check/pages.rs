//! Demands that a page changes nothing in its run, shows the engine's state, and agrees with itself.

use super::Failure;
use super::compare::{Floats, same};
use super::engines::FASTEST;
use super::variants::depends_on_room;
use crate::case::Case;
use crate::dice::Dice;
use crate::page::Page;
use crate::run::{self, Run};
use horolog::report::{End, Value};
use horolog::{Engine, Model, RunOptions, ViewOptions};
use serde_json::json;
use std::collections::BTreeMap;

const STEPS_TRIED: usize = 4;
/// More tokens than this in one place may go unlisted.
const MOST_LISTED: f64 = 1000.0;
/// The laws take time as the frames times the rows.
const MOST_FRAMES: usize = 600;

pub fn agree(model: &Model, case: &Case, reference: &Run) -> Result<(), Failure> {
    let is_bounded = case.options.until.is_some() || case.options.steps.is_some();
    if !is_bounded || depends_on_room(reference) || reference.report.end() == End::Interrupted {
        return Ok(());
    }
    let view = |engine, from_step| {
        let options = RunOptions { engine, ..case.options.clone() };
        let page = model.view(&options, &ViewOptions { from_step, ..ViewOptions::default() });
        let page = page.map_err(|error| Failure::new("the run has no page", error))?;
        let mut report = json!(page.report());
        report["message"] = reference.json["message"].clone();
        same("viewing changes the run", &reference.json, &report, Floats::Identical)?;
        Ok(Page::of(&page.html()))
    };
    let page = view(FASTEST, None)?;
    if reference.report.steps() == 0 || matches!(reference.report.end(), End::Fault(_)) {
        return Ok(());
    }

    let dice = Dice::new(case.options.seed);
    let from_step = 1 + dice.below(reference.report.steps() as usize) as u64;
    let window = view(Engine::Vm, Some(from_step))?;
    for page in [&page, &window] {
        let steps = page.column("frames", "steps");
        for _ in 0..STEPS_TRIED {
            let steps_taken = steps[dice.below(steps.len())];
            let frame = steps.partition_point(|&steps| steps < steps_taken);
            if frame > 0 {
                shows_the_state(
                    page,
                    frame,
                    model,
                    &RunOptions { steps: Some(steps_taken as u64), ..case.options.clone() },
                )?;
            }
        }
        tokens_add_up(page)?;
    }
    if case.options.warmup.is_none() { firings_add_up(&page) } else { Ok(()) }
}

fn shows_the_state(page: &Page, frame: usize, model: &Model, options: &RunOptions) -> Result<(), Failure> {
    let report = run::plain(model, options)?.report;
    // A run that ends early may not come to need a finer resolution.
    if report.time().to_string() != page.texts("frames", "time")[frame] {
        let time = page.texts("frames", "time")[frame].parse().unwrap_or(report.time().to_f64());
        let is_near = (time - report.time().to_f64()).abs() < 1e-4;
        return if is_near { Ok(()) } else { Err(Failure::new("a step is at another time", report.steps())) };
    }
    let (state, marking) = (page.state(frame as f64), page.marking(frame as f64));
    for (name, value) in report.state().iter() {
        let text = if let Value::Float(float) = value { float.to_string() } else { value.to_string() };
        if state.get(&name) != Some(&text) {
            let details = format!("after step {} {name} is {text}, not {:?}", report.steps(), state.get(&name));
            return Err(Failure::new("a page shows another state", details));
        }
    }
    match report.places().iter().find(|(name, place)| marking.get(name).unwrap_or(&0.0) != &(place.tokens as f64)) {
        Some((name, _)) => {
            Err(Failure::new("a page shows another marking", format!("{name}, step {}", report.steps())))
        }
        None => Ok(()),
    }
}

/// The listed tokens are those that are counted, leave in their order, and are lacking where the engine says so.
fn tokens_add_up(page: &Page) -> Result<(), Failure> {
    let (moves, times) = (page.rows("moves", ["frame", "place", "tokens"]), page.texts("frames", "time"));
    if moves.iter().any(|[.., tokens]| *tokens > MOST_LISTED) {
        return Ok(());
    }
    let tokens = page.rows("tokens", ["frame", "place", "claimed", "left", "order"]);
    let doings = page.rows("doings", ["frame", "node", "status"]);
    let has_attributes = |place: f64| page.0["nodes"][place as usize]["attributes"] != json!([]);
    for frame in 0..times.len().min(MOST_FRAMES) {
        let (at, is_settled) = (frame as f64, times.get(frame + 1).is_some_and(|next| *next != times[frame]));
        let is_over = |since: f64| 0.0 <= since && since <= at;
        let present: Vec<_> = tokens.iter().filter(|[came, _, _, left, _]| is_over(*came) && !is_over(*left)).collect();
        let ready = |of: f64| present.iter().filter(move |[_, place, claimed, ..]| *place == of && !is_over(*claimed));
        for (place, length) in latest(&moves, at).filter(|(place, _)| has_attributes(*place)) {
            if present.iter().filter(|token| token[1] == place).count() as f64 != length {
                return Err(Failure::new(
                    "a page lists other tokens than it counts",
                    format!("node {place}, frame {at}"),
                ));
            }
        }
        for &[_, place, _, _, order] in tokens.iter().filter(|token| token[2] == at && frame > 0) {
            if ready(place).any(|&&[came, .., other]| came < at && other < order) {
                return Err(Failure::new("a token is claimed out of its order", format!("node {place}, frame {at}")));
            }
        }
        for (node, status) in latest(&doings, at).filter(|_| is_settled) {
            let (text, place) =
                (page.text("statuses", status, "text"), &page.0["statuses"][status as usize]["places"][0]);
            if text.starts_with("needs a ready token") && ready(place.as_f64().unwrap()).next().is_some() {
                return Err(Failure::new("a reason is false", format!("node {node} {text}, frame {at}")));
            }
        }
    }
    Ok(())
}

/// Of rows of a frame, a node and a number: the last number of each node, up to a frame.
fn latest(rows: &[[f64; 3]], at: f64) -> impl Iterator<Item = (f64, f64)> {
    let past = rows.iter().take_while(|row| row[0] <= at).map(|&[_, node, number]| (node as u32, number));
    past.collect::<BTreeMap<_, _>>().into_iter().map(|(node, number)| (node.into(), number))
}

fn firings_add_up(page: &Page) -> Result<(), Failure> {
    let firings = page.rows("firings", ["transition", "outcome", "frame", "ripe", "ended"]);
    let is_in_order = |&[_, _, frame, ripe, ended]: &[f64; 5]| {
        ripe < 0.0 && ended < 0.0 || frame <= ripe && (ended < 0.0 || ripe <= ended)
    };
    if !firings.iter().all(is_in_order) || !firings.is_sorted_by_key(|firing| firing[2]) {
        return Err(Failure::new("the phases of firings are out of order", ""));
    }
    for (name, figures) in page.0["report"]["transitions"].as_object().unwrap() {
        let own = || firings.iter().filter(|firing| page.text("nodes", firing[0], "name") == name);
        let count = |outcome| own().filter(|firing| firing[1] == outcome).count();
        if figures["firings"] != count(1.0) + count(2.0)
            || figures["interruptions"].as_u64().unwrap_or(0) != count(2.0) as u64
        {
            return Err(Failure::new("a page has other firings than its report", name));
        }
    }
    Ok(())
}
