//! Keeps file times from misleading Cargo and bundlers, which take an old time for no change.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::snapshot::{Entry, Kind, Stamp, Table, UNKNOWN, nanoseconds};
use crate::artifact::Result;
use crate::artifact::frontend::set_time;
use crate::error::IoContext;

/// The files as the app's latest build met them, in any variant, and whether or not it succeeded.
pub(super) struct LastSeen {
    path: PathBuf,
    table: Table,
    /// When that build ended.
    time: i64,
    /// Since then, another checkout has built the app in the same target directory.
    pub is_overwritten: bool,
}

impl LastSeen {
    pub(super) fn read(path: PathBuf) -> Self {
        let time = fs::metadata(&path).and_then(|it| it.modified()).map_or(0, nanoseconds);
        Self { table: Table::read(&path), time, path, is_overwritten: false }
    }

    /// Gives the present time to each file that has changed and does not look it. Returns one of
    /// them. Cargo's files need no other bytes, since the person's own `cargo build` may
    /// have met others in between.
    pub(super) fn correct(
        &mut self,
        entries: &mut [Entry],
        is_cargos: impl Fn(&Path) -> bool,
    ) -> Result<Option<PathBuf>> {
        let mut touched = None;
        for entry in entries.iter_mut().filter(|entry| entry.kind == Kind::File) {
            let (path, stamp) = (&entry.path, entry.stamp);
            let looks_old = stamp.is_backdated() || stamp.modified <= self.time;
            let seen = self.table.get(path);
            let misleads = match seen {
                _ if self.is_overwritten && is_cargos(path) => true,
                Some(seen) => {
                    seen.stamp != stamp && looks_old && (seen.hash != entry.hash || is_cargos(path))
                }
                None => looks_old && is_cargos(path),
            };
            if misleads {
                match set_time(path, SystemTime::now()).and_then(|()| path.metadata()) {
                    Ok(now) => (entry.stamp, touched) = (Stamp::of(path, &now), Some(path.clone())),
                    // Nothing says that it has changed, and a checkout may be read-only.
                    Err(_)
                        if seen
                            .is_none_or(|seen| seen.hash == entry.hash && seen.hash != UNKNOWN) => {
                    }
                    Err(error) => Err(error).could_not("correct the time of", path)?,
                }
            }
        }
        self.note(entries);
        Ok(touched)
    }

    pub(super) fn note(&mut self, entries: &[Entry]) {
        self.table.0.append(&mut Table::of(entries).0);
    }

    /// Forgets the files that are gone. Those in `there` are not.
    pub(super) fn keep_only(&mut self, there: &Table) {
        self.table.0.retain(|path, _| there.0.contains_key(path) || Path::new(path).exists());
    }
}

impl Drop for LastSeen {
    /// Also after a failure, by which time Cargo may have compiled much.
    fn drop(&mut self) {
        let _ = self.table.write(&self.path);
    }
}
