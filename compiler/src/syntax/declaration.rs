//! The grammar of files and of the declarations in them.

use super::expression::{domain, expression, part, path};
use super::input::{Input, Parsed, Series, bracketed, expect, list, name, word};
use super::statement::statement;
use super::tree::{Declaration, Declared, Domain, Entry, Expr, Param};
use super::{net, setting, words};
use crate::spelling::nearest;
use horolog_vm::Diagnostic;
use nom::Parser;
use nom::combinator::opt;
use nom::sequence::{preceded, separated_pair};

const FILE: Series = Series {
    separators: &[";"],
    ends: |_| false,
    resumes: |input| {
        let starts_entry = input.token().starts_line || input.text() == ";";
        starts_entry && words::DECLARATIONS.contains(&input.skip(&[";"]).keyword())
    },
};

pub fn file<'a>(input: Input<'a>) -> &'a [Entry<'a>] {
    FILE.of(entry)(input).map_or(&[], |(_, entries)| entries)
}

fn entry(input: Input<'_>) -> Parsed<'_, Entry<'_>> {
    let (rest, setting) = match input.keyword() {
        "time" => setting::time(input.next())?,
        "ndr" => setting::ndr(input.next())?,
        "delay" => setting::delays(input.next())?,
        "report" => setting::report(input.next())?,
        "" => setting::assignment(input)?,
        _ => return declaration.map(|declaration| Entry::Declaration(input.alloc(declaration))).parse(input),
    };
    Ok((rest, Entry::Setting(rest.alloc(setting))))
}

fn declaration(start: Input<'_>) -> Parsed<'_, Declaration<'_>> {
    let keyword = start.text();
    let input = match keyword {
        "main" => {
            let agent = |body| Declaration { name: start.spelling(), params: None, kind: Declared::Agent(body) };
            return statement.map(agent).parse(start.next());
        }
        "shared" => expect("var")(start.next())?.0,
        _ if words::DECLARATIONS.contains(&keyword) => start.next(),
        _ => return start.fail(start.missing_value().unwrap_or_else(|| not_a_declaration(start))),
    };
    let (input, name) = name(input)?;
    let indexed = !matches!(keyword, "sort" | "token" | "segment" | "property" | "trace" | "experiment");
    let (input, params) =
        if indexed && input.text() == "(" { list("(", param).map(Some).parse(input)? } else { (input, None) };
    if keyword == "rule" && !words::can_name_rule(name.text, params.is_some()) {
        let error = Diagnostic::error(format!("a rule cannot be named `{}`", name.text)).at(name.span);
        return input.fail(error.help("a call of it could not be told from the keyword"));
    }
    let (rest, kind) = declared(input, keyword)?;
    Ok((rest, Declaration { name, params, kind }))
}

fn not_a_declaration(input: Input) -> Diagnostic {
    let error = input.expectation("a declaration");
    if words::STATEMENTS.contains(&input.text()) || matches!(input.text(), "if" | "let" | "forall" | "{" | "[") {
        return error.help("statements belong to `main`, an agent or a rule, and several need `{ }` around them");
    }
    match nearest(input.text(), words::DECLARATIONS.iter().copied()) {
        Some(keyword) => error.help(format!("did you mean `{keyword}`?")),
        None => error,
    }
}

/// What follows the name and the parameters.
fn declared<'a>(input: Input<'a>, keyword: &str) -> Parsed<'a, Declared<'a>> {
    let formula = |input| preceded(expect(":"), expression).parse(input);
    match keyword {
        "sort" => preceded(expect("="), domain).map(Declared::Sort).parse(input),
        "const" | "param" => (opt(preceded(word(":"), domain)), value)
            .map(|(ty, value)| Declared::Constant { param: keyword == "param", ty, value })
            .parse(input),
        "def" => (annotation, value).map(|(ty, body)| Declared::Def { ty, body }).parse(input),
        "var" | "shared" => (annotation, opt(preceded(word("="), expression)))
            .map(|(ty, initial)| Declared::Var { shared: keyword == "shared", ty, initial })
            .parse(input),
        "external" => (annotation, opt(preceded(word("="), setting::source)))
            .map(|(ty, source)| Declared::External { ty, source })
            .parse(input),
        "rule" => statement.map(Declared::Rule).parse(input),
        "agent" => statement.map(Declared::Agent).parse(input),
        "invariant" => formula.map(Declared::Invariant).parse(input),
        "property" => formula.map(Declared::Property).parse(input),
        "average" => formula.map(Declared::Average).parse(input),
        "token" if input.text() == "{" => {
            bracketed("{", Series::LINES.of(|input| (name, annotation).parse(input))).map(Declared::Token).parse(input)
        }
        "token" => Ok((input, Declared::Token(&[]))),
        "place" | "queue" => net::place(input, keyword == "queue"),
        "transition" => net::transition(input),
        "segment" => input.nested(1, segment),
        "use" => preceded(expect("="), part).map(Declared::Use).parse(input),
        "trace" => setting::trace(input),
        _ => setting::experiment(input),
    }
}

/// `: Type`.
fn annotation(input: Input<'_>) -> Parsed<'_, Domain<'_>> {
    if input.text() == ":" { domain(input.next()) } else { input.expected("`:` and a type") }
}

/// `= e`.
fn value(input: Input<'_>) -> Parsed<'_, &Expr<'_>> {
    preceded(expect("="), expression).parse(input)
}

fn param(input: Input<'_>) -> Parsed<'_, Param<'_>> {
    if input.next().text() == ":" {
        separated_pair(name, expect(":"), domain).map(|(name, ty)| Param { name: Some(name), ty }).parse(input)
    } else {
        domain.map(|ty| Param { name: None, ty }).parse(input)
    }
}

fn segment(input: Input<'_>) -> Parsed<'_, Declared<'_>> {
    let (input, params) = if input.text() == "(" { list("(", segment_param)(input)? } else { (input, &[][..]) };
    let entries = Series { ends: |input| input.at_closer(), ..FILE }.of(entry);
    bracketed("{", entries).map(|body| Declared::Segment { params, body }).parse(input)
}

fn segment_param(input: Input<'_>) -> Parsed<'_, Declaration<'_>> {
    let (input, (name, ())) = (name, expect(":")).parse(input)?;
    let (rest, kind) = match input.text() {
        "place" | "queue" if input.next().at_name() => {
            path.map(|token| Declared::PlaceParameter(Some(token))).parse(input.next())?
        }
        "place" | "queue" => (input.next(), Declared::PlaceParameter(None)),
        _ => domain.map(Declared::ValueParameter).parse(input)?,
    };
    Ok((rest, Declaration { name, params: None, kind }))
}
