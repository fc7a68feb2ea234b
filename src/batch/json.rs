//! Serialises a batch in the shape that `--json` prints.

use super::{Batch, Faults, Point, Probability, Statistics};
use horolog_vm::report::sheet::Kind;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;

/// A list or a map that is made as it is written.
struct Listed<F>(F);
struct Mapped<F>(F);

/// The statistics of a point with so many runs.
struct OfRuns(Statistics, u64);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Listed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

impl<F: Fn() -> I, I: Iterator<Item = (K, V)>, K: Serialize, V: Serialize> Serialize for Mapped<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0())
    }
}

impl Serialize for Batch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("complete", &self.is_complete())?;
        map.serialize_entry("seed", &self.ledger.plan.run.seed)?;
        if let Some(shard) = self.shard() {
            map.serialize_entry("shard", &shard.to_string())?;
        }
        map.serialize_entry("points", &Listed(|| self.points()))?;
        map.end()
    }
}

impl Serialize for Point<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut map, runs) = (serializer.serialize_map(None)?, self.runs());
        map.serialize_entry("params", &Mapped(|| self.params()))?;
        map.serialize_entry("runs", &runs)?;
        map.serialize_entry("bounds", &self.account().tally.bounds)?;
        if let Some(is_precise) = self.is_precise() {
            map.serialize_entry("precise", &is_precise)?;
        }
        map.serialize_entry("stopped", &self.stopped())?;
        for kind in Kind::ALL {
            let rows = || self.rows.iter().filter(|row| row.0 == kind).map(|row| (&row.1, OfRuns(row.2.clone(), runs)));
            map.serialize_entry(kind.section(), &Mapped(rows))?;
        }
        map.serialize_entry("requirements", &self.requirements())?;
        if let Some(Faults { count, runs, kind, message, place }) = self.faults() {
            let faults = json!({ "count": count, "runs": runs, "first_run": runs.first(), "kind": kind, "message": message, "where": place });
            map.serialize_entry("faults", &faults)?;
        }
        map.end()
    }
}

impl Serialize for OfRuns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut map, mut key) = (serializer.serialize_map(None)?, String::new());
        for (name, estimate) in &self.0.figures {
            map.serialize_entry(name, &estimate.map(|estimate| estimate.mean))?;
            key.clear();
            key.extend([name, "_"].into_iter().filter(|_| *name != "mean"));
            let (stem, runs) = (key.len(), estimate.map_or(0, |estimate| estimate.runs));
            key.push_str("ci95");
            map.serialize_entry(&key, &estimate.and_then(|estimate| estimate.interval))?;
            if runs != self.1 {
                key.replace_range(stem.., "runs");
                map.serialize_entry(&key, &runs)?;
            }
        }
        map.end()
    }
}

impl Serialize for Probability {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("violated", &self.violated)?;
        map.serialize_entry("pending", &self.pending)?;
        map.serialize_entry("probability", &self.probability)?;
        map.serialize_entry("ci95", &self.interval)?;
        map.serialize_entry("first_run", &self.first_run)?;
        map.end()
    }
}
