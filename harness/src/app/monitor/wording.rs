//! The inspector's console messages, as one line of text each.

use serde_json::Value;

use super::console::{ConsoleLevel, ConsoleMessage};
use crate::engine::inspected::console_message;
use crate::protocol::unread::Unread;

const LONGEST: usize = 64 << 10;

/// `None` for what only steers a console's display.
pub(super) fn message(message: &Value) -> Option<ConsoleMessage> {
    if message["type"] == "clear" || message["type"] == "endGroup" {
        return None;
    }
    let mut text = match list(&message["parameters"]) {
        arguments @ [_, ..] if message["source"] == "console-api" => format(arguments),
        _ => text(&message["text"]).to_owned(),
    };
    if message["type"] == "assert" {
        text = format!("Assertion failed: {text}").trim_end_matches(": ").to_owned();
    }
    if let whole @ LONGEST.. = text.len() {
        text = format!("{}… ({whole} bytes in all)", &text[..text.floor_char_boundary(LONGEST)]);
    }
    let level = match message["level"].as_str() {
        Some("debug") => ConsoleLevel::Debug,
        Some("info") => ConsoleLevel::Info,
        Some("warning") => ConsoleLevel::Warning,
        Some("error") => ConsoleLevel::Error,
        _ => ConsoleLevel::Log,
    };
    let frames = list(&message["stackTrace"]["callFrames"]).iter();
    let source = place(&message["url"], &message["line"])
        .or_else(|| frames.filter_map(|frame| place(&frame["url"], &frame["lineNumber"])).next());
    Some(ConsoleMessage { level, text, source })
}

pub(super) fn unread(unread: &Unread) -> Option<ConsoleMessage> {
    let (method, params) = unread.parse()?;
    message(&*console_message(&method, &params)?)
}

/// What WebKit and Tauri say when the page's policy forbids Tauri's usual transport.
pub(super) fn is_about_blocked_ipc(text: &str) -> bool {
    text.starts_with("Refused to connect to ipc:") || text.starts_with("IPC custom protocol failed")
}

/// Only for a file of the page's: injected scripts, ours among them, have none to open.
pub(super) fn place(url: &Value, line: &Value) -> Option<String> {
    let url =
        url.as_str().filter(|url| url.contains("://") && !url.starts_with("web-inspector:"))?;
    // A packaged app loads its files from the folder that it was frozen in.
    let frozen = || Some(url.strip_prefix("file://")?.split_once("/target/app/")?.1);
    let file = url.strip_prefix("tauri://localhost/").or_else(frozen);
    let file = file.filter(|file| !file.is_empty()).unwrap_or(url);
    Some(match line.as_u64() {
        Some(line @ 1..) => format!("{file}:{line}"),
        _ => file.to_owned(),
    })
}

/// The arguments of `console.log`, of which the first may have placeholders for the others.
fn format(arguments: &[Value]) -> String {
    let mut others = arguments[1..].iter();
    let first = value(&arguments[0]);
    let (mut line, mut rest) = (String::new(), first.as_str());
    while arguments.len() > 1
        && arguments[0]["type"] == "string"
        && let Some((before, after)) = rest.split_once('%')
    {
        line += before;
        rest = after;
        match after.chars().next() {
            Some('%') => line.push('%'),
            Some(kind @ ('s' | 'd' | 'i' | 'f' | 'o' | 'O' | 'c')) if others.len() > 0 => {
                // `%c` takes a style.
                line.extend(others.next().filter(|_| kind != 'c').map(value));
            }
            _ => {
                line.push('%');
                continue;
            }
        }
        rest = &after[1..];
    }
    others.fold(line + rest, |line, other| line + " " + &value(other))
}

/// A `Runtime.RemoteObject`.
fn value(object: &Value) -> String {
    match (&object["value"], object["description"].as_str()) {
        (Value::String(text), _) => text.clone(),
        _ if object["type"] == "undefined" => "undefined".into(),
        _ if object["preview"].is_object() => preview(&object["preview"]),
        (_, Some(description)) => description.into(),
        (plain, None) => plain.to_string(),
    }
}

/// A `Runtime.ObjectPreview`: the first few properties of an object, as they were at the time.
fn preview(object: &Value) -> String {
    let (description, subtype) = (text(&object["description"]), object["subtype"].as_str());
    if object["type"] == "string" {
        return Value::from(description).to_string();
    }
    if object["type"] != "object" || !matches!(subtype, None | Some("array" | "map" | "set")) {
        return description.into();
    }
    let property = |property: &Value| {
        let shown = match &property["valuePreview"] {
            Value::Null if property["type"] == "string" => property["value"].to_string(),
            Value::Null if text(&property["value"]).is_empty() => text(&property["type"]).into(),
            Value::Null => text(&property["value"]).into(),
            nested => preview(nested),
        };
        match text(&property["name"]) {
            name if subtype == Some("array") && name.parse::<usize>().is_ok() => shown,
            name => format!("{name}: {shown}"),
        }
    };
    let entry = |entry: &Value| match &entry["key"] {
        Value::Null => preview(&entry["value"]),
        key => format!("{} => {}", preview(key), preview(&entry["value"])),
    };
    let mut parts: Vec<_> = match subtype {
        Some("map" | "set") => list(&object["entries"]).iter().map(entry).collect(),
        _ => list(&object["properties"]).iter().map(property).collect(),
    };
    parts.extend((object["overflow"] == true).then(|| "…".into()));
    match (subtype, description, parts.join(", ")) {
        (Some("array"), _, parts) => format!("[{parts}]"),
        (_, "Object", parts) => format!("{{{parts}}}"),
        (_, class, parts) => format!("{class} {{{parts}}}"),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_argument_is_shown_once_whatever_the_placeholders(
            parts in prop::collection::vec(prop::sample::select(vec!["%", "s", "d", "é", " "]), 0..12),
        ) {
            let string = |text: &str| json!({ "type": "string", "value": text });
            let first = parts.concat();
            prop_assert_eq!(&format(&[string(&first)]), &first);
            prop_assert_eq!(format(&[string(&first), string("<%s>")]).matches("<%s>").count(), 1);
        }
    }
}
