//! A recording on Chromium.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Instant, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::ChromiumTools;
use crate::devtools::load::{LARGEST_MAP, first_line};
use crate::devtools::log::Log;
use crate::devtools::maps::Scripts;
use crate::devtools::profile::Profile;
use crate::devtools::recording::{LONG_TASK, Recording};
use crate::devtools::report::Metrics;
use crate::devtools::{aside, count_elements, list, text};
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, Seen};

#[derive(Default)]
pub(super) struct Capture {
    pub session: String,
    /// From when all was set up: on Chromium's clock, and on both of ours.
    began: Option<(i64, SystemTime, Instant)>,
    log: Log,
    scripts: Scripts,
    before: Metrics,
    /// Why there is no trace.
    untraced: Option<String>,
    /// The long tasks of every thread, and what tells the page's own.
    trace: Vec<Value>,
    /// `Tracing.tracingComplete`.
    traced: Option<Value>,
}

impl Capture {
    pub(super) fn hear(&mut self, method: &str, params: &Value) {
        match method {
            "Debugger.scriptParsed" => self.scripts.add(params),
            "Tracing.dataCollected" => {
                self.trace.extend(list(&params["value"]).iter().filter(|it| matters(it)).cloned());
            }
            "Tracing.tracingComplete" => self.traced = Some(params.clone()),
            "Network.dataReceived" => {}
            // What comes earlier is the console's past, which switching it on replays.
            _ if self.began.is_some() => self.log.push(None, method, params),
            _ => {}
        }
    }
}

fn matters(event: &Value) -> bool {
    let tells_whose = ["thread_name", "TracingStartedInBrowser", "FrameCommittedInBrowser"];
    tells_whose.contains(&text(&event["name"])) || event["dur"].as_i64() >= Some(LONG_TASK)
}

/// Those of the main threads of the processes that the top frame has been in.
fn long_tasks(trace: &[Value], frame: &str, start: i64) -> Vec<Range<i64>> {
    let data = trace.iter().map(|event| &event["args"]["data"]);
    let frames = data.flat_map(|data| list(&data["frames"]).iter().chain([data]));
    let homes = frames.filter(|found| found["frame"] == frame);
    let processes: BTreeSet<_> = homes.filter_map(|found| found["processId"].as_i64()).collect();
    let thread = |event: &Value| Some((event["pid"].as_i64()?, event["tid"].as_i64()?));
    let mains = trace.iter().filter(|event| event["args"]["name"] == "CrRendererMain");
    let mains: BTreeSet<_> =
        mains.filter_map(thread).filter(|(process, _)| processes.contains(process)).collect();
    let task = |event: &Value| {
        let (at, length) = (event["ts"].as_i64()?, event["dur"].as_i64()?);
        let is_ours = event["name"] == "RunTask" && mains.contains(&thread(event)?);
        (is_ours && at >= start).then_some(at..at + length)
    };
    trace.iter().filter_map(task).collect()
}

impl ChromiumTools {
    fn capture<T>(&self, with: impl FnOnce(&mut Capture) -> T) -> T {
        with(self.state().capture.as_mut().expect("only the holder of the turn ends a recording"))
    }

    /// Sends a command in the recording's session.
    pub(in crate::devtools) fn ask(
        &self,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        self.cdp.send(Some(&self.capture(|it| it.session.clone())), method, params, deadline)
    }

    pub(in crate::devtools) async fn start(&self, deadline: Deadline) -> Result<(), Error> {
        let session = self.attach(deadline).await?;
        self.state().capture = Some(Capture { session, ..Capture::default() });
        for domain in ["Runtime", "Log", "Network", "Debugger", "Profiler"] {
            self.ask(&format!("{domain}.enable"), json!({}), deadline).await?;
        }
        // The debugger is on only to list the scripts.
        self.ask("Debugger.setSkipAllPauses", json!({ "skip": true }), deadline).await?;
        let config = json!({ "traceConfig": {
            "includedCategories": ["disabled-by-default-devtools.timeline"],
            "excludedCategories": ["*"],
            "traceBufferSizeInKb": 32 << 10,
        }});
        let untraced = refusal(self.ask("Tracing.start", config, deadline).await)?.err();
        // A worker has no such domain.
        let _ = refusal(self.ask("Performance.enable", json!({}), deadline).await)?;
        self.ask("Profiler.start", json!({}), deadline).await?;
        let (before, now) = self.metrics(deadline).await?;
        self.capture(|capture| {
            (capture.untraced, capture.before) = (untraced, before);
            capture.began = Some((now, SystemTime::now(), Instant::now()));
        });
        Ok(())
    }

    pub(in crate::devtools) async fn stop(&self, deadline: Deadline) -> Result<Recording, Error> {
        let stopped = Instant::now();
        let mut raw = self.ask("Profiler.stop", json!({}), deadline).await?;
        let (after, _) = self.metrics(deadline).await?;
        if self.capture(|capture| capture.untraced.is_none()) {
            self.ask("Tracing.end", json!({}), deadline).await?;
            let collected = || async {
                Ok(match self.capture(|capture| capture.traced.is_some()) {
                    true => Seen::Ready(()),
                    false => Seen::Waiting("Chromium is collecting its trace".into()),
                })
            };
            deadline.poll(collected).await?;
        }
        // The session stays open, for the source maps.
        let emptied =
            |it: &mut Capture| Capture { session: it.session.clone(), ..Capture::default() };
        let Capture { began, log, scripts, before, untraced, trace, traced, .. } =
            self.capture(|capture| {
                let empty = emptied(capture);
                std::mem::replace(capture, empty)
            });
        let (start, began, instant) = began.expect("a start that fails leaves no recording");
        let frame = self.target.clone();
        let recording = move || {
            let profile = Profile::deserialize(&raw["profile"]).map_err(|error| {
                ErrorKind::Inspector { problem: format!("its profile is unreadable: {error}") }
            })?;
            let start = if start == 0 { profile.start_time } else { start };
            let mut notes = Vec::new();
            notes
                .extend(untraced.iter().map(|why| format!("there are no long tasks, since {why}")));
            if traced.is_some_and(|traced| traced["dataLossOccurred"] == true) {
                notes.push("the trace overflowed, so later long tasks are missing".into());
            }
            if profile.start_time > start {
                notes.push(
                    "the page moved to another process, which lost the earlier samples".into(),
                );
            }
            let long_tasks = long_tasks(&trace, &frame, start);
            raw["traceEvents"] = trace.into();
            let (events, lost) = log.into_events();
            Ok(Recording {
                engine: "chromium",
                began,
                duration: stopped.saturating_duration_since(instant),
                start,
                profile: Some(profile),
                long_tasks: untraced.is_none().then_some(long_tasks),
                has_ipc: false,
                events,
                lost,
                scripts,
                before,
                after,
                notes,
                raw,
            })
        };
        aside(recording).await?
    }

    /// With the time on Chromium's clock, or 0 where it does not say.
    async fn metrics(&self, deadline: Deadline) -> Result<(Metrics, i64), Error> {
        let mut count = count_elements();
        count["silent"] = true.into();
        let counted = self.ask("Runtime.evaluate", count, deadline).await?;
        let heap = self.ask("Runtime.getHeapUsage", json!({}), deadline).await?;
        let all = refusal(self.ask("Performance.getMetrics", json!({}), deadline).await)?;
        let all = all.unwrap_or_default();
        let metric = |name: &str| {
            list(&all["metrics"]).iter().find(|metric| metric["name"] == name)?["value"].as_f64()
        };
        let whole = |name| metric(name).map(|value| value as u64);
        let metrics = Metrics {
            js_heap_bytes: heap["usedSize"].as_f64().map(|size| size as u64),
            elements: counted["result"]["value"].as_u64(),
            nodes: whole("Nodes"),
            event_listeners: whole("JSEventListeners"),
            layouts: whole("LayoutCount"),
            style_recalculations: whole("RecalcStyleCount"),
        };
        Ok((metrics, (metric("Timestamp").unwrap_or(0.0) * 1e6) as i64))
    }

    pub(in crate::devtools) async fn load(
        &self,
        url: &Url,
        deadline: Deadline,
    ) -> Result<Vec<u8>, Error> {
        let failed = |problem: String| Err(ErrorKind::Inspector { problem }.into());
        // Chromium loads no other scheme for us, and a shell's own are open to the page.
        if !matches!(url.scheme(), "http" | "https") {
            let expression = format!("fetch({}).then((map) => map.text())", json!(url.as_str()));
            let params = json!({ "expression": expression, "awaitPromise": true, "silent": true });
            let reply = self.ask("Runtime.evaluate", params, deadline).await?;
            return match reply["result"]["value"].as_str() {
                Some(map) => Ok(map.into()),
                None => failed(text(&reply["result"]["description"]).into()),
            };
        }
        let options = json!({ "disableCache": false, "includeCredentials": true });
        let params = json!({ "frameId": self.target, "url": url.as_str(), "options": options });
        let reply = self.ask("Network.loadNetworkResource", params, deadline).await?;
        let resource = &reply["resource"];
        match resource["httpStatusCode"].as_u64() {
            Some(status @ 400..) => return failed(format!("it got status {status}")),
            _ if resource["success"] != true => {
                return failed(text(&resource["netErrorName"]).into());
            }
            _ => {}
        }
        let mut bytes = Vec::new();
        while bytes.len() <= LARGEST_MAP {
            let part =
                self.ask("IO.read", json!({ "handle": resource["stream"] }), deadline).await?;
            match part["base64Encoded"] == true {
                true => bytes.extend(STANDARD.decode(text(&part["data"])).unwrap_or_default()),
                false => bytes.extend(text(&part["data"]).bytes()),
            }
            if part["eof"] == true {
                break;
            }
        }
        Ok(bytes)
    }
}

/// Tells a command that this target cannot serve from a connection that has failed.
fn refusal(reply: Result<Value, Error>) -> Result<Result<Value, String>, Error> {
    match reply {
        Err(error) if matches!(error.kind(), ErrorKind::Inspector { .. }) => {
            Ok(Err(first_line(error)))
        }
        reply => reply.map(Ok),
    }
}
