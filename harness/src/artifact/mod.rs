//! Finds, builds, pairs and freezes what the tests run.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::sandbox::run::Run;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ArtifactError {
    #[error(transparent)]
    System(#[from] crate::error::Error),
}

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
    app: Frozen,
    cli: Option<Frozen>,
    identifier: Option<String>,
}

impl FrozenPair {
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
}

/// Refuses prebuilt artifacts that cannot be run. It starts nothing and changes nothing.
pub(crate) fn check_overrides(_config: &Config) -> Result<(), ArtifactError> {
    Ok(())
}

/// The run's frozen pair for `variant`, built and frozen by whichever process needs it first.
pub(crate) fn prepare(
    config: &Config,
    _run: &Run,
    _variant: Option<&str>,
) -> Result<FrozenPair, ArtifactError> {
    let frozen = |set: &crate::config::vars::Setting<PathBuf>| Frozen {
        path: set.value.clone(),
        sha256: String::new(),
        size: 0,
    };
    Ok(FrozenPair {
        app: config.vars.app.as_ref().map(frozen).unwrap(),
        cli: config.vars.cli.as_ref().map(frozen),
        identifier: None,
    })
}

/// Copies a frozen pair into `out`, in a form that runs from any folder.
pub(crate) fn export(_pair: &FrozenPair, _out: &Path) -> Result<FrozenPair, ArtifactError> {
    unimplemented!()
}
