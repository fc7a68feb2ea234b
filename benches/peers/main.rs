//! Times each workload beside its hand-written twin in C, and prints the ratios.

mod timing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use timing::header::{self, Check};
use timing::{best_of, check_workload, chosen, conclude, folder, horolog, print_row};

const WORKLOADS: [&str; 5] = ["mm1", "tandem", "torus", "timers", "beaver"];

fn main() -> ExitCode {
    let Some(workloads) = chosen(&WORKLOADS) else { return ExitCode::FAILURE };
    println!("Rates are in millions of units of work to a second of CPU time.\n");
    print_row("", ["Horolog", "heap C", "calendar C", "of heap", "of best", "MiB", "C's MiB"].map(String::from));
    let failures: Vec<String> = workloads.iter().copied().flat_map(run_workload).collect();
    println!();
    if workloads.contains(&"torus") {
        print_wall_time("starting a million servers", &["run", "torus.hl", "--set", "W=1000", "--until", "0"]);
    }
    print_wall_time("a small model", &["run", "mm1.hl", "--until", "100"]);
    conclude(&failures)
}

/// Gives the wrong answers.
fn run_workload(name: &str) -> Vec<String> {
    let twins = build_twins(name);
    check_workload(name, |check, job, ours| compare(check, job, ours, &twins))
}

/// The one with a heap, and then any with a calendar.
fn build_twins(name: &str) -> Vec<PathBuf> {
    let source = folder("peers/c").join(format!("{name}.c"));
    let has_calendar = fs::read_to_string(&source).unwrap().contains("events.h");
    let variants = [("heap", "-UCALENDAR"), ("calendar", "-DCALENDAR")].into_iter().take(1 + usize::from(has_calendar));
    let build = |(variant, switch)| {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{variant}"));
        let mut cc = Command::new("cc");
        cc.args(["-O3", "-march=native", switch]).arg(&source).arg("-o").arg(&program).arg("-lm");
        assert!(cc.status().expect("a C compiler is installed as `cc`").success(), "{cc:?} failed");
        program
    };
    variants.map(build).collect()
}

/// Prints a row of the table, and gives Horolog's output.
fn compare(check: &Check, job: &str, ours: Command, twins: &[PathBuf]) -> Output {
    let mut commands = vec![ours];
    for twin in twins {
        commands.push(Command::new(twin));
        commands.last_mut().unwrap().args(job.split(' ').skip(1));
    }
    let mut theirs = best_of(&mut commands, |measurement| measurement.cpu_seconds);
    let ours = theirs.remove(0);

    let report = serde_json::from_slice(&ours.output.stdout).unwrap_or_default();
    let work = check.line("work").and_then(|path| header::value_at(&report, path)?.as_f64());
    let rate = work.unwrap_or(f64::NAN) / ours.cpu_seconds;
    let rates: Vec<f64> = theirs.iter().map(|twin| twins_work(&twin.output) / twin.cpu_seconds).collect();
    let best = rates.iter().copied().fold(0.0, f64::max);
    let millions = |rate: &f64| format!("{:.1}", rate / 1e6);
    let cells = [
        millions(&rate),
        millions(&rates[0]),
        rates.get(1).map_or("-".to_owned(), millions),
        format!("{:.2}", rate / rates[0]),
        format!("{:.2}", rate / best),
        format!("{:.0}", ours.peak_mib),
        format!("{:.0}", theirs[0].peak_mib),
    ];
    print_row(job, cells);
    ours.output
}

/// A twin's output starts with its count of work, as in `flips=333`.
fn twins_work(output: &Output) -> f64 {
    let text = String::from_utf8_lossy(&output.stdout);
    text.split(['=', ' ']).nth(1).and_then(|count| count.parse().ok()).unwrap_or_else(|| panic!("{output:?}"))
}

fn print_wall_time(what: &str, arguments: &[&str]) {
    let best = best_of(&mut [horolog(arguments)], |measurement| measurement.wall_seconds).remove(0);
    assert!(best.output.status.success(), "{:?}", best.output);
    println!("{what}: {:.1} ms, {:.0} MiB", best.wall_seconds * 1e3, best.peak_mib);
}
