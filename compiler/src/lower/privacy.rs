//! Finds the reads and writes of an agent that no other process can see or disturb.

use super::Lowering;
use super::code::{Address, Words};
use super::facts::Mark;
use super::process::Role;
use super::values::Location;
use horolog_vm::exploring::turn;
use horolog_vm::op::{Condition, Reg};
use horolog_vm::program::Variable;
use std::collections::BTreeSet;

/// Who touches a location.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Toucher {
    Anyone,
    /// An instance of this agent, each of whose indices is the location's at some position.
    Owner(usize, Vec<usize>),
}

impl Lowering<'_> {
    /// Goes with each read and write.
    pub fn note_touch(&mut self, location: &Location) {
        if !self.merges_steps() {
            return;
        }
        let (variable, toucher) = (location.variable, self.owner_of(location).unwrap_or(Toucher::Anyone));
        let touchers = self
            .known
            .marks
            .range(Mark::Touches(variable, Toucher::Anyone)..Mark::Touches(variable + 1, Toucher::Anyone));
        if toucher == Toucher::Anyone || touchers.take(2).count() > 1 {
            self.code.mark_visible();
        }
        self.mark(Mark::Touches(variable, toucher));
    }

    fn tracks_exposure(&self) -> bool {
        self.merges_steps() && self.is_symbolic()
    }

    fn exposure_flag(&mut self) -> Option<Address> {
        let is_agent = self.scope.process.is_some_and(|at| matches!(self.plan.processes[at].role, Role::Agent(_)));
        (self.tracks_exposure() && is_agent).then(|| self.turn_word(turn::EXPOSED))
    }

    /// Tells a zone search that the turn of an agent may not commute with others.
    pub fn expose(&mut self) {
        self.exposure_flag().into_iter().for_each(|flag| self.code.store(flag, 1));
    }

    /// Where that is told, and what has been so far.
    pub fn exposure(&mut self) -> Option<(Address, Reg)> {
        self.exposure_flag().map(|flag| (flag, self.code.load(flag)))
    }

    pub fn note_writer(&mut self, location: &Location, value: Words) {
        if self.tracks_exposure() {
            let writer = self.owner_of(location).unwrap_or(Toucher::Anyone);
            self.mark(Mark::Writes(location.variable, writer, self.code.known(value.low)));
        }
    }

    /// No one can change a location that others only ever reset, while it is reset.
    pub fn expose_read(&mut self, location: &Location, record: Address) {
        let (variable, reader) = (location.variable, self.owner_of(location));
        let [from, to] = [variable, variable + 1].map(|variable| Mark::Writes(variable, Toucher::Anyone, None));
        let others = self.known.marks.range(from..to).filter_map(|mark| match mark {
            Mark::Writes(_, writer, constant) if Some(writer) != reader.as_ref() => Some(*constant),
            _ => None,
        });
        let Variable { flagged, .. } = self.program.variables[variable];
        match Vec::from_iter(others.collect::<BTreeSet<_>>())[..] {
            _ if !self.tracks_exposure() => {}
            _ if flagged || self.model.vars.get(variable).is_none_or(|var| var.external) => self.expose(),
            [] => {}
            [Some(reset)] => {
                let held = self.code.load(record);
                self.unless(held, Condition::Eq, reset, Self::expose);
            }
            _ => self.expose(),
        }
    }

    fn owner_of(&self, location: &Location) -> Option<Toucher> {
        let process = self.scope.process.filter(|&at| matches!(self.plan.processes[at].role, Role::Agent(_)))?;
        let (own, args) = (self.scope.own.as_ref()?, location.spot.args.as_deref().unwrap_or_default());
        let position = |index| args.iter().position(|arg| self.code.origin(*arg) == self.code.origin(index));
        Some(Toucher::Owner(process, own.indices.iter().copied().map(position).collect::<Option<_>>()?))
    }
}
