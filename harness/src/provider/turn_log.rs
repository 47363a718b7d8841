//! A test's real turns and its mocks, on disk beside its journal. Unlike the journal it cuts
//! nothing, and a write that fails stops the turn.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext};
use crate::journal::file_in;

const FILE_NAME: &str = "turns.v1.jsonl";

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    /// Or about to be. Nothing more is known.
    #[default]
    Sent,
    /// The wait for its reply ended with nothing to show.
    Unanswered,
    Failed,
    Proven,
}

impl State {
    pub(super) fn is_lost(self) -> bool {
        matches!(self, Self::Unanswered | Self::Failed)
    }
}

/// What binds a request to the session, the model and the reply. No text in it has a secret.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Turn {
    pub provider: String,
    /// In its test, from 1.
    pub number: usize,
    pub began: String,
    pub state: State,
    pub marker: String,
    pub request: String,
    pub problem: Option<String>,
    pub session: Option<String>,
    pub model: Option<String>,
    pub reply: Option<String>,
    /// The provider's working directory, if its transcript says.
    pub cwd: Option<Folder>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Folder {
    /// From `{home}` or `{workspace}`, if it is in one.
    pub path: String,
    /// The length of the whole path, in UTF-16 units.
    pub units: usize,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    /// It replaces an earlier one of the same number.
    Turn(Box<Turn>),
    Mock(String),
}

pub(super) fn append(evidence: &Path, line: &Line) -> Result<(), Error> {
    let path = evidence.join(FILE_NAME);
    let write = || {
        let mut file = File::options().create(true).append(true).open(&path)?;
        file.write_all((serde_json::to_string(line)? + "\n").as_bytes())?;
        if matches!(line, Line::Turn(_)) { file.sync_data() } else { io::Result::Ok(()) }
    };
    write().could_not("write", &path)
}

#[derive(Default)]
pub(crate) struct TurnLog {
    pub turns: Vec<Turn>,
    pub mocks: Vec<String>,
}

impl TurnLog {
    /// A line that a kill cut short is of a turn that was never handed out, or leaves it as it was.
    pub(crate) fn read(evidence: &Path) -> Self {
        let bytes = file_in(evidence, FILE_NAME).and_then(|(path, _)| fs::read(path).ok());
        let (text, mut turn_log) = (bytes.unwrap_or_default(), Self::default());
        for line in text.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice) {
            match line {
                Line::Mock(name) => turn_log.mocks.push(name),
                Line::Turn(turn) => match turn_log.turns.get_mut(turn.number.wrapping_sub(1)) {
                    Some(earlier) => *earlier = *turn,
                    None => turn_log.turns.push(*turn),
                },
            }
        }
        turn_log
    }
}

/// How many turns of `provider` the tests of the run in `run` have taken.
pub(crate) fn spent(run: &Path, provider: &str) -> Result<usize, Error> {
    let tests = fs::read_dir(run).could_not("read", run)?.flatten();
    let turns = tests.flat_map(|test| TurnLog::read(&test.path()).turns);
    Ok(turns.filter(|turn| turn.provider == provider).count())
}
