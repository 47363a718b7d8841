//! The way into one window beside its driver: for its console, and for scripts ahead of its own.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use super::channel::Exchange;
use super::chromium::{CdpPage, console};
use super::embedded::Wire;
use super::init::InitScripts;
use super::session::{Call, window_is_gone};
use super::webkit::inspector::Inspector;
use super::{Pending, pristine};
use crate::error::{Error, ErrorKind};
use crate::protocol::json;
use crate::protocol::unread::{ConsoleEvent, Unread};
use crate::wait::Deadline;

#[derive(Clone)]
pub(crate) enum Inspected {
    WebKit(Inspector),
    Chromium(CdpPage),
    Channel(Arc<Exchange>),
    Embedded(Arc<Wire>),
}

impl Inspected {
    /// Gives `listener` the window's events, among which [`console_message`] tells its console's.
    pub(crate) fn hear_console(&self, listener: impl Fn(ConsoleEvent) + Send + 'static) {
        match self {
            Self::WebKit(inspector) => {
                inspector.hear_console(listener);
                inspector.keep("Console.enable", json!({}));
                inspector.keep("Page.enable", json!({}));
            }
            Self::Chromium(page) => console::hear(page, listener),
            Self::Channel(exchange) => exchange.hear_console(Box::new(copied(listener))),
            Self::Embedded(wire) => wire.hear_console(Box::new(copied(listener))),
        }
    }

    /// Whether the window has closed, and its connection only waits for late events.
    pub(crate) fn has_closed(&self) -> bool {
        matches!(self, Self::WebKit(inspector) if inspector.has_closed())
    }

    /// Ends that wait.
    pub(crate) fn hang_up(&self) {
        if let Self::WebKit(inspector) = self {
            inspector.hang_up();
        }
    }

    /// Runs the monitor's `sources` with its `settings`, in this document and ahead of each later
    /// one, where `init` runs too. That is under way even if the result is dropped.
    pub(crate) fn install_monitor(
        &self,
        sources: &str,
        settings: &Value,
        init: &InitScripts,
        deadline: Deadline,
    ) -> Pending<'static, ()> {
        // JSON in a string literal: nothing of the user's is ever read as code.
        let literal = Value::from(settings.to_string());
        let monitor = |is_first: bool| {
            let install = format!("installMonitor(JSON.parse({literal}), {is_first});");
            pristine::script("", &[sources], &install)
        };
        // What WebKit calls a bootstrap script, and how a profile tells the monitor from the page.
        let named = |source| format!("{source}\n//# sourceURL=web-inspector://bootstrap.js");
        // WebView2 runs Tauri's scripts ahead of ours, so the monitor cannot tell by those that it
        // is early.
        let later = || named(init.around(&monitor(matches!(self, Self::Chromium(_)))));
        let now = || {
            let source = match init.is_empty() {
                true => monitor(false),
                // A popup may never get another document than its first.
                false => format!(
                    "if (location.href === 'about:blank') {{ {} }} else {}",
                    init.around(&monitor(false)),
                    monitor(false)
                ),
            };
            json!({ "expression": named(source) })
        };
        let reply: Pending<Value> = match self {
            Self::WebKit(inspector) => {
                inspector.keep("Page.setBootstrapScript", json!({ "source": later() }));
                Box::pin(inspector.send("Runtime.evaluate", now(), deadline))
            }
            Self::Chromium(page) => {
                page.keep_script(later(), !init.is_empty());
                Box::pin(page.send("Runtime.evaluate", now(), deadline))
            }
            Self::Channel(exchange) => {
                exchange.keep_monitor(settings.clone());
                ask(exchange, json!({ "monitor": settings }), deadline)
            }
            Self::Embedded(wire) => {
                wire.keep_monitor(settings.clone());
                self.catch_up(deadline)
            }
        };
        Box::pin(async move { unless_thrown(reply.await?).map(drop) })
    }

    /// Gives the current document's monitor a `MonitorReply`.
    pub(crate) fn reply_to_monitor(
        &self,
        reply: Value,
        deadline: Deadline,
    ) -> Pending<'static, ()> {
        let script = || {
            let literal = Value::from(reply.to_string());
            let monitor = "Reflect.get($realm, Symbol.for('native-e2e.monitor'))";
            let last = format!("{monitor}?.receive(JSON.parse({literal}));");
            json!({ "expression": pristine::script("", &[], &last) })
        };
        let function = "replyToMonitor";
        let sent: Pending<Value> = match self {
            Self::WebKit(it) => Box::pin(it.send("Runtime.evaluate", script(), deadline)),
            Self::Chromium(it) => Box::pin(it.send("Runtime.evaluate", script(), deadline)),
            Self::Channel(exchange) => {
                let call = json!({ "name": function, "input": reply.to_string(), "code": null });
                ask(exchange, json!({ "call": call }), deadline)
            }
            Self::Embedded(wire) => {
                let wire = wire.clone();
                let call = Call { function, input: reply, code: "undefined", sources: "" };
                return Box::pin(async move { wire.tell(call).await });
            }
        };
        Box::pin(async move { sent.await.map(drop) })
    }

    /// From now on the page may wait for us, so we must hear it while the test calls nothing.
    pub(crate) fn stay_tuned(&self) {
        if let Self::Embedded(wire) = self {
            wire.keep_polling();
        }
    }

    /// Returns once the listener has all that the page has logged so far.
    pub(crate) fn catch_up(&self, deadline: Deadline) -> Pending<'static, Value> {
        // Any command will do that the page's own process answers.
        match self {
            Self::WebKit(inspector) => {
                Box::pin(inspector.send("Console.enable", json!({}), deadline))
            }
            Self::Chromium(page) => Box::pin(console::catch_up(page.clone(), deadline)),
            Self::Channel(exchange) => ask(exchange, json!({}), deadline),
            Self::Embedded(wire) => {
                let wire = wire.clone();
                Box::pin(deadline.limit("the page does not answer", async move {
                    match wire.catch_up().await {
                        Err(error) if window_is_gone(&error) => Err(ErrorKind::PageGone.into()),
                        result => result.map(|()| Value::Null),
                    }
                }))
            }
        }
    }
}

/// The reply to a command that has run a script.
pub(super) fn unless_thrown(reply: Value) -> Result<Value, Error> {
    if reply["wasThrown"] != true && reply["exceptionDetails"].is_null() {
        return Ok(reply);
    }
    let message = reply["result"]["description"].as_str().unwrap_or_default().to_owned();
    Err(ErrorKind::Script { message }.into())
}

/// A `Console.ConsoleMessage` of WebKit's, which the other engines imitate, if the event is one.
pub(crate) fn console_message<'a>(method: &str, params: &'a Value) -> Option<Cow<'a, Value>> {
    match method {
        "Console.messageAdded" => Some(Cow::Borrowed(&params["message"])),
        _ => console::message(method, params).map(Cow::Owned),
    }
}

/// For what `channel/console.js` sends, in which a call to `console` is a list written as JSON.
fn copied(listener: impl Fn(ConsoleEvent)) -> impl FnMut(&str, &Value) {
    let parse = |text: &str| {
        let (level, kind, url, line, first, texts): (
            Value,
            Value,
            Value,
            Value,
            Value,
            Vec<Value>,
        ) = json::parse(text).ok()?;
        // Only the first one's type matters: a string may have placeholders.
        let parameters = texts.iter().map(|text| json!({ "type": first, "value": text }));
        let message = json!({
            "source": "console-api", "level": level, "type": kind, "url": url, "line": line,
            "parameters": Vec::from_iter(parameters),
        });
        Some(("Console.messageAdded".into(), json!({ "message": message })))
    };
    move |method, params| match params["message"].as_str() {
        Some(text) => {
            listener(ConsoleEvent::Unread(Unread::new(text, text.starts_with("[\"error"), parse)))
        }
        None => listener(ConsoleEvent::Event(method, params)),
    }
}

fn ask(exchange: &Arc<Exchange>, command: Value, deadline: Deadline) -> Pending<'static, Value> {
    let exchange = exchange.clone();
    Box::pin(deadline.limit("the page does not answer", async move { exchange.ask(command).await }))
}
