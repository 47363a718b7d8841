//! A running app, narrowed to what locators and windows need from any engine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use super::backend::Backend;
pub(crate) use super::backend::Call;
use super::capability::Capability;
use super::dialog::{History, dialog_is_open};
use super::health::Health;
use super::init::InitScripts;
use super::input::{Devices, Step};
use super::webdriver::{WebDriver, cut_short};
use crate::config::file::Engine;
use crate::desktop::x11::{Desktop, WindowId};
use crate::error::{Error, ErrorKind};
use crate::os::{self, ProcessId};
use crate::process::Child;
use crate::wait::Deadline;

pub(crate) struct Session {
    pub engine: Engine,
    pub app: Child,
    /// The process that has the webviews: the app, unless that is a wrapper around it.
    pub owner: ProcessId,
    pub health: Arc<Health>,
    pub devices: Devices,
    pub(super) backend: Box<dyn Backend>,
    webview_processes: Mutex<BTreeSet<ProcessId>>,
    /// By window handle.
    known: Mutex<BTreeMap<String, Arc<Known>>>,
}

impl Session {
    pub(super) fn new(
        engine: Engine,
        app: Child,
        owner: ProcessId,
        health: Arc<Health>,
        backend: impl Backend + 'static,
    ) -> Self {
        let (devices, webview_processes, known) = Default::default();
        Self {
            engine,
            app,
            owner,
            health,
            devices,
            backend: Box::new(backend),
            webview_processes,
            known,
        }
    }

    pub(crate) fn driver(&self) -> Result<&WebDriver, Error> {
        self.backend.driver().ok_or_else(|| self.engine.lacks(Capability::Driver))
    }

    /// What the app draws its pages with, as exactly as it will say.
    pub(crate) fn engine_version(&self) -> String {
        self.backend.version(self)
    }

    /// Replaces what later documents start with, on an engine where no monitor brings that.
    pub(crate) async fn keep_init(
        &self,
        init: &InitScripts,
        deadline: Deadline,
    ) -> Result<(), Error> {
        self.backend.keep_init(init, deadline).await
    }

    /// Oldest first.
    pub(crate) async fn pages(self: &Arc<Self>) -> Result<Vec<Page>, Error> {
        let handles = self.backend.windows(self).await?;
        for closed in self.pages_seen().iter().filter(|page| !handles.contains(&page.handle)) {
            closed.note_dialog(None);
        }
        Ok(handles.into_iter().map(|handle| self.page(handle)).collect())
    }

    fn page(self: &Arc<Self>, handle: String) -> Page {
        let known = self.known.lock().unwrap().entry(handle.clone()).or_default().clone();
        Page { session: self.clone(), handle, frames: Vec::new(), known }
    }

    /// All that there have been, as far as we have looked.
    pub(super) fn pages_seen(self: &Arc<Self>) -> Vec<Page> {
        let handles: Vec<_> = self.known.lock().unwrap().keys().cloned().collect();
        handles.into_iter().map(|handle| self.page(handle)).collect()
    }

    /// One that has not answered its last call.
    pub(crate) fn silent_page(self: &Arc<Self>) -> Option<Page> {
        self.pages_seen().into_iter().find(Page::is_silent)
    }

    /// Whether a call has met a crash on an engine that reports none: it got no answer, and a
    /// process of the webview's has died.
    pub(crate) fn has_lost_a_page(self: &Arc<Self>) -> bool {
        matches!(self.engine, Engine::Embedded | Engine::Channel | Engine::Firefox)
            && self.silent_page().is_some()
            && self.webview_processes().iter().any(|id| !id.is_alive())
    }

    /// Brings the app's health up to date: a death takes a moment to show there by itself.
    pub(crate) async fn take_pulse(&self) {
        if self.app.id.is_alive() {
            let _ = self.backend.take_pulse(self).await;
        } else {
            self.app.exited().await;
        }
    }

    /// The engine's own helper processes. They are remembered, because they outlive the app and
    /// can then no longer be told by their parent.
    pub(crate) fn webview_processes(&self) -> Vec<ProcessId> {
        let is_helper =
            |id: &ProcessId| os::process(id.pid).as_ref().is_some_and(self.engine.spec().is_helper);
        let mut known = self.webview_processes.lock().unwrap();
        known.extend(self.app.family().into_iter().filter(is_helper));
        known.iter().copied().collect()
    }

    /// Whether some page is known to be in this native window.
    pub(super) fn has_page_in(&self, id: WindowId) -> bool {
        self.known.lock().unwrap().values().any(|known| known.surface.get() == Some(&id))
    }
}

/// A script was cut short because its page is being replaced.
pub(crate) fn page_is_changing(error: &Error) -> bool {
    cut_short(error) || matches!(error.kind(), ErrorKind::PageGone)
}

pub(crate) fn window_is_gone(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::WindowClosed { .. })
}

/// The page cannot answer, because it shows a dialog, is being replaced, or has closed.
pub(crate) fn page_is_unavailable(error: &Error) -> bool {
    dialog_is_open(error) || page_is_changing(error) || window_is_gone(error)
}

/// What has been found out about a window.
#[derive(Default)]
pub(crate) struct Known {
    pub label: OnceLock<String>,
    pub surface: OnceLock<WindowId>,
    /// The number of its inspector's monitor.
    pub monitor: OnceLock<usize>,
    /// Set once it is known to show the app's own page.
    pub is_vetted: OnceLock<()>,
    pub(super) dialogs: History,
    is_silent: AtomicBool,
}

/// A window as its toolkit measures it: from the frame's corner, and around the menu bar too.
pub(crate) struct Bounds {
    pub x: i32,
    pub y: i32,
    pub size: (u32, u32),
}

impl Bounds {
    /// From WebDriver's form of a rectangle.
    pub(super) fn of(rect: &Value) -> Self {
        let length = |name: &str| rect[name].as_f64().unwrap_or_default();
        let size = (length("width") as u32, length("height") as u32);
        Self { x: length("x") as i32, y: length("y") as i32, size }
    }
}

/// The page in one window.
#[derive(Clone)]
pub(crate) struct Page {
    pub session: Arc<Session>,
    /// On Chromium, the id of its target.
    pub handle: String,
    /// If this is a frame of that page, its index among its parent's frames, for each level.
    pub(super) frames: Vec<u16>,
    pub known: Arc<Known>,
}

impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.known, &other.known) && self.frames == other.frames
    }
}

impl Page {
    /// Empty until the page has told it.
    pub(crate) fn label(&self) -> &str {
        self.known.label.get().map_or("", String::as_str)
    }

    /// Fails if this app's engine lacks `capability`.
    pub(crate) fn require(&self, capability: Capability) -> Result<(), Error> {
        self.session.engine.require(capability)
    }

    /// Gives the answer as JSON. It fails with `DialogOpen` if the page shows a dialog, or opens one.
    pub(crate) async fn call(&self, call: Call<'_>) -> Result<String, Error> {
        if !self.frames.is_empty() {
            self.require(Capability::ForeignFrames)?;
        }
        let answer = self.heard(self.session.backend.call(self, call)).await?;
        self.note_dialog(None);
        Ok(answer)
    }

    /// Input as from a mouse or a keyboard. If its last press opens a dialog it has succeeded, and
    /// [`Self::release`] is due after the answer.
    pub(crate) async fn input(&self, steps: &[Step]) -> Result<(), Error> {
        self.heard(self.session.backend.input(self, steps)).await
    }

    /// Lets go of what a dialog has kept us from letting go of.
    pub(crate) async fn release(&self) -> Result<(), Error> {
        if self.session.devices.owes() { self.input(&[]).await } else { Ok(()) }
    }

    /// Has `send` deliver scripted input. The page carries out all of that or none.
    pub(super) async fn script_input<F>(
        &self,
        steps: &[Step],
        send: impl FnOnce(Value) -> F,
    ) -> Result<(), Error>
    where
        F: Future<Output = Result<(), Error>>,
    {
        let devices = &self.session.devices;
        let all = [&devices.begin(&[]), steps].concat();
        let sent = send(devices.for_a_script(&all));
        let sent = self.session.health.guard(self.unless_blocked(sent)).await;
        match &sent {
            Err(error) if dialog_is_open(error) => devices.owe_only(&all),
            _ => devices.finished(),
        }
        sent
    }

    /// Whether its last call has had no answer from the page.
    pub(crate) fn is_silent(&self) -> bool {
        self.known.is_silent.load(Ordering::Relaxed)
    }

    async fn heard<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.known.is_silent.store(true, Ordering::Relaxed);
        let result = work.await;
        let is_silent = result.as_ref().is_err_and(page_is_changing);
        self.known.is_silent.store(is_silent, Ordering::Relaxed);
        result
    }

    /// A frame of this page, for scripts that cannot reach it from here.
    pub(crate) fn inside(&self, frames: &[u16]) -> Self {
        Self { frames: [&self.frames, frames].concat(), ..self.clone() }
    }

    pub(crate) async fn screenshot(&self) -> Result<Vec<u8>, Error> {
        self.require(Capability::Screenshots)?;
        self.send(|client| client.run(|it| async move { it.screenshot().await })).await
    }

    pub(crate) async fn frame(&self) -> Result<Bounds, Error> {
        self.require(Capability::WindowGeometry)?;
        self.session.backend.frame(self).await
    }

    pub(crate) async fn set_frame_size(
        &self,
        desktop: Option<&Desktop>,
        size: (u32, u32),
        deadline: Deadline,
    ) -> Result<(), Error> {
        match desktop {
            Some(desktop) => {
                self.session.backend.set_frame_size(self, desktop, size, deadline).await
            }
            None => self.set_window_size(size).await,
        }
    }

    /// Whether the page is in this native window.
    pub(crate) async fn is_in(&self, desktop: &Desktop, id: WindowId) -> Result<bool, Error> {
        self.session.backend.is_in(self, desktop, id).await
    }

    /// The address that the window was asked to load, even if it shows an error page instead.
    pub(crate) async fn url(&self) -> Result<String, Error> {
        self.session.backend.url(self).await
    }
}
