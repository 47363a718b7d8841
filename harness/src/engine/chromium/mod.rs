//! Electron and other Chromium shells. We start the app with a debugging port, and both
//! chromedriver and our own client attach to that.
//!
//! Objects that the page logged before we attached appear in its console as `Object`.

pub(crate) mod console;
mod dialogs;
mod mouse;
mod running;
mod script;

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

pub(crate) use self::running::CdpPage;
use self::running::{Chromium, Targets};
use super::backend::Backend;
use super::capability::Capability::*;
use super::health::Health;
use super::session::Session;
use super::webdriver::{self, WebDriver};
use super::{Input, OnPage, Pending, Prepared, Spec, Start, home_of};
use crate::config::file::Engine;
use crate::error::{Error, ErrorKind, IoContext, decode};
use crate::os;
use crate::process::port::{OwnedPort, Port};
use crate::process::tools::Tool;
use crate::protocol::cdp::Cdp;
use crate::protocol::http;
use crate::protocol::webdriver::Capabilities;
use crate::sandbox::system_settings::SystemSettings;
use crate::wait::{Deadline, Seen};

pub(super) static SPEC: Spec = Spec {
    driver: Some(Tool::CHROMIUM_DRIVER),
    driver_flags: &[],
    lacks: &[NativeDialogs, TauriIpc],
    input: Input::Driver,
    works_our_display: true,
    // chromedriver counts the clicks itself, and allows 500 ms.
    double_click_time: Duration::from_millis(550),
    is_helper: |process| os::command_line(process.id.pid).contains(" --type="),
    switches,
    prepare: |sandbox, mut app, args| {
        let [port] = sandbox.private_ports(&mut app)?;
        app.arg(format!("--remote-debugging-port={}", port.number)).args(args);
        Ok(Box::new(Shell { app, port }))
    },
};

/// In the app's `HOME`.
const USER_DATA: &str = ".config/native-e2e-chromium";

const SWITCHES: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // A window behind another would draw no frames, and actions wait for those.
    "--disable-backgrounding-occluded-windows",
    // Or a new page loses all input until it has drawn some content.
    "--allow-pre-commit-input",
    // In a process of its own, a sandboxed `srcdoc` frame starts without waiting for routes and scripts.
    "--disable-features=IsolateSandboxedIframes",
    // Our bus has no keyring, and our display is X11.
    "--password-store=basic",
    "--ozone-platform=x11",
    // On macOS it would ask for the person's keychain.
    "--use-mock-keychain",
];

/// An app's first pages start before we can attach and hold their requests back.
const OFFLINE: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, \
                       EXCLUDE *.localhost, EXCLUDE 127.0.0.*, EXCLUDE ::1";

fn switches(app: &Command) -> Vec<OsString> {
    let mut user_data = OsString::from("--user-data-dir=");
    user_data.push(home_of(app).join(USER_DATA));
    // Chromium refuses to start as root with its sandbox. Everyone else keeps that protection.
    let as_root = os::is_root().then_some(&"--no-sandbox");
    SWITCHES.iter().chain(as_root).map(Into::into).chain([user_data]).collect()
}

/// A shell that does not load GTK would not notice these, and a browser has a list of languages of its own.
fn switches_for(system: &SystemSettings) -> impl Iterator<Item = String> {
    let dark = system.is_dark.then(|| "--force-dark-mode".to_owned());
    let scale = system.scale.map(|scale| format!("--force-device-scale-factor={scale}"));
    let languages = system
        .locale
        .iter()
        .flat_map(|tag| ["lang", "accept-lang"].map(|name| format!("--{name}={tag}")));
    dark.into_iter().chain(scale).chain(languages)
}

struct Shell {
    app: Command,
    port: Port,
}

impl Prepared for Shell {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session> {
        Box::pin(launch(*self, start))
    }
}

async fn launch(Shell { mut app, port }: Shell, start: Start<'_>) -> Result<Session, Error> {
    let Start { sandbox, driver, on_page, system, deadline, .. } = start;
    app.args(switches_for(system));
    app.args(start.is_offline.then_some(OFFLINE));
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    let health = Arc::new(Health::of(&app));
    let start = async {
        let port = port.taken_by(&app, deadline).await?;
        let browser = attach(port, on_page, &health, deadline).await?;

        let driver = webdriver::start(Engine::Chromium, sandbox, driver, &[], deadline).await?;
        let if_abandoned = driver.0.kill_on_drop();
        let status = get(driver.1, "/status", deadline).await?;
        check_versions(&browser.version, &text(&status["value"]["build"]["version"]))?;

        // chromedriver refuses a browser that has no page.
        let has_a_page = || async {
            Ok(match browser.windows.list().await?.is_empty() {
                true => Seen::Waiting("the app runs, but has opened no page".into()),
                false => Seen::Ready(()),
            })
        };
        deadline.poll(has_a_page).await?;
        let options = json!({ "debuggerAddress": port.address.to_string() });
        let capabilities = Capabilities::from_iter([("goog:chromeOptions".into(), options)]);
        let driver = WebDriver::new(driver, capabilities);
        tokio::select! {
            opened = webdriver::unless_exited(&health, driver.opened(deadline)) => opened?,
            // The session then opens once the test has answered.
            () = browser.windows.dialogs.any_shown() => {}
        }
        let backend = browser.backend(driver, system.scale.unwrap_or(1));
        if_abandoned.disarm();
        Ok(Session::new(Engine::Chromium, app.clone(), port.holder, health.clone(), backend))
    };
    let session = health.guard(start).await?;
    if_abandoned.disarm();
    Ok(session)
}

/// A browser whose windows our own client follows.
pub(super) struct Attached {
    windows: Targets,
    /// As in "Chrome/156.0.8078.73".
    pub version: String,
}

impl Attached {
    pub(super) fn backend(self, driver: WebDriver, scale: u32) -> impl Backend + use<> {
        let Self { windows, version } = self;
        Chromium { driver, windows, version, mouse: Default::default(), scale }
    }
}

pub(super) async fn attach(
    port: OwnedPort,
    on_page: OnPage,
    health: &Arc<Health>,
    deadline: Deadline,
) -> Result<Attached, Error> {
    let about = get(port, "/json/version", deadline).await?;
    // Only its path is used: no answer may send us to another port.
    let socket = text(&about["webSocketDebuggerUrl"]);
    let path = socket.find("/devtools/").map_or("", |at| &socket[at..]);
    let windows = Targets::watch(Cdp::open(port, path.into()), on_page, health, deadline).await?;
    Ok(Attached { windows, version: text(&about["Browser"]) })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) async fn get(port: OwnedPort, path: &str, deadline: Deadline) -> Result<Value, Error> {
    let url = format!("http://{}{path}", port.address);
    let read = async { http::get(port, path).await.could_not("get", &url) };
    decode(&deadline.limit(&format!("{url} is silent"), read).await?)
}

/// chromedriver is made for one major version. With another it fails later, and not always clearly.
fn check_versions(browser: &str, driver: &str) -> Result<(), Error> {
    // "Chrome/156.0.8078.73", and "156.0.8078.73 (the commit)".
    let app = browser.rsplit('/').next().unwrap_or_default().to_owned();
    let driver = driver.split(' ').next().unwrap_or_default().to_owned();
    let major = |version: &str| version.split('.').next()?.parse::<u32>().ok();
    match (major(&app), major(&driver)) {
        (Some(needed), Some(found)) if needed != found => {
            Err(ErrorKind::DriverMismatch { app, driver }.into())
        }
        // A shell may give its own name, and then only the driver can judge.
        _ => Ok(()),
    }
}
