//! The list of a frozen or exported pair's files. It is written last, so it marks a whole pair.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ArtifactError, Frozen, FrozenPair, Result, platform};
use crate::error::IoContext;
use crate::sandbox::run::write_json;

pub(super) const FILE_NAME: &str = "native-e2e-pair.json";

pub(super) const VERSION: u32 = 1;

/// Its paths are relative to its own folder, so that the folder can be moved.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Manifest {
    pub version: u32,
    pub identifier: Option<String>,
    pub app_directories: Option<serde_json::Value>,
    pub dev_url: Option<String>,
    pub variant: Option<String>,
    pub app: PathBuf,
    pub cli: Option<PathBuf>,
    pub files: BTreeMap<PathBuf, Entry>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Entry {
    pub sha256: String,
    pub size: u64,
    pub executable: bool,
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
        if version != VERSION {
            return Err(bad(format!("this release reads version {VERSION} of it, not {version}")));
        }
        let manifest: Self = serde_json::from_slice(&text).map_err(|e| bad(e.to_string()))?;

        let is_inside =
            |file: &Path| file.components().all(|it| matches!(it, Component::Normal(_)));
        if let Some(file) = manifest.files.keys().find(|file| !is_inside(file)) {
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
            .and_then(|file| platform::set_access(&file, false, true))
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
        })
    }

    /// The app and the CLI.
    pub(super) fn programs(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.app).chain(&self.cli)
    }
}
