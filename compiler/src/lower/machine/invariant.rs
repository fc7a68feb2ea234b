//! An invariant, as a process that waits for it to be false.

use crate::lower::Lowering;
use crate::lower::layout::instances;
use crate::lower::waiting::Guard;
use crate::model::{Domain, Expr, ExprKind, Fold, Head, LocalId};
use horolog_vm::Type;
use horolog_vm::program::Reason;

/// The leading `forall` of an invariant gives it up to this many instances, so that a write rechecks only a few.
const MOST_INVARIANT_INSTANCES: u64 = 1 << 22;

impl Lowering<'_> {
    pub fn guard_invariant(&mut self, id: usize) {
        let invariant = &self.model.invariants[id];
        if self.options.goal == Some(id) {
            return self.look_for(&invariant.condition);
        }
        let (condition, split) = (&invariant.condition, leading_forall(&invariant.head, &invariant.condition));
        let guard = Guard { span: condition.span, timed: self.usage.expr(condition).clock, lenient: false };
        self.wait_until(guard, None, |this, holds| {
            let (ExprKind::Fold(_, binder, body), Some(_)) = (&condition.kind, split) else {
                return this.branch_on(condition, true, holds);
            };
            let (fails, rest) = (this.code.label(), &binder.names[1..]);
            this.scope.quantifiers = rest.len() as u32;
            this.each_binding(
                rest,
                Self::members,
                Box::new(|this| {
                    let next = this.code.label();
                    binder.filter.iter().for_each(|filter| this.require(filter, next));
                    this.require(body, fails);
                    this.code.place(next);
                }),
            );
            this.code.jump(holds);
            this.code.place(fails);
        });
        let instance = self.own_instance();
        let instance = self.code.div(instance, split.and_then(|(_, ty)| ty.size()).unwrap_or(1).max(1) as i64);
        self.stop(invariant.head.span, Reason::Violation(id as u32), &[instance]);
    }
}

/// The name and sort by which an invariant is split into instances.
pub fn leading_forall(head: &Head, condition: &Expr) -> Option<(LocalId, Type)> {
    let ExprKind::Fold(Fold::Forall, binder, _) = &condition.kind else { return None };
    let (name, Domain::Sort(ty)) = binder.names.first()? else { return None };
    (instances(&head.family.indices).saturating_mul(ty.size()?) <= MOST_INVARIANT_INSTANCES).then_some((*name, *ty))
}
