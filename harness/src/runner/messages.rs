//! What the runner and a test's process say to each other: one line of JSON at a time.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::builtin::Builtin;
use super::problem::Problem;
use crate::artifact::FrozenPair;
use crate::config::vars::Watch;
use crate::context::{Permit, Settings};
use crate::desktop::display::HostDisplay;
use crate::fixture::script::RealNames;
use crate::os::{Duplex, Environment};
use crate::provider::grant::Grant;
use crate::sandbox::dirs::SandboxDirs;
use crate::secrets::{Secret, Secrets};

/// The runner's first message: all that the test's process knows of the outside.
#[derive(Deserialize, Serialize)]
pub(super) struct Plan {
    pub name: String,
    pub builtin: Option<Builtin>,
    pub dirs: SandboxDirs,
    pub evidence: PathBuf,
    /// Not so under a debugger.
    pub supervised: bool,
    /// For the programs that the test starts.
    pub env: Vec<[Text; 2]>,
    /// Each side adds to its own: the test as it meets them, and the runner as it is told.
    pub secrets: Secrets,
    pub settings: Settings,
    pub grant: Option<Grant>,
    pub real_names: RealNames,
    pub watch: Option<Watch>,
    pub host_display: Option<HostDisplay>,
    pub open_ports: bool,
}

impl Plan {
    pub(super) fn environment(&self) -> Environment {
        self.env.iter().map(|[name, value]| (name.into(), value.into())).collect()
    }
}

/// serde writes an `OsString` as a number for each byte, which takes many times as long as text.
#[derive(Deserialize, Serialize)]
pub(super) enum Text {
    Unicode(String),
    Other(OsString),
}

impl From<OsString> for Text {
    fn from(text: OsString) -> Self {
        text.into_string().map_or_else(Self::Other, Self::Unicode)
    }
}

impl From<&Text> for OsString {
    fn from(text: &Text) -> Self {
        match text {
            Text::Unicode(text) => text.into(),
            Text::Other(text) => text.clone(),
        }
    }
}

#[derive(Deserialize, Serialize)]
pub(super) enum ToTest {
    Pair(FrozenPair),
    Permit(Permit),
    Turn,
    /// The answer to `Secret`.
    Hidden,
    /// Keep what evidence there is, and end.
    TimeUp,
    /// Ctrl-C: run the cleanups, and exit. It can come at any time, from another thread.
    Interrupt,
    /// The person has seen enough.
    Close,
    /// The answer to `Ended`. The link cannot just close: the supervisor takes that for our death.
    Goodbye,
}

#[derive(Deserialize, Serialize)]
pub(super) enum ToRunner {
    NeedPair,
    NeedPermit,
    NeedTurn,
    Secret(Secret),
    /// In watch mode: the test pauses here.
    Step(String),
    /// In watch mode: the body has ended, and the app is still open. With what went wrong.
    Holding(Option<String>),
    /// A controller serves this session file.
    Paused(PathBuf),
    Resumed,
    /// A cleanup starts, and has time of its own.
    CleaningUp,
    /// What went wrong after the body, which fails the test however that ended.
    Afterwards(String),
    Ended(Ending),
}

/// How a test's body ended. What that means for the test is the runner's to say.
#[derive(Deserialize, Serialize)]
pub(super) enum Ending {
    Returned,
    Failed(Problem),
    /// It failed for want of something on this machine, which no `fails(…)` excuses.
    Unequipped(String),
    Panicked {
        panic: Problem,
        at: String,
    },
    /// By something that the body did not notice, such as a crash of the app. It may still be running.
    Interrupted(Problem),
    TimedOut,
}

impl Ending {
    /// Whether the body failed by itself, and so has ended.
    pub(super) fn is_the_bodys(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Panicked { .. })
    }

    pub(super) fn problem(&self) -> Option<String> {
        match self {
            Self::Returned => None,
            Self::Interrupted(problem) | Self::Failed(problem) => Some(problem.message.clone()),
            Self::Unequipped(message) => Some(message.clone()),
            Self::Panicked { panic, at } => Some(format!("{at}: {}", panic.message)),
            Self::TimedOut => Some("the test timed out".into()),
        }
    }
}

pub(super) fn send(mut link: &Duplex, message: &impl Serialize) -> io::Result<()> {
    link.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

pub(super) enum Received<T> {
    Message(T),
    Nothing,
    Closed,
}

pub(super) struct Receiver {
    reader: BufReader<Duplex>,
    /// A time-out can come in the middle of a line.
    line: Vec<u8>,
}

impl Receiver {
    pub(super) fn new(link: &Duplex) -> io::Result<Self> {
        Ok(Self { reader: BufReader::new(link.try_clone()?), line: Vec::new() })
    }

    pub(super) fn next<T: DeserializeOwned>(&mut self, within: Option<Duration>) -> Received<T> {
        // The system takes a time-out of zero as an error.
        let within = within.map(|time| time.max(Duration::from_micros(1)));
        // macOS refuses this once the other end has closed. What that sent is still to be read,
        // and no read blocks then.
        let _ = self.reader.get_ref().set_read_timeout(within);
        match self.reader.read_until(b'\n', &mut self.line) {
            Err(error)
                if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) =>
            {
                Received::Nothing
            }
            _ => serde_json::from_slice(&std::mem::take(&mut self.line))
                .map_or(Received::Closed, Received::Message),
        }
    }
}
