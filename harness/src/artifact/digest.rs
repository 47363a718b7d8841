//! SHA-256 of files, remembered between runs, since an app can have gigabytes.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ring::digest::{Context, Digest, SHA256};
use serde::{Deserialize, Serialize};

use super::error::Flaw;
use super::{ArtifactError, Result, platform, record};
use crate::error::IoContext;
use crate::sandbox::files::in_hex;

const FILE_NAME: &str = "digests.json";

/// Variants take turns at one path in Cargo's output folder.
const KEPT_PER_PATH: usize = 8;

/// File times move in ticks, so a file this young can still change without its stamp changing.
pub(super) const TICK: Duration = Duration::from_millis(20);

/// A file as it was when it was hashed.
#[derive(Clone, Debug)]
pub(super) struct Hashed {
    pub path: PathBuf,
    pub sha256: String,
    pub metadata: Metadata,
}

impl Hashed {
    pub(super) fn check_unchanged(&self) -> Result<()> {
        let stamp = |metadata| platform::stamp(&self.path, metadata);
        match &self.path.metadata() {
            Ok(now) if stamp(now) == stamp(&self.metadata) => Ok(()),
            _ => Err(ArtifactError::Changed { path: self.path.clone() }),
        }
    }
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub(super) struct Digests {
    /// Stamps with their hashes, newest first.
    files: BTreeMap<PathBuf, Vec<(String, String)>>,
}

impl Digests {
    pub(super) fn load(state: &Path) -> Self {
        record::read(&state.join(FILE_NAME)).unwrap_or_default()
    }

    /// Failing to save costs the next run time, and nothing else.
    pub(super) fn save(mut self, state: &Path) {
        self.files.retain(|path, _| path.to_str().is_some() && path.exists());
        let _ = record::write(&state.join(FILE_NAME), &self);
    }

    pub(super) fn hash(&mut self, path: &Path) -> Result<Hashed> {
        let metadata = path.metadata().could_not("read", path)?;
        if !metadata.is_file() {
            return Err(Flaw::NotRegular.at("the app", path));
        }
        let stamp = platform::stamp(path, &metadata);
        let known = self.files.get(path).into_iter().flatten().find(|known| known.0 == stamp);
        if let Some((_, sha256)) = known {
            return Ok(Hashed { path: path.to_owned(), sha256: sha256.clone(), metadata });
        }

        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        let sha256 = in_hex(of_file(path).could_not("read", path)?);
        let hashed = Hashed { path: path.to_owned(), sha256, metadata };
        hashed.check_unchanged()?;
        if age.is_none_or(|age| age > TICK) {
            self.insert(path, stamp, &hashed.sha256);
        }
        Ok(hashed)
    }

    /// Whether `path` is a file with this hash.
    pub(super) fn holds(&mut self, path: &Path, sha256: &str) -> bool {
        self.hash(path).is_ok_and(|found| found.sha256 == sha256)
    }

    /// Notes the hash of a file that we have just written.
    pub(super) fn remember(&mut self, path: &Path, sha256: &str) {
        if let Ok(metadata) = path.metadata() {
            self.insert(path, platform::stamp(path, &metadata), sha256);
        }
    }

    fn insert(&mut self, path: &Path, stamp: String, sha256: &str) {
        let known = self.files.entry(path.to_owned()).or_default();
        known.insert(0, (stamp, sha256.to_owned()));
        known.truncate(KEPT_PER_PATH);
    }
}

pub(super) fn of_file(path: &Path) -> io::Result<Digest> {
    let (mut file, mut hasher) =
        (BufReader::with_capacity(1 << 16, File::open(path)?), Context::new(&SHA256));
    while let chunk @ [_, ..] = file.fill_buf()? {
        let length = chunk.len();
        hasher.update(chunk);
        file.consume(length);
    }
    Ok(hasher.finish())
}
