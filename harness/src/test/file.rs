//! A file in the test's home.

use std::fs;
use std::path::Path;
use std::time::Duration;

use once_cell::unsync::OnceCell;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::place::Place;
use super::waiting::{Wait, show_error};
use crate::error::{Error, IoContext, Result, decode, excerpt};
use crate::matcher::{Matcher, Span};
use crate::wait::Seen;

/// A file in a test's home. Nothing is read or written through a link that leads out of the home.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # fn example(t: &Test) -> Result {
/// let layout = t.home().file("desk/layout.json");
/// layout.write_json(&json!({ "version": 1 }))?;
/// assert_eq!(layout.json::<Value>()?["version"], 1);
/// layout.write("{ broken")?;
/// assert_eq!(layout.bytes()?, b"{ broken");
/// assert_eq!(layout.text()?, "{ broken");
/// assert!(layout.path().is_file());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct File(pub(super) Place);

impl File {
    /// The absolute path.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// println!("{}", t.home().file("desk/layout.json").path().display());
    /// # Ok(()) }
    /// ```
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Replaces the file's contents, and makes its folders if they are missing.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.home().file("desk/layout.json").write("{ broken")?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn write(&self, contents: impl AsRef<[u8]>) -> Result {
        self.0.with("write", |path| write(path, contents.as_ref()))
    }

    /// Replaces the file's contents with `value` as JSON.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.home().file("desk/layout.json").write_json(&json!({ "view": "list" }))?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn write_json(&self, value: &impl Serialize) -> Result {
        self.0.with("write", |path| {
            write(path, &serde_json::to_vec_pretty(value).could_not("write", path)?)
        })
    }

    /// The file's contents.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// assert!(t.home().file("Downloads/export.zip").bytes()?.starts_with(b"PK"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.0.with("read", |path| fs::read(path).could_not("read", path))
    }

    /// The file's contents as UTF-8, without a byte order mark.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// assert!(t.home().file("desk.log").text()?.contains("started"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn text(&self) -> Result<String> {
        self.0.with("read", read_text)
    }

    /// The file's contents, deserialized from JSON.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let layout: Value = t.home().file("desk/layout.json").json()?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        self.0.with("read", |path| decode(&read_text(path)?))
    }

    /// Each line that is not blank, deserialized from JSON. An error names its line.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let events: Vec<Value> = t.home().file("desk/events.jsonl").json_lines()?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn json_lines<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.0.with("read", |path| {
            let text = read_text(path)?;
            let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
            let read = |(line, number): (&str, usize)| {
                decode(line).map_err(|error| {
                    Error::unexpected(format_args!("in line {number}, {}", error.kind()), "")
                })
            };
            lines.map(read).collect()
        })
    }

    /// Whether there is a file or a folder at this path now.
    ///
    /// # Panics
    /// If the system will not tell, as when a folder above it may not be read.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// assert!(!t.home().file("desk/layout.json").exists());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn exists(&self) -> bool {
        match self.path().try_exists() {
            Ok(exists) => exists,
            Err(error) if error.kind() == std::io::ErrorKind::NotADirectory => false,
            Err(error) => self
                .0
                .context
                .refuse(format_args!("could not find {}: {error}", self.path().display())),
        }
    }

    /// Deletes the file. It is an error if there is none.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.home().file("desk/layout.json").remove()
    /// # }
    /// ```
    #[track_caller]
    pub fn remove(&self) -> Result {
        self.0.with("remove", |path| fs::remove_file(path).could_not("remove", path))
    }

    /// Waits until the file is there and contains `text`, and returns all that it holds. For a
    /// [`Matcher`], `exactly`, `^` and `$` are about the whole file.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let log = t.home().file("desk.log").wait_text("saved 3 notes").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_text(&self, text: impl Into<Matcher>) -> Wait<'static, String> {
        let (place, text) = (self.0.clone(), text.into());
        let what = self.0.describe(&format!("wait for {text:?} in"));
        let look = async move || -> Result<String> { Ok(read_text(place.confined()?)?) };
        let (wanted, mut last) = (OnceCell::new(), None);
        Wait::new(&self.0.context, what, Duration::ZERO, look, move |found, _| {
            let wanted = wanted.get_or_try_init(|| text.search_for_something(Span::Whole))?;
            Ok(match found {
                Ok(held) if wanted.matches(&held) => Seen::Ready(held),
                Ok(held) => {
                    let seen = format!("{:?}{}", excerpt(&held), wanted.difference(&held));
                    Seen::Waiting(last.insert(seen).clone())
                }
                Err(error) => Seen::Waiting(show_error(last.as_deref(), &error)),
            })
        })
    }

    /// Waits until the file holds JSON that `accept` takes, and returns it. A file that is missing,
    /// half written or not yet a `T` is waited out, and a time-out shows what it held last.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let layout = t.home().file("desk/layout.json");
    /// layout.wait_json(|layout: &Value| layout["view"] == "list").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_json<'a, T: DeserializeOwned + 'a>(
        &self,
        mut accept: impl FnMut(&T) -> bool + 'a,
    ) -> Wait<'a, T> {
        let place = self.0.clone();
        let look = async move || -> Result<(T, String)> {
            let text = read_text(place.confined()?)?;
            Ok((decode(&text)?, text))
        };
        let (what, mut last) = (self.0.describe("wait for JSON in"), None);
        Wait::new(&self.0.context, what, Duration::ZERO, look, move |found, _| {
            Ok(match found {
                Ok((value, _)) if accept(&value) => Seen::Ready(value),
                Ok((_, text)) => Seen::Waiting(last.insert(excerpt(text.trim())).clone()),
                Err(error) => Seen::Waiting(show_error(last.as_deref(), &error)),
            })
        })
    }

    /// Runs one query on this SQLite database, and deserializes its rows. Needs the feature `sqlite`.
    ///
    /// A row is a struct or a [`Value`](serde_json::Value) by column names, a tuple by position, or
    /// its only column. `params` is `()`, a tuple or an array for `?`, or an object for `:name`.
    ///
    /// The query runs on a private copy of all that is committed, write-ahead log included. So it
    /// takes no lock that the app could meet, and leaves no file beside the database. A statement
    /// that writes is refused, as is a file over 256 MiB.
    ///
    /// 0 and 1 can be read as a `bool`, text as an enum, and a blob as a `Vec<u8>`.
    ///
    /// It works while the app runs and after a kill, and each query reads the whole file. With a
    /// `journal_mode` of `OFF` or `MEMORY`, the copy can catch a transaction half written. An
    /// encrypted database, or a table that needs an extension, cannot be read. Any rusqlite from
    /// 0.32 to 0.44 will do, so Cargo can use the one that your workspace already has.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # fn example(t: &Test) -> Result {
    /// let database = t.home().file("desk/state.db");
    /// let agents: Vec<(i64, String)> =
    ///     database.sqlite("SELECT id, name FROM agents WHERE provider = ?", ["mock"])?;
    /// assert_eq!(database.sqlite::<u32>("SELECT count(*) FROM messages", ())?, [0]);
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "sqlite")]
    #[track_caller]
    pub fn sqlite<T: DeserializeOwned>(&self, sql: &str, params: impl Serialize) -> Result<Vec<T>> {
        self.0
            .with("query", |path| crate::fixture::sqlite::query(&self.0.context, path, sql, params))
    }
}

impl AsRef<Path> for File {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}

fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).and_then(|()| fs::write(path, contents)).could_not("write", path)
}

fn read_text(path: &Path) -> Result<String, Error> {
    let text = fs::read_to_string(path).could_not("read", path)?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
