//! Splits text into tokens, and pairs the brackets among them.

use super::Syntax;
use horolog_vm::{Diagnostic, Span};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while, take_while1};
use nom::character::complete::{digit1, one_of, satisfy};
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::{IResult, Parser};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub class: Class,
    /// Normalised, and in its ASCII form if it is an operator.
    pub text: &'a str,
    pub span: Span,
    /// The position of the bracket that closes this one.
    pub closer: Option<u32>,
    /// Line ends mean nothing to the grammar, but they are good places to carry on from after a mistake.
    pub starts_line: bool,
}

pub const BRACKETS: [(&str, &str); 3] = [("(", ")"), ("[", "]"), ("{", "}")];

/// Each comes before the shorter ones that it begins with. `→` is both `->` and `implies`, so it stays as it is.
#[rustfmt::skip]
const SYMBOLS: &[&str] = &[
    ":=", "..", "->", "!=", "<=", ">=", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "=", "<", ">", "+", "-", "*",
    "/", "@", "→",
];

#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    ("≠", "!="), ("≤", "<="), ("≥", ">="), ("¬", "not"), ("∧", "and"), ("∨", "or"), ("∀", "forall"), ("∃", "exists"),
    ("∈", "in"), ("∞", "inf"), ("\u{2212}>", "->"), ("\u{2212}", "-"), ("\u{2013}", "-"),
];

/// The operators of other languages, with what to write instead.
const FOREIGN: &[(&str, &str)] =
    &[("==", "="), ("<>", "!="), ("=>", "implies"), ("&&", "and"), ("||", "or"), ("!", "not"), ("%", "mod")];

type Lexed<'a> = IResult<&'a str, &'a str, ()>;

/// The tokens of a text, the last of which is its end.
pub fn tokens<'a>(syntax: &'a Syntax, file: u32, mut text: &'a str) -> &'a [Token<'a>] {
    if u32::try_from(text.len()).is_err() {
        syntax.report(Diagnostic::error("this file is too large").at(Span { file, start: 0, end: 0 }));
        text = "";
    }
    let offset = |rest: &str| (text.len() - rest.len()) as u32;
    let span = |from: &str, to: &str| Span { file, start: offset(from), end: offset(to) };
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = text;
    loop {
        let (start, skipped) = blanks(rest).unwrap_or((rest, ""));
        if let Some(comment) = start.strip_prefix("/*") {
            syntax.report(Diagnostic::error("expected `*/` to close this comment").at(span(start, comment)));
            break;
        }
        if start.is_empty() {
            break;
        }
        let found = if let Ok((after, spelling)) = word(start) {
            Some((after, Class::Word, spelling))
        } else if let Ok((after, spelling)) = number(start) {
            Some((after, Class::Number, spelling))
        } else if let Some((after, spelling, foreign)) = operator(start) {
            if let Some(foreign) = foreign {
                let error = Diagnostic::error(format!("`{foreign}` is not an operator"));
                syntax.report(error.at(span(start, after)).help(format!("write `{spelling}`")));
            }
            Some((after, if word(spelling).is_ok() { Class::Word } else { Class::Symbol }, spelling))
        } else {
            None
        };
        let Some((after, class, spelling)) = found else {
            rest = stray(syntax, start, |after| span(start, after));
            continue;
        };
        let starts_line = skipped.contains('\n');
        tokens.push(Token { class, text: spelling, span: span(start, after), closer: None, starts_line });
        rest = after;
    }
    let end = tokens.last().map_or(0, |last| last.span.end);
    let span = Span { file, start: end, end };
    tokens.push(Token { class: Class::End, text: "", span, closer: None, starts_line: true });
    pair_brackets(&mut tokens);
    syntax.arena.alloc_slice_copy(&tokens)
}

fn blanks(text: &str) -> Lexed<'_> {
    let spaces = take_while1(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    let line_comment = recognize((tag("//"), take_while(|c| c != '\n')));
    let block_comment = recognize((tag("/*"), take_until("*/"), tag("*/")));
    recognize(many0_count(alt((spaces, line_comment, block_comment)))).parse(text)
}

fn word(text: &str) -> Lexed<'_> {
    let first = satisfy(|c| c == '_' || unicode_ident::is_xid_start(c));
    recognize((first, take_while(unicode_ident::is_xid_continue))).parse(text)
}

fn number(text: &str) -> Lexed<'_> {
    let digits = || (digit1, many0_count((tag("_"), digit1)));
    let fraction = || recognize((tag("."), digits()));
    let mantissa = alt((recognize((digits(), opt(fraction()))), fraction()));
    let exponent = (one_of("eE"), opt(one_of("+-\u{2212}")), digit1);
    recognize((mantissa, opt(exponent))).parse(text)
}

/// The longest operator at the start of a text: what follows it, its meaning, and its spelling if that is foreign.
fn operator(text: &str) -> Option<(&str, &'static str, Option<&'static str>)> {
    let native = SYMBOLS.iter().map(|&symbol| (symbol, symbol)).chain(SYNONYMS.iter().copied());
    let native = native.filter_map(|(spelling, meaning)| Some((text.strip_prefix(spelling)?, meaning, None))).next();
    let foreign =
        FOREIGN.iter().find_map(|&(spelling, meaning)| Some((text.strip_prefix(spelling)?, meaning, Some(spelling))));
    native.into_iter().chain(foreign).min_by_key(|(after, ..)| after.len())
}

/// Reports a character that begins no token, and returns the text after it.
fn stray<'a>(syntax: &Syntax, text: &'a str, span: impl Fn(&str) -> Span) -> &'a str {
    let mut characters = text.chars();
    let character = characters.next().unwrap_or_default();
    let after = characters.as_str();
    let shown = if character.is_control() { character.escape_unicode().to_string() } else { character.to_string() };
    if character == '"' {
        let after = after.lines().next().and_then(|line| line.find('"')).map_or(after, |end| &after[end + 1..]);
        syntax.report(
            Diagnostic::error("there are no strings")
                .at(span(after))
                .help("use a sort, as in `sort Colour = {red, green}`"),
        );
        return after;
    }
    let error = Diagnostic::error(format!("unexpected character `{shown}`")).at(span(after));
    syntax.report(match character {
        '#' => error.help("a comment starts with `//`"),
        '^' => error.help("write a power as `pow(a, b)`"),
        _ => error,
    });
    if character == '#' { after.trim_start_matches(|c| c != '\n') } else { after }
}

/// A closing bracket pairs with the nearest open one of its kind, and leaves those in between unclosed.
fn pair_brackets(tokens: &mut [Token]) {
    let mut open: [Vec<usize>; BRACKETS.len()] = Default::default();
    for position in 0..tokens.len() {
        let text = tokens[position].text;
        if let Some(kind) = BRACKETS.iter().position(|&(opening, _)| opening == text) {
            open[kind].push(position);
        } else if let Some(kind) = BRACKETS.iter().position(|&(_, closing)| closing == text)
            && let Some(opener) = open[kind].pop()
        {
            tokens[opener].closer = Some(position as u32);
            for others in &mut open {
                others.truncate(others.partition_point(|&other| other < opener));
            }
        }
    }
}
