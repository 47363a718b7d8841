//! The test's home, and the files in it.

use std::fs;
use std::panic::Location;
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::app::stage::Stage;
use crate::error::{Error, IoContext, Result, decode};

/// A test's private home. It is removed after a pass, and kept after a failure.
#[derive(Clone)]
pub struct Home {
    stage: Stage,
}

impl Home {
    pub(super) fn new(stage: &Stage) -> Self {
        Self { stage: stage.clone() }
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
        self.stage.sandbox.world.home.clone()
    }

    /// A file in the home, which need not exist yet.
    ///
    /// # Panics
    /// If `path` leads out of the home.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// let layout: Value = t.home().file("desk/layout.json").json()?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn file(&self, path: impl AsRef<Path>) -> File {
        let (home, path) = (self.path(), path.as_ref());
        let whole = home.join(path);
        let inside = whole
            .strip_prefix(&home)
            .is_ok_and(|rest| rest.components().all(|part| part != Component::ParentDir));
        assert!(
            inside,
            "{} is outside the test's home; give a relative path with no `..`",
            path.display()
        );
        File { path: whole }
    }
}

/// A file in a test's home.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # fn example(t: &Test) -> Result {
/// let layout = t.home().file("desk/layout.json");
/// layout.write_json(&json!({ "version": 1 }))?;
/// assert_eq!(layout.json::<Value>()?["version"], 1);
/// layout.write("{ broken")?;
/// assert_eq!(layout.bytes()?, b"{ broken");
/// assert!(layout.path().is_file());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct File {
    path: PathBuf,
}

impl File {
    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the file's contents, and makes its folders if they are missing.
    #[track_caller]
    pub fn write(&self, contents: impl AsRef<[u8]>) -> Result {
        let folder = self.path.parent().unwrap_or(&self.path);
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&self.path, contents));
        self.blame("write", written.could_not("write", &self.path))
    }

    /// Replaces the file's contents with `value` as JSON.
    #[track_caller]
    pub fn write_json(&self, value: &impl Serialize) -> Result {
        self.write(
            self.blame("write", serde_json::to_vec_pretty(value).could_not("write", &self.path))?,
        )
    }

    /// The file's contents.
    #[track_caller]
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.blame("read", fs::read(&self.path).could_not("read", &self.path))
    }

    /// The file's contents, deserialized from JSON.
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let text = fs::read_to_string(&self.path).could_not("read", &self.path);
        self.blame("read", text.and_then(|text| decode(text.trim_start_matches('\u{feff}'))))
    }

    #[track_caller]
    fn blame<T>(&self, verb: &str, result: Result<T, Error>) -> Result<T> {
        let (name, at) = (self.path.file_name().unwrap_or_default().display(), Location::caller());
        Ok(result.map_err(|error| error.during(format_args!("{verb} {name}"), at))?)
    }
}

impl AsRef<Path> for File {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}
