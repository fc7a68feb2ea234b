//! `for`, `while`, `repeat` and `loop`.

use crate::lower::Lowering;
use crate::lower::faults::Fault;
use crate::lower::values::Listed;
use crate::lower::waiting::Guard;
use crate::model::{Binder, Domain, Expr, Stmt, StmtKind};
use horolog_vm::Span;
use horolog_vm::op::{Condition, Label};
use horolog_vm::program::FaultKind;

/// A loop in a parallel block or a firing is part of one step, so nothing else can find that it never ends.
const MOST_PASSES_IN_A_STEP: i64 = 1_000_000_000;

impl<'m> Lowering<'m> {
    pub fn paid_members(&mut self, domain: &'m Domain) -> Listed<'m> {
        let span = match domain {
            Domain::Range(first, _) => first.span,
            Domain::Set(members) => members.first().map(|first| first.span).unwrap_or_default(),
            Domain::Sort(_) => Span::default(),
        };
        self.paying(span, |this| this.members(domain))
    }

    /// Runs the body if the binder's present candidate passes its filter.
    pub fn filtered(&mut self, binder: &'m Binder, body: &'m Stmt) {
        let next = self.code.label();
        binder.filter.iter().for_each(|filter| self.branch_paying(filter, None, false, next));
        self.statement(body);
        self.code.place(next);
    }

    pub fn for_each(&mut self, binder: &'m Binder, body: &'m Stmt) {
        self.each_binding(
            &binder.names,
            Self::paid_members,
            Box::new(|this| {
                this.filtered(binder, body);
                if this.usage.stmt(body).waits() {
                    this.count_idle_pass(body);
                }
            }),
        );
    }

    /// A loop with its test before the body, after it or nowhere.
    pub fn repetition(&mut self, before: Option<&'m Expr>, body: &'m Stmt, after: Option<&'m Expr>, span: Span) {
        let (passes, top, done) = (self.code.variable_from(0), self.code.label(), self.code.label());
        let guard_cost = self.model.costs.guard.as_ref();
        self.code.place(top);
        if self.scope.action_end.is_none() && !self.is_always_busy(body) {
            let timed = self.usage.stmt(body).clock || before.or(after).is_some_and(|test| self.usage.expr(test).clock);
            self.wait_until(Guard { span, timed, lenient: true }, None, |this, idle: Label| {
                let go = this.code.label();
                before.into_iter().for_each(|test| this.branch_on(test, false, go));
                after.into_iter().for_each(|test| this.branch_on(test, true, go));
                this.busy(body, go);
                this.code.jump(idle);
                this.code.place(go);
            });
        }
        before.into_iter().for_each(|test| self.branch_paying(test, guard_cost, false, done));
        self.statement(body);
        after.into_iter().for_each(|test| self.branch_paying(test, guard_cost, true, done));
        if !self.is_stepping() {
            self.code.advance(passes, 1);
            let fault = Fault::new(FaultKind::Zeno, span)
                .text(format!("this loop makes {MOST_PASSES_IN_A_STEP} passes within one step"));
            self.fail_if(
                passes,
                Condition::Eq,
                MOST_PASSES_IN_A_STEP,
                fault.help(
                    "a parallel block or a firing sees nothing change outside it, so its loops must end of themselves",
                ),
            );
        }
        self.count_idle_pass(body);
        self.code.jump(top);
        self.code.place(done);
    }

    /// A loop that never writes must still let the run be watched and stopped.
    fn count_idle_pass(&mut self, body: &Stmt) {
        if self.is_stepping() && !self.surely_steps(body) {
            let left = self.spend_idly();
            self.pause_if_spent(left);
        }
    }

    fn surely_steps(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Update(..)
            | StmtKind::Parallel(_)
            | StmtKind::Forall(..)
            | StmtKind::After(..)
            | StmtKind::Observe(..) => true,
            StmtKind::Put(.., within) | StmtKind::Get(.., within) => within.is_none(),
            StmtKind::Sequence(parts) => parts.iter().any(|part| self.surely_steps(part)),
            StmtKind::If(_, a, b) | StmtKind::Choose { body: a, ifnone: b, .. } => {
                self.surely_steps(a) && self.surely_steps(b)
            }
            StmtKind::Let(.., body) | StmtKind::Repeat(body, _) => self.surely_steps(body),
            StmtKind::Call(rule, _) => self.surely_steps(&self.model.rules[*rule].body),
            _ => false,
        }
    }
}
