//! The commands that one window's page has called.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::overdue::OVERDUE;
use crate::app::tauri::ipc::IpcCall;
use crate::error::{Error, excerpt};
use crate::protocol::json;

/// How many bytes of calls are kept.
const KEPT: usize = 64 << 20;
const OVERHEAD: usize = 128;

/// Values are JSON text.
#[derive(Clone)]
pub(in crate::app) struct Call {
    pub command: String,
    pub args: String,
    pub answer: Option<Result<String, String>>,
    pub mocked: bool,
}

/// A call that has had no answer.
pub(super) struct Waiting {
    /// Its short form, for the journal.
    pub call: Call,
    /// Whether the journal says so.
    pub is_overdue: bool,
    /// In `Calls::all`.
    place: usize,
    since: Instant,
}

#[derive(Default)]
pub(in crate::app) struct Calls {
    /// Emptied for good once it is too large.
    all: Vec<Call>,
    bytes: usize,
    /// By Tauri's number for the call.
    unanswered: BTreeMap<u64, Waiting>,
    answers: usize,
}

impl Calls {
    pub(super) fn begin(&mut self, id: u64, call: Call) {
        let short = Call {
            command: call.command.clone(),
            args: excerpt(&call.args),
            answer: None,
            mocked: call.mocked,
        };
        let (place, since) = (self.all.len(), Instant::now());
        self.unanswered.insert(id, Waiting { call: short, is_overdue: false, place, since });
        if self.has_room_for(OVERHEAD + call.command.len() + call.args.len()) {
            self.all.push(call);
        }
    }

    pub(super) fn end(&mut self, id: u64, answer: Result<String, String>) -> Option<Waiting> {
        let waiting = self.unanswered.remove(&id)?;
        self.answers += 1;
        let (Ok(json) | Err(json)) = &answer;
        if self.has_room_for(json.len()) {
            self.all[waiting.place].answer = Some(answer);
        }
        Some(waiting)
    }

    /// The calls that have no answer, in order.
    pub(super) fn abandon(&mut self) -> Vec<Waiting> {
        let mut calls: Vec<_> = std::mem::take(&mut self.unanswered).into_values().collect();
        calls.sort_by_key(|waiting| waiting.since);
        calls
    }

    /// The calls that have become overdue since the last time, in order, and when the next will.
    pub(super) fn newly_overdue(&mut self) -> (Vec<Call>, Option<Instant>) {
        let mut calls: Vec<_> = self.unanswered.values_mut().filter(|it| !it.is_overdue).collect();
        calls.sort_by_key(|waiting| waiting.since);
        calls.iter_mut().for_each(|it| it.is_overdue = it.since.elapsed() >= OVERDUE);
        let next = calls.iter().find(|it| !it.is_overdue).map(|it| it.since + OVERDUE);
        (calls.iter().filter(|it| it.is_overdue).map(|it| it.call.clone()).collect(), next)
    }

    /// How many have come so far.
    pub(super) fn answers(&self) -> usize {
        self.answers
    }

    /// Of those that have no answer.
    pub(super) fn any_younger_than(&self, age: Duration) -> bool {
        self.unanswered.values().any(|waiting| waiting.since.elapsed() < age)
    }

    pub(super) fn any_unanswered(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// In its short form, one that has had no answer and whose command starts in this way.
    pub(in crate::app) fn unanswered(&self, prefix: &str) -> Option<&Call> {
        let mut calls = self.unanswered.values().map(|waiting| &waiting.call);
        calls.find(|call| call.command.starts_with(prefix) && !call.mocked)
    }

    pub(super) fn commands(&self) -> BTreeSet<String> {
        self.all.iter().map(|call| call.command.clone()).collect()
    }

    /// All or nothing: with calls left out, a test that one was never made would pass wrongly.
    pub(in crate::app) fn list(&self) -> Result<Vec<IpcCall>, Error> {
        if self.bytes > KEPT {
            let problem = format!("this window's calls are over the limit of {} MiB", KEPT >> 20);
            return Err(Error::misuse(problem, "check the calls earlier, or in a shorter test"));
        }
        // What is nested too deeply to read stays text.
        let read = |text: &String| json::parse(text).unwrap_or_else(|_| Value::from(text.as_str()));
        let public = |call: &Call| IpcCall {
            command: call.command.clone(),
            args: read(&call.args),
            answer: call.answer.as_ref().map(|answer| answer.as_ref().map(read).map_err(read)),
            mocked: call.mocked,
        };
        Ok(self.all.iter().map(public).collect())
    }

    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > KEPT {
            self.all = Vec::new();
        }
        self.bytes <= KEPT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_no_call_is_listed_and_the_journal_still_gets_each() {
        let mut calls = Calls::default();
        let call = |args| Call { command: "save".into(), args, answer: None, mocked: false };
        calls.begin(1, call("1".into()));
        assert_eq!(calls.list().unwrap()[0].args, 1);
        calls.begin(2, call("2".repeat(KEPT)));
        assert!(calls.list().unwrap_err().to_string().contains("64 MiB"));
        assert!(calls.all.is_empty());
        assert_eq!(calls.end(1, Ok("null".into())).unwrap().call.args, "1");
        assert_eq!(calls.abandon()[0].call.args, excerpt("2".repeat(KEPT)));
    }
}
