//! What an expression or statement may do, through all that it calls.

use crate::graph::components;
use crate::model::{Delay, Expr, ExprKind, Model, Selection, Stmt, StmtKind, Token};
use crate::walk;
use horolog_vm::Diagnostic;
use std::ops::BitOrAssign;

/// A function with more nodes than this is called, not expanded.
const MOST_EXPANDED_NODES: usize = 300;
const MOST_NODES: usize = 2_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Uses {
    /// Reads a variable or a place.
    pub state: bool,
    pub clock: bool,
    pub samples: bool,
    /// Reads `in` or `took`.
    pub inputs: bool,
    /// Calls a function that is not expanded.
    pub calls: bool,
    /// Can suspend, configured delays aside.
    pub waits: bool,
    pub halts: bool,
    pub nodes: usize,
}

impl BitOrAssign for Uses {
    fn bitor_assign(&mut self, other: Self) {
        self.state |= other.state;
        self.clock |= other.clock;
        self.samples |= other.samples;
        self.inputs |= other.inputs;
        self.calls |= other.calls;
        self.waits |= other.waits;
        self.halts |= other.halts;
        self.nodes = self.nodes.saturating_add(other.nodes);
    }
}

impl Uses {
    /// Whether the value follows from the bound names alone.
    pub fn is_fixed(self) -> bool {
        !(self.state || self.clock || self.samples || self.inputs)
    }
}

pub struct Usage {
    pub defs: Vec<Uses>,
    pub rules: Vec<Uses>,
    /// Whether any delay is configured.
    pub costs: bool,
    recursive: Vec<bool>,
}

impl Usage {
    pub fn of(model: &Model) -> Self {
        let costs = model.costs.guard.is_some()
            || model.costs.choose.is_some()
            || !model.costs.operators.is_empty()
            || model.vars.iter().any(|var| var.read_cost.is_some() || var.write_cost.is_some())
            || model.defs.iter().any(|def| def.cost.is_some())
            || model.rules.iter().any(|rule| rule.cost.is_some());
        let mut usage = Self {
            defs: vec![Uses::default(); model.defs.len()],
            rules: vec![Uses::default(); model.rules.len()],
            costs,
            recursive: model.defs.iter().map(|def| def.recursive).collect(),
        };
        let calls: Vec<_> = model.defs.iter().map(|def| walk::defs_called(&def.body).collect()).collect();
        for component in components(&calls) {
            let uses = usage.exprs(component.nodes.iter().map(|def| &model.defs[*def].body));
            component.nodes.into_iter().for_each(|def| usage.defs[def] = uses);
        }
        let calls: Vec<_> = model.rules.iter().map(|rule| walk::rules_called(&rule.body).collect()).collect();
        for rule in components(&calls).into_iter().flat_map(|component| component.nodes) {
            usage.rules[rule] = usage.stmt(&model.rules[rule].body);
        }
        usage
    }

    /// Rules that each call the next twice make a short text stand for a vast one.
    pub fn check_sizes(&self, model: &Model) -> Result<(), Diagnostic> {
        let defs = model.defs.iter().map(|def| (&def.name, def.body.span)).zip(&self.defs);
        let rules = model.rules.iter().map(|rule| (&rule.name, rule.body.span)).zip(&self.rules);
        match defs.chain(rules).find(|(_, uses)| uses.nodes > MOST_NODES) {
            Some(((name, span), _)) => {
                let title = format!("with its calls expanded, `{name}` has more than the limit of {MOST_NODES} parts");
                Err(Diagnostic::error(title).at(span).help("use a loop in place of repeated calls"))
            }
            None => Ok(()),
        }
    }

    /// A function that reads `CT` is expanded if it can be, since a guard is solved through it.
    pub fn expands(&self, def: usize) -> bool {
        !self.recursive[def] && (self.defs[def].clock || self.defs[def].nodes <= MOST_EXPANDED_NODES)
    }

    pub fn expr(&self, expr: &Expr) -> Uses {
        self.exprs([expr])
    }

    pub fn exprs<'a>(&self, roots: impl IntoIterator<Item = &'a Expr>) -> Uses {
        let mut uses = Uses::default();
        for expr in roots.into_iter().flat_map(walk::expressions) {
            uses.nodes = uses.nodes.saturating_add(1);
            match &expr.kind {
                ExprKind::Var(..) | ExprKind::Query(..) | ExprKind::Attribute(Token::Head(_), _) => uses.state = true,
                ExprKind::Now => uses.clock = true,
                ExprKind::Sample(..) | ExprKind::Pick(_) => uses.samples = true,
                ExprKind::Attribute(Token::In(_), _) | ExprKind::Took(_) => uses.inputs = true,
                ExprKind::Call(def, _) if self.expands(*def) => uses |= self.defs[*def],
                ExprKind::Call(def, _) => uses |= Uses { calls: true, nodes: 0, ..self.defs[*def] },
                _ => {}
            }
        }
        uses
    }

    pub fn delay(&self, delay: Option<&Delay>) -> Uses {
        self.exprs(delay.into_iter().flat_map(walk::of_delay))
    }

    pub fn stmt(&self, root: &Stmt) -> Uses {
        let mut uses = Uses::default();
        for stmt in walk::statements(root) {
            uses |= Uses { nodes: 1, ..self.delay(walk::delay_of(stmt)) };
            uses |= self.exprs(walk::of_statement(stmt));
            match &stmt.kind {
                StmtKind::Call(rule, _) => uses |= self.rules[*rule],
                StmtKind::Halt => uses.halts = true,
                StmtKind::After(..)
                | StmtKind::Wait(_)
                | StmtKind::Await(..)
                | StmtKind::Put(..)
                | StmtKind::Get(..) => uses.waits = true,
                StmtKind::While(..) | StmtKind::Repeat(..) | StmtKind::Loop(_) => uses.waits = true,
                _ => {}
            }
        }
        uses
    }

    pub fn selection(&self, rule: &Selection) -> Uses {
        let mut uses = self.exprs(walk::of_selection(rule));
        uses.samples |= picks(rule);
        uses
    }
}

fn picks(rule: &Selection) -> bool {
    match rule {
        Selection::Arcs(..) => false,
        Selection::If(_, a, b) => picks(a) || picks(b),
        Selection::Let(.., rule) => picks(rule),
        Selection::Pick(..) => true,
    }
}
