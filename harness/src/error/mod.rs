//! The errors that a test can meet.

mod driver;
mod kind;
mod text;

use std::fmt::{self, Display};
use std::io;
use std::panic::Location;
use std::path::Path;

use serde::de::DeserializeOwned;

pub use self::driver::DriverError;
pub(crate) use self::kind::EMBEDDED_IS_LATE;
pub use self::kind::ErrorKind;
pub(crate) use self::text::{excerpt, hint, last_lines, note, printable};

/// What a test returns. `?` takes any error; ours are found with `downcast_ref::<Error>()`.
pub type Result<T = (), E = anyhow::Error> = std::result::Result<T, E>;

/// A failure in the harness: its cause, what the test was doing, and on which line.
///
/// ```no_run
/// # use native_e2e::{prelude::*, Error, ErrorKind};
/// # async fn example(app: App) {
/// let error = app.css("#missing").click().await.unwrap_err();
/// let cause = error.downcast_ref::<Error>().map(Error::kind);
/// assert!(matches!(cause, Some(ErrorKind::Timeout { .. })));
/// # }
/// ```
#[derive(Debug)]
pub struct Error {
    kind: Box<ErrorKind>,
    during: Option<(String, &'static Location<'static>)>,
    /// The native dialogs and menus that were open at a time-out.
    in_the_way: String,
}

impl Error {
    /// The cause.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(error: native_e2e::Error) -> Result {
    /// assert!(matches!(error.kind(), native_e2e::ErrorKind::Timeout { .. }));
    /// # Ok(()) }
    /// ```
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    pub(crate) fn misuse(problem: impl Display, fix: impl Display) -> Self {
        ErrorKind::Misuse { problem: problem.to_string(), fix: fix.to_string() }.into()
    }

    pub(crate) fn unexpected(problem: impl Display, fix: impl Display) -> Self {
        ErrorKind::Unexpected { problem: problem.to_string(), fix: fix.to_string() }.into()
    }

    /// Adds to a time-out what may explain it.
    pub(crate) fn blocked_by(mut self, obstacles: impl FnOnce() -> String) -> Self {
        if matches!(*self.kind, ErrorKind::Timeout { .. }) && self.in_the_way.is_empty() {
            self.in_the_way = obstacles();
        }
        self
    }

    /// The message for a session, whose calls are on no line of the person's.
    pub(crate) fn without_place(&self) -> String {
        let message = self.to_string();
        let place = self.during.as_ref().map(|(_, at)| format!("{}:{}: ", at.file(), at.line()));
        message[place.map_or(0, |place| place.len())..].to_owned()
    }

    /// Names the test's own call. An inner call that already has one keeps it.
    pub(crate) fn during(mut self, what: impl Display, at: &'static Location<'static>) -> Self {
        self.during.get_or_insert_with(|| (what.to_string(), at));
        self
    }
}

impl<K: Into<ErrorKind>> From<K> for Error {
    fn from(kind: K) -> Self {
        Self { kind: Box::new(kind.into()), during: None, in_the_way: String::new() }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((what, at)) = &self.during {
            let timed_out = matches!(*self.kind, ErrorKind::Timeout { .. });
            let verdict = if timed_out { "" } else { "failed: " };
            write!(f, "{}:{}: {what} {verdict}", at.file(), at.line())?;
        }
        write!(f, "{}{}", self.kind, note("blocking", &self.in_the_way))
    }
}

// No `source`: the message already holds it, ahead of the notes, and anyhow would print it twice.
impl std::error::Error for Error {}

/// Adds the path and the attempt to an error of the operating system.
pub(crate) trait IoContext<T> {
    /// Reads as "could not `verb` `path`".
    fn could_not(self, verb: &'static str, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn could_not(self, verb: &'static str, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|source| {
            ErrorKind::Io { verb, path: path.as_ref().to_owned(), source: source.into() }.into()
        })
    }
}

/// Reads JSON as `T`; the error shows the value that did not fit.
pub(crate) fn decode<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|source| {
        ErrorKind::Decode { into: std::any::type_name::<T>(), value: json.to_owned(), source }
            .into()
    })
}

/// What a caught panic said.
pub(crate) fn panic_text(payload: &(dyn std::any::Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic with no message")
}
