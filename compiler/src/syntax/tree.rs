//! The syntax tree. It lives in an arena that runs no destructors, so every node is `Copy`.

use crate::model::{Arithmetic, Comparison, Fold, Kind, Logic};
use horolog_vm::Span;

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
    /// How many levels the expression has.
    pub height: u32,
}

#[derive(Clone, Copy)]
pub enum ExprKind<'a> {
    Number(&'a str),
    Bool(bool),
    Undef,
    Now,
    Path(Path<'a>),
    Not(&'a Expr<'a>),
    Negate(&'a Expr<'a>),
    Logic(Logic, &'a Expr<'a>, &'a Expr<'a>),
    Arithmetic(Arithmetic, &'a Expr<'a>, &'a Expr<'a>),
    /// The first operand, and at least one link.
    Compare(&'a Expr<'a>, &'a [(Comparison, &'a Expr<'a>)]),
    /// `e@t`.
    At(&'a Expr<'a>, &'a Expr<'a>),
    If(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Let(Name<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Fold(Fold, Binder<'a>, &'a Expr<'a>),
    Set(&'a [&'a Expr<'a>]),
    /// `(a, b; c, d)`: a table, which has one row, or a schedule.
    Rows(&'a [&'a [&'a Expr<'a>]]),
}

/// Names joined by dots, such as `s(1).serve`, `in(p).a` or just `x`. There is at least one.
#[derive(Clone, Copy)]
pub struct Path<'a> {
    pub parts: &'a [Part<'a>],
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub name: Name<'a>,
    /// `None` without parentheses.
    pub args: Option<&'a [Argument<'a>]>,
    pub span: Span,
}

/// The label is the name in `exponential(mean: m)`, or the weight in `pick(6: a)`.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub label: Option<&'a Expr<'a>>,
    pub value: &'a Expr<'a>,
}

/// What a bound name ranges over. Types are written in the same way.
#[derive(Clone, Copy)]
pub enum Domain<'a> {
    Named(Path<'a>),
    Range(&'a Expr<'a>, &'a Expr<'a>),
    Set(&'a [&'a Expr<'a>], Span),
}

#[derive(Clone, Copy)]
pub struct Binder<'a> {
    pub names: &'a [(Name<'a>, Domain<'a>)],
    pub filter: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy)]
pub enum Delay<'a> {
    Exactly(&'a Expr<'a>),
    Between(&'a Expr<'a>, &'a Expr<'a>),
}

#[derive(Clone, Copy)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum StmtKind<'a> {
    Skip,
    Halt,
    Update(Path<'a>, &'a Expr<'a>),
    Call(Path<'a>),
    Sequence(&'a [&'a Stmt<'a>]),
    Parallel(&'a [&'a Stmt<'a>]),
    After(&'a Stmt<'a>, Delay<'a>),
    If(&'a Expr<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Forall(Binder<'a>, &'a Stmt<'a>),
    For(Binder<'a>, &'a Stmt<'a>),
    Choose(Binder<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Let(Name<'a>, &'a Expr<'a>, &'a Stmt<'a>),
    While(&'a Expr<'a>, &'a Stmt<'a>),
    Repeat(&'a Stmt<'a>, &'a Expr<'a>),
    Loop(&'a Stmt<'a>),
    Await(&'a Expr<'a>, Option<Within<'a>>),
    Wait(Delay<'a>),
    Observe(Part<'a>, &'a Expr<'a>),
    Put(Path<'a>, &'a [(Name<'a>, &'a Expr<'a>)], Option<Within<'a>>),
    Get(Path<'a>, Option<Name<'a>>, Option<Within<'a>>),
    Assert(&'a Expr<'a>),
}

#[derive(Clone, Copy)]
pub struct Within<'a> {
    pub delay: Delay<'a>,
    pub otherwise: Option<&'a Stmt<'a>>,
}

/// What files and segments are made of.
#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Declaration(&'a Declaration<'a>),
    Setting(&'a Setting<'a>),
}

#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub name: Name<'a>,
    /// `None` without parentheses.
    pub params: Option<&'a [Param<'a>]>,
    pub kind: Declared<'a>,
}

#[derive(Clone, Copy)]
pub struct Param<'a> {
    pub name: Option<Name<'a>>,
    pub ty: Domain<'a>,
}

#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Sort(Domain<'a>),
    Constant {
        param: bool,
        ty: Option<Domain<'a>>,
        value: &'a Expr<'a>,
    },
    Def {
        ty: Domain<'a>,
        body: &'a Expr<'a>,
    },
    Var {
        shared: bool,
        ty: Domain<'a>,
        initial: Option<&'a Expr<'a>>,
    },
    External {
        ty: Domain<'a>,
        source: Option<Source<'a>>,
    },
    Rule(&'a Stmt<'a>),
    Agent(&'a Stmt<'a>),
    Invariant(&'a Expr<'a>),
    Property(&'a Expr<'a>),
    Average(&'a Expr<'a>),
    Token(&'a [(Name<'a>, Domain<'a>)]),
    Place(&'a Place<'a>),
    Transition(&'a Transition<'a>),
    Segment {
        params: &'a [Declaration<'a>],
        body: &'a [Entry<'a>],
    },
    ValueParameter(Domain<'a>),
    /// With its token type.
    PlaceParameter(Option<Path<'a>>),
    /// The segment and its arguments.
    Use(Part<'a>),
    Trace(Trace<'a>),
    Experiment(&'a [Plan<'a>]),
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// A schedule is one that is a list of rows.
    Expression(&'a Expr<'a>),
    Cycle(&'a [(&'a Expr<'a>, Delay<'a>)]),
}

#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    pub queue: bool,
    pub token: Option<Path<'a>>,
    pub capacity: Option<&'a Expr<'a>>,
    pub order: Option<Order<'a>>,
    pub timeout: Option<(Delay<'a>, Option<Path<'a>>)>,
    pub initial: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy)]
pub enum Order<'a> {
    Fifo,
    Lifo,
    By(&'a Expr<'a>),
}

#[derive(Clone, Copy)]
pub struct Transition<'a> {
    pub kind: Kind,
    pub inputs: &'a [Arc<'a>],
    pub outputs: &'a [Arc<'a>],
    /// Each with its keyword.
    pub clauses: &'a [(Name<'a>, Clause<'a>)],
}

#[derive(Clone, Copy)]
pub struct Arc<'a> {
    pub label: Option<Name<'a>>,
    pub each: Option<Binder<'a>>,
    pub weight: Option<&'a Expr<'a>>,
    pub place: Path<'a>,
}

#[derive(Clone, Copy)]
pub enum Clause<'a> {
    When(&'a Expr<'a>),
    Take(&'a Expr<'a>),
    Give(&'a Expr<'a>),
    Delay(Delay<'a>),
    Do(&'a Stmt<'a>),
    Servers(&'a Expr<'a>),
    Late,
    Race,
}

#[derive(Clone, Copy)]
pub struct Trace<'a> {
    /// Each with the name after its `as`, or else with its own text.
    pub columns: &'a [(&'a Expr<'a>, Name<'a>)],
    /// `when`, `from`, `to` and `every`.
    pub options: &'a [(Name<'a>, &'a Expr<'a>)],
}

/// A line of an experiment.
#[derive(Clone, Copy)]
pub enum Plan<'a> {
    Vary {
        param: Path<'a>,
        values: Domain<'a>,
        step: Option<&'a Expr<'a>>,
    },
    /// `runs`, `until` and the like.
    Option(Name<'a>, &'a Expr<'a>),
}

/// An entry that declares no name.
#[derive(Clone, Copy)]
pub enum Setting<'a> {
    Time {
        kind: Name<'a>,
        resolution: Option<&'a Expr<'a>>,
    },
    Ndr {
        topic: Option<Name<'a>>,
        policy: Name<'a>,
    },
    Delays(&'a [Cost<'a>]),
    /// Each name, and whether it is `with quantiles`.
    Report(&'a [(Path<'a>, bool)]),
    /// Overrides a `param`, or drives an `external` function.
    Assign(Path<'a>, Source<'a>),
}

#[derive(Clone, Copy)]
pub struct Cost<'a> {
    pub charged: Charged<'a>,
    pub span: Span,
    pub delay: Delay<'a>,
}

#[derive(Clone, Copy)]
pub enum Charged<'a> {
    Read(Path<'a>),
    Write(Path<'a>),
    Call(Path<'a>),
    Operator(Name<'a>),
    Guard,
    Choose,
}

/// From the start of one span to the end of another.
pub fn join(first: Span, last: Span) -> Span {
    Span { end: last.end, ..first }
}

impl<'a> Path<'a> {
    /// The name, if there is nothing else to the path.
    pub fn bare(&self) -> Option<Name<'a>> {
        match self.parts {
            [Part { name, args: None, .. }] => Some(*name),
            _ => None,
        }
    }
}

impl<'a> Part<'a> {
    pub fn arguments(&self) -> &'a [Argument<'a>] {
        self.args.unwrap_or_default()
    }
}

impl<'a> Expr<'a> {
    /// The name, if there is nothing else to the expression.
    pub fn bare(&self) -> Option<Name<'a>> {
        if let ExprKind::Path(path) = self.kind { path.bare() } else { None }
    }
}

impl Domain<'_> {
    pub fn span(&self) -> Span {
        match self {
            Self::Named(path) => path.span,
            Self::Range(lo, hi) => join(lo.span, hi.span),
            Self::Set(_, span) => *span,
        }
    }
}

impl<'a> Declaration<'a> {
    pub fn parameters(&self) -> &'a [Param<'a>] {
        self.params.unwrap_or_default()
    }
}
