//! The position of the parser among the tokens, and the combinators that all of the grammar uses.

use super::lexer::{self, BRACKETS, Class, Token};
use super::tree::{Name, join};
use super::{Infix, MAX_DEPTH, Syntax, with_stack, words};
use horolog_vm::{Diagnostic, Span};
use nom::error::{ErrorKind, ParseError};
use nom::{Err, IResult};

#[derive(Clone, Copy)]
pub struct Input<'a> {
    syntax: &'a Syntax,
    tokens: &'a [Token<'a>],
    position: usize,
    depth: u32,
    /// Set in the options of a place, where `=` and `→` end an expression.
    pub in_option: bool,
}

/// Where a parser stopped. As an `Err::Error` it means that an optional part is absent, and as an `Err::Failure` that
/// a mistake has been reported.
pub struct Stuck(usize);

pub type Parsed<'a, T> = IResult<Input<'a>, T, Stuck>;

impl ParseError<Input<'_>> for Stuck {
    fn from_error_kind(input: Input, _: ErrorKind) -> Self {
        Self(input.position)
    }

    fn append(_: Input, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> Input<'a> {
    pub fn new(syntax: &'a Syntax, file: u32, text: &'a str) -> Self {
        Self { syntax, tokens: lexer::tokens(syntax, file, text), position: 0, depth: 0, in_option: false }
    }

    pub fn token(self) -> &'a Token<'a> {
        &self.tokens[self.position]
    }

    pub fn text(self) -> &'a str {
        self.token().text
    }

    /// The token at hand as a name, whatever its class.
    pub fn spelling(self) -> Name<'a> {
        Name { text: self.text(), span: self.token().span }
    }

    pub fn next(self) -> Self {
        Self { position: (self.position + 1).min(self.tokens.len() - 1), ..self }
    }

    /// Past one token, or past the whole of the brackets that it opens.
    pub fn hop(self) -> Self {
        Self { position: self.token().closer.map_or(self.position, |closer| closer as usize), ..self }.next()
    }

    pub fn skip(mut self, separators: &[&str]) -> Self {
        while separators.contains(&self.text()) {
            self = self.next();
        }
        self
    }

    pub fn at_end(self) -> bool {
        self.token().class == Class::End
    }

    pub fn at_closer(self) -> bool {
        BRACKETS.iter().any(|&(_, closing)| closing == self.text())
    }

    pub fn at_name(self) -> bool {
        self.token().class == Class::Word && !words::is_reserved(self.text())
    }

    /// Past a name and its arguments.
    pub fn past_part(self) -> Self {
        if self.next().text() == "(" { self.next().hop() } else { self.next() }
    }

    /// The token at hand, or nothing if it is the name that an update begins with, as in `wait := 1`.
    pub fn keyword(self) -> &'a str {
        if self.at_name() && matches!(self.past_part().text(), ":=" | ".") { "" } else { self.text() }
    }

    /// From the token at hand to the last one before `rest`.
    pub fn span_to(self, rest: Self) -> Span {
        join(self.token().span, self.tokens[rest.position.saturating_sub(1).max(self.position)].span)
    }

    /// Those tokens as a name: on one line, without comments, and with indices as a report spells them, as in `m(1,2)`.
    pub fn phrase_to(self, rest: Self) -> Name<'a> {
        let (tokens, mut text) = (&self.tokens[self.position..rest.position], self.text().to_owned());
        for [before, token] in tokens.array_windows() {
            let tight = matches!(before.text, "(" | ",") || matches!(token.text, ")" | ",");
            let words = before.class != Class::Symbol && token.class != Class::Symbol;
            text.extend((words || before.span.end < token.span.start && !tight).then_some(' '));
            text.push_str(token.text);
        }
        Name { text: self.syntax.arena.alloc_str(&text), span: self.span_to(rest) }
    }

    pub fn alloc<T: Copy>(self, node: T) -> &'a T {
        self.syntax.arena.alloc(node)
    }

    pub fn alloc_slice<T: Copy>(self, nodes: &[T]) -> &'a [T] {
        self.syntax.arena.alloc_slice_copy(nodes)
    }

    pub fn fail<T>(self, error: Diagnostic) -> Result<T, Err<Stuck>> {
        self.syntax.report(error);
        Err(Err::Failure(Stuck(self.position)))
    }

    pub fn expected<T>(self, what: &str) -> Result<T, Err<Stuck>> {
        self.fail(self.expectation(what))
    }

    pub fn expectation(self, what: &str) -> Diagnostic {
        let found = if self.at_end() { "the end of the text".to_owned() } else { format!("`{}`", self.text()) };
        Diagnostic::error(format!("expected {what}, found {found}")).at(self.token().span)
    }

    /// Where nothing can begin, the cause may be a missing value, in whose place a keyword was read as a name.
    pub fn missing_value(self) -> Option<Diagnostic> {
        let previous = Self { position: self.position.checked_sub(1)?, ..self };
        let is_keyword = words::DECLARATIONS.contains(&previous.text()) || words::STATEMENTS.contains(&previous.text());
        let before = self.tokens[..previous.position].last()?;
        let wants_value = matches!(before.text, ":=" | ":") || Infix::spelled(before.text).is_some();
        (is_keyword && wants_value && previous.token().starts_line).then(|| previous.expectation("an expression"))
    }

    /// Fails unless a tree of this height fits where the parser is.
    pub fn fits(self, height: usize) -> Result<(), Err<Stuck>> {
        if self.depth as usize + height <= MAX_DEPTH as usize {
            return Ok(());
        }
        let help = "each operator, `elseif`, `let` and bound name is a level; move a part into a `def` or a `rule`";
        let error = Diagnostic::error(format!("this is nested more than {MAX_DEPTH} levels deep"));
        self.fail(error.at(self.token().span).help(help))
    }

    /// Runs a parser some levels further down the tree.
    pub fn nested<T>(self, levels: usize, parser: impl FnOnce(Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        self.fits(levels)?;
        let (rest, node) = with_stack(|| parser(Self { depth: self.depth + levels as u32, ..self }))?;
        Ok((Self { depth: self.depth, ..rest }, node))
    }

    /// Runs a parser inside or outside the options of a place.
    pub fn with_option<T>(self, in_option: bool, parser: impl FnOnce(Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        let (rest, node) = parser(Self { in_option, ..self })?;
        Ok((Self { in_option: self.in_option, ..rest }, node))
    }
}

/// A keyword or symbol that may be absent.
pub fn word<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| if input.keyword() == text { Ok((input.next(), ())) } else { Err(Err::Error(Stuck(input.position))) }
}

/// A keyword or symbol that must be there.
pub fn expect<'a>(text: &'static str) -> impl Fn(Input<'a>) -> Parsed<'a, ()> {
    move |input| if input.text() == text { Ok((input.next(), ())) } else { input.expected(&format!("`{text}`")) }
}

/// One of several words, which must be there.
pub fn one_of<'a>(choices: &'static [&'static str]) -> impl Fn(Input<'a>) -> Parsed<'a, Name<'a>> {
    move |input| match choices {
        _ if choices.contains(&input.text()) => Ok((input.next(), input.spelling())),
        [others @ .., last] => input.expected(&format!("`{}` or `{last}`", others.join("`, `"))),
        [] => input.expected("nothing"),
    }
}

pub fn name(input: Input<'_>) -> Parsed<'_, Name<'_>> {
    if input.at_name() {
        return Ok((input.next(), input.spelling()));
    }
    let error = input.expectation("a name");
    let reserved = input.token().class == Class::Word;
    input.fail(if reserved { error.help(format!("`{}` is a reserved word", input.text())) } else { error })
}

/// What stands between a pair of brackets.
pub fn bracketed<'a, T>(
    opening: &'static str,
    mut inside: impl FnMut(Input<'a>) -> Parsed<'a, T>,
) -> impl FnMut(Input<'a>) -> Parsed<'a, T> {
    move |opener| {
        let (input, ()) = expect(opening)(opener)?;
        let (input, node) = input.with_option(false, &mut inside)?;
        let closing = BRACKETS.iter().find(|pair| pair.0 == opening).map_or("", |pair| pair.1);
        if input.text() == closing {
            return Ok((input.next(), node));
        }
        let error = Diagnostic::error(format!("expected `{closing}` to close this `{opening}`"));
        input.fail(error.label(opener.token().span, "opened here").label(input.token().span, "expected here"))
    }
}

/// At least one item, with commas in between. A comma may also stand before a closing bracket.
pub fn commas<'a, T: Copy + 'a>(
    mut item: impl FnMut(Input<'a>) -> Parsed<'a, T>,
) -> impl FnMut(Input<'a>) -> Parsed<'a, &'a [T]> {
    move |mut input| {
        let mut items = Vec::new();
        loop {
            let (rest, node) = item(input)?;
            items.push(node);
            input = if rest.text() == "," { rest.next() } else { rest };
            if rest.text() != "," || input.at_closer() {
                return Ok((input, input.alloc_slice(&items)));
            }
        }
    }
}

/// Any number of items in brackets, with commas in between.
pub fn list<'a, T: Copy + 'a>(
    opening: &'static str,
    item: impl FnMut(Input<'a>) -> Parsed<'a, T>,
) -> impl FnMut(Input<'a>) -> Parsed<'a, &'a [T]> {
    let mut items = commas(item);
    bracketed(opening, move |input| if input.at_closer() { Ok((input, &[][..])) } else { items(input) })
}

/// How a series of items is laid out.
#[derive(Clone, Copy)]
pub struct Series {
    /// These may stand between items.
    pub separators: &'static [&'static str],
    /// Whether the series is over.
    pub ends: fn(Input) -> bool,
    /// Whether an item is likely to begin here, after one with a mistake.
    pub resumes: fn(Input) -> bool,
}

impl Series {
    /// The lines of a token type, a transition and the like.
    pub const LINES: Self = Self {
        separators: &[";", ","],
        ends: |input| input.at_closer(),
        resumes: |input| input.text() == ";" || input.token().starts_line && input.token().class == Class::Word,
    };

    /// Parses items up to the end of the series, leaving out those with mistakes.
    pub fn of<'a, T: Copy + 'a>(
        self,
        mut item: impl FnMut(Input<'a>) -> Parsed<'a, T>,
    ) -> impl FnMut(Input<'a>) -> Parsed<'a, &'a [T]> {
        move |mut input| {
            let mut items = Vec::new();
            loop {
                input = input.skip(self.separators);
                if input.at_end() || (self.ends)(input) {
                    return Ok((input, input.alloc_slice(&items)));
                }
                input = match item(input) {
                    Ok((rest, node)) => {
                        items.push(node);
                        rest
                    }
                    Err(Err::Error(Stuck(position)) | Err::Failure(Stuck(position))) => self.recover(input, position),
                    Err(Err::Incomplete(_)) => input.hop(),
                };
            }
        }
    }

    fn recover(self, item: Input<'_>, stuck: usize) -> Input<'_> {
        let mut input = item.hop();
        while !input.at_end() && (input.position < stuck || !((self.ends)(input) || (self.resumes)(input))) {
            input = input.hop();
        }
        input
    }
}
