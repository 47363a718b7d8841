//! The session file: how to reach a controller, and afterwards how it ended.

use std::fs;
use std::io::Read;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, IoContext};
use crate::os::{self, ProcessId};
use crate::run::files::write_json;
use crate::run::lock::Lock;

/// Of this file, of the steps beside it, and of the requests that its controller takes.
pub(super) const VERSION: u32 = 1;

const FILE_NAME: &str = "session.json";
const LARGEST: u64 = 1 << 20;

/// How many sessions that have ended keep their file.
const KEPT: usize = 20;

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Running,
    Stopped,
    /// It had no command for too long.
    Idle,
    Failed,
}

/// Not `Debug`, so that the token cannot slip into a log.
#[derive(Deserialize, Serialize)]
pub(crate) struct Session {
    pub(super) version: u32,
    pub state: State,
    /// Why it failed.
    pub message: Option<String>,
    pub url: String,
    /// Removed when the session ends.
    pub token: Option<String>,
    pub controller: ProcessId,
    /// The process that outlives all the session's others. A paused test has none.
    #[serde(rename = "keeper")]
    pub daemon: Option<ProcessId>,
    /// Where the test is paused.
    pub paused_at: Option<String>,
    /// What `verify start` was given.
    pub variant: Option<String>,
    pub home: PathBuf,
    pub logs: PathBuf,
    pub started: String,
}

impl Session {
    /// Returns the new file's path.
    pub(super) fn create(&self, folder: &Path) -> Result<PathBuf, Error> {
        let make = || {
            os::create_private_dir(folder)?;
            // A target directory need not be ignored, and a token must never be committed.
            fs::write(folder.join(".gitignore"), "*\n")?;
            dunce::canonicalize(tempfile::Builder::new().prefix("").tempdir_in(folder)?.keep())
        };
        let path = make().could_not("create a folder in", folder)?.join(FILE_NAME);
        write_json(&path, self)?;
        let ended = Self::all(folder).into_iter().filter(|(_, it)| it.state != State::Running);
        for (old, _) in ended.rev().skip(KEPT) {
            let _ = os::remove_tree(old.parent().expect("it is in its folder"));
        }
        Ok(path)
    }

    /// A session whose processes went without a word reads as failed.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let mut session = Self::stored(path)?;
        if session.state == State::Running
            && !session.daemon.unwrap_or(session.controller).is_alive()
        {
            // It may have had its say since we read.
            session = Self::stored(path)?;
            if session.state == State::Running {
                (session.state, session.message) = (State::Failed, Some("it was killed".into()));
            }
        }
        Ok(session)
    }

    fn stored(path: &Path) -> Result<Self, Error> {
        let wrong = |problem: &dyn std::fmt::Display| {
            let problem = format!("{} is not a session file: {problem}", path.display());
            Error::misuse(
                problem,
                "give the `session` that `verify start` or `verify list` printed",
            )
        };
        // Opening a pipe would wait for ever.
        if !fs::metadata(path).map_err(|error| wrong(&error))?.is_file() {
            return Err(wrong(&"it is no file"));
        }
        let mut text = String::new();
        let file = fs::File::open(path).could_not("open", path)?;
        file.take(LARGEST).read_to_string(&mut text).map_err(|error| wrong(&error))?;
        let json: Value = text.trim_start_matches('\u{feff}').parse().map_err(|it| wrong(&it))?;
        if json["version"] != VERSION {
            return Err(wrong(&format_args!("its version is {}, not {VERSION}", json["version"])));
        }
        serde_json::from_value(json).map_err(|error| wrong(&error))
    }

    /// Oldest first.
    pub(crate) fn all(folder: &Path) -> Vec<(PathBuf, Self)> {
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        let files =
            files.filter_map(|entry| dunce::canonicalize(entry.path().join(FILE_NAME)).ok());
        let mut all: Vec<_> =
            files.filter_map(|path| Self::read(&path).ok().map(|it| (path, it))).collect();
        all.sort_by(|(_, a), (_, b)| a.started.cmp(&b.started));
        all
    }

    /// The first ending stands, unless a failure follows it.
    pub(crate) fn end(path: &Path, state: State, message: Option<String>) -> Result<Self, Error> {
        let _turn = Lock::acquire(&path.with_extension("lock"))?;
        let mut session = Self::read(path)?;
        if session.state == State::Running || state == State::Failed {
            (session.state, session.message) = (state, message);
        }
        session.token = None;
        write_json(path, &session)?;
        Ok(session)
    }

    /// The token goes to this machine only, whatever the file says.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) fn address(&self) -> Option<SocketAddr> {
        let address: SocketAddr = self.url.strip_prefix("http://")?.parse().ok()?;
        address.ip().is_loopback().then_some(address)
    }

    /// All that may be printed.
    pub(crate) fn summary(&self, path: &Path) -> Value {
        let mut summary = json!({
            "session": path.display().to_string(),
            "state": self.state,
            "message": self.message,
            "url": self.url,
            "pid": self.controller.pid,
            "paused_at": self.paused_at,
            "variant": self.variant,
            "home": self.home,
            "logs": self.logs,
            "started": self.started,
        });
        summary.as_object_mut().expect("it is one").retain(|_, value| !value.is_null());
        summary
    }
}
