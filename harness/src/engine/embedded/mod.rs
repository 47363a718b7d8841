//! A Tauri app with `tauri-plugin-webdriver`, which serves WebDriver from inside the app.
//!
//! There is no inspector. An app that runs the channel's script file gets our monitor ahead of its
//! own scripts; in any other we put it into each page as soon as we find that.
//!
//! The plugin's window handles are labels, so an old `Window` reaches a later one with its label.
//!
//! # Limits
//!
//! - A call's input, including the window's mocks, is limited to 2 MiB.
//! - Mocks travel between pages in `sessionStorage`. Going to another origin fails the test unless
//!   the window still has the launch's mocks.
//! - So does the clock. In a new window or on another origin, a page's first scripts see the clock
//!   as if the test had not changed it. It is put right within 100 ms.
//! - Routes that were added after the launch travel that way too. In a new window or on another origin, a request
//!   that gets ahead of them fails the test. A route's answer is limited to about 1.5 MB.
//! - The plugin accepts a page's dialog after 30 seconds if it is in a frame of another origin, or
//!   opened before we reached the page.
//! - `beforeunload` handlers get a scripted copy of the event.
//! - On macOS the plugin replaces the webview's UI delegate, which also serves file inputs.

mod presence;
mod wire;

use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

pub(crate) use self::wire::Wire;
use super::backend::{Backend, Call};
use super::capability::Capability::*;
use super::dialog::{Blocks, Reply};
use super::health::Health;
use super::input::Step;
use super::inspected::Inspected;
use super::session::{Page, Session, window_is_gone};
use super::webdriver::{WebDriver, answer_dialog, status, unless_exited};
use super::{Input, OnPage, Pending, Prepared, Spec, Start, channel, pristine};
use crate::config::file::Engine;
use crate::error::{DriverError, Error, ErrorKind};
use crate::process::Child;
use crate::process::port::{OwnedPort, Port};
use crate::protocol::webdriver::Client;
use crate::sandbox::Sandbox;
use crate::wait::{Deadline, Seen};

pub(super) static SPEC: Spec = Spec {
    lacks: &[Desktop, DevTools, ForeignFrames, NativeDialogs, Offline],
    driver: None,
    driver_flags: &[],
    // The plugin's own is scripted too, and has neither pointer events nor clicks.
    input: Input::Scripted,
    works_our_display: false,
    prepare: |sandbox, mut app, args| {
        let port = give_port(sandbox, app.args(args))?;
        // As for `webkitgtk`. Other webviews do not read it.
        app.env("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1");
        Ok(Box::new(Unstarted { app, port }))
    },
    double_click_time: Duration::ZERO,
    is_helper: |process| (channel::SPEC.is_helper)(process),
    switches: |_| Vec::new(),
};

const OWN_SCRIPTS: &str = concat!(
    include_str!("../channel/console.js"),
    include_str!("../channel/dialogs.js"),
    include_str!("link.js")
);

/// How often new windows are looked for, and each page is asked what it has logged.
const INTERVAL: Duration = Duration::from_millis(100);

struct Unstarted {
    app: Command,
    port: Port,
}

/// With none, the plugin would listen on its well-known port, for anyone.
pub(crate) fn give_port(sandbox: &Sandbox, app: &mut Command) -> Result<Port, Error> {
    let [port] = sandbox.private_ports(app)?;
    app.env("TAURI_WEBDRIVER_PORT", port.number.to_string());
    Ok(port)
}

impl Prepared for Unstarted {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session> {
        Box::pin(launch(*self, start))
    }
}

async fn launch(
    Unstarted { mut app, port }: Unstarted,
    start: Start<'_>,
) -> Result<Session, Error> {
    let Start { sandbox, on_page, deadline, page_scripts, init, .. } = start;
    // It is given the launch's mocks, which every window starts with.
    let first = Arc::new(Wire::default());
    on_page(Inspected::Embedded(first.clone()));
    // JSON in a string literal: nothing of the user's is ever read as code.
    let monitor = format!("JSON.parse({})", Value::from(first.monitor().to_string()));
    let source = init.around(&script(page_scripts, &monitor));
    let file = channel::offer_script(sandbox, &mut app, &source)?;
    let program = app.get_program().into();
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    let health = Arc::new(Health::of(&app));
    let attach = async {
        let port = tokio::select! {
            biased;
            taken = port.taken_by(&app, deadline) => taken.map_err(blame_the_plugin)?,
            lack = presence::lacks_plugin(program) => return Err(lack),
        };
        let (lister, switching) = Default::default();
        let plugin = Plugin { app: app.clone(), port, page_scripts, lister, switching };
        // The plugin refuses a session after ten seconds without a window.
        let open = || async {
            match unless_exited(&health, plugin.open_session(deadline)).await {
                Err(error) if matches!(error.kind(), ErrorKind::SessionRefused { .. }) => {
                    Ok(Seen::Waiting(error.to_string()))
                }
                driver => driver.map(Seen::Ready),
            }
        };
        let driver = deadline.poll(open).await?;
        // Not the test's own session, in which a command can take long.
        let lister = unless_exited(&health, plugin.open_session(deadline)).await?.client;
        plugin.lister.get_or_init(|| lister);
        let windows = Arc::new(Windows {
            plugin: Arc::new(plugin),
            on_page,
            first: Mutex::new(Some(first)),
            open: Default::default(),
        });
        tokio::spawn(windows.clone().watch());
        let backend = Embedded { driver, windows, _script: file };
        Ok(Session::new(Engine::Embedded, app.clone(), port.holder, health.clone(), backend))
    };
    let session = health.guard(attach).await?;
    if_abandoned.disarm();
    Ok(session)
}

fn blame_the_plugin(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Timeout { .. } => ErrorKind::MissingPlugin { seen: error.to_string() }.into(),
        _ => error,
    }
}

/// All that a page needs. `monitor` is an expression for the monitor's settings.
fn script([functions, monitors]: [&str; 2], monitor: &str) -> String {
    pristine::script(functions, &[monitors, OWN_SCRIPTS], &format!("joinEmbedded({monitor});"))
        + ";\n"
}

/// The server in the app. Nothing here tells the app's health of a fault, since it also runs when
/// no call of the test's does.
struct Plugin {
    app: Child,
    port: OwnedPort,
    page_scripts: [&'static str; 2],
    /// A session for what needs no answer from a page: the list of windows, and their dialogs.
    lister: OnceLock<Client>,
    /// Held while that session's current window matters.
    switching: tokio::sync::Mutex<()>,
}

impl Plugin {
    fn script(&self, monitor: &str) -> String {
        script(self.page_scripts, monitor)
    }

    /// The port of an app that has exited is anyone's.
    fn still_runs(&self) -> Result<(), Error> {
        self.app.status().map_or(Ok(()), |_| Err(ErrorKind::PageGone.into()))
    }

    async fn open_session(&self, deadline: Deadline) -> Result<WebDriver, Error> {
        let server = (self.app.clone(), self.port);
        WebDriver::connect(server, Default::default(), deadline).await
    }

    async fn labels(&self) -> Result<Vec<String>, Error> {
        self.still_runs()?;
        match self.lister.get().expect("a launch opens it").windows().await {
            Ok(handles) => Ok(handles),
            Err(error) => Err(self.or_its_exit(error.into()).await),
        }
    }

    /// Runs a command for one window's dialog.
    async fn in_window<'a, T, F>(
        &'a self,
        label: &str,
        command: impl FnOnce(&'a Client) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, DriverError>>,
    {
        self.still_runs()?;
        let client = self.lister.get().expect("a launch opens it");
        let _switching = self.switching.lock().await;
        let run = async {
            client.switch_to(label).await?;
            command(client).await
        };
        match run.await.map_err(Error::from) {
            Err(error) if status(&error) == Some("no such window") => {
                Err(ErrorKind::WindowClosed { label: label.into() }.into())
            }
            Err(error) => Err(self.or_its_exit(error).await),
            done => done,
        }
    }

    /// An exit breaks the connection a moment before it shows.
    async fn or_its_exit(&self, error: Error) -> Error {
        let is_lost =
            matches!(error.kind(), ErrorKind::Driver(_) | ErrorKind::SessionRefused { .. });
        match is_lost && Health::of(&self.app).exits_now().await {
            true => ErrorKind::PageGone.into(),
            false => error,
        }
    }
}

struct Windows {
    plugin: Arc<Plugin>,
    on_page: OnPage,
    first: Mutex<Option<Arc<Wire>>>,
    /// By label, which is also a window's handle. The plugin lists them in no order, so these are
    /// in the order in which they were found.
    open: tokio::sync::Mutex<Vec<(String, Arc<Wire>)>>,
}

impl Windows {
    async fn watch(self: Arc<Self>) {
        while self.plugin.still_runs().is_ok() {
            let _ = self.list().await;
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn list(&self) -> Result<Vec<String>, Error> {
        let mut open = self.open.lock().await;
        let mut labels = self.plugin.labels().await?;
        open.retain(|(label, _)| labels.contains(label));
        labels.retain(|label| open.iter().all(|(known, _)| known != label));
        labels.sort_by_key(|label| (label != "main", label.clone()));
        open.extend(labels.into_iter().map(|label| (label.clone(), self.wire_for(label))));
        Ok(open.iter().map(|(label, _)| label.clone()).collect())
    }

    fn wire_for(&self, label: String) -> Arc<Wire> {
        let wire = self.first.lock().unwrap().take().unwrap_or_else(|| {
            let wire = Arc::<Wire>::default();
            (self.on_page)(Inspected::Embedded(wire.clone()));
            wire
        });
        wire.connect_to(self.plugin.clone(), label);
        let (plugin, heard) = (self.plugin.clone(), wire.clone());
        tokio::spawn(async move {
            while plugin.still_runs().is_ok()
                && !heard.catch_up().await.is_err_and(|error| window_is_gone(&error))
            {
                tokio::time::sleep(INTERVAL).await;
            }
        });
        wire
    }

    async fn wire_of(&self, page: &Page) -> Result<Arc<Wire>, Error> {
        let label = page.known.label.get_or_init(|| page.handle.clone());
        let open = self.open.lock().await;
        let wire = open.iter().find_map(|(known, wire)| (known == label).then(|| wire.clone()));
        wire.ok_or_else(|| ErrorKind::WindowClosed { label: label.clone() }.into())
    }
}

struct Embedded {
    driver: WebDriver,
    windows: Arc<Windows>,
    /// An app may read it again for each window.
    _script: NamedTempFile,
}

impl Backend for Embedded {
    fn driver(&self) -> Option<&WebDriver> {
        Some(&self.driver)
    }

    fn version(&self, _: &Session) -> String {
        let webview: Vec<_> = self.driver.browser().collect();
        format!("embedded, with scripted input ({})", webview.join(" "))
    }

    fn windows<'a>(&'a self, session: &'a Session) -> Pending<'a, Vec<String>> {
        Box::pin(session.health.guard(self.windows.list()))
    }

    fn take_pulse<'a>(&'a self, _: &'a Session) -> Pending<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    fn call<'a>(&'a self, page: &'a Page, call: Call<'a>) -> Pending<'a, String> {
        let asked = async move { self.windows.wire_of(page).await?.ask(call).await };
        Box::pin(page.session.health.guard(page.unless_blocked(asked)))
    }

    fn input<'a>(&'a self, page: &'a Page, steps: &'a [Step]) -> Pending<'a, ()> {
        Box::pin(page.script_input(steps, async |input| {
            let call = Call { function: "scriptedInput", input, code: "undefined", sources: "" };
            self.windows.wire_of(page).await?.tell(call).await
        }))
    }

    fn dialog<'a>(&'a self, page: &'a Page) -> Pending<'a, Option<String>> {
        let asked = self.windows.plugin.in_window(&page.handle, |client| client.dialog());
        Box::pin(page.session.health.guard(asked))
    }

    fn answer_dialog<'a>(&'a self, page: &'a Page, reply: &'a Reply) -> Pending<'a, bool> {
        Box::pin(self.windows.plugin.in_window(&page.handle, |client| answer_dialog(client, reply)))
    }

    /// The plugin blocks the app's main thread meanwhile, and so every window.
    fn dialog_blocks(&self) -> Blocks {
        Blocks::TheApp
    }
}
