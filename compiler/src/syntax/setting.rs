//! The grammar of what configures a model: time, choices, delays, inputs, reports, traces and experiments.

use super::expression::{delay, domain, expression, path};
use super::input::{Input, Parsed, Series, bracketed, commas, expect, name, one_of, word};
use super::tree::{Charged, Cost, Declared, Plan, Setting, Source, Trace};
use nom::Parser;
use nom::combinator::opt;
use nom::sequence::{preceded, separated_pair};

pub fn time(input: Input<'_>) -> Parsed<'_, Setting<'_>> {
    (one_of(&["continuous", "discrete"]), opt(preceded(word("resolution"), expression)))
        .map(|(kind, resolution)| Setting::Time { kind, resolution })
        .parse(input)
}

pub fn ndr(input: Input<'_>) -> Parsed<'_, Setting<'_>> {
    let (input, topic) = if input.text() == "=" {
        (input, None)
    } else {
        one_of(&["choose", "delay", "order"]).map(Some).parse(input)?
    };
    preceded(expect("="), one_of(&["first", "last", "min", "max", "random"]))
        .map(|policy| Setting::Ndr { topic, policy })
        .parse(input)
}

pub fn delays(input: Input<'_>) -> Parsed<'_, Setting<'_>> {
    bracketed("{", Series::LINES.of(cost)).map(Setting::Delays).parse(input)
}

fn cost(start: Input<'_>) -> Parsed<'_, Cost<'_>> {
    let (input, keyword) = one_of(&["read", "write", "op", "call", "guard", "choose"])(start)?;
    let (input, charged) = match keyword.text {
        "read" => path.map(Charged::Read).parse(input)?,
        "write" => path.map(Charged::Write).parse(input)?,
        "call" => path.map(Charged::Call).parse(input)?,
        "op" => (input.next(), Charged::Operator(input.spelling())),
        "guard" => (input, Charged::Guard),
        _ => (input, Charged::Choose),
    };
    preceded(expect("="), delay).map(|delay| Cost { charged, span: start.span_to(input), delay }).parse(input)
}

pub fn report(input: Input<'_>) -> Parsed<'_, Setting<'_>> {
    let quantiles = |input| opt((word("with"), expect("quantiles"))).map(|asked| asked.is_some()).parse(input);
    commas(|input| (path, quantiles).parse(input)).map(Setting::Report).parse(input)
}

pub fn assignment(input: Input<'_>) -> Parsed<'_, Setting<'_>> {
    separated_pair(path, expect(":="), source).map(|(target, source)| Setting::Assign(target, source)).parse(input)
}

pub fn source(input: Input<'_>) -> Parsed<'_, Source<'_>> {
    if at_cycle(input) {
        let phase = |input| separated_pair(expression, expect("for"), delay).parse(input);
        return bracketed("(", Series::LINES.of(phase)).map(Source::Cycle).parse(input.next());
    }
    expression.map(Source::Expression).parse(input)
}

/// The `for` tells a cycle from a call of a function named `cycle`.
fn at_cycle(input: Input) -> bool {
    if input.text() != "cycle" || input.next().text() != "(" {
        return false;
    }
    let mut inside = input.next().next();
    while !(inside.at_end() || inside.at_closer() || inside.text() == "for") {
        inside = inside.hop();
    }
    inside.text() == "for"
}

pub fn trace(input: Input<'_>) -> Parsed<'_, Declared<'_>> {
    let column = |start| {
        let (rest, (value, label)) = (expression, opt(preceded(word("as"), name))).parse(start)?;
        Ok((rest, (value, label.unwrap_or_else(|| start.phrase_to(rest)))))
    };
    let (mut input, columns) = preceded(expect(":"), commas(column)).parse(input)?;
    let mut options = Vec::new();
    while matches!(input.keyword(), "when" | "from" | "to" | "every") {
        let (rest, value) = expression(input.next())?;
        options.push((input.spelling(), value));
        input = rest;
    }
    Ok((input, Declared::Trace(Trace { columns, options: input.alloc_slice(&options) })))
}

pub fn experiment(input: Input<'_>) -> Parsed<'_, Declared<'_>> {
    bracketed("{", Series::LINES.of(plan)).map(Declared::Experiment).parse(input)
}

fn plan(input: Input<'_>) -> Parsed<'_, Plan<'_>> {
    let (input, keyword) = one_of(&["vary", "runs", "until", "warmup", "steps", "seed"])(input)?;
    if keyword.text != "vary" {
        return expression.map(|value| Plan::Option(keyword, value)).parse(input);
    }
    (path, expect("in"), domain, opt(preceded(word("step"), expression)))
        .map(|(param, (), values, step)| Plan::Vary { param, values, step })
        .parse(input)
}
