//! Parses text into a tree.
//!
//! The grammar never backtracks: each choice is made by looking ahead, so parsing takes linear time. A mistake is
//! reported where it is found, and the nearest list of statements, clauses or declarations carries on after it.

mod declaration;
mod expression;
mod input;
mod lexer;
mod net;
mod number;
mod setting;
mod statement;
pub mod tree;
mod words;

pub use expression::Infix;
pub use number::Number;
pub use words::{STATEMENTS, is_reserved};

use bumpalo::Bump;
use horolog_vm::Diagnostic;
use input::Input;
use std::cell::RefCell;

/// The greatest height of a tree, which keeps every pass over a model within the stack.
pub const MAX_DEPTH: u32 = 500;

/// Runs one level of a recursive pass, on a new piece of stack if little is left.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}

/// Owns the trees of all the texts that it parses, and collects their errors.
#[derive(Default)]
pub struct Syntax {
    arena: Bump,
    errors: RefCell<Vec<Diagnostic>>,
}

impl Syntax {
    /// What could be parsed of a file.
    pub fn file<'a>(&'a self, file: u32, text: &'a str) -> &'a [tree::Entry<'a>] {
        declaration::file(Input::new(self, file, text))
    }

    /// A text that is one expression.
    pub fn expression<'a>(&'a self, file: u32, text: &'a str) -> Option<&'a tree::Expr<'a>> {
        let (rest, value) = expression::expression(Input::new(self, file, text)).ok()?;
        if rest.at_end() { Some(value) } else { rest.expected::<()>("the end of the value").ok().and(None) }
    }

    pub fn take_errors(&self) -> Vec<Diagnostic> {
        self.errors.take()
    }

    /// Several constructs may be stuck at one token; the innermost has the most to say.
    fn report(&self, error: Diagnostic) {
        let place = |error: &Diagnostic| error.labels.first().map(|(span, _)| *span);
        let mut errors = self.errors.borrow_mut();
        if errors.last().is_none_or(|last| place(last) != place(&error)) {
            errors.push(error);
        }
    }
}

/// The tokens of some texts: all of them but their comments and their layout.
pub fn tokens<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let syntax = Syntax::default();
    let tokens = texts.flat_map(|text| lexer::tokens(&syntax, 0, text));
    tokens.filter(|token| token.class != lexer::Class::End).map(|token| token.text.to_owned()).collect()
}
