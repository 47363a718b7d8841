//! The way from memory to disk, on which secrets are hidden.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Entry, Event, FILE_NAME, file_in, file_name, stored};
use crate::error::{Error, IoContext};
use crate::paths::put_in_place;
use crate::secrets::{Secrets, Stream};

pub(super) struct Writer {
    file: File,
    secrets: Secrets,
    known_at_first: usize,
    /// A secret can be split between two reads of a pipe. With the time of each program's last.
    printing: BTreeMap<String, (Stream, u64)>,
}

impl Writer {
    pub(super) fn new(file: File, secrets: &Secrets) -> Self {
        let known_at_first = secrets.count();
        Self { file, secrets: secrets.clone(), known_at_first, printing: BTreeMap::new() }
    }

    /// Writes `all` anew if secrets were added meanwhile. [`redact`] has only what is on disk, and
    /// may not know one there of which a part was hidden as a part of another.
    pub(super) fn start_over<'a>(&mut self, dir: &Path, all: impl Iterator<Item = &'a Entry>) {
        if self.secrets.count() == self.known_at_first {
            return;
        }
        let Ok((file, path)) = NamedTempFile::new_in(dir).map(NamedTempFile::into_parts) else {
            return;
        };
        if let Ok(old) = self.file.metadata() {
            let _ = file.set_permissions(old.permissions());
        }
        let (mut draft, mut all) = (Self::new(file, &self.secrets), Vec::from_iter(all));
        all.sort_by_key(|entry| entry.micros);
        all.into_iter().for_each(|entry| draft.append(entry.clone()));
        if put_in_place(path, &dir.join(FILE_NAME)).is_ok() {
            *self = draft;
        }
    }

    pub(super) fn append(&mut self, mut entry: Entry) {
        match &mut entry.event {
            Event::Output { source, text } => {
                let printing = self.printing.entry(source.clone());
                let (stream, last) = printing.or_insert_with(|| (self.secrets.stream(), 0));
                *last = entry.micros;
                let shown = stream.push(text.as_bytes());
                return self.print(entry.micros, source, shown);
            }
            Event::Cut { lane, .. } => self.release(|source| source == lane),
            Event::Closed => self.release(|_| true),
            event => event.texts().into_iter().for_each(|text| self.secrets.hide(text)),
        }
        self.write(&entry);
    }

    /// Writes what was held back of these programs' output.
    fn release(&mut self, is_over: impl Fn(&str) -> bool) {
        let over: Vec<_> = self.printing.extract_if(.., |source, _| is_over(source)).collect();
        for (source, (mut stream, micros)) in over {
            self.print(micros, &source, stream.end());
        }
    }

    fn print(&mut self, micros: u64, source: &str, shown: Vec<u8>) {
        let text = String::from_utf8(shown)
            .unwrap_or_else(|not| String::from_utf8_lossy(not.as_bytes()).into_owned());
        if !text.is_empty() {
            self.write(&Entry { micros, event: Event::Output { source: source.into(), text } });
        }
    }

    /// A full disk costs evidence; it does not change the test's result.
    fn write(&mut self, entry: &Entry) {
        if let Ok(line) = serde_json::to_string(entry) {
            let _ = self.file.write_all((line + "\n").as_bytes());
        }
    }
}

/// Takes secrets out of what was kept before they were known. The journal's writer must have gone.
pub(crate) fn redact(dir: &Path, secrets: &Secrets) -> Result<(), Error> {
    let (text, path) = (stored::text(dir), dir.join(FILE_NAME));
    // A half-written line may hold anything, and nobody can read it.
    let entries = text.lines().filter_map(|line| serde_json::from_str::<Entry>(line).ok());
    let mut writer = Writer::new(File::create(&path).could_not("rewrite", &path)?, secrets);
    let (mut renamed, mut outcome) = (BTreeMap::new(), Ok(()));
    for mut entry in entries {
        match &mut entry.event {
            Event::Attachment { name, file } => match redact_file(dir, name, file, secrets) {
                Ok(new) => drop(renamed.insert(std::mem::replace(file, new.clone()), new)),
                Err(error) => outcome = Err(error),
            },
            Event::Masked { file, .. } | Event::Frame { file: Some(file), .. } => {
                renamed.get(file).into_iter().for_each(|new| file.clone_from(new));
            }
            _ => {}
        }
        writer.append(entry);
    }
    writer.release(|_| true);
    outcome
}

/// Returns what the file is called now.
fn redact_file(dir: &Path, name: &str, file: &str, secrets: &Secrets) -> Result<String, Error> {
    let Some((path, _)) = file_in(dir, file) else { return Ok(file.into()) };
    let bytes = fs::read(&path).could_not("read", &path)?;
    let hidden = secrets.hidden_in_file(bytes.clone());
    if hidden != bytes {
        fs::write(&path, hidden).could_not("rewrite", &path)?;
    }
    let id = file.split('-').next().unwrap_or_default();
    let new = format!("{id}-{}", file_name(&secrets.hidden(name.into())));
    if new != file {
        fs::rename(&path, dir.join(&new)).could_not("rename", &path)?;
    }
    Ok(new)
}
