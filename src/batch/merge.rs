//! Joins the shards of a batch.

use super::file::{self, Rows};
use super::ledger::Ledger;
use super::{Batch, Shard};
use crate::{Diagnostic, Error};
use std::collections::BTreeMap;
use std::path::Path;

const MOST_NAMED: usize = 20;

impl Batch {
    /// Reads one shard as it is.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        file::read(path.as_ref(), Rows::Within).map(Self::new)
    }

    /// Reads all the shards of a batch, in any order, and gives what the batch would have given unsplit.
    ///
    /// It fails, and names them, if any are missing, doubled, damaged or of another batch.
    pub fn merge(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let (mut whole, mut seen, mut problems) = (None, BTreeMap::new(), Vec::new());
        let mut are_alike = true;
        for path in paths.iter().map(AsRef::as_ref) {
            let entered = file::read(path, Rows::Within).and_then(|shard| {
                let (whole, first, count) = whole
                    .get_or_insert_with(|| (Ledger::new(shard.plan.clone(), Shard::WHOLE), path, shard.shard.count));
                let other_count = (shard.shard.count != *count)
                    .then(|| format!("is one of {} shards, not of {count}", shard.shard.count));
                let (name, first) = (path.display(), first.display());
                if let Some(how) = whole.plan.difference(&shard.plan).or(other_count) {
                    are_alike = false;
                    return Err(Error::Options(format!("`{name}` does not go with `{first}`: it {how}")));
                }
                if let Some(other) = seen.insert(shard.shard.number, path) {
                    return Err(Error::Options(format!(
                        "`{}` and `{name}` are both shard {}",
                        other.display(),
                        shard.shard
                    )));
                }
                if shard.missing().next().is_some() {
                    return Err(Error::Options(format!("`{name}` is unfinished; run its batch again to finish it")));
                }
                add(whole, shard).ok_or_else(|| Error::Options(format!("`{name}` has other statistics than `{first}`")))
            });
            problems.extend(entered.err().iter().flat_map(Error::messages));
        }
        if let Some((_, _, count)) = whole.as_ref().filter(|(_, _, count)| are_alike && seen.len() < *count as usize) {
            let missing = (1..=*count).filter(|number| !seen.contains_key(number)).take(MOST_NAMED);
            let (names, lacking) = (missing.map(|number| format!("{number}/{count}")), *count as usize - seen.len());
            let names: Vec<_> =
                names.chain((lacking > MOST_NAMED).then(|| format!("and {} more", lacking - MOST_NAMED))).collect();
            let subject = if lacking == 1 { "a shard is" } else { "shards are" };
            problems.push(Diagnostic::error(format!("{subject} missing: {}", names.join(", "))).into());
        }
        match whole {
            _ if !problems.is_empty() => Err(Error::Model(problems)),
            Some((whole, ..)) => Ok(Self::new(whole)),
            None => Err(Error::Options("there are no shards to merge".to_owned())),
        }
    }
}

fn add(whole: &mut Ledger, shard: Ledger) -> Option<()> {
    whole.spool.chunks.extend(shard.spool.chunks);
    for (ours, theirs) in
        whole.accounts.iter_mut().zip(shard.accounts).filter(|(_, theirs)| theirs.tally.blocks.runs() > 0)
    {
        if ours.tally.blocks.runs() > 0 && ours.tally.layout != theirs.tally.layout {
            return None;
        }
        (ours.goal, ours.is_precise) = (theirs.goal, theirs.is_precise);
        ours.tally.absorb(theirs.tally);
    }
    Some(())
}
