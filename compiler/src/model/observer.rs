//! Properties as a search watches them: by looking at the present alone.

use super::{Expr, Head};
use horolog_vm::Diagnostic;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observers {
    pub all: Vec<Observer>,
    /// See [`horolog_vm::exploring::Exploring::uncovered`].
    pub uncovered: Vec<(usize, Diagnostic)>,
}

/// One way in which a property can be violated: its trigger holds, and then there is no response.
///
/// In its conditions, each outermost `@` marks a part that faults apart from the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Observer {
    pub property: usize,
    /// The indices of the property come first.
    pub head: Head,
    pub trigger: Expr,
    /// With `None`, the trigger itself is a violation.
    pub response: Option<Response>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub answer: Expr,
    /// Whether there is any instant in its window.
    pub possible: Expr,
    /// Whether an answer at the trigger's own instant counts only if it lasts, as all do in a model with no ε.
    pub must_last: bool,
    /// Whether the window opens one tick of discrete time after the trigger.
    pub late: bool,
    /// How long it is then open.
    pub length: Expr,
    /// Whether its last instant is part of it.
    pub closed: bool,
}
