//! Times monitors, the general procedure, the checking of a log and the writing of a trace.

mod log;
#[path = "../peers/timing.rs"]
#[expect(dead_code, reason = "these models state no answers")]
mod timing;

use serde_json::Value;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, ExitCode};
use timing::{Measurement, best_of, chosen, conclude, folder, horolog};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
/// Is given a folder for its files.
type Section = fn(&Path) -> Outcome;

const SECTIONS: [(&str, Section); 4] =
    [("monitors", monitors), ("general", general), ("log", log::check_a_log), ("traces", traces)];
const STEPS: u64 = 10_000_000;
const BAKERY: &str = "../../tests/cases/logic/bakery.hl";
/// Each of three processes changes `n` and `cs` twice in a round.
const CHANGES_A_ROUND: u64 = 12;

fn main() -> ExitCode {
    let Some(names) = chosen(&SECTIONS.map(|(name, _)| name)) else { return ExitCode::FAILURE };
    println!("Times are CPU times, start-up included, and the best of three.");
    let mut failures = Vec::new();
    for (name, section) in SECTIONS.iter().filter(|(name, _)| names.contains(name)) {
        println!();
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"));
        let outcome = scratch.map_err(Into::into).and_then(|scratch| section(scratch.path()));
        failures.extend(outcome.err().map(|error| format!("{name}: {error}")));
    }
    conclude(&failures)
}

fn monitors(_: &Path) -> Outcome {
    println!("A bounded-response property over {STEPS} steps");
    print_row("", ["ns a step", "with it", "more", "MiB", "with it", "at a tenth"].map(String::from));
    for name in ["handshake", "queue", "clients"] {
        let (model, property) = (format!("{name}.hl"), format!("{name}-response.hl"));
        let run = |files: &[&str], steps: u64| run(&[files, &["--steps", &steps.to_string()]].concat());
        let both = [model.as_str(), &property];
        let runs = fastest([run(&[&model], STEPS), run(&both, STEPS), run(&both, STEPS / 10)]);
        for one in &runs {
            // The last request of a run that is cut short may be unanswered.
            let report = report(one)?;
            require(&report, "holds").or_else(|_| require(&report, "pending"))?;
        }
        let step = |at: usize| format!("{:.1}", runs[at].cpu_seconds * 1e9 / STEPS as f64);
        let memory = |at: usize| format!("{:.1}", runs[at].peak_mib);
        let more = format!("{:.0}%", 100.0 * (runs[1].cpu_seconds / runs[0].cpu_seconds - 1.0));
        print_row(name, [step(0), step(1), more, memory(0), memory(1), memory(2)]);
    }
    Ok(())
}

fn general(_: &Path) -> Outcome {
    println!("The Bakery's two properties, with --no-monitors");
    print_row("changes", ["seconds", "µs a change", "MiB"].map(String::from));
    let sizes = [100_000u64, 1_000_000];
    let rounds = |changes: u64| format!("Rounds={}", changes.div_ceil(CHANGES_A_ROUND));
    let runs = fastest(sizes.map(|changes| run(&[BAKERY, "--no-monitors", "--set", &rounds(changes)])));
    for (changes, one) in sizes.iter().zip(&runs) {
        require(&report(one)?, "holds")?;
        let cells = [one.cpu_seconds, one.cpu_seconds * 1e6 / *changes as f64, one.peak_mib];
        print_row(&changes.to_string(), cells.map(|cell| format!("{cell:.2}")));
    }
    Ok(())
}

fn traces(scratch: &Path) -> Outcome {
    println!("A CSV trace of {STEPS} steps of the handshake, in millions of rows a second, the run counted");
    let path = scratch.join("trace.csv");
    for (kind, declarations) in [("every change", &[][..]), ("declared columns", &["handshake-trace.hl"])] {
        let mut command = run(&["handshake.hl", "--steps", &STEPS.to_string()]);
        command.args(declarations).arg("--trace").arg(&path);
        let best = fastest([command]).remove(0);
        report(&best)?;
        let rows = BufReader::new(File::open(&path)?).split(b'\n').count() - 1;
        println!("  {kind}, {rows} rows: {:.2}", rows as f64 / best.cpu_seconds / 1e6);
    }
    Ok(())
}

fn run(arguments: &[&str]) -> Command {
    let mut command = horolog(&["run", "--json"]);
    command.current_dir(folder("requirements")).args(arguments);
    command
}

fn fastest<const N: usize>(mut commands: [Command; N]) -> Vec<Measurement> {
    best_of(&mut commands, |measurement| measurement.cpu_seconds)
}

fn report(Measurement { output, .. }: &Measurement) -> Outcome<Value> {
    match output.status.code() {
        Some(0 | 1) => Ok(serde_json::from_slice(&output.stdout)?),
        _ => Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)).into()),
    }
}

/// That each requirement has this verdict.
fn require(report: &Value, verdict: &str) -> Outcome {
    let mut requirements = report["requirements"].as_object().into_iter().flatten();
    let wrong = requirements.find(|(_, requirement)| requirement["verdict"] != verdict);
    wrong.map_or(Ok(()), |(name, requirement)| Err(format!("`{name}` is {requirement}").into()))
}

fn print_row<const N: usize>(name: &str, cells: [String; N]) {
    println!("  {name:<12}{}", cells.map(|cell| format!("{cell:>13}")).concat());
}
