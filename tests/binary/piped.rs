//! Recorded inputs that come through a pipe.

use crate::command::{horolog, output};
use serde_json::Value;
use std::io::Write;

#[test]
fn a_run_that_starts_again_reads_the_pipe_again() {
    let folder = tempfile::tempdir().unwrap();
    let model = "external x: Real\nvar share: Real\nmain { await x = 7; share := 1 / floor(x) }";
    std::fs::write(folder.path().join("model.hl"), model).unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"time,x\n0,1\n2,7\n3,8\n").unwrap();
    drop(writer);
    let output = output(horolog(folder.path(), &["run", "model.hl", "--input", "-", "--json"]).stdin(reader));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!([&report["state"]["share"], &report["time"]], ["1/7", "3"]);
}
