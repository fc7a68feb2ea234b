//! Parallel blocks. A branch sees nothing change outside it, so the whole block is evaluated when it starts, each
//! branch with its own clock. Its updates are then one delayed write.

use super::staging::Pending;
use crate::lower::Lowering;
use crate::lower::code::Words;
use crate::model::{Delay, Stmt, StmtKind, Target};
use horolog_vm::op::{Label, Reg};
use horolog_vm::program::Group;
use horolog_vm::service::Service;

/// Up to this many updates wait in registers, and are compared in pairs.
const MOST_HELD_UPDATES: usize = 24;

/// What an outermost block gathers. Its registers are variables.
pub struct Branch {
    /// 1 once some delay in it has had an upper bound above 0.
    pub takes_time: Reg,
    /// 1 once some branch waits for ever.
    pub endless: Reg,
    /// The end of the innermost branch.
    pub abandon: Label,
    /// Whether the runtime keeps the updates, and shows each branch its own.
    pub staged: bool,
    /// How many tests enclose this point.
    pub conditions: u32,
    pub pending: Vec<Pending>,
}

impl<'m> Lowering<'m> {
    /// Lowers a statement as a block, whose whole delay may be given.
    pub fn parallel(&mut self, stmt: &'m Stmt, after: Option<&'m Delay>) {
        let (span, outermost) = (stmt.span, self.scope.branch.is_none());
        let timed = self.scope.action_end.is_none() && (self.is_charged() || self.usage.stmt(stmt).waits);
        let start = outermost.then(|| {
            let [takes_time, endless] =
                [(); 2].map(|()| if timed { self.code.variable_from(0) } else { self.code.constant(0) });
            let staged = self.held_updates(stmt).is_none_or(|count| count > MOST_HELD_UPDATES);
            self.scope.branch = Some(Branch {
                takes_time,
                endless,
                abandon: self.code.label(),
                staged,
                conditions: 0,
                pending: Vec::new(),
            });
            self.code.gap()
        });
        let Some(&Branch { takes_time, endless, staged, .. }) = self.scope.branch.as_ref() else { return };

        if staged {
            self.code.service(Service::BlockBegin, &[]);
        }
        let end = self.branches(stmt, timed);
        let updates = staged.then(|| self.close_block(span));
        let branch = start.and_then(|start| {
            let mut branch = self.scope.branch.take()?;
            self.fill(start, |this| this.clear_pending(&branch.pending));
            self.check_conflicts(&mut branch);
            Some(branch)
        });

        self.when(endless, |this| this.wait_for_ever(span));
        match (after, end) {
            (Some(delay), _) => {
                let duration = self.duration(delay);
                self.pause(duration, Group::Write, span);
            }
            (None, Some(end)) => self.when(takes_time, |this| this.pause_until(end, Group::Write)),
            (None, None) => {}
        }
        if let Some(branch) = branch {
            self.commit(branch.pending, updates, span);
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
        if self.scope.branch.as_ref().is_some_and(|branch| branch.staged) {
            self.code.service(Service::BranchEnd, &[]);
        }
    }

    /// Lowers code that may not run.
    pub fn conditionally(&mut self, body: impl FnOnce(&mut Self)) {
        self.scope.branch.iter_mut().for_each(|branch| branch.conditions += 1);
        body(self);
        self.scope.branch.iter_mut().for_each(|branch| branch.conditions -= 1);
    }

    /// How many updates the statement has, if each runs at most once and none can be read or replaced by another.
    fn held_updates(&self, stmt: &Stmt) -> Option<usize> {
        match &stmt.kind {
            StmtKind::Skip | StmtKind::Wait(_) | StmtKind::Assert(_) | StmtKind::Await(_, None) => Some(0),
            StmtKind::Update(Target::Out(..), _) => self.new_token_slots(),
            StmtKind::Update(..) | StmtKind::Observe(..) | StmtKind::Halt => Some(1),
            StmtKind::Parallel(parts) => parts.iter().map(|part| self.held_updates(part)).sum(),
            StmtKind::Sequence(parts) => {
                let Some((last, earlier)) = parts.split_last() else { return Some(0) };
                earlier.iter().all(|part| self.held_updates(part) == Some(0)).then(|| self.held_updates(last))?
            }
            StmtKind::If(_, a, b) | StmtKind::Choose { body: a, ifnone: b, .. } => {
                Some(self.held_updates(a)? + self.held_updates(b)?)
            }
            StmtKind::Let(.., body) | StmtKind::After(body, _) => self.held_updates(body),
            StmtKind::Call(rule, _) => self.held_updates(&self.model.rules[*rule].body),
            _ => None,
        }
    }
}
