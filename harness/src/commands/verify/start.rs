//! `native-e2e verify start`: hands the work to a daemon, and waits for its one answer.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::daemon::{self, StartRequest};
use crate::config::file::{Engine, VariableName};
use crate::error::{IoContext, Result};
use crate::os::{self, Duplex};
use crate::verify::answers::Answers;
use crate::verify::surroundings::Surroundings;

/// Build the app if need be, start an isolated instance, and give the session file once it is ready
///
/// The answer has the `session` file, the controller's `url` and `pid`, and the folders `home` and
/// `logs`. A build's progress goes to standard error. Sessions can run side by side, and do not
/// count towards `max-apps`. If the controller is killed, everything that it started ends too. The
/// home is kept after a failure.
#[derive(clap::Args, Deserialize, Serialize)]
#[group(skip)]
pub(in crate::commands) struct Args {
    /// A built app to run, in place of the project's
    ///
    /// This also works outside any project.
    #[arg(long, value_name = "PATH")]
    pub(super) app: Option<PathBuf>,
    /// A variable for the app, as NAME=VALUE
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    pub(super) env: Vec<(String, String)>,
    /// An absolute path to use as the app's home. It is never reset or deleted
    ///
    /// It is created if it is missing. It is refused if another session is using it, if it is your
    /// own home or a folder above that, or if it belongs to a test run.
    #[arg(long, value_name = "DIR")]
    pub(super) home: Option<PathBuf>,
    /// One of the configuration's variants of the app
    #[arg(long, conflicts_with = "engine")]
    pub(super) variant: Option<String>,
    /// Lend the app this provider's variables and login. It needs NATIVE_E2E_REAL_<NAME>=1 too
    ///
    /// A session has no budget and does not wait for other provider tests, so
    /// NATIVE_E2E_PREFLIGHT_ONLY=1 refuses it. A `--home` keeps a login file that it already has,
    /// but a file that replaces the linked login is moved out of it.
    #[arg(long, value_name = "NAME")]
    pub(super) provider: Option<String>,
    /// How the webview is reached [default: the configuration's]
    #[arg(long, value_parser = engine)]
    pub(super) engine: Option<Engine>,
    /// The app is ready when this CSS selector matches something visible [default: the configuration's]
    #[arg(long, value_name = "CSS")]
    pub(super) ready: Option<String>,
    #[command(flatten)]
    pub(super) surroundings: Surroundings,
    /// The session ends itself after so long with no command
    #[arg(long, default_value = "30m", value_parser = super::duration)]
    pub(super) idle: Duration,
    #[command(flatten)]
    pub(super) answers: Answers,
    /// The app's arguments
    #[arg(last = true)]
    pub(super) args: Vec<String>,
}

fn variable(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((VariableName::try_from(name.to_owned())?.0, value.to_owned()))
}

fn engine(name: &str) -> serde_json::Result<Engine> {
    serde_json::from_value(name.into())
}

/// A session that was started `tied` ends when this is dropped, or this process dies.
#[cfg_attr(not(feature = "mcp"), allow(dead_code))]
pub(in crate::commands) struct Tie {
    link: Duplex,
    daemon: Child,
}

#[cfg(feature = "mcp")]
impl Tie {
    /// Whether the session is still there.
    pub(in crate::commands) fn holds(&mut self) -> bool {
        matches!(self.daemon.try_wait(), Ok(None))
    }

    /// Gives the process that is the last of the session to end.
    pub(in crate::commands) fn cut(self) -> Child {
        drop(self.link);
        self.daemon
    }
}

impl Args {
    pub(in crate::commands) fn start(self, dir: &Path, tied: bool) -> Result<(Value, Tie)> {
        // Not as arguments, which would show the variables to all for as long as the session runs.
        let request =
            serde_json::to_string(&StartRequest { args: self, dir: dir.to_owned(), tied })?;
        let (mut link, theirs) = Duplex::pair()?;
        let mut daemon = os::outlive_the_terminal(&mut Command::new(os::own_program()))
            .arg(daemon::FLAG)
            .stdin(os::link_as_stdin(theirs))
            .stdout(Stdio::null())
            .spawn()
            .could_not("start a session from", os::own_program())?;
        let mut line = String::new();
        link.write_all((request + "\n").as_bytes())?;
        BufReader::new(&link).read_line(&mut line)?;
        let Ok(answer) = line.parse::<Value>() else {
            anyhow::bail!("the session's process ended ({}) before it was ready", daemon.wait()?)
        };
        if answer["ok"] != true {
            daemon.wait()?;
        }
        Ok((answer, Tie { link, daemon }))
    }
}
