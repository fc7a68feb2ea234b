//! What a batch costs beyond the steps of its runs, through the command line.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../peers/timing.rs"]
mod timing;

use serde_json::Value;
use std::process::Command;
use timing::{Measurement, best_of, horolog};

/// A name, and the command without its model.
type Side = (&'static str, &'static str);

const COMPARISONS: &[(&str, Side, Side)] = &[
    (
        "short",
        ("one run of 10^8 events", "run --steps 1e8"),
        ("10^6 runs of 100", "batch --steps 100 --runs 1e6 --jobs 1"),
    ),
    (
        "cores",
        ("one thread", "batch --steps 1e4 --runs 1e4 --jobs 1"),
        ("two", "batch --steps 1e4 --runs 1e4 --jobs 2"),
    ),
    (
        "sweep",
        ("10^5 runs of 1,000 events", "batch --steps 1000 --runs 1e5 --jobs 1 --set lambda=0.85"),
        ("at 1,000 points", "batch --steps 1000 --runs 100 --jobs 1 --vary lambda=0.8001..0.9:0.0001"),
    ),
    (
        "rows",
        ("10^6 runs of 100 events", "batch --steps 100 --runs 1e6 --jobs 1"),
        ("with a CSV row each", "batch --steps 100 --runs 1e6 --jobs 1 --each-run --out OUT"),
    ),
];

fn main() {
    let Some(chosen) = timing::chosen(&COMPARISONS.iter().map(|(name, ..)| *name).collect::<Vec<_>>()) else { return };
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("runs.csv");
    let command = |(_, words): Side| -> Command {
        let words = words.split(' ').map(|word| if word == "OUT" { out.to_str().unwrap() } else { word });
        horolog(&words.chain(["../batch/queue.hl", "--json"]).collect::<Vec<_>>())
    };
    println!("{:<30}{:>12}{:>12}{:>12}{:>12}", "", "M events/s", "seconds", "MiB", "ratio");
    for &(name, first, second) in COMPARISONS.iter().filter(|(name, ..)| chosen.contains(name)) {
        let seconds = |one: &Measurement| if name == "cores" { one.wall_seconds } else { one.cpu_seconds };
        let measured = best_of(&mut [command(first), command(second)], seconds);
        let rates: Vec<_> = measured.iter().map(|one| events(one) / seconds(one) / 1e6).collect();
        for (((label, _), one), rate) in [first, second].iter().zip(&measured).zip(&rates) {
            println!("{label:<30}{rate:>12.1}{:>12.2}{:>12.1}{:>12.2}", seconds(one), one.peak_mib, rate / rates[0]);
        }
    }
}

/// The firings that the result reports.
fn events(measurement: &Measurement) -> f64 {
    let result: Value = serde_json::from_slice(&measurement.output.stdout).unwrap();
    let of = |report: &Value| {
        let firings = report["transitions"].as_object().unwrap().values().map(|row| row["firings"].as_f64().unwrap());
        firings.sum::<f64>() * report["runs"].as_f64().unwrap_or(1.0)
    };
    result["points"].as_array().map_or_else(|| of(&result), |points| points.iter().map(of).sum())
}
