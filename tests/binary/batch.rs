//! What only the command does with a batch: its files, its hints, and going on after a kill.

use crate::command::{horolog, output};
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

const CLOCK: &str = "param Mean = 1  main loop { wait exponential(mean: Mean); observe gap := uniform(0, Mean) }";

fn folder_with(model: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my model.hl"), model).unwrap();
    folder
}

/// The exit status, the result and the messages.
fn call(folder: &Path, command: &str) -> (i32, String, String) {
    let words = shlex::split(command).unwrap();
    let done = output(&mut horolog(folder, &words.iter().map(String::as_str).collect::<Vec<_>>()));
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn the_hints_repeat_the_failing_runs() {
    let folder = folder_with(
        "param Most = 1  var x: Int = 1  main { x := randint(0, Most); observe y := 6 div x }  invariant Low: x < 9",
    );
    let (status, _, messages) = call(folder.path(), "batch 'my model.hl' --vary Most=9 --seed 3 --until 1/3");
    assert_eq!(status, 3);
    let hints = messages.lines().filter_map(|line| line.split_once("to see it: horolog "));
    assert_eq!(hints.map(|(_, command)| call(folder.path(), command).0).collect::<Vec<_>>(), [3, 1]);
}

#[test]
fn a_table_has_a_row_for_each_point_or_run() {
    let folder =
        folder_with("const One = 1  param A = 1  param runs = 0  main observe x := A  invariant Fine: true  report x");
    let table = |flags: &str| {
        assert_eq!(call(folder.path(), &format!("batch 'my model.hl' --runs 2 --out t.csv {flags}")).0, 0);
        fs::read_to_string(folder.path().join("t.csv")).unwrap()
    };
    let points = table("--vary A=0.5,1/4 --vary runs=7");
    assert!(points.starts_with("A,params.runs,runs,faults,x.count,x.count.low,x.count.high,x.mean,"), "{points}");
    assert!(points.lines().nth(2).unwrap().starts_with("0.25,7,2,0,1,1,1,0.25,0.25,0.25,,,,"), "{points}");
    assert_eq!(
        table("--vary A=-One --each-run"),
        "A,run,end,time,steps,x.count,x.mean,x.sd,x.min,x.max,Fine.verdict\n\
         '-One,0,quiescent,0,1,1,-1,,-1,-1,holds\n\
         '-One,1,quiescent,0,1,1,-1,,-1,-1,holds\n"
    );
}

#[test]
fn a_bad_output_is_refused_before_the_work() {
    let folder = folder_with(CLOCK);
    for out in ["missing/t.csv", "t.txt", "'my model.hl' --shard 1/2"] {
        let (status, _, message) = call(folder.path(), &format!("batch 'my model.hl' --until 1e15 --out {out}"));
        assert!(status == 2 && message.contains("cannot write"), "{message}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

/// Kills a batch that could not end in years, once the folder of its work is ready.
fn kill_after(folder: &Path, arguments: &[&str], is_ready: impl Fn(&Path) -> bool) {
    let mut child = horolog(folder, arguments).stderr(Stdio::null()).spawn().unwrap();
    while !is_ready(&folder.join("t.csv.progress")) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_killed_batch_keeps_its_runs() {
    let folder = folder_with(CLOCK);
    let runs_in = |work: &Path| horolog::Batch::read(work.join("tally")).map_or(0, |saved| saved.runs());
    let arguments = ["batch", "my model.hl", "--until", "10", "--runs", "1e12", "--jobs", "1", "--out", "t.csv"];
    kill_after(folder.path(), &arguments, |work| runs_in(work) > 100);
    let kept = runs_in(&folder.path().join("t.csv.progress"));
    kill_after(folder.path(), &arguments, |work| {
        assert!(runs_in(work) >= kept);
        runs_in(work) > kept
    });
    assert!(!folder.path().join("t.csv").exists());
}

#[test]
fn a_killed_batch_keeps_the_state_of_a_long_run() {
    let folder = folder_with(CLOCK);
    let arguments = ["batch", "my model.hl", "--until", "1e11", "--runs", "1", "--out", "t.csv"];
    kill_after(folder.path(), &arguments, |work| work.join("run-0-0").exists());
    let (status, _, messages) = call(folder.path(), "run 'my model.hl' --resume t.csv.progress/run-0-0 --steps 1");
    assert!(status == 0 && messages.contains("may not pass through its state"), "{messages}");
}
