//! The one script that runs ahead of each document in a window, and the frames that it must reach.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::CdpPage;
use crate::wait::Deadline;

#[derive(Default)]
pub(super) struct KeptScript {
    /// Only if frames from other sites need it too. Those then wait for us as they start.
    for_frames: Option<String>,
    /// Each session that has the script, with its name there.
    names: BTreeMap<String, Value>,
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

    /// A frame from another site has a process and a session of its own.
    pub(super) fn attach_to_frames(&self, session: &str) {
        let waits = self.script.lock().unwrap().for_frames.is_some();
        let frames = json!({
            "autoAttach": true, "waitForDebuggerOnStart": waits, "flatten": true,
            "filter": [{ "type": "iframe" }],
        });
        self.tell_in(session, "Target.setAutoAttach", frames);
    }

    /// Lets such a frame start.
    pub(super) fn start_frame(&self, session: &str) {
        let Some(source) = self.script.lock().unwrap().for_frames.clone() else { return };
        self.script.lock().unwrap().names.insert(session.into(), Value::Null);
        self.tell_in(session, "Page.enable", json!({}));
        self.add_script(session.into(), &source);
        self.tell_in(session, "Runtime.runIfWaitingForDebugger", json!({}));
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
