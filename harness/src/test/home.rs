//! The test's home, and the folders in it.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::app_dirs::AppDir;
use super::file::File;
use super::place::Place;
use crate::config::system::System;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::error::{IoContext, Result};
use crate::fixture::tree;

/// A test's private home. It is also a [`Dir`], and has all of that type's methods.
///
/// It starts with `Documents`, `Downloads` and a desktop's other folders, all empty, and with what
/// `[home] copy` names. It is removed after a pass, and kept after a failure.
///
/// The other folders are `Desktop`, `Music`, `Pictures`, `Public`, `Templates` and `Videos`.
/// Tauri's `download_dir` and similar functions find them.
#[derive(Clone, Debug)]
pub struct Home(Dir);

impl Home {
    pub(super) fn new(context: &TestContext) -> Self {
        Self(Dir(Place::home(context)))
    }

    /// The `HOME` that the test and its programs see.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) {
    /// assert_eq!(std::env::home_dir(), Some(t.home().path()));
    /// # }
    /// ```
    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }

    /// The folder that Tauri's `app_data_dir` gives the app. It is awaited because the app's
    /// identifier comes with its build; nothing is launched.
    ///
    /// By default it is named after that identifier, and is in the home's `.local/share` on Linux,
    /// `Library/Application Support` on macOS, and `AppData\Local\Temp\app-roaming` on Windows.
    ///
    /// It follows `identifier` and `appDirectoriesOverride` in the app's Tauri configuration, and
    /// `[env]`. It does not know of changes that the app makes in code, or of one launch's `env`. A
    /// folder outside the home is an error.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.home().app_data().await?.file("store.json").write_json(&json!({ "theme": "dark" }))
    /// # }
    /// ```
    #[track_caller]
    pub fn app_data(&self) -> Action<Dir> {
        self.app_dir(AppDir::DATA)
    }

    /// The folder that Tauri's `app_config_dir` gives the app. See [`app_data`](Self::app_data).
    /// By default it is in `.config` on Linux, and is the data folder on Windows and macOS.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let settings: Value = t.home().app_config().await?.file("settings.json").json()?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn app_config(&self) -> Action<Dir> {
        self.app_dir(AppDir::CONFIG)
    }

    #[track_caller]
    fn app_dir(&self, which: AppDir) -> Action<Dir> {
        let home = self.0.0.clone();
        home.context.clone().action(format!("find {which}"), move |_| async move {
            let (pair, sandbox) = (home.context.pair().await, &home.context.sandbox);
            let variable = |name: &str| sandbox.variable(name).map(PathBuf::from);
            let path =
                which.resolve(System::HOST, pair.identifier(), pair.app_directories(), variable)?;
            home.try_join(&path).map(Dir).ok_or_else(|| which.is_outside(&path))
        })
    }
}

impl Deref for Home {
    type Target = Dir;

    fn deref(&self) -> &Dir {
        &self.0
    }
}

impl AsRef<Path> for Home {
    fn as_ref(&self) -> &Path {
        self.0.path()
    }
}

/// A folder in a test's home. Nothing is read or written through a link that leads out of the home.
#[derive(Clone, Debug)]
pub struct Dir(Place);

impl Dir {
    /// The absolute path.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) {
    /// assert!(t.home().dir("Downloads").path().is_dir());
    /// # }
    /// ```
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A file in this folder, which need not exist yet.
    ///
    /// # Panics
    /// If `path` has a `..`, or is absolute and not in the home.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// let layout: Value = t.home().file("desk/layout.json").json()?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn file(&self, path: impl AsRef<Path>) -> File {
        File(self.0.join(path.as_ref()))
    }

    /// A folder in this one, which need not exist yet.
    ///
    /// # Panics
    /// As [`file`](Self::file) does.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// t.home().dir("projects/demo").file("notes.md").write("# Notes")
    /// # }
    /// ```
    #[track_caller]
    pub fn dir(&self, path: impl AsRef<Path>) -> Dir {
        Dir(self.0.join(path.as_ref()))
    }

    /// Makes this folder and those above it, if they are missing.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let project = t.home().dir("projects/empty").create()?;
    /// let app = t.app().cwd(&project).launch().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn create(&self) -> Result<Dir> {
        self.0.with("create", |path| fs::create_dir_all(path).could_not("create", path))?;
        Ok(self.clone())
    }

    /// The names in this folder, sorted. Bytes that are not UTF-8 read as U+FFFD.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// assert_eq!(t.home().dir("Downloads").list()?, ["export.csv"]);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn list(&self) -> Result<Vec<String>> {
        self.0.with("list", |path| {
            let names = fs::read_dir(path).and_then(|entries| {
                entries.map(|entry| Ok(entry?.file_name().display().to_string())).collect()
            });
            let mut names: Vec<_> = names.could_not("list", path)?;
            names.sort();
            Ok(names)
        })
    }

    /// Copies a file, or a folder with all that is in it, and returns the copy's path.
    ///
    /// `from` starts at the test crate's folder. `to` is the copy's own name in this folder; a
    /// folder is merged into one that is already there. The copies can be written to, programs
    /// stay executable, and a link is copied as what it leads to.
    ///
    /// # Panics
    /// If `to` is a path that [`file`](Self::file) refuses.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// let project = t.home().copy_in("tests/data/project", "projects/demo")?;
    /// t.home().copy_in("tests/data/layout-v1.json", "desk/layout.json")?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn copy_in(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<PathBuf> {
        let (from, to) = (self.0.context.settings.crate_dir.join(from), self.0.join(to.as_ref()));
        let place = |below: &Path| Ok(Some(to.join(below).confined()?.to_owned()));
        to.with("copy to", |path| tree::copy(&from, place).map(|()| path.to_owned()))
    }
}

impl AsRef<Path> for Dir {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}
