//! Tauri through `tauri-driver`, which passes every command on to the system's own driver.
//!
//! That driver wants to start the app, and would keep its status and its standard output to itself,
//! hang if it exits early, and on Windows rewrite its arguments. So it starts a [stand-in](stand_in),
//! and we start the app with the settings that the stand-in was given.

mod drivers;
pub(crate) mod stand_in;

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::pin::pin;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::net::TcpListener;

pub(super) use self::drivers::Drivers;
pub(super) use self::drivers::find;
#[cfg(feature = "cli")]
pub(crate) use self::drivers::{INSTALL, PROGRAM};
use self::stand_in::{Settings, StandIn};
use super::capability::Capability::*;
use super::health::Health;
use super::session::Session;
use super::webdriver::{WebDriver, unless_exited};
use super::webview2::profile::Profile;
use super::{Input, Pending, Prepared, Spec, Start, webkit, webview2};
use crate::config::file::Engine;
use crate::config::system::System;
use crate::error::{Error, IoContext};
use crate::process::port::Port;
use crate::process::tools::Tool;
use crate::protocol::webdriver::Capabilities;
use crate::sandbox::Sandbox;

pub(super) static SPEC: Spec = spec(System::HOST);

const fn spec(system: System) -> Spec {
    let webkit = Spec {
        driver: Some(Tool::WEBKIT_DRIVER),
        driver_flags: &[],
        lacks: &[Desktop, NativeDialogs],
        input: Input::DriverAndDisplay,
        works_our_display: false,
        // msedgedriver counts the clicks itself, and allows 500 ms. GTK allows less.
        double_click_time: Duration::from_millis(550),
        is_helper: webkit::is_helper,
        switches: |_| Vec::new(),
        prepare,
    };
    match system {
        System::Linux | System::MacOs => webkit,
        System::Windows => {
            Spec { driver: None, input: Input::Driver, is_helper: webview2::is_helper, ..webkit }
        }
    }
}

struct Unstarted(Command);

/// What is ready for the webview before the driver is asked for a session.
enum Webview {
    WebKit { inspector: Port },
    WebView2(Profile),
}

fn prepare(_: &Sandbox, mut app: Command, args: &[OsString]) -> Result<Box<dyn Prepared>, Error> {
    app.args(args);
    Ok(Box::new(Unstarted(app)))
}

impl Prepared for Unstarted {
    fn launch(self: Box<Self>, start: Start<'_>) -> Pending<'_, Session> {
        Box::pin(launch(self.0, start))
    }
}

async fn launch(mut app: Command, start: Start<'_>) -> Result<Session, Error> {
    let Start { sandbox, driver, on_page, deadline, .. } = start;
    let webview = match System::HOST {
        System::Windows => Webview::WebView2(Profile::fresh(&sandbox.dirs.home)?),
        _ => {
            let inspector = webkit::make_inspectable(sandbox, &mut app)?;
            (start.on_webkit_port)(inspector.number)?;
            Webview::WebKit { inspector }
        }
    };
    let profile = match &webview {
        Webview::WebView2(profile) => Some(profile),
        Webview::WebKit { .. } => None,
    };
    let stand_in = StandIn::new(&sandbox.dirs.runtime())?;
    let variables: Vec<_> =
        [stand_in.variable()].into_iter().chain(profile.map(Profile::variable)).collect();
    let native = driver.expect("an engine that has a driver is given it");
    let drivers = Drivers::start(sandbox, native, &variables, deadline).await?;

    let asked_for = capabilities(&stand_in::program(System::HOST)?, profile);
    let mut opening =
        pin!(WebDriver::connect((drivers.front.clone(), drivers.port), asked_for, deadline));
    let settings = tokio::select! {
        settings = stand_in.settings(deadline) => settings?,
        opened = &mut opening => return Err(opened.err().unwrap_or_else(|| unexpected("started no app"))),
    };
    // Before the app starts, since nothing keeps the port that the driver chose.
    let listener = match profile {
        Some(profile) => profile.apply(&settings, &mut app).map(|()| None)?,
        None => {
            let address = relay_address(&settings)?;
            let listener = TcpListener::bind(address).await;
            Some(listener.could_not("listen on", address.to_string())?)
        }
    };

    let app = sandbox.spawn("app", app)?;
    let if_abandoned = app.kill_on_drop();
    let health = Arc::new(Health::of(&app));
    let attach = async {
        let (engine, opened) = (Engine::TauriDriver, unless_exited(&health, opening));
        Ok(match webview {
            Webview::WebKit { inspector } => {
                let (owner, relay) = webkit::inspect(&app, inspector, on_page, deadline).await?;
                let listener = listener.expect("WebKit has one");
                let driver = tokio::select! {
                    driver = opened => driver?,
                    Err(error) = relay.serve(listener, sandbox.guard.as_ref()) => {
                        return Err(error).could_not("accept the driver on", "127.0.0.1");
                    }
                };
                let backend = webkit::backend(driver, relay, &health);
                Session::new(engine, app.clone(), owner, health.clone(), backend)
            }
            Webview::WebView2(profile) => {
                let browser = webview2::attach(&app, &profile, on_page, &health, deadline).await?;
                webview2::runtime::check_driver(&browser.version, &drivers.version)?;
                let backend = browser.backend(opened.await?, 1);
                Session::new(engine, app.clone(), app.id, health.clone(), backend)
            }
        })
    };
    let session = health.guard(attach).await?;
    if_abandoned.disarm();
    tokio::spawn(async move {
        drivers.front.exited().await;
        drop((drivers, stand_in));
    });
    Ok(session)
}

/// Without `userDataFolder`, msedgedriver would put a profile of its own in place of the variable's.
fn capabilities(application: &Path, profile: Option<&Profile>) -> Capabilities {
    let mut options = json!({ "application": application.to_string_lossy() });
    if let Some(profile) = profile {
        options["webviewOptions"] = json!({ "userDataFolder": profile.folder() });
    }
    Capabilities::from_iter([("tauri:options".into(), options)])
}

/// Where WebKitWebDriver tries to reach the app, until it does.
fn relay_address(settings: &Settings) -> Result<SocketAddr, Error> {
    let address = settings.get(stand_in::WEBKIT_ADDRESS).and_then(|text| text.parse().ok());
    let address = address.filter(|address: &SocketAddr| address.ip() == Ipv4Addr::LOCALHOST);
    address.ok_or_else(|| unexpected("gave the app no address on 127.0.0.1"))
}

fn unexpected(what: &str) -> Error {
    Error::unexpected(
        format_args!("the driver behind tauri-driver {what}"),
        "NATIVE_E2E_WEBDRIVER names the system's own driver, and `native-e2e setup` installs tauri-driver 2",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_webview2_is_told_of_a_profile_and_in_both_ways() {
        let home = tempfile::tempdir().unwrap();
        let profile = Profile::fresh(home.path()).unwrap();
        let asked =
            |profile| capabilities("C:\\é\\t.exe".as_ref(), profile)["tauri:options"].clone();
        assert_eq!(asked(None), json!({ "application": "C:\\é\\t.exe" }));
        let (name, folder) = profile.variable();
        assert_eq!(name, "WEBVIEW2_USER_DATA_FOLDER");
        assert_eq!(
            asked(Some(&profile))["webviewOptions"]["userDataFolder"].as_str(),
            folder.to_str()
        );
    }

    #[test]
    fn each_system_defaults_to_an_engine_that_it_can_run() {
        let systems = [System::Linux, System::MacOs, System::Windows];
        let defaults = systems.map(|system| Engine::default_on(system).name());
        assert_eq!(defaults, ["webkitgtk", "embedded", "tauri-driver"]);
        assert!(systems.iter().all(|&system| Engine::default_on(system).runs_on(system)));
        assert_eq!(systems.map(|system| Engine::TauriDriver.runs_on(system)), [true, false, true]);
    }

    #[test]
    fn we_listen_on_loopback_whatever_the_driver_asks_for() {
        let address = |text: &str| {
            relay_address(&Settings::from([(stand_in::WEBKIT_ADDRESS.into(), text.into())])).ok()
        };
        assert_eq!(address("127.0.0.1:4567"), Some((Ipv4Addr::LOCALHOST, 4567).into()));
        assert_eq!([address("0.0.0.0:4567"), address("127.0.0.1"), address("")], [None; 3]);
    }
}
