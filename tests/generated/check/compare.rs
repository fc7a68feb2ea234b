//! Finds the first difference between two reports.

use super::Failure;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Floats {
    Identical,
    /// Sums taken in other units round otherwise.
    Close,
}

pub fn same(kind: &'static str, expected: &Value, found: &Value, floats: Floats) -> Result<(), Failure> {
    let Some(difference) = difference("", expected, found, floats) else { return Ok(()) };
    let [first, second] = [expected, found].map(|report| {
        format!(
            "{} at {} after {} steps {}",
            report["end"], report["time"], report["steps"], report["fault"]["message"]
        )
    });
    Err(Failure::new(kind, format!("{difference}\nexpected: {first}\nfound:    {second}")))
}

fn difference(path: &str, expected: &Value, found: &Value, floats: Floats) -> Option<String> {
    if let (Value::Object(first), Value::Object(second)) = (expected, found) {
        return first.keys().chain(second.keys()).find_map(|key| match (first.get(key), second.get(key)) {
            (Some(first), Some(second)) => difference(&format!("{path}/{key}"), first, second, floats),
            _ => Some(format!("only one report has {path}/{key}")),
        });
    }
    let close = |(a, b): (f64, f64)| (a - b).abs() <= tolerance(path) * a.abs().max(b.abs()).max(1.0);
    let excused =
        floats == Floats::Close && expected.is_f64() && expected.as_f64().zip(found.as_f64()).is_some_and(close);
    (expected != found && !excused).then(|| format!("{path} is {found}, not {expected}"))
}

fn tolerance(path: &str) -> f64 {
    match path.rsplit('/').next() {
        // Each is within 1% of the truth, and the last bit of a sample can decide on which side.
        Some("p50" | "p90" | "p99") => 0.021,
        // The root of a difference of squares keeps half their digits.
        Some("sd") => 1e-6,
        _ => 1e-9,
    }
}
