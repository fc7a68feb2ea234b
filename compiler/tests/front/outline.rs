//! Shows a checked model briefly: its `Debug` form without spans, wrappers, or fields that have their usual value.

use horolog_compiler::model::Model;
use std::fmt::Debug;

#[rustfmt::skip]
const USUAL: &[&str] = &[
    "None", "false", "[]", "reported=true", "order=Fifo", "servers=One",
];

pub fn model(model: &Model) -> String {
    fn lines<T: Debug>(list: &[T]) -> String {
        list.iter().map(|item| term(&mut format!("{item:?}").as_str()) + "\n").collect()
    }
    let defaults = Model::default();
    let settings = [lines(&[model.ndr]), lines(&[&model.costs]), lines(model.resolution.as_slice())];
    let usual = [lines(&[defaults.ndr]), lines(&[defaults.costs])];
    let reordered = !model.initialisation_order.is_sorted();
    let parts = [
        lines(&model.vars),
        lines(reordered.then_some(&model.initialisation_order).as_slice()),
        lines(&model.tables),
        lines(&model.defs),
        lines(&model.rules),
        lines(&model.places),
        lines(&model.actors),
        lines(&model.inputs),
        lines(&model.invariants),
        lines(&model.averages),
        lines(&model.observations),
    ];
    settings.into_iter().filter(|line| !usual.contains(line)).chain(parts).collect()
}

/// Reads one value of the `Debug` form.
fn term(text: &mut &str) -> String {
    let length = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').unwrap() + 2,
        None => text.find(['(', '[', '{', ',', ')', ']', '}']).unwrap_or(text.len()),
    };
    let name = text[..length].trim().trim_matches('"').to_owned();
    *text = &text[length..];
    let Some(opening) = text.chars().next().filter(|c| "([{".contains(*c)) else { return name };
    *text = &text[1..];
    let mut fields = Vec::new();
    loop {
        *text = text.trim_start_matches([',', ' ']);
        if let Some(rest) = text.strip_prefix([')', ']', '}']) {
            *text = rest;
            return compound(&name, opening, fields);
        }
        let (label, rest) = if opening == '{' { text.split_once(": ").unwrap() } else { ("", *text) };
        *text = rest;
        fields.push((label.to_owned(), term(text)));
    }
}

fn compound(name: &str, opening: char, fields: Vec<(String, String)>) -> String {
    let values: Vec<_> = fields.iter().map(|field| field.1.as_str()).filter(|value| *value != "Span").collect();
    match (name, &values[..]) {
        ("Span", _) => "Span".to_owned(),
        ("Expr", [kind, ty]) => format!("{kind}:{ty}"),
        ("Stmt" | "Some" | "Const" | "Int" | "Exact" | "Float" | "Exactly", [inner]) => (*inner).to_owned(),
        ("Agent" | "Transition", [inner]) if opening == '(' => (*inner).to_owned(),
        ("Ratio", [numerator, denominator]) => format!("{numerator}/{denominator}"),
        ("Range", [lo, hi]) if opening == '{' => format!("{lo}..{hi}"),
        ("Enum", [sort, _]) => format!("Enum{sort}"),
        ("Local", [local]) => format!("${local}"),
        ("Family" | "Head" | "PlaceRef", _) => {
            values.iter().copied().filter(|value| *value != "[]").collect::<Vec<_>>().join(" ")
        }
        _ if opening == '[' => format!("[{}]", values.join(", ")),
        _ if opening == '(' => format!("{name}({})", values.join(", ")),
        _ => {
            let unusual = fields.iter().filter(|(label, value)| {
                label == "reported" && value == "false" || value != "Span" && !USUAL.contains(&value.as_str())
            });
            let shown = unusual
                .map(|(label, value)| format!("{label}={value}"))
                .filter(|field| !USUAL.contains(&field.as_str()));
            format!("{name}{{{}}}", shown.collect::<Vec<_>>().join(" "))
        }
    }
}
