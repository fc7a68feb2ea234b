//! Starts the built command, and waits for it.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

pub fn horolog(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_horolog"));
    command.current_dir(folder).args(arguments).stdin(Stdio::null());
    command
}

pub fn output(command: &mut Command) -> Output {
    let files = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(files[0].try_clone().unwrap()).stderr(files[1].try_clone().unwrap());
    let status = wait(&mut command.spawn().unwrap());
    let [stdout, stderr] = files.map(contents);
    Output { status, stdout, stderr }
}

pub fn wait(child: &mut Child) -> ExitStatus {
    if child.wait_timeout(PATIENCE).unwrap().is_none() {
        child.kill().unwrap();
    }
    child.wait().unwrap()
}

fn contents(mut file: File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    bytes
}
