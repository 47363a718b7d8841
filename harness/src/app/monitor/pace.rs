//! How much of a console is parsed as it comes, for the journal. The rest waits for a reader.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::console::{ConsoleLevel, ConsoleMessage};
use super::wording;
use crate::protocol::unread::Unread;

/// About a thousand short lines in each period, which takes a few per cent of it.
const ALLOWANCE: usize = 1 << 20;
const PERIOD: Duration = Duration::from_secs(5);

/// How many of the lines that were passed over the journal gets after all.
const LAST_LINES: usize = 50;

pub(super) struct RateLimiter {
    began: Instant,
    spent: usize,
    /// Apart, so that a flood of other lines keeps no error from a failure's message.
    spent_on_errors: usize,
    passed_over: usize,
    last_lines: VecDeque<Unread>,
}

impl RateLimiter {
    pub(super) fn new() -> Self {
        let (spent, spent_on_errors, passed_over, last_lines) = Default::default();
        Self { began: Instant::now(), spent, spent_on_errors, passed_over, last_lines }
    }

    /// Whether a new period has begun, in which the journal must first get [`Self::missed`].
    pub(super) fn renew(&mut self) -> bool {
        let is_over = self.began.elapsed() > PERIOD;
        if is_over {
            (self.began, self.spent, self.spent_on_errors) = (Instant::now(), 0, 0);
        }
        is_over
    }

    /// Whether to parse `line` now.
    pub(super) fn admits(&mut self, line: &Unread) -> bool {
        let spent = if line.is_error { &mut self.spent_on_errors } else { &mut self.spent };
        if *spent < ALLOWANCE {
            *spent += line.weight();
            return true;
        }
        if self.last_lines.len() == LAST_LINES {
            self.last_lines.pop_front();
            self.passed_over += 1;
        }
        self.last_lines.push_back(line.clone());
        false
    }

    /// What stands for the lines that were not admitted: their count, and the last of them.
    pub(super) fn missed(&mut self) -> Vec<ConsoleMessage> {
        let count = std::mem::take(&mut self.passed_over);
        let notice = (count > 0).then(|| ConsoleMessage {
            level: ConsoleLevel::Warning,
            text: format!("[… {count} messages of a flood are left out here …]"),
            source: None,
        });
        let last_lines = self.last_lines.drain(..).filter_map(|line| wording::unread(&line));
        notice.into_iter().chain(last_lines).collect()
    }
}
