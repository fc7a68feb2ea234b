//! Places and transitions.

use super::{Binder, Delay, Expr, Head, PlaceId, Stmt};
use horolog_vm::{Span, Type};

/// A `place`, which has capacity 1, or a `queue`. Its expressions may read its indices.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub head: Head,
    /// Those of its token type. Attributes of one name have one type on all the arcs of a transition.
    pub attributes: Vec<(String, Type)>,
    /// A `Nat` that reads nothing that changes and does not sample. `None` is unbounded.
    pub capacity: Option<Expr>,
    pub order: Order,
    pub timeout: Option<Timeout>,
    /// A `Nat`, evaluated once the variables have their initial values.
    pub initial: Option<Expr>,
    pub reported: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Fifo,
    Lifo,
    /// Evaluated when a token arrives.
    By(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Timeout {
    pub delay: Delay,
    /// An unbounded queue.
    pub target: Option<PlaceRef>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlaceRef {
    pub place: PlaceId,
    pub args: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    T,
    Y,
    X,
    G,
    /// Has exactly two inputs and two outputs, none weighted or under `forall`, and no `servers`, `late` or `race`.
    I,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    pub head: Head,
    pub kind: Kind,
    pub inputs: Vec<Arc>,
    pub outputs: Vec<Arc>,
    pub when: Option<Expr>,
    pub take: Option<Selection>,
    pub give: Option<Selection>,
    pub delay: Option<Delay>,
    /// FI. It has no `wait`, `await`, `after`, `put`, `get` or `loop`; its `while` and `repeat` never wait.
    pub action: Option<Stmt>,
    pub servers: Servers,
    /// Also set on an `X` or `G` with no inputs, unless it is a `race`.
    pub late: bool,
    pub race: bool,
    pub reported: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Servers {
    One,
    /// A `Nat` that does not sample.
    Limited(Expr),
    Unlimited,
}

/// The place and weight of an input do not sample or read `in`. Those of an output may do both, unless under `forall`.
#[derive(Clone, Debug, PartialEq)]
pub struct Arc {
    pub label: Option<String>,
    /// `forall i in S: q(i)`. Its domains and filter, the place and the weight then read nothing that changes.
    pub each: Option<Binder>,
    pub place: PlaceRef,
    /// A `Nat`; `None` is 1.
    pub weight: Option<Expr>,
}

/// Names an arc among the inputs, or among the outputs, of the transition at hand.
#[derive(Clone, Debug, PartialEq)]
pub enum ArcRef {
    /// By label, or by a place that only this arc can be. The arc is not under `forall`.
    Arc(usize),
    /// Whichever arc joins this place, which is known only as the model runs.
    Place(PlaceRef),
}

/// The value of `take` or `give`.
#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    /// Empty for `none`.
    Arcs(Vec<ArcRef>, Span),
    If(Expr, Box<Selection>, Box<Selection>),
    Let(super::LocalId, Expr, Box<Selection>),
    /// `pick(w: a, ..)`, with `Float` weights.
    Pick(Vec<(Expr, Selection)>, Span),
}
