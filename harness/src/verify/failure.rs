//! Answers as JSON: `ok`, and with a failure its `error`, whose `kind` a script can go by.

use std::time::Duration;

use serde_json::{Value, json};

use crate::error::{Error, ErrorKind, Result, hint};

const ANSWER_IT: &str = "read it with `verify dialog`, and answer it by adding `--button LABEL`, \
                         `--cancel`, a prompt's `--value TEXT` or a picker's `--path PATH`";

/// The paths and words of an answer that a script goes by. None of them comes from the page.
#[rustfmt::skip]
pub(super) const OWN_FIELDS: &[&str] = &[
    "cpu_profile", "evidence", "home", "logs", "output", "report", "screenshot", "session",
    "kind", "level", "method", "paused_at", "started", "state", "variant", "window",
];

pub(crate) fn failure(kind: &str, message: impl std::fmt::Display) -> Value {
    json!({ "ok": false, "error": { "kind": kind, "message": message.to_string() } })
}

/// An answer that already says whether it is `ok` keeps that.
pub(crate) fn answer(outcome: Result<Value>) -> Value {
    match outcome {
        Ok(mut answer) => {
            answer["ok"] = (answer["ok"] != false).into();
            answer
        }
        Err(error) => explain(&error, None),
    }
}

/// `allowed` is the whole command's time, of which each call in it had only the rest.
pub(super) fn explain(error: &anyhow::Error, allowed: Option<Duration>) -> Value {
    let Some(ours) = error.downcast_ref::<Error>() else {
        return failure("failed", format_args!("{error:#}"));
    };
    let mut message = ours.without_place();
    let kind = match ours.kind() {
        ErrorKind::Timeout { after, .. } => {
            let [part, whole] = [*after, allowed.unwrap_or(*after)]
                .map(|time| format!("timed out after {}", humantime::format_duration(time)));
            message = message.replacen(&part, &whole, 1);
            let blocking = message.rsplit_once("\n  blocking:");
            if blocking.is_some_and(|(_, what)| what.contains(" dialog")) {
                message += &hint(ANSWER_IT);
            }
            "timeout"
        }
        // The hints of these two are a test's code.
        ErrorKind::DialogOpen { fix, .. } => {
            message = message.replace(&hint(fix), &hint(ANSWER_IT));
            "dialog-open"
        }
        ErrorKind::Uncaught { fix, .. } => {
            message = message.replace(&hint(fix), "");
            "script"
        }
        ErrorKind::ActionInterrupted { .. } => "interrupted",
        ErrorKind::Ambiguous { .. } => "ambiguous",
        ErrorKind::StaleRef { .. } => "stale-ref",
        ErrorKind::Script { .. } => "script",
        ErrorKind::Rejected { error } => {
            let mut answer = failure("rejected", message);
            answer["error"]["value"] = error.clone();
            return answer;
        }
        ErrorKind::AppExited { .. }
        | ErrorKind::AppForked { .. }
        | ErrorKind::AppPanicked { .. }
        | ErrorKind::ServiceDied { .. }
        | ErrorKind::PageCrashed { .. }
        | ErrorKind::PageFrozen { .. }
        | ErrorKind::PageGone
        | ErrorKind::WindowClosed { .. } => "unavailable",
        ErrorKind::Misuse { .. } => "usage",
        _ => "failed",
    };
    failure(kind, message)
}
