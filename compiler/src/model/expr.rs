//! Typed expressions.
//!
//! Types fall in classes: `Bool`, each enumeration, integers, exact numbers and `Float`. Only
//! [`ExprKind::Convert`] changes class or checks a range. Whatever is stored, passed or used as an index has been
//! converted to exactly the declared type.

use super::{ArcRef, DefId, LocalId, PlaceRef, TableId, VarId};
pub use horolog_vm::formula::Comparison;
use horolog_vm::{Span, Type};
use num_rational::BigRational;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Undef,
    /// An integer, a `Bool` as 0 or 1, or a member's position.
    Int(i64),
    Exact(BigRational),
    Float(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    /// Integer arithmetic is of type `Int`, whatever its operands. A computed `Time` may be negative until converted.
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// `undef` takes the type of its surroundings.
    Const(Value),
    /// A number that the program holds at this position among its knobs. The value is one that it may be set to, and
    /// tells only its sign and its size.
    Knob(u32, Value),
    Local(LocalId),
    /// `CT`.
    Now,
    /// `value@time`, in a property.
    At(Box<Expr>, Box<Expr>),
    Var(VarId, Vec<Expr>),
    Table(TableId, Vec<Expr>),
    Call(DefId, Vec<Expr>),
    /// To the type of this expression, passing `undef` through. It checks the range of a `Nat`, sort or `Time`, rounds
    /// a `Float` to the resolution for an exact type, checks that an exact number is whole for `DiscreteTime`, and
    /// makes a `Bool` 0 or 1.
    Convert(Box<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Logic(Logic, Box<Expr>, Box<Expr>),
    /// The operands are of one class. A chain is a `Let` for each inner operand and a [`Logic::Chain`].
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// The operands are of the result's class, except that those of an exact product or quotient may be integers.
    /// An exact product has an integer operand or a static second one, and an exact quotient such a divisor.
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    Builtin(Builtin, Vec<Expr>),
    /// Arguments are in the language's order. They are `Float`s, but for those of `randint` and the `k` of `erlang`.
    Sample(Distribution, Vec<Expr>),
    /// Pairs of a `Float` weight and a value.
    Pick(Vec<(Expr, Expr)>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Let(LocalId, Box<Expr>, Box<Expr>),
    /// The body of `count` is a `Bool`.
    Fold(Fold, Box<Binder>, Box<Expr>),
    /// A fold, first as it follows from the census at this position, and then as it was written.
    Counted(usize, Box<Expr>, Box<Expr>),
    Query(Query, PlaceRef),
    /// An attribute, by name, of a token whose type has it.
    Attribute(Token, String),
    Took(ArcRef),
    Gave(ArcRef),
    Interrupted,
    /// A `Real`, or an `Int` in discrete time.
    Remaining,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Implies,
    /// The `and` between the links of `a < b < c`, which is not charged.
    Chain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    /// `/`. A zero divisor is a fault for a `Float` too.
    Quotient,
    /// `div`, of integers.
    Div,
    /// `mod`, of integers or of exact numbers.
    Mod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// Of two operands of the result's class.
    Min,
    Max,
    Abs,
    /// An `Int`, of any number.
    Floor,
    Ceil,
    /// Halves go away from zero.
    Round,
    /// Of `Float`s.
    Sqrt,
    Exp,
    Ln,
    Pow,
    /// `float(e)`, whose operand is already converted.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    Uniform,
    ExponentialMean,
    ExponentialRate,
    Normal,
    Lognormal,
    Erlang,
    Gamma,
    Weibull,
    Triangular,
    Pareto,
    Bernoulli,
    Randint,
    Poisson,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Forall,
    Exists,
    Count,
    Sum,
    Min,
    Max,
}

/// `x in S, y in R with filter`. A later domain may read an earlier name.
#[derive(Clone, Debug, PartialEq)]
pub struct Binder {
    pub names: Vec<(LocalId, Domain)>,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a binder has few")]
pub enum Domain {
    /// A finite type, or in a property any type. A range with constant ends is one too.
    Sort(Type),
    Range(Expr, Expr),
    /// At least one expression, all of one type.
    Set(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Length,
    Marked,
    /// Whether there is a token that no firing has claimed.
    Ready,
    /// Whether there is room that no firing has claimed.
    Room,
}

/// The attribute of a token from `get` that says whether one came. No model can name it.
pub const CAME: &str = "";

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// `head(q)`: its attributes are `undef` if no token is ready.
    Head(PlaceRef),
    /// Bound by `get x from q`.
    Got(LocalId),
    /// The token that a queue's `by` or `timeout` is evaluated for.
    Arriving,
    /// `in` or `in(p)`.
    In(Option<ArcRef>),
    /// `out` or `out(p)`.
    Out(Option<ArcRef>),
}
