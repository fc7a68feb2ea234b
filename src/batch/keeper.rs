//! Keeps the work of a batch in a folder, so that the same batch goes on from it after an interruption or a kill.

use super::file::{self, Rows};
use super::ledger::Ledger;
use super::rows::Store;
use crate::whole_file::WholeFile;
use crate::{Error, Message};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const TALLY: &str = "tally";
const ROWS: &str = "rows";
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// Saving takes no more than about this part of the time.
const RESTS_A_SAVE: u32 = 10;

pub struct Keeper {
    pub folder: PathBuf,
    /// It is locked, so that no two processes share the folder.
    rows: Arc<Store>,
    next_save: Instant,
    saved_runs: u64,
    has_warned: bool,
}

pub fn run_checkpoint(folder: &Path, point: usize, run: u64) -> PathBuf {
    folder.join(format!("run-{point}-{run}"))
}

impl Keeper {
    /// Replaces a new ledger by the one in the folder, if it has any.
    pub fn open(folder: PathBuf, ledger: &mut Ledger) -> Result<Self, Error> {
        let unwritable = |cause| Error::Write { path: folder.clone(), cause };
        let rows = lock(&folder).map_err(unwritable)?;
        let rows = Store::new(&folder.join(ROWS), rows);
        if folder.join(TALLY).exists() {
            let saved = file::read(&folder.join(TALLY), Rows::Beside(rows.clone()))?;
            let other_shard = (saved.shard != ledger.shard).then(|| format!("is shard {}", saved.shard));
            if let Some(how) = other_shard.or_else(|| ledger.plan.difference(&saved.plan)) {
                let (name, help) = (folder.display(), "Finish that batch, delete the folder, or name another output");
                return Err(Error::Options(format!(
                    "`{name}` holds the work of an unfinished batch that {how}. {help}"
                )));
            }
            (ledger.accounts, ledger.spool) = (saved.accounts, saved.spool);
        }
        ledger.spool.open = Some(rows.clone());
        Ok(Self { folder, rows, next_save: Instant::now(), saved_runs: u64::MAX, has_warned: false })
    }

    /// The batch goes on even if that fails, and gives a warning the first time.
    pub fn save_if_due(&mut self, ledger: &Ledger) -> Option<Message> {
        let start = Instant::now();
        let error = (start >= self.next_save).then(|| self.save(ledger))?.err();
        self.next_save = start + SAVE_EVERY.max(start.elapsed() * RESTS_A_SAVE);
        let error = error.filter(|_| !std::mem::replace(&mut self.has_warned, true))?;
        Some(error.as_warning().help("the batch goes on, and will try again to save its work").into())
    }

    pub fn save(&mut self, ledger: &Ledger) -> Result<(), Error> {
        if ledger.runs() == self.saved_runs {
            return Ok(());
        }
        self.rows.sync()?;
        let mut tally = WholeFile::create(&self.folder.join(TALLY))?;
        file::write(ledger, &mut tally, &Rows::Beside(self.rows.clone()))?;
        tally.finish()?;
        self.saved_runs = ledger.runs();
        let is_missing = |point, run| ledger.missing().any(|piece| piece.point == point && piece.runs.contains(&run));
        self.remove(|name| run_of(name).is_some_and(|(point, run)| !is_missing(point, run)));
        Ok(())
    }

    /// Removes the folder, unless it holds somebody else's files too.
    pub fn discard(self) {
        // A kill may have left the draft of a file.
        self.remove(|name| [TALLY, ROWS].contains(&name) || run_of(name).is_some() || name.starts_with(".horolog-"));
        let _ = fs::remove_dir(&self.folder);
    }

    /// What cannot be removed only takes room.
    fn remove(&self, is_spent: impl Fn(&str) -> bool) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(&is_spent))
            .for_each(|entry| _ = fs::remove_file(entry.path()));
    }
}

fn run_of(name: &str) -> Option<(usize, u64)> {
    let (point, run) = name.strip_prefix("run-")?.split_once('-')?;
    point.parse().ok().zip(run.parse().ok())
}

fn lock(folder: &Path) -> io::Result<File> {
    if !folder.is_dir() {
        fs::create_dir(folder)?;
    }
    let path = folder.join(ROWS);
    let is_ours = |entry: fs::DirEntry| entry.file_name() == ROWS || entry.file_name() == TALLY;
    let names: Vec<_> = fs::read_dir(folder)?.flatten().map(is_ours).collect();
    if !names.is_empty() && !names.contains(&true) {
        return Err(io::Error::other("the folder holds other files; name a new one"));
    }
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another batch is at work in it")),
        // Some shared file systems have no locks.
        _ => Ok(file),
    }
}
