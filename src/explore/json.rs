//! Serialises an exploration in the shape that `--json` prints.

use super::{Bound, Bounds, Counterexample, End, Exploration, Step, Verdict};
use crate::report::Exact;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;

impl Serialize for Exploration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("complete", &self.is_complete())?;
        map.serialize_entry("end", self.end.name())?;
        map.serialize_entry("method", self.method.name())?;
        map.serialize_entry("states", &self.coverage.states)?;
        map.serialize_entry("edges", &self.coverage.edges)?;
        map.serialize_entry("symmetry", &self.symmetric)?;
        map.serialize_entry("deadlock", &self.deadlock)?;
        map.serialize_entry("requirements", &self.requirements())?;
        map.serialize_entry("bounds", &self.bounds())?;
        if let Some(Counterexample { steps, report, .. }) = &self.counterexample {
            if let Some(fault) = report.fault_entries().filter(|_| matches!(self.end, End::Fault(_))) {
                map.serialize_entry("fault", &fault)?;
            }
            let shows = if self.shows_deadlock() { "deadlock" } else { self.end.name() };
            map.serialize_entry("counterexample", &Shown { shows, time: report.time(), steps })?;
        }
        map.end()
    }
}

#[derive(serde::Serialize)]
struct Shown<'a> {
    shows: &'a str,
    time: &'a Exact,
    steps: &'a [Step],
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("verdict", self.name())])
    }
}

impl Serialize for Bounds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let values = [&self.min, &self.max].into_iter().zip(self.words()).map(|(bound, word)| match bound {
            Bound::Float(float) => json!(float),
            _ => json!(word),
        });
        serializer.collect_map(["min", "max"].into_iter().zip(values))
    }
}
