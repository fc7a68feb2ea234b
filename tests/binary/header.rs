//! The checks that a model states in its comments. The format is in `tests/cases/README.md`.

use serde_json::Value;
use std::process::Output;

pub struct Check {
    /// The command, and then its options.
    pub words: Vec<String>,
    /// The comments that follow it, up to the next check.
    pub lines: Vec<String>,
}

pub fn checks(model: &str) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    for comment in model.lines().filter_map(|line| line.strip_prefix("// ")) {
        if let Some(command) = comment.strip_prefix("$ ") {
            checks.push(Check { words: shlex::split(command).expect("quotes are closed"), lines: Vec::new() });
        } else if let Some(check) = checks.last_mut() {
            check.lines.push(comment.to_owned());
        }
    }
    checks
}

/// The value at a path such as `state/x`.
pub fn value_at<'a>(json: &'a Value, path: &str) -> Option<&'a Value> {
    json.pointer(&format!("/{path}"))
}

impl Check {
    /// The rest of the line that starts with this word.
    pub fn line(&self, word: &str) -> Option<&str> {
        self.lines.iter().find_map(|line| line.strip_prefix(word)?.strip_prefix(' '))
    }

    pub fn arguments<'a>(&'a self, file: &'a str) -> Vec<&'a str> {
        self.words.iter().map(String::as_str).chain([file, "--json"]).collect()
    }

    /// How the output differs from what is stated.
    pub fn failures(&self, output: &Output) -> Vec<String> {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let status = self.line("exit").and_then(|status| status.parse().ok()).unwrap_or(0);
        if output.status.code() != Some(status) {
            return vec![format!("{}, not {status}: {}", output.status, stderr.trim())];
        }
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        self.lines
            .iter()
            .filter_map(|line| Some(format!("{line}: got {}", refutation(line, &json, &stderr)?)))
            .collect()
    }
}

/// What was found instead, if the line is a claim and it is false.
fn refutation(line: &str, json: &Value, stderr: &str) -> Option<String> {
    let (path, rest) = line.split_once(' ')?;
    if path == "stderr" {
        let wanted: String = serde_json::from_str(rest).expect("a quoted text follows `stderr`");
        return (!stderr.to_lowercase().contains(&wanted.to_lowercase())).then(|| stderr.trim().to_owned());
    }
    let (relation, wanted) = rest.split_once(' ').filter(|(relation, _)| ["=", "~"].contains(relation))?;
    let Some(found) = value_at(json, path) else { return Some("nothing".to_owned()) };
    let holds = if relation == "=" { equals(found, wanted) } else { is_near(found, wanted) };
    (holds != Some(true)).then(|| found.to_string())
}

fn equals(found: &Value, wanted: &str) -> Option<bool> {
    let wanted: Value = serde_json::from_str(wanted).ok()?;
    Some(if found.is_f64() { found.as_f64() == wanted.as_f64() } else { *found == wanted })
}

fn is_near(found: &Value, wanted: &str) -> Option<bool> {
    let (centre, distance) = wanted.split_once(' ')?;
    Some((found.as_f64()? - centre.parse::<f64>().ok()?).abs() <= distance.trim().parse().ok()?)
}
