//! A WebDriver server and its one session.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::health::Health;
use super::input::Step;
use super::session::Page;
use crate::config::file::Engine;
use crate::error::{DriverError, Error, ErrorKind};
use crate::protocol::webdriver::{Capabilities, Client};
use crate::sandbox::Sandbox;
use crate::sandbox::port::{OwnedPort, Port};
use crate::sandbox::process::Child;
use crate::wait::Deadline;

/// How long an error that says nothing is held back for a fault to show, which then replaces it.
const TIME_TO_EXPLAIN: Duration = Duration::from_secs(2);

pub(crate) struct WebDriver {
    pub process: Child,
    pub port: u16,
    pub(super) client: Client,
    capabilities: Value,
    /// A session has one current window, so switching and acting must be one step.
    current: Mutex<Option<String>>,
}

/// Starts an engine's driver, and waits until it listens.
pub(super) async fn start(
    engine: Engine,
    sandbox: &Sandbox,
    driver: Option<&Path>,
    flags: &[String],
    deadline: Deadline,
) -> Result<(Child, OwnedPort), Error> {
    let port = Port::reserve()?;
    let mut command = sandbox.command(driver.expect("an engine that has a driver is given it"));
    command.arg(format!("--port={}", port.number)).args(engine.spec().driver_flags).args(flags);
    let driver = sandbox.spawn("driver", command)?;
    let if_abandoned = driver.kill_on_drop();
    let port = port.taken_by(&driver, deadline).await?;
    if_abandoned.disarm();
    Ok((driver, port))
}

/// An app's exit says more than the refusal that follows from it.
pub(super) async fn unless_exited(
    health: &Health,
    opening: impl Future<Output = Result<WebDriver, Error>>,
) -> Result<WebDriver, Error> {
    match opening.await {
        Err(_) if health.exits_now().await => Err(health.exit().await),
        opened => opened,
    }
}

impl WebDriver {
    pub(super) async fn open(
        driver: (Child, OwnedPort),
        capabilities: Capabilities,
        health: &Health,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        unless_exited(health, Self::connect(driver, capabilities, deadline)).await
    }

    /// For a session that is asked for before there is an app.
    pub(super) async fn connect(
        (process, port): (Child, OwnedPort),
        mut capabilities: Capabilities,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        // By default every command first waits for the page to load, with no regard for our deadlines.
        capabilities.insert("pageLoadStrategy".into(), "none".into());
        let connect = async {
            let connected = Client::open(port, &capabilities).await;
            process.still_runs()?;
            connected.map_err(|source| {
                ErrorKind::SessionRefused { capabilities: capabilities.into(), source }.into()
            })
        };
        let (client, capabilities) =
            deadline.limit("the driver listens, but opens no session", connect).await?;
        Ok(Self {
            process,
            port: port.address.port(),
            client,
            capabilities,
            current: Mutex::default(),
        })
    }

    /// Its name and its version, as far as the driver says.
    pub(super) fn browser(&self) -> impl Iterator<Item = String> {
        let said = |key| Some(self.capabilities[key].as_str()?.to_owned());
        ["browserName", "browserVersion"].into_iter().filter_map(said)
    }

    /// Their handles, in the driver's order.
    pub(super) async fn windows(&self, health: &Health) -> Result<Vec<String>, Error> {
        self.guarded(health, async { Ok(self.client.windows().await?) }).await
    }

    pub(super) async fn guarded<T>(
        &self,
        health: &Health,
        command: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let checked = async {
            // The port of a driver that has exited is anyone's.
            self.process.still_runs()?;
            let result = command.await;
            if result.as_ref().is_err_and(says_nothing) {
                tokio::time::sleep(TIME_TO_EXPLAIN).await;
            }
            result
        };
        health.guard(checked).await
    }
}

impl Page {
    /// Runs a command in this window.
    pub(super) async fn send<'a, T, F>(
        &'a self,
        command: impl FnOnce(&'a Client) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, DriverError>>,
    {
        let driver = self.session.driver()?;
        let in_this_window = async {
            let mut current = driver.current.lock().await;
            // Unknown until the command has ended, in case this future is dropped in between.
            if current.take().as_ref() != Some(&self.handle) {
                driver.client.switch_to(&self.handle).await?;
            }
            for &frame in &self.frames {
                driver.client.post("frame", json!({ "id": frame })).await?;
            }
            let answer = command(&driver.client).await;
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
        driver.guarded(&self.session.health, explained).await
    }

    async fn has_closed(&self, error: &Error) -> bool {
        match status(error) {
            Some("no such window") => true,
            // What a script gets whose window closes while it runs.
            _ if says_nothing(error) => {
                let open = self.session.link.windows(&self.session).await;
                open.is_ok_and(|open| !open.contains(&self.handle))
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
        self.post("execute/async", json!({ "script": script, "args": arguments })).await
    }

    pub(super) async fn post(&self, path: &str, body: Value) -> Result<Value, Error> {
        self.send(|client| client.post(path, body)).await
    }

    pub(super) async fn perform(&self, steps: &[Step]) -> Result<(), Error> {
        for request in self.session.devices.requests(steps) {
            self.post("actions", json!({ "actions": [request] })).await.map_err(input_refused)?;
        }
        self.session.devices.finished();
        Ok(())
    }

    /// Another client of the session, which is switched to this window.
    #[cfg(feature = "raw")]
    pub(crate) async fn client(&self) -> Result<fantoccini::Client, Error> {
        let id = self.send(|client| async { Ok(client.id.clone()) }).await?;
        let driver = self.session.driver()?;
        // Its user may switch to another window without our knowing.
        *driver.current.lock().await = None;

        let mut connector = hyper_util::client::legacy::connect::HttpConnector::new();
        connector.set_nodelay(true);
        let url = format!("http://127.0.0.1:{}", driver.port);
        let joined = fantoccini::Client::with_existing_session(&url, &id, connector).await;
        let client = joined.map_err(DriverError::broken)?;
        // Or it would end the session when it is dropped.
        client.persist().await.map_err(DriverError::broken)?;
        Ok(client)
    }
}

/// The errors that a command gets when the app or its web process goes in the middle of it. The
/// last two are chromedriver's own.
fn says_nothing(error: &Error) -> bool {
    matches!(
        status(error),
        Some("unknown error" | "invalid session id" | "tab crashed" | "disconnected")
    )
}

/// A script was cut short because its page is being replaced.
pub(super) fn cut_short(error: &Error) -> bool {
    match status(error) {
        Some("javascript error") => error.to_string().contains("unload"),
        // chromedriver mostly calls it a time-out, and has errors that the standard lacks.
        Some("no such frame" | "script timeout") => true,
        Some("aborted by navigation" | "no such execution context" | "target frame detached") => {
            true
        }
        _ => false,
    }
}

/// WebDriver's name for the error, if it is the driver's refusal.
pub(super) fn status(error: &Error) -> Option<&str> {
    match error.kind() {
        ErrorKind::Driver(answer) => answer.code.as_deref(),
        _ => None,
    }
}

fn input_refused(error: Error) -> Error {
    const REFUSALS: [&str; 4] =
        ["unknown command", "unknown error", "unknown method", "unsupported operation"];
    match error.kind() {
        ErrorKind::Driver(DriverError { code: Some(code), message })
            if REFUSALS.contains(&&**code) =>
        {
            ErrorKind::InputRefused { answer: format!("{code} {message:?}") }.into()
        }
        _ => error,
    }
}
