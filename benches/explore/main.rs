//! Times each search beside the same one in SPIN or TChecker, and prints the ratios.

#[path = "../peers/timing.rs"]
mod timing;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use timing::header;
use timing::{best_of, check_workload, chosen, conclude, folder, print_row};

const WORKLOADS: [&str; 4] = ["philosophers", "kanban", "fischer", "csma"];

fn main() -> ExitCode {
    let Some(workloads) = chosen(&WORKLOADS) else { return ExitCode::FAILURE };
    println!("Times are in seconds of CPU time. The ratios are the peer's figure over Horolog's.\n");
    print_row("", ["states", "Horolog", "peer", "ratio", "MiB", "peer's MiB", "ratio"].map(String::from));
    let check = |name| check_workload(name, |_, job, ours| compare(job, ours));
    conclude(&workloads.into_iter().flat_map(check).collect::<Vec<_>>())
}

/// Prints a row of the table, and gives Horolog's output. A job is a peer, a model and its size.
fn compare(job: &str, ours: Command) -> Output {
    let [peer, model, size] = job.split(' ').collect::<Vec<_>>()[..] else { panic!("`{job}` is not a job") };
    let place = Path::new(env!("CARGO_TARGET_TMPDIR")).join(job.replace(' ', "-"));
    fs::create_dir_all(&place).unwrap();
    let twin = if peer == "pan" { pan(&place, model, size) } else { tchecker(&place, model, size) };
    let mut commands: Vec<_> = [ours].into_iter().chain(twin).collect();
    let mut measured = best_of(&mut commands, |measurement| measurement.cpu_seconds).into_iter();
    let (ours, theirs) = (measured.next().unwrap(), measured.next());

    let report = serde_json::from_slice(&ours.output.stdout).unwrap_or_default();
    let states = header::value_at(&report, "states").map_or("-".to_owned(), ToString::to_string);
    if let Some(theirs) = &theirs {
        let agreement = if peer == "pan" { format!(" {states} ") } else { "REACHABLE false".to_owned() };
        assert!(String::from_utf8_lossy(&theirs.output.stdout).contains(&agreement), "{job}: {:?}", theirs.output);
    }
    let cells = |ours: f64, theirs: Option<f64>, places: usize| {
        let [theirs, ratio] = theirs.map_or(["-"; 2].map(String::from), |theirs| {
            [format!("{theirs:.places$}"), format!("{:.2}", theirs / ours)]
        });
        [format!("{ours:.places$}"), theirs, ratio]
    };
    let [time, their_time, speed] = cells(ours.cpu_seconds, theirs.as_ref().map(|theirs| theirs.cpu_seconds), 2);
    let [memory, their_memory, thrift] = cells(ours.peak_mib, theirs.as_ref().map(|theirs| theirs.peak_mib), 0);
    print_row(job, [states, time, their_time, speed, memory, their_memory, thrift]);
    ours.output
}

fn pan(place: &Path, model: &str, size: &str) -> Option<Command> {
    let spin = installed("spin")?;
    fs::write(place.join("twin.pml"), twin_text("promela.py", model, size)).unwrap();
    succeed(Command::new(spin).current_dir(place).args(["-a", "twin.pml"]));
    succeed(Command::new("cc").current_dir(place).args("-O2 -w -DSAFETY -DNOREDUCE -DBFS -o pan pan.c".split(' ')));
    let mut pan = Command::new(place.join("pan"));
    pan.current_dir(place).args(["-n", "-w24"]);
    Some(pan)
}

fn tchecker(place: &Path, model: &str, size: &str) -> Option<Command> {
    let mut reach = Command::new(installed("tck-reach")?);
    let text = twin_text("tchecker.py", model, size);
    fs::write(place.join("twin.tck"), &text).unwrap();
    let labels = text.lines().find_map(|line| line.strip_prefix("# labels ")).expect("it names its bad states");
    reach.current_dir(place).args(["-a", "covreach", "-s", "bfs", "-l", labels, "twin.tck"]);
    Some(reach)
}

fn twin_text(script: &str, model: &str, size: &str) -> String {
    succeed(Command::new("python3").arg(folder("explore").join(script)).args([model, size]))
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn installed(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}
