//! Chromium gives each session its own domains. The user's commands get one and a recording
//! another, so neither can disturb the other, the monitor or the driver.

mod record;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};

use self::record::Capture;
use super::{IsTheMonitors, Target, text};
use crate::error::{Error, ErrorKind};
use crate::protocol::cdp::Cdp;
use crate::wait::Deadline;

pub(super) struct ChromiumTools {
    cdp: Cdp,
    target: String,
    state: Arc<Mutex<State>>,
    /// Held while the user's session is being opened.
    attaching: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The user's, from their first command until a detach.
    session: Option<String>,
    children: BTreeSet<String>,
    capture: Option<Capture>,
}

impl Target {
    pub(crate) fn chromium(cdp: Cdp, target: String, is_the_monitors: IsTheMonitors) -> Self {
        Self::new(|watch| {
            let link =
                ChromiumTools { cdp, target, state: Arc::default(), attaching: Default::default() };
            let state = link.state.clone();
            link.cdp.subscribe(move |session, method, params| {
                let (mut state, mut watch) = (state.lock().unwrap(), watch.lock().unwrap());
                let subject = text(&params["sessionId"]);
                let Some(session) = session else {
                    if method == "Target.detachedFromTarget"
                        && state.session.take_if(|own| own == subject).is_some()
                    {
                        state.children.clear();
                        watch.is_paused = false;
                        watch.hear(None, method, params);
                    }
                    return;
                };
                if let Some(capture) = state.capture.as_mut().filter(|it| it.session == session) {
                    return capture.hear(method, params);
                }
                let child = Some(session).filter(|_| state.children.contains(session));
                if child.is_none() && state.session.as_deref() != Some(session) {
                    return;
                }
                match method {
                    "Target.attachedToTarget" => drop(state.children.insert(subject.into())),
                    "Target.detachedFromTarget" => drop(state.children.remove(subject)),
                    _ if is_the_monitors(method, params) => return,
                    _ => {}
                }
                watch.hear(child, method, params);
            });
            super::Tools::Chromium(link)
        })
    }
}

impl ChromiumTools {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    async fn attach(&self, deadline: Deadline) -> Result<String, Error> {
        let params = json!({ "targetId": self.target, "flatten": true });
        let reply = self.cdp.send(None, "Target.attachToTarget", params, deadline).await?;
        Ok(text(&reply["sessionId"]).into())
    }

    pub(super) async fn command(
        &self,
        child: Option<&str>,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Value, Error> {
        let session = match child {
            Some(child) if self.state().children.contains(child) => child.to_owned(),
            Some(child) => {
                let fix = "send `Target.setAutoAttach` with `flatten`, and take the `sessionId` of \
                    a `Target.attachedToTarget`";
                return Err(Error::misuse(format_args!("there is no session {child:?}"), fix));
            }
            None => {
                let _attaching = self.attaching.lock().await;
                let open = self.state().session.clone();
                match open {
                    Some(open) => open,
                    None => {
                        let new = self.attach(deadline).await?;
                        self.state().session.insert(new).clone()
                    }
                }
            }
        };
        self.cdp.send(Some(&session), method, params, deadline).await
    }

    pub(super) async fn detach(&self, deadline: Deadline) -> Result<(), Error> {
        self.release();
        let Some(session) = self.state().session.clone() else { return Ok(()) };
        let params = json!({ "sessionId": session });
        match self.cdp.send(None, "Target.detachFromTarget", params, deadline).await {
            // Otherwise the session has just ended by itself.
            Err(error) if matches!(error.kind(), ErrorKind::Timeout { .. }) => Err(error),
            _ => Ok(()),
        }
    }

    pub(super) fn is_recording(&self) -> bool {
        self.state().capture.is_some()
    }

    pub(super) fn release(&self) {
        if let Some(Capture { session, .. }) = self.state().capture.take() {
            let (params, now) = (json!({ "sessionId": session }), Deadline::after(Duration::ZERO));
            drop(self.cdp.send(None, "Target.detachFromTarget", params, now));
        }
    }
}
