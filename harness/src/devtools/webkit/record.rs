//! A recording on WebKit.

use std::ops::Range;
use std::time::{Instant, SystemTime};

use serde_json::{Value, json};
use url::Url;

use super::{FOR_RECORDING, INSTRUMENTS, WebKitTools, domain_of, micros, samples};
use crate::devtools::log::Log;
use crate::devtools::recording::{LONG_TASK, Recording};
use crate::devtools::report::Metrics;
use crate::devtools::{count_elements, list, text};
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, Seen};

/// 32 MiB of them.
const MOST_STRETCHES: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Capture {
    /// From when the profiler started: on WebKit's clock, and on both of ours.
    began: Option<(i64, SystemTime, Instant)>,
    log: Log,
    /// When scripts ran. A driver's polling alone would fill the log with these.
    running: Vec<Range<i64>>,
    lost: u64,
    long_tasks: Vec<Range<i64>>,
    /// `ScriptProfiler.trackingComplete`, which ends the recording.
    complete: Option<Value>,
    heap: Option<Value>,
    before: Metrics,
}

impl Capture {
    pub(super) fn hear(&mut self, method: &str, params: &Value) {
        let span = |of: &Value| micros(&of["startTime"])..micros(&of["endTime"]);
        match method {
            "Memory.trackingUpdate" => self.heap = Some(params["event"]["categories"].clone()),
            "ScriptProfiler.trackingStart" => {
                self.began =
                    Some((micros(&params["timestamp"]), SystemTime::now(), Instant::now()));
            }
            _ if self.began.is_none() || self.complete.is_some() => {}
            "ScriptProfiler.trackingComplete" => self.complete = Some(params.clone()),
            "ScriptProfiler.trackingUpdate" if self.running.len() == MOST_STRETCHES => {
                self.lost += 1
            }
            "ScriptProfiler.trackingUpdate" => self.running.push(span(&params["event"])),
            // Each is one turn of the page's event loop.
            "Timeline.eventRecorded" => {
                let task = span(&params["record"]);
                if task.end - task.start >= LONG_TASK {
                    self.long_tasks.push(task);
                    self.log.push(None, method, params);
                }
            }
            "Network.dataReceived" => {}
            _ if matches!(domain_of(method), "Console" | "Network" | "Page") => {
                self.log.push(None, method, params);
            }
            _ => {}
        }
    }
}

impl WebKitTools {
    pub(in crate::devtools) fn is_recording(&self) -> bool {
        self.state().capture.is_some()
    }

    fn capture<T>(&self, with: impl FnOnce(&mut Capture) -> T) -> T {
        with(self.state().capture.as_mut().expect("only the holder of the turn ends a recording"))
    }

    pub(in crate::devtools) async fn start(&self, deadline: Deadline) -> Result<(), Error> {
        if let Some(domain) = INSTRUMENTS.into_iter().find(|domain| self.state().user_has(domain)) {
            let problem = format!("a recording needs the {domain} domain, which a command has on");
            return Err(Error::misuse(problem, "switch that off, or detach"));
        }
        self.state().capture = Some(Capture::default());
        for domain in FOR_RECORDING {
            self.keep_if_needed(domain);
            if !self.state().user_has(domain) {
                self.tell(&format!("{domain}.enable"), json!({}));
            }
        }
        let before = self.metrics(deadline).await?;
        self.capture(|capture| capture.before = before);
        self.tell("Timeline.enable", json!({}));
        self.inspector.send("Timeline.start", json!({ "maxCallStackDepth": 1 }), deadline).await?;
        let with_samples = json!({ "includeSamples": true });
        self.inspector.send("ScriptProfiler.startTracking", with_samples, deadline).await?;
        // Of a message that repeats the last one, WebKit sends only a count. This is the last one now.
        let unique = json!({ "expression": "console.dirxml('native-e2e', `${Math.random()}`)" });
        self.inspector.send("Runtime.evaluate", unique, deadline).await.map(drop)
    }

    pub(in crate::devtools) async fn stop(&self, deadline: Deadline) -> Result<Recording, Error> {
        let stopped = Instant::now();
        // First, since it holds back the task that is under way.
        self.tell("Timeline.stop", json!({}));
        self.inspector.send("ScriptProfiler.stopTracking", json!({}), deadline).await?;
        let after = self.metrics(deadline).await?;
        let Capture { began, log, running, lost, long_tasks, complete, before, .. } =
            self.capture(std::mem::take);
        let Some((start, began, instant)) = began else {
            return Err(
                ErrorKind::Inspector { problem: "its profiler never started".into() }.into()
            );
        };
        let scripts = self.state().scripts.clone();
        let recording = move || {
            let (events, dropped) = log.into_events();
            let moved = "the page moved to another web process, which lost the samples and the \
                tasks, and has a clock of its own";
            Recording {
                engine: "webkitgtk",
                began,
                duration: stopped.saturating_duration_since(instant),
                start,
                profile: complete.as_ref().map(|all| samples::profile(start, &running, all)),
                long_tasks: complete.is_some().then_some(long_tasks),
                has_ipc: true,
                events,
                lost: lost + dropped,
                scripts,
                before,
                after,
                notes: Vec::from_iter(complete.is_none().then(|| moved.into())),
                raw: json!({
                    "profile": complete,
                    "running": running.iter().map(|span| [span.start, span.end]).collect::<Vec<_>>(),
                }),
            }
        };
        crate::devtools::aside(recording).await
    }

    pub(in crate::devtools) fn release(&self) {
        if self.state().capture.take().is_none() {
            return;
        }
        for method in ["ScriptProfiler.stopTracking", "Timeline.disable", "Memory.stopTracking"] {
            self.tell(method, json!({}));
        }
        for domain in FOR_RECORDING {
            self.keep_if_needed(domain);
            if !self.state().user_has(domain) {
                self.tell(&format!("{domain}.disable"), json!({}));
            }
        }
    }

    async fn metrics(&self, deadline: Deadline) -> Result<Metrics, Error> {
        let counted = self.inspector.send("Runtime.evaluate", count_elements(), deadline).await?;
        // There is no asking: WebKit measures twice a second while this is on.
        self.capture(|capture| capture.heap = None);
        self.inspector.send("Memory.startTracking", json!({}), deadline).await?;
        let measured = || async {
            Ok(match self.capture(|capture| capture.heap.take()) {
                Some(categories) => Seen::Ready(categories),
                None => Seen::Waiting("WebKit has not measured its memory".into()),
            })
        };
        let categories = deadline.poll(measured).await?;
        self.tell("Memory.stopTracking", json!({}));
        let heap = list(&categories).iter().find(|category| category["type"] == "javascript");
        Ok(Metrics {
            js_heap_bytes: heap.and_then(|heap| heap["size"].as_u64()),
            elements: counted["result"]["value"].as_u64(),
            ..Metrics::default()
        })
    }

    pub(in crate::devtools) async fn load(
        &self,
        url: &Url,
        deadline: Deadline,
    ) -> Result<Vec<u8>, Error> {
        let tree = self.inspector.send("Page.getResourceTree", json!({}), deadline).await?;
        let params = json!({ "frameId": tree["frameTree"]["frame"]["id"], "url": url.as_str() });
        let loaded = self.inspector.send("Network.loadResource", params, deadline).await?;
        match loaded["status"].as_u64() {
            Some(status @ 400..) => {
                Err(ErrorKind::Inspector { problem: format!("it got status {status}") }.into())
            }
            _ => Ok(text(&loaded["content"]).into()),
        }
    }
}
