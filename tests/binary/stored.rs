//! Replays and checkpoints as files: their inputs, their faults, and what else a run writes beside them.

use crate::cli::Folder;
use std::fs;

const COUNTER: &str = "var n: Int = 0\nmain loop { n := n + randint(1, 3) after [1, 2]; observe seen := n }";

impl Folder {
    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn store(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }
}

#[test]
fn a_long_run_has_a_small_replay_and_parts_at_its_very_step() {
    let folder = Folder::with("var n: Int = 0\nmain loop n := n + 1 after 1");
    let (report, _) = folder.expect("run model.hl --steps 100000 --record f", 0);
    assert!(folder.bytes("f").len() < 1000);
    assert_eq!(folder.expect("run model.hl --replay f", 0), (report, String::new()));
    folder.store("model.hl", "var n: Int = 0\nmain loop n := (if n = 77776 then 0 else n + 1) after 1");
    folder.expect_refusal("run model.hl --replay f --trace t.csv", "at time 77777: now agent `main` sets `n` to 0");
    assert!(!folder.0.path().join("t.csv").exists());
}

#[test]
fn a_replay_ends_where_its_violation_was() {
    let folder = Folder::with(format!("{COUNTER}\ninvariant Small: n < 30"));
    let (report, _) = folder.expect("run model.hl --record f --json", 1);
    assert_eq!(folder.expect("run model.hl --replay f --json", 1).0, report);
    folder.store("model.hl", COUNTER);
    let reports = [report, folder.expect("run model.hl --replay f --json", 0).0];
    let [recorded, replayed] = reports.map(|report| serde_json::from_str::<serde_json::Value>(&report).unwrap());
    assert_eq!((&replayed["steps"], &replayed["state"]), (&recorded["steps"], &recorded["state"]));
}

#[test]
fn a_mended_fault_parts_from_its_replay() {
    let folder = Folder::with("var n: Int = 3; var m: Int = 0\nmain loop { n := n - 1 after 1; m := 6 div n }");
    folder.expect("run model.hl --record f", 3);
    folder.expect("run model.hl --replay f", 3);
    folder.store("model.hl", "var n: Int = 3; var m: Int = 0\nmain loop { n := n - 1 after 1; m := 6 div max(n, 1) }");
    folder.expect_refusal("run model.hl --replay f", "at time 3: now agent `main` sets `m` to 6");
}

#[test]
fn inputs_are_part_of_the_run() {
    let model = "external level: Int\nvar sum: Int = 0\nmain loop sum := sum + level after 1";
    let folder = Folder::with(model);
    folder.store("in.csv", "time,level\n0,1\n3,5\n6,2\n9,7\n");
    let (whole, _) = folder.expect("run model.hl --input in.csv --until 12 --record f", 0);
    folder.expect("run model.hl --input in.csv --until 4 --checkpoint c", 0);
    assert_eq!(folder.expect("run model.hl --resume c --until 12", 0), (whole.clone(), String::new()));
    assert_eq!(folder.expect("run model.hl --replay f", 0).0, whole);

    fs::rename(folder.0.path().join("in.csv"), folder.0.path().join("moved.csv")).unwrap();
    folder.expect_refusal("run model.hl --replay f", "that run read the input `in.csv`");
    folder.store("model.hl", format!("{model}\nconst Unused: Int = 1"));
    assert_eq!(folder.expect("run model.hl --replay f --input moved.csv", 0).0, whole);
    folder.store("model.hl", model);
    folder.store("in.csv", "time,level\n0,1\n3,5\n6,2\n9,8\n");
    for call in ["run model.hl --replay f", "run model.hl --resume c"] {
        folder.expect_refusal(call, "the input `in.csv` does not hold what that run read");
    }
}

#[test]
fn a_resumed_run_writes_whole_traces_and_replays() {
    let folder = Folder::with(COUNTER);
    let (whole, _) = folder.expect("run model.hl --until 50 --trace whole.csv --record whole", 0);
    folder.expect("run model.hl --until 20 --trace part.csv --checkpoint c", 0);
    assert_eq!(folder.expect("run model.hl --resume c --until 50 --record f", 0), (whole.clone(), String::new()));
    assert_eq!(folder.bytes("f"), folder.bytes("whole"));
    let (report, warning) = folder.expect("run model.hl --resume c --until 50 --trace t.csv --checkpoint c", 0);
    assert!(report == whole && warning.contains("a trace covers the whole run"), "{warning}");
    assert_eq!(folder.bytes("t.csv"), folder.bytes("whole.csv"));
}

#[test]
fn bad_files_are_refused_by_name() {
    let folder = Folder::with(COUNTER);
    folder.expect("run model.hl --until 20 --checkpoint c --record f", 0);
    let (checkpoint, replay) = (folder.bytes("c"), String::from_utf8(folder.bytes("f")).unwrap());
    let mut flipped = checkpoint.clone();
    flipped[checkpoint.len() - 40] ^= 1;
    for (bytes, reason) in [
        (&[][..], "`bad`: it is not a Horolog checkpoint"),
        (&checkpoint[..25], "`bad`: this checkpoint is damaged"),
        (&checkpoint[..checkpoint.len() - 1], "`bad`: this checkpoint is damaged"),
        (&flipped, "`bad`: this checkpoint is damaged"),
        (b"horolog checkpoint 2\nanything", "of version 2, from a newer Horolog"),
    ] {
        folder.store("bad", bytes);
        folder.expect_refusal("run model.hl --resume bad", reason);
    }
    for (text, reason) in [
        (replay[..replay.len() / 2].to_owned(), "`bad`: this replay is damaged"),
        (replay.replace("randint(1, 3)", "randint(1, 4)"), "`bad`: this replay is damaged"),
        (replay.replace("\"0.0000001\"", "\"0\""), "no clock has its resolution"),
        (replay.replace("\"seed\": 0", "\"seed\": 1"), "the file was edited"),
        (r#"{"format": "horolog replay", "version": 2}"#.to_owned(), "of version 2, from a newer Horolog"),
    ] {
        folder.store("bad", text);
        folder.expect_refusal("run model.hl --replay bad", reason);
    }
}

#[test]
fn a_bad_path_is_refused_before_an_endless_run() {
    let folder = Folder::with(COUNTER);
    folder.expect("run model.hl --until 20 --checkpoint c", 0);
    for flag in ["--record", "--checkpoint"] {
        folder.expect_refusal(&format!("run model.hl {flag} nowhere/f"), "cannot write `nowhere/f`");
        folder.expect_refusal(&format!("run model.hl {flag} model.hl"), "the run reads that file");
    }
    folder.expect_refusal("run model.hl --record f --checkpoint f", "two outputs");
    folder.expect_refusal("run model.hl --resume c --record c", "the run reads that file");
}

#[cfg(unix)]
#[test]
fn a_run_goes_on_after_ctrl_c_or_a_kill() {
    use crate::command::wait;
    use std::process::{Command, Stdio};
    for (signal, status) in [("INT", Some(130)), ("KILL", None)] {
        let folder = Folder::with(COUNTER);
        let mut command = folder.command("run model.hl --checkpoint c --checkpoint-every 0 --engine vm");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !folder.0.path().join("c").exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        assert_eq!(wait(&mut child).code(), status);
        let resumed = folder.expect("run model.hl --resume c --steps 2e6", 0);
        assert_eq!(resumed.0, folder.expect("run model.hl --steps 2e6", 0).0);
    }
}

#[test]
fn properties_are_decided_as_in_the_unbroken_run() {
    let model = |limit: u32| {
        format!(
            "{COUNTER}
             property Grows: forall t in Time: exists u in Time: t < u and u <= t + 3 and n@u > n@t
             property Bounded: exists c in Real: forall t in Time: n@t <= c
             property Small: forall t in Time: n@t < {limit}"
        )
    };
    for (limit, status) in [(1_000_000, 0), (19_000, 1), (40, 1)] {
        let folder = Folder::with(model(limit));
        let whole = folder.expect("run model.hl --until 15000 --record f", status);
        assert_eq!(folder.expect("run model.hl --replay f", status), whole);
        folder.expect("run model.hl --until 13000 --checkpoint c", (limit == 40).into());
        let (report, messages) = folder.expect("run model.hl --resume c --until 15000", status);
        assert!(report == whole.0 && messages.ends_with(&whole.1), "{report}{messages}");
        assert_eq!(messages.contains("starts again"), status == 1);
        folder.expect_refusal("run model.hl --resume c --no-monitors", "that run was made without `--no-monitors`");

        folder.store("model.hl", model(limit) + "\nconst Unused: Int = 1");
        assert_eq!(folder.expect("run model.hl --replay f", status), whole);
        folder.store("model.hl", COUNTER);
        let steps = |report: &str| report.lines().next().unwrap().rsplit_once("after").unwrap().1.to_owned();
        assert_eq!(steps(&folder.expect("run model.hl --replay f", 0).0), steps(&whole.0));
    }
}
