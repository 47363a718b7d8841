//! The one log of what happened in a test. Failure messages and reports are views of it.
//!
//! Entries go to disk as they come, so that a crash of the test's own process loses little. Each
//! lane keeps its start and its end, and says how much it cut between them. Secrets are hidden on
//! disk only.

mod buffer;
mod event;
mod stored;
#[cfg(test)]
mod tests;
pub(crate) mod timings;
mod writer;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

pub(crate) use self::buffer::{HeadAndTail, KEPT};
pub(crate) use self::event::{Console, Entry, Event, Ipc};
#[cfg(feature = "cli")]
pub(crate) use self::stored::check;
pub(crate) use self::stored::{file_in, read};
use self::writer::Writer;
pub(crate) use self::writer::redact;
use crate::error::{Error, IoContext};
use crate::secrets::Secrets;

const FILE_NAME: &str = "journal.jsonl";
const VERSION: u32 = 1;

/// Of one text in one entry. A block of a program's output always fits.
const LONGEST_TEXT: usize = 256 << 10;

#[derive(Default)]
struct Lane {
    kept: HeadAndTail<Entry>,
    cut_bytes: u64,
}

impl Lane {
    /// What is not on disk yet.
    fn rest(&self, name: &str) -> impl Iterator<Item = Entry> {
        let cut = self.kept.tail.front().filter(|_| self.cut_bytes > 0).map(|first| Entry {
            micros: first.micros,
            event: Event::Cut { lane: name.to_owned(), bytes: self.cut_bytes },
        });
        cut.into_iter().chain(self.kept.tail.iter().cloned())
    }
}

#[derive(Default)]
struct State {
    /// `None` once closed.
    file: Option<Writer>,
    lanes: BTreeMap<String, Lane>,
    last_id: u64,
}

#[derive(Clone)]
pub(crate) struct Journal {
    dir: Arc<Path>,
    began: Instant,
    /// The time of the last entry of an earlier writer.
    micros_before: u64,
    state: Arc<Mutex<State>>,
    secrets: Secrets,
}

impl Journal {
    pub(crate) fn create(dir: &Path, secrets: &Secrets) -> Result<Self, Error> {
        let path = dir.join(FILE_NAME);
        let file = Some(Writer::new(File::create(&path).could_not("create", &path)?, secrets));
        let state = Arc::new(Mutex::new(State { file, ..State::default() }));
        let (began, secrets) = (Instant::now(), secrets.clone());
        let journal = Self { dir: dir.into(), began, micros_before: 0, state, secrets };
        journal.record(Event::Begin { version: VERSION });
        Ok(journal)
    }

    /// Goes on with a journal that holds `entries`, and whose writer has gone. It is not closed again.
    pub(crate) fn resume(dir: &Path, entries: &[Entry], secrets: &Secrets) -> Result<Self, Error> {
        let Some(last) = entries.last() else { return Self::create(dir, secrets) };
        let path = dir.join(FILE_NAME);
        let mut file = File::options().append(true).open(&path).could_not("open", &path)?;
        // That writer may have died in the middle of a line.
        if !entries.iter().any(|entry| matches!(entry.event, Event::Closed)) {
            file.write_all(b"\n").could_not("write", &path)?;
        }
        let ids = entries.iter().filter_map(|entry| match &entry.event {
            Event::Attachment { file, .. } => file.split_once('-')?.0.parse().ok(),
            _ => None,
        });
        let last_id = ids.max().unwrap_or(0);
        let file = Some(Writer::new(file, secrets));
        let state = Arc::new(Mutex::new(State { file, last_id, ..State::default() }));
        let (began, secrets) = (Instant::now(), secrets.clone());
        Ok(Self { dir: dir.into(), began, micros_before: last.micros, state, secrets })
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(crate) fn next_id(&self) -> u64 {
        let mut state = self.state.lock().unwrap();
        state.last_id += 1;
        state.last_id
    }

    pub(crate) fn record(&self, mut event: Event) {
        event.texts().into_iter().for_each(clip);
        let State { file, lanes, .. } = &mut *self.state.lock().unwrap();
        let lane = lanes.entry(event.lane().to_owned()).or_default();
        let entry = Entry { micros: self.now(), event };
        if !lane.kept.is_head_full() {
            append(file, entry.clone());
        }
        let count = |cut: Entry| {
            lane.cut_bytes += match &cut.event {
                Event::Output { text, .. } => text.len(),
                other => other.weight(),
            } as u64;
        };
        lane.kept.push(entry, |entry| entry.event.weight(), count);
    }

    fn now(&self) -> u64 {
        self.micros_before + self.began.elapsed().as_micros() as u64
    }

    pub(crate) fn note(&self, text: impl Into<String>) {
        self.record(Event::Note { text: text.into() });
    }

    /// The next part of a program's output.
    pub(crate) fn print(&self, source: &str, text: String) {
        self.record(Event::Output { source: source.to_owned(), text });
    }

    /// Keeps `bytes` beside the journal, under a file name made from `name`.
    pub(crate) fn attach(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let name = self.secrets.hidden(name.to_owned());
        let file = format!("{}-{}", self.next_id(), file_name(&name));
        let path = self.dir.join(&file);
        let hidden = self.secrets.hidden_in_file(bytes.to_vec());
        std::fs::write(&path, hidden).could_not("write", &path)?;
        self.record(Event::Attachment { name, file });
        Ok(path)
    }

    /// What is kept of one lane.
    pub(crate) fn lane(&self, name: &str) -> Vec<Entry> {
        let state = self.state.lock().unwrap();
        let lane = state.lanes.get(name);
        lane.map(|lane| lane.kept.head.iter().cloned().chain(lane.rest(name)).collect())
            .unwrap_or_default()
    }

    /// What one program has printed.
    pub(crate) fn output(&self, source: &str) -> String {
        output_of(&self.lane(source), source)
    }

    /// Writes the ends of the lanes that overflowed. Later entries stay in memory.
    pub(crate) fn close(&self) {
        self.secrets().rewrite_now();
        let State { file, lanes, .. } = &mut *self.state.lock().unwrap();
        if let Some(writer) = file {
            writer.start_over(&self.dir, lanes.values().flat_map(|lane| &lane.kept.head));
        }
        for entry in lanes.iter().flat_map(|(name, lane)| lane.rest(name)) {
            append(file, entry);
        }
        append(file, Entry { micros: self.now(), event: Event::Closed });
        *file = None;
    }
}

fn append(file: &mut Option<Writer>, entry: Entry) {
    if let Some(file) = file {
        file.append(entry);
    }
}

/// Shortens a text that is too long to keep, and says so in it.
pub(crate) fn clip(text: &mut String) {
    if text.len() > LONGEST_TEXT {
        let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST_TEXT));
        *text = start.to_owned() + &cut_notice(rest.len() as u64);
    }
}

pub(crate) fn output_of(entries: &[Entry], source: &str) -> String {
    let mut output = String::new();
    for entry in entries.iter().filter(|entry| entry.event.lane() == source) {
        match &entry.event {
            Event::Output { text, .. } => output += text,
            Event::Cut { bytes, .. } => output += &cut_notice(*bytes),
            _ => {}
        }
    }
    output
}

pub(crate) fn cut_notice(bytes: u64) -> String {
    format!("\n[… {bytes} bytes cut here …]\n")
}

/// `text` as one short part of a path, whatever it holds. The end is kept, for its extension.
pub(crate) fn file_name(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let name = text.replace("::", ".").replace(|c| !plain(c), "_");
    name[name.ceil_char_boundary(name.len().saturating_sub(120))..].to_owned()
}
