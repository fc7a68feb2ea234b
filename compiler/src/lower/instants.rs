//! Finds the variables that hold points in time, rather than lengths of it.
//!
//! A zone search keeps these relative to the clock even while they are plain numbers, or `next := next + Period` would
//! make new states for ever. A wrong guess costs precision, and never soundness.

use crate::model::{Arithmetic, Expr, ExprKind, Model, StmtKind, Target, VarId};
use crate::walk;
use horolog_vm::Type;
use std::collections::BTreeSet;

/// The clock or a variable, in a sum.
type Summand = (Option<VarId>, i32);

pub fn instant_variables(model: &Model) -> Vec<VarId> {
    let updates = walk::all_statements(model).filter_map(|stmt| match &stmt.kind {
        StmtKind::Update(Target::Var(var, _), value) if is_temporal(model.vars[*var].ty) => Some((*var, value)),
        _ => None,
    });
    let updates: Vec<_> = updates.collect();
    let written: BTreeSet<_> = updates.iter().map(|(var, _)| *var).collect();
    let copies = updates.iter().filter_map(|&(var, value)| summands(vec![(value, -1)], vec![(Some(var), 1)]));
    let comparisons = roots(model).flat_map(walk::expressions).filter_map(|expr| match &expr.kind {
        ExprKind::Compare(_, a, b) => summands(vec![(a, 1), (b, -1)], Vec::new()),
        _ => None,
    });
    let delays = walk::all_statements(model).filter_map(walk::delay_of).flat_map(walk::of_delay);
    let lengths = delays.filter_map(|length| summands(vec![(length, 1)], Vec::new()));

    // In each of these sums the points in time cancel out.
    let (sums, mut instants) = (copies.chain(comparisons).chain(lengths).collect::<Vec<_>>(), BTreeSet::new());
    while let Some(found) = sums.iter().find_map(|sum| {
        let is_instant = |var: &Option<VarId>| var.is_none_or(|var| instants.contains(&var));
        let excess: i32 = sum.iter().filter(|(var, _)| is_instant(var)).map(|(_, sign)| sign).sum();
        let mut cancelling = sum.iter().filter(|(var, sign)| !is_instant(var) && *sign == -excess);
        cancelling.find_map(|(var, _)| var.filter(|var| written.contains(var)))
    }) {
        instants.insert(found);
    }
    instants.into_iter().collect()
}

fn is_temporal(ty: Type) -> bool {
    matches!(ty, Type::Time | Type::Real | Type::DiscreteTime)
}

fn roots(model: &Model) -> impl Iterator<Item = &Expr> {
    (walk::all_statements(model).flat_map(walk::of_statement))
        .chain(walk::transitions(model).flat_map(|transition| &transition.when))
        .chain(model.defs.iter().map(|def| &def.body))
        .chain(model.invariants.iter().map(|invariant| &invariant.condition))
}

/// `None` if one of the terms might be a point in time that is neither the clock nor a variable.
fn summands(mut pending: Vec<(&Expr, i32)>, mut found: Vec<Summand>) -> Option<Vec<Summand>> {
    while let Some((expr, sign)) = pending.pop() {
        match &expr.kind {
            ExprKind::Now => found.push((None, sign)),
            ExprKind::Var(var, _) => found.push((Some(*var), sign)),
            ExprKind::Convert(inner) => pending.push((inner, sign)),
            ExprKind::Arithmetic(Arithmetic::Add, a, b) => pending.extend([(&**a, sign), (b, sign)]),
            ExprKind::Arithmetic(Arithmetic::Sub, a, b) => pending.extend([(&**a, sign), (b, -sign)]),
            ExprKind::Const(_) | ExprKind::Table(..) | ExprKind::Arithmetic(..) => {}
            _ if is_temporal(expr.ty) => return None,
            _ => {}
        }
    }
    Some(found)
}
