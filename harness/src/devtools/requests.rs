//! The `Network` domain's events, as requests. The two engines agree on all that is read here.

use std::collections::HashMap;

use super::log::DevToolsEvent;
use super::maps::Maps;
use super::recording::caller;
use super::report::{Request, Requests, rounded};
use super::text;
use crate::error::excerpt;

const SLOW_MS: f64 = 200.0;

/// `start` is the recording's, in the engine's microseconds.
/// It begins in the page's session and ends in the worker's. A worker's own have no loader either.
fn is_for_a_workers_script(request: &serde_json::Value) -> bool {
    request["loaderId"] == "" && request["type"] != "Fetch" && request["type"] != "XHR"
}

pub(super) fn read(events: &[DevToolsEvent], start: i64, maps: &Maps) -> Requests {
    let (mut all, mut by_id) = (Vec::<Request>::new(), HashMap::new());
    for event in events.iter().filter(|event| event.method.starts_with("Network.")) {
        let params = &event.params;
        let (id, url) = (text(&params["requestId"]), text(&params["request"]["url"]));
        let now = params["timestamp"].as_f64().unwrap_or(0.0) * 1e3 - start as f64 / 1e3;
        let known = by_id.get(id).map(|&index: &usize| &mut all[index]);
        match (event.method.as_str(), known) {
            ("Network.requestWillBeSent", Some(known)) => known.redirects.push(excerpt(url)),
            // Tauri's commands have a list of their own.
            ("Network.requestWillBeSent", None)
                if !url.starts_with("ipc://") && !is_for_a_workers_script(params) =>
            {
                by_id.insert(id, all.len());
                all.push(Request {
                    method: text(&params["request"]["method"]).into(),
                    url: excerpt(url),
                    redirects: Vec::new(),
                    status: None,
                    error: None,
                    start_ms: rounded(now),
                    duration_ms: None,
                    place: caller(event).and_then(|frame| maps.place(&frame)),
                });
            }
            ("Network.responseReceived", Some(known)) => {
                known.status = params["response"]["status"].as_u64();
            }
            ("Network.loadingFinished" | "Network.loadingFailed", Some(known)) => {
                known.duration_ms = Some(rounded((now - known.start_ms).max(0.0)));
                known.error = params["errorText"].as_str().map(str::to_owned);
            }
            _ => {}
        }
    }
    let those = |test: fn(&Request) -> bool| all.iter().filter(|one| test(one)).cloned().collect();
    let mut requests = Requests {
        count: all.len(),
        slow: those(|request| request.duration_ms >= Some(SLOW_MS)),
        failed: those(|request| request.error.is_some() || request.status >= Some(400)),
        pending: those(|request| request.duration_ms.is_none()),
    };
    let millis = |request: &Request| request.duration_ms.unwrap_or(0.0);
    requests.slow.sort_by(|one, other| millis(other).total_cmp(&millis(one)));
    requests
}
