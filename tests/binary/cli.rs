//! What the command line does beyond running a model: its text, its errors and its manners.

use crate::command::{horolog, output, wait};
use serde_json::Value;
use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// A folder that holds `model.hl`.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn with(model: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("model.hl"), model).unwrap();
        Self(folder)
    }

    pub fn command(&self, line: &str) -> Command {
        horolog(self.0.path(), &line.split(' ').collect::<Vec<_>>())
    }

    /// Standard output and standard error of a command that must end with this status.
    #[track_caller]
    pub fn expect(&self, line: &str, status: i32) -> (String, String) {
        let output = output(&mut self.command(line));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "horolog {line}\n{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn expect_refusal(&self, line: &str, reason: &str) {
        let (stdout, stderr) = self.expect(line, 2);
        assert!(stdout.is_empty() && stderr.contains(reason), "horolog {line}\n{stdout}{stderr}");
    }
}

#[test]
fn the_text_report_has_aligned_tables() {
    let folder = Folder::with(
        "var 数: Int = 0; var flag(1..100): Bool = false
         queue stock = 3
         transition work: T (stock) -> () { delay 2; do { 数 := 数 + 1; observe done := CT } }
         agent Idle await flag(1)
         average made: 数
         invariant Few: 数 <= 3
         report 数, flag, stock, work, done, made",
    );
    insta::assert_snapshot!(folder.expect("run model.hl --until 9", 0).0, @r"
    Nothing more can happen at time 6, after 3 steps.

    state
      数       3
      flag(1)  false
      flag(2)  false
      flag(3)  false
      flag(4)  false
      flag(5)  false
      flag(6)  false
      ... and 94 more of flag

    observations  count  mean  sd  min  max
      done            3     4   2    2    6

    averages    mean  min  max
      made    1.6667    0    3

    places   tokens  arrivals  mean length  max length   marked  mean stay
      stock       0         3       1.3333           3  0.66667          4

    transitions  firings  utilisation  mean active  interruptions
      work             3      0.66667            2              0

    waiting
      Idle   model.hl:4

    requirements
      Few         holds

    --json gives every row.
    ");
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let folder = Folder::with(b"main skip\n// caf\xe9");
    fs::create_dir(folder.0.path().join("folder.hl")).unwrap();
    fs::File::create(folder.0.path().join("huge.hl")).unwrap().set_len(257 << 20).unwrap();
    folder.expect_refusal("run missing.hl", "cannot read `missing.hl`");
    folder.expect_refusal("check folder.hl", "cannot read `folder.hl`");
    folder.expect_refusal("disasm model.hl", "`model.hl`: line 2 is not UTF-8");
    folder.expect_refusal("run huge.hl", "`huge.hl`: it is larger than 256 MiB");
}

#[test]
fn wrong_options_are_refused() {
    let folder = Folder::with("main wait 1");
    folder.expect_refusal("run model.hl --until -1", "not negative");
    folder.expect_refusal("run model.hl --until 1e-99", "finer than the clock");
    folder.expect_refusal("run model.hl --steps 2.5", "whole number");
    folder.expect_refusal("run model.hl --until 5 --warmup 5", "must be less than");
    folder.expect_refusal("run model.hl --set N", "N=3");
    folder.expect_refusal("run model.hl --max-memory lots", "500M");
    if !cfg!(feature = "jit") {
        folder.expect_refusal("run model.hl --engine jit", "feature `jit`");
    }
}

#[test]
fn errors_come_as_json_too_and_without_colour() {
    let (stdout, stderr) = Folder::with("var x: Int = 0\nmain x := y").expect("check model.hl --json", 2);
    let error = &serde_json::from_str::<Value>(&stdout).unwrap()["diagnostics"][0];
    assert_eq!((&error["file"], &error["line"], &error["column"]), (&"model.hl".into(), &2.into(), &11.into()));
    assert!(stderr.contains("model.hl:2:11") && stderr.contains("main x := y") && !stderr.contains('\x1b'), "{stderr}");
}

#[test]
fn several_files_form_one_model() {
    let folder = Folder::with("param Pause = 1\nmain wait Pause");
    fs::write(folder.0.path().join("slow.hl"), "Pause := 7").unwrap();
    assert!(folder.expect("run model.hl slow.hl", 0).0.contains("at time 7,"));
    assert!(!folder.expect("disasm model.hl slow.hl", 0).0.is_empty());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with("var x(1..100000): Int = 0\nmain wait 1");
    let mut child =
        folder.command("run model.hl --json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(wait(&mut child).success());
    assert_eq!(child.stderr.take().unwrap().read(&mut [0]).unwrap(), 0);
}

#[cfg(unix)]
#[test]
fn a_run_without_end_says_so_and_reports_on_ctrl_c() {
    use std::io::{BufRead, BufReader};
    // The compiler can tell of the first, and only running tells of the second.
    for agent in ["main loop n := n + 1 after 1", "main while n >= 0 do n := n + 1 after 1"] {
        let folder = Folder::with(format!("var n: Int = 0\n{agent}"));
        let mut command = folder.command("run model.hl --json");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let warned = stderr.any(|line| line.contains("--until") && line.contains("--steps"));
        let sent = Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        assert_eq!((warned, sent.success(), wait(&mut child).code()), (true, true, Some(130)));
        let report: Value = serde_json::from_reader(child.stdout.take().unwrap()).unwrap();
        assert_eq!(report["end"], "interrupted");
        assert_eq!(report["state"]["n"], report["steps"]);
    }
}
