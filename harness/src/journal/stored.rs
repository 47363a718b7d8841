//! Reading a journal back. It may be from a crashed process, or from another machine.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Entry, Event, FILE_NAME, KEPT, VERSION};
use crate::error::Error;

/// Enough for a hundred programs that each fill their lane.
const LARGEST: u64 = 256 << 20;

/// The file `name` in `dir`. A name or a link that leads elsewhere would put a file of this
/// machine into a report.
pub(crate) fn file_in(dir: &Path, name: &str) -> Option<(PathBuf, u64)> {
    let path = dir.join(name);
    let found = path.symlink_metadata().ok()?;
    (path.file_name()? == name && found.is_file() && !dir.is_symlink())
        .then_some((path, found.len()))
}

pub(super) fn text(dir: &Path) -> String {
    let file = file_in(dir, FILE_NAME).filter(|(_, size)| *size <= LARGEST);
    let bytes = file.and_then(|(path, _)| fs::read(path).ok()).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

/// Refuses a journal that [`read`] would misread. A test that was killed early has none.
#[cfg_attr(not(any(test, feature = "cli")), expect(dead_code))]
pub(crate) fn check(dir: &Path) -> Result<(), Error> {
    if file_in(dir, FILE_NAME).is_none_or(|(_, size)| size == 0) {
        return Ok(());
    }
    let first = text(dir).lines().find_map(|line| serde_json::from_str::<Entry>(line).ok());
    let problem = match first.map(|entry| entry.event) {
        Some(Event::Begin { version: VERSION }) => return Ok(()),
        Some(Event::Begin { version }) => {
            format!("has version {version}, and this release reads version {VERSION}")
        }
        _ => format!("is not a journal, or is over {} MiB", LARGEST >> 20),
    };
    Err(Error::misuse(format_args!("{} {problem}", dir.join(FILE_NAME).display()), ""))
}

/// The journal in `dir`, in order of time, with a note wherever something is missing.
pub(crate) fn read(dir: &Path) -> Vec<Entry> {
    let (mut entries, mut unreadable) = (Vec::<Entry>::new(), 0);
    for line in text(dir).lines().filter(|line| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(entry) => entries.push(entry),
            Err(_) => unreadable += 1,
        }
    }
    if !entries.iter().any(|entry| matches!(entry.event, Event::Closed)) {
        entries.extend(lost_ends(&entries));
    }
    entries.sort_by_key(|entry| entry.micros);
    if unreadable > 0 {
        let text = format!("{unreadable} of the journal's lines could not be read");
        let micros = entries.last().map_or(0, |entry| entry.micros);
        entries.push(Entry { micros, event: Event::Note { text } });
    }
    entries
}

/// The end of a lane that has overflowed is in memory until the journal is closed.
fn lost_ends(entries: &[Entry]) -> Vec<Entry> {
    let mut lanes = BTreeMap::<&str, (usize, u64)>::new();
    for Entry { micros, event } in entries {
        let (weight, last) = lanes.entry(event.lane()).or_default();
        (*weight, *last) = (*weight + event.weight(), *micros);
    }
    let full = lanes.into_iter().filter(|(_, (weight, _))| *weight >= KEPT);
    full.map(|(lane, (_, micros))| {
        let text = format!("anything more from `{lane}` was lost with the test's process");
        Entry { micros, event: Event::Note { text } }
    })
    .collect()
}
