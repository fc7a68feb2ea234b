//! Makes a failing case smaller, for as long as it fails in the same way.

use crate::case::Case;
use crate::check::Failure;
use std::ops::Range;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(15);

pub fn shrink(mut case: Case, mut failure: Failure, fails: impl Fn(&Case) -> Option<Failure>) -> (Case, Failure) {
    let (start, kind) = (Instant::now(), failure.kind);
    let mut attempt = |case: &mut Case, position: usize, text: String| {
        let mut smaller = case.clone();
        smaller.declarations[position] = text;
        let worth_trying = start.elapsed() < PATIENCE && loops_still_count(&smaller.declarations[position]);
        let again = worth_trying.then(|| fails(&smaller)).flatten().filter(|again| again.kind == kind);
        again.map(|again| (*case, failure) = (smaller, again)).is_some()
    };
    loop {
        let before = case.text();
        for position in (0..case.declarations.len()).rev() {
            attempt(&mut case, position, String::new());
        }
        case.declarations.retain(|declaration| !declaration.is_empty());
        for position in (0..case.declarations.len()).rev() {
            let mut tried = 0;
            while let Some(text) = simpler(&case.declarations[position]).into_iter().nth(tried) {
                tried += usize::from(!attempt(&mut case, position, text));
            }
        }
        if case.text() == before {
            return (case, failure);
        }
    }
}

/// A loop that lost its count might never end, and nothing interrupts a step.
fn loops_still_count(text: &str) -> bool {
    text.matches("turns <").count() <= text.matches("turns + 1").count()
}

/// Shorter texts, most of them ill-typed: with a part of a block left out, or something simpler for a bracket.
fn simpler(text: &str) -> Vec<String> {
    let (groups, mut texts) = (groups(text), Vec::new());
    let replaced = |range: Range<usize>, with: &str| [&text[..range.start], with, &text[range.end..]].concat();
    for (group, semicolons) in &groups {
        let starts = [group.start + 1].into_iter().chain(semicolons.iter().map(|at| at + 1));
        texts.extend(starts.zip(semicolons).map(|(start, &end)| replaced(start..end + 1, "")));
        texts.extend(semicolons.last().map(|&last| replaced(last..group.end - 1, "")));
        let is_value = text[group.start..].starts_with('(');
        let callee = text[..group.start].trim_end_matches(|c: char| is_value && c.is_alphanumeric()).len();
        let plain: &[_] = if is_value { &["1", "true", "false", "red", "busy"] } else { &["{ }"] };
        let inside = groups.iter().filter(|(inner, _)| group.start < inner.start && inner.end < group.end);
        let parts = inside.map(|(inner, _)| &text[inner.clone()]).filter(|part| part.starts_with('(') == is_value);
        texts.extend(plain.iter().copied().chain(parts).map(|part| replaced(callee..group.end, part)));
    }
    texts.retain(|shorter| shorter.len() < text.len());
    texts
}

/// Each pair of brackets, outer ones first, with the semicolons directly inside it.
fn groups(text: &str) -> Vec<(Range<usize>, Vec<usize>)> {
    let (mut groups, mut open) = (Vec::<(Range<usize>, Vec<usize>)>::new(), Vec::new());
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' | '{' => {
                open.push(groups.len());
                groups.push((at..at, Vec::new()));
            }
            ')' | ']' | '}' => groups[open.pop().expect("an open bracket")].0.end = at + 1,
            ';' => open.last().into_iter().for_each(|&group| groups[group].1.push(at)),
            _ => {}
        }
    }
    groups
}
