//! The commands that one window's page has called.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::app::ipc::IpcCall;
use crate::error::Error;
use crate::protocol::json;

/// How many bytes of calls are kept.
const KEPT: usize = 64 << 20;
const OVERHEAD: usize = 128;

/// Values are JSON text.
pub(in crate::app) struct Call {
    pub command: String,
    pub args: String,
    pub answer: Option<Result<String, String>>,
    pub mocked: bool,
}

#[derive(Default)]
pub(in crate::app) struct Calls {
    /// Emptied for good once it is too large.
    all: Vec<Call>,
    bytes: usize,
    /// By Tauri's number for the call: its place in `all`, and its short form for the journal.
    unanswered: BTreeMap<u64, (usize, Call)>,
}

impl Calls {
    pub(super) fn begin(&mut self, id: u64, call: Call, short_args: String) {
        let short = Call {
            command: call.command.clone(),
            args: short_args,
            answer: None,
            mocked: call.mocked,
        };
        self.unanswered.insert(id, (self.all.len(), short));
        if self.has_room_for(OVERHEAD + call.command.len() + call.args.len()) {
            self.all.push(call);
        }
    }

    /// Gives the call's short form.
    pub(super) fn end(&mut self, id: u64, answer: Result<String, String>) -> Option<Call> {
        let (place, short) = self.unanswered.remove(&id)?;
        let (Ok(json) | Err(json)) = &answer;
        if self.has_room_for(json.len()) {
            self.all[place].answer = Some(answer);
        }
        Some(short)
    }

    /// The short forms of the calls that have no answer, in order.
    pub(super) fn abandon(&mut self) -> Vec<Call> {
        let mut calls: Vec<_> = std::mem::take(&mut self.unanswered).into_values().collect();
        calls.sort_by_key(|(place, _)| *place);
        calls.into_iter().map(|(_, call)| call).collect()
    }

    pub(super) fn any_unanswered(&self) -> bool {
        !self.unanswered.is_empty()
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
        calls.begin(1, call("1".into()), "1".into());
        assert_eq!(calls.list().unwrap()[0].args, 1);
        calls.begin(2, call("2".repeat(KEPT)), "2…".into());
        assert!(calls.list().unwrap_err().to_string().contains("64 MiB"));
        assert!(calls.all.is_empty());
        assert_eq!(calls.end(1, Ok("null".into())).unwrap().args, "1");
        assert_eq!(calls.abandon()[0].args, "2…");
    }
}
