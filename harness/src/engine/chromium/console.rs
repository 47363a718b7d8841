//! Chromium's three kinds of console event, in the one form that WebKit has.

use serde_json::{Value, json};

/// A `Console.ConsoleMessage` of WebKit's, if the event is one.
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
            (
                json!({ "source": "console-api", "level": "error", "parameters": parameters }),
                details,
            )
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
