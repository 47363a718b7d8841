//! SHA-256 of files, remembered between runs, since an app can have gigabytes.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ring::digest::{Context, Digest, SHA256};
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use super::error::PathProblem;
use super::{ArtifactError, Result, record};
use crate::error::IoContext;
use crate::os;
use crate::run::files::in_hex;

const FILE_NAME: &str = "digests.json";

/// Variants take turns at one path in Cargo's output folder.
const KEPT_PER_PATH: usize = 8;

/// File times move in ticks, so a file this young can still change without its stamp changing.
pub(super) const TICK: Duration = Duration::from_millis(20);

/// On file systems that keep no fractions of a second.
pub(super) const COARSE_TICK: Duration = Duration::from_secs(2);

/// Below this size, a second thread saves less than it costs.
const LARGE: u64 = 4 << 20;

/// A file as it was when it was hashed.
#[derive(Clone, Debug)]
pub(super) struct Hashed {
    pub path: PathBuf,
    pub sha256: String,
    pub metadata: Metadata,
}

impl Hashed {
    pub(super) fn check_unchanged(&self) -> Result<()> {
        let stamp = |metadata| stamp_of(&self.path, metadata);
        match &self.path.metadata() {
            Ok(now) if stamp(now) == stamp(&self.metadata) => Ok(()),
            _ => Err(ArtifactError::Changed { path: self.path.clone() }),
        }
    }
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub(super) struct Digests {
    /// Stamps with their hashes, newest first. By text, which compares faster than paths do.
    files: BTreeMap<String, Vec<(String, String)>>,
    /// Where to copy large files while they are hashed.
    #[serde(skip)]
    scratch: Option<PathBuf>,
    /// Those copies, by their hashes.
    #[serde(skip)]
    copies: BTreeMap<String, TempPath>,
}

impl Digests {
    pub(super) fn load(state: &Path) -> Self {
        record::read(&state.join(FILE_NAME)).unwrap_or_default()
    }

    /// `scratch` is on the file system of the frozen folders.
    pub(super) fn copying_to(self, scratch: &Path) -> Self {
        Self { scratch: Some(scratch.to_owned()), ..self }
    }

    /// Failing to save costs the next run time, and nothing else.
    pub(super) fn save(mut self, state: &Path) {
        self.files.retain(|path, _| Path::new(path).exists());
        let _ = record::write(&state.join(FILE_NAME), &self);
    }

    pub(super) fn hash(&mut self, path: &Path) -> Result<Hashed> {
        self.read(path, false)
    }

    /// The frozen folder is named after the hashes, so its copy of a new file could begin only when
    /// they are known. This makes that copy meanwhile, for [`Self::take_copy`].
    pub(super) fn hash_to_freeze(&mut self, path: &Path) -> Result<Hashed> {
        self.read(path, true)
    }

    pub(super) fn take_copy(&mut self, sha256: &str) -> Option<TempPath> {
        self.copies.remove(sha256)
    }

    fn read(&mut self, path: &Path, will_be_frozen: bool) -> Result<Hashed> {
        let metadata = path.metadata().could_not("read", path)?;
        if !metadata.is_file() {
            return Err(PathProblem::NotRegular.at("the app", path));
        }
        if let Some(sha256) = self.known(path, &metadata) {
            return Ok(Hashed { path: path.to_owned(), sha256: sha256.to_owned(), metadata });
        }

        // A time that is yet to come is not that of a recent write.
        metadata
            .modified()
            .into_iter()
            .filter(|it| it.elapsed().is_ok())
            .for_each(wait_for_next_tick);
        let scratch = self.scratch.as_ref().filter(|_| will_be_frozen && metadata.len() >= LARGE);
        let (digest, copy) = thread::scope(|scope| {
            let copying = scratch.map(|scratch| scope.spawn(|| copy_into(scratch, path)));
            // If this copy fails, freezing makes another, and says what is wrong.
            (of_file(path), copying.and_then(|thread| thread.join().ok()?.ok()))
        });
        let sha256 = in_hex(digest.could_not("read", path)?);
        let stamp = stamp_of(path, &metadata);
        let hashed = Hashed { path: path.to_owned(), sha256, metadata };
        hashed.check_unchanged()?;
        self.insert(path, stamp, &hashed.sha256);
        self.copies.extend(copy.map(|copy| (hashed.sha256.clone(), copy)));
        Ok(hashed)
    }

    /// The file's hash, if that takes no reading.
    pub(super) fn known(&self, path: &Path, metadata: &Metadata) -> Option<&str> {
        let known = self.files.get(&*path.to_string_lossy())?;
        let stamp = stamp_of(path, metadata);
        known.iter().find(|known| known.0 == stamp).map(|known| &*known.1)
    }

    /// Whether `path` is a file with this hash.
    pub(super) fn holds(&mut self, path: &Path, sha256: &str) -> bool {
        self.hash(path).is_ok_and(|found| found.sha256 == sha256)
    }

    /// Notes the hash of a file that we have just written.
    pub(super) fn remember(&mut self, path: &Path, sha256: &str) {
        if let Ok(metadata) = path.metadata() {
            self.insert(path, stamp_of(path, &metadata), sha256);
        }
    }

    fn insert(&mut self, path: &Path, stamp: String, sha256: &str) {
        let known = self.files.entry(path.to_string_lossy().into_owned()).or_default();
        known.insert(0, (stamp, sha256.to_owned()));
        known.truncate(KEPT_PER_PATH);
    }
}

/// Returns once any further write would change the stamp of a file that was `written` then.
pub(super) fn wait_for_next_tick(written: SystemTime) {
    let is_coarse = written.duration_since(UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() == 0);
    let tick = if is_coarse { COARSE_TICK } else { TICK };
    thread::sleep(tick.saturating_sub(written.elapsed().unwrap_or_default()));
}

fn copy_into(folder: &Path, path: &Path) -> io::Result<TempPath> {
    let (mut file, copy) = NamedTempFile::new_in(folder)?.into_parts();
    io::copy(&mut File::open(path)?, &mut file)?;
    os::metadata::close_for_exec(file, &copy)?;
    Ok(copy)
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

fn stamp_of(path: &Path, file: &Metadata) -> String {
    os::metadata::stamp(path, file, super::freeze::is_frozen(path))
}
