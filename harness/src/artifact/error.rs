//! Why there is no app to test. The text is what the test's failure shows.

use std::path::PathBuf;
use std::process::ExitStatus;

use crate::config::ConfigError;
use crate::config::spelling::did_you_mean;
use crate::error::{hint, note};
use crate::os::metadata;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ArtifactError {
    #[error(
        "found no Tauri app in {}{}{}",
        root.display(),
        note("wanted", "a Cargo.toml beside tauri.conf.json, tauri.conf.json5 or Tauri.toml"),
        hint("name the app's Cargo.toml as `[app] manifest` in native-e2e.toml")
    )]
    NoApp { root: PathBuf },

    #[error(
        "found {} Tauri apps{}{}",
        manifests.len(),
        note("apps", lines(manifests)),
        hint("name one as `[app] manifest` in native-e2e.toml")
    )]
    SeveralApps { manifests: Vec<PathBuf> },

    /// A setting leads to a path that cannot serve.
    #[error("{setting} names {}, which {flaw}{}", path.display(), hint(flaw.fix()))]
    Unusable { setting: String, path: PathBuf, flaw: PathProblem },

    #[error("{} cannot be frozen: {problem}{}", path.display(), hint("bundle the app again"))]
    BadBundle { path: PathBuf, problem: String },

    #[cfg(not(any(test, target_os = "macos")))]
    #[error(
        "{} is a bundle for macOS{}",
        path.display(),
        hint("name a build of the app for this system")
    )]
    ForeignBundle { path: PathBuf },

    #[error("{origin} is not a valid Tauri configuration: {problem}")]
    TauriConfig { origin: String, problem: String },

    #[error(
        "native-e2e.toml sets `{set}` without `{unset}`{}",
        hint("`command` builds the app, and `artifact` is the executable that it leaves")
    )]
    HalfCommand { set: &'static str, unset: &'static str },

    #[error(
        "the `{engine}` engine needs the path of the app's executable{}",
        hint("set `artifact` under `[build]`, with the `command` that packages the app")
    )]
    NoPackagedApp { engine: &'static str },

    #[error(
        "neither the app's workspace nor the tests' has a package `{package}`{}",
        did_you_mean(nearest.as_deref())
    )]
    UnknownPackage { package: String, nearest: Option<String> },

    #[error(
        "{} has no one executable to run{}{}",
        manifest.display(),
        note("has", if binaries.is_empty() { "none".to_owned() } else { binaries.join(", ") }),
        hint("it must be a package with one binary, or with `default-run` in `[package]`")
    )]
    NoBinary { manifest: PathBuf, binaries: Vec<String> },

    #[error(
        "`{command}` failed ({status}){}{}{}",
        note("in", dir.display()),
        note("output", output),
        note("log", log.display())
    )]
    Failed { command: String, dir: PathBuf, status: ExitStatus, output: String, log: PathBuf },

    #[error(
        "could not read what `{command}` printed: {problem}{}",
        hint(
            "check that `cargo` on PATH is Cargo itself, or a wrapper that leaves its output alone"
        )
    )]
    CargoOutput { command: &'static str, problem: String },

    #[error(
        "the app declares `{pattern}`, which matches no file{}{}",
        note("in", dir.display()),
        hint("make it in `[build] before`, or take it out of Tauri's configuration")
    )]
    MissingResource { pattern: String, dir: PathBuf },

    #[error(
        "{variable} is set, but no app goes with it, and nothing is built beside a prebuilt CLI{}",
        hint(format_args!("set {app} too, or {skip_build}=1 to pair it with the last build"))
    )]
    CliAlone { variable: String, app: String, skip_build: String },

    #[error("{variable} names {}, but the CLI is called `{name}` here", path.display())]
    CliName { variable: String, path: PathBuf, name: String },

    #[error(
        "{} does not package the CLI `{name}`{}{}",
        app.display(),
        note("wanted", format_args!("bin/{name} or resources/bin/{name} among its resources")),
        hint(fix)
    )]
    CliNotPackaged { app: PathBuf, name: String, fix: String },

    #[error(
        "the CLI is not the one that the app packages{}{}{}",
        note("CLI", format_args!("{} (from {setting})", cli.display())),
        note("packaged", packaged.display()),
        hint("take both from one build; `[cli] stage` is where a build puts the CLI for the app")
    )]
    CliMismatch { setting: String, cli: PathBuf, packaged: PathBuf },

    #[error(
        "the app packages two different CLIs{}{}",
        note("copies", lines(copies)),
        hint("remove the one that an earlier build left behind")
    )]
    CliConflict { copies: [PathBuf; 2] },

    #[error(
        "{variable} is set, but there is no earlier build of {} with these settings{}",
        describe(variant),
        hint(format_args!("run once without {variable}"))
    )]
    NoLastBuild { variable: String, variant: Option<String> },

    #[error(
        "the test needs {}, but {variable} names {}, which does not hold it{}",
        describe(variant),
        path.display(),
        hint("freeze each build that the tests need into one folder with `native-e2e freeze`, \
              and name that folder")
    )]
    WrongVariant { variable: String, path: PathBuf, variant: Option<String> },

    #[error("{} cannot be used: {problem}{}", path.display(), hint("freeze the pair again"))]
    BadManifest { path: PathBuf, problem: String },

    #[error(
        "{} changed while it was being frozen{}",
        path.display(),
        hint("let the other build finish, and run again")
    )]
    Changed { path: PathBuf },

    #[error(
        "{} is in the way, and is not as native-e2e wrote it{}",
        path.display(),
        hint("move it, or choose another folder; nothing was changed")
    )]
    Occupied { path: PathBuf },

    #[error(
        "could not record the build: {source}{}",
        hint("rename the folder or file of the project whose name is not UTF-8")
    )]
    Unrecordable { source: serde_json::Error },

    /// What an earlier test of this run was told.
    #[error("{message}")]
    Remembered { message: String },

    #[error(transparent)]
    Config(#[from] ConfigError),

    #[error(transparent)]
    System(#[from] crate::error::Error),
}

/// What is wrong with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum PathProblem {
    #[error("does not exist")]
    Missing,
    #[error("is an empty file")]
    Empty,
    #[error("is a directory")]
    Directory,
    #[error("is not a directory")]
    NotDirectory,
    #[error("is not a regular file")]
    NotRegular,
    #[error("is not executable")]
    NotExecutable,
    #[error("is missing, or has changed since it was frozen")]
    Altered,
}

impl PathProblem {
    fn fix(self) -> &'static str {
        match self {
            Self::Missing | Self::NotDirectory => {
                "a relative path starts at the repository's root in a variable, \
                 and at the file's own folder in a file"
            }
            Self::Empty => "build or download it again",
            Self::Directory | Self::NotRegular => "it must be the file itself",
            Self::NotExecutable => "`chmod +x` it; zip files and CI uploads drop that bit",
            Self::Altered => "freeze the pair again",
        }
    }

    pub(super) fn at(self, setting: &str, path: impl Into<PathBuf>) -> ArtifactError {
        ArtifactError::Unusable { setting: setting.to_owned(), path: path.into(), flaw: self }
    }
}

impl ArtifactError {
    /// Whether it says nothing about the app, so that the next test should try again.
    pub(super) fn is_interruption(&self) -> bool {
        match self {
            Self::Failed { status, .. } => metadata::was_interrupted(*status),
            other => matches!(other, Self::Changed { .. }),
        }
    }
}

fn lines(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join("\n")
}

pub(super) fn describe(variant: &Option<String>) -> String {
    variant.as_ref().map_or("the default variant".to_owned(), |name| format!("variant `{name}`"))
}
