//! No input, however large, deep or mangled, may cause a panic or a hang.

use crate::data::cases;
use crate::{check_text, rendered};
use horolog_compiler::{Sources, lint};
use horolog_vm::{Diagnostic, Severity, Span};

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[track_caller]
fn assert_accepted(text: &str) {
    let (sources, checked) = check_text(text);
    assert!(checked.model.is_some(), "{}", rendered(&sources, &checked));
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let (sources, checked) = check_text(text);
    let messages = rendered(&sources, &checked);
    assert!(checked.model.is_none() && messages.contains(reason), "{messages}");
    assert!(messages.len() < 50_000);
}

#[test]
fn long_lists_are_fine() {
    const N: usize = 100_000;
    assert_accepted(&repeated(N, |i| format!("var x{i}: Int = {i}\n")));
    assert_accepted(&format!("var x: Int; main {{ {} }}", "x := x + 1; ".repeat(N)));
    assert_accepted(&format!("var x(Int): Int; main [ {} ]", repeated(N, |i| format!("x({i}) := 1 "))));
    assert_accepted(&format!("const c(0..{N}) = ({}0)", "1.5, ".repeat(N)));
    assert_accepted(&format!("sort S = {{ {} }}; var s: S = m7", repeated(N, |i| format!("m{i}, "))));
    assert_accepted(&format!("external f: Int = ({})", repeated(N, |i| format!("{i}, {i}; "))));
    assert_accepted(&format!("const c0 = 0 {}", repeated(N, |i| format!("const c{} = c{i} + 1 ", i + 1))));
}

#[test]
fn large_nets_and_many_sources_are_fine() {
    const N: usize = 20_000;
    let stage = |i| format!("place p{i}; transition t{i}: T (lock, p{i}) -> (lock, p{}) {{ delay 1 }}\n", i + 1);
    assert_accepted(&format!("place lock = 1; place p{N}; {}", repeated(N, stage)));
    assert_accepted(&format!("external f(0..{N}): Int = (0, 0) {}", repeated(N, |i| format!("f({i}) := (1, {i})\n"))));
    assert_accepted(&format!("external f(Int): Int {}", repeated(N / 10, |i| format!("f({i}) := {i}\n"))));
}

fn nestings(depth: usize) -> Vec<String> {
    let value = |value: String| format!("var x: Int; var b: Bool; def f(n: Int): Int = n; main x := {value}");
    let body = |body: String| format!("var x: Int; var b: Bool; main {body}");
    vec![
        value(format!("{}x{}", "(".repeat(depth), ")".repeat(depth))),
        value(format!("{}x{}", "f(".repeat(depth), ")".repeat(depth))),
        value(format!("{}x", "- ".repeat(depth))),
        value(format!("x{}", " + x".repeat(depth))),
        value(format!("if b then 0 {}else 1", "elseif b then 0 ".repeat(depth))),
        value(format!("{}x", "let y = x in ".repeat(depth))),
        value(format!("sum {}z in 1..1: x", repeated(depth, |i| format!("y{i}, ")))),
        body(format!("b := b{}", " implies b".repeat(depth))),
        body(format!("b := x{}", " < x".repeat(depth / 2))),
        body(format!("{}{}", "{".repeat(depth), "}".repeat(depth))),
        body(format!("if b then skip {}", "elseif b then skip ".repeat(depth))),
        body(format!("{{ {} }}", "let y = x ".repeat(depth / 2))),
        format!("{}{}", "segment S {".repeat(depth), "}".repeat(depth)),
        format!("rule r0 skip {}", repeated(depth, |i| format!("rule r{} r{i} ", i + 1))),
        format!("def f0(n: Int): Int = n {}", repeated(depth, |i| format!("def f{}(n: Int): Int = f{i}(n) ", i + 1))),
    ]
}

#[test]
fn nesting_is_limited() {
    nestings(480).iter().for_each(|text| assert_accepted(text));
    nestings(20_000).iter().for_each(|text| assert_refused(text, "nested more than 500"));
}

#[test]
fn runaway_work_is_limited() {
    assert_refused(&repeated(6000, |i| format!("const c{i} = c{}\n", i + 1)), "each need a later one");
    let doubling = repeated(40, |i| format!("segment S{} {{ use a = S{i}; use b = S{i} }}\n", i + 1));
    assert_refused(&format!("segment S0 {{}} {doubling} use s = S40"), "too often");
    assert_refused(
        &format!("const c0 = 1.1 {}", repeated(40, |i| format!("const c{} = c{i} * c{i} ", i + 1))),
        "too many digits",
    );
    assert_refused("def f(n: Int): Int = f(n + 1); const c = f(0)", "recurses too deeply");
    assert_accepted("var x: Int; main x := sum i, j in 1..1000000000: 1");
}

#[test]
fn errors_are_limited() {
    assert_refused(&repeated(50_000, |i| format!("var x{i}: Int = y{i}\n")), "more errors");
    for text in ["(", "[", "{", "}", "main { ", "main [ x := ( ", "$", "\0"] {
        assert_refused(&text.repeat(50_000), "error");
    }
}

#[test]
fn text_from_other_editors_is_accepted() {
    assert_accepted("\u{feff}var x:\u{a0}Int = \u{2212}1 // one\r\nmain x := x \u{2013} 1\r\n");
    assert_accepted("var caf\u{e9}: Int; main cafe\u{301} := 1");
    assert_accepted("var x: Bool // one\rmain x := 1 =\u{338} 2");
}

#[test]
fn any_span_can_be_rendered() {
    let mut sources = Sources::new();
    let text = format!("é\t漢\r\n\n{}\n{}x", "漢字e\u{301}\t".repeat(40), " ".repeat(300));
    sources.add("a.hl", text.as_str());
    for start in 0..text.len() as u32 + 3 {
        for (file, length) in [(0, 0), (0, 1), (0, 7), (0, 5000), (1, 1)] {
            let span = Span { file, start, end: start + length };
            let backwards = Span { file, start: start + 40, end: 0 };
            sources.render(&Diagnostic::error("title").at(span).label(backwards, "label"), start % 2 == 0);
            sources.snippet(span);
            sources.position(span);
        }
    }
    assert_eq!(sources.position(Span { file: 0, start: 3, end: 6 }), ("a.hl", 1, 3));
}

#[test]
fn long_lines_are_trimmed() {
    let (sources, checked) = check_text(&format!("{}const a = b {}", "/* … */ ".repeat(1000), "/**/".repeat(1000)));
    let message = rendered(&sources, &checked);
    assert!(message.contains("model.hl:1:8011") && message.contains("const a = b") && message.len() < 600, "{message}");
}

/// A linear congruential generator is random enough to pick mutations.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Words, and each other character on its own.
fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()).max(first.len_utf8());
        pieces.push(&rest[..length]);
        rest = &rest[length..];
    }
    pieces
}

#[test]
fn mutated_models_never_panic() {
    let rounds = std::env::var("MUTATIONS").map_or(10_000, |rounds| rounds.parse().unwrap());
    let cases: Vec<_> = ["whole", "models", "names", "types", "settings", "nets", "lints", "endless", "syntax"]
        .into_iter()
        .flat_map(cases)
        .collect();
    let models: Vec<_> = cases.iter().map(|case| pieces(&case.model)).collect();
    let mut random = Random(1);
    let mut accepted = 0;
    for _ in 0..rounds {
        let mut model = models[random.below(models.len())].clone();
        for _ in 0..1 + random.below(3) {
            let donor = if random.below(3) == 0 { &models[random.below(models.len())] } else { &model };
            let (at, from) = (random.below(model.len()), random.below(donor.len()));
            // A word in place of a word most often gets past the parser.
            let is_word = |piece: &&str| piece.starts_with(char::is_alphanumeric);
            let word = donor[from..].iter().copied().find(is_word).zip(model[at..].iter().position(is_word));
            let run = donor[from..donor.len().min(from + 1 + random.below(8))].to_vec();
            match (random.below(6), word) {
                (0, _) => drop(model.splice(at..at, run)),
                (1, _) | (_, None) => model[at] = "",
                (_, Some((word, offset))) => model[at + offset] = word,
            }
        }
        let text = model.concat();
        let outcome = std::panic::catch_unwind(|| {
            let (sources, checked) = check_text(&text);
            rendered(&sources, &checked);
            let failed = checked.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
            assert_eq!(checked.model.is_none(), failed);
            checked.model.as_ref().map(lint::endless).is_some()
        });
        accepted += usize::from(outcome.unwrap_or_else(|_| panic!("on this model:\n{text}")));
    }
    assert!(accepted > rounds / 100, "only {accepted} models were valid");
}
