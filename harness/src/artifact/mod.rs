//! Finds, builds, pairs and freezes what the tests run.
//!
//! There are three origins: a [`build`], a [`prebuilt`] app, and an earlier build that has
//! the same [`fingerprint`]. Each gives a
//! [`Plan`](freeze::Plan) of files, which [`pair`] completes with the CLI and [`freeze`] copies.
//!
//! # Limits
//!
//! - Overlapping builds take turns. The hook runs beside `package.json`, or in its own `cwd`, which
//!   is relative to the app's folder.
//! - The packaged CLI is looked for among the resources at `bin/NAME` and `resources/bin/NAME`,
//!   then as a sidecar or wherever Tauri puts `stage`. `NAME` is the file name of `stage`, or else
//!   the package's name, with `.exe` added on Windows.
//! - A `.app` must have no link that leads outside it. Libraries in system folders or at absolute
//!   paths are not frozen.
//! - A test's write to its copy through a memory map is not undone if it changes no timestamp,
//!   which can happen on tmpfs and on Windows.
//! - Pruning spares the frozen apps in use, each variant's last build and the two most recently
//!   used.

mod build;
mod bundle;
mod cargo;
mod confine;
mod digest;
mod discover;
mod environment;
mod error;
mod export;
mod fingerprint;
mod freeze;
mod frontend;
mod imports;
mod layout;
mod lease;
mod libraries;
mod manifest;
mod overrides;
mod pair;
mod prebuilt;
mod prepare;
mod process;
mod prune;
mod recipe;
mod record;
mod resources;
mod slot;
mod tauri;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
pub(crate) use self::discover::{find_app, folders, up_to};
pub(crate) use self::error::ArtifactError;
#[cfg(any(test, feature = "cli"))]
pub(crate) use self::export::export;
pub(crate) use self::lease::Lease;
pub(crate) use self::overrides::check_overrides;
pub(crate) use self::prepare::prepare;
use crate::sandbox::isolation::Confinement;

type Result<T, E = ArtifactError> = std::result::Result<T, E>;

/// One frozen executable.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Frozen {
    pub path: PathBuf,
    pub sha256: String,
    pub size: u64,
}

/// An app and its CLI that no build can change. Only freezing makes one.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct FrozenPair {
    /// The folder that holds the manifest, and all the files below it.
    dir: PathBuf,
    app: Frozen,
    cli: Option<Frozen>,
    identifier: Option<String>,
    app_directories: Option<serde_json::Value>,
    dev_url: Option<String>,
    confinement: Confinement,
    /// How many folders above `dir` its highest library belongs.
    #[serde(default)]
    height: usize,
}

impl FrozenPair {
    #[cfg(any(test, feature = "devtools"))]
    pub(crate) fn dir(&self) -> &std::path::Path {
        &self.dir
    }

    pub(crate) fn app(&self) -> &Frozen {
        &self.app
    }

    pub(crate) fn cli(&self) -> Option<&Frozen> {
        self.cli.as_ref()
    }

    /// Tauri's `identifier`, where the app's configuration is at hand.
    pub(crate) fn identifier(&self) -> Option<&str> {
        self.identifier.as_deref()
    }

    /// Tauri's `appDirectoriesOverride`.
    pub(crate) fn app_directories(&self) -> Option<&serde_json::Value> {
        self.app_directories.as_ref()
    }

    pub(crate) fn confinement(&self) -> &Confinement {
        &self.confinement
    }

    /// What the app loads if it was built for its dev server, where that is known and possible.
    pub(crate) fn dev_url(&self) -> Option<&str> {
        self.dev_url.as_deref()
    }
}
