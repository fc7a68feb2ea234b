//! The lists and lines in which readers wait, where a write cannot work out who they are.

use super::Lowering;
use super::code::Address;
use super::layout::{Key, ProcessPart, Region};
use super::watch::{Channel, Spot};
use horolog_vm::Type;
use horolog_vm::op::Reg;
use horolog_vm::program::Storage;
use horolog_vm::service::{LINE_WORDS, Service};

impl Lowering<'_> {
    /// The rank that wakes the function's own instance, and the address of its chain of subscriptions.
    pub fn subscriber(&mut self, process: usize) -> (Reg, Reg) {
        let instance = self.own_instance();
        let subscriptions = self.process_word(process, ProcessPart::Subscriptions, instance);
        (self.own_rank(self.plan.processes[process].group), self.code.pointer(subscriptions))
    }

    pub fn subscribe(&mut self, channel: Channel, spot: &Spot, rank: Reg, subscriptions: Reg) {
        self.learnt.readers.entry(channel).or_default().subscribers = true;
        let list = self.subscribers(channel, spot);
        let list = self.code.pointer(list);
        self.code.service(Service::Subscribe, &[list, subscriptions, rank]);
    }

    pub fn join_line(&mut self, channel: Channel, spot: &Spot, process: usize) {
        self.learnt.readers.entry(channel).or_default().line = true;
        let (line, instance) = (self.line(channel, spot), self.own_instance());
        let tickets = self.process_word(process, ProcessPart::Tickets, instance);
        let args =
            [self.code.pointer(line), self.code.pointer(tickets), self.own_rank(self.plan.processes[process].group)];
        self.code.service(Service::JoinLine, &args);
    }

    pub fn line(&mut self, channel: Channel, spot: &Spot) -> Address {
        let field = self.field(Key::Line(channel), Region::State, self.channel_indices(channel), LINE_WORDS);
        self.record(Storage::Dense(field), spot, Service::SparseFind)
    }

    pub fn unsubscribe(&mut self, process: usize) {
        for (part, service) in
            [(ProcessPart::Subscriptions, Service::Unsubscribe), (ProcessPart::Tickets, Service::LeaveLines)]
        {
            if let Some(field) = self.field_if_used(&Key::Process(process, part)) {
                let instance = self.own_instance();
                self.serve_list(service, |this| this.address(field, instance));
            }
        }
    }

    pub fn serve_list(&mut self, service: Service, list: impl FnOnce(&mut Self) -> Address) {
        let list = list(self);
        let first = self.code.load(list);
        self.when(first, |this| {
            let list = this.code.pointer(list);
            this.code.service(service, &[list]);
        });
    }

    /// Sparse locations share lists by a hash of their indices. Waking a reader for nothing does no harm.
    pub fn subscribers(&mut self, channel: Channel, spot: &Spot) -> Address {
        let buckets = (2 * self.plan.instances).next_power_of_two().max(256) as i64;
        let (indices, instance) = match spot.instance {
            Some(instance) => (self.channel_indices(channel).to_vec(), instance),
            None => {
                let mut hash = self.code.constant(0);
                for &word in spot.args.iter().flatten() {
                    let mixed = self.code.xor(hash, word);
                    hash = self.code.mul(mixed, 0x2545_f491_4f6c_dd1d);
                }
                let top = self.code.shift_right(hash, 32);
                (vec![Type::Range { lo: 0, hi: buckets - 1 }], self.code.and(top, buckets - 1))
            }
        };
        let field = self.field(Key::Subscribers(channel), Region::State, &indices, 1);
        self.address(field, instance)
    }
}
