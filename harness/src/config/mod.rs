//! Everything that a person can set, read once and passed down.

pub(crate) mod file;
pub(crate) mod placeholders;
pub(crate) mod provider;
pub(crate) mod spelling;
pub(crate) mod system;
#[cfg(test)]
mod tests;
pub(crate) mod vars;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use self::file::{App, Build, Engine, File};
use self::spelling::{did_you_mean, nearest};
use self::vars::Vars;

pub(crate) const FILE_NAME: &str = "native-e2e.toml";

#[derive(Debug, thiserror::Error)]
pub(crate) enum ConfigError {
    #[error("could not read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{}:{line}:{column}: {problem}", path.display())]
    File { path: PathBuf, line: usize, column: usize, problem: String },
    #[error("{variable} {problem}")]
    Variable { variable: String, problem: String },
    #[error("{} has no [variant.{name}]{}", path.display(), did_you_mean(nearest.as_deref()))]
    UnknownVariant { path: PathBuf, name: String, nearest: Option<String> },
}

#[derive(Debug)]
pub(crate) struct Config {
    /// The test crate's folder. Paths in the file are relative to it.
    pub dir: PathBuf,
    /// The repository's root. Paths in variables are relative to it.
    pub root: PathBuf,
    pub file: File,
    pub vars: Vars,
}

impl Config {
    pub(crate) fn load(
        dir: &Path,
        ambient: BTreeMap<OsString, OsString>,
    ) -> Result<Self, ConfigError> {
        let dir = dunce::canonicalize(dir)
            .map_err(|source| ConfigError::Unreadable { path: dir.to_owned(), source })?;
        let root = repository_root(&dir).to_owned();
        let mut file = File::read(&dir.join(FILE_NAME))?;
        placeholders::fill_root(&mut file, &root);
        let vars = Vars::read(ambient, &file, &root)?;
        Ok(Self { dir, root, file, vars })
    }

    /// `[build]`, with a variant's keys laid over it. `env` is merged; other keys are replaced.
    pub(crate) fn build(&self, variant: Option<&str>) -> Result<Build, ConfigError> {
        let base = self.file.build.clone();
        let Some(name) = variant else { return Ok(base) };
        let Some(over) = self.file.variant.get(name).cloned() else {
            let nearest = nearest(name, self.file.variant.keys().map(String::as_str));
            return Err(ConfigError::UnknownVariant {
                path: self.dir.join(FILE_NAME),
                name: name.to_owned(),
                nearest: nearest.map(str::to_owned),
            });
        };
        Ok(Build {
            before: over.before.or(base.before),
            features: over.features.or(base.features),
            profile: over.profile.or(base.profile),
            env: base.env.into_iter().chain(over.env).collect(),
            tauri_config: over.tauri_config.or(base.tauri_config),
            command: over.command.or(base.command),
            artifact: over.artifact.or(base.artifact),
            inputs: over.inputs.or(base.inputs),
            ignore: over.ignore.or(base.ignore),
            app: None,
        })
    }

    /// `[app]`, with the keys of `[variant.*.app]` in place of its own.
    pub(crate) fn app(&self, variant: Option<&str>) -> App {
        let base = self.file.app.clone();
        let over = variant.and_then(|name| self.file.variant.get(name)?.app.clone());
        let over = over.map(toml::Spanned::into_inner).unwrap_or_default();
        // What is declared of the project's app proves nothing about another.
        let is_same = over.manifest.is_none() || over.manifest == base.manifest;
        App {
            home_variable: base.home_variable.filter(|_| is_same),
            own_data_store: base.own_data_store && is_same,
            manifest: over.manifest.or(base.manifest),
            engine: over.engine.unwrap_or(base.engine),
            args: over.args.unwrap_or(base.args),
            window: over.window.or(base.window),
            ready: over.ready.or(base.ready),
            test_id: over.test_id.or(base.test_id),
            offline: over.offline.unwrap_or(base.offline),
            ..base
        }
    }

    /// Whether a variant builds another app than the project's, which the CLI belongs to.
    pub(crate) fn has_its_own_app(&self, variant: Option<&str>) -> bool {
        self.app(variant).manifest != self.file.app.manifest
    }

    /// Whether a variant only runs the default build in another way.
    pub(crate) fn shares_the_default_build(&self, variant: &str) -> bool {
        let is_packaged = |variant| self.app(variant).engine.runs_packaged_apps();
        self.file.variant.get(variant).is_some_and(|it| it.app.is_some() && it.is_empty())
            && is_packaged(Some(variant)) == is_packaged(None)
            && !self.has_its_own_app(Some(variant))
    }

    /// Each that some test may use, the default first.
    #[cfg_attr(not(any(test, feature = "cli")), expect(dead_code))]
    pub(crate) fn engines(&self) -> Vec<Engine> {
        let mut engines = vec![self.file.app.engine];
        for engine in self.file.variant.keys().map(|name| self.app(Some(name)).engine) {
            if !engines.contains(&engine) {
                engines.push(engine);
            }
        }
        engines
    }
}

/// The checkout that holds `dir`. A project that is not under git (a fresh template, a source
/// archive) is known by its `src-tauri`, or else by its Cargo workspace.
pub(crate) fn repository_root(dir: &Path) -> &Path {
    [".git", "src-tauri", "Cargo.lock"]
        .iter()
        .find_map(|mark| dir.ancestors().find(|folder| folder.join(mark).exists()))
        .unwrap_or(dir)
}
