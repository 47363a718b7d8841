//! Finds the test crate that a command is meant for, and the target directory of its tests.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::MetadataCommand;
use toml::{Table, Value};

use crate::artifact::{self, ArtifactError};
use crate::config::{self, Config};
use crate::error::{Error, Result, note};

/// As deep as an app is looked for.
const DEPTH: usize = 4;

pub(super) struct Project {
    /// Of the test crate, or with none, of the folder that the search began in.
    pub config: Config,
    pub has_tests: bool,
}

impl Project {
    pub(super) fn find(start: &Path) -> Result<Self> {
        let here = load(start)?;
        Ok(match test_crate(&here)? {
            Some(dir) => Self { config: load(&dir)?, has_tests: true },
            None => Self { config: here, has_tests: false },
        })
    }

    /// The app's `Cargo.toml`, if the project has its sources.
    pub(super) fn app_manifest(&self) -> Result<Option<PathBuf>> {
        if !is_in_a_project(&self.config) {
            return Ok(None);
        }
        match artifact::find_app(&self.config) {
            Err(ArtifactError::NoApp { .. }) => Ok(None),
            Err(_) if self.config.vars.app.is_some() => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub(super) fn has_app(&self) -> Result<bool> {
        let Config { vars, file, .. } = &self.config;
        let is_named = file.build.command.is_some() || file.build.artifact.is_some();
        Ok(self.app_manifest()?.is_some() || vars.app.is_some() || is_named)
    }

    /// Where Cargo puts the tests. Until there are any it is the app's, which git already ignores.
    pub(super) fn target_dir(&self) -> Result<PathBuf> {
        let app = if self.has_tests { None } else { self.app_manifest()? };
        let dir = app.as_deref().and_then(Path::parent).unwrap_or(&self.config.dir);
        let mut cargo = MetadataCommand::new();
        cargo.cargo_path("cargo").no_deps().current_dir(dir);
        // A relative path means the folder that the person is in, and Cargo starts in another.
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"] {
            if let Some(Ok(dir)) = self.config.vars.ambient(name).map(std::path::absolute) {
                cargo.env(name, dir);
            }
        }
        // A prebuilt app needs no Cargo. Tests that run without one fall back to the same folder.
        let Ok(metadata) = cargo.exec() else { return Ok(self.config.root.join("target")) };
        Ok(metadata.build_directory.unwrap_or(metadata.target_directory).into())
    }
}

pub(super) fn load(dir: &Path) -> Result<Config> {
    if dir.is_file() {
        let problem = format!("--dir names {}, which is a file", dir.display());
        return Err(Error::misuse(problem, "name the folder that it is in").into());
    }
    Ok(Config::load(dir, std::env::vars_os().collect())?)
}

/// From a home folder, a search would find some checkout that the person did not mean to build.
pub(super) fn is_in_a_project(config: &Config) -> bool {
    let marks = [".git", "src-tauri", "Cargo.toml", "package.json", config::FILE_NAME];
    marks.iter().any(|mark| config.root.join(mark).exists())
}

fn test_crate(here: &Config) -> Result<Option<PathBuf>> {
    let upwards = || artifact::up_to(&here.dir, &here.root);
    let around = upwards().find(|dir| is_test_crate(dir));
    if around.is_some() || !is_in_a_project(here) {
        return Ok(around.map(Path::to_owned));
    }
    let app = artifact::find_app(here).ok();
    let is_anothers = |dir: &Path| app.as_ref().is_some_and(|app| tests_another_app(dir, app));
    for top in upwards() {
        let mut crates: Vec<_> =
            test_crates_below(top).filter(|dir| top == here.dir || !is_anothers(dir)).collect();
        if crates.len() > 1 {
            let lines: Vec<_> = crates.iter().map(|dir| dir.display().to_string()).collect();
            let problem =
                format!("found {} test crates{}", lines.len(), note("crates", lines.join("\n")));
            return Err(Error::misuse(problem, "choose one with `--dir`").into());
        }
        if let Some(only) = crates.pop() {
            return Ok(Some(only));
        }
    }
    Ok(None)
}

pub(super) fn test_crates_below(top: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    artifact::folders(top, DEPTH).filter(|dir| is_test_crate(dir))
}

/// A crate whose settings are wrong counts as `app`'s, so that the person hears of them.
pub(super) fn tests_another_app(dir: &Path, app: &Path) -> bool {
    let theirs = load(dir).ok().and_then(|config| artifact::find_app(&config).ok());
    theirs.is_some_and(|theirs| theirs != app)
}

/// The `Cargo.toml` in `dir`. What is wrong with one is Cargo's to say.
pub(super) fn manifest(dir: &Path) -> Option<Value> {
    let text = fs::read_to_string(dir.join("Cargo.toml")).ok()?;
    text.parse::<Table>().ok().map(Value::Table)
}

fn is_test_crate(dir: &Path) -> bool {
    dir.join(config::FILE_NAME).is_file() || has_tests_in(dir)
}

/// Whether `dir` is a package that depends on us. Settings alone are enough for a session.
pub(super) fn has_tests_in(dir: &Path) -> bool {
    manifest(dir).is_some_and(|it| depends_on_us(&it))
}

fn depends_on_us(manifest: &Value) -> bool {
    let targets = manifest.get("target").and_then(Value::as_table);
    std::iter::once(manifest)
        .chain(targets.into_iter().flat_map(Table::values))
        .flat_map(|scope| ["dependencies", "dev-dependencies"].map(|kind| scope.get(kind)))
        .filter_map(|list| list?.as_table())
        .flatten()
        .any(|(name, source)| {
            source.get("package").and_then(Value::as_str).unwrap_or(name) == env!("CARGO_PKG_NAME")
        })
}
