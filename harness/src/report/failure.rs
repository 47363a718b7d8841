//! The message of a failed test, and the evidence that only the outside of its body can keep.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use crate::app::monitor::overdue;
use crate::error::{Error, excerpt, note, printable};
use crate::journal::{self, Console, Entry, Event, Ipc, Journal};
use crate::sandbox::dirs::SandboxDirs;
use crate::secrets::Secrets;

/// How much of the end of an app's own log file is kept.
const LOG_TAIL: u64 = 1 << 20;

/// How many of the console's errors the message shows, and of the pending calls.
const SHOWN: usize = 3;

pub(crate) struct Failure<'a> {
    pub entries: &'a [Entry],
    pub evidence: &'a Path,
    pub dirs: &'a SandboxDirs,
    /// `[app] logs`.
    pub logs: &'a [String],
    /// The repository's.
    pub root: &'a Path,
    /// By the test itself.
    pub printed: &'a str,
    pub secrets: &'a Secrets,
}

impl Failure<'_> {
    pub(crate) fn keep_and_describe(&self, headline: String) -> String {
        // Evidence that cannot be written is left out: the failure itself still has to be told.
        let _ = self.keep();
        let failed = self.entries.iter().position(|entry| matches!(entry.event, Event::Failed));
        let before = &self.entries[..failed.unwrap_or(self.entries.len())];
        let mut steps = before.iter().filter_map(|entry| match &entry.event {
            Event::Step { name } => Some(name.as_str()),
            _ => None,
        });
        let blocking = self.entries.iter().find_map(|entry| match &entry.event {
            Event::Blocking { what } => Some(note("blocking", printable(what))),
            _ => None,
        });
        // A call that timed out has said so itself.
        let blocking = blocking.filter(|blocking| !headline.contains(blocking)).unwrap_or_default();
        let pending = overdue::pending(before);
        // A page that waits for an answer is held up by that, and not by what it got over earlier.
        let since = pending.first().map_or(0, |(began, _)| *began);
        let errors = console_errors(self.entries.iter().filter(|it| it.micros >= since), &headline);
        let failed_at = self.entries.get(before.len()).or(before.last()).map_or(0, |it| it.micros);
        headline
            + &blocking
            + &note("pending", pending_calls(&pending, failed_at))
            + &note("console", errors)
            + &note("step", steps.next_back().unwrap_or_default())
    }

    fn keep(&self) -> Result<(), Error> {
        let journal = Journal::resume(self.evidence, self.entries, self.secrets)?;
        // A process that died did not say so.
        journal.record(Event::Failed);
        if !self.printed.trim().is_empty() {
            journal.attach("printed by the test.txt", self.printed.as_bytes())?;
        }
        for log in self.logs {
            match tail(&self.dirs.home.join(self.dirs.expand(log, self.root))) {
                Ok(tail) => {
                    let name = log.trim_start_matches("{home}/").trim_start_matches("{root}/");
                    drop(journal.attach(name, tail.as_bytes())?)
                }
                Err(error) => journal.note(format!("{log} was not kept: {error}")),
            }
        }
        Ok(())
    }
}

fn pending_calls(pending: &[(u64, &Ipc)], now: u64) -> String {
    let line = |(began, Ipc { window, command, args, .. }): &(u64, &Ipc)| {
        let waited = Duration::from_micros(now.saturating_sub(*began));
        let from = (window != "main").then(|| format!(" from the window {window:?}"));
        format!("{command} {args}{} has had no answer for {waited:.1?}", from.unwrap_or_default())
    };
    // The latest, since an app may always have a call open that waits for news.
    let earlier = pending.len().saturating_sub(SHOWN);
    let mut lines: Vec<_> = pending[earlier..].iter().map(line).collect();
    lines.extend((earlier > 0).then(|| format!("and {earlier} earlier")));
    printable(&lines.join("\n")).into_owned()
}

/// The first that differ from each other: later ones tend to follow from them.
fn console_errors<'a>(entries: impl IntoIterator<Item = &'a Entry>, headline: &str) -> String {
    // What the failure itself lists as uncaught.
    let uncaught = headline.split_once("\n  uncaught:").map_or("", |(_, rest)| rest);
    let (mut shown, mut more) = (Vec::new(), 0);
    for entry in entries {
        let Event::Console(Console { level, text, at, .. }) = &entry.event else { continue };
        if level != "error" {
            continue;
        }
        let first = excerpt(text.trim().lines().next().unwrap_or_default());
        let line = at.as_ref().map_or(first.clone(), |at| format!("{first} ({})", excerpt(at)));
        match shown.contains(&line) || uncaught.contains(&*printable(&line)) {
            true => {}
            false if shown.len() < SHOWN => shown.push(line),
            false => more += 1,
        }
    }
    shown.extend((more > 0).then(|| format!("and {more} more")));
    printable(&shown.join("\n")).into_owned()
}

fn tail(path: &Path) -> std::io::Result<String> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    let mut file = fs::File::open(path)?;
    let cut = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_TAIL)))?;
    let mut bytes = if cut > 0 { journal::cut_notice(cut).into_bytes() } else { Vec::new() };
    file.take(LOG_TAIL).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_console_s_first_different_errors_are_shown_one_line_each() {
        let logged =
            ["log hello", "error a\nstack", "error a", "error \x1b[2J", "error c", "error d"];
        let entries = logged.map(|line| {
            let (level, text) = line.split_once(' ').unwrap();
            let at = text.starts_with('a').then(|| "main.js:88".into());
            let event = Event::Console(Console {
                window: "main".into(),
                level: level.into(),
                text: text.into(),
                at,
            });
            Entry { micros: 0, event }
        });
        assert_eq!(console_errors(&entries, ""), "a (main.js:88)\n␛[2J\nc\nand 1 more");
    }
}
