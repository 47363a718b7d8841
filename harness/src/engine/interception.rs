//! A window's requests, as WebKit's inspector and CDP show them and let us answer them.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::StatusCode;
use hyper::body::Bytes;
use serde_json::{Map, Value, json};

use super::Pending;
use super::inspected::Inspected;
use crate::wait::Deadline;

const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

/// Names are in lower case.
pub(crate) type Headers = Vec<(String, String)>;

#[derive(Clone)]
pub(crate) struct Request {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    /// None if it was not kept.
    pub body: Option<Bytes>,
    /// Whether it is known to be a `fetch` or an `XMLHttpRequest`.
    pub is_fetch: bool,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// Adds the headers whose names it lacks.
    pub(crate) fn add_missing(&mut self, mut more: Headers) {
        more.retain(|(name, _)| self.header(name).is_none());
        self.headers.extend(more);
    }
}

pub(crate) struct Response {
    pub status: StatusCode,
    pub headers: Headers,
    pub body: Bytes,
}

/// What becomes of a request.
pub(crate) enum Outcome {
    Pass,
    Fail,
    Respond(Response),
}

/// `id` is the same in all the events of one request, and through its redirects.
pub(crate) enum NetworkEvent {
    Sent { id: String, request: Request, redirected_by: Option<u16> },
    Answered { id: String, status: Option<u16> },
    Paused { id: String, request: Request, ticket: Ticket },
}

/// What a paused request is released by.
pub(crate) struct Ticket {
    id: Value,
    /// WebKit's target or CDP's session, which need not be the window's current one.
    owner: String,
}

impl Inspected {
    /// A regular expression for the addresses at which the inspector can pause a request. WebKit
    /// hands the schemes that an app serves to the app before it asks the inspector.
    pub(crate) fn pausable(&self) -> Option<&'static str> {
        match self {
            Self::WebKit(_) => Some("^(https?|file):"),
            Self::Chromium(_) => Some("^"),
            Self::Channel(_) | Self::Embedded(_) => None,
        }
    }

    /// Pauses every request from now on, even if the result is dropped. What is in a cache would
    /// never be asked for.
    pub(crate) fn pause_requests(&self, deadline: Deadline) -> Pending<'static, Value> {
        match self {
            Self::WebKit(inspector) => {
                let all = json!({ "url": ".", "isRegex": true, "stage": "request" });
                inspector.keep("Network.setResourceCachingDisabled", json!({ "disabled": true }));
                inspector.keep("Network.setInterceptionEnabled", json!({ "enabled": true }));
                inspector.keep("Network.addInterception", all);
                // Last, or we would hear of a request that cannot be paused yet.
                inspector.keep("Network.enable", json!({}));
            }
            Self::Chromium(page) => return page.pause_requests(deadline),
            Self::Channel(_) | Self::Embedded(_) => {}
        }
        Box::pin(async { Ok(Value::Null) })
    }

    /// A request that the page has given up meanwhile is refused, which does not matter.
    pub(crate) fn release(&self, Ticket { id, owner }: Ticket, outcome: Outcome, is_fetch: bool) {
        let (method, mut params) = match self {
            Self::WebKit(_) => for_webkit(outcome, is_fetch),
            _ => for_chromium(outcome),
        };
        params["requestId"] = id;
        match self {
            Self::WebKit(inspector) => inspector.tell_target(owner, method, params),
            Self::Chromium(page) => {
                drop(page.cdp.send(Some(&owner), method, params, Deadline::after(Duration::ZERO)));
            }
            Self::Channel(_) | Self::Embedded(_) => unreachable!("these pause nothing"),
        }
    }
}

fn for_webkit(outcome: Outcome, is_fetch: bool) -> (&'static str, Value) {
    let Response { status, headers, body } = match outcome {
        Outcome::Pass => return ("Network.interceptContinue", json!({ "stage": "request" })),
        Outcome::Fail => {
            return ("Network.interceptRequestWithError", json!({ "errorType": "General" }));
        }
        Outcome::Respond(response) => response,
    };
    let mut joined = Map::new();
    for (name, value) in headers {
        let earlier = joined.get(&name).map(|earlier| format!("{}, ", text(earlier)));
        joined.insert(name, (earlier.unwrap_or_default() + &value).into());
    }
    // WebKit writes `mimeType` over the header, and takes no encoding from either. A script wants
    // the whole header, but WebKit itself knows only bare types, and a mark that says UTF-8.
    let whole = joined.get("content-type").map_or("text/plain", text);
    let kind = if is_fetch { whole } else { whole.split(';').next().unwrap_or(whole).trim() };
    let is_marked = is_fetch || body.is_ascii() || body.starts_with(UTF8_MARK);
    let needs_mark =
        !is_marked && kind.starts_with("text/") && whole.to_lowercase().contains("utf-8");
    let body = if needs_mark { [UTF8_MARK, &body].concat().into() } else { body };
    let params = json!({
        "content": BASE64_STANDARD.encode(body), "base64Encoded": true,
        "mimeType": kind, "headers": joined,
        "status": status.as_u16(), "statusText": status.canonical_reason().unwrap_or_default(),
    });
    ("Network.interceptRequestWithResponse", params)
}

fn for_chromium(outcome: Outcome) -> (&'static str, Value) {
    let Response { status, headers, body } = match outcome {
        Outcome::Pass => return ("Fetch.continueRequest", json!({})),
        Outcome::Fail => return ("Fetch.failRequest", json!({ "errorReason": "Failed" })),
        Outcome::Respond(response) => response,
    };
    let headers = headers.iter().map(|(name, value)| json!({ "name": name, "value": value }));
    let params = json!({
        "body": BASE64_STANDARD.encode(body), "responseHeaders": Vec::from_iter(headers),
        // It refuses an unassigned code that has no phrase.
        "responseCode": status.as_u16(), "responsePhrase": status.canonical_reason().unwrap_or(" "),
    });
    ("Fetch.fulfillRequest", params)
}

pub(crate) fn network_event(method: &str, params: &Value) -> Option<NetworkEvent> {
    let id = || text(params.get("networkId").unwrap_or(&params["requestId"])).to_owned();
    let status = |response: &str| params[response]["status"].as_u64()?.try_into().ok();
    let request =
        || read_request(&params["request"], matches!(text(&params["type"]), "Fetch" | "XHR"));
    Some(match method {
        "Network.requestWillBeSent" => NetworkEvent::Sent {
            id: id(),
            request: request(),
            redirected_by: status("redirectResponse"),
        },
        "Network.responseReceived" => {
            NetworkEvent::Answered { id: id(), status: status("response") }
        }
        "Network.requestIntercepted" | "Fetch.requestPaused" => NetworkEvent::Paused {
            id: id(),
            request: request(),
            ticket: Ticket {
                id: params["requestId"].clone(),
                owner: text(&params["owner"]).into(),
            },
        },
        _ => return None,
    })
}

fn read_request(request: &Value, is_fetch: bool) -> Request {
    let headers = request["headers"].as_object().into_iter().flatten();
    let headers = headers.map(|(name, value)| (name.to_lowercase(), text(value).into())).collect();
    // Chromium leaves out the bytes of a file.
    let part = |entry: &Value| BASE64_STANDARD.decode(entry["bytes"].as_str()?).ok();
    let body = match (request["postDataEntries"].as_array(), request["postData"].as_str()) {
        (Some(all), _) => all.iter().map(part).collect::<Option<Vec<_>>>().map(|it| it.concat()),
        (None, Some(text)) => is_whole(text, &headers).then(|| text.into()),
        (None, None) => (request["hasPostData"] != true).then(Vec::new),
    };
    Request {
        method: text(&request["method"]).into(),
        url: address(text(&request["url"])),
        headers,
        body: body.map(Into::into),
        is_fetch,
    }
}

/// Without its fragment and its login, as the page lists it.
fn address(url: &str) -> String {
    let url = url.split('#').next().unwrap_or_default();
    let without_login = url.split_once("://").and_then(|(scheme, rest)| {
        let login = rest.split(['/', '?']).next()?.rfind('@')?;
        Some(format!("{scheme}://{}", &rest[login + 1..]))
    });
    without_login.unwrap_or_else(|| url.into())
}

/// WebKit leaves blobs and files out of a body, and reads what is not UTF-8 as Latin-1.
fn is_whole(body: &str, headers: &Headers) -> bool {
    let kind = headers.iter().find(|(name, _)| name == "content-type").map_or("", |it| &it.1);
    let is_text = ["text/", "json", "xml", "form"].iter().any(|part| kind.contains(part));
    let may_be_latin1 = !body.is_ascii() && body.chars().all(|it| it <= '\u{ff}');
    !body.is_empty() && !body.contains("\"; filename=\"") && (is_text || !may_be_latin1)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
