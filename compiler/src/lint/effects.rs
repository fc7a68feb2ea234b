//! What expressions read and what statements do, through any calls.

use crate::graph::components;
use crate::model::{Expr, ExprKind, Model, RuleId, Stmt, StmtKind, Token};
use crate::walk;

/// A set of the constants below.
pub type Effect = u8;

pub const SAMPLES: Effect = 1;
pub const READS_VARIABLE: Effect = 1 << 1;
/// An external function that a schedule or a cycle drives.
pub const READS_DRIVEN_INPUT: Effect = 1 << 2;
pub const READS_PLACE: Effect = 1 << 3;
pub const READS_CLOCK: Effect = 1 << 4;
pub const CHANGES: Effect = READS_VARIABLE | READS_DRIVEN_INPUT | READS_PLACE | READS_CLOCK;

pub const MOVES_TOKENS: Effect = 1 << 5;
pub const SUSPENDS: Effect = 1 << 6;
pub const LOOPS_FOR_EVER: Effect = 1 << 7;

pub struct Effects<'m> {
    model: &'m Model,
    defs: Vec<Effect>,
    rules: Vec<Effect>,
    /// Each rule comes after those that it calls.
    pub rule_order: Vec<RuleId>,
}

impl<'m> Effects<'m> {
    pub fn new(model: &'m Model) -> Self {
        let calls: Vec<_> = model.rules.iter().map(|rule| walk::rules_called(&rule.body).collect()).collect();
        let rule_order = components(&calls).into_iter().flat_map(|component| component.nodes).collect();
        let mut effects = Self { model, defs: vec![0; model.defs.len()], rules: vec![0; calls.len()], rule_order };
        for &rule in &effects.rule_order {
            let statements = walk::statements(&model.rules[rule].body);
            effects.rules[rule] = statements.fold(0, |all, stmt| all | effects.of_statement(stmt));
        }
        let calls: Vec<_> = model.defs.iter().map(|def| walk::defs_called(&def.body).collect()).collect();
        for component in components(&calls) {
            let parts = component.nodes.iter().flat_map(|&def| walk::expressions(&model.defs[def].body));
            let all = parts.fold(0, |all, expr| all | effects.of_expression(expr));
            component.nodes.iter().for_each(|&def| effects.defs[def] = all);
        }
        effects
    }

    pub fn of_def(&self, def: usize) -> Effect {
        self.defs[def]
    }

    /// Leaves out the operands.
    fn of_expression(&self, expr: &Expr) -> Effect {
        match expr.kind {
            ExprKind::Sample(..) | ExprKind::Pick(_) => SAMPLES,
            ExprKind::Var(var, _) if self.model.vars[var].external => READS_DRIVEN_INPUT,
            ExprKind::Var(..) => READS_VARIABLE,
            ExprKind::Query(..) | ExprKind::Attribute(Token::Head(_), _) => READS_PLACE,
            ExprKind::Now => READS_CLOCK,
            ExprKind::Call(def, _) => self.defs[def],
            _ => 0,
        }
    }

    /// Leaves out the statements within.
    fn of_statement(&self, stmt: &Stmt) -> Effect {
        match stmt.kind {
            StmtKind::Put(..) | StmtKind::Get(..) => MOVES_TOKENS | SUSPENDS,
            StmtKind::Wait(_) | StmtKind::Await(..) | StmtKind::After(..) => SUSPENDS,
            StmtKind::Loop(_) => LOOPS_FOR_EVER | SUSPENDS,
            StmtKind::Call(rule, _) => self.rules[rule],
            _ => 0,
        }
    }

    /// The first part of an expression that has one of some effects.
    pub fn in_expression<'e>(&self, root: &'e Expr, effects: Effect) -> Option<&'e Expr> {
        walk::expressions(root).find(|expr| self.of_expression(expr) & effects != 0)
    }

    /// The first statement in another that has one of some effects, itself or through a rule.
    pub fn in_statement<'s>(&self, root: &'s Stmt, effects: Effect) -> Option<&'s Stmt> {
        walk::statements(root).find(|stmt| self.of_statement(stmt) & effects != 0)
    }
}

/// Whether the parts of a statement run as parallel branches.
pub fn is_parallel(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Parallel(_) | StmtKind::Forall(..) => true,
        StmtKind::After(body, _) => matches!(body.kind, StmtKind::Call(..)),
        _ => false,
    }
}
