//! What the developer tools need from the tap: its windows, and its reading of the console.

use std::borrow::Cow;

use serde_json::Value;

use super::Taps;
use super::record::{Report, tap_report};
use super::wording;
use crate::devtools::log::DevToolsEvent;
use crate::devtools::recording::Said;
use crate::engine::chromium::console;
use crate::engine::inspected::Inspected;
use crate::protocol::json;

impl Taps {
    /// Each window that there has been, oldest first, with its label once it has told that.
    pub(in crate::app) fn windows(&self) -> Vec<(Option<String>, Inspected)> {
        self.all().iter().map(|tap| (tap.record().label.clone(), tap.inspector.clone())).collect()
    }
}

fn message<'a>(method: &str, params: &'a Value) -> Option<Cow<'a, Value>> {
    match method {
        "Console.messageAdded" => Some(Cow::Borrowed(&params["message"])),
        _ => console::message(method, params).map(Cow::Owned),
    }
}

pub(in crate::app) fn is_the_taps(method: &str, params: &Value) -> bool {
    message(method, params).is_some_and(|message| tap_report(&message).is_some())
}

pub(in crate::app) fn hear(events: &[DevToolsEvent]) -> Vec<(&DevToolsEvent, Said)> {
    let (mut rejection, mut is_repeatable) = (None, false);
    let mut read = |DevToolsEvent { method, params, .. }: &DevToolsEvent| {
        if method == "Console.messageRepeatCountUpdated" && is_repeatable {
            return params["count"].as_u64().map(Said::Repeated);
        }
        let message = message(method, params)?;
        is_repeatable = false;
        if let Some(report) = tap_report(&message) {
            return match json::parse(report).ok()? {
                Report::Document => Some(Said::NewDocument),
                Report::Call { id, command, mock, .. } => {
                    Some(Said::Call { id, command, mocked: mock.is_some() })
                }
                Report::Answer { id, ok, .. } => Some(Said::Answer { id, ok }),
                Report::Rejection(reason) => {
                    rejection = Some(reason);
                    None
                }
                Report::Window { .. } | Report::Event { .. } => None,
            };
        }
        let mut said = wording::message(&message)?;
        if let Some(rejection) = rejection.take() {
            rejection.explain(&mut said);
        }
        is_repeatable = true;
        let is_exception = method == "Runtime.exceptionThrown"
            || (message["source"] == "javascript" && message["level"] == "error");
        Some(Said::Message { level: said.level.to_string(), text: said.text, is_exception })
    };
    events.iter().filter_map(|event| Some((event, read(event)?))).collect()
}
