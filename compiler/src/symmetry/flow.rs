//! Follows values through expressions and statements.

use super::classes::{Classes, DISTINGUISHED, Node, Use};
use crate::model::*;
use crate::syntax::with_stack;
use crate::uses::Usage;
use crate::walk;
use horolog_vm::Type;
use rustc_hash::FxHashMap;

/// A node that is met more than once, or asked about later.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Local(LocalId),
    Variable(VarId),
    Result(DefId),
    Observed(ObservationId, usize),
    /// By its address.
    Expr(usize),
}

impl Slot {
    pub fn of(expr: &Expr) -> Self {
        Self::Expr(std::ptr::from_ref(expr).addr())
    }
}

pub struct Flow<'m> {
    pub model: &'m Model,
    pub usage: &'m Usage<'m>,
    pub classes: Classes,
    pub slots: FxHashMap<Slot, Node>,
    /// For each table, whether its values change along each index.
    table_varies: Vec<Vec<bool>>,
    table_values: Vec<Node>,
}

impl<'m> Flow<'m> {
    pub fn new(model: &'m Model, usage: &'m Usage<'m>) -> Self {
        let table_varies = model.tables.iter().map(varying_indices).collect();
        let (classes, slots) = (Classes::new(), FxHashMap::default());
        let mut flow = Self { model, usage, classes, slots, table_varies, table_values: Vec::new() };
        flow.table_values = model.tables.iter().map(|table| flow.constants(&table.values)).collect();
        flow
    }

    pub fn slot(&mut self, slot: Slot) -> Node {
        *self.slots.entry(slot).or_insert_with(|| self.classes.node())
    }

    pub fn pass(&mut self, expr: &Expr, to: Slot) {
        let (from, to) = (self.value(expr), self.slot(to));
        self.classes.join(from, to);
    }

    pub fn pass_all(&mut self, args: &[Expr], names: impl IntoIterator<Item = LocalId>) {
        args.iter().zip(names).for_each(|(arg, name)| self.pass(arg, Slot::Local(name)));
    }

    /// For values that are used for what they are.
    pub fn consume<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Node {
        for expr in exprs {
            let node = self.value(expr);
            self.classes.join(node, DISTINGUISHED);
        }
        DISTINGUISHED
    }

    pub fn distinguish(&mut self, slots: impl IntoIterator<Item = Slot>) {
        for slot in slots {
            let node = self.slot(slot);
            self.classes.join(node, DISTINGUISHED);
        }
    }

    pub fn range_over(&mut self, name: LocalId, ty: Type) {
        let node = self.slot(Slot::Local(name));
        self.classes.note(node, Use::RangesOver(ty));
    }

    fn constants(&mut self, values: &[Value]) -> Node {
        let node = self.classes.node();
        for value in values {
            match value {
                Value::Undef => {}
                Value::Int(int) => self.classes.note(node, Use::Constant(*int)),
                Value::Exact(_) | Value::Float(_) => return DISTINGUISHED,
            }
        }
        node
    }

    fn either<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Node {
        let all = self.classes.node();
        exprs.into_iter().fold(all, |all, expr| {
            let node = self.value(expr);
            self.classes.join(all, node)
        })
    }

    fn value(&mut self, expr: &Expr) -> Node {
        let node = with_stack(|| self.source(expr));
        if !matches!(expr.ty, Type::Int | Type::Nat | Type::Range { .. } | Type::Enum { .. }) {
            return self.classes.join(node, DISTINGUISHED);
        }
        self.slots.insert(Slot::of(expr), node);
        node
    }

    fn source(&mut self, expr: &Expr) -> Node {
        use ExprKind::*;
        let model = self.model;
        match &expr.kind {
            Const(value) => self.constants(std::slice::from_ref(value)),
            Local(name) => self.slot(Slot::Local(*name)),
            At(value, _) => self.value(value),
            Var(var, args) => {
                self.pass_all(args, model.vars[*var].head.indices.iter().copied());
                self.slot(Slot::Variable(*var))
            }
            Table(table, args) => {
                for (arg, varies) in args.iter().zip(self.table_varies[*table].clone()) {
                    _ = if varies { self.consume([arg]) } else { self.value(arg) };
                }
                self.table_values[*table]
            }
            Call(def, args) => {
                self.pass_all(args, model.defs[*def].params.iter().map(|(name, _)| *name));
                self.slot(Slot::Result(*def))
            }
            Convert(from) => {
                let node = self.value(from);
                let bounds = if expr.ty == Type::Nat { Some((0, i64::MAX)) } else { expr.ty.bounds() };
                bounds.into_iter().for_each(|(lo, hi)| self.classes.note(node, Use::Within(lo, hi)));
                node
            }
            Compare(Comparison::Eq | Comparison::Ne, a, b) => {
                self.either([&**a, b]);
                DISTINGUISHED
            }
            If(test, a, b) => {
                self.consume([&**test]);
                self.either([&**a, b])
            }
            Pick(options) => {
                self.consume(options.iter().map(|(weight, _)| weight));
                self.either(options.iter().map(|(_, option)| option))
            }
            Let(name, bound, body) => {
                self.pass(bound, Slot::Local(*name));
                self.value(body)
            }
            Fold(_, binder, body) => {
                self.bind(binder, self.usage.expr(expr).samples);
                self.consume([&**body])
            }
            Query(_, place) | Attribute(Token::Head(place), _) => self.place(place),
            Attribute(Token::In(Some(arc)) | Token::Out(Some(arc)), _) | Took(arc) | Gave(arc) => self.arc_named(arc),
            Now | Knob(..) | Counted(..) | Not(_) | Negate(_) | Logic(..) | Compare(..) | Arithmetic(..)
            | Builtin(..) | Sample(..) | Attribute(..) | Interrupted | Remaining => self.consume(walk::operands(expr)),
        }
    }

    pub fn place(&mut self, place: &PlaceRef) -> Node {
        self.pass_all(&place.args, self.model.places[place.place].head.indices.iter().copied());
        DISTINGUISHED
    }

    pub fn arc_named(&mut self, arc: &ArcRef) -> Node {
        match arc {
            ArcRef::Arc(_) => DISTINGUISHED,
            ArcRef::Place(place) => self.place(place),
        }
    }

    /// `in_order` says that it matters which candidate comes first.
    pub fn bind(&mut self, binder: &Binder, in_order: bool) {
        for (name, domain) in &binder.names {
            match domain {
                // These come in the order written, whatever their values.
                Domain::Set(members) => members.iter().for_each(|member| self.pass(member, Slot::Local(*name))),
                Domain::Sort(ty) if !in_order => self.range_over(*name, *ty),
                Domain::Sort(_) => self.distinguish([Slot::Local(*name)]),
                Domain::Range(lo, hi) => {
                    self.consume([lo, hi]);
                    self.distinguish([Slot::Local(*name)]);
                }
            }
        }
        self.consume(&binder.filter);
    }

    pub fn delays<'d>(&mut self, delays: impl IntoIterator<Item = &'d Delay>) {
        self.consume(delays.into_iter().flat_map(walk::of_delay));
    }

    pub fn statements(&mut self, root: &Stmt) {
        use StmtKind::*;
        let model = self.model;
        for stmt in walk::statements(root) {
            self.delays(walk::delay_of(stmt));
            match &stmt.kind {
                Update(Target::Var(var, args), value) => {
                    self.pass_all(args, model.vars[*var].head.indices.iter().copied());
                    self.pass(value, Slot::Variable(*var));
                }
                Update(Target::Out(arc, _), value) => {
                    arc.iter().for_each(|arc| _ = self.arc_named(arc));
                    self.consume([value]);
                }
                For(binder, _) => self.bind(binder, true),
                Forall(binder, _) => self.bind(binder, false),
                Choose { binder, .. } => self.bind(binder, self.usage.exprs(walk::of_binder(binder)).samples),
                Let(name, value, _) => self.pass(value, Slot::Local(*name)),
                Call(rule, args) => self.pass_all(args, model.rules[*rule].params.iter().map(|(name, _)| *name)),
                Observe(id, args, value) => {
                    args.iter().enumerate().for_each(|(at, arg)| self.pass(arg, Slot::Observed(*id, at)));
                    self.consume([value]);
                }
                Put(place, attributes, _) => {
                    self.place(place);
                    self.consume(attributes.iter().map(|(_, value)| value));
                }
                Get(place, ..) => _ = self.place(place),
                Skip | Halt | Sequence(_) | Parallel(_) | After(..) | If(..) | While(..) | Repeat(..) | Loop(_)
                | Await(..) | Wait(_) | Assert(_) => _ = self.consume(walk::of_statement(stmt)),
            }
        }
    }
}

fn varying_indices(table: &Table) -> Vec<bool> {
    let mut stride = table.values.len();
    let varies = |ty: &Type| {
        let size = ty.size().unwrap_or(1).max(1) as usize;
        stride = (stride / size).max(1);
        table.values.iter().enumerate().any(|(at, value)| *value != table.values[at - at / stride % size * stride])
    };
    table.family.indices.iter().map(varies).collect()
}
