//! One window's console. Of a flood it keeps the start and the end, and says so.

use std::collections::VecDeque;

use crate::app::console::{ConsoleLevel, ConsoleMessage};

/// How many bytes are kept of the start, and again of the end.
const KEPT: usize = 1 << 20;

#[derive(Default)]
pub(in crate::app) struct Messages {
    head: Vec<ConsoleMessage>,
    head_bytes: usize,
    tail: VecDeque<ConsoleMessage>,
    tail_bytes: usize,
    cut: usize,
    cut_errors: usize,
}

impl Messages {
    pub(super) fn push(&mut self, message: ConsoleMessage) {
        if self.head_bytes < KEPT {
            self.head_bytes += weight(&message);
            return self.head.push(message);
        }
        self.tail_bytes += weight(&message);
        self.tail.push_back(message);
        while self.tail_bytes > KEPT
            && let Some(oldest) = self.tail.pop_front()
        {
            self.tail_bytes -= weight(&oldest);
            self.cut += 1;
            self.cut_errors += usize::from(oldest.level == ConsoleLevel::Error);
        }
    }

    pub(in crate::app) fn list(&self) -> Vec<ConsoleMessage> {
        let Self { cut, cut_errors, .. } = *self;
        let notice = (cut > 0).then(|| ConsoleMessage {
            // A test that allows no errors must not pass because they were cut.
            level: if cut_errors > 0 { ConsoleLevel::Error } else { ConsoleLevel::Warning },
            text: format!("[… {cut} messages cut here, {cut_errors} of them errors …]"),
            source: None,
        });
        self.head.iter().cloned().chain(notice).chain(self.tail.iter().cloned()).collect()
    }
}

fn weight(message: &ConsoleMessage) -> usize {
    size_of::<ConsoleMessage>()
        + message.text.len()
        + message.source.as_ref().map_or(0, String::len)
}
