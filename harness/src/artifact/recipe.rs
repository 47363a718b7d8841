//! What is to be built, from the settings alone.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::tauri::{self, Tauri};
use super::{ArtifactError, Result, discover};
use crate::config::Config;
use crate::config::file::Build;
use crate::config::system::System;

/// Every setting that decides what is built, with absolute paths: test crates with equal recipes
/// share one build.
#[derive(Serialize)]
pub(super) struct Recipe {
    pub variant: Option<String>,
    pub stage: Option<PathBuf>,
    /// None only where Cargo does not build the app.
    pub manifest: Option<PathBuf>,
    pub cli: Option<String>,
    pub build: Build,
    /// Where `build.command` runs.
    pub command_dir: Option<PathBuf>,
    /// The app is no Tauri app, but a folder such as Electron's packagers make.
    pub is_packaged: bool,
    /// The app sees to its web storage itself, on the system where we otherwise would.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own_data_store: bool,
}

impl Recipe {
    pub(super) fn new(config: &Config, variant: Option<&str>, mut build: Build) -> Result<Self> {
        let half = |set, unset| Err(ArtifactError::HalfCommand { set, unset });
        let engine = config.app(variant).engine;
        let is_packaged = engine.runs_packaged_apps();
        let manifest =
            match (discover::find_app_of(config, variant), &build.command, &build.artifact) {
                (_, Some(_), None) => return half("command", "artifact"),
                (_, _, None) if is_packaged && config.vars.app.is_none() => {
                    return Err(ArtifactError::NoPackagedApp { engine: engine.name() });
                }
                // A Tauri app beside it may still have the CLI in its workspace.
                (found, ..) if is_packaged => found.ok().filter(|_| config.file.cli.is_some()),
                (_, None, Some(_)) => return half("artifact", "command"),
                (Ok(manifest), ..) => Some(manifest),
                (Err(_), ..) if config.vars.app.is_some() => None,
                (Err(ArtifactError::NoApp { .. }), Some(_), _) => None,
                (Err(error), ..) => return Err(error),
            };
        let resolve = |path: &Path| resolve(&config.dir, path);
        for step in build.before.iter_mut().flatten() {
            step.cwd = Some(resolve(step.cwd.as_deref().unwrap_or(Path::new(""))));
        }
        build.artifact = build.artifact.as_deref().map(resolve);
        let cli = config.file.cli.as_ref().filter(|_| !config.has_its_own_app(variant));
        Ok(Self {
            variant: variant.map(str::to_owned),
            stage: cli.and_then(|cli| cli.stage.as_deref()).map(resolve),
            manifest,
            cli: cli.map(|cli| cli.package.clone()),
            command_dir: build.command.as_ref().map(|_| config.dir.clone()),
            build,
            is_packaged,
            own_data_store: System::HOST == System::MacOs && config.app(variant).own_data_store,
        })
    }

    /// Tauri's configuration for this build, if the app's sources are at hand.
    pub(super) fn tauri(&self, config: &Config) -> Result<Option<Tauri>> {
        let Some(dir) = self.app_dir().filter(|_| !self.is_packaged) else { return Ok(None) };
        Tauri::read(dir, System::HOST, tauri::patch(&config.vars, &self.build)?.as_ref())
    }

    /// Whether anything is run. A packaged app may just be there.
    pub(super) fn builds(&self) -> bool {
        let Build { before, command, artifact, .. } = &self.build;
        artifact.is_none()
            || command.is_some()
            || before.iter().flatten().count() > 0
            || self.cli.is_some()
    }

    pub(super) fn app_dir(&self) -> Option<&Path> {
        self.manifest.as_deref()?.parent()
    }
}

/// `dir/path` without the leading `..`s, and so the same from every test crate. `dir` has no links.
pub(super) fn resolve(dir: &Path, path: &Path) -> PathBuf {
    let ups = path.iter().take_while(|part| *part == "..").count();
    let mut resolved = dir.ancestors().nth(ups).unwrap_or(Path::new("/")).to_owned();
    resolved.extend(path.iter().skip(ups).filter(|part| *part != "."));
    resolved
}
