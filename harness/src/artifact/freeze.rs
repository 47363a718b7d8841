//! Copies an app to a folder that is named after its contents, where no build reaches it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::digest::{Digests, Hashed};
use super::error::Flaw;
use super::layout::{self, APP_DIR, CARGO_MARKER};
use super::manifest::{self, Entry, Manifest};
use super::resources::Files;
use super::{ArtifactError, FrozenPair, Result, platform, record};
use crate::error::IoContext;

/// In the folder that all runs share.
pub(super) const FROZEN_DIR: &str = "frozen";

/// A copy that is being written. Always the same name, so that the next copy into that folder clears
/// away one that was interrupted, which the app would otherwise find among its resources.
const DRAFT: &str = ".native-e2e-draft";

/// What a pair will hold, and where each file is now.
#[derive(Debug)]
pub(super) struct Plan {
    pub manifest: Manifest,
    pub sources: BTreeMap<PathBuf, Hashed>,
}

impl Plan {
    /// The executable `app`, to be called `name`, with the files that go beside it.
    pub(super) fn new(
        app: &Path,
        name: &Path,
        mut beside: Files,
        digests: &mut Digests,
    ) -> Result<Self> {
        let manifest = Manifest {
            version: manifest::VERSION,
            app: Path::new(APP_DIR).join(name),
            ..Manifest::default()
        };
        let mut plan = Self { manifest, sources: BTreeMap::new() };
        // The app first, since it is what another build is most likely to replace.
        plan.add(plan.manifest.app.clone(), digests.hash(app)?);
        beside.remove(name);
        for (place, source) in beside {
            plan.add(Path::new(APP_DIR).join(place), digests.hash(&source)?);
        }
        Ok(plan)
    }

    /// The frozen or exported pair in `dir`, if all its files are as its manifest says.
    pub(super) fn stored(dir: &Path, setting: &str, digests: &mut Digests) -> Result<Self> {
        let manifest = Manifest::read(dir)?;
        let mut sources = BTreeMap::new();
        for (place, entry) in &manifest.files {
            let path = dir.join(place);
            let found = digests.hash(&path).ok().filter(|found| found.sha256 == entry.sha256);
            let altered = || Flaw::Altered.at(&format!("the pair for {setting}"), &path);
            sources.insert(place.clone(), found.ok_or_else(altered)?);
        }
        Ok(Self { manifest, sources })
    }

    pub(super) fn add(&mut self, place: PathBuf, source: Hashed) {
        let entry = Entry {
            sha256: source.sha256.clone(),
            size: source.metadata.len(),
            executable: platform::is_executable(&source.metadata),
        };
        self.manifest.files.insert(place.clone(), entry);
        self.sources.insert(place, source);
    }

    /// Keeps the files in `dir` that are right, and writes the others.
    pub(super) fn write_to(&self, dir: &Path, digests: &mut Digests) -> Result<FrozenPair> {
        let is_bundle = layout::bundle_of(&self.manifest.app).is_some();
        let access = if is_bundle { Access::AsTheSourceButReadOnly } else { Access::ReadOnly };
        for (place, entry) in &self.manifest.files {
            let path = dir.join(place);
            if !is_in_place(&path, &entry.sha256, entry.executable, digests) {
                copy(&self.sources[place], &path, entry.executable, access)?;
                digests.remember(&path, &entry.sha256);
            }
        }
        self.manifest.make_links_and_folders(dir)?;
        let marker = dir.join(APP_DIR).join(CARGO_MARKER);
        if !marker.exists() {
            File::create(&marker)
                .and_then(|file| platform::set_access(&file, false, false))
                .could_not("create", &marker)?;
        }
        self.manifest.write(dir)
    }
}

pub(super) fn freeze(plan: &Plan, state: &Path, digests: &mut Digests) -> Result<FrozenPair> {
    plan.write_to(&place(plan, state)?, digests)
}

/// The folder in which `plan` is frozen.
pub(super) fn place(plan: &Plan, state: &Path) -> Result<PathBuf> {
    Ok(state.join(FROZEN_DIR).join(record::key(&plan.manifest)?))
}

pub(super) fn is_frozen(path: &Path) -> bool {
    path.ancestors().any(|dir| dir.ends_with(Path::new("native-e2e").join(FROZEN_DIR)))
}

pub(super) fn is_in_place(
    path: &Path,
    sha256: &str,
    executable: bool,
    digests: &mut Digests,
) -> bool {
    path.symlink_metadata()
        .is_ok_and(|found| found.is_file() && platform::is_executable(&found) == executable)
        && digests.holds(path, sha256)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    ReadOnly,
    Writable,
    /// All tests share one copy, so none may write to it.
    AsTheSourceButReadOnly,
}

/// Puts a checked copy at `to` in one step, so that no reader or crash meets half of it.
///
/// Never a hard link, which would change with its source. `io::copy` shares the blocks where the
/// file system can.
pub(super) fn copy(source: &Hashed, to: &Path, executable: bool, access: Access) -> Result<()> {
    let folder = record::create_parent(to)?;
    let _ = fs::remove_file(folder.join(DRAFT));
    let draft = tempfile::Builder::new().prefix(DRAFT).rand_bytes(0).tempfile_in(folder);
    let (mut file, draft) = draft.could_not("write in", folder)?.into_parts();
    let mut from = File::open(&source.path).could_not("read", &source.path)?;
    io::copy(&mut from, &mut file)
        .and_then(|_| match access {
            Access::AsTheSourceButReadOnly => {
                let mut permissions = source.metadata.permissions();
                permissions.set_readonly(true);
                file.set_permissions(permissions)
            }
            _ => platform::set_access(&file, executable, access == Access::Writable),
        })
        .and_then(|()| platform::close_for_exec(file, &draft))
        .could_not("write", to)?;

    // Equal to a source that has not changed since it was hashed: as good as hashing the copy,
    // and many times faster.
    if !same_bytes(&source.path, &draft).could_not("check", to)? {
        return Err(ArtifactError::Changed { path: source.path.clone() });
    }
    source.check_unchanged()?;
    Ok(draft.persist(to).could_not("write", to)?)
}

fn same_bytes(a: &Path, b: &Path) -> io::Result<bool> {
    let (a, mut b) = (File::open(a)?, File::open(b)?);
    if a.metadata()?.len() != b.metadata()?.len() {
        return Ok(false);
    }
    let mut a = BufReader::with_capacity(1 << 18, a);
    let mut other = vec![0; a.capacity()];
    loop {
        let chunk = a.fill_buf()?;
        let length = chunk.len();
        b.read_exact(&mut other[..length])?;
        if length == 0 || *chunk != other[..length] {
            return Ok(length == 0);
        }
        a.consume(length);
    }
}
