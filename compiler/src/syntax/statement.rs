//! The grammar of statements.

use super::expression::{binder, definition, delay, expression, part, path};
use super::input::{Input, Parsed, Series, bracketed, expect, name, word};
use super::lexer::Token;
use super::tree::{Binder, Stmt, StmtKind, Within};
use super::words;
use nom::Parser;
use nom::combinator::opt;
use nom::sequence::{preceded, separated_pair};

type Node<'a> = Parsed<'a, &'a Stmt<'a>>;

const BLOCK: Series = Series {
    separators: &[";"],
    ends: |input| input.at_closer() || at_declaration(input),
    resumes: |input| (Series::LINES.resumes)(input) && !words::continues_statement(input.keyword()),
};

/// A block that nothing closes is taken to end at the next declaration.
const OPEN_BLOCK: Series =
    Series { ends: |input| input.at_closer() || words::DECLARATIONS.contains(&input.keyword()), ..BLOCK };

/// Whether this can only be a declaration, and not the call of a rule named `report` or the like.
fn at_declaration(input: Input) -> bool {
    let name = input.next();
    words::DECLARATIONS.contains(&input.keyword()) && name.at_name() && matches!(name.past_part().text(), ":" | "=")
}

pub fn statement(input: Input<'_>) -> Node<'_> {
    statement_in(input, None)
}

/// A statement, given the bracket of the block that it stands directly in.
fn statement_in<'a>(start: Input<'a>, block: Option<&'a Token<'a>>) -> Node<'a> {
    let (input, kind) = start.nested(1, |input| plain(input, block))?;
    let plain = node(start, input, kind);
    let (rest, after) = opt(preceded(word("after"), delay)).parse(input)?;
    Ok((rest, after.map_or(plain, |delay| node(start, rest, StmtKind::After(plain, delay)))))
}

fn node<'a>(start: Input<'a>, rest: Input<'a>, kind: StmtKind<'a>) -> &'a Stmt<'a> {
    rest.alloc(Stmt { kind, span: start.span_to(rest) })
}

fn plain<'a>(input: Input<'a>, block: Option<&'a Token<'a>>) -> Parsed<'a, StmtKind<'a>> {
    let next = input.next();
    match input.keyword() {
        "{" => bracketed("{", |inside| rest_of_block(inside, input.token()))(input),
        "[" => bracketed("[", |inside| rest_of_block(inside, input.token()))(input),
        word if next.text() == "(" && words::can_name_rule(word, true) && input.at_name() => update_or_call(input),
        "skip" => Ok((next, StmtKind::Skip)),
        "halt" => Ok((next, StmtKind::Halt)),
        "if" => conditional(input),
        "let" => binding(input, block),
        "forall" => over.map(|(binder, body)| StmtKind::Forall(binder, body)).parse(next),
        "for" => over.map(|(binder, body)| StmtKind::For(binder, body)).parse(next),
        "choose" => {
            (over, branch("ifnone")).map(|((binder, body), ifnone)| StmtKind::Choose(binder, body, ifnone)).parse(next)
        }
        "while" => separated_pair(expression, expect("do"), statement)
            .map(|(guard, body)| StmtKind::While(guard, body))
            .parse(next),
        "repeat" => {
            let (input, body) = statement(next)?;
            preceded(expect("until"), expression).map(|guard| StmtKind::Repeat(body, guard)).parse(input.skip(&[";"]))
        }
        "loop" => statement.map(StmtKind::Loop).parse(next),
        "await" => (expression, within).map(|(guard, within)| StmtKind::Await(guard, within)).parse(next),
        "wait" => delay.map(StmtKind::Wait).parse(next),
        "assert" => expression.map(StmtKind::Assert).parse(next),
        "observe" => separated_pair(part, expect(":="), expression)
            .map(|(name, value)| StmtKind::Observe(name, value))
            .parse(next),
        "in" if matches!(next.text(), "." | "(") => {
            input.fail(input.expectation("a statement").help("`in` can only be read: `out.a := e` sets the new tokens"))
        }
        "put" | "get" if next.next().text() == "*" => {
            let help = "an agent moves one token at a time: use a `for` loop, or a transition with a weight";
            next.fail(next.expectation("a place").help(help))
        }
        "put" => put(next),
        "get" => get(next),
        word if input.at_name() && !words::continues_statement(word) && !at_declaration(input) => update_or_call(input),
        _ => input.fail(input.missing_value().unwrap_or_else(|| input.expectation("a statement"))),
    }
}

fn rest_of_block<'a>(input: Input<'a>, bracket: &'a Token<'a>) -> Parsed<'a, StmtKind<'a>> {
    let series = if bracket.closer.is_some() { BLOCK } else { OPEN_BLOCK };
    let (rest, statements) = series.of(|input| statement_in(input, Some(bracket)))(input)?;
    Ok((rest, if bracket.text == "{" { StmtKind::Sequence(statements) } else { StmtKind::Parallel(statements) }))
}

/// From an `if` or an `elseif` on.
fn conditional(input: Input<'_>) -> Parsed<'_, StmtKind<'_>> {
    let (input, (guard, yes)) = separated_pair(expression, expect("then"), statement).parse(input.next())?;
    let next = input.skip(&[";"]);
    let (rest, no) = if next.text() == "elseif" {
        let (rest, kind) = next.nested(1, conditional)?;
        (rest, Some(node(next, rest, kind)))
    } else {
        branch("else")(input)?
    };
    Ok((rest, StmtKind::If(guard, yes, no)))
}

/// An optional `else` or `ifnone` part, which a `;` may precede.
fn branch<'a>(keyword: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, Option<&'a Stmt<'a>>> {
    move |input| {
        let next = input.skip(&[";"]);
        if next.keyword() == keyword { statement.map(Some).parse(next.next()) } else { Ok((input, None)) }
    }
}

fn binding<'a>(input: Input<'a>, block: Option<&'a Token<'a>>) -> Parsed<'a, StmtKind<'a>> {
    let (input, (name, value)) = definition(input)?;
    let (rest, body) = match block {
        Some(bracket) if input.text() != "in" => {
            let (rest, kind) = input.nested(1, |input| rest_of_block(input, bracket))?;
            (rest, node(input, rest, kind))
        }
        _ => preceded(expect("in"), statement).parse(input)?,
    };
    Ok((rest, StmtKind::Let(name, value, body)))
}

/// `x in D with g do A`.
fn over(input: Input<'_>) -> Parsed<'_, (Binder<'_>, &Stmt<'_>)> {
    let (input, (binder, ())) = (binder, expect("do")).parse(input)?;
    let (rest, body) = input.nested(binder.names.len() - 1, statement)?;
    Ok((rest, (binder, body)))
}

fn within(input: Input<'_>) -> Parsed<'_, Option<Within<'_>>> {
    opt(preceded(word("within"), (delay, branch("else"))).map(|(delay, otherwise)| Within { delay, otherwise }))
        .parse(input)
}

fn put(input: Input<'_>) -> Parsed<'_, StmtKind<'_>> {
    let (input, place) = path(input)?;
    let attribute = |input| separated_pair(name, expect(":="), expression).parse(input);
    let (input, attributes) =
        if input.text() == "{" { bracketed("{", Series::LINES.of(attribute))(input)? } else { (input, &[][..]) };
    within.map(|within| StmtKind::Put(place, attributes, within)).parse(input)
}

fn get(input: Input<'_>) -> Parsed<'_, StmtKind<'_>> {
    let named = input.at_name() && input.next().keyword() == "from";
    let (input, token) = if named { (input.next().next(), Some(input.spelling())) } else { (input, None) };
    (path, within).map(|(place, within)| StmtKind::Get(place, token, within)).parse(input)
}

fn update_or_call(input: Input<'_>) -> Parsed<'_, StmtKind<'_>> {
    let (input, target) = path(input)?;
    match input.text() {
        ":=" => expression.map(|value| StmtKind::Update(target, value)).parse(input.next()),
        "=" | ":" | "+" | "-" => input.fail(input.expectation("`:=`").help("an update is written `x := e`")),
        _ => Ok((input, StmtKind::Call(target))),
    }
}
