//! A Chromium window's console: its three kinds of event, in the one form that WebKit has.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::CdpPage;
use crate::error::Error;
use crate::protocol::unread::ConsoleEvent;
use crate::wait::Deadline;

/// A frame from another site has a process and a session of its own, so those are followed too.
pub(in crate::engine) fn hear(page: &CdpPage, listener: impl Fn(ConsoleEvent) + Send + 'static) {
    let follow = |page: &CdpPage, session: &str| {
        // It replays what came before we did.
        page.tell_in(session, "Runtime.enable", json!({}));
        page.attach_to_frames(session);
    };
    let own = page.clone();
    page.cdp.hear_console(&page.session, move |heard| match heard {
        ConsoleEvent::Event("Target.attachedToTarget", params) => {
            let text = |name: &str| params[name].as_str().unwrap_or_default();
            if params["targetInfo"]["type"] == "iframe" {
                follow(&own, text("sessionId"));
                own.start_frame(text("sessionId"));
            } else {
                own.start_worker(text("sessionId"), text("owner"));
            }
        }
        heard => listener(heard),
    });
    follow(page, &page.session);
    page.tell("Log.enable", json!({}));
    page.tell("Page.enable", json!({}));
}

/// Returns once the listener has all that the page and its frames have logged so far.
pub(in crate::engine) async fn catch_up(page: CdpPage, deadline: Deadline) -> Result<Value, Error> {
    let reply = page.send("Runtime.enable", json!({}), deadline).await?;
    let ask = |frame: &String| page.cdp.send(Some(frame), "Runtime.enable", json!({}), deadline);
    // A frame may go, or crash, at any time.
    join_all(page.cdp.children_of(&page.session).iter().map(ask)).await;
    Ok(reply)
}

/// A `Console.ConsoleMessage` of WebKit's, if the event is one. What was thrown is marked
/// `uncaught`, and has the `id` that `Runtime.exceptionRevoked` would give.
pub(crate) fn message(method: &str, params: &Value) -> Option<Value> {
    let (mut message, place) = match method {
        "Runtime.consoleAPICalled" => {
            let (kind, arguments) = (&params["type"], &params["args"]);
            let level = if kind == "assert" { &json!("error") } else { kind };
            let message = json!({
                "source": "console-api", "type": kind, "level": level,
                "text": arguments[0]["value"], "parameters": arguments,
            });
            (message, &params["stackTrace"]["callFrames"][0])
        }
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            let mut parameters = Vec::new();
            if details["text"].as_str().is_some_and(|text| text.contains("(in promise)")) {
                parameters.push(json!({ "value": "Unhandled Promise Rejection:" }));
            }
            parameters.push(match &details["exception"] {
                Value::Null => json!({ "value": details["text"] }),
                error if error["subtype"] == "error" => {
                    let with_stack = error["description"].as_str().unwrap_or_default();
                    json!({ "value": with_stack.split("\n    at ").next() })
                }
                other => other.clone(),
            });
            let message = json!({
                "source": "console-api", "level": "error", "parameters": parameters,
                "uncaught": true, "id": details["exceptionId"].to_string(),
            });
            (message, details)
        }
        "Log.entryAdded" => {
            let entry = &params["entry"];
            let level = if entry["level"] == "verbose" { &json!("debug") } else { &entry["level"] };
            (json!({ "level": level, "text": entry["text"] }), entry)
        }
        _ => return None,
    };
    message["url"] = place["url"].clone();
    // Chromium counts lines from 0.
    message["line"] = place["lineNumber"].as_u64().map(|line| line + 1).into();
    Some(message)
}
