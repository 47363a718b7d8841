//! Keeps file times from misleading Cargo and bundlers, which take an old time for no change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::scope::Trees;
use super::snapshot::{Entry, Kind, Stamp, Table, UNKNOWN, nanoseconds};
use crate::artifact::frontend::set_time;
use crate::artifact::{Result, record};
use crate::error::IoContext;

const LINKS: &str = "links";

/// The files as the app's latest build met them, in any variant, and whether or not it succeeded.
pub(super) struct LastSeen {
    path: PathBuf,
    table: Table,
    /// The links among Cargo's files, and where they led.
    links: BTreeMap<PathBuf, PathBuf>,
    /// When that build ended.
    time: i64,
    /// Since then, another checkout has built the app in the same target directory.
    pub is_overwritten: bool,
}

impl LastSeen {
    pub(super) fn read(path: PathBuf) -> Self {
        let time = fs::metadata(&path).and_then(|it| it.modified()).map_or(0, nanoseconds);
        let links = record::read(&path.with_extension(LINKS)).unwrap_or_default();
        Self { table: Table::read(&path), links, time, path, is_overwritten: false }
    }

    /// Gives the present time to each file that has changed and does not look it. Returns one of
    /// them. Cargo's files need no other bytes, since the person's own `cargo build` may
    /// have met others in between.
    pub(super) fn correct(
        &mut self,
        entries: &mut [Entry],
        is_cargos: impl Fn(&Path) -> bool,
    ) -> Result<Option<PathBuf>> {
        let relinked = self.relinked(entries, &is_cargos);
        let (mut touched, mut identities) = (None, BTreeSet::new());
        for entry in entries.iter().filter(|entry| entry.kind == Kind::File) {
            let (path, stamp) = (&entry.path, entry.stamp);
            let looks_old = stamp.is_backdated() || stamp.modified <= self.time;
            let seen = self.table.get(path);
            let misleads = match seen {
                _ if self.is_overwritten && is_cargos(path) => true,
                _ if relinked.contains(path) => true,
                Some(seen) => {
                    seen.stamp != stamp && looks_old && (seen.hash != entry.hash || is_cargos(path))
                }
                None => looks_old && is_cargos(path),
            };
            if misleads {
                match set_time(path, SystemTime::now()) {
                    Ok(()) => {
                        identities.insert(stamp.identity);
                        touched = Some(path.clone());
                    }
                    // Nothing says that it has changed, and a checkout may be read-only.
                    Err(_)
                        if seen
                            .is_none_or(|seen| seen.hash == entry.hash && seen.hash != UNKNOWN) => {
                    }
                    Err(error) => Err(error).could_not("correct the time of", path)?,
                }
            }
        }
        // Links give a file several entries.
        for entry in entries.iter_mut().filter(|it| identities.contains(&it.stamp.identity)) {
            if let Ok(now) = entry.path.metadata() {
                entry.stamp = Stamp::of(&entry.path, &now);
            }
        }
        self.note(entries);
        Ok(touched)
    }

    /// The old and new ends of the links that have changed. Cargo watches the old one.
    fn relinked(&mut self, entries: &[Entry], is_cargos: impl Fn(&Path) -> bool) -> Trees {
        let end = |link: &Path| dunce::canonicalize(link).ok();
        let is_kept = |(link, old): &(PathBuf, PathBuf)| end(link).as_ref() == Some(old);
        let moved: BTreeMap<_, _>;
        (self.links, moved) = std::mem::take(&mut self.links).into_iter().partition(is_kept);
        let mut ends = Trees::of(moved.values());
        for Entry { path, .. } in entries.iter().filter(|it| is_cargos(&it.path)) {
            // JSON holds no other paths.
            if path.is_symlink()
                && let Some(new) = end(path).filter(|it| it.to_str().and(path.to_str()).is_some())
                && self.links.insert(path.clone(), new.clone()).is_none()
            {
                ends.extend([new]);
            }
        }
        ends
    }

    pub(super) fn save(&self) -> Result<()> {
        record::write(&self.path.with_extension(LINKS), &self.links)?;
        self.table.write(&self.path)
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
        let _ = self.save();
    }
}
