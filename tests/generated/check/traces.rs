//! Demands the same traces however a model is run, and that they change nothing and end in the report's state.

use super::Failure;
use super::compare::{Floats, same};
use super::engines::FASTEST;
use super::variants::depends_on_room;
use crate::case::Case;
use crate::run::{self, Run};
use horolog::{Engine, Model, RunOptions};
use serde_json::{Map, Value};

const MOST_COLUMNS: usize = 8;

pub fn agree(model: &Model, case: &Case, reference: &Run) -> Result<(), Failure> {
    // Through text, as the trace goes, since reading a `Float` may change its last bit.
    let state: Map<String, Value> = serde_json::from_str(&reference.json["state"].to_string()).expect("an object");
    let events = events(model, case, reference)?;
    let written = events.iter().filter(|event| event["event"] == "initial" || event["event"] == "write");
    let last = written.map(|event| (event["name"].as_str().unwrap_or_default().to_owned(), event["value"].clone()));
    ends_in(&state, &last.collect())?;

    let columns: Vec<_> = state.keys().filter(|name| !name.contains(['(', '.'])).take(MOST_COLUMNS).cloned().collect();
    if columns.is_empty() || depends_on_room(reference) {
        return Ok(());
    }
    let variant = case.with(&format!("trace Spare: {}", columns.join(", ")));
    let model = Model::from_text(variant.text()).map_err(|error| Failure::new("a trace is refused", error))?;
    let last = self::events(&model, &variant, reference)?.pop().and_then(|row| row["values"].as_object().cloned());
    ends_in(&state.into_iter().filter(|(name, _)| columns.contains(name)).collect(), &last.unwrap_or_default())
}

fn ends_in(state: &Map<String, Value>, last: &Map<String, Value>) -> Result<(), Failure> {
    match state.iter().find(|(name, value)| last.get(*name) != Some(value)) {
        Some((name, value)) => {
            Err(Failure::new("a trace ends in another state", format!("{name} is {value}, not {:?}", last.get(name))))
        }
        None => Ok(()),
    }
}

/// Those of the trace in JSON Lines.
fn events(model: &Model, case: &Case, reference: &Run) -> Result<Vec<Value>, Failure> {
    let folder = tempfile::tempdir().expect("a folder");
    let traces = ["trace.csv", "trace.jsonl"].map(|name| folder.path().join(name));
    let written = |engine, optimise| {
        let run = run::plain(model, &RunOptions { engine, optimise, traces: traces.to_vec(), ..case.options.clone() })?;
        same("tracing changes the run", &reference.json, &run.json, Floats::Identical)?;
        Ok(traces.each_ref().map(|trace| std::fs::read_to_string(trace).expect("a trace is text")))
    };
    let (plain, fast) = (written(Engine::Vm, false)?, written(FASTEST, true)?);
    if plain != fast {
        let [plain, fast] = [plain.concat(), fast.concat()];
        let first = plain.lines().zip(fast.lines()).find(|(plain, fast)| plain != fast);
        return Err(Failure::new("the optimiser or the JIT changes a trace", format!("{first:?}")));
    }
    plain[1]
        .lines()
        .map(|line| serde_json::from_str(line).map_err(|_| Failure::new("a line is no JSON", line)))
        .collect()
}
