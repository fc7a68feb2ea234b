//! Holds the cases, the examples and the models in the documentation to what their headers state.

use crate::command::{horolog, output};
use crate::header::checks;
use std::fs;
use std::path::{Path, PathBuf};

pub const ENGINES: &[&str] = if cfg!(feature = "jit") { &["vm", "jit", "auto"] } else { &["vm", "auto"] };
/// The header of a model that has none.
const RUNS_CLEANLY: &str = "// $ run --steps 10000";

#[test]
fn machine() {
    check_folder("tests/cases/machine");
}

#[test]
fn time() {
    check_folder("tests/cases/time");
}

#[test]
fn nets() {
    check_folder("tests/cases/nets");
}

#[test]
fn pnml() {
    check_folder("tests/cases/pnml");
}

#[test]
fn inputs() {
    check_folder("tests/cases/inputs");
}

#[test]
fn logic() {
    check_folder("tests/cases/logic");
}

#[test]
fn explore() {
    check_folder("tests/cases/explore");
}

#[test]
fn batch() {
    check_folder("tests/cases/batch");
}

#[test]
fn errors() {
    check_folder("tests/cases/errors");
}

#[test]
fn runs() {
    check_folder("tests/cases/runs");
}

#[test]
fn stored() {
    check_folder("tests/cases/stored");
}

#[test]
fn regressions() {
    check_folder("tests/cases/regressions");
}

#[test]
fn examples() {
    check_folder("examples");
}

#[test]
fn benchmarks() {
    check_folder("benches/workloads");
    check_folder("benches/features");
}

#[test]
fn documentation() {
    let folder = tempfile::tempdir().unwrap();
    let mut models = Vec::new();
    for page in files("docs", "md").into_iter().chain([root().join("README.md")]) {
        let name = page.file_stem().unwrap().to_string_lossy();
        for (line, text) in code_blocks(&fs::read_to_string(&page).unwrap()) {
            let model = folder.path().join(format!("{name}-line-{line}.hl"));
            fs::write(&model, text).unwrap();
            models.push(model);
        }
    }
    check_models(&models);
}

/// The line and the text of each block that is fenced as `horolog`.
fn code_blocks(page: &str) -> Vec<(usize, String)> {
    let mut lines = page.lines().zip(1..);
    let mut blocks = Vec::new();
    while let Some((fence, number)) = lines.find(|(line, _)| line.trim() == "```horolog") {
        let indent = &fence[..fence.len() - fence.trim_start().len()];
        let block = lines.by_ref().take_while(|(line, _)| line.trim() != "```");
        blocks.push((number, block.flat_map(|(line, _)| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect()));
    }
    blocks
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(root().join(folder)).unwrap_or_else(|error| panic!("{folder}: {error}"));
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    files
}

fn check_folder(folder: &str) {
    check_models(&files(folder, "hl"));
}

fn check_models(models: &[PathBuf]) {
    assert!(!models.is_empty(), "there are no models to check");
    let failures: Vec<_> = models.iter().flat_map(|model| failures(model)).collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

fn failures(model: &Path) -> Vec<String> {
    let (folder, file) = (model.parent().unwrap(), model.file_name().unwrap().to_str().unwrap());
    let mut stated = checks(&fs::read_to_string(model).unwrap());
    // A run that is timed beside a twin is long, and the benchmark checks its answer.
    stated.retain(|check| check.line("twin").is_none());
    let mut failures = Vec::new();
    for check in if stated.is_empty() { checks(RUNS_CLEANLY) } else { stated } {
        let arguments = check.arguments(file);
        let commands = match arguments[0] == "run" && !arguments.contains(&"--engine") {
            true => ENGINES.iter().map(|engine| [&arguments[..], &["--engine", engine]].concat()).collect(),
            false => vec![arguments],
        };
        let mut first_report = None;
        for arguments in commands {
            let output = output(&mut horolog(folder, &arguments));
            let mut found = check.failures(&output);
            if *first_report.get_or_insert_with(|| output.stdout.clone()) != output.stdout {
                found.push("the report differs from the first engine's".to_owned());
            }
            failures.extend(found.iter().map(|failure| format!("horolog {}: {failure}", arguments.join(" "))));
        }
    }
    failures
}
