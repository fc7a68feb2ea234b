//! The grammar of places and transitions.

use super::expression::{binder, delay, expression, path};
use super::input::{Input, Parsed, Series, bracketed, expect, list, one_of, word};
use super::statement::statement;
use super::tree::{Arc, Clause, Declared, ExprKind, Name, Order, Place, Transition};
use super::words;
use crate::model::{Arithmetic, Kind};
use horolog_vm::Diagnostic;
use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};

pub fn place(input: Input<'_>, queue: bool) -> Parsed<'_, Declared<'_>> {
    let (mut input, token) = opt(preceded(word(":"), path)).parse(input)?;
    let mut place = Place { queue, token, ..Place::default() };
    while matches!(input.keyword(), "capacity" | "fifo" | "lifo" | "by" | "timeout" | "=") {
        let keyword = input.spelling();
        if !queue && !matches!(keyword.text, "timeout" | "=") {
            let error = Diagnostic::error(format!("a `place` holds one token, so it takes no `{}`", keyword.text));
            return input.fail(error.at(keyword.span).help("declare it as a `queue`"));
        }
        let (rest, repeated) = input.next().with_option(true, |input| option(input, keyword.text, &mut place))?;
        if repeated {
            return input.fail(Diagnostic::error("this place has such an option already").at(input.span_to(rest)));
        }
        input = rest;
    }
    Ok((input, Declared::Place(input.alloc(place))))
}

/// Sets one option of a place, and tells whether it was set before.
fn option<'a>(input: Input<'a>, keyword: &str, place: &mut Place<'a>) -> Parsed<'a, bool> {
    match keyword {
        "capacity" => expression.map(|capacity| place.capacity.replace(capacity).is_some()).parse(input),
        "fifo" => Ok((input, place.order.replace(Order::Fifo).is_some())),
        "lifo" => Ok((input, place.order.replace(Order::Lifo).is_some())),
        "by" => expression.map(|key| place.order.replace(Order::By(key)).is_some()).parse(input),
        "timeout" => {
            (delay, opt(preceded(arrow, path))).map(|timeout| place.timeout.replace(timeout).is_some()).parse(input)
        }
        _ => expression.map(|count| place.initial.replace(count).is_some()).parse(input),
    }
}

fn arrow(input: Input<'_>) -> Parsed<'_, ()> {
    alt((word("->"), word("→"))).parse(input)
}

pub fn transition(input: Input<'_>) -> Parsed<'_, Declared<'_>> {
    let (input, letter) = preceded(expect(":"), one_of(&["T", "Y", "X", "G", "I"])).parse(input)?;
    let kind = match letter.text {
        "T" => Kind::T,
        "Y" => Kind::Y,
        "X" => Kind::X,
        "G" => Kind::G,
        _ => Kind::I,
    };
    let (input, (inputs, (), outputs)) = (list("(", arc), alt((arrow, expect("->"))), list("(", arc)).parse(input)?;
    let clauses = Series {
        ends: |input| input.at_closer() || input.text() != "delay" && words::DECLARATIONS.contains(&input.keyword()),
        resumes: |input| words::CLAUSES.contains(&input.keyword()),
        ..Series::LINES
    };
    let (rest, clauses) =
        if input.text() == "{" { bracketed("{", clauses.of(clause))(input)? } else { (input, &[][..]) };
    Ok((rest, Declared::Transition(rest.alloc(Transition { kind, inputs, outputs, clauses }))))
}

fn arc(input: Input<'_>) -> Parsed<'_, Arc<'_>> {
    let labelled = input.at_name() && input.next().text() == ":";
    let (input, label) = if labelled { (input.next().next(), Some(input.spelling())) } else { (input, None) };
    let (input, each) = opt(delimited(word("forall"), binder, expect(":"))).parse(input)?;
    let (rest, whole) = expression(input)?;
    let (weight, place) = match whole.kind {
        ExprKind::Arithmetic(Arithmetic::Mul, weight, place) => (Some(weight), place),
        _ => (None, whole),
    };
    let ExprKind::Path(place) = place.kind else {
        let help = match place.kind {
            ExprKind::Not(_) => "in place of an inhibitor arc, write the clause `when not marked(p)`",
            _ => "an arc is a place with an optional weight before it, as in `2 * p` or `(n + 1) * p`",
        };
        return rest.fail(Diagnostic::error("expected a place").at(place.span).help(help));
    };
    Ok((rest, Arc { label, each, weight, place }))
}

fn clause(input: Input<'_>) -> Parsed<'_, (Name<'_>, Clause<'_>)> {
    if input.keyword().is_empty() || input.text() == "observe" {
        let help = "statements go after `do`, and several need `{ }` around them";
        return input.fail(input.expectation("a clause").help(help));
    }
    let (input, keyword) = one_of(words::CLAUSES)(input)?;
    let (rest, clause) = match keyword.text {
        "when" => expression.map(Clause::When).parse(input)?,
        "take" => expression.map(Clause::Take).parse(input)?,
        "give" => expression.map(Clause::Give).parse(input)?,
        "delay" => delay.map(Clause::Delay).parse(input)?,
        "do" => statement.map(Clause::Do).parse(input)?,
        "servers" => expression.map(Clause::Servers).parse(input)?,
        "late" => (input, Clause::Late),
        _ => (input, Clause::Race),
    };
    Ok((rest, (keyword, clause)))
}
