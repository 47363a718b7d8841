//! The script that `native-e2e terminal record` follows.
//!
//! Its author writes the expectations. The emulator only tells the recorder when the program has
//! got that far, and nothing that it shows goes into the file.

use std::collections::BTreeMap;
use std::panic::Location;
use std::path::Path;
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::read::{read_start, unusable, version};
use super::tape::Tape;
use super::{Event, Expected, Kind, LARGEST, Recording, Source};
use crate::config::file::{CommandLine, VariableName};
use crate::error::{Error, ErrorKind, Result};
use crate::paths::stays_inside;
use crate::terminal::pty::{Pty, TERM};
use crate::terminal::screen::{Detail, Size};
use crate::test::Test;
use crate::wait::{Deadline, Seen};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Script {
    #[serde(default, rename = "version", deserialize_with = "version")]
    _version: (),
    #[serde(skip)]
    id: String,
    /// With none, the script writes the output itself.
    command: Option<CommandLine>,
    /// Its first line of output goes into the recording.
    version_command: Option<CommandLine>,
    size: Option<Size>,
    #[serde(default)]
    env: BTreeMap<VariableName, String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    step: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
enum Step {
    Type(String),
    Press(String),
    Paste(String),
    Wait(String),
    Exit(i32),
    Output(String),
    Resize(Size),
    /// An `expected`, with its `name`.
    Checkpoint(Map<String, Value>),
}

fn checkpoint(table: &Map<String, Value>) -> Result<(String, Expected), String> {
    let mut expected = table.clone();
    match expected.remove("name") {
        Some(Value::String(name)) => Ok((name, Expected::of(expected.into())?)),
        _ => Err("a checkpoint needs a `name`".into()),
    }
}

impl Script {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let bytes = read_start(path)?;
        let id = path.file_stem().unwrap_or_default().display().to_string();
        Ok(Self { id, ..Self::parse(&bytes).map_err(|problem| unusable(path, problem))? })
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > LARGEST {
            return Err("it is over the limit of 8 MiB".into());
        }
        // Or a script that was saved on Windows would write other bytes.
        let text = str::from_utf8(bytes).map_err(|error| error.to_string())?.replace("\r\n", "\n");
        let script: Self = toml::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| error.to_string())?;
        if let Some(name) = script.files.keys().find(|name| !stays_inside(name)) {
            return Err(format!("the file {name:?} needs a relative path with no `.` or `..`"));
        }
        for (index, step) in script.step.iter().enumerate() {
            let problem = match (step, script.command.is_some()) {
                (Step::Checkpoint(table), _) => checkpoint(table).err(),
                (Step::Output(_), true) => {
                    Some("`output` is for a script with no `command`".into())
                }
                (Step::Resize(_), _) | (Step::Output(_), false) | (_, true) => None,
                (_, false) => {
                    Some("with no `command` there is only output, resize and checkpoint".into())
                }
            };
            problem.map_or(Ok(()), |problem| Err(format!("step {}: {problem}", index + 1)))?;
        }
        match script.step.iter().any(|step| matches!(step, Step::Checkpoint(_))) {
            true => Ok(script),
            false => Err("it has no checkpoint".into()),
        }
    }

    /// Gives the recording's file.
    pub(in crate::terminal) async fn record(&self, test: &Test) -> Result<String> {
        let size = self.size.unwrap_or(Size::USUAL);
        let (source, events) = match &self.command {
            Some(command) => self.capture(test, command, size).await?,
            None => {
                let event = |step: &Step| match step {
                    Step::Output(text) => Some(Event::Output(text.clone().into())),
                    Step::Resize(size) => Some(Event::Resize(*size)),
                    Step::Checkpoint(table) => {
                        checkpoint(table).ok().map(|(name, it)| Event::Checkpoint(name, it.into()))
                    }
                    _ => None,
                };
                let events = self.step.iter().filter_map(event).map(|event| (0.0, event));
                (Source { kind: Kind::Protocol, provenance: Map::new() }, events.collect())
            }
        };
        let secrets = test.context.sandbox.journal.secrets();
        let mut recording = Recording { id: self.id.clone(), source, size, events };
        recording.mask(secrets);
        let json = recording.to_json();
        if secrets.hidden_in_code(json.clone()) != json {
            let fix = "a recording has `*` in its place, so expect other text there";
            return Err(Error::misuse("a checkpoint holds a variable's secret", fix).into());
        }
        let unreadable =
            |problem| Error::misuse(format_args!("the recording would be refused: {problem}"), "");
        Recording::parse(json.as_bytes()).map_err(unreadable)?;
        Ok(json)
    }

    async fn capture(
        &self,
        test: &Test,
        words: &CommandLine,
        size: Size,
    ) -> Result<(Source, Vec<(f64, Event)>)> {
        for (name, text) in &self.files {
            test.home().file(name).write(text)?;
        }
        let command = |CommandLine(words): &CommandLine| {
            let command = test.command(&words[0]).args(&words[1..]);
            self.env.iter().fold(command, |command, (name, value)| command.env(&name.0, value))
        };
        let mut provenance =
            Map::from_iter([("command".into(), json!(words.0)), ("term".into(), json!(TERM[0].1))]);
        if let Some(words) = &self.version_command {
            let said = command(words).success().await?.stdout;
            provenance.insert("version".into(), json!(said.lines().next()));
        }
        let mut builder = test.pty(command(words)).size(size.cols, size.rows);
        builder.tape = Some(Tape::new());
        let pty = builder.spawn().await?;
        for (index, step) in self.step.iter().enumerate() {
            let named =
                |error: Error| anyhow::anyhow!("step {}: {}", index + 1, error.without_place());
            step.take(&pty, Deadline::after(test.context.launch_timeout())).await.map_err(named)?;
        }
        let tape = pty.running.state.lock().unwrap().1.take().expect("it was given one");
        anyhow::ensure!(
            !tape.is_full(),
            "the program wrote more than a recording holds, which is 8 MiB"
        );
        Ok((Source { kind: Kind::Pty, provenance }, tape.events))
    }
}

impl Step {
    async fn take(&self, pty: &Pty, deadline: Deadline) -> Result<(), Error> {
        let action = match self {
            Self::Type(text) => pty.type_keys(text),
            Self::Press(keys) => pty.press(keys),
            Self::Paste(text) => pty.paste(text),
            Self::Wait(text) => pty.expect_text(text),
            Self::Resize(size) => pty.resize(size.cols, size.rows),
            Self::Exit(code) => {
                let status = pty.wait_exit().within(Location::caller()).await?;
                let (program, output) =
                    (pty.running.program.clone(), pty.running.screen(Detail::Text).to_string());
                return match status.code() == Some(*code) {
                    true => Ok(()),
                    false => Err(ErrorKind::ProgramExited { program, status, output }.into()),
                };
            }
            Self::Checkpoint(table) => {
                let (name, expected) = checkpoint(table).expect("the script has been checked");
                return reach(pty, name, expected, deadline).await;
            }
            Self::Output(_) => unreachable!("the script has been checked"),
        };
        action.timeout(deadline.allowed()).within(Location::caller()).await
    }
}

/// Puts the checkpoint on the tape at a moment when it is met, and no frame is half drawn.
async fn reach(
    pty: &Pty,
    name: String,
    expected: Expected,
    deadline: Deadline,
) -> Result<(), Error> {
    let differences = Mutex::new(Vec::new());
    let look = || async {
        let has_ended = pty.running.closed().is_some();
        let (emulator, tape) = &mut *pty.running.state.lock().unwrap();
        let screen = emulator.screen(Detail::Whole);
        let mut found = expected.compare(&screen, None).differences;
        if screen.modes.synchronized_output && found.is_empty() {
            found.push("the program is in the middle of a synchronized update".into());
        }
        if found.is_empty() {
            let tape = tape.as_mut().expect("it was given one");
            tape.push(Event::Checkpoint(name.clone(), expected.clone().into()));
            return Ok(Seen::Ready(true));
        }
        *differences.lock().unwrap() = [found, vec![screen.to_string()]].concat();
        Ok(if has_ended { Seen::Ready(false) } else { Seen::Waiting(String::new()) })
    };
    match deadline.poll(look).await {
        Ok(true) => Ok(()),
        _ => Err(ErrorKind::CheckpointMissed {
            name,
            differences: differences.into_inner().unwrap(),
        }
        .into()),
    }
}
