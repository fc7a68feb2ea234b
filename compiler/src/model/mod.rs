//! A checked model: names resolved, types explicit, constants folded and segments flattened.
//!
//! Whatever a segment declares takes the indices of its instance as leading indices or parameters.

mod expr;
mod net;
mod observer;
mod stmt;

pub use expr::*;
pub use net::*;
pub use observer::*;
pub use stmt::*;

use horolog_vm::formula::{Mention, Property};
use horolog_vm::types::{Enumeration, Family};
use horolog_vm::{Span, Type};
use num_rational::BigRational;

/// Positions in the lists of a [`Model`].
pub type VarId = usize;
pub type TableId = usize;
pub type DefId = usize;
pub type RuleId = usize;
pub type PlaceId = usize;
pub type ObservationId = usize;
/// A bound name. No two binders in a model share one.
pub type LocalId = usize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub discrete: bool,
    /// Set by `time continuous resolution r`.
    pub resolution: Option<BigRational>,
    pub ndr: Ndr,
    pub costs: Costs,
    pub enumerations: Vec<Enumeration>,
    /// The ranges that are declared as sorts, by name.
    pub sorts: Vec<(String, Type)>,
    /// In order of declaration.
    pub vars: Vec<Var>,
    /// Every variable, each after those that its initial value reads.
    pub initialisation_order: Vec<VarId>,
    pub tables: Vec<Table>,
    pub defs: Vec<Def>,
    pub rules: Vec<Rule>,
    pub places: Vec<Place>,
    /// In order of declaration, which is the order that `ndr order` goes by.
    pub actors: Vec<Actor>,
    pub inputs: Vec<Input>,
    /// In order of declaration, as are those of them that are `recorded`.
    pub externals: Vec<External>,
    pub recorded: Vec<Recorded>,
    /// The full names of all that is declared or observed, and of the columns of traces.
    pub names: Vec<String>,
    /// The full name of each `param`, and where its value is written, which for an override is in no file.
    pub params: Vec<(String, Span)>,
    pub invariants: Vec<Invariant>,
    /// What each invariant reads.
    pub invariant_mentions: Vec<Vec<Mention>>,
    pub averages: Vec<Average>,
    pub observations: Vec<Observation>,
    pub probes: Vec<Probe>,
    pub properties: Vec<Property>,
    /// Only while the model is lowered for a search.
    pub observers: Observers,
    pub traces: Vec<Trace>,
    pub experiments: Vec<Experiment>,
    /// Only while the model is lowered for a run.
    pub censuses: Vec<Census>,
}

/// A family as declared, with a bound name for each index, whether or not the text names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub family: Family,
    pub indices: Vec<LocalId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    First,
    Last,
    Min,
    Max,
    Random,
}

/// For `delay` and `order`, `First` and `Min` mean the same, as do `Last` and `Max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ndr {
    pub choose: Policy,
    pub delay: Policy,
    pub order: Policy,
}

impl Default for Ndr {
    fn default() -> Self {
        Self { choose: Policy::Random, delay: Policy::Random, order: Policy::First }
    }
}

/// The configured delays that do not belong to one variable or rule.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Costs {
    pub guard: Option<Delay>,
    pub choose: Option<Delay>,
    pub operators: Vec<(Operator, Delay)>,
}

/// What an `op` line can charge for. `op -` covers both subtraction and negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Not,
    Logic(Logic),
    Compare(Comparison),
    Arithmetic(Arithmetic),
    Builtin(Builtin),
    Sample(Distribution),
    Pick,
    Query(Query),
}

/// A `var`, or an `external` function whose sources are schedules, cycles or files.
///
/// Indices are of any type but `Float`. With one that is not finite the function is sparse, and its initial value
/// neither samples nor reads anything that changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Var {
    pub head: Head,
    pub ty: Type,
    /// May read the indices. `None` is `undef`.
    pub initial: Option<Expr>,
    pub external: bool,
    /// From the variable's own line in `delay { }`, or else from its class.
    pub read_cost: Option<Delay>,
    pub write_cost: Option<Delay>,
    /// Whether the report shows its final value.
    pub reported: bool,
}

/// A constant with finite indices. Its values are in the order of [`Family`]'s instances.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub family: Family,
    pub ty: Type,
    pub values: Vec<Value>,
}

/// A `def`, or an `external` function that an expression gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Def {
    pub name: String,
    pub params: Vec<(LocalId, Type)>,
    /// Of the declared result type.
    pub body: Expr,
    /// Whether it can reach itself through calls.
    pub recursive: bool,
    /// From `call f = d`, or the read cost of an external function.
    pub cost: Option<Delay>,
    /// A call of an external function is one read: nothing in its body is charged.
    pub external: bool,
}

/// Rules do not recurse.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub name: String,
    pub params: Vec<(LocalId, Type)>,
    pub body: Stmt,
    pub cost: Option<Delay>,
}

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "it is never moved in bulk")]
pub enum Actor {
    Agent(Agent),
    Transition(Box<Transition>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    pub head: Head,
    pub body: Stmt,
}

/// An `external` function as it is declared, whatever gives its values.
#[derive(Clone, Debug, PartialEq)]
pub struct External {
    pub family: Family,
    pub ty: Type,
    pub span: Span,
    /// Whether the model or a file gives any of its values. If not, they are all `undef`.
    pub has_source: bool,
}

/// The locations of an external variable that the columns of files drive. Columns are numbered through all of these.
#[derive(Clone, Debug, PartialEq)]
pub struct Recorded {
    pub var: VarId,
    pub locations: Vec<Vec<Value>>,
}

/// Drives locations of an external variable: one instance of `head` for each. No two inputs drive one location.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub head: Head,
    pub var: VarId,
    /// The location, from the indices of `head`.
    pub args: Vec<Expr>,
    /// Instances for which this is false are left to another input.
    pub filter: Option<Expr>,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Pairs of a time, of the clock's type, and a value. Both may read the indices, and nothing that changes.
    Schedule(Vec<(Expr, Expr)>),
    Cycle(Vec<(Expr, Delay)>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invariant {
    pub head: Head,
    pub condition: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Average {
    pub head: Head,
    /// A `Float`.
    pub value: Expr,
    pub reported: bool,
}

/// An expression whose history is kept. If its head is that of a sparse variable, it is that variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub head: Head,
    /// Any `@` in it stands for the present.
    pub value: Expr,
}

/// A `trace` declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub head: Head,
    /// The name of each column.
    pub labels: Vec<String>,
    /// One for each column, and then one for any `when`.
    pub probes: Vec<Probe>,
    pub from: BigRational,
    pub to: Option<BigRational>,
    /// Positive.
    pub every: Option<BigRational>,
}

/// A count of the members of a sort by their traits, in variables that the model does not name.
#[derive(Clone, Debug, PartialEq)]
pub struct Census {
    pub member: LocalId,
    pub sort: Type,
    /// Tests of the member. Each is a bit of its class.
    pub traits: Vec<Expr>,
    /// Each member's weight as it was counted, and as it is. Without these, it is 1.
    pub weight: Option<(VarId, Expr)>,
    /// Of each member. It is 0 until the member is first counted.
    pub classes: VarId,
    /// The weight in each class.
    pub totals: VarId,
    /// Those again, but no more than a number.
    pub capped: Option<(VarId, i64)>,
    /// A Fenwick tree, from position 1, of the members that have the one trait.
    pub ranks: Option<VarId>,
}

impl Census {
    /// The class of a member whose traits or weight have no value.
    pub const STRAY: i64 = 1;
    pub const FIRST_CLASS: i64 = 2;
    /// Where there is one trait.
    pub const WITH_TRAIT: i64 = Self::FIRST_CLASS + 1;

    /// The variable that tells whether a class has members, and changes least often.
    pub fn counts(&self) -> VarId {
        self.capped.map_or(self.totals, |(var, _)| var)
    }
}

/// An `experiment` declaration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Experiment {
    pub name: String,
    /// The full name of each `param` that it varies.
    pub axes: Vec<(String, Sweep)>,
    pub runs: Option<u64>,
    pub seed: Option<u64>,
    pub steps: Option<u64>,
    pub until: Option<BigRational>,
    pub warmup: Option<BigRational>,
    /// Why one of those has no value with these parameters, which matters only to a batch that needs it.
    pub fault: Option<horolog_vm::Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    Range {
        lo: BigRational,
        hi: BigRational,
        step: BigRational,
    },
    /// Each as the language writes it.
    Values(Vec<String>),
}

/// All the `observe` statements of one name. Indices are of any type but `Float`.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub family: Family,
    pub reported: bool,
    pub quantiles: bool,
}

impl Model {
    /// The type of `CT` and of delays.
    pub fn clock(&self) -> Type {
        if self.discrete { Type::DiscreteTime } else { Type::Time }
    }
}
