//! Files as they are at one moment, and the table in which they are stored.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ring::digest::{SHA256, digest};

use super::walk::{files_of_package, in_parallel};
use crate::artifact::digest::{of_file, wait_for_next_tick};
use crate::artifact::{Result, record};
use crate::error::IoContext;
use crate::os::metadata;
use crate::run::files::{replace, sha256};

/// Begins a stored table.
const VERSION: &[u8] = b"native-e2e files 1\n";

/// A larger file goes by its stamp, since it is more likely a data set than a source.
const LARGEST_HASHED: u64 = 256 << 20;

const SECOND: i64 = 1_000_000_000;

pub(super) type Hash = [u8; 16];

/// For a file that has not been hashed, or that a build may have read with other bytes.
pub(super) const UNKNOWN: Hash = [0; 16];

pub(super) fn short_digest(bytes: &[u8]) -> Hash {
    *digest(&SHA256, bytes).as_ref().first_chunk().expect("it is twice as long")
}

/// It differs whenever the file's bytes may. Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Stamp {
    pub identity: u128,
    pub modified: i64,
    /// Unlike `modified`, no program can set it.
    pub changed: i64,
}

impl Stamp {
    pub(super) fn of(path: &Path, file: &Metadata) -> Self {
        let (number, modified, changed) = metadata::number_and_times(path, file);
        Self { identity: u128::from(number) << 64 | u128::from(file.len()), modified, changed }
    }

    pub(super) fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        bytes[..16].copy_from_slice(&self.identity.to_le_bytes());
        bytes[16..24].copy_from_slice(&self.modified.to_le_bytes());
        bytes[24..].copy_from_slice(&self.changed.to_le_bytes());
        bytes
    }

    fn from_bytes(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (identity, rest) = bytes.split_first_chunk()?;
        let (modified, rest) = rest.split_first_chunk()?;
        let (changed, rest) = rest.split_first_chunk()?;
        let [modified, changed] = [*modified, *changed].map(i64::from_le_bytes);
        Some((Self { identity: u128::from_le_bytes(*identity), modified, changed }, rest))
    }

    /// Whether a program has set its time, as `cp -p`, `rsync -a` and `tar x` do.
    pub(super) fn is_backdated(self) -> bool {
        self.changed.saturating_sub(self.modified) > SECOND
    }
}

pub(super) fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    File,
    /// To a folder, or to nothing.
    Link,
    /// A folder in `node_modules`.
    Package,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
    pub stamp: Stamp,
    pub hash: Hash,
}

impl Entry {
    pub(super) fn new(path: PathBuf, kind: Kind, stamp: Stamp) -> Self {
        Self { path, kind, stamp, hash: UNKNOWN }
    }

    /// Of its bytes and its mode, which a resource keeps.
    fn content(&self) -> Hash {
        let read = || -> std::io::Result<Vec<u8>> {
            Ok(match self.kind {
                Kind::Link => fs::read_link(&self.path)?.into_os_string().into_encoded_bytes(),
                Kind::File => {
                    let file = self.path.metadata()?;
                    let bytes = match file.len() > LARGEST_HASHED {
                        true => self.stamp.to_bytes().into(),
                        false => of_file(&self.path)?.as_ref().to_vec(),
                    };
                    [bytes, format!("{:?}", file.permissions()).into()].concat()
                }
                Kind::Package => {
                    let hashed = |file: Entry| {
                        let hash = file.content();
                        [file.path.as_os_str().as_encoded_bytes(), &hash].concat()
                    };
                    let mut files: Vec<_> =
                        files_of_package(&self.path, &mut Vec::new()).map(hashed).collect();
                    files.sort();
                    files.concat()
                }
            })
        };
        short_digest(&read().unwrap_or_else(|_| self.stamp.to_bytes().into()))
    }
}

/// Equal for two walks between which no file was written, added or removed.
pub(super) fn stamps_digest(entries: &[Entry]) -> String {
    let mut all = Vec::new();
    for entry in entries {
        all.extend_from_slice(entry.path.as_os_str().as_encoded_bytes());
        all.extend_from_slice(&entry.stamp.to_bytes());
    }
    sha256(all)
}

/// Hashes the entries whose stamps are not in `known`.
pub(super) fn hash(entries: &mut [Entry], known: &Table) {
    let mut unknown = Vec::new();
    for entry in entries {
        match known.get(&entry.path).filter(|it| it.stamp == entry.stamp && it.hash != UNKNOWN) {
            Some(row) => entry.hash = row.hash,
            None => unknown.push(entry),
        }
    }
    if let Some(youngest) = unknown.iter().map(|entry| entry.stamp.changed).max() {
        wait_for_next_tick(UNIX_EPOCH + Duration::from_nanos(youngest.max(0) as u64));
        in_parallel(unknown.into_iter(), |entry| entry.hash = entry.content());
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Row {
    pub stamp: Stamp,
    pub hash: Hash,
}

/// Entries by their paths. It has a format of its own, since JSON of this size reads slowly in an
/// unoptimised build.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Table(pub BTreeMap<String, Row>);

impl Table {
    pub(super) fn of(entries: &[Entry]) -> Self {
        let row = |it: &Entry| {
            (it.path.to_string_lossy().into_owned(), Row { stamp: it.stamp, hash: it.hash })
        };
        Self(entries.iter().map(row).collect())
    }

    pub(super) fn get(&self, path: &Path) -> Option<&Row> {
        self.0.get(&*path.to_string_lossy())
    }

    /// The files at or below `top`.
    pub(super) fn below<'t>(&'t self, top: &'t Path) -> impl Iterator<Item = &'t Path> {
        let start = top.to_string_lossy().into_owned();
        let near =
            self.0.range(start.clone()..).take_while(move |(path, _)| path.starts_with(&start));
        near.map(|(path, _)| Path::new(path)).filter(move |path| path.starts_with(top))
    }

    /// Equal for equal paths and contents.
    pub(super) fn digest(&self) -> String {
        let mut all = Vec::new();
        for (path, row) in &self.0 {
            all.extend_from_slice(path.as_bytes());
            all.extend_from_slice(&row.hash);
        }
        sha256(all)
    }

    /// One that is absent, damaged or of another version reads as empty.
    pub(super) fn read(path: &Path) -> Self {
        Self::parse(&fs::read(path).unwrap_or_default()).unwrap_or_default()
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (mut rest, mut rows) = (bytes.strip_prefix(VERSION)?, Vec::new());
        while !rest.is_empty() {
            let (stamp, after) = Stamp::from_bytes(rest)?;
            let (hash, after) = after.split_first_chunk()?;
            let (length, after) = after.split_first_chunk()?;
            let (path, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            rows.push((str::from_utf8(path).ok()?.to_owned(), Row { stamp, hash: *hash }));
            rest = after;
        }
        Some(Self(rows.into_iter().collect()))
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = VERSION.to_vec();
        for (path, row) in &self.0 {
            bytes.extend_from_slice(&row.stamp.to_bytes());
            bytes.extend_from_slice(&row.hash);
            bytes.extend_from_slice(&(path.len() as u32).to_le_bytes());
            bytes.extend_from_slice(path.as_bytes());
        }
        bytes
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        record::create_parent(path)?;
        Ok(replace(path, |file| file.write_all(&self.to_bytes())).could_not("write", path)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_table_reads_back_and_a_cut_one_invents_no_row(
            rows in any::<Vec<(String, u128, i64, i64, Hash)>>(),
            cut in any::<prop::sample::Index>(),
        ) {
            let row = |(path, identity, modified, changed, hash)| {
                (path, Row { stamp: Stamp { identity, modified, changed }, hash })
            };
            let table = Table(rows.into_iter().map(row).collect());
            let bytes = table.to_bytes();
            prop_assert_eq!(&Table::parse(&bytes).unwrap(), &table);
            let part = Table::parse(&bytes[..cut.index(bytes.len())]).unwrap_or_default();
            prop_assert!(part.0.iter().all(|(path, row)| table.0.get(path) == Some(row)));
        }
    }
}
