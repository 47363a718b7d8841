//! Asking the page whether an action's input reached its element. `page/gesture.js` and
//! `page/typing.js` judge that.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::aim::try_again;
use crate::app::page;
use crate::engine::Pending;
use crate::engine::dialog::dialog_is_open;
use crate::engine::session::{Page, window_is_gone};
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, NO_ANSWER};

/// Why it did not. The page has been kept from the rest of the input.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Miss {
    /// Nothing has happened, so it is safe to start over.
    Again(String),
    /// The element has had a press, which seems to have done nothing.
    Spoilt(String),
    Interrupted(String),
}

impl Miss {
    /// Fails unless the action may start over.
    pub(super) fn allow_another_try(self, deadline: Deadline) -> Result<(), Error> {
        match self {
            Self::Again(why) => {
                try_again(format!("1 match, visible, enabled, but {why}"), deadline)
            }
            Self::Spoilt(problem) | Self::Interrupted(problem) => {
                Err(ErrorKind::ActionInterrupted { problem }.into())
            }
        }
    }
}

/// Sends `input`, and then asks `function` how it has fared.
///
/// Input that arrives may close the window, open a dialog, keep the page busy or end the app. None
/// of those fails the action, and a fault is left for whatever comes next to meet.
pub(super) async fn missed(
    page: &Page,
    input: Pending<'_, ()>,
    function: &str,
    deadline: Deadline,
) -> Result<Option<Miss>, Error> {
    let app = &page.session.app;
    let asked = async {
        input.await?;
        match page::until(page, function, json!(null), deadline.with_time_to_arrive()).await {
            Err(error) if dialog_is_open(&error) => Ok(None),
            answer => answer,
        }
    };
    let answer = tokio::select! {
        biased;
        _ = app.exited() => return Ok(None),
        () = app.panics.more_than(app.panics.count()) => return Ok(None),
        answer = Box::pin(asked) => answer,
    };
    answer.or_else(|error| match error.kind() {
        ErrorKind::Timeout { last_seen, .. } if last_seen == NO_ANSWER => Ok(None),
        _ if window_is_gone(&error) => Ok(None),
        _ => Err(error),
    })
}

/// Asks what the page has seen. If the action has closed or replaced the page, there is no answer.
pub(super) async fn watched<T: DeserializeOwned>(
    page: &Page,
    function: &str,
    deadline: Deadline,
) -> Result<Option<T>, Error> {
    match page::until(page, function, json!(null), deadline.with_time_to_arrive()).await {
        Err(error) if window_is_gone(&error) => Ok(None),
        answer => answer,
    }
}
