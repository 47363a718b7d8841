//! What comes back from WebKit's inspector and over CDP, whose messages have one shape.

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::oneshot;

use super::json;
use super::socket::End;
use crate::error::{Error, ErrorKind};

/// Takes a command's result or refusal. It is dropped unanswered if its page or session goes.
pub(crate) type Answer = oneshot::Sender<Result<Value, String>>;

/// What an [`Answer`] to `method` came to: `None` if it was dropped, at this `end` or before any.
pub(crate) fn outcome(
    method: &str,
    answer: Option<Result<Value, String>>,
    end: Option<&End>,
) -> Result<Value, Error> {
    let problem = match (answer, end) {
        (Some(Ok(result)), _) => return Ok(result),
        (Some(Err(refusal)), _) => format!("it refused {method}: {refusal}"),
        (None, Some(End::Broken(problem))) => problem.clone(),
        (None, _) => return Err(ErrorKind::PageGone.into()),
    };
    Err(ErrorKind::Inspector { problem }.into())
}

/// A reply, which has an `id`, or an event.
#[derive(Deserialize)]
pub(crate) struct Incoming {
    pub id: Option<u64>,
    /// Only CDP has sessions.
    #[serde(rename = "sessionId")]
    pub session: Option<String>,
    pub error: Option<Value>,
    #[serde(default)]
    pub result: Value,
    #[serde(default)]
    pub method: String,
    #[serde(default)]
    pub params: Value,
}

pub(crate) fn read(message: &str) -> Result<Incoming, End> {
    json::message(message).map_err(|error| End::Broken(format!("a message is unreadable: {error}")))
}
