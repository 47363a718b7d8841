//! The list of a frozen or exported pair's files. It is written last, so it marks a whole pair.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ArtifactError, Frozen, FrozenPair, Result, layout, record};
use crate::error::IoContext;
use crate::os::{metadata, symlink};
use crate::paths::stays_inside;
use crate::run::files::write_json;
use crate::sandbox::isolation::Confinement;

pub(super) const FILE_NAME: &str = "native-e2e-pair.json";

pub(super) const VERSION: u32 = 2;

pub(super) const FOLDER_MODE: u32 = 0o755;

/// Its paths are relative to its own folder, so that the folder can be moved.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Manifest {
    pub version: u32,
    pub identifier: Option<String>,
    pub app_directories: Option<serde_json::Value>,
    pub dev_url: Option<String>,
    pub variant: Option<String>,
    pub app: PathBuf,
    pub cli: Option<PathBuf>,
    pub files: BTreeMap<PathBuf, Entry>,
    /// The links of bundles and libraries, each with what it leads to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// A bundle's empty folders. An empty `fr.lproj` says that the app speaks French.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub folders: BTreeSet<PathBuf>,
    /// The modes of the sources' folders, where they are not [`FOLDER_MODE`].
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub folder_modes: BTreeMap<PathBuf, u32>,
    #[serde(default, skip_serializing_if = "Confinement::is_untried")]
    pub confinement: Confinement,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Entry {
    pub sha256: String,
    pub size: u64,
    pub executable: bool,
    /// The source's. Version 1 has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
}

impl Entry {
    /// The mode that a test sees.
    pub(super) fn mode(&self) -> u32 {
        self.mode.unwrap_or(if self.executable { 0o755 } else { 0o644 })
    }
}

impl Manifest {
    pub(super) fn is_in(dir: &Path) -> bool {
        dir.join(FILE_NAME).is_file()
    }

    pub(super) fn read(dir: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }

        let path = dir.join(FILE_NAME);
        let bad = |problem: String| ArtifactError::BadManifest { path: path.clone(), problem };
        let text = fs::read(&path).could_not("read", &path)?;
        let Header { version } = serde_json::from_slice(&text).map_err(|e| bad(e.to_string()))?;
        if !(1..=VERSION).contains(&version) {
            return Err(bad(format!(
                "this release reads versions 1 to {VERSION} of it, not {version}"
            )));
        }
        let manifest: Self = serde_json::from_slice(&text).map_err(|e| bad(e.to_string()))?;

        let is_inside = |place: &Path| {
            let link = manifest.links.get(place);
            stays_inside(place)
                && link.is_none_or(|target| layout::link_stays_inside(place, target))
                && !place.ancestors().skip(1).any(|folder| manifest.links.contains_key(folder))
        };
        if let Some(file) = manifest.places().find(|file| !is_inside(file)) {
            return Err(bad(format!("{} is outside its folder", file.display())));
        }
        if let Some(file) = manifest.programs().find(|file| !manifest.files.contains_key(*file)) {
            return Err(bad(format!("{} is not among its files", file.display())));
        }
        Ok(manifest)
    }

    pub(super) fn write(&self, dir: &Path) -> Result<FrozenPair> {
        let path = dir.join(FILE_NAME);
        write_json(&path, self)?;
        // It was written as a private file, and an export may be for another user.
        fs::File::open(&path)
            .and_then(|file| metadata::set_access(&file, false, true))
            .could_not("write", &path)?;
        let frozen = |file: &PathBuf| {
            let Entry { sha256, size, .. } = self.files[file].clone();
            Frozen { path: dir.join(file), sha256, size }
        };
        Ok(FrozenPair {
            dir: dir.to_owned(),
            app: frozen(&self.app),
            cli: self.cli.as_ref().map(frozen),
            identifier: self.identifier.clone(),
            app_directories: self.app_directories.clone(),
            dev_url: self.dev_url.clone(),
            confinement: self.confinement.clone(),
            height: self.places().map(|place| layout::height(place)).max().unwrap_or(0),
        })
    }

    /// Makes in `dir` all that is not a file.
    pub(super) fn make_links_and_folders(&self, dir: &Path) -> Result<()> {
        for folder in self.folders.iter().map(|place| dir.join(place)) {
            fs::create_dir_all(&folder).could_not("create", &folder)?;
        }
        for (place, target) in &self.links {
            let link = dir.join(place);
            if fs::read_link(&link).ok().as_ref() != Some(target) {
                record::create_parent(&link)?;
                let _ = fs::remove_file(&link);
                symlink(target, &link).could_not("create", &link)?;
            }
        }
        Ok(())
    }

    fn places(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().chain(self.links.keys()).chain(&self.folders)
    }

    /// The app and the CLI.
    pub(super) fn programs(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.app).chain(&self.cli)
    }
}
