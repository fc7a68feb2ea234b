//! The stepping loop, which asks the scheduler for a rank and runs its process.

use super::Lowering;
use super::layout::Key;
use super::scope::Routine;
use crate::ir::Body;
use horolog_vm::header;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::Process;
use horolog_vm::service::{NO_STEP, Service};
use std::ops::Range;

/// A function tells apart no more families than this, so that none gets huge.
const MOST_FAMILIES: usize = 256;
/// More families than this are told apart by a table, if that has no more than `MOST_TABLE_ENTRIES`.
const MOST_COMPARED: usize = 4;
const MOST_TABLE_ENTRIES: u32 = 2048;

impl Lowering<'_> {
    pub fn stepping_loop(&mut self) -> Body {
        self.function("run".into(), 0, |this| {
            let (rank, next, take, done) =
                (this.code.variable(), this.code.label(), this.code.label(), this.code.label());
            if let Some(field) = this.field_if_used(&Key::Paused) {
                let (paused, budget) = (this.code.load_fixed(field.base), this.code.load_fixed(header::BUDGET));
                this.code.branch(paused, Condition::Eq, 0, next);
                this.code.branch(budget, Condition::Le, 0, done);
                let (word, resumed) = (this.code.fixed(field.base), this.code.sub(paused, 1));
                this.code.store(word, 0);
                this.code.assign(rank, resumed);
                this.code.jump(take);
            }
            this.code.place(next);
            let given = this.code.service(Service::Next, &[]);
            this.code.branch(given, Condition::Eq, NO_STEP, done);
            this.code.assign(rank, given);
            if this.options.stepwise {
                this.code.service(Service::BeginTurn, &[]);
            }
            this.code.place(take);
            let number = this.code.and(rank, (1i64 << this.program.process_bits) - 1);
            this.dispatch(number, 0..this.program.processes.len(), next);
            this.code.place(done);
        })
    }

    pub fn dispatcher(&mut self, families: Range<usize>) -> Body {
        self.function(format!("run {families:?}"), 1, |this| {
            let done = this.code.label();
            this.dispatch(Reg(0), families, done);
            this.code.place(done);
        })
    }

    /// Runs the process with this number, which is of one of these families, and goes to `done`.
    pub fn dispatch(&mut self, number: Reg, families: Range<usize>, done: Label) {
        let share =
            if families.len() > MOST_FAMILIES { families.len().div_ceil(MOST_FAMILIES).max(MOST_FAMILIES) } else { 1 };
        let parts = families.clone().step_by(share).map(|from| from..families.end.min(from + share));
        let numbers = |part: &Range<usize>| {
            let last = &self.program.processes[part.end - 1];
            self.program.processes[part.start].first..last.first + last.count
        };
        let parts: Vec<_> =
            parts.map(|part| (numbers(&part), part)).filter(|(numbers, _)| !numbers.is_empty()).collect();
        let cases: Vec<_> = parts.iter().map(|(numbers, _)| (numbers.clone(), self.code.label())).collect();
        self.find_case(number, &cases, done);
        for ((_, part), (_, label)) in parts.into_iter().zip(cases) {
            self.code.place(label);
            if share == 1 {
                let Process { first, count, reversed, .. } = self.program.processes[part.start];
                let instance = if reversed {
                    self.code.sub(i64::from(first + count - 1), number)
                } else {
                    self.code.sub(number, i64::from(first))
                };
                self.call_routine(Routine::Process(part.start), &[instance]);
            } else {
                self.call_routine(Routine::Dispatch(part.start, part.end), &[number]);
            }
            self.code.jump(done);
        }
    }

    fn find_case(&mut self, number: Reg, cases: &[(Range<u32>, Label)], none: Label) {
        match cases {
            [] => self.code.jump(none),
            [(_, only)] => self.code.jump(*only),
            [(first, _), .., (last, _)]
                if cases.len() > MOST_COMPARED && last.end - first.start <= MOST_TABLE_ENTRIES =>
            {
                let position = self.code.sub(number, i64::from(first.start));
                self.code.switch(
                    position,
                    cases.iter().flat_map(|(numbers, label)| numbers.clone().map(|_| *label)).collect(),
                );
            }
            _ => {
                let ((lower, upper), higher) = (cases.split_at(cases.len() / 2), self.code.label());
                self.code.branch(i64::from(upper[0].0.start), Condition::Le, number, higher);
                self.find_case(number, lower, none);
                self.code.place(higher);
                self.find_case(number, upper, none);
            }
        }
    }
}
