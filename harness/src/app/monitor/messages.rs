//! One window's console. Of a flood it keeps the start and the end, and says so.

use std::collections::VecDeque;

use super::console::{ConsoleLevel, ConsoleMessage};
use super::wording;
use crate::journal::{HeadAndTail, KEPT};
use crate::protocol::unread::Unread;

/// More than this would not be kept whole once it was parsed, so only its end ever is.
const BACKLOG_LINES: usize = 20_000;
const BACKLOG_BYTES: usize = 64 << 20;

/// Of the uncaught errors that are cut. The rest are only counted.
const MOST_CUT_UNCAUGHT: usize = 1000;

#[derive(Clone)]
pub(super) struct LoggedMessage {
    pub message: ConsoleMessage,
    /// Whether it is an uncaught error that the test has neither read nor allowed.
    pub is_uncaught: bool,
    /// By which the page can say that this rejection has got a handler after all.
    pub rejection: Option<String>,
}

impl From<ConsoleMessage> for LoggedMessage {
    fn from(message: ConsoleMessage) -> Self {
        Self { message, is_uncaught: false, rejection: None }
    }
}

#[derive(Clone)]
pub(super) enum Line {
    Read(LoggedMessage),
    Unread(Unread),
}

impl Line {
    fn weight(&self) -> usize {
        match self {
            Self::Read(said) => weight(said),
            Self::Unread(unread) => unread.weight(),
        }
    }
}

#[derive(Default)]
pub(in crate::app) struct Messages {
    kept: HeadAndTail<LoggedMessage>,
    cut: usize,
    cut_errors: usize,
    cut_uncaught: Vec<LoggedMessage>,
    more_cut_uncaught: usize,
    /// All from the first line on that has not been parsed.
    backlog: VecDeque<Line>,
    backlog_bytes: usize,
    backlog_is_cut: bool,
}

impl Messages {
    pub(super) fn push(&mut self, line: Line) {
        match line {
            Line::Read(said) if self.backlog.is_empty() => return self.keep(said),
            line => {
                self.backlog_bytes += line.weight();
                self.backlog.push_back(line);
            }
        }
        let is_full = self.backlog.len() > BACKLOG_LINES || self.backlog_bytes > BACKLOG_BYTES;
        if is_full && !self.backlog_is_cut {
            // There is one cut, so it takes in all between the head and the backlog.
            self.backlog_is_cut = true;
            self.kept.cut_tail().into_iter().for_each(|said| self.cut(Line::Read(said)));
        }
        while self.backlog_is_cut
            && self.backlog_bytes > KEPT
            && self.backlog.len() > 1
            && let Some(oldest) = self.backlog.pop_front()
        {
            self.backlog_bytes -= oldest.weight();
            self.cut(oldest);
        }
    }

    fn keep(&mut self, said: LoggedMessage) {
        let mut cut = Vec::new();
        self.kept.push(said, weight, |oldest| cut.push(oldest));
        cut.into_iter().for_each(|said| self.cut(Line::Read(said)));
    }

    fn cut(&mut self, line: Line) {
        self.cut += 1;
        self.cut_errors += usize::from(match &line {
            Line::Read(said) => said.message.level == ConsoleLevel::Error,
            Line::Unread(unread) => unread.is_error,
        });
        if let Line::Read(said @ LoggedMessage { is_uncaught: true, .. }) = line {
            match self.cut_uncaught.len() < MOST_CUT_UNCAUGHT {
                true => self.cut_uncaught.push(said),
                false => self.more_cut_uncaught += 1,
            }
        }
    }

    /// For the test, which then knows of the uncaught errors among them.
    pub(crate) fn read(&mut self) -> Vec<ConsoleMessage> {
        (self.backlog_bytes, self.backlog_is_cut) = (0, false);
        for line in std::mem::take(&mut self.backlog) {
            let said = match line {
                Line::Read(said) => Some(said),
                Line::Unread(unread) => wording::unread(&unread).map(LoggedMessage::from),
            };
            said.into_iter().for_each(|said| self.keep(said));
        }
        let Self { cut, cut_errors, .. } = *self;
        let notice = (cut > 0).then(|| ConsoleMessage {
            // A test that allows no errors must not pass because they were cut.
            level: if cut_errors > 0 { ConsoleLevel::Error } else { ConsoleLevel::Warning },
            text: format!("[… {cut} messages cut here, {cut_errors} of them errors …]"),
            source: None,
        });
        let tell = |said: &mut LoggedMessage| {
            said.is_uncaught = false;
            said.message.clone()
        };
        let HeadAndTail { head, tail, .. } = &mut self.kept;
        head.iter_mut().map(tell).chain(notice).chain(tail.iter_mut().map(tell)).collect()
    }

    /// The uncaught errors that the test has not read, and how many more were only counted.
    pub(super) fn uncaught(&mut self) -> (Vec<ConsoleMessage>, usize) {
        let uncaught = self.parsed().filter(|said| said.is_uncaught);
        (uncaught.map(|said| said.message.clone()).collect(), self.more_cut_uncaught)
    }

    /// The page has given this rejection a handler.
    pub(super) fn revoke(&mut self, rejection: &str) {
        // Each process of Chromium's counts from the start.
        let latest = self.parsed().rfind(|said| said.rejection.as_deref() == Some(rejection));
        latest.into_iter().for_each(|said| said.is_uncaught = false);
    }

    fn parsed(&mut self) -> impl DoubleEndedIterator<Item = &mut LoggedMessage> {
        let backlog = self.backlog.iter_mut().filter_map(|line| match line {
            Line::Read(said) => Some(said),
            Line::Unread(_) => None,
        });
        let HeadAndTail { head, tail, .. } = &mut self.kept;
        head.iter_mut().chain(&mut self.cut_uncaught).chain(tail).chain(backlog)
    }
}

fn weight(LoggedMessage { message, .. }: &LoggedMessage) -> usize {
    size_of::<ConsoleMessage>()
        + message.text.len()
        + message.source.as_ref().map_or(0, String::len)
}
