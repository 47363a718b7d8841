//! Rust panics in a program's standard error. One in a thread leaves no other trace.

use tokio::sync::watch;

use crate::error::excerpt;

/// Between the thread's name and the place, in the first line of Rust's own message.
const MARK: &str = " panicked at ";

/// Where a panic that cannot unwind is turned into an abort, with a second message of its own.
const ECHO: &str = "/core/src/panicking.rs:";

/// How many lines of one panic's message are kept, and how many panics.
const MOST_LINES: usize = 12;
const MOST_PANICS: usize = 100;

/// No line of a message needs to be longer, and an endless one must not be gathered.
const LONGEST_LINE: usize = 4096;

/// The messages so far, each from its first line to its backtrace.
#[derive(Clone, Default)]
pub(crate) struct Panics(watch::Sender<Vec<String>>);

impl Panics {
    pub(super) fn reader(&self) -> Reader {
        Reader { panics: self.clone(), line: String::new(), lines_wanted: 0 }
    }

    pub(crate) fn count(&self) -> usize {
        self.0.borrow().len()
    }

    pub(crate) async fn more_than(&self, count: usize) {
        let _ = self.0.subscribe().wait_for(|panics| panics.len() > count).await;
    }

    /// Empty if there have not been that many.
    pub(crate) fn text(&self, index: usize) -> String {
        self.0.borrow().get(index).cloned().unwrap_or_default()
    }
}

pub(super) struct Reader {
    panics: Panics,
    /// The start of a line whose end has not come yet.
    line: String,
    lines_wanted: usize,
}

impl Reader {
    pub(super) fn read(&mut self, block: &str) {
        self.line += block;
        let whole = self.line.rfind('\n').map_or(0, |end| end + 1);
        let text = std::mem::take(&mut self.line);
        // One search of the block spares a flood being taken apart into lines.
        if self.lines_wanted > 0 || text[..whole].contains(MARK) {
            text[..whole].lines().for_each(|line| self.read_line(line));
        }
        let rest = &text[whole..];
        self.line = rest[..rest.floor_char_boundary(LONGEST_LINE)].to_owned();
    }

    fn read_line(&mut self, line: &str) {
        let is_first = line.contains("thread '") && line.contains(MARK);
        if is_first && line.contains(ECHO) && self.panics.count() > 0 {
            self.lines_wanted = 0;
        } else if is_first && self.panics.count() < MOST_PANICS {
            self.lines_wanted = MOST_LINES;
            self.panics.0.send_modify(|panics| panics.push(excerpt(line)));
        } else if is_backtrace(line) {
            self.lines_wanted = 0;
        } else if self.lines_wanted > 0 {
            self.lines_wanted -= 1;
            self.panics.0.send_modify(|panics| {
                panics
                    .last_mut()
                    .into_iter()
                    .for_each(|panic| *panic += &format!("\n{}", excerpt(line)))
            });
        }
    }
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
            let mut reader = panics.reader();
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
}
