//! Typed statements.

use super::{ArcRef, Binder, Expr, LocalId, ObservationId, PlaceRef, RuleId, VarId};
use horolog_vm::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Skip,
    Halt,
    Update(Target, Expr),
    Sequence(Vec<Stmt>),
    /// Holds no `put` or `get`, nor does `Forall`.
    Parallel(Vec<Stmt>),
    Forall(Binder, Box<Stmt>),
    /// On an `Update`, a `Parallel` or a `Forall`, or on a `Call` of a rule, which then acts as `[ r(..) ]`.
    After(Box<Stmt>, Delay),
    /// `elseif` is a nested `If`, and a missing `else` is `Skip`.
    If(Expr, Box<Stmt>, Box<Stmt>),
    For(Binder, Box<Stmt>),
    Choose {
        binder: Binder,
        body: Box<Stmt>,
        ifnone: Box<Stmt>,
        /// The position of a census whose one trait is the filter.
        census: Option<usize>,
    },
    /// The body is the rest of the block if there was no `in`.
    Let(LocalId, Expr, Box<Stmt>),
    Call(RuleId, Vec<Expr>),
    While(Expr, Box<Stmt>),
    Repeat(Box<Stmt>, Expr),
    Loop(Box<Stmt>),
    Await(Expr, Option<Within>),
    Wait(Delay),
    /// The value is a `Float`.
    Observe(ObservationId, Vec<Expr>, Expr),
    /// The attributes that are set, by name.
    Put(PlaceRef, Vec<(String, Expr)>, Option<Within>),
    /// The name is bound in the statements that follow in the same `Sequence`, and in the `else` of `within`.
    Get(PlaceRef, Option<LocalId>, Option<Within>),
    Assert(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Var(VarId, Vec<Expr>),
    /// `out.a` or `out(p).a`.
    Out(Option<ArcRef>, String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Within {
    pub delay: Delay,
    pub otherwise: Box<Stmt>,
}

/// Each expression is a number, left unconverted. None is a `Float` in discrete time.
#[derive(Clone, Debug, PartialEq)]
pub enum Delay {
    Exactly(Expr),
    /// `[lo, hi]`, where `None` is `inf`.
    Between(Expr, Option<Expr>),
}
