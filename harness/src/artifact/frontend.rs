//! Keeps Cargo's idea of the frontend true, in both directions.
//!
//! Tauri embeds each file with `include_bytes!`, so Cargo goes by the times of the files that were
//! there at the last build. It misses a new file, and takes a rewritten one for a changed one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::digest::{Digests, Hashed};
use super::{Result, cargo};
use crate::error::IoContext;

/// The frontend as it was before the bundler ran.
pub(super) struct Snapshot<'a> {
    frontend: &'a [PathBuf],
    files: BTreeMap<PathBuf, Hashed>,
}

impl<'a> Snapshot<'a> {
    pub(super) fn take(frontend: &'a [PathBuf], digests: &mut Digests) -> Self {
        let hashed = files(frontend).filter_map(|file| digests.hash(&file).ok());
        Self { frontend, files: hashed.map(|file| (file.path.clone(), file)).collect() }
    }

    /// Gives files that were rewritten with the same bytes their old times, as if the bundler had
    /// left them alone, and the other new ones the present time, which `cp -a` does not.
    pub(super) fn correct_times(self, digests: &mut Digests) -> Result<()> {
        for path in files(self.frontend) {
            let Some(before) = self.files.get(&path) else {
                set_time(&path, SystemTime::now()).could_not("touch", &path)?;
                continue;
            };
            if before.check_unchanged().is_ok() {
                continue;
            }
            let Ok(Hashed { sha256, .. }) = digests.hash(&path) else { continue };
            if sha256 != before.sha256 {
                set_time(&path, SystemTime::now()).could_not("touch", &path)?;
            } else {
                // Failing costs a compilation, and nothing else.
                let _ = before.metadata.modified().and_then(|time| set_time(&path, time));
            }
            digests.remember(&path, &sha256);
        }
        Ok(())
    }
}

/// If `app` was compiled without some file of the frontend, makes Cargo compile it again next
/// time, and returns that file.
pub(super) fn expire_if_incomplete(app: &Path, frontend: &[PathBuf]) -> Result<Option<PathBuf>> {
    let inputs = cargo::inputs_of(app);
    let embedded: BTreeSet<_> =
        inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let is_left_out = |file: &PathBuf| file.canonicalize().is_ok_and(|it| !embedded.contains(&it));
    let Some(left_out) = files(frontend).find(is_left_out) else { return Ok(None) };

    // Touching what Tauri generated recompiles the very crate that embeds the frontend, and
    // leaves the person's sources alone.
    let Some(generated) = inputs.iter().find(|input| is_generated(input)) else { return Ok(None) };
    set_time(generated, SystemTime::now()).could_not("touch", generated)?;
    Ok(Some(left_out))
}

/// Tauri's copies of assets and icons lie in `OUT_DIR`, named by their checksums.
fn is_generated(input: &Path) -> bool {
    let stem = input.file_stem().unwrap_or_default().as_encoded_bytes();
    let mut folders = input.ancestors().skip(1).take(2);
    stem.len() == 64
        && stem.iter().all(u8::is_ascii_hexdigit)
        && folders.any(|folder| folder.ends_with("out"))
        && input.ancestors().any(|folder| folder.ends_with("build"))
}

fn files(frontend: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let entries = frontend.iter().flat_map(|top| WalkDir::new(top).follow_links(true)).flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path())
}

pub(super) fn set_time(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().read(true).write(cfg!(windows)).open(path)?.set_modified(time)
}
