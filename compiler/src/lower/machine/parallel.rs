//! Parallel blocks. A branch sees nothing change outside it, so the whole block is evaluated when it starts, each
//! branch with its own clock. Its updates are then one delayed write.

use super::footprint::Keeping;
use super::staging::Pending;
use crate::lower::Lowering;
use crate::lower::code::Words;
use crate::model::{Delay, Stmt, StmtKind};
use horolog_vm::op::{Label, Reg};
use horolog_vm::program::Group;
use horolog_vm::service::Service;

/// What an outermost block gathers. Its registers are variables.
pub struct Branch {
    /// 1 once some delay in it has had an upper bound above 0.
    pub takes_time: Reg,
    /// 1 once some branch waits for ever.
    pub endless: Reg,
    /// The end of the innermost branch.
    pub abandon: Label,
    pub keeping: Keeping,
    /// The first of the updates that are listed, which is the latest.
    pub listed: Reg,
    /// How many tests enclose this point.
    pub conditions: u32,
    pub pending: Vec<Pending>,
}

impl<'m> Lowering<'m> {
    /// Lowers a statement as a block, whose whole delay may be given.
    pub fn parallel(&mut self, stmt: &'m Stmt, after: Option<&'m Delay>) {
        let (span, outermost) = (stmt.span, self.scope.branch.is_none());
        let timed = self.scope.action_end.is_none() && (self.is_charged() || self.usage.stmt(stmt).waits());
        let start = outermost.then(|| {
            let [takes_time, endless] =
                [(); 2].map(|()| if timed { self.code.variable_from(0) } else { self.code.constant(0) });
            self.scope.branch = Some(Branch {
                takes_time,
                endless,
                abandon: self.code.label(),
                keeping: self.keeping(stmt, after.is_some() || timed),
                listed: self.code.variable_from(0),
                conditions: 0,
                pending: Vec::new(),
            });
            self.code.gap()
        });
        let Some(&Branch { takes_time, endless, keeping, .. }) = self.scope.branch.as_ref() else { return };
        let staged = keeping == Keeping::Runtime;

        if staged {
            self.code.service(Service::BlockBegin, &[]);
        }
        let end = self.branches(stmt, timed);
        let updates = staged.then(|| self.close_block(span));
        let branch = start.and_then(|start| {
            let branch = self.scope.branch.take()?;
            self.fill(start, |this| this.clear_pending(&branch.pending));
            self.check_conflicts(&branch);
            Some(branch)
        });

        if matches!(keeping, Keeping::List | Keeping::Runtime) && (after.is_some() || timed) {
            self.mark_irregular();
            self.renamings.lists_updates = true;
        }
        self.when(endless, |this| this.wait_for_ever(span));
        match (after, end) {
            (Some(delay), _) => {
                let duration = self.duration(delay);
                self.pause(duration, Group::Write, span);
            }
            (None, Some(end)) => self.when(takes_time, |this| {
                this.tell_of_delay(end, span);
                this.pause_until(end, Group::Write);
            }),
            (None, None) => {}
        }
        if let Some(branch) = branch {
            self.commit(&branch, updates.unwrap_or(branch.listed), span);
        }
    }

    /// Runs each branch. Gives the time at which the slowest ends, if they can take time.
    fn branches(&mut self, stmt: &'m Stmt, timed: bool) -> Option<Words> {
        if !timed {
            self.each_branch(stmt, None);
            return None;
        }
        let clock = self.clock();
        let [start, end] = [clock; 2].map(|clock| self.code.variables_from(clock));
        self.with(|scope| &mut scope.clock, Some(start), |this| this.each_branch(stmt, Some(end)));
        Some(self.code.max_words(start, end))
    }

    fn each_branch(&mut self, stmt: &'m Stmt, end: Option<Words>) {
        match &stmt.kind {
            StmtKind::Parallel(parts) => parts.iter().for_each(|part| self.branch(end, |this| this.statement(part))),
            StmtKind::Forall(binder, body) => self.abandonable(|this| {
                this.each_binding(
                    &binder.names,
                    Self::paid_members,
                    Box::new(|this| this.branch(end, |this| this.filtered(binder, body))),
                );
            }),
            _ => self.branch(end, |this| this.statement(stmt)),
        }
    }

    /// Lowers code that is left if it waits for ever.
    fn abandonable(&mut self, body: impl FnOnce(&mut Self)) {
        let abandon = self.code.label();
        let outer = self.scope.branch.as_mut().map(|branch| std::mem::replace(&mut branch.abandon, abandon));
        body(self);
        self.code.place(abandon);
        self.scope.branch.iter_mut().zip(outer).for_each(|(branch, outer)| branch.abandon = outer);
    }

    fn branch(&mut self, end: Option<Words>, body: impl FnOnce(&mut Self)) {
        match end {
            Some(end) => {
                let start = self.clock();
                let clock = self.code.variables_from(start);
                self.with(
                    |scope| &mut scope.clock,
                    Some(clock),
                    |this| this.conditionally(|this| this.abandonable(body)),
                );
                let latest = self.code.max_words(end, clock);
                self.code.assign_words(end, latest);
            }
            None => body(self),
        }
        if self.scope.branch.as_ref().is_some_and(|branch| branch.keeping == Keeping::Runtime) {
            self.code.service(Service::BranchEnd, &[]);
        }
    }

    /// Lowers code that may not run.
    pub fn conditionally(&mut self, body: impl FnOnce(&mut Self)) {
        self.scope.branch.iter_mut().for_each(|branch| branch.conditions += 1);
        body(self);
        self.scope.branch.iter_mut().for_each(|branch| branch.conditions -= 1);
    }
}
