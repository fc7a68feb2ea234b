//! What an expression or statement may do, through all that it calls.

use crate::graph::components;
use crate::model::{DefId, Delay, Expr, ExprKind, Model, RuleId, Selection, Stmt, StmtKind, Token};
use crate::walk;
use horolog_vm::Diagnostic;
use std::ops::BitOrAssign;

/// A function with more nodes than this is called, not expanded.
const MOST_EXPANDED_NODES: usize = 300;
const MOST_NODES: usize = 2_000_000;

macro_rules! uses {
    ($($(#[$doc:meta])* $flag:ident)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Uses {
            $($(#[$doc])* pub $flag: bool,)*
            pub nodes: usize,
        }

        impl BitOrAssign for Uses {
            fn bitor_assign(&mut self, other: Self) {
                $(self.$flag |= other.$flag;)*
                self.nodes = self.nodes.saturating_add(other.nodes);
            }
        }
    };
}

uses! {
    variables
    /// Reads an external function that a schedule or a cycle drives.
    driven
    places
    clock
    samples
    /// Reads `in` or `took`.
    inputs
    /// Calls a function that is not expanded.
    calls
    moves_tokens
    /// Has a statement that is there to suspend, as a `while` is not.
    suspends
    loops
    loops_for_ever
    halts
}

impl Uses {
    /// Whether it reads something that a step can change.
    pub fn state(self) -> bool {
        self.variables || self.driven || self.places
    }

    /// Whether the value follows from the bound names alone.
    pub fn is_fixed(self) -> bool {
        !(self.state() || self.clock || self.samples || self.inputs)
    }

    /// Whether it can take time, configured delays aside.
    pub fn waits(self) -> bool {
        self.suspends || self.loops
    }
}

pub struct Usage<'m> {
    model: &'m Model,
    pub defs: Vec<Uses>,
    rules: Vec<Uses>,
    /// Each rule comes after those that it calls.
    pub rule_order: Vec<RuleId>,
    /// Whether any delay is configured.
    pub costs: bool,
}

impl<'m> Usage<'m> {
    pub fn of(model: &'m Model) -> Self {
        let costs = model.costs.guard.is_some()
            || model.costs.choose.is_some()
            || !model.costs.operators.is_empty()
            || model.vars.iter().any(|var| var.read_cost.is_some() || var.write_cost.is_some())
            || model.defs.iter().any(|def| def.cost.is_some())
            || model.rules.iter().any(|rule| rule.cost.is_some());
        let calls: Vec<_> = model.rules.iter().map(|rule| walk::rules_called(&rule.body).collect()).collect();
        let rule_order = components(&calls).into_iter().flat_map(|component| component.nodes).collect();
        let [defs, rules] = [model.defs.len(), model.rules.len()].map(|count| vec![Uses::default(); count]);
        let mut usage = Self { model, defs, rules, rule_order, costs };

        let calls: Vec<_> = model.defs.iter().map(|def| walk::defs_called(&def.body).collect()).collect();
        for component in components(&calls) {
            let uses = usage.exprs(component.nodes.iter().map(|def| &model.defs[*def].body));
            component.nodes.into_iter().for_each(|def| usage.defs[def] = uses);
        }
        for &rule in &usage.rule_order {
            usage.rules[rule] = usage.stmt(&model.rules[rule].body);
        }
        usage
    }

    /// Rules that each call the next twice make a short text stand for a vast one.
    pub fn oversized(&self) -> Option<Diagnostic> {
        let defs = self.model.defs.iter().map(|def| (&def.name, def.body.span)).zip(&self.defs);
        let rules = self.model.rules.iter().map(|rule| (&rule.name, rule.body.span)).zip(&self.rules);
        let ((name, span), _) = defs.chain(rules).find(|(_, uses)| uses.nodes > MOST_NODES)?;
        let title = format!("with its calls expanded, `{name}` has more than the limit of {MOST_NODES} parts");
        Some(Diagnostic::error(title).at(span).help("use a loop in place of repeated calls"))
    }

    /// A function that reads `CT` is expanded if it can be, since a guard is solved through it.
    pub fn expands(&self, def: DefId) -> bool {
        !self.model.defs[def].recursive && (self.defs[def].clock || self.defs[def].nodes <= MOST_EXPANDED_NODES)
    }

    /// Leaves out the operands.
    pub fn of_node(&self, expr: &Expr) -> Uses {
        let mut uses = Uses { nodes: 1, ..Uses::default() };
        match expr.kind {
            ExprKind::Var(var, _) if self.model.vars[var].external => uses.driven = true,
            ExprKind::Var(..) => uses.variables = true,
            ExprKind::Query(..) | ExprKind::Attribute(Token::Head(_), _) => uses.places = true,
            ExprKind::Now => uses.clock = true,
            ExprKind::Sample(..) | ExprKind::Pick(_) => uses.samples = true,
            ExprKind::Attribute(Token::In(_), _) | ExprKind::Took(_) => uses.inputs = true,
            ExprKind::Call(def, _) if self.expands(def) => uses |= self.defs[def],
            ExprKind::Call(def, _) => uses |= Uses { calls: true, nodes: 0, ..self.defs[def] },
            _ => {}
        }
        uses
    }

    /// Leaves out its expressions and the statements within, but not the rule that it calls.
    pub fn of_action(&self, stmt: &Stmt) -> Uses {
        let mut uses = Uses { nodes: 1, ..Uses::default() };
        match stmt.kind {
            StmtKind::Call(rule, _) => uses |= self.rules[rule],
            StmtKind::Halt => uses.halts = true,
            StmtKind::Put(..) | StmtKind::Get(..) => (uses.moves_tokens, uses.suspends) = (true, true),
            StmtKind::After(..) | StmtKind::Wait(_) | StmtKind::Await(..) => uses.suspends = true,
            StmtKind::Loop(_) => (uses.loops_for_ever, uses.suspends) = (true, true),
            StmtKind::While(..) | StmtKind::Repeat(..) => uses.loops = true,
            _ => {}
        }
        uses
    }

    pub fn expr(&self, expr: &Expr) -> Uses {
        self.exprs([expr])
    }

    pub fn exprs<'a>(&self, roots: impl IntoIterator<Item = &'a Expr>) -> Uses {
        let mut uses = Uses::default();
        roots.into_iter().flat_map(walk::expressions).for_each(|expr| uses |= self.of_node(expr));
        uses
    }

    pub fn delay(&self, delay: Option<&Delay>) -> Uses {
        self.exprs(delay.into_iter().flat_map(walk::of_delay))
    }

    pub fn stmt(&self, root: &Stmt) -> Uses {
        let mut uses = Uses::default();
        for stmt in walk::statements(root) {
            uses |= self.of_action(stmt);
            uses |= self.delay(walk::delay_of(stmt));
            uses |= self.exprs(walk::of_statement(stmt));
        }
        uses
    }

    pub fn selection(&self, rule: &Selection) -> Uses {
        let mut uses = self.exprs(walk::of_selection(rule));
        uses.samples |= walk::selections(rule).any(|part| matches!(part, Selection::Pick(..)));
        uses
    }
}
