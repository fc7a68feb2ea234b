//! What becomes of an update: it is done at once, or it waits for the end of its parallel block.

use super::Branch;
use super::footprint::Keeping;
use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::layout::{Key, Region};
use crate::lower::process::Role;
use crate::lower::values::Location;
use crate::lower::watch::Spot;
use crate::model::ObservationId;
use horolog_vm::Span;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::{Reason, Write};
use horolog_vm::service::{Service, update};
use std::collections::BTreeSet;

#[derive(Clone)]
pub enum Effect {
    Write(Location, Words),
    Observe(ObservationId, Spot, Reg),
    Halt,
}

pub struct Pending {
    effect: Effect,
    /// Its position in `Program::writes`.
    write: u32,
    /// 1 if it was reached. If this is a variable, so are the effect's registers.
    reached: Reg,
}

impl Effect {
    fn parts(&self) -> Option<(&Spot, Words)> {
        match self {
            Self::Write(location, value) => Some((&location.spot, *value)),
            Self::Observe(_, spot, sample) => Some((spot, (*sample).into())),
            Self::Halt => None,
        }
    }

    fn with_parts(&self, spot: Spot, value: Words) -> Self {
        match self {
            Self::Write(location, _) => Self::Write(Location { variable: location.variable, spot }, value),
            Self::Observe(id, ..) => Self::Observe(*id, spot, value.low),
            Self::Halt => Self::Halt,
        }
    }
}

/// The registers that tell one location of a variable from another.
fn identity(spot: &Spot) -> Vec<Reg> {
    spot.instance.map_or_else(|| spot.args.clone().unwrap_or_default(), |instance| vec![instance])
}

impl Lowering<'_> {
    pub fn deliver(&mut self, mut effect: Effect, span: Span) {
        let Some(&Branch { keeping, listed, conditions, .. }) = self.scope.branch.as_ref() else {
            return self.perform(&effect, span);
        };
        let write = self.program.writes.len() as u32;
        let variable = if let Effect::Write(location, _) = &effect { Some(location.variable as u32) } else { None };
        let key_words = effect
            .parts()
            .filter(|(spot, _)| spot.instance.is_none())
            .map_or(0, |(spot, _)| identity(spot).len() as u32);
        self.program.writes.push(Write { span, variable, key_words });

        let mut reached = self.code.constant(1);
        if let (Keeping::Shelves, Effect::Write(location, value)) = (keeping, &effect) {
            self.shelve(location, *value);
        } else if keeping != Keeping::Registers {
            let zero = self.code.constant(0);
            let (index, value) =
                effect.parts().map_or((zero, zero.into()), |(spot, value)| (self.present(spot), value));
            let write = self.code.constant(write.into());
            if keeping == Keeping::Runtime {
                self.code.service(Service::Stage, &[write, index, value.low, value.high.unwrap_or(zero)]);
            } else {
                let record = Address::new(self.allocate_briefly(update::KEYS), 0);
                for (word, at) in [(listed, update::NEXT), (write, update::WRITE), (index, update::INDEX)] {
                    self.code.store(record.plus(at), word);
                }
                self.code.store_words(record.plus(update::VALUE), value);
                self.code.assign(listed, record.base);
            }
        } else if conditions > 0 {
            reached = self.code.variable_from(1);
            if let Some((spot, value)) = effect.parts() {
                let mut keep = |word| if self.code.known(word).is_some() { word } else { self.kept_copy(word) };
                let args = spot
                    .args
                    .as_ref()
                    .filter(|_| spot.instance.is_none())
                    .map(|args| args.iter().map(|word| keep(*word)).collect());
                effect = effect.with_parts(Spot { instance: spot.instance.map(&mut keep), args }, value.map(keep));
            }
        }
        let pending = Pending { effect, write, reached };
        if let Some(branch) = &mut self.scope.branch {
            branch.pending.push(pending);
        }
    }

    fn perform(&mut self, effect: &Effect, span: Span) {
        match (effect, self.scope.action_end) {
            (Effect::Write(location, value), _) => self.write(location, *value, span),
            (Effect::Observe(id, spot, sample), _) => self.observe(*id, spot, *sample, span),
            (Effect::Halt, None) => {
                self.code.mark_visible();
                self.halt(span);
            }
            (Effect::Halt, Some(end)) => {
                if self.is_exploring() {
                    let halting = self.global(Key::Halting, Region::State, 1);
                    self.code.store(halting, 1);
                }
                let only = self.code.constant(0);
                self.wake(self.plan.of(Role::Halter), only);
                self.code.jump(end);
            }
        }
    }

    /// Goes at the start of a block.
    pub fn clear_pending(&mut self, pending: &[Pending]) {
        for Pending { effect, reached, .. } in pending {
            if self.code.known(*reached).is_none() {
                let words = effect
                    .parts()
                    .into_iter()
                    .flat_map(|(spot, value)| identity(spot).into_iter().chain(value.registers()));
                for word in words.chain([*reached]) {
                    if self.code.known(word).is_none() {
                        self.blank_out(word);
                    }
                }
            }
        }
    }

    /// Compares each pair of updates that wait in registers and can be of one location.
    pub fn check_conflicts(&mut self, branch: &Branch) {
        let held = if branch.keeping == Keeping::Registers { &branch.pending[..] } else { &[][..] };
        for (second, first) in
            held.iter().enumerate().flat_map(|(at, second)| held[..at].iter().map(move |first| (second, first)))
        {
            let (Effect::Write(here, a), Effect::Write(there, b)) = (&first.effect, &second.effect) else { continue };
            if here.variable != there.variable {
                continue;
            }
            let agree = self.code.label();
            [first, second].into_iter().for_each(|pending| self.code.branch(pending.reached, Condition::Eq, 0, agree));
            identity(&here.spot)
                .into_iter()
                .zip(identity(&there.spot))
                .for_each(|(a, b)| self.code.branch(a, Condition::Ne, b, agree));
            let conflict = self.cold(|this| {
                let writes = [first.write, second.write].map(|write| this.code.constant(write.into()));
                let details =
                    [&writes[..], &[this.present(&here.spot)], &this.code.pair(*a), &this.code.pair(*b)].concat();
                this.stop(this.program.writes[second.write as usize].span, Reason::Conflict, &details);
            });
            self.code.branch_words(*a, Condition::Ne, *b, conflict);
            self.code.place(agree);
        }
    }

    /// Ends a block whose updates the runtime keeps. Gives their list, if it is outermost.
    pub fn close_block(&mut self, span: Span) -> Reg {
        let updates = self.code.service(Service::BlockEnd, &[]);
        let conflict = self.cold(|this| this.stop(span, Reason::Conflict, &[]));
        self.code.branch(updates, Condition::Lt, 0, conflict);
        updates
    }

    /// Does a block's updates as one step. They are in registers, or in the list `updates`.
    pub fn commit(&mut self, Branch { pending, keeping, .. }: &Branch, updates: Reg, span: Span) {
        let halts = pending.iter().any(|pending| matches!(pending.effect, Effect::Halt));
        let halting = if halts { self.code.variable_from(0) } else { self.code.constant(0) };
        let carry_out = |this: &mut Self, effect: &Effect, write: u32| match effect {
            Effect::Halt => this.code.assign(halting, 1),
            _ => this.perform(effect, this.program.writes[write as usize].span),
        };
        match keeping {
            Keeping::Registers => pending
                .iter()
                .for_each(|pending| self.when(pending.reached, |this| carry_out(this, &pending.effect, pending.write))),
            Keeping::Shelves => {
                let written = pending.iter().filter_map(|pending| self.program.writes[pending.write as usize].variable);
                let written: BTreeSet<_> = written.collect();
                written.into_iter().for_each(|variable| self.write_shelved(variable as usize, span));
            }
            _ if pending.is_empty() => {}
            Keeping::List if self.options.recording => {
                let in_order = self.reverse_list(updates);
                self.each_listed(pending, in_order, *keeping, carry_out);
            }
            _ => self.each_listed(pending, updates, *keeping, carry_out),
        }
        self.end_step();
        self.when(halting, |this| this.perform(&Effect::Halt, span));
    }

    /// Updates are listed latest first, which only a recorder can tell.
    fn reverse_list(&mut self, updates: Reg) -> Reg {
        let (record, reversed) = (self.code.variable_from(updates), self.code.variable_from(0));
        let (link, [top, done]) = (Address::new(record, update::NEXT), [(); 2].map(|()| self.code.label()));
        self.code.place(top);
        self.code.branch(record, Condition::Eq, 0, done);
        let rest = self.code.load(link);
        self.code.store(link, reversed);
        self.code.assign(reversed, record);
        self.code.assign(record, rest);
        self.code.jump(top);
        self.code.place(done);
        reversed
    }

    fn each_listed(
        &mut self,
        pending: &[Pending],
        updates: Reg,
        keeping: Keeping,
        body: impl Fn(&mut Self, &Effect, u32),
    ) {
        let (record, [top, next, done]) = (self.code.variable_from(updates), [(); 3].map(|()| self.code.label()));
        let word = |offset| Address::new(record, offset);
        self.code.place(top);
        self.code.branch(record, Condition::Eq, 0, done);
        let write = self.code.load(word(update::WRITE));
        let position = self.code.sub(write, i64::from(pending[0].write));
        let cases: Vec<_> = pending.iter().map(|_| self.code.label()).collect();
        self.code.switch(position, cases.clone());
        for (Pending { effect, write, .. }, case) in pending.iter().zip(cases) {
            self.code.place(case);
            let loaded = effect.parts().map_or(Effect::Halt, |(spot, value)| {
                let keys = spot
                    .instance
                    .is_none()
                    .then(|| (update::KEYS..).take(identity(spot).len()).map(|at| self.code.load(word(at))).collect());
                let spot = Spot { instance: spot.instance.map(|_| self.code.load(word(update::INDEX))), args: keys };
                effect.with_parts(spot, self.code.load_words(word(update::VALUE), value.is_wide()))
            });
            body(self, &loaded, *write);
            self.code.jump(next);
        }
        self.code.place(next);
        let rest = if keeping == Keeping::Runtime {
            self.code.service(Service::NextUpdate, &[record])
        } else {
            let rest = self.code.load(word(update::NEXT));
            self.free(record, update::KEYS);
            rest
        };
        self.code.assign(record, rest);
        self.code.jump(top);
        self.code.place(done);
    }
}
