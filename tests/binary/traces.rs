//! What `--trace` writes, and how it treats the files that it writes to.

use crate::cases::ENGINES;
use crate::cli::Folder;
use crate::command::{horolog, output};
use crate::header::checks;
use std::fs;
use std::path::{Path, PathBuf};

const COUNTER: &str = "var n: Int = 0\nmain loop n := n + 1 after 1";
const COUNTED: &str = "time,n\n0,0\n1,1\n2,2\n";

fn path(folder: &Folder, name: &str) -> PathBuf {
    folder.0.path().join(name)
}

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(path(folder, name)).unwrap()
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn trace(model: &str, options: &str, name: &str) -> String {
    let folder = Folder::with(model);
    folder.expect(format!("run model.hl --trace {name} {options}").trim_end(), 0);
    read(&folder, name)
}

#[test]
fn models_write_the_traces_beside_them() {
    let (data, out) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces"), tempfile::tempdir().unwrap());
    let files = names(&data);
    for model in files.iter().filter(|name| name.ends_with(".hl")) {
        let check = checks(&fs::read_to_string(data.join(model)).unwrap()).remove(0);
        let traces = ["csv", "jsonl", "vcd"].map(|format| model.replace(".hl", &format!(".{format}")));
        let traces: Vec<_> = traces.iter().filter(|trace| files.contains(trace)).collect();
        assert!(!traces.is_empty(), "{model}");
        let untraced = output(&mut horolog(&data, &check.arguments(model)));
        assert_eq!(check.failures(&untraced), [""; 0], "{model}");
        for (engine, flag) in ENGINES.iter().flat_map(|engine| [(engine, None), (engine, Some("--no-optimise"))]) {
            let mut command = horolog(&data, &check.arguments(model));
            command.args(["--engine", engine]).args(flag);
            command.args(traces.iter().flat_map(|trace| ["--trace".into(), out.path().join(trace)]));
            assert_eq!(output(&mut command), untraced, "{model} on {engine} {flag:?}");
            for trace in &traces {
                let [written, expected] =
                    [out.path(), &data].map(|folder| fs::read_to_string(folder.join(trace)).unwrap());
                assert_eq!(written, expected, "{trace} on {engine} {flag:?}");
            }
        }
    }
}

#[test]
fn many_locations_get_a_line_for_each_change() {
    let dense = trace("var m(1..50, 1..50): Int = 0\nmain m(2, 3) := 1 after 1", "", "T.CSV");
    assert!(dense.starts_with("time,name,value\n0,\"m(1,1)\",0\n") && dense.ends_with("\n1,\"m(2,3)\",1\n"));
    assert_eq!(dense.lines().count(), 2502);

    let sparse = "param N = 1\nvar x: Int = 0\nvar f(Int): Int = 0\nmain for i in 1..N do f(i) := i after 1";
    assert!(trace(sparse, "--set N=1023", "t.csv").starts_with("time,x,f(1),f(2),"));
    let changes: String = (1..=2000).map(|i| format!("{i},f({i}),{i}\n")).collect();
    assert_eq!(trace(sparse, "--set N=2000", "t.csv"), format!("time,name,value\n0,x,0\n{changes}"));
}

#[test]
fn declared_rows_go_on_across_many_slices() {
    let model = format!(
        "{COUNTER}\nvar rate: Float = 0.1\ntrace Slow: n div 50000 as part, rate * CT as drift\ntrace Rare: n every 40000"
    );
    let expected = "time,part,n\n0,0,0\n40000,,40000\n50000,1,\n80000,,80000\n100000,2,\n";
    let without_drift = |line: &str| {
        let cells: Vec<_> = line.split(',').collect();
        format!("{},{},{}\n", cells[0], cells[1], cells[3])
    };
    assert_eq!(trace(&model, "--until 100000", "t.csv").lines().map(without_drift).collect::<String>(), expected);
}

#[test]
fn a_column_that_rounds_leaves_the_resolution_alone() {
    let folder = Folder::with(
        "var x: Float = 0.000001\ndef tiny: Time = x\ntrace T: tiny when CT > x\n\
         main loop x := x * 1.5 after exponential(mean: 1)",
    );
    let [plain, traced] =
        ["", " --trace t.csv"].map(|more| folder.expect(&format!("run model.hl --json --steps 9{more}"), 0));
    assert_eq!(plain, traced);
}

#[test]
fn vcd_takes_a_coarser_unit_rather_than_overflow() {
    let model = "param T = 1\nvar x: Bool = false\nmain { x := true after 1 / 3; x := false after T }";
    let dump = trace(model, "--set T=1e17", "t.vcd");
    assert!(dump.starts_with("$timescale 100 ms $end\n"), "{dump}");
    assert!(dump.ends_with("#0\n0!\n#3\n1!\n#1000000000000000003\n0!\n"), "{dump}");
    Folder::with(model).expect_refusal("run model.hl --set T=1e19 --trace t.vcd", "past time 2^63");
}

#[test]
fn a_wrong_path_is_refused_before_the_run() {
    let folder = Folder::with(format!("{COUNTER}\nexternal e: Int"));
    fs::write(path(&folder, "in.csv"), "time,e\n0,1\n").unwrap();
    fs::hard_link(path(&folder, "model.hl"), path(&folder, "model.csv")).unwrap();
    fs::create_dir(path(&folder, "folder.csv")).unwrap();
    for (traces, reason) in [
        ("t.txt", "`.csv`, `.jsonl`, `.vcd` or `.html`"),
        ("t.csv --trace missing/t.csv", "cannot write `missing/t.csv`"),
        ("folder.csv", "cannot write `folder.csv`"),
        ("model.csv", "the run reads that file"),
        ("./in.csv", "the run reads that file"),
        ("t.csv --trace ./t.csv", "two outputs"),
    ] {
        folder.expect_refusal(&format!("run model.hl --input in.csv --until 1e15 --trace {traces}"), reason);
    }
    assert_eq!(names(folder.0.path()), ["folder.csv", "in.csv", "model.csv", "model.hl"]);
}

#[test]
fn a_failure_leaves_the_old_file() {
    let folder = Folder::with("var x: Int = 0\nmain x := 1 after 1e19");
    fs::write(path(&folder, "t.vcd"), "old").unwrap();
    folder.expect_refusal("run model.hl --trace t.vcd", "cannot write `t.vcd`");
    assert_eq!(read(&folder, "t.vcd"), "old");
    assert_eq!(names(folder.0.path()), ["model.hl", "t.vcd"]);
}

#[test]
fn a_trace_reads_back_as_an_input() {
    let declarations = ["e: Dir", "m(1..1, 1..2): Real", "b: Bool", "f: Float"];
    let model =
        |kind| format!("sort Dir = {{up, mar1}}\n{}", declarations.map(|line| format!("{kind} {line}\n")).concat());
    let steps =
        "main { [ e := mar1; m(1, 2) := -1 / 3 ] after 1 / 3; await CT > 2; b := true; f := 1e-30; m(1, 1) := 0 - CT }";
    let folder = Folder::with(model("var") + steps);
    fs::write(path(&folder, "reader.hl"), model("external")).unwrap();
    let [written, read] = ["model.hl --trace t.csv", "reader.hl --input t.csv"].map(|line| {
        let report: serde_json::Value =
            serde_json::from_str(&folder.expect(&format!("run --json {line}"), 0).0).unwrap();
        (report["time"].clone(), report["state"].clone())
    });
    assert_eq!(written, read);
}

#[test]
fn an_interrupted_run_leaves_its_trace() {
    let folder = tempfile::tempdir().unwrap();
    let options = horolog::RunOptions { traces: vec![folder.path().join("t.csv")], ..Default::default() };
    let hooks = horolog::Hooks { progress: Some(&mut |_| std::ops::ControlFlow::Break(())), ..Default::default() };
    let steps = horolog::Model::from_text(COUNTER).unwrap().run_with(&options, hooks).unwrap().steps();
    let written = fs::read_to_string(&options.traces[0]).unwrap();
    assert!(written.starts_with(COUNTED) && written.ends_with(&format!("\n{steps},{steps}\n")));
}

#[cfg(target_os = "linux")]
#[test]
fn links_permissions_and_streams_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(COUNTER);
    let mode = |name| fs::metadata(path(&folder, name)).unwrap().permissions().mode() & 0o777;
    for (target, link) in [("target.csv", "link.csv"), ("/dev/full", "full.csv")] {
        symlink(target, path(&folder, link)).unwrap();
    }
    folder.expect("run model.hl --until 1 --trace link.csv", 0);
    assert_eq!(mode("target.csv"), mode("model.hl"));
    fs::set_permissions(path(&folder, "target.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    folder.expect("run model.hl --until 2 --trace link.csv", 0);
    assert!(path(&folder, "link.csv").is_symlink());
    assert_eq!((read(&folder, "target.csv").as_str(), mode("target.csv")), (COUNTED, 0o640));

    let (printed, _) = folder.expect("run model.hl --until 2 --trace /dev/stdout", 0);
    assert!(printed.starts_with(&format!("{COUNTED}Reached the horizon")), "{printed}");
    folder.expect_refusal("run model.hl --until 2 --trace full.csv", "No space left");
}
