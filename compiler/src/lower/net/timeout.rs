//! Tokens that give up waiting. A place keeps their deadlines in order, and has one timer for the earliest.

use super::place::Port;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::layout::PlacePart;
use crate::lower::machine::delay_span;
use crate::lower::process::Role;
use crate::lower::scope::Stream;
use crate::model::PlaceId;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::Group;
use horolog_vm::service::HEAP_NODE_WORDS;

/// A deadline is a node, and then whether the timeout is above 0.
const TAKES_TIME: u32 = HEAP_NODE_WORDS;
pub const DEADLINE_WORDS: u32 = TAKES_TIME + 1;

impl Lowering<'_> {
    /// The least key of a priority queue of times, or the greatest time if it is empty.
    pub(super) fn earliest(&mut self, queue: Address) -> (Reg, Words) {
        let (node, never) = (self.code.load(queue), self.never());
        // Address 0 can be read, and what it gives is not used.
        let time = self.code.load_words(Address::new(node, 0), self.wide_clock());
        (node, self.code.select_words(node, time, never))
    }

    /// Gives the node of a priority queue of times that is due. If none is, the function returns.
    pub(super) fn due(&mut self, queue: Address) -> Reg {
        let (node, time) = self.earliest(queue);
        self.leave_before(time);
        node
    }

    /// A process may have been woken for what has since been cancelled.
    pub(super) fn leave_before(&mut self, time: Words) {
        let early = self.cold(|this| {
            if this.is_exploring() {
                this.set_alarm(time);
            }
            this.code.leave(0);
        });
        let now = self.now();
        self.code.branch_words(now, Condition::Lt, time, early);
    }

    fn arm_timeout(&mut self, port: &Port) {
        let (process, deadlines) =
            (self.plan.of(Role::Timeout(port.place)), self.place_word(port.place, PlacePart::Deadlines, port.index));
        let (node, time) = self.earliest(deadlines);
        let takes_time = self.code.load(Address::new(node, TAKES_TIME));
        // A timeout of 0 is no delay, so an idle taker has its turn first.
        let [delayed, ready] = [Group::Write, Group::Ready].map(|group| self.rank(process, port.index, group));
        let rank = self.code.select(takes_time, delayed, ready);
        self.arm(process, rank, time);
    }

    pub(super) fn set_deadline(&mut self, port: &Port, token: Reg) {
        let Some((timeout, node)) =
            self.model.places[port.place].timeout.as_ref().zip(self.token_layout(port.place).deadline)
        else {
            return;
        };
        let duration = self.duration(&timeout.delay);
        let end = self.end_of(duration, delay_span(&timeout.delay));
        let (deadlines, key) = (self.place_word(port.place, PlacePart::Deadlines, port.index), self.code.pair(end));
        self.code.store(Address::new(token, node + TAKES_TIME), duration.takes_time);
        self.heap_push(deadlines, Address::new(token, node), key, false);
        self.arm_timeout(port);
    }

    pub(super) fn clear_deadline(&mut self, port: &Port, token: Reg) {
        if let Some(node) = self.token_layout(port.place).deadline {
            let deadlines = self.place_word(port.place, PlacePart::Deadlines, port.index);
            self.heap_remove(deadlines, Address::new(token, node));
            self.arm_timeout(port);
        }
    }

    pub fn time_out(&mut self, place: PlaceId) {
        let Some((timeout, offset)) = self.model.places[place].timeout.as_ref().zip(self.token_layout(place).deadline)
        else {
            return;
        };
        let port = Port { place, index: self.own_instance(), args: None, weight: self.code.constant(1) };
        self.scope.stream = Some(Stream::Place(place, port.index));
        let deadlines = self.place_word(place, PlacePart::Deadlines, port.index);
        let node = self.due(deadlines);
        let (token, tokens) =
            (self.code.sub(node, i64::from(offset)), self.place_word(place, PlacePart::Tokens, port.index));
        self.count_tokens(&port, &[PlacePart::Unclaimed], -1);
        self.heap_remove(tokens, Address::new(token, 0));
        self.clear_deadline(&port, token);
        let attributes = self.remove_token(&port, Some(token));
        if let Some(target) = &timeout.target {
            self.scope.tokens.insert(None, attributes.clone());
            let port = self.port(target);
            self.put_token(&port, &attributes);
        }
        self.spend();
    }
}
