//! The way from one pipe into the journal.

use super::{Event, Journal};
use crate::secrets::Stream;

/// A secret can be split between two reads, so each pipe has one of its own.
pub(crate) struct Outlet {
    journal: Journal,
    source: String,
    stream: Stream,
}

impl Journal {
    pub(crate) fn outlet(&self, source: String) -> Outlet {
        Outlet { journal: self.clone(), source, stream: self.secrets.stream() }
    }
}

impl Outlet {
    pub(crate) fn write(&mut self, text: &str) {
        let shown = self.stream.push(text.as_bytes());
        self.record(shown);
    }

    fn record(&self, shown: Vec<u8>) {
        let text = String::from_utf8(shown)
            .unwrap_or_else(|not| String::from_utf8_lossy(not.as_bytes()).into_owned());
        if !text.is_empty() {
            self.journal.enter(Event::Output { source: self.source.clone(), text });
        }
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        let rest = self.stream.end();
        self.record(rest);
    }
}
