//! Finds the variables of which each location is touched by one instance of one agent, and by nothing else.

use super::Lowering;
use super::facts::Mark;
use super::process::Role;
use super::values::Location;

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

    fn owner_of(&self, location: &Location) -> Option<Toucher> {
        let process = self.scope.process.filter(|&at| matches!(self.plan.processes[at].role, Role::Agent(_)))?;
        let (own, args) = (self.scope.own.as_ref()?, location.spot.args.as_deref().unwrap_or_default());
        let position = |index| args.iter().position(|arg| self.code.origin(*arg) == self.code.origin(index));
        Some(Toucher::Owner(process, own.indices.iter().copied().map(position).collect::<Option<_>>()?))
    }
}
