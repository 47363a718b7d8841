//! What a page has logged, before it is parsed.
//!
//! Users compile us unoptimised, and parsing a message then costs several times what logging it
//! does. So console events are told by their first bytes, and most of a flood is never parsed. One
//! that is laid out in another way is parsed like any other event, which is only slower.

use std::sync::Arc;

use serde_json::Value;

use super::connection::{Incoming, read};

/// What a page's console has to tell.
pub(crate) enum ConsoleEvent<'a> {
    /// Any event's method and parameters.
    Event(&'a str, &'a Value),
    Unread(Unread),
}

pub(crate) type Listener = Box<dyn Fn(ConsoleEvent) + Send>;

/// An event's method and parameters.
type Parse = fn(&str) -> Option<(String, Value)>;

/// The event of a call of the page's to `console`. It is never a report of the monitor's.
#[derive(Clone)]
pub(crate) struct Unread {
    text: Arc<str>,
    parse: Parse,
    pub is_error: bool,
}

impl Unread {
    pub(crate) fn new(text: &str, is_error: bool, parse: Parse) -> Self {
        Self { text: text.into(), parse, is_error }
    }

    /// In bytes, with an allowance for what any message costs.
    pub(crate) fn weight(&self) -> usize {
        self.text.len() + 512
    }

    pub(crate) fn parse(&self) -> Option<(String, Value)> {
        (self.parse)(&self.text)
    }
}

/// From a message of WebKit's, which has the event as a string inside it.
pub(crate) fn of_webkit(message: &str) -> Option<ConsoleEvent<'static>> {
    const ENVELOPE: &str = r#"{"method":"Target.dispatchMessageFromTarget","params":{"targetId":""#;
    const EVENT: &str = r#"","message":"{\"method\":\"Console.message"#;
    const LOGGED: &str =
        r#"Added\",\"params\":{\"message\":{\"source\":\"console-api\",\"level\":\""#;
    const TEXT: &str = r#"\",\"text\":\""#;

    let event = from_byte(message.strip_prefix(ENVELOPE)?, b'"').strip_prefix(EVENT)?;
    if event.starts_with("RepeatCountUpdated") {
        return Some(ConsoleEvent::Event("Console.messageRepeatCountUpdated", &Value::Null));
    }
    let level = event.strip_prefix(LOGGED)?;
    if from_byte(level, b'\\').strip_prefix(TEXT)?.starts_with(r#"native-e2e\""#) {
        return None;
    }
    let parse = |text: &str| event_in(read(text).ok()?.params["message"].as_str()?);
    Some(ConsoleEvent::Unread(Unread::new(message, level.starts_with("error"), parse)))
}

/// From a message of Chromium's. Gives its session too.
pub(super) fn of_cdp(message: &str) -> Option<(&str, Unread)> {
    const LOGGED: &str = r#"{"method":"Runtime.consoleAPICalled","params":{"type":""#;
    const SESSION: &str = r#"},"sessionId":""#;
    const SESSION_LENGTH: usize = 32;

    let kind = message.strip_prefix(LOGGED).filter(|kind| !kind.starts_with("dirxml"))?;
    let rest = kind.strip_suffix("\"}")?;
    let (rest, session) = rest.split_at_checked(rest.len().checked_sub(SESSION_LENGTH)?)?;
    let is_error = kind.starts_with("error") || kind.starts_with("assert");
    rest.ends_with(SESSION).then(|| (session, Unread::new(message, is_error, event_in)))
}

fn event_in(text: &str) -> Option<(String, Value)> {
    read(text).ok().map(|Incoming { method, params, .. }| (method, params))
}

/// By index, which is several times faster than a search when neither is optimised.
fn from_byte(text: &str, ascii: u8) -> &str {
    let (bytes, mut index) = (text.as_bytes(), 0);
    while index < bytes.len() && bytes[index] != ascii {
        index += 1;
    }
    &text[index..]
}
