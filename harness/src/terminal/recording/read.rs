//! Reading a recording. Every complaint about an event names it.
//!
//! A recording has `schemaVersion`, `id`, `source`, `cols`, `rows` and `events`, and `source.kind`
//! is `pty` or `protocol`. Each event has a `type`, and an `atMs` that never decreases and is not
//! waited for. An `output` has base64 `data`, an `input` has text `data` that is never executed, a
//! `resize` has `cols` and `rows`, and a `checkpoint` has `name` and `expected`.
//!
//! A file needs a checkpoint. It may have 8 MiB, and 1,000 resizes and checkpoints together.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Event, Expected, LARGEST, MOST_STOPS, Recording, Source, VERSION};
use crate::error::{Error, ErrorKind, IoContext, excerpt};
use crate::terminal::screen::Size;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(rename = "schemaVersion", deserialize_with = "version")]
    _version: (),
    id: String,
    source: Source,
    cols: i64,
    rows: i64,
    #[serde(deserialize_with = "events")]
    events: Vec<(f64, Event)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredEvent {
    at_ms: f64,
    #[serde(rename = "type")]
    kind: String,
    data: Option<String>,
    cols: Option<i64>,
    rows: Option<i64>,
    name: Option<String>,
    expected: Option<Value>,
}

/// At most one byte more than a file of ours may have.
pub(super) fn read_start(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(LARGEST as u64 + 1).read_to_end(&mut bytes));
    read.could_not("read", path).map(|_| bytes)
}

pub(super) fn unusable(path: &Path, problem: impl fmt::Display) -> Error {
    ErrorKind::BadRecording { path: path.to_owned(), problem: excerpt(problem) }.into()
}

impl Recording {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&read_start(path)?).map_err(|problem| unusable(path, problem))
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let stored =
            serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        let stored: Result<Stored, _> = stored.map_err(|error| error.to_string());
        if bytes.len() > LARGEST {
            let problem = stored.err().unwrap_or_default();
            return Err(match problem.split_once(": EOF while parsing") {
                Some((event, _)) => format!("{event}: the file passes its limit of 8 MiB here"),
                None => "it is over the limit of 8 MiB".into(),
            });
        }
        let Stored { id, source, cols, rows, events, .. } = stored?;
        if !events.iter().any(|(_, event)| matches!(event, Event::Checkpoint(..))) {
            return Err("it has no checkpoint, so a replay would check nothing".into());
        }
        Ok(Self { id, source, size: Size::new(cols, rows)?, events })
    }
}

pub(super) fn version<'de, D: Deserializer<'de>>(from: D) -> Result<(), D::Error> {
    match u64::deserialize(from)? {
        VERSION => Ok(()),
        other => {
            Err(de::Error::custom(format!("this release reads version {VERSION}, not {other}")))
        }
    }
}

fn events<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(f64, Event)>, D::Error> {
    struct List;

    impl<'de> Visitor<'de> for List {
        type Value = Vec<(f64, Event)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list of events")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let (mut events, mut stops) = (Self::Value::new(), 0);
            loop {
                let index = events.len();
                let named =
                    |problem: String| de::Error::custom(format!("event {index}: {problem}"));
                let next =
                    list.next_element::<StoredEvent>().map_err(|error| named(error.to_string()));
                let Some(stored) = next? else { return Ok(events) };
                let (at, before) = (stored.at_ms, events.last().map_or(0.0, |(at, _)| *at));
                if at < before {
                    return Err(named(format!("`atMs` goes back from {before} to {at}")));
                }
                let event = stored.check().map_err(named)?;
                stops += usize::from(matches!(event, Event::Resize(_) | Event::Checkpoint(..)));
                if stops > MOST_STOPS {
                    return Err(named(format!(
                        "there are over {MOST_STOPS} resizes and checkpoints"
                    )));
                }
                events.push((at, event));
            }
        }
    }

    from.deserialize_seq(List)
}

impl StoredEvent {
    fn check(self) -> Result<Event, String> {
        fn needs<T>(field: Option<T>, name: &str) -> Result<T, String> {
            field.ok_or_else(|| format!("it lacks `{name}`"))
        }
        Ok(match self.kind.as_str() {
            "output" => {
                let bytes = BASE64_STANDARD.decode(needs(self.data, "data")?);
                Event::Output(bytes.map_err(|error| format!("its `data` is not base64 ({error})"))?)
            }
            "input" => Event::Input(needs(self.data, "data")?),
            "resize" => {
                Event::Resize(Size::new(needs(self.cols, "cols")?, needs(self.rows, "rows")?)?)
            }
            "checkpoint" => {
                let name = needs(self.name, "name")?;
                let expected = Expected::of(needs(self.expected, "expected")?);
                let expected =
                    expected.map_err(|problem| format!("checkpoint {name:?}: {problem}"))?;
                Event::Checkpoint(name, Box::new(expected))
            }
            other => {
                return Err(format!(
                    "the type {other:?} is not output, input, resize or checkpoint"
                ));
            }
        })
    }
}
