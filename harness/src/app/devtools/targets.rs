//! One launch's targets: which there are, and which a name stands for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::app::App;
use crate::app::monitor::replay::is_the_monitors;
use crate::devtools::{DevToolsTarget, Target};
use crate::engine::capability::Capability;
use crate::engine::chromium::CdpPage;
use crate::engine::inspected::Inspected;
use crate::engine::webkit::inspector::Inspector;
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, Seen};

/// By id. One that has closed stays, for its events.
pub(in crate::app) type InUse = Mutex<BTreeMap<String, Arc<Target>>>;

enum Transport {
    WebKit(Inspector),
    Chromium(CdpPage),
}

impl App {
    /// Each window that there has been: its id, its label and the way into it.
    fn inspected(&self) -> Result<Vec<(String, Option<String>, Transport)>, Error> {
        self.page.require(Capability::DevTools)?;
        let with_id = |(index, (label, inspected)): (usize, _)| match inspected {
            Inspected::WebKit(inspector) => {
                Some((format!("page-{}", index + 1), label, Transport::WebKit(inspector)))
            }
            Inspected::Chromium(page) => {
                Some((page.target.clone(), label, Transport::Chromium(page)))
            }
            Inspected::Channel(_) | Inspected::Embedded(_) => None,
        };
        Ok(self.monitors.windows().into_iter().enumerate().filter_map(with_id).collect())
    }

    /// It asks no page to run anything, so that a paused one is listed too.
    pub(super) async fn targets(&self, deadline: Deadline) -> Result<Vec<DevToolsTarget>, Error> {
        let windows = self.inspected()?;
        let mut targets = Vec::new();
        for (id, label, way) in &windows {
            match way {
                Transport::WebKit(inspector) => {
                    let tree =
                        match inspector.send("Page.getResourceTree", json!({}), deadline).await {
                            Err(error) if matches!(error.kind(), ErrorKind::PageGone) => continue,
                            tree => tree?,
                        };
                    let url = tree["frameTree"]["frame"]["url"].as_str().unwrap_or_default().into();
                    let (id, window) = (id.clone(), label.clone());
                    targets.push(DevToolsTarget { id, kind: "page".into(), url, window });
                }
                Transport::Chromium(page) => {
                    let label = |id: &str| windows.iter().find(|it| it.0 == id)?.1.clone();
                    targets.extend(page.cdp.targets(deadline).await?.into_iter().map(|it| {
                        DevToolsTarget {
                            window: label(&it.id),
                            id: it.id,
                            kind: it.kind,
                            url: it.url,
                        }
                    }));
                    targets.sort_by_key(|target| target.window.is_none());
                    break;
                }
            }
        }
        Ok(targets)
    }

    /// `name` is a target's id or a window's label. It `is_open` if it is known to be a window's.
    pub(super) async fn target(
        &self,
        name: &str,
        is_open: bool,
        deadline: Deadline,
    ) -> Result<Arc<Target>, Error> {
        let look = || async {
            let windows = self.inspected()?;
            let window = windows.iter().rfind(|it| it.0 == name || it.1.as_deref() == Some(name));
            let id = window.map_or(name, |(id, ..)| id);
            if let Some(target) = self.devtools.lock().unwrap().get(id) {
                return Ok(Seen::Ready(target.clone()));
            }
            // The inspector hears a window's label a moment after the driver does.
            if window.is_none() && is_open {
                return Ok(Seen::Waiting("the window has no inspector".into()));
            }
            if window.is_none() {
                let ids: Vec<_> =
                    self.targets(deadline).await?.into_iter().map(|it| it.id).collect();
                if !ids.iter().any(|id| id == name) {
                    let fix = format!("give a window's label, or one of: {}", ids.join(", "));
                    return Err(Error::misuse(format_args!("there is no target {name:?}"), fix));
                }
            }
            let open = || match &window.unwrap_or(&windows[0]).2 {
                Transport::WebKit(inspector) => Target::webkit(inspector.clone(), is_the_monitors),
                Transport::Chromium(page) => {
                    Target::chromium(page.cdp.clone(), id.into(), is_the_monitors)
                }
            };
            let mut in_use = self.devtools.lock().unwrap();
            Ok(Seen::Ready(in_use.entry(id.into()).or_insert_with(|| Arc::new(open())).clone()))
        };
        deadline.poll(look).await
    }
}

/// What to say of a time-out while a page stands at a breakpoint.
pub(in crate::app) fn pause(app: &App) -> Option<String> {
    let is_paused = app.devtools.lock().unwrap().values().any(|it| it.is_paused());
    let note = "a page that is paused in the debugger, until `Debugger.resume` or a detach";
    is_paused.then(|| note.into())
}
