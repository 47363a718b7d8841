//! A WebDriver server and its one session.

use std::path::Path;
use std::time::Duration;

use once_cell::sync::OnceCell;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::dialog::{Reply, dialog_is_open};
use super::gateway::Gateway;
use super::health::Health;
use super::input::{Step, in_three_parts, to_requests};
use super::session::Page;
use crate::config::file::Engine;
use crate::error::{DriverError, Error, ErrorKind, hint};
use crate::process::Child;
use crate::process::port::OwnedPort;
use crate::protocol::webdriver::{Capabilities, Client};
use crate::sandbox::Sandbox;
use crate::wait::Deadline;

/// How long an error that says nothing is held back for a fault to show, which then replaces it.
const TIME_TO_EXPLAIN: Duration = Duration::from_secs(2);

pub(crate) struct WebDriver {
    pub process: Child,
    gateway: Gateway,
    /// The port that others are given, once somebody has asked for it.
    public_port: OnceCell<u16>,
    pub(super) client: Client,
    /// For the list of windows, which must not wait behind a command that a page holds up.
    aside: Client,
    asked_for: Capabilities,
    /// A session has one current window, so switching and acting must be one step.
    step: Mutex<()>,
}

/// Starts an engine's driver, and waits until it listens.
pub(super) async fn start(
    engine: Engine,
    sandbox: &Sandbox,
    driver: Option<&Path>,
    flags: &[String],
    deadline: Deadline,
) -> Result<(Child, OwnedPort), Error> {
    let mut command = sandbox.command(driver.expect("an engine that has a driver is given it"));
    let [port] = sandbox.private_ports(&mut command)?;
    command.arg(format!("--port={}", port.number)).args(engine.spec().driver_flags).args(flags);
    let driver = sandbox.spawn_driver(command)?;
    let if_abandoned = driver.kill_on_drop();
    let port = port.taken_by(&driver, deadline).await?;
    if_abandoned.disarm();
    Ok((driver, port))
}

/// An app's exit says more than the refusal that follows from it.
pub(super) async fn unless_exited<T>(
    health: &Health,
    opening: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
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
        driver: (Child, OwnedPort),
        capabilities: Capabilities,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let driver = Self::new(driver, capabilities);
        driver.opened(deadline).await.map(|()| driver)
    }

    /// With no session yet.
    pub(super) fn new((process, port): (Child, OwnedPort), mut capabilities: Capabilities) -> Self {
        // By default every command first waits for the page to load, with no regard for our deadlines.
        capabilities.insert("pageLoadStrategy".into(), "none".into());
        // By default any command dismisses the page's dialog.
        capabilities.insert("unhandledPromptBehavior".into(), "ignore".into());
        let gateway = Gateway::to(process.clone(), port);
        let mut builder = fantoccini::ClientBuilder::new(gateway.clone());
        builder.capabilities(capabilities.clone());
        let client = Client::new(async move { Ok(builder.connect(Gateway::URL).await?) });
        let (first, connector) = (client.clone(), gateway.clone());
        let aside = Client::new(async move {
            let id = first.opened().await?.session_id().await?.unwrap_or_default();
            Ok(fantoccini::Client::with_existing_session(Gateway::URL, &id, connector).await?)
        });
        let (public_port, step) = Default::default();
        Self { process, gateway, public_port, client, aside, asked_for: capabilities, step }
    }

    pub(crate) fn public_port(&self) -> Result<u16, Error> {
        self.public_port.get_or_try_init(|| self.gateway.listen()).copied()
    }

    pub(super) async fn opened(&self, deadline: Deadline) -> Result<(), Error> {
        let connect = async {
            // Now, because it waits for the first one's queue to learn the session's id.
            let connected = self.aside.opened().await;
            self.process.still_runs()?;
            connected.map(drop).map_err(|source| {
                let capabilities = self.asked_for.clone().into();
                ErrorKind::SessionRefused { capabilities, source }.into()
            })
        };
        let why = "some cannot while the first page is frozen, or shows an `alert`, `confirm` or `prompt`";
        deadline
            .limit(&format!("the driver listens, but opens no session{}", hint(why)), connect)
            .await
    }

    /// Its name and its version, as far as the driver says.
    pub(super) fn browser(&self) -> impl Iterator<Item = String> {
        ["browserName", "browserVersion"].into_iter().filter_map(|key| self.client.capability(key))
    }

    /// Their handles, in the driver's order.
    pub(super) async fn windows(&self, health: &Health) -> Result<Vec<String>, Error> {
        self.guarded(health, async { Ok(self.aside.windows().await?) }).await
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
            let _step = driver.step.lock().await;
            let work = async {
                if driver.gateway.current.lock().await.as_ref() != Some(&self.handle) {
                    // That is also the way out of a frame.
                    driver.client.switch_to(&self.handle).await?;
                    // Its plugin stays in the frame that `raw`'s client has entered.
                    if self.session.engine == Engine::Embedded {
                        driver.client.post("frame", json!({ "id": null })).await?;
                        *driver.gateway.current.lock().await = Some(self.handle.clone());
                    }
                }
                for &frame in &self.frames {
                    driver.client.post("frame", json!({ "id": frame })).await?;
                }
                Ok(command(&driver.client).await)
            };
            Ok(self.unless_blocked(work).await??)
        };
        let explained = async {
            match in_this_window.await {
                Err(error) if self.has_closed(&error).await => {
                    Err(ErrorKind::WindowClosed { label: self.label().into() }.into())
                }
                result => result,
            }
        };
        match driver.guarded(&self.session.health, explained).await {
            Err(error) if status(&error) == Some("unexpected alert open") => {
                Err(self.interruption().await)
            }
            result => result,
        }
    }

    async fn has_closed(&self, error: &Error) -> bool {
        match status(error) {
            Some("no such window") => true,
            // What a script gets whose window closes while it runs.
            _ if says_nothing(error) => {
                let open = self.session.backend.windows(&self.session).await;
                open.is_ok_and(|open| !open.contains(&self.handle))
            }
            _ => false,
        }
    }

    /// The session's client, which is switched to this window.
    #[cfg(feature = "raw")]
    pub(crate) async fn client(&self) -> Result<fantoccini::Client, Error> {
        self.send(Client::opened).await
    }

    pub(super) async fn post(&self, path: &'static str, body: Value) -> Result<Value, Error> {
        self.send(|client| client.post(path, body)).await
    }

    pub(super) async fn perform(&self, steps: &[Step]) -> Result<(), Error> {
        let (devices, backend) = (&self.session.devices, &self.session.backend);
        let (lead_up, deed, rest) = in_three_parts(steps);
        backend.act(self, &[&devices.begin(steps), lead_up].concat()).await?;
        backend.act(self, deed).await?;
        match backend.act(self, rest).await {
            Ok(()) => devices.finished(),
            Err(error) if dialog_is_open(&error) && !deed.is_empty() => devices.owe_only(rest),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub(super) async fn act(&self, steps: &[Step]) -> Result<(), Error> {
        let requests = to_requests(steps, &self.session.devices.apart.lock().unwrap());
        for request in requests {
            self.post("actions", json!({ "actions": [request] })).await.map_err(input_refused)?;
        }
        Ok(())
    }
}

/// Answers the dialog of the client's current window. `false` if that takes no text.
pub(super) async fn answer_dialog(client: &Client, reply: &Reply) -> Result<bool, DriverError> {
    let answer = |client: fantoccini::Client| async move {
        match reply {
            Reply::Dismiss => return client.dismiss_alert().await.map(|()| true),
            Reply::Text(text) => match client.send_alert_text(text).await {
                Err(error) if error.is_element_not_interactable() => return Ok(false),
                filled => filled?,
            },
            Reply::Accept => {}
        }
        client.accept_alert().await.map(|()| true)
    };
    client.run(answer).await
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
