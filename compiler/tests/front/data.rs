//! Runs the cases in `data/`: a title after `===`, a model, and after `---` what is expected of it.
//!
//! With `UPDATE_EXPECT=1` the files are rewritten with what was found instead.

use crate::{check_text, outline, rendered};
use horolog_compiler::lint;
use std::path::PathBuf;

pub struct Case {
    pub title: String,
    pub model: String,
    pub expected: String,
}

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "front", "data", &format!("{name}.txt")].iter().collect()
}

pub fn cases(name: &str) -> Vec<Case> {
    let text = std::fs::read_to_string(path(name)).unwrap().replace("\r\n", "\n");
    let case = |text: &str| {
        let (title, rest) = text.split_once('\n').unwrap();
        let (model, expected) = rest.split_once("---\n").unwrap_or((rest, ""));
        Case { title: title.to_owned(), model: model.to_owned(), expected: expected.to_owned() }
    };
    text.split("=== ").skip(1).map(case).collect()
}

fn run(name: &str, outcome: impl Fn(&str) -> String) {
    let updating = std::env::var_os("UPDATE_EXPECT").is_some();
    let mut updated = String::new();
    for Case { title, model, expected } in cases(name) {
        let found = outcome(&model);
        assert!(updating || found.trim() == expected.trim(), "{name}: {title}\nexpected:\n{expected}\nfound:\n{found}");
        updated += &format!("=== {title}\n{model}---\n{found}\n");
    }
    if updating {
        std::fs::write(path(name), updated.trim_end().to_owned() + "\n").unwrap();
    }
}

fn diagnostics(text: &str) -> String {
    let (sources, checked) = check_text(text);
    rendered(&sources, &checked)
}

#[test]
fn syntax() {
    run("syntax", diagnostics);
}

#[test]
fn names() {
    run("names", diagnostics);
}

#[test]
fn types() {
    run("types", diagnostics);
}

#[test]
fn settings() {
    run("settings", diagnostics);
}

#[test]
fn nets() {
    run("nets", diagnostics);
}

#[test]
fn lints() {
    run("lints", diagnostics);
}

#[test]
fn models() {
    run("models", |text| {
        let (sources, checked) = check_text(text);
        checked.model.as_ref().map_or_else(|| rendered(&sources, &checked), outline::model)
    });
}

#[test]
fn whole() {
    run("whole", |text| {
        check_text(text).1.diagnostics.iter().map(|it| format!("{:?}: {}\n", it.severity, it.title)).collect()
    });
}

#[test]
fn endless() {
    run("endless", |text| {
        let (sources, checked) = check_text(text);
        let model = checked.model.as_ref().unwrap_or_else(|| panic!("{}", rendered(&sources, &checked)));
        format!("{}\n", lint::endless(model).map_or("may end", |span| sources.snippet(span)))
    });
}
