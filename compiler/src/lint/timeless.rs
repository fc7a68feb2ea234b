//! Warns of a model that repeats something, although time cannot pass in it.

use super::endless::is_source;
use crate::model::{Delay, Expr, Model, Stmt, StmtKind};
use crate::uses::Usage;
use crate::walk;
use horolog_vm::Diagnostic;

/// The title of the warning about a model that has no delay at all.
pub const NO_DELAYS: &str = "all delays are zero, so the whole run happens at time 0";

pub fn warning(model: &Model, usage: &Usage) -> Option<Diagnostic> {
    no_delays(model, usage).or_else(|| flood(model))
}

/// A source with no delay keeps time standing, whatever the rest of the model does.
fn flood(model: &Model) -> Option<Diagnostic> {
    let source = walk::transitions(model)
        .find(|transition| is_source(model, transition) && transition.delay.as_ref().is_none_or(walk::is_zero))?;
    let title =
        format!("`{}` has no inputs and no delay, so it fires without end at time 0", source.head.family.name());
    let help = "give it a `delay` or a `when`, or give its output a `capacity`";
    Some(Diagnostic::warning(title).at(source.head.span).help(help))
}

fn no_delays(model: &Model, usage: &Usage) -> Option<Diagnostic> {
    let reads_clock = |expr| usage.expr(expr).clock;
    let reads_files = !model.recorded.is_empty() || model.externals.iter().any(|external| !external.has_source);
    if reads_files || !model.inputs.is_empty() || !delays(model).all(walk::is_zero) || watched(model).any(reads_clock) {
        return None;
    }
    let is_loop = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While(..) | StmtKind::Repeat(..));
    let first_loop = machine_statements(model).find(is_loop).map(|stmt| stmt.span);
    let span = first_loop.or_else(|| walk::transitions(model).next().map(|transition| transition.head.span))?;
    let help = "to make things take time, use `wait`, `after`, `delay { }` or a transition's `delay`";
    Some(Diagnostic::warning(NO_DELAYS).at(span).help(help))
}

/// Those of agents and rules, which can wait as a transition's cannot.
fn machine_statements(model: &Model) -> impl Iterator<Item = &Stmt> {
    walk::agents(model)
        .map(|agent| &agent.body)
        .chain(model.rules.iter().map(|rule| &rule.body))
        .flat_map(walk::statements)
}

fn delays(model: &Model) -> impl Iterator<Item = &Delay> {
    let costs = &model.costs;
    (costs.guard.iter().chain(&costs.choose).chain(costs.operators.iter().map(|(_, delay)| delay)))
        .chain(model.vars.iter().flat_map(|var| var.read_cost.iter().chain(&var.write_cost)))
        .chain(model.defs.iter().flat_map(|def| &def.cost))
        .chain(model.rules.iter().flat_map(|rule| &rule.cost))
        .chain(model.places.iter().flat_map(|place| &place.timeout).map(|timeout| &timeout.delay))
        .chain(walk::transitions(model).flat_map(|transition| &transition.delay))
        .chain(machine_statements(model).filter_map(walk::delay_of))
}

/// The expressions that something may wait on.
fn watched(model: &Model) -> impl Iterator<Item = &Expr> {
    let statements = machine_statements(model).filter(|stmt| !matches!(stmt.kind, StmtKind::Observe(..)));
    let clauses = walk::transitions(model).flat_map(|transition| {
        transition.take.iter().chain(&transition.give).flat_map(walk::of_selection).chain(&transition.when)
    });
    statements.flat_map(walk::of_statement).chain(clauses)
}
