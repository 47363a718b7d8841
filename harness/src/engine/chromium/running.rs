//! A running Chromium shell: its windows, and where it differs from a plain WebDriver.
//!
//! Electron lacks the commands behind chromedriver's window rectangles, so a window is measured by
//! its page and sized on the display.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::dialogs::Dialogs;
use super::mouse::Mouse;
use super::script::KeptScript;
use crate::desktop::x11::{Desktop, WindowId};
use crate::engine::backend::Backend;
use crate::engine::dialog::{Blocks, Reply, dialog_is_open};
use crate::engine::health::Health;
use crate::engine::input::Step;
use crate::engine::inspected::Inspected;
use crate::engine::session::{Bounds, Page, Session, page_is_changing};
use crate::engine::webdriver::WebDriver;
use crate::engine::{OnPage, Pending};
use crate::error::{Error, ErrorKind};
use crate::protocol::cdp::{Cdp, Target};
use crate::wait::{Deadline, Seen};

/// A page that takes longer than this to answer is busy, not dead.
const PULSE: Duration = Duration::from_millis(250);

/// One window's session on the app's connection.
#[derive(Clone)]
pub(crate) struct CdpPage {
    pub cdp: Cdp,
    pub session: String,
    pub target: String,
    pub(super) script: Arc<Mutex<KeptScript>>,
}

impl CdpPage {
    pub(crate) fn send(
        &self,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        self.cdp.send(Some(&self.session), method, params, deadline)
    }

    /// Sends a command whose reply nobody needs.
    pub(crate) fn tell(&self, method: &str, params: Value) {
        self.tell_in(&self.session, method, params);
    }

    /// The same, in the session of one of its frames.
    pub(super) fn tell_in(&self, session: &str, method: &str, params: Value) {
        drop(self.cdp.send(Some(session), method, params, Deadline::after(Duration::ZERO)));
    }
}

/// The targets that are windows.
pub(super) struct Targets {
    cdp: Cdp,
    /// Oldest first.
    open: Arc<Mutex<Vec<CdpPage>>>,
    pub dialogs: Dialogs,
}

impl Targets {
    /// Attaches to every window, and holds each later one until `on_page` has had it.
    pub(super) async fn watch(
        cdp: Cdp,
        on_page: OnPage,
        health: &Arc<Health>,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let targets = Self { cdp: cdp.clone(), open: Arc::default(), dialogs: Dialogs::default() };
        let (open, dialogs) = (targets.open.clone(), targets.dialogs.clone());
        let health = health.clone();
        targets.cdp.subscribe(move |session, method, params| {
            let mut open = open.lock().unwrap();
            match (session, method) {
                (None, "Target.attachedToTarget") => {
                    let Ok(target) = serde_json::from_value::<Target>(params["targetInfo"].clone())
                    else {
                        return;
                    };
                    let is_new = is_window(&target) && open.iter().all(|it| it.target != target.id);
                    let session = params["sessionId"].as_str().unwrap_or_default().to_owned();
                    let page = CdpPage {
                        cdp: cdp.clone(),
                        session,
                        target: target.id,
                        script: Arc::default(),
                    };
                    if is_new {
                        open.push(page.clone());
                        on_page(Inspected::Chromium(page.clone()));
                    }
                    page.tell("Runtime.runIfWaitingForDebugger", json!({}));
                }
                (None, "Target.detachedFromTarget") => {
                    open.retain(|page| params["sessionId"] != page.session);
                }
                (Some(session), "Inspector.targetCrashed")
                    if open.iter().any(|page| page.session == session) =>
                {
                    let health = health.clone();
                    tokio::spawn(async move { health.lost_session().await });
                }
                (Some(session), _) => {
                    if let Some(page) = open.iter().find(|page| page.session == session) {
                        dialogs.hear(page, method, params);
                    }
                }
                _ => {}
            }
        });
        let attach = json!({
            "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true,
            "filter": [{ "type": "page" }],
        });
        targets.cdp.send(None, "Target.setAutoAttach", attach, deadline).await?;
        Ok(targets)
    }

    fn of(&self, page: &Page) -> Option<CdpPage> {
        self.open.lock().unwrap().iter().find(|it| it.target == page.handle).cloned()
    }

    /// Their ids, which are chromedriver's handles too.
    pub(super) async fn list(&self) -> Result<Vec<String>, Error> {
        let live = match self.cdp.targets(Deadline::after(Duration::MAX)).await {
            // The app is on its way out, and the caller's guard will tell how it went.
            Err(error) if matches!(error.kind(), ErrorKind::PageGone) => {
                std::future::pending().await
            }
            live => live?,
        };
        let open = self.open.lock().unwrap();
        let ids = open.iter().map(|page| page.target.clone());
        Ok(ids.filter(|id| live.iter().any(|live| live.id == *id && is_window(live))).collect())
    }
}

fn is_window(target: &Target) -> bool {
    target.kind == "page" && !target.url.starts_with("devtools://")
}

pub(super) struct Chromium {
    pub driver: WebDriver,
    pub windows: Targets,
    pub version: String,
    pub mouse: Mouse,
    /// The display's pixels for one of the window's.
    pub scale: u32,
}

impl Backend for Chromium {
    fn driver(&self) -> Option<&WebDriver> {
        Some(&self.driver)
    }

    fn version(&self, _: &Session) -> String {
        self.version.replace('/', " ")
    }

    fn windows<'a>(&'a self, session: &'a Session) -> Pending<'a, Vec<String>> {
        Box::pin(session.health.guard(self.windows.list()))
    }

    fn take_pulse<'a>(&'a self, session: &'a Session) -> Pending<'a, ()> {
        Box::pin(async {
            let pages = self.windows.open.lock().unwrap().clone();
            for page in pages {
                let answer = page.send("Runtime.enable", json!({}), Deadline::after(PULSE));
                if !matches!(tokio::time::timeout(PULSE, answer).await, Ok(Ok(_))) {
                    // A crash is held back for as long, in case an exit explains it.
                    session.health.exits_now().await;
                }
            }
            Ok(())
        })
    }

    fn inspected<'a>(&'a self, page: &'a Page) -> Pending<'a, Option<Inspected>> {
        Box::pin(async { Ok(self.windows.of(page).map(Inspected::Chromium)) })
    }

    fn act<'a>(&'a self, page: &'a Page, steps: &'a [Step]) -> Pending<'a, ()> {
        Box::pin(async move {
            let is_key = |step: &Step| matches!(step, Step::KeyDown(_) | Step::KeyUp(_));
            for run in steps.chunk_by(|one, next| is_key(one) == is_key(next)) {
                match self.windows.of(page).filter(|_| !is_key(&run[0])) {
                    Some(own) => self.mouse.send(page, &own, run).await?,
                    None => page.act(run).await?,
                }
            }
            Ok(())
        })
    }

    fn dialog<'a>(&'a self, page: &'a Page) -> Pending<'a, Option<String>> {
        Box::pin(async {
            // The list comes after every event that the driver has had.
            match self.windows(&page.session).await?.contains(&page.handle) {
                true => Ok(self.windows.dialogs.message(&page.handle)),
                false => Err(ErrorKind::WindowClosed { label: page.label().into() }.into()),
            }
        })
    }

    fn answer_dialog<'a>(&'a self, page: &'a Page, reply: &'a Reply) -> Pending<'a, bool> {
        let (own, dialogs) = (self.windows.of(page), &self.windows.dialogs);
        Box::pin(async move {
            if !dialogs.answer(&own.ok_or(ErrorKind::PageGone)?, reply).await? {
                return Ok(false);
            }
            // The driver refuses commands until it has heard of that too.
            let look = || async {
                match page.send(|client| client.dialog()).await {
                    Ok(Some(_)) if dialogs.message(&page.handle).is_none() => {
                        Ok(Seen::Waiting(String::new()))
                    }
                    Err(error) if !dialog_is_open(&error) => Err(error),
                    _ => Ok(Seen::Ready(true)),
                }
            };
            Deadline::after(Duration::MAX).poll(look).await
        })
    }

    fn dialog_blocks(&self) -> Blocks {
        Blocks::ItsProcess
    }

    fn frame<'a>(&'a self, page: &'a Page) -> Pending<'a, Bounds> {
        let measure =
            "arguments[0]({ x: screenX, y: screenY, width: outerWidth, height: outerHeight })";
        let look = move || async move {
            match page.evaluate(measure, Vec::new()).await {
                Err(error) if page_is_changing(&error) => Ok(Seen::Waiting(String::new())),
                rect => Ok(Seen::Ready(Bounds::of(&rect?))),
            }
        };
        // Every caller has a deadline of its own.
        Box::pin(Deadline::after(Duration::MAX).poll(look))
    }

    fn set_frame_size<'a>(
        &'a self,
        page: &'a Page,
        desktop: &'a Desktop,
        size: (u32, u32),
        deadline: Deadline,
    ) -> Pending<'a, ()> {
        let look = move || async move {
            for surface in desktop.surfaces_of(page.session.owner.pid)? {
                let is_its = match page.known.surface.get() {
                    Some(&id) => id == surface.id,
                    None => self.is_in(page, desktop, surface.id).await?,
                };
                if is_its {
                    return Ok(Seen::Ready(*page.known.surface.get_or_init(|| surface.id)));
                }
            }
            Ok(Seen::Waiting("the window is hidden".into()))
        };
        let size = (size.0 * self.scale, size.1 * self.scale);
        Box::pin(async move { desktop.resize(deadline.poll(look).await?, size, deadline).await })
    }

    fn is_in<'a>(
        &'a self,
        page: &'a Page,
        desktop: &'a Desktop,
        id: WindowId,
    ) -> Pending<'a, bool> {
        Box::pin(async move {
            let Bounds { x, y, size } = page.frame().await?;
            // The page rounds the display's pixels to its own.
            let is_there = |((left, top), (width, height)): ((i32, i32), (u32, u32))| {
                let found = [left.into(), top.into(), width.into(), height.into()];
                let told = [x.into(), y.into(), size.0.into(), size.1.into()];
                let scale = i64::from(self.scale);
                let is_near =
                    |(found, told): (i64, i64)| (found - told * scale).abs() < 2 * scale - 1;
                found.into_iter().zip(told).all(is_near)
            };
            let mut there = Vec::new();
            for surface in desktop.surfaces_of(page.session.owner.pid)? {
                if !page.session.has_page_in(surface.id)
                    && desktop.place(surface.id)?.is_some_and(is_there)
                {
                    there.push(surface.id);
                }
            }
            // Twins differ by a pixel from now on, and the next look tells them apart.
            if there.len() > 1 && there[0] == id {
                desktop.nudge(id)?;
            }
            Ok(there == [id])
        })
    }
}
