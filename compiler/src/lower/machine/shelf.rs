//! In a search, the listed updates of a block that takes time wait on shelves, which have room for each location.
//! Unlike a list on the heap, a shelf keeps the state flat, and can be renamed along with its variable.

use crate::lower::Lowering;
use crate::lower::code::{Address, Words};
use crate::lower::layout::{Key, Region, instances};
use crate::lower::values::Location;
use crate::lower::watch::Spot;
use crate::model::VarId;
use horolog_vm::Span;
use horolog_vm::op::Reg;

/// A shelf is part of every state, so a larger one would cost more than a list does.
const MOST_SHELVED: u64 = 1 << 10;
/// For each location, a word that is 1 if an update waits, and then the value.
pub const SHELVED_VALUE: u32 = 1;

impl Lowering<'_> {
    fn locations(&self, var: VarId) -> u64 {
        instances(&self.model.vars[var].head.family.indices)
    }

    pub(super) fn has_shelf_for(&self, var: VarId) -> bool {
        let owners = self.scope.process.filter(|_| self.is_exploring()).map(|at| self.program.processes[at].count);
        owners.is_some_and(|owners| self.locations(var).saturating_mul(owners.into()) <= MOST_SHELVED)
    }

    fn shelf(&mut self, var: VarId, location: Reg) -> Address {
        let (process, owner, declared) = (self.own_process(), self.own_instance(), &self.model.vars[var]);
        let indices = [&self.plan.processes[process].indices[..], &declared.head.family.indices].concat();
        let field =
            self.field(Key::Shelf(process, var), Region::State, &indices, SHELVED_VALUE + self.width(declared.ty));
        let first = self.code.mul(owner, self.locations(var) as i64);
        let instance = self.code.add(first, location);
        self.address(field, instance)
    }

    pub(super) fn shelve(&mut self, location: &Location, value: Words) {
        let instance = self.present(&location.spot);
        let place = self.shelf(location.variable, instance);
        self.code.store(place, 1);
        self.code.store_words(place.plus(SHELVED_VALUE), value);
    }

    /// Does the updates of a variable that wait, and leaves its shelf empty.
    pub(super) fn write_shelved(&mut self, variable: VarId, span: Span) {
        let ty = self.model.vars[variable].ty;
        self.count(0, self.locations(variable) as i64 - 1, |this, instance| {
            let place = this.shelf(variable, instance);
            let waits = this.code.load(place);
            this.when(waits, |this| {
                let value = this.code.load_words(place.plus(SHELVED_VALUE), this.is_wide(ty));
                this.clear_dead(place, SHELVED_VALUE + this.width(ty));
                this.write(&Location { variable, spot: Spot { instance: Some(instance), args: None } }, value, span);
            });
        });
    }
}
