//! A WebDriver session, narrowed to what locators and windows need from any engine.

use std::sync::Arc;
use std::time::Duration;

use fantoccini::actions::Actions;
use fantoccini::error::{CmdError, ErrorStatus};
use fantoccini::wd::{Capabilities, WindowHandle};
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::error::{Error, ErrorKind};
use crate::sandbox::port::OwnedPort;
use crate::sandbox::process::Child;
use crate::wait::Deadline;

/// The driver notices that the app is gone a moment before we do, and has only an empty error to
/// show for it. This is how long such an error waits for the app's exit to explain it.
const EXIT_NOTICE: Duration = Duration::from_millis(500);

pub(crate) struct Session {
    pub app: Child,
    pub driver: Child,
    pub driver_port: u16,
    client: Client,
    /// A session has one current window, so switching and acting must be one step.
    current: Mutex<Option<WindowHandle>>,
}

impl Session {
    pub(super) async fn open(
        app: Child,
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
            driver.still_runs()?;
            connected.map_err(|source| {
                ErrorKind::SessionRefused { capabilities: capabilities.into(), source }.into()
            })
        };
        let client = deadline.limit("the driver listens, but opens no session", connect).await?;
        // Ending the session is pointless, and a dropped client would try to after its port is free.
        client.persist().await?;
        Ok(Self {
            app,
            driver,
            driver_port: port.address.port(),
            client,
            current: Mutex::default(),
        })
    }

    pub(crate) async fn pages(self: &Arc<Self>) -> Result<Vec<Page>, Error> {
        let handles = self.guarded(async { Ok(self.client.windows().await?) }).await?;
        Ok(handles.into_iter().map(|handle| Page { session: self.clone(), handle }).collect())
    }

    async fn guarded<T>(
        &self,
        command: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let checked = async {
            // The port of a driver that has exited is anyone's.
            self.driver.still_runs()?;
            command.await
        };
        while_running(&self.app, checked).await
    }
}

/// Runs `work`, but fails as soon as the app exits, with its status and last words.
pub(crate) async fn while_running<T>(
    app: &Child,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let result = tokio::select! {
        biased;
        _ = app.exited() => None,
        result = work => Some(result),
    };
    if let Some(Err(error)) = &result
        && may_follow_an_exit(error)
    {
        let _ = tokio::time::timeout(EXIT_NOTICE, app.exited()).await;
    }
    match (result, app.status()) {
        (Some(Ok(value)), _) => Ok(value),
        (Some(Err(error)), None) => Err(error),
        (_, status) => Err(ErrorKind::AppExited {
            status: status.unwrap_or_default(),
            output: app.last_output(),
        }
        .into()),
    }
}

fn may_follow_an_exit(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Driver(_) => !page_is_changing(error) && !window_is_gone(error),
        ErrorKind::SessionRefused { .. } => true,
        _ => false,
    }
}

fn status(error: &Error) -> Option<&ErrorStatus> {
    match error.kind() {
        ErrorKind::Driver(CmdError::Standard(answer)) => Some(&answer.error),
        _ => None,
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
    matches!(status(error), Some(ErrorStatus::NoSuchWindow))
}

/// The page in one window.
#[derive(Clone)]
pub(crate) struct Page {
    pub session: Arc<Session>,
    handle: WindowHandle,
}

impl Page {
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
            *current = Some(self.handle.clone());
            Ok(command.await?)
        };
        self.session.guarded(in_this_window).await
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
    pub(crate) async fn input(&self, actions: impl Into<Actions>) -> Result<(), Error> {
        self.send(self.session.client.perform_actions(actions.into())).await
    }

    pub(crate) async fn screenshot(&self) -> Result<Vec<u8>, Error> {
        self.send(self.session.client.screenshot()).await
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
