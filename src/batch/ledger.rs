//! The work of a batch that is done, and what is left.

use super::plan::Plan;
use super::rows::Spool;
use super::tally::{Layout, Tally};
use super::worker::{Done, Piece};
use super::{Shard, stopping};
use crate::Error;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

pub struct Ledger {
    pub plan: Plan,
    pub shard: Shard,
    /// For each point.
    pub accounts: Vec<Account>,
    pub spool: Spool,
    last_layout: Arc<Layout>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Account {
    pub tally: Tally,
    /// The runs that it is known to need, in all shards.
    pub goal: u64,
    /// Once that is final, and a precision was asked for.
    pub is_precise: Option<bool>,
}

impl Ledger {
    pub fn new(plan: Plan, shard: Shard) -> Self {
        let accounts = vec![Account { goal: plan.runs, ..Account::default() }; plan.points()];
        Self::with(plan, shard, accounts, Spool::default())
    }

    pub fn with(plan: Plan, shard: Shard, accounts: Vec<Account>, spool: Spool) -> Self {
        Self { plan, shard, accounts, spool, last_layout: Arc::default() }
    }

    /// The runs of a point that fall to this shard.
    pub fn share(&self, point: usize) -> Range<u64> {
        self.plan.share(self.shard, point, self.accounts[point].goal)
    }

    pub fn missing(&self) -> impl Iterator<Item = Piece> {
        let gaps = |point: usize| self.accounts[point].tally.blocks.gaps(self.share(point));
        (0..self.accounts.len()).flat_map(move |point| gaps(point).map(move |runs| Piece { point, runs }))
    }

    pub fn runs(&self) -> u64 {
        self.accounts.iter().map(|account| account.tally.blocks.runs()).sum()
    }

    /// Gives any further runs that the point now turns out to need.
    pub fn enter(&mut self, Done { piece, mut tally, rows }: Done) -> Result<Option<Piece>, Error> {
        if tally.layout == self.last_layout {
            tally.layout = self.last_layout.clone();
        } else {
            stopping::check(&self.plan, &tally.layout)?;
            self.last_layout = tally.layout.clone();
        }
        if self.plan.each_run {
            self.spool.add(&piece, &rows)?;
        }
        let (point, account) = (piece.point, &mut self.accounts[piece.point]);
        account.tally.absorb(tally);
        if account.tally.blocks.runs() < account.goal {
            return Ok(None);
        }
        let found =
            (!self.plan.precision.is_empty()).then(|| stopping::judge(&self.plan, &account.tally)).transpose()?;
        if let Some(goal) =
            found.as_ref().and_then(|found| found.next_goal).filter(|_| account.goal < self.plan.max_runs)
        {
            let runs = account.goal..goal.min(self.plan.max_runs);
            account.goal = runs.end;
            return Ok(Some(Piece { point, runs }));
        }
        account.is_precise = found.map(|found| found.is_precise);
        account.tally.blocks.close();
        Ok(None)
    }
}
