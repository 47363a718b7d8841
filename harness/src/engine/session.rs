//! A WebDriver session, narrowed to what locators and windows need from any engine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use fantoccini::error::{CmdError, ErrorStatus};
use fantoccini::wd::{Capabilities, WebDriverCompatibleCommand, WindowHandle};
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::health::Health;
use super::input::{Devices, Step};
use crate::error::{Error, ErrorKind};
use crate::sandbox::platform::{self, ProcessId};
use crate::sandbox::port::OwnedPort;
use crate::sandbox::process::Child;
use crate::sandbox::x11::WindowId;
use crate::wait::Deadline;

/// A web process that dies tells nobody; only the driver's next answer shows it.
const HEARTBEAT: Duration = Duration::from_millis(150);

/// An app that takes longer than this to answer is busy, not dead.
const PULSE: Duration = Duration::from_millis(250);

/// How long an error that says nothing is held back for a fault to show, which then replaces it.
const TIME_TO_EXPLAIN: Duration = Duration::from_secs(2);

pub(crate) struct Session {
    pub app: Child,
    /// The process that has the webviews: the app, unless that is a wrapper around it.
    pub owner: ProcessId,
    pub health: Arc<Health>,
    webview_processes: std::sync::Mutex<BTreeSet<ProcessId>>,
    pub driver: Child,
    pub driver_port: u16,
    pub devices: Devices,
    client: Client,
    /// A session has one current window, so switching and acting must be one step.
    current: Mutex<Option<WindowHandle>>,
    /// By window handle.
    known: std::sync::Mutex<BTreeMap<String, Arc<Known>>>,
}

impl Session {
    pub(super) async fn open(
        app: Child,
        owner: ProcessId,
        health: Arc<Health>,
        driver: Child,
        port: OwnedPort,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        // By default every command first waits for the page to load, with no regard for our deadlines.
        let capabilities = Capabilities::from_iter([("pageLoadStrategy".into(), "none".into())]);
        let mut builder = ClientBuilder::new(connector);
        let connect = async {
            let connected = builder
                .capabilities(capabilities.clone())
                .connect(&format!("http://{}", port.address))
                .await;
            if connected.is_err() && health.exits_now().await {
                return Err(health.exited(app.exited().await));
            }
            driver.still_runs()?;
            connected.map_err(|source| {
                ErrorKind::SessionRefused { capabilities: capabilities.into(), source }.into()
            })
        };
        let client = deadline.limit("the driver listens, but opens no session", connect).await?;
        // Ending the session is pointless, and a dropped client would try to after its port is free.
        client.persist().await?;
        tokio::spawn(heartbeat(client.clone(), driver.clone(), health.clone()));
        Ok(Self {
            app,
            owner,
            health,
            webview_processes: Default::default(),
            driver,
            driver_port: port.address.port(),
            devices: Devices::default(),
            client,
            current: Mutex::default(),
            known: Default::default(),
        })
    }

    /// What the app draws its pages with, as exactly as it will say.
    pub(crate) fn engine_version(&self) -> String {
        let said = |key| Some(self.client.capabilities()?.get(key)?.as_str()?.to_owned());
        // The driver names only the layer above WebKit, whose own version is in no answer.
        let library = platform::loaded_library(self.owner.pid, "libwebkit");
        let parts = [said("browserName"), said("browserVersion"), library];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Oldest first.
    pub(crate) async fn pages(self: &Arc<Self>) -> Result<Vec<Page>, Error> {
        let handles = self.guarded(async { Ok(self.client.windows().await?) }).await?;
        let mut known = self.known.lock().unwrap();
        let page = |handle: WindowHandle| {
            let known = known.entry(handle.clone().into()).or_default().clone();
            Page { session: self.clone(), handle, frames: Vec::new(), known }
        };
        // WebKit lists the newest first.
        Ok(handles.into_iter().rev().map(page).collect())
    }

    /// Brings the app's health up to date: a death takes a moment to show there by itself.
    pub(crate) async fn take_pulse(&self) {
        if !self.app.id.is_alive() {
            self.app.exited().await;
        } else if self.driver.status().is_none()
            && tokio::time::timeout(PULSE, is_lost(&self.client)).await == Ok(true)
        {
            self.health.lost_session().await;
        }
    }

    async fn guarded<T>(
        &self,
        command: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let checked = async {
            // The port of a driver that has exited is anyone's.
            self.driver.still_runs()?;
            let result = command.await;
            if result.as_ref().is_err_and(says_nothing) {
                tokio::time::sleep(TIME_TO_EXPLAIN).await;
            }
            result
        };
        self.health.guard(checked).await
    }

    /// The engine's own helper processes. They are remembered, because they outlive the app and
    /// can then no longer be told by their parent.
    pub(crate) fn webview_processes(&self) -> Vec<ProcessId> {
        let is_helper = |id: &ProcessId| {
            platform::process(id.pid).is_some_and(|found| found.name.starts_with("WebKit"))
        };
        let mut known = self.webview_processes.lock().unwrap();
        known.extend(self.app.family().into_iter().filter(is_helper));
        known.iter().copied().collect()
    }
}

async fn heartbeat(client: Client, driver: Child, health: Arc<Health>) {
    while driver.status().is_none() {
        if is_lost(&client).await {
            return health.lost_session().await;
        }
        tokio::time::sleep(HEARTBEAT).await;
    }
}

async fn is_lost(client: &Client) -> bool {
    let answer = client.windows().await.map_err(Error::from);
    answer.is_err_and(|error| matches!(status(&error), Some(ErrorStatus::InvalidSessionId)))
}

/// The errors that a command gets when the app or its web process goes in the middle of it.
fn says_nothing(error: &Error) -> bool {
    matches!(status(error), Some(ErrorStatus::UnknownError | ErrorStatus::InvalidSessionId))
}

fn status(error: &Error) -> Option<&ErrorStatus> {
    match error.kind() {
        ErrorKind::Driver(CmdError::Standard(answer)) => Some(&answer.error),
        _ => None,
    }
}

fn input_refused(error: Error) -> Error {
    use ErrorStatus::{UnknownCommand, UnknownError, UnknownMethod, UnsupportedOperation};
    match error.kind() {
        ErrorKind::Driver(CmdError::Standard(answer))
            if matches!(
                answer.error,
                UnknownCommand | UnknownError | UnknownMethod | UnsupportedOperation
            ) =>
        {
            ErrorKind::InputRefused { answer: format!("{} {:?}", answer.error(), answer.message) }
                .into()
        }
        _ => error,
    }
}

/// A script was cut short because its page is being replaced.
pub(crate) fn page_is_changing(error: &Error) -> bool {
    match status(error) {
        Some(ErrorStatus::JavascriptError) => error.to_string().contains("unload"),
        status => matches!(status, Some(ErrorStatus::NoSuchFrame)),
    }
}

pub(crate) fn window_is_gone(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::WindowClosed { .. })
}

/// What has been found out about a window, and cannot change.
#[derive(Default)]
pub(crate) struct Known {
    pub label: OnceLock<String>,
    pub surface: OnceLock<WindowId>,
}

/// A window as its toolkit measures it: from the frame's corner, and around the menu bar too.
pub(crate) struct Frame {
    pub x: i32,
    pub y: i32,
    pub size: (u32, u32),
}

/// The page in one window.
#[derive(Clone)]
pub(crate) struct Page {
    pub session: Arc<Session>,
    handle: WindowHandle,
    /// If this is a frame of that page, its index among its parent's frames, for each level.
    frames: Vec<u16>,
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

    async fn send<T>(
        &self,
        command: impl Future<Output = Result<T, CmdError>>,
    ) -> Result<T, Error> {
        let in_this_window = async {
            let mut current = self.session.current.lock().await;
            // Unknown while the switch is under way, in case this future is dropped in it.
            if current.take().as_ref() != Some(&self.handle) {
                self.session.client.switch_to_window(self.handle.clone()).await?;
            }
            for &frame in &self.frames {
                self.session.client.enter_frame(frame).await?;
            }
            // Also unknown after a command that was given up on. The next one then waits at its
            // switch, where it can still be cancelled, and not in the driver's queue.
            let answer = command.await;
            // Switching to a window is also the way out of a frame.
            *current = self.frames.is_empty().then(|| self.handle.clone());
            Ok(answer?)
        };
        let explained = async {
            match in_this_window.await {
                Err(error) if self.has_closed(&error).await => {
                    Err(ErrorKind::WindowClosed { label: self.label().into() }.into())
                }
                result => result,
            }
        };
        self.session.guarded(explained).await
    }

    async fn has_closed(&self, error: &Error) -> bool {
        match status(error) {
            Some(ErrorStatus::NoSuchWindow) => true,
            // What a script gets whose window closes while it runs.
            Some(ErrorStatus::UnknownError) => {
                self.session.client.windows().await.is_ok_and(|open| !open.contains(&self.handle))
            }
            _ => false,
        }
    }

    /// Runs the body of a function whose last argument takes the result.
    pub(crate) async fn evaluate(
        &self,
        script: &str,
        arguments: Vec<Value>,
    ) -> Result<Value, Error> {
        self.send(self.session.client.execute_async(script, arguments)).await
    }

    /// Real input, as from a mouse or a keyboard.
    pub(crate) async fn input(&self, steps: &[Step]) -> Result<(), Error> {
        for request in self.session.devices.requests(steps) {
            self.send(self.session.client.perform_actions(request)).await.map_err(input_refused)?;
        }
        self.session.devices.finished();
        Ok(())
    }

    /// A frame of this page, for scripts that cannot reach it from here.
    pub(crate) fn inside(&self, frames: &[u16]) -> Self {
        Self { frames: [&self.frames, frames].concat(), ..self.clone() }
    }

    pub(crate) async fn screenshot(&self) -> Result<Vec<u8>, Error> {
        self.send(self.session.client.screenshot()).await
    }

    pub(crate) async fn frame(&self) -> Result<Frame, Error> {
        /// fantoccini's own refuses a window that is partly off the left or the top.
        #[derive(Debug)]
        struct GetWindowRect;
        impl WebDriverCompatibleCommand for GetWindowRect {
            fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
                base.join(&format!("session/{}/window/rect", session.unwrap_or_default()))
            }

            fn method_and_body(&self, _: &Url) -> (http::Method, Option<String>) {
                (http::Method::GET, None)
            }
        }
        let rect = self.send(self.session.client.issue_cmd(GetWindowRect)).await?;
        let length = |name: &str| rect[name].as_f64().unwrap_or_default();
        let size = (length("width") as u32, length("height") as u32);
        Ok(Frame { x: length("x") as i32, y: length("y") as i32, size })
    }

    pub(crate) async fn set_frame_size(&self, (width, height): (u32, u32)) -> Result<(), Error> {
        self.send(self.session.client.set_window_size(width, height)).await
    }

    /// The address that the window was asked to load, even if it shows an error page instead.
    pub(crate) async fn url(&self) -> Result<String, Error> {
        Ok(self.send(self.session.client.current_url()).await?.into())
    }

    /// The session's client, switched to this window.
    pub(crate) async fn client(&self) -> Result<Client, Error> {
        self.send(async { Ok(()) }).await?;
        // Its user may switch to another window without our knowing.
        *self.session.current.lock().await = None;
        Ok(self.session.client.clone())
    }
}
