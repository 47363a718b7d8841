//! Rust panics in a program's output. One in a thread leaves no other trace.

use std::collections::BTreeMap;

use tokio::sync::watch;

use crate::error::{excerpt, printable};

/// Before the place, in Rust's own message and in what a hook gets if it formats the panic.
const MARK: &str = "panicked at ";

/// Where a panic that cannot unwind is turned into an abort, with a second message of its own.
const ECHO: &str = "/core/src/panicking.rs:";

/// How many lines of one panic's message are kept, and how many panics.
const MOST_LINES: usize = 12;
const MOST_PANICS: usize = 100;

/// Nothing marks the end of a logged message. This many lines hold that of an `assert_eq!`.
const MOST_LOGGED_LINES: usize = 3;

/// No line of a message needs to be longer, and an endless one must not be gathered.
const LONGEST_LINE: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stream {
    Out,
    Err,
}

/// Who tells of a panic. A hook may log it to both streams, and then call Rust's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    stream: Stream,
    names_the_thread: bool,
}

#[derive(Default)]
struct State {
    /// Each from its first line to its backtrace.
    messages: Vec<String>,
    /// For each place, how many panics there each source has told of.
    counts: BTreeMap<String, BTreeMap<Source, usize>>,
}

impl State {
    /// Gives the panic's index, unless another source has told of it already.
    fn add(&mut self, line: &str, place: &str, source: Source) -> Option<usize> {
        let index = self.messages.len();
        if index == MOST_PANICS || (place.contains(ECHO) && index > 0) {
            return None;
        }
        let counts = self.counts.entry(place.to_owned()).or_default();
        let known = counts.values().copied().max().unwrap_or(0);
        let count = counts.entry(source).or_default();
        *count += 1;
        (*count > known).then(|| self.messages.push(excerpt(line))).map(|()| index)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Panics(watch::Sender<State>);

impl Panics {
    pub(super) fn reader(&self, stream: Stream) -> Reader {
        Reader { panics: self.clone(), stream, line: String::new(), index: 0, lines_wanted: 0 }
    }

    pub(crate) fn count(&self) -> usize {
        self.0.borrow().messages.len()
    }

    pub(crate) async fn more_than(&self, count: usize) {
        let _ = self.0.subscribe().wait_for(|heard| heard.messages.len() > count).await;
    }

    /// Empty if there have not been that many.
    pub(crate) fn text(&self, index: usize) -> String {
        self.0.borrow().messages.get(index).cloned().unwrap_or_default()
    }
}

pub(super) struct Reader {
    panics: Panics,
    stream: Stream,
    /// The start of a line whose end has not come yet.
    line: String,
    /// Of the message that the next `lines_wanted` belong to.
    index: usize,
    lines_wanted: usize,
}

impl Reader {
    pub(crate) fn read(&mut self, block: &str) {
        self.line += block;
        let whole = self.line.rfind('\n').map_or(0, |end| end + 1);
        let text = std::mem::take(&mut self.line);
        // One search of the block spares a flood being taken apart into lines.
        if self.lines_wanted > 0 || text[..whole].contains(MARK) {
            text[..whole].lines().for_each(|line| self.read_line(&printable(line)));
        }
        let rest = &text[whole..];
        self.line = rest[..rest.floor_char_boundary(LONGEST_LINE)].to_owned();
    }

    fn read_line(&mut self, line: &str) {
        if let Some((place, names_the_thread)) = first_line(line) {
            let (source, mut added) = (Source { stream: self.stream, names_the_thread }, None);
            self.panics.0.send_modify(|heard| added = heard.add(line, place, source));
            (self.index, self.lines_wanted) = match added {
                Some(index) if names_the_thread => (index, MOST_LINES),
                Some(index) if line.ends_with(':') => (index, MOST_LOGGED_LINES),
                _ => (0, 0),
            };
        } else if is_backtrace(line) {
            self.lines_wanted = 0;
        } else if self.lines_wanted > 0 {
            self.lines_wanted -= 1;
            let more = format!("\n{}", excerpt(line));
            self.panics.0.send_modify(|heard| heard.messages[self.index] += &more);
        }
    }
}

/// If this line starts a panic's message: its file and line, and whether it names the thread.
fn first_line(line: &str) -> Option<(&str, bool)> {
    line.match_indices(MARK).find_map(|(at, _)| {
        let (before, after) = (&line[..at], &line[at + MARK.len()..]);
        if before.contains("thread '") {
            return Some((place(after).unwrap_or(after), true));
        }
        Some((place(after)?, false))
    })
}

/// The `src/main.rs:3` that follows the mark. Without one, a line only speaks of panics.
fn place(text: &str) -> Option<&str> {
    // Rust before 1.73 and the `log-panics` crate put the message first.
    let quoted = text.strip_prefix('\'');
    let text = quoted
        .and_then(|it| it.rsplit_once("', ").or(it.rsplit_once("': ")))
        .map_or(text, |it| it.1);
    let (file, rest) = text.split_once(".rs:")?;
    let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    // Only a folder's name can have a space.
    let is_a_path = file.split(' ').next().is_some_and(|it| it == file || it.contains(['/', '\\']));
    (digits > 0 && is_a_path).then(|| &text[..file.len() + ".rs:".len() + digits])
}

fn is_backtrace(line: &str) -> bool {
    let frame =
        line.trim_start().split_once(": ").is_some_and(|(number, _)| number.parse::<u16>().is_ok());
    (line.starts_with("  ") && (frame || line.trim_start().starts_with("at ")))
        || ["stack backtrace:", "note: run with `RUST_BACKTRACE", "note: Some details are omitted"]
            .iter()
            .any(|start| line.starts_with(start))
}

/// A backtrace would push the message that matters out of an error's last few lines.
pub(crate) fn without_backtraces(output: &str) -> String {
    if !output.contains(MARK) {
        return output.to_owned();
    }
    output.lines().filter(|line| !is_backtrace(line)).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRINTED: &str = "starting: nothing panicked at all\n\nthread 'tokio-rt-worker' (7) panicked at src/lab.rs:9:5:\nno café\nleft\nstack backtrace:\n   0: rust_begin_unwind\n             at /rustc/library\nthread 'main' (7) panicked at /rustc/5980/library/core/src/panicking.rs:225:5:\npanic in a function that cannot unwind\nstill here\n";

    #[test]
    fn a_message_is_found_whole_wherever_the_reads_end() {
        for size in 1..PRINTED.len() {
            let panics = Panics::default();
            let mut reader = panics.reader(Stream::Err);
            PRINTED
                .chars()
                .collect::<Vec<_>>()
                .chunks(size)
                .for_each(|block| reader.read(&String::from_iter(block)));
            assert_eq!(panics.count(), 1);
            assert_eq!(
                panics.text(0),
                "thread 'tokio-rt-worker' (7) panicked at src/lab.rs:9:5:\nno café\nleft"
            );
        }
        assert!(without_backtraces(PRINTED).contains("left\nthread 'main'"));
    }

    fn heard(printed: &[(Stream, &str)]) -> Vec<String> {
        let panics = Panics::default();
        printed.iter().for_each(|(stream, text)| panics.reader(*stream).read(&format!("{text}\n")));
        (0..panics.count()).map(|index| panics.text(index)).collect()
    }

    #[test]
    fn a_logged_panic_is_known_by_its_place() {
        for line in [
            "panicked at src/x.rs:3:9: no café",
            r#"{"level":"ERROR","message":"panicked at src/x.rs:3:9:\nno café"}"#,
            r"12:00 ERROR app: panicked at C:\Users\Pat Doe\x.rs:3:9: no café",
            "PANIC: panicked at 'no café', src/x.rs:3:9",
            "[ERROR] thread 'pool' panicked at 'no café': src/x.rs:3",
        ] {
            assert_eq!(heard(&[(Stream::Out, line)]), [line]);
        }
        assert_eq!(
            heard(&[(Stream::Out, "panicked at x.rs:3:9: no\nready")]),
            ["panicked at x.rs:3:9: no"]
        );
        for line in [
            "panicked at 12:00:01",
            "nothing panicked at all, says src/x.rs:3:9",
            "panicked at x.rs:",
        ] {
            assert_eq!(heard(&[(Stream::Err, line)]), [""; 0]);
        }
    }

    #[test]
    fn a_panic_that_several_sources_tell_of_counts_once() {
        let logged = "[ERROR] panicked at src/x.rs:3:9:\nno café";
        let own = "thread 'pool' (7) panicked at src/x.rs:3:9:\nno café";
        let once = [(Stream::Out, logged), (Stream::Err, logged), (Stream::Err, own)];
        assert_eq!(heard(&once), [logged]);
        assert_eq!(heard(&[once[2], once[2], once[0], once[0]]), [own, own]);
    }
}
