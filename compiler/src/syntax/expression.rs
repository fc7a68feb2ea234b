//! The grammar of expressions, domains and delays.

use super::input::{Input, Parsed, bracketed, commas, expect, list, name, word};
use super::lexer::Class;
use super::tree::{Argument, Binder, Delay, Domain, Expr, ExprKind, Name, Part, Path};
use crate::model::{Arithmetic, Comparison, Fold, Logic};
use nom::Parser;
use nom::combinator::opt;
use nom::sequence::{preceded, separated_pair};

type Node<'a> = Parsed<'a, &'a Expr<'a>>;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Implies,
    Or,
    And,
    Not,
    Compare,
    Sum,
    Product,
    Negate,
    At,
    Operand,
}

#[derive(Clone, Copy)]
pub enum Infix {
    Logic(Logic),
    Compare(Comparison),
    Arithmetic(Arithmetic),
    At,
}

impl Infix {
    pub fn spelled(text: &str) -> Option<Self> {
        Some(match text {
            "implies" | "→" => Self::Logic(Logic::Implies),
            "or" => Self::Logic(Logic::Or),
            "and" => Self::Logic(Logic::And),
            "=" => Self::Compare(Comparison::Eq),
            "!=" => Self::Compare(Comparison::Ne),
            "<" => Self::Compare(Comparison::Lt),
            "<=" => Self::Compare(Comparison::Le),
            ">" => Self::Compare(Comparison::Gt),
            ">=" => Self::Compare(Comparison::Ge),
            "+" => Self::Arithmetic(Arithmetic::Add),
            "-" => Self::Arithmetic(Arithmetic::Sub),
            "*" => Self::Arithmetic(Arithmetic::Mul),
            "/" => Self::Arithmetic(Arithmetic::Quotient),
            "div" => Self::Arithmetic(Arithmetic::Div),
            "mod" => Self::Arithmetic(Arithmetic::Mod),
            "@" => Self::At,
            _ => return None,
        })
    }

    fn at(input: Input) -> Option<Self> {
        Self::spelled(input.text()).filter(|_| !(input.in_option && matches!(input.text(), "=" | "→")))
    }

    /// The operator's own level, and that of its right operand.
    fn levels(self) -> (Level, Level) {
        match self {
            Self::Logic(Logic::Implies) => (Level::Implies, Level::Implies),
            Self::Logic(Logic::Or) => (Level::Or, Level::And),
            Self::Logic(_) => (Level::And, Level::Not),
            Self::Compare(_) => (Level::Compare, Level::Sum),
            Self::Arithmetic(Arithmetic::Add | Arithmetic::Sub) => (Level::Sum, Level::Product),
            Self::Arithmetic(_) => (Level::Product, Level::Negate),
            Self::At => (Level::At, Level::Operand),
        }
    }
}

pub fn expression(input: Input<'_>) -> Node<'_> {
    operation(input, Level::Implies)
}

/// An expression that a word such as `then` will end, so that `=` is an operator in it wherever it stands.
fn enclosed(input: Input<'_>) -> Node<'_> {
    input.with_option(false, expression)
}

/// An expression whose operators bind at least as tightly as `loosest`.
fn operation(start: Input<'_>, loosest: Level) -> Node<'_> {
    let (mut input, mut left) = start.nested(1, operand)?;
    while let Some(infix) = Infix::at(input).filter(|infix| infix.levels().0 >= loosest) {
        let (mut rest, right) = right_of(input, infix)?;
        let kind = match infix {
            Infix::Logic(logic) => ExprKind::Logic(logic, left, right),
            Infix::Arithmetic(arithmetic) => ExprKind::Arithmetic(arithmetic, left, right),
            Infix::At => ExprKind::At(left, right),
            Infix::Compare(comparison) => {
                let mut links = vec![(comparison, right)];
                while let Some(Infix::Compare(comparison)) = Infix::at(rest) {
                    let (after, right) = right_of(rest, infix)?;
                    links.push((comparison, right));
                    rest = after;
                }
                ExprKind::Compare(left, rest.alloc_slice(&links))
            }
        };
        (input, left) = node(start, rest, kind)?;
    }
    Ok((input, left))
}

fn right_of(operator: Input<'_>, infix: Infix) -> Node<'_> {
    operator.next().nested(1, |input| operation(input, infix.levels().1))
}

fn node<'a>(start: Input<'a>, rest: Input<'a>, kind: ExprKind<'a>) -> Node<'a> {
    let height = 1 + height_below(&kind);
    rest.fits(height as usize - 1)?;
    Ok((rest, rest.alloc(Expr { kind, span: start.span_to(rest), height })))
}

/// The height of what a node will have beneath it once it is checked.
fn height_below(kind: &ExprKind) -> u32 {
    fn tallest<'a>(children: impl IntoIterator<Item = &'a Expr<'a>>) -> u32 {
        children.into_iter().map(|child| child.height).max().unwrap_or(0)
    }
    fn of_path(path: &Path) -> u32 {
        let args = path.parts.iter().flat_map(Part::arguments);
        tallest(args.flat_map(|arg| arg.label.into_iter().chain([arg.value])))
    }
    match *kind {
        ExprKind::Number(_) | ExprKind::Bool(_) | ExprKind::Undef | ExprKind::Now => 0,
        ExprKind::Path(path) => of_path(&path),
        ExprKind::Not(a) | ExprKind::Negate(a) => a.height,
        ExprKind::Logic(_, a, b) | ExprKind::Arithmetic(_, a, b) | ExprKind::At(a, b) | ExprKind::Let(_, a, b) => {
            tallest([a, b])
        }
        ExprKind::Compare(first, links) => {
            tallest(links.iter().map(|link| link.1).chain([first])).saturating_add(2 * (links.len() as u32 - 1))
        }
        ExprKind::If(a, b, c) => tallest([a, b, c]),
        ExprKind::Fold(_, binder, body) => {
            let domains = binder.names.iter().map(|(_, domain)| match *domain {
                Domain::Named(path) => of_path(&path),
                Domain::Range(lo, hi) => tallest([lo, hi]),
                Domain::Set(members, _) => tallest(members.iter().copied()),
            });
            domains.fold(tallest(binder.filter.into_iter().chain([body])), u32::max) + binder.names.len() as u32
        }
        ExprKind::Set(members) => tallest(members.iter().copied()),
        ExprKind::Rows(rows) => tallest(rows.iter().copied().flatten().copied()),
    }
}

fn operand(input: Input<'_>) -> Node<'_> {
    let next = input.next();
    let (rest, kind) = match input.text() {
        digits if input.token().class == Class::Number => (next, ExprKind::Number(digits)),
        "true" => (next, ExprKind::Bool(true)),
        "false" => (next, ExprKind::Bool(false)),
        "undef" => (next, ExprKind::Undef),
        "CT" => (next, ExprKind::Now),
        "not" => (|input| operation(input, Level::Not)).map(ExprKind::Not).parse(next)?,
        "-" => (|input| operation(input, Level::Negate)).map(ExprKind::Negate).parse(next)?,
        "(" => bracketed("(", rows)(input)?,
        "{" => list("{", expression).map(ExprKind::Set).parse(input)?,
        "if" => return conditional(input),
        "let" => {
            let (rest, ((name, value), body)) = separated_pair(definition, expect("in"), expression).parse(input)?;
            (rest, ExprKind::Let(name, value, body))
        }
        _ => match fold_at(input) {
            Some(fold) => {
                let (rest, (binder, body)) = separated_pair(binder, expect(":"), expression).parse(next)?;
                (rest, ExprKind::Fold(fold, binder, body))
            }
            None if input.at_name() || reads_input_token(input) => path.map(ExprKind::Path).parse(input)?,
            None => return input.expected("an expression"),
        },
    };
    node(input, rest, kind)
}

/// What parentheses hold: one expression, or rows of them.
fn rows(mut input: Input<'_>) -> Parsed<'_, ExprKind<'_>> {
    let mut rows = Vec::new();
    loop {
        let (rest, row) = commas(expression)(input)?;
        rows.push(row);
        input = rest.skip(&[";"]);
        if rest.text() != ";" || input.at_closer() {
            let kind = if let [[only]] = rows[..] { only.kind } else { ExprKind::Rows(input.alloc_slice(&rows)) };
            return Ok((input, kind));
        }
    }
}

/// From an `if` or an `elseif` on.
fn conditional(start: Input<'_>) -> Node<'_> {
    let (input, (condition, yes)) = separated_pair(enclosed, expect("then"), enclosed).parse(start.next())?;
    let (rest, no) = match input.text() {
        "elseif" => input.nested(1, conditional)?,
        "else" => expression(input.next())?,
        _ => return input.fail(input.expectation("`else`").help("an `if` that yields a value needs both branches")),
    };
    node(start, rest, ExprKind::If(condition, yes, no))
}

/// `let x = e`.
pub fn definition(input: Input<'_>) -> Parsed<'_, (Name<'_>, &Expr<'_>)> {
    separated_pair(name, expect("="), enclosed).parse(input.next())
}

/// Whether this is the `in` of `in.a` or `in(p).a`.
fn reads_input_token(input: Input) -> bool {
    input.text() == "in" && input.past_part().text() == "."
}

/// `count`, `sum`, `min` and `max` are binders only before `x in` or `x, y in`.
fn fold_at(input: Input) -> Option<Fold> {
    let fold = match input.text() {
        "forall" => return Some(Fold::Forall),
        "exists" => return Some(Fold::Exists),
        "count" => Fold::Count,
        "sum" => Fold::Sum,
        "min" => Fold::Min,
        "max" => Fold::Max,
        _ => return None,
    };
    let mut last = input.next();
    while last.at_name() && last.next().text() == "," {
        last = last.next().next();
    }
    (last.at_name() && last.next().text() == "in" && !reads_input_token(last.next())).then_some(fold)
}

pub fn path(start: Input<'_>) -> Parsed<'_, Path<'_>> {
    let (mut input, first) = if reads_input_token(start) { arguments_of(start)? } else { part(start)? };
    let mut parts = vec![first];
    while input.text() == "." {
        let (rest, next) = part(input.next())?;
        parts.push(next);
        input = rest;
    }
    Ok((input, Path { parts: input.alloc_slice(&parts), span: start.span_to(input) }))
}

pub fn part(input: Input<'_>) -> Parsed<'_, Part<'_>> {
    name(input)?;
    arguments_of(input)
}

/// The word at hand, with its arguments if it has any.
fn arguments_of(start: Input<'_>) -> Parsed<'_, Part<'_>> {
    let input = start.next();
    let (rest, args) = if input.text() == "(" { list("(", argument).map(Some).parse(input)? } else { (input, None) };
    Ok((rest, Part { name: start.spelling(), args, span: start.span_to(rest) }))
}

fn argument(input: Input<'_>) -> Parsed<'_, Argument<'_>> {
    let (rest, (first, second)) = (expression, opt(preceded(word(":"), expression))).parse(input)?;
    Ok((rest, Argument { label: second.map(|_| first), value: second.unwrap_or(first) }))
}

pub fn domain(input: Input<'_>) -> Parsed<'_, Domain<'_>> {
    const WHAT: &str = "a type, a sort or a range such as `1..N`";
    if !(input.at_name()
        || input.token().class == Class::Number
        || matches!(input.text(), "(" | "{" | "-" | "in" | "CT" | "if"))
    {
        return input.expected(WHAT);
    }
    let end = |input| operation(input, Level::Sum);
    let (rest, (first, last)) = (end, opt(preceded(word(".."), end))).parse(input)?;
    match (first.kind, last) {
        (_, Some(last)) => Ok((rest, Domain::Range(first, last))),
        (ExprKind::Path(path), None) => Ok((rest, Domain::Named(path))),
        (ExprKind::Set(members), None) => Ok((rest, Domain::Set(members, first.span))),
        _ => input.expected(WHAT),
    }
}

/// `x, y in S, z in R with c`.
pub fn binder(input: Input<'_>) -> Parsed<'_, Binder<'_>> {
    let (input, groups) = commas(|input| separated_pair(commas(name), expect("in"), domain).parse(input))(input)?;
    let names: Vec<_> =
        groups.iter().flat_map(|&(names, domain)| names.iter().map(move |&name| (name, domain))).collect();
    input.fits(names.len())?;
    let (rest, filter) = opt(preceded(word("with"), enclosed)).parse(input)?;
    Ok((rest, Binder { names: rest.alloc_slice(&names), filter }))
}

pub fn delay(input: Input<'_>) -> Parsed<'_, Delay<'_>> {
    if input.text() != "[" {
        return expression.map(Delay::Exactly).parse(input);
    }
    let bounds = |input| separated_pair(expression, expect(","), expression).parse(input);
    bracketed("[", bounds).map(|(lo, hi)| Delay::Between(lo, hi)).parse(input)
}
