//! Runs the workloads' commands, checks their answers, and measures processes.

#[path = "../../tests/binary/header.rs"]
pub mod header;

use header::Check;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::time::Instant;
use wait4::Wait4;

const ROUNDS: usize = 3;
const MIB: f64 = (1 << 20) as f64;

pub struct Measurement {
    pub output: Output,
    pub cpu_seconds: f64,
    #[allow(dead_code, reason = "not every benchmark shows it")]
    pub wall_seconds: f64,
    pub peak_mib: f64,
}

/// The workloads that the command line names, or else all. `None` if it names another.
pub fn chosen(workloads: &[&'static str]) -> Option<Vec<&'static str>> {
    let names: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = names.iter().find(|name| !workloads.contains(&name.as_str())) {
        eprintln!("there is no workload `{unknown}`; there are {}", workloads.join(", "));
        return None;
    }
    Some(
        workloads
            .iter()
            .copied()
            .filter(|workload| names.is_empty() || names.iter().any(|name| name == workload))
            .collect(),
    )
}

/// Gives the wrong answers. `compare` runs each command that has a twin, given the twin's job.
pub fn check_workload(name: &str, compare: impl Fn(&Check, &str, Command) -> Output) -> Vec<String> {
    let (file, mut failures) = (format!("{name}.hl"), Vec::new());
    for check in header::checks(&fs::read_to_string(folder("workloads").join(&file)).unwrap()) {
        let mut ours = horolog(&check.arguments(&file));
        let output = match check.line("twin") {
            Some(job) => compare(&check, job, ours),
            None => measure(&mut ours).output,
        };
        let command = check.words.join(" ");
        failures.extend(check.failures(&output).iter().map(|failure| format!("{file}: {command}: {failure}")));
    }
    failures
}

pub fn conclude(failures: &[String]) -> ExitCode {
    failures.iter().for_each(|failure| eprintln!("wrong answer: {failure}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn print_row(job: &str, cells: [String; 7]) {
    println!("{job:<26}{}", cells.map(|cell| format!("{cell:>12}")).concat());
}

/// The commands take turns, so that a change in the machine's load falls on all of them.
pub fn best_of(commands: &mut [Command], cost: impl Fn(&Measurement) -> f64) -> Vec<Measurement> {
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

pub fn measure(command: &mut Command) -> Measurement {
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

pub fn horolog(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_horolog"));
    command.current_dir(folder("workloads")).args(arguments);
    command
}

pub fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(name)
}
