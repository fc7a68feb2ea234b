//! The starting tokens of a `fifo` or `lifo` queue. They are all alike, so one record stands for those not yet claimed.
//!
//! It is the oldest in the list, and the place counts how many more tokens than one it stands for.

use super::place::Port;
use super::tokens::Store;
use crate::lower::Lowering;
use crate::lower::code::Address;
use crate::lower::layout::PlacePart;
use crate::model::{Order, PlaceId};
use crate::walk;
use horolog_vm::op::{Condition, Reg};

impl Lowering<'_> {
    fn has_stock(&self, place: PlaceId) -> bool {
        let initial = self.model.places[place].initial.as_ref();
        initial.is_some_and(|count| !matches!(walk::integer(count), Some(..=1)))
            && self.token_layout(place).store == Store::List
    }

    fn is_lifo(&self, place: PlaceId) -> bool {
        matches!(self.model.places[place].order, Order::Lifo)
    }

    pub(super) fn make_starting_tokens(&mut self, port: &Port) {
        if !self.has_stock(port.place) {
            return self.make_tokens(port, &[]);
        }
        let weight = self.code.min(port.weight, 1);
        let (stock, spare) =
            (self.place_word(port.place, PlacePart::Stock, port.index), self.code.sub(port.weight, weight));
        self.code.store(stock, spare);
        // The copies are claimed before the record itself.
        let (copies, is_lifo) = (Port { weight: spare, ..port.clone() }, self.is_lifo(port.place));
        if !is_lifo {
            self.tell_of_alike(&copies, &[]);
        }
        self.make_tokens(&Port { weight, ..port.clone() }, &[]);
        if is_lifo {
            self.tell_of_alike(&copies, &[]);
        }
    }

    /// Gives the first record of a list once `unlink` has removed it, or a copy if it stands for further tokens.
    pub(super) fn copy_or_unlink(&mut self, port: &Port, first: Reg, unlink: impl FnOnce(&mut Self)) -> Reg {
        if !self.has_stock(port.place) {
            unlink(self);
            return first;
        }
        let (token, own, done) = (self.code.variable_from(first), self.code.label(), self.code.label());
        let stock = self.place_word(port.place, PlacePart::Stock, port.index);
        let in_stock = self.cold(|this| {
            if this.is_lifo(port.place) {
                let older = this.code.load(Address::new(first, 0));
                this.code.branch(older, Condition::Ne, 0, own);
            }
            this.code.increase(stock, -1);
            let words = this.token_layout(port.place).words;
            let copy = this.allocate(words);
            for at in 1..words {
                let word = this.code.load(Address::new(first, at));
                this.code.store(Address::new(copy, at), word);
            }
            this.code.assign(token, copy);
            this.code.jump(done);
        });
        let spare = self.code.load(stock);
        self.code.branch(spare, Condition::Ne, 0, in_stock);
        self.code.place(own);
        unlink(self);
        self.code.place(done);
        token
    }

    /// How many records of a list come before that of the ready token which has so many `ahead` of it.
    pub(super) fn records_ahead(&mut self, port: &Port, ahead: Reg) -> Reg {
        if !self.has_stock(port.place) || self.code.known(ahead) == Some(0) {
            return ahead;
        }
        let spare = self.counter(port, PlacePart::Stock);
        if self.is_lifo(port.place) {
            let ready = self.counter(port, PlacePart::Unclaimed);
            let records = self.code.sub(ready, spare);
            let last = self.code.sub(records, 1);
            self.code.min(ahead, last)
        } else {
            let beyond = self.code.sub(ahead, spare);
            self.code.max(beyond, 0)
        }
    }
}
