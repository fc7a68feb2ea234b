//! Tests of the parser, the checker and the lints.

mod data;
mod outline;
mod robustness;

use horolog_compiler::{Checked, Sources, check};

/// Checks a model given as one text, where `// file NAME` starts a further file and `// set P=v` is an override.
fn check_text(text: &str) -> (Sources, Checked) {
    let mut sources = Sources::new();
    let mut files = text.split("// file ");
    sources.add("model.hl", files.next().unwrap());
    for file in files {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        sources.add(name, text);
    }
    let overrides = text.lines().filter_map(|line| line.strip_prefix("// set ")?.split_once('='));
    let overrides: Vec<_> = overrides.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let checked = check(&sources, &overrides);
    (sources, checked)
}

fn rendered(sources: &Sources, checked: &Checked) -> String {
    checked.diagnostics.iter().map(|diagnostic| sources.render(diagnostic, false) + "\n").collect()
}
