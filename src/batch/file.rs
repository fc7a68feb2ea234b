//! The layout of a shard, and of the work that a batch has saved: `docs/experiments.md` has it in words.

use super::Shard;
use super::ledger::{Account, Ledger};
use super::plan::Plan;
use super::rows::{Chunk, Spool, Store};
use super::tally::Layout;
use super::worker::{decode, encode};
use crate::Error;
use crate::stored::{self, digest};
use crate::whole_file::WholeFile;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

const KIND: &str = "shard";
const VERSION: u64 = 1;
const LONGEST_SEAL: u64 = 64;

#[derive(Serialize, Deserialize)]
struct Head<'a> {
    shard: Shard,
    plan: Cow<'a, Plan>,
}

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    accounts: Cow<'a, [Account]>,
    /// Each with the number of consecutive points that have it.
    layouts: Vec<(usize, Cow<'a, Layout>)>,
    chunks: Vec<Chunk>,
}

/// Where the rows of the runs are.
pub enum Rows {
    /// At the end of the file, and their offsets count from the first.
    Within,
    Beside(Arc<Store>),
}

pub fn write(ledger: &Ledger, file: &mut WholeFile, rows: &Rows) -> Result<(), Error> {
    let mut end = 0;
    let place = |(chunk, _): &(Chunk, _)| {
        end += chunk.length;
        if let Rows::Within = rows { chunk.at(end - chunk.length) } else { chunk.clone() }
    };
    let chunks = ledger.spool.chunks.iter().map(place).collect();
    let alike = ledger.accounts.chunk_by(|a, b| a.tally.layout == b.tally.layout);
    let layouts = alike.map(|accounts| (accounts.len(), Cow::Borrowed(&*accounts[0].tally.layout))).collect();
    let head = Head { shard: ledger.shard, plan: Cow::Borrowed(&ledger.plan) };
    let mut contents = serde_json::to_vec(&head).map_err(|cause| file.error(cause.into()))?;
    contents.push(b'\n');
    contents.extend(encode(&Body { accounts: Cow::Borrowed(&ledger.accounts), layouts, chunks })?);
    let front = format!("horolog {KIND} {VERSION}\n{} {}\n", contents.len(), digest([&contents]));
    let mut put = |bytes: &[u8]| file.write_all(bytes).map_err(|cause| file.error(cause));
    put(front.as_bytes()).and_then(|()| put(&contents))?;
    match rows {
        Rows::Within => ledger.spool.chunks.iter().try_for_each(|(chunk, store)| put(&store.bytes(chunk)?)),
        Rows::Beside(_) => Ok(()),
    }
}

/// Checks that it is whole, its rows too.
pub fn read(path: &Path, rows: Rows) -> Result<Ledger, Error> {
    let unreadable = |cause| Error::Read { path: path.to_owned(), cause };
    let damaged = |problem: &str| stored::refusal(path, format!("this {KIND} is damaged: {problem}"));
    let (mut file, mut seal, mut contents) = (BufReader::new(File::open(path).map_err(unreadable)?), vec![], vec![]);
    stored::read_heading(&mut file, path, KIND, VERSION)?;
    file.by_ref().take(LONGEST_SEAL).read_until(b'\n', &mut seal).map_err(unreadable)?;
    let (length, checksum) =
        str::from_utf8(&seal).ok().and_then(|seal| seal.trim().split_once(' ')).unwrap_or_default();
    file.by_ref().take(length.parse().unwrap_or(0)).read_to_end(&mut contents).map_err(unreadable)?;
    if digest([&contents]) != checksum {
        return Err(damaged("it is cut short or altered, for its checksum is wrong"));
    }
    let (head, body) = contents.split_at(contents.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    let Head { shard, plan } = serde_json::from_slice(head).map_err(|error| damaged(&error.to_string()))?;
    let Body { accounts, layouts, chunks } = decode(body).map_err(|_| damaged("its figures cannot be read"))?;

    let mut accounts = accounts.into_owned();
    let layouts =
        layouts.into_iter().flat_map(|(points, layout)| std::iter::repeat_n(Arc::new(layout.into_owned()), points));
    accounts.iter_mut().zip(layouts).for_each(|(account, layout)| account.tally.layout = layout);
    let (store, start) = match rows {
        Rows::Beside(store) => (Some(store), 0),
        // A merge of thousands of shards could not keep them all open.
        Rows::Within if chunks.is_empty() => (None, 0),
        Rows::Within => {
            let start = file.stream_position().map_err(unreadable)?;
            (Some(Store::new(path, file.into_inner())), start)
        }
    };
    let placed = |chunk: Chunk| Some((chunk.at(start.saturating_add(chunk.offset)), store.clone()?));
    let spool = Spool { chunks: chunks.into_iter().filter_map(placed).collect(), open: None };
    spool.chunks.iter().try_for_each(|(chunk, store)| store.bytes(chunk).map(drop))?;
    let ledger = Ledger::with(plan.into_owned(), shard, accounts, spool);
    if is_sound(&ledger) { Ok(ledger) } else { Err(damaged("its parts do not agree")) }
}

fn is_sound(ledger: &Ledger) -> bool {
    let Ledger { plan, shard, accounts, spool, .. } = ledger;
    let fits = |(point, account): (usize, &Account)| {
        account.goal <= plan.max_runs && account.tally.is_sound(ledger.share(point))
    };
    plan.check().is_ok()
        && plan.run.check().is_ok()
        && shard.is_sound()
        && accounts.len() == plan.points()
        && accounts.iter().enumerate().all(fits)
        && spool.chunks.iter().all(|(chunk, _)| chunk.piece.point < accounts.len())
}
