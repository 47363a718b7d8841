//! Firefox, as a browser. We start it with Marionette on a port of ours, and geckodriver attaches.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::backend::Backend;
use super::capability::Capability::*;
use super::health::Health;
use super::session::Session;
use super::webdriver::{self, WebDriver};
use super::{Input, Pending, Prepared, Spec, Start, home_of};
use crate::config::file::Engine;
use crate::error::{Error, IoContext};
use crate::os;
use crate::process::port::Port;
use crate::sandbox::Sandbox;

pub(super) static SPEC: Spec = Spec {
    // No Debian package has geckodriver, so `Browser::find` words that advice.
    driver: None,
    driver_flags: &["--host=127.0.0.1", "--connect-existing"],
    lacks: &[Console, DevTools, Markers, NativeDialogs, TauriIpc],
    input: Input::Driver,
    works_our_display: true,
    // Marionette counts the clicks itself, and allows 640 ms.
    double_click_time: Duration::from_millis(700),
    is_helper: |process| os::command_line(process.id.pid).contains(" -contentproc "),
    switches: |app| {
        vec!["--marionette".into(), "--no-remote".into(), "--profile".into(), profile(app).into()]
    },
    prepare,
};

/// Marionette sets many more, but only after some services have started.
const PREFERENCES: &[(&str, &str)] = &[
    // Its services find no host. Loopback addresses and `localhost` need no look-up.
    ("network.dns.disabled", "true"),
    ("network.proxy.type", "0"),
    ("network.trr.mode", "5"),
    ("network.captive-portal-service.enabled", "false"),
    ("network.connectivity-service.enabled", "false"),
    // No page or bar of its own beside the test's.
    ("browser.aboutwelcome.enabled", "false"),
    ("browser.newtab.preload", "false"),
    ("browser.preonboarding.enabled", "false"),
    ("browser.shell.checkDefaultBrowser", "false"),
    ("browser.startup.homepage_override.mstone", "\"ignore\""),
    ("datareporting.policy.dataSubmissionEnabled", "false"),
    // A spare content process takes half a second of a core, and a test seldom needs it.
    ("dom.ipc.processPrelaunch.enabled", "false"),
    // We have no inspector here, so this is how a failure comes to show the console.
    ("devtools.console.stdout.content", "true"),
];

fn profile(app: &Command) -> PathBuf {
    home_of(app).join(".config/native-e2e-firefox")
}

struct Unstarted {
    app: Command,
    marionette: Port,
    url: String,
}

fn prepare(
    sandbox: &Sandbox,
    mut app: Command,
    args: &[OsString],
) -> Result<Box<dyn Prepared>, Error> {
    let ([marionette], profile) = (sandbox.private_ports(&mut app)?, profile(&app));
    let port = marionette.number.to_string();
    let all = PREFERENCES.iter().copied().chain([("marionette.port", port.as_str())]);
    let lines: String =
        all.map(|(name, value)| format!("user_pref({name:?}, {value});\n")).collect();
    fs::create_dir_all(&profile)
        .and_then(|()| fs::write(profile.join("user.js"), lines))
        .could_not("write in", &profile)?;
    let (url, args) = args.split_first().expect("a browser is given its page first");
    // Marionette opens no session until the first page has loaded, which a dialog would prevent.
    app.arg("about:blank").args(args).env("MOZ_CRASHREPORTER_DISABLE", "1");
    Ok(Box::new(Unstarted { app, marionette, url: url.display().to_string() }))
}

impl Prepared for Unstarted {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session> {
        Box::pin(launch(*self, start))
    }
}

async fn launch(
    Unstarted { app, marionette, url }: Unstarted,
    start: Start<'_>,
) -> Result<Session, Error> {
    let Start { sandbox, driver, deadline, .. } = start;
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    let health = Arc::new(Health::of(&app));
    let attach = async {
        let marionette = marionette.taken_by(&app, deadline).await?;
        let target = [format!("--marionette-port={}", marionette.address.port())];
        let driver = webdriver::start(Engine::Firefox, sandbox, driver, &target, deadline).await?;
        let if_abandoned = driver.0.kill_on_drop();
        let backend =
            Firefox(WebDriver::open(driver, Default::default(), &health, deadline).await?);
        let visit = async { Ok(backend.0.client.post("url", json!({ "url": url })).await?) };
        deadline.limit("the browser does not answer", visit).await?;
        if_abandoned.disarm();
        Ok(Session::new(Engine::Firefox, app.clone(), marionette.holder, health.clone(), backend))
    };
    let session = health.guard(attach).await?;
    if_abandoned.disarm();
    Ok(session)
}

struct Firefox(WebDriver);

impl Backend for Firefox {
    fn driver(&self) -> Option<&WebDriver> {
        Some(&self.0)
    }

    fn version(&self, _: &Session) -> String {
        self.0.browser().collect::<Vec<_>>().join(" ")
    }

    fn windows<'a>(&'a self, session: &'a Session) -> Pending<'a, Vec<String>> {
        Box::pin(self.0.windows(&session.health))
    }

    fn take_pulse<'a>(&'a self, _: &'a Session) -> Pending<'a, ()> {
        Box::pin(async { Ok(()) })
    }
}
