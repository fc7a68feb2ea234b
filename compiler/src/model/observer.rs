//! Properties as a search watches them: by looking at the present alone.

use super::{Expr, Head};
use horolog_vm::Diagnostic;

#[derive(Clone, Debug, Default)]
pub struct Observers {
    pub all: Vec<Observer>,
    /// See [`horolog_vm::exploring::Exploring::uncovered`].
    pub uncovered: Vec<(usize, Diagnostic)>,
}

/// One way in which a property can be violated: its trigger holds, and then its demand is not met.
#[derive(Clone, Debug)]
pub struct Observer {
    pub property: usize,
    /// The indices of the property come first.
    pub head: Head,
    pub trigger: Expr,
    pub demand: Demand,
}

#[derive(Clone, Debug)]
pub enum Demand {
    /// None can be met.
    Impossible,
    /// That the run ends at this instant: the trigger tells of those just after it.
    End,
    Response(Box<Response>),
}

#[derive(Clone, Debug)]
pub struct Response {
    pub answer: Expr,
    /// Whether there is any instant in its window.
    pub possible: Expr,
    /// Whether the window opens one tick of discrete time after the trigger.
    pub late: bool,
    /// How long it is then open.
    pub length: Expr,
    /// Whether its last instant is part of it.
    pub closed: bool,
}
