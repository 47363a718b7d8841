//! Copies an app to a folder that is named after its contents, where no build reaches it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::digest::{Digests, Hashed};
use super::error::PathProblem;
use super::layout::{self, APP_DIR, CARGO_MARKER};
use super::manifest::{self, Entry, FOLDER_MODE, Manifest};
use super::resources::Files;
use super::{ArtifactError, FrozenPair, Result, record};
use crate::error::IoContext;
use crate::os::metadata;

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
        plan.add(plan.manifest.app.clone(), digests.hash_to_freeze(app)?);
        beside.remove(name);
        for (place, source) in beside {
            plan.add(Path::new(APP_DIR).join(place), digests.hash_to_freeze(&source)?);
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
            let altered = || PathProblem::Altered.at(&format!("the pair for {setting}"), &path);
            sources.insert(place.clone(), found.ok_or_else(altered)?);
        }
        Ok(Self { manifest, sources })
    }

    pub(super) fn add(&mut self, place: PathBuf, source: Hashed) {
        let entry = Entry {
            sha256: source.sha256.clone(),
            size: source.metadata.len(),
            executable: metadata::is_executable(&source.metadata),
            mode: Some(metadata::mode(&source.metadata)),
        };
        self.note_folder_modes(&place, &source.path);
        self.manifest.files.insert(place.clone(), entry);
        self.sources.insert(place, source);
    }

    /// A folder around `place` stands for the one around `source` while the names below them agree.
    pub(super) fn note_folder_modes(&mut self, mut place: &Path, mut source: &Path) {
        while place.file_name() == source.file_name()
            && let Some(parents) = place.parent().zip(source.parent())
            && !Path::new(APP_DIR).starts_with(parents.0)
        {
            (place, source) = parents;
            self.note_folder_mode(place, source);
        }
    }

    pub(super) fn note_folder_mode(&mut self, place: &Path, source: &Path) {
        let mode = source.metadata().map_or(FOLDER_MODE, |found| metadata::mode(&found));
        if mode != FOLDER_MODE {
            self.manifest.folder_modes.entry(place.components().collect()).or_insert(mode);
        }
    }

    /// Keeps the files in `dir` that are right, and writes the others.
    pub(super) fn write_to(&self, dir: &Path, digests: &mut Digests) -> Result<FrozenPair> {
        self.write_sharing(dir, &[], digests)
    }

    /// Links to the files that `others`, which are frozen folders, already have. So an edit costs
    /// only what it changed. No test is given these files, so none can write through such a link.
    fn write_sharing(
        &self,
        dir: &Path,
        others: &[PathBuf],
        digests: &mut Digests,
    ) -> Result<FrozenPair> {
        let is_bundle = layout::bundle_of(&self.manifest.app).is_some();
        let access = if is_bundle { Access::AsTheSourceButReadOnly } else { Access::ReadOnly };
        for (place, entry) in &self.manifest.files {
            let path = dir.join(place);
            if !is_in_place(&path, &entry.sha256, entry.executable, digests) {
                if !others.iter().any(|other| link(&other.join(place), &path, entry, digests)) {
                    copy(&self.sources[place], &path, entry.executable, access, digests)?;
                }
                digests.remember(&path, &entry.sha256);
            }
        }
        self.manifest.make_links_and_folders(dir)?;
        let marker = dir.join(APP_DIR).join(CARGO_MARKER);
        if !marker.exists() {
            File::create(&marker)
                .and_then(|file| metadata::set_access(&file, false, false))
                .could_not("create", &marker)?;
        }
        self.manifest.write(dir)
    }
}

pub(super) fn freeze(plan: &Plan, state: &Path, digests: &mut Digests) -> Result<FrozenPair> {
    let others = fs::read_dir(state.join(FROZEN_DIR)).into_iter().flatten().flatten();
    let others: Vec<_> = others.map(|entry| entry.path()).collect();
    plan.write_sharing(&place(plan, state)?, &others, digests)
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
        .is_ok_and(|found| found.is_file() && metadata::is_executable(&found) == executable)
        && digests.holds(path, sha256)
}

/// Whether `from` is known to be the file of `entry`, and `to` is now a link to it.
fn link(from: &Path, to: &Path, entry: &Entry, digests: &Digests) -> bool {
    from.symlink_metadata().is_ok_and(|found| {
        metadata::is_executable(&found) == entry.executable
            && digests.known(from, &found) == Some(&entry.sha256)
    }) && record::create_parent(to).is_ok()
        && fs::hard_link(from, to).is_ok()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    ReadOnly,
    Writable,
    AsTheSourceButReadOnly,
}

/// Puts a checked copy at `to` in one step, so that no reader or crash meets half of it.
///
/// Never a hard link, which would change with its source. `io::copy` shares the blocks where the
/// file system can.
pub(super) fn copy(
    source: &Hashed,
    to: &Path,
    executable: bool,
    access: Access,
    digests: &mut Digests,
) -> Result<()> {
    let folder = record::create_parent(to)?;
    let draft = folder.join(DRAFT);
    let _ = fs::remove_file(&draft);
    let is_made = digests.take_copy(&source.sha256).is_some_and(|it| it.persist(&draft).is_ok());
    let draft = TempPath::try_from_path(draft).could_not("write in", folder)?;
    if !is_made {
        let mut from = File::open(&source.path).could_not("read", &source.path)?;
        let mut file = File::create_new(&draft).could_not("write in", folder)?;
        // Private at first, as the source may be.
        metadata::set_mode(&draft, 0o600)
            .and_then(|()| io::copy(&mut from, &mut file))
            .and_then(|_| metadata::close_for_exec(file, &draft))
            .could_not("write", to)?;
    }
    match access {
        Access::AsTheSourceButReadOnly => {
            metadata::set_mode(&draft, metadata::mode(&source.metadata) & !0o222)
        }
        _ => File::open(&draft)
            .and_then(|file| metadata::set_access(&file, executable, access == Access::Writable)),
    }
    .could_not("write", to)?;

    // The whole of a source that has not changed since it was hashed: as good as hashing the copy.
    if draft.metadata().could_not("check", to)?.len() != source.metadata.len() {
        return Err(ArtifactError::Changed { path: source.path.clone() });
    }
    source.check_unchanged()?;
    Ok(draft.persist(to).could_not("write", to)?)
}
