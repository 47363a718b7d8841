//! Firefox, as a browser. We start it with Marionette on a port of ours, and geckodriver attaches.

mod preload;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use self::preload::Preload;
use super::backend::{Backend, Call};
use super::capability::Capability::*;
use super::health::Health;
use super::init::InitScripts;
use super::session::{Page, Session};
use super::webdriver::{self, WebDriver};
use super::{Input, Pending, Prepared, Spec, Start, home_of};
use crate::config::file::Engine;
use crate::error::{Error, IoContext};
use crate::os;
use crate::process::port::Port;
use crate::protocol::webdriver::Capabilities;
use crate::sandbox::Sandbox;
use crate::sandbox::system_settings::SystemSettings;
use crate::wait::Deadline;

pub(super) static SPEC: Spec = Spec {
    // No Debian package has geckodriver, so `Browser::find` words that advice.
    driver: None,
    driver_flags: &["--host=127.0.0.1", "--connect-existing"],
    lacks: &[Console, DevTools, Markers, NativeDialogs, Offline, Routes, TauriIpc],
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
    bidi: Port,
    url: String,
}

fn prepare(
    sandbox: &Sandbox,
    mut app: Command,
    args: &[OsString],
) -> Result<Box<dyn Prepared>, Error> {
    let [marionette, bidi] = sandbox.private_ports(&mut app)?;
    let (url, args) = args.split_first().expect("a browser is given its page first");
    // Marionette opens no session until the first page has loaded, which a dialog would prevent.
    app.arg("about:blank").args(args).env("MOZ_CRASHREPORTER_DISABLE", "1");
    Ok(Box::new(Unstarted { app, marionette, bidi, url: url.display().to_string() }))
}

fn write_preferences(
    app: &Command,
    marionette: &Port,
    system: &SystemSettings,
) -> Result<(), Error> {
    let mut own = vec![("marionette.port", marionette.number.to_string())];
    if let Some(tag) = &system.locale {
        own.push(("intl.accept_languages", format!("{tag:?}")));
        own.push(("intl.regional_prefs.use_os_locales", "true".into()));
    }
    let own = own.iter().map(|(name, value)| (*name, value.as_str()));
    let line = |(name, value)| format!("user_pref({name:?}, {value});\n");
    let lines: String = PREFERENCES.iter().copied().chain(own).map(line).collect();
    let profile = profile(app);
    fs::create_dir_all(&profile)
        .and_then(|()| fs::write(profile.join("user.js"), lines))
        .could_not("write in", &profile)
}

impl Prepared for Unstarted {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session> {
        Box::pin(launch(*self, start))
    }
}

async fn launch(
    Unstarted { mut app, marionette, bidi, url }: Unstarted,
    start: Start<'_>,
) -> Result<Session, Error> {
    let Start { sandbox, driver, init, system, deadline, .. } = start;
    write_preferences(&app, &marionette, system)?;
    let mut capabilities = Capabilities::new();
    if !init.is_empty() {
        app.arg("--remote-debugging-port").arg(bidi.number.to_string());
        capabilities.insert(preload::ADDRESS.into(), true.into());
    }
    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();

    let health = Arc::new(Health::of(&app));
    let attach = async {
        let marionette = marionette.taken_by(&app, deadline).await?;
        let target = [format!("--marionette-port={}", marionette.address.port())];
        let driver = webdriver::start(Engine::Firefox, sandbox, driver, &target, deadline).await?;
        let if_abandoned = driver.0.kill_on_drop();
        let bidi = if init.is_empty() { None } else { Some(bidi.taken_by(&app, deadline).await?) };
        let driver = WebDriver::open(driver, capabilities, &health, deadline).await?;
        let preload = bidi.map(|port| Preload::open(port, &driver)).transpose()?;
        let backend = Firefox { driver, preload };
        backend.keep_init(init, deadline).await?;
        let visit = async { Ok(backend.driver.client.post("url", json!({ "url": url })).await?) };
        deadline.limit("the browser does not answer", visit).await?;
        if_abandoned.disarm();
        Ok(Session::new(Engine::Firefox, app.clone(), marionette.holder, health.clone(), backend))
    };
    let session = health.guard(attach).await?;
    if_abandoned.disarm();
    Ok(session)
}

struct Firefox {
    driver: WebDriver,
    preload: Option<Preload>,
}

impl Backend for Firefox {
    fn driver(&self) -> Option<&WebDriver> {
        Some(&self.driver)
    }

    fn version(&self, _: &Session) -> String {
        self.driver.browser().collect::<Vec<_>>().join(" ")
    }

    fn windows<'a>(&'a self, session: &'a Session) -> Pending<'a, Vec<String>> {
        Box::pin(self.driver.windows(&session.health))
    }

    fn take_pulse<'a>(&'a self, _: &'a Session) -> Pending<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    /// The driver's scripts have a language of their own, which the page's clock does not reach.
    fn call<'a>(&'a self, page: &'a Page, call: Call<'a>) -> Pending<'a, String> {
        if self.preload.is_none() {
            return Box::pin(page.call_by_script(call));
        }
        let code = format!("(({{ Date, Intl, Temporal }}) => {})(window)", call.code);
        Box::pin(async move { page.call_by_script(Call { code: &code, ..call }).await })
    }

    fn keep_init<'a>(&'a self, init: &'a InitScripts, deadline: Deadline) -> Pending<'a, ()> {
        match &self.preload {
            Some(preload) => Box::pin(preload.keep(init, deadline)),
            None => Box::pin(async { Ok(()) }),
        }
    }
}
