//! Telling what a page threw and did not catch from the other errors in its console.

use serde::Deserialize;
use serde_json::Value;

use super::console::ConsoleMessage;
use super::messages::LoggedMessage;
use super::wording;
use crate::error::excerpt;

const REJECTION: &str = "Unhandled Promise Rejection";

/// What a page tells of an error in a script from another origin.
const MUTED: &str = "Script error.";

/// What the page knows of an error that is about to be logged, unless the page handles it. WebKit
/// logs a rejection with no place, and a plain object as "[object Object]".
#[derive(Deserialize)]
pub(super) struct Thrown {
    /// An exception's.
    message: Option<String>,
    /// A rejection's id.
    rejection: Option<String>,
    json: Option<String>,
    #[serde(default)]
    url: Value,
    #[serde(default)]
    line: Value,
}

impl Thrown {
    fn is_logged_as(&self, text: &str) -> bool {
        match &self.message {
            Some(message) => message == MUTED || text.starts_with(message),
            None => text.starts_with(REJECTION),
        }
    }
}

/// Words a console message. `announced` is taken if this may be the message that it is about.
pub(super) fn read(logged: &Value, announced: &mut Option<Thrown>) -> Option<LoggedMessage> {
    let mut said = LoggedMessage::from(wording::message(logged)?);
    let is_surely_uncaught = logged["uncaught"] == true;
    // WebKit has this source for its own complaints too, such as a request that it has blocked.
    if !is_surely_uncaught && (logged["source"] != "javascript" || logged["level"] != "error") {
        return Some(said);
    }
    let message = &mut said.message;
    let thrown = announced.take().filter(|it| is_surely_uncaught || it.is_logged_as(&message.text));
    said.is_uncaught = is_surely_uncaught || thrown.is_some() || looks_thrown(message);
    if let Some(Thrown { rejection, json, url, line, .. }) = thrown {
        // Chromium, which gives ids of its own, needs no help and may tell us in another order.
        if logged["id"].is_null() {
            message.source = wording::place(&url, &line).or(message.source.take());
        }
        if let (Some(json), Some(start)) = (json, message.text.strip_suffix("[object Object]")) {
            message.text = format!("{start}{}", excerpt(json));
        }
        said.rejection = rejection;
    }
    said.rejection = logged["id"].as_str().map(Into::into).or(said.rejection);
    Some(said)
}

/// For a document that the monitor came late to, or whose listeners `document.open` has removed.
fn looks_thrown(ConsoleMessage { text, source, .. }: &ConsoleMessage) -> bool {
    let name = text.split_once(": ").map_or(&**text, |(name, _)| name);
    // A module that failed to load is a `TypeError` with no place.
    name == REJECTION || (name.ends_with("Error") && !name.contains(' ') && source.is_some())
}
