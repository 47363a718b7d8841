//! The one script that runs ahead of each document in a window, and the frames that it and routes
//! must reach.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::CdpPage;
use crate::engine::Pending;
use crate::wait::Deadline;

#[derive(Default)]
pub(super) struct KeptScript {
    /// Only if frames from other sites need it too. Those then wait for us as they start.
    for_frames: Option<String>,
    /// Each session that has the script, with its name there.
    names: BTreeMap<String, Value>,
    /// If so, frames wait for us too.
    pauses_requests: bool,
}

impl CdpPage {
    /// It takes the place of an earlier one.
    pub(crate) fn keep_script(&self, source: String, reaches_frames: bool) {
        let (sessions, was_reaching) = {
            let kept = &mut *self.script.lock().unwrap();
            let before =
                std::mem::replace(&mut kept.for_frames, reaches_frames.then(|| source.clone()));
            kept.names.entry(self.session.clone()).or_default();
            (Vec::from_iter(kept.names.keys().cloned()), before.is_some())
        };
        sessions.into_iter().for_each(|session| self.add_script(session, &source));
        if reaches_frames && !was_reaching {
            self.attach_to_frames(&self.session);
        }
    }

    /// In the window and all its frames, even if the result is dropped.
    pub(in crate::engine) fn pause_requests(&self, deadline: Deadline) -> Pending<'static, Value> {
        self.script.lock().unwrap().pauses_requests = true;
        let sessions = self.cdp.children_of(&self.session);
        for session in sessions.iter().chain([&self.session]) {
            self.attach_to_frames(session);
            self.watch_requests(session);
        }
        sessions.iter().for_each(|frame| self.tell_in(frame, "Fetch.enable", json!({})));
        Box::pin(self.send("Fetch.enable", json!({}), deadline))
    }

    fn watch_requests(&self, session: &str) {
        self.tell_in(session, "Network.enable", json!({}));
        self.tell_in(session, "Network.setCacheDisabled", json!({ "cacheDisabled": true }));
    }

    /// A frame from another site has a process and a session of its own.
    pub(super) fn attach_to_frames(&self, session: &str) {
        let waits = {
            let kept = self.script.lock().unwrap();
            kept.for_frames.is_some() || kept.pauses_requests
        };
        // Whatever the filter says, workers then wait too, and only a session can let one start.
        let kinds = if waits {
            &["iframe", "service_worker", "worker", "worklet"][..]
        } else {
            &["iframe"]
        };
        let frames = json!({
            "autoAttach": true, "waitForDebuggerOnStart": waits, "flatten": true,
            "filter": Vec::from_iter(kinds.iter().map(|kind| json!({ "type": kind }))),
        });
        self.tell_in(session, "Target.setAutoAttach", frames);
    }

    /// Lets such a frame start.
    pub(super) fn start_frame(&self, session: &str) {
        let (source, pauses_requests) = {
            let kept = self.script.lock().unwrap();
            (kept.for_frames.clone(), kept.pauses_requests)
        };
        if pauses_requests {
            self.watch_requests(session);
            self.tell_in(session, "Fetch.enable", json!({}));
        }
        if let Some(source) = source {
            self.script.lock().unwrap().names.insert(session.into(), Value::Null);
            self.tell_in(session, "Page.enable", json!({}));
            self.add_script(session.into(), &source);
        }
        self.tell_in(session, "Runtime.runIfWaitingForDebugger", json!({}));
    }

    /// Lets a worker start, and then leaves it alone. A service worker that is left sooner never starts.
    pub(super) fn start_worker(&self, session: &str, owner: &str) {
        let (method, never) = ("Runtime.runIfWaitingForDebugger", Deadline::after(Duration::MAX));
        let started = self.cdp.send(Some(session), method, json!({}), never);
        let (page, owner, worker) =
            (self.clone(), owner.to_owned(), json!({ "sessionId": session }));
        tokio::spawn(async move {
            if started.await.is_ok() {
                page.tell_in(&owner, "Target.detachFromTarget", worker);
            }
        });
    }

    /// The old one goes afterwards, so that no document is left with none.
    fn add_script(&self, session: String, source: &str) {
        let (method, never) =
            ("Page.addScriptToEvaluateOnNewDocument", Deadline::after(Duration::MAX));
        let added = self.cdp.send(Some(&session), method, json!({ "source": source }), never);
        let page = self.clone();
        tokio::spawn(async move {
            let added = added.await;
            let old = {
                let names = &mut page.script.lock().unwrap().names;
                match added {
                    Ok(mut reply) => names.insert(session.clone(), reply["identifier"].take()),
                    // Its frame has gone.
                    Err(_) => names.remove(&session).and(None),
                }
            };
            if let Some(old) = old.filter(Value::is_string) {
                let method = "Page.removeScriptToEvaluateOnNewDocument";
                page.tell_in(&session, method, json!({ "identifier": old }));
            }
        });
    }
}
