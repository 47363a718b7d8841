//! What one test did, put together from its journal and the files beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::model::{Outcome, Test};
use super::text::size;
use crate::journal::{self, Console, Entry, Event, Ipc};

/// How much of one attachment a page takes in, and of all that one test has.
const LARGEST_ATTACHMENT: u64 = 8 << 20;
const ALL_ATTACHMENTS: u64 = 32 << 20;

/// A program's output is one row until it pauses for so many microseconds.
const PAUSE_BETWEEN_LINES: u64 = 50_000;
const PAUSE_IN_A_LINE: u64 = 1_000_000;

#[derive(Default)]
pub(super) struct Trace {
    /// The states of the rendering lab.
    pub sheet: Vec<Frame>,
    /// How things stood when the test failed. Of a test that passed, all that it attached.
    pub attachments: Vec<Attachment>,
    pub timeline: Vec<Row>,
}

pub(super) struct Frame {
    pub picture: Attachment,
    pub facts: String,
    pub findings: Vec<String>,
}

pub(super) struct Row {
    pub micros: u64,
    pub what: RowKind,
}

pub(super) enum RowKind {
    Step(String),
    Action {
        what: String,
        at: String,
        end: Option<End>,
    },
    Output {
        source: String,
        text: String,
    },
    Console(Console),
    Ipc(Ipc),
    /// Those that came in a row, so that pictures can be compared.
    Attachments(Vec<Attachment>),
    Note(String),
    Failed,
}

pub(super) struct End {
    pub took_micros: u64,
    pub error: Option<String>,
}

pub(super) struct Attachment {
    pub name: String,
    pub content: Content,
}

pub(super) enum Content {
    /// With its media type.
    Picture(&'static str, Vec<u8>),
    Text(String),
    Other(Vec<u8>),
    /// With the reason.
    LeftOut(String),
}

/// The names and files of what a test attached before any failure.
pub(crate) fn own_attachments(entries: &[Entry]) -> impl Iterator<Item = (&String, &String)> {
    let before = entries.iter().take_while(|entry| !matches!(entry.event, Event::Failed));
    before.filter_map(|entry| match &entry.event {
        Event::Attachment { name, file } => Some((name, file)),
        _ => None,
    })
}

impl Trace {
    /// `run` is the folder of the `run.json` that `test` is from.
    pub(super) fn read(run: &Path, test: &Test) -> Self {
        let Some(evidence) = &test.evidence else { return Self::default() };
        let dir = run.join(evidence);
        let mut entries = journal::read(&dir);
        let mut files = Files { dir: &dir, evidence, room: ALL_ATTACHMENTS };
        let mut trace = Self::default();
        trace.take_frames(&mut entries, &mut files);
        if entries.is_empty() {
            trace.push(0, RowKind::Note(format!("there is no journal in {evidence}")));
        } else if test.outcome == Outcome::Passed {
            trace.attachments.extend(own_attachments(&entries).map(|it| files.load(it.0, it.1)));
        } else {
            trace.tell(entries, &mut files);
        }
        trace
    }

    /// Their pictures leave `entries`, so that none is in the page twice.
    fn take_frames(&mut self, entries: &mut Vec<Entry>, files: &mut Files) {
        let mut taken = BTreeSet::new();
        for entry in entries.iter() {
            if let Event::Frame { state, file, facts, findings } = &entry.event {
                let (facts, findings) = (facts.clone(), findings.clone());
                let unseen = || Attachment {
                    name: state.clone(),
                    content: Content::LeftOut("nothing is drawn".into()),
                };
                let picture = file.as_ref().map_or_else(unseen, |file| files.load(state, file));
                self.sheet.push(Frame { picture, facts, findings });
                taken.extend(file.clone());
            }
        }
        entries.retain(
            |it| !matches!(&it.event, Event::Attachment { file, .. } if taken.contains(file)),
        );
    }

    fn tell(&mut self, entries: Vec<Entry>, files: &mut Files) {
        let failed = entries.iter().position(|entry| matches!(entry.event, Event::Failed));
        let failed = failed.unwrap_or(entries.len());
        // First, so that they find room whatever else the test attached.
        for entry in &entries[failed..] {
            if let Event::Attachment { name, file } = &entry.event {
                self.attachments.push(files.load(name, file));
            }
        }

        let (mut under_way, mut printing) = (BTreeMap::new(), BTreeMap::new());
        for (index, Entry { micros, event }) in entries.into_iter().enumerate() {
            let what = match (event, self.timeline.last_mut().map(|last| &mut last.what)) {
                (Event::Output { source, text }, _) => {
                    let place = self.print(micros, &source, text, printing.get(&source));
                    printing.insert(source, (place, micros));
                    continue;
                }
                (Event::Attachment { .. }, _) if index > failed => continue,
                (Event::Attachment { name, file }, Some(RowKind::Attachments(row))) => {
                    row.push(files.load(&name, &file));
                    continue;
                }
                (Event::Attachment { name, file }, _) => {
                    RowKind::Attachments(vec![files.load(&name, &file)])
                }
                (Event::Action { id, what, at }, _) => {
                    under_way.insert(id, self.timeline.len());
                    RowKind::Action { what, at, end: None }
                }
                (Event::Done { id, error }, _) => {
                    if let Some(Row { micros: began, what: RowKind::Action { end, .. } }) =
                        under_way.remove(&id).map(|place| &mut self.timeline[place])
                    {
                        *end = Some(End { took_micros: micros - *began, error });
                    }
                    continue;
                }
                (Event::Step { name }, _) => RowKind::Step(name),
                (Event::Console(message), _) => RowKind::Console(message),
                (Event::Ipc(call), _) => RowKind::Ipc(call),
                (Event::Cut { lane, bytes }, _) => {
                    printing.remove(&lane);
                    RowKind::Note(format!("{bytes} bytes from `{lane}` were cut before this"))
                }
                (Event::Note { text }, _) => RowKind::Note(text),
                (Event::Masked { .. } | Event::Frame { .. } | Event::Timings(_), _) => continue,
                (Event::Blocking { what }, _) => RowKind::Note(format!("still open: {what}")),
                (Event::Failed, _) if index == failed => RowKind::Failed,
                (Event::Failed | Event::Begin { .. } | Event::Engine { .. } | Event::Closed, _) => {
                    continue;
                }
            };
            self.push(micros, what);
        }
    }

    /// Returns the row's place. `latest` has the place and time of that program's last output.
    fn print(
        &mut self,
        micros: u64,
        source: &str,
        text: String,
        latest: Option<&(usize, u64)>,
    ) -> usize {
        let end = self.timeline.len();
        if let Some(&(place, then)) = latest
            && let RowKind::Output { text: so_far, .. } = &mut self.timeline[place].what
        {
            let goes_on = match so_far.ends_with('\n') {
                true => place + 1 == end && micros - then < PAUSE_BETWEEN_LINES,
                false => micros - then < PAUSE_IN_A_LINE,
            };
            if goes_on {
                *so_far += &text;
                return place;
            }
        }
        self.push(micros, RowKind::Output { source: source.to_owned(), text });
        end
    }

    fn push(&mut self, micros: u64, what: RowKind) {
        self.timeline.push(Row { micros, what });
    }
}

struct Files<'a> {
    dir: &'a Path,
    /// That folder's name.
    evidence: &'a str,
    room: u64,
}

impl Files<'_> {
    fn load(&mut self, name: &str, file: &str) -> Attachment {
        let place = format!("{}/{file}", self.evidence);
        let content = match journal::file_in(self.dir, file) {
            None => Content::LeftOut(format!("{place} is missing")),
            Some((_, bytes)) if bytes > self.room.min(LARGEST_ATTACHMENT) => {
                Content::LeftOut(format!("no room here for its {}; see {place}", size(bytes)))
            }
            Some((path, bytes)) => {
                self.room -= bytes;
                let unread = |error| Content::LeftOut(format!("{place}: {error}"));
                fs::read(path).map_or_else(unread, Content::of)
            }
        };
        Attachment { name: name.to_owned(), content }
    }
}

impl Content {
    /// By what it is, never by its name. SVG can hold a script, and so counts as text.
    fn of(bytes: Vec<u8>) -> Self {
        match bytes[..] {
            [0x89, b'P', b'N', b'G', ..] => Self::Picture("image/png", bytes),
            [0xff, 0xd8, 0xff, ..] => Self::Picture("image/jpeg", bytes),
            _ => String::from_utf8(bytes)
                .map_or_else(|not| Self::Other(not.into_bytes()), Self::Text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_stays_whole_while_other_things_happen() {
        let print = |text: &str| Event::Output { source: "app".into(), text: text.into() };
        let step = || Event::Step { name: String::new() };
        let events = [print("one "), step(), print("line\n"), print("next\n"), print("more\n")];
        let entries = events.map(|event| Entry { micros: 0, event });
        let mut trace = Trace::default();
        trace.tell(entries.into(), &mut Files { dir: Path::new(""), evidence: "", room: 0 });
        let texts = trace.timeline.iter().map(|row| match &row.what {
            RowKind::Output { text, .. } => text,
            _ => "step",
        });
        assert_eq!(texts.collect::<Vec<_>>(), ["one line\n", "step", "next\nmore\n"]);
    }
}
