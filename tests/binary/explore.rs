//! Explorations as a user meets them: their text, their files, and Ctrl-C.

use crate::cases::{ENGINES, files};
use crate::cli::Folder;
use crate::command::{horolog, output};
use crate::header::checks;
use serde_json::Value;
use std::fs;

const RACE: &str = "var x: Int = 0
agent A x := x + 1 after [1, 2]
agent B { wait 2; x := x + 10 }
invariant Whole: x != 1 or CT < 2";

fn json(bytes: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(bytes.as_ref()).unwrap_or_default()
}

#[test]
fn the_counterexample_of_every_case_replays_on_every_engine() {
    let (scratch, mut replayed) = (tempfile::tempdir().unwrap(), 0);
    let replay = scratch.path().join("found.replay");
    for model in files("tests/cases/explore", "hl") {
        let (folder, file) = (model.parent().unwrap(), model.file_name().unwrap().to_str().unwrap());
        let call = |words: &[&str], flag| output(horolog(folder, words).arg(flag).arg(&replay));
        let finds = |check: &crate::header::Check| {
            check.words[0] == "explore"
                && (matches!(check.line("exit"), Some("1" | "3")) || check.line("deadlock") == Some("= true"))
        };
        for check in checks(&fs::read_to_string(&model).unwrap()).into_iter().filter(finds) {
            let explored = call(&check.arguments(file), "--counterexample");
            let found = json(&explored.stdout);
            for engine in ENGINES {
                let run = call(&["run", file, "--json", "--engine", engine], "--replay");
                let (report, context) = (json(&run.stdout), format!("{file} {:?} on {engine}", check.words));
                assert_eq!(run.status.code(), explored.status.code(), "{context}");
                assert_eq!(report["time"], found["counterexample"]["time"], "{context}");
                assert_eq!(report["fault"], found["fault"], "{context}");
                assert_eq!(
                    report["end"] == "quiescent" && run.status.success(),
                    explored.status.success(),
                    "{context}"
                );
                for (name, requirement) in found["requirements"].as_object().unwrap() {
                    let is_violated = |requirement: &Value| requirement["verdict"] == "violated";
                    assert_eq!(is_violated(&report["requirements"][name]), is_violated(requirement), "{context}");
                }
            }
            fs::remove_file(&replay).unwrap();
            replayed += 1;
        }
    }
    assert!(replayed >= 15, "only {replayed} cases have a counterexample");
}

#[test]
fn a_counterexample_is_told_step_by_step() {
    let folder = Folder::with(
        "time discrete
         queue jobs = 1; queue done
         var die: Int = 0
         transition work: T (jobs) -> (done) { delay [1, 3] }
         agent Player { get done; die := randint(1, 6) }
         invariant Unlucky: die != 6",
    );
    let (text, explanation) = folder.expect("explore model.hl", 1);
    insta::assert_snapshot!(text.split_once("\n\n").unwrap().1, @r"
    requirements
      Unlucky     violated

    run     who     where       what
      at 0  work    model.hl:4  chooses a delay of 1 in [1, 3], starts a firing
      at 1  work    model.hl:4  fires, takes 1 from `jobs`, puts 1 into `done`
      at 1  Player  model.hl:5  takes 1 from `done`
      at 1  Player  model.hl:5  chooses candidate 6 of 6, sets `die` to 6

    To watch this run, save it with `--counterexample F`.
    ");
    assert!(explanation.contains("invariant `Unlucky` is violated at time 1"), "{explanation}");
}

#[test]
fn a_long_counterexample_is_abridged_in_the_text_only() {
    let folder = Folder::with("var n: Int = 0\nmain loop n := n + 1\ninvariant Small: n < 500");
    let (text, _) = folder.expect("explore model.hl", 1);
    assert!(text.lines().count() < 60 && text.contains("460 more") && text.contains("sets `n` to 500"), "{text}");
    let found = json(folder.expect("explore model.hl --json", 1).0);
    assert_eq!(found["counterexample"]["steps"].as_array().unwrap().len(), 500);
}

#[test]
fn a_counterexample_file_is_whole_or_untouched() {
    let endless = Folder::with("var n: Int = 0\nmain loop n := n + 1");
    endless.expect_refusal("explore model.hl --counterexample nowhere/f", "cannot write `nowhere/f`");
    endless.expect_refusal("explore model.hl --counterexample model.hl", "reads that file");

    let safe = Folder::with("var on: Bool = false\nmain loop on := not on");
    fs::write(safe.0.path().join("f"), "older").unwrap();
    safe.expect("explore model.hl --counterexample f", 0);
    assert_eq!(fs::read_to_string(safe.0.path().join("f")).unwrap(), "older");
    assert_eq!(fs::read_dir(safe.0.path()).unwrap().count(), 2);
}

#[test]
fn a_counterexample_replays_with_a_changed_model() {
    let folder = Folder::with(RACE);
    folder.expect("explore model.hl --counterexample f", 1);
    fs::write(folder.0.path().join("model.hl"), format!("{RACE}\naverage level: x")).unwrap();
    folder.expect("run model.hl --replay f", 1);
    fs::write(folder.0.path().join("model.hl"), RACE.replace("[1, 2]", "[3, 4]")).unwrap();
    folder.expect_refusal("run model.hl --replay f", "can take a delay in [3, 4]");
}

#[test]
fn recorded_inputs_are_not_covered() {
    let folder = Folder::with("external level: Int\ninvariant Low: level < 9");
    fs::write(folder.0.path().join("in.csv"), "time,level\n0,1\n3,5\n").unwrap();
    let (text, warning) = folder.expect("explore model.hl --input in.csv", 4);
    assert!(text.contains("unknown") && warning.contains("`schedule` or a `cycle`"), "{text}{warning}");
    folder.expect_refusal("explore model.hl", "`level`");
}

#[cfg(unix)]
#[test]
fn ctrl_c_gives_what_was_covered() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};
    // The warning about the quantiles comes once Ctrl-C is listened for.
    let folder =
        Folder::with("var n: Int = 0\nreport n with quantiles\nmain loop n := n + 1\ninvariant Positive: n >= 0");
    let mut command = folder.command("explore model.hl --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(stderr.any(|line| line.contains("warning")));
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!(crate::command::wait(&mut child).code(), Some(4));
    let found: Value = serde_json::from_reader(child.stdout.take().unwrap()).unwrap();
    assert_eq!(found["end"], "interrupted");
    assert_eq!(found["requirements"]["Positive"]["verdict"], "unknown");
}

#[test]
fn no_result_depends_on_the_number_of_jobs() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let scratch = tempfile::tempdir().unwrap();
    // Each has levels that are wide enough to be shared.
    for (search, shows) in [
        ("benches/workloads/philosophers.hl --set N=10 --no-reduce", "deadlock"),
        ("benches/workloads/philosophers.hl --set N=10", "deadlock"),
        ("tests/cases/explore/fischer-discrete.hl --method grid --set N=6 --set Wait=2 --no-symmetry", "violation"),
    ] {
        let [alone, together] = ["1", "3"].map(|jobs| {
            let words: Vec<_> = ["explore", "--json", "--jobs", jobs].into_iter().chain(search.split(' ')).collect();
            json(output(horolog(folder, &words).arg("--counterexample").arg(scratch.path().join(jobs))).stdout)
        });
        assert_eq!(alone["counterexample"]["shows"], shows, "{search}");
        assert_eq!(alone, together, "{search}");
    }
}
