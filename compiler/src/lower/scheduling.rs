//! What a process asks of the scheduler: its ranks, its timer, and its share of the budget.

use super::Lowering;
use super::code::{Address, Words};
use super::facts::Mark;
use super::layout::{Key, ProcessPart, Region};
use super::scope::Routine;
use horolog_vm::header;
use horolog_vm::op::{Condition, Label, Reg};
use horolog_vm::program::{Group, Process};
use horolog_vm::service::Service;

impl Lowering<'_> {
    pub fn process_word(&mut self, process: usize, part: ProcessPart, instance: Reg) -> Address {
        let indices = self.plan.processes[process].indices.clone();
        let field = self.field(Key::Process(process, part), Region::State, &indices, 1);
        self.address(field, instance)
    }

    pub fn own_process(&self) -> usize {
        self.scope.process.unwrap_or_default()
    }

    pub fn set_point(&mut self, process: usize, point: i64) {
        let instance = self.own_instance();
        let word = self.process_word(process, ProcessPart::Point, instance);
        self.code.store(word, point);
    }

    pub fn rank(&mut self, process: usize, instance: Reg, group: Group) -> Reg {
        let Process { first, count, reversed, .. } = self.program.processes[process];
        let first = ((group as i64) << self.program.process_bits) + i64::from(first);
        if reversed { self.code.sub(first + i64::from(count) - 1, instance) } else { self.code.add(instance, first) }
    }

    /// The rank of the function's own instance of a process.
    pub fn rank_in(&mut self, process: usize, group: Group) -> Reg {
        let instance = self.own_instance();
        self.rank(process, instance, group)
    }

    pub fn own_rank(&mut self, group: Group) -> Reg {
        self.rank_in(self.own_process(), group)
    }

    pub fn wake(&mut self, process: usize, instance: Reg) {
        if !self.is_exploring() {
            let rank = self.rank(process, instance, self.plan.processes[process].group);
            self.code.service(Service::Wake, &[rank]);
        }
    }

    /// Has a process look again at what it waits for.
    pub fn rouse(&mut self, process: usize, instance: Reg) {
        if self.plan.processes[process].eager {
            self.call_routine(Routine::EagerStart(process), &[instance]);
        } else {
            self.wake(process, instance);
        }
    }

    /// Sets a timer that will not be cancelled, for a process that has none.
    pub fn schedule(&mut self, rank: Reg, time: Words) {
        self.set_timer(Service::Schedule, rank, time);
    }

    fn set_timer(&mut self, service: Service, rank: Reg, time: Words) {
        let high = time.high.unwrap_or_else(|| self.code.constant(0));
        self.code.service(service, &[rank, time.low, high]);
    }

    /// Replaces a process's timer. The greatest time cancels it.
    pub fn arm(&mut self, process: usize, rank: Reg, time: Words) {
        if self.is_exploring() {
            return self.set_alarm(time);
        }
        let never = self.never();
        let endless = self.code.compare_words(time, Condition::Eq, never);
        self.mark(Mark::Cancels(process));
        self.when(endless, |this| this.disarm(process, rank));
        self.unless(endless, Condition::Ne, 0, |this| this.set_timer(Service::Arm, rank, time));
    }

    pub fn disarm(&mut self, process: usize, rank: Reg) {
        if !self.is_exploring() {
            self.mark(Mark::Cancels(process));
            self.code.service(Service::Disarm, &[rank]);
        }
    }

    /// Counts a step, and gives what is left of the budget.
    pub fn spend(&mut self) -> Reg {
        let budget = self.code.fixed(header::BUDGET);
        self.code.increase(budget, -1)
    }

    /// Spends budget on what is no step.
    pub fn spend_idly(&mut self) -> Reg {
        let idle = self.code.fixed(header::IDLE);
        self.code.increase(idle, 1);
        self.spend()
    }

    /// Counts a step. Then falls through if the scheduler would only run this process again, and else wakes it and
    /// goes to `give_way`.
    pub fn count_step(&mut self, give_way: Label) {
        let (left, rank) = (self.spend(), self.own_rank(Group::Ready));
        if self.is_exploring() {
            return self.code.jump(give_way);
        }
        let (requeue, go_on) = (self.code.label(), self.code.label());
        self.code.branch(left, Condition::Le, 0, requeue);
        if self.options.stepwise {
            self.code.jump(requeue);
        } else if self.plan.instances > 1 {
            // A chooser is asked whenever there is a choice.
            let rival_from = if self.options.choosing { self.code.constant(i64::MAX) } else { rank };
            let least = self.code.load_fixed(header::LEAST_READY);
            self.code.branch(least, Condition::Lt, rival_from, requeue);
        }
        self.code.jump(go_on);
        self.code.place(requeue);
        self.code.service(Service::Wake, &[rank]);
        self.code.jump(give_way);
        self.code.place(go_on);
    }
}
