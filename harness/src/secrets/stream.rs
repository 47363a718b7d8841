//! Hiding secrets in text that comes in parts, of which any may end in the middle of one.

use super::pieces::BEHIND;
use super::{STAND_IN, Secrets};

/// Holds back only what may be the start of a secret, until more comes or the text ends.
pub(crate) struct Stream {
    secrets: Secrets,
    /// The end of what was given out, in which a piece may have begun, and then what is held back.
    recent: Vec<u8>,
    given: usize,
    was_hiding: bool,
}

impl Stream {
    pub(super) fn new(secrets: Secrets) -> Self {
        Self { secrets, recent: Vec::new(), given: 0, was_hiding: false }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.recent.extend_from_slice(bytes);
        let held = self.secrets.known().pieces.undecided(&self.recent, self.given);
        self.give(held.unwrap_or(self.recent.len()))
    }

    pub(crate) fn end(&mut self) -> Vec<u8> {
        self.give(self.recent.len())
    }

    fn give(&mut self, until: usize) -> Vec<u8> {
        let (mut shown, mut at) = (Vec::new(), self.given);
        for found in self.secrets.find(&self.recent) {
            let (start, end) = (found.start.max(at), found.end.min(until));
            if start >= end {
                continue;
            }
            shown.extend_from_slice(&self.recent[at..start]);
            if start > at || !self.was_hiding {
                shown.extend_from_slice(STAND_IN.as_bytes());
            }
            (at, self.was_hiding) = (end, true);
        }
        shown.extend_from_slice(&self.recent[at..until]);
        self.was_hiding &= at == until;
        self.given = until.min(BEHIND);
        self.recent.drain(..until - self.given);
        shown
    }
}
