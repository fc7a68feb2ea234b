//! Times each workload beside its hand-written twin in C, and prints the ratios.

#[path = "../../tests/binary/header.rs"]
mod header;

use header::Check;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::time::Instant;
use wait4::Wait4;

const WORKLOADS: [&str; 5] = ["mm1", "tandem", "torus", "timers", "beaver"];
const ROUNDS: usize = 3;
const MIB: f64 = (1 << 20) as f64;

struct Measurement {
    output: Output,
    cpu_seconds: f64,
    wall_seconds: f64,
    peak_mib: f64,
}

fn main() -> ExitCode {
    let names: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = names.iter().find(|name| !WORKLOADS.contains(&name.as_str())) {
        eprintln!("there is no workload `{unknown}`; there are {}", WORKLOADS.join(", "));
        return ExitCode::FAILURE;
    }
    let wanted = |workload: &&str| names.is_empty() || names.iter().any(|name| name == workload);
    println!("Rates are in millions of units of work to a second of CPU time.\n");
    print_row("", ["Horolog", "heap C", "calendar C", "of heap", "of best", "MiB", "C's MiB"].map(String::from));
    let failures: Vec<String> = WORKLOADS.into_iter().filter(wanted).flat_map(run_workload).collect();
    println!();
    if wanted(&"torus") {
        print_wall_time("starting a million servers", &["run", "torus.hl", "--set", "W=1000", "--until", "0"]);
    }
    print_wall_time("a small model", &["run", "mm1.hl", "--until", "100"]);
    failures.iter().for_each(|failure| eprintln!("wrong answer: {failure}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Gives the wrong answers.
fn run_workload(name: &str) -> Vec<String> {
    let (file, twins) = (format!("{name}.hl"), build_twins(name));
    let mut failures = Vec::new();
    for check in header::checks(&fs::read_to_string(folder("workloads").join(&file)).unwrap()) {
        let mut ours = horolog(&check.arguments(&file));
        let output = match check.line("twin") {
            Some(job) => compare(&check, job, ours, &twins),
            None => measure(&mut ours).output,
        };
        let command = check.words.join(" ");
        failures.extend(check.failures(&output).iter().map(|failure| format!("{file}: {command}: {failure}")));
    }
    failures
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

fn print_row(job: &str, cells: [String; 7]) {
    println!("{job:<26}{}", cells.map(|cell| format!("{cell:>12}")).concat());
}

fn print_wall_time(what: &str, arguments: &[&str]) {
    let best = best_of(&mut [horolog(arguments)], |measurement| measurement.wall_seconds).remove(0);
    assert!(best.output.status.success(), "{:?}", best.output);
    println!("{what}: {:.1} ms, {:.0} MiB", best.wall_seconds * 1e3, best.peak_mib);
}

/// The commands take turns, so that a change in the machine's load falls on all of them.
fn best_of(commands: &mut [Command], cost: impl Fn(&Measurement) -> f64) -> Vec<Measurement> {
    let mut best: Vec<Measurement> = commands.iter_mut().map(measure).collect();
    for _ in 1..ROUNDS {
        for (best, command) in best.iter_mut().zip(&mut *commands) {
            let next = measure(command);
            if cost(&next) < cost(best) {
                *best = next;
            }
        }
    }
    best
}

fn measure(command: &mut Command) -> Measurement {
    let start = Instant::now();
    // Messages are short, so they can wait in their pipe until the result has been read.
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    child.stdout.take().unwrap().read_to_end(&mut stdout).unwrap();
    child.stderr.take().unwrap().read_to_end(&mut stderr).unwrap();
    let used = child.wait4().unwrap();
    Measurement {
        output: Output { status: used.status, stdout, stderr },
        cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        wall_seconds: start.elapsed().as_secs_f64(),
        peak_mib: used.rusage.maxrss as f64 / MIB,
    }
}

fn horolog(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_horolog"));
    command.current_dir(folder("workloads")).args(arguments);
    command
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(name)
}
