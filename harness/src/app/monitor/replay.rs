//! What the developer tools need from the monitor: its windows, and its reading of the console.

use serde_json::Value;

use super::log::{Report, monitor_report};
use super::{PageMonitors, thrown};
use crate::devtools::log::DevToolsEvent;
use crate::devtools::recording::Said;
use crate::engine::inspected::{Inspected, console_message};
use crate::protocol::json;

impl PageMonitors {
    /// Each window that there has been, oldest first, with its label once it has told that.
    pub(in crate::app) fn windows(&self) -> Vec<(Option<String>, Inspected)> {
        self.all()
            .iter()
            .map(|monitor| (monitor.record().label.clone(), monitor.inspector.clone()))
            .collect()
    }
}

pub(in crate::app) fn is_the_monitors(method: &str, params: &Value) -> bool {
    console_message(method, params).is_some_and(|message| monitor_report(&message).is_some())
}

pub(in crate::app) fn hear(events: &[DevToolsEvent]) -> Vec<(&DevToolsEvent, Said)> {
    let (mut announced, mut is_repeatable) = (None, false);
    let mut read = |DevToolsEvent { method, params, .. }: &DevToolsEvent| {
        if method == "Console.messageRepeatCountUpdated" && is_repeatable {
            return params["count"].as_u64().map(Said::Repeated);
        }
        let message = console_message(method, params)?;
        is_repeatable = false;
        if let Some(report) = monitor_report(&message) {
            return match json::parse(report).ok()? {
                Report::Document => Some(Said::NewDocument),
                Report::Call { id, command, mock, .. } => {
                    Some(Said::Call { id, command, mocked: mock.is_some() })
                }
                Report::Answer { id, ok, .. } => Some(Said::Answer { id, ok }),
                Report::Thrown(thrown) => {
                    announced = Some(thrown);
                    None
                }
                Report::MissedInit | Report::Request(_) => None,
                Report::Window { .. } | Report::Event { .. } | Report::Handled(_) => None,
            };
        }
        let said = thrown::read(&message, &mut announced)?;
        is_repeatable = true;
        let (level, text) = (said.message.level.to_string(), said.message.text);
        Some(Said::Message { level, text, is_exception: said.is_uncaught })
    };
    events.iter().filter_map(|event| Some((event, read(event)?))).collect()
}
